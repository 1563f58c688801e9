"""The download node."""

from pathlib import Path

import comfy.model_management
import comfy.utils
import folder_paths
from comfy_api.latest import io

from ..hub.catalogue import BUNDLES, bundle_for
from .common import CATEGORY, messages, texts_folder

_OLD_NAMES = {"unet", "clip"}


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
    def execute(cls, release: str) -> io.NodeOutput:
        from ..hub.download import download  # keeps the HTTP libraries out of ComfyUI's start-up

        bundle, bar = bundle_for(release), comfy.utils.ProgressBar(1)

        def progress(name: str, done: int, total: int) -> None:
            comfy.model_management.throw_exception_if_processing_interrupted()
            bar.update_absolute(done, total)

        fetched = download(bundle, _folders, texts_folder(), progress)
        note = f"{release} is ready ({len(fetched)} new files). Press R to refresh the loaders' lists."
        return io.NodeOutput(bundle.model.name, bundle.encoder.name, bundle.vae.name, ui=messages(notes=[note]))


def _folders(kind: str) -> list[Path]:
    """ComfyUI's search order, except that its old `unet` and `clip` folders are not where new files go."""
    old = {Path(folder_paths.models_dir, name) for name in _OLD_NAMES}
    return sorted(map(Path, folder_paths.get_folder_paths(kind)), key=old.__contains__)
