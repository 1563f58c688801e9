"""Step1X Save Photo, which writes a result with its source's name, depth, colour profile and metadata."""

import itertools
import json
import re
from pathlib import Path
from typing import Any

import folder_paths
from comfy.cli_args import args
from comfy_api.latest import io, ui
from PIL import ImageOps
from torch import Tensor

from ..engine.common.errors import Step1XError
from ..engine.common.options import FILE_FORMATS
from ..engine.imaging.files import Photo, suffix_for, write_photo
from ..engine.imaging.tensors import to_array, to_tensor
from ..engine.pipeline.inputs import check_images
from .common import CATEGORY, PhotoType, messages
from .photo_loaders import PhotoFile

_PREVIEW = (2048, 2048)
_NOT_IN_A_NAME = re.compile(r'[\x00-\x1f<>:"|?*]')


class Step1XSavePhoto(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return io.Schema(
            node_id="Step1XSavePhoto",
            display_name="Step1X Save Photo",
            category=CATEGORY,
            description="Saves the result in ComfyUI's output folder with the original's name, 16 bits, colour profile "
            "and metadata, and embeds the workflow. It never replaces a file. Use it in place of Save Image.",
            is_output_node=True,
            inputs=[
                io.Image.Input("images", tooltip="The finished image, from Step1X Decode or Step1X Restore."),
                PhotoType.Input(
                    "photo", tooltip="Connect the photo output of Step1X Load Photo or Step1X Load Folder."
                ),
                io.Combo.Input(
                    "format",
                    options=list(FILE_FORMATS),
                    default="png",
                    tooltip="'png' and 'tiff' keep 16 bits, and keep unchanged pixels exact. 'jpg' and 'webp' have 8 "
                    "bits. 'same' uses the original's format, or PNG if that cannot be written, as HEIC cannot.",
                ),
                io.Int.Input(
                    "quality",
                    default=95,
                    min=1,
                    max=100,
                    tooltip="The quality of a JPEG or WebP file. At 100, WebP is lossless. PNG and TIFF always are.",
                ),
                io.String.Input("subfolder", default="", tooltip="A folder inside the output folder. It can be empty."),
                io.Image.Input(
                    "layer",
                    optional=True,
                    tooltip="Connect the layer output to also save NAME_layer, in the photo's own depth and profile. "
                    "Lay it over the original in a photo editor to get the result.",
                ),
                io.Boolean.Input(
                    "preview_only",
                    default=False,
                    optional=True,
                    advanced=True,
                    tooltip="Saves in ComfyUI's temp folder, as Preview Image does. That is emptied at every start.",
                ),
            ],
            hidden=[io.Hidden.prompt, io.Hidden.extra_pnginfo],
        )

    @classmethod
    def execute(
        cls,
        images: Tensor,
        photo: PhotoFile,
        format: str,
        quality: int,
        subfolder: str,
        layer: Tensor | None = None,
        preview_only: bool = False,
    ) -> io.NodeOutput:
        check_images(images, "image")
        if layer is not None and (layer.shape != (*images.shape[:3], 4) or check_images(layer) != photo.photo.rgb.size):
            raise Step1XError("The layer does not belong to this image and photo. Connect both from the same node.")
        kind = io.FolderType.temp if preview_only else io.FolderType.output
        root = Path(folder_paths.get_temp_directory() if preview_only else folder_paths.get_output_directory())
        folder, suffix = _inside(root, subfolder), suffix_for(photo.name, format)
        layer_ending = "_layer" + (suffix if suffix.lower() in (".tif", ".tiff") else ".png")
        shown, warnings, notes = [], [], []
        for index, image in enumerate(images):
            result = photo.photo.with_view(to_array(image))
            stem = _free_stem(folder, photo.name.stem, [suffix, *[layer_ending] * (layer is not None)])
            path = folder / f"{stem}{suffix}"
            warnings += write_photo(path, result, quality, _workflow(cls.hidden) if not preview_only else {})
            if layer is not None:
                write_photo(
                    folder / f"{stem}{layer_ending}", photo.photo.layer_for(result, to_array(layer[index])[..., 3])
                )
            if suffix.lower() in (".tif", ".tiff"):  # which a browser cannot show
                shown.append(_preview(result))
                notes.append(f"Saved {path.relative_to(root).as_posix()} in the {kind.value} folder.")
            else:
                shown.append(ui.SavedResult(path.name, "/".join(folder.relative_to(root).parts), kind))
        return io.NodeOutput(ui={"images": shown, **messages(list(dict.fromkeys(warnings)), notes)})


def _inside(root: Path, subfolder: str) -> Path:
    parts = Path(subfolder.strip().replace("\\", "/"))
    is_odd = ".." in parts.parts or _NOT_IN_A_NAME.search(subfolder) or len(subfolder.encode(errors="replace")) > 200
    if parts.anchor or is_odd or not (root / parts).resolve().is_relative_to(root.resolve()):
        raise Step1XError(f"subfolder is {subfolder!r:.60}. Give a short name inside the output folder, such as edits.")
    return root / parts


def _free_stem(folder: Path, stem: str, endings: list[str]) -> str:
    stems = itertools.chain([stem], (f"{stem}_{number}" for number in itertools.count(2)))
    return next(each for each in stems if not any((folder / f"{each}{ending}").exists() for ending in endings))


def _workflow(hidden: Any) -> dict[str, str]:
    parts = {} if args.disable_metadata or not hidden else {"prompt": hidden.prompt, **(hidden.extra_pnginfo or {})}
    return {key: json.dumps(parts[key]) for key in ("prompt", "workflow") if parts.get(key) is not None}


def _preview(photo: Photo) -> Any:
    picture = photo.seen()
    return ui.PreviewImage(
        to_tensor(ImageOps.contain(picture, _PREVIEW) if max(picture.size) > _PREVIEW[0] else picture)[None]
    ).values[0]
