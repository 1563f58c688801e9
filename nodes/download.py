"""The download nodes."""

from collections.abc import Callable
from pathlib import Path

import comfy.model_management
import comfy.utils
import folder_paths
from comfy_api.latest import io

from ..client.install import OLD_NAMES
from ..hub.catalogue import BUNDLES, JUDGES, Bundle, JudgeBundle, bundle_for, judge_bundle_for
from .common import CATEGORY, SCORING, messages, model_folders, texts_folder

_delivered: set[Path] = set()


class Step1XDownload(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return io.Schema(
            node_id="Step1XDownload",
            display_name="Step1X Download",
            category=CATEGORY,
            description="Downloads a release (about 42 GB) into ComfyUI's model folders. "
            "Files that are there are kept, and a cancelled download resumes.",
            is_output_node=True,
            inputs=[
                io.Combo.Input(
                    "release", options=list(BUNDLES), tooltip="The release to fetch, with its encoder, VAE and texts."
                ),
            ],
            outputs=[
                io.Combo.Output(display_name="model_name", tooltip="For Step1X Load Model."),
                io.Combo.Output(display_name="encoder_name", tooltip="For Step1X Load Encoder."),
                io.Combo.Output(display_name="vae_name", tooltip="For Step1X Load VAE."),
            ],
        )

    @classmethod
    def fingerprint_inputs(cls, **_: str) -> list[str]:
        return _gone()

    @classmethod
    def execute(cls, release: str) -> io.NodeOutput:
        bundle = bundle_for(release)
        return io.NodeOutput(
            bundle.model.name, bundle.encoder.name, bundle.vae.name, ui=_fetch(release, bundle, _folders)
        )


class Step1XDownloadJudge(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return io.Schema(
            node_id="Step1XDownloadJudge",
            display_name="Step1X Download Judge",
            category=SCORING,
            description="Downloads a local judge into models/judges. A cancelled download resumes.",
            is_output_node=True,
            inputs=[
                io.Combo.Input(
                    "judge_name",
                    options=list(JUDGES),
                    tooltip="EditScore's 4B (about 9 GB) is recommended; its 7B is about 17 GB. "
                    "SmolVLM (0.5 GB) cannot score, but can answer Step1X Ask.",
                ),
            ],
            outputs=[io.Combo.Output(display_name="judge_name", tooltip="For Step1X Load Judge.")],
        )

    @classmethod
    def fingerprint_inputs(cls, **_: str) -> list[str]:
        return _gone()

    @classmethod
    def execute(cls, judge_name: str) -> io.NodeOutput:
        return io.NodeOutput(judge_name, ui=_fetch(judge_name, judge_bundle_for(judge_name), model_folders))


def _gone() -> list[str]:
    """A finished download stays cached, and so do the loaders that it feeds, until one of its files is deleted."""
    return sorted(str(file) for file in _delivered if not file.exists())


def _fetch(name: str, bundle: Bundle | JudgeBundle, folders: Callable[[str], list[Path]]) -> dict[str, list[str]]:
    from ..hub.download import NoHubError, download  # keeps the HTTP libraries out of ComfyUI's start-up

    bar = comfy.utils.ProgressBar(1)

    def progress(file: str, done: int, total: int) -> None:
        comfy.model_management.throw_exception_if_processing_interrupted()
        bar.update_absolute(done, total)

    try:
        fetched = download(bundle, folders, texts_folder(), progress)
    except NoHubError as error:
        # A workflow that was saved with this node unmuted should still edit offline.
        if not all(any((folder / item.name).exists() for folder in folders(item.folder)) for item in bundle.items):
            raise
        return messages([f"Files of {name} are here, but were not checked for being complete. {error}"])
    places = (folder / item.name for item in bundle.items for folder in folders(item.folder))
    _delivered.update(fetched, filter(Path.exists, places))
    return messages(notes=[f"{name} is ready ({len(fetched)} new files). Press R to refresh the loaders' lists."])


def _folders(kind: str) -> list[Path]:
    """ComfyUI's search order, except that its old `unet` and `clip` folders are not where new files go."""
    old = {Path(folder_paths.models_dir, name) for name in OLD_NAMES.values()}
    return sorted(map(Path, folder_paths.get_folder_paths(kind)), key=old.__contains__)
