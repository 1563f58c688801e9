"""Step1X Edit Image: the whole edit in one node."""

from typing import Any

import comfy.model_patcher
import comfy.sd
from comfy_api.latest import io
from torch import Tensor

from ..engine.common.errors import NO_INSTRUCTION, Step1XError
from ..engine.common.options import MAX_CFG, MAX_STEPS, MaskSettings
from ..engine.dit.comfy_model import step1x_model
from ..engine.imaging.sizing import MAX_LEVEL, MIN_LEVEL, TOKEN_SIDE
from ..engine.pipeline.encode import EditRequest
from ..engine.pipeline.inputs import check_painted
from ..engine.pipeline.results import layers_of
from ..engine.pipeline.whole_edit import WholeEdit
from ..engine.turbo.turbo_edit import editor_for
from . import inputs
from .common import CATEGORY, messages, texts_folder
from .lora import check_stock_loras, stock_loras
from .photos.skipping import skipping_in_a_folder
from .photos.upstream import check_loaders

_LOWEST = {"size": MIN_LEVEL, "cfg": 1}
_EVERYDAY = ("seed", "speed", "strength")


def main_inputs(image_tooltip: str) -> list[io.Input]:
    return [
        io.Model.Input("model", tooltip="Connect Step1X Load Release, or the last LoRA node after it."),
        io.Clip.Input("clip", tooltip="Connect the text encoder from Step1X Load Release."),
        io.Vae.Input("vae", tooltip="Connect the VAE from Step1X Load Release."),
        io.Image.Input("image", tooltip=image_tooltip),
        inputs.instruction(),
    ]


def advanced_inputs() -> list[io.Input]:
    seed = inputs.seed()
    seed.control_after_generate = io.ControlAfterGenerate.fixed  # so that a new strength keeps the same edit
    settings = [
        seed,
        io.Int.Input(
            "steps",
            display_name="steps (0 = auto)",
            default=0,
            min=0,
            max=MAX_STEPS,
            tooltip="The number of sampling steps. 0 uses the model's own setting, which is 28. Fewer steps are "
            "faster, but the result is rougher.",
        ),
        io.Float.Input(
            "cfg",
            display_name="cfg (0 = auto)",
            default=0.0,
            min=0.0,
            max=MAX_CFG,
            step=0.1,
            tooltip="How strongly the model follows your instruction. 0 uses the model's own setting, which is 6. "
            "Raise it if the edit is too weak, and lower it if the result looks overdone.",
        ),
        io.Int.Input(
            "size",
            display_name="size (0 = auto)",
            default=0,
            min=0,
            max=MAX_LEVEL,
            step=TOKEN_SIDE,
            tooltip="The resolution that the model works at: about size x size pixels in all. 0 uses the model's own "
            "setting, which is 1024. 512 and 768 are faster and need less VRAM, but give less detail.",
        ),
        inputs.edit_speed(),
        inputs.restore(),
        inputs.strength(),
        inputs.denoise(),
        inputs.negative(),
        *inputs.mask_settings(),
        inputs.fill_transparent(),
        inputs.apostrophe_as_letter(),
        inputs.preamble(),
        inputs.require_mask(),
    ]
    for each in settings:
        each.optional, each.advanced = True, each.id not in _EVERYDAY
    return settings


def _problem_with(instruction: str | None, **numbers: Any) -> str | None:
    if isinstance(instruction, str) and not instruction.strip():
        return str(NO_INSTRUCTION)
    for name, value in numbers.items():
        if 0 < value < _LOWEST[name]:
            return f"{name} is {value:g}. Set it to {_LOWEST[name]} or more, or to 0 for the model's own setting."
    return None


def editor_from(
    model: comfy.model_patcher.ModelPatcher,
    clip: comfy.sd.CLIP,
    vae: comfy.sd.VAE,
    instruction: str,
    mask: Tensor | None = None,
    steps: int = 0,
    cfg: float = 0.0,
    size: int = 0,
    speed: str = "exact",
    restore: str = "auto",
    strength: float = 1.0,
    denoise: float = 1.0,
    negative: str = "",
    mask_context: float = MaskSettings.context,
    mask_grow: int = MaskSettings.grow,
    mask_feather: int = MaskSettings.feather,
    fill_transparent: bool = False,
    apostrophe_as_letter: bool = True,
    preamble: str = "",
    require_mask: bool = False,
) -> WholeEdit:
    """Takes the values of `main_inputs` and `advanced_inputs`, apart from the image and the seed."""
    if problem := _problem_with(instruction, size=size, cfg=cfg):
        raise Step1XError(problem)
    if require_mask:
        check_painted(mask)
    release, masking = step1x_model(model).release, MaskSettings(mask_context, mask_grow, mask_feather)
    request = EditRequest(
        instruction, negative, size or release.size, None, apostrophe_as_letter, preamble, masking, fill_transparent
    )
    how = steps or release.steps, cfg or release.cfg, speed, restore, mask, denoise, strength
    return editor_for(speed)(model, clip, vae, request, texts_folder(), *how)


class Step1XEditImage(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return io.Schema(
            node_id="Step1XEditImage",
            display_name="Step1X Edit Image",
            category=CATEGORY,
            description="Edits your image as the instruction says, and gives it back at its full size with the rest "
            "unchanged. It does the work of Step1X Encode Instruction, Connector, Sampler and Decode.",
            has_intermediate_output=True,
            inputs=[
                *main_inputs("The image to edit, or a batch of images."),
                inputs.mask(),
                *advanced_inputs(),
            ],
            outputs=[inputs.image_output(), inputs.changed_output(), inputs.layer_output()],
            hidden=[io.Hidden.dynprompt],
        )

    @classmethod
    def validate_inputs(cls, instruction: str | None = None) -> bool | str:
        """Refuse an empty instruction before the models are downloaded or loaded."""
        return _problem_with(instruction) or True

    @classmethod
    def fingerprint_inputs(cls, **_: Any) -> int:
        return stock_loras.changes()

    @classmethod
    @skipping_in_a_folder
    def execute(
        cls,
        model: comfy.model_patcher.ModelPatcher,
        clip: comfy.sd.CLIP,
        vae: comfy.sd.VAE,
        image: Tensor,
        instruction: str,
        mask: Tensor | None = None,
        seed: int = 0,
        **settings: Any,
    ) -> io.NodeOutput:
        editor, warnings = editor_from(model, clip, vae, instruction, mask, **settings), check_stock_loras(cls, model)
        warnings += check_loaders(cls, "image")
        results = editor(image, instruction, seed, warnings.append)
        ui = messages(list(dict.fromkeys([*warnings, *results.warnings])), results.notes)
        return io.NodeOutput(results.images, results.masks, layers_of(image, results), ui=ui)
