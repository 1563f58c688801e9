"""I2EBench's tables and official summaries. The benchmark defines no overall score."""

from collections.abc import Sequence
from statistics import fmean, pstdev
from typing import Any

from ...runs.journal import Record
from ..reports.duels import Yardstick
from ..reports.estimates import SCALES, Cell, Value, having, mean, share, sum_of_means, value_of
from ..reports.report import Findings, Table, TableRow, published
from ..scores import Scored
from .dataset import DIMENSIONS, HIGH_LEVEL, LOW_LEVEL, QUESTIONS, STYLE, SUFFIXES
from .official_files import metric_of

CONTENTS = ("animal", "object", "scenery", "plant", "human", "global")
_FAMILIES = ("ssim", "uniformed_clip", "vlm")
_CLIP_TOP = 35.0
_SCORE = value_of("score")
# The authors' summary files, in the order of DIMENSIONS.
# fmt: off
_MAGICBRUSH = {
    "original": (0.3071, 0.4929, 0.3214, 0.5857, 0.7857, 0.5571, 22.7811, 0.6634,
                 0.4838, 0.5946, 0.3771, 0.2059, 0.6060, 0.4191, 0.5781, 0.6333),
    "diverse": (0.2429, 0.4571, 0.1214, 0.6214, 0.8357, 0.5429, 23.0774, 0.6621,
                0.4596, 0.5511, 0.3374, 0.2391, 0.5577, 0.3673, 0.5468, 0.5976),
}
# fmt: on
_NOTES = {
    "high-level": "Style is CLIP's logit, region accuracy is SSIM, and the rest are accuracies. "
    "The paper multiplies all but style by 100. An editor that changes nothing scores about 0.5 on background and "
    "direction, and 1 on region accuracy.",
    "low-level": "SSIM against the clean image.",
}
_YARDSTICK = Yardstick(
    "the mean over dimensions",
    _SCORE,
    by_category=True,
    has_one_scale=False,
    caveat="I2EBench defines no overall score, so each dimension's difference was divided by that dimension's spread.",
)


def dimension_cell(run: Scored, wording: str, dimension: str) -> Cell:
    records = having(run.records, instructions=wording, category=dimension)
    scale = (-100, 100) if dimension == STYLE else SCALES["ssim"]
    return (share if dimension in QUESTIONS else mean)(records, value_of("score", scale))


def official_score(run: Scored, wording: str, dimension: str) -> float | None:
    value = dimension_cell(run, wording, dimension).value
    return None if value is None else round(value, 4)


def _family(record: Record) -> str:
    dimension = record.fields["category"]
    return "vlm" if dimension in QUESTIONS else "uniformed_clip" if dimension == STYLE else "ssim"


def _uniform(record: Record) -> float:
    return record.values["score"] / (_CLIP_TOP if record.fields["category"] == STYLE else 1)


def _families(run: Scored, wording: str, content: str) -> dict[str, list[Record]]:
    records = [
        record
        for record in having(run.records, instructions=wording)
        if ("global" if record.fields["category"] == STYLE else record.fields["type"].lower()) == content
    ]
    return {family: [record for record in records if _family(record) == family] for family in _FAMILIES}


def _content_cell(run: Scored, wording: str, content: str) -> Cell:
    present = [records for records in _families(run, wording, content).values() if records]
    return sum_of_means(present, Value(_uniform, (0, 1)), 1 / len(_FAMILIES))


def change_rate(original: float | None, diverse: float | None) -> float | None:
    if original is None or diverse is None or min(original, diverse) <= 0:
        return None
    return abs(original - diverse) / min(original, diverse)


def _summary(runs: Sequence[Scored], wording: str) -> list[Any]:
    summary = []
    for dimension in sorted(DIMENSIONS):
        scores = {run.name: score for run in runs if (score := official_score(run, wording, dimension)) is not None}
        entries: dict[str, Any] = {
            name: {"metrics": {"accuracy": score}} if dimension in QUESTIONS else {metric_of(dimension): score}
            for name, score in scores.items()
        }
        if scores and dimension not in QUESTIONS:
            records = (r for run in runs for r in having(run.records, instructions=wording, category=dimension))
            values = [record.values["score"] for record in records if record.error is None]
            entries |= {"EXP_MAX": max(values), "EXP_MIN": min(values)}
        summary += [[dimension, dict(sorted(entries.items()))]] if entries else []
    return summary


def _content_summary(run: Scored, wording: str) -> dict[str, Any]:
    summary = {}
    for content in CONTENTS:
        if (score := _content_cell(run, wording, content).value) is not None:
            families = _families(run, wording, content).items()
            values = {family: [_uniform(r) for r in records if r.error is None] for family, records in families}
            metrics = {family: {"sum": sum(numbers), "num": len(numbers)} for family, numbers in values.items()}
            summary[content] = {"eval_metrics": metrics, "score": round(score, 4)}
    return summary


def _merit(run: Scored) -> Value:
    """Ranks rows by their z-score within their dimension, because the dimensions have different scales."""
    scales = {}
    for dimension in DIMENSIONS:
        if values := [r.values["score"] for r in having(run.records, category=dimension) if r.error is None]:
            scales[dimension] = fmean(values), pstdev(values) or 1

    def standard(record: Record) -> float:
        centre, spread = scales[record.fields["category"]]
        return float((record.values["score"] - centre) / spread)

    return Value(standard)


def tabulate(runs: Sequence[Scored]) -> Findings:
    tables = []
    for wording in SUFFIXES:
        theirs = dict(zip(DIMENSIONS, _MAGICBRUSH[wording], strict=True))
        for (level, note), dimensions in zip(_NOTES.items(), (HIGH_LEVEL, LOW_LEVEL), strict=True):
            rows = [TableRow(run.name, [dimension_cell(run, wording, each) for each in dimensions]) for run in runs]
            judge, title = "GPT-4V" * (dimensions == HIGH_LEVEL), f"{wording.title()} instructions, {level}"
            rows.append(published("MagicBrush", *map(theirs.get, dimensions), judge=judge, source="arXiv 2408.14180"))
            tables.append(Table(title, list(dimensions), rows, note, 4, 0, True, uses_judge=bool(judge)))
        rows = [TableRow(run.name, [_content_cell(run, wording, each) for each in CONTENTS]) for run in runs]
        note = (
            "(SSIM + CLIP / 35 + accuracy) / 3, as published. A category has two of the three, so 0.67 is its ceiling."
        )
        tables.append(Table(f"{wording.title()} instructions, by content", list(CONTENTS), rows, note, 4))
    rates = {
        run.name: {d: change_rate(*(official_score(run, wording, d) for wording in SUFFIXES)) for d in DIMENSIONS}
        for run in runs
    }
    rows = [TableRow(name, [Cell(rate) for rate in own.values()]) for name, own in rates.items()]
    note = "|original - diverse| / the lower of the two. Lower means less sensitive to wording."
    tables.append(Table("Change rate", list(DIMENSIONS), rows, note))
    official: dict[str, Any] = {f"summary{suffix}": _summary(runs, wording) for wording, suffix in SUFFIXES.items()}
    official["summary_model_type_avg_score"] = {
        f"EditEval{suffix}": {run.name: _content_summary(run, wording) for run in runs}
        for wording, suffix in SUFFIXES.items()
    }
    files = {f"{name}.json": contents for name, contents in official.items()}
    return Findings(tables, official | {"change_rate": rates}, files, _merit, [_YARDSTICK])
