"""Step1X Download and Step1X Download Judge."""

from collections.abc import Callable
from pathlib import Path

from comfy_api.latest import io

from ..engine.common.notices import Notice, note
from ..engine.hub.catalogue import BUNDLES, JUDGES, Bundle, JudgeBundle, bundle_for, judge_bundle_for
from .common import CATEGORY, SCORING, folders_for, model_folders, texts_folder
from .editor.download_panel import DownloadPanel
from .editor.downloading import download_if_agreed

_delivered: set[Path] = set()


class Step1XDownload(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return io.Schema(
            node_id="Step1XDownload",
            display_name="Step1X Download",
            category=CATEGORY,
            description="Downloads a version of Step1X-Edit (about 42 GB) into ComfyUI's model folders, once you "
            "agree. Files that you already have are skipped. If you cancel, the next run continues the download.",
            is_output_node=True,
            inputs=[
                io.Combo.Input(
                    "release",
                    options=list(BUNDLES),
                    tooltip="The version to download. Its text encoder, VAE and built-in prompt texts are downloaded "
                    "with it.",
                ),
            ],
            outputs=[
                io.Combo.Output(
                    display_name="model_name",
                    tooltip="The name of the downloaded model. You can connect it to model_name on Step1X Load Model.",
                ),
                io.Combo.Output(
                    display_name="encoder_name",
                    tooltip="The name of the downloaded text encoder. You can connect it to encoder_name on Step1X "
                    "Load Encoder.",
                ),
                io.Combo.Output(
                    display_name="vae_name",
                    tooltip="The name of the downloaded VAE. You can connect it to vae_name on Step1X Load VAE.",
                ),
            ],
        )

    @classmethod
    def fingerprint_inputs(cls, **_: str) -> list[str]:
        return _gone()

    @classmethod
    def execute(cls, release: str) -> io.NodeOutput:
        bundle = bundle_for(release)
        _fetch(release, bundle, folders_for)
        return io.NodeOutput(bundle.model.name, bundle.encoder.name, bundle.vae.name)


class Step1XDownloadJudge(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return io.Schema(
            node_id="Step1XDownloadJudge",
            display_name="Step1X Download Judge",
            category=SCORING,
            description="Downloads a judge (a model that looks at edits and scores them) into models/judges, once "
            "you agree. If you cancel, the next run continues the download.",
            is_output_node=True,
            inputs=[
                io.Combo.Input(
                    "judge_name",
                    options=list(JUDGES),
                    tooltip="The judge to download. EditScore 4B (about 9 GB) is recommended, and EditScore 7B is "
                    "about 17 GB. SmolVLM (0.5 GB) is too small to score edits, but works with Step1X Ask.",
                ),
            ],
            outputs=[
                io.Combo.Output(
                    display_name="judge_name",
                    tooltip="The name of the downloaded judge. You can connect it to judge_name on Step1X Load Judge.",
                )
            ],
        )

    @classmethod
    def fingerprint_inputs(cls, **_: str) -> list[str]:
        return _gone()

    @classmethod
    def execute(cls, judge_name: str) -> io.NodeOutput:
        _fetch(judge_name, judge_bundle_for(judge_name), model_folders)
        return io.NodeOutput(judge_name)


def _gone() -> list[str]:
    """List the downloaded files that have since been deleted.

    This is the nodes' fingerprint, so a finished download and the loaders connected to it stay cached until then.
    """
    return sorted(str(file) for file in _delivered if not file.exists())


def _fetch(name: str, bundle: Bundle | JudgeBundle, folders: Callable[[str], list[Path]]) -> None:
    from ..engine.hub.download import check_transformers, fetch_texts, lacking  # late, so that ComfyUI starts faster

    command = f"step1x download {name} --precision bf16"
    if isinstance(bundle, JudgeBundle):
        check_transformers(bundle)
        command = f"step1x download --judge {name}"
    with DownloadPanel(name) as panel:
        deliveries = lacking(bundle.items, folders, panel)
    download_if_agreed(name, deliveries, bundle.published_texts, command)
    fetch_texts(bundle.published_texts, texts_folder(), panel, is_unattended=False)
    places = (folder / item.name for item in bundle.items for folder in folders(item.folder))
    _delivered.update((each.target for each in deliveries), filter(Path.exists, places))
    note(Notice("downloads.ready", name=name, count=len(deliveries)))
