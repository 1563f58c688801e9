"""Find the ComfyUI on this machine, and its model folders."""

import importlib.util
import os
import sys
from pathlib import Path

import yaml

from ...engine.common.errors import Step1XError
from . import comfy_cli

PACK = Path(__file__).resolve().parents[2]
HOME_VARIABLE = "STEP1X_HOME"
_PLACED = Path(__file__).absolute().parents[2]  # unlike PACK, this may be a link in custom_nodes
_AROUND = _PLACED.parent.parent
_USUAL_PLACES = (_AROUND, PACK / ".comfyui" / "ComfyUI")
_OWN_FOLDER = ".step1x_edit"
OLD_NAMES = {"diffusion_models": "unet", "text_encoders": "clip"}


def find_comfyui() -> Path:
    """Tries COMFYUI_PATH, the install that contains this pack, the copy from `tools/dev.py`, and comfy-cli's."""
    if named := os.environ.get("COMFYUI_PATH"):
        if not _is_comfyui(Path(named).expanduser()):
            raise Step1XError(f"COMFYUI_PATH is {named}, which has no ComfyUI. Set it to the folder with main.py.")
        return Path(named).expanduser().resolve()
    for place in _places():
        if _is_comfyui(place):
            return place
    raise Step1XError(
        f"ComfyUI was not found. Install it with comfy-cli (pip install comfy-cli): `{comfy_cli.INSTALL_COMMAND}`. If "
        "you have it already, set COMFYUI_PATH to the folder with its main.py, or use --server."
    )


def _places() -> list[Path]:
    return [*_USUAL_PLACES, *comfy_cli.workspaces()]


def python_for(comfyui: Path) -> str:
    """Returns this Python if it has ComfyUI's packages, and otherwise the one that lies beside ComfyUI, if any."""
    if importlib.util.find_spec("comfyui_frontend_package"):
        return sys.executable
    own = (
        comfyui / folder / program for folder in (".venv", "venv") for program in ("bin/python", "Scripts/python.exe")
    )
    return str(next(filter(Path.is_file, (*own, comfyui.parent / "python_embeded" / "python.exe")), sys.executable))


def _separate_base() -> Path | None:
    """Returns ComfyUI's base folder if it is separate from its source.

    ComfyUI Desktop and --base-directory keep custom_nodes, models and user in such a folder.
    """
    is_base = _PLACED.parent.name == "custom_nodes" and (_AROUND / "models").is_dir() and not _is_comfyui(_AROUND)
    return _AROUND if is_base else None


def _base_folder() -> Path:
    return _separate_base() or find_comfyui()


def _has_comfyui() -> bool:
    """Whether ComfyUI's folders hold the pack's data. Data in the home folder stays there when comfy-cli adds one."""
    places = _USUAL_PLACES if (Path.home() / _OWN_FOLDER).is_dir() else _places()
    return bool(os.environ.get("COMFYUI_PATH") or _separate_base()) or any(map(_is_comfyui, places))


def _is_comfyui(folder: Path) -> bool:
    return (folder / "main.py").is_file() and (folder / "comfy").is_dir()


def models_folder(given: Path | None) -> Path:
    return given.expanduser().resolve() if given else _base_folder() / "models"


def home_folder(comfyui_users: Path | None = None) -> Path:
    """Returns the folder for the judges' settings and cached replies.

    Its name starts with __, because ComfyUI does not serve such user folders over HTTP.
    """
    if named := os.environ.get(HOME_VARIABLE):
        return Path(named).expanduser().absolute()
    if comfyui_users is None and not _has_comfyui():
        return Path.home() / _OWN_FOLDER
    return (comfyui_users or _base_folder() / "user") / "__step1x_edit"


def data_folder(given: Path | None) -> Path:
    """Returns the models folder for commands that also work without ComfyUI. They then use one in the home folder."""
    return models_folder(given) if given or _has_comfyui() else home_folder() / "models"


def model_folders(models: Path, kind: str) -> list[Path]:
    """Returns the folders that ComfyUI searches for `kind`, with the default first.

    This follows the extra_model_paths.yaml beside `models`.
    """
    names = [name for name in (kind, OLD_NAMES.get(kind)) if name]
    folders = [models / name for name in names]
    config = models.parent / "extra_model_paths.yaml"
    if not config.is_file():
        return folders
    try:
        for section in filter(None, (yaml.safe_load(config.read_bytes()) or {}).values()):
            base = config.parent / os.path.expandvars(Path(section.get("base_path", "")).expanduser())
            for line in filter(None, (line for name in names for line in section.get(name, "").splitlines())):
                folders.insert(0 if section.get("is_default") else len(folders), base / line)
    except (yaml.YAMLError, AttributeError, TypeError) as error:
        raise Step1XError(f"{config} cannot be read: {error}. Correct the file.") from None
    return folders
