"""Categories, socket types and folders that several nodes use."""

from pathlib import Path
from typing import Any

import folder_paths
from comfy_api.latest import io

from ..engine.hub import texts
from ..model_loaders.listing import known_folders
from ..workbench.client.install import OLD_NAMES, home_folder

CATEGORY = "Step1X-Edit"
SCORING = f"{CATEGORY}/scoring"
Edit = io.Custom("STEP1X_EDIT")
PhotoType = io.Custom("STEP1X_PHOTO")
JudgeType = io.Custom("STEP1X_JUDGE")


def texts_folder() -> Path:
    return texts.folder_in(Path(folder_paths.models_dir))


def home() -> Path:
    return home_folder(Path(folder_paths.get_user_directory()))


def model_folders(kind: str) -> list[Path]:
    """List the folders for a model type that ComfyUI lacks: those in extra_model_paths.yaml, then models/<kind>."""
    return list(dict.fromkeys([*known_folders(kind), Path(folder_paths.models_dir, kind)]))


def folders_for(kind: str) -> list[Path]:
    """List the folders in ComfyUI's search order, with the legacy `unet` and `clip` last so new files go elsewhere."""
    old = {Path(folder_paths.models_dir, name) for name in OLD_NAMES.values()}
    return sorted(known_folders(kind), key=old.__contains__) or model_folders(kind)


def running_server() -> Any:
    """Return ComfyUI's PromptServer, or None when ComfyUI is used as a library."""
    from server import PromptServer

    return getattr(PromptServer, "instance", None)
