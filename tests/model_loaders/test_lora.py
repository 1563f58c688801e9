"""LoRAs from any trainer are applied, and the user is told about any layers that are not."""

import json
import shutil

import pytest
import safetensors.torch
import torch
from PIL import Image

from step1x_edit.engine.common.errors import Step1XError
from step1x_edit.model_loaders.lora.apply import check_stock_lora, load_lora
from step1x_edit.workbench.api.models import _lora_files
from step1x_edit.workbench.cli.main import main
from step1x_edit.workbench.client.graphs import node
from step1x_edit.workbench.client.launch import _prepare
from support import layouts, parity
from support.graphs import mini_graph, pictures_of
from support.notices import heard, shown
from support.photos import photo, psnr
from support.pipeline import lora_for

CASES = parity.DATA / "loras"
# Each layer's name in the publisher's code, in diffusers and in DiffSynth. diffusers splits up the fused layers.
LAYERS = [
    ("double_blocks.1.img_attn.qkv", [f"transformer_blocks.1.attn.to_{x}" for x in "qkv"], "blocks.1.attn.a_to_qkv"),
    ("double_blocks.0.txt_attn.proj", ["transformer_blocks.0.attn.to_add_out"], "blocks.0.attn.b_to_out"),
    ("double_blocks.0.img_mod.lin", ["transformer_blocks.0.norm1.linear"], "blocks.0.norm1_a.linear"),
    ("double_blocks.1.txt_mlp.2", ["transformer_blocks.1.ff_context.net.2"], "blocks.1.ff_b.2"),
    (
        "single_blocks.1.linear1",
        [f"single_transformer_blocks.1.{x}" for x in ("attn.to_q", "attn.to_k", "attn.to_v", "proj_mlp")],
        "single_blocks.1.to_qkv_mlp",
    ),
    ("single_blocks.0.linear2", ["single_transformer_blocks.0.proj_out"], "single_blocks.0.proj_out"),
    ("single_blocks.0.modulation.lin", ["single_transformer_blocks.0.norm.linear"], "single_blocks.0.norm.linear"),
    ("time_in.in_layer", ["time_embed.in_layer"], "time_embedder.timestep_embedder.0"),
    ("vector_in.out_layer", ["vec_embed.out_layer"], "pooled_text_embedder.2"),
    ("img_in", ["x_embedder"], "x_embedder"),
    ("final_layer.linear", ["proj_out"], "final_proj_out"),
    ("final_layer.adaLN_modulation.1", ["norm_out.linear"], "final_norm_out.linear"),
    ("connector.S.input_embedder", ["connector.S.input_embedder"], "pipe.step1x_connector.S.input_embedder"),
]
TRAINERS = {  # for each trainer: the column of LAYERS that it uses, and the form of its keys
    "publisher and kohya": (0, lambda name, part: f"lora_unet_{name.replace('.', '_')}.lora_{part}.weight"),
    "ComfyUI": (0, lambda name, part: f"diffusion_model.{name}.lora_{part}.weight"),
    "PEFT on the publisher's model": (0, lambda name, part: f"base_model.model.{name}.{_AB[part]}.weight"),
    "diffusers": (1, lambda name, part: f"transformer.{name}.{_AB[part]}.weight"),
    "PEFT": (1, lambda name, part: f"base_model.model.{name}.{_AB[part]}.my_adapter.weight"),
    "OneTrainer": (1, lambda name, part: f"lora_transformer_{name.replace('.', '_')}.lora_{part}.weight"),
    "DiffSynth": (2, lambda name, part: f"{name}.{_AB[part]}.default.weight"),
    "DiffSynth with its prefix": (2, lambda name, part: f"pipe.dit.{name}.{_AB[part]}.default.weight"),
}
_AB = {"down": "lora_A", "up": "lora_B"}


@pytest.fixture(scope="module")
def model(model_for):
    return model_for("v1.1")


def changes(tuned):
    """What ComfyUI adds to each weight."""
    before = tuned.model.state_dict()
    return {key: tuned.patch_weight_to_device(key, return_weight=True) - before[key] for key in tuned.patches}


def saved(tmp_path, tensors, metadata=None, name="lora.safetensors"):
    return layouts.save({key: tensor.clone() for key, tensor in tensors.items()}, tmp_path / name, metadata)


@pytest.mark.parametrize("trainer", TRAINERS)
def test_each_trainers_names_change_the_right_weights(model, tmp_path, trainer):
    (column, key), tensors, wanted = TRAINERS[trainer], {}, {}
    for names in LAYERS:
        rows, columns = model.model.diffusion_model.get_submodule(names[0]).weight.shape
        up, down = parity.draw(names[0], (rows, 2)).float(), parity.draw(names[0], (2, columns)).float()
        wanted[f"diffusion_model.{names[0]}.weight"] = 0.5 * up @ down
        own = names[1] if column == 1 else [names[column]]
        up = torch.cat(up.chunk(2)[::-1]) if own == ["norm_out.linear"] else up  # diffusers has the scale first
        for name, part in zip(own, up.tensor_split([256 * n for n in range(1, len(own))]), strict=True):
            tensors |= {key(name, "up"): part, key(name, "down"): down}
    tuned, warnings, _ = heard(load_lora, model, saved(tmp_path, tensors), 0.5)
    found = changes(tuned)
    assert ["without its settings" in each for each in warnings] == [True] * trainer.startswith("PEFT")
    assert found.keys() == wanted.keys() and not model.patches
    assert max(parity.error(found[name], wanted[name]) for name in wanted) < 1e-5


@pytest.mark.parametrize("settings", [{}, {"use_rslora": True}, {"alpha_pattern": {"to_k": 1}}])
def test_what_peft_itself_saves_has_pefts_own_scale(model, tmp_path, settings):
    import peft
    from diffusers import FluxTransformer2DModel

    flux = FluxTransformer2DModel(num_layers=1, num_single_layers=1, num_attention_heads=2, joint_attention_dim=8)
    config = peft.LoraConfig(
        r=4, lora_alpha=12, target_modules=["to_k", "to_add_out"], init_lora_weights=False, **settings
    )
    peft.get_peft_model(flux, config).save_pretrained(tmp_path)
    flux.save_lora_adapter(tmp_path, weight_name="diffusers.safetensors")
    attention = flux.transformer_blocks[0].attn
    for name in ("adapter_model.safetensors", "diffusers.safetensors"):
        tuned, warnings, _ = heard(load_lora, model, tmp_path / name)
        found = {key.removeprefix("diffusion_model.double_blocks.0."): each for key, each in changes(tuned).items()}
        assert warnings == []
        assert parity.error(found["img_attn.qkv.weight"][256:512], attention.to_k.get_delta_weight("default")) < 1e-4
        assert parity.error(found["txt_attn.proj.weight"], attention.to_add_out.get_delta_weight("default")) < 1e-4
    assert "ignores the alpha" in heard(check_stock_lora, model, tmp_path / "diffusers.safetensors")[1][0]


def pair(name, rows=256, columns=256):
    return {f"{name}.lora_up.weight": torch.ones(rows, 2), f"{name}.lora_down.weight": torch.ones(2, columns)}


PROJECTION = "lora_unet_double_blocks_0_img_attn_proj"
UNUSABLE = [
    (pair("lora_unet_down_blocks_0_attentions_0_proj_in"), "not a layer of this model. It seems to be for Stable Diff"),
    (pair("diffusion_model.blocks.0.self_attn.q"), "seems to be for Wan"),
    (pair("transformer_blocks.3.img_mlp.net.2"), "seems to be for Qwen-Image"),
    (pair("lora_te_model_layers_0_mlp_up_proj"), "is for a text encoder"),
    ({f"double_blocks.0.processor.qkv_lora1.{x}.weight": torch.ones(2, 2) for x in ("up", "down")}, "XLabs"),
    (pair(PROJECTION, 3072, 3072), "has another size"),
    (pair("lora_unet_double_blocks_0_img_mlp_0", 256, 1024), "has another size"),  # which ComfyUI would reshape
    ({f"{PROJECTION}.lokr_w1": torch.ones(4, 4), f"{PROJECTION}.lokr_w2": torch.ones(8, 8)}, "has another size"),
    ({f"{PROJECTION}.lora_up.weight": torch.ones(256, 2)}, "is incomplete"),
]


@pytest.mark.parametrize(("tensors", "message"), UNUSABLE)
def test_no_match_is_an_error_and_a_partial_match_a_warning_with_the_count(model, tmp_path, tensors, message):
    useless = saved(tmp_path, tensors, name="useless.safetensors")
    partly = saved(tmp_path, tensors | lora_for(model, ["img_in", "txt_in"]))
    for check in (check_stock_lora, load_lora):
        with pytest.raises(Step1XError, match=f"No layer of the LoRA useless.safetensors fits.*{message}"):
            check(model, useless)
        (warning,) = heard(check, model, partly)[1]
        assert warning.startswith("Only 2 of the 3 layers") and message in warning
    assert len(load_lora(model, partly).patches) == 2


def test_lokr_and_plain_differences_apply(model, tmp_path):
    tensors = {f"{PROJECTION}.lokr_w1": torch.ones(4, 4), f"{PROJECTION}.lokr_w2": torch.ones(64, 64)}
    tensors |= {"diffusion_model.img_in.diff": torch.ones(256, 64), "diffusion_model.img_in.diff_b": torch.ones(256)}
    tuned, warnings, _ = heard(load_lora, model, saved(tmp_path, tensors))
    assert warnings == [] and [round(float(each.mean()), 3) for each in changes(tuned).values()] == [1, 1, 1]


def test_a_part_that_cannot_be_applied_is_said(model, tmp_path):
    tensors = pair(PROJECTION) | {f"{PROJECTION}.lora_magnitude_vector": torch.ones(256)}
    (warning,) = heard(load_lora, model, saved(tmp_path, tensors))[1]
    assert "cannot apply 1 of the 3 tensors" in warning and "lora_magnitude_vector" in warning


def test_two_peft_folders_on_the_command_line_keep_their_own_alpha(mini, tmp_path):
    tensors = {
        f"base_model.model.img_in.lora_{x}.weight": torch.ones(shape) for x, shape in (("A", (2, 64)), ("B", (128, 2)))
    }
    for name, alpha in (("one", 2), ("two", 6)):
        saved(tmp_path / name, tensors, name="adapter_model.safetensors")
        (tmp_path / name / "adapter_config.json").write_text(json.dumps({"lora_alpha": alpha}))
    names, files = _lora_files([str(tmp_path / name / "adapter_model.safetensors") for name in ("one", "two")])
    _prepare(tmp_path / "server", tmp_path, {}, files)
    tuned = [heard(load_lora, mini[0], tmp_path / "server" / "loras" / name)[:2] for name in names]
    assert [(round(float(*map(torch.mean, changes(each).values()))), said) for each, said in tuned] == [
        (2, []),
        (6, []),
    ]


def test_a_file_that_is_no_lora_or_has_broken_settings(model, models, tmp_path):
    with pytest.raises(Step1XError, match="is a VAE, not a LoRA"):
        load_lora(model, models / "vae" / "ae.safetensors")
    for settings in ("{", "[]", json.dumps({"lora_alpha": "many"})):
        file = saved(tmp_path, {"img_in.lora_A.weight": torch.ones(2, 64)}, {"lora_adapter_metadata": settings})
        with pytest.raises(Step1XError, match="cannot be read"):
            load_lora(model, file)


def test_encoder_layers_are_not_counted_when_the_stock_node_had_a_clip(model, tmp_path):
    encoders = pair("lora_te_model_layers_0_mlp_up_proj")
    for tensors in (encoders, encoders | pair(PROJECTION)):
        assert heard(check_stock_lora, model, saved(tmp_path, tensors), has_clip=True)[1] == []


@pytest.fixture(scope="module")
def loras(models, mini):
    for file in CASES.glob("*.safetensors"):
        shutil.copyfile(file, models / "loras" / file.name)
    partly = safetensors.torch.load_file(CASES / "lora_of_another_model.safetensors") | lora_for(mini[0], ["img_in"])
    layouts.save(partly, models / "loras" / "partly.safetensors")


@pytest.mark.parametrize("checker", ["sampler", "guidance"])
def test_a_stock_lora_node_in_a_workflow_is_checked(server, loras, checker):
    graph = mini_graph(server, photo(size=(64, 64)), size=64, steps=1)
    graph["between"] = node("ModelComputeDtype", model=["lora", 0], dtype="default")
    graph["guidance"] = node("Step1XGuidance", model=["between", 0])
    graph["sampler"]["inputs"]["model"] = ["between" if checker == "sampler" else "guidance", 0]

    def run(name, strength=1.0):
        graph["lora"] = node("LoraLoaderModelOnly", model=["model", 0], lora_name=name, strength_model=strength)
        return server.run(graph)

    with pytest.raises(Step1XError, match="seems to be for Stable Diffusion"):
        run("lora_of_another_model.safetensors")
    with pytest.raises(Step1XError, match=r"knows only 0 of the 1 layer names.*Step1X Load LoRA"):
        run("lora_diffsynth.safetensors")
    assert not run("lora_of_another_model.safetensors", 0).warnings
    result = run("partly.safetensors")
    (warning,) = (each for each in result.warnings if "LoRA" in each)
    assert "Only 1 of the 2 layers" in warning and warning in shown(result.outputs[checker], "warning")


def test_a_name_cannot_lead_out_of_the_loras_folder(server, loras):
    graph = mini_graph(server, photo(size=(64, 64)), size=64, steps=1)
    graph["name"] = node("PrimitiveString", value="../vae/ae.safetensors")
    graph["any"] = node("ComfySwitchNode", switch=True, on_true=["name", 0], on_false=["name", 0])
    graph["lora"] = node("Step1XLoadLoRA", model=["model", 0], lora_name=["any", 0], strength=1.0)
    graph["sampler"]["inputs"]["model"] = ["lora", 0]
    with pytest.raises(Step1XError, match=r"There is no .* in models/loras"):
        pictures_of(server, server.run(graph))


def test_the_command(server, loras, step1x, tmp_path):
    photo(size=(96, 96)).save(source := tmp_path / "photo.png")
    command = ["edit", source, "make it sepia", "-o", tmp_path / "out.png", "--model", "mini", "--size", "96", "--raw"]
    command += ["--server", server.url]

    def edited(*options):
        step1x(*command, *options)
        return Image.open(tmp_path / "out.png").copy()

    lora, strength = ["--lora", "lora_diffsynth.safetensors"], "--lora-strength"
    base, tuned = edited(), edited(*lora)
    assert psnr(tuned, base) < 45 and edited(*lora, strength, "0") == base
    for options in ([*lora, *lora, strength, "0.5"], [*lora, strength, "1.5", *lora, strength, "-0.5"]):
        assert psnr(edited(*options), tuned) > 60
    (tmp_path / "out.png").unlink()
    for options, message in (
        (["--lora", "lora_of_another_model.safetensors"], "seems to be for Stable Diffusion"),
        ([strength, "2"], "goes with --lora"),
        ([*lora, strength, "1", strength, "2"], "one for each"),
    ):
        assert message in step1x(*command, *options, status=1)
    assert not (tmp_path / "out.png").exists()


def test_a_folder_and_a_benchmark_run_say_once_what_the_loaders_said(server, loras, tmp_path, capsys):
    (tmp_path / "in").mkdir()
    for name in ("astronaut", "coffee"):
        photo(name, (64, 64)).save(tmp_path / "in" / f"{name}.png")
    rows = "".join(f"in/{name}.png,make it sepia\n" for name in ("astronaut", "coffee"))
    (tmp_path / "edits.csv").write_text("image,instruction\n" + rows)
    options = [
        "--model",
        "mini",
        "--size",
        "64",
        "--steps",
        "1",
        "--lora",
        "partly.safetensors",
        "--server",
        server.url,
    ]
    run = ["bench", "run", "custom", "--data", str(tmp_path / "edits.csv"), "-o", str(tmp_path / "run"), *options]
    for command in (["edit", str(tmp_path / "in"), "make it sepia", "-o", str(tmp_path / "out"), *options], run):
        assert main(command) == 0
        printed = capsys.readouterr().err
        assert printed.count("Only 1 of the 2 layers") == printed.count("runs in fp32") == 1
    (tmp_path / "edits.csv").write_text("image,instruction\n" + rows + "in/coffee.png,make it night\n")
    assert main([*run, "--lora-strength", "0.5"]) == 1
    assert "lora_strengths was not set and is now [0.5]" in capsys.readouterr().err
