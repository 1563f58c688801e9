"""Gain maps. libultrahdr, through imagecodecs, says how a result looks on an HDR screen."""

import io
import struct
from dataclasses import replace
from pathlib import Path

import imagecodecs
import numpy as np
import pytest
from PIL import Image
from PIL.ExifTags import IFD, Base

from step1x_edit import restore
from step1x_edit.engine.imaging.files import write_photo
from step1x_edit.engine.imaging.filters import grown
from step1x_edit.engine.imaging.photos.hdr.apple import AUXILIARY_TYPE
from step1x_edit.engine.imaging.photos.photo import Photo
from step1x_edit.engine.imaging.photos.reading import read_photo
from support.notices import heard
from support.photo_files import CASES, exiftool, needs_exiftool, xmp_with

SOURCE = CASES / "gain_map.jpg"
SCENE, NO_DISC = (np.asarray(Image.open(CASES / name)) for name in ("scene.png", "scene_no_disc.png"))
DISC = np.abs(SCENE - 1.0 * NO_DISC).max(axis=-1) > 60
NEAR, FAR = grown(DISC, 30) & ~grown(DISC, 8), ~grown(DISC, 50)


def on_an_hdr_screen(file):
    return imagecodecs.ultrahdr_decode(Path(file).read_bytes())[..., :3].astype(np.float32)


def gain_of(file):
    light = ((np.asarray(Image.open(file)) / 255 + 0.055) / 1.055) ** 2.4
    return on_an_hdr_screen(file).sum(axis=-1) / light.sum(axis=-1)


def warmer(pixels):
    return (255 * (pixels / 255) ** np.array([0.8, 1, 1.2])).astype(np.uint8)


def test_a_removed_thing_does_not_glow_and_the_rest_is_as_bright_as_before(tmp_path):
    assert restore(SOURCE, CASES / "scene_no_disc.png").save(tmp_path / "out.jpg") == []
    before, after = gain_of(SOURCE), gain_of(tmp_path / "out.jpg")
    assert before[DISC].mean() > 1.8 * before[NEAR].mean()
    assert after[DISC].mean() == pytest.approx(after[NEAR].mean(), rel=0.1)
    assert np.abs(after / before - 1)[FAR].mean() < 0.02


@pytest.mark.parametrize("is_removed", [False, True])
def test_a_change_of_tone_keeps_the_gain_except_of_what_was_removed_with_it(tmp_path, is_removed):
    source = read_photo(SOURCE)
    write_photo(tmp_path / "out.jpg", source.with_view(warmer(NO_DISC if is_removed else source.view())))
    gain = gain_of(tmp_path / "out.jpg")
    assert gain[DISC].mean() / gain[NEAR].mean() == pytest.approx(1 if is_removed else 2, rel=0.2)


def test_the_gain_under_a_removed_plate_does_not_depend_on_what_the_plate_said():
    source, results = read_photo(SOURCE), []
    before, after = source.view().copy(), source.view().copy()
    before[100:140, 160:240], after[100:140, 160:240] = 255, 250  # so bright that only the gain map shows its letters
    for letters in (np.s_[27:33, 42:48], np.s_[27:33, 52:58]):
        levels = source.gain_map.levels.copy()
        levels[letters] = 255
        plate = replace(source, pixels=before, gain_map=replace(source.gain_map, levels=levels))
        results.append(plate.with_view(after).gain_map.levels)
    assert source.gain_map.levels.shape[:2] == (64, 96) and np.abs(results[0] - 1.0 * results[1]).max() <= 2


def test_the_gain_of_untouched_pixels_beside_an_edit_stays_as_it_was():
    levels = np.random.default_rng(0).integers(0, 256, (1000, 1000, 1), np.uint8)
    gain_map, grey = replace(read_photo(SOURCE).gain_map, levels=levels), np.full((1000, 1000, 3), 128, np.uint8)
    (edited := grey.copy())[400:600, 400:600] = 20
    is_new = (replace(Photo(grey), gain_map=gain_map).with_view(edited).gain_map.levels != levels)[..., 0]
    assert is_new[400:600, 400:600].mean() > 0.9 and not is_new[~grown(edited[..., 0] == 20, 3)].any()


def test_a_sun_that_hardly_shows_without_hdr_goes_with_its_sky():
    sky, source = np.full_like(SCENE, (244, 247, 251)), read_photo(SOURCE)
    sky[DISC], small = 255, DISC[2::4, 2::4]
    gain_map = replace(source.gain_map, levels=np.where(small, 250, 40).astype(np.uint8)[..., None])
    result = replace(source, pixels=sky, gain_map=gain_map).with_view(np.full_like(sky, 200))
    assert np.ptp(result.gain_map.levels) <= 4


def test_a_result_of_another_size_gets_a_gain_map_of_its_own(tmp_path):
    write_photo(tmp_path / "out.jpg", read_photo(SOURCE).with_view(np.pad(NO_DISC, ((0, 0), (0, 128), (0, 0)), "edge")))
    gain = gain_of(tmp_path / "out.jpg")
    assert gain.shape == (256, 512) and gain.mean() > 1.3 and gain[:, :384][DISC].mean() < 2.4


def test_the_map_turns_upright_with_the_photo(tmp_path):
    exif, data = Image.Exif(), SOURCE.read_bytes()
    exif[Base.Orientation] = 6
    segment = b"\xff\xe1" + struct.pack(">H", len(exif.tobytes()) + 2) + exif.tobytes()
    write_photo(tmp_path / "out.jpg", read_photo(Path("in.jpg"), data[:2] + segment + data[2:]))
    assert np.abs(gain_of(tmp_path / "out.jpg") / np.rot90(gain_of(SOURCE), -1) - 1).mean() < 0.05


def test_a_map_of_three_channels_with_an_iso_block_comes_back(tmp_path):
    light = np.dstack([(SCENE / 255) ** 2.2 * (1 + 3 * DISC[..., None]), np.ones(DISC.shape)]).astype(np.float16)
    (tmp_path / "in.jpg").write_bytes(imagecodecs.ultrahdr_encode(light))
    source = read_photo(tmp_path / "in.jpg")
    assert source.gain_map.has_iso_block and source.gain_map.levels.shape[-1] == 3
    write_photo(tmp_path / "out.jpg", source.with_view(source.view()))
    before, after = (on_an_hdr_screen(tmp_path / name) for name in ("in.jpg", "out.jpg"))
    assert before.max() > 2 and np.abs(after - before).mean() < 0.03 * before.mean()


def test_a_map_with_a_scale_for_each_channel_is_written_so_that_android_reads_it(tmp_path):
    source = read_photo(SOURCE)
    plain = replace(source.gain_map, levels=np.full((64, 96, 3), 64, np.uint8), most=(1, 2, 4), gamma=(1, 1, 2))
    write_photo(tmp_path / "out.jpg", replace(source, pixels=np.full((256, 384, 3), 255, np.uint8), gain_map=plain))
    assert on_an_hdr_screen(tmp_path / "out.jpg")[9, 9] == pytest.approx(2 ** np.array([0.25, 0.5, 2]), rel=0.03)


def test_an_iphones_map_gives_the_brightness_that_apple_defines(tmp_path):
    tags = struct.pack(">HHHIIHHIII4i", 2, 33, 10, 1, 44, 48, 10, 1, 52, 0, 3, 2, 1, 100)  # 1.5 and 0.01: 2.3 stops
    exif, xmp = Image.Exif(), xmp_with(f"<a:AuxiliaryImageType>{AUXILIARY_TYPE}</a:AuxiliaryImageType>", a="urn:a")
    exif[IFD.Exif] = {Base.MakerNote: b"Apple iOS\0\0\x01MM" + tags}
    Image.new("RGB", (96, 32), (200,) * 3).save(first := io.BytesIO(), "JPEG", exif=exif)
    Image.fromarray(np.uint8([0, 128, 255]).repeat(16)[None].repeat(16, 0)).save(
        second := io.BytesIO(), "JPEG", xmp=xmp
    )
    write_photo(tmp_path / "out.jpg", read_photo(Path("in.jpg"), first.getvalue() + second.getvalue()))
    assert gain_of(tmp_path / "out.jpg")[16, 16::32] == pytest.approx(
        1 + (2**2.3 - 1) * np.array([0, 0.2615, 1]), rel=0.02
    )


@pytest.mark.parametrize("suffix", [".png", ".tif", ".webp"])
def test_another_format_says_that_jpeg_would_keep_it_and_points_to_no_map(tmp_path, suffix):
    _, (warning,), _ = heard(write_photo, tmp_path / f"out{suffix}", read_photo(SOURCE))
    assert "not HDR" in warning and "JPEG" in warning and b"hdrgm" not in (tmp_path / f"out{suffix}").read_bytes()


def test_a_map_that_has_been_cut_off_is_said_to_be_missing():
    source = read_photo(Path("in.jpg"), SOURCE.read_bytes()[:-1993])
    assert source.gain_map is None and "gain map cannot be read" in str(source.notes[0])


@needs_exiftool
def test_exiftool_finds_the_map_where_the_index_says(tmp_path):
    write_photo(tmp_path / "out.jpg", read_photo(SOURCE))
    tags, data = exiftool(tmp_path / "out.jpg"), (tmp_path / "out.jpg").read_bytes()
    with Image.open(io.BytesIO(data[data.rindex(b"\xff\xd8\xff") :])) as second:
        assert tags["warnings"] == [] and tags["NumberOfImages"] == 2 and second.size == (96, 64)
    assert f'Item:Length="{len(data) - data.rindex(bytes([255, 216, 255]))}"'.encode() in data
