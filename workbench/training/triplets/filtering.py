"""Decides which triplets to keep, first by quick checks and then by a judge's score. No files are deleted."""

import base64
import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from PIL import Image
from scipy import ndimage
from scipy.spatial import KDTree

from ....engine.common.errors import Step1XError
from ....engine.common.hashes import short_hash
from ....engine.imaging.pairs import check_shapes, match
from ....engine.imaging.restoring.faults import fault_of
from ....engine.scoring.viescore.scorer import Scorer
from ...benchmarks.benchmark import judged
from ...runs.billing import run_judged
from ...runs.pools import in_turn
from ...runs.rows import Row
from ...runs.runner import Tally, run_rows
from ...runs.work import Check, Outcome, PlainWorker, Task
from .dataset import Dataset

DEFAULT_MIN_SCORE = 7.0
NO_INSTRUCTION, NOT_SCORED, LOW_SCORE = "no instruction", "not scored", "low score"
_MOST_DRIFT = 0.004  # of the longer side
_LEAST_LIKENESS = 0.05
_GLANCE = 8
_NOT_REDRAWN = ("tone", "text", "pairs")
"""The kinds of triplet that no model has redrawn.

In these, even a faint difference such as smoothed skin is the edit.
"""


class _Checker(PlainWorker):
    def work(self, job: Row, check: Check) -> Outcome:
        source, target = job.photo().seen(), job.photo("target").seen()
        glance = b"".join(each.resize((_GLANCE, _GLANCE), Image.Resampling.BOX).tobytes() for each in (source, target))
        fault = _fault(source, target, job.fields["made"]["by"] in _NOT_REDRAWN)
        return Outcome({"fault": fault, "glance": base64.b64encode(glance).decode()})


def _fault(source: Image.Image, target: Image.Image, is_exact: bool) -> str | None:
    try:
        check_shapes(source, target)
    except Step1XError:
        return "misaligned"
    fault = fault_of(source, target)
    if fault and not (fault == "unchanged" and is_exact and _differ(source, target)):
        return "unchanged" if fault == "unchanged" else "broken"
    found = match(source, target)
    return "misaligned" if found.drift > _MOST_DRIFT or found.likeness < _LEAST_LIKENESS else None


@dataclass(frozen=True)
class _Judge(PlainWorker):
    scorer: Scorer

    def work(self, job: Row, check: Check) -> Outcome:
        return Outcome(judged(self.scorer, job.photo().seen(), job.photo("target").seen(), job, check))


def _differ(source: Image.Image, target: Image.Image) -> bool:
    """Whether the images differ by more than saving a JPEG again would explain."""
    squares = ((np.asarray(source, np.float32) - np.asarray(target.resize(source.size))) ** 2).mean(axis=-1)
    return bool(squares.mean() > 3**2 or ndimage.uniform_filter(squares, 16).max() > 8**2)


def task_of(row: Row, stamp: str = "", **fields: object) -> Task:
    return Task(row.id, stamp, fields, row.fetched)


def run_checks(dataset: Dataset) -> Tally:
    run = dataset.run("checks")
    run.note()
    return run_rows(run, lambda: map(task_of, dataset.triplets()), _Checker(), in_turn)


def scores_of(scorer: Scorer) -> str:
    """Names the run for this judge and rubric.

    Scores are kept, so a new threshold or an earlier judge needs no calls.
    """
    return f"scores/{short_hash(repr(scorer.setup))[:8]}"


def run_judge(dataset: Dataset, scorer: Scorer, skip_failed: bool = False) -> Tally:
    run = dataset.run(scores_of(scorer))
    run.hold_to(scorer.setup)
    rows = list(dataset.triplets())
    faults = _faults(dataset, rows)
    tasks = [task_of(row, short_hash(row.instruction)) for row in rows if row.instruction and not faults[row.id]]
    judge = scorer.examiner.judge
    return run_judged(run, lambda: iter(tasks), _Judge(scorer), judge, lambda fields: 2 * scorer.passes, skip_failed)


def _faults(dataset: Dataset, rows: Sequence[Row]) -> dict[str, str | None]:
    checks, faults, glances = dataset.run("checks").journal, dict[str, str | None](), defaultdict(list)
    for row in rows:
        record = checks.get(row.id)
        faults[row.id] = None if record is None else "unreadable" if record.error else record.values["fault"]
        if record and not faults[row.id]:
            wording = " ".join(row.fields["as_made"]["instruction"].casefold().split())
            glances[wording].append((row.id, base64.b64decode(record.values["glance"])))
    return faults | {identity: "duplicate" for alike in glances.values() for identity in _repeats(alike)}


def _repeats(glances: list[tuple[str, bytes]]) -> Iterator[str]:
    """Yields the ids of triplets whose source and target both match an earlier one's, even if resized or compressed."""
    pixels = np.stack([np.frombuffer(glance, np.uint8) for _, glance in glances]).astype(np.int16)
    coarse = pixels.reshape(len(pixels), 8, -1).mean(axis=2)
    tree, is_repeat = KDTree(coarse), np.zeros(len(pixels), dtype=bool)
    for index, (identity, _) in enumerate(glances):
        if is_repeat[index]:
            yield identity
            continue
        near = np.array(tree.query_ball_point(coarse[index], 2, p=np.inf))
        is_repeat[near[(near > index) & (np.abs(pixels[near] - pixels[index]).max(axis=1) <= 5)]] = True


def verdicts(dataset: Dataset, rows: Sequence[Row]) -> dict[str, str | None]:
    """Maps each triplet's id to the reason that it is left out, or to None. It also sets `score` on scored rows."""
    found = _faults(dataset, rows)
    found |= {row.id: NO_INSTRUCTION for row in rows if not (found[row.id] or row.instruction)}
    if not (rule := dataset.manifest.get("keep")):
        return found
    run, categories = dataset.run(rule["scores"]), defaultdict(list)
    for row in (row for row in rows if not found[row.id]):
        record = run.journal.get(row.id)
        if record and record.error is None and record.stamp == short_hash(row.instruction):
            row.fields["score"] = record.values["overall"]
            row.fields["labels"] = row.fields["labels"] | {"score": f"model: {run.settings['judge']['model']}"}
            categories[row.fields["category"]].append(row)
        else:
            found[row.id] = NOT_SCORED
    # Rank within each category. Otherwise --keep would keep only the kinds of edit that the judge favours.
    for scored in categories.values():
        scored.sort(key=lambda row: -row.fields["score"])
        places = math.ceil(round(rule["share"] * len(scored), 9))
        found |= {
            row.id: LOW_SCORE for n, row in enumerate(scored) if n >= places or row.fields["score"] < rule["min_score"]
        }
    return found
