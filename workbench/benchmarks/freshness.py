"""Compares saved scores with the results as they are now, so that the score of a replaced result is never shown."""

from dataclasses import replace
from pathlib import Path
from statistics import median

from ...engine.common.errors import Step1XError
from ...engine.common.hashes import short_hash
from ..runs.folder import Run, inside
from ..runs.journal import Record
from ..runs.rows import Row, contents_of
from .benchmark import Benchmark
from .editing import data_of
from .flat_folder import file_named_for
from .grading import score_stamp
from .scores import RESULT, Scored, load_scored


def load_current(benchmark: Benchmark, scoring: Run) -> Scored:
    """A result that has been removed keeps its score, so that scores can be shared without the images."""
    scored = load_scored(scoring)
    edits = Run(scored.root) if Run.exists(scored.root) else None
    edits = edits if edits and edits.settings.get("name") == scored.editor else None
    rows, outdated, unchecked = _rows_now(benchmark, edits, scored.records), [], 0
    for record in (record for record in scored.records if record.error is None):
        if (file := result_of(benchmark, scored, record)) is None:
            continue
        if (row := rows.get(record.id)) and benchmark.stamp(row, tuple(row.pictures)):
            is_same = score_stamp(benchmark, row, contents_of(file)) == record.stamp
        elif RESULT in record.values:
            is_same = short_hash(contents_of(file)) == record.values[RESULT]["hash"]
        else:  # version 0.1.0 saved only one hash of the row and its result together
            is_same, unchecked = True, unchecked + 1
        outdated += [] if is_same else [record.id]
    times = [record.values["seconds"] for record in (edits.journal if edits else ()) if "seconds" in record.values]
    records = [record for record in scored.records if record.id not in set(outdated)]
    seconds = median(times) if times else None
    return replace(scored, records=records, outdated=tuple(outdated), unchecked=unchecked, seconds=seconds)


def result_of(benchmark: Benchmark, scored: Scored, record: Record) -> Path | None:
    """The row's result as it is now. It may have been saved again in another format."""
    try:
        usual = benchmark.find_result(scored.root, scored.editor, record.fields)
        if usual or RESULT not in record.values:
            return usual
        file = inside(scored.root, record.values[RESULT]["file"])
    except Step1XError:  # a name from another tool's score file is not a safe file name
        return None
    if file.is_file() or file.parent != scored.root:
        return file if file.is_file() else None
    return file_named_for(scored.root, Row(record.id, record.fields, {}))


def _rows_now(benchmark: Benchmark, edits: Run | None, records: list[Record]) -> dict[str, Row]:
    """The rows that can be had without downloading or reading a published dataset."""
    if type(benchmark).stamp is Benchmark.stamp:  # which reads only the instruction
        return {record.id: Row(record.id, record.fields, {}) for record in records if RESULT not in record.values}
    data = edits and data_of(edits)
    try:
        return {row.id: row for row in benchmark.rows(data)} if data else {}
    except Step1XError:  # the table has been moved, or is being rewritten
        return {}
