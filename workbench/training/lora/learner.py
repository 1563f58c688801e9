"""The adapters, their optimiser and the losses so far: all that a resumed training needs."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import comfy.model_management
import comfy.model_patcher
import safetensors.torch
import torch
from torch import Tensor

from ... import atomic
from ...errors import Step1XError
from ...model.conditioning import Conditioning
from ...model.native import step1x_model
from ...model_loaders.checkpoint import FORMAT_KEY, FORMAT_VERSION, RELEASE_KEY, read_header
from ...runs.names import seed_for
from .adapters import adapter_bytes, new_adapters, tensors_of
from .frozen import trainable
from .objective import flow_loss
from .settings import TrainSettings

_WARM_UP = 20  # steps
_MOMENTS = ("step", "exp_avg", "exp_avg_sq")
_WORKING_WIDTHS = 55  # for each token, while one block is worked out again; tools/bench/training.py finds 33


@contextmanager
def learning() -> Iterator[None]:
    """The backward pass stays in this thread, which has ComfyUI's streams and hears its Cancel."""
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
        if not comfy.model_management.is_device_cpu(device):  # with their gradients and AdamW's two moments
            comfy.model_management.free_memory(4 * adapter_bytes(self.base.diffusion_model, settings.rank), device)
        with learning():
            adapters = new_adapters(self.base.diffusion_model, settings.rank, settings.alpha, seed, device)
        self.model, self.tensors = trainable(model, adapters), tensors_of(adapters)
        self.trained = {name: tensor for name, tensor in self.tensors.items() if tensor.requires_grad}
        # One tensor at a time, because the faster way needs room for another copy of them all.
        self.optimiser = torch.optim.AdamW(
            self.trained.values(), settings.learning_rate, weight_decay=0.01, foreach=False
        )
        cast: Any = model.get_model_object("manual_cast_dtype")  # the model itself learns of it only when it is loaded
        self.dtype: torch.dtype = cast or self.base.get_dtype()
        self.scaler = torch.amp.GradScaler(device.type, enabled=self.dtype == torch.float16)

    def make_room(self) -> None:
        """ComfyUI keeps on the card as much of the model as leaves room for a step."""
        dit, size = self.base.diffusion_model, self.settings.size
        together = self.settings.batch_size if self.base.release.pads_text else 1
        tokens = together * (2 * (size // 16) ** 2 + min(self.base.release.text_rows, 1024))
        blocks, itemsize = len(dit.double_blocks) + len(dit.single_blocks), self.dtype.itemsize
        still_to_come = sum(tensor.nbytes for tensor in self.trained.values()) * (1 if self.optimiser.state else 3)
        needed = activation_bytes(tokens, blocks, self.base.width, itemsize) + still_to_come
        comfy.model_management.load_models_gpu([self.model], memory_required=needed)

    def let_go(self) -> None:
        """Until its forwards are taken out of the shared model, they keep the adapters on the card."""
        self.model.unpatch_model(unpatch_weights=False)

    def step(self, targets: Sequence[Tensor], conds: Sequence[Conditioning]) -> None:
        """Its noise depends only on the seed and the step's number."""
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
                if not size.isfinite() and self.scaler.get_scale() <= 1:  # otherwise, a lower scale is tried
                    raise Step1XError(
                        f"The gradients of step {number + 1} are NaN. Lower the learning rate, or use bf16."
                    )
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

    def save_lora(self, file: Path) -> None:
        notes = {FORMAT_KEY: FORMAT_VERSION, RELEASE_KEY: self.base.release.name, "step1x_steps": len(self.losses)}
        _save(file, self.lora(), notes)

    def save_state(self, file: Path) -> None:
        state = {"losses": torch.tensor(self.losses, dtype=torch.float64)}
        for name, tensor in self.trained.items():
            state |= {name: tensor} | {
                f"{name}/{key}": value for key, value in self.optimiser.state.get(tensor, {}).items()
            }
        _save(file, {name: tensor.detach().cpu() for name, tensor in state.items()}, {FORMAT_KEY: FORMAT_VERSION})

    def load_state(self, file: Path) -> None:
        header = read_header(file)
        if any(tuple(header.get(name, {}).get("shape", ())) != tensor.shape for name, tensor in self.trained.items()):
            raise Step1XError(f"{file} was saved for another model or rank. Train under another name.")
        with learning(), torch.no_grad(), safetensors.safe_open(file, "pt") as saved:
            self.losses = saved.get_tensor("losses").tolist()
            for name, tensor in self.trained.items():
                tensor.copy_(saved.get_tensor(name))
                if f"{name}/step" in header:
                    moments = {key: saved.get_tensor(f"{name}/{key}") for key in _MOMENTS}
                    # Copied, or Windows would not let the file be replaced while they are mapped to it.
                    self.optimiser.state[tensor] = {
                        key: value.to(tensor.device if value.ndim else "cpu", copy=True)
                        for key, value in moments.items()
                    }


def _save(file: Path, tensors: dict[str, Tensor], notes: dict[str, object]) -> None:
    atomic.check_space(file, sum(tensor.nbytes for tensor in tensors.values()))
    with atomic.replacing(file) as scratch:
        safetensors.torch.save_file(tensors, scratch, {key: str(value) for key, value in notes.items()})
