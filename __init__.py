"""Step1X-Edit for ComfyUI."""

from typing import Any

WEB_DIRECTORY = "./js"


def comfy_entrypoint() -> Any:
    # Imported late so that the command line can use this package where ComfyUI is not importable.
    from .nodes import Step1XExtension

    return Step1XExtension()
