"""Step1X Sampler, and its guidance and schedule as separate nodes for use with ComfyUI's own samplers."""

from typing import Any

import comfy.model_patcher
from comfy_api.latest import io

from ..engine.common.options import MAX_TRIES
from ..engine.dit import plain_pass
from ..engine.dit.conditioning import Conditioning
from ..engine.sampling.guidance import with_guidance
from ..engine.sampling.sample import Latent, sample, sample_tries, starting_latent
from ..engine.sampling.schedule import sigmas_for
from . import inputs
from .common import CATEGORY, messages
from .lora import check_stock_loras, stock_loras


class Step1XSampler(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return io.Schema(
            node_id="Step1XSampler",
            display_name="Step1X Sampler",
            category=CATEGORY,
            description="Makes the edit, with the same noise schedule and guidance as the official Step1X-Edit "
            "code. Use it in place of KSampler.",
            inputs=[
                io.Model.Input(
                    "model",
                    tooltip="Connect the model from Step1X Load Model. If you use LoRAs, connect the last LoRA node "
                    "instead.",
                ),
                io.Conditioning.Input("positive", tooltip="Connect the positive output of Step1X Connector."),
                io.Conditioning.Input("negative", tooltip="Connect the negative output of Step1X Connector."),
                io.Latent.Input("latent", tooltip="Connect the latent output of Step1X Connector."),
                inputs.seed(),
                inputs.steps(),
                inputs.cfg(),
                inputs.denoise(),
                inputs.speed(),
                io.Int.Input(
                    "tries",
                    default=1,
                    min=1,
                    max=MAX_TRIES,
                    optional=True,
                    tooltip="How many versions of the edit to make, using seed, seed + 1 and so on. Each one takes as "
                    "long as a single edit. They come out as a batch, from which Step1X Best Of can pick the "
                    "best.",
                ),
            ],
            outputs=[io.Latent.Output(tooltip="The edited latent. Connect it to Step1X Decode to get the image.")],
            hidden=[io.Hidden.dynprompt],
        )

    @classmethod
    def fingerprint_inputs(cls, **_: Any) -> int:
        return stock_loras.changes()

    @classmethod
    def execute(
        cls,
        model: comfy.model_patcher.ModelPatcher,
        positive: Conditioning,
        negative: Conditioning,
        latent: Latent,
        seed: int,
        steps: int,
        cfg: float,
        denoise: float,
        speed: str = "exact",
        tries: int = 1,
    ) -> io.NodeOutput:
        warnings = check_stock_loras(cls, model)

        def sample_with(own_seed: int) -> Latent:
            return sample(model, positive, negative, latent, own_seed, steps, cfg, denoise, speed, warnings.append)

        result = sample_tries(tries, seed, latent, sample_with)
        return io.NodeOutput(result, ui=messages(list(dict.fromkeys(warnings))))


class Step1XGuidance(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return io.Schema(
            node_id="Step1XGuidance",
            display_name="Step1X Guidance",
            category=CATEGORY,
            description="Makes ComfyUI's own samplers apply cfg as the official Step1X-Edit code does, which "
            "softens very strong guidance. You do not need it with Step1X Sampler.",
            inputs=[
                io.Model.Input(
                    "model",
                    tooltip="Connect the model from Step1X Load Model. If you use LoRAs, connect the last LoRA node "
                    "instead.",
                )
            ],
            outputs=[
                io.Model.Output(tooltip="The model with Step1X-Edit's guidance. Connect it to CFG Guider or KSampler.")
            ],
            hidden=[io.Hidden.dynprompt],
        )

    @classmethod
    def fingerprint_inputs(cls, **_: Any) -> int:
        return stock_loras.changes()

    @classmethod
    def execute(cls, model: comfy.model_patcher.ModelPatcher) -> io.NodeOutput:
        # ComfyUI's own samplers cannot show this pack's warnings, so show the ones that are already known here.
        warnings = check_stock_loras(cls, model)
        if plain_pass.has_block_patches(model.model_options["transformer_options"]):
            warnings.append(plain_pass.cost_warning(plain_pass.PATCHED))
        return io.NodeOutput(with_guidance(model), ui=messages(warnings))


class Step1XScheduler(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return io.Schema(
            node_id="Step1XScheduler",
            display_name="Step1X Scheduler",
            category=CATEGORY,
            description="Makes the official Step1X-Edit noise schedule, for use with SamplerCustomAdvanced and "
            "the euler sampler. You do not need it with Step1X Sampler.",
            inputs=[
                io.Model.Input(
                    "model",
                    tooltip="Connect the model from Step1X Load Model. If you use LoRAs, connect the last LoRA node "
                    "instead.",
                ),
                io.Latent.Input(
                    "latent",
                    tooltip="Connect the latent output of Step1X Connector. The schedule depends on the size of the "
                    "image.",
                ),
                inputs.steps(),
                inputs.denoise(),
            ],
            outputs=[
                io.Sigmas.Output(tooltip="The noise level at each step. Connect it to sigmas on SamplerCustomAdvanced.")
            ],
        )

    @classmethod
    def execute(
        cls, model: comfy.model_patcher.ModelPatcher, latent: Latent, steps: int, denoise: float
    ) -> io.NodeOutput:
        return io.NodeOutput(sigmas_for(starting_latent(model, latent)["samples"], steps, denoise))
