"""List everything that workflows and scripts rely on, one fact on each line. A recorded line has to stay true."""

import argparse
import importlib
import inspect
import re
from collections.abc import Iterator, Sequence
from typing import Any

from step1x_edit.engine.hub.texts import MIRROR_VARIABLE
from step1x_edit.engine.scoring.judges.places import VARIABLES
from step1x_edit.workbench.api import editor, restoring, results, scores
from step1x_edit.workbench.cli.main import build_parser
from step1x_edit.workbench.client.install import HOME_VARIABLE, PACK
from step1x_edit.workbench.client.launch import ARGUMENTS_VARIABLE

RECORD = PACK / "tests" / "data" / "surface.txt"
_METRIC_MODULES = [
    f"step1x_edit.engine.scoring.metrics.{name}" for name in ("embeddings", "measure", "pixels", "preservation")
]
_NOT_IN_THE_MANUAL = re.compile(
    r"step1x_edit\.(restored|added_to|save_result|Change.\w+|KeptEdit.\w+|\w+Result\.__init__):"
)
_FROM_THE_USERS_FOLDERS = {
    *("Step1XLoadModel.model_name", "Step1XLoadEncoder.encoder_name", "Step1XLoadVAE.vae_name"),
    *("Step1XLoadJudge.judge_name", "Step1XAssess.assessor_name", "Step1XLoadFolder.folder"),
    *("Step1XLoadLoRA.lora_name", "Step1XTrainLoRA.dataset", "Step1XMeasure.clip_model", "Step1XMeasure.dino_model"),
    *("Step1XLoadPhoto.image", "Step1XLoadMask.image"),
}


def _node(name: str, schema: dict[str, Any]) -> Iterator[str]:
    """Positions are recorded too, because a saved workflow stores its widget values and links by position."""
    inputs = [(part, key) for part in ("required", "optional") for key in schema["input_order"].get(part, [])]
    for place, (part, key) in enumerate(inputs):
        kind, options = schema["input"][part][key]
        facts = {fact: options[fact] for fact in ("default", "min", "max", "control_after_generate") if fact in options}
        yield f"node {name}: input {place} {key} {kind}{''.join(f' {k}={v!r}' for k, v in facts.items())} {part}"
        if f"{name}.{key}" not in _FROM_THE_USERS_FOLDERS:
            yield from (f"node {name}: {key} takes {choice}" for choice in options.get("options", ()))
    outputs = zip(schema["output_name"], schema["output"], schema["output_is_list"], strict=True)
    for place, (key, kind, is_list) in enumerate(outputs):
        yield f"node {name}: output {place} {key} {kind}{' list' * is_list}"


def _command(name: str, parser: argparse.ArgumentParser) -> Iterator[str]:
    positional = [action for action in parser._actions if not action.option_strings]
    for action in parser._actions:
        if isinstance(action, argparse._SubParsersAction):
            yield from (line for word, own in action.choices.items() for line in _command(f"{name} {word}", own))
        elif not isinstance(action, argparse._HelpAction):
            words = action.option_strings or [f"argument {positional.index(action)}"]
            takes = "switch" if action.nargs == 0 else f"{action.nargs or 1} default={action.default!r}"
            yield from (f"{name}: {word} {takes}{' required' * action.required}" for word in words)
            yield from (f"{name}: {words[0]} takes {choice}" for choice in action.choices or ())


def _functions(name: str, holder: Any) -> Iterator[str]:
    for key, member in vars(holder).items():
        is_own = getattr(member, "__module__", None) == getattr(holder, "__module__", holder.__name__)
        if is_own and inspect.isclass(member):
            yield from _functions(f"{name}.{key}", member)
        elif is_own and inspect.isfunction(member) and (key == "__init__" or not key.startswith("_")):
            for place, each in enumerate(inspect.signature(member).parameters.values()):
                usual = "required" if each.default is each.empty else f"default={each.default!r}"
                if each.kind is not each.VAR_KEYWORD:  # its place moves when an argument is added
                    yield f"{name}.{key}: argument {place} {each.name} {usual}"


def surface(schemas: dict[str, Any]) -> list[str]:
    lines = [line for name in sorted(schemas) if name.startswith("Step1X") for line in _node(name, schemas[name])]
    lines += _command("step1x", build_parser())
    lines += (line for name in _METRIC_MODULES for line in _functions(name, importlib.import_module(name)))
    lines += (f"step1x_edit: offers {name}" for name in importlib.import_module("step1x_edit").__all__)
    api = (line for module in (editor, restoring, results, scores) for line in _functions("step1x_edit", module))
    lines += (line for line in api if not _NOT_IN_THE_MANUAL.match(line))
    names = (ARGUMENTS_VARIABLE, HOME_VARIABLE, MIRROR_VARIABLE, *VARIABLES.values())
    return lines + [f"environment: {name}" for name in names]


def breaks(recorded: Sequence[str], now: Sequence[str]) -> list[str]:
    known, old = {line.partition(":")[0] for line in recorded}, set(recorded)
    added = [line for line in now if line not in old and line.partition(":")[0] in known and line.endswith("required")]
    return [f"gone: {line}" for line in sorted(old - set(now))] + [f"newly required: {line}" for line in added]
