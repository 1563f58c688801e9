"""Step1X-Edit for ComfyUI. Imports are late, so that the command line can use this package without ComfyUI."""

from pathlib import Path
from typing import Any

WEB_DIRECTORY = "./js"

if __package__:  # pytest also imports this file, but not as a package
    from .engine.common import old_imports

    old_imports.install(__name__)


def comfy_entrypoint() -> Any:
    from .nodes import Step1XExtension

    return Step1XExtension()


def __getattr__(name: str) -> Any:
    # Every ComfyUI asks for this first, even one too old to know of entry points.
    if name == "NODE_CLASS_MAPPINGS":
        import folder_paths

        from .engine.common.comfyui_support import check_version

        check_version(Path(folder_paths.__file__).parent)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
