"""Measure speed and memory, on synthetic weights and the miniature. docs/performance.md explains the figures."""

import argparse
import json
import os
import platform
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import torch

from step1x_edit import atomic
from step1x_edit.client.embed import use_comfyui
from step1x_edit.client.install import PACK


def figures(quick: bool) -> Iterator[dict[str, Any]]:
    import comfy.utils
    from bench import endurance, exact, fp8_error, presets, restoring, start_up, traced, training

    comfy.utils.set_progress_bar_enabled(False)
    device = torch.cuda.get_device_name() if torch.cuda.is_available() else f"CPU, {os.cpu_count()} cores"
    yield {"device": device, "platform": platform.platform(), "torch": torch.__version__}
    yield {"start_up": start_up.measure()}
    dit = exact.dit_speedup(512, rounds=6 if quick else 14)
    yield {"exact_speedup": dit["speedup"], "exact": dit}
    encoder = exact.encoder_speedup(rounds=3 if quick else 7)
    yield {"encoder_speedup": encoder["speedup"], "encoder": encoder}

    speeds = presets.measure()
    fast, masked = speeds["fast"], speeds["masked"]
    yield {"fast_speedup": fast["speedup"], "fast_psnr": fast["psnr"], "fast_wall_speedup": fast["wall"]}
    yield {"masked_speedup": masked["speedup"], "masked_wall_speedup": masked["wall"], "presets": speeds}
    yield {"fp8_error": fp8_error.measure()}
    yield {"restore": {"6 MP": restoring.measure((3000, 2000)), "24 MP": restoring.measure((6000, 4000))}}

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


def full_size_figures(quick: bool, folder: Path) -> Iterator[dict[str, Any]]:
    from bench import full_size

    has_card = torch.cuda.is_available()
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder) as name:
        yield {"full_size_files_gb": full_size.write_files(Path(name), ("fp8", "bf16") if has_card else ("fp8",))}
        if has_card:
            yield {
                "gpu": full_size.on_the_card(Path(name), (1024,), (6,))
                if quick
                else full_size.on_the_card(Path(name), (512, 768, 1024))
            }
        if not quick:
            yield {"full_size_anonymous_memory": full_size.host_memory(Path(name))}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="fewer rounds, and without a GPU no full-size files")
    parser.add_argument("--full-size-only", action="store_true", help="only the edits on full-size files")
    parser.add_argument("--json", type=Path, metavar="FILE")
    parser.add_argument("--scratch", type=Path, default=PACK / "output", help="for 21 GB of files; 45 GB with a GPU")
    args = parser.parse_args()
    use_comfyui(["--disable-cuda-malloc"] if torch.cuda.is_available() else ["--cpu"])

    parts = [] if args.full_size_only else [figures(args.quick)]
    if torch.cuda.is_available() or not args.quick:
        parts.append(full_size_figures(args.quick, args.scratch))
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
