"""An edit as a workflow of the four stages' nodes, for measuring or checking each stage apart."""

from dataclasses import asdict
from typing import Any

from step1x_edit.engine.common.options import ENCODE, FADE, RESTORE, SAMPLE, EditOptions
from step1x_edit.workbench.client.api import Graph
from step1x_edit.workbench.client.graphs import Models, model_nodes, node


def in_stages(models: Models, image: str, instruction: str, options: EditOptions, save_latent: bool = False) -> Graph:
    """`image` names an upload. The node "result" outputs the image, and "save_latent" the latent."""

    def own(*stages: str) -> dict[str, Any]:
        return {name: asdict(options)[name] for name in options.names(*stages)}

    (graph, links), model, edit = model_nodes(models), ["model", 0], ["encode", 0]
    conditioning = {name: ["connector", slot] for slot, name in enumerate(("positive", "negative", "latent"))}
    subject = {"image": ["image", 0], "instruction": instruction}
    graph |= {
        "image": node("LoadImage", image=image),
        "encode": node("Step1XEncode", model=model, clip=links["clip"], **subject, **own(ENCODE)),
        "connector": node("Step1XConnector", model=model, edit=edit, vae=links["vae"]),
        "sampler": node("Step1XSampler", model=links["model"], **conditioning, **own(SAMPLE)),
        "decode": node("Step1XDecode", latent=["sampler", 0], vae=links["vae"], edit=edit, **own(RESTORE, FADE)),
        "result": node("PreviewImage", images=["decode", 0]),
    }
    if save_latent:
        graph["save_latent"] = node("SaveLatent", samples=["sampler", 0], filename_prefix="latents/step1x")
    return graph
