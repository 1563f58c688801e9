"""Step1X Sampler, and its guidance and schedule as separate nodes for use with ComfyUI's own samplers."""

from typing import Any

import comfy.model_patcher
from comfy_api.latest import io

from ...engine.common.options import MAX_TRIES, SAMPLE, SPEEDS, EditOptions
from ...engine.dit import plain_pass
from ...engine.dit.conditioning import Conditioning
from ...engine.sampling.guidance import with_guidance
from ...engine.sampling.latent import Latent, starting_latent
from ...engine.sampling.sample import sample_tries
from ...engine.sampling.schedule import sigmas_for
from .. import inputs
from ..common import CATEGORY
from ..lora import check_stock_loras, stock_loras
from ..widgets import required, widget, with_options


def sampler_speed() -> io.Input:
    return widget(
        "speed",
        options=list(SPEEDS),
        tooltip="Trades accuracy for speed. 'exact' computes every step, as the official code does. "
        "'balanced' saves time by reusing some steps. 'fast' reuses more and mostly computes only "
        "the area that changes, so it may miss a very small or faint edit.",
    )


class Step1XSampler(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        schema = io.Schema(
            node_id="Step1XSampler",
            display_name="Step1X Sampler",
            category=CATEGORY,
            description="Makes the edit, with the same noise schedule and guidance as the official Step1X-Edit "
            "code. Use it in place of KSampler.",
            inputs=[
                inputs.tuned_model(),
                io.Conditioning.Input("positive", tooltip="Connect the positive output of Step1X Connector."),
                io.Conditioning.Input("negative", tooltip="Connect the negative output of Step1X Connector."),
                io.Latent.Input("latent", tooltip="Connect the latent output of Step1X Connector."),
                required("seed"),
                required("steps"),
                required("cfg"),
                required("denoise"),
                sampler_speed(),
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
        return with_options(schema, EditOptions.names(SAMPLE))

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
        tries: int = 1,
        **widgets: Any,
    ) -> io.NodeOutput:
        check_stock_loras(cls, model)
        return io.NodeOutput(sample_tries(model, positive, negative, latent, EditOptions.of(widgets), tries))


class Step1XGuidance(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return io.Schema(
            node_id="Step1XGuidance",
            display_name="Step1X Guidance",
            category=CATEGORY,
            description="Makes ComfyUI's own samplers apply cfg as the official Step1X-Edit code does, which "
            "softens very strong guidance. You do not need it with Step1X Sampler.",
            inputs=[inputs.tuned_model()],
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
        check_stock_loras(cls, model)
        if plain_pass.has_block_patches(model.model_options["transformer_options"]):
            plain_pass.warn_of_cost(plain_pass.PATCHED)
        return io.NodeOutput(with_guidance(model))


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
                inputs.tuned_model(),
                io.Latent.Input(
                    "latent",
                    tooltip="Connect the latent output of Step1X Connector. The schedule depends on the size of the "
                    "image.",
                ),
                required("steps"),
                required("denoise"),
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
