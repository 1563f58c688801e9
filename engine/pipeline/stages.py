"""Runs the stages of an edit, one after the other, at the job's own size.

ComfyUI caches only whole nodes, so each slow stage keeps its recent results. A new seed then does not run the encoder
or the VAE's encoder again, and a new strength does not sample again.
"""

from dataclasses import replace

from torch import Tensor

from ..common.options import SAMPLE
from ..common.recent import Recent, contents_of
from ..sampling.presets import Step
from ..sampling.sample import sample, sample_steps
from ..sampling.schedule import sigmas_for
from .connect import sampler_inputs
from .decode import decode
from .job import Job
from .results import Results

_recent: Recent[Tensor] = Recent(256 * 2**20, lambda samples: samples.nbytes)


def run_stages(job: Job, plan: tuple[Step, ...] = ()) -> Results:
    """A `plan` takes the place of the steps that the job's speed would take."""
    edit, options = job.encoded(), job.options
    positive, negative, latent = sampler_inputs(job.model, edit, job.vae)

    def sampled() -> Tensor:
        if not plan:
            return sample(job.model, positive, negative, latent, options)["samples"]
        sigmas = sigmas_for(latent["samples"], len(plan), options.denoise)
        return sample_steps(job.model, positive, negative, latent, options, plan, sigmas)

    tensors = edit.positive.states, edit.negative.states, latent["samples"], latent.get("noise_mask")
    samples = _recent.get(
        job.model, (job.instruction, options.up_to(SAMPLE), plan, *map(contents_of, tensors)), sampled
    )
    return replace(decode(samples, job.vae, edit), latent=samples)
