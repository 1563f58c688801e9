"""What of a photo's metadata reaches its result, and what never does."""

import base64
import io

import numpy as np
import pytest
import tifffile
from PIL import Image, IptcImagePlugin, PngImagePlugin
from PIL.ExifTags import GPS, IFD, Base
from PIL.TiffImagePlugin import IFDRational

from step1x_edit import restore
from step1x_edit.engine.common.version import VERSION
from step1x_edit.engine.imaging.files import write_photo
from step1x_edit.engine.imaging.photos.metadata.record import EDITED_BY_A_MODEL, Metadata, Sharing
from step1x_edit.engine.imaging.photos.photo import Photo
from step1x_edit.engine.imaging.photos.reading import read_photo
from support.notices import heard
from support.photo_files import (
    CASES,
    COPYRIGHT,
    IPTC,
    TITLE,
    deep,
    exiftool,
    has_the_metadata,
    needs_exiftool,
    save_tiff,
    xmp_with,
)
from support.photos import photo, psnr

CAT = photo("chelsea", (90, 70))
SUFFIXES = [".jpg", ".png", ".tif", ".webp"]
EXTENSION = "http://iptc.org/std/Iptc4xmpExt/2008-02-29/"
CAPTURE = "http://cv.iptc.org/newscodes/digitalsourcetype/digitalCapture"


def notes_of(source, **sharing):
    return " ".join(heard(source.metadata.tell_omissions, Sharing(**sharing), "keep_location")[2])


def lost_in(file, source):
    return heard(write_photo, file, source)[1]


@pytest.fixture
def phone(tmp_path):
    """A portrait photo with its place in EXIF, XMP and IPTC, and its serial numbers in the first two."""
    exif = Image.Exif()
    exif.update({Base.Make: "Phone", Base.Orientation: 6, Base.Copyright: COPYRIGHT})
    exif[IFD.Exif] = {
        Base.LensModel: "50mm",
        Base.BodySerialNumber: "SERIAL-1",
        Base.ExposureBiasValue: IFDRational(1, 3),
        Base.UserComment: b"ASCII\0\0\0At noon",
        Base.SceneType: b"\1",
        Base.ExifImageWidth: 90,
        Base.DateTimeOriginal: "    :  :     :  :  ",
    }
    exif[IFD.GPSInfo] = {GPS.GPSLatitudeRef: "N", GPS.GPSLatitude: (48.0, 30.0, 0.0), GPS.GPSProcessingMethod: b"GPS"}
    xmp = xmp_with(
        f"{TITLE}<ps:City>Ulmtown</ps:City><aux:LensSerialNumber>SERIAL-2</aux:LensSerialNumber>"
        f"<ext:DigitalSourceType>{CAPTURE}</ext:DigitalSourceType>",
        ps="http://ns.adobe.com/photoshop/1.0/",
        aux="http://ns.adobe.com/exif/1.0/aux/",
        ext=EXTENSION,
    )
    iptc = IPTC + b"\x1c\x02\x5a\x00\x07Ulmtown"
    resource = b"Photoshop 3.0\x008BIM\4\4\0\0" + len(iptc).to_bytes(4, "big") + iptc
    CAT.save(tmp_path / "in.jpg", exif=exif, xmp=xmp, extra=b"\xff\xed\0" + bytes([len(resource) + 2]) + resource)
    return read_photo(tmp_path / "in.jpg")


@pytest.mark.sweep
@pytest.mark.parametrize("suffix", SUFFIXES)
@pytest.mark.parametrize("name", ["xmp_thumbnail.jpg", "maker_note_preview.jpg", "motion.jpg", "credentials.jpg"])
def test_no_copy_of_the_picture_survives_and_nothing_points_to_one(tmp_path, name, suffix):
    said = " ".join(restore(CASES / name, CASES / "scene_no_disc.png").save(tmp_path / f"out{suffix}"))
    data = (tmp_path / f"out{suffix}").read_bytes()
    assert data.count(b"\xff\xd8\xff\xe0") == (suffix == ".jpg")
    assert not [sign for sign in (b"/9j/", b"Thumbnail", b"ftyp", b"Motion", b"Container", b"c2pa") if sign in data]
    assert {"xmp": "previews", "mak": "maker note", "mot": "video", "cre": "Content Credentials"}[name[:3]] in said


@pytest.mark.parametrize("wrap", [base64.b64encode, base64.encodebytes, lambda data: data.hex().encode()])
def test_a_picture_in_a_text_field_or_an_unknown_field_is_left_out(tmp_path, wrap):
    CAT.reduce(3).save(small := io.BytesIO(), "JPEG")
    text, texts, exif = wrap(small.getvalue()).decode(), PngImagePlugin.PngInfo(), Image.Exif()
    for key in ("Comment", "Original"):
        texts.add_text(key, text)
    texts.add_text("Title", "A cat")
    fields = f"<xmp:Label>{text}</xmp:Label><my:Short>SECRET</my:Short>{TITLE}"
    texts.add_itxt("XML:com.adobe.xmp", xmp_with(fields, my="urn:mine"))
    exif.update({Base.ImageDescription: text, 0xC4A5: small.getvalue(), Base.XPComment: text.encode("utf-16-le")})
    exif[IFD.Exif] = {Base.UserComment: b"ASCII\0\0\0" + small.getvalue()}
    CAT.save(tmp_path / "in.png", pnginfo=texts, exif=exif)
    write_photo(tmp_path / "out.png", source := read_photo(tmp_path / "in.png"))
    with Image.open(tmp_path / "out.png") as result:
        assert result.text.keys() == {"Title", "XML:com.adobe.xmp"} and not result.getexif()
        assert TITLE.encode() in (xmp := result.info["xmp"]) and len(xmp) < 800 and b"SECRET" not in xmp
    assert "not known to be safe" in notes_of(source)


def test_what_an_edit_cuts_away_is_not_left_under_the_transparency(tmp_path):
    alpha = Image.new("L", CAT.size, 255)
    alpha.paste(0, (0, 0, 40, 70))
    cut_out = Image.merge("RGBA", [*CAT.split(), alpha])
    write_photo(tmp_path / "out.png", Photo(np.asarray(CAT)).with_view(np.asarray(cut_out)))
    for result in (Image.open(tmp_path / "out.png"), restore(CAT, cut_out).image):
        assert not np.asarray(result)[:, :40].any() and np.array_equal(
            np.asarray(result)[:, 40:, :3], np.asarray(CAT)[:, 40:]
        )


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_the_place_and_serial_numbers_are_left_out_with_a_note(phone, tmp_path, suffix):
    write_photo(file := tmp_path / f"out{suffix}", phone)
    assert not [sign for sign in (b"SERIAL", b"Ulmtown", b"digitalCapture") if sign in file.read_bytes()]
    with Image.open(file) as result:
        assert IFD.GPSInfo not in result.getexif() and result.getexif().get_ifd(IFD.Exif)[Base.LensModel] == "50mm"
    assert "keep_location" in notes_of(phone) and "serial numbers" in notes_of(phone)
    assert "location" not in notes_of(phone, keep_location=True) and notes_of(Photo(np.asarray(CAT))) == ""


@needs_exiftool
@pytest.mark.parametrize("suffix", SUFFIXES)
@pytest.mark.parametrize("keep_location", [False, True])
def test_exiftool_reads_what_is_kept_and_has_no_warning(phone, tmp_path, suffix, keep_location):
    write_photo(file := tmp_path / f"out{suffix}", phone, None, {"workflow": "{}"}, Sharing(keep_location))
    tags = exiftool(file)
    assert tags["warnings"] == [] and tags["DigitalSourceType"] == EDITED_BY_A_MODEL
    assert (tags["Title"], tags["UserComment"], tags["Copyright"]) == ("小鸟", "At noon", COPYRIGHT.decode())
    assert tags["ExposureCompensation"] == pytest.approx(1 / 3) and tags.get("ExifImageWidth", 70) == 70
    assert (tags.get("GPSLatitude"), tags.get("City")) == ((48.5, "Ulmtown") if keep_location else (None, None))
    assert not [name for name in tags if "Serial" in name or name == "Orientation"]


@needs_exiftool
def test_a_tiff_keeps_a_place_validly_when_the_camera_did_not_say_how_it_was_found(tmp_path):
    exif = Image.Exif()
    exif[IFD.GPSInfo] = {1: "S", 2: (33.0, 51.0, 36.0), 3: "W", 4: (70.0, 30.0, 0.0), 5: b"\1", 6: 12.5}
    CAT.save(tmp_path / "in.jpg", exif=exif)
    write_photo(tmp_path / "out.tif", read_photo(tmp_path / "in.jpg"), sharing=Sharing(keep_location=True))
    tags = exiftool(tmp_path / "out.tif")
    assert (tags["GPSLatitude"], tags["GPSLongitude"]) == pytest.approx((-33.86, -70.5))
    assert abs(tags["GPSAltitude"]) == 12.5 and tags["GPSAltitudeRef"] == 1 and tags["warnings"] == []


@needs_exiftool
@pytest.mark.parametrize("suffix", [".jpg", ".png", ".tif"])
def test_a_pngs_iptc_keywords_are_kept(tmp_path, suffix):
    write_photo(tmp_path / f"out{suffix}", read_photo(CASES / "keywords.png"))
    tags = exiftool(tmp_path / f"out{suffix}")
    assert (tags["Keywords"], tags["warnings"]) == ("harbours", [])


@pytest.mark.parametrize(
    "text", ["Latitude: 43.68739 Longitude: -85.48351", "at 43.68739, -85.48351", "Serial Number: 85483"]
)
def test_a_position_or_serial_number_in_a_comment_is_left_out_too(tmp_path, text):
    exif = Image.Exif()
    exif.update({Base.Copyright: b"Ann\0Editor Bob", IFD.Exif: {Base.UserComment: b"ASCII\0\0\0" + text.encode()}})
    CAT.save(tmp_path / "in.jpg", exif=exif, comment=text, xmp=xmp_with(f"<xmp:Label>{text}</xmp:Label>"))
    write_photo(tmp_path / "out.jpg", source := read_photo(tmp_path / "in.jpg"))
    data = (tmp_path / "out.jpg").read_bytes()
    assert b"85483" not in data.replace(b".", b"") and b"Ann\0Editor Bob" in data and notes_of(source)


@pytest.mark.parametrize("suffix", [".jpg", ".tif"])
def test_an_orientation_that_is_only_in_the_xmp_counts(tmp_path, suffix):
    xmp = xmp_with("<tiff:Orientation>6</tiff:Orientation>", tiff="http://ns.adobe.com/tiff/1.0/")
    CAT.save(tmp_path / f"in{suffix}", xmp=xmp, tiffinfo={Base.XMLPacket: xmp})
    assert psnr(read_photo(tmp_path / f"in{suffix}").rgb, CAT.rotate(-90, expand=True)) > 28


def test_without_the_label_a_result_does_not_claim_to_be_a_capture_and_a_models_work_stays_marked(phone, tmp_path):
    write_photo(tmp_path / "plain.png", phone, sharing=Sharing(ai_label=False))
    assert b"DigitalSourceType" not in (tmp_path / "plain.png").read_bytes()
    write_photo(tmp_path / "first.png", phone)
    write_photo(tmp_path / "second.png", read_photo(tmp_path / "first.png"), sharing=Sharing(ai_label=False))
    assert EDITED_BY_A_MODEL.encode() in (tmp_path / "second.png").read_bytes()


@pytest.mark.parametrize("suffix", SUFFIXES)
@pytest.mark.parametrize("own", [{}, {"xmp:CreatorTool": "darktable"}])
def test_only_a_labelled_result_names_the_pack_and_its_version(tmp_path, suffix, own):
    source, file = Photo(np.asarray(CAT), metadata=Metadata(xmp=own)), tmp_path / f"out{suffix}"
    write_photo(file, source)
    assert read_photo(file).metadata.xmp["xmp:CreatorTool"] == f"Step1X-Edit for ComfyUI {VERSION}"
    write_photo(file, source, sharing=Sharing(ai_label=False))
    assert read_photo(file).metadata.xmp == own and b"Step1X" not in file.read_bytes()


@pytest.mark.parametrize("orientation", range(1, 9))
def test_a_named_region_turns_upright_with_the_pixels(tmp_path, orientation):
    picture, exif = Image.new("RGB", (384, 256)), Image.Exif()
    picture.paste("red", (110, 187, 120, 197))  # around (0.3, 0.75)
    exif[Base.Orientation] = orientation
    picture.save(tmp_path / "in.jpg", exif=exif, xmp=Image.open(CASES / "face_turned.jpg").info["xmp"])
    write_photo(tmp_path / "out.png", read_photo(tmp_path / "in.jpg"))
    result = read_photo(tmp_path / "out.png")
    (region,) = result.metadata.xmp["mwg-rs:Regions"]["mwg-rs:RegionList"].values
    x, y, width = (float(region["mwg-rs:Area"][f"stArea:{name}"]) for name in "xyw")
    assert result.rgb.getpixel((x * result.rgb.width, y * result.rgb.height))[0] > 200
    assert width == (0.45 if orientation > 4 else 0.3) and (orientation != 6 or (x, y) == (0.25, 0.3))


def test_regions_are_left_out_when_the_frame_changes():
    wider = read_photo(CASES / "face_turned.jpg").with_view(np.zeros((384, 400, 3), np.uint8))
    assert "mwg-rs:Regions" not in wider.metadata.xmp and "named regions" in notes_of(wider)


def test_metadata_crosses_formats_and_what_a_format_cannot_hold_is_said(tmp_path):
    source = read_photo(save_tiff(tmp_path / "in.tif", deep(CAT)))
    assert "8 bits" in lost_in(tmp_path / "a.jpg", source)[0] and has_the_metadata(tmp_path / "a.jpg")
    assert IptcImagePlugin.getiptcinfo(Image.open(tmp_path / "a.jpg"))[2, 120] == b"A nuthatch"
    (note,) = lost_in(tmp_path / "b.webp", read_photo(tmp_path / "a.jpg"))
    assert "IPTC" in note and all(each in (tmp_path / "b.webp").read_bytes() for each in (TITLE.encode(), COPYRIGHT))
    large = Photo(np.asarray(CAT), metadata=Metadata(xmp={"xmp:Label": "a word " * 10_000, "xmp:Rating": "4"}))
    assert "xmp:Label" in lost_in(tmp_path / "c.jpg", large)[0] and lost_in(tmp_path / "c.png", large) == []
    kept = read_photo(tmp_path / "c.jpg").metadata.xmp.keys()
    assert kept == {"xmp:Rating", "xmp:CreatorTool", "Iptc4xmpExt:DigitalSourceType"}


def test_text_stays_text_in_xmp_and_a_packet_with_entities_is_not_read(tmp_path):
    text = '"><x:y>&amp; </rdf:RDF>\n'
    write_photo(tmp_path / "out.jpg", Photo(np.asarray(CAT), metadata=Metadata(xmp={"xmp:Label": text})))
    assert read_photo(tmp_path / "out.jpg").metadata.xmp["xmp:Label"] == text
    CAT.save(tmp_path / "in.jpg", xmp=b'<!DOCTYPE x [<!ENTITY a "b">]>' + xmp_with("<xmp:Label>&a;</xmp:Label>"))
    assert "malformed" in notes_of(read_photo(tmp_path / "in.jpg"))


@pytest.mark.parametrize("suffix", SUFFIXES)
@pytest.mark.parametrize("order", "<>")
def test_exif_keeps_its_byte_order_and_loses_an_earlier_workflow(tmp_path, suffix, order):
    exif = Image.Exif()
    exif.endian, exif[Base.Make], exif[IFD.Exif] = order, "Camera", {Base.ISOSpeedRatings: 400}
    CAT.save(tmp_path / "in.jpg", exif=exif)
    source = Photo(deep(CAT), read_photo(tmp_path / "in.jpg").metadata)
    write_photo(file := tmp_path / f"out{suffix}", source, workflow={"workflow": "{}"})
    with Image.open(file) as result:
        assert result.getexif().get_ifd(IFD.Exif)[Base.ISOSpeedRatings] == 400
        assert result.getexif().endian == order and psnr(result.convert("RGB"), CAT) > 35
    assert read_photo(file).metadata.exif.main.keys() == {Base.Make}


def test_comments_are_kept_or_named(tmp_path):
    CAT.save(tmp_path / "in.jpg", comment="小猫")
    assert lost_in(tmp_path / "out.jpg", read_photo(tmp_path / "in.jpg")) == []
    assert Image.open(tmp_path / "out.jpg").info["comment"].decode() == "小猫"
    write_photo(
        tmp_path / "in.png",
        Photo(np.asarray(CAT), metadata=Metadata(texts={"Artist": "Zoë"})),
        workflow={"workflow": "{}"},
    )
    assert (source := read_photo(tmp_path / "in.png")).metadata.texts == {"Artist": "Zoë"}
    assert "text fields (Artist)" in lost_in(tmp_path / "out.tif", source)[0]


def test_photoshops_own_parts_are_named(tmp_path):
    tags = [(37724, 7, 12, b"8BIM" + bytes(8)), (34377, "B", 12, b"8BIM\x07\xd0" + bytes(6))]
    pixels = np.dstack([CAT, CAT.convert("L")])
    tifffile.imwrite(tmp_path / "in.tif", pixels, photometric="rgb", extrasamples=[0], extratags=tags)
    source = read_photo(tmp_path / "in.tif")
    assert source.alpha is None and "Photoshop layers, Photoshop paths, saved selections" in notes_of(source)
