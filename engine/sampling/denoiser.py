"""Call the model once for each step of our samplers, without waiting for the GPU.

ComfyUI gives the model its noise level as a tensor on the GPU. Reading that back, or checking a result for NaN, makes
Python wait until the GPU has finished, and then leaves the GPU idle until new work arrives. Our samplers know each
step's noise level, so they tell the model, and they look for NaN only after the first step and the last.
"""

from itertools import count
from typing import Any

from comfy.k_diffusion.sampling import sample_euler
from comfy_api.torch_helpers.torch_compile import COMPILE_KEY
from torch import Tensor

from ..dit.nan import check_finite
from ..dit.step import STEP_KEY, StepInfo

# Any other option, or wrapper, is another node's code between the sampler and the model.
_HARMLESS_OPTIONS = {"transformer_options", "to_load_options", "sampler_cfg_function", "disable_cfg1_optimization"}
_HARMLESS_OPTIONS |= {"torch_compile_kwargs"}


class Denoiser:
    """Use it for one run. `model` and `extra_args` are what ComfyUI passes to a sampling function."""

    def __init__(self, model: Any, sigmas: Tensor, extra_args: dict[str, Any]) -> None:
        self._model, self._extra_args = model, extra_args
        self._base = model.inner_model.inner_model
        is_direct = _reaches_the_model_unchanged(extra_args["model_options"])
        self._times = self._base.model_sampling.timestep(sigmas).float().tolist() if is_direct else None

    def __call__(self, index: int, x: Tensor, sigma: Tensor, **transformer_options: Any) -> Tensor:
        options = self._extra_args["model_options"]
        added = transformer_options | {STEP_KEY: StepInfo(index, self._times)}
        options = options | {"transformer_options": options["transformer_options"] | added}
        return self._model(x, sigma, **self._extra_args | {"model_options": options})

    def checked(self, result: Tensor) -> Tensor:
        """NaN from any step is still in the result."""
        check_finite(result, self._base.get_dtype_inference())
        return result


def exact_euler(model: Any, x: Tensor, sigmas: Tensor, extra_args: dict[str, Any], **progress: Any) -> Tensor:
    """A sampling function for ComfyUI's KSAMPLER: its own Euler sampler, which calls the model once for each step."""
    denoiser, steps = Denoiser(model, sigmas, extra_args), count()
    return denoiser.checked(sample_euler(lambda x, sigma: denoiser(next(steps), x, sigma), x, sigmas, **progress))


def _reaches_the_model_unchanged(options: dict[str, Any]) -> bool:
    kinds = options["transformer_options"].get("wrappers", {}).values()
    wrappers = {key for kind in kinds for key, functions in kind.items() if functions}
    return {key for key, value in options.items() if value} <= _HARMLESS_OPTIONS and wrappers <= {COMPILE_KEY}
