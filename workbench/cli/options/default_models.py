"""Chooses the model, the encoder and the VAE when the user names none."""

import argparse
from functools import partial
from pathlib import Path

from ....engine.common.errors import Step1XError
from ....engine.common.options import FORMAT_NAMES
from ....engine.hub.catalogue import BUNDLES, QWEN_FP8, converted_name
from ....engine.releases import BUILT_IN, RELEASES, V1_1
from ....model_loaders.release.finding import Shelves, find_any_release, find_release
from ...client.install import model_folders, models_folder


def names_of(release: str, part: str) -> list[str]:
    """Returns the names that a download gives this part: the published one, and then the converted ones."""
    item = getattr(BUNDLES[release], part)
    return [item.name, *(converted_name(item, part, each) for each in FORMAT_NAMES if part != "vae")]


USUAL_NAMES = {
    "model": [*(b.model.name for b in BUNDLES.values()), *(n for r in BUNDLES for n in names_of(r, "model")[1:])],
    "encoder": [
        BUNDLES["v1.1"].encoder.name,
        "Qwen2.5-VL-7B-Instruct",
        QWEN_FP8.name,
        *names_of("v1.1", "encoder")[1:],
    ],
    "vae": ["ae.safetensors", BUNDLES["v1.1"].vae.name],
}


def found_files(args: argparse.Namespace, chosen: dict[str, str | None]) -> tuple[dict[str, Path], bool]:
    """Returns the files that Step1X Load Release would take for the parts that were not chosen.

    Also returns whether the encoder among them is the model's own fine-tuned one.
    """
    if all(chosen.values()) or chosen["model"] in BUILT_IN:
        return {}, False
    weight_format = args.precision if args.precision in FORMAT_NAMES else None
    shelves = Shelves(partial(model_folders, models_folder(args.models_dir)), weight_format)
    release, found = (V1_1, find_release(V1_1, shelves)[0]) if chosen["model"] else find_any_release(shelves)
    spare = {part: each.path for part, each in found.items() if not chosen[part]}
    return spare, release.tuned_encoder and "encoder" in spare


def default_name(part: str, model: str | None, spare: str | None, known: list[str]) -> str:
    """Chooses among the names that the server knows. `spare` is taken if none of them is a usual one."""
    # The miniature and diffusers folders have all three parts under one name.
    with_model = [model, *_tuned_with(model, part)] if model else []
    for candidate in filter(None, [*with_model, *USUAL_NAMES[part], spare]):
        for name in sorted(known, key=len):
            if candidate in (name, name.rpartition("/")[2]):
                return name
    try_mini = ", or try the test model with --model mini" if part == "model" else ""
    raise Step1XError(
        f"No {part} was found in ComfyUI's model folders. Run `step1x download`, name one with --{part}{try_mini}."
    )


def _tuned_with(model: str, part: str) -> list[str]:
    """Returns the names of a release's own encoder, if `model` was downloaded for a release that has one."""
    own = (name for name in BUNDLES if RELEASES[name].tuned_encoder and model in names_of(name, "model"))
    return [name for release in own for name in names_of(release, part)]
