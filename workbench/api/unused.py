"""Says which of the options that were given have no effect. An option counts as given if it is not at its default."""

from collections.abc import Collection, Iterable

from ...engine.common.notices import warn


def flag(name: str) -> str:
    return f"--{name.replace('_', '-')}"


def no_effect(given: Collection[str], names: Iterable[str], reason: str) -> None:
    warn(*(f"{flag(name)} has no effect {reason}." for name in names if name in given))
