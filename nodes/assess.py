"""The node that scores with an assessor trained on ratings."""

from pathlib import Path

from comfy_api.latest import io
from torch import Tensor

from ..errors import Step1XError
from ..model.sources import pairs_of
from ..scoring.assessor.files import FOLDER, Assessor
from ..scoring.embeddings import Clip
from ..scoring.score import FORMAT_VERSION
from ..settings import CLIP_MODEL
from ..text_files import check_text
from . import cards, inputs
from .common import SCORING, model_folders
from .measure import metric_model


def _files() -> dict[str, Path]:
    return {file.name: file for folder in model_folders(FOLDER)[::-1] for file in sorted(folder.glob("*.safetensors"))}


class Step1XAssess(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return io.Schema(
            node_id="Step1XAssess",
            display_name="Step1X Assess",
            category=SCORING,
            description="Scores edits with a small model that `step1x agree --train` has fitted to people's ratings.",
            is_output_node=True,
            inputs=[
                io.Combo.Input("assessor_name", options=list(_files()), tooltip=f"A file in models/{FOLDER}."),
                inputs.source(),
                io.Image.Input("edited", tooltip="The edited picture, or a batch: each gets its own score."),
                inputs.asked_instruction(),
            ],
            outputs=[
                io.Float.Output(display_name="score", tooltip="On the scale it was trained on.", is_output_list=True),
                io.Image.Output(display_name="ranked", tooltip="The results, highest score first."),
            ],
        )

    @classmethod
    def fingerprint_inputs(cls, assessor_name: str | None, **_: object) -> int:
        file = _files().get(str(assessor_name))
        return file.stat().st_mtime_ns if file else 0

    @classmethod
    def execute(cls, assessor_name: str, source: Tensor, edited: Tensor, instruction: str) -> io.NodeOutput:
        check_text(instruction)
        if assessor_name not in (files := _files()):
            raise Step1XError(f"There is no {assessor_name[:100]!r} in models/{FOLDER}. Choose one from the list.")
        pairs = pairs_of(source, edited)
        assessor = Assessor.load(files[assessor_name], lambda name: metric_model(Clip, CLIP_MODEL, name))
        scores = assessor.score(pairs, instruction)
        order = sorted(range(len(scores)), key=scores.__getitem__, reverse=True)
        entries = [cards.entry(f"Picture {i + 1}", pairs[i][1], lines=[("Score", f"{scores[i]:.3f}")]) for i in order]
        report = {"version": FORMAT_VERSION, "assessor": assessor_name, "scores": scores}
        return io.NodeOutput(scores, edited[order], ui=cards.shown(entries, assessor_name, report))
