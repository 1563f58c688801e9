"""The exact savings, timed against the plain way in turns. Fewer blocks are run, weighted as the full model's."""

from collections.abc import Callable
from typing import Any

import comfy.model_management
import torch

from step1x_edit.engine.dit.fast_pass import Branch
from step1x_edit.engine.encoder.prompt import IMAGE, Prompt, build_prompt
from step1x_edit.engine.encoder.read_prompts import qwen_of, read_prompts
from step1x_edit.engine.memory.activations import Split
from step1x_edit.engine.releases import V1_1
from step1x_edit.model_loaders.dit import build_model
from step1x_edit.model_loaders.encoder import build_encoder

from . import synthetic
from .timing import Parts, compare, seconds_between, weighted


class ShortDiT:
    """One double and two single blocks of the real widths, with the inputs of one v1.1 pass."""

    def __init__(self, size: int) -> None:
        shapes = synthetic.dit_shapes(double=1, single=2)
        self.model = build_model(
            synthetic.weights(shapes), "synthetic", "bf16" if torch.cuda.is_available() else "auto"
        )
        comfy.model_management.load_models_gpu([self.model], force_full_load=True)
        device = self.model.load_device
        self.place: dict[str, Any] = {"device": device, "dtype": self.model.model.get_dtype_inference()}
        latent = torch.randn(1, 16, size // 8, size // 8).to(**self.place)
        states = torch.randn(1, synthetic.TEXT_ROWS, synthetic.QWEN_7B.width).to(**self.place)
        states[:, synthetic.TEXT_LENGTH :] = 0
        self.inputs = latent, torch.tensor([0.5], device=device), states
        self.conds = {"ref_latents": [latent], "text_length": torch.tensor([synthetic.TEXT_LENGTH], device=device)}

    def plain_pass(self, **shortcuts: Any) -> Parts:
        dit = self.model.model.diffusion_model
        # Each block's first layers that both passes call. A hook on a norm would turn its fused kernel off.
        double = dit.double_blocks[0]
        markers = [double.img_attn.qkv, double.txt_attn.qkv, *(block.linear1 for block in dit.single_blocks)]
        # Before the blocks; the double block, in two parts; a single block; the last one, with what follows it.
        counts = [1, synthetic.DOUBLE_BLOCKS, synthetic.DOUBLE_BLOCKS, synthetic.SINGLE_BLOCKS - 1, 1]
        return weighted(seconds_between(markers, lambda: dit(*self.inputs, **self.conds, **shortcuts)), counts)

    def our_pass(self) -> Parts:
        """It includes working out the connector and the modulations, which a run does for all steps at once."""
        return self.plain_pass(branches=(Branch(synthetic.TEXT_LENGTH),), split=Split(1))


def dit_speedup(size: int, rounds: int) -> dict[str, Any]:
    dit = ShortDiT(size)
    return compare(dit.plain_pass, dit.our_pass, rounds)


def encoder_speedup(rounds: int) -> dict[str, Any]:
    """Both prompts of a v1.1 edit, against two calls of ComfyUI's own encode."""
    layers = 2
    clip = build_encoder(synthetic.weights(synthetic.encoder_shapes(layers, layers)), "synthetic")
    picture = torch.rand(18 * 28, 18 * 28, 3)
    prompts = [build_prompt(V1_1, synthetic.PREAMBLE, text, (18, 18)) for text in (synthetic.INSTRUCTION, "")]
    qwen = qwen_of(clip)

    def timed(encode: Callable[[], object]) -> Parts:
        markers = [qwen.visual.blocks[0], qwen.visual.merger, qwen.model.layers[0], qwen.model.norm]
        weights = [1, synthetic.QWEN_7B.vision_layers / layers, 1, synthetic.QWEN_7B.layers / layers]
        return [seconds * weights[index % 4] for index, seconds in enumerate(seconds_between(markers, encode))]

    def stock(prompt: Prompt) -> object:
        before, after = (
            prompt.ids[: prompt.picture.start],
            [t for t in prompt.ids[prompt.picture.start :] if t != IMAGE],
        )
        tokens = [*before, {"type": "image", "data": picture[None]}, *after]
        return clip.encode_from_tokens({"qwen25_7b": [[(token, 1.0) for token in tokens]]})

    return compare(
        lambda: timed(lambda: [stock(prompt) for prompt in prompts]),
        lambda: timed(lambda: read_prompts(clip, picture, prompts, mask_zero=True)),
        rounds,
    )
