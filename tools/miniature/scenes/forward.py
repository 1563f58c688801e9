"""The DiT's pass as mini-scenes is trained with it. A test checks that it equals ComfyUI's.

mini-scenes reads its instruction from the pooled vector alone. All its text tokens are the same, so one stands for all.
"""

import math
from typing import Any

import torch
from comfy.ldm.flux.layers import timestep_embedding
from torch import Tensor
from torch.nn import functional

from step1x_edit.engine.dit.transformer import Step1XDiT


def predict_change(
    model: Step1XDiT, noisy: Tensor, source: Tensor, positions: Tensor, sigma: Tensor, pooled: Tensor
) -> tuple[Tensor, Tensor]:
    """Returns each cell's new content, and the logit of how much of the source it replaces.

    Latents are arranged as (picture, token, channel, cell of the token).
    """
    vector = model.time_in(timestep_embedding(sigma, 256)) + model.vector_in(pooled)
    active = functional.silu(vector)[:, None]
    ids = torch.cat([positions.new_zeros(1, 3), positions, positions + torch.tensor(model.release.reference_offset)])
    turn = model.pe_embedder(ids[None])[0, 0, :, None, :, :, 0]
    bias = functional.pad(torch.tensor([math.log(model.release.text_rows)]), (0, len(ids) - 1))[None, None, None]
    text, image = model.txt_in.bias.expand(len(noisy), 1, -1), model.img_in(torch.cat([noisy, source], 1).flatten(2))
    x = _double(model.double_blocks[0], text, image, active, turn, bias)
    for block in model.single_blocks:
        rows = slice(1, 1 + noisy.shape[1]) if block is model.single_blocks[-1] else slice(None)
        x = _single(block, x, active, turn, bias, rows)
    shift, scale = model.final_layer.adaLN_modulation[1](active).chunk(2, dim=-1)
    output = model.final_layer.linear(_modulated(x, shift, scale)).unflatten(-1, (-1, noisy.shape[-1]))
    content, kept, logit = output.split(source.shape[2], dim=2)
    return content + kept * source, logit


def _double(block: Any, text: Tensor, image: Tensor, active: Tensor, turn: Tensor, bias: Tensor) -> Tensor:
    streams = [
        (text, block.txt_mod.lin(active).chunk(6, dim=-1), block.txt_attn, block.txt_mlp),
        (image, block.img_mod.lin(active).chunk(6, dim=-1), block.img_attn, block.img_mlp),
    ]
    heads = [_heads(layer.qkv(_modulated(x, *mod[:2])), layer.norm) for x, mod, layer, _ in streams]
    attended = _attend([torch.cat(pair, dim=1) for pair in zip(*heads, strict=True)], turn, bias)
    results = []
    for (x, mod, layer, mlp), part in zip(streams, attended.tensor_split([1], dim=1), strict=True):
        x = x + mod[2] * layer.proj(part)
        results.append(x + mod[5] * mlp(_modulated(x, *mod[3:5])))
    return torch.cat(results, dim=1)


def _single(block: Any, x: Tensor, active: Tensor, turn: Tensor, bias: Tensor, rows: slice) -> Tensor:
    """Computes only `rows` of the output. The block's two matrices are split, which spares copying their inputs."""
    shift, scale, gate = block.modulation.lin(active).chunk(3, dim=-1)
    width, modulated = x.shape[-1], _modulated(x, shift, scale)
    to_qkv, to_hidden = zip(*(each.tensor_split([3 * width]) for each in block.linear1.parameters()), strict=True)
    from_attended, from_hidden = block.linear2.weight.tensor_split([width], dim=1)
    attended = _attend(_heads(functional.linear(modulated, *to_qkv), block.norm), turn, bias, rows)
    hidden = block.mlp_act(functional.linear(modulated[:, rows], *to_hidden))
    output = functional.linear(attended, from_attended) + functional.linear(hidden, from_hidden, block.linear2.bias)
    return torch.addcmul(x[:, rows], gate, output)


def _modulated(x: Tensor, shift: Tensor, scale: Tensor) -> Tensor:
    return torch.addcmul(shift, functional.layer_norm(x, x.shape[-1:], eps=1e-6), 1 + scale)


def _heads(qkv: Tensor, norm: Any) -> list[Tensor]:
    queries, keys, values = qkv.unflatten(-1, (3, -1, len(norm.key_norm.weight))).unbind(2)
    return [norm.query_norm(queries), norm.key_norm(keys), values]


def _attend(heads: list[Tensor], turn: Tensor, bias: Tensor, rows: slice = slice(None)) -> Tensor:
    queries, keys, values = (x.transpose(1, 2) for x in (_rotated(heads[0], turn), _rotated(heads[1], turn), heads[2]))
    return functional.scaled_dot_product_attention(queries[:, :, rows], keys, values, bias).transpose(1, 2).flatten(2)


def _rotated(x: Tensor, turn: Tensor) -> Tensor:
    pairs = torch.view_as_complex(x.unflatten(-1, (-1, 2)))
    return torch.view_as_real(pairs * torch.view_as_complex(turn.contiguous())).flatten(-2)
