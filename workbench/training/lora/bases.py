"""Identifies the models that a training is based on, so that it never resumes on others."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import comfy.model_patcher
import comfy.sd
from torch import Tensor

from ....engine.common.hashes import short_hash
from ....engine.encoder.read_prompts import qwen_of
from ....model_loaders.fingerprints import checkpoint_fingerprint
from ....model_loaders.parts import PARTS

Parts = tuple[comfy.model_patcher.ModelPatcher, comfy.sd.CLIP, comfy.sd.VAE]
_SAMPLED = 256


def identities_of(parts: Parts) -> dict[str, str]:
    """Each model is identified by one small tensor, which does not depend on its file name or precision."""
    model, clip, vae = parts
    telling = {"model": model.model.diffusion_model.final_layer.linear.bias, "encoder": qwen_of(clip).model.norm.weight}
    telling["vae"] = min(vae.first_stage_model.state_dict().items())[1]
    return {name: short_hash(_bytes_of(tensor)) for name, tensor in telling.items()}


def weights_under(parts: Parts) -> dict[str, str]:
    """Hashes the files and the LoRAs. A file's key has its name, so a quantised copy can still take its place."""
    model, clip, vae = parts
    found = {}
    for (part, kind), patcher in zip(PARTS.items(), (model, clip.patcher, vae.patcher), strict=True):
        _, arguments, *_ = patcher.cached_patcher_init or (None, ())
        if arguments and isinstance(arguments[0], str | Path) and (path := Path(arguments[0])).exists():
            found[f"{part} file {path.name}"] = checkpoint_fingerprint(path, kind.component)
    patches = (patch[1] for _, own in sorted(model.patches.items()) for patch in own)
    samples = (_bytes_of(tensor.flatten()[:_SAMPLED]) for patch in patches for tensor in _tensors_in(patch))
    return found | {"the hash of the weights of the LoRAs on the model": short_hash(*samples)}


def _tensors_in(patch: Any) -> Iterator[Tensor]:
    """ComfyUI's patch is an adapter with `weights`, or tensors in nested tuples."""
    if isinstance(patch, Tensor):
        yield patch
    elif isinstance(held := getattr(patch, "weights", patch), tuple | list):
        for each in held:
            yield from _tensors_in(each)


def _bytes_of(tensor: Tensor) -> bytes:
    return tensor.detach().cpu().bfloat16().float().numpy().tobytes()
