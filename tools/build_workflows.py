"""Generate the template workflows, help pages, translations and node reference from the nodes' schemas.

Run it with `python3 tools/dev.py workflows` after changing a node.
"""

import json
import sys
from typing import Any

from dataset_workflows import dataset_workflows
from editor_format import Column, Workflow, to_editor_format
from node_docs import node_docs
from surface import RECORD, breaks, surface
from thumbnails import thumbnail

from step1x_edit.engine.common import atomic
from step1x_edit.engine.hub.catalogue import BUNDLES, DEFAULT_JUDGE, HubFile, HubPipeline
from step1x_edit.engine.miniature.instructions import WORDINGS
from step1x_edit.engine.releases import MINI
from step1x_edit.workbench.client.api import Graph
from step1x_edit.workbench.client.graphs import Choosing, EditSettings, Models, edit_graph, needed_for, node
from step1x_edit.workbench.client.install import PACK, models_folder
from step1x_edit.workbench.client.launch import private_server

INSTRUCTION = "Change the background to a snowy forest."
LOADERS = {"model": 90, "encoder": 90, "vae": 60}
EDIT = Column("2. Choose an image and type an instruction", 400, {"image": 340, "encode": 580})
SAMPLE = Column("3. Make the edit", 300, {"connector": 80, "sampler": 520, "decode": 140})
RESULT = Column("4. Save the result", 480, {"result": 540})


def graph_for(models: Models, instruction: str, settings: EditSettings) -> Graph:
    graph = edit_graph(models, "example.png", instruction, settings)  # this image comes with ComfyUI
    graph["result"] = node("SaveImage", **graph["result"]["inputs"], filename_prefix="Step1X-Edit")
    return graph


def real_release(release: str, instruction: str = INSTRUCTION, how: Choosing | None = None) -> Workflow:
    bundle = BUNDLES[release]
    items = {"model": bundle.model, "encoder": bundle.encoder, "vae": bundle.vae}
    models = Models(bundle.model.name, bundle.encoder.name, bundle.vae.name)
    graph = graph_for(models, instruction, EditSettings(choosing=how or Choosing()))
    graph["download"] = node("Step1XDownload", release=release)
    links = "\n".join(f"- [{item.name}]({_link(item)}) in `models/{item.folder}`" for item in bundle.items)
    note = (
        f"**Step1X-Edit {release}** needs these downloads, about 42 GB in all:\n\n{links}\n\n"
        "To download them here, select the **Step1X Download** node, press Ctrl+M to unmute it, and click Run. "
        "When it has finished, press R to refresh the model lists."
    )
    return Workflow(
        graph,
        [Column("1. Load the models", 400, LOADERS | {"download": 100, "note": 360}), EDIT, SAMPLE, RESULT],
        notes={"note": note},
        downloads={
            part: {"name": item.name, "url": item.url, "directory": item.folder}
            for part, item in items.items()
            if isinstance(item, HubFile)
        },
        muted=("download",),
    )


def _link(item: HubFile | HubPipeline) -> str:
    return item.url if isinstance(item, HubFile) else f"https://huggingface.co/{item.repository}"


def stock_nodes() -> Workflow:
    workflow, bundle = real_release("v1.1"), BUNDLES["v1.1"]
    workflow.graph |= {
        "model": node("UNETLoader", unet_name=bundle.model.name, weight_dtype="default"),
        "encoder": node("CLIPLoader", clip_name=bundle.encoder.name, type="qwen_image", device="default"),
        "vae": node("VAELoader", vae_name=bundle.vae.name),
        "guidance": node("Step1XGuidance", model=["model", 0]),
        "guider": node("CFGGuider", model=["guidance", 0], positive=["connector", 0], negative=["connector", 1], cfg=6),
        "sigmas": node("Step1XScheduler", model=["model", 0], latent=["connector", 2]),
        "noise": node("RandomNoise", noise_seed=0),
        "euler": node("KSamplerSelect", sampler_name="euler"),
        "sampler": node(
            "SamplerCustomAdvanced",
            noise=["noise", 0],
            guider=["guider", 0],
            sampler=["euler", 0],
            sigmas=["sigmas", 0],
            latent_image=["connector", 2],
        ),
        "decode": node("VAEDecode", samples=["sampler", 0], vae=["vae", 0]),
    }
    workflow.notes["note"] += (
        "\n\nThis workflow uses ComfyUI's own nodes where it can. **VAE Decode** gives an image at the model's working "
        "size. Replace it with **Step1X Decode** to keep your original's resolution."
    )
    workflow.columns = [
        Column("1. Load the models", 400, LOADERS | {"encoder": 110, "download": 100, "note": 360}),
        EDIT,
        Column(
            "3. Set up the sampler",
            280,
            {"connector": 80, "guidance": 30, "guider": 100, "sigmas": 110, "noise": 90, "euler": 60},
        ),
        Column("4. Make the edit", 280, {"sampler": 340, "decode": 50}),
        Column("5. Save the result", 480, RESULT.heights),
    ]
    return workflow


def masked() -> Workflow:
    workflow = real_release("v1.1")
    workflow.graph["encode"]["inputs"] |= {"mask": ["image", 1], "instruction": "Remove this object."}
    workflow.notes["note"] += (
        "\n\nTo mark what to edit, right-click your image in **Load Image**, choose **Open in Mask Editor**, "
        "and paint over the object. The rest of the image stays as it is."
    )
    return workflow


def photo() -> Workflow:
    workflow = real_release("v1.1", "Give the scene warm evening light.")
    workflow.graph["image"]["class_type"] = "Step1XLoadPhoto"
    workflow.graph["image"]["inputs"]["original"] = workflow.graph["image"]["inputs"]["image"]
    workflow.graph["encode"]["inputs"]["mask"] = ["image", 1]
    workflow.graph["result"] = node("Step1XSavePhoto", images=["decode", 0], photo=["image", 2], format="same")
    workflow.notes["note"] += (
        "\n\nThis workflow gives your photo back with its name, 16 bits, colour profile and metadata. To fade the "
        "edit, lower **strength** on **Step1X Decode** and click Run again."
    )
    workflow.columns[1] = Column(EDIT.title, EDIT.width, EDIT.heights | {"image": 460})
    return workflow


def folder() -> Workflow:
    workflow = real_release("v1.1")
    workflow.graph["image"] = node("Step1XLoadFolder", folder="photos", instruction=INSTRUCTION)
    workflow.graph["encode"]["inputs"]["instruction"] = ["image", 1]
    workflow.graph["result"] = node(
        "Step1XSavePhoto", images=["decode", 0], photo=["image", 3], subfolder="Step1X-Edit"
    )
    workflow.notes["note"] += (
        "\n\nPut your images in a new folder inside ComfyUI's `input` folder, and press R. "
        "Then choose that folder in **Step1X Load Folder** and type the instruction there."
    )
    workflow.columns[1] = Column(EDIT.title, EDIT.width, EDIT.heights | {"image": 200})
    return workflow


def chain() -> Workflow:
    workflow, steps = real_release("v1.1"), ("encode", *SAMPLE.heights)

    def second(value: Any) -> Any:
        return [f"{value[0]}_2", value[1]] if isinstance(value, list) and value[0] in steps else value

    for name in steps:
        first = workflow.graph[name]
        workflow.graph[f"{name}_2"] = node(first["class_type"], **{k: second(v) for k, v in first["inputs"].items()})
    workflow.graph["encode_2"]["inputs"] |= {"image": ["decode", 0], "instruction": "Add a red scarf."}
    workflow.graph["result"]["inputs"]["images"] = ["decode_2", 0]
    workflow.notes["note"] += (
        "\n\nThis workflow makes two edits, one after the other. **Step1X Decode** keeps only the part that each edit "
        "changed, so the rest of the image loses no quality."
    )
    workflow.columns[3:] = [
        Column("4. Type the second instruction", EDIT.width, {"encode_2": EDIT.heights["encode"]}),
        Column(
            "5. Make the second edit", SAMPLE.width, {f"{name}_2": height for name, height in SAMPLE.heights.items()}
        ),
        Column("6. Save the result", RESULT.width, RESULT.heights),
    ]
    return workflow


JUDGE = {"judge": 60, "download_judge": 60, "judge_note": 280}
JUDGE_NOTE = (
    "**The judge** is the model that scores the edits. This workflow uses EditScore 4B, about 9 GB. To download it, "
    "select the **Step1X Download Judge** node, press Ctrl+M to unmute it, and click Run. When it has finished, "
    "press R.\n\nTo use GPT-4.1, vLLM, Ollama or LM Studio as the judge instead, add its API address to "
    "`user/__step1x_edit/judges.yaml`. The pack's `docs/scoring.md` shows how."
)


def with_judge(workflow: Workflow) -> Workflow:
    workflow.graph["judge"] = node("Step1XLoadJudge", judge_name=DEFAULT_JUDGE)
    workflow.graph["download_judge"] = node("Step1XDownloadJudge", judge_name=DEFAULT_JUDGE)
    workflow.notes["judge_note"] = JUDGE_NOTE
    workflow.muted += ("download_judge",)
    return workflow


def score() -> Workflow:
    pictures = {"source": ["source", 0], "edited": ["edited", 0]}
    graph = {
        "source": node("LoadImage", image="example.png"),
        "edited": node("LoadImage", image="example.png"),
        "score": node("Step1XScore", judge=["judge", 0], **pictures, instruction=INSTRUCTION),
        "measure": node("Step1XMeasure", **pictures),
    }
    columns = [
        Column("1. Load the judge", 400, JUDGE),
        Column("2. Load the original and the edit", 340, {"source": 340, "edited": 340}),
        Column("3. Score the edit", 440, {"score": 620}),
        Column("4. Measure the difference", 340, {"measure": 680}),
    ]
    return with_judge(Workflow(graph, columns))


def best_of_four() -> Workflow:
    workflow = real_release("v1.1", how=Choosing(DEFAULT_JUDGE, tries=4))
    workflow.graph["best"]["inputs"]["instruction"] = ["encode", 1]
    workflow.columns[0].heights.update(JUDGE)
    workflow.columns[3:] = [
        Column("4. Rank the four tries", 440, {"best": 760}),
        Column("5. Save the best", 480, RESULT.heights),
    ]
    return with_judge(workflow)


def think_and_reflect() -> Workflow:
    workflow = real_release("v1.2", "Show this scene in the depths of winter.", Choosing(think=True, rounds=3))
    del workflow.graph["reflect"]["inputs"]["judge"]
    workflow.graph = needed_for(workflow.graph, "result") | {"download": workflow.graph["download"]}
    workflow.notes["note"] += (
        "\n\nThe text encoder of v1.2 rewrites your instruction and reviews each result. To use another model for "
        "that, connect **Step1X Load Judge** to the judge input."
    )
    workflow.columns[1:3] = [
        Column("2. Choose an image", 340, {"image": 340}),
        Column("3. Edit, review and try again", 460, {"reflect": 1000}),
    ]
    return workflow


def train_lora() -> Workflow:
    workflow = real_release("v1.1")
    workflow.graph = {name: workflow.graph[name] for name in (*LOADERS, "download")}
    workflow.graph["model"]["inputs"]["precision"] = "int8"
    parts = {"model": ["model", 0], "clip": ["encoder", 0], "vae": ["vae", 0]}
    workflow.graph |= {
        "train": node("Step1XTrainLoRA", **parts, dataset="my_dataset"),
        "loss": node("PreviewImage", images=["train", 1]),
        "samples": node("SaveImage", images=["train", 2], filename_prefix="Step1X-Edit"),
    }
    workflow.notes["train_note"] = (
        "First make a dataset in a terminal, with `step1x dataset make ... -o ComfyUI/input/my_dataset`. "
        "Then press R, choose the dataset above, and click Run.\n\n"
        "The LoRA is saved in `output/loras`, where **Step1X Load LoRA** finds it. "
        "If training stops early, click Run again to resume."
    )
    workflow.columns[1:] = [
        Column("2. Train the LoRA", 400, {"train": 460, "train_note": 220}),
        Column("3. Check the progress", 520, {"loss": 330, "samples": 540}),
    ]
    return workflow


def miniature() -> Workflow:
    settings = EditSettings(steps=MINI.steps, cfg=MINI.cfg, size=MINI.size)
    known = "\n".join(f"- {wordings[0]} / {wordings[-1]}" for wordings in WORDINGS.values() if wordings[0])
    note = (
        "**Click Run to test your install.** This workflow uses a tiny test model that needs no download. "
        f"It is not Step1X-Edit, and it only understands these instructions:\n\n{known}"
    )
    return Workflow(
        graph_for(Models(MINI.name, MINI.name, MINI.name), "make it black and white", settings),
        [Column("1. Load the models", 400, LOADERS | {"note": 460}), EDIT, SAMPLE, RESULT],
        notes={"note": note},
    )


def build(schemas: dict[str, Any]) -> dict[str, str]:
    """Return the JSON text of each workflow, keyed by its path in workflows/."""
    workflows = {
        "step1x_edit_v1_1": real_release("v1.1"),
        "step1x_edit_v1_2": real_release("v1.2"),
        "step1x_edit_stock_nodes": stock_nodes(),
        "step1x_masked_edit": masked(),
        "step1x_photo": photo(),
        "step1x_folder": folder(),
        "step1x_chain": chain(),
        "step1x_score": score(),
        "step1x_best_of_four": best_of_four(),
        "step1x_think_and_reflect": think_and_reflect(),
        "step1x_train_lora": train_lora(),
        "step1x_miniature": miniature(),
    }
    files = {name: to_editor_format(workflow, schemas) for name, workflow in workflows.items()}
    files |= {f"api/dataset_{kind}": graph for kind, graph in dataset_workflows().items()}
    return {f"{name}.json": json.dumps(each, indent=1, ensure_ascii=False) + "\n" for name, each in files.items()}


def main() -> None:
    with private_server(models_folder(None)) as server:
        schemas = server.request("GET", "/object_info").json()
    for name, text in build(schemas).items():
        atomic.write_bytes(file := PACK / "workflows" / name, text.encode())
        if "/" not in name:
            atomic.write_bytes(file.with_suffix(".jpg"), thumbnail(file.stem, text))
    for name, text in node_docs(schemas).items():
        atomic.write_bytes(PACK / name, text.encode())
    if broken := breaks(RECORD.read_text(encoding="utf-8").splitlines(), now := surface(schemas)):
        sys.exit("\n".join(["This would break saved workflows or scripts:", *broken]))
    atomic.write_bytes(RECORD, "".join(f"{line}\n" for line in now).encode())
    print("Wrote workflows/, js/docs/, locales/, docs/nodes.md and tests/data/surface.txt.")


if __name__ == "__main__":
    main()
