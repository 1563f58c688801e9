"""The layers of mini-scenes, and the weights that its training starts from."""

import torch
from torch import Tensor, nn

from step1x_edit.engine.dit.transformer import Step1XDiT
from step1x_edit.engine.releases import MINI_SCENES

from ..layers import untrained_model

WIDTH, _HEADS, _AXES = 128, 4, [4, 14, 14]
_HEAD = sum(_AXES)
# Where each head of each block looks at first: None for anywhere, or how many tokens to the right it looks in the
# source. "row" is the source's whole row. "near" is the nearby tokens of the source, and "around" those of the target.
_LOOKS: tuple[tuple[int | str | None, ...], ...] = (
    (0, 0, "row", "near"),
    (-2, -4, "around", None),
    ("row", "near", "around", None),
    (-2, -4, "around", None),
    (0, "row", "around", None),
    (0, 0, "row", "around"),
)


def new_model() -> Step1XDiT:
    model = untrained_model(MINI_SCENES, WIDTH, _AXES, len(_LOOKS) - 1, zeroed=("txt_in", "connector"))
    nn.init.normal_(model.txt_in.bias)
    _aim_attention(model)
    return model


@torch.no_grad()
def _aim_attention(model: Step1XDiT) -> None:
    """Give the heads places to look at, and open the blocks' gates. Finding those would take most of the training."""
    double = model.double_blocks[0]
    double.img_mod.lin.bias.view(6, -1)[2::3] = 0.5
    for block in model.single_blocks:
        block.modulation.lin.bias.view(3, -1)[2] = 0.5
    layers = [(double.img_attn.qkv, double.img_attn.norm), *((b.linear1, b.norm) for b in model.single_blocks)]
    is_position = (_phases(model, 0) != 0).any(-1).repeat_interleave(2)
    for (layer, norm), looks in zip(layers, _LOOKS, strict=True):
        weights, biases = (each[: 2 * WIDTH].unflatten(0, (2, _HEADS, _HEAD)) for each in (layer.weight, layer.bias))
        weights[:, :, is_position] *= 0.1
        for head, look in enumerate(looks):
            if look is not None:
                weights[:, head] *= 0.5
                query = _phases(model, look)
                key = nn.functional.pad(query.norm(dim=-1, keepdim=True), (0, 1))
                biases[:, head] = torch.stack([query, key]).flatten(1)
        for scale in (norm.query_norm.weight, norm.key_norm.weight):
            scale.copy_(torch.where(is_position, 3.5, 1.2))


def _phases(model: Step1XDiT, look: int | str) -> Tensor:
    """A query, as rotary pairs, that matches best the keys at the places that `look` describes."""
    strength = torch.zeros(_HEAD // 2)
    image, rows, columns = strength.split([axis // 2 for axis in _AXES])
    if look in ("near", "around"):
        image[0], rows[1], columns[1] = 1.5, 2.5, 2.5
    else:
        image[0] = rows[:2] = 2.0
        columns[:2] = 0.0 if look == "row" else 2.0
    offset = torch.tensor([[[float(look != "around"), 0.0, look if isinstance(look, int) else 0.0]]])
    return strength[:, None] * model.pe_embedder(offset)[0, 0, 0, :, :, 0]
