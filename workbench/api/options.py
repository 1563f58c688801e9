"""The options that only the commands and Python have. Those of the edit itself are `EditOptions`."""

import difflib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ...engine.common.errors import Step1XError
from ...engine.common.options import (
    MAX_LORA_STRENGTH,
    MAX_PASSES,
    MAX_ROUNDS,
    MAX_TRIES,
    PRECISIONS,
    RUBRICS,
    EditOptions,
)
from ...engine.common.records import Record, option
from ...engine.common.text_files import read_text
from ...engine.releases import defaults_for
from ...engine.scoring.judges.judge import PROTOCOLS
from ...engine.scoring.judges.places import FILE_NAME, VARIABLES


@dataclass(frozen=True)
class Place(Record):
    """Where the models are."""

    models_dir: Path | None = option(None, "The models folder to use in place of ComfyUI's own.", Path, metavar="DIR")
    server: str | None = option(
        None,
        "Uses the ComfyUI that is running at this address instead of starting one. Name models as it lists them.",
        str,
        metavar="URL",
    )


@dataclass(frozen=True)
class ModelOptions(Place):
    model: str | None = option(
        None,
        "The diffusion model, or mini for the small test model. By default, the first release that you have.",
        str,
        metavar="FILE|FOLDER|mini",
    )
    encoder: str | None = option(
        None,
        "The text encoder. By default, the one in the model's folder, or else the one that Step1X Load Release takes.",
        str,
        metavar="PATH",
    )
    vae: str | None = option(
        None, "The VAE. By default, the one in the model's folder, or else the Flux VAE.", str, metavar="PATH"
    )
    lora: tuple[str, ...] = option((), "A LoRA to apply. It can be repeated.", str, metavar="FILE")
    lora_strength: tuple[float, ...] = option(
        (),
        "The LoRA's strength, if it is not 1. Give it once for all LoRAs, or once for each in the same order.",
        float,
        limits=(-MAX_LORA_STRENGTH, MAX_LORA_STRENGTH),
    )
    precision: str = option(
        "auto", "The number format of the weights. 'auto' chooses one that suits the GPU.", choices=PRECISIONS
    )


@dataclass(frozen=True)
class JudgeOptions(Place):
    judge: str | None = option(
        None,
        f"The judge to use: a name in {FILE_NAME} or models/judges, or a model folder. By default, the only one that "
        "you have.",
        str,
        metavar="NAME",
    )
    judge_url: str | None = option(
        None,
        "Uses the OpenAI-compatible API at this address as the judge, such as http://localhost:11434/v1.",
        str,
        metavar="URL",
    )
    judge_model: str | None = option(None, "The model to ask for at --judge-url.", str, metavar="ID")
    judge_key_env: str | None = option(
        None,
        f"The environment variable that has the API key, if it is not {VARIABLES['key']}.",
        str,
        metavar="VARIABLE",
    )
    judge_protocol: str | None = option(
        None, "How to prompt the judge at --judge-url, if not as gpt.", str, choices=tuple(PROTOCOLS)
    )
    rubric: str = option(
        RUBRICS[0],
        "The judge's prompts. The published ones are downloaded, and builtin works offline.",
        choices=RUBRICS,
    )
    passes: int = option(1, "Scores each result N times, and takes the mean.", limits=(1, MAX_PASSES))
    no_cache: bool = option(False, "Neither reads nor writes the cache of the judge's replies.")


@dataclass(frozen=True)
class ChoosingOptions(JudgeOptions):
    best_of: int = option(
        1, "Edits with N seeds, and keeps the result that the judge scores highest.", limits=(1, MAX_TRIES)
    )
    reflect: int = option(
        0, "Has the judge review the result and refine it, for up to N edits in all.", limits=(0, MAX_ROUNDS)
    )
    think: bool = option(False, "Has the judge first rewrite the instruction as concrete changes.")


@dataclass(frozen=True)
class OtherOptions(Record):
    raw: bool = option(False, "The same as --restore off.")
    preamble_file: Path | None = option(None, "A text file that holds the preamble.", Path, metavar="FILE")
    edit_profile: str = option(
        "auto",
        "How to read an edit that has no colour profile, if the source is not sRGB.",
        choices=("auto", "srgb", "source"),
    )


RECORDS: tuple[type[Record], ...] = (ModelOptions, EditOptions, ChoosingOptions, OtherOptions)
KNOWN = {name: each for record in RECORDS for name, each in record.options().items()}
OF_THE_JUDGE = tuple(name for name in KNOWN if name.startswith("judge"))
OF_SCORING = ("rubric", "passes", "no_cache")
ALTERNATIVES = (("raw", "restore"), ("best_of", "reflect"), ("judge", "judge_url"), ("preamble", "preamble_file"))
"""Only one option of each pair can be given."""


def checked(keywords: Mapping[str, Any]) -> dict[str, Any]:
    """Returns the keywords that are not at their defaults, in their own types."""
    for name in keywords.keys() - KNOWN:
        similar = "".join(f" Did you mean {each}?" for each in difflib.get_close_matches(name, KNOWN, 1))
        raise Step1XError(f"There is no option {name!r}.{similar} The options are: {', '.join(KNOWN)}.")
    given = {name: value for record in RECORDS for name, value in record.of(keywords).given().items()}
    for first, second in (pair for pair in ALTERNATIVES if given.keys() >= {*pair}):
        raise Step1XError(f"The options {first} and {second} cannot be combined. Leave one of them out.")
    return given


def overridden(given: Mapping[str, Any], by: Mapping[str, Any]) -> dict[str, Any]:
    """A call's keyword also takes the place of those of the editor's that it cannot be combined with."""
    replaced = {name for pair in ALTERNATIVES if any(map(by.get, pair)) for name in pair}
    replaced |= {*OF_THE_JUDGE} if by.get("judge") else set()
    return checked({name: value for name, value in given.items() if name not in replaced} | dict(by))


def edit_options(given: Mapping[str, Any]) -> EditOptions:
    """The edit's options among `given`, with `raw` and `preamble_file` put in, and the model's own settings."""
    others = OtherOptions.of(given)
    own = dict(given) | ({"restore": "off"} if others.raw else {})
    own |= {"preamble": read_text(others.preamble_file)} if others.preamble_file else {}
    return EditOptions.of(own).for_release(defaults_for(given.get("model")))
