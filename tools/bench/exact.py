"""The exact savings, timed against the plain way in turns. Fewer blocks are run, weighted as the full model's."""

import ctypes
import platform
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import pairwise
from typing import Any

import comfy.model_management
import torch
from torch import nn

from step1x_edit.model.encoder import qwen_of, read_prompts
from step1x_edit.model.lean import Branch
from step1x_edit.model.memory import Split
from step1x_edit.model.prompt import IMAGE, Prompt, build_prompt
from step1x_edit.model.releases import V1_1
from step1x_edit.model_loaders.dit import build_model
from step1x_edit.model_loaders.encoder import build_encoder

from . import synthetic

Parts = list[float]
"""Seconds for each part of a pass, times how often the full model has that part."""


def _now() -> float:
    if torch.cuda.is_available():
        torch.cuda.synchronize()
    return time.perf_counter()


@contextmanager
def _stamps(markers: Sequence[nn.Module]) -> Iterator[list[float]]:
    """The times at which the block starts, each call of a marker starts, and the block ends."""
    stamps = [_now()]
    hooks = [marker.register_forward_pre_hook(lambda *_: stamps.append(_now())) for marker in markers]
    yield stamps
    stamps.append(_now())
    for hook in hooks:
        hook.remove()


@contextmanager
def _reusing_memory() -> Iterator[None]:
    """As a card's allocator does. Otherwise each large tensor is fresh pages, whose cost swings from run to run."""
    if platform.libc_ver()[0] != "glibc":
        yield
        return
    libc, trim_threshold, most_mappings = ctypes.CDLL(None), -1, -4
    libc.mallopt(most_mappings, 0)
    libc.mallopt(trim_threshold, 2**31 - 1)
    try:
        yield
    finally:
        libc.mallopt(most_mappings, 65536)
        libc.malloc_trim(0)


def _compare(plain: Callable[[], Parts], ours: Callable[[], Parts], rounds: int) -> dict[str, Any]:
    """Each part counts with its best time, because other load on a machine only ever adds."""
    with _reusing_memory():
        pairs = [(plain(), ours()) if turn % 2 else (ours(), plain())[::-1] for turn in range(rounds)]
    before, after = (sum(map(min, zip(*runs, strict=True))) for runs in zip(*pairs, strict=True))
    each = [sum(first) / sum(second) for first, second in pairs]
    return {"speedup": before / after, "each_round": each, "plain_seconds": before, "seconds": after}


def dit_speedup(size: int, rounds: int) -> dict[str, Any]:
    """One pass. Ours includes working out its connector and modulations, which a run does for all steps at once."""
    model = build_model(synthetic.weights(synthetic.dit_shapes(double=1, single=2)), "synthetic")
    comfy.model_management.load_models_gpu([model], force_full_load=True)
    dit, place = model.model.diffusion_model, {"device": model.load_device, "dtype": model.model.get_dtype_inference()}
    latent = torch.randn(1, 16, size // 8, size // 8).to(**place)
    states = torch.randn(1, synthetic.TEXT_ROWS, synthetic.QWEN_7B.width).to(**place)
    states[:, synthetic.TEXT_LENGTH :] = 0
    sigma = torch.tensor([0.5], device=model.load_device)
    conds = {"ref_latents": [latent], "text_length": torch.tensor([synthetic.TEXT_LENGTH], device=model.load_device)}
    markers = [dit.double_blocks[0].img_norm1, dit.double_blocks[0].txt_norm1, *(b.pre_norm for b in dit.single_blocks)]
    # Before the blocks; the double block, in two parts; a single block; the last one, with what follows it.
    counts = [1, synthetic.DOUBLE_BLOCKS, synthetic.DOUBLE_BLOCKS, synthetic.SINGLE_BLOCKS - 1, 1]

    def timed(**shortcuts: Any) -> Parts:
        with _stamps(markers) as stamps:
            dit(latent, sigma, states, **conds, **shortcuts)
        return [(end - start) * count for (start, end), count in zip(pairwise(stamps), counts, strict=True)]

    return _compare(timed, lambda: timed(branches=(Branch(synthetic.TEXT_LENGTH),), split=Split(1)), rounds)


def encoder_speedup(rounds: int) -> dict[str, Any]:
    """Both prompts of a v1.1 edit, against two calls of ComfyUI's own encode."""
    layers = 2
    clip = build_encoder(synthetic.weights(synthetic.encoder_shapes(layers, layers)), "synthetic")
    picture = torch.rand(18 * 28, 18 * 28, 3)
    prompts = [build_prompt(V1_1, synthetic.PREAMBLE, text, (18, 18)) for text in (synthetic.INSTRUCTION, "")]
    qwen = qwen_of(clip)

    def timed(encode: Callable[[], object]) -> Parts:
        with _stamps([qwen.visual.blocks[0], qwen.visual.merger, qwen.model.layers[0], qwen.model.norm]) as stamps:
            encode()
        weights = [1, synthetic.QWEN_7B.vision_layers / layers, 1, synthetic.QWEN_7B.layers / layers]
        return [(end - start) * weights[index % 4] for index, (start, end) in enumerate(pairwise(stamps))]

    def stock(prompt: Prompt) -> object:
        before, after = (
            prompt.ids[: prompt.picture.start],
            [t for t in prompt.ids[prompt.picture.start :] if t != IMAGE],
        )
        tokens = [*before, {"type": "image", "data": picture[None]}, *after]
        return clip.encode_from_tokens({"qwen25_7b": [[(token, 1.0) for token in tokens]]})

    return _compare(
        lambda: timed(lambda: [stock(prompt) for prompt in prompts]),
        lambda: timed(lambda: read_prompts(clip, picture, prompts, mask_zero=True)),
        rounds,
    )
