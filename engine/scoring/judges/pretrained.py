"""Load a transformers model without running code from its folder, and explain why if it cannot be loaded."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
from packaging.version import Version

from ...common.errors import Step1XError, first_line
from ...common.notices import Notice

Source = Path | str
"""A folder, or a repository on the Hugging Face Hub."""


@contextmanager
def _opening(source: Source) -> Iterator[Any]:
    import transformers

    if isinstance(source, Path) and not (source / "config.json").is_file():
        raise Step1XError(Notice("judges.no_config", source=source))
    try:
        yield transformers
    except (MemoryError, torch.OutOfMemoryError):
        raise
    except Exception as error:  # transformers, its hub client and safetensors each raise their own types
        remedy = (
            Notice("judges.check_files", version=transformers.__version__)
            if isinstance(source, Path)
            else Notice("judges.check_connection")
        )
        reason = error if isinstance(error, Step1XError) else first_line(error)
        raise Step1XError(Notice("judges.cannot_load", source=source, reason=reason, remedy=remedy)) from None


def _check_no_pickle(folder: Path) -> None:
    """Even with `use_safetensors`, transformers would open a pickle that the config or an index file points to."""
    names = [json.loads((folder / "config.json").read_bytes()).get("transformers_weights")]
    for index in folder.glob("*.safetensors.index.json"):
        names += json.loads(index.read_bytes())["weight_map"].values()
    for name in filter(None, names):
        if Path(name).name != name or not name.endswith((".safetensors", ".safetensors.index.json")):
            raise Step1XError(Notice("judges.pickled", name=name))


def load_processor(kind: str, source: Source, cache: Path | None = None, offline: bool = False) -> Any:
    with _opening(source) as transformers:
        return getattr(transformers, kind).from_pretrained(
            source, trust_remote_code=False, cache_dir=cache, local_files_only=offline
        )


def load_model(
    kind: str,
    source: Source,
    dtype: torch.dtype,
    cache: Path | None = None,
    allow_pickle: bool = False,
    unused: str = "\0",
    offline: bool = False,
) -> Any:
    """Missing weights are an error, since transformers would randomise them, unless their names start with `unused`."""
    with _opening(source) as transformers:
        if isinstance(source, Path) and not allow_pickle:
            _check_no_pickle(source)
        is_old = Version(transformers.__version__).release < (4, 56)
        model, report = getattr(transformers, kind).from_pretrained(
            source,
            trust_remote_code=False,
            use_safetensors=None if allow_pickle else True,
            cache_dir=cache,
            local_files_only=offline,
            output_loading_info=True,
            **{"torch_dtype" if is_old else "dtype": dtype},
        )
    if missing := sorted(key for key in report["missing_keys"] if not key.startswith(unused)):
        raise Step1XError(Notice("judges.missing_tensors", source=source, count=len(missing), example=missing[0]))
    return model.eval().requires_grad_(False)
