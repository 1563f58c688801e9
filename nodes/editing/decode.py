"""Step1X Decode, which blends an edit back into the original image."""

from dataclasses import replace
from typing import Any

import comfy.model_patcher
import comfy.sd
from comfy_api.latest import io

from ...engine.common.errors import Step1XError
from ...engine.common.notices import Notice
from ...engine.common.options import FADE, REDRAW, RESTORE, EditOptions
from ...engine.pipeline.decode import decode
from ...engine.pipeline.encode import EncodedEdit
from ...engine.pipeline.job import Job
from ...engine.redraw import redrawn
from ...engine.sampling.latent import Latent
from .. import inputs
from ..common import CATEGORY, Edit, texts_folder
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
                widget("strength"),
                io.Model.Input("model", optional=True, tooltip="Only redraw needs it. Connect the sampler's model."),
                io.Clip.Input("clip", optional=True, tooltip="Only redraw needs it. Connect the text encoder."),
            ],
            outputs=inputs.result_outputs(),
        )
        return with_options(schema, EditOptions.names(RESTORE, REDRAW, FADE))

    @classmethod
    def execute(
        cls,
        latent: Latent,
        vae: comfy.sd.VAE,
        edit: EncodedEdit,
        model: comfy.model_patcher.ModelPatcher | None = None,
        clip: comfy.sd.CLIP | None = None,
        **widgets: Any,
    ) -> io.NodeOutput:
        options = replace(edit.options, **widgets)
        if not options.redraw:
            made = decode(latent["samples"], vae, replace(edit, options=options))
        elif model is None or clip is None or edit.source is None:
            raise Step1XError(Notice("turbo.redraw_needs_models"))
        else:
            job = Job(model, clip, vae, texts_folder(), edit.source, edit.instruction, options)
            whole = replace(edit, options=replace(options, strength=1.0))
            made = redrawn(job, decode(latent["samples"], vae, whole), options)
        return io.NodeOutput(made.images, made.masks, made.layers)
