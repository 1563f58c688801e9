"""Measure speed and memory, on synthetic weights and the miniature. docs/measurements.md explains the figures."""

import argparse
import json
import os
import platform
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import torch
from embed import use_comfyui

from step1x_edit.engine.common import atomic
from step1x_edit.workbench.client.install import PACK


def _ratio(name: str, timed: dict[str, Any]) -> dict[str, Any]:
    beside = {f"{name}_speedup_{key}": timed[key] for key in ("median", "spread")}
    return {f"{name}_speedup": timed["speedup"], **beside, name: timed}


def figures(quick: bool) -> Iterator[dict[str, Any]]:
    import comfy.utils
    from bench import (
        detail,
        endurance,
        exact,
        host_syncs,
        peer,
        presets,
        quantization_error,
        restoring,
        shoot,
        start_up,
        traced,
        training,
    )

    comfy.utils.set_progress_bar_enabled(False)
    device = torch.cuda.get_device_name() if torch.cuda.is_available() else f"CPU, {os.cpu_count()} cores"
    yield {"device": device, "platform": platform.platform(), "torch": torch.__version__}
    yield {"start_up": start_up.measure()}
    yield _ratio("exact", exact.dit_speedup(512, rounds=6 if quick else 14))
    yield _ratio("peer", peer.peer_speedup(512, rounds=6 if quick else 14))
    yield _ratio("encoder", exact.encoder_speedup(rounds=3 if quick else 7))
    yield {"host_syncs_per_step": host_syncs.per_step()}

    speeds = presets.measure()
    fast, masked = speeds["fast"], speeds["masked"]
    yield {"fast_speedup": fast["speedup"], "fast_psnr": fast["psnr"], "fast_wall_speedup": fast["wall"]}
    yield {"masked_speedup": masked["speedup"], "masked_wall_speedup": masked["wall"], "presets": speeds}
    for name, each in (("fast", fast), ("masked", masked)):
        yield {f"{name}_wall_speedup_{key}": each[f"wall_{key}"] for key in ("median", "spread")}
    yield from turbo_figures()
    yield {"fp8_error": quantization_error.measure()}
    errors = {name: quantization_error.layer_errors(name) for name in ("int8", "fp8")}
    yield {"int8_error": max(errors["int8"].values()), "fp8_layer_error": max(errors["fp8"].values())}
    yield {"layer_errors": errors}
    yield {"restore": restoring.measure()}
    yield {"detail": detail.measure(detail.sample_photos(), 256)}
    yield {"temp_folder": {photos: shoot.measure(photos) for photos in ((30,) if quick else (30, 300))}}

    yield {"endurance": endurance.measure()}
    yield {"estimated_training_gb": {size: training.step_gb(size) for size in (512, 1024)}}

    trace = traced.Trace()
    yield {"weights_per_step": trace.weights_per_step()}
    sizes = (512, 768, 1024)
    yield {"estimated_activation_gb": {size: trace.pass_bytes(size) / 2**30 for size in sizes}}
    yield {
        "estimated_gb_moved_per_step": {
            f"{precision}, {cap} GB": {name: size / 2**30 for name, size in traced.bytes_moved(precision, cap).items()}
            for precision in ("fp8", "bf16")
            for cap in traced.CAPS_GB
        }
    }


def turbo_figures() -> Iterator[dict[str, Any]]:
    import comfy.utils
    from bench import turbo

    comfy.utils.set_progress_bar_enabled(False)
    yield turbo.measure()


def full_size_figures(quick: bool, folder: Path) -> Iterator[dict[str, Any]]:
    from bench import full_size, traced

    has_card = torch.cuda.is_available()
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder) as name:
        models, rows = Path(name), []
        files = full_size.write_shared_files(models)
        for precision in ("int8", "bf16", *["fp8"] * (not quick)) if has_card else ("int8",):
            files |= full_size.write_model(models, precision)
            yield {"full_size_files_gb": files}
            if has_card:
                caps = () if precision != "int8" else (6,) if quick else traced.CAPS_GB
                rows += full_size.on_the_card(models, precision, (1024,) if quick else (512, 768, 1024), caps)
                yield {"gpu": rows} | full_size.gpu_headlines(rows)
            else:
                yield {"full_size_anonymous_memory": full_size.on_the_cpu(models)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="fewer rounds, and without a GPU no full-size files")
    parser.add_argument("--full-size-only", action="store_true", help="only the edits on full-size files")
    parser.add_argument("--turbo-only", action="store_true", help="only turbo and the other speeds on mini-scenes")
    parser.add_argument("--json", type=Path, metavar="FILE")
    parser.add_argument("--scratch", type=Path, default=PACK / "output", help="for 21 GB of files; 33 GB with a GPU")
    args = parser.parse_args()
    use_comfyui(["--disable-cuda-malloc"] if torch.cuda.is_available() else ["--cpu"])

    parts = [] if args.full_size_only else [figures(args.quick)]
    if torch.cuda.is_available() or args.full_size_only or not args.quick:
        parts.append(full_size_figures(args.quick, args.scratch))
    parts = [turbo_figures()] if args.turbo_only else parts
    results: dict[str, Any] = {}
    with torch.no_grad():
        for figure in (figure for part in parts for figure in part):
            results |= json.loads(json.dumps(figure), parse_float=lambda text: round(float(text), 4))
            for key in figure:
                print(f"{key}: {json.dumps(results[key])}", flush=True)
            if args.json:
                atomic.write_bytes(args.json, json.dumps(results, indent=1).encode())


if __name__ == "__main__":
    main()
