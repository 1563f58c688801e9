"""Workflows for the older Step1X-Edit packs, with each node's inputs in the order in which that pack declares them."""

SETTINGS = {"instruction": "make it sepia", "seed": 1480, "steps": 3, "cfg": 2.5, "size": 256}
_PROMPT, _SEED, _STEPS, _CFG, _SIZE = SETTINGS.values()
_SEEDED = {"seed": _SEED, "control_after_generate": "randomize"}
_FILES = {"diffusion_model": "mini", "vae": "ae.safetensors", "text_encoder": "Qwen2.5-VL-7B-Instruct"}
_LOADER = _FILES | {"dtype": "bfloat16", "attention_mode": "torch-sdpa", "quantized": True, "offload": True}
_CACHING = _FILES | {"dtype": "bfloat16", "quantized": True, "offload": False, "teacache_threshold": "0.25"}
_GENERATE = {"prompt": _PROMPT, "negative_prompt": "", "num_steps": _STEPS, "cfg_guidance": _CFG, **_SEEDED}
_GENERATE |= {"size_level": _SIZE}
_IMAGE, _BUNDLE = ["1", 0], ["2", 0]


def _pair(prefix, loader, socket):
    return [
        (f"{prefix}ModelLoader", loader),
        (f"{prefix}Generate", {socket: _BUNDLE, "input_image": _IMAGE, **_GENERATE}),
    ]


NODES = {
    "red": _pair("REDStep1XEdit", _LOADER, "model_bundle"),
    "red_teacache": _pair("REDStep1XEditTeaCache", _CACHING, "model"),
    "raykindle": _pair("Step1XEdit", _LOADER, "model_bundle"),
    "raykindle_first": _pair("Step1XEdit", _FILES | {"dtype": "bfloat16", "quantized": True, "offload": True}, "model"),
    "teacache": _pair("Step1XEditTeaCache", _CACHING, "model"),
    "quank": [
        (
            "Step-1XEditNode",
            {"image": _IMAGE, "prompt": _PROMPT, **_SEEDED, "cfg": _CFG, "size_level": _SIZE, "num_steps": _STEPS}
            | {"step1x_edit_model": "mini", "step1x_edit_model_vae": "mini", "mllm_model": "mini"}
            | {"offload": True, "quantized": True},
        )
    ],
    "intellicode": [
        ("Step-1XEditLoader", dict.fromkeys(("step1x_edit_model", "step1x_edit_model_vae", "mllm_model"), "mini")),
        (
            "Step-1XEditGenerator",
            {"image": _IMAGE, "prompt": _PROMPT, **_SEEDED, "cfg": _CFG, "size_level": _SIZE, "num_steps": _STEPS}
            | {"step1x_edit": _BUNDLE},
        ),
    ],
    "godric": [
        (
            "Step1XEdit",
            {"image": _IMAGE, "instruction": _PROMPT, "model_type": "mini", "use_offload": True, "use_quantized": True}
            | {**_SEEDED, "steps": _STEPS, "cfg_scale": _CFG, "size_level": _SIZE, "lora_path": ""},
        )
    ],
    "yuan": [
        ("LoadDITModel", {"dit_path": "mini"}),
        ("LoadAEModel", {"ae_path": "./vae.safetensors"}),
        ("LoadQwenVLModel", {"vl_path": "Qwen/Qwen2.5-VL-7B-Instruct"}),
        (
            "GenerateEditedImage",
            {"image": _IMAGE, "ae": ["3", 0], "dit": ["2", 0], "vl": ["4", 0], "device": "cuda", "prompt": _PROMPT}
            | {"num_samples": 1, "num_steps": _STEPS, "cfg_guidance": _CFG, **_SEEDED, "size_level": _SIZE},
        ),
    ],
    "runninghub": [
        (
            "RunningHub_Step1XEdit",
            {"ref_image": _IMAGE, "prompt": _PROMPT, "num_steps": _STEPS, "cfg_guidance": _CFG, "size_level": _SIZE}
            | {**_SEEDED, "use_fp8": True},
        )
    ],
}
SAVED = ("red", "raykindle_first", "teacache", "quank", "runninghub", "intellicode", "godric", "yuan")


def _nodes(name):
    ending = ("PreviewImage", {"images": [str(len(NODES[name]) + 1), 0]})
    if name == "yuan":
        ending = ("SaveEditedImage", {"image": ending[1]["images"], "save_path": "./output_image.png"})
    return enumerate([("LoadImage", {"image": "step1x_example.jpg"}), *NODES[name], ending], 1)


def queued(name):
    """As a script sends it, without the editor's `_meta`."""
    return {
        str(number): {"class_type": kind, "inputs": {k: v for k, v in inputs.items() if k != "control_after_generate"}}
        for number, (kind, inputs) in _nodes(name)
    }


def saved(name):
    """As the editor saves it."""
    nodes, links = [], []
    for number, (kind, inputs) in _nodes(name):
        output = {
            "name": "out",
            "type": "STEP1X_MODEL_BUNDLE" if "Load" in kind and number > 1 else "IMAGE",
            "links": [],
        }
        node = {"id": number, "type": kind, "size": [380, 330], "mode": 0}
        node["pos"] = [80 + 420 * ((number - 1) % 3), 150 + 400 * ((number - 1) // 3)]
        node |= {"flags": {}, "order": number, "properties": {}, "inputs": [], "outputs": [output]}
        node["widgets_values"] = [value for value in inputs.values() if not isinstance(value, list)]
        for key, origin in ((key, int(value[0])) for key, value in inputs.items() if isinstance(value, list)):
            source = nodes[origin - 1]["outputs"][0]
            links.append([len(links) + 1, origin, 0, number, len(node["inputs"]), source["type"]])
            source["links"].append(len(links))
            node["inputs"].append({"name": key, "type": source["type"], "link": len(links)})
        nodes.append(node)
    return {"last_node_id": len(nodes), "last_link_id": len(links), "nodes": nodes, "links": links, "version": 0.4}
