"""The sampler, and its two parts for use with stock samplers."""

import comfy.model_patcher
from comfy_api.latest import io

from ..model.conditioning import Conditioning
from ..model.guidance import with_guidance
from ..model.sampling import Latent, sample, sample_tries, starting_latent
from ..model.schedule import sigmas_for
from ..settings import MAX_TRIES
from . import inputs
from .common import CATEGORY, messages


def _denoise_input() -> io.Float.Input:
    return io.Float.Input(
        "denoise",
        default=1.0,
        min=0.0,
        max=1.0,
        step=0.01,
        tooltip="1 draws the edit from noise, as the publisher does. Less starts from the picture and changes less.",
    )


class Step1XSampler(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return io.Schema(
            node_id="Step1XSampler",
            display_name="Step1X Sampler",
            category=CATEGORY,
            description="Makes the edit with the publisher's schedule and guidance.",
            inputs=[
                io.Model.Input("model", tooltip="The model, after any LoRAs."),
                io.Conditioning.Input("positive", tooltip="From Step1X Connector."),
                io.Conditioning.Input("negative", tooltip="From Step1X Connector."),
                io.Latent.Input("latent", tooltip="From Step1X Connector."),
                inputs.seed(),
                inputs.steps(),
                inputs.cfg(),
                _denoise_input(),
                inputs.speed(),
                io.Int.Input(
                    "tries",
                    default=1,
                    min=1,
                    max=MAX_TRIES,
                    optional=True,
                    tooltip="Makes a batch of this many edits, with seed, seed + 1 and so on, for Step1X Best Of.",
                ),
            ],
            outputs=[io.Latent.Output(tooltip="For Step1X Decode.")],
        )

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
        warnings: list[str] = []

        def sample_with(own_seed: int) -> Latent:
            return sample(model, positive, negative, latent, own_seed, steps, cfg, denoise, speed, warnings.append)

        result = sample_tries(tries, seed, latent, sample_with)
        return io.NodeOutput(result, ui=messages(warnings[:1]))


class Step1XGuidance(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return io.Schema(
            node_id="Step1XGuidance",
            display_name="Step1X Guidance",
            category=CATEGORY,
            description="Gives stock samplers the release's damped guidance. Step1X Sampler already has it.",
            inputs=[io.Model.Input("model", tooltip="A Step1X-Edit model.")],
            outputs=[io.Model.Output(tooltip="For CFG Guider or KSampler.")],
        )

    @classmethod
    def execute(cls, model: comfy.model_patcher.ModelPatcher) -> io.NodeOutput:
        return io.NodeOutput(with_guidance(model))


class Step1XScheduler(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return io.Schema(
            node_id="Step1XScheduler",
            display_name="Step1X Scheduler",
            category=CATEGORY,
            description="The publisher's noise schedule, for Sampler Custom Advanced with the euler sampler.",
            inputs=[
                io.Model.Input("model", tooltip="A Step1X-Edit model."),
                io.Latent.Input("latent", tooltip="The latent to be sampled. The schedule depends on its size."),
                inputs.steps(),
                _denoise_input(),
            ],
            outputs=[io.Sigmas.Output(tooltip="The noise level at each step.")],
        )

    @classmethod
    def execute(
        cls, model: comfy.model_patcher.ModelPatcher, latent: Latent, steps: int, denoise: float
    ) -> io.NodeOutput:
        return io.NodeOutput(sigmas_for(starting_latent(model, latent)["samples"], steps, denoise))
