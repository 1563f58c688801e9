"""From a picture and an instruction to conditioning."""

import comfy.model_patcher
import comfy.sd
from comfy_api.latest import io
from torch import Tensor

from ..imaging.sizing import MAX_LEVEL, TOKEN_SIDE
from ..model.edit import EditRequest, EncodedEdit, encode_edit
from ..model.stages import connect, noise_mask
from ..settings import MAX_CONTEXT, MAX_REACH, MaskSettings
from . import inputs
from .common import CATEGORY, Edit, messages, texts_folder


def _canvas_input(side: str) -> io.Int.Input:
    return io.Int.Input(
        side,
        default=0,
        min=0,
        max=2 * MAX_LEVEL,
        step=TOKEN_SIDE,
        optional=True,
        advanced=True,
        tooltip=f"Text-to-image only: the picture's {side}, in multiples of {TOKEN_SIDE}. 0 takes it from size.",
    )


def _reach_input(name: str, tooltip: str) -> io.Int.Input:
    default = getattr(MaskSettings, name)
    return io.Int.Input(f"mask_{name}", default=default, min=0, max=MAX_REACH, optional=True, tooltip=tooltip)


class Step1XEncode(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return io.Schema(
            node_id="Step1XEncode",
            display_name="Step1X Encode Instruction",
            category=CATEGORY,
            description="Shows the picture and the instruction to the encoder. Without a picture, text-to-image.",
            has_intermediate_output=True,  # so that its warnings are shown again when it is cached
            inputs=[
                io.Model.Input("model", tooltip="Read only for its release, which decides how the prompt is built."),
                io.Clip.Input("clip", tooltip="Qwen2.5-VL, from Step1X Load Encoder or Load CLIP."),
                inputs.instruction(),
                io.String.Input(
                    "negative",
                    default="",
                    multiline=True,
                    placeholder="negative (usually empty)",
                    tooltip="What to steer away from. Empty is the publisher's default.",
                ),
                inputs.size(),
                io.Image.Input("image", optional=True, tooltip="The pictures to edit. Leave out for text-to-image."),
                io.Mask.Input(
                    "mask",
                    optional=True,
                    tooltip="Edit only here. A crop around the mask gets the whole working size, so detail is kept.",
                ),
                io.Float.Input(
                    "mask_context",
                    default=MaskSettings.context,
                    min=0.0,
                    max=MAX_CONTEXT,
                    step=0.1,
                    optional=True,
                    tooltip="How much the model sees on each side of the mask, in multiples of the mask's size. "
                    f"{MAX_CONTEXT:.0f} is the whole picture.",
                ),
                _reach_input("grow", "Pixels added around the mask, for an edit that needs more room."),
                _reach_input(
                    "feather", "Pixels beyond the mask over which the edit fades out. Further out, none change."
                ),
                io.Boolean.Input(
                    "apostrophe_as_letter",
                    default=False,
                    optional=True,
                    advanced=True,
                    tooltip="The publisher's v1.0 and v1.1 code takes the apostrophe in \"dog's\" for an opening "
                    "quote, and spells the rest out letter by letter. Turn this on to read it as part of the word.",
                ),
                _canvas_input("width"),
                _canvas_input("height"),
                inputs.preamble(),
            ],
            outputs=[
                Edit.Output(display_name="edit", tooltip="For Step1X Connector and Step1X Decode."),
                io.String.Output(display_name="instruction", tooltip="As typed, for Step1X Score and Step1X Best Of."),
            ],
        )

    @classmethod
    def execute(
        cls,
        model: comfy.model_patcher.ModelPatcher,
        clip: comfy.sd.CLIP,
        instruction: str,
        negative: str,
        size: int,
        image: Tensor | None = None,
        mask: Tensor | None = None,
        mask_context: float = MaskSettings.context,
        mask_grow: int = MaskSettings.grow,
        mask_feather: int = MaskSettings.feather,
        apostrophe_as_letter: bool = False,
        width: int = 0,
        height: int = 0,
        preamble: str = "",
    ) -> io.NodeOutput:
        canvas, masking = (width or size, height or size), MaskSettings(mask_context, mask_grow, mask_feather)
        request = EditRequest(instruction, negative, size, canvas, apostrophe_as_letter, preamble, masking)
        edit = encode_edit(model, clip, image, request, texts_folder(), mask)
        return io.NodeOutput(edit, instruction, ui=messages(edit.warnings))


class Step1XConnector(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return io.Schema(
            node_id="Step1XConnector",
            display_name="Step1X Connector",
            category=CATEGORY,
            description="Lays out the encoded instruction and the picture's latent for any sampler.",
            inputs=[
                io.Model.Input("model", tooltip="The model that will be sampled."),
                Edit.Input("edit", tooltip="From Step1X Encode Instruction."),
                io.Vae.Input("vae", tooltip="Encodes the picture that the model looks at."),
            ],
            outputs=[
                io.Conditioning.Output(display_name="positive", tooltip="The instruction, with the picture."),
                io.Conditioning.Output(display_name="negative", tooltip="The negative prompt, with the picture."),
                io.Latent.Output(display_name="latent", tooltip="The picture at the working size."),
            ],
        )

    @classmethod
    def execute(cls, model: comfy.model_patcher.ModelPatcher, edit: EncodedEdit, vae: comfy.sd.VAE) -> io.NodeOutput:
        positive, negative, latent = connect(model, edit, vae)
        mask = noise_mask(edit)
        return io.NodeOutput(positive, negative, {"samples": latent} | ({} if mask is None else {"noise_mask": mask}))
