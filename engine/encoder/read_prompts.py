"""Run Qwen2.5-VL on an image and its prompts. The CLIP can come from our loader or from any other."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import comfy.model_management
import comfy.sd
import torch
from torch import Tensor

from ..common.errors import Step1XError, WrongEncoderError
from ..common.notices import Notice
from .positions import encoder_positions
from .prompt import Prompt


@dataclass(frozen=True)
class Reading:
    """The encoder's output for one prompt, cut down to the tokens that the DiT receives."""

    states: Tensor
    quoted_embeddings: Tensor
    """The input embeddings of the tokens that are inside quotes."""


def qwen_of(clip: comfy.sd.CLIP) -> Any:
    text_model = getattr(clip.cond_stage_model, "qwen25_7b", None)
    if text_model is None:
        raise WrongEncoderError(Notice("encoder.not_qwen", kind=type(clip.cond_stage_model).__name__.rstrip("_")))
    return text_model.transformer


def read_prompts(clip: comfy.sd.CLIP, picture: Tensor, prompts: Sequence[Prompt], mask_zero: bool) -> list[Reading]:
    """Encode several prompts for the same image, in one pass through the encoder.

    The prefix that the prompts share is encoded once. The rest of each prompt is appended to the same sequence, with
    its own positions and an attention mask that hides it from the other prompts.
    """
    qwen = qwen_of(clip)
    shared = _shared_length(prompts)
    rows = _rows_of_each(prompts, shared)
    length = int(rows[-1][-1]) + 1
    comfy.model_management.load_models_gpu([clip.patcher], memory_required=activation_bytes(qwen, length))
    device = clip.patcher.load_device

    ids = torch.empty(length, dtype=torch.long)
    positions = torch.empty(3, length, dtype=torch.long)
    visible = torch.zeros(length, length, dtype=torch.bool)
    for prompt, own in zip(prompts, rows, strict=True):
        ids[own] = torch.tensor(prompt.ids)
        positions[:, own] = encoder_positions(prompt)
        visible[own[:, None], own] = True
    if mask_zero:
        visible &= ids != 0

    with comfy.model_management.cuda_device_context(device):
        embeddings = qwen.get_input_embeddings()(ids[None].to(device), out_dtype=torch.float32)[0]
        features = see(qwen, picture, device)
        for prompt, own in zip(prompts, rows, strict=True):
            embeddings[own[prompt.picture]] = features
        comfy.model_management.throw_exception_if_processing_interrupted()
        inputs = embeddings.to("cpu", copy=True)  # the layers overwrite their input
        states = qwen.model(
            None, embeds=embeddings[None], attention_mask=visible[None].to(device), position_ids=positions.to(device)
        )[0][0].to("cpu", torch.float32)

    if not states.isfinite().all():
        raise Step1XError(Notice("encoder.nan"))
    return [
        Reading(states[own[prompt.dropped :]], inputs[own[torch.tensor(prompt.quoted)]])
        for prompt, own in zip(prompts, rows, strict=True)
    ]


def _shared_length(prompts: Sequence[Prompt]) -> int:
    shortest = min(len(prompt.ids) for prompt in prompts)
    differs = (i for i in range(shortest) if any(prompt.ids[i] != prompts[0].ids[i] for prompt in prompts))
    return next(differs, shortest - 1)


def _rows_of_each(prompts: Sequence[Prompt], shared: int) -> list[Tensor]:
    rows, start = [], shared
    for prompt in prompts:
        stop = start + len(prompt.ids) - shared
        rows.append(torch.cat([torch.arange(shared), torch.arange(start, stop)]))
        start = stop
    return rows


def see(qwen: Any, picture: Tensor, device: torch.device) -> Tensor:
    """Run the vision tower on an image, and return one embedding for each vision token."""
    features, _ = qwen.preprocess_embed({"type": "image", "data": picture[None]}, device)
    # The stock Load CLIP node accepts a file without the vision tower, and leaves those weights uninitialised.
    if not (features.isfinite().all() and features.any()):
        raise Step1XError(Notice("encoder.cannot_see"))
    return features.float()


def activation_bytes(qwen: Any, length: int) -> int:
    config = qwen.model.config
    per_token = 8 * config.hidden_size + 3 * config.intermediate_size + 2 * config.num_attention_heads * length
    cast_weight = config.hidden_size * config.intermediate_size
    return 4 * (length * per_token + 2 * cast_weight)
