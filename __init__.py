"""Step1X-Edit for ComfyUI. Imports are late, so that scripts can use this package without ComfyUI."""

import importlib
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .engine.common.errors import Step1XError, Step1XWarning
    from .workbench.api.editor import Editor, open_work, score
    from .workbench.api.restoring import restore
    from .workbench.api.results import EditResult
    from .workbench.api.scores import ScoreResult
    from .workbench.client.progress import Progress

__all__ = [
    "EditResult",
    "Editor",
    "Progress",
    "ScoreResult",
    "Step1XError",
    "Step1XWarning",
    "open_work",
    "restore",
    "score",
]
_API_MODULES = ("engine.common.errors", "workbench.api.restoring", "workbench.api.editor")

WEB_DIRECTORY = "./js"


def comfy_entrypoint() -> Any:
    from .nodes import Step1XExtension

    return Step1XExtension()


def __getattr__(name: str) -> Any:
    for module in _API_MODULES if name in __all__ else ():
        if found := getattr(importlib.import_module(f".{module}", __name__), name, None):
            return found
    # Every ComfyUI asks for this first, even one too old to know of entry points.
    if name == "NODE_CLASS_MAPPINGS":
        import folder_paths

        from .engine.common.comfyui_support import check_version

        check_version(Path(folder_paths.__file__).parent)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
