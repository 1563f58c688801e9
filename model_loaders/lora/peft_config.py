"""Read a LoRA's alpha from its PEFT or diffusers settings. This module does not import ComfyUI.

Those libraries store alpha in a config file or in metadata, whereas ComfyUI expects a tensor for each layer.
"""

import json
import math
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

from ...engine.common.errors import Step1XError
from ...engine.common.notices import Notice, warn

ADAPTER_FILE, CONFIG_FILE = "adapter_model.safetensors", "adapter_config.json"
_IN_METADATA = "lora_adapter_metadata"


def config_beside(file: Path) -> Path | None:
    config = file.with_name(CONFIG_FILE)
    return config if file.name == ADAPTER_FILE and config.is_file() else None


def warn_if_config_is_missing(file: Path, metadata: Mapping[str, str], keys: Collection[str]) -> None:
    """Warn about a PEFT file that was renamed or moved away from its config, so that its alpha is unknown."""
    is_pefts = any(key.startswith("base_model.model.") for key in keys)
    has_alpha = config_beside(file) or _IN_METADATA in metadata or any(key.endswith(".alpha") for key in keys)
    if is_pefts and not has_alpha:
        warn(Notice("loras.no_peft_config", name=file.name, config=CONFIG_FILE, adapter=ADAPTER_FILE))


def alphas_for(file: Path, metadata: Mapping[str, str], ranks: Mapping[str, int]) -> dict[str, float]:
    """Return the alpha of each layer in `ranks`, or nothing without settings. Updates are scaled by alpha / rank."""
    config = config_beside(file)
    try:
        saved = json.loads(config.read_bytes() if config else metadata.get(_IN_METADATA, "{}"))
        settings = {key.removeprefix("transformer."): value for key, value in saved.items()}
        if "lora_alpha" not in settings:
            return {}
        return {layer: _alpha(settings, layer, rank) for layer, rank in ranks.items()}
    except (ValueError, TypeError, AttributeError):
        if config:
            raise Step1XError(Notice("loras.unreadable_config", name=file.name, config=CONFIG_FILE)) from None
        raise Step1XError(Notice("loras.unreadable_metadata", name=file.name)) from None


def _alpha(settings: Mapping[str, Any], layer: str, rank: int) -> float:
    # PEFT also accepts regular expressions here. They are matched as plain text, because a regular expression from an
    # untrusted file could hang the process.
    exceptions = (settings.get("alpha_pattern") or {}).items()
    own = (alpha for name, alpha in exceptions if f".{layer}".endswith(f".{name.lstrip('^')}"))
    alpha = float(next(own, settings["lora_alpha"]))
    return alpha * math.sqrt(rank) if settings.get("use_rslora") else alpha
