"""Recognises the totals and averages that people add below a table or beside it, which are not part of its data."""

import re
from collections.abc import Iterable, Iterator

from .reading import Line

_WORD = (
    r"(grand |sub-?)?totals?|sum|means?|averages?|avg|median|overall|count|min(imum)?|max(imum)?|sd|std\.? ?(dev)?"
    r"|stdev|standard deviation|var(iance)?|summe|gesamt(ergebnis|summe)?|mittelwert|durchschnitt|somme"
    r"|moyenne|promedio|合计|总计|总和|小计|汇总|平均[值分数]?|均值|标准差|合計|總計"
)
_SUMMARY = re.compile(rf"\W*({_WORD})([ _](score|rating|value)s?)?( ?\(.*\))?\W*", re.I)


def is_summary(label: str) -> bool:
    return bool(_SUMMARY.fullmatch(label))


def without_summaries(lines: Iterable[Line], labels: Iterable[str], notes: list[str]) -> Iterator[Line]:
    """Leaves out the rows that have a word such as Total in one of the columns `labels`, and says so in `notes`."""
    found = []
    for line in lines:
        if label := next(filter(is_summary, map(line.text, labels)), None):
            found.append((line, label))
        else:
            yield line
    if found:
        line, label = found[0]
        others = f", and {len(found) - 1:,} more like it," if len(found) > 1 else ""
        notes.append(
            f"{line.file.name}, {line.place}: the row {label!r}{others} was left out, because it sums up other rows. "
            "If it is an ordinary row, give it another name."
        )
