"""`step1x edit` on a folder: subfolders, formats, and runs that follow each other."""

import json
from pathlib import Path

import pytest
from PIL import Image

from step1x_edit.workbench.cli.main import main
from step1x_edit.workbench.client.api import Server
from step1x_edit.workbench.client.install import PACK
from support.photos import photo


@pytest.fixture
def edit(server, capsys, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)

    def command(*arguments, status=0):
        mini = ["--model", "mini", "--size", "128", "--steps", "2", "--server", server.url]
        ended, printed = main(["edit", *map(str, arguments), *mini]), capsys.readouterr()
        assert ended == status, printed.err
        return printed.out.splitlines(), printed.err

    return command


def shoot(*names):
    for name in names:
        Path("in", name).parent.mkdir(parents=True, exist_ok=True)
        photo(size=(64, 48)).save(Path("in", name))


def files_in(folder):
    return {
        file.relative_to(folder).as_posix(): file.read_bytes() for file in Path(folder).rglob("*.*") if file.is_file()
    }


def test_subfolders_are_mirrored_in_their_own_formats_and_results_are_not_edited_again(edit):
    shoot("a.JPG", "a.png", "day 2/a.tif", "day 2/b.bmp", ".cache/c.png")
    arguments = ["in", "add fog", "-o", "in/out", "--recursive", "--format", "same", "--layer-out", "layers"]
    written, _ = edit(*arguments)
    formats = {Path(file).relative_to("in/out").as_posix(): Image.open(file).format for file in written}
    assert formats == {"a.JPG": "JPEG", "a.png": "PNG", "day 2/a.tif": "TIFF", "day 2/b.png": "PNG"}
    assert set(files_in("layers")) == {"a.JPG.png", "a.png.png", "day 2/a.png", "day 2/b.png"}
    Path("layers/day 2/b.png").unlink()
    assert [Path(file).name for file in edit(*arguments)[0]] == ["b.png"]


def test_results_never_land_among_the_originals(edit):
    shoot("a.png", "in/a.png")
    assert "holds originals" in edit("in", "add fog", "-o", ".", "--recursive", "--overwrite", status=1)[1]
    assert "same folder" in edit("in", "add fog", "-o", "out", "--mask-out", "out", status=1)[1]


def test_quality_and_format(edit):
    shoot("a.png")
    for quality in (20, 90):
        edit("in", "add fog", "-o", quality, "--format", "jpg", "--quality", quality)
    assert Path("20/a.jpg").stat().st_size < 0.7 * Path("90/a.jpg").stat().st_size
    assert "--format jpg" in edit("in/a.png", "add fog", "-o", "b.png", "--format", "jpg", status=1)[1]


def test_a_second_run_skips_only_what_matches_and_says_what_differs(edit):
    shoot("a.png", "b.png", "old.png")
    Path("out").mkdir()
    Path("out/old.png").write_text("from the last release")
    assert "no record" in edit("in", "add fog", "-o", "out")[1]
    first = files_in("out")
    assert "Skipping 2 of 3" in edit("in", "add fog", "-o", "out")[1]
    said = edit("in", "make it sepia", "-o", "out", "--seed", 3, status=1)[1]
    assert (
        "instruction was 'add fog' and is now 'make it sepia'; seed was 0 and is now 3" in said and "--update" in said
    )
    photo("coffee", (64, 48)).save("in/b.png")
    assert "b.png: the source file has changed" in edit("in", "add fog", "-o", "out", status=1)[1]
    assert files_in("out") == first
    assert [Path(file).name for file in edit("in", "add fog", "-o", "out", "--update")[0]] == ["b.png"]
    Path("out/a.png").write_text("retouched by hand")
    edit("in", "make it sepia", "-o", "out", "--update")
    assert Path("out/a.png").read_text() == "retouched by hand" and files_in("out")["old.png"] == first["old.png"]


def test_a_layer_from_an_earlier_result_is_not_taken_for_done(edit):
    shoot("a.png")
    edit("in", "add fog", "-o", "out", "--layer-out", "layers")
    first = files_in("layers")
    edit("in", "make it night", "-o", "out", "--update")
    assert "not made with it" in edit("in", "make it night", "-o", "out", "--layer-out", "layers", status=1)[1]
    edit("in", "make it night", "-o", "out", "--layer-out", "layers", "--update")
    assert files_in("layers") != first


def test_a_record_of_version_1_is_understood(edit):
    stored = PACK / "tests" / "data" / "stored" / "edit_records_1"
    assert json.loads((stored / "out" / ".step1x" / "a.png.json").read_bytes())["version"] == 1
    assert "Skipping 1 of 1" in edit(stored / "in", "add fog", "-o", stored / "out")[1]


def test_the_temp_folder_holds_one_group_at_most_and_nothing_at_the_end(edit, server, monkeypatch):
    shoot(*(f"{index}.png" for index in range(5)))
    temp, counts, run = server.log.parent / "temp", [], Server.run
    before = set(temp.glob("*"))
    monkeypatch.setattr("step1x_edit.workbench.cli.commands.edit_folder._GROUP", 2)
    monkeypatch.setattr(Server, "run", lambda *given: counts.append(len(set(temp.glob("*")) - before)) or run(*given))
    edit("in", "add fog", "-o", "out", "--mask-out", "masks")
    assert max(counts) == 2 and set(temp.glob("*")) == before
    (temp / "mine.png").write_text("not ours")
    server.discard(["mine.png", "../comfyui.log"])
    assert (temp / "mine.png").exists() and server.log.exists()
