"""Generate text with the encoder, so that it can think, reflect and act as a judge.

ComfyUI loads Qwen2.5-VL without its output layer (lm_head), so our loader attaches that layer separately as a `Head`.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from typing import Any

import comfy.model_management
import comfy.quant_ops
import comfy.sd
import torch
from PIL import Image
from torch import Tensor, nn

from ..common.errors import Step1XError
from ..common.notices import Notice
from ..imaging.sizing import VISION_CELL
from ..memory.managed_module import Managed, castable
from .preprocess import in_vision_cells
from .prompt import END_OF_TEXT, IMAGE, TURN_END, TURN_START, VISION_END, VISION_START
from .read_prompts import activation_bytes, qwen_of, see
from .tokenizer import tokenize

HEAD = "step1x_head"
"""The key of the patcher attachment in which our loader stores the `Head`."""
MAX_TOKENS = 8192
# The output layer is split into pieces of this many rows, so that a cast copy of all of it is never in VRAM.
_HEAD_ROWS = 16384
# The fewest and the most vision tokens for an image, as in the publisher's code for v1.2's thinking.
_VISION_TOKENS = (262_144 / VISION_CELL**2, 802_816 / VISION_CELL**2)


class Head:
    """The encoder's output layer. It stays memory-mapped, and uses no memory, until text is first generated."""

    def __init__(self, weight: Tensor, scale: Tensor | None = None, convrot_group: int | None = None) -> None:
        self._weight, self._scale, self._convrot_group = weight, scale, convrot_group
        self.managed: Managed | None = None

    @cached_property
    def _pieces(self) -> nn.ModuleList:
        return nn.ModuleList(castable(rows) for rows in self._widened().split(_HEAD_ROWS))

    def _widened(self) -> Tensor:
        if self._convrot_group:
            layout, shape = comfy.quant_ops.TensorWiseINT8Layout, tuple(self._weight.shape)
            options = layout.Params(
                self._scale, torch.bfloat16, shape, convrot=True, convrot_groupsize=self._convrot_group
            )
            return layout.dequantize(self._weight, options)
        weight = self._weight if self._weight.element_size() > 1 else self._weight.bfloat16()
        return weight if self._scale is None else weight * self._scale.to(weight.dtype)

    def managed_for(self, device: torch.device) -> Managed:
        if self.managed is None or self.managed.patcher.load_device != device:
            self.managed = Managed(self._pieces, device)
        return self.managed

    def __call__(self, state: Tensor) -> Tensor:
        return torch.cat([piece(state) for piece in self._pieces], dim=-1)


def head_of(clip: comfy.sd.CLIP) -> Head:
    qwen_of(clip)
    head: Head | None = clip.patcher.get_attachment(HEAD)
    if head is None:
        raise Step1XError(Notice("encoder.no_head"))
    return head


@dataclass(frozen=True)
class Chat:
    ids: Tensor
    positions: Tensor
    """Each token's rotary position (time, row, column), with shape 3 x length."""
    pictures: tuple[Tensor, ...]


def build_chat(system: str, parts: Sequence[str | Image.Image]) -> Chat:
    """Build a one-turn chat in Qwen's template. Text that looks like a control token is treated as plain text."""
    pieces: list[int | str | Image.Image] = [TURN_START, f"system\n{system or 'You are a helpful assistant.'}"]
    pieces += [TURN_END, "\n", TURN_START, "user\n"]
    for part in parts:
        pieces += [part] if isinstance(part, str) else [VISION_START, part, VISION_END]
    pieces += [TURN_END, "\n", TURN_START, "assistant\n"]
    ids: list[int] = []
    positions, pictures, start = [], [], 0
    for is_text, run in groupby(pieces, key=lambda piece: isinstance(piece, str)):
        for piece in ["".join(map(str, run))] if is_text else run:
            if isinstance(piece, Image.Image):
                pictures.append(in_vision_cells(piece, _VISION_TOKENS, rounds_first=True))
                rows, columns = (side // VISION_CELL for side in pictures[-1].shape[:2])
                own, places = [IMAGE] * (rows * columns), torch.cartesian_prod(*map(torch.arange, (1, rows, columns))).T
            else:
                own = tokenize(piece) if isinstance(piece, str) else [piece]
                places = torch.arange(len(own)).repeat(3, 1)
            ids += own
            positions.append(start + places)
            start = int(positions[-1].max()) + 1
    if len(ids) > MAX_TOKENS:
        raise Step1XError(Notice("encoder.question_too_long", count=len(ids), limit=MAX_TOKENS))
    return Chat(torch.tensor(ids), torch.cat(positions, dim=1), tuple(pictures))


def generate(clip: comfy.sd.CLIP, chat: Chat, max_tokens: int, choose: Callable[[Tensor], int]) -> list[int]:
    """Generate an answer, and return its token ids without the end token. `choose` picks each token from the logits."""
    qwen, head, length = qwen_of(clip), head_of(clip), len(chat.ids) + max_tokens
    working_bytes = activation_bytes(qwen, length) + _cache_bytes(qwen, length)
    device = head.managed_for(clip.patcher.load_device).load(working_bytes, beside=[clip.patcher])
    dtype = torch.bfloat16 if comfy.model_management.should_use_bf16(device) else torch.float32

    def embedded(ids: Tensor) -> Tensor:
        return qwen.get_input_embeddings()(ids[None].to(device), out_dtype=dtype)

    written: list[int] = []
    with comfy.model_management.cuda_device_context(device):
        inputs, positions = embedded(chat.ids), chat.positions
        if chat.pictures:
            features = torch.cat([see(qwen, picture, device) for picture in chat.pictures])
            inputs[0, chat.ids == IMAGE] = features.to(dtype)
        past = qwen.init_kv_cache(1, length, device, dtype)
        while len(written) < max_tokens:
            states, _, past = qwen.model(None, embeds=inputs, position_ids=positions.to(device), past_key_values=past)
            logits = head(states[0, -1]).float()
            if not logits.isfinite().all():
                raise Step1XError(Notice("encoder.nan"))
            if (token := choose(logits)) in (TURN_END, END_OF_TEXT):
                break
            written.append(token)
            inputs, positions = embedded(torch.tensor([token])), (positions.max() + 1).repeat(3, 1)
    return written


def _cache_bytes(qwen: Any, length: int) -> int:
    config = qwen.model.config
    return 4 * 2 * length * config.num_hidden_layers * config.num_key_value_heads * config.head_dim
