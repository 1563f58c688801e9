"""Where a retouching stands: the edits that are kept, and the tries that wait for a decision."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from ..common.errors import Step1XError
from ..common.notices import Notice
from .edits import MOST_EDITS, Edit

MOST_TRIES = 50


@dataclass(frozen=True)
class Stage:
    edits: tuple[Edit, ...] = ()
    tries: tuple[Edit, ...] = ()
    shown: str | None = None
    """The try that is shown."""

    @property
    def visible(self) -> tuple[Edit, ...]:
        """The edits as they would be if the try that is shown were kept."""
        return self.kept(self.shown).edits if self.shown else self.edits

    def find(self, name: str) -> Edit:
        for each in (*self.edits, *self.tries):
            if each.id == name:
                return each
        raise Step1XError(Notice("retouch.edit_is_gone"))

    def changing(self, name: str, change: Callable[[Edit], Edit]) -> "Stage":
        new = change(self.find(name))
        edits, tries = (tuple(new if each.id == name else each for each in own) for own in (self.edits, self.tries))
        return replace(self, edits=edits, tries=tries)

    def without(self, name: str) -> "Stage":
        edits, tries = (tuple(each for each in own if each.id != name) for own in (self.edits, self.tries))
        return Stage(edits, tries, self.shown)._showing_a_try()

    def with_try(self, new: Edit) -> "Stage":
        """A try that is there already is only shown."""
        for each in self.tries:
            if _is_alike(each, new) and each.made.first_mask.equals(new.mask) and each.colours.includes(new.colours):
                return replace(self, shown=each.id)
        return Stage(self.edits, (*self.tries, new), new.id)

    def check_room(self) -> None:
        if len(self.tries) >= MOST_TRIES:
            raise Step1XError(Notice("retouch.too_many_tries", limit=MOST_TRIES))
        if len(self.edits) >= MOST_EDITS:
            raise Step1XError(Notice("retouch.too_many_edits", limit=MOST_EDITS))

    def kept(self, name: str) -> "Stage":
        """The other tries of the same instruction and area go. Any others, as from a second tab, stay."""
        chosen, others = self.find(name), [each for each in self.edits if each.id != name]
        place = next((at for at, each in enumerate(others) if each.id == chosen.made.asked.replaces), len(others))
        tries = tuple(each for each in self.tries if not _is_alike(each, chosen))
        return Stage((*others[:place], chosen, *others[place + 1 :]), tries)._showing_a_try()

    def _showing_a_try(self) -> "Stage":
        names = [each.id for each in self.tries]
        return self if self.shown in names else replace(self, shown=names[-1] if names else None)


def _is_alike(first: Edit, second: Edit) -> bool:
    one, other = first.made.asked, second.made.asked
    return (one.instruction, one.replaces) == (other.instruction, other.replaces) and one.area.equals(other.area)
