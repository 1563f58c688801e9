"""Find the ComfyUI that comfy-cli has installed, without needing comfy-cli itself."""

import configparser
import sys
from pathlib import Path

INSTALL_COMMAND = "comfy install"
_SETTINGS = {"win32": "AppData/Local/comfy-cli", "darwin": "Library/Application Support/comfy-cli"}


def workspaces() -> list[Path]:
    """Returns the folders that comfy-cli tries, in its order: the default, the most recent, and its usual place."""
    settings = configparser.ConfigParser(interpolation=None)
    try:
        settings.read(Path.home() / _SETTINGS.get(sys.platform, ".config/comfy-cli") / "config.ini")
    except (configparser.Error, UnicodeDecodeError):
        settings = configparser.ConfigParser()  # comfy-cli reports its own damaged settings
    named = filter(None, map(settings.defaults().get, ("default_workspace", "recent_workspace")))
    return [*map(Path, named), Path.home() / ("Documents" if sys.platform in _SETTINGS else "") / "comfy" / "ComfyUI"]
