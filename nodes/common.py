"""What several nodes share."""

import logging
from collections.abc import Sequence
from pathlib import Path

import folder_paths
from comfy_api.latest import io

from ..client.install import home_folder
from ..hub import texts
from ..model_loaders.listing import known_folders

CATEGORY = "Step1X-Edit"
SCORING = f"{CATEGORY}/scoring"
Edit = io.Custom("STEP1X_EDIT")
JudgeType = io.Custom("STEP1X_JUDGE")


def texts_folder() -> Path:
    return texts.folder_in(Path(folder_paths.models_dir))


def home() -> Path:
    return home_folder(Path(folder_paths.get_user_directory()))


def model_folders(kind: str) -> list[Path]:
    """For a kind that ComfyUI does not know, any from extra_model_paths.yaml and then the one in its models folder."""
    return list(dict.fromkeys([*known_folders(kind), Path(folder_paths.models_dir, kind)]))


def messages(warnings: Sequence[str] = (), notes: Sequence[str] = ()) -> dict[str, list[str]]:
    """A node's `ui` output. `js/messages.js` shows it in the browser, and the command line prints it."""
    for warning in warnings:
        logging.warning("Step1X-Edit: %s", warning)
    for note in notes:
        logging.info("Step1X-Edit: %s", note)
    return {"step1x_warnings": list(warnings), "step1x_notes": list(notes)}
