"""What a LoRA's file says about itself, including a workflow that uses it. It does not need ComfyUI."""

import json
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from pathlib import Path

from ....engine.common import atomic
from ....engine.common.options import EditOptions
from ....engine.releases import Release
from ...client.install import PACK
from .examples import Example
from .settings import TrainSettings

WORKFLOW_KEY = "workflow"
"""ComfyUI opens the workflow under this key when the file is dropped on it."""
_MOST_INSTRUCTIONS = 8
_WIDGETS = ["instruction", *EditOptions.options()]
_WIDGETS.insert(_WIDGETS.index("seed") + 1, "control_after_generate")  # which the editor adds


def description(release: Release, settings: TrainSettings, examples: Sequence[Example], name: str) -> dict[str, str]:
    counts = Counter(example.instruction for example in examples)
    instructions = [text for text, _ in counts.most_common(_MOST_INSTRUCTIONS)]
    return {
        "step1x_settings": json.dumps(asdict(settings)),
        "step1x_instructions": json.dumps(instructions),
        "step1x_examples": str(len(examples)),
        WORKFLOW_KEY: _workflow(name, release, settings, instructions[0]),
    }


def write_workflow(lora: Path, metadata: Mapping[str, str]) -> None:
    atomic.write_bytes(lora.with_suffix(".workflow.json"), metadata[WORKFLOW_KEY].encode())


def _workflow(name: str, release: Release, settings: TrainSettings, instruction: str) -> str:
    workflow = json.loads((PACK / "workflows" / "step1x_lora.json").read_bytes())
    widgets = {node["type"]: node["widgets_values"] for node in workflow["nodes"]}
    widgets["Step1XLoadRelease"][0], widgets["Step1XLoadLoRA"][0] = release.name, name
    for widget, value in {"instruction": instruction, "size": settings.size, "preamble": settings.preamble}.items():
        widgets["Step1XEditImage"][_WIDGETS.index(widget)] = value
    return json.dumps(workflow, indent=1)
