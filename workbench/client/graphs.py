"""The graphs that commands queue: the same nodes, wired as in the shipped workflows."""

from dataclasses import asdict, dataclass, field
from typing import Any

from ..settings import MaskSettings
from .api import Graph


@dataclass(frozen=True)
class Models:
    """Names that the server knows."""

    model: str
    encoder: str
    vae: str
    precision: str = "auto"
    loras: tuple[str, ...] = ()


ENCODER = "encoder"


@dataclass(frozen=True)
class Choosing:
    """How an edit uses a judge. The defaults use none."""

    judge: str = ENCODER
    tries: int = 1
    think: bool = False
    rounds: int = 0
    """Of reflection."""
    rubric: str = "published"
    passes: int = 1
    encoder_thinks: bool = False
    """Although another judge ranks the tries."""


@dataclass(frozen=True)
class EditSettings:
    seed: int = 0
    steps: int = 28
    cfg: float = 6.0
    size: int = 1024
    denoise: float = 1.0
    speed: str = "exact"
    negative: str = ""
    apostrophe_as_letter: bool = False
    preamble: str = ""
    restore: str = "auto"
    masking: MaskSettings = field(default_factory=MaskSettings)
    choosing: Choosing = field(default_factory=Choosing)


def node(class_type: str, **inputs: Any) -> dict[str, Any]:
    return {"class_type": class_type, "inputs": inputs}


def model_nodes(models: Models) -> tuple[Graph, str]:
    """The loaders, and the name of the node that gives the model with its LoRAs."""
    graph = {
        "model": node("Step1XLoadModel", model_name=models.model, precision=models.precision),
        "encoder": node("Step1XLoadEncoder", encoder_name=models.encoder, precision=models.precision),
        "vae": node("Step1XLoadVAE", vae_name=models.vae),
    }
    tuned = "model"
    for index, lora in enumerate(models.loras):
        graph[f"lora_{index}"] = node("LoraLoaderModelOnly", model=[tuned, 0], lora_name=lora, strength_model=1.0)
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
    """The edited picture is the output of the node "result", and the latent that of "save_latent"."""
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
    return _with_judge(graph, instruction, settings)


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
        shared = {
            name: getattr(settings, name) for name in ("size", "seed", "steps", "cfg", "speed", "restore", "preamble")
        }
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


def needed_for(graph: Graph, name: str) -> Graph:
    """That node, and all that it depends on."""
    needed, waiting = set(), [name]
    while waiting:
        if (key := waiting.pop()) not in needed:
            needed.add(key)
            waiting += [value[0] for value in graph[key]["inputs"].values() if is_link(value, graph)]
    return {key: graph[key] for key in graph if key in needed}


def is_link(value: Any, graph: Graph) -> bool:
    return isinstance(value, list) and len(value) == 2 and isinstance(value[0], str) and value[0] in graph


def encode_only(graph: Graph) -> Graph:
    """An edit's graph up to its encoder, which remembers the answer for when the whole graph comes."""
    kept = needed_for(graph, "encode") | {"vae": graph["vae"]}  # so that ComfyUI keeps it loaded
    return kept | {"encoded": node("PreviewAny", source=["encode", 0])}  # a graph needs an output
