"""From a judge's name to the judge."""

import json
from collections.abc import Sequence
from pathlib import Path, PureWindowsPath

from ..errors import Step1XError
from ..hub.catalogue import JUDGES
from .judge import Judge
from .judge_settings import FILE_NAME, EndpointSettings, LocalSettings, Settings, named_judges
from .placement import Placer, on_best_device

_MODEL, _ADAPTER = "config.json", "adapter_config.json"


def models_in(folders: Sequence[Path]) -> dict[str, Path]:
    """transformers models and PEFT adapters, by their folders' names."""
    found: dict[str, Path] = {}
    for folder in folders:
        for path in sorted(folder.iterdir()) if folder.is_dir() else ():
            if not path.name.startswith(".") and any((path / name).is_file() for name in (_MODEL, _ADAPTER)):
                found.setdefault(path.name, path)
    return found


def find_judge(name: str, home: Path, folders: Sequence[Path]) -> Settings:
    """A name is only ever looked up, so it cannot lead anywhere that the user has not named."""
    named, local = named_judges(home), models_in(folders)
    if name in named:
        return named[name]
    if name in local:
        return local_settings(local[name], folders)
    if name in JUDGES:
        raise Step1XError(
            f"The judge {name} has not been downloaded. Run the Step1X Download Judge node, or "
            f"`step1x download --judge {name}`."
        )
    raise Step1XError(
        f"There is no judge {name[:100]!r}. There are: {', '.join([*named, *local]) or 'none'}. "
        f"Name an endpoint in {home / FILE_NAME}, or put a model's folder in models/judges."
    )


def local_settings(path: Path, folders: Sequence[Path]) -> LocalSettings:
    """An adapter's base model is looked for by its name, beside the adapter and in `folders`."""
    if not (path / _ADAPTER).is_file():
        return LocalSettings(path.name, path)
    base = JUDGES[path.name].model.name if path.name in JUDGES else _base_of(path)
    models = models_in([path.parent, *folders])
    if base not in models:
        raise Step1XError(
            f"The adapter {path.name} needs the model {base!r} beside it. Download that, or name both in {FILE_NAME}."
        )
    return LocalSettings(path.name, models[base], path)


def _base_of(adapter: Path) -> str:
    try:
        return PureWindowsPath(json.loads((adapter / _ADAPTER).read_bytes())["base_model_name_or_path"]).name
    except (ValueError, KeyError, TypeError):
        raise Step1XError(f"{adapter / _ADAPTER} names no base model. Name both in {FILE_NAME}.") from None


def open_judge(settings: Settings, placer: Placer = on_best_device) -> Judge:
    """A local judge's weights are read when it is first asked something."""
    if isinstance(settings, EndpointSettings):
        from .endpoint import Endpoint

        return Endpoint(settings)
    from .local import LocalJudge

    return LocalJudge(settings, placer)
