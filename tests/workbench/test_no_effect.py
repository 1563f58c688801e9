"""An option that has no effect says so."""

import re
import shutil
import warnings
from pathlib import Path

import pytest
from PIL import Image

import step1x_edit
from step1x_edit.workbench.cli.main import main
from support.photo_files import CASES
from support.photos import photo
from support.published import own_table

SOURCE = photo(size=(64, 48))
MINI = "--model mini --size 64 --steps 1 --server {server}"


def named_in(text):
    return {flag for line in text.splitlines() if "no effect" in line for flag in re.findall(r"--[\w-]+", line)[:1]}


@pytest.fixture
def run(server, capsys, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    Path("in").mkdir()
    SOURCE.save("in/a.png")
    Image.new("L", SOURCE.size, 255).save("mask.png")
    own_table(Path(), 1)
    Path("ratings.csv").write_text("item,rating\n" + "".join(f"{n},{n % 5}\n" for n in range(9)))

    def command(words):
        ended, said = main(words.format(server=server.url).split()), capsys.readouterr().err
        assert ended == 0, said
        return named_in(said)

    return command


@pytest.mark.parametrize(
    ("command", "options"),
    [
        (f"edit in/a.png fog -o b.png {MINI}", "--mask-grow 8 --mask-feather 2 --mask-context 2 --update --recursive"),
        (f"edit in fog -o out --overwrite {MINI}", "--mask-grow 8 --passes 2 --rubric builtin --update --models-dir ."),
        (f"compare in fog -o out {MINI}", "--mask-feather 2"),
        (
            "restore in/a.png in/a.png -o b.png --restore off",
            "--instruction fog --edit-profile srgb --fill-transparent",
        ),
        (f"bench run custom --data rows.csv -o run {MINI}", "--mask-grow 8 --negative fog --passes 2"),
        ("agree ratings.csv", "--folds 3 --epochs 2 --seed 1 --clip x --models-dir ."),
    ],
)
def test_commands(run, command, options):
    assert run(f"{command} {options}") == set(re.findall(r"--[\w-]+", options))


def test_options_that_are_used_are_not_named(run):
    assert not run(f"edit in/a.png fog -o b.png --mask mask.png --mask-grow 8 {MINI}")
    assert not run(f"edit in fog -o out --update --recursive {MINI}")
    assert not run("restore in/a.png in/a.png -o b.png --instruction fog")


def test_scoring_and_datasets(run, endpoint):
    run(f"bench run custom --data rows.csv -o run {MINI}")
    options = "--rubric builtin --passes 2 --no-cache --check rule --masks"
    assert run(f"bench score custom run {options}") == set(re.findall(r"--[\w-]+", options))
    assert not run("bench score custom run --judge loopback --rubric builtin --passes 2 --label judged")
    shutil.copytree(CASES / "start_end", "pairs")
    assert not run("dataset make pairs pairs -o set")
    assert run("dataset filter set --passes 2 --skip-failed") == {"--passes", "--skip-failed"}
    endpoint.answer_with('{"english": "drain the colour", "chinese": "去掉颜色"}')
    Path("style.txt").write_text("add a hat")
    assert run("dataset caption set --judge loopback --examples style.txt --rounds 3") == {"--examples", "--rounds"}


def test_python(server, endpoint):
    def said(call):
        with warnings.catch_warnings(record=True) as issued:
            warnings.simplefilter("always")
            call()
        return named_in("\n".join(str(each.message) for each in issued))

    judged = {"judge": "loopback", "rubric": "builtin"}
    with step1x_edit.Editor("mini", server=server.url, size=64, steps=1, **judged) as editor:
        assert not said(lambda: editor.edit(SOURCE, "add fog"))  # the editor's judge is there for `score`
        unused = {"mask_grow": 8, "edit_profile": "srgb", "no_cache": True}
        assert said(lambda: editor.edit(SOURCE, "add fog", **unused)) == {"--mask-grow", "--edit-profile", "--no-cache"}
        assert said(lambda: editor.restore(SOURCE, SOURCE, seed=3, strength=0.5)) == {"--seed"}
        assert said(lambda: editor.score(SOURCE, SOURCE, "add fog", steps=3, passes=2)) == {"--steps"}
    assert said(lambda: step1x_edit.restore(SOURCE, SOURCE, model="mini")) == {"--model"}
    assert said(lambda: step1x_edit.score(SOURCE, SOURCE, "add fog", strength=0.5, **judged)) == {"--strength"}


def test_the_mask_options_apply_to_transparent_parts_that_are_filled(server):
    (holed := SOURCE.convert("RGBA")).paste((0, 0, 0, 0), (0, 0, 10, 48))
    with step1x_edit.Editor("mini", server=server.url, size=64, steps=1, fill_transparent=True) as editor:
        narrow, wide = (editor.edit(holed, "add fog", mask_feather=0, mask_grow=grow).mask for grow in (1, 30))
    assert narrow.getpixel((30, 24)) == 0 and wide.getpixel((30, 24)) == 255
