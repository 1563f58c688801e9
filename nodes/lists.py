"""Nodes for editing many images in one run.

They output lists. ComfyUI runs each node over a whole list, so every image is encoded before the first is sampled.
"""

import math
from pathlib import Path

import folder_paths
from comfy_api.latest import io
from torch import Tensor

from ..engine.common.errors import Step1XError
from ..engine.common.notices import Notice, note, sentences, warn
from ..engine.common.text_files import check_text
from ..engine.imaging.folders import (
    Listing,
    distinct_stems,
    instruction_in_folder,
    listing_of,
    own_instructions_note,
    text_file_for,
)
from ..engine.imaging.photos.photo import Photo
from ..engine.imaging.tensors import as_images
from . import inputs
from .common import CATEGORY, PhotoType
from .photos.files import PhotoFile, read

# ComfyUI keeps every image, its result and its layer in RAM as floats, which takes 32 to 54 bytes per pixel.
MAX_PICTURES, MAX_PIXELS = 1000, 500_000_000


def _listing(folder: str) -> Listing:
    if folder not in folder_paths.get_input_subfolders():
        raise Step1XError(Notice("photos.no_input_folder", folder=folder))
    return listing_of(Path(folder_paths.get_input_directory(), folder))


def _loaded(file: Path, instruction: str) -> tuple[Photo, str]:
    for each in filter(None, (file, text_file_for(file))):
        if not each.resolve().is_relative_to(Path(folder_paths.get_input_directory()).resolve()):
            raise Step1XError(Notice("photos.link_leads_out", file=each.name))
    check_text(text := instruction_in_folder(file, instruction))
    return read(file), text


def _instructions_output() -> io.String.Output:
    return io.String.Output(
        display_name="instructions",
        is_output_list=True,
        tooltip="One instruction for each image. Connect it to instruction on Step1X Encode Instruction.",
    )


class Step1XLoadFolder(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return io.Schema(
            node_id="Step1XLoadFolder",
            display_name="Step1X Load Folder",
            category=CATEGORY,
            description="Loads every image in a folder, each with an instruction, so that one run edits them all. "
            "The images are sorted by name and turned the right way up.",
            has_intermediate_output=True,
            inputs=[
                io.Combo.Input(
                    "folder",
                    options=folder_paths.get_input_subfolders(),
                    tooltip="Choose a folder inside ComfyUI's input folder. If you have just added it, press R to "
                    "refresh the list.",
                ),
                inputs.instruction(
                    "The instruction for every image that has none of its own. An image's own instruction is "
                    "in a text file with the same name, such as cat.txt for cat.jpg."
                ),
            ],
            outputs=[
                io.Image.Output(
                    display_name="images",
                    is_output_list=True,
                    tooltip="The images as a list, each at its own size. Connect it to image on Step1X Encode "
                    "Instruction.",
                ),
                _instructions_output(),
                io.String.Output(
                    display_name="names",
                    is_output_list=True,
                    tooltip="Each image's file name, without its extension unless two differ only in that. Connect it "
                    "to filename_prefix on Save Image to name the results after the originals.",
                ),
                PhotoType.Output(
                    display_name="photos",
                    is_output_list=True,
                    tooltip="Each file's name, depth, colour profile and metadata. Connect it to Step1X Save Photo.",
                ),
            ],
        )

    @classmethod
    def fingerprint_inputs(cls, folder: str, instruction: str) -> str:
        pictures = _listing(folder).pictures
        files = (file for picture in pictures for file in (picture, text_file_for(picture)) if file and file.exists())
        return repr([(file.name, file.stat().st_mtime_ns, file.stat().st_size) for file in files])

    @classmethod
    def execute(cls, folder: str, instruction: str) -> io.NodeOutput:
        listing, rows, skipped, pixels = _listing(folder), [], [], 0
        files = listing.pictures
        for file, stem in zip(files, distinct_stems(files), strict=True):
            try:
                photo, text = _loaded(file, instruction)
            except Step1XError as error:
                skipped.append(sentences(Notice("photos.skipped", file=file.name), error))
                continue
            pixels += math.prod(photo.size)
            if len(files) > MAX_PICTURES or pixels > MAX_PIXELS:
                raise Step1XError(
                    Notice("photos.folder_too_large", images=MAX_PICTURES, megapixels=MAX_PIXELS // 10**6)
                )
            rows.append((PhotoFile(Path(file.name), photo, stem), text, stem))
        if not rows:
            raise Step1XError(sentences(Notice("photos.none_usable", folder=folder), skipped[0]))
        warn(*skipped)
        photos, instructions, names = zip(*rows, strict=True)
        images = [as_images(each.view) for each in photos]
        if instruction.strip():
            with_own = [each.name for each, text, _ in rows if text != instruction]
            note(*own_instructions_note(with_own, len(rows)))
        note(*listing.notes)
        for each in photos:
            each.tell_notes()
        return io.NodeOutput(images, list(instructions), list(names), list(photos))


class Step1XPairInstructions(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return io.Schema(
            node_id="Step1XPairInstructions",
            display_name="Step1X Pair Instructions",
            category=CATEGORY,
            description="Gives each image in a batch or list its own instruction, or tries several instructions "
            "on one image.",
            is_input_list=True,
            inputs=[
                io.Image.Input(
                    "images",
                    tooltip="A batch or list of images. If you connect a single image, it is edited once for each "
                    "instruction.",
                ),
                io.String.Input(
                    "instructions",
                    multiline=True,
                    tooltip="Type one instruction on each line, in the same order as the images. Empty lines are "
                    "ignored.",
                ),
            ],
            outputs=[
                io.Image.Output(
                    display_name="images",
                    is_output_list=True,
                    tooltip="The images as a list, one for each instruction. Connect it to image on Step1X Encode "
                    "Instruction.",
                ),
                _instructions_output(),
            ],
        )

    @classmethod
    def execute(cls, images: list[Tensor], instructions: list[str]) -> io.NodeOutput:
        pictures = [picture for batch in images for picture in batch.split(1)]
        lines = [line.strip() for text in instructions for line in text.splitlines() if line.strip()]
        if not 1 <= len(lines) <= MAX_PICTURES or len(pictures) not in (1, len(lines)):
            raise Step1XError(
                Notice("photos.unpaired_lines", lines=len(lines), images=len(pictures), limit=MAX_PICTURES)
            )
        pictures *= len(lines) // len(pictures)
        if sum(picture[..., 0].numel() for picture in pictures) > MAX_PIXELS:
            raise Step1XError(Notice("photos.too_many_lines", limit=MAX_PIXELS // 10**6))
        return io.NodeOutput(pictures, lines)
