"""The text file that goes with a photo."""

import shutil
import sys

from PIL import Image, ImageOps

from step1x_edit.workbench.cli.main import main
from step1x_edit.workbench.client.graphs import node
from step1x_edit.workbench.training.triplets.reading import read_triplets
from support.graphs import input_folder, mini_graph, pictures_of
from support.photo_files import CASES
from support.photos import photo, psnr

SOURCE = photo(size=(128, 96))
INVERTED, GREY = ImageOps.invert(SOURCE), SOURCE.convert("L").convert("RGB")
SHARED = "make it black and white"


def three_photos(folder):
    """One has an instruction, one an empty text file, and one none."""
    folder.mkdir()
    for number in (1, 2, 3):
        SOURCE.save(folder / f"IMG_{number}.PNG")
    (folder / "IMG_1.TXT").write_bytes("反转颜色\r\n".encode("gbk"))
    (folder / "IMG_2.txt").write_text("\n")
    return folder


def nearest(pictures):
    return ["own" if psnr(each, INVERTED) > psnr(each, GREY) else "shared" for each in pictures]


def test_the_command_prefers_a_photos_own_instruction_in_a_folder_only(server, tmp_path, capsys):
    folder, out = three_photos(tmp_path / "in"), tmp_path / "out"
    mini = ["--model", "mini", "--size", "128", "--steps", "4", "--server", server.url]
    assert main(["edit", str(folder), SHARED, "-o", str(out), *mini]) == 0
    said = capsys.readouterr().err
    assert nearest(map(Image.open, sorted(out.glob("*.png")))) == ["own", "shared", "shared"]
    assert "1 of 3 images (IMG_1.PNG)" in said and "shared instruction" in said and "Ignored" not in said

    (folder / "IMG_2.txt").write_text("invert the colours")
    assert main(["edit", str(folder), SHARED, "-o", str(out), "--update", *mini]) == 0
    assert capsys.readouterr().out.splitlines() == [str(out / "IMG_2.png")]

    for name, typed in (("own", []), ("shared", [SHARED])):
        assert main(["edit", str(folder / "IMG_1.PNG"), *typed, "-o", str(tmp_path / "one.png"), *mini]) == 0
        assert nearest([Image.open(tmp_path / "one.png")]) == [name]


def test_a_folder_without_text_files_is_edited_without_chardet(server, step1x, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "chardet", None)
    (tmp_path / "in").mkdir()
    SOURCE.save(tmp_path / "in" / "a.jpg")
    mini = ["--model", "mini", "--size", "64", "--steps", "1", "--server", server.url]
    assert step1x("edit", tmp_path / "in", SHARED, "-o", tmp_path / "out", *mini).strip().endswith("a.png")


def test_the_folder_node_prefers_it_too_and_notices_a_change(server):
    folder = three_photos(input_folder(server) / "own instructions")
    graph = mini_graph(server, SOURCE)
    graph["image"] = node("Step1XLoadFolder", folder=folder.name, instruction=SHARED)
    graph["encode"]["inputs"]["instruction"] = ["image", 1]
    result = server.run(graph)
    assert nearest(pictures_of(server, result)) == ["own", "shared", "shared"]
    assert "1 of 3 images (IMG_1.PNG)" in " ".join(result.notes)

    (folder / "IMG_1.TXT").write_text("make it sepia " * 400)
    result = server.run(graph)
    assert len(pictures_of(server, result)) == 2 and "too long" in " ".join(result.warnings)
    shutil.rmtree(folder)


def test_pairs_named_start_and_end(tmp_path, capsys):
    folder = shutil.copytree(CASES / "start_end", tmp_path / "pairs")
    texts = [(folder / f"p{number}.txt").read_text().strip() for number in (0, 1)]
    (folder / "p1.txt").rename(folder / "p1.TXT")
    command = ["dataset", "make", "pairs", str(folder), "-o", str(tmp_path / "set"), "--instruction", "unused"]

    def made(*options):
        assert main([*command, *options]) == 0
        return sorted((row.fields["made"]["file"], row.instruction) for row in read_triplets(tmp_path / "set"))

    assert made() == [("p0_start.jpg", texts[0]), ("p1_start.jpg", texts[1])]
    assert "shared instruction was not used" in capsys.readouterr().err
    assert [file for file, _ in made("--source", "start")] == ["p0_start.jpg", "p1_start.jpg"]
    assert [file for file, _ in made("--source", "end")] == ["p0_end.jpg", "p1_end.jpg"]
    for file in folder.glob("*.jpg"):
        file.rename(folder / file.name.replace("_start", "-raw").replace("_end", "-Final"))
    assert [file for file, _ in made("--source", "raw", "--target", "final")] == ["p0-raw.jpg", "p1-raw.jpg"]
