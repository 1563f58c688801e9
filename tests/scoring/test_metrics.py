"""Metrics without a judge, and results that are no edit."""

import math

import numpy as np
import pytest
import torch
import transformers
from PIL import Image, ImageFilter
from torchvision import transforms

from step1x_edit.engine.common.errors import Step1XError
from step1x_edit.engine.common.options import EditOptions
from step1x_edit.engine.imaging.photos.reading import read_photo
from step1x_edit.engine.imaging.restoring.faults import fault_of
from step1x_edit.engine.imaging.restoring.restore import restore
from step1x_edit.engine.scoring.metrics import pixels
from step1x_edit.engine.scoring.metrics.embeddings import Clip, Dino
from step1x_edit.engine.scoring.metrics.preservation import preservation
from support.photos import photo, psnr
from support.redraw import added, disc, grainy, painted, redrawn, scene
from support.shared import SHARED


def test_i2ebenchs_test_vectors():
    y, x, c = np.indices((48, 64, 3))
    a, b = (Image.fromarray(((3 * x + 5 * y + 40 * c + more) % 256).astype(np.uint8)) for more in (0, x * y % 32))
    mask = Image.fromarray((255 * ((x >= 16) & (x < 40) & (y >= 12) & (y < 30)))[..., 0].astype(np.uint8))
    assert pixels.ssim(a, b) == pytest.approx(0.603499, abs=5e-7)
    assert pixels.region_accuracy(a, b, mask) == pytest.approx(0.769606, abs=5e-7)


def test_ssim_is_the_same_in_strips(monkeypatch):
    a, b = photo(size=(90, 700)), photo("coffee", (50, 50)).convert("L")
    in_strips = pixels.ssim(a, b.resize(a.size))
    monkeypatch.setattr(pixels, "_STRIP", 10_000)
    assert in_strips == pytest.approx(pixels.ssim(a, b.resize(a.size)), abs=1e-12)


def test_l1_l2_and_psnr_resize_the_edit_to_the_reference():
    edit, target = photo("coffee").convert("RGBA"), photo(size=(200, 300))
    resized = edit.convert("RGB").resize(target.size, Image.Resampling.BICUBIC)
    difference = np.asarray(resized) / 255 - np.asarray(target) / 255
    assert pixels.l1(edit, target) == pytest.approx(np.abs(difference).mean())
    assert pixels.l2(edit, target) == pytest.approx((difference**2).mean())
    assert pixels.psnr(edit, target) == pytest.approx(psnr(resized, target))
    assert pixels.psnr(target, target) == math.inf


def test_drift_cast_and_share_are_what_was_done():
    source = scene("astronaut", (1200, 900))
    region = disc(source, radius=0.2)
    found = preservation(
        redrawn(painted(source, region), shift=(6, -8), cast=(5, 5, 5), scale=0.5), Image.fromarray(source)
    )
    assert (found.drift, found.cast) == pytest.approx((10, 5), abs=0.7)
    assert found.changed == pytest.approx(region.mean(), abs=0.02)


def official(picture, short_side, mean, std):
    steps = [transforms.Resize(short_side, transforms.InterpolationMode.BICUBIC), transforms.CenterCrop(224)]
    return transforms.Compose([*steps, transforms.ToTensor(), transforms.Normalize(mean, std)])(picture)[None]


def test_dino_is_the_class_token_under_magicbrushs_preprocessing(dinov2):
    dino, model = Dino(dinov2), transformers.AutoModel.from_pretrained(dinov2)
    cat, other = photo("chelsea"), photo("coffee", (333, 401))
    colours = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
    a, b = (model(official(picture, 256, *colours)).last_hidden_state[:, 0] for picture in (cat, other))
    assert dino.similarity(cat, other) == pytest.approx(torch.cosine_similarity(a, b).item(), abs=1e-5)
    assert dino.similarity(cat, cat.convert("L")) > 0.7 > 0.3 > dino.similarity(cat, other)


def test_dino_v1s_architecture_loads_without_a_pooler_and_only_under_its_own_name_from_a_pickle(tmp_path):
    config = transformers.ViTConfig(hidden_size=32, num_hidden_layers=1, num_attention_heads=2, intermediate_size=32)
    config.save_pretrained(folder := tmp_path / "dino-vits16")
    torch.save(transformers.ViTModel(config, add_pooling_layer=False).state_dict(), folder / "pytorch_model.bin")
    assert Dino(folder).similarity(photo(), photo()) == pytest.approx(1)
    with pytest.raises(Step1XError, match="safetensors"):
        Dino(folder.rename(tmp_path / "other"))


def test_clip_metrics_are_the_models_own(small_clip, dinov2):
    clip, model = Clip(small_clip), transformers.CLIPModel.from_pretrained(small_clip)
    pictures = photo("chelsea"), photo("coffee", (333, 401))
    colours = transformers.image_utils.OPENAI_CLIP_MEAN, transformers.image_utils.OPENAI_CLIP_STD
    ids = transformers.CLIPTokenizer.from_pretrained(small_clip)(["a cat"], return_tensors="pt")["input_ids"]
    output = model(ids, torch.cat([official(picture, 224, *colours) for picture in pictures]))
    text = (output.image_embeds[0] @ output.text_embeds[0]).item()
    assert clip.clip_i(*pictures) == pytest.approx(output.image_embeds.prod(0).sum().item(), abs=1e-5)
    assert (clip.clip_t(pictures[0], "a cat"), clip.style_score(pictures[0], "a cat")) == pytest.approx(
        (text, 100 * text), rel=1e-3
    )
    assert -1 <= clip.clip_t(pictures[0], "a cat " * 200) <= 1
    with pytest.raises(Step1XError, match="not CLIP"):
        Clip(dinov2)


NOISE = np.random.default_rng(0).integers(0, 256, (450, 600, 3), dtype=np.uint8)
RESULTS = {
    "the source": (Image.fromarray, "unchanged"),
    "redrawn": (lambda p: redrawn(p, shift=(2, 1), cast=(1, -1, 2), blur=0.6, quality=90, scale=0.8), "unchanged"),
    "black": (lambda p: Image.fromarray(0 * p), "blank"),
    "noise": (lambda p: Image.fromarray(NOISE), "noise"),
    "coarse noise": (
        lambda p: Image.fromarray(NOISE[:112, :150]).resize((600, 450), Image.Resampling.NEAREST),
        "noise",
    ),
    "an object": (lambda p: redrawn(painted(p, disc(p)), shift=(2, 1), quality=90), None),
    "warmer": (lambda p: Image.fromarray(added(p, (8, 0, -8))), None),
    "zoomed": (lambda p: redrawn(p, zoom=1.1), None),
    "blurred": (lambda p: Image.fromarray(p).filter(ImageFilter.GaussianBlur(2.5)), None),
    "line art": (lambda p: Image.fromarray(p).filter(ImageFilter.CONTOUR), None),
    "an object on grass": (
        lambda p: Image.fromarray(np.where(disc(p, radius=0.3)[..., None], p, scene("grass"))),
        None,
    ),
}


@pytest.mark.sweep
@pytest.mark.parametrize("name", ["coffee", "sky"])
@pytest.mark.parametrize("result", RESULTS)
def test_faults(name, result):
    make, fault = RESULTS[result]
    assert fault_of(Image.fromarray(scene(name)), make(scene(name))) == fault


def test_removing_noise_is_a_change():
    assert fault_of(Image.fromarray(grainy(scene("coffee"), 15)), Image.fromarray(scene("coffee"))) is None


def test_a_plain_backdrop_without_its_logo_is_not_blank():
    white = np.full((300, 300, 3), 255, np.uint8)
    assert fault_of(Image.fromarray(painted(white, disc(white))), Image.fromarray(white)) is None


def test_a_tiny_edit_of_a_large_photo_is_a_change():
    source = scene("coffee", (4000, 3000))
    assert fault_of(Image.fromarray(source), Image.fromarray(painted(source, disc(source, radius=0.002)))) is None


@pytest.mark.sweep
@pytest.mark.parametrize("mode", ["auto", "local"])
def test_restoring_tells_when_nothing_changed(mode):
    source = scene("coffee")
    assert restore(source, RESULTS["redrawn"][0](source), EditOptions(restore=mode)).is_unchanged
    assert not restore(source, RESULTS["an object"][0](source), EditOptions(restore=mode)).is_unchanged


@pytest.mark.sweep
@pytest.mark.skipif(not (SHARED / "real_edits").is_dir(), reason="STEP1X_SHARED names no folder with real_edits")
def test_the_real_models_edits_have_no_fault():
    sources = sorted((SHARED / "real_edits").glob("*_source.*"))
    edits = [next(source.parent.glob(source.stem.replace("_source", "_edit.*"))) for source in sources]
    assert [fault_of(read_photo(a).rgb, read_photo(b).rgb) for a, b in zip(sources, edits, strict=True)] == [None] * 5
