"""Copies the pictures that the templates open into ComfyUI's input folder, where the loader nodes can see them."""

import logging
from pathlib import Path
from typing import Any

import folder_paths

from ...engine.common import atomic
from ...engine.common.errors import Step1XError
from ..common import running_server

FOLDER = Path(__file__).absolute().parents[2] / "workflows" / "inputs"
_PREFIX = "step1x_example"


def provide() -> None:
    if server := running_server():
        _copy_missing()
        server.add_on_prompt_handler(_before_run)


def _before_run(request: dict[str, Any]) -> dict[str, Any]:
    if _PREFIX in str(request.get("prompt")):  # the user may have emptied the folder since ComfyUI started
        _copy_missing()
    return request


def _copy_missing() -> None:
    """A folder that is already there is left alone, so that the user can put other pictures in it."""
    try:
        for example in FOLDER.glob(f"{_PREFIX}*"):
            place = Path(folder_paths.get_input_directory(), example.name)
            if not (place.is_file() or (place.is_dir() and any(place.iterdir()))):
                for file in example.iterdir() if example.is_dir() else [example]:
                    atomic.write_bytes(place / file.relative_to(example), file.read_bytes())
    except (OSError, Step1XError) as error:
        logging.warning("Step1X-Edit: cannot copy the templates' example pictures to the input folder: %s", error)
