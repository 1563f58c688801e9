"""Step1X Save Photo, which writes a result with its source's name, depth, colour profile and metadata."""

import itertools
import json
import os
import re
from pathlib import Path
from typing import Any

import folder_paths
import numpy as np
from comfy.cli_args import args
from comfy_api.latest import io, ui
from comfy_execution.utils import get_executing_context
from torch import Tensor

from ...engine.common import atomic
from ...engine.common.errors import Step1XError, explaining_os_errors
from ...engine.common.notices import Notice, note, warn
from ...engine.common.options import FILE_FORMATS, LAYERED_SUFFIXES
from ...engine.history.layered.writing import write_layered
from ...engine.imaging.arrays import converted
from ...engine.imaging.files import fullest_suffix, pixels_to_png, suffix_for, why_unfit, write_photo
from ...engine.imaging.patch import Drawn, Patched
from ...engine.imaging.photos.metadata.record import Sharing
from ...engine.imaging.photos.photo import Photo
from ...engine.imaging.tensors import frames_in, pixels_of
from ...engine.pipeline.inputs import check_images
from ...workbench.client.graphs import DRAWN_KEY
from ..common import CATEGORY, PhotoType
from .files import PhotoFile
from .views import preview_of

_LONGEST_STEM = 235  # bytes, which leaves room in 255 for a number and an ending
_NOT_IN_A_NAME = re.compile(r'[\x00-\x1f<>:"|?*]')


class Step1XSavePhoto(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return io.Schema(
            node_id="Step1XSavePhoto",
            display_name="Step1X Save Photo",
            category=CATEGORY,
            description="Saves the result in ComfyUI's output folder with the original's name, 16 bits, colour profile "
            "and safe metadata, and embeds the workflow. It never replaces a file. Use it in place of Save Image.",
            is_output_node=True,
            inputs=[
                io.Image.Input("images", tooltip="The finished image, from Step1X Decode or Step1X Restore."),
                PhotoType.Input(
                    "photo", tooltip="Connect the photo output of Step1X Load Photo or Step1X Load Folder."
                ),
                io.Combo.Input(
                    "format",
                    options=[*FILE_FORMATS, "auto"],
                    default="auto",
                    tooltip="'auto' keeps the most: JPEG for an HDR photo, and otherwise PNG. "
                    "'png' and 'tiff' keep 16 bits, and keep unchanged pixels exact. 'jpg' and 'webp' have 8 "
                    "bits, and only 'jpg' keeps HDR. 'same' uses the original's format, or TIFF for RAW and PNG for "
                    "HEIC. 'psd' and 'ora' hold the original, and each edit as a layer.",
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
                io.Boolean.Input(
                    "keep_location",
                    default=Sharing.keep_location,
                    optional=True,
                    advanced=True,
                    tooltip="Keeps the place where the photo was taken in its metadata. Anyone who gets the file can "
                    "then see where that was.",
                ),
                io.Boolean.Input(
                    "ai_label",
                    default=Sharing.ai_label,
                    optional=True,
                    advanced=True,
                    tooltip="Says in the metadata that a model edited the photo, with IPTC's digital source type. Some "
                    "sites show a label for that.",
                ),
            ],
            hidden=[io.Hidden.prompt, io.Hidden.extra_pnginfo],
        )

    @classmethod
    @explaining_os_errors()
    def execute(
        cls,
        images: Tensor,
        photo: PhotoFile,
        format: str,
        quality: int,
        subfolder: str,
        layer: Tensor | None = None,
        preview_only: bool = False,
        keep_location: bool = Sharing.keep_location,
        ai_label: bool = Sharing.ai_label,
    ) -> io.NodeOutput:
        check_images(images, "image")
        if layer is not None and (layer.shape != (*images.shape[:3], 4) or check_images(layer) != photo.photo.size):
            raise Step1XError(Notice("photos.foreign_layer"))
        kind = io.FolderType.temp if preview_only else io.FolderType.output
        root = Path(folder_paths.get_temp_directory() if preview_only else folder_paths.get_output_directory())
        folder, sharing = _inside(root, subfolder), Sharing(keep_location, ai_label)
        workflow = {} if preview_only else _workflow(cls.hidden)
        shown, drawn, layers = [], [], [] if layer is None else pixels_of(layer)
        for index, frame in enumerate(frames_in(images)):
            history = photo.history(frame) if f".{format}" in LAYERED_SUFFIXES else None
            result = photo.photo if history else photo.edited(frame)
            suffix = f".{format}" if history else _suffix(photo.name, format, result)
            is_tiff = suffix.lower() in (".tif", ".tiff")
            layer_ending = "_layer" + (suffix if is_tiff else ".png")
            stem = (photo.stem or photo.name.stem).removesuffix(suffix)
            stem = _free_stem(folder, stem, [suffix, *[layer_ending] * (layer is not None)])
            path = folder / f"{stem}{suffix}"
            if history:
                write_layered(path, history, sharing)
            else:
                write_photo(path, result, quality, workflow, sharing)
            result.metadata.tell_omissions(sharing, Notice("omissions.keep_location"))
            if layer is not None:
                flat, alpha = history.flat() if history else result, converted(layers[index][..., 3], np.float32)
                write_photo(folder / f"{stem}{layer_ending}", photo.photo.layer_for(flat, alpha), sharing=sharing)
            if is_tiff or history:  # which a browser cannot show
                name = path.relative_to(root).as_posix()
                seen = Photo(history.preview(), result.metadata) if history else result
                shown.append(preview_of(seen, f"{name} [{kind.value}]"))
                note(Notice("photos.saved", file=name, folder=kind.value))
            else:
                shown.append(ui.SavedResult(path.name, "/".join(folder.relative_to(root).parts), kind))
            if preview_only and _is_asked_for_drawn(cls.hidden) and isinstance(frame, Patched) and frame.patch.drawn:
                drawn.append(
                    _saved_for_a_client(frame.patch.drawn, root / f"{_free_stem(root, photo.name.stem, ['.png'])}.png")
                )
        return io.NodeOutput(ui={"images": shown} | ({DRAWN_KEY: drawn} if drawn else {}))


def _is_asked_for_drawn(hidden: Any) -> bool:
    """A command or Python asks with an input that the node does not declare, to make layers of its own."""
    running = get_executing_context()
    return bool(hidden and running and DRAWN_KEY in hidden.prompt.get(running.node_id, {}).get("inputs", {}))


def _saved_for_a_client(drawn: Drawn, path: Path) -> dict[str, Any]:
    atomic.write_bytes(path, pixels_to_png(np.dstack([drawn.pixels, 255 - drawn.left_out.astype(np.uint8)])))
    return {"filename": path.name, "type": "temp", "box": drawn.box}


def _suffix(source: Path, file_format: str, result: Photo) -> str:
    """An image that the format cannot hold becomes a PNG, so that neither it nor the rest of a folder is lost."""
    if file_format == "auto":
        return fullest_suffix(result)
    if reason := why_unfit(suffix := suffix_for(source, file_format), result):
        warn(Notice("photos.saved_as_png", file=source, reason=reason))
    return ".png" if reason else suffix


def _inside(root: Path, subfolder: str) -> Path:
    parts = Path(subfolder.strip().replace("\\", "/"))
    is_odd = ".." in parts.parts or _NOT_IN_A_NAME.search(subfolder) or len(subfolder.encode(errors="replace")) > 200
    if parts.anchor or is_odd or not (root / parts).resolve().is_relative_to(root.resolve()):
        raise Step1XError(Notice("photos.bad_subfolder", subfolder=subfolder))
    return root / parts


def _free_stem(folder: Path, stem: str, endings: list[str]) -> str:
    stem = os.fsencode(stem)[:_LONGEST_STEM].decode(errors="ignore")
    stems = itertools.chain([stem], (f"{stem}_{number}" for number in itertools.count(2)))
    return next(each for each in stems if not any((folder / f"{each}{ending}").exists() for ending in endings))


def _workflow(hidden: Any) -> dict[str, str]:
    parts = {} if args.disable_metadata or not hidden else {"prompt": hidden.prompt, **(hidden.extra_pnginfo or {})}
    return {key: json.dumps(parts[key]) for key in ("prompt", "workflow") if parts.get(key) is not None}
