"""What the nodes that run a whole edit share: their inputs and outputs, and the job that they make."""

from typing import Any

import comfy.model_patcher
import comfy.sd
from comfy_api.latest import io
from comfy_execution.graph_utils import ExecutionBlocker
from torch import Tensor

from ...engine.common.errors import NO_INSTRUCTION, Step1XError
from ...engine.common.notices import Notice
from ...engine.common.options import EditOptions
from ...engine.dit.comfy_model import step1x_model
from ...engine.pipeline.inputs import check_painted
from ...engine.pipeline.job import Job
from ...engine.pipeline.results import Results
from .. import inputs
from ..common import texts_folder
from ..editor.notices import refusal
from ..lora import check_stock_loras, stock_loras
from ..photos.upstream import check_loaders

SINGLE_IMAGE = "The image that you want to edit. Connect one image, not a batch."


def main_inputs(image_tooltip: str = SINGLE_IMAGE) -> list[io.Input]:
    return [
        io.Model.Input("model", tooltip="Connect Step1X Load Release, or the last LoRA node after it."),
        io.Clip.Input("clip", tooltip="Connect the text encoder from Step1X Load Release."),
        io.Vae.Input("vae", tooltip="Connect the VAE from Step1X Load Release."),
        io.Image.Input("image", tooltip=image_tooltip),
        inputs.instruction(),
    ]


def outputs() -> list[io.Output]:
    latent = io.Latent.Output(
        display_name="latent", tooltip="What the model drew, before it was decoded. Turbo gives none."
    )
    return [*inputs.result_outputs(), latent]


def output_of(made: Results, ui: dict[str, list[Any]] | None = None) -> io.NodeOutput:
    latent = ExecutionBlocker(str(Notice("turbo.no_latent"))) if made.latent is None else {"samples": made.latent}
    return io.NodeOutput(made.images, made.masks, made.layers, latent, ui=ui or {})


class EditingNode(io.ComfyNode):
    """Its schema needs `main_inputs` and `io.Hidden.dynprompt`."""

    @classmethod
    def validate_inputs(cls, instruction: str | None = None) -> bool | str:
        """Refuse an empty instruction before the models are downloaded or loaded."""
        return instruction is None or bool(instruction.strip()) or refusal(NO_INSTRUCTION)

    @classmethod
    def fingerprint_inputs(cls, **_: Any) -> int:
        return stock_loras.changes()

    @classmethod
    def job(
        cls,
        model: comfy.model_patcher.ModelPatcher,
        clip: comfy.sd.CLIP,
        vae: comfy.sd.VAE,
        image: Tensor,
        instruction: str,
        mask: Tensor | None = None,
        **widgets: Any,
    ) -> Job:
        """Raises at once what would otherwise be found only after a judge had been paid."""
        if not instruction.strip():
            raise Step1XError(NO_INSTRUCTION)
        options = EditOptions.of(widgets).for_release(step1x_model(model).release)
        if options.require_mask:
            check_painted(mask)
        check_stock_loras(cls, model)
        check_loaders(cls, "image")
        return Job(model, clip, vae, texts_folder(), image, instruction, options, mask)
