"""Step1X Load Photo and Step1X Load Mask, which read files with the same code as the commands."""

from dataclasses import dataclass, replace
from pathlib import Path

import folder_paths
import torch
from comfy_api.latest import io
from torch import Tensor

from ..engine.common.errors import Step1XError
from ..engine.common.hashes import short_hash
from ..engine.imaging.files import READ_SUFFIXES, Photo, read_photo
from ..engine.imaging.mask_files import read_mask
from ..engine.imaging.photos.painting import orientation_of, painted_mask, with_paint
from ..engine.imaging.tensors import from_array, to_picture, to_tensor
from ..engine.pipeline.inputs import NO_MASK, check_single
from .common import CATEGORY, PhotoType, messages

_EDITORS_COPY, _EDITORS_PAINT = "clipspace-painted-masked-", "clipspace-paint-"


@dataclass(frozen=True, repr=False)
class PhotoFile:
    """What a STEP1X_PHOTO link carries."""

    name: Path
    photo: Photo


def _path(name: str) -> Path:
    try:
        path = Path(folder_paths.get_annotated_filepath(name))
    except ValueError:
        raise Step1XError(
            f"{name!r} leads out of ComfyUI's folders. Upload the file, or copy it to the input folder."
        ) from None
    if not path.is_file():
        raise Step1XError(f"There is no file {name!r} in ComfyUI's input folder. Upload it, or choose another.")
    return path


def _read(path: Path) -> Photo:
    return read_photo(Path(path.name), path.read_bytes())


def _fingerprint(*names: str | None) -> str:
    found = (name for name in names if name and _problem_with(name) is True)
    return short_hash(*(_path(name).read_bytes() for name in found))


def _file_input(tooltip: str) -> io.Combo.Input:
    files = Path(folder_paths.get_input_directory()).glob("[!.]*")
    names = sorted(file.name for file in files if file.suffix.lower() in READ_SUFFIXES and file.is_file())
    return io.Combo.Input("image", options=names, upload=io.UploadType.image, tooltip=tooltip)


def _problem_with(image: str | None) -> bool | str:
    """Replaces ComfyUI's check against the list, which lacks the files in subfolders and the mask editor's."""
    try:
        return image is None or bool(_path(image))
    except Step1XError as error:
        return str(error)


class Step1XLoadPhoto(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return io.Schema(
            node_id="Step1XLoadPhoto",
            display_name="Step1X Load Photo",
            category=CATEGORY,
            description="Loads a photo with its 16 bits, colour profile, transparency and metadata, so that Step1X "
            "Save Photo can give them back. It also reads HEIC. Use it in place of Load Image.",
            has_intermediate_output=True,
            inputs=[
                _file_input("The photo to edit. To paint a mask, right-click the node and open the mask editor."),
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
                    tooltip="The photo in sRGB, with any transparency. Connect it to Step1X Encode Instruction.",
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
    def validate_inputs(cls, image: str | None = None) -> bool | str:
        return _problem_with(image)

    @classmethod
    def fingerprint_inputs(cls, image: str | None = None, original: str | None = None) -> str:
        return _fingerprint(image, original)

    @classmethod
    def execute(cls, image: str, original: str = "") -> io.NodeOutput:
        path = _path(image)
        file, mask, warnings = PhotoFile(Path(path.name), _read(path)), None, []
        if not path.name.startswith(_EDITORS_COPY):
            view = file.photo.view()
        elif found := _original_of(file.photo, original):
            copy, (file, orientation) = file.photo, found
            view, mask = file.photo.view(), painted_mask(copy, file.photo, orientation)
            if (
                paint := path.with_name(path.name.replace(_EDITORS_COPY, _EDITORS_PAINT))
            ).is_file() and not paint.is_symlink():
                view = with_paint(view, _read(paint), orientation)
        else:
            mask, file = painted_mask(file.photo), replace(file, photo=Photo(file.photo.rgb))
            view = file.photo.view()
            warnings.append(
                "The photo that this mask was painted on was not found, so the mask editor's copy is used. It has 8 "
                "bits and no metadata. To keep those, choose the photo on this node, and paint the mask again."
            )
        masks = torch.zeros(1, *NO_MASK) if mask is None or not mask.any() else torch.from_numpy(mask)[None]
        notes = [f"{file.name}: {note}" for note in file.photo.notes]
        return io.NodeOutput(from_array(view)[None], masks, file, ui=messages(warnings, notes))


def _original_of(copy: Photo, name: str) -> tuple[PhotoFile, int] | None:
    if not name or Path(name).name.startswith(_EDITORS_COPY) or _problem_with(name) is not True:
        return None
    photo = _read(path := _path(name))
    orientation = orientation_of(copy, photo)
    return (PhotoFile(Path(path.name), photo), orientation) if orientation else None


class Step1XLoadMask(io.ComfyNode):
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
    def validate_inputs(cls, image: str | None = None) -> bool | str:
        return _problem_with(image)

    @classmethod
    def fingerprint_inputs(cls, image: str | None = None, source: Tensor | None = None) -> str:
        return _fingerprint(image)

    @classmethod
    def execute(cls, image: str, source: Tensor) -> io.NodeOutput:
        check_single(source)
        path = _path(image)
        return io.NodeOutput(to_tensor(read_mask(Path(path.name), to_picture(source[0]), _read(path)))[None])
