"""From a sampled latent, or any editor's result, back to the user's picture."""

import comfy.sd
from comfy_api.latest import io
from torch import Tensor

from ..imaging.restore import check_same_shape
from ..model.edit import EncodedEdit
from ..model.results import Results, restore_batch
from ..model.sampling import Latent
from ..model.sources import check_images
from ..model.stages import decode
from . import inputs
from .common import CATEGORY, Edit, messages


def _outputs() -> list[io.Output]:
    return [
        io.Image.Output(display_name="image", tooltip="The edited picture, at the source's size."),
        io.Mask.Output(display_name="changed", tooltip="Where this is 0, the picture is exactly the source."),
    ]


def _wrapped(results: Results) -> io.NodeOutput:
    return io.NodeOutput(results.images, results.masks, ui=messages(results.warnings, results.notes))


class Step1XDecode(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return io.Schema(
            node_id="Step1XDecode",
            display_name="Step1X Decode",
            category=CATEGORY,
            description="Decodes the edit and puts what changed into the source, at the source's full resolution.",
            has_intermediate_output=True,
            inputs=[
                io.Latent.Input("latent", tooltip="From the sampler."),
                io.Vae.Input("vae", tooltip="The VAE that Step1X Connector used."),
                Edit.Input("edit", tooltip="From Step1X Encode Instruction. It holds the source and the mask."),
                inputs.restore(),
            ],
            outputs=_outputs(),
        )

    @classmethod
    def execute(cls, latent: Latent, vae: comfy.sd.VAE, edit: EncodedEdit, restore: str = "auto") -> io.NodeOutput:
        return _wrapped(decode(latent["samples"], vae, edit, restore))


class Step1XRestore(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return io.Schema(
            node_id="Step1XRestore",
            display_name="Step1X Restore",
            category=CATEGORY,
            description="For any editor's result: undoes its drift and colour cast, and keeps only what it changed.",
            has_intermediate_output=True,
            inputs=[
                io.Image.Input("source", tooltip="The picture before the edit."),
                io.Image.Input("edited", tooltip="The editor's result, at any resolution."),
                inputs.restore(),
            ],
            outputs=_outputs(),
        )

    @classmethod
    def execute(cls, source: Tensor, edited: Tensor, restore: str = "auto") -> io.NodeOutput:
        check_same_shape(check_images(source), check_images(edited, "edited"))
        return _wrapped(restore_batch(source, edited, restore))
