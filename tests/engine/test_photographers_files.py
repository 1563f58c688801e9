"""Depth, colour profiles and metadata, from one file to the next."""

import io
import sys

import numpy as np
import pillow_heif
import pytest
import tifffile
from PIL import ExifTags, Image, ImageCms, IptcImagePlugin

from step1x_edit.engine.common.errors import Step1XError
from step1x_edit.engine.imaging.files import Photo, read_photo, write_photo
from step1x_edit.engine.imaging.photos.icc import profile_named
from support.photo_files import ADOBE_RGB, CASES, COPYRIGHT, IPTC, XMP, deep, has_the_metadata, save_tiff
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
    ],
    ids=str,
)
def test_a_16_bit_tiff_keeps_every_bit_through_png_and_tiff(tmp_path, options, channels):
    pixels = np.dstack([DEEP, deep(GREY)])[..., :channels]
    stored = np.moveaxis(pixels, -1, 0) if "planarconfig" in options else pixels
    save_tiff(tmp_path / "in.tif", stored, extrasamples=[2] * (channels - 3), **options)
    assert write_photo(tmp_path / "between.png", read_photo(tmp_path / "in.tif")) == []
    assert write_photo(tmp_path / "out.tif", read_photo(tmp_path / "between.png")) == []
    assert np.array_equal(Image.open(tmp_path / "between.png"), pixels >> 8)
    assert np.array_equal(tifffile.imread(tmp_path / "out.tif"), pixels) and has_the_metadata(tmp_path / "out.tif")


@pytest.mark.parametrize("options", [{"tile": (32, 32)}, {"bigtiff": True}, {"planarconfig": "separate"}], ids=str)
def test_other_16_bit_layouts_are_refused_by_name(tmp_path, options):
    stored = np.moveaxis(DEEP, -1, 0) if "planarconfig" in options else DEEP
    with pytest.raises(Step1XError, match=r"16-bit TIFF.*tiles, separate planes.*BigTIFF"):
        read_photo(save_tiff(tmp_path / "in.tif", stored, **options))


@pytest.mark.parametrize("name", ["float_0_to_255.tif", "int32_0_to_255.tif"])
def test_float_and_32_bit_files_show_what_pillow_shows(name):
    result = read_photo(CASES / name)
    assert psnr(result.rgb, Image.open(CASES / name).convert("RGB")) > 45 and "255 as white" in result.notes[0]


def test_a_12_bit_tiff_is_not_dark(tmp_path):
    values = GREY.astype(int) * 4095 // 255
    first, second = values[:, ::2], values[:, 1::2]
    packed = np.dstack([first >> 4, (first & 15) << 4 | second >> 8, second & 255]).astype(np.uint8)
    tifffile.imwrite(tmp_path / "in.tif", packed.reshape(70, -1))
    with tifffile.TiffFile(tmp_path / "in.tif", mode="r+") as file:
        file.pages[0].tags["ImageWidth"].overwrite(90)
        file.pages[0].tags["BitsPerSample"].overwrite(12)
    assert np.array_equal(read_photo(tmp_path / "in.tif").rgb.convert("L"), GREY)


@pytest.mark.parametrize(
    ("dtype", "kind"), [("f4", "32-bit floating-point"), ("f2", "16-bit floating"), ("u4", "32-bit integer")]
)
def test_colour_tiffs_that_cannot_be_read_are_refused_by_name(tmp_path, dtype, kind):
    tifffile.imwrite(tmp_path / "in.tif", np.asarray(CAT).astype(dtype), photometric="rgb")
    with pytest.raises(Step1XError, match=rf"in\.tif.*{kind}.*16-bit image"):
        read_photo(tmp_path / "in.tif")


def test_a_jpeg_that_lacks_only_its_end_marker_is_read(tmp_path):
    data = (CASES / "no_end.jpg").read_bytes()
    assert read_photo(CASES / "no_end.jpg").rgb.tobytes() == Image.open(io.BytesIO(data + b"\xff\xd9")).tobytes()
    with pytest.raises(Step1XError, match="damaged"):
        read_photo(tmp_path / "cut.jpg", data[:-2000])


def test_heic_is_read_whole_under_any_name_or_names_the_extra(tmp_path, monkeypatch):
    data = (CASES / "phone.heic").read_bytes()
    assert read_photo(tmp_path / "phone.jpg", data).rgb.size == (1024, 768)
    with pytest.raises(Step1XError, match="damaged"):
        read_photo(tmp_path / "phone.heic", data[:5000])
    monkeypatch.setitem(sys.modules, "pillow_heif", None)
    with pytest.raises(Step1XError, match=r"phone\.heic.*HEIC.*heic"):
        read_photo(CASES / "phone.heic")


def test_a_turned_heic_keeps_its_profile_and_is_turned_once(tmp_path):
    exif = Image.Exif()
    exif.update({ExifTags.Base.Orientation: 6, ExifTags.Base.Make: "Phone"})
    heif = pillow_heif.from_bytes("RGB", CAT.size, CAT.tobytes())
    heif.save(tmp_path / "in.heic", quality=90, exif=exif.tobytes(), icc_profile=profile_named("Display P3"))
    write_photo(tmp_path / "out.png", read_photo(tmp_path / "in.heic"))
    result = Image.open(tmp_path / "out.png")
    assert psnr(result, CAT.rotate(-90, expand=True)) > 30 and dict(result.getexif()) == {ExifTags.Base.Make: "Phone"}
    assert result.info["icc_profile"] == profile_named("Display P3")


@pytest.mark.parametrize("name", ["Adobe RGB (1998)", "Display P3"])
def test_the_view_is_what_littlecms_gives_and_an_edit_goes_back_into_the_profile(name):
    profile = profile_named(name)
    source = Photo(CAT, metadata={"icc_profile": profile})
    wanted = ImageCms.profileToProfile(CAT, io.BytesIO(profile), ImageCms.createProfile("sRGB"))
    assert psnr(source.seen(), wanted) > 50 and psnr(CAT, wanted) < 40
    edited = source.view().copy()
    edited[:20] = np.array([200, 60, 40]) * 257
    result = source.with_view(edited)
    assert np.array_equal(result.stored()[20:], np.asarray(CAT)[20:])
    assert np.abs(np.asarray(result.seen())[:20] - np.array([200, 60, 40])).max() <= 2


def test_adobe_rgb_has_its_published_primaries_and_colours_beyond_srgb_survive_a_slight_edit():
    pixels = np.uint8([[[0, 255, 0], [219, 0, 0], [144, 255, 60]]])
    source = Photo.of(pixels, {"icc_profile": ADOBE_RGB})
    assert np.abs(np.asarray(source.seen())[0] - np.array([[0, 255, 0], [255, 0, 0], [0, 255, 0]])).max() <= 14
    assert source.with_view((source.view() * 0.98).astype(np.uint16)).stored()[0, 0, 0] < 10


def test_metadata_crosses_formats_and_what_is_dropped_is_said(tmp_path):
    source = read_photo(save_tiff(tmp_path / "in.tif", DEEP))
    assert "8 bits" in write_photo(tmp_path / "a.jpg", source)[0] and has_the_metadata(tmp_path / "a.jpg")
    assert IptcImagePlugin.getiptcinfo(Image.open(tmp_path / "a.jpg"))[2, 120] == b"A nuthatch"
    again = read_photo(tmp_path / "a.jpg")
    assert (again.metadata["xmp"], again.metadata["iptc"]) == (XMP, IPTC)
    (note,) = write_photo(tmp_path / "b.webp", again)
    assert "IPTC" in note and all(each in (tmp_path / "b.webp").read_bytes() for each in (XMP, COPYRIGHT, ADOBE_RGB))
    large = Photo(CAT, metadata={"xmp": XMP + b" " * 70_000})
    assert "XMP" in write_photo(tmp_path / "c.jpg", large)[0] and write_photo(tmp_path / "c.png", large) == []


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".tif", ".webp"])
def test_the_cameras_own_tags_survive(tmp_path, suffix):
    exif = Image.Exif()
    exif[ExifTags.IFD.Exif] = {ExifTags.Base.LensModel: "50mm"}
    exif[ExifTags.IFD.GPSInfo] = {ExifTags.GPS.GPSLatitudeRef: "N"}
    CAT.save(tmp_path / "in.jpg", exif=exif)
    write_photo(tmp_path / f"out{suffix}", read_photo(tmp_path / "in.jpg"), workflow={"workflow": "{}"})
    with Image.open(tmp_path / f"out{suffix}") as result:
        assert result.getexif().get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.LensModel] == "50mm"
        assert result.getexif().get_ifd(ExifTags.IFD.GPSInfo)[ExifTags.GPS.GPSLatitudeRef] == "N"
    assert b"workflow" not in read_photo(tmp_path / f"out{suffix}").metadata["exif"]


@pytest.mark.parametrize("ink", [0, 255])
def test_ink_on_transparency_shows_whatever_colour_is_hidden(ink):
    alpha = np.where(GREY > 128, 255, 0).astype(np.uint8)
    first, second = (
        np.asarray(Photo.of(np.dstack([np.where(alpha, ink, hidden)] * 3 + [alpha]).astype(np.uint8)).seen())
        for hidden in (ink, GREY)
    )
    assert np.array_equal(first, second) and np.ptp(first) > 200


def test_black_and_white_leaves_no_trace_of_colours_beyond_srgb():
    source = Photo.of(np.uint8([[[0, 40, 0], [0, 50, 50], [0, 255, 0]]]), {"icc_profile": ADOBE_RGB})
    grey = source.view().mean(axis=-1, keepdims=True).repeat(3, axis=-1).astype(np.uint16)
    assert np.ptp(source.with_view(grey).stored(), axis=-1).max() <= 1


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".tif", ".webp"])
@pytest.mark.parametrize("order", "<>")
def test_exif_keeps_its_byte_order_which_a_unicode_comment_depends_on(tmp_path, suffix, order):
    exif = Image.Exif()
    exif.endian, exif[ExifTags.Base.Make] = order, "Camera"
    CAT.save(tmp_path / "in.jpg", exif=exif)
    source = read_photo(tmp_path / "in.jpg")
    write_photo(tmp_path / f"out{suffix}", Photo.of(DEEP, source.metadata), workflow={"workflow": "{}"})
    with Image.open(tmp_path / f"out{suffix}") as result:
        assert result.getexif().endian == order and psnr(result.convert("RGB"), CAT) > 35


def test_comments_are_kept_or_named(tmp_path):
    CAT.save(tmp_path / "in.jpg", comment="小猫")
    assert write_photo(tmp_path / "out.jpg", read_photo(tmp_path / "in.jpg")) == []
    assert Image.open(tmp_path / "out.jpg").info["comment"].decode() == "小猫"
    write_photo(tmp_path / "in.png", Photo(CAT, metadata={"text": {"Artist": "Zoë"}}), workflow={"workflow": "{}"})
    assert (source := read_photo(tmp_path / "in.png")).metadata == {"text": {"Artist": "Zoë"}}
    assert "text fields (Artist)" in write_photo(tmp_path / "out.tif", source)[0]


def test_what_no_result_can_carry_is_named(tmp_path):
    tags = [(37724, 7, 4, b"8BIM"), (34377, "B", 12, b"8BIM\x07\xd0" + bytes(6))]
    tifffile.imwrite(tmp_path / "in.tif", np.dstack([CAT, GREY]), photometric="rgb", extrasamples=[0], extratags=tags)
    assert "Photoshop paths, Photoshop layers, saved selections" in read_photo(tmp_path / "in.tif").notes[0]
    CAT.save(tmp_path / "in.jpg", extra=b"\xff\xe1\x00\x25http://ns.adobe.com/xmp/extension/\0")
    assert "extended XMP" in read_photo(tmp_path / "in.jpg").notes[0]


def test_a_photo_with_a_damaged_profile_is_read_as_srgb_with_a_note(tmp_path):
    CAT.save(tmp_path / "in.png", icc_profile=ADOBE_RGB[:200])
    source = read_photo(tmp_path / "in.png")
    assert np.array_equal(source.view(), CAT) and "profile is damaged" in source.notes[0]
