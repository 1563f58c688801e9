"""The three loaders."""

from comfy_api.latest import io

from ..model.releases import MINI
from ..model_loaders import listing, miniature, parts
from ..model_loaders.dit import load_model
from ..model_loaders.encoder import load_encoder
from ..model_loaders.vae import load_vae
from ..settings import PRECISIONS
from .common import CATEGORY


def _names(kind: parts.Kind) -> list[str]:
    return [*(name for name in listing.checkpoints(kind) if name != MINI.name), MINI.name]


class Step1XLoadModel(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return io.Schema(
            node_id="Step1XLoadModel",
            display_name="Step1X Load Model",
            category=CATEGORY,
            description="Loads Step1X-Edit v1.0, v1.1 or v1.2, and tells which it is from the file.",
            inputs=[
                io.Combo.Input(
                    "model_name",
                    options=_names(parts.MODEL),
                    tooltip="A file in models/diffusion_models, or a folder there or in models/diffusers. "
                    "'mini' is a small test model that comes with this pack.",
                ),
                io.Combo.Input(
                    "precision",
                    options=list(PRECISIONS),
                    default="auto",
                    tooltip="How the weights are held. fp8 halves their size. 'auto' uses it when the card is too "
                    "small for 16 bits.",
                ),
            ],
            outputs=[io.Model.Output(tooltip="The connector and the DiT.")],
        )

    @classmethod
    def execute(cls, model_name: str, precision: str) -> io.NodeOutput:
        path = miniature.MODEL_FILE if model_name == MINI.name else listing.resolve(parts.MODEL, model_name)
        return io.NodeOutput(load_model(path, precision))


class Step1XLoadEncoder(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return io.Schema(
            node_id="Step1XLoadEncoder",
            display_name="Step1X Load Encoder",
            category=CATEGORY,
            description="Loads Qwen2.5-VL, which reads the picture and the instruction.",
            inputs=[
                io.Combo.Input(
                    "encoder_name",
                    options=_names(parts.ENCODER),
                    tooltip="Qwen2.5-VL-7B as a file or folder in models/text_encoders. "
                    "For v1.2, choose the model's own folder: it has a fine-tuned encoder.",
                ),
                io.Combo.Input(
                    "precision",
                    options=list(PRECISIONS),
                    default="auto",
                    tooltip="How the weights are held. fp8 halves their size. 'auto' keeps them as in the file.",
                ),
            ],
            outputs=[io.Clip.Output(tooltip="The encoder.")],
        )

    @classmethod
    def execute(cls, encoder_name: str, precision: str) -> io.NodeOutput:
        if encoder_name == MINI.name:
            return io.NodeOutput(miniature.load_mini_encoder(precision))
        return io.NodeOutput(load_encoder(listing.resolve(parts.ENCODER, encoder_name), precision))


class Step1XLoadVAE(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return io.Schema(
            node_id="Step1XLoadVAE",
            display_name="Step1X Load VAE",
            category=CATEGORY,
            description="Loads the Flux VAE, which Step1X-Edit uses, from a file or a diffusers folder.",
            inputs=[
                io.Combo.Input(
                    "vae_name",
                    options=_names(parts.VAE),
                    tooltip="Step1X-Edit's vae.safetensors or Flux's ae.safetensors in models/vae, "
                    "or the model's own folder. 'mini' goes with the miniature.",
                ),
            ],
            outputs=[io.Vae.Output(tooltip="The VAE.")],
        )

    @classmethod
    def execute(cls, vae_name: str) -> io.NodeOutput:
        path = miniature.CODEC_FILE if vae_name == MINI.name else listing.resolve(parts.VAE, vae_name)
        return io.NodeOutput(load_vae(path))
