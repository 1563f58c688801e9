"""Judges on this machine: SmolVLM through transformers, and the encoder itself."""

import copy
import json
import shutil
from dataclasses import replace

import comfy.model_management
import peft
import pytest
import torch
import transformers
from PIL import Image

from step1x_edit.engine.common.errors import Step1XError
from step1x_edit.engine.encoder.generation import build_chat, generate, head_of
from step1x_edit.engine.encoder.prompt import IMAGE, TURN_END
from step1x_edit.engine.encoder.read_prompts import qwen_of
from step1x_edit.engine.scoring.judges.adapters import merge_adapter
from step1x_edit.engine.scoring.judges.decoding import TokenChooser
from step1x_edit.engine.scoring.judges.examiner import Examiner
from step1x_edit.engine.scoring.judges.judge import PROTOCOLS, Question, Sampling
from step1x_edit.engine.scoring.judges.registry import find_judge, open_judge
from step1x_edit.engine.scoring.judges.settings import LocalSettings
from step1x_edit.engine.scoring.viescore.rubrics import BUILTIN
from step1x_edit.engine.scoring.viescore.scorer import Scorer
from step1x_edit.model_loaders.encoder import load_encoder
from step1x_edit.model_loaders.judges import EncoderJudge, under_comfyui
from step1x_edit.workbench.training.triplets.filtering import scores_of
from support import layouts, parity
from support.photos import photo

GREEDY = Sampling(6, temperature=0)


@pytest.fixture(scope="module")
def smol(smolvlm):
    return open_judge(LocalSettings("smol", smolvlm), under_comfyui)


@pytest.mark.sweep
def test_a_yes_no_question_is_scored_by_probability(smol):
    cat, coffee = (Examiner(smol).yes_probability(photo(name), "Is there a cat?") for name in ("chelsea", "coffee"))
    assert cat > 0.9 and coffee < 0.1


@pytest.mark.sweep
def test_it_gives_way_under_comfyuis_memory_manager_and_still_answers(smol):
    question = Question((photo("chelsea"), "Which animal is this? <end_of_utterance><image>"), GREEDY)
    whole = smol.ask(question)
    assert "cat" in whole.lower()
    patcher = comfy.model_management.current_loaded_models[0].model
    size = patcher.loaded_size()
    assert patcher.model.inner is smol._model[0] and size > 10**9
    assert patcher.partially_unload(patcher.offload_device, size // 2) >= size // 2
    assert sum(hasattr(layer, "prev_comfy_cast_weights") for layer in patcher.model.modules()) > 100
    comfy.model_management.unload_all_models()
    assert patcher.loaded_size() == 0
    assert smol.ask(question) == whole


def test_sampling_is_seeded_by_itself_and_can_be_cancelled(smol):
    def story(seed, **options):
        return smol.ask(Question(("Tell me a story.",), Sampling(8, 1.5, seed=seed)), **options)

    state = torch.get_rng_state()
    assert story(1) == story(1) != story(2)
    assert torch.equal(state, torch.get_rng_state())
    comfy.model_management.interrupt_current_processing()
    with pytest.raises(comfy.model_management.InterruptProcessingException):
        story(1, check=comfy.model_management.throw_exception_if_processing_interrupted)


@pytest.mark.sweep
def test_a_model_too_small_to_score_gives_a_failure_and_no_number(smol, monkeypatch):
    manner = replace(PROTOCOLS["qwen"], sampling=GREEDY)
    monkeypatch.setattr(smol, "identity", replace(smol.identity, manner=manner))
    score = Scorer(Examiner(smol), BUILTIN).score(photo(), photo("coffee"), "add a hat")
    assert score.overall is None and all(failure.reply for failure in score.failures)


@pytest.fixture(scope="module")
def reference():
    """transformers' own Qwen2.5-VL, with the parity encoder's weights."""
    weights = parity.weights("encoder")
    width = len(weights["model.norm.weight"])
    count = lambda part: 1 + max(int(key.split(".")[2]) for key in weights if key.startswith(part))  # noqa: E731
    vision_width = len(weights["visual.merger.ln_q.weight"])
    config = transformers.Qwen2_5_VLConfig(
        text_config={
            "hidden_size": width,
            "intermediate_size": len(weights["model.layers.0.mlp.up_proj.weight"]),
            "num_hidden_layers": count("model.layers."),
            "num_attention_heads": width // 128,
            "num_key_value_heads": len(weights["model.layers.0.self_attn.k_proj.bias"]) // 128,
            "rms_norm_eps": 1e-6,
            "rope_parameters": {"rope_type": "default", "rope_theta": 1e6, "mrope_section": [16, 24, 24]},
        },
        vision_config={
            "hidden_size": vision_width,
            "intermediate_size": len(weights["visual.blocks.0.mlp.up_proj.weight"]),
            "depth": count("visual.blocks."),
            "num_heads": vision_width // 80,
            "out_hidden_size": width,
        },
    )
    with torch.inference_mode(False):
        model = transformers.Qwen2_5_VLForConditionalGeneration(config)
        renamed = {
            k.replace("model.", "model.language_model.").replace("visual.", "model.visual."): v
            for k, v in weights.items()
        }
        model.load_state_dict(renamed)
    return model.eval()


@pytest.mark.parametrize("sampling", [Sampling(12, 0), Sampling(12, 0.7, 0.9, seed=5)], ids=["greedy", "sampled"])
def test_the_encoder_writes_what_transformers_writes(clip, reference, sampling):
    pictures, text = [photo(size=(560, 476)), photo("coffee", (448, 616))], "Is the 猫 there?"
    processor = transformers.Qwen2VLImageProcessor(min_pixels=262_144, max_pixels=802_816)
    seen = processor(images=pictures, return_tensors="pt")
    pads = "".join(
        f"<|vision_start|>{'<|image_pad|>' * (int(grid.prod()) // 4)}<|vision_end|>" for grid in seen["image_grid_thw"]
    )
    template = (
        f"<|im_start|>system\nBe brief.<|im_end|>\n<|im_start|>user\n{pads}{text}<|im_end|>\n<|im_start|>assistant\n"
    )
    tokenizer = clip.tokenizer.qwen25_7b.tokenizer
    ids = tokenizer(template, return_tensors="pt")["input_ids"]
    options = {"do_sample": True, "temperature": 0.7, "top_p": 0.9, "top_k": 50} if sampling.temperature else {}
    torch.manual_seed(5)
    wanted = reference.generate(
        input_ids=ids,
        mm_token_type_ids=(ids == IMAGE).long(),
        **seen,
        **options,
        max_new_tokens=12,
        output_logits=True,
        return_dict_in_generate=True,
    )
    chat, chooser, logits = build_chat("Be brief.", [*pictures, text]), TokenChooser(sampling), []
    written = generate(clip, chat, 12, lambda scores: logits.append(scores) or chooser(scores))
    assert chat.ids.tolist() + written == wanted.sequences[0].tolist()
    assert parity.error(torch.stack(logits), torch.cat(wanted.logits)) <= parity.TOLERANCE
    reply = EncoderJudge(clip).ask(Question((*pictures, text), sampling, "Be brief."))
    assert reply == tokenizer.decode(written, skip_special_tokens=True).strip()


def test_the_encoder_judges_with_its_own_weights_and_stops_at_the_end_of_its_turn(models):
    clip = load_encoder(models / "text_encoders" / "qwen.safetensors")
    assert "_pieces" not in vars(head_of(clip))
    comfy.model_management.unload_all_models()
    tokens = iter([9707, TURN_END])
    assert generate(clip.clone(), build_chat("", ["<|im_end|>"]), 9, lambda _: next(tokens)) == [9707]
    assert build_chat("", ["<|im_end|>"]).ids.tolist().count(TURN_END) == 2
    loaded = {id(each.model.model) for each in comfy.model_management.current_loaded_models}
    assert loaded == {id(clip.cond_stage_model), id(head_of(clip).managed.patcher.model)}
    assert head_of(clip).managed.patcher.model_size() == 2 * qwen_of(clip).model.embed_tokens.weight.numel()


def test_an_encoder_without_its_output_layer_is_refused(mini):
    with pytest.raises(Step1XError, match=r"lm_head.*connect a judge"):
        EncoderJudge(mini[1])


@pytest.mark.gradients
@pytest.mark.parametrize("names", ["current", "before transformers 4.52"])
def test_an_adapter_is_merged_as_peft_merges_it(reference, tmp_path, names):
    config = peft.LoraConfig(r=4, lora_alpha=6, target_modules=["q_proj", "down_proj", "qkv"], init_lora_weights=False)
    tuned, ours = peft.get_peft_model(copy.deepcopy(reference), config), copy.deepcopy(reference)
    tuned.save_pretrained(tmp_path)
    if names != "current":
        file = tmp_path / "adapter_model.safetensors"
        tensors = peft.load_peft_weights(str(tmp_path))
        layouts.save(
            {k.replace("language_model.", "").replace("model.visual", "visual"): v.clone() for k, v in tensors.items()},
            file,
        )
    merge_adapter(ours, tmp_path)
    wanted = tuned.merge_and_unload().state_dict()
    assert all(torch.allclose(tensor, wanted[key], atol=1e-6) for key, tensor in ours.state_dict().items())
    with pytest.raises(Step1XError, match="does not fit"):
        merge_adapter(torch.nn.Sequential(torch.nn.Linear(2, 2)), tmp_path)


def test_an_editscore_adapter_finds_its_base_and_protocol_and_changes_the_answers(smolvlm, smol, tmp_path):
    (tmp_path / "Base").symlink_to(smolvlm)
    layer = "base_model.model.model.text_model.layers.29.mlp.down_proj"
    lora = {
        f"{layer}.lora_{part}.weight": parity.draw(part, shape) for part, shape in (("A", (2, 1536)), ("B", (576, 2)))
    }
    layouts.save(lora, tmp_path / "My-EditScore" / "adapter_model.safetensors")
    config = {"base_model_name_or_path": "/their/disk/Base", "lora_alpha": 64}
    (tmp_path / "My-EditScore" / "adapter_config.json").write_text(json.dumps(config))
    judge = open_judge(find_judge("My-EditScore", tmp_path, [tmp_path]))
    about = judge.identity.as_json()
    assert about.pop("weights") != smol.identity.weights
    assert about == {"name": "My-EditScore", "model": "Base + My-EditScore", "protocol": "editscore"}
    question = Question(("Hello",), GREEDY)
    assert judge.first_words(question)[0][1] != pytest.approx(smol.first_words(question)[0][1], abs=1e-3)


def test_other_weights_under_a_judges_name_are_another_judge_and_a_copy_is_not(tmp_path):
    def scores_folder(place, seed):
        layouts.save({"weight": parity.draw(seed, (4, 4))}, tmp_path / place / "judge" / "model.safetensors")
        (tmp_path / place / "judge" / "._model.safetensors").write_text(place)
        return scores_of(Scorer(Examiner(open_judge(LocalSettings("judge", tmp_path / place / "judge"))), BUILTIN))

    assert scores_folder("here", "old") == scores_folder("there", "old") != scores_folder("here", "new")


@pytest.mark.parametrize(
    ("fault", "message"), [("pickle", "safetensors"), ("partial", "lacks"), ("code", "Cannot load")]
)
def test_a_bad_folder_is_refused(smolvlm, tmp_path, fault, message):
    shutil.copytree(smolvlm, folder := tmp_path / "judge", ignore=shutil.ignore_patterns("*.safetensors"))
    if fault == "pickle":
        torch.save({}, folder / "pytorch_model.bin")
    else:
        layouts.save({"lm_head.weight": torch.zeros(49280, 576)}, folder / "model.safetensors")
    if fault == "code":
        (folder / "evil.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
        kinds = dict.fromkeys(["AutoConfig", "AutoModelForImageTextToText"], "evil.Model")
        (folder / "config.json").write_text(json.dumps({"model_type": "evil", "auto_map": kinds}))
    with pytest.raises(Step1XError, match=message):
        open_judge(LocalSettings("bad", folder)).ask(Question((Image.new("RGB", (32, 32)), "Hi"), GREEDY))
    assert not (tmp_path / "ran").exists()
