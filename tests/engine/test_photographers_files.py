"""Formats, depth and colour, from one file to the next."""

import io
import shutil
import sys
from pathlib import Path

import imagecodecs
import numpy as np
import pillow_heif
import pytest
import tifffile
from PIL import ExifTags, Image, ImageCms, PngImagePlugin

from step1x_edit.engine.common.errors import Step1XError
from step1x_edit.engine.imaging.files import write_photo
from step1x_edit.engine.imaging.photos.metadata.record import Metadata
from step1x_edit.engine.imaging.photos.photo import Photo
from step1x_edit.engine.imaging.photos.reading import read_photo
from support.notices import heard
from support.photo_files import (
    ADOBE_RGB,
    CASES,
    COPYRIGHT,
    DISPLAY_P3,
    IPTC,
    TITLE,
    XMP,
    deep,
    has_the_metadata,
    save_tiff,
)
from support.photos import photo, psnr

CAT = photo("chelsea", (90, 70))
DEEP = deep(CAT)
GREY = np.asarray(CAT.convert("L"))


@pytest.mark.parametrize("channels", [3, 4])
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"byteorder": ">"},
        {"compression": "zlib", "predictor": True},
        {"rowsperstrip": 7},
        {"planarconfig": "separate", "compression": "zlib"},
        {"planarconfig": "separate"},
        {"tile": (32, 32), "compression": "lzw"},
        {"bigtiff": True},
        {"bigtiff": True, "byteorder": ">"},
    ],
    ids=str,
)
def test_a_16_bit_tiff_keeps_every_bit_through_png_and_tiff(tmp_path, options, channels):
    pixels = np.dstack([DEEP, deep(GREY)])[..., :channels]
    stored = np.moveaxis(pixels, -1, 0) if "planarconfig" in options else pixels
    save_tiff(tmp_path / "in.tif", stored, extrasamples=[2] * (channels - 3), **options)
    assert heard(write_photo, tmp_path / "between.png", read_photo(tmp_path / "in.tif"))[1] == []
    assert heard(write_photo, tmp_path / "out.tif", read_photo(tmp_path / "between.png"))[1] == []
    assert np.array_equal(Image.open(tmp_path / "between.png"), pixels >> 8)
    assert np.array_equal(tifffile.imread(tmp_path / "out.tif"), pixels) and has_the_metadata(tmp_path / "out.tif")


def test_premultiplied_alpha_is_divided_out(tmp_path):
    save_tiff(tmp_path / "in.tif", np.dstack([DEEP // 2, np.full_like(DEEP[..., 0], 32768)]), extrasamples=[1])
    assert np.abs(read_photo(tmp_path / "in.tif").pixels[..., :3] - 1.0 * DEEP).max() <= 3


@pytest.mark.parametrize("orientation", [1, 6])
@pytest.mark.parametrize(
    ("mode", "packing"), [("P", None), ("1", "group4"), ("YCbCr", None), ("LAB", None), ("RGB", "jpeg")]
)
def test_other_kinds_of_colour_in_a_tiff_are_read_upright(tmp_path, mode, packing, orientation):
    picture = CAT.convert(mode)
    picture.save(tmp_path / "in.tif", compression=packing, tiffinfo={ExifTags.Base.Orientation: orientation})
    wanted = picture.convert("RGB").rotate(-90 * (orientation == 6), expand=True)
    assert psnr(read_photo(tmp_path / "in.tif").rgb, wanted) > 30


def test_a_palette_tiff_keeps_its_alpha_and_a_stated_maximum_does_not_brighten_colour(tmp_path):
    (picture := CAT.convert("P").convert("PA")).putalpha(CAT.convert("L"))
    picture.save(tmp_path / "palette.tif")
    assert np.array_equal(read_photo(tmp_path / "palette.tif").alpha, GREY)
    tifffile.imwrite(tmp_path / "dark.tif", DEEP // 4, extratags=[(281, "H", 3, (16383,) * 3)])
    assert np.array_equal(read_photo(tmp_path / "dark.tif").pixels, DEEP // 4)


def test_a_tiffs_thumbnail_is_not_taken_for_its_picture(tmp_path):
    with tifffile.TiffWriter(tmp_path / "in.tif") as file:
        file.write(np.asarray(CAT.reduce(3)), subfiletype=1, subifds=1)
        file.write(DEEP)
    assert np.array_equal(read_photo(tmp_path / "in.tif").pixels, DEEP)


@pytest.mark.parametrize("name", ["float_0_to_255.tif", "int32_0_to_255.tif"])
def test_float_and_32_bit_files_show_what_pillow_shows(name):
    result = read_photo(CASES / name)
    assert psnr(result.rgb, Image.open(CASES / name).convert("RGB")) > 45 and "255 as white" in str(result.notes[0])


def test_a_12_bit_tiff_is_not_dark(tmp_path):
    values = GREY.astype(int) * 4095 // 255
    first, second = values[:, ::2], values[:, 1::2]
    packed = np.dstack([first >> 4, (first & 15) << 4 | second >> 8, second & 255]).astype(np.uint8)
    tifffile.imwrite(tmp_path / "in.tif", packed.reshape(70, -1))
    with tifffile.TiffFile(tmp_path / "in.tif", mode="r+") as file:
        file.pages[0].tags["ImageWidth"].overwrite(90)
        file.pages[0].tags["BitsPerSample"].overwrite(12)
    assert np.array_equal(read_photo(tmp_path / "in.tif").rgb.convert("L"), GREY)


@pytest.mark.parametrize("dtype", ["f4", "f2"])
def test_floating_point_colour_is_read_unless_it_goes_beyond_white(tmp_path, dtype):
    tifffile.imwrite(tmp_path / "in.tif", (np.asarray(CAT) / 255).astype(dtype), photometric="rgb")
    assert np.array_equal(read_photo(tmp_path / "in.tif").rgb, CAT)
    tifffile.imwrite(tmp_path / "in.tif", (np.asarray(CAT) / 50).astype(dtype), photometric="rgb")
    with pytest.raises(Step1XError, match=r"in\.tif.*floating-point.*white is unknown.*16-bit"):
        read_photo(tmp_path / "in.tif")


@pytest.mark.parametrize("name", ["camera.dng", "CAMERA.NEF", "camera.tif", "camera"])
def test_a_raw_file_is_developed_at_full_size_under_any_name(name):
    result = read_photo(Path(name), (CASES / "camera.dng").read_bytes())
    assert result.pixels.shape == (256, 384, 3) and psnr(result.seen(), Image.open(CASES / "scene.png")) > 28


def test_a_raw_file_gets_the_cameras_white_balance_brightness_and_turn(tmp_path):
    scene, neutral = photo("coffee", (192, 128)), np.array([0.5, 1, 0.8])
    light = ((np.asarray(scene) / 255 + 0.055) / 1.055) ** 2.4
    shutil.copyfile(CASES / "camera.dng", file := tmp_path / "in.dng")
    with tifffile.TiffFile(file) as case:
        first, sensor = case.pages[0], case.pages[0].pages[0]
        tags = [tag.astuple() for tag in first.tags if tag.code > 50000 and tag.name != "AsShotNeutral"]
        layout = [tag.astuple() for tag in sensor.tags if tag.code > 33000]
    tags += [(50728, "2I", 3, (1, 2, 1, 1, 4, 5)), (274, "H", 1, 6), (271, "s", 0, "Drawn"), (33432, "s", 0, COPYRIGHT)]
    tags += [(700, "B", len(XMP), XMP), (33723, "I", len(IPTC) // 4, IPTC)]
    layout += [(50719, "H", 2, (4, 2)), (50720, "H", 2, (184, 120))]  # the picture without the sensor's margin
    colours = np.tile([[0, 1], [1, 2]], (64, 96))[..., None]
    mosaic = np.take_along_axis(light * neutral * 4095 / 2, colours, -1)[..., 0].astype(np.uint16)  # a stop darker
    with tifffile.TiffWriter(file) as dng:
        dng.write(np.asarray(scene.reduce(2)), subfiletype=1, subifds=1, extratags=tags, metadata=None)
        dng.write(mosaic, photometric=32803, extratags=layout, metadata=None)
    result = read_photo(file)
    assert psnr(result.seen().reduce(8), scene.crop((4, 2, 188, 122)).rotate(-90, expand=True).reduce(8)) > 25
    write_photo(tmp_path / "out.tif", result)
    assert all(each in (tmp_path / "out.tif").read_bytes() for each in (COPYRIGHT, IPTC, TITLE.encode()))
    assert read_photo(tmp_path / "out.tif").size == (120, 184)


def test_a_damaged_raw_file_is_refused_and_its_preview_is_not_edited():
    with pytest.raises(Step1XError, match=r"b\.cr2.*RAW file that is damaged"):
        read_photo(CASES / "raw_folder" / "b.cr2")


@pytest.mark.parametrize("name", ["camera.dng", "p3.avif", "gain_map.jpg", "keywords.png", "float_0_to_255.tif"])
def test_a_file_that_is_cut_off_or_garbled_is_read_or_refused_by_name(name):
    data, random, refused = (CASES / name).read_bytes(), np.random.default_rng(0), 0
    for place in random.integers(8, 1500, 20):
        for damaged in (data[:place], data[:place] + random.bytes(4) + data[place + 4 :]):
            try:
                read_photo(Path(name), damaged)
            except Step1XError as error:
                refused += str(error).startswith(f"Cannot read {name}. ")
    assert refused >= 20


@pytest.mark.parametrize(("name", "package"), [("camera.dng", "rawpy"), ("float_0_to_255.tif", "tifffile")])
def test_a_missing_package_is_named_with_one_command(monkeypatch, name, package):
    monkeypatch.setitem(sys.modules, package, None)
    with pytest.raises(Step1XError, match=rf"needs the package {package}.*pip install.*rawpy.*tifffile"):
        read_photo(CASES / name)


@pytest.mark.parametrize("name", ["p3.avif", "p3_cicp.png", "linear_gama.png"])
@pytest.mark.parametrize("suffix", [".png", ".tif"])
def test_colour_that_is_declared_without_icc_displays_as_before(tmp_path, name, suffix):
    write_photo(tmp_path / f"out{suffix}", source := read_photo(CASES / name))
    with Image.open(tmp_path / f"out{suffix}") as result:
        shown = ImageCms.profileToProfile(
            result, io.BytesIO(result.info["icc_profile"]), ImageCms.createProfile("sRGB")
        )
    for picture in (shown, source.seen()):
        assert np.abs(np.asarray(picture)[170, 290] - np.array([40, 160, 60])).max() <= 4


def test_a_pngs_colour_chunks_count_in_the_standards_order(tmp_path):
    def profile_with(icc_profile=None, **chunks):
        info = PngImagePlugin.PngInfo()
        for name, data in chunks.items():
            info.add(name.encode(), data)
        CAT.save(tmp_path / "in.png", pnginfo=info, icc_profile=icc_profile)
        return read_photo(tmp_path / "in.png").metadata.profile

    linear, usual = (100_000).to_bytes(4, "big"), (45455).to_bytes(4, "big")
    assert profile_with(ADOBE_RGB, cICP=bytes([12, 13, 0, 1])) == DISPLAY_P3
    assert profile_with(ADOBE_RGB, gAMA=linear) == ADOBE_RGB
    assert profile_with(sRGB=b"\0", gAMA=linear) is None and profile_with(gAMA=usual) is None
    with pytest.raises(Step1XError, match=r"HDR image \(HLG\)"):
        profile_with(cICP=bytes([9, 18, 0, 1]))


def test_a_pq_avif_is_refused_by_name_and_a_10_bit_one_keeps_its_depth(tmp_path):
    with pytest.raises(Step1XError, match=r"pq\.avif.*HDR image \(PQ\)"):
        read_photo(CASES / "pq.avif")
    result = read_photo(Path("in.avif"), imagecodecs.avif_encode(DEEP >> 6, level=100, bitspersample=10))
    assert np.abs(result.pixels - 1.0 * DEEP).mean() < 64


def test_a_jpeg_that_lacks_only_its_end_marker_is_read(tmp_path):
    data = (CASES / "no_end.jpg").read_bytes()
    assert read_photo(CASES / "no_end.jpg").rgb.tobytes() == Image.open(io.BytesIO(data + b"\xff\xd9")).tobytes()
    with pytest.raises(Step1XError, match="damaged"):
        read_photo(tmp_path / "cut.jpg", data[:-2000])


def test_heic_is_read_whole_under_any_name_or_names_the_package(tmp_path, monkeypatch):
    data = (CASES / "phone.heic").read_bytes()
    assert read_photo(tmp_path / "phone.jpg", data).size == (1024, 768)
    with pytest.raises(Step1XError, match="damaged"):
        read_photo(tmp_path / "phone.heic", data[:5000])
    monkeypatch.setitem(sys.modules, "pillow_heif", None)
    with pytest.raises(Step1XError, match=r"phone\.heic.*HEIC.*pillow-heif"):
        read_photo(CASES / "phone.heic")


def test_a_turned_heic_keeps_its_profile_and_is_turned_once(tmp_path):
    exif = Image.Exif()
    exif.update({ExifTags.Base.Orientation: 6, ExifTags.Base.Make: "Phone"})
    heif = pillow_heif.from_bytes("RGB", CAT.size, CAT.tobytes())
    heif.save(tmp_path / "in.heic", quality=90, exif=exif.tobytes(), icc_profile=DISPLAY_P3)
    write_photo(tmp_path / "out.png", read_photo(tmp_path / "in.heic"))
    result = Image.open(tmp_path / "out.png")
    assert psnr(result, CAT.rotate(-90, expand=True)) > 30 and ExifTags.Base.Orientation not in result.getexif()
    assert result.info["icc_profile"] == DISPLAY_P3


@pytest.mark.parametrize("profile", [ADOBE_RGB, DISPLAY_P3], ids=["Adobe RGB", "Display P3"])
def test_the_view_is_what_littlecms_gives_and_an_edit_goes_back_into_the_profile(profile):
    source = Photo(np.asarray(CAT), metadata=Metadata(profile))
    wanted = ImageCms.profileToProfile(CAT, io.BytesIO(profile), ImageCms.createProfile("sRGB"))
    assert psnr(source.seen(), wanted) > 50 and psnr(CAT, wanted) < 40
    edited = source.view().copy()
    edited[:20] = np.array([200, 60, 40]) * 257
    result = source.with_view(edited)
    assert np.array_equal(result.pixels[20:], np.asarray(CAT)[20:])
    assert np.abs(np.asarray(result.seen())[:20] - np.array([200, 60, 40])).max() <= 2


def test_adobe_rgb_has_its_published_primaries_and_colours_beyond_srgb_survive_a_slight_edit():
    pixels = np.uint8([[[0, 255, 0], [219, 0, 0], [144, 255, 60]]])
    source = Photo(pixels, Metadata(ADOBE_RGB))
    assert np.abs(np.asarray(source.seen())[0] - np.array([[0, 255, 0], [255, 0, 0], [0, 255, 0]])).max() <= 14
    assert source.with_view((source.view() * 0.98).astype(np.uint16)).pixels[0, 0, 0] < 10


@pytest.mark.parametrize("ink", [0, 255])
def test_ink_on_transparency_shows_whatever_colour_is_hidden(ink):
    alpha = np.where(GREY > 128, 255, 0).astype(np.uint8)
    first, second = (
        np.asarray(Photo(np.dstack([np.where(alpha, ink, hidden)] * 3 + [alpha]).astype(np.uint8)).seen())
        for hidden in (ink, GREY)
    )
    assert np.array_equal(first, second) and np.ptp(first) > 200


def test_black_and_white_leaves_no_trace_of_colours_beyond_srgb():
    source = Photo(np.uint8([[[0, 40, 0], [0, 50, 50], [0, 255, 0]]]), Metadata(ADOBE_RGB))
    grey = source.view().mean(axis=-1, keepdims=True).repeat(3, axis=-1).astype(np.uint16)
    assert np.ptp(source.with_view(grey).pixels, axis=-1).max() <= 1


def test_a_photo_with_a_damaged_profile_is_read_as_srgb_with_a_note(tmp_path):
    CAT.save(tmp_path / "in.png", icc_profile=ADOBE_RGB[:200])
    source = read_photo(tmp_path / "in.png")
    assert np.array_equal(source.view(), CAT) and "profile is damaged" in str(source.notes[0])
