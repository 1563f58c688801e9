"""Step1X Load Photo, Load Mask and Save Photo, and the strength and layer of Decode, through the server."""

import json
import shutil

import numpy as np
import pytest
import tifffile
from PIL import ExifTags, Image

from step1x_edit.engine.common.errors import Step1XError
from step1x_edit.engine.imaging.files import to_png
from step1x_edit.engine.imaging.filters import grown
from step1x_edit.engine.imaging.photos.reading import read_photo
from step1x_edit.workbench.client.graphs import node
from support.graphs import input_folder, mini_graph, pictures_of
from support.photo_files import CASES, DISPLAY_P3, deep, has_the_metadata, laid_over, save_tiff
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
    assert "copy is used" in server.run(graph).warnings[0]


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
        read_photo(output_folder(server) / "roll" / "ink.png").pixels, read_photo(CASES / "ink.png").pixels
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


def upload(server, file, name=None):
    return shutil.copy(file, input_folder(server) / (name or file.name)).name


def turned(orientation):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    return exif


def test_auto_keeps_the_most_and_the_place_is_kept_only_when_asked(server):
    for name, result in (("gain_map.jpg", "gain_map.jpg"), ("camera.dng", "camera.png"), ("motion.jpg", "motion.png")):
        loader = node("Step1XLoadPhoto", image=upload(server, CASES / name))
        said = server.run({"image": loader, "result": saving(["image", 0], format="auto")})
        assert said.warnings == [] and (output_folder(server) / result).is_file()
    assert read_photo(output_folder(server) / "gain_map.jpg").gain_map
    assert read_photo(output_folder(server) / "camera.png").pixels.shape == (256, 384, 3)
    (exif := Image.Exif())[ExifTags.IFD.GPSInfo] = {ExifTags.GPS.GPSLatitude: (1.0, 2.0, 3.0)}
    photo(size=(32, 32)).save(input_folder(server) / "here.jpg", exif=exif)
    for name, options in (("here.jpg", {}), ("here_2.jpg", {"keep_location": True, "ai_label": False})):
        said = server.run(
            {"image": node("Step1XLoadPhoto", image="here.jpg"), "result": saving(["image", 0], **options)}
        )
        with Image.open(output_folder(server) / name) as saved:
            assert (ExifTags.IFD.GPSInfo in saved.getexif(), "xmp" not in saved.info) == (bool(options),) * 2
        assert ("Use keep_location" in " ".join(said.notes)) != bool(options)


@pytest.mark.parametrize(
    ("name", "options", "fault"),
    [
        ("p3.jpg", {"icc_profile": DISPLAY_P3}, "colour profile was ignored"),
        ("mirrored.jpg", {"exif": turned(2)}, "mirrored or turned"),
        ("phone.heic", None, "a tile or a preview, with 512 x 512 pixels of 1024 x 768"),
        ("portrait.jpg", {"exif": turned(6)}, None),
    ],
)
def test_what_load_image_has_spoiled_is_said_with_the_remedy(server, name, options, fault):
    photo("coffee", (96, 64)).save(input_folder(server) / name, **options) if options else upload(server, CASES / name)
    graph = mini_graph(server, photo(size=(8, 8)), steps=1, size=64)
    graph["stock"] = node("LoadImage", image=name)
    graph["image"] = node("ImageScaleBy", image=["stock", 0], upscale_method="area", scale_by=0.5)
    warnings = server.run(graph).warnings
    assert [fault in each and "Step1X Load Photo" in each for each in warnings] == [True] * bool(fault)


def test_a_mask_painted_on_its_side_or_left_unconnected_is_said(server):
    lying = scene("rocket", (150, 100))
    Image.fromarray(lying).save(input_folder(server) / "tall.jpg", exif=turned(6))
    copy = Image.fromarray(np.dstack([lying, ~disc(lying) * np.uint8(255)]))
    copy.save(input_folder(server) / "clipspace-painted-masked-7.png")
    graph = mini_graph(server, photo(size=(8, 8)), steps=1, size=64)
    graph["image"] = node("LoadImage", image="clipspace-painted-masked-7.png [input]")
    sideways, unconnected = server.run(graph).warnings
    assert "tall.jpg on its side" in sideways and "not connected" in unconnected
    graph["encode"]["inputs"]["mask"] = ["image", 1]
    assert server.run(graph).warnings == [sideways]


def test_an_earlier_edit_is_not_lost_when_original_still_names_the_unedited_photo(server):
    Image.fromarray(source := scene("coffee", (300, 200))).save(input_folder(server) / "unedited.png")
    (edited := source.copy())[20:40, 20:40] = 255
    copy = Image.fromarray(np.dstack([edited, ~disc(source) * np.uint8(255)]))
    copy.save(input_folder(server) / "clipspace-painted-masked-8.png")
    loader = node("Step1XLoadPhoto", image="clipspace-painted-masked-8.png", original="unedited.png")
    result = server.run({"image": loader, "result": saving(["image", 0])})
    assert np.array_equal(pictures_of(server, result)[0], edited) and "copy is used" in result.warnings[0]


def test_a_tiffs_preview_that_is_pasted_back_loads_the_tiff(server):
    save_tiff(input_folder(server) / "wide.tif", source := deep(scene("coffee", (2200, 90))))
    result = server.run({"image": node("Step1XLoadPhoto", image="wide.tif"), "result": saving(["image", 0])})
    (input_folder(server) / "pasted").mkdir(exist_ok=True)
    (input_folder(server) / "pasted" / "image.png").write_bytes(to_png(pictures_of(server, result)[0]))
    server.run({"image": node("Step1XLoadPhoto", image="pasted/image.png"), "result": saving(["image", 0])})
    assert np.array_equal(tifffile.imread(output_folder(server) / "wide_2.tif"), source)


def test_a_segmenters_labels_and_several_masks_select_all_that_they_mark(server):
    source, labels = (
        Image.open(CASES / "scene.png"),
        np.asarray(Image.open(CASES / "mask_0_and_1.png").convert("L")) > 0,
    )
    Image.fromarray((second := np.flip(labels)) * np.uint8(255)).save(input_folder(server) / "second.png")
    graph = mini_graph(server, source, "invert the colours")
    graph["first"] = node("LoadImage", image=upload(server, CASES / "mask_0_and_1.png"))
    graph["second"] = node("LoadImage", image="second.png")
    graph["both"] = node("ImageBatch", image1=["first", 0], image2=["second", 0])
    graph["mask"] = node("ImageToMask", image=["both", 0], channel="red")
    graph["encode"]["inputs"]["mask"] = ["mask", 0]
    same = identical(pictures_of(server, server.run(graph))[0], source)
    assert same[~grown(labels | second, 16)].all() and max(same[labels].mean(), same[second].mean()) < 0.1


def test_a_folder_of_twins_and_odd_files_gives_one_result_for_each_picture(server, tmp_path):
    shutil.copytree(CASES / "raw_folder", folder := input_folder(server) / "card")
    for case, name in (
        ("camera.dng", "a.DNG"),
        ("cut_out.png", "a0.png"),
        ("hif_folder/b.HIF", "d.HIF"),
        ("scene.png", "e"),
    ):
        shutil.copy(CASES / case, folder / name)
    shutil.copy(CASES / "scene.png", folder / "b2.png")
    shutil.copy(CASES / "scene.png", tmp_path / "private.png")
    (folder / "link.png").symlink_to(tmp_path / "private.png")
    (folder / "clip.mov").write_bytes(bytes(99))
    for stem in ("a", "a0", "b", "c", "d", "e"):
        (folder / f"{stem}.txt").write_text("make it sepia")
    (folder / "b2.txt").write_text("make it sepia " * 400)
    graph = mini_graph(server, photo(size=(8, 8)), steps=1, size=64)
    graph["image"] = node("Step1XLoadFolder", folder="card", instruction="")
    graph["encode"]["inputs"]["instruction"] = ["image", 1]
    graph["result"] = saving(["decode", 0], format="jpg", subfolder="card")
    graph["result"]["inputs"]["photo"] = ["image", 3]
    del graph["save_latent"]
    result = server.run(graph)
    saved = sorted(file.name for file in (output_folder(server) / "card").iterdir())
    assert saved == ["a.DNG.jpg", "a.jpg", "a0.png", "c.jpg", "d.jpg", "e.jpg"]
    said = " ".join(result.warnings + result.notes)
    for words in ("Skipped b.cr2", "Skipped link.png", "too long", "a0.png was saved as PNG", "Ignored 1 file"):
        assert words in said


def test_the_editors_route_reads_only_inside_comfyuis_folders(server, tmp_path):
    def asked(name):
        return server.request("POST", "/step1x_edit/photo", params={"image": name}).json()

    shutil.copy(CASES / "camera.dng", tmp_path)
    error = asked(str(tmp_path / "camera.dng"))["error"]
    assert "leads out" in error["en"] and "文件夹之外" in error["zh"]
    assert asked(upload(server, CASES / "scene.png")) == {"name": "scene.png"}
    view = asked(upload(server, CASES / "camera.dng"))["view"]
    assert Image.open(server.log.parent / "temp" / view.removesuffix(" [temp]")).size == (384, 256)
