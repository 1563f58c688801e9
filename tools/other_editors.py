"""The nodes with which ComfyUI runs two other editing models on the image from Step1X Prepare.

The settings and files are those of ComfyUI's own templates. Each graph ends in "decode".
"""

from step1x_edit.workbench.client.api import Graph
from step1x_edit.workbench.client.graphs import node

_QWEN = "qwen_image_edit_2511_fp8mixed", "qwen_2.5_vl_7b_fp8_scaled", "qwen_image_vae"
_KLEIN = "flux-2-klein-4b-fp8", "qwen_3_4b", "flux2-vae"
_REPOSITORIES = (
    "Comfy-Org/Qwen-Image-Edit_ComfyUI",
    "Comfy-Org/HunyuanVideo_1.5_repackaged",
    "Comfy-Org/Qwen-Image_ComfyUI",
    "black-forest-labs/FLUX.2-klein-4b-fp8",
    "Comfy-Org/z_image_turbo",
    "Comfy-Org/flux2-dev",
)
_FOLDERS = "diffusion_models", "text_encoders", "vae"
_IMAGE, _VAE, _CLIP = ["prepare", 0], ["vae", 0], ["clip", 0]


def _download(stem: str, repository: str, folder: str) -> dict[str, str]:
    name, inside = f"{stem}.safetensors", f"split_files/{folder}/" * repository.startswith("Comfy-Org")
    return {
        "name": name,
        "url": f"https://huggingface.co/{repository}/resolve/main/{inside}{name}",
        "directory": folder,
    }


DOWNLOADS = {each["name"]: each for each in map(_download, _QWEN + _KLEIN, _REPOSITORIES, 2 * _FOLDERS)}
"""By file name. A loader that has this in its properties lets ComfyUI offer the file when it is missing."""


def _around(files: tuple[str, str, str], clip_type: str) -> Graph:
    model, clip, vae = (f"{stem}.safetensors" for stem in files)
    return {
        "model": node("UNETLoader", unet_name=model, weight_dtype="default"),
        "clip": node("CLIPLoader", clip_name=clip, type=clip_type, device="default"),
        "vae": node("VAELoader", vae_name=vae),
        "latent": node("VAEEncode", pixels=_IMAGE, vae=_VAE),
        "positive": node("ReferenceLatent", conditioning=["wanted", 0], latent=["latent", 0]),
        "negative": node("ReferenceLatent", conditioning=["unwanted", 0], latent=["latent", 0]),
        "decode": node("VAEDecode", samples=["sampler", 0], vae=_VAE),
    }


def qwen_image_edit() -> Graph:
    """The text nodes get no VAE. With one they scale the reference again, which makes the result drift and zoom."""
    sampling = {"seed": 0, "steps": 40, "cfg": 4.0, "sampler_name": "euler", "scheduler": "simple"}
    wires = {"positive": ["positive", 0], "negative": ["negative", 0], "latent_image": ["latent", 0]}
    return _around(_QWEN, "qwen_image") | {
        "wanted": node("TextEncodeQwenImageEditPlus", clip=_CLIP, prompt=["text", 0], image1=_IMAGE),
        "unwanted": node("TextEncodeQwenImageEditPlus", clip=_CLIP, prompt="", image1=_IMAGE),
        "shift": node("ModelSamplingAuraFlow", model=["model", 0], shift=3.1),
        "norm": node("CFGNorm", model=["shift", 0], strength=1.0),
        "sampler": node("KSampler", model=["norm", 0], **wires, **sampling),
    }


def flux2_klein() -> Graph:
    size = {"width": ["prepare", 3], "height": ["prepare", 4]}
    parts = {"noise": ["noise", 0], "guider": ["guider", 0], "sampler": ["euler", 0], "sigmas": ["sigmas", 0]}
    return _around(_KLEIN, "flux2") | {
        "wanted": node("CLIPTextEncode", clip=_CLIP, text=["text", 0]),
        "unwanted": node("ConditioningZeroOut", conditioning=["wanted", 0]),
        "guider": node("CFGGuider", model=["model", 0], positive=["positive", 0], negative=["negative", 0], cfg=1.0),
        "noise": node("RandomNoise", noise_seed=0),
        "euler": node("KSamplerSelect", sampler_name="euler"),
        "sigmas": node("Flux2Scheduler", steps=4, **size),
        "empty": node("EmptyFlux2LatentImage", **size),
        "sampler": node("SamplerCustomAdvanced", **parts, latent_image=["empty", 0]),
    }
