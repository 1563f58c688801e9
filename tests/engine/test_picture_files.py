"""Picture files as people have them."""

import io
import struct
import zlib

import numpy as np
import pytest
from PIL import Image, ImageCms, ImageOps

from step1x_edit.engine.common.errors import Step1XError
from step1x_edit.engine.imaging.files import pixels_to_png, write_photo
from step1x_edit.engine.imaging.photos.metadata.record import Sharing
from step1x_edit.engine.imaging.photos.reading import read_photo
from support.notices import heard
from support.photos import photo, psnr

CAT = photo("chelsea", (90, 60))
GREY = CAT.convert("L")
PROFILE = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()


@pytest.mark.parametrize(
    ("name", "picture", "looks_like"),
    [
        ("grey.png", GREY, GREY),
        ("grey16.png", Image.fromarray(np.asarray(GREY).astype(np.uint16) * 257), GREY),
        ("grey16.tif", Image.fromarray(np.asarray(GREY).astype(np.uint16) * 257), GREY),
        ("float.tif", Image.fromarray(np.asarray(GREY).astype(np.float32) / 255), GREY),
        ("palette.gif", CAT.quantize(), CAT),
        ("bits.png", GREY.convert("1"), GREY.convert("1")),
        ("cmyk.jpg", CAT.convert("CMYK"), CAT),
        ("cmyk.tif", CAT.convert("CMYK"), CAT),
        ("plain.BMP", CAT, CAT),
    ],
)
def test_every_mode_gives_the_right_picture(tmp_path, name, picture, looks_like):
    picture.save(tmp_path / name, quality=98)
    result = read_photo(tmp_path / name)
    assert psnr(result.rgb, looks_like.convert("RGB")) > 35 and result.alpha is None


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("suffix", [".jpg", ".tif", ".png", ".webp"])
def test_a_turned_or_mirrored_file_comes_back_upright_and_is_not_turned_again(tmp_path, orientation, suffix):
    exif = Image.Exif()
    exif.update({0x0112: orientation, 0x010F: "Camera"})
    CAT.save(tmp_path / "reference.png", exif=exif)
    CAT.save(tmp_path / f"in{suffix}", exif=exif, quality=98)
    write_photo(tmp_path / "out.png", read_photo(tmp_path / f"in{suffix}"))
    shown, wanted = (ImageOps.exif_transpose(Image.open(tmp_path / name)) for name in ("out.png", "reference.png"))
    assert psnr(shown, wanted) > 30
    assert suffix == ".tif" or shown.getexif()[0x010F] == "Camera"


@pytest.mark.parametrize("suffix", [".png", ".webp", ".tif"])
def test_alpha_hidden_colours_and_the_profile_come_back(tmp_path, suffix):
    picture = Image.merge("RGBA", [*CAT.split(), Image.linear_gradient("L").resize(CAT.size, Image.Resampling.NEAREST)])
    picture.save(tmp_path / "in.png", icc_profile=PROFILE)
    write_photo(tmp_path / f"out{suffix}", read_photo(tmp_path / "in.png"))
    with Image.open(tmp_path / f"out{suffix}") as result:
        assert np.array_equal(result, picture) and result.info["icc_profile"] == PROFILE


def test_a_palettes_transparency_is_alpha_and_jpeg_is_refused_for_it(tmp_path):
    palette = CAT.quantize(4)
    palette.save(tmp_path / "in.png", transparency=1)
    result = read_photo(tmp_path / "in.png")
    assert np.array_equal(np.asarray(result.alpha) == 0, np.asarray(palette) == 1)
    with pytest.raises(Step1XError, match="transparency"):
        write_photo(tmp_path / "out.jpg", result)


def _png_claiming(path, width, height):
    CAT.save(path, "PNG")
    data = bytearray(path.read_bytes())
    data[16:24] = struct.pack(">II", width, height)
    data[29:33] = struct.pack(">I", zlib.crc32(data[12:29]))
    path.write_bytes(data)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda path: path.write_text("hello"), "not an image"),
        (lambda path: (CAT.save(path), path.write_bytes(path.read_bytes()[:900])), "damaged"),
        (lambda path: CAT.save(path, save_all=True, append_images=[ImageOps.invert(CAT)]), "animation"),
        (lambda path: CAT.save(path, "TIFF", save_all=True, append_images=[CAT]), "several pages"),
        (lambda path: Image.fromarray(np.full((8, 8), 2**30, np.int32)).save(path, "TIFF"), "32-bit"),
        (lambda path: _png_claiming(path, 13000, 13000), "169 megapixels"),
        (lambda path: _png_claiming(path, 60000, 60000), "over 160 megapixels"),
        (lambda path: _png_claiming(path, 4000, 20), "32:1"),
    ],
)
def test_unusable_files_are_refused_by_name(tmp_path, make, message):
    make(tmp_path / "bad.png")
    with pytest.raises(Step1XError, match=rf"bad\.png.*{message}"):
        read_photo(tmp_path / "bad.png")


def test_exif_and_resolution_cross_formats(tmp_path):
    exif = Image.Exif()
    exif[0x010F] = "Camera"
    CAT.save(tmp_path / "in.webp", exif=exif)
    CAT.save(tmp_path / "in.jpg", dpi=(300, 300))
    for name in ("in.webp", "in.jpg"):
        write_photo(tmp_path / f"{name}.jpg", read_photo(tmp_path / name))
    assert Image.open(tmp_path / "in.webp.jpg").getexif()[0x010F] == "Camera"
    assert Image.open(tmp_path / "in.jpg.jpg").info["dpi"] == (300, 300)


def test_a_malformed_exif_tag_costs_only_that_tag(tmp_path):
    turned, rating_as_text = struct.pack("<HHII", 0x0112, 3, 1, 6), struct.pack("<HHI4s", 0x4746, 2, 3, b"72")
    CAT.save(tmp_path / "in.jpg", exif=b"Exif\0\0II*\0\x08\0\0\0\x02\0" + turned + rating_as_text + bytes(4))
    assert read_photo(tmp_path / "in.jpg").size == (60, 90)
    assert "malformed" in heard(read_photo(tmp_path / "in.jpg").metadata.tell_omissions, Sharing(), "")[2][0]


@pytest.mark.parametrize("shape", [(1, 1, 3), (700, 900, 3), (600, 500, 4)])
def test_a_png_that_is_written_in_strips_is_one_valid_stream(shape):
    pixels = np.random.default_rng(0).integers(256, size=shape, dtype=np.uint8).cumsum(axis=0, dtype=np.uint8) // 3
    data = pixels_to_png(pixels)
    assert np.array_equal(Image.open(io.BytesIO(data)), pixels)
    stream, at = b"", 8
    while at < len(data):
        size = int.from_bytes(data[at : at + 4], "big")
        stream, at = stream + data[at + 8 : at + 8 + size] * (data[at + 4 : at + 8] == b"IDAT"), at + 12 + size
    assert len(zlib.decompress(stream)) == pixels.size + len(pixels)  # which verifies the checksum
