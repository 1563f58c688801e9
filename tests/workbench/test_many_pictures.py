"""Whole edits through the server: framing, batches, lists and folders."""

import os

import numpy as np
import pytest
from PIL import Image, ImageOps

from step1x_edit.engine.common.errors import Step1XError
from step1x_edit.engine.imaging.align import find_flow
from step1x_edit.engine.imaging.arrays import levels
from step1x_edit.engine.imaging.files import to_png
from step1x_edit.engine.imaging.filters import grown
from step1x_edit.engine.imaging.folders import output_names
from step1x_edit.workbench.cli.main import main
from step1x_edit.workbench.client.api import Server
from step1x_edit.workbench.client.graphs import node
from support.graphs import input_folder, mini_graph, pictures_of
from support.photos import photo, psnr
from support.redraw import disc, identical, painted, scene


def edit(server, *arguments):
    return main(["edit", *map(str, arguments), "--model", "mini", "--size", "256", "--server", server.url])


@pytest.mark.parametrize("size", [(880, 1184), (1920, 1080), (33, 700)])
def test_any_shape_comes_back_at_its_size_with_no_crop_or_shift(server, size):
    source = photo(size=size)
    result = pictures_of(
        server, server.run(mini_graph(server, source, "change nothing", size=512, steps=8, restore="off"))
    )[0]
    assert result.size == size
    flow = find_flow(*(levels(np.asarray(picture.reduce(2))) for picture in (source, result)))
    assert 2 * np.abs(flow[[8, -9]][:, [8, -9]]).max() < 0.25 * max(1, (size[0] * size[1]) ** 0.5 / 512)


def test_a_local_edit_of_a_jpeg_leaves_the_rest_as_pillow_decodes_it(server, tmp_path, capsys):
    plain = scene("rocket", (900, 600))
    ball = disc(plain)
    plain[-8:, :256] = np.arange(256)[:, None]  # every level has to survive the trip
    Image.fromarray(painted(plain, ball, (210, 20, 20))).save(tmp_path / "in.jpg", quality=95)
    assert edit(server, tmp_path / "in.jpg", "make the red things blue", "-o", tmp_path / "out.png") == 0
    assert "Kept a local edit" in capsys.readouterr().err
    source, result = (np.asarray(Image.open(tmp_path / name)) for name in ("in.jpg", "out.png"))
    assert identical(result, source)[~grown(ball, 60)].mean() > 0.95
    assert result[ball].mean(0) == pytest.approx([20, 20, 210], abs=25)


def test_a_mask_on_the_command_line(server, tmp_path):
    source = np.random.default_rng(0).integers(0, 256, (300, 400, 3), dtype=np.uint8)
    region = disc(source)
    Image.fromarray(source).save(tmp_path / "in.png")
    Image.fromarray(np.dstack([source, ~region * np.uint8(255)])).save(tmp_path / "erased.png")
    options = ["--mask", tmp_path / "erased.png", "--mask-feather", 5, "-o", tmp_path / "out.png"]
    assert edit(server, tmp_path / "in.png", "make it darker", *options) == 0
    result = np.asarray(Image.open(tmp_path / "out.png"))
    assert identical(result, source)[~grown(region, 5)].all() and result[region].mean() < 90


def test_a_batch_with_an_instruction_each_comes_back_in_order_and_is_encoded_first(server):
    cat, rocket = photo("chelsea", (256, 256)), photo("rocket", (256, 256))
    graph = mini_graph(server, cat, size=256, steps=8)
    graph["other"] = node("LoadImage", image=server.upload(to_png(rocket)))
    graph["batch"] = node("ImageBatch", image1=["image", 0], image2=["other", 0])
    graph["pair"] = node(
        "Step1XPairInstructions", images=["batch", 0], instructions="invert the colours\r\n\r\n变成黑白\n"
    )
    graph["encode"]["inputs"] |= {"image": ["pair", 0], "instruction": ["pair", 1]}
    first, second = pictures_of(server, server.run(graph))
    assert psnr(first, ImageOps.invert(cat)) > 24 and psnr(second, rocket.convert("L").convert("RGB")) > 24
    graph["pair"]["inputs"]["instructions"] = "a\nb\nc"
    with pytest.raises(Step1XError, match="3 instructions for 2 images"):
        server.run(graph)


def test_the_restore_node_takes_any_editors_result(server):
    source = scene("coffee")
    edited = Image.fromarray(painted(source, disc(source))).resize((512, 384), Image.Resampling.LANCZOS)
    graph = {
        "source": node("LoadImage", image=server.upload(to_png(Image.fromarray(source)))),
        "edited": node("LoadImage", image=server.upload(to_png(edited))),
        "restore": node("Step1XRestore", source=["source", 0], edited=["edited", 0]),
        "result": node("PreviewImage", images=["restore", 0]),
        "mask": node("MaskPreview", mask=["restore", 1]),
    }
    result = server.run(graph)
    assert "Kept a local edit" in result.notes[0]
    assert identical(pictures_of(server, result)[0], source).mean() > 0.9
    assert (np.asarray(pictures_of(server, result, "mask")[0])[disc(source)] == 255).all()


def test_the_folder_node_lists_mixed_sizes_in_order_and_reports_the_unreadable(server, tmp_path):
    folder = input_folder(server) / "mixed 图"
    folder.mkdir()
    for name, size in (("a10.png", (64, 96)), ("a2.jpg", (80, 64)), ("b.png", (70, 70))):
        photo(size=size).save(folder / name)
    (folder / "broken.png").write_text("no")
    graph = mini_graph(server, photo(size=(8, 8)))
    graph["image"] = node("Step1XLoadFolder", folder=folder.name, instruction="add fog")
    graph["encode"]["inputs"]["instruction"] = ["image", 1]
    result = server.run(graph)
    assert [picture.size for picture in pictures_of(server, result)] == [(80, 64), (64, 96), (70, 70)]
    assert "broken.png" in result.warnings[0]

    (folder / "b.png").unlink()
    assert len(pictures_of(server, server.run(graph))) == 2
    if os.name != "nt":
        photo(size=(64, 64)).save(tmp_path / "private.png")
        (folder / "link.png").symlink_to(tmp_path / "private.png")
        result = server.run(graph)
        assert len(pictures_of(server, result)) == 2 and "leads out" in result.warnings[1]
    graph["image"]["inputs"]["folder"] = ".."
    with pytest.raises(Step1XError, match="not in list"):
        server.run(graph)


def test_a_folder_on_the_command_line(server, tmp_path, capsys, monkeypatch):
    source, output = tmp_path / "我的 photos", tmp_path / "out"
    source.mkdir()
    for name, size in (("a.png", (96, 64)), ("a.JPG", (64, 96)), ("b.webp", (80, 80)), ("same.png", (96, 64))):
        photo(size=size).save(source / name)
    (source / "broken.png").write_text("no")
    (source / "._a.png").write_text("a Mac's litter")
    queued, run = [], Server.run
    monkeypatch.setattr(
        Server,
        "run",
        lambda self, graph, *rest, **named: queued.append("result" in graph) or run(self, graph, *rest, **named),
    )

    assert edit(server, source, "add fog", "-o", output) == 1
    assert "failed: broken.png" in (error := capsys.readouterr().err) and "1 of 5 images failed" in error
    assert queued == [False] * 4 + [True] * 4
    sizes = {file.name: Image.open(file).size for file in output.glob("*.png")}
    assert sizes == {"a.JPG.png": (64, 96), "a.png.png": (96, 64), "b.png": (80, 80), "same.png": (96, 64)}
    assert (output / "a.png.png").read_bytes() == (output / "same.png").read_bytes()

    (source / "broken.png").unlink()
    (output / "b.png").unlink()
    (source / "b.txt").write_text("反转颜色\r\n", encoding="utf-8-sig")
    assert edit(server, source, "-o", output) == 0
    assert "Skipping 3 of 4" in capsys.readouterr().err and len(queued) == 10
    assert psnr(Image.open(output / "b.png"), ImageOps.invert(Image.open(source / "b.webp"))) > 24

    assert edit(server, source, "add fog", "-o", source) == 1
    assert "never overwritten" in capsys.readouterr().err
    assert edit(server, source, "word " * 99, "-o", output, "--overwrite") == 1
    assert sizes.keys() == {file.name for file in output.glob("*.png")}


def test_output_names_never_collide(tmp_path):
    names = output_names([tmp_path / name for name in ("a.jpg", "A.png", "a.jpg.png", "b.tif")])
    assert len({name.casefold() for name in names}) == 4 and names[3] == "b.png"


def test_pictures_that_fail_alike_do_not_stop_a_folder(server, tmp_path, capsys):
    (tmp_path / "in").mkdir()
    for index in range(7):
        photo(size=(96, 64) if index == 6 else (64, 96)).save(tmp_path / "in" / f"{index}.png")
    Image.new("L", (96, 64), 255).save(tmp_path / "mask.png")
    assert edit(server, tmp_path / "in", "-o", tmp_path / "out", "add fog", "--mask", tmp_path / "mask.png") == 1
    assert "6 of 7 images failed" in capsys.readouterr().err
    assert [file.name for file in (tmp_path / "out").glob("*.png")] == ["6.png"]


def test_a_name_that_the_user_did_not_type_is_not_overwritten(server, tmp_path, capsys):
    photo(size=(64, 64)).save(tmp_path / "a.jpg")
    (tmp_path / "a.png").write_text("another original")
    assert edit(server, tmp_path / "a.jpg", "add fog", "-o", tmp_path) == 1
    assert "already exists" in capsys.readouterr().err and (tmp_path / "a.png").read_text() == "another original"
