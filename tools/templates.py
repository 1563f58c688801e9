"""The template workflows. Their notes are in template_notes.yaml."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import example_inputs as examples
import other_editors
import yaml
from editor_format import Column, Workflow

from step1x_edit.engine.hub.catalogue import DEFAULT_JUDGE, DEFAULT_RELEASE
from step1x_edit.engine.miniature.instructions import WORDINGS
from step1x_edit.engine.releases import MINI
from step1x_edit.workbench.client.api import Graph
from step1x_edit.workbench.client.graphs import node

INSTRUCTION = "Remove the spoon."
_PARTS = {"model": ["release", 0], "clip": ["release", 1], "vae": ["release", 2]}
_PHOTO = {"image": ["image", 0], "mask": ["image", 1]}
_NOTES = yaml.safe_load(Path(__file__).with_name("template_notes.yaml").read_bytes())

# The heights leave room for the notes that a node shows after a run.
_START = {"image": 410, "release": 200}
_EDIT = {"edit": 460}
_RESULT = {"compare": 480, "result": 480}
_ENCODE, _SAMPLE = {"encode": 520}, {"connector": 80, "sampler": 520, "decode": 240}


def editing_node(instruction: str, **inputs: Any) -> dict[str, Any]:
    return node("Step1XEditImage", **_PARTS | _PHOTO | {"instruction": instruction} | inputs)


def loading_node(image: str = examples.PHOTO, original: str | None = None) -> dict[str, Any]:
    return node("Step1XLoadPhoto", image=image, original=original or image)


def _ending(before: str, after: str, loader: str = "image") -> Graph:
    return {
        "compare": node("Step1XCompare", before=[before, 0], after=[after, 0]),
        "result": node("Step1XSavePhoto", images=[after, 0], photo=[loader, 2]),
    }


def _beginning(release: str = DEFAULT_RELEASE) -> Graph:
    return {"release": node("Step1XLoadRelease", release=release), "image": loading_node()}


def _workflow(graph: Graph, notes: str, *steps: tuple[str, int, dict[str, int]]) -> Workflow:
    """`notes` names the entries of template_notes.yaml, which are shown above the numbered steps."""
    english, chinese = (
        " ".join(_NOTES[name][language].strip() for name in notes.split()).replace("{}", _known(language))
        for language in ("en", "zh")
    )
    columns = [Column(f"{number}. {title}", width, nodes) for number, (title, width, nodes) in enumerate(steps, 1)]
    titles = {f"{n}. {title}": f"{n}. {_NOTES['titles'][title]}" for n, (title, *_) in enumerate(steps, 1)}
    titles |= {title: _NOTES["titles"][title] for title in ["Read me"]}
    return Workflow(graph, columns, english, titles | {english: chinese})


def _known(language: str) -> str:
    """The instructions that the miniature understands."""
    return ", ".join(wordings[-1 if language == "zh" else 0] for wordings in WORDINGS.values() if wordings[0])


def _simple(graph: Graph, notes: str, start: dict[str, int] = _START, *between: tuple[str, int, Any]) -> Workflow:
    steps = (
        ("Load a photo", 310, start),
        *between,
        ("Say what to change", 350, _EDIT),
        ("Result", 460, _RESULT),
    )
    return _workflow(graph, notes, *steps)


def _one_edit(release: str = DEFAULT_RELEASE, instruction: str = INSTRUCTION, **inputs: Any) -> Graph:
    return _beginning(release) | {"edit": editing_node(instruction, **inputs)} | _ending("image", "edit")


def _four_nodes() -> Graph:
    model, vae, edit = _PARTS["model"], _PARTS["vae"], ["encode", 0]
    conditioning = {name: ["connector", slot] for slot, name in enumerate(("positive", "negative", "latent"))}
    return _beginning() | {
        "encode": node("Step1XEncode", model=model, clip=_PARTS["clip"], **_PHOTO, instruction=INSTRUCTION),
        "connector": node("Step1XConnector", model=model, edit=edit, vae=vae),
        "sampler": node("Step1XSampler", model=model, **conditioning),
        "decode": node("Step1XDecode", latent=["sampler", 0], vae=vae, edit=edit),
        **_ending("image", "decode"),
    }


def _in_four_steps(graph: Graph, notes: str, start: dict[str, int] = _START, *after: tuple[str, int, Any]) -> Workflow:
    steps = (
        ("Load a photo", 310, start),
        ("Say what to change", 350, _ENCODE),
        ("Make the edit", 280, _SAMPLE),
    )
    return _workflow(graph, notes, *steps, *after, ("Result", 460, _RESULT))


def miniature() -> Workflow:
    return _simple(_one_edit(MINI.name, WORDINGS["grey"][0]), "miniature")


def retouch() -> Workflow:
    graph = _beginning() | {
        "retouch": node("Step1XRetouch", photo=["image", 2], mask=["image", 1], **_PARTS),
        "result": node("Step1XSavePhoto", images=["retouch", 0], photo=["image", 2]),
    }
    steps = ("Load a photo", 290, _START), ("Retouch", 800, {"retouch": 570}), ("Save", 280, {"result": 480})
    return _workflow(graph, "retouch first_run", *steps)


def app() -> Workflow:
    form = (
        ("image", "image"),
        ("image", "photo"),
        *(("edit", name) for name in ("instruction", "seed", "speed", "strength")),
    )
    return replace(_simple(_one_edit(), "edit first_run"), form=(*form, ("release", "release")))


def masked() -> Workflow:
    graph = _one_edit(require_mask=True) | {"image": loading_node(examples.MASKED, examples.PHOTO)}
    return _simple(graph, "mask first_run")


def select_by_words() -> Workflow:
    graph = _one_edit(mask=["both", 0], mask_grow=8, require_mask=True) | {
        "sam3": node("Step1XLoadSAM3"),
        "words": node("CLIPTextEncode", text="spoon", clip=["sam3", 1]),
        "detect": node("SAM3_Detect", model=["sam3", 0], image=["image", 0], conditioning=["words", 0]),
        "both": node("MaskComposite", destination=["detect", 0], source=["image", 1], operation="add"),
        "selected": node("MaskPreview", mask=["both", 0]),
    }
    step = "Name the object", 290, {"sam3": 110, "words": 120, "detect": 250, "both": 130, "selected": 240}
    return _simple(graph, "select first_run", _START, step)


def extend_canvas() -> Workflow:
    instruction = "Fill the grey borders by continuing the scene."
    graph = _one_edit(
        instruction=instruction, image=["split", 0], mask=["both", 0], mask_context=100.0, restore="whole"
    )
    # A painted mask goes through the padding as the alpha channel, so that it stays in its place.
    graph["join"] = node("JoinImageWithAlpha", image=["image", 0], alpha=["image", 1])
    # The node's own feathering is very slow on a large photo, and Step1X Edit Image feathers the mask anyway.
    graph["pad"] = node("ImagePadForOutpaint", image=["join", 0], left=120, right=120, feathering=0)
    graph["split"] = node("SplitImageWithAlpha", image=["pad", 0])
    graph["both"] = node("MaskComposite", destination=["pad", 1], source=["split", 1], operation="add")
    step = "Add room", 280, {"join": 50, "pad": 200, "split": 50, "both": 130}
    return _simple(graph | _ending("split", "edit"), "extend first_run", _START, step)


def lora() -> Workflow:
    graph = _one_edit(model=["lora", 0]) | {"lora": node("Step1XLoadLoRA", model=_PARTS["model"], lora_name="none")}
    return _simple(graph, "lora first_run", _START, ("Choose a LoRA", 290, {"lora": 160}))


def photo() -> Workflow:
    graph = _one_edit(instruction="Give the scene warm evening light.")
    graph["result"]["inputs"]["format"] = "same"
    return _simple(graph, "photo first_run")


def chain() -> Workflow:
    second = editing_node("Make the cup dark green.", image=["edit", 0])
    del second["inputs"]["mask"]
    steps = (
        ("Load a photo", 310, _START),
        ("First edit", 330, _EDIT),
        ("Second edit", 330, {"second": 460}),
    )
    graph = _one_edit() | {"second": second} | _ending("image", "second")
    return _workflow(graph, "chain first_run", *steps, ("Result", 460, _RESULT))


def folder() -> Workflow:
    graph = _four_nodes() | {
        "image": node("Step1XLoadFolder", folder=examples.FOLDER, instruction="Give the scene warm evening light."),
        "result": node("Step1XSavePhoto", images=["decode", 0], photo=["image", 3], subfolder="Step1X-Edit"),
    }
    graph["encode"]["inputs"]["instruction"] = ["image", 1]
    del graph["encode"]["inputs"]["mask"]
    return _workflow(
        graph,
        "folder first_run",
        ("Choose a folder and say what to change", 420, {"image": 340, "release": 200}),
        ("Read the images", 280, {"encode": 420, "connector": 80}),
        ("Make the edit", 280, {"sampler": 400, "decode": 240}),
        ("Result", 460, _RESULT),
    )


def stock_nodes() -> Workflow:
    model, latent = _PARTS["model"], ["connector", 2]
    parts = {"noise": ["noise", 0], "guider": ["guider", 0], "sampler": ["euler", 0], "sigmas": ["sigmas", 0]}
    graph = _four_nodes() | {
        "image": node("LoadImage", image=examples.PHOTO),
        "result": node("SaveImage", images=["decode", 0], filename_prefix="Step1X-Edit"),
        "guidance": node("Step1XGuidance", model=model),
        "guider": node("CFGGuider", model=["guidance", 0], positive=["connector", 0], negative=["connector", 1], cfg=6),
        "sigmas": node("Step1XScheduler", model=model, latent=latent),
        "noise": node("RandomNoise", noise_seed=0),
        "euler": node("KSamplerSelect", sampler_name="euler"),
        "sampler": node("SamplerCustomAdvanced", **parts, latent_image=latent),
        "decode": node("VAEDecode", samples=["sampler", 0], vae=_PARTS["vae"]),
    }
    set_up = {"connector": 80, "guidance": 30, "guider": 100, "sigmas": 110, "noise": 90, "euler": 60}
    return _workflow(
        graph,
        "stock first_run",
        ("Load a photo", 310, _START),
        ("Say what to change", 350, _ENCODE),
        ("Set up the sampler", 280, set_up),
        ("Make the edit", 280, {"sampler": 340, "decode": 50}),
        ("Result", 460, _RESULT),
    )


def _pair() -> Graph:
    return {"source": loading_node(), "edited": loading_node(examples.EDITED)}


_PAIR = "Load the original and the edit", 340, {"source": 420, "edited": 420}
_JUDGE = {"judge": node("Step1XLoadJudge", judge_name=DEFAULT_JUDGE)}


def restore() -> Workflow:
    restoring = node("Step1XRestore", source=["source", 0], edited=["edited", 0], instruction=examples.EDITED_AS)
    graph = _pair() | {"restore": restoring} | _ending("source", "restore", "source")
    return _workflow(graph, "restore", _PAIR, ("Restore", 340, {"restore": 300}), ("Result", 460, _RESULT))


def _around_another_editor(editor: Graph, notes: str, reading: dict[str, int], sampling: dict[str, int]) -> Workflow:
    wires = {"source": ["image", 0], "edited": ["decode", 0], "instruction": ["text", 0], "crop": ["prepare", 2]}
    graph = editor | {
        "image": loading_node(),
        "text": node("PrimitiveStringMultiline", value=INSTRUCTION),
        "prepare": node("Step1XPrepare", **_PHOTO),
        "restore": node("Step1XRestore", **wires),
        **_ending("image", "restore"),
    }
    return _workflow(
        graph,
        f"{notes} other_editor",
        ("Load a photo", 310, {"image": 410, "prepare": 240}),
        ("Say what to change", 300, {"text": 140, "model": 90, "clip": 110, "vae": 60}),
        ("Read the images", 240, reading | {"latent": 50, "positive": 50, "negative": 50}),
        ("Make the edit", 240, sampling | {"decode": 50}),
        ("Result", 460, {"restore": 280, **_RESULT}),
    )


def around_qwen_image_edit() -> Workflow:
    reading, sampling = {"wanted": 180, "unwanted": 180}, {"shift": 60, "norm": 90, "sampler": 270}
    return _around_another_editor(other_editors.qwen_image_edit(), "qwen", reading, sampling)


def around_flux2_klein() -> Workflow:
    reading = {"wanted": 100, "unwanted": 30, "empty": 110}
    sampling = {"guider": 100, "noise": 90, "euler": 60, "sigmas": 110, "sampler": 110}
    return _around_another_editor(other_editors.flux2_klein(), "klein", reading, sampling)


def score() -> Workflow:
    pictures = {"source": ["source", 0], "edited": ["edited", 0]}
    graph = _pair() | _JUDGE | {"measure": node("Step1XMeasure", **pictures)}
    graph["score"] = node("Step1XScore", judge=["judge", 0], **pictures, instruction=examples.EDITED_AS)
    scoring = "Score the edit", 440, {"judge": 60, "score": 620}
    return _workflow(graph, "judge", _PAIR, scoring, ("Measure the difference", 340, {"measure": 680}))


def best_of_four() -> Workflow:
    wires = {"judge": ["judge", 0], "source": ["image", 0], "candidates": ["decode", 0], "instruction": ["encode", 1]}
    graph = _four_nodes() | _JUDGE | {"best": node("Step1XBestOf", **wires)} | _ending("image", "best")
    graph["sampler"]["inputs"]["tries"] = 4
    ranking = "Rank the four tries", 440, {"judge": 60, "best": 760}
    return _in_four_steps(graph, "judge first_run", _START, ranking)


def _drafts() -> Graph:
    graph = _beginning() | {"draft": node("Step1XDraft", **_PARTS, **_PHOTO, instruction=INSTRUCTION)}
    graph["numbered"] = node("PreviewImage", images=["draft", 4])
    return graph | {"finish": node("Step1XFinishDraft", drafts=["draft", 0])} | _ending("image", "finish")


def _with_drafts(graph: Graph, notes: str, *choosing: tuple[str, int, dict[str, int]]) -> Workflow:
    steps = ("Load a photo", 310, _START), ("Make four drafts", 350, {"draft": 520}), *choosing
    finishing = "Finish one draft", 400, {"numbered": 340, "finish": 240}
    return _workflow(graph, notes, *steps, finishing, ("Result", 460, _RESULT))


def pick_a_draft() -> Workflow:
    return _with_drafts(_drafts(), "drafts first_run")


def best_draft() -> Workflow:
    wires = {"judge": ["judge", 0], "source": ["draft", 2], "candidates": ["draft", 1], "instruction": ["draft", 3]}
    graph = _drafts() | _JUDGE | {"best": node("Step1XBestOf", **wires)}
    graph["finish"]["inputs"]["best_index"] = ["best", 2]
    ranking = "Rank the four tries", 440, {"judge": 60, "best": 760}
    return _with_drafts(graph, "best_draft first_run judge", ranking)


def think_and_reflect() -> Workflow:
    instruction = "Show this cup an hour after it was forgotten."
    reflect = node("Step1XReflect", **_PARTS, **_PHOTO, instruction=instruction, think=True, rounds=3)
    graph = _beginning("v1.2") | {"reflect": reflect} | _ending("image", "reflect")
    steps = ("Load a photo", 310, _START), ("Edit, review and try again", 460, {"reflect": 900})
    return _workflow(graph, "reflect first_run", *steps, ("Result", 460, _RESULT))


def train_lora() -> Workflow:
    graph = {
        "release": node("Step1XLoadRelease", precision="int8"),
        "train": node("Step1XTrainLoRA", **_PARTS, dataset=examples.DATASET, name="cyanotype"),
        "loss": node("PreviewImage", images=["train", 1]),
        "samples": node("SaveImage", images=["train", 2], filename_prefix="Step1X-Edit"),
    }
    training = "Train the LoRA", 400, {"release": _START["release"], "train": 740}
    return _workflow(graph, "train first_run", training, ("Check the progress", 520, {"loss": 330, "samples": 540}))


def templates() -> dict[str, Workflow]:
    workflows = {
        "edit_v1_1": _simple(_one_edit("v1.1"), "edit first_run"),
        "edit_v1_2": _simple(_one_edit("v1.2"), "edit first_run"),
        "edit_four_nodes": _in_four_steps(_four_nodes(), "four_nodes first_run"),
        "edit_stock_nodes": stock_nodes(),
        "edit.app": app(),  # the template browser marks a name that ends so as an app
        "masked_edit": masked(),
    }
    others = miniature, select_by_words, extend_canvas, lora, photo, chain, folder, restore, score, best_of_four
    workflows |= {each.__name__: each() for each in (*others, pick_a_draft, best_draft, think_and_reflect, train_lora)}
    workflows |= {each.__name__: each() for each in (retouch, around_qwen_image_edit, around_flux2_klein)}
    return {f"step1x_{name}": workflow for name, workflow in workflows.items()}
