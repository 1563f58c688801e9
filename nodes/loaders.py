"""The nodes that load the diffusion model, the text encoder and the VAE."""

from pathlib import Path
from typing import Any

import comfy.model_patcher
from comfy_api.latest import io

from ..engine.releases import BUILT_IN
from ..model_loaders import listing, miniature, parts
from ..model_loaders.checkpoint import files_of
from ..model_loaders.dit import load_model
from ..model_loaders.encoder import load_encoder
from ..model_loaders.quantization.report import report_of
from ..model_loaders.vae import load_vae
from . import inputs
from .common import CATEGORY
from .replaced_files import LoadedFiles

_loaded = {kind: LoadedFiles() for kind in parts.PARTS.values()}


def _path_of(kind: parts.Kind, name: str) -> Path:
    path = listing.resolve(kind, name)
    _loaded[kind].add(name, files_of(path, kind.component))
    return path


def _names(kind: parts.Kind) -> list[str]:
    return [*(name for name in listing.checkpoints(kind) if name not in BUILT_IN), *BUILT_IN]


def _told_precision(patcher: comfy.model_patcher.ModelPatcher) -> dict[str, Any]:
    report = report_of(patcher)
    report.tell()
    return {"step1x_precision": [report.as_json()]}


class Step1XLoadModel(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return io.Schema(
            node_id="Step1XLoadModel",
            display_name="Step1X Load Model",
            category=CATEGORY,
            description="Loads the Step1X-Edit diffusion model. It detects from the file whether this is v1.0, "
            "v1.1 or v1.2.",
            has_intermediate_output=True,  # lets the command line get the messages even when the node is cached
            inputs=[
                io.Combo.Input(
                    "model_name",
                    options=_names(parts.MODEL),
                    tooltip="Choose a file or folder in models/diffusion_models, or a folder in models/diffusers. "
                    "'mini' is a tiny model that comes with this pack, for testing your install without a "
                    "download.",
                ),
                inputs.precision(
                    "The number format for the model's weights. 'auto' chooses one for your GPU and tells you "
                    "which. 'int8' and 'fp8' need half the memory of 'bf16', and 'fp32' needs twice as much. "
                    "'int8' is the fastest on RTX GPUs, and more accurate than 'fp8'."
                ),
            ],
            outputs=[
                io.Model.Output(
                    tooltip="The diffusion model. Connect it to Step1X Encode Instruction, Step1X Connector and the "
                    "sampler."
                )
            ],
        )

    @classmethod
    def fingerprint_inputs(cls, model_name: str | None, **_: Any) -> int:
        return _loaded[parts.MODEL].changes(model_name)

    @classmethod
    def execute(cls, model_name: str, precision: str) -> io.NodeOutput:
        path = BUILT_IN[model_name].model_file if model_name in BUILT_IN else _path_of(parts.MODEL, model_name)
        model = load_model(path, precision)
        return io.NodeOutput(model, ui=_told_precision(model))


class Step1XLoadEncoder(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return io.Schema(
            node_id="Step1XLoadEncoder",
            display_name="Step1X Load Encoder",
            category=CATEGORY,
            description="Loads the text encoder, Qwen2.5-VL, which reads both your instruction and your image.",
            has_intermediate_output=True,
            inputs=[
                io.Combo.Input(
                    "encoder_name",
                    options=_names(parts.ENCODER),
                    tooltip="For v1.0 and v1.1, choose a Qwen2.5-VL-7B file or folder in models/text_encoders. For "
                    "v1.2, choose the same folder as in Step1X Load Model, because v1.2 has its own "
                    "fine-tuned encoder. For the test model, choose 'mini'.",
                ),
                inputs.precision(
                    "The number format for the encoder's weights. 'auto' keeps the format of the file. Choose "
                    "'int8' or 'fp8' if you are short of memory: they need half as much as 'bf16'."
                ),
            ],
            outputs=[io.Clip.Output(tooltip="The text encoder. Connect it to clip on Step1X Encode Instruction.")],
        )

    @classmethod
    def fingerprint_inputs(cls, encoder_name: str | None, **_: Any) -> int:
        return _loaded[parts.ENCODER].changes(encoder_name)

    @classmethod
    def execute(cls, encoder_name: str, precision: str) -> io.NodeOutput:
        if encoder_name in BUILT_IN:
            clip = miniature.load_mini_encoder(precision)
        else:
            clip = load_encoder(_path_of(parts.ENCODER, encoder_name), precision)
        return io.NodeOutput(clip, ui=_told_precision(clip.patcher))


class Step1XLoadVAE(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return io.Schema(
            node_id="Step1XLoadVAE",
            display_name="Step1X Load VAE",
            category=CATEGORY,
            description="Loads the VAE, which converts between images and latents. Step1X-Edit uses the same VAE "
            "as Flux.",
            inputs=[
                io.Combo.Input(
                    "vae_name",
                    options=_names(parts.VAE),
                    tooltip="Choose Step1X-Edit's vae.safetensors or Flux's ae.safetensors in models/vae. If your "
                    "model is a diffusers folder, you can choose that folder. For the test model, choose "
                    "'mini'.",
                ),
            ],
            outputs=[io.Vae.Output(tooltip="The VAE. Connect it to Step1X Connector and Step1X Decode.")],
        )

    @classmethod
    def fingerprint_inputs(cls, vae_name: str | None, **_: Any) -> int:
        return _loaded[parts.VAE].changes(vae_name)

    @classmethod
    def execute(cls, vae_name: str) -> io.NodeOutput:
        path = BUILT_IN[vae_name].codec_file if vae_name in BUILT_IN else _path_of(parts.VAE, vae_name)
        return io.NodeOutput(load_vae(path))
