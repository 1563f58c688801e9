"""Step1X Measure, which computes the metrics that need no judge."""

from functools import lru_cache
from pathlib import Path
from typing import Any

import comfy.model_management
import folder_paths
from comfy_api.latest import io
from PIL import Image
from torch import Tensor

from ..engine.common.errors import Step1XError
from ..engine.common.notices import Notice, warn
from ..engine.common.options import CLIP_MODEL, DINO_MODEL
from ..engine.common.text_files import check_text
from ..engine.hub.catalogue import METRIC_MODELS, METRICS_FOLDER, OLD_WEIGHTS
from ..engine.imaging.sizing import is_same_shape
from ..engine.imaging.tensors import to_picture
from ..engine.pipeline.inputs import check_masks, pairs_of
from ..engine.scoring.judges.pretrained import Source
from ..engine.scoring.judges.registry import models_in
from ..engine.scoring.metrics.embeddings import Clip, Dino, cache_in
from ..engine.scoring.metrics.measure import METRICS, measure
from . import cards, inputs
from .common import SCORING, model_folders
from .editor.downloading import download_items
from .replaced_files import LoadedFiles, files_in

_NONE = "none"
_LABELS = {"drift": Notice("cards.drift"), "cast": Notice("cards.cast"), "changed": Notice("cards.changed")}
_REFERENCES = {"source": Notice("cards.source"), "target": Notice("cards.target")}
loaded_metrics = LoadedFiles()


def _sources(published: str) -> dict[str, Source]:
    return {Path(published).name: published, **models_in(model_folders(METRICS_FOLDER))}


def metric_model(kind: type, published: str, name: str) -> Any:
    if name not in (known := _sources(published)):
        raise Step1XError(Notice("scoring.no_such_metric_model", name=name[:100], metrics_folder=METRICS_FOLDER))
    if known[name] == published and not _is_cached(published):
        download_items(name, [METRIC_MODELS[published]], model_folders, (), "step1x download --metrics")
    if isinstance(source := _sources(published)[name], Path):
        loaded_metrics.add(name, files_in(source))
    return _loaded(kind, source, loaded_metrics.changes(name))


def _is_cached(repository: str) -> bool:
    """The commands have transformers download these models, into its own kind of cache."""
    from huggingface_hub import try_to_load_from_cache

    files = (try_to_load_from_cache(repository, name, _cache()) for name in ("model.safetensors", OLD_WEIGHTS))
    return any(isinstance(file, str) for file in files)


def _cache() -> Path:
    return cache_in(Path(folder_paths.models_dir))


@lru_cache(maxsize=2)
def _loaded(kind: type, source: Source, _changes: int) -> Any:
    """Load a metric model on the CPU. It is small, and on the GPU it would push part of Step1X-Edit out of VRAM."""
    return kind(source, cache=_cache(), offline=True)


def _model_input(name: str, published: str, metrics: str) -> io.Combo.Input:
    return io.Combo.Input(
        name,
        options=[_NONE, *_sources(published)],
        default=_NONE,
        optional=True,
        tooltip=f"The model used to measure {metrics}. Choose 'none' to skip this. "
        f"The benchmarks use {Path(published).name}, which is downloaded once you agree. "
        "Your own model folders in models/metrics are listed too.",
    )


def _masks(mask: Tensor | None, count: int) -> list[Image.Image | None]:
    masks = check_masks(mask, count)
    pictures = [None] if masks is None else [to_picture(each[..., None]) for each in masks]
    return [pictures[index % len(pictures)] for index in range(count)]


def _warn_if_stretched(edit: Image.Image, **references: Image.Image | None) -> None:
    """Warn when aspect ratios differ. It is not an error, because some benchmarked models only make square images."""
    for name, other in references.items():
        if other and not is_same_shape(other.size, edit.size):
            warn(Notice("scoring.stretched", edit=edit.size, reference=_REFERENCES[name], other=other.size))


class Step1XMeasure(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return io.Schema(
            node_id="Step1XMeasure",
            display_name="Step1X Measure",
            category=SCORING,
            description="Measures how close an edited image is to a reference image, and how far the edit shifted "
            "the original's position and colours. It needs no judge. The metrics include those of "
            "the HumanEdit and I2EBench benchmarks.",
            is_output_node=True,
            inputs=[
                inputs.source(),
                io.Image.Input(
                    "edited",
                    tooltip="The image after the edit. If you connect a batch, each image is measured separately.",
                ),
                io.Image.Input(
                    "target",
                    optional=True,
                    tooltip="An image of what the result should look like, to use as the reference. If you leave it "
                    "unconnected, the original is the reference.",
                ),
                io.Mask.Input(
                    "mask",
                    optional=True,
                    tooltip="A mask of the area that was meant to change. Only region_accuracy needs it.",
                ),
                io.String.Input(
                    "caption",
                    default="",
                    multiline=True,
                    optional=True,
                    placeholder="caption",
                    tooltip='Describe the result or style that you wanted, such as "a snowy forest". Do not type the '
                    "instruction here. Only clip_t and style need it.",
                ),
                _model_input("clip_model", CLIP_MODEL, "clip_i, clip_t and style"),
                _model_input("dino_model", DINO_MODEL, "dino"),
            ],
            outputs=[
                *(io.Float.Output(display_name=n, tooltip=text, is_output_list=True) for n, text in METRICS.items()),
                io.String.Output(
                    display_name="report",
                    tooltip="Every metric that could be measured with these inputs, as JSON text.",
                ),
            ],
        )

    @classmethod
    def fingerprint_inputs(cls, **_: Any) -> int:
        return loaded_metrics.changes()

    @classmethod
    def execute(
        cls,
        source: Tensor,
        edited: Tensor,
        target: Tensor | None = None,
        mask: Tensor | None = None,
        caption: str = "",
        clip_model: str = _NONE,
        dino_model: str = _NONE,
    ) -> io.NodeOutput:
        check_text(caption, Notice("scoring.caption"), may_be_empty=True)
        pairs = pairs_of(source, edited)
        targets = [None] * len(pairs) if target is None else [t for t, _ in pairs_of(target, edited, "target")]
        clip = None if clip_model == _NONE else metric_model(Clip, CLIP_MODEL, clip_model)
        dino = None if dino_model == _NONE else metric_model(Dino, DINO_MODEL, dino_model)
        rows, entries = [], []
        for (before, after), own_target, own_mask in zip(pairs, targets, _masks(mask, len(pairs)), strict=True):
            comfy.model_management.throw_exception_if_processing_interrupted()
            rows.append(measure(before, after, own_target, own_mask, caption, clip, dino))
            lines = [(_LABELS.get(name, name), f"{value:.4g}") for name, value in rows[-1].items()]
            entries.append(cards.entry("", after, lines=lines))
        reference = "source" if target is None else "target"
        report = cards.report_of(reference=reference, clip=clip_model, dino=dino_model)
        report["pictures"] = [{name: cards.finite(value) for name, value in row.items()} for row in rows]
        _warn_if_stretched(pairs[0][1], source=pairs[0][0], target=targets[0])  # a batch shares one size
        return io.NodeOutput(
            *(
                [cards.number_or_block(row.get(name), f"{name} was not measured. {meaning}") for row in rows]
                for name, meaning in METRICS.items()
            ),
            cards.as_text(report),
            ui=cards.shown(entries, Notice("cards.compared_with", reference=_REFERENCES[reference]), report),
        )
