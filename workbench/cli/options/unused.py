"""Says which of the options that were given have no effect. An option counts as given if it is not at its default."""

import argparse
import sys
from collections.abc import Collection, Iterable

from ....engine.common.options import MaskSettings
from ...client.graphs import EditSettings

OF_SCORING = ("rubric", "passes", "no_cache")
OF_THE_JUDGE = ("judge", "judge_url", "judge_model", "judge_key_env", "judge_protocol")


def no_effect(given: Collection[str], names: Iterable[str], reason: str) -> list[str]:
    return [f"--{name.replace('_', '-')} has no effect {reason}." for name in names if name in given]


def set_in(args: argparse.Namespace, *names: str) -> list[str]:
    """Returns those of the options, which must be off or empty by default, that were given."""
    return [name for name in names if getattr(args, name, None)]


def say(warnings: Iterable[str]) -> None:
    for warning in warnings:
        print(f"warning: {warning}", file=sys.stderr)


def on_the_server(args: argparse.Namespace) -> list[str]:
    reason = "with --server, which uses its own models folder"
    return no_effect(set_in(args, "models_dir"), ["models_dir"], reason) if getattr(args, "server", None) else []


def in_an_edit(given: Collection[str], settings: EditSettings, has_mask: bool) -> list[str]:
    """The nodes themselves say what they cannot use, such as a negative prompt at cfg 1."""
    how, said = settings.choosing, []
    if not has_mask:
        said += no_effect(given, (f"mask_{name}" for name in vars(MaskSettings())), "without a mask")
    if not (how.tries > 1 or how.think or how.rounds):
        said += no_effect(given, ["rubric"], "without --best-of, --think or --reflect")
    return said + (no_effect(given, ["passes"], "without --best-of") if how.tries == 1 else [])
