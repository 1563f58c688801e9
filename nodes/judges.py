"""The nodes that give a judge. A workflow holds only a judge's name."""

import logging

import comfy.sd
from comfy_api.latest import io

from ..errors import Step1XError
from ..hub.catalogue import JUDGES_FOLDER
from ..model_loaders.judges import EncoderJudge, under_comfyui
from ..scoring.cache import ReplyCache
from ..scoring.examiner import Examiner
from ..scoring.judge import Judge
from ..scoring.judge_settings import FILE_NAME, named_judges
from ..scoring.judges import find_judge, models_in, open_judge
from .common import SCORING, JudgeType, home, model_folders


def examiner_for(judge: Judge) -> Examiner:
    return Examiner(judge, ReplyCache.in_home(home()))


def _names() -> list[str]:
    try:
        named = list(named_judges(home()))
    except (Step1XError, OSError) as error:  # this must not hide the pack's nodes; running the node reports it too
        logging.warning("Step1X-Edit: %s", error)
        named = []
    return list(dict.fromkeys([*named, *models_in(model_folders(JUDGES_FOLDER))]))


class Step1XLoadJudge(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return io.Schema(
            node_id="Step1XLoadJudge",
            display_name="Step1X Load Judge",
            category=SCORING,
            description="A vision-language model that scores edits: on this machine, or at an endpoint you have named.",
            inputs=[
                io.Combo.Input(
                    "judge_name",
                    options=_names(),
                    tooltip="A folder in models/judges (see Step1X Download Judge), or a name in "
                    "user/__step1x_edit/judges.yaml. Pictures are sent to an endpoint that you choose here.",
                ),
            ],
            outputs=[JudgeType.Output(display_name="judge", tooltip="For the scoring nodes.")],
        )

    @classmethod
    def validate_inputs(cls, judge_name: str | None) -> bool | str:
        """In place of ComfyUI's check against the list, which could not say why a name is missing from it."""
        try:
            if judge_name is not None:  # None comes from a link
                find_judge(str(judge_name), home(), model_folders(JUDGES_FOLDER))
        except Step1XError as error:
            return str(error)
        return True

    @classmethod
    def fingerprint_inputs(cls, judge_name: str | None) -> str:
        """Edited settings take effect at the next run."""
        file = home() / FILE_NAME  # not its contents, because ComfyUI saves this value in pictures
        return str(file.stat().st_mtime_ns) if file.is_file() else ""

    @classmethod
    def execute(cls, judge_name: str) -> io.NodeOutput:
        return io.NodeOutput(open_judge(find_judge(judge_name, home(), model_folders(JUDGES_FOLDER)), under_comfyui))


class Step1XEncoderAsJudge(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return io.Schema(
            node_id="Step1XEncoderAsJudge",
            display_name="Step1X Encoder As Judge",
            category=SCORING,
            description="Lets the loaded encoder judge, with no second copy of it. v1.2's was tuned to think and "
            "reflect. The stock Qwen2.5-VL-7B of v1.0 and v1.1 is a weak judge.",
            inputs=[io.Clip.Input("clip", tooltip="From Step1X Load Encoder.")],
            outputs=[JudgeType.Output(display_name="judge", tooltip="For the scoring nodes.")],
        )

    @classmethod
    def execute(cls, clip: comfy.sd.CLIP) -> io.NodeOutput:
        return io.NodeOutput(EncoderJudge(clip))
