"""`step1x edit` on a folder: subfolders, formats, and runs that follow each other."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import ExifTags, Image

from step1x_edit.workbench.cli.main import main
from step1x_edit.workbench.client.api import Server
from step1x_edit.workbench.client.install import PACK
from step1x_edit.workbench.runs.folder import LOCK
from support.photo_files import CASES
from support.photos import photo
from support.redraw import identical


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
    assert set(files_in("layers")) - {LOCK} == {"a.JPG.png", "a.png.png", "day 2/a.png", "day 2/b.png"}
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
    stored = shutil.copytree(PACK / "tests" / "data" / "stored" / "edit_records_1", Path("stored"))
    assert json.loads((stored / "out" / ".step1x" / "a.png.json").read_bytes())["version"] == 1
    assert "Skipping 1 of 1" in edit(stored / "in", "add fog", "-o", stored / "out")[1]


def test_the_temp_folder_holds_one_image_at_most_and_nothing_at_the_end(edit, server, monkeypatch):
    shoot(*(f"{index}.png" for index in range(5)))
    temp, counts, run = server.log.parent / "temp", [], Server.run
    before = set(temp.glob("*"))
    monkeypatch.setattr("step1x_edit.workbench.cli.commands.edit_folder._GROUP", 2)
    monkeypatch.setattr(
        Server, "run", lambda *given, **named: counts.append(len(set(temp.glob("*")) - before)) or run(*given, **named)
    )
    edit("in", "add fog", "-o", "out", "--mask-out", "masks")
    assert max(counts) == 1 and set(temp.glob("*")) == before
    (temp / "mine.png").write_text("not ours")
    server.discard(["mine.png", "../comfyui.log"])
    assert (temp / "mine.png").exists() and server.log.exists()


def test_a_cameras_card_gives_one_result_for_each_picture_and_counts_the_rest(edit):
    shutil.copytree(CASES / "raw_folder", "in")
    copies = {"a.DNG": "camera.dng", "d.HIF": "hif_folder/b.HIF", "e.dat": "scene.png", "a0.png": "cut_out.png"}
    for name, case in (copies | {"MVI_1.THM": "motion.jpg"}).items():
        shutil.copy(CASES / case, Path("in", name))
    Path("in", "a.xmp").write_text("<x/>")
    _, said = edit("in", "make it sepia", "-o", "out", "--format", "same", status=1)
    assert sorted(file.name for file in Path("out").glob("[!.]*")) == [
        "a.DNG.tif",
        "a.jpg",
        "a0.png",
        "c.jpg",
        "d.png",
        "e.png",
    ]
    assert "Ignored 2 files" in said and "b.cr2. It is a RAW file that is damaged" in said and "1 of 7" in said
    _, said = edit("in", "make it sepia", "-o", "jpegs", "--format", "jpg", status=1)
    assert len(list(Path("jpegs").glob("*.jpg"))) == 5 and "has transparency" in said


def test_the_place_is_kept_only_when_asked_and_that_is_a_setting_of_the_result(edit):
    (exif := Image.Exif())[ExifTags.IFD.GPSInfo] = {ExifTags.GPS.GPSLatitude: (1.0, 2.0, 3.0)}
    Path("in").mkdir()
    photo(size=(64, 48)).save("in/a.jpg", exif=exif)
    for arguments in (("in/a.jpg", "make it sepia", "-o", "a.png"), ("in", "make it sepia", "-o", "out")):
        assert "Use --keep-location" in edit(*arguments)[1]
    assert not [name for name in ("a.png", "out/a.png") if ExifTags.IFD.GPSInfo in Image.open(name).getexif()]
    edit("in", "make it sepia", "-o", "out", "--keep-location", "--no-ai-label", "--update")
    with Image.open("out/a.png") as saved:
        assert ExifTags.IFD.GPSInfo in saved.getexif() and "xmp" not in saved.info


def test_several_masks_are_merged_whatever_their_levels(edit):
    labels = np.asarray(Image.open(CASES / "mask_0_and_1.png").convert("L"))
    for folder in ("in", "masks"):
        Path(folder).mkdir()
    shutil.copy(CASES / "scene.png", "in/a.png")
    shutil.copy(CASES / "mask_0_and_1.png", "masks/a.png")
    Image.fromarray(np.flip(labels).astype(np.uint16) * 7).save("masks/a.tif")
    edit("in", "invert the colours", "-o", "out", "--mask", "masks")
    edit("in/a.png", "invert the colours", "-o", "a.png", "--mask", "masks/a.png", "--mask", "masks/a.tif")
    same = identical(Image.open("a.png"), Image.open("in/a.png"))
    assert max(same[labels > 0].mean(), same[np.flip(labels) > 0].mean()) < 0.1 and same.mean() > 0.5
    assert identical(Image.open("a.png"), Image.open("out/a.png")).all()
