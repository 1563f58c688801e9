"""Step1X Decode and Step1X Restore, which blend an edit back into the original image."""

from dataclasses import replace
from typing import Any

import comfy.sd
from comfy_api.latest import io
from torch import Tensor

from ...engine.common.options import FADE, RESTORE, RESTORING_OPTIONS, EditOptions
from ...engine.pipeline.decode import decode
from ...engine.pipeline.encode import EncodedEdit
from ...engine.pipeline.inputs import check_images
from ...engine.pipeline.results import restore_batch
from ...engine.sampling.latent import Latent
from .. import inputs
from ..common import CATEGORY, Edit
from ..photos.upstream import check_loaders
from ..widgets import widget, with_options


class Step1XDecode(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        schema = io.Schema(
            node_id="Step1XDecode",
            display_name="Step1X Decode",
            category=CATEGORY,
            description="Turns the sampler's result into an image and blends the edited part back into your "
            "original, so the rest keeps its full resolution. Use it in place of VAE Decode.",
            has_intermediate_output=True,
            inputs=[
                io.Latent.Input("latent", tooltip="Connect the output of Step1X Sampler, or of any other sampler."),
                io.Vae.Input("vae", tooltip="Connect the same VAE as for Step1X Connector."),
                Edit.Input(
                    "edit",
                    tooltip="Connect the edit output of Step1X Encode Instruction. It carries your original image and "
                    "mask to this node.",
                ),
                widget("restore", advanced=None),
            ],
            outputs=inputs.result_outputs(),
        )
        return with_options(schema, EditOptions.names(RESTORE, FADE))

    @classmethod
    def execute(cls, latent: Latent, vae: comfy.sd.VAE, edit: EncodedEdit, **widgets: Any) -> io.NodeOutput:
        made = decode(latent["samples"], vae, replace(edit, options=replace(edit.options, **widgets)))
        return io.NodeOutput(made.images, made.masks, made.layers(edit.source))


class Step1XRestore(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        schema = io.Schema(
            node_id="Step1XRestore",
            display_name="Step1X Restore",
            category=CATEGORY,
            description="Cleans up an edit made by any model. It lines the result up with the original, removes "
            "unwanted colour shifts, and takes everything that was not edited from the original.",
            has_intermediate_output=True,
            inputs=[
                io.Image.Input("source", tooltip="The original image, before the edit."),
                io.Image.Input(
                    "edited",
                    tooltip="The image after the edit. It can have any resolution. If the editor cropped it, it is "
                    "put back in its place.",
                ),
                widget("restore", advanced=None),
                widget("strength"),
                io.String.Input(
                    "instruction",
                    default="",
                    optional=True,
                    tooltip="What the editor was asked to do, if you know. It helps to tell a wanted change of colour "
                    "from an unwanted one, and a wanted blur from lost detail.",
                ),
                widget(
                    "fill_transparent",
                    tooltip="Turn this on if the editor filled the transparent parts of the original. When it is "
                    "off, they stay transparent.",
                ),
            ],
            outputs=inputs.result_outputs(),
            hidden=[io.Hidden.dynprompt],
        )
        return with_options(schema, RESTORING_OPTIONS)

    @classmethod
    def execute(cls, source: Tensor, edited: Tensor, instruction: str = "", **widgets: Any) -> io.NodeOutput:
        check_images(source)
        check_images(edited, "edited")
        check_loaders(cls, "source", "edited")
        made = restore_batch(source, edited, EditOptions.of(widgets), instruction, may_be_reframed=True)
        return io.NodeOutput(made.images, made.masks, made.layers(source))
