"""ComfyUI validates widget values, but not values from connected nodes. This module validates both."""

import math
from typing import Any

from comfy_api.latest import io

from ..engine.common.errors import Step1XError
from ..engine.common.notices import Notice

# Each type is recognised by an attribute instead of its class, so that other packs' own classes are accepted too.
_SIGNS = {
    "MODEL": "model_options",
    "CLIP": "cond_stage_model",
    "VAE": "latent_channels",
    "IMAGE": "ndim",
    "MASK": "ndim",
    "LATENT": "keys",
    "CONDITIONING": "append",
    "STEP1X_MODEL_BUNDLE": "clip",
    "STEP1X_EDIT": "release",
    "STEP1X_DRAFTS": "tries",
    "STEP1X_CROP": "selections_in",
    "STEP1X_PHOTO": "photo",
    "STEP1X_JUDGE": "identity",
}


def _checked(spec: io.Input, value: Any) -> Any:
    if (sign := _SIGNS.get(str(spec.io_type))) is not None:
        if hasattr(value, sign) or (value is None and spec.optional):
            return value
        raise _wrong_type(spec, value, str(spec.io_type))
    name, shown = spec.id, f"{value!r:.60}" if isinstance(value, str | int | float) else f"<{type(value).__name__}>"
    if isinstance(spec, io.Boolean.Input) and value not in (True, False):
        raise Step1XError(Notice("options.not_a_switch", name=name, value=shown))
    if isinstance(spec, io.Int.Input | io.Float.Input):
        is_whole = isinstance(spec, io.Int.Input)
        low, high = -math.inf if spec.min is None else spec.min, math.inf if spec.max is None else spec.max
        if not (isinstance(value, int | float) and low <= value <= high and (not is_whole or value % 1 == 0)):
            noun = Notice("options.whole_number") if is_whole else Notice("options.number")
            raise Step1XError(Notice("options.out_of_range", name=name, value=shown, noun=noun, low=low, high=high))
        return int(value) if is_whole else float(value)
    if isinstance(spec, io.Combo.Input) and spec.default is not None and value not in (spec.options or ()):
        choices = ", ".join(map(str, spec.options or ()))
        raise Step1XError(Notice("options.not_a_choice", name=name, value=shown, choices=choices))
    # A combo without a default lists files. The node checks the name itself, so its error can say where files belong.
    if isinstance(spec, io.String.Input | io.Combo.Input) and not isinstance(value, str):
        raise _wrong_type(spec, value, "STRING")
    return value


def _wrong_type(spec: io.Input, value: Any, wanted: str) -> Step1XError:
    return Step1XError(Notice("options.wrong_type", name=spec.id, found=type(value).__name__, wanted=wanted))


def checked_inputs(schema: io.Schema, named: dict[str, Any]) -> dict[str, Any]:
    checked = dict(named)
    for spec in (spec for spec in schema.inputs if spec.id in named):
        value = named[spec.id]
        checked[spec.id] = [_checked(spec, each) for each in value] if schema.is_input_list else _checked(spec, value)
    return checked
