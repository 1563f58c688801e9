"""GEdit-Bench's groups and languages, and how its rows and result files are named."""

from typing import Any

from ...runs.names import safe_name

GROUPS = (
    "background_change",
    "color_alter",
    "material_alter",
    "motion_change",
    "ps_human",
    "style_change",
    "subject-add",
    "subject-remove",
    "subject-replace",
    "text_change",
    "tone_transfer",
)
LANGUAGES = {"en": "English", "cn": "Chinese"}
INTERSECTION = "intersection"


def identity(fields: dict[str, Any]) -> str:
    """A row's id. Its key is not enough: every key is in both languages, and two keys are in two groups.

    Those groups are subject-remove and subject-replace.
    """
    return f"{fields['category']}/{fields['language']}/{fields['key']}"


def fields_of(group: str, language: str, key: str, instruction: str, is_shared: bool) -> dict[str, Any]:
    subsets = [INTERSECTION] if is_shared else []
    return {"category": group, "language": language, "key": key, "instruction": instruction, "subsets": subsets}


def result_path(editor: str, fields: dict[str, Any]) -> str:
    place = "/".join(safe_name(fields[name]) for name in ("category", "language", "key"))
    return f"{editor}/fullset/{place}.png"
