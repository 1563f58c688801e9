"""The full-size DiT on fake tensors: what it reads, moves and allocates, without a GPU or the weights.

The meta device plays the GPU. Every weight is on the CPU, so a tensor on the wrong device raises.
"""

import weakref
from collections.abc import Iterable
from typing import Any

import comfy.model_management
import comfy.model_patcher
import torch
from comfy_kitchen.backends import eager
from torch import Tensor
from torch._subclasses.fake_tensor import FakeTensorMode
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

from step1x_edit.engine.dit.fast_pass import Branch, lay_out, run_pass
from step1x_edit.engine.dit.modulation import vector_count
from step1x_edit.engine.dit.precompute import Moment, TextInputs, work_out
from step1x_edit.engine.dit.region import Region
from step1x_edit.engine.memory.activations import Split, activation_bytes
from step1x_edit.engine.memory.precomputed import runs_once
from step1x_edit.model_loaders.dit import build_model
from step1x_edit.model_loaders.quantization import fp8

from . import synthetic

CARD = torch.device("meta")
CAPS_GB = (6, 8, 12, 16, 24)
_WIDTH = 3072


class Peak(TorchDispatchMode):
    def __init__(self, device: torch.device = CARD, not_counted: Iterable[Tensor] = ()) -> None:
        super().__init__()
        self.device, self.live = device, {id(tensor.untyped_storage()): 0 for tensor in not_counted}
        self.bytes = 0

    def __torch_dispatch__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if func.namespace == "comfy_kitchen":
            # Without its kernels, comfy-kitchen uses torch and makes float32 copies. That is the worse case.
            with self:
                return getattr(eager, func.overloadpacket.__name__)(*args, **(kwargs or {}))
        result = func(*args, **(kwargs or {}))
        for tensor in tree_leaves(result):
            if (
                isinstance(tensor, Tensor)
                and tensor.device == self.device
                and id(tensor.untyped_storage()) not in self.live
            ):
                storage = tensor.untyped_storage()
                self.live[id(storage)] = storage.nbytes()
                weakref.finalize(storage, self.live.pop, id(storage))
                self.bytes = max(self.bytes, sum(self.live.values()))
        return result


def _fused_attention(_: Any, q: Tensor, k: Tensor, v: Tensor, heads: int, **options: Any) -> Tensor:
    """Allocates what a fused kernel does: its output, and a copy with the heads side by side."""
    return (q + k[:, :, :1] + v[:, :, :1]).transpose(1, 2).clone(memory_format=torch.contiguous_format).flatten(2)


class Trace:
    def __init__(self, shapes: synthetic.Shapes | None = None) -> None:
        self.fake = FakeTensorMode(allow_non_fake_inputs=True)
        with self.fake:
            weights = synthetic.placeholders(shapes or synthetic.dit_shapes(), "cpu")
            self.dit = build_model(weights, "synthetic", "bf16").model.diffusion_model
        for module in self.dit.modules():
            if hasattr(module, "comfy_cast_weights"):
                module.comfy_cast_weights = True  # as ComfyUI marks an offloaded layer

    def timeline_bytes(self, steps: int = 28) -> int:
        with self.fake, Peak() as peak:
            shape = 1, synthetic.TEXT_LENGTH + 1
            states = torch.empty(*shape, synthetic.QWEN_7B.width, dtype=torch.bfloat16, device=CARD)
            work_out(
                self.dit,
                TextInputs(states, torch.ones(shape, dtype=torch.bool, device=CARD), None, None),
                [0.5] * steps,
            )
        return peak.bytes

    def pass_bytes(self, size: int, pieces: int = 1, regions: tuple[Region | None, ...] = (None,)) -> int:
        """The peak over one pass for each of `regions`, in bf16."""
        targets, branch = (size // 16) ** 2, Branch(synthetic.TEXT_LENGTH)
        vectors = vector_count(self.dit)
        moment = Moment(
            *(torch.empty(1, rows, _WIDTH, dtype=torch.bfloat16) for rows in (branch.timeline.length + 1, vectors))
        )
        options, most = {"optimized_attention_override": _fused_attention}, 0
        for region in regions:
            plan = lay_out([moment], [branch], synthetic.TEXT_ROWS, 2 * targets, region, CARD)
            with self.fake, Peak() as peak:
                image = torch.empty(1, 2 * targets, 64, dtype=torch.bfloat16, device=CARD)
                ids = torch.empty(1, synthetic.TEXT_ROWS + 2 * targets, 3, device=CARD)
                run_pass(self.dit, plan, image, ids, targets, Split(1, pieces), options)
            most = max(most, peak.bytes)
        return most

    def weights_per_step(self) -> float:
        used: set[torch.nn.Module] = set()
        hooks = [module.register_forward_hook(lambda module, *_: used.add(module)) for module in self.dit.modules()]
        self.pass_bytes(64)
        for hook in hooks:
            hook.remove()
        touched = sum(parameter.nbytes for module in used for parameter in module.parameters(recurse=False))
        return float(touched / sum(parameter.nbytes for parameter in self.dit.parameters()))


def declared_bytes(size: int, pieces: int = 1) -> int:
    """What the model tells ComfyUI that it needs."""
    return activation_bytes(1, synthetic.TEXT_ROWS + 2 * (size // 16) ** 2, _WIDTH, 2, pieces)


def bytes_moved(precision: str, cap_gb: int, size: int = 1024) -> dict[str, int]:
    """The bytes of weights that one pass sends to a GPU with `cap_gb` of VRAM, which ComfyUI's patcher has filled."""
    budget = cap_gb * 2**30 - declared_bytes(size) - comfy.model_management.extra_reserved_memory()
    # Never written to, so they take no memory.
    stored = {
        key: torch.empty(shape, dtype=fp8.stored_dtype(key, shape, torch.bfloat16, precision == "fp8"))
        for key, shape in synthetic.dit_shapes().items()
    }
    moved = {}
    for name in ("plain", "ours"):
        model = build_model(dict(stored), "synthetic", "bf16")
        if name == "plain":
            model = comfy.model_patcher.ModelPatcher(model.model, model.load_device, model.offload_device)
        model.load(CARD, lowvram_model_memory=budget)
        moved[name] = sum(
            stored[f"{key}.weight"].nbytes
            for key, module in model.model.diffusion_model.named_modules()
            if hasattr(module, "in_features") and not module.weight.is_meta and (name == "plain" or not runs_once(key))
        )
    return moved
