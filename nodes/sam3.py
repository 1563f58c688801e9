"""Step1X Load SAM3, which lets the template that selects by words run without a file that is fetched by hand."""

from pathlib import Path

import comfy.sd
import folder_paths
from comfy_api.latest import io

from ..engine.common.notices import Notice, note
from ..engine.hub.catalogue import SAM3
from .common import CATEGORY, folders_for
from .editor.downloading import download_items
from .replaced_files import LoadedFiles

_loaded = LoadedFiles()


def _name() -> str | None:
    names = folder_paths.get_filename_list(SAM3.folder)
    return next((name for name in names if name.replace("\\", "/").rpartition("/")[2] == SAM3.name), None)


class Step1XLoadSAM3(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return io.Schema(
            node_id="Step1XLoadSAM3",
            display_name="Step1X Load SAM3",
            category=CATEGORY,
            description="Loads Meta's SAM 3.1, with which ComfyUI's SAM3 Detect node makes a mask from words. If the "
            "file is not in models/checkpoints, it asks before it downloads it.",
            has_intermediate_output=True,
            inputs=[],
            outputs=[
                io.Model.Output(tooltip="Connect it to model on SAM3 Detect."),
                io.Clip.Output(tooltip="Connect it to the CLIP Text Encode node in which you name the object."),
            ],
        )

    @classmethod
    def fingerprint_inputs(cls) -> int:
        return _loaded.changes()

    @classmethod
    def execute(cls) -> io.NodeOutput:
        if name := _name():
            file = folder_paths.get_full_path_or_raise(SAM3.folder, name)
        else:
            download_items("SAM 3.1", [SAM3], folders_for, ())
            file = folder_paths.get_full_path_or_raise(SAM3.folder, SAM3.name)
        _loaded.add(SAM3.name, [Path(file)])
        model, clip, *_ = comfy.sd.load_checkpoint_guess_config(file, output_vae=False)
        note(Notice("models.loaded", name=name or SAM3.name))
        return io.NodeOutput(model, clip)
