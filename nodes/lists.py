"""Many pictures at once. ComfyUI runs each node over a whole list, so all are encoded before any is sampled."""

from pathlib import Path

import folder_paths
from comfy_api.latest import io
from PIL import Image
from torch import Tensor

from ..errors import Step1XError
from ..imaging.files import read_photo
from ..imaging.folders import own_instruction, pictures_in
from ..imaging.tensors import to_tensor
from .common import CATEGORY, messages

# ComfyUI holds every picture and every result as floats, at 28 bytes a pixel.
MAX_PICTURES, MAX_PIXELS = 1000, 500_000_000


def _files(folder: str) -> list[Path]:
    root = Path(folder_paths.get_input_directory()).resolve()
    if folder not in folder_paths.get_input_subfolders():
        raise Step1XError(f"There is no folder {folder!r} in ComfyUI's input folder. Put it there, and press R.")
    files = pictures_in(root / folder)
    for file in (*files, *(file.with_suffix(".txt") for file in files)):
        if not file.resolve().is_relative_to(root):
            raise Step1XError(f"{file.name} is a link that leads out of ComfyUI's input folder. Copy the file there.")
    return files


class Step1XLoadFolder(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return io.Schema(
            node_id="Step1XLoadFolder",
            display_name="Step1X Load Folder",
            category=CATEGORY,
            description="A folder's pictures as a list, in name order and upright, each with its instruction.",
            has_intermediate_output=True,
            inputs=[
                io.Combo.Input(
                    "folder", options=folder_paths.get_input_subfolders(), tooltip="A folder in ComfyUI's input folder."
                ),
                io.String.Input(
                    "instruction",
                    multiline=True,
                    placeholder="instruction",
                    tooltip="For every picture. If empty, each is read from a .txt file of the picture's name.",
                ),
            ],
            outputs=[
                io.Image.Output(display_name="images", is_output_list=True, tooltip="Each at its own size."),
                io.String.Output(display_name="instructions", is_output_list=True, tooltip="One for each picture."),
                io.String.Output(display_name="names", is_output_list=True, tooltip="For Save Image's prefix."),
            ],
        )

    @classmethod
    def fingerprint_inputs(cls, folder: str, instruction: str) -> str:
        files = (file for picture in _files(folder) for file in (picture, picture.with_suffix(".txt")) if file.exists())
        return repr([(file.name, file.stat().st_mtime_ns, file.stat().st_size) for file in files])

    @classmethod
    def execute(cls, folder: str, instruction: str) -> io.NodeOutput:
        files, rows, warnings, pixels = _files(folder), [], [], 0
        for file in files:
            try:
                text, photo = instruction if instruction.strip() else own_instruction(file), read_photo(file)
            except Step1XError as error:
                warnings.append(f"Skipped {file.name}. {error}")
                continue
            pixels += photo.rgb.width * photo.rgb.height
            if len(files) > MAX_PICTURES or pixels > MAX_PIXELS:
                raise Step1XError(
                    f"The folder is over this node's limit of {MAX_PICTURES} pictures or {MAX_PIXELS // 10**6} "
                    "megapixels. Split it, or use `step1x edit`, which takes a few at a time."
                )
            picture = photo.rgb if photo.alpha is None else Image.merge("RGBA", [*photo.rgb.split(), photo.alpha])
            rows.append((picture, text, file.stem))
        if not rows:
            raise Step1XError(f"No picture in {folder} can be used. {warnings[0]}")
        pictures, instructions, names = zip(*rows, strict=True)
        images = [to_tensor(picture)[None] for picture in pictures]
        return io.NodeOutput(images, list(instructions), list(names), ui=messages(warnings))


class Step1XPairInstructions(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return io.Schema(
            node_id="Step1XPairInstructions",
            display_name="Step1X Pair Instructions",
            category=CATEGORY,
            description="Gives each picture of a batch or list its own instruction.",
            is_input_list=True,
            inputs=[
                io.Image.Input("images", tooltip="A batch or a list. A single picture gets every instruction."),
                io.String.Input("instructions", multiline=True, tooltip="One on each line, in the pictures' order."),
            ],
            outputs=[
                io.Image.Output(display_name="images", is_output_list=True, tooltip="The pictures, as a list."),
                io.String.Output(display_name="instructions", is_output_list=True, tooltip="One for each picture."),
            ],
        )

    @classmethod
    def execute(cls, images: list[Tensor], instructions: list[str]) -> io.NodeOutput:
        pictures = [picture for batch in images for picture in batch.split(1)]
        lines = [line.strip() for text in instructions for line in text.splitlines() if line.strip()]
        if not 1 <= len(lines) <= MAX_PICTURES or len(pictures) not in (1, len(lines)):
            raise Step1XError(
                f"There are {len(lines)} instructions for {len(pictures)} pictures. "
                f"Write one line for each, up to {MAX_PICTURES}."
            )
        pictures *= len(lines) // len(pictures)
        if sum(picture[..., 0].numel() for picture in pictures) > MAX_PIXELS:
            raise Step1XError(
                f"The results would be over the limit of {MAX_PIXELS // 10**6} megapixels in all. Use fewer lines."
            )
        return io.NodeOutput(pictures, lines)
