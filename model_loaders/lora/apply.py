"""Apply a LoRA file to the model, and warn about any layers that do not apply. ComfyUI itself only logs those."""

import math
import re
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import comfy.lora
import comfy.lora_convert
import comfy.model_patcher
import comfy.utils
import torch

from ...engine.common.errors import Step1XError
from ...engine.common.notices import Notice, sentences, warn
from ...engine.dit.comfy_model import step1x_model
from ...engine.releases import RELEASES
from ..checkpoint import SUFFIXES, describe, read_header
from ..marks import RELEASE_KEY
from ..weights import Weights
from .names import is_adapter, is_for_the_encoder, layer_of, other_names, plain_name, seems_made_for
from .peft_config import alphas_for, warn_if_config_is_missing

Target = str | tuple[Any, ...]
"""What a patch changes, in ComfyUI's form: a weight's key, or a tuple of the key and the rows to change."""

_PEFT_ADAPTER_NAME = re.compile(r"(?<=\.lora_[AB])\.[^.]+(?=\.weight$)")


@dataclass
class Match:
    """Which layers of a LoRA file fit the model. Layers are listed under the names that the file uses."""

    patches: dict[Target, Any] = field(default_factory=dict)
    applied: list[str] = field(default_factory=list)
    left_out: dict[str, Notice] = field(default_factory=dict)
    """The layers that cannot be applied, each with the reason."""
    unused_parts: list[str] = field(default_factory=list)
    """Tensors that ComfyUI ignores although their layer is applied, such as the magnitudes of PEFT's DoRA."""


def load_lora(
    model: comfy.model_patcher.ModelPatcher, file: Path, strength: float = 1.0
) -> comfy.model_patcher.ModelPatcher:
    """Return a clone of `model` with the LoRA applied."""
    tensors, metadata = _read(file)
    match = _match(model, _with_peft_scale(tensors, file, metadata), _any_trainers_names(model))
    _check_match(file.name, tensors, match)
    warn_if_config_is_missing(file, metadata, tensors)
    trained_on, release = metadata.get(RELEASE_KEY), step1x_model(model).release.name
    if trained_on in RELEASES and trained_on != release:
        warn(Notice("loras.other_release", name=file.name, trained_on=trained_on, release=release))
    tuned = model.clone()
    if strength:
        tuned.add_patches(match.patches, strength)
    if metadata:
        tuned.set_attachments("lora_metadata", metadata)  # as the stock loader does, for nodes that read it
    return tuned


def is_applied(model: comfy.model_patcher.ModelPatcher, file: Path) -> bool:
    """Whether the model's patches hold this file's values, and not those of an earlier file of the same name."""
    patches = (patch for own in model.patches.values() for _, patch, *_ in own)
    held = [
        each for patch in patches for each in (patch[1] if isinstance(patch, tuple) else getattr(patch, "weights", ()))
    ]
    matrices = {key: tensor for key, tensor in _read(file)[0].items() if tensor.ndim > 1}
    # Some trainers never change the down matrices.
    trained = [tensor for key, tensor in matrices.items() if not re.search("lora_down|lora_A", key)]
    return any(
        isinstance(each, torch.Tensor) and each.dtype == tensor.dtype and torch.equal(each, tensor)
        for tensor in trained
        for each in held
    )


def check_stock_lora(model: comfy.model_patcher.ModelPatcher, file: Path, has_clip: bool = False) -> None:
    """Check a file that a stock LoRA node applied. Raise an error if none of it applied, and warn if only some did.

    `has_clip` says whether a CLIP was connected to that node.
    """
    tensors, metadata = _read(file)
    if has_clip:  # the node applied the text encoder's layers to the CLIP
        tensors = {key: tensor for key, tensor in tensors.items() if not is_for_the_encoder(key)}
        if not tensors:
            return
    stock = _match(model, tensors, comfy.lora.model_lora_keys_unet(model.model, {}).get)
    scaled = _with_peft_scale(tensors, file, metadata)
    ours = _match(model, scaled, _any_trainers_names(model))
    if len(ours.applied) > len(stock.applied):
        total = len(stock.applied) + len(stock.left_out)
        fault = Notice("loras.stock_knows_few", count=len(stock.applied), total=total, name=file.name)
        if not stock.applied:
            raise Step1XError(fault)
        warn(fault)
        return
    _check_match(file.name, tensors, stock)
    if len(scaled) > len(tensors):
        warn(Notice("loras.stock_ignores_alpha", name=file.name))


def _read(file: Path) -> tuple[Weights, dict[str, str]]:
    if file.suffix.lower() in SUFFIXES:
        read_header(file)
    tensors, metadata = comfy.utils.load_torch_file(str(file), safe_load=True, return_metadata=True)
    return comfy.lora_convert.convert_lora(tensors), metadata or {}


def _with_peft_scale(tensors: Weights, file: Path, metadata: dict[str, str]) -> Weights:
    """Remove PEFT's adapter name from the keys, and add an alpha tensor to each layer whose alpha is not its rank."""
    tensors = {_PEFT_ADAPTER_NAME.sub("", key): tensor for key, tensor in tensors.items()}
    ranks = {layer_of(key): len(tensor) for key, tensor in tensors.items() if key.endswith(".lora_A.weight")}
    alphas = alphas_for(file, metadata, ranks).items()
    return {f"{layer}.alpha": torch.tensor(alpha) for layer, alpha in alphas if alpha != ranks[layer]} | tensors


def _any_trainers_names(model: comfy.model_patcher.ModelPatcher) -> Callable[[str], Target | None]:
    base = step1x_model(model)
    targets = {plain_name(name): target for name, target in comfy.lora.model_lora_keys_unet(base, {}).items()}
    for layer, _ in base.diffusion_model.named_modules():
        targets |= {plain_name(name): f"diffusion_model.{layer}.weight" for name in other_names(layer)}
    return lambda layer: targets.get(plain_name(layer))


def _match(
    model: comfy.model_patcher.ModelPatcher, tensors: Weights, target_of: Callable[[str], Target | None]
) -> Match:
    layers: dict[str, Weights] = defaultdict(dict)
    for key, tensor in tensors.items():
        layers[layer_of(key)][key] = tensor
    shapes, match = _shapes(model), Match()
    for layer, parts in layers.items():
        target = target_of(layer)
        if target is None or _key_of(target) not in shapes:
            is_encoder = is_for_the_encoder(layer)
            match.left_out[layer] = Notice("loras.for_encoder") if is_encoder else Notice("loras.unknown_layer")
            continue
        try:
            patches = comfy.lora.load_lora(parts, {layer: target}, log_missing=False)
        except KeyError:
            patches = {}
        if not patches:
            match.left_out[layer] = Notice("loras.unusable_layer")
        elif not all(_fits(patch, place, shapes) for place, patch in patches.items()):
            match.left_out[layer] = Notice("loras.other_size")
        else:
            match.patches |= patches
            match.applied.append(layer)
            match.unused_parts += _unused(parts, patches.get(target))
    return match


def _shapes(model: comfy.model_patcher.ModelPatcher) -> dict[str, tuple[int, ...]]:
    """Return each weight's shape. Linear layers report their own, as GGUF and 4-bit weights are stored reshaped."""
    layers = ((name, layer) for name, layer in model.model.named_modules() if hasattr(layer, "in_features"))
    stored = {key: tuple(tensor.shape) for key, tensor in model.model.state_dict().items()}
    return stored | {f"{name}.weight": (layer.out_features, layer.in_features) for name, layer in layers}


def _key_of(target: Target) -> str:
    return target if isinstance(target, str) else str(target[0])


def _unused(parts: Weights, patch: Any) -> list[str]:
    used = getattr(patch, "loaded_keys", parts)
    return [key for key in parts if key not in used]


def _fits(patch: Any, target: Target, shapes: dict[str, tuple[int, ...]]) -> bool:
    if _key_of(target) not in shapes:
        return False
    wanted = list(shapes[_key_of(target)])
    if not isinstance(target, str) and target[1] is not None:
        dimension, _, length = target[1]
        wanted[dimension] = length
    return _shape_of(patch) in (None, tuple(wanted))


def _shape_of(patch: Any) -> tuple[int, ...] | None:
    """Return the shape of the update that a patch makes, or None for the rare kinds whose tensors do not show it."""
    if isinstance(patch, tuple):  # a plain difference
        return tuple(patch[1][0].shape)
    if patch.name in ("lora", "loha"):
        up, down = patch.weights[:2]
        return (len(up), math.prod(down.shape[1:])) if up.shape[1:2] == down.shape[:1] else ()
    # LoKr is a Kronecker product. Each of its two factors is stored either whole or as a product of two matrices.
    if patch.name == "lokr":
        first, second, _, first_up, first_down, second_up, second_down = patch.weights[:7]
        sides = [
            (len(up), down.shape[1]) if whole is None else whole.shape
            for whole, up, down in ((first, first_up, first_down), (second, second_up, second_down))
        ]
        return sides[0][0] * sides[1][0], sides[0][1] * sides[1][1]
    return None


def _check_match(name: str, tensors: Weights, match: Match) -> None:
    if not is_adapter(tensors):
        raise Step1XError(Notice("loras.not_a_lora", name=name, kind=describe(tensors)))
    if match.left_out:
        layer, reason = next(iter(match.left_out.items()))
        applied, made_for = len(match.applied), seems_made_for(match.left_out)
        details = sentences(
            Notice("loras.example", layer=layer[:200], reason=reason),
            made_for and Notice("loras.seems_for", model=made_for),
        )
        if not applied:
            raise Step1XError(Notice("loras.nothing_fits", name=name, details=details))
        total = applied + len(match.left_out)
        warn(Notice("loras.partly_applied", count=applied, total=total, name=name, details=details))
    if unused := match.unused_parts:
        warn(Notice("loras.unused_tensors", count=len(unused), total=len(tensors), name=name, tensor=unused[0][:200]))
