"""What a loader tells the user about the precision that is really in use."""

from dataclasses import dataclass

import comfy.model_patcher
import torch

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
    message: str
    warnings: tuple[str, ...]
    parameters: int = 0
    quantised_in_file: str | None = None
    """The file's own format, if it is quantised. The self-test uses this and `parameters` to see what else fits."""


def report_of(patcher: comfy.model_patcher.ModelPatcher) -> PrecisionReport:
    report: PrecisionReport = patcher.get_attachment(REPORT)
    return report


def dit_report(
    name: str, stored: str, computed: torch.dtype, choice: Choice, products: Products, machine: Machine
) -> PrecisionReport:
    multiplied = stored if products.narrow else dtype_name(computed)
    if multiplied == stored:
        sentences = [f"{name} runs in {stored}."]
    elif products.notes and stored not in FORMATS:
        multiplied, sentences = "unknown", [f"{name} is stored in {stored}, and ComfyUI chooses how it multiplies."]
    else:
        sentences = [f"{name} is stored in {stored} and multiplied in {multiplied}."]
    if stored == INT8.name and not products.narrow and stored not in machine.kernels:
        sentences.append("int8 kernels are not available, so int8 saves memory here, but no time.")
    if stored == FP8.name and not products.narrow and stored in machine.kernels:
        sentences.append("Multiplying in fp8 needs input scales in the file, so fp8 saves memory here, but no time.")
    message = " ".join([*sentences, *choice.notes, *machine.advice()])
    return PrecisionReport(stored, multiplied, message, choice.warnings)


def encoder_report(name: str, stored: str, choice: Choice) -> PrecisionReport:
    """ComfyUI encodes in float32, however the weights are stored."""
    message = " ".join([f"The encoder {name} is stored in {stored}.", *choice.notes])
    return PrecisionReport(stored, dtype_name(torch.float32), message, choice.warnings)
