"""What several nodes share."""

import logging
from collections.abc import Sequence
from pathlib import Path

import folder_paths
from comfy_api.latest import io

from ..hub import texts

CATEGORY = "Step1X-Edit"
Edit = io.Custom("STEP1X_EDIT")


def texts_folder() -> Path:
    return texts.folder_in(Path(folder_paths.models_dir))


def messages(warnings: Sequence[str] = (), notes: Sequence[str] = ()) -> dict[str, list[str]]:
    """A node's `ui` output. `js/messages.js` shows it in the browser, and the command line prints it."""
    for warning in warnings:
        logging.warning("Step1X-Edit: %s", warning)
    for note in notes:
        logging.info("Step1X-Edit: %s", note)
    return {"step1x_warnings": list(warnings), "step1x_notes": list(notes)}
