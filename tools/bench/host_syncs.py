"""Count the operations that make Python wait for a GPU. It works on a CPU, where they cost nothing.

A CPU cannot tell a GPU's tensors from its own, so every read of a tensor's values counts, wherever the tensor is.
On a GPU, blocking copies between it and the RAM count too.
"""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import comfy.utils
import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

from step1x_edit.engine.common.options import EditOptions
from step1x_edit.engine.pipeline.connect import connect
from step1x_edit.engine.pipeline.encode import encode_edit
from step1x_edit.engine.releases import BUILT_IN
from step1x_edit.engine.sampling.sample import sample
from step1x_edit.model_loaders import miniature
from step1x_edit.model_loaders.dit import load_model
from step1x_edit.model_loaders.vae import load_vae

_FILES = BUILT_IN["mini"]
# In inference mode the dispatcher shows an operation before it is broken down, so both of its names are here.
_READS = {"_local_scalar_dense", "item", "is_nonzero", "equal", "allclose", "nonzero", "masked_select", "_unique2"}
_UNDISPATCHED_READS = {"tolist", "numpy"}
_COPIES = {"to", "_to_copy", "copy_"}


class _Operations(TorchDispatchMode):
    def __init__(self, found: Counter[str]) -> None:
        super().__init__()
        self.found = found

    def __torch_dispatch__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        result, name = func(*args, **(kwargs or {})), func.overloadpacket.__name__
        has_mask = name.startswith("index") and any(
            getattr(t, "dtype", None) == torch.bool for t in tree_leaves(args[1:2])
        )
        if name in _READS or has_mask or (name in _COPIES and _is_blocking(func, args, kwargs or {}, result)):
            self.found[name] += 1
        return result


def _is_blocking(func: Any, args: Any, kwargs: dict[str, Any], result: Tensor) -> bool:
    source = args[1] if func.overloadpacket.__name__ == "copy_" else args[0]
    if not isinstance(source, Tensor) or source.is_cpu == result.is_cpu:
        return False
    named = dict(zip((each.name for each in func._schema.arguments), args, strict=False)) | kwargs
    return not (named.get("non_blocking") and (source if source.is_cpu else result).is_pinned())


class _Methods(TorchFunctionMode):
    def __init__(self, found: Counter[str]) -> None:
        super().__init__()
        self.found = found

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if getattr(func, "__name__", "") in _UNDISPATCHED_READS:
            self.found[func.__name__] += 1
        return func(*args, **(kwargs or {}))


@contextmanager
def counting() -> Iterator[Counter[str]]:
    found: Counter[str] = Counter()
    with _Methods(found), _Operations(found):
        yield found


@contextmanager
def counting_after_the_first_step() -> Iterator[Counter[str]]:
    """For one run of a sampler, from its first report of progress to its last."""
    at_each_step: list[Counter[str]] = []
    found: Counter[str] = Counter()
    before = comfy.utils.PROGRESS_BAR_HOOK
    with counting() as so_far:
        comfy.utils.set_progress_bar_global_hook(lambda *args, **options: at_each_step.append(so_far.copy()))
        try:
            yield found
        finally:
            comfy.utils.set_progress_bar_global_hook(before)
    first, *_, last = at_each_step
    found += last - first


def per_step(steps: int = 8) -> float:
    """An exact, guided edit by the miniature, which runs the same code as the real model."""
    model, clip, vae = (load_model(_FILES.model_file), miniature.load_mini_encoder(), load_vae(_FILES.codec_file))
    edit = encode_edit(model, clip, torch.rand(1, 128, 128, 3), "make it sepia", EditOptions(size=128), Path())
    positive, negative, start = connect(model, edit, vae)
    with counting_after_the_first_step() as found:
        sample(model, positive, negative, {"samples": start}, EditOptions(seed=0, steps=steps, cfg=6.0))
    return found.total() / (steps - 1)
