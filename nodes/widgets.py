"""Makes a widget of each option of an edit or a training."""

from collections.abc import Iterable
from typing import Any

from comfy_api.latest import io

from ..engine.common.options import EditOptions
from ..engine.common.records import Record
from ..engine.releases import V1_1

_KINDS: dict[type, Any] = {bool: io.Boolean, int: io.Int, float: io.Float, str: io.String}
_LOOKS: dict[str, dict[str, Any]] = {
    "seed": {"control_after_generate": io.ControlAfterGenerate.fixed},  # so that a new strength keeps the same edit
    "negative": {"placeholder": "negative (usually empty)"},
    "preamble": {"multiline": True, "placeholder": "preamble (leave empty for the official one)"},
}


def widget(name: str, record: type[Record] = EditOptions, **changes: Any) -> io.Input:
    """The widget as Step1X Edit Image has it. `changes` are further keywords for its `Input`."""
    option = record.options()[name]
    traits = {"default": option.default, "tooltip": option.help, "optional": True, "advanced": not option.is_everyday}
    if option.kind in (int, float):
        traits |= {"min": option.limits[0], "max": option.limits[1], "step": option.step}
    if option.is_auto:
        tooltip = f"{option.help} 0 uses the model's own setting."
        traits |= {"min": option.default, "display_name": f"{name} (0 = auto)", "tooltip": tooltip}
    if option.choices:
        traits["options"] = list(option.choices)
    return (io.Combo if option.choices else _KINDS[option.kind]).Input(name, **traits | _LOOKS.get(name, {}) | changes)


def required(name: str, **changes: Any) -> io.Input:
    """The widget as a sampler has it: always shown, with the official setting in place of 0, and a changing seed."""
    option, traits = EditOptions.options()[name], dict[str, Any](optional=False, advanced=None)
    if option.is_auto:
        traits |= {
            "default": getattr(V1_1, name),
            "min": option.limits[0],
            "display_name": None,
            "tooltip": option.help,
        }
    if name == "seed":
        traits["control_after_generate"] = True
    return widget(name, **traits | changes)


def with_options(schema: io.Schema, names: Iterable[str]) -> io.Schema:
    """Adds a widget for each of these options that the schema lacks, so that a new option comes last on every node."""
    present = {each.id for each in schema.inputs}
    schema.inputs += [widget(name) for name in names if name not in present]
    return schema
