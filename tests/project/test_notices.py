"""Whatever a node can say has a kind, and every kind has its words in English and in Chinese."""

import ast
import pickle
import re
from string import Formatter

import pytest

from step1x_edit.engine.common import notices
from step1x_edit.engine.common.errors import Step1XError
from step1x_edit.engine.common.notices import LOCALES, Notice, catalogue
from step1x_edit.workbench.client.install import PACK

SOURCES = sorted(
    f for folder in ("engine", "model_loaders", "workbench", "nodes") for f in (PACK / folder).rglob("*.py")
)
AREAS = sorted(file.stem for file in (LOCALES / "en" / "notices").glob("*.yaml"))
REACHED_BY_NODES = ("engine", "model_loaders", "nodes", "workbench/training/lora", "workbench/tables")
PYTHONS_OWN = re.compile(r"(Value|Type|Key|OS|Runtime|NotImplemented|Attribute|Assertion|EOF|FileNotFound)Error")


def calls(file):
    for node in ast.walk(ast.parse(file.read_bytes())):
        if isinstance(node, ast.Call):
            yield getattr(node.func, "id", None) or getattr(node.func, "attr", ""), node


def values_in(text):
    return {re.split(r"[.\[]", name)[0] for _, name, _, _ in Formatter().parse(text) if name is not None}


def has_english(node):
    """Whether the expression has words of its own, outside any notice."""
    if isinstance(node, ast.Call) and getattr(node.func, "id", "") == "Notice":
        return any(has_english(each.value) for each in node.keywords)
    if isinstance(node, ast.Constant):
        return isinstance(node.value, str) and bool(re.search(r"[A-Za-z]{2,}[.,]? [A-Za-z]{2,}", node.value))
    return any(map(has_english, ast.iter_child_nodes(node)))


@pytest.mark.parametrize("area", AREAS)
def test_every_kind_has_chinese_with_the_same_values(area):
    english, chinese = catalogue("en", area), catalogue("zh", area)
    assert list(english) == list(chinese)
    for name, text in english.items():
        assert values_in(text) == values_in(chinese[name]), name
        assert re.search("[\u3000-\uffff]", chinese[name]) or not re.search("[a-z]", re.sub("{.*?}", "", text)), name


def test_the_kinds_in_the_code_are_those_of_the_catalogue_with_their_values():
    used = set()
    for file, call in ((each, call) for each in SOURCES for name, call in calls(each) if name == "Notice"):
        place = f"{file}:{call.lineno}"
        assert isinstance(call.args[0], ast.Constant), f"{place}: write the kind out, so that it can be checked"
        area, name = call.args[0].value.split(".")
        assert {each.arg for each in call.keywords} == values_in(catalogue("en", area)[name]), place
        used.add((area, name))
    assert used == {(area, name) for area in AREAS for name in catalogue("en", area)}


@pytest.mark.parametrize("folder", REACHED_BY_NODES)
def test_nothing_that_a_node_can_say_is_in_english_alone(folder):
    untranslated = [
        f"{file.relative_to(PACK)}:{call.lineno}"
        for file in (PACK / folder).rglob("*.py")
        for name, call in calls(file)
        if name in ("warn", "note", "sentences", "Notice") or (name.endswith("Error") and not PYTHONS_OWN.match(name))
        if has_english(call)
    ]
    assert untranslated == []


def test_a_notice_inside_another_is_translated_and_the_users_text_stays_text():
    error = pickle.loads(pickle.dumps(Step1XError(Notice("common.no_instruction"))))
    with notices.collected() as said, notices.about("{what} %s"):
        notices.warn(*[notices.sentences(error, None, "{first}")] * 2)
    (shown,) = (each.as_json() for each in said)
    assert shown["en"] == f"{{what}} %s: {error} {{first}}" and str(error).startswith("The instruction is empty.")
    assert shown["zh"].startswith("{what} %s：指令是空的") and shown["level"] == "warning"
