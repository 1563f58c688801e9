"""Recognises the totals and averages that people add below a table or beside it, which are not part of its data."""

import re
from collections.abc import Iterable, Sequence
from itertools import takewhile

from .reading import Line

_CERTAIN = (
    r"totals?|means?|averages?|avg|summe|gesamt(ergebnis|summe)?|mittelwert|durchschnitt|somme|moyenne|promedio"
    r"|合计|总计|总和|小计|汇总|平均[值分数]?|均值|合計|總計"
)
# These can also be a name: Max is a rater, SD an editor, and count an item.
_POSSIBLE = (
    r"sum|all|median|overall|count|min(imum)?|max(imum)?|sd|std\.? ?(dev)?|stdev|standard deviation|variance|标准差"
)


def is_summary(label: str, may_be_a_name: bool = False) -> bool:
    words = _CERTAIN if may_be_a_name else f"{_CERTAIN}|{_POSSIBLE}"
    phrase = rf"\W*((grand|sub|overall)[ _-]?)?({words})([ _](score|rating|value|sum)s?)?( ?\(.*\))?\W*"
    return bool(re.fullmatch(phrase, label, re.I))


def without_summaries(lines: Iterable[Line], labels: Sequence[str], notes: list[str]) -> list[Line]:
    """Leaves out the rows that have a word such as Total in one of the columns `labels`, and says so in `notes`.

    A word that could be a name counts only in the first of those columns, in the table's last rows.
    """
    rows = list(lines)
    end = len(rows) - sum(1 for _ in takewhile(lambda line: is_summary(line.text(labels[0])), reversed(rows)))
    found = {
        index: label
        for index, line in enumerate(rows)
        for label in map(line.text, labels[::-1])
        if is_summary(label, may_be_a_name=index < end)
    }
    if found:
        index, others = min(found), f", and {len(found) - 1:,} more like it," if len(found) > 1 else ""
        notes.append(
            f"{rows[index].file.name}, {rows[index].place}: the row {found[index]!r}{others} was left out, because it "
            "sums up other rows. If it is an ordinary row, give it another name."
        )
    return [line for index, line in enumerate(rows) if index not in found]
