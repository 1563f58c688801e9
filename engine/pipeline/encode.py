"""Run the text encoder on the images and the instruction, and collect what the later stages need."""

from dataclasses import dataclass, field
from pathlib import Path

import comfy.model_management
import comfy.model_patcher
import comfy.sd
import comfy.utils
import torch
from PIL import Image
from torch import Tensor

from ..common.errors import NO_INSTRUCTION, Step1XError
from ..common.options import MaskSettings
from ..common.text_files import clean
from ..dit.comfy_model import step1x_model
from ..dit.conditioning import EncodedText, TextLayout
from ..encoder import preprocess
from ..encoder.cache import read_cached
from ..encoder.positions import dit_text_positions
from ..encoder.prompt import Prompt, build_prompt
from ..encoder.provenance import check_encoder
from ..encoder.read_prompts import Reading
from ..hub import texts
from ..hub.stream import waiting_for
from ..imaging.selection import Selection
from ..imaging.sizing import TOKEN_SIDE, VISION_CELL, Size, working_size
from ..imaging.tensors import seen_by_viewer, to_picture
from ..miniature import instructions
from ..releases import Release
from .inputs import check_images, cropped, selections_for


@dataclass(frozen=True)
class EditRequest:
    instruction: str
    negative: str = ""
    size: int = 1024
    canvas: Size | None = None
    """The width and height for text-to-image. None means `size` x `size`."""
    apostrophe_as_letter: bool = True
    preamble: str = ""
    """The system prompt that comes before the instruction. If it is empty, the release's own is used."""
    masking: MaskSettings = field(default_factory=MaskSettings)
    fill_transparent: bool = False


@dataclass(frozen=True, repr=False)
class EncodedEdit:
    release: Release
    positive: EncodedText
    negative: EncodedText
    size: Size
    """The width and height that the model works at."""
    source: Tensor | None
    """The original images, or None for text-to-image."""
    reference: Tensor | None
    """The images that the model sees, resized to `size`. With a mask, each is the crop around the mask."""
    selections: tuple[Selection | None, ...] = ()
    warnings: tuple[str, ...] = ()
    instruction: str = ""
    fill_transparent: bool = False


def encode_edit(
    model: comfy.model_patcher.ModelPatcher,
    clip: comfy.sd.CLIP,
    images: Tensor | None,
    request: EditRequest,
    texts_folder: Path,
    masks: Tensor | None = None,
) -> EncodedEdit:
    release = step1x_model(model).release
    if not request.instruction.strip():
        raise Step1XError(NO_INSTRUCTION)
    warnings = check_encoder(model, clip)
    reference: Tensor | None = None
    selections: list[Selection | None] = []
    if images is None:
        if masks is not None:
            raise Step1XError("A mask is connected, but no image. Connect the image that the mask belongs to.")
        size, seen = _canvas(release, request)
        views = [preprocess.for_encoder(Image.new("RGB", seen), release)]
    else:
        whole = check_images(images)
        selections, mask_warnings = selections_for(images, masks, request.masking, request.fill_transparent)
        warnings += mask_warnings
        parts = [cropped(seen_by_viewer(image), selection) for image, selection in zip(images, selections, strict=True)]
        is_shared = all(selection is selections[0] for selection in selections)
        size = seen = working_size((parts[0].shape[1], parts[0].shape[0]) if is_shared else whole, request.size)
        prepared = [preprocess.prepare(to_picture(part), size, release) for part in parts]
        views, reference = [view for view, _ in prepared], torch.stack([working for _, working in prepared])

    instruction, negative = request.instruction, request.negative
    if not release.knows_any_instruction:
        known = {text: instructions.known_wording(text, release.name) for text in (instruction, negative)}
        warnings += [instructions.unknown_warning(text, release.name) for text in known if known[text] is None]
        instruction, negative = known[instruction] or instruction, known[negative] or negative
    if images is None and not negative:
        negative = _published(texts.TEXT_TO_IMAGE_NEGATIVE, texts_folder)
    preamble = clean(request.preamble) or _own_preamble(release, texts_folder)
    grid = views[0].shape[0] // VISION_CELL, views[0].shape[1] // VISION_CELL
    prompts = [
        build_prompt(release, preamble, text, grid, request.apostrophe_as_letter, what)
        for text, what in ((instruction, "instruction"), (negative, "negative prompt"))
    ]

    progress = comfy.utils.ProgressBar(len(views))
    readings = []
    for view in views:
        readings.append(read_cached(clip, view, prompts, release.masks_token_zero))
        progress.update(1)
    encoded = [
        _encoded(release, prompts[index], [pair[index] for pair in readings], seen, bool(typed.strip()))
        for index, typed in enumerate((request.instruction, request.negative))
    ]
    return EncodedEdit(
        release,
        encoded[0],
        encoded[1],
        size,
        images,
        reference,
        tuple(selections),
        tuple(warnings),
        request.instruction,
        request.fill_transparent,
    )


def _own_preamble(release: Release, texts_folder: Path) -> str:
    return release.preamble if isinstance(release.preamble, str) else _published(release.preamble, texts_folder)


def _published(text: texts.PublishedText, folder: Path) -> str:
    """The text may have to be downloaded first, which Cancel must be able to stop."""
    return waiting_for(
        lambda: texts.load(text, folder), comfy.model_management.throw_exception_if_processing_interrupted
    )


def _canvas(release: Release, request: EditRequest) -> tuple[Size, Size]:
    """For text-to-image, return the output size and the size of the black image that the encoder sees instead."""
    if not release.text_to_image:
        raise Step1XError(
            f"No image is connected, and {release.name} cannot make an image from text alone. "
            "Connect an image, or use v1.1 or v1.2."
        )
    width, height = request.canvas or (request.size, request.size)
    if min(width, height) < TOKEN_SIDE:
        raise Step1XError(f"An image of {width} x {height} is too small. Make each side {TOKEN_SIDE} or more.")
    side = release.blank_side or request.size
    return (width // TOKEN_SIDE * TOKEN_SIDE, height // TOKEN_SIDE * TOKEN_SIDE), (side, side)


def _encoded(release: Release, prompt: Prompt, readings: list[Reading], seen: Size, is_typed: bool) -> EncodedText:
    layout = TextLayout(
        release=release,
        length=prompt.rows,
        positions=dit_text_positions(prompt, seen) if release.positions_text else None,
        quoted=torch.tensor(prompt.quoted[prompt.dropped :]),
        quoted_embeddings=readings[0].quoted_embeddings,
        is_typed=is_typed,
    )
    return EncodedText(torch.stack([reading.states for reading in readings]), layout)
