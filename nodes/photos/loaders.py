"""Step1X Load Photo and Step1X Load Mask, which read files with the same code as the commands."""

from pathlib import Path

import folder_paths
import numpy as np
import torch
from comfy_api.latest import io
from torch import Tensor

from ...engine.common.hashes import short_hash
from ...engine.common.notices import Notice, warn
from ...engine.imaging.arrays import Array
from ...engine.imaging.masks.mask_files import read_mask
from ...engine.imaging.photos.formats.kinds import READ_SUFFIXES
from ...engine.imaging.photos.painting import orientation_of, painted_mask, shows_only, with_paint
from ...engine.imaging.photos.photo import Photo
from ...engine.imaging.tensors import as_images, pictures_of, to_tensor
from ...engine.pipeline.inputs import NO_MASK, check_single
from ..common import CATEGORY, PhotoType
from ..editor.notices import refusal
from .files import EDITORS_COPY, EDITORS_PAINT, PhotoFile, is_editors_copy, path_of, problem_with, read
from .views import file_behind


def _file_input(tooltip: str) -> io.Combo.Input:
    files = Path(folder_paths.get_input_directory()).glob("[!.]*")
    names = sorted(file.name for file in files if file.suffix.lower() in READ_SUFFIXES and file.is_file())
    return io.Combo.Input("image", options=names, upload=io.UploadType.image, tooltip=tooltip)


class _FileLoader(io.ComfyNode):
    @classmethod
    def validate_inputs(cls, image: str | None = None) -> bool | str:
        """Replaces ComfyUI's check against the list, which lacks the files in subfolders and the mask editor's."""
        return refusal(problem) if image is not None and (problem := problem_with(image)) else True

    @classmethod
    def fingerprint_inputs(cls, image: str | None = None, original: str | None = None, **_: object) -> str:
        names = (name for name in (image, original) if name and not problem_with(name))
        return short_hash(*(path_of(name).read_bytes() for name in names))


class Step1XLoadPhoto(_FileLoader):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return io.Schema(
            node_id="Step1XLoadPhoto",
            display_name="Step1X Load Photo",
            category=CATEGORY,
            description="Loads a photo with its 16 bits, colour profile, transparency and metadata, so that Step1X "
            "Save Photo can give them back. It also reads HEIC and RAW. Use it in place of Load Image.",
            has_intermediate_output=True,
            inputs=[
                _file_input("The photo to edit. To edit only a part of it, press Paint a mask."),
                io.String.Input(
                    "original",
                    default="",
                    optional=True,
                    advanced=True,
                    tooltip="The photo that the mask was painted on. This is filled in for you. The mask editor saves "
                    "an 8-bit copy, so the node takes the mask from that copy and the pixels from this file.",
                ),
            ],
            outputs=[
                io.Image.Output(
                    display_name="image",
                    tooltip="The photo in sRGB, with any transparency. Connect it to Step1X Edit Image.",
                ),
                io.Mask.Output(
                    display_name="mask",
                    tooltip="What you painted in the mask editor. The photo's own transparency is not part of it.",
                ),
                PhotoType.Output(
                    display_name="photo",
                    tooltip="The file's name, depth, colour profile and metadata. Connect it to Step1X Save Photo.",
                ),
            ],
        )

    @classmethod
    def execute(cls, image: str, original: str = "") -> io.NodeOutput:
        path = path_of(file_behind(image))
        file, mask = PhotoFile(Path(path.name), read(path), path=path), None
        if not is_editors_copy(path):
            view = file.view
        elif painted := _painted_on(original, file.photo, path):
            file, view, mask = painted
        else:
            mask, file = painted_mask(file.photo), PhotoFile(file.name, Photo(np.asarray(file.photo.rgb)))
            view = file.view
            warn(Notice("photos.no_original"))
        masks = torch.zeros(1, *NO_MASK) if mask is None or not mask.any() else torch.from_numpy(mask)[None]
        file.tell_notes()
        return io.NodeOutput(as_images(view), masks, file)


def _painted_on(original: str, copy: Photo, copys_path: Path) -> tuple[PhotoFile, Array, Array | None] | None:
    """Returns the photo, its view with the brush strokes, and the mask. None means that `copy` shows something else."""
    if not original or problem_with(original) or is_editors_copy(path := path_of(file_behind(original))):
        return None
    strokes = copys_path.with_name(copys_path.name.replace(EDITORS_COPY, EDITORS_PAINT))
    paint = read(strokes) if strokes != copys_path and strokes.is_file() and not strokes.is_symlink() else None
    photo = read(path)
    if not (orientation := orientation_of(copy, photo)) or not shows_only(copy, photo, orientation, paint):
        return None
    file = PhotoFile(Path(path.name), photo, path=path, has_paint=bool(paint and paint.pixels[..., -1].any()))
    return (
        file,
        with_paint(file.view, paint, orientation) if paint else file.view,
        painted_mask(copy, photo, orientation),
    )


class Step1XLoadMask(_FileLoader):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return io.Schema(
            node_id="Step1XLoadMask",
            display_name="Step1X Load Mask",
            category=CATEGORY,
            description="Loads a mask that was made in another program, as the command's --mask does. It can be white "
            "on black, strokes on transparency, or the photo with the area erased.",
            inputs=[
                _file_input("The mask file. It can have any size, but must have about the shape of the photo."),
                io.Image.Input("source", tooltip="The photo that the mask belongs to."),
            ],
            outputs=[
                io.Mask.Output(
                    display_name="mask", tooltip="The area to edit. Connect it to Step1X Encode Instruction."
                )
            ],
        )

    @classmethod
    def execute(cls, image: str, source: Tensor) -> io.NodeOutput:
        check_single(source)
        path = path_of(image)
        return io.NodeOutput(to_tensor(read_mask(Path(path.name), pictures_of(source)[0], read(path)))[None])
