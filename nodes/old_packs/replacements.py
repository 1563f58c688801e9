"""Tells ComfyUI how to replace the nodes of the older Step1X-Edit packs with those in `stand_ins.py`.

ComfyUI uses a replacement only while the old node is not installed.
"""

from dataclasses import dataclass, field, replace
from typing import Any

from comfy_api.latest import ComfyAPI, io

from ...engine.hub.catalogue import BUNDLES
from ..common import running_server


@dataclass(frozen=True)
class OldNode:
    new_id: str
    widgets: tuple[str, ...]
    """The old widgets in the order in which a workflow stores them, as far as all versions agree on it."""
    renamed: dict[str, str]
    """The old name of each of the new node's inputs."""
    fixed: dict[str, Any] = field(default_factory=dict)
    takes_bundle: bool = False
    has_output: bool = True


_AFTER_SEED = "control_after_generate"
_FILES = {"model_name": "diffusion_model", "vae_name": "vae", "encoder_name": "text_encoder"}
_SETTINGS = {"instruction": "prompt", "seed": "seed", "steps": "num_steps", "cfg": "cfg_guidance", "size": "size_level"}
_GENERATE_WIDGETS = ("prompt", "negative_prompt", "num_steps", "cfg_guidance", "seed", _AFTER_SEED, "size_level")
_GENERATE = _SETTINGS | {"image": "input_image", "negative": "negative_prompt"}
_ONE_NODES_FILES = {
    "model_name": "step1x_edit_model",
    "vae_name": "step1x_edit_model_vae",
    "encoder_name": "mllm_model",
}
_LOADER = OldNode("Step1XOldLoader", tuple(_FILES.values()), _FILES)
_GENERATOR = OldNode("Step1XOldGenerate", _GENERATE_WIDGETS, _GENERATE, takes_bundle=True)
# TeaCache skips steps, as our preset does.
_CACHING = replace(_GENERATOR, fixed={"speed": "balanced"})
_ONE_NODES_WIDGETS = ("prompt", "seed", _AFTER_SEED, "cfg", "size_level", "num_steps")
_ONE_NODES_SETTINGS = _SETTINGS | {"image": "image", "cfg": "cfg"}
_USUAL_FILES = {"vae_name": "vae.safetensors", "encoder_name": "Qwen2.5-VL-7B-Instruct"}


def _text(widget: str) -> OldNode:
    """For a loader that only passes on the name of a file."""
    return OldNode("PrimitiveString", (widget,), {"value": widget})


OLD_NODES = {
    "Step1XEditModelLoader": _LOADER,
    "REDStep1XEditModelLoader": _LOADER,
    "Step1XEditTeaCacheModelLoader": _LOADER,
    "REDStep1XEditTeaCacheModelLoader": _LOADER,
    "Step1XEditGenerate": _GENERATOR,
    "REDStep1XEditGenerate": _GENERATOR,
    "Step1XEditTeaCacheGenerate": _CACHING,
    "REDStep1XEditTeaCacheGenerate": _CACHING,
    "Step-1XEditNode": OldNode(
        "Step1XOldAllInOne",
        (*_ONE_NODES_WIDGETS, *_ONE_NODES_FILES.values()),
        _ONE_NODES_SETTINGS | _ONE_NODES_FILES,
    ),
    "Step-1XEditLoader": OldNode("Step1XOldLoader", tuple(_ONE_NODES_FILES.values()), _ONE_NODES_FILES),
    "Step-1XEditGenerator": OldNode(
        "Step1XOldGenerate", _ONE_NODES_WIDGETS, _ONE_NODES_SETTINGS | {"bundle": "step1x_edit"}, {"negative": ""}
    ),
    "Step1XEdit": OldNode(
        "Step1XOldAllInOne",
        (
            *("instruction", "model_type", "use_offload", "use_quantized", "seed", _AFTER_SEED),
            *("steps", "cfg_scale", "size_level", "lora_path"),
        ),
        {name: name for name in ("image", "instruction", "seed", "steps")}
        | {"cfg": "cfg_scale", "size": "size_level", "model_name": "model_type", "lora_name": "lora_path"},
        _USUAL_FILES,
    ),
    # This node's pack also has `Prompt` and `LoadImagePath`. Those are left alone, as unrelated packs use the ids too.
    "GenerateEditedImage": OldNode(
        "Step1XOldAllInOne",
        ("device", "prompt", "num_samples", "num_steps", "cfg_guidance", "seed", _AFTER_SEED, "size_level"),
        _SETTINGS | {"image": "image", "model_name": "dit", "vae_name": "ae", "encoder_name": "vl"},
    ),
    "LoadDITModel": _text("dit_path"),
    "LoadAEModel": _text("ae_path"),
    "LoadQwenVLModel": _text("vl_path"),
    "SaveEditedImage": OldNode(
        "SaveImage", (), {"images": "image"}, {"filename_prefix": "Step1X-Edit"}, has_output=False
    ),
    "RunningHub_Step1XEdit": OldNode(
        "Step1XOldAllInOne",
        ("prompt", "num_steps", "cfg_guidance", "size_level", "seed"),
        _SETTINGS | {"image": "ref_image"},
        {"model_name": BUNDLES["v1.0"].model.name} | _USUAL_FILES,
    ),
}
_BUNDLE_NAMES = ("model_bundle", "model")  # the versions of one node differ in this


async def register() -> None:
    if not (server := running_server()):
        return
    for old_id, old in OLD_NODES.items():
        inputs: list[Any] = [{"new_id": new, "old_id": name} for new, name in old.renamed.items()]
        inputs += [{"new_id": "bundle", "old_id": name} for name in _BUNDLE_NAMES if old.takes_bundle]
        inputs += [{"new_id": new, "set_value": value} for new, value in old.fixed.items()]
        outputs: list[Any] = [{"new_idx": 0, "old_idx": 0}] if old.has_output else []
        replacement = io.NodeReplace(old.new_id, old_id, list(old.widgets), inputs, outputs)
        await ComfyAPI().node_replacement.register(replacement)
    server.add_on_prompt_handler(_replaced)


def _replaced(request: dict[str, Any]) -> dict[str, Any]:
    """Have ComfyUI replace an API workflow's old nodes one at a time.

    Left to itself, it answers HTTP 500 if two replaced nodes are linked, or if a node lacks `_meta` or an input.
    """
    import nodes

    prompt = request["prompt"] if isinstance(request.get("prompt"), dict) else {}
    for key, node in prompt.items():
        if (kind := node.get("class_type")) in OLD_NODES and kind not in nodes.NODE_CLASS_MAPPINGS:
            given = node.get("inputs", {})
            bundle = next((given[name] for name in _BUNDLE_NAMES if name in given), None)
            inputs = dict.fromkeys(OLD_NODES[kind].renamed.values()) | {"negative_prompt": ""} | given
            alone = {key: {"_meta": {}} | node | {"inputs": inputs | dict.fromkeys(_BUNDLE_NAMES, bundle)}}
            running_server().node_replace_manager.apply_replacements(alone)
            present = {name: value for name, value in alone[key]["inputs"].items() if value is not None}
            prompt[key] = alone[key] | {"inputs": present}
    return request
