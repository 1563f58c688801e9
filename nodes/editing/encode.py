"""Step1X Encode Instruction and Step1X Connector, which turn an image and an instruction into sampler inputs."""

from typing import Any

import comfy.model_patcher
import comfy.sd
from comfy_api.latest import io
from torch import Tensor

from ...engine.common.notices import Notice, warn
from ...engine.common.options import ENCODE, MAX_LEVEL, EditOptions
from ...engine.imaging.sizing import TOKEN_SIDE
from ...engine.pipeline.connect import sampler_inputs
from ...engine.pipeline.encode import EncodedEdit, encode_edit
from .. import inputs
from ..common import CATEGORY, Edit, texts_folder
from ..photos.skipping import skipping_in_a_folder
from ..photos.upstream import check_loaders
from ..widgets import required, widget, with_options


def _canvas_input(side: str) -> io.Int.Input:
    return io.Int.Input(
        side,
        default=0,
        min=0,
        max=2 * MAX_LEVEL,
        step=TOKEN_SIDE,
        optional=True,
        advanced=True,
        tooltip=f"The {side} of the new image when no image is connected, rounded down to a multiple of {TOKEN_SIDE}. "
        "At 0, the value of size is used. It has no effect when you edit an image.",
    )


class Step1XEncode(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        schema = io.Schema(
            node_id="Step1XEncode",
            display_name="Step1X Encode Instruction",
            category=CATEGORY,
            description="Reads your image and your instruction, and prepares them for the model. If no image is "
            "connected, a new image is made from the text alone (v1.1 and v1.2 only).",
            has_intermediate_output=True,  # makes ComfyUI show the warnings again when the node is cached
            inputs=[
                io.Model.Input(
                    "model",
                    tooltip="Connect Step1X Load Model. This node only checks which version the model is, because "
                    "each version needs its prompt written differently.",
                ),
                io.Clip.Input(
                    "clip", tooltip="Connect the Qwen2.5-VL text encoder, from Step1X Load Encoder or Load CLIP."
                ),
                inputs.instruction(),
                required("negative", multiline=True),
                required("size"),
                io.Image.Input(
                    "image",
                    optional=True,
                    tooltip="The image to edit, or a batch of images. Leave it unconnected to make a new image from "
                    "text.",
                ),
                inputs.mask(),
                *map(widget, ("mask_context", "mask_grow", "mask_feather", "apostrophe_as_letter")),
                _canvas_input("width"),
                _canvas_input("height"),
                widget("preamble"),
            ],
            outputs=[
                Edit.Output(
                    display_name="edit",
                    tooltip="The prepared image, mask and instruction. Connect it to both Step1X Connector and Step1X "
                    "Decode.",
                ),
                io.String.Output(
                    display_name="instruction",
                    tooltip="Your instruction, unchanged. Connect it to Step1X Score or Step1X Best Of, so that you "
                    "only type it once.",
                ),
            ],
            hidden=[io.Hidden.dynprompt],
        )
        return with_options(schema, EditOptions.names(ENCODE))

    @classmethod
    @skipping_in_a_folder
    def execute(
        cls,
        model: comfy.model_patcher.ModelPatcher,
        clip: comfy.sd.CLIP,
        instruction: str,
        image: Tensor | None = None,
        mask: Tensor | None = None,
        width: int = 0,
        height: int = 0,
        **widgets: Any,
    ) -> io.NodeOutput:
        check_loaders(cls, "image")
        if image is not None and (width or height):
            warn(Notice("edit.canvas_unused"))
        options = EditOptions.of(widgets)
        edit = encode_edit(model, clip, image, instruction, options, texts_folder(), mask, (width, height))
        return io.NodeOutput(edit, instruction)


class Step1XConnector(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return io.Schema(
            node_id="Step1XConnector",
            display_name="Step1X Connector",
            category=CATEGORY,
            description="Turns the encoded instruction and image into the positive, negative and latent inputs "
            "that a sampler needs. It works with Step1X Sampler and with ComfyUI's own samplers.",
            inputs=[
                io.Model.Input("model", tooltip="Connect the same Step1X-Edit model as for the sampler."),
                Edit.Input("edit", tooltip="Connect the edit output of Step1X Encode Instruction."),
                io.Vae.Input(
                    "vae",
                    tooltip="Connect Step1X Load VAE. The VAE converts your image into a latent that the model can "
                    "read.",
                ),
            ],
            outputs=[
                io.Conditioning.Output(
                    display_name="positive",
                    tooltip="Your instruction together with the image. Connect it to the sampler's positive input.",
                ),
                io.Conditioning.Output(
                    display_name="negative",
                    tooltip="Your negative prompt together with the image. Connect it to the sampler's negative input.",
                ),
                io.Latent.Output(
                    display_name="latent",
                    tooltip="Your image as a latent, at the size that the model works at, with the mask if there is "
                    "one. Connect it to the sampler's latent input.",
                ),
            ],
        )

    @classmethod
    def execute(cls, model: comfy.model_patcher.ModelPatcher, edit: EncodedEdit, vae: comfy.sd.VAE) -> io.NodeOutput:
        return io.NodeOutput(*sampler_inputs(model, edit, vae))
