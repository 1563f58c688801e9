"""`step1x doctor --trial`: runs a small edit with the user's models and device, in each precision that fits."""

import argparse
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import PureWindowsPath
from typing import Any

import numpy as np
import safetensors.numpy
from PIL import Image

from ....engine.common.errors import Step1XError
from ....engine.common.notices import note
from ....engine.common.options import FORMAT_NAMES, EditOptions
from ....engine.imaging import trial_scene
from ....engine.imaging.files import from_png
from ....engine.scoring.metrics.pixels import psnr
from ....model_loaders.quantization.ram import ram_holds
from ...api.models import LOADERS
from ...api.options import ModelOptions, edit_options
from ...api.session import Session
from ...client.api import Graph, Listener, Result
from ...client.exchange import exchange
from ...client.graphs import Request, edit_graph
from ...client.metering import Meter, ram_gauge, vram_gauge
from ...client.progress import showing

SIZE, STEPS = 512, 8
"""The smallest size that the publisher supports, and enough steps for a recognisable image."""
_MOST_EXACT_FIRST = ("fp32", "fp16", "bf16", *FORMAT_NAMES)
_BEST_PSNR = 99.0  # reported for identical images, because JSON has no infinity


@dataclass
class Attempt:
    row: dict[str, Any]
    """What the report says about this precision."""
    loaded: dict[str, Any] = field(default_factory=dict)
    """The model loader's `PrecisionReport`. It is empty if the model did not load."""
    files: dict[str, str] = field(default_factory=dict)
    picture: Image.Image | None = None
    latent: np.ndarray | None = None


def run_trial(args: argparse.Namespace, machine: dict[str, Any]) -> dict[str, Any]:
    """`args` names the models. `machine` is the server's reply to `MACHINE_ROUTE`."""
    # Restoring would hide a bad image.
    settings = edit_options(vars(args) | {"steps": args.steps or STEPS, "size": args.size or SIZE, "restore": "off"})
    auto = _attempt(args, "auto", settings, machine)
    attempts, skipped = {"auto": auto}, {}
    for precision in (*FORMAT_NAMES, "bf16", "fp32") if auto.loaded else ():
        if precision == auto.loaded["stored"] == auto.loaded["multiplied"]:  # auto has already run in this precision
            attempts[precision] = attempts.pop("auto")
            auto.row["precision"] = precision
        elif reason := why_not(precision, auto.loaded, machine):
            skipped[precision] = reason
        else:
            attempts[precision] = _attempt(args, precision, settings, machine)
    in_order = sorted(attempts.values(), key=lambda each: inexactness(each.row))
    sound = [each for each in in_order if each.row["keeps_layout"]]
    for each in in_order:
        each.row |= _distance(each, sound[0]) if sound else {}
    return {
        "files": auto.files,
        "settings": {"size": settings.size, "steps": settings.steps, "cfg": settings.cfg},
        "auto": auto.row["precision"],
        "most_exact": sound[0].row["precision"] if sound else None,
        "precisions": [each.row for each in in_order],
        "skipped": skipped,
    }


def inexactness(row: dict[str, Any]) -> list[int]:
    """A sort key that puts the most exact first.

    It uses the types that were really stored and multiplied on this machine, which can differ from the precision that
    was asked for.
    """
    kinds = (row["stored"], row["multiplied"])
    places = (_MOST_EXACT_FIRST.index(kind) if kind in _MOST_EXACT_FIRST else len(_MOST_EXACT_FIRST) for kind in kinds)
    return sorted(places, reverse=True)


def why_not(precision: str, loaded: dict[str, Any], machine: dict[str, Any]) -> str | None:
    """Returns the reason to skip a precision, or None if it should be tried."""
    in_file, is_format = loaded["quantised_in_file"], precision in FORMAT_NAMES
    if precision == "fp8" and not machine["holds_fp8"]:
        return "this device has no fp8 type"
    if precision == "bf16" and not machine["has_bf16"]:
        return "this GPU has no fast bf16"
    if in_file:
        return f"the file is already {in_file}" if is_format and precision != in_file else None
    if precision != "bf16" and not ram_holds(loaded["parameters"] * (1 if is_format else 4), machine["ram_bytes"]):
        remedy = f"; try a file from `step1x quantize --format {precision}`" * is_format
        return f"the converted model would not fit in RAM{remedy}"
    return None


def _attempt(args: argparse.Namespace, precision: str, settings: EditOptions, machine: dict[str, Any]) -> Attempt:
    """Runs the edit in one precision.

    Each attempt starts a new server, so that its memory peaks are measured separately and running out of memory ends
    only this attempt.
    """
    note(f"Trying precision {precision}...")
    row: dict[str, Any] = dict.fromkeys(("stored", "multiplied", "seconds_per_step", "peak_vram_gb", "peak_ram_gb"))
    row |= dict.fromkeys(("psnr_db", "latent_error", "finite", "layout_score", "keeps_layout", "error"))
    attempt, source = Attempt({"precision": precision} | row), trial_scene.scene()

    with Session(ModelOptions.of(vars(args))) as session:
        server, names = session.connect()
        attempt.files = {part: PureWindowsPath(getattr(names, part)).name for part in LOADERS}
        has_gpu = machine["card_bytes"] is not None
        meter = Meter({"ram": ram_gauge(server)} | ({"vram": vram_gauge(server)} if has_gpu else {}))

        def recipe(request: Request, image: str, mask: str | None) -> Graph:
            graph = edit_graph(names, request, image, mask)
            # The encoder stays as it is, so that only the model differs.
            graph["model"]["inputs"]["precision"] = precision
            return graph

        try:
            request = Request(np.asarray(source), trial_scene.INSTRUCTION, settings, with_latent=True)
            files = exchange(server, request, recipe, partial(_watching, meter)).files
        except Step1XError as error:
            attempt.row |= {"error": str(error), "finite": False if "returned NaN" in str(error) else None}
        else:
            attempt.picture = from_png(files["result"])
            attempt.latent = safetensors.numpy.load(files["latent"])["latent_tensor"]
            score = trial_scene.layout_score(source, attempt.picture)
            attempt.row |= {
                "seconds_per_step": round(meter.seconds_per_step(settings.steps), 3),
                "finite": bool(np.isfinite(attempt.latent).all()),
                "layout_score": round(score, 2),
                "keeps_layout": score >= trial_scene.KEEPS_LAYOUT,
            }
    attempt.loaded = meter.outputs.get("model", {}).get("step1x_precision", [{}])[0]
    attempt.row |= {key: attempt.loaded.get(key) for key in ("stored", "multiplied")}
    attempt.row |= {f"peak_{gauge}_gb": round(meter.peak_gb(gauge), 1) for gauge in meter.gauges}
    warnings = Result(meter.outputs).warnings
    attempt.row["warnings"] = list(dict.fromkeys(warnings))
    return attempt


@contextmanager
def _watching(meter: Meter, graph: Graph) -> Iterator[Listener]:
    with showing(graph) as show, meter.watching(show) as listener:
        yield listener


def _distance(attempt: Attempt, exact: Attempt) -> dict[str, float]:
    if not (attempt.picture and exact.picture) or attempt.latent is None or exact.latent is None:
        return {}
    return {
        "psnr_db": round(min(psnr(attempt.picture, exact.picture), _BEST_PSNR), 1),
        "latent_error": round(float(np.linalg.norm(attempt.latent - exact.latent) / np.linalg.norm(exact.latent)), 4),
    }
