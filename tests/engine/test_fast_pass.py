"""The exact savings give what Flux's plain forward gives, and step aside for other packs' patches."""

from collections import Counter
from types import SimpleNamespace

import comfy.hooks
import comfy.model_patcher
import comfy.sample
import comfy.samplers
import comfy.sd
import pytest
import torch
from comfy.ldm.modules import attention
from comfy_api.torch_helpers import set_torch_compile_wrapper
from comfy_extras.nodes_easycache import EasyCacheNode

from step1x_edit.engine.dit import comfy_model, precompute
from step1x_edit.engine.memory.activations import Split
from step1x_edit.engine.memory.precomputed import runs_once
from step1x_edit.engine.pipeline.connect import connect
from step1x_edit.engine.sampling.guidance import with_guidance
from step1x_edit.engine.sampling.schedule import sigmas_for
from step1x_edit.nodes.editing.sampling import Step1XGuidance
from support import parity
from support.notices import heard, shown
from support.pipeline import calls_of, encode, lora_for, noise_pictures, plain, sampled


@pytest.fixture(scope="module")
def model(model_for):
    return model_for("v1.1")


@pytest.fixture
def edit(model, clip):
    return encode(model, clip, noise_pictures(), negative="blurry and dark and bad")


@pytest.mark.parametrize("version", ["v1.0", "v1.1", "v1.2"])
def test_same_result_as_the_plain_forward(version, model_for, clip, vae):
    model = model_for(version)
    edit = encode(model, clip, noise_pictures(2), 'write "A"')
    assert parity.error(sampled(model, edit, vae), sampled(plain(model), edit, vae)) < 2e-5


def test_a_text_with_no_padding_row(model, clip, vae):
    room = 640 - encode(model, clip, noise_pictures(), "word").positive.layout.length
    edit = encode(model, clip, noise_pictures(), "word" + " word" * room)
    assert parity.error(sampled(model, edit, vae, steps=1), sampled(plain(model), edit, vae, steps=1)) < 2e-5


def test_only_one_padding_row_is_computed_and_the_last_block_only_for_the_target(model, edit, vae):
    blocks = model.model.diffusion_model.single_blocks
    with calls_of(blocks[0].linear2) as first, calls_of(blocks[-1].linear2) as last:
        sampled(model, edit, vae, steps=1, cfg=1.0)
    assert [shape[:2] for shape in first] == [(1, edit.positive.layout.length + 1 + 2 * 12)]
    assert [shape[:2] for shape in last] == [(1, 12)]


def test_the_layers_that_are_kept_off_the_card_are_those_that_run_once(model, edit, vae):
    counts = Counter()
    layers = {name: m for name, m in model.model.diffusion_model.named_modules() if hasattr(m, "in_features")}
    hooks = [layer.register_forward_hook(lambda *_, name=name: counts.update([name])) for name, layer in layers.items()]
    sampled(model, edit, vae, steps=3, cfg=1.0)
    for hook in hooks:
        hook.remove()
    assert counts == {name: 1 if runs_once(name) else 3 for name in layers}


@pytest.mark.parametrize("sampler", ["dpm_2", "heun"])
def test_samplers_that_ask_for_other_times(model, edit, vae, sampler):
    positive, negative, latent = connect(model, edit, vae)

    def run(model):
        noise, method = comfy.sample.prepare_noise(latent, 0), comfy.samplers.sampler_object(sampler)
        return comfy.sample.sample_custom(
            model, noise, 1.0, method, sigmas_for(latent, 3, 1.0), positive, negative, latent
        )

    assert parity.error(run(model), run(plain(model))) < 2e-5


def test_a_schedule_too_long_to_hold_is_worked_out_in_parts(model, edit, vae, monkeypatch):
    whole = sampled(model, edit, vae, steps=4, cfg=1.0)
    monkeypatch.setattr(precompute, "MAX_BYTES", 800_000)
    with calls_of(model.model.diffusion_model.time_in.in_layer) as calls:
        assert parity.error(sampled(model, edit, vae, steps=4, cfg=1.0), whole) < 2e-5
    assert [shape[0] for shape in calls] == [2, 2]


def test_a_lora_on_the_precomputed_layers_applies_and_leaves_nothing_behind(model, edit, vae):
    before = sampled(model, edit, vae)
    lora = lora_for(model, ["double_blocks.0.img_mod.lin", "connector.S.input_embedder", "single_blocks.1.linear1"])
    tuned = comfy.sd.load_lora_for_models(model, None, lora, 1.0, 0.0)[0]
    result = sampled(tuned, edit, vae)
    assert parity.error(result, sampled(plain(tuned), edit, vae)) < 2e-5 < 0.01 < parity.error(result, before)
    assert torch.equal(sampled(model, edit, vae), before)


def test_a_lora_hook_that_ends_part_way(model, edit, vae):
    hooks = comfy.hooks.create_hook_lora(lora_for(model, ["double_blocks.0.img_mod.lin"]), 1.0, 0.0)
    keyframes = comfy.hooks.HookKeyframeGroup()
    for strength, start in ((1.0, 0.0), (0.0, 0.3)):
        keyframes.add(comfy.hooks.HookKeyframe(strength, start))
    hooks.set_keyframes_on_hooks(keyframes)
    positive, negative, latent = connect(model, edit, vae)

    def run(model, positive):
        noise, euler = comfy.sample.prepare_noise(latent, 0), comfy.samplers.sampler_object("euler")
        return comfy.sample.sample_custom(
            model, noise, 1.0, euler, sigmas_for(latent, 3, 1.0), positive, negative, latent
        )

    hooked = comfy.hooks.set_hooks_for_conditioning(positive, hooks)
    result = run(model.clone(), hooked)
    assert parity.error(result, run(plain(model), hooked)) < 2e-5 < parity.error(result, run(model, positive))


def test_a_wrapper_that_changes_the_text_at_each_step(model, edit, vae):
    def wrapper(apply_model, args):
        conds = args["c"] | {"c_crossattn": args["c"]["c_crossattn"] * args["timestep"][0]}
        return apply_model(args["input"], args["timestep"], **conds)

    wrapped = model.clone()
    wrapped.set_model_unet_function_wrapper(wrapper)
    assert parity.error(sampled(wrapped, edit, vae, cfg=1.0), sampled(plain(wrapped), edit, vae, cfg=1.0)) < 2e-5


@pytest.mark.parametrize("kind", ["replace", "attention patch", "object patch"])
def test_other_packs_patches_still_apply(model, clip, vae, kind):
    edit = encode(model, clip, noise_pictures())
    patched, seen = model.clone(), []
    if kind == "replace":
        patched.set_model_patch_replace(
            lambda args, extra: seen.append(args["txt"].shape[1]) or args, "dit", "double_block", 0
        )
    elif kind == "attention patch":
        patched.set_model_attn1_output_patch(lambda out, options: seen.append(out.shape[1] - 24) or out)
    else:
        path = "diffusion_model.single_blocks.0"

        class Skipped(torch.nn.Module):
            def forward(self, x, **options):
                return seen.append(x.shape[1] - 24) or x

        patched.add_object_patch(path, Skipped())
    _, warnings, _ = heard(sampled, patched, edit, vae, cfg=1.0)
    assert set(seen) == {640}
    assert len(warnings) == 1 and "plain forward pass" in warnings[0] and "44% more weights" in warnings[0]


def test_with_a_stock_sampler_a_plain_pass_is_logged_once_and_step1x_guidance_warns(model, edit, vae, caplog):
    positive, negative, latent = connect(model, edit, vae)
    noise, euler = comfy.sample.prepare_noise(latent, 0), comfy.samplers.sampler_object("euler")
    comfy.sample.sample_custom(plain(model), noise, 6.0, euler, sigmas_for(latent, 2, 1.0), positive, negative, latent)
    assert caplog.text.count("plain forward pass") == 1
    said = [shown(Step1XGuidance.execute(each).ui, "warning") for each in (model, plain(model))]
    assert said[0] == [] and "plain forward pass" in said[1][0]


def test_an_attention_override_is_called_by_our_pass(model, clip, vae):
    """This is how the attention backend node, and other packs' SageAttention and xformers nodes, take over."""
    edit, patched, seen = encode(model, clip, noise_pictures()), model.clone(), []

    def override(usual, q, k, v, *args, **kwargs):
        options = kwargs["transformer_options"]
        seen.append((options["block_type"], options["block_index"], q.shape[2], k.shape[2]))
        return attention.attention_basic(q, k, v, *args, **kwargs)

    patched.model_options["transformer_options"]["optimized_attention_override"] = override
    result, warnings, _ = heard(sampled, patched, edit, vae, steps=1, cfg=1.0)
    rows = edit.positive.layout.length + 1 + 24
    blocks = [("double", 0, rows), ("double", 1, rows), ("single", 0, rows), ("single", 1, rows), ("single", 2, 12)]
    assert seen == [(*block, 640 + 24) for block in blocks] and warnings == []
    assert parity.error(result, sampled(model, edit, vae, steps=1, cfg=1.0)) < 2e-5


@pytest.mark.parametrize("backend", ["xformers", "sage"])
def test_comfyuis_xformers_and_sage_attention_reach_their_kernels(model, edit, vae, monkeypatch, backend):
    """The kernels need a GPU, so PyTorch's stands in for them, inside ComfyUI's real functions."""
    calls, wanted = [], sampled(model, edit, vae, steps=1, cfg=1.0)

    def kernel(q, k, v, tensor_layout="NHD", **options):
        calls.append(q.shape)
        heads_first = (1, 2) if tensor_layout == "NHD" else (1, 1)
        q, k, v = (each.transpose(*heads_first) for each in (q, k, v))
        return torch.nn.functional.scaled_dot_product_attention(q, k, v).transpose(*heads_first)

    library = SimpleNamespace(ops=SimpleNamespace(memory_efficient_attention=kernel))
    for name, value in {"xformers": library, "sageattn": kernel, "BROKEN_XFORMERS": False}.items():
        monkeypatch.setattr(attention, name, value, raising=False)
    monkeypatch.setattr(attention, "optimized_attention", getattr(attention, f"attention_{backend}"))
    assert parity.error(sampled(model, edit, vae, steps=1, cfg=1.0), wanted) < 2e-5 and len(calls) == 5


@pytest.mark.parametrize("name", ["img_norm1", "img_attn.norm.key_norm", "img_mlp.1"])
def test_a_layer_that_another_pack_has_hooked_is_not_fused_away(model, edit, vae, name):
    hook = model.model.diffusion_model.double_blocks[0].get_submodule(name).register_forward_hook(lambda _, x, y: y / 2)
    try:
        ours, wanted = (sampled(each, edit, vae, steps=1, cfg=1.0) for each in (model, plain(model)))
    finally:
        hook.remove()
    assert parity.error(ours, wanted) < 2e-5 < parity.error(ours, sampled(model, edit, vae, steps=1, cfg=1.0))


def test_running_in_turn_and_in_pieces_changes_nothing(model, clip, vae, monkeypatch):
    edit = encode(model, clip, noise_pictures(2))
    together = sampled(model, edit, vae)
    monkeypatch.setattr(comfy_model, "split_to_fit", lambda *args: Split(1, 4))
    with calls_of(model.model.diffusion_model.single_blocks[0].linear2) as calls:
        assert parity.error(sampled(model, edit, vae), together) < 2e-5
    assert len(calls) == 2 * 4 * 4 and {shape[0] for shape in calls} == {1}


def test_both_prompts_take_one_pass_of_the_encoder(model, clip):
    qwen = clip.cond_stage_model.qwen25_7b.transformer
    with calls_of(qwen.visual.merger) as seen, calls_of(qwen.model.layers[0].mlp) as read:
        edit = encode(model, clip, noise_pictures(), "never asked before")
    assert len(seen) == 1
    assert [shape[1] for shape in read] == [217 + edit.positive.layout.length + 5]  # the negative adds only its ending


def test_stock_easycache_skips_steps(mini):
    model, clip, vae = mini
    edit = encode(model, clip, noise_pictures())
    cached = EasyCacheNode.execute(with_guidance(model), 0.3, 0.15, 0.95, False).result[0]
    with calls_of(model.model.diffusion_model.img_in) as calls:
        result = sampled(cached, edit, vae, steps=20, cfg=1.0)
    assert len(calls) < 20
    assert parity.error(result, sampled(plain(cached), edit, vae, steps=20, cfg=1.0)) < 1e-4


@pytest.mark.sweep
def test_stock_torch_compile_traces_the_lean_forward(mini):
    model, clip, vae = mini
    edit, compiled, graphs = encode(model, clip, noise_pictures()), model.clone(), []
    set_torch_compile_wrapper(compiled, backend=lambda graph, inputs, **options: graphs.append(graph) or graph.forward)
    result = sampled(compiled, edit, vae, steps=6)
    assert parity.error(result, sampled(model, edit, vae, steps=6)) < 2e-5
    sampled(compiled, edit, vae, steps=9, seed=1)
    # All three blocks are in one graph, which a new seed and schedule did not compile again.
    assert [count for graph in graphs if (count := graph.code.count("scaled_dot_product_attention("))] == [3]


@pytest.mark.parametrize("name", ["attention_pytorch", "attention_split", "attention_basic", "attention_sub_quad"])
def test_each_attention_that_runs_on_a_cpu(model, edit, vae, monkeypatch, name):
    wanted = sampled(model, edit, vae, steps=1)
    monkeypatch.setattr(attention, "optimized_attention", getattr(attention, name))
    monkeypatch.setattr(comfy.model_management.args, "use_quad_cross_attention", name == "attention_sub_quad")
    assert parity.error(sampled(model, edit, vae, steps=1), wanted) < 2e-5
