"""`from step1x_edit import Editor`."""

import asyncio
import os
import re
import subprocess
import sys
import textwrap

import numpy as np
import psutil
import pytest
import tifffile
from PIL import Image, ImageOps

import step1x_edit
from step1x_edit import Editor, Step1XError, Step1XWarning
from step1x_edit.workbench.api.options import checked, overridden
from step1x_edit.workbench.client import install
from step1x_edit.workbench.client.launch import free_port
from support import parity
from support.photo_files import deep, save_tiff
from support.photos import photo, psnr

SOURCE = photo("astronaut", (192, 160))


@pytest.fixture
def editor(server):
    with Editor("mini", server=server.url, size=128, steps=4) as editor:
        yield editor


@pytest.mark.sweep
def test_the_manuals_example_runs_without_importing_torch_and_leaves_no_server(tmp_path):
    manual = (install.PACK / "docs" / "python.md").read_text(encoding="utf-8")
    example = textwrap.dedent(
        re.search(r"(?:^    .*\n|^\n)*^    from step1x_edit.*\n(?:^    .*\n|^\n)+", manual, re.M)[0]
    )
    after = "import psutil, sys; assert 'torch' not in sys.modules and not psutil.Process().children()"
    SOURCE.save(tmp_path / "photo.jpg")
    subprocess.run([sys.executable, "-c", f"{example}\n{after}"], cwd=tmp_path, check=True)
    warmth = [
        np.asarray(each, float).mean(axis=(0, 1)) @ (1, 0, -1) for each in (SOURCE, Image.open(tmp_path / "out.png"))
    ]
    assert warmth[1] > warmth[0] + 10


@pytest.mark.sweep
def test_models_stay_loaded_and_a_server_that_died_is_started_again(models):
    seen = []
    with Editor("mini", size=128, models_dir=models, progress=seen.append) as editor:
        first = editor.edit(SOURCE, "invert the colours")
        assert {"starting ComfyUI", "loading the model"} <= {each.stage for each in seen}
        assert step1x_edit.Progress("editing", 8, 8) in seen and psnr(first.image, ImageOps.invert(SOURCE)) > 20
        seen.clear()
        editor.edit(SOURCE, "invert the colours", seed=1)
        assert {each.stage for each in seen} == {"editing"}
        seen.clear()
        editor.edit(SOURCE, "invert the colours", seed=1, strength=0.5)
        assert not [each for each in seen if each.total == 8]  # which are the steps
        server, _ = editor._session.connect()
        assert not list(server.log.parent.glob("temp/*.png"))
        psutil.Process(server.process_id).kill()
        with pytest.warns(Step1XWarning, match="had stopped"):
            assert editor.edit(SOURCE, "invert the colours").image == first.image
        process = psutil.Process(editor._session.connect()[0].process_id)
    assert not process.is_running()


def test_it_gives_the_commands_file_with_depth_profile_and_metadata(editor, server, step1x, tmp_path):
    source, mask = save_tiff(tmp_path / "in.tif", deep(SOURCE)), Image.new("L", SOURCE.size)
    mask.paste(255, (20, 60, 120, 150))
    mask.save(tmp_path / "mask.png")
    flags = ("--model", "mini", "--server", server.url, "--size", 128, "--steps", 4, "--mask-feather", 4, "--seed", 3)
    step1x("edit", source, "make it night", "-o", tmp_path / "theirs.tif", "--mask", tmp_path / "mask.png", *flags)
    result = editor.edit(source, "make it night", mask=mask, mask_feather=4, seed=3)
    assert result.save(tmp_path / "ours.tif", layer_out=tmp_path / "layer.png") == []
    assert (tmp_path / "ours.tif").read_bytes() == (tmp_path / "theirs.tif").read_bytes()
    unchanged = np.asarray(result.mask) == 0
    assert 0.5 < unchanged.mean() < 0.8 and (tifffile.imread(tmp_path / "ours.tif") == deep(SOURCE))[unchanged].all()
    assert result.image.mode == "RGB" and "inside the mask" in result.notes[-1]
    with pytest.raises(Step1XError, match="never overwritten"):
        result.save(source)


def test_a_pillow_image_gives_the_result_of_its_file(editor, tmp_path):
    (exif := Image.Exif())[0x013B] = "A photographer"
    for name, picture in {"a.jpg": SOURCE, "print.jpg": SOURCE.convert("CMYK"), "few.png": SOURCE.quantize()}.items():
        picture.save(file := tmp_path / name, exif=exif)
        result = editor.edit(Image.open(file), "make it sepia")
        assert result.image == editor.edit(str(file), "make it sepia").image
        result.save(tmp_path / "out.jpg")
        assert Image.open(tmp_path / "out.jpg").getexif()[0x013B] == "A photographer"
        with pytest.raises(Step1XError, match="never overwritten"):
            result.save(file)


def test_a_pillow_image_and_its_mask_are_taken_as_their_pixels_lie(editor, tmp_path):
    (exif := Image.Exif())[0x0112] = 3
    SOURCE.save(tmp_path / "turned.png", exif=exif)
    (mask := Image.new("L", SOURCE.size)).paste(255, (0, 0, 60, 60))
    with pytest.warns(Step1XWarning, match="orientation is ignored"):
        result = editor.edit(Image.open(tmp_path / "turned.png"), "make it night", mask=mask)
    rest = (100, 0, 192, 160)
    assert result.mask.getpixel((30, 30)) == 255 and result.image.crop(rest).tobytes() == SOURCE.crop(rest).tobytes()


@pytest.mark.parametrize(
    ("usual", "now"),
    [
        ({"raw": True}, {"restore": "local"}),
        ({"best_of": 4}, {"reflect": 2}),
        ({"reflect": 2}, {"reflect": 0}),
        ({"judge_url": "http://127.0.0.1", "judge_model": "a"}, {"judge": "b"}),
    ],
)
def test_a_calls_option_takes_the_place_of_the_editors(usual, now):
    assert overridden(checked(usual), now) == checked(now)


@pytest.mark.sweep
def test_the_files_that_load_release_finds_are_the_default(models, tmp_path):
    for name, source in {
        "diffusion_models/renamed.safetensors": "diffusion_models/v1p1.safetensors",
        "MLLM/qwen_2.5_vl_7b_bf16.safetensors": "text_encoders/qwen.safetensors",
        "vae/vae.safetensors": "diffusion_models/v1p0.safetensors",
        "vae/Step1X-Edit/vae.safetensors": "vae/ae.safetensors",
    }.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).hardlink_to(models / source)
    with Editor(models_dir=tmp_path, size=64, steps=1, raw=True, preamble=parity.preamble("v1.1")) as editor:
        assert "renamed.safetensors runs" in editor.edit(SOURCE, "Remove the flag.").notes[0]
        assert os.getpgid(editor._session.connect()[0].process_id) != os.getpgid(0)  # so Ctrl+C does not reach it


def test_it_works_inside_a_notebooks_event_loop(editor):
    async def cell():
        return editor.edit(SOURCE, "add fog")

    assert asyncio.run(cell())._repr_png_().startswith(b"\x89PNG")


def test_an_exception_in_the_progress_callback_cancels_the_run(server):
    def stop(progress):
        if progress.total == 1000:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        Editor("mini", server=server.url, progress=stop).edit(SOURCE, "add fog", steps=1000, size=256)
    assert Editor("mini", server=server.url).edit(SOURCE, "add fog", size=128).image.size == SOURCE.size
    runs = server.request("GET", "/history", params={"max_items": 2}).json().values()
    assert [run["status"]["status_str"] for run in runs] == ["error", "success"]


def test_warnings_are_issued_and_kept(editor):
    with pytest.warns(Step1XWarning, match="not trained on") as issued:
        result = editor.edit(SOURCE, "remove the flag")
    assert "not trained on" in result.warnings[0] and issued[0].filename == __file__


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"stepz": 3}, "Did you mean steps"),
        ({"steps": -1}, "steps is -1. Set it to a whole number from 1"),
        ({"steps": 2.5}, "a whole number"),
        ({"raw": True, "restore": "local"}, "cannot be combined"),
        ({"steps": True}, "one value"),
        ({"seed": [1, 2]}, "one value"),
        ({"think": "no"}, "True or False"),
        ({"speed": "slow"}, "Choose from exact"),
        ({"precision": "int8"}, r"Give it to Editor\(\)"),
        ({"judge": "loopback"}, "only with --best-of"),
        ({"preamble_file": "missing.txt"}, "missing.txt"),
        ({"mask": np.zeros((4, 4))}, "The mask is a ndarray"),
        ({"mask": "missing.png"}, "Cannot read missing.png"),
    ],
)
def test_bad_input_raises_our_own_error_before_any_server_is_asked(options, message):
    with pytest.raises(Step1XError, match=message):
        Editor("mini", server=f"127.0.0.1:{free_port()}").edit(SOURCE, "add fog", **options)


def test_restore_score_and_best_of(server, endpoint):
    edited = SOURCE.copy()
    edited.paste("blue", (120, 20, 170, 70))
    restored = step1x_edit.restore(SOURCE, edited.resize((384, 320)), "add a blue square")
    assert restored.mask.getpixel((145, 45)) == 255 and restored.image.crop((0, 0, 60, 160)) == SOURCE.crop(
        (0, 0, 60, 160)
    )
    scored = step1x_edit.score(SOURCE, restored.image, "add a blue square", judge="loopback", rubric="builtin")
    assert scored.overall == pytest.approx((scored.sc * scored.pq) ** 0.5) == scored.as_json()["overall"]
    with Editor("mini", server=server.url, judge="loopback", rubric="builtin", size=128, steps=2) as editor:
        assert editor.edit(SOURCE, "add fog").cards == ()
        assert [card["best"] for card in editor.edit(SOURCE, "add fog", best_of=2).cards] == [True, False]


def test_comfy_clis_workspace_and_its_python_are_found(tmp_path, monkeypatch):
    monkeypatch.delenv("COMFYUI_PATH", raising=False)
    monkeypatch.delenv("STEP1X_HOME")
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setattr(install, "_USUAL_PLACES", ())
    with pytest.raises(Step1XError, match="`comfy install`"):
        Editor("mini").edit(SOURCE, "add fog")
    usual, chosen = tmp_path / "comfy" / "ComfyUI", tmp_path / "100% mine"
    for folder in (usual, chosen):
        (folder / "comfy").mkdir(parents=True)
        (folder / "main.py").touch()
    assert install.find_comfyui() == usual
    (settings := tmp_path / ".config" / "comfy-cli").mkdir(parents=True)
    (settings / "config.ini").write_text(
        f"[DEFAULT]\ndefault_workspace = {tmp_path}/gone\nrecent_workspace = {chosen}\n"
    )
    assert install.find_comfyui() == chosen and install.home_folder().is_relative_to(chosen)
    (tmp_path / ".step1x_edit").mkdir()  # judges that were set up before there was a ComfyUI
    assert install.home_folder() == tmp_path / ".step1x_edit"

    (python := chosen / ".venv" / "bin" / "python").parent.mkdir(parents=True)
    python.touch()
    assert install.python_for(chosen) == sys.executable
    monkeypatch.setattr(install.importlib.util, "find_spec", lambda name: None)
    assert install.python_for(chosen) == str(python)
