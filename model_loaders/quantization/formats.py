"""One record for each quantised weight format. This module does not import ComfyUI.

ComfyUI runs the quantised layers, so it must already support the format. To add a format:

1. Write a module like `int8.py`, with a `convert(key, tensor)` that returns the tensors to store.
2. Define a `WeightFormat` in this file, and add it to `FORMATS`.
3. Add its name to `FORMAT_NAMES` in `engine/common/options.py`, where the most accurate format comes first. The
   `precision` widgets, `step1x quantize --format` and the self-test all use that list.
4. If it stores a dtype that `model_loaders/tensor_files.py` does not list, add that to `_NAMES` there.
5. Run `python3 tools/dev.py workflows` to update the generated node reference and help pages.

Precision `auto` only chooses the new format if you also add it to `_for_an_unquantised_dit` in `precision.py`.
Then update `advice` in `workbench/cli/commands/doctor.py` to match.
"""

from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass

import torch
from torch import Tensor

from . import fp8, int8
from .layers import notes_in


@dataclass(frozen=True)
class WeightFormat:
    name: str
    """The value that selects this format in `precision` and in `step1x quantize --format`."""
    comfy_formats: tuple[str, ...]
    """ComfyUI's names for this format, as they appear in a layer's `comfy_quant` note."""
    convert: Callable[[str, Tensor], dict[str, Tensor]]
    """Takes a tensor's name and value, and returns the tensors to store. It must also accept a meta tensor."""
    kitchen_kernel: str | None
    """The comfy-kitchen operation that multiplies matrices in this format. None means PyTorch's own fp8 kernel."""
    needs_input_scale: bool
    """Whether multiplying in this format is only accurate if the file also has a scale for the activations."""


INT8 = WeightFormat("int8", (int8.COMFY_FORMAT,), int8.convert, "int8_linear", needs_input_scale=False)
FP8 = WeightFormat("fp8", tuple(fp8.FP8.values()), fp8.convert, None, needs_input_scale=True)

FORMATS = {each.name: each for each in (INT8, FP8)}


def format_called(comfy_format: object) -> WeightFormat | None:
    """Look a format up by ComfyUI's name. Returns None for a format that we do not write, even if ComfyUI runs it."""
    return next((each for each in FORMATS.values() if comfy_format in each.comfy_formats), None)


def format_in(weights: Mapping[str, Tensor]) -> str | None:
    """The name of the format that most quantised layers have, or None if there are none."""
    found = [str(note.get("format")) for note in notes_in(weights).values()]
    found = found or [fp8.FP8[tensor.dtype] for tensor in weights.values() if tensor.dtype in fp8.FP8]
    if not found:
        return None
    commonest = Counter(found).most_common(1)[0][0]
    known = format_called(commonest)
    return known.name if known else commonest


def convert(key: str, tensor: Tensor, target: WeightFormat | None) -> dict[str, Tensor]:
    """Convert a tensor to `target`. With no target, an unscaled fp8 layer still gets the scale that ComfyUI needs."""
    return target.convert(key, tensor) if target else fp8.convert(key, tensor, quantise=False)


def dtype_name(dtype: torch.dtype) -> str:
    """Return a dtype's short name, such as bf16, as the `precision` setting spells it."""
    names = {torch.bfloat16: "bf16", torch.float16: "fp16", torch.float32: "fp32"}
    return names.get(dtype, str(dtype).removeprefix("torch."))
