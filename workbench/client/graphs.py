"""Builds the workflows that the commands queue. They use the same nodes and links as the example workflows."""

from dataclasses import asdict, dataclass, field
from typing import Any

from ...engine.common.options import TURBO, MaskSettings
from .api import Graph


@dataclass(frozen=True)
class Models:
    """The chosen models, by the names under which the server lists them."""

    model: str
    encoder: str
    vae: str
    precision: str = "auto"
    loras: tuple[str, ...] = ()
    lora_strengths: tuple[float, ...] | None = None
    """One strength for each LoRA. None means 1 for all of them, as does a run folder that lacks this entry."""


ENCODER = "encoder"


@dataclass(frozen=True)
class Choosing:
    """How an edit uses a judge. With the defaults, no judge is used."""

    judge: str = ENCODER
    tries: int = 1
    think: bool = False
    rounds: int = 0
    """The most rounds of reflection. 0 turns reflection off."""
    rubric: str = "published"
    passes: int = 1
    encoder_thinks: bool = False
    """Whether the encoder rewrites the instruction, although another judge ranks the tries."""


@dataclass(frozen=True)
class EditSettings:
    seed: int = 0
    steps: int = 28
    cfg: float = 6.0
    size: int = 1024
    denoise: float = 1.0
    speed: str = "exact"
    negative: str = ""
    apostrophe_as_letter: bool = True
    preamble: str = ""
    restore: str = "auto"
    masking: MaskSettings = field(default_factory=MaskSettings)
    choosing: Choosing = field(default_factory=Choosing)


def node(class_type: str, **inputs: Any) -> dict[str, Any]:
    return {"class_type": class_type, "inputs": inputs}


def model_nodes(models: Models) -> tuple[Graph, str]:
    """Returns the loader nodes, and the name of the node that outputs the model with its LoRAs applied."""
    graph = {
        "model": node("Step1XLoadModel", model_name=models.model, precision=models.precision),
        "encoder": node("Step1XLoadEncoder", encoder_name=models.encoder, precision=models.precision),
        "vae": node("Step1XLoadVAE", vae_name=models.vae),
    }
    tuned = "model"
    strengths = models.lora_strengths or (1.0,) * len(models.loras)
    for index, (lora, strength) in enumerate(zip(models.loras, strengths, strict=True)):
        graph[f"lora_{index}"] = node("Step1XLoadLoRA", model=[tuned, 0], lora_name=lora, strength=strength)
        tuned = f"lora_{index}"
    return graph, tuned


def edit_graph(
    models: Models,
    image: str,
    instruction: str,
    settings: EditSettings,
    save_latent: bool = False,
    mask: str | None = None,
) -> Graph:
    """Builds the workflow for one edit. The node "result" outputs the image, and "save_latent" the latent."""
    graph, tuned = model_nodes(models)
    graph["image"] = node("LoadImage", image=image)
    graph["encode"] = node(
        "Step1XEncode",
        model=["model", 0],
        clip=["encoder", 0],
        image=["image", 0],
        instruction=instruction,
        negative=settings.negative,
        size=settings.size,
        apostrophe_as_letter=settings.apostrophe_as_letter,
        preamble=settings.preamble,
    )
    if mask:
        graph["mask"] = node("LoadImageMask", image=mask, channel="red")
        graph["encode"]["inputs"] |= {"mask": ["mask", 0]} | {
            f"mask_{k}": v for k, v in asdict(settings.masking).items()
        }
    graph["connector"] = node("Step1XConnector", model=["model", 0], edit=["encode", 0], vae=["vae", 0])
    graph["sampler"] = node(
        "Step1XSampler",
        model=[tuned, 0],
        positive=["connector", 0],
        negative=["connector", 1],
        latent=["connector", 2],
        seed=settings.seed,
        steps=settings.steps,
        cfg=settings.cfg,
        denoise=settings.denoise,
        speed=settings.speed,
    )
    graph["decode"] = node(
        "Step1XDecode", latent=["sampler", 0], vae=["vae", 0], edit=["encode", 0], restore=settings.restore
    )
    graph["result"] = node("PreviewImage", images=["decode", 0])
    if save_latent:
        graph["save_latent"] = node("SaveLatent", samples=["sampler", 0], filename_prefix="latents/step1x")
    graph = _with_judge(graph, instruction, settings)
    return _as_turbo(graph) if settings.speed == TURBO and "reflect" not in graph else graph


def for_photo(graph: Graph, fill_transparent: bool = False, with_changed: bool = False) -> Graph:
    """Makes an edit's workflow keep 16 bits and transparency. With `with_changed`, "changed" outputs the mask."""
    graph["image"]["class_type"] = "Step1XLoadPhoto"
    saving = {"photo": ["image", 2], "format": "png", "quality": 100, "subfolder": "", "preview_only": True}
    graph["result"] = node("Step1XSavePhoto", **graph["result"]["inputs"], **saving)
    reader = next(name for name in ("reflect", "encode", "draft", "decode") if name in graph)
    graph[reader]["inputs"]["fill_transparent"] = fill_transparent
    if with_changed:
        graph["masks"] = node("MaskToImage", mask=["reflect", 3] if "reflect" in graph else ["decode", 1])
        index = ["best", 2] if "best" in graph and "draft" not in graph else 0
        graph["kept_mask"] = node("ImageFromBatch", image=["masks", 0], batch_index=index, length=1)
        graph["changed"] = node("PreviewImage", images=["kept_mask", 0])
    return graph


def _with_judge(graph: Graph, instruction: str, settings: EditSettings) -> Graph:
    how = settings.choosing
    if not (how.tries > 1 or how.think or how.rounds):
        return graph
    is_encoder = how.judge == ENCODER
    graph["judge"] = (
        node("Step1XEncoderAsJudge", clip=["encoder", 0])
        if is_encoder
        else node("Step1XLoadJudge", judge_name=how.judge)
    )
    asking = {"judge": ["judge", 0], "instruction": instruction, "rubric": how.rubric}
    if how.rounds:
        names = "size", "seed", "steps", "cfg", "speed", "restore", "preamble", "apostrophe_as_letter"
        shared = {name: getattr(settings, name) for name in names}
        wires = {name: wire for name, wire in graph["encode"]["inputs"].items() if name in ("clip", "image", "mask")}
        wires |= {"model": graph["sampler"]["inputs"]["model"], "vae": ["vae", 0]}
        graph["reflect"] = node("Step1XReflect", **asking, **shared, **wires, think=how.think, rounds=how.rounds)
        graph["result"]["inputs"]["images"] = ["reflect", 0]
        return needed_for(graph, "result")
    if how.think:
        graph["think"] = node("Step1XThink", **asking, image=["image", 0], seed=settings.seed)
        graph["encode"]["inputs"]["instruction"] = ["think", 0]
        if how.encoder_thinks:
            graph["thinker"] = node("Step1XEncoderAsJudge", clip=["encoder", 0])
            graph["think"]["inputs"]["judge"] = ["thinker", 0]
    if how.tries > 1:
        graph["sampler"]["inputs"]["tries"] = how.tries
        graph["best"] = node("Step1XBestOf", **asking, source=["image", 0], candidates=["decode", 0], passes=how.passes)
        graph["result"]["inputs"]["images"] = ["best", 0]
    return graph


def _as_turbo(graph: Graph) -> Graph:
    """Turbo takes the place of the four editing nodes. "decode" remains the node that outputs the finished image."""
    sampling = {name: graph["sampler"]["inputs"][name] for name in ("model", "seed", "steps", "cfg", "denoise")}
    inputs = (
        graph["encode"]["inputs"] | sampling | {name: graph["decode"]["inputs"][name] for name in ("vae", "restore")}
    )
    if "best" in graph:
        graph["draft"] = node("Step1XDraft", **inputs, tries=graph["sampler"]["inputs"]["tries"])
        graph["best"]["inputs"] |= {"candidates": ["draft", 1], "source": ["draft", 2]}
        graph["decode"] = node("Step1XFinishDraft", drafts=["draft", 0], pick=0, best_index=["best", 2])
    else:
        graph["decode"] = node("Step1XEditImage", **inputs, speed=TURBO)
    graph["result"]["inputs"]["images"] = ["decode", 0]
    return needed_for(graph, "result")


def needed_for(graph: Graph, name: str) -> Graph:
    """Returns the part of the workflow that consists of the node `name` and everything that it depends on."""
    needed, waiting = set(), [name]
    while waiting:
        if (key := waiting.pop()) not in needed:
            needed.add(key)
            waiting += [value[0] for value in graph[key]["inputs"].values() if is_link(value, graph)]
    return {key: graph[key] for key in graph if key in needed}


def is_link(value: Any, graph: Graph) -> bool:
    return isinstance(value, list) and len(value) == 2 and isinstance(value[0], str) and value[0] in graph


def encode_only(graph: Graph) -> Graph:
    """Returns an edit's workflow up to the encode node.

    The encoder caches its result for when the whole workflow runs.
    """
    # The VAE loader stays in, so that ComfyUI keeps it loaded.
    kept = needed_for(graph, "encode") | {"vae": graph["vae"]}
    return kept | {"encoded": node("PreviewAny", source=["encode", 0])}  # a workflow must have an output node
