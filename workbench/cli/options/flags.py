"""Makes a flag of each option, and reads the options back from the parsed flags."""

import argparse
from collections.abc import Iterable
from functools import partial
from typing import Any

from ....engine.common.errors import Step1XError
from ....engine.common.options import DEFAULTS, EditOptions
from ....engine.common.records import Option, Record
from ...api.options import ALTERNATIVES, KNOWN, OF_SCORING, OF_THE_JUDGE, ModelOptions
from ...api.unused import flag

_METAVARS = {int: "N", float: "X", str: "TEXT"}


def add(group: Any, names: Iterable[str], defaults: Record | None = None) -> None:
    """`defaults` has the command's own defaults, where they are not the options'."""
    names, homes = list(names), dict[str, Any]()
    for pair in (pair for pair in ALTERNATIVES if {*pair} <= {*names}):
        homes |= dict.fromkeys(pair, group.add_mutually_exclusive_group())
    for name in names:
        option = KNOWN[name]
        homes.get(name, group).add_argument(
            flag(name), **traits_of(name, option, getattr(defaults, name, option.default))
        )


def traits_of(name: str, option: Option, default: Any) -> dict[str, Any]:
    about = option.help.replace("%", "%%")
    if option.kind is bool and option.default:
        return {
            "action": argparse.BooleanOptionalAction,
            "default": default,
            "help": f"{about} Default: {'on' if default else 'off'}.",
        }
    if option.kind is bool:
        return {"action": "store_true", "help": about}
    if option.choices:
        traits: dict[str, Any] = {"choices": option.choices}
    else:
        traits = {"type": partial(_parsed, name, option), "metavar": option.metavar or _METAVARS[option.kind]}
    if isinstance(default, tuple):
        return traits | {"action": "append", "default": [], "help": about}
    if option.is_auto:
        return traits | {"help": f"{about} Default: the model's own setting."}
    return traits | {"default": default, "help": about if default in (None, "") else f"{about} Default: {default}."}


def _parsed(name: str, option: Option, text: str) -> Any:
    try:
        return option.one(name, text)
    except Step1XError as error:
        raise argparse.ArgumentTypeError(str(error)) from None


def add_models(parser: argparse.ArgumentParser, names: Iterable[str] = tuple(ModelOptions.options())) -> None:
    add(
        parser.add_argument_group("models", "Give each model as a path, or as a name in ComfyUI's model folders."),
        names,
    )


def add_edit(parser: argparse.ArgumentParser, defaults: EditOptions = DEFAULTS, without: str = "") -> None:
    names = [name for name in EditOptions.options() if name != without]
    add(parser.add_argument_group("settings"), [*names, "raw", "preamble_file"], defaults)


def add_choosing(parser: argparse.ArgumentParser) -> None:
    about = "--think and --reflect use the model's own encoder, unless you name a judge. --judge encoder names it."
    names = "best_of", "reflect", "think", *OF_THE_JUDGE, "rubric", "passes"
    add(parser.add_argument_group("improving the result with a judge", about), names)


def add_judge(parser: argparse.ArgumentParser, scores: bool = True) -> Any:
    add(group := parser.add_argument_group("judge"), [*OF_THE_JUDGE, *(OF_SCORING if scores else ["no_cache"])])
    return group


def given_in(args: argparse.Namespace, names: Iterable[str] = tuple(KNOWN)) -> dict[str, Any]:
    """Returns those of these flags that are not at their option's default. Any other flag must be off or empty then."""
    values = {name: getattr(args, name, None) for name in names}
    defaults = {name: KNOWN[name].default if name in KNOWN else False for name in values}
    return {name: value for name, value in values.items() if value not in (None, [], defaults[name])}
