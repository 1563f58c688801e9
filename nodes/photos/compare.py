"""Step1X Before and After, whose slider `js/compare.js` draws."""

from itertools import cycle
from pathlib import Path

import folder_paths
import numpy as np
from comfy_api.latest import io, ui
from torch import Tensor

from ...engine.common import atomic
from ...engine.common.errors import explaining_os_errors
from ...engine.common.hashes import short_hash
from ...engine.common.recent import contents_of
from ...engine.imaging.arrays import converted
from ...engine.imaging.deferred import Frame
from ...engine.imaging.files import pixels_to_png
from ...engine.imaging.tensors import frames_in
from ...engine.pipeline.inputs import check_pairs
from ..common import CATEGORY

_FOLDER = "step1x_compare"
_MOST_PAIRS = 16  # as in js/compare.js
_MOST_FILES = 4 * _MOST_PAIRS  # of all runs together, so that a folder of large photos cannot fill the disk
_deleted = 0


class Step1XCompare(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return io.Schema(
            node_id="Step1XCompare",
            display_name="Step1X Before and After",
            category=CATEGORY,
            description="Shows your original and the result with a slider between them. Press 100% to check the "
            f"edit pixel by pixel. Of many images, it shows the last {_MOST_PAIRS}.",
            search_aliases=["compare", "slider"],
            is_output_node=True,
            inputs=[
                io.Image.Input("before", tooltip="The original image, which is shown on the left."),
                io.Image.Input("after", tooltip="The result, which is shown on the right."),
            ],
        )

    @classmethod
    def fingerprint_inputs(cls, **_: object) -> int:
        """A cached run may name a copy that has been deleted since."""
        return _deleted

    @classmethod
    @explaining_os_errors()
    def execute(cls, before: Tensor, after: Tensor) -> io.NodeOutput:
        check_pairs(before, after, "original")
        pairs = list(zip(cycle(frames_in(before)), frames_in(after)))[-_MOST_PAIRS:]
        shown = [{"before": _copy_of(source), "after": _copy_of(result)} for source, result in pairs]
        _delete_oldest()
        return io.NodeOutput(ui={"step1x_pairs": shown})


def _folder() -> Path:
    return Path(folder_paths.get_temp_directory(), _FOLDER)


def _copy_of(frame: Frame) -> ui.SavedResult:
    """The copy is named after its pixels, so an original is encoded once for all of its edits."""
    pixels = converted(frame(), np.uint8)
    file = _folder() / f"{short_hash(repr(contents_of(pixels)))}.png"
    if file.is_file():
        file.touch()
    else:
        atomic.write_bytes(file, pixels_to_png(pixels))
    return ui.SavedResult(file.name, _FOLDER, io.FolderType.temp)


def _delete_oldest() -> None:
    global _deleted
    for old in sorted(_folder().glob("*.png"), key=lambda each: each.stat().st_mtime_ns)[:-_MOST_FILES]:
        old.unlink(missing_ok=True)
        _deleted += 1
