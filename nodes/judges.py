"""The nodes that load a judge. A saved workflow contains only the judge's name, never its URL or API key."""

import logging
from collections import Counter
from pathlib import Path

import comfy.sd
from comfy_api.latest import io

from ..engine.common.errors import Step1XError
from ..engine.common.notices import note
from ..engine.hub.catalogue import JUDGES, JUDGES_FOLDER
from ..engine.scoring.judges.cache import ReplyCache
from ..engine.scoring.judges.examiner import Examiner
from ..engine.scoring.judges.judge import Judge
from ..engine.scoring.judges.places import FILE_NAME
from ..engine.scoring.judges.registry import find_judge, models_in, open_judge
from ..engine.scoring.judges.settings import LocalSettings, named_judges
from ..model_loaders.checkpoint import files_of
from ..model_loaders.judges import EncoderJudge, under_comfyui
from .common import SCORING, JudgeType, home, model_folders
from .editor.allowance import allowance_for
from .editor.downloading import download_items
from .editor.notices import refusal
from .replaced_files import LoadedFiles, files_in

_loaded = LoadedFiles()
failed_runs = Counter[str]()
"""By node, how many of its runs had a failed call to the judge.

This is the node's fingerprint, so the next run retries the failed calls. The other replies come from the reply cache.
"""


def examiner_for(judge: Judge) -> Examiner:
    note(*getattr(judge, "notes", ()))  # an API judge tells them only once, and they hold for every node that uses it
    return Examiner(judge, ReplyCache.in_home(home()), allowance_for(judge))


def _names() -> list[str]:
    try:
        named = list(named_judges(home()))
    except (Step1XError, OSError) as error:  # a broken settings file must not stop the nodes from loading
        logging.warning("Step1X-Edit: %s", error)
        named = []
    return list(dict.fromkeys([*named, *models_in(model_folders(JUDGES_FOLDER)), *JUDGES]))


def _needs_download(name: str) -> bool:
    if name not in JUDGES or name in named_judges(home()):
        return False
    found = models_in(model_folders(JUDGES_FOLDER))
    return not all(item.name in found and _is_complete(found[item.name]) for item in JUDGES[name].items)


def _is_complete(folder: Path) -> bool:
    try:
        files_of(folder, "weights")
    except Step1XError:
        return False
    return True


def _judge_output() -> io.Output:
    return JudgeType.Output(
        display_name="judge",
        tooltip="Connect it to the judge input of a node such as Step1X Score, Step1X Best Of or Step1X Ask.",
    )


class Step1XLoadJudge(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return io.Schema(
            node_id="Step1XLoadJudge",
            display_name="Step1X Load Judge",
            category=SCORING,
            description="Loads a judge: a vision-language model that looks at edits and scores them. It can run "
            "on your computer, or behind an API that you have set up.",
            inputs=[
                io.Combo.Input(
                    "judge_name",
                    options=_names(),
                    tooltip="Choose a model folder in models/judges, or an API that you have listed in "
                    "user/__step1x_edit/judges.yaml. If you choose an API, your images are sent to it. If you "
                    "choose EditScore or SmolVLM and do not have it yet, you are asked whether to download it.",
                ),
            ],
            outputs=[_judge_output()],
        )

    @classmethod
    def validate_inputs(cls, judge_name: str | None) -> bool | str:
        """Replace ComfyUI's "not in list" check with one that says why the judge was not found."""
        try:
            # The name is None when it comes from a connected node.
            if judge_name is not None and not _needs_download(str(judge_name)):
                find_judge(str(judge_name), home(), model_folders(JUDGES_FOLDER))
        except Step1XError as error:
            return refusal(error)
        return True

    @classmethod
    def fingerprint_inputs(cls, judge_name: str | None) -> str:
        """Make the node run again after the judges' settings file has been edited, or a judge's files replaced."""
        file = home() / FILE_NAME  # ComfyUI saves the fingerprint in images, so never use the file's contents
        return f"{file.stat().st_mtime_ns if file.is_file() else 0} {_loaded.changes(judge_name)}"

    @classmethod
    def execute(cls, judge_name: str) -> io.NodeOutput:
        if _needs_download(judge_name):
            from ..engine.hub.download import check_transformers  # imported late, so that ComfyUI starts faster

            check_transformers(bundle := JUDGES[judge_name])
            command = f"step1x download --judge {judge_name}"
            download_items(judge_name, bundle.items, model_folders, bundle.published_texts, command)
        settings = find_judge(judge_name, home(), model_folders(JUDGES_FOLDER))
        if isinstance(settings, LocalSettings):
            _loaded.add(judge_name, files_in(*filter(None, [settings.path, settings.adapter])))
        return io.NodeOutput(open_judge(settings, under_comfyui))


class Step1XEncoderAsJudge(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return io.Schema(
            node_id="Step1XEncoderAsJudge",
            display_name="Step1X Encoder As Judge",
            category=SCORING,
            description="Uses the text encoder that you have already loaded as a judge, so no second model is "
            "needed. The encoder of v1.2 was trained to rewrite instructions and review edits. The "
            "plain Qwen2.5-VL-7B of v1.0 and v1.1 is a weak judge.",
            inputs=[io.Clip.Input("clip", tooltip="Connect the text encoder from Step1X Load Encoder.")],
            outputs=[_judge_output()],
        )

    @classmethod
    def execute(cls, clip: comfy.sd.CLIP) -> io.NodeOutput:
        return io.NodeOutput(EncoderJudge(clip))
