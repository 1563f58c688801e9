"""Quantise a checkpoint into one file, one tensor at a time. This module does not import ComfyUI."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from torch import Tensor

from ...engine.common import atomic
from ...engine.common.errors import Step1XError
from ...engine.common.notices import Notice, listed
from ..checkpoint import encoder_release, files_of, is_scaled, read_header
from ..layouts import dit_recipes, encoder_recipes
from ..marks import marks
from ..tensor_files import empty_tensor, read_tensor, write_tensors
from .formats import FORMATS


class QuantisedFile:
    """The tensors of a quantised file, planned from the header entries of the original."""

    def __init__(self, entries: Mapping[str, Any], name: str, component: str, weight_format: str) -> None:
        if is_scaled(entries):
            raise Step1XError(Notice("precision.source_is_quantised", name=name))
        self.entries, self._format = entries, FORMATS[weight_format]
        self.is_encoder = component == "text_encoder" or any("embed_tokens" in key for key in entries)
        self.recipes = (encoder_recipes if self.is_encoder else dit_recipes)(entries, name)

    def converted(self, read: Callable[[str], Tensor], keys: Iterable[str]) -> Iterator[tuple[str, Tensor]]:
        for key in keys:
            yield from self._format.convert(key, self.recipes[key].make(read)).items()

    def placeholders(self) -> dict[str, Tensor]:
        return dict(self.converted(lambda key: empty_tensor(self.entries[key], "meta"), self.recipes))


def quantize_file(
    source: Path,
    output: Path,
    component: str = "transformer",
    progress: Callable[[Any], Iterable[Any]] = iter,
    weight_format: str = "fp8",
) -> None:
    """`component` selects the subfolder of a pipeline folder. In any other source, the tensor names show the part."""
    if weight_format not in FORMATS:
        raise Step1XError(Notice("precision.no_such_format", name=weight_format, choices=listed(FORMATS)))
    files = files_of(source, component)
    if output.suffix != ".safetensors":
        raise Step1XError(Notice("precision.wrong_suffix", file=output))
    if output.exists() and any(output.samefile(file) for file in files):
        raise Step1XError(Notice("precision.output_is_source", file=output))
    atomic.check_writable(output)
    entries = {key: (file, entry) for file in files for key, entry in read_header(file).items()}
    plan = QuantisedFile({key: entry for key, (_, entry) in entries.items()}, source.name, component, weight_format)
    tensors = plan.converted(lambda key: read_tensor(*entries[key]), progress(plan.recipes))
    release = encoder_release(files[0]) if plan.is_encoder else None
    write_tensors(output, plan.placeholders(), tensors, marks(release.name if release else None))
