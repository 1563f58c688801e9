"""ComfyUI holds a typed value to its input's limits, but passes on whatever a link brings."""

import functools
import math
from typing import Any

from comfy_api.latest import io

from ..errors import Step1XError

# An attribute by which each kind is known, so that another pack's own class for it will do.
_SIGNS = {
    "MODEL": "model_options",
    "CLIP": "cond_stage_model",
    "VAE": "latent_channels",
    "IMAGE": "ndim",
    "MASK": "ndim",
    "LATENT": "keys",
    "CONDITIONING": "append",
    "STEP1X_EDIT": "release",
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
        raise Step1XError(f"{shown}. Give it true or false.")
    if isinstance(spec, io.Int.Input | io.Float.Input):
        is_whole = isinstance(spec, io.Int.Input)
        low, high = -math.inf if spec.min is None else spec.min, math.inf if spec.max is None else spec.max
        if not (isinstance(value, int | float) and low <= value <= high and (not is_whole or value % 1 == 0)):
            raise Step1XError(f"{shown}. Give it a {'whole ' * is_whole}number from {low} to {high}.")
        return int(value) if is_whole else float(value)
    if isinstance(spec, io.Combo.Input) and spec.default is not None and value not in (spec.options or ()):
        raise Step1XError(f"{shown}. Choose from {', '.join(map(str, spec.options or ()))}.")
    # A list of files has no default. Its names are looked up by the node, whose error says where files go.
    if isinstance(spec, io.String.Input | io.Combo.Input) and not isinstance(value, str):
        raise Step1XError(f"{shown}. Connect a text to it.")
    return value


def bounded(node: type[io.ComfyNode]) -> type[io.ComfyNode]:
    """One of our nodes, which then checks every value against its schema before it runs."""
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
