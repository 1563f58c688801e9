"""The figures that turbo's savings are counted with, against the real models' shapes."""

import math

import pytest
import torch
from comfy.ldm.models.autoencoder import AutoencodingEngine
from torch.utils.flop_counter import FlopCounterMode

from step1x_edit.engine.encoder.prompt import build_prompt
from step1x_edit.engine.releases import MINI_SCENES, V1_1
from step1x_edit.engine.sampling.presets import Step
from step1x_edit.engine.turbo import work
from support.tools import from_tools

synthetic = from_tools("bench.synthetic")


def test_an_exact_edit_is_about_nine_petaflops_and_a_pass_at_half_the_size_a_fifth_of_one():
    assert work.Work(V1_1).of_edit((1024, 1024), [Step("full")] * 28, 6.0) == pytest.approx(9.2e15, rel=0.02)
    assert work.pass_flops(1024) / work.pass_flops(4096) == pytest.approx(0.217, abs=0.005)


def test_a_test_model_is_counted_as_the_real_one_and_cfg_1_halves_the_passes():
    steps = [Step("full"), Step("reuse"), Step("full", guided=False)]
    assert work.Work(MINI_SCENES).of_edit((256, 128), steps, 6.0) == work.Work(V1_1).of_edit((1024, 512), steps, 6.0)
    guided, plain = (work.Work(V1_1).of_edit((512, 512), steps, cfg) for cfg in (6.0, 1.0))
    assert guided - plain == pytest.approx(work.pass_flops(1024))


def test_the_encoders_figure_covers_its_matrices_with_room_for_attention():
    prompts = [build_prompt(V1_1, synthetic.PREAMBLE, text, (18, 18)) for text in (synthetic.INSTRUCTION, "")]
    rows = {"model.layers.": len(prompts[0].ids) + 10, "visual.": 4 * 18 * 18}
    shapes = synthetic.encoder_shapes().items()
    flops = sum(2 * math.prod(shape) * rows[part] for key, shape in shapes for part in rows if key.startswith(part))
    assert 1.03 * flops < work.ENCODER_CALL < 1.15 * flops


@pytest.mark.parametrize(
    ("part", "shape", "per_token"),
    [("encoder", (3, 1024, 1024), work.VAE_ENCODE_PER_TOKEN), ("decoder", (16, 128, 128), work.VAE_DECODE_PER_TOKEN)],
)
def test_the_vaes_figures_are_pytorchs_count(part, shape, per_token):
    sizes = dict(double_z=True, z_channels=16, resolution=256, in_channels=3, out_ch=3, ch=128, ch_mult=[1, 2, 4, 4])
    sizes |= dict(num_res_blocks=2, attn_resolutions=[], dropout=0.0)
    layers = "comfy.ldm.modules.diffusionmodules.model"
    with torch.device("meta"):
        vae = AutoencodingEngine(
            regularizer_config={"target": "comfy.ldm.models.autoencoder.DiagonalGaussianRegularizer"},
            **{
                f"{name}_config": {"target": f"{layers}.{name.title()}", "params": sizes}
                for name in ("encoder", "decoder")
            },
        )
    assert sum(each.numel() for each in vae.parameters()) == sum(map(math.prod, synthetic.manifest("vae").values()))
    getattr(vae, part).mid.attn_1.optimized_attention = lambda q, k, v: q  # ComfyUI's asks the device for free memory
    with FlopCounterMode(display=False) as counter:
        getattr(vae, part)(torch.empty(1, *shape, device="meta"))
    attention = 4 * (128 * 128) ** 2 * 512
    assert counter.get_total_flops() + attention == pytest.approx(4096 * per_token, rel=0.01)
