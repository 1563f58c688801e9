"""The score card, the example instructions and the photo loader, on canvas and Vue nodes."""

import re
import threading
import time

import pytest
import tifffile
from PIL import ExifTags, Image, ImageOps

from step1x_edit.workbench.client.install import PACK, home_folder
from support.browser import Editor, chromium, open_small, screenshot
from support.judges import Raw, likes_bright, rating
from support.photo_files import CASES, DISPLAY_P3, deep, save_tiff
from support.photos import photo
from support.redraw import identical

pytestmark = pytest.mark.sweep

MARKUP = '<img src=x onerror="window.hacked=1"><b>bold</b>'
SHOWN = """((node) => LiteGraph.vueNodesMode
    ? document.querySelector(`[data-node-id="${node.id}"] img:not(.step1x-picture)`) : node.imgs?.[0])"""


@pytest.fixture(scope="module")
def browser():
    with chromium() as running:
        yield running


@pytest.fixture(scope="module", params=["canvas", "vue"])
def editor(request, server, browser):
    editor = Editor(browser, server, request.param == "vue")
    editor.name = request.param
    yield editor
    editor.page.close()
    assert editor.errors == []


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
    assert page.locator(".step1x-title").all_text_contents() == ["1. Try 2best", "2. Try 3", "3. Try 1", "Try 4"]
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
    for example in ("Remove the lamp post.", "Make the front door dark green."):  # the first replaces the sample
        picker.select_option(example)
        assert box.input_value() == example
    box.fill("Mine.")
    picker.select_option("Make the front door dark green.")
    picker.select_option("Remove the lamp post.")
    screenshot(editor.page, f"examples_{editor.name}")
    editor.open(editor.saved())
    (reflect,) = (node for node in before.values() if node["class_type"] == "Step1XReflect")
    reflect["inputs"]["instruction"] = "Mine.\nRemove the lamp post."
    assert editor.graph() == before and not [name for name in reflect["inputs"] if name.startswith("step1x")]


def test_the_score_workflow_warns_of_no_change(editor, endpoint):
    open_small(editor, "score")
    editor.set("Step1XLoadPhoto", image="step1x_example.jpg")
    editor.run()
    editor.page.locator(".step1x-alert", has_text="Nothing changed").wait_for()
    editor.page.locator(".step1x-line", has_text="ssim: 1").wait_for()
    screenshot(editor.page, f"score_{editor.name}")


def test_a_tiff_is_shown_masked_edited_pasted_back_and_edited_again(editor, server, tmp_path):
    page, name, source = editor.page, f"cup {editor.name}", deep(photo("coffee", (450, 300)))
    open_small(editor, "photo")
    loader = "app.graph.findNodesByType('Step1XLoadPhoto')[0]"
    files = CASES / "phone.heic", CASES / "camera.dng", save_tiff(tmp_path / f"{name}.tif", source)
    for file, width in zip(files, (1024, 384, 450), strict=True):
        editor.open_photo(file)
        page.wait_for_function(f"() => {SHOWN}({loader})?.naturalWidth === {width}")
    page.evaluate(f"() => app.canvas.select({loader})")
    editor.command("Comfy.MaskEditor.OpenMaskEditor")
    editor.paint_mask((450, 300))
    editor.open(editor.saved())
    editor.set("Step1XEditImage", instruction="invert the colours")
    editor.run()
    screenshot(page, f"photo_{editor.name}")
    first = tifffile.imread(server.log.parent / "output" / f"{name}.tif")
    assert 0.5 < identical(first, source).mean() < 0.999

    saver = "app.graph.findNodesByType('Step1XSavePhoto')[0]"
    page.wait_for_function(f"() => {saver}.imgs?.length && {loader}.imgs?.length")
    page.evaluate(f"() => (app.constructor.copyToClipspace({saver}), app.constructor.pasteFromClipspace({loader}))")
    page.wait_for_function(f"() => {loader}.widgets[0].value === '{name}.tif [output]'")
    editor.press("Paint a mask")
    editor.paint_mask((450, 300), x=400)
    editor.run()
    second = tifffile.imread(server.log.parent / "output" / f"{name}_2.tif")
    assert identical(second, first)[~identical(first, source)].all() and 0.5 < identical(second, first).mean() < 0.999


@pytest.mark.parametrize("template", ["edit_v1_1", "edit.app"])
def test_a_portrait_phone_photo_is_masked_upright_and_keeps_its_colours(server, browser, tmp_path, template):
    editor, exif = Editor(browser, server, vue_nodes=False), Image.Exif()
    exif.update({ExifTags.Base.Orientation: 6, ExifTags.IFD.GPSInfo: {ExifTags.GPS.GPSLatitude: (1.0, 2.0, 3.0)}})
    file = tmp_path / f"portrait {template}.jpg"
    photo("coffee", (450, 300)).save(file, exif=exif, icc_profile=DISPLAY_P3)
    open_small(editor, template)
    editor.set("Step1XEditImage", instruction="invert the colours")
    editor.open_photo(file)
    editor.press("Paint a mask")
    editor.paint_mask((300, 450))
    editor.run()
    said = editor.toasts("info") if template == "edit.app" else editor.page.locator(".step1x-note")
    said.filter(has_text="The location was left out").wait_for()
    screenshot(editor.page, f"portrait_{template}")
    result = Image.open(server.log.parent / "output" / f"{file.stem}.png")
    assert 0.8 < identical(result, ImageOps.exif_transpose(Image.open(file))).mean() < 0.999
    assert result.info["icc_profile"] == DISPLAY_P3 and editor.complaints() == []
    editor.open_photo(CASES / "pq.avif")
    editor.toasts("error").filter(has_text="HDR image").wait_for()
    editor.page.close()


def test_notes_go_on_the_node_and_stay_with_their_workflow_and_only_warnings_are_toasts(editor):
    page, toasts = editor.page, editor.toasts()
    open_small(editor, "miniature")
    editor.close_toasts()  # opening makes one of ComfyUI's own, which can outlast a quick run
    editor.run()
    page.locator(".step1x-note", has_text="Kept the whole edit").wait_for()
    page.locator(".step1x-note", has_text="small test model").wait_for()
    assert toasts.count() == 0
    editor.set("Step1XEditImage", instruction=MARKUP)
    editor.run()
    page.locator(".step1x-notes .step1x-alert", has_text=MARKUP).wait_for()
    assert MARKUP in toasts.first.text_content() and page.evaluate("() => window.hacked") is None
    first = page.evaluate("() => app.extensionManager.workflow.activeWorkflow.filename")
    open_small(editor, "edit_v1_1")  # its nodes have the same ids
    assert page.locator(".step1x-notes:visible").count() == 0
    page.locator(".workflow-tab").get_by_text(first, exact=True).click()
    page.locator(".step1x-notes .step1x-alert", has_text=MARKUP).wait_for()


def test_four_drafts_are_shown_and_the_picked_one_is_finished(editor):
    open_small(editor, "pick_a_draft")
    editor.set("Step1XDraft", instruction="make the red things blue", size=256)
    editor.run()
    editor.page.locator(".step1x-note", has_text="Set pick").wait_for()
    shown = """([kind, count]) => {
        const [node] = app.graph.findNodesByType(kind);
        const inPage = document.querySelector(`[data-node-id="${node.id}"]`)?.querySelectorAll("img");
        return ((inPage ?? node.imgs)?.length ?? 0) === count;
    }"""
    editor.page.wait_for_function(shown, arg=["PreviewImage", 4])
    assert editor.page.evaluate(shown, ["Step1XSavePhoto", 0])
    editor.set("Step1XFinishDraft", pick=3)
    editor.run()
    editor.page.locator(".step1x-note", has_text="Finished draft 3").wait_for()
    editor.page.wait_for_function(shown, arg=["Step1XSavePhoto", 1])
    screenshot(editor.page, f"pick_a_draft_{editor.name}")
    assert editor.page.evaluate(shown, ["PreviewImage", 4])


def test_a_lora_shows_its_held_out_loss_and_opens_its_workflow_when_dropped(editor, server):
    open_small(editor, "train_lora")
    name = f"dropped_{editor.name}"
    editor.set("Step1XTrainLoRA", name=name, steps=2, rank=1, size=64, hold_out=0.5)
    editor.run()
    editor.page.locator(".step1x-note", has_text="than the base model's").wait_for()
    screenshot(editor.page, f"train_{editor.name}")
    lora = server.log.parent / "output" / "loras" / f"{name}.safetensors"
    editor.page.evaluate("async () => { await app.refreshComboInNodes(); }")
    drop = "async ([bytes, name]) => { await app.handleFile(new File([new Uint8Array(bytes)], name)); }"
    editor.page.evaluate(drop, [list(lora.read_bytes()), lora.name])
    assert lora.name in [each["inputs"].get("lora_name") for each in editor.graph().values()]
    editor.set("Step1XEditImage", steps=2)
    editor.run()
    lora.unlink()


def test_an_error_shows_on_the_node_that_can_mend_it(editor):
    open_small(editor, "miniature")
    editor.page.evaluate(
        """() => {
            const loader = app.graph.add(LiteGraph.createNode("Step1XLoadVAE"));
            loader.pos = [30, 500];
            loader.widgets[0].value = "ae.safetensors";
            loader.connect(0, app.graph.findNodesByType("Step1XEditImage")[0], "vae");
        }"""
    )
    editor.run(ending="The mini test model needs its own VAE")
    editor.page.locator(".step1x-error", has_text="Choose mini in Step1X Load VAE.").wait_for()
    screenshot(editor.page, f"error_{editor.name}")
    showing = "() => app.graph._nodes.filter((n) => n.widgets?.some((w) => w.element?.querySelector('.step1x-error')))"
    assert editor.page.evaluate(f"{showing}.map((node) => node.type)") == ["Step1XLoadVAE"]
    editor.set("Step1XLoadVAE", vae_name="mini")
    editor.run()
    editor.page.locator(".step1x-error").wait_for(state="detached")


def test_cards_examples_and_templates_follow_the_language(server, browser, endpoint):
    editor = Editor(browser, server, True, "zh")
    open_small(editor, "best_of_four")
    editor.page.locator(".step1x-picker").select_option("去掉路灯。")
    editor.set("Step1XEncode", instruction="变成夜晚")
    editor.run()
    editor.page.locator(".step1x-title", has_text="次尝试最佳").wait_for()
    screenshot(editor.page, "best_of_four_zh")
    panels = editor.page.locator(".step1x-examples .step1x-footer, .step1x-title, .step1x-label").all_text_contents()
    titles = editor.page.evaluate("() => app.graph.groups.map((group) => group.title)")
    hints = editor.page.evaluate(
        "() => app.graph.findNodesByType('Step1XEncode')[0].widgets.map((w) => w.element?.placeholder)"
    )
    assert len(hints := list(filter(None, hints))) == 3
    assert not [text for text in panels + titles + hints if re.search("[A-Za-z]", text)]
    editor.page.get_by_text("经你同意后才下载").first.wait_for(state="attached")
    editor.page.close()
    assert editor.errors == []


@pytest.fixture
def chinese(server, browser):
    editor = Editor(browser, server, False, "zh")
    yield editor
    editor.page.close()
    assert editor.errors == []


def test_an_error_and_the_warning_before_it_reach_a_reopened_page_in_chinese(chinese, endpoint):
    asked, released = threading.Event(), threading.Event()
    endpoint.answer = lambda call: (asked.set(), released.wait(120), rating(5, 5) if call.kind == "sc" else Raw(401))[
        -1
    ]
    (home_folder() / "judges.yaml").write_text(endpoint.settings(concurrency=1))
    (in_the_way := home_folder() / "replies").touch()

    def finish():
        released.set()
        while chinese.server.request("GET", "/prompt").json()["exec_info"]["queue_remaining"]:
            time.sleep(0.1)

    try:
        open_small(chinese, "score")
        chinese.queue()
        assert asked.wait(60)
        chinese.reopen(finish)
    finally:
        in_the_way.unlink()
    chinese.page.locator(".step1x-error", has_text="拒绝了该密钥").wait_for()
    chinese.page.locator(".step1x-notes .step1x-alert", has_text="无法把回答缓存到").wait_for()
    screenshot(chinese.page, "error_zh")


def test_refusals_and_errors_out_of_sight_are_toasts_in_chinese(chinese, endpoint):
    page, toasts = chinese.page, chinese.toasts("error")
    open_small(chinese, "miniature")
    chinese.set("Step1XEditImage", instruction=" ")
    chinese.queue()
    toasts.filter(has_text="指令是空的").wait_for()
    screenshot(page, "refused_zh")
    chinese.close_toasts()

    endpoint.answer_with(Raw(401))
    open_small(chinese, "score")
    chinese.run(ending="The judge 'loopback' refused the key")
    page.locator(".step1x-error", has_text="拒绝了该密钥").wait_for()
    assert toasts.count() == 0

    chinese.command("Comfy.ToggleLinear")
    chinese.run(ending="The judge")
    toasts.filter(has_text="拒绝了该密钥").wait_for()
    screenshot(page, "app_error_zh")
    chinese.close_toasts()

    chinese.command("Comfy.ToggleLinear")
    page.evaluate("() => { app.graph.convertToSubgraph(new Set(app.graph.findNodesByType('Step1XScore'))); }")
    chinese.run(ending="The judge")
    toasts.filter(has_text="拒绝了该密钥").wait_for()
    assert toasts.count() == 1


def test_every_label_is_in_use_and_has_the_same_values_in_both_languages(editor):
    address = "(await app.api.getExtensions()).find((name) => name.endsWith('/labels.js'))"
    labels = editor.page.evaluate(f"async () => (await import({address})).LABELS")
    scripts = "".join(file.read_text(encoding="utf-8") for file in PACK.glob("js/**/*.js") if file.name != "labels.js")
    assert {*re.findall(r'say\("(\w+)"', scripts)} <= labels.keys()
    assert {re.sub("(Tool|Hint)$", "", key) for key in labels} <= {*re.findall(r"\w+", scripts)}
    for key, texts in labels.items():
        english, translated = ({*re.findall(r"{\w+}", texts[language])} for language in ("en", "zh"))
        assert english == translated, key
