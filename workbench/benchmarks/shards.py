"""Reads Hugging Face datasets in Arrow or Parquet shards, row by row. An image is read only when it is needed."""

import threading
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

from ...engine.common.errors import Step1XError, first_line, missing_extra
from ..runs.work import RowError

_PATTERNS = ["*.arrow", "*.parquet"]
_reading = threading.Lock()


@dataclass(frozen=True)
class HubDataset:
    repository: str
    revision: str | None = None

    def fetch(self) -> Path:
        """Downloads the dataset into Hugging Face's cache, unless it is there already."""
        import huggingface_hub

        _pyarrow()
        try:
            options: dict[str, Any] = {"repo_type": "dataset", "revision": self.revision, "allow_patterns": _PATTERNS}
            return Path(huggingface_hub.snapshot_download(self.repository, **options))
        except Exception as error:  # versions of huggingface_hub use different HTTP libraries and exceptions
            raise Step1XError(
                f"Cannot download the dataset {self.repository} ({first_line(error)}). Check the connection and "
                "the free space, set HF_ENDPOINT to a mirror, or name a copy with --data."
            ) from None


def _pyarrow() -> Any:
    try:
        import pyarrow.ipc
        import pyarrow.parquet
    except ImportError:
        raise missing_extra("bench", "Reading this dataset") from None
    return pyarrow


def shards_in(path: Path) -> list[Path]:
    files = [path] if path.is_file() else [f for pattern in _PATTERNS for f in path.rglob(pattern)]
    # `datasets` leaves its own cache-*.arrow files beside the shards.
    files = [f for f in files if not any(part.startswith((".", "cache-")) for part in f.relative_to(path).parts)]
    files = sorted(file for file in files if file.suffix == files[0].suffix)
    if not files:
        raise Step1XError(f"{path} has no .arrow or .parquet files. Name the folder that contains the dataset.")
    if len({parent for file in files for parent in file.parents if parent.parent.name == "snapshots"}) > 1:
        raise Step1XError(f"{path} has several revisions of the dataset. Name one folder from its snapshots folder.")
    for file in files:
        stem, of, count = file.stem.partition("-of-")
        siblings = [
            other for other in files if other.parent == file.parent and other.stem[: len(stem) - 5] == stem[:-5]
        ]
        if of and count[:5].isdigit() and len(siblings) < int(count[:5]):
            raise Step1XError(f"{file.parent} has {len(siblings)} of {int(count[:5])} shards. Finish the download.")
    return files


def read_shards(
    path: Path, columns: Sequence[str], pictures: Sequence[str]
) -> Iterator[tuple[dict[str, Any], dict[str, Callable[[], Any]]]]:
    """Yields each row's values for `columns`, and for each column in `pictures` a function that reads the cell."""
    pyarrow = _pyarrow()
    for file in shards_in(path):
        try:
            yield from (_parquet_rows if file.suffix == ".parquet" else _arrow_rows)(file, columns, pictures)
        except (pyarrow.ArrowException, OSError) as error:
            raise Step1XError(f"{file} is damaged or incomplete ({error}). Download it again.") from None


def _check_columns(file: Path, found: Sequence[str], wanted: Sequence[str]) -> None:
    if missing := [name for name in wanted if name not in found]:
        raise Step1XError(f"{file} has no column {missing[0]}, so it is not this benchmark's dataset. Check --data.")


def _arrow_rows(file: Path, columns: Sequence[str], pictures: Sequence[str]) -> Iterator[Any]:
    pyarrow = _pyarrow()
    reader = pyarrow.ipc.open_stream(pyarrow.memory_map(str(file)))
    _check_columns(file, reader.schema.names, [*columns, *pictures])
    for batch in reader:
        for index, row in enumerate(batch.select(columns).to_pylist()):
            yield row, {name: batch[name][index].as_py for name in pictures}


def _parquet_rows(file: Path, columns: Sequence[str], pictures: Sequence[str]) -> Iterator[Any]:
    with _pyarrow().parquet.ParquetFile(file) as reader:
        _check_columns(file, reader.schema_arrow.names, [*columns, *pictures])
        for group in range(reader.num_row_groups):
            for index, row in enumerate(reader.read_row_group(group, list(columns)).to_pylist()):
                cell = partial(_parquet_cell, file, group, tuple(pictures), index)
                yield row, {name: partial(cell, name) for name in pictures}


def _parquet_cell(file: Path, group: int, pictures: tuple[str, ...], index: int, name: str) -> Any:
    try:
        with _reading:
            return _row_group(file, file.stat().st_mtime_ns, group, pictures)[name][index].as_py()
    except (_pyarrow().ArrowException, OSError) as error:
        raise Step1XError(f"{file} is damaged or incomplete ({error}). Download it again.") from None


@lru_cache(maxsize=2)
def _row_group(file: Path, modified: int, group: int, pictures: tuple[str, ...]) -> Any:
    """A row group is the smallest part of a Parquet file that can be read, so the latest ones are cached."""
    with _pyarrow().parquet.ParquetFile(file) as reader:
        return reader.read_row_group(group, list(pictures))


def picture_in(cell: Callable[[], Any], place: int | None = None) -> Callable[[], bytes]:
    """`place` is the index in a cell that has a list of images. Only embedded bytes are read, never a cell's `path`."""

    def read() -> bytes:
        value = cell()
        if place is not None:
            value = value[place] if isinstance(value, list) and len(value) > place else None
        data = value.get("bytes") if isinstance(value, dict) else value
        if not isinstance(data, bytes):
            raise RowError("The dataset has no image for this row. Download it again.")
        return data

    return read
