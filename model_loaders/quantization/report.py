"""What a loader tells the user about the precision that is really in use."""

from dataclasses import dataclass
from typing import Any

import comfy.model_patcher
import torch

from ...engine.common.notices import Notice, Words, note, sentences, warn
from .formats import FORMATS, FP8, INT8, dtype_name
from .machine import Machine
from .precision import Choice
from .products import Products

REPORT = "step1x_precision"
"""The key of the patcher attachment in which our loaders store a `PrecisionReport`."""


@dataclass(frozen=True)
class PrecisionReport:
    stored: str
    """The format that the weights are stored in, such as int8 or bf16."""
    multiplied: str
    message: Words
    warnings: tuple[Notice, ...]
    parameters: int = 0
    quantised_in_file: str | None = None
    """The file's own format, if it is quantised. The self-test uses this and `parameters` to see what else fits."""

    def tell(self) -> None:
        warn(*self.warnings)
        note(self.message)

    def as_json(self) -> dict[str, Any]:
        """For a loader's `ui` output, where the commands read it."""
        return vars(self) | {"message": str(self.message), "warnings": list(map(str, self.warnings))}


def report_of(patcher: comfy.model_patcher.ModelPatcher) -> PrecisionReport:
    return patcher.get_attachment(REPORT)


def dit_report(
    name: str, stored: str, computed: torch.dtype, choice: Choice, products: Products, machine: Machine
) -> PrecisionReport:
    multiplied = stored if products.narrow else dtype_name(computed)
    if multiplied == stored:
        facts = [Notice("precision.runs_in", name=name, format=stored)]
    elif products.notes and stored not in FORMATS:
        multiplied, facts = "unknown", [Notice("precision.comfyui_chooses", name=name, stored=stored)]
    else:
        facts = [Notice("precision.multiplied_in", name=name, stored=stored, multiplied=multiplied)]
    if stored == INT8.name and not products.narrow and stored not in machine.kernels:
        facts.append(Notice("precision.int8_saves_no_time"))
    if stored == FP8.name and not products.narrow and stored in machine.kernels:
        facts.append(Notice("precision.fp8_saves_no_time"))
    message = sentences(*facts, *choice.notes, *machine.advice())
    return PrecisionReport(stored, multiplied, message, choice.warnings)


def encoder_report(name: str, stored: str, choice: Choice) -> PrecisionReport:
    """ComfyUI encodes in float32, however the weights are stored."""
    message = sentences(Notice("precision.encoder_stored_in", name=name, stored=stored), *choice.notes)
    return PrecisionReport(stored, dtype_name(torch.float32), message, choice.warnings)
