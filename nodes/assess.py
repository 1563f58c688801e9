"""Step1X Assess, which scores edits with a small model trained on people's ratings."""

from functools import partial
from pathlib import Path
from typing import Any

from comfy_api.latest import io
from torch import Tensor

from ..engine.common.errors import Step1XError
from ..engine.common.notices import Notice
from ..engine.common.options import CLIP_MODEL
from ..engine.common.text_files import check_text
from ..engine.pipeline.inputs import pairs_of
from ..engine.scoring.assessor.files import FOLDER, Assessor
from ..engine.scoring.metrics.embeddings import Clip
from . import cards, inputs
from .common import SCORING, model_folders
from .measure import loaded_metrics, metric_model


def _files() -> dict[str, Path]:
    return {file.name: file for folder in model_folders(FOLDER)[::-1] for file in sorted(folder.glob("*.safetensors"))}


class Step1XAssess(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return io.Schema(
            node_id="Step1XAssess",
            display_name="Step1X Assess",
            category=SCORING,
            description="Scores an edited image with an assessor: a small model that you have trained on people's "
            "ratings with `step1x agree --train`. It needs no judge.",
            is_output_node=True,
            inputs=[
                io.Combo.Input(
                    "assessor_name",
                    options=list(_files()),
                    tooltip=f"Choose an assessor file in models/{FOLDER}. "
                    "If you have just added it, press R to refresh the list.",
                ),
                inputs.source(),
                io.Image.Input(
                    "edited", tooltip="The image after the edit. If you connect a batch, each image gets its own score."
                ),
                inputs.asked_instruction(),
            ],
            outputs=[
                io.Float.Output(
                    display_name="score",
                    tooltip="One score for each edited image, on the same scale as the ratings that the assessor was "
                    "trained on.",
                    is_output_list=True,
                ),
                io.Image.Output(
                    display_name="ranked",
                    tooltip="The edited images as a batch, sorted from the highest score to the lowest.",
                ),
            ],
        )

    @classmethod
    def fingerprint_inputs(cls, assessor_name: str | None, **_: object) -> list[Any]:
        file = _files().get(str(assessor_name))
        return [file and file.stat().st_mtime_ns, loaded_metrics.changes()]

    @classmethod
    def execute(cls, assessor_name: str, source: Tensor, edited: Tensor, instruction: str) -> io.NodeOutput:
        check_text(instruction)
        if assessor_name not in (files := _files()):
            raise Step1XError(Notice("scoring.no_such_assessor", name=assessor_name[:100], folder=FOLDER))
        pairs = pairs_of(source, edited)
        assessor = Assessor.load(files[assessor_name], partial(metric_model, Clip, CLIP_MODEL))
        scores = assessor.score(pairs, instruction)
        order = sorted(range(len(scores)), key=scores.__getitem__, reverse=True)
        label = Notice("cards.score")
        entries = [
            cards.entry(Notice("common.image", number=i + 1), pairs[i][1], lines=[(label, f"{scores[i]:.3f}")])
            for i in order
        ]
        report = cards.report_of(assessor=assessor_name, scores=scores)
        return io.NodeOutput(scores, edited[order], ui=cards.shown(entries, assessor_name, report))
