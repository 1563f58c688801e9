"""Compares saved scores with the results as they are now, so that the score of a replaced result is never shown."""

from dataclasses import replace
from pathlib import Path
from statistics import median

from ...engine.common.errors import Step1XError
from ...engine.common.hashes import short_hash
from ...engine.imaging.files import READ_SUFFIXES
from ..runs.folder import Run, inside
from ..runs.journal import Record
from ..runs.rows import Row, contents_of
from .benchmark import Benchmark
from .editing import data_of
from .grading import score_stamp
from .scores import RESULT, Scored, load_scored


def load_current(benchmark: Benchmark | None, scoring: Run) -> Scored:
    """A result that has been removed keeps its score, so that scores can be shared without the images."""
    scored = load_scored(scoring)
    if benchmark is None:  # one that another program defined
        return replace(scored, unchecked=len(scored.records))
    edits = Run(scored.root) if Run.exists(scored.root) else None
    edits = edits if edits and edits.settings.get("name") == scored.editor else None
    older = [record for record in scored.records if record.error is None and RESULT not in record.values]
    rows = _rows_for(benchmark, edits, older)
    outdated, unchecked = [], 0
    for record in (record for record in scored.records if record.error is None):
        if (file := result_of(benchmark, scored, record)) is None:
            continue
        if RESULT in record.values:
            is_same = short_hash(contents_of(file)) == record.values[RESULT]["hash"]
        elif record.id in rows:
            is_same = score_stamp(benchmark, rows[record.id], contents_of(file)) == record.stamp
        else:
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
    return next((each for each in map(file.with_suffix, (file.suffix, *READ_SUFFIXES)) if each.is_file()), None)


def _rows_for(benchmark: Benchmark, edits: Run | None, records: list[Record]) -> dict[str, Row]:
    """Version 0.1.0 saved one hash of the row and its result together, so the row is needed to check it."""
    if not records or type(benchmark).stamp is Benchmark.stamp:  # which reads only the instruction
        return {record.id: Row(record.id, record.fields, {}) for record in records}
    data = edits and data_of(edits)
    return {row.id: row for row in benchmark.rows(data)} if data and data.exists() else {}
