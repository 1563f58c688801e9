"""Step1X Load Release, which finds or downloads the three parts of a release, and loads them."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import partial, reduce
from pathlib import Path
from typing import Any

import comfy.model_management
import comfy.model_patcher
import comfy.sd
from comfy_api.latest import io

from ..engine.common.errors import Step1XError
from ..engine.common.notices import Notice, Words, note, sentences, warn
from ..engine.common.options import FORMAT_NAMES
from ..engine.hub.catalogue import BUNDLES
from ..engine.releases import BUILT_IN, RELEASES, Release
from ..model_loaders import miniature
from ..model_loaders.checkpoint import files_of, is_scaled, read_header
from ..model_loaders.dit import load_model
from ..model_loaders.encoder import load_encoder
from ..model_loaders.parts import ENCODER, PARTS
from ..model_loaders.quantization.machine import Machine
from ..model_loaders.quantization.precision import format_to_download
from ..model_loaders.quantization.report import report_of
from ..model_loaders.release.finding import Shelves, find_release
from ..model_loaders.vae import load_vae
from . import inputs
from .common import CATEGORY, folders_for
from .editor.downloading import download_if_agreed, planned
from .replaced_files import LoadedFiles

loaded_releases = LoadedFiles()


@dataclass(frozen=True, repr=False)
class LoadedRelease:
    model: comfy.model_patcher.ModelPatcher
    clip: comfy.sd.CLIP
    vae: comfy.sd.VAE

    def ui(self) -> dict[str, Any]:
        return {"step1x_precision": [report_of(patcher).as_json() for patcher in (self.model, self.clip.patcher)]}


class Step1XLoadRelease(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return io.Schema(
            node_id="Step1XLoadRelease",
            display_name="Step1X Load Release",
            category=CATEGORY,
            description="Loads the model, the text encoder and the VAE of one version of Step1X-Edit. It uses the "
            "files that you already have. If any are missing, it asks before it downloads them.",
            has_intermediate_output=True,
            inputs=[
                io.Combo.Input(
                    "release",
                    options=[*BUNDLES, *BUILT_IN],
                    default=next(iter(BUNDLES)),
                    tooltip="The version of Step1X-Edit. v1.1 can share its encoder with Qwen-Image, and v1.2 has its "
                    "own. 'mini' and 'mini-scenes' are tiny test models that need no download.",
                ),
                inputs.precision(
                    "The number format for the weights. 'auto' chooses one for your GPU and tells you which. "
                    "With 'int8' or 'fp8', and when 'auto' chooses one of them, a download takes about half the "
                    "disk space."
                ),
            ],
            outputs=[
                io.Model.Output(tooltip="The diffusion model. Connect it to Step1X Edit Image, or to a LoRA node."),
                io.Clip.Output(tooltip="The text encoder. Connect it to clip on Step1X Edit Image."),
                io.Vae.Output(tooltip="The VAE. Connect it to vae on Step1X Edit Image."),
            ],
        )

    @classmethod
    def fingerprint_inputs(cls, release: str | None, **_: Any) -> int:
        return loaded_releases.changes(release)

    @classmethod
    def execute(cls, release: str, precision: str) -> io.NodeOutput:
        loaded = load_release(RELEASES[release], precision)
        return io.NodeOutput(loaded.model, loaded.clip, loaded.vae, ui=loaded.ui())


def shelves_for(precision: str) -> Shelves:
    machine = Machine.here(comfy.model_management.get_torch_device())
    return Shelves(folders_for, format_to_download(precision, machine), machine.holds_fp8)


def load_release(release: Release, precision: str, given: Mapping[str, Path] | None = None) -> LoadedRelease:
    """`given` has the files of any parts that need not be searched for."""
    if release.built_in:
        model, clip = load_model(release.built_in.model_file, precision), miniature.load_mini_encoder(precision)
        note(Notice("releases.test_model"))
        report_of(model).tell()
        return LoadedRelease(model, clip, load_vae(release.built_in.codec_file))
    paths = _files(release, precision, [part for part in PARTS if part not in (given or {})])
    paths |= given or {}
    loaded_releases.add(release.name, (file for part in PARTS for file in files_of(paths[part], PARTS[part].component)))
    model = load_model(paths["model"], precision)
    # An 8-bit encoder is what was asked for, even if it is in the other 8-bit format.
    is_kept = precision in FORMAT_NAMES and is_scaled(read_header(files_of(paths["encoder"], ENCODER.component)[0]))
    clip = load_encoder(paths["encoder"], "auto" if is_kept else precision)
    report_of(model).tell()
    encoder = report_of(clip.patcher)
    warn(*encoder.warnings)
    note(Notice("releases.other_parts", encoder=paths["encoder"].name, stored=encoder.stored, vae=paths["vae"].name))
    return LoadedRelease(model, clip, load_vae(paths["vae"]))


def _files(release: Release, precision: str, parts: Collection[str]) -> dict[str, Path]:
    shelves = shelves_for(precision)
    found, passed_over = find_release(release, shelves)
    if missing := [part for part in parts if part not in found]:
        from ..model_loaders.release.fetching import plan_download  # imported late, so that ComfyUI starts faster

        title = f"Step1X-Edit {release.name}"
        try:
            plan = planned(title, partial(plan_download, release, missing, shelves))
        except Step1XError as error:
            lacking = Notice("releases.not_found", parts=_any_of(missing), release=release.name)
            raise Step1XError(sentences(lacking, *passed_over, error)) from None
        command = f"step1x download {release.name} --precision {precision}"
        prompts, notes = BUNDLES[release.name].published_texts, [*passed_over, *plan.warnings]
        download_if_agreed(title, plan.deliveries, prompts, command, notes)
        found, passed_over = find_release(release, shelves)
    if missing := [part for part in parts if part not in found]:
        lacking = Notice("releases.still_not_found", parts=_any_of(missing), release=release.name)
        raise Step1XError(sentences(lacking, *(passed_over or [Notice("releases.files_changed")])))
    return {part: found[part].path for part in parts}


def _any_of(parts: Collection[str]) -> Words:
    titles = (PARTS[part].title for part in parts)
    return reduce(lambda first, second: Notice("releases.either", first=first, second=second), titles)
