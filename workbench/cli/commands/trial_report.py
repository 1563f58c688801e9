"""The self-test's conclusions, and its report as text or as JSON that is safe to paste in public."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from ....engine.releases import V1_1

# The least PSNR against the most exact image. Others have measured 34 dB for 8-bit weights and 22 dB for 4-bit.
_NEAR_ENOUGH_DB = 25.0
_AS_FAST = 1.1
_SLOW_EDIT_SECONDS = 120
# Matches a path from its root to the last separator before the file name. Folder names may contain spaces, so this
# sometimes also removes a few words after a path. That is safer than leaving part of a path in the report.
_FOLDERS = re.compile(
    r"(?<![\w:/.>])(?:[A-Za-z]:(?=[\\/])|~?(?=/)|(?=\\\\))(?:(?!\.(?:safetensors|sft|json|png|py|txt)\b).)*[\\/]"
)


def best_precision(trial: dict[str, Any]) -> dict[str, Any] | None:
    """Returns the row of the fastest precision that gave a good image. `auto` wins if it is nearly as fast."""
    sound = [row for row in trial["precisions"] if row["keeps_layout"] and row["psnr_db"] >= _NEAR_ENOUGH_DB]
    return min(
        sound,
        key=lambda row: row["seconds_per_step"] / (_AS_FAST if row["precision"] == trial["auto"] else 1),
        default=None,
    )


def settings_to_use(trial: dict[str, Any]) -> list[str]:
    """Returns advice based on the self-test's timings. It is only meaningful for a real release, not the miniature."""
    best = best_precision(trial)
    if best is None:
        return []
    name = "auto" if best["precision"] == trial["auto"] else best["precision"]
    lines = [f"Use precision {name}: it was the fastest, or nearly so, of those that gave a good image."]
    work = _pass_work(V1_1.size) / _pass_work(trial["settings"]["size"])
    seconds = best["seconds_per_step"] * work * V1_1.steps
    lines.append(f"An edit at size {V1_1.size} with {V1_1.steps} steps should take about {seconds:,.0f} s (estimated).")
    if seconds > _SLOW_EDIT_SECONDS:
        lines.append("To save time, set speed to fast, paint a mask, or use size 768.")
    return lines


def _pass_work(size: int) -> float:
    """A number proportional to one forward pass's FLOPs.

    Linear layers grow with the token count, and attention with its square.
    """
    tokens = V1_1.text_rows + 2 * (size / 16) ** 2
    return tokens * (6 * 3072 + tokens)


def without_paths(value: Any, known: Iterable[Path]) -> Any:
    """Returns the report with each path cut to its last part. The names of the `known` folders are removed too."""
    folders = sorted({str(folder) for folder in known if folder != folder.parent}, key=len, reverse=True)

    def cleaned(item: Any) -> Any:
        if isinstance(item, dict):
            return {key: cleaned(each) for key, each in item.items()}
        if isinstance(item, list):
            return [cleaned(each) for each in item]
        if not isinstance(item, str):
            return item
        for folder in folders:
            item = re.sub(rf"(?<![\w/]){re.escape(folder)}(?!\w)", "/folder", item)
        return _FOLDERS.sub("", item)

    return cleaned(value)


def trial_as_text(report: dict[str, Any]) -> str:
    trial, device = report["trial"], report["device"]
    table = [["Precision", "Runs as", "s/step", "VRAM GB", "RAM GB", "Distance", "Finite", "Layout"]]
    table += [_cells(row, trial) for row in trial["precisions"]]
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    settings = trial["settings"]
    lines = [
        f"{device['name']}, {device['memory_gb']} GB; {report['ram_gb']} GB of RAM",
        f"Step1X-Edit for ComfyUI {report['pack_version']}",
        f"ComfyUI {report['comfyui']['version']}, Python {report['python']}, torch {report['torch']}",
        f"{', '.join(dict.fromkeys(trial['files'].values()))}: size {settings['size']}, {settings['steps']} steps, "
        f"cfg {settings['cfg']:g}",
        *trial["notes"],
        "",
        *("  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip() for row in table),
        "",
        *(f"{precision} was not tried: {reason}." for precision, reason in trial["skipped"].items()),
        *(f"{row['precision']} failed: {row['error']}" for row in trial["precisions"] if row["error"]),
        *dict.fromkeys(f"warning: {warning}" for row in trial["precisions"] for warning in row["warnings"]),
        *report["advice"],
    ]
    return "\n".join(lines)


def _cells(row: dict[str, Any], trial: dict[str, Any]) -> list[str]:
    name, stored, multiplied = row["precision"], row["stored"], row["multiplied"]
    distance = None if row["psnr_db"] is None else f"{row['latent_error']:.1%}, {row['psnr_db']} dB"
    cells = [
        name + " (auto)" * (name == trial["auto"] != "auto"),
        stored if stored == multiplied else f"{stored}, widened to {multiplied}",
        row["seconds_per_step"],
        row["peak_vram_gb"],
        row["peak_ram_gb"],
        "most exact" if name == trial["most_exact"] else distance,
        {True: "yes", False: "NO"}.get(row["finite"]),
        {True: "kept", False: "LOST"}.get(row["keeps_layout"]),
    ]
    return ["-" if cell is None else str(cell) for cell in cells]
