"""Step1X Load Photo, Load Mask and Save Photo, and the strength and layer of Decode, through the server."""

import json
import shutil

import numpy as np
import pytest
import tifffile
from PIL import Image

from step1x_edit.engine.common.errors import Step1XError
from step1x_edit.engine.imaging.arrays import grown
from step1x_edit.engine.imaging.files import read_photo
from step1x_edit.workbench.client.graphs import node
from support.graphs import input_folder, mini_graph, pictures_of
from support.photo_files import CASES, deep, has_the_metadata, laid_over, save_tiff
from support.photos import photo
from support.redraw import disc, identical, mean_error, scene


def saving(images, source="image", **inputs):
    settings = {"format": "same", "quality": 95, "subfolder": ""} | inputs
    return node("Step1XSavePhoto", images=images, photo=[source, 2], **settings)


def output_folder(server):
    return server.log.parent / "output"


def test_a_16_bit_tiff_comes_back_under_its_name_and_a_new_strength_does_not_sample_again(server):
    source = deep(scene("chelsea", (450, 300)))
    save_tiff(input_folder(server) / "小猫.tif", source)
    graph = mini_graph(server, photo(size=(8, 8)), "make it warmer")
    graph["image"] = node("Step1XLoadPhoto", image="小猫.tif")
    graph["encode"]["inputs"]["mask"] = ["image", 1]
    graph["result"] = saving(["decode", 0], layer=["decode", 2], subfolder="shoot/day 1")
    assert pictures_of(server, server.run(graph))[0].size == (450, 300)
    graph["decode"]["inputs"]["strength"], ran = 0.5, []
    server.run(graph, lambda kind, data: ran.append(data["node"]) if kind == "executing" else None)
    assert "decode" in ran and not {"image", "encode", "sampler"} & set(ran)
    folder = output_folder(server) / "shoot" / "day 1"
    full, half, layer = (tifffile.imread(folder / f"小猫{ending}.tif") for ending in ("", "_2", "_2_layer"))
    assert full.dtype == np.uint16 and has_the_metadata(folder / "小猫.tif") and mean_error(full, source, ...) > 8 * 257
    assert mean_error(half, source / 2 + full / 2, ...) < 257 and np.abs(laid_over(source, layer) - half).max() <= 1


@pytest.mark.parametrize("file_format", ["png", "webp"])
def test_the_workflow_is_embedded_where_comfyui_looks_for_it(server, file_format):
    shutil.copy(CASES / "phone.heic", input_folder(server))
    graph = {"image": node("Step1XLoadPhoto", image="phone.heic"), "result": saving(["image", 0], format=file_format)}
    server.run(graph)
    with Image.open(output_folder(server) / f"phone.{file_format}") as saved:
        (text,) = (
            [saved.info["prompt"]]
            if file_format == "png"
            else [v[7:] for v in saved.getexif().values() if str(v).startswith("prompt:")]
        )
        assert json.loads(text)["image"]["inputs"]["image"] == "phone.heic" and saved.size == (1024, 768)


@pytest.mark.parametrize("turn", [0, 90])
def test_a_mask_and_paint_from_the_mask_editor_apply_to_the_original(server, turn):
    shallow, folder = scene("coffee", (150, 100)), input_folder(server)
    save_tiff(folder / f"cup{turn}.tif", source := deep(shallow))
    region, stroke = disc(shallow), disc(shallow, 0.8)
    for name, colours, alpha in (("painted-masked", shallow, ~region), ("paint", shallow * 0 + 255, stroke)):
        picture = Image.fromarray(np.dstack([colours, alpha * np.uint8(255)]))
        picture.rotate(turn, expand=True).save(folder / f"clipspace-{name}-{turn}.png")
    loader = node("Step1XLoadPhoto", image=f"clipspace-painted-masked-{turn}.png [input]", original=f"cup{turn}.tif")
    graph = {"image": loader, "result": saving(["image", 0]), "mask": node("MaskPreview", mask=["image", 1])}
    assert np.array_equal(np.asarray(pictures_of(server, server.run(graph), "mask")[0])[..., 0] > 0, region)
    result = tifffile.imread(output_folder(server) / f"cup{turn}.tif")
    assert identical(result, source)[~stroke].all() and result[stroke].min() > 65000
    save_tiff(folder / f"cup{turn}.tif", deep(scene("rocket", (150, 100))))
    assert "copy is used" in server.run(graph).gathered("step1x_warnings")[0]


def test_a_mask_whose_black_is_level_1_selects_only_its_square_from_either_loader(server):
    shutil.copy(CASES / "mask_with_floor.png", input_folder(server))
    source, square = (
        Image.open(CASES / "photo.png"),
        np.asarray(Image.open(CASES / "mask_with_floor.png").convert("L")) > 9,
    )
    graph = mini_graph(server, source, "make it darker")
    graph["encode"]["inputs"]["mask"] = ["mask", 0]
    for kind, inputs in (("LoadImageMask", {"channel": "red"}), ("Step1XLoadMask", {"source": ["image", 0]})):
        graph["mask"] = node(kind, image="mask_with_floor.png", **inputs)
        same = identical(pictures_of(server, server.run(graph))[0], source)
        assert same[~grown(square, 16)].all() and same[square].mean() < 0.1


def test_a_folder_is_saved_under_its_names(server):
    (folder := input_folder(server) / "roll").mkdir()
    save_tiff(folder / "one.tif", source := deep(scene("coffee", (60, 40))))
    shutil.copy(CASES / "ink.png", folder)
    graph = {
        "folder": node("Step1XLoadFolder", folder="roll", instruction="-"),
        "result": saving(["folder", 0], subfolder="roll"),
    }
    graph["result"]["inputs"]["photo"] = ["folder", 3]
    server.run(graph)
    assert np.array_equal(tifffile.imread(output_folder(server) / "roll" / "one.tif"), source)
    assert np.array_equal(
        read_photo(output_folder(server) / "roll" / "ink.png").stored(), read_photo(CASES / "ink.png").stored()
    )


def test_no_name_leads_out_of_comfyuis_folders(server, tmp_path):
    photo(size=(32, 32)).save(tmp_path / "private.png")
    photo(size=(32, 32)).save(input_folder(server) / "own.png")
    for name in (str(tmp_path / "private.png"), "../comfyui.log", "../../x.png [temp]"):
        with pytest.raises(Step1XError, match="leads out"):
            server.run({"image": node("Step1XLoadPhoto", image=name), "result": saving(["image", 0])})
    for subfolder in (str(tmp_path), "..", "a/../..", "..\\up", "C:up"):
        with pytest.raises(Step1XError, match="inside the output folder"):
            server.run(
                {"image": node("Step1XLoadPhoto", image="own.png"), "result": saving(["image", 0], subfolder=subfolder)}
            )
