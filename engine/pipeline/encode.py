"""Run the text encoder on the images and the instruction, and collect what the later stages need."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import comfy.model_management
import comfy.model_patcher
import comfy.sd
import comfy.utils
import torch
from PIL import Image
from torch import Tensor

from ..common.errors import NO_INSTRUCTION, Step1XError
from ..common.notices import Notice
from ..common.options import EditOptions
from ..common.recent import Recent
from ..common.text_files import INSTRUCTION, clean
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
from ..imaging.masks.selection import Selection
from ..imaging.sizing import TOKEN_SIDE, VISION_CELL, Size, working_size
from ..imaging.tensors import key_for, pixels_of
from ..miniature import instructions
from ..releases import Release
from .inputs import check_images, check_painted, seen_part, seen_size, selections_for

_recent: Recent[list[tuple[Tensor, Tensor]]] = Recent(2**27, lambda made: len(made) * made[0][1].nbytes, most=12)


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
    selections: tuple[Selection | None, ...]
    instruction: str
    options: EditOptions


def encode_edit(
    model: comfy.model_patcher.ModelPatcher,
    clip: comfy.sd.CLIP,
    images: Tensor | None,
    instruction: str,
    options: EditOptions,
    texts_folder: Path,
    masks: Tensor | None = None,
    canvas: Size = (0, 0),
) -> EncodedEdit:
    """Without images, a new one is made. Its width and height are `canvas`, where 0 stands for the size."""
    release = step1x_model(model).release
    if not instruction.strip():
        raise Step1XError(NO_INSTRUCTION)
    check_encoder(model, clip)
    reference: Tensor | None = None
    selections: list[Selection | None] = []
    if images is None:
        if masks is not None:
            raise Step1XError(Notice("edit.mask_without_image"))
        if options.require_mask:
            check_painted(masks)
        size, seen = _canvas(release, canvas, options.size)
        views = [preprocess.for_encoder(Image.new("RGB", seen), release)]
    else:
        check_images(images)
        selections = selections_for(images, masks, options)
        size = seen = working_size(seen_size(images, selections), options.size)
        prepared = at_working_size(model, images, selections, size)
        views, reference = [view for view, _ in prepared], torch.stack([working for _, working in prepared])

    typed = instruction, options.negative
    wording, negative = (instructions.as_trained(each, release.name) for each in typed) if release.built_in else typed
    if images is None and not negative:
        negative = _published(texts.TEXT_TO_IMAGE_NEGATIVE, texts_folder)
    preamble = clean(options.preamble) or _own_preamble(release, texts_folder)
    grid = views[0].shape[0] // VISION_CELL, views[0].shape[1] // VISION_CELL
    prompts = [
        build_prompt(release, preamble, text, grid, options.apostrophe_as_letter, what)
        for text, what in ((wording, INSTRUCTION), (negative, Notice("edit.negative_prompt")))
    ]

    progress = comfy.utils.ProgressBar(len(views))
    readings = []
    for view in views:
        readings.append(read_cached(clip, view, prompts, release.masks_token_zero))
        progress.update(1)
    encoded = [
        _encoded(release, prompts[index], [pair[index] for pair in readings], seen, bool(text.strip()))
        for index, text in enumerate(typed)
    ]
    return EncodedEdit(
        release, encoded[0], encoded[1], size, images, reference, tuple(selections), instruction, options
    )


def at_working_size(
    model: comfy.model_patcher.ModelPatcher, images: Tensor, selections: Sequence[Selection | None], size: Size
) -> list[tuple[Tensor, Tensor]]:
    """Returns the encoder's input and the VAE's for each image."""

    def prepared() -> list[tuple[Tensor, Tensor]]:
        parts = map(seen_part, pixels_of(images), selections)
        return [preprocess.prepare(part, size, step1x_model(model).release) for part in parts]

    return _recent.get(model.model, (key_for(images), size, *(each and each.box for each in selections)), prepared)


def _own_preamble(release: Release, texts_folder: Path) -> str:
    return release.preamble if isinstance(release.preamble, str) else _published(release.preamble, texts_folder)


def _published(text: texts.PublishedText, folder: Path) -> str:
    """The text may have to be downloaded first, which Cancel must be able to stop."""
    return waiting_for(
        lambda: texts.load(text, folder), comfy.model_management.throw_exception_if_processing_interrupted
    )


def _canvas(release: Release, canvas: Size, size: int) -> tuple[Size, Size]:
    """For text-to-image, return the output size and the size of the black image that the encoder sees instead."""
    if not release.text_to_image:
        raise Step1XError(Notice("edit.needs_an_image", release=release.name))
    width, height = (side or size for side in canvas)
    if min(width, height) < TOKEN_SIDE:
        raise Step1XError(Notice("edit.canvas_too_small", width=width, height=height, least=TOKEN_SIDE))
    side = release.blank_side or size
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
