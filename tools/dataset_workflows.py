"""The API-format workflows that `step1x dataset make` runs to inpaint or redraw an image.

They use only ComfyUI's own nodes.
"""

from step1x_edit.workbench.client.api import Graph
from step1x_edit.workbench.client.graphs import node
from step1x_edit.workbench.runs.workflow import SLOT, SUBJECT


def _flux(model: str, guidance: float) -> Graph:
    """Build a Flux workflow. The caller must add the node named "conditioning"."""
    sampling = {"seed": 0, "steps": 20, "cfg": 1.0, "sampler_name": "euler", "scheduler": "normal", "denoise": 1.0}
    wires = {name: ["conditioning", slot] for slot, name in enumerate(("positive", "negative", "latent_image"))}
    encoders = {"clip_name1": "clip_l.safetensors", "clip_name2": "t5xxl_fp16.safetensors", "type": "flux"}
    scaling = {"upscale_method": "lanczos", "megapixels": 1.0, "resolution_steps": 16}
    return {
        "source": node("LoadImage", image="example.png"),
        "scaled": node("ImageScaleToTotalPixels", image=["source", 0], **scaling),
        "model": node("UNETLoader", unet_name=model, weight_dtype="default"),
        "encoders": node("DualCLIPLoader", **encoders),
        "vae": node("VAELoader", vae_name="ae.safetensors"),
        "prompt": node("CLIPTextEncode", clip=["encoders", 0], text=SLOT),
        "positive": node("FluxGuidance", conditioning=["prompt", 0], guidance=guidance),
        "negative": node("ConditioningZeroOut", conditioning=["prompt", 0]),
        "sampler": node("KSampler", model=["model", 0], **wires, **sampling),
        "painted": node("VAEDecode", samples=["sampler", 0], vae=["vae", 0]),
        "result": node("SaveImage", images=["painted", 0], filename_prefix="step1x_dataset"),
    }


_CONDITIONING = {"positive": ["positive", 0], "negative": ["negative", 0], "vae": ["vae", 0]}


def _redrawn() -> Graph:
    return _flux("flux1-canny-dev.safetensors", 30.0) | {
        "edges": node("Canny", image=["scaled", 0], low_threshold=0.15, high_threshold=0.3),
        "conditioning": node("InstructPixToPixConditioning", **_CONDITIONING, pixels=["edges", 0]),
    }


def _inpainted() -> Graph:
    inpainting = node(
        "InpaintModelConditioning", **_CONDITIONING, pixels=["scaled", 0], mask=["region", 0], noise_mask=True
    )
    return _flux("flux1-fill-dev.safetensors", 30.0) | {"conditioning": inpainting}


def _on_subject(graph: Graph, grow: int, around: bool = False) -> Graph:
    """Paste only the detected subject from the generated image onto the source, or with `around`, everything else.

    If the subject is not found, nothing is pasted, or with `around`, the whole image is.
    """
    options = {"threshold": 0.5, "refine_iterations": 2, "individual_masks": False}
    pasting = {"x": 0, "y": 0, "resize_source": True, "mask": ["region", 0]}
    graph |= {
        "sam": node("CheckpointLoaderSimple", ckpt_name="sam3.1_multiplex_fp16.safetensors"),
        "subject": node("CLIPTextEncode", clip=["sam", 1], text=SUBJECT),
        "found": node("SAM3_Detect", model=["sam", 0], image=["scaled", 0], conditioning=["subject", 0], **options),
        "region": node("GrowMask", mask=["found", 0], expand=grow, tapered_corners=True),
        "pasted": node("ImageCompositeMasked", destination=["source", 0], source=["painted", 0], **pasting),
    }
    graph["result"]["inputs"]["images"] = ["pasted", 0]
    return graph | ({"region": node("InvertMask", mask=["found", 0])} if around else {})


def dataset_workflows() -> dict[str, Graph]:
    return {
        "remove": _on_subject(_inpainted(), 24),
        "replace": _on_subject(_inpainted(), 24),
        "background": _on_subject(_inpainted(), 0, around=True),
        "colour": _on_subject(_redrawn(), 2),
        "material": _on_subject(_redrawn(), 2),
        "style": _redrawn(),
    }
