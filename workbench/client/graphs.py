"""Builds the workflow that a client queues for an edit: the loaders, one editing node, and the result."""

from dataclasses import asdict, dataclass, field
from functools import cached_property
from typing import Any

from PIL import Image

from ...engine.common.options import DEFAULTS, ENCODE, MASK_OPTIONS, RUBRICS, TURBO, EditOptions
from ...engine.imaging.arrays import Array
from ...engine.imaging.files import pixels_to_png
from .api import Graph

ENCODER = "encoder"
DRAWN_KEY = "step1x_drawn"
"""Asks Step1X Save Photo for the model's whole picture, and names that in its output."""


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


@dataclass(frozen=True)
class Choosing:
    """How an edit uses a judge. With the defaults, no judge is used."""

    judge: str = ENCODER
    """Its name on the server."""
    tries: int = 1
    think: bool = False
    rounds: int = 0
    """The most rounds of reflection. 0 turns reflection off."""
    rubric: str = RUBRICS[0]
    passes: int = 1

    @property
    def uses_judge(self) -> bool:
        return self.tries > 1 or self.think or self.rounds > 0


@dataclass(frozen=True, eq=False)
class Request:
    pixels: Array = field(repr=False)
    """In sRGB. The metadata, which can say where a photo was taken, stays on this machine."""
    instruction: str
    options: EditOptions = DEFAULTS
    """After `for_release`."""
    mask: Image.Image | None = None
    """White where to edit."""
    choosing: Choosing = field(default_factory=Choosing)
    with_changed: bool = False
    with_latent: bool = False
    subject: str = ""
    """Replaces {subject} in a user's own workflow that has to find an object in the image."""

    @cached_property
    def png(self) -> bytes:
        return pixels_to_png(self.pixels)

    @property
    def can_be_encoded_ahead(self) -> bool:
        """The other ways of editing find out what to encode only as they go."""
        return not (self.choosing.think or self.choosing.rounds or self.options.speed == TURBO)


def node(class_type: str, **inputs: Any) -> dict[str, Any]:
    return {"class_type": class_type, "inputs": inputs}


def model_nodes(models: Models) -> tuple[Graph, dict[str, Any]]:
    """Returns the loader nodes, and the links from them to the inputs model, clip and vae."""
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
    return graph, {"model": [tuned, 0], "clip": ["encoder", 0], "vae": ["vae", 0]}


def edit_graph(models: Models, request: Request, image: str, mask: str | None) -> Graph:
    """`image` and `mask` name the uploads. The nodes "result", "changed" and "latent" give the files to fetch."""
    (graph, inputs), how = model_nodes(models), request.choosing
    graph["image"] = node("Step1XLoadPhoto", image=image)
    inputs |= {"image": ["image", 0], "instruction": request.instruction} | asdict(request.options)
    if mask:
        graph["mask"], inputs["mask"] = node("LoadImageMask", image=mask, channel="red"), ["mask", 0]
    elif not request.options.fill_transparent:  # the client has named these as unused, and the node need not do so too
        inputs |= {name: getattr(DEFAULTS, name) for name in MASK_OPTIONS}
    if how.uses_judge:
        # Naming the encoder spares the warning that Step1X Think and Reflect gives when nobody has chosen a judge.
        own = node("Step1XEncoderAsJudge", clip=inputs["clip"])
        graph["judge"] = own if how.judge == ENCODER else node("Step1XLoadJudge", judge_name=how.judge)
        inputs |= {"judge": ["judge", 0], "think": how.think, "rubric": how.rubric}
    if how.rounds:
        graph["edit"] = node("Step1XReflect", **inputs, rounds=how.rounds)
    elif how.uses_judge:
        graph["edit"] = node("Step1XChoose", **inputs, tries=how.tries, passes=how.passes)
    else:
        graph["edit"] = node("Step1XEditImage", **inputs)
    saving = {"format": "png", "quality": 100, "subfolder": "", "preview_only": True}
    graph["result"] = node("Step1XSavePhoto", images=["edit", 0], photo=["image", 2], **saving)
    if request.with_changed:
        graph["result"]["inputs"][DRAWN_KEY] = True
        graph["as_image"] = node("MaskToImage", mask=["edit", 3 if how.rounds else 1])
        graph["changed"] = node("PreviewImage", images=["as_image", 0])
    if request.with_latent:
        graph["latent"] = node("SaveLatent", samples=["edit", 3], filename_prefix="latents/step1x")
    return graph


def encoding_graph(models: Models, request: Request, image: str, mask: str | None) -> Graph:
    """The same workflow, stopped after its first stage. The encoder keeps its result for when all of it runs."""
    graph = edit_graph(models, request, image, mask)
    wanted = "model", "clip", "image", "mask", "instruction", *EditOptions.names(ENCODE)
    graph["edit"] = node(
        "Step1XEncode", **{name: value for name, value in graph["edit"]["inputs"].items() if name in wanted}
    )
    graph["encoded"] = node("PreviewAny", source=["edit", 0])  # a workflow must have an output node
    return needed_for(graph, "encoded") | {"vae": graph["vae"]}  # so that ComfyUI keeps the VAE loaded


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
