"""From the sampled latent back to a picture."""

import comfy.sd
from comfy_api.latest import io

from ..model.edit import EncodedEdit
from ..model.latents import decode
from ..model.sampling import Latent
from .common import CATEGORY, Edit


class Step1XDecode(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return io.Schema(
            node_id="Step1XDecode",
            display_name="Step1X Decode",
            category=CATEGORY,
            description="Decodes the edit at the source picture's size.",
            inputs=[
                io.Latent.Input("latent", tooltip="From the sampler."),
                io.Vae.Input("vae", tooltip="The VAE that Step1X Connector used."),
                Edit.Input("edit", tooltip="From Step1X Encode Instruction. It holds the source picture."),
            ],
            outputs=[io.Image.Output(tooltip="The edited picture.")],
        )

    @classmethod
    def execute(cls, latent: Latent, vae: comfy.sd.VAE, edit: EncodedEdit) -> io.NodeOutput:
        return io.NodeOutput(decode(latent["samples"], vae, edit))
