"""Find a judge by its name, and open it."""

import json
from collections.abc import Sequence
from pathlib import Path, PureWindowsPath

from ...common.errors import Step1XError
from ...common.notices import Notice
from ...hub.catalogue import JUDGES
from .judge import Judge
from .placement import Placer, on_best_device
from .places import FILE_NAME
from .settings import EndpointSettings, LocalSettings, Settings, named_judges

_MODEL, _ADAPTER = "config.json", "adapter_config.json"


def models_in(folders: Sequence[Path]) -> dict[str, Path]:
    """The transformers models and PEFT adapters in these folders, by folder name."""
    found: dict[str, Path] = {}
    for folder in folders:
        for path in sorted(folder.iterdir()) if folder.is_dir() else ():
            if not path.name.startswith(".") and any((path / name).is_file() for name in (_MODEL, _ADAPTER)):
                found.setdefault(path.name, path)
    return found


def find_judge(name: str, home: Path, folders: Sequence[Path]) -> Settings:
    """`name` is never used as a path or URL, so a workflow can reach only the judges that the user has set up."""
    named, local = named_judges(home), models_in(folders)
    if name in named:
        return named[name]
    if name in local:
        return local_settings(local[name], folders)
    if name in JUDGES:
        raise Step1XError(Notice("judges.not_downloaded", name=name))
    judges = ", ".join([*named, *local]) or Notice("judges.none")
    raise Step1XError(Notice("judges.unknown", name=name[:100], judges=judges, file=home / FILE_NAME))


def local_settings(path: Path, folders: Sequence[Path]) -> LocalSettings:
    """For an adapter, this also finds the base model by name, next to the adapter or in `folders`."""
    if not (path / _ADAPTER).is_file():
        return LocalSettings(path.name, path)
    base = JUDGES[path.name].model.name if path.name in JUDGES else _base_of(path)
    models = models_in([path.parent, *folders])
    if base not in models:
        raise Step1XError(Notice("judges.no_base", adapter=path.name, base=base))
    return LocalSettings(path.name, models[base], path)


def _base_of(adapter: Path) -> str:
    try:
        return PureWindowsPath(json.loads((adapter / _ADAPTER).read_bytes())["base_model_name_or_path"]).name
    except (ValueError, KeyError, TypeError):
        raise Step1XError(Notice("judges.base_not_named", file=adapter / _ADAPTER)) from None


def open_judge(settings: Settings, placer: Placer = on_best_device) -> Judge:
    """A local judge's weights are not loaded until its first question."""
    if isinstance(settings, EndpointSettings):
        from .endpoint import Endpoint

        return Endpoint(settings)
    from .local import LocalJudge

    return LocalJudge(settings, placer)
