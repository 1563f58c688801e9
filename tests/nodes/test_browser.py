"""The score card, the example instructions and the photo loader, on canvas and Vue nodes."""

import json

import pytest
import tifffile

from step1x_edit.workbench.client.install import PACK, home_folder
from support.browser import Editor, chromium, screenshot
from support.graphs import input_folder
from support.judges import likes_bright, rating
from support.photo_files import CASES, deep, save_tiff
from support.photos import photo
from support.redraw import identical

MARKUP = '<img src=x onerror="window.hacked=1"><b>bold</b>'


@pytest.fixture(scope="module")
def browser():
    with chromium() as running:
        yield running


@pytest.fixture(scope="module", params=["canvas", "vue"])
def editor(request, server, browser):
    photo("astronaut", (256, 256)).save(input_folder(server) / "example.png")
    editor = Editor(browser, server, request.param == "vue")
    editor.name = request.param
    yield editor
    editor.page.close()
    assert editor.errors == []


def open_small(editor, name):
    text = (PACK / "workflows" / f"step1x_{name}.json").read_text(encoding="utf-8")
    workflow = json.loads(text)
    for node in workflow["nodes"]:
        node["properties"].pop("models", None)
        if node["type"] in ("Step1XLoadModel", "Step1XLoadEncoder", "Step1XLoadVAE", "Step1XLoadJudge"):
            node["widgets_values"][0] = "loopback" if "Judge" in node["type"] else "mini"
    editor.page.evaluate("async () => { await app.refreshComboInNodes(); }")
    editor.open(json.dumps(workflow))
    small = {"size": 128, "steps": 2, "cfg": 1, "rubric": "builtin"}
    for kind in ("Step1XEncode", "Step1XSampler", "Step1XBestOf", "Step1XScore", "Step1XReflect"):
        editor.set(kind, **small)


def test_best_of_four_shows_its_ranking_as_text(editor, endpoint):
    scores = iter([3, 9, 6, "no"] + ["no"] * 2)

    def answer(call):
        if call.kind != "sc":
            return likes_bright(call)
        score = next(scores)
        return f"I would rather not. {MARKUP}" if score == "no" else rating(score, 10, f"The suit is blue. {MARKUP}")

    endpoint.answer = answer
    (home_folder() / "judges.yaml").write_text(endpoint.settings(concurrency=1))
    open_small(editor, "best_of_four")
    editor.set("Step1XEncode", instruction="make the red things blue")
    editor.run()
    page, entries = editor.page, editor.page.locator(".step1x-entry")
    entries.nth(3).wait_for()
    screenshot(page, f"best_of_four_{editor.name}")
    assert page.locator(".step1x-title").all_text_contents() == ["1. Try 2best", "2. Try 3", "3. Try 1", "4. Try 4"]
    assert entries.first.locator("meter").evaluate_all("bars => bars.map(bar => bar.value)") == pytest.approx(
        [72**0.5, 9, 8]
    )
    assert MARKUP in entries.first.text_content() and MARKUP in entries.last.text_content()
    assert entries.last.locator("meter").count() == 0
    page.wait_for_function("() => [...document.querySelectorAll('.step1x-entry img')].every(i => i.naturalWidth)")
    assert page.locator(".step1x-card img").count() == 4 and page.locator(".step1x-card b").count() == 0
    assert page.evaluate("() => window.hacked") is None


def test_examples_fill_the_box_lose_nothing_and_are_not_saved(editor, endpoint):
    open_small(editor, "think_and_reflect")
    before, picker = editor.graph(), editor.page.locator(".step1x-picker")
    assert picker.locator("optgroup").count() == 11
    assert "double quotes" in editor.page.locator(".step1x-examples").text_content()
    box = editor.page.get_by_role("textbox", name="instruction")
    box.fill("")
    picker.select_option("Remove the lamp post.")
    picker.select_option("去掉路灯。")
    assert box.input_value() == "去掉路灯。"
    box.fill("Mine.")
    picker.select_option("Remove the lamp post.")
    screenshot(editor.page, f"examples_{editor.name}")
    editor.open(editor.saved())
    (reflect,) = (node for node in before.values() if node["class_type"] == "Step1XReflect")
    reflect["inputs"]["instruction"] = "Mine.\nRemove the lamp post."
    assert editor.graph() == before and not [name for name in reflect["inputs"] if name.startswith("step1x")]


def test_the_score_workflow_warns_of_no_change(editor, endpoint):
    open_small(editor, "score")
    editor.run()
    editor.page.locator(".step1x-alert", has_text="Nothing changed").wait_for()
    editor.page.locator(".step1x-line", has_text="ssim: 1").wait_for()
    screenshot(editor.page, f"score_{editor.name}")


def test_a_tiff_is_uploaded_shown_masked_and_given_back(editor, server, tmp_path):
    page, name, source = editor.page, f"cup {editor.name}.tif", deep(photo("coffee", (450, 300)))
    open_small(editor, "photo")
    loader = "app.graph._nodes.find((node) => node.type === 'Step1XLoadPhoto')"
    for file, width in ((CASES / "phone.heic", 1024), (save_tiff(tmp_path / name, source), 450)):
        with page.expect_file_chooser() as chooser:
            editor.press("Step1XLoadPhoto", "upload a TIFF or HEIC file")
        chooser.value.set_files(file)
        page.wait_for_function(f"() => {loader}.imgs?.[0]?.naturalWidth === {width}")

    page.evaluate(f"() => app.canvas.select({loader})")
    editor.command("Comfy.MaskEditor.OpenMaskEditor")
    page.get_by_role("dialog").get_by_text("450x300").wait_for()
    page.mouse.move(880, 600)
    page.mouse.down()
    page.mouse.move(1000, 640, steps=4)
    page.mouse.up()
    page.get_by_role("dialog").get_by_role("button", name="Save").click()
    page.get_by_role("dialog").wait_for(state="hidden")

    editor.open(editor.saved())
    editor.set("Step1XEncode", instruction="make it night")
    editor.run()
    screenshot(page, f"photo_{editor.name}")
    result = tifffile.imread(server.log.parent / "output" / name)
    assert 0.5 < identical(result, source).mean() < 0.999
