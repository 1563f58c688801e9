"""ComfyUI validates widget values, but not values from connected nodes. This module validates both."""

import functools
import math
from typing import Any

from comfy_api.latest import io

from ..engine.common.errors import Step1XError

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
    "STEP1X_PHOTO": "photo",
    "STEP1X_JUDGE": "identity",
}


def _checked(spec: io.Input, value: Any) -> Any:
    if (sign := _SIGNS.get(str(spec.io_type))) is not None:
        if hasattr(value, sign) or (value is None and spec.optional):
            return value
        raise Step1XError(f"{spec.id} is a {type(value).__name__}. Connect a {spec.io_type} to it.")
    shown = (
        f"{spec.id} is {value!r:.60}"
        if isinstance(value, str | int | float)
        else f"{spec.id} is a {type(value).__name__}"
    )
    if isinstance(spec, io.Boolean.Input) and value not in (True, False):
        raise Step1XError(f"{shown}. Set it to true or false.")
    if isinstance(spec, io.Int.Input | io.Float.Input):
        is_whole = isinstance(spec, io.Int.Input)
        low, high = -math.inf if spec.min is None else spec.min, math.inf if spec.max is None else spec.max
        if not (isinstance(value, int | float) and low <= value <= high and (not is_whole or value % 1 == 0)):
            raise Step1XError(f"{shown}. Give it a {'whole ' * is_whole}number from {low} to {high}.")
        return int(value) if is_whole else float(value)
    if isinstance(spec, io.Combo.Input) and spec.default is not None and value not in (spec.options or ()):
        raise Step1XError(f"{shown}. Choose from {', '.join(map(str, spec.options or ()))}.")
    # A combo without a default lists files. The node checks the name itself, so its error can say where files belong.
    if isinstance(spec, io.String.Input | io.Combo.Input) and not isinstance(value, str):
        raise Step1XError(f"{shown}. Connect a STRING to it.")
    return value


def bounded(node: type[io.ComfyNode]) -> type[io.ComfyNode]:
    """Wrap the node's `execute` so that it first checks each keyword argument against the node's schema."""
    execute = vars(node)["execute"].__func__

    @functools.wraps(execute)
    def checking(cls: type[io.ComfyNode], *given: Any, **named: Any) -> io.NodeOutput:
        schema = cls.define_schema()
        for spec in (spec for spec in schema.inputs if spec.id in named):
            value = named[spec.id]
            named[spec.id] = [_checked(spec, each) for each in value] if schema.is_input_list else _checked(spec, value)
        return execute(cls, *given, **named)

    node.execute = classmethod(checking)  # type: ignore[method-assign, assignment]
    return node
