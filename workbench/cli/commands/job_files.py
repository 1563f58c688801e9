"""The files of one image that a command edits or restores."""

from dataclasses import dataclass
from pathlib import Path

from ....engine.common.errors import NO_INSTRUCTION, Step1XError
from ....engine.imaging.folders import instruction_in_folder
from ...api.saving import Outputs


@dataclass(frozen=True)
class Job:
    source: Path
    outputs: Outputs
    instruction: str | None
    """If None, the instruction is read from the .txt file beside the source."""
    masks: tuple[Path, ...] = ()
    latent: Path | None = None
    is_in_folder: bool = False
    """If so, `instruction` is a shared one, over which the source's .txt file wins."""
    may_replace: bool = True
    """Whether the output may take the place of a file that is there when the edit ends."""

    def __post_init__(self) -> None:
        if self.instruction is not None and not self.instruction.strip():
            raise Step1XError(NO_INSTRUCTION)

    def read_instruction(self) -> str:
        if self.instruction and not self.is_in_folder:
            return self.instruction
        return instruction_in_folder(self.source, self.instruction or "")

    @property
    def output(self) -> Path:
        return self.outputs.result

    @property
    def extras(self) -> dict[str, Path]:
        """The layer and the mask, if they are wanted, by their flags."""
        files = {"--layer-out": self.outputs.layer, "--mask-out": self.outputs.mask}
        return {option: file for option, file in files.items() if file}
