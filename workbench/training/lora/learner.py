"""The state of a training run, which is all that is needed to resume it: adapters, optimiser and losses so far."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

import comfy.model_management
import comfy.model_patcher
import safetensors.torch
import torch
from torch import Tensor

from ....engine.common import atomic
from ....engine.common.errors import Step1XError
from ....engine.common.notices import Notice, sentences
from ....engine.dit.comfy_model import compute_dtype, step1x_model
from ....engine.dit.conditioning import Conditioning
from ....engine.dit.nan import overflow_remedy
from ....model_loaders.checkpoint import read_header
from ....model_loaders.marks import marks
from ...runs.names import seed_for
from .adapters import adapter_bytes, new_adapters, tensors_of
from .frozen import trainable
from .objective import flow_loss
from .settings import TrainSettings

_WARM_UP = 20  # steps
_MOMENTS = ("step", "exp_avg", "exp_avg_sq")
# Activations per token, in model widths, while a block is recomputed; tools/bench/training.py measures 33.
_WORKING_WIDTHS = 55


@contextmanager
def learning() -> Iterator[None]:
    """Enables gradients.

    The backward pass runs in this thread, so that it uses ComfyUI's streams and can be cancelled.
    """
    comfy.model_management.in_training = True  # selects the rotary code that has gradients
    try:
        with torch.inference_mode(False), torch.enable_grad(), torch.autograd.set_multithreading_enabled(False):
            yield
    finally:
        comfy.model_management.in_training = False


def activation_bytes(tokens: int, blocks: int, width: int, itemsize: int) -> int:
    return tokens * width * itemsize * (blocks + _WORKING_WIDTHS)


class Learner:
    def __init__(self, model: comfy.model_patcher.ModelPatcher, settings: TrainSettings) -> None:
        self.settings, self.base, self.losses = settings, step1x_model(model), list[float]()
        seed, device = seed_for("adapters", settings.seed), model.load_device
        # Make room for the adapters, their gradients and AdamW's two moments.
        if not comfy.model_management.is_device_cpu(device):
            comfy.model_management.free_memory(4 * adapter_bytes(self.base.diffusion_model, settings.rank), device)
        with learning():
            adapters = new_adapters(self.base.diffusion_model, settings.rank, settings.alpha, seed, device)
        self.model, self.tensors = trainable(model, adapters), tensors_of(adapters)
        self.trained = {name: tensor for name, tensor in self.tensors.items() if tensor.requires_grad}
        # foreach=False updates one tensor at a time. The faster default needs VRAM for another copy of them all.
        self.optimiser = torch.optim.AdamW(
            self.trained.values(), settings.learning_rate, weight_decay=0.01, foreach=False
        )
        self.dtype, self._earlier_step = compute_dtype(model), 0
        self.scaler = torch.amp.GradScaler(device.type, enabled=self.dtype == torch.float16)

    def make_room(self) -> None:
        """Has ComfyUI load as much of the model into VRAM as still leaves room for a training step."""
        dit, size = self.base.diffusion_model, self.settings.size
        together = self.settings.batch_size if self.base.release.pads_text else 1
        tokens = together * (2 * (size // 16) ** 2 + min(self.base.release.text_rows, 1024))
        blocks, itemsize = len(dit.double_blocks) + len(dit.single_blocks), self.dtype.itemsize
        still_to_come = sum(tensor.nbytes for tensor in self.trained.values()) * (1 if self.optimiser.state else 3)
        needed = activation_bytes(tokens, blocks, self.base.width, itemsize) + still_to_come
        comfy.model_management.load_models_gpu([self.model], memory_required=needed)

    def let_go(self) -> None:
        """Removes the patched forward functions from the shared model.

        They would otherwise keep the adapters in VRAM.
        """
        self.model.unpatch_model(unpatch_weights=False)

    def step(self, targets: Sequence[Tensor], conds: Sequence[Conditioning]) -> None:
        """Takes one optimiser step.

        Its noise depends only on the seed and the step number, so a resumed run is the same.
        """
        number = len(self.losses)
        generator = torch.Generator().manual_seed(seed_for(f"step {number}", self.settings.seed))
        together, total = len(targets) if self.base.release.pads_text else 1, 0.0
        with learning():
            try:
                for start in range(0, len(targets), together):
                    part = slice(start, start + together)
                    loss = flow_loss(self.model, targets[part], conds[part], generator) * together / len(targets)
                    self.scaler.scale(loss).backward()
                    total += loss.item()
                self.scaler.unscale_(self.optimiser)
                size = torch.nn.utils.clip_grad_norm_(self.trained.values(), 1.0, foreach=False)
                # While the scale is above 1, the scaler retries with a lower one.
                if not size.isfinite() and self.scaler.get_scale() <= 1:
                    fault = Notice("training.nan", step=number + 1)
                    raise Step1XError(sentences(fault, *overflow_remedy(self.dtype, self.model.load_device)))
                self.optimiser.param_groups[0]["lr"] = self.settings.learning_rate * min(1, (number + 1) / _WARM_UP)
                self.scaler.step(self.optimiser)
                self.scaler.update()
            finally:
                self.optimiser.zero_grad()
        self.losses.append(total)

    def lora(self) -> dict[str, Tensor]:
        return {
            name: tensor.detach().to("cpu", torch.float16 if tensor.ndim else torch.float32)
            for name, tensor in self.tensors.items()
        }

    @property
    def lora_bytes(self) -> int:
        """The size of the LoRA's file, with a generous allowance for its header."""
        return sum(2 * tensor.numel() + 200 for tensor in self.tensors.values()) + 2**15

    def save_lora(self, file: Path, description: Mapping[str, str]) -> None:
        metadata = marks(self.base.release.name) | {"step1x_steps": str(self.lora_step)}
        _save(file, self.lora(), {**metadata, **description})

    @property
    def lora_step(self) -> int:
        """The step that the adapters' weights are from."""
        return self._earlier_step or len(self.losses)

    def go_back_to(self, step: int, lora: Path) -> None:
        """Takes the weights of an earlier save. The optimiser no longer matches them, so training cannot go on."""
        self._load_weights(lora)
        self._earlier_step = step

    def _load_weights(self, file: Path) -> None:
        header = read_header(file)
        if any(tuple(header.get(name, {}).get("shape", ())) != tensor.shape for name, tensor in self.trained.items()):
            raise Step1XError(Notice("training.other_shapes", file=file))
        with learning(), torch.no_grad(), safetensors.safe_open(file, "pt") as saved:
            for name, tensor in self.trained.items():
                tensor.copy_(saved.get_tensor(name))

    def save_state(self, file: Path) -> None:
        state = {"losses": torch.tensor(self.losses, dtype=torch.float64)}
        for name, tensor in self.trained.items():
            state[name] = tensor
            state |= {f"{name}/{key}": value for key, value in self.optimiser.state.get(tensor, {}).items()}
        _save(file, {name: tensor.detach().cpu() for name, tensor in state.items()}, marks())

    def load_state(self, file: Path) -> None:
        self._load_weights(file)
        header = read_header(file)
        with learning(), torch.no_grad(), safetensors.safe_open(file, "pt") as saved:
            self.losses = saved.get_tensor("losses").tolist()
            for name, tensor in self.trained.items():
                if f"{name}/step" in header:
                    moments = {key: saved.get_tensor(f"{name}/{key}") for key in _MOMENTS}
                    # Copy the tensors, because Windows cannot replace the file while they are memory-mapped to it.
                    self.optimiser.state[tensor] = {
                        key: value.to(tensor.device if value.ndim else "cpu", copy=True)
                        for key, value in moments.items()
                    }


def _save(file: Path, tensors: dict[str, Tensor], metadata: dict[str, str]) -> None:
    atomic.check_space(file, sum(tensor.nbytes for tensor in tensors.values()))
    with atomic.replacing(file) as scratch:
        safetensors.torch.save_file(tensors, scratch, metadata)
