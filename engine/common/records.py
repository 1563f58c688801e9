"""Records of options. Each option states its default, limits and help once, for widgets, flags and keywords alike."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any, TypeVar

from .errors import Step1XError
from .notices import Notice

Value = TypeVar("Value")
Own = TypeVar("Own", bound="Record")


@dataclass(frozen=True)
class Option:
    default: Any
    """A tuple means that the option can be repeated."""
    help: str
    kind: type
    """The type of one value: bool, int, float, str or Path."""
    limits: tuple[float, float] = (0, 0)
    step: float | None = None
    choices: tuple[str, ...] = ()
    metavar: str | None = None
    """What stands for the value in a command's help."""
    is_auto: bool = False
    """Whether the default, 0, stands for the model's own setting."""
    stage: str | None = None
    """The first of an edit's `STAGES` that reads the option."""
    is_everyday: bool = False
    """Whether Step1X Edit Image shows it outside its advanced inputs."""
    needs_mask: bool = False
    changes_result: bool = True

    def checked(self, name: str, value: Any) -> Any:
        if not isinstance(self.default, tuple):
            return self.one(name, value)
        return tuple(self.one(name, each) for each in (value if isinstance(value, list | tuple) else [value]))

    def one(self, name: str, value: Any) -> Any:
        """Returns a single value in the option's own type. It may be given as text."""
        shown = f"{value!r:.60}"
        if self.kind is bool and not isinstance(value, bool):
            raise Step1XError(Notice("options.not_a_switch", name=name, value=shown))
        if self.kind is not bool and isinstance(value, bool | list | tuple):
            raise Step1XError(Notice("options.not_one_value", name=name, value=shown))
        if self.choices and value not in self.choices:
            raise Step1XError(Notice("options.not_a_choice", name=name, value=shown, choices=", ".join(self.choices)))
        if self.kind not in (int, float):
            return Path(str(value)).expanduser() if self.kind is Path else self.kind(value)
        low, high = self.limits
        with suppress(ValueError):  # through text, so that 2.5 is not taken for a whole number
            if low <= (number := self.kind(str(value))) <= high or (self.is_auto and number == 0):
                return number
        noun = Notice("options.whole_number") if self.kind is int else Notice("options.number")
        if self.is_auto:
            raise Step1XError(
                Notice("options.out_of_range_or_0", name=name, value=shown, noun=noun, low=low, high=high)
            )
        raise Step1XError(Notice("options.out_of_range", name=name, value=shown, noun=noun, low=low, high=high))


def option(default: Value, help: str, kind: type | None = None, **traits: Any) -> Value:
    """Declares a field of a `Record`. `traits` are those of `Option`."""
    return field(default=default, metadata={"option": Option(default, help, kind or type(default), **traits)})


@dataclass(frozen=True)
class Record:
    @classmethod
    def options(cls) -> dict[str, Option]:
        return {each.name: each.metadata["option"] for each in fields(cls)}

    @classmethod
    def of(cls: type[Own], values: Mapping[str, Any]) -> Own:
        """Takes the record's own options out of `values`, and checks them. None stands for the default."""
        own = {name: each for name, each in cls.options().items() if values.get(name) is not None}
        return cls(**{name: each.checked(name, values[name]) for name, each in own.items()})

    def given(self) -> dict[str, Any]:
        """The options that are not at their defaults."""
        return {name: value for name, each in self.options().items() if (value := getattr(self, name)) != each.default}
