"""Reads what the pack said."""

from step1x_edit.engine.common.notices import OUTPUT_KEY, collected, texts


def shown(output, level):
    """The English texts of one level in a node's `ui` output."""
    return [each["en"] for each in output.get(OUTPUT_KEY, []) if each["level"] == level]


def heard(call, *arguments, **keywords):
    """The call's result, its warnings and its notes."""
    with collected() as said:
        result = call(*arguments, **keywords)
    return result, texts(said, "warning"), texts(said, "note")
