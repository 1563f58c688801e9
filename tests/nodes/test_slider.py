"""Step1X Before and After, and how the first template looks on a laptop, on canvas and Vue nodes."""

import io

import numpy as np
import pytest
import torch
from PIL import Image

from step1x_edit.engine.imaging.files import to_png
from step1x_edit.nodes.photos import compare
from support.browser import Editor, chromium, open_small, screenshot
from support.photos import photo

pytestmark = pytest.mark.sweep

LAPTOP = {"width": 1366, "height": 768}


@pytest.fixture(scope="module")
def browser():
    with chromium() as running:
        yield running


@pytest.fixture(scope="module", params=["canvas", "vue"])
def editor(request, server, browser):
    editor = Editor(browser, server, request.param == "vue")
    editor.name = request.param
    editor.page.set_viewport_size(LAPTOP)
    yield editor
    editor.page.close()
    assert editor.errors == []


def on_screen(page, box):
    return np.array(Image.open(io.BytesIO(page.screenshot(clip=box))).convert("RGB"))


def test_the_slider_slides_and_shows_the_saved_pixels_at_100_percent(editor, server):
    page, source = editor.page, photo("coffee", (1800, 1200))
    open_small(editor, "miniature")
    editor.set("Step1XLoadPhoto", image=(name := server.upload(to_png(source))))
    editor.set("Step1XSavePhoto", subfolder=editor.name)
    editor.run()
    result = Image.open(server.log.parent / "output" / editor.name / name.split()[0])
    page.wait_for_function("() => [...document.querySelectorAll('.step1x-stage img')].every((i) => i.naturalWidth)")
    box, places = page.locator(".step1x-stage").bounding_box(), sorted(editor.boxes())
    middle = box["y"] + box["height"] / 2
    page.mouse.move(box["x"] + box["width"] / 2, middle)
    page.mouse.down()
    page.mouse.move(box["x"] + box["width"] / 4, middle, steps=3)
    page.mouse.up()
    assert page.get_by_role("slider", name="Before and after").get_attribute("aria-valuenow") == "25"
    row = on_screen(page, box)[int(box["height"]) // 2 + 30].astype(int)
    colour, width = np.ptp(row, axis=1), len(row)
    assert colour[: width // 5].mean() > 50 and colour[width // 3 :].mean() < 15 and sorted(editor.boxes()) == places
    screenshot(page, f"slider_{editor.name}")

    editor.press("100%")
    after = page.locator(".step1x-window .step1x-after img")
    page.wait_for_function("() => document.querySelector('.step1x-window .step1x-after img').style.left")
    start = after.bounding_box()
    page.mouse.move(900, 300)
    page.mouse.down()
    page.mouse.move(1000, 350, steps=2)
    page.mouse.up()
    moved = after.bounding_box()
    assert [moved[key] - start[key] for key in ("x", "y")] == [100, 50]
    screenshot(page, f"slider_100_{editor.name}")
    for picture, x in ((source, 100), (result, 900)):
        left, top = int(x - moved["x"]), int(100 - moved["y"])
        shown = on_screen(page, {"x": x, "y": 100, "width": 300, "height": 200})
        assert np.array_equal(shown, np.array(picture.crop((left, top, left + 300, top + 200))))
    page.locator(".step1x-window .step1x-handle").press("Shift+ArrowRight")
    assert after.bounding_box()["x"] < moved["x"]
    editor.press("Fit")
    assert after.bounding_box()["width"] == LAPTOP["width"]
    page.keyboard.press("Escape")
    page.locator(".step1x-window").wait_for(state="detached")


def test_the_slider_pages_through_a_folder_of_which_one_photo_is_skipped(editor, server):
    (folder := server.log.parent / "input" / f"three {editor.name}").mkdir()
    for name in ("coffee", "chelsea", "rocket"):
        photo(name, (96, 64)).save(folder / f"{name}.png")
    (folder / "coffee.txt").write_text("far too long " * 400)
    open_small(editor, "folder")
    editor.set("Step1XLoadFolder", folder=folder.name)
    box = editor.page.get_by_role("textbox", name="instruction").first
    box.fill("make it night")
    editor.run()
    editor.page.evaluate("() => app.canvas.centerOnNode(app.graph.findNodesByType('Step1XCompare')[0])")
    first = editor.page.locator(".step1x-after img").get_attribute("src")
    editor.press("Next image")
    assert editor.page.locator(".step1x-pager").text_content() == "‹2 / 2›"
    assert editor.page.locator(".step1x-after img").get_attribute("src") != first


def test_the_first_template_is_readable_and_shows_few_settings(editor):
    open_small(editor, "edit_v1_1")
    editor.set("Step1XEditImage", size=0, steps=0, cfg=0)
    assert editor.page.evaluate("() => app.canvas.ds.scale") >= 0.85
    for part in (".step1x-picker", ".step1x-stage"):
        box = editor.page.locator(part).bounding_box()
        assert box["x"] + box["width"] < LAPTOP["width"] and box["y"] + box["height"] < LAPTOP["height"]
    assert "step1x_width" not in editor.saved()
    if editor.name == "canvas":
        edit = "app.graph.findNodesByType('Step1XEditImage')[0]"
        shown = (
            f"() => {edit}.widgets.filter((w) => {edit}.isWidgetVisible(w) && w.serialize !== false).map((w) => w.name)"
        )
        assert len(names := editor.page.evaluate(shown)) == 5 and {"instruction", "seed", "speed", "strength"} < {
            *names
        }
        editor.set("Step1XEditImage", denoise=0.5)
        editor.open(editor.saved())
        assert "denoise" in editor.page.evaluate(shown)
        editor.page.evaluate(f"() => {edit}.widgets.find((w) => w.name === 'step1x_advanced').callback()")
        assert {"steps", "preamble"} < set(editor.page.evaluate(shown))
        screenshot(editor.page, "advanced_inputs")


def test_the_copies_cannot_fill_the_disk(tmp_path, monkeypatch):
    monkeypatch.setattr(compare.folder_paths, "temp_directory", str(tmp_path))
    before = compare.Step1XCompare.fingerprint_inputs()
    for _ in range(5):
        pairs = compare.Step1XCompare.execute(torch.zeros(1, 32, 32, 3), torch.rand(20, 32, 32, 3)).ui["step1x_pairs"]
    kept = {file.name for file in tmp_path.glob("*/*")}
    assert len(pairs) == 16 and len(kept) == 64
    assert {pair[side]["filename"] for pair in pairs for side in ("before", "after")} < kept
    assert compare.Step1XCompare.fingerprint_inputs() != before
