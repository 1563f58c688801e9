"""Tells which column or subfolder has the sources and which has the targets, under the names that trainers use.

"Image" can be either: it is the result in DiffSynth, ai-toolkit and musubi-tuner, and the source in many other tables.
So it is taken only as the opposite of a name that is certain.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from ....engine.common.errors import Step1XError
from ....engine.common.notices import Notice, Words, listed, note
from ...tables.reading import folded


def _forms(words: str) -> list[str]:
    endings = ("", "s", "_image", "_images", "_img", "_path", "_image_path", "_file")
    return [folded(word + ending) for word in words.split() for ending in endings]


# Each list is in order of preference.
SOURCES = [
    "source",
    "refimagepath",
    "controlpath0",
    *_forms("input source before original src control conditioning step1x_reference kontext start"),
]
TARGETS = _forms("target output after edited result tgt end")
_EITHER = [*_forms("image img picture file file_name"), "path"]
PICTURE_NAMES = [*SOURCES, *TARGETS, *_EITHER]


@dataclass(frozen=True)
class Sides:
    """Names of columns or of subfolders. An empty one is still to be found."""

    source: str = ""
    target: str = ""

    def said(self, kind: Words) -> Notice:
        return Notice("datasets.sides", kind=kind, source=self.source, target=self.target)


def ask_to_check(said: Notice) -> None:
    note(f"{said} If that is wrong, run again with --source and --target.")


def find_sides(names: Sequence[str], given: Sides) -> Sides:
    """Leaves a side empty if the names do not settle it."""
    spelled = {folded(name): name for name in names}
    source, target = (spelled.get(folded(name), "") if name else "" for name in (given.source, given.target))
    for wanted, found in ((given.source, source), (given.target, target)):
        if wanted and not found:
            raise Step1XError(f"There is no {wanted!r}. Choose from: {_listed(names)}.")
    if source and source == target:
        raise Step1XError(f"--source and --target are both {source!r}. Name two different ones.")

    def first(known: Sequence[str]) -> str:
        return next((spelled[name] for name in known if spelled.get(name, source) not in (source, target)), "")

    source = source or first(SOURCES)
    target = target or first(TARGETS)
    # Beside `image` and `prompt`, this is DiffSynth's name for the source. Elsewhere it may mean the edited image.
    if not (source or target) and {"image", "prompt"} <= spelled.keys():
        source = spelled.get("editimage", "")
    if bool(source) != bool(target):
        others = [name for name in names if name not in (source, target)]
        other = first(_EITHER) or (others[0] if len(others) == 1 and given != Sides() else "")
        source, target = source or other, target or other
    return Sides(source, target)


def unsettled(place: object, names: Sequence[str], command: str) -> Step1XError:
    return Step1XError(Notice("datasets.unclear_sides", place=place, names=_listed(names), command=command))


def _listed(names: Sequence[str]) -> Words:
    return listed(name[:40] for name in names[:12]) or Notice("datasets.nothing")
