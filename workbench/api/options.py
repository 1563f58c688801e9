"""Checks keyword options with the command's own parser, so that both have the same names, defaults and limits."""

import argparse
import difflib
from collections.abc import Mapping
from functools import cache
from typing import Any, NoReturn

from ...engine.common.errors import Step1XError
from ..cli.options import finishing, judges, models, settings
from ..cli.options.unused import OF_SCORING, OF_THE_JUDGE, no_effect

OF_THE_MODELS = ("model", "encoder", "vae", "lora", "lora_strength", "precision", "models_dir", "server")
_OF_RESTORE = ("restore", "strength", "fill_transparent", "edit_profile")
_OF_SCORE = (*OF_THE_JUDGE, *OF_SCORING, "models_dir")
_ALIASES = ("raw",)
_ALTERNATIVES = (("raw", "restore"), ("best_of", "reflect"), ("judge", "judge_url"), ("preamble", "preamble_file"))


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise Step1XError(f"{message.replace('argument --', 'option ')}. Correct the options.")


@cache
def _parser() -> _Parser:
    parser = _Parser(add_help=False, allow_abbrev=False)
    models.add_options(parser)
    settings.add_options(parser)
    finishing.add_blending(parser, "")
    finishing.add_edit_profile(parser)
    judges.add_cache_option(parser)
    parser.add_argument("--preamble")
    return parser


def defaults() -> dict[str, Any]:
    return vars(_parser().parse_args([]))


def parsed(options: Mapping[str, Any]) -> argparse.Namespace:
    known, words = defaults() | dict.fromkeys(_ALIASES, False), []
    for name, value in options.items():
        if name not in known:
            similar = "".join(f" Did you mean {each}?" for each in difflib.get_close_matches(name, known, 1))
            raise Step1XError(f"There is no option {name!r}.{similar} The options are: {', '.join(known)}.")
        flag, is_list = f"--{name.replace('_', '-')}", isinstance(value, list | tuple)
        if value is None or (type(value) is type(known[name]) and value == known[name]):
            continue
        is_switch = isinstance(known[name], bool)
        if is_switch != isinstance(value, bool) or (is_list and known[name] != []):
            raise Step1XError(
                f"The option {name} is {value!r:.60}. Give it {'True or False' if is_switch else 'one value'}."
            )
        if is_switch:
            words.append(flag if value else flag.replace("--", "--no-"))
        else:
            words += [f"{flag}={each}" for each in (value if is_list else [value])]
    return _parser().parse_args(words)


def overridden(options: Mapping[str, Any], by: Mapping[str, Any]) -> dict[str, Any]:
    """A call's option also takes the place of those of the editor's that it cannot be combined with."""
    replaced = {name for group in _ALTERNATIVES if any(map(by.get, group)) for name in group}
    replaced |= {*OF_THE_JUDGE} if by.get("judge") else set()
    return {name: value for name, value in options.items() if name not in replaced} | dict(by)


def given_in(args: argparse.Namespace) -> dict[str, Any]:
    """Returns a command's options as keywords, without those that have their default."""
    return {name: vars(args)[name] for name, usual in defaults().items() if vars(args).get(name, usual) != usual}


def unused_in(call: str, options: Mapping[str, Any]) -> list[str]:
    """Returns a warning for each option that belongs to another call."""
    given = given_in(parsed(options))
    used = {"edit": given.keys() - {"edit_profile", "no_cache"}, "restore": _OF_RESTORE, "score": _OF_SCORE}[call]
    return no_effect(given, (name for name in given if name not in used), f"on {call}")
