"""The pack in ComfyUI's editor, as it is after a clone into custom_nodes: templates, saving, help and Chinese."""

import json
import re
from itertools import combinations

import pytest
from PIL import ExifTags, Image, ImageOps
from playwright.sync_api import expect

from step1x_edit.workbench.client.install import PACK
from support import old_workflows
from support.browser import Editor, chromium, screenshot
from support.graphs import from_editor_format
from support.installing import User, copy_pack
from support.photos import photo, psnr
from support.redraw import identical
from support.stored import STORED

pytestmark = pytest.mark.sweep

FOLDER = "Step1X-Edit - 副本 (2)"
TEMPLATES = sorted(file.stem for file in PACK.glob("workflows/*.json"))
SOURCE = photo("coffee")


@pytest.fixture(scope="module")
def browser():
    with chromium() as running:
        yield running


@pytest.fixture(scope="module")
def user(browser, tmp_path_factory):
    """The browser starts first, so that without Chromium the tests are skipped before this slow set-up."""
    user = User(tmp_path_factory.mktemp("user"))
    user.browser = browser
    copy_pack(user.comfyui / "custom_nodes" / FOLDER)
    (user.comfyui / "input" / "example.png").unlink()
    with user.serving() as user.server:
        yield user


@pytest.fixture(scope="module", params=["canvas", "vue"])
def editor(request, user):
    editor = Editor(user.browser, user.server, request.param == "vue")
    editor.name = request.param
    yield editor
    editor.page.close()
    assert editor.errors == []


@pytest.fixture(scope="module")
def schemas(user):
    return user.server.request("GET", "/object_info").json()


def templates_of(editor):
    editor.command("Comfy.BrowseTemplates")
    dialog = editor.page.get_by_role("dialog")
    dialog.get_by_text(FOLDER).first.click()
    return dialog


def open_template(editor, name):
    templates_of(editor).get_by_text(name, exact=True).click()
    editor.page.wait_for_function(
        "(name) => app.extensionManager.workflow.activeWorkflow.filename.startsWith(name)", arg=name
    )
    editor.page.get_by_role("dialog").wait_for(state="hidden")


def test_only_the_packs_web_files_are_served(user):
    scripts = [path for path in user.server.request("GET", "/extensions").json() if "Step1X" in path]
    assert len(scripts) == len([*PACK.glob("js/**/*.js")])
    assert all("javascript" in user.server.request("GET", path).headers["Content-Type"] for path in scripts)
    for path in (f"{FOLDER}/..%2Fpyproject.toml", f"{FOLDER}/docs", f"{FOLDER}/missing.js", "another pack/dom.js"):
        assert user.server.request("GET", f"/extensions/{path}").status_code == 404


@pytest.mark.parametrize("editor", ["canvas"], indirect=True)  # the dialog is the same for both
def test_every_template_has_a_thumbnail(editor):
    dialog = templates_of(editor)
    for name in TEMPLATES:
        dialog.get_by_text(name, exact=True).evaluate("(title) => title.scrollIntoView({ block: 'end' })")
        editor.page.wait_for_function(
            """(name) => document.querySelector(`img[alt="${name}"]`)?.naturalWidth""", arg=name
        )
    dialog.get_by_role("button", name="Close").click()


@pytest.mark.parametrize("name", [name for name in TEMPLATES if not name.endswith(".app")])
def test_a_template_queues_what_its_file_says_with_no_error_or_overlap(editor, schemas, name):
    path = PACK / "workflows" / f"{name}.json"
    editor.open(text := path.read_text(encoding="utf-8"))
    wanted = from_editor_format(path, schemas)
    assert {key: node["inputs"] for key, node in editor.graph().items()} == {k: n["inputs"] for k, n in wanted.items()}
    boxes = editor.boxes()
    screenshot(editor.page, f"{name}_{editor.name}")
    assert editor.page.evaluate("() => app.graph._nodes.every((node) => node.type in LiteGraph.registered_node_types)")
    lacking = [node["type"] for node in json.loads(text)["nodes"] if "models" in node["properties"]]  # another editor's
    assert len(editor.complaints()) == len(lacking) + bool(lacking)
    assert not lacking or editor.complaints()[0].startswith(f"{len(lacking)} errors found")
    assert len(boxes) == len(json.loads(text)["nodes"])
    assert not [
        (a, b)
        for (a, first), (b, second) in combinations(boxes, 2)
        if all(first[axis] < second[axis + 2] and second[axis] < first[axis + 2] for axis in (0, 1))
    ]


def test_open_run_save_reload_and_run_again(editor, user):
    def result():
        return Image.open(max((user.comfyui / "output" / editor.name).glob("*.png")))

    open_template(editor, "step1x_miniature")
    editor.set("Step1XEditImage", instruction="invert the colours", size=192)
    editor.set("Step1XSavePhoto", subfolder=editor.name)
    queued = editor.graph()  # before the run, which gives the slider a value
    editor.run()
    first, page = result(), editor.page
    page.evaluate("() => { app.extensionManager.command.execute('Comfy.SaveWorkflowAs'); }")
    page.get_by_role("dialog").get_by_role("textbox").fill(f"mine_{editor.name}")
    with page.expect_response(
        lambda answer: f"mine_{editor.name}.json" in answer.url and answer.request.method == "POST"
    ):
        page.keyboard.press("Enter")
    page.evaluate("() => { localStorage.clear(); sessionStorage.clear(); }")
    user.server.request("POST", "/free", json={"unload_models": True, "free_memory": True})
    editor.reload()
    editor.command("Workspace.ToggleSidebarTab.workflows")
    page.get_by_role("treeitem", name=f"mine_{editor.name}").last.click()
    page.wait_for_function("() => app.extensionManager.workflow.activeWorkflow.filename.startsWith('mine_')")
    editor.command("Workspace.ToggleSidebarTab.workflows")
    assert editor.graph() == queued
    editor.run()
    assert result().filename != first.filename
    assert result().tobytes() == first.tobytes() and psnr(first, ImageOps.invert(SOURCE)) > 20


@pytest.mark.parametrize("stored", STORED, ids=lambda folder: folder.name)
@pytest.mark.parametrize("name", ["every_node", "miniature"])
def test_a_workflow_from_an_earlier_release_keeps_every_value(editor, stored, name):
    editor.open((stored / f"{name}.json").read_text(encoding="utf-8"))
    queued = editor.graph()
    for key, node in json.loads((stored / f"{name}.api.json").read_bytes()).items():
        assert node["inputs"].items() <= queued[key]["inputs"].items()


def test_the_blueprint_is_in_the_node_library_and_edits_a_masked_photo(editor, user, tmp_path):
    editor.open((PACK / "workflows" / "step1x_miniature.json").read_text(encoding="utf-8"))
    page = editor.page
    page.evaluate("() => [...app.graph._nodes].forEach((node) => app.graph.remove(node))")
    editor.command("Workspace.SearchBox.Toggle")
    page.get_by_role("dialog").get_by_role("combobox").fill("Image Edit (Step1X")
    page.get_by_role("option", name="Image Edit (Step1X-Edit)").first.click()
    page.wait_for_function("() => app.graph._nodes.some((node) => node.isSubgraphNode())")
    page.mouse.move(1000, 450, steps=3)
    page.evaluate("() => app.canvas.finalizeGhostPlacement(false)")
    page.evaluate(
        """() => {
            const node = app.graph._nodes.find((node) => node.isSubgraphNode());
            for (const [name, value] of [["release", "mini"], ["instruction", "invert the colours"]])
                node.widgets.find((widget) => widget.name === name).value = value;
        }"""
    )

    def choose(label):
        page.mouse.click(1000, 445, button="right")
        page.get_by_text(label, exact=True).locator("visible=true").last.click()

    (exif := Image.Exif())[ExifTags.Base.Orientation] = 8
    SOURCE.rotate(-90, expand=True).save(file := tmp_path / f"blueprint_{editor.name}.png", exif=exif)
    editor.open_photo(file, choose)
    choose("Paint a mask")
    editor.paint_mask(SOURCE.size)
    editor.run()
    screenshot(page, f"blueprint_{editor.name}")
    page.evaluate(
        "() => { const node = app.graph._nodes.find((n) => n.subgraph); app.canvas.openSubgraph(node.subgraph, node); }"
    )
    page.locator(".step1x-note:visible", has_text="inside the mask").wait_for()
    screenshot(page, f"blueprint_inside_{editor.name}")
    (saved,) = (user.comfyui / "output").glob(f"blueprint_{editor.name}*")
    assert 0.8 < identical(Image.open(saved), SOURCE).mean() < 0.999
    saved.unlink()


@pytest.mark.parametrize("name", old_workflows.SAVED)
def test_an_older_packs_workflow_is_replaced_with_its_settings_and_runs(editor, name):
    editor.open(json.dumps(old_workflows.saved(name)))
    editor.page.get_by_test_id("error-overlay").get_by_role("button", name=re.compile("details|errors", re.I)).click()
    editor.page.get_by_role("button", name="Replace All").click()
    editor.set("Step1XOldAllInOne", model_name="mini")  # one of the old nodes has no input for it
    editor.load_small_photo()
    (inputs,) = (node["inputs"] for node in editor.graph().values() if "instruction" in node["inputs"])
    assert old_workflows.SETTINGS.items() <= inputs.items()
    expect(editor.page.get_by_role("textbox", name="instruction")).to_have_value(inputs["instruction"])
    editor.run()
    editor.page.locator(".step1x-note:visible", has_text="Kept the whole edit").wait_for()
    screenshot(editor.page, f"old_{name}_{editor.name}")


@pytest.mark.parametrize(
    ("locale", "title", "meaning"), [("zh", "Step1X 采样器", "种子"), ("fr", "Step1X Sampler", "same seed")]
)
def test_names_tooltips_and_help_are_in_chinese_or_else_english(user, locale, title, meaning):
    editor = Editor(user.browser, user.server, True, locale)
    editor.open((PACK / "workflows" / "step1x_edit_four_nodes.json").read_text(encoding="utf-8"))
    page, sampler = editor.page, editor.page.locator("[data-node-id]", has_text=title)
    sampler.get_by_text(title).click()
    page.locator(".selection-toolbox button:has([class*=info])").click()
    page.get_by_role("listitem").filter(has_text=meaning).first.wait_for()
    screenshot(page, f"help_{locale}")
    sampler.get_by_role("spinbutton").first.hover(force=True)
    page.get_by_role("tooltip").get_by_text(meaning).wait_for()
    page.close()
    assert editor.errors == []
