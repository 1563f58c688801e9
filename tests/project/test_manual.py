"""The manual's commands are ones that the parser takes, its links lead somewhere, and its images are shown."""

import re
import shlex

import pytest

from step1x_edit.workbench.cli.main import build_parser
from step1x_edit.workbench.client.install import PACK

PAGES = [PACK / "README.md", *sorted(PACK.glob("docs/*.md"))]


def anchors_of(page):
    headings = re.findall("^#+ (.+)", page.read_text(encoding="utf-8"), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_commands_and_links(page):
    text = page.read_text(encoding="utf-8")
    for command in re.findall(r"^    \S*step1x (.+)", text, re.M):
        assert build_parser().parse_args(shlex.split(command, comments=True)).run
    for name, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", text):
        target = page.parent / name if name else page
        assert target.is_file() and (not anchor or anchor in anchors_of(target)), (name, anchor)
    assert page.name == "README.md" or f"(docs/{page.name})" in PAGES[0].read_text(encoding="utf-8")


def test_every_image_is_on_a_page():
    shown = {
        (page.parent / name).resolve()
        for page in PAGES
        for name in re.findall(r"!\[[^]]*\]\(([^)]+)\)", page.read_text(encoding="utf-8"))
    }
    assert {image.resolve() for image in PACK.glob("docs/*.jpg")} <= shown
