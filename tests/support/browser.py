"""ComfyUI's editor in headless Chromium."""

import json
import os
import shutil
from contextlib import contextmanager
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright

from step1x_edit.engine.imaging.files import to_png
from step1x_edit.workbench.client.install import PACK
from support.photos import photo

SMALL_PHOTO = photo("coffee", (192, 128))
_NAMES = ("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome", "chrome")
_QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-gpu"]
_ONLY_LOOPBACK = ["--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
_NO_BLUR = """
const sheet = new CSSStyleSheet();
sheet.replaceSync("* { backdrop-filter: none !important; filter: none !important; }");
document.adoptedStyleSheets = [sheet];
"""


@contextmanager
def chromium():
    program = os.environ.get("STEP1X_CHROMIUM") or next(filter(None, map(shutil.which, _NAMES)), None)
    if program is None:
        pytest.skip("Chromium is not on PATH, and STEP1X_CHROMIUM does not name it")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program, args=[*_QUIET, *_ONLY_LOOPBACK])
        yield browser
        browser.close()


def screenshot(page, name, **options):
    if folder := os.environ.get("STEP1X_SCREENSHOTS"):
        page.wait_for_timeout(1000)
        page.screenshot(path=Path(folder, f"{name}.png"), **options)


class Editor:
    def __init__(self, browser, server, vue_nodes, locale="en"):
        settings = {
            "Comfy.TutorialCompleted": True,
            "Comfy.VueNodes.Enabled": vue_nodes,
            "Comfy.Locale": locale,
            "Comfy.Appearance.DisableAnimations": True,  # without a GPU, drawing takes most of the tests' time
            "LiteGraph.Canvas.MaximumFps": 10,
            "Comfy.Minimap.Visible": False,
            "Comfy.OnboardingCoachmarks.Seen": ["appMode", "firstRun"],
        }
        server.request("POST", "/api/settings", json=settings)
        self.server, self.url, self.errors = server, server.url, []
        self._open_page(browser.new_context(), {"width": 1800, "height": 1200})

    def _open_page(self, context, size):
        self.page = context.new_page()
        self.page.set_viewport_size(size)
        self.page.add_init_script(_NO_BLUR)
        self.page.on("pageerror", lambda error: self.errors.append(str(error)))
        self.reload()

    def reload(self):
        self.page.set_default_timeout(120_000)
        self.page.goto(self.url)
        self.page.wait_for_function("() => !!(window.app?.vueAppReady && LiteGraph.registered_node_types.Step1XScore)")
        self.page.wait_for_function("() => !!app.extensionManager.workflow.activeWorkflow")
        self.page.set_default_timeout(30_000)

    def command(self, name):
        self.page.evaluate("async (name) => { await app.extensionManager.command.execute(name); }", name)

    def boxes(self):
        """Each node's type and its left, top, right and bottom, as drawn."""
        self.page.wait_for_timeout(500)  # for pictures, which resize their nodes
        return self.page.evaluate(
            """() => app.graph._nodes.map((node) => {
                const element = document.querySelector(`.lg-node[data-node-id="${node.id}"]`);
                if (!element !== !LiteGraph.vueNodesMode) throw new Error(`${node.type} is not drawn`);
                const [x, y, width, height] = node.getBounding();
                const box = element?.getBoundingClientRect() ?? new DOMRect(x, y, width, height);
                return [node.type, [box.left, box.top, box.right, box.bottom]];
            })"""
        )

    def open(self, text):
        self.page.evaluate("async (text) => { await app.loadGraphData(JSON.parse(text)); }", text)

    def set(self, kind, **values):
        self.page.evaluate(
            """([kind, values]) => {
                for (const node of app.graph._nodes.filter((node) => node.type === kind))
                    for (const widget of node.widgets.filter((widget) => widget.name in values))
                        widget.value = values[widget.name];
            }""",
            [kind, values],
        )

    def load_small_photo(self):
        """In place of the workflow's own, because restoring the result takes most of a small edit's time."""
        name = self.server.upload(to_png(SMALL_PHOTO))
        for kind in ("LoadImage", "Step1XLoadPhoto"):
            self.set(kind, image=name)

    def open_photo(self, file, press=None):
        with self.page.expect_file_chooser() as chooser:
            (press or self.press)("Open a photo")
        with self.page.expect_response(lambda answer: "step1x_edit/photo" in answer.url):
            chooser.value.set_files(file)

    def press(self, label):
        self.page.get_by_role("button", name=label).last.click()

    def paint_mask(self, size, x=880):
        """In the mask editor, which is opening and must show an image of this size."""
        page, dialog = self.page, self.page.get_by_role("dialog")
        dialog.get_by_text("{}x{}".format(*size)).wait_for()
        painted = """() => {
            const mask = document.querySelectorAll("[role=dialog] canvas")[2];
            return mask.getContext("2d").getImageData(0, 0, mask.width, mask.height).data.some(Boolean);
        }"""
        for _ in range(20):  # on a busy machine, the dialog appears before it takes strokes
            page.mouse.move(x, 600)
            page.mouse.down()
            page.mouse.move(x + 60, 640, steps=4)
            page.mouse.up()
            page.wait_for_timeout(300)
            if page.evaluate(painted):
                break
        dialog.get_by_role("button", name="Save").click()
        dialog.wait_for(state="hidden")
        page.wait_for_function("async () => JSON.stringify((await app.graphToPrompt()).output).includes('clipspace')")

    def complaints(self):
        """Whatever shows that something is wrong: ComfyUI's error overlay, red nodes, toasts and script errors."""
        shown = self.page.get_by_test_id("error-overlay").or_(self.toasts("warn")).or_(self.toasts("error"))
        red = self.page.evaluate("() => app.graph._nodes.filter((node) => node.has_errors).map((node) => node.type)")
        return [*shown.all_text_contents(), *red, *self.errors]

    def toasts(self, kind=""):
        """Newer editors have a toast component of their own."""
        return self.page.locator(f".p-toast-message[class*='message-{kind}'], [data-toast-kind{kind and f'^={kind}'}]")

    def close_toasts(self):
        buttons = self.page.locator(".p-toast-close-button, [data-testid=toast-close]")
        buttons.evaluate_all("(buttons) => buttons.forEach((each) => each.click())")
        self.toasts().first.wait_for(state="detached")

    def tab_name(self):
        return self.page.evaluate("() => app.extensionManager.workflow.activeWorkflow.filename")

    def go_to_tab(self, name):
        self.page.locator(".workflow-tab").get_by_text(name, exact=True).click()
        self.page.wait_for_function(
            "(name) => app.extensionManager.workflow.activeWorkflow.filename === name", arg=name
        )

    def queue(self):
        self.page.evaluate("async () => { await app.queuePrompt(0); }")

    def reopen(self, meanwhile=lambda: None):
        """Closes the page, and opens another in the same browser."""
        context, size = self.page.context, self.page.viewport_size
        self.page.wait_for_timeout(1000)  # ComfyUI stores its open workflows with a delay
        self.page.close()
        meanwhile()
        self._open_page(context, size)

    def graph(self):
        return json.loads(self.page.evaluate("async () => JSON.stringify((await app.graphToPrompt()).output)"))

    def saved(self):
        return self.page.evaluate("() => JSON.stringify(app.graph.serialize())")

    def run(self, ending="done"):
        ended = self.page.evaluate(
            """async () => {
                const ended = new Promise((resolve) => {
                    for (const kind of ["execution_success", "execution_error"])
                        app.api.addEventListener(kind, ({ detail }) => resolve(detail.exception_message ?? "done"));
                    setTimeout(() => resolve("no answer: " + JSON.stringify(app.lastNodeErrors)), 120000);
                });
                await app.queuePrompt(0);
                return Object.keys(app.lastNodeErrors ?? {}).length ? JSON.stringify(app.lastNodeErrors) : ended;
            }"""
        )
        assert ended.startswith(ending), ended


def open_small(editor, name):
    """Opens a template with the miniature, the test's judge and a small photo."""
    workflow = json.loads((PACK / "workflows" / f"step1x_{name}.json").read_bytes())
    for node in workflow["nodes"]:
        if node["type"] in ("Step1XLoadRelease", "Step1XLoadJudge"):
            node["widgets_values"][0] = "loopback" if "Judge" in node["type"] else "mini"
    editor.page.evaluate("async () => { await app.refreshComboInNodes(); }")
    editor.open(json.dumps(workflow))
    editor.load_small_photo()
    for kind in ("EditImage", "Encode", "Sampler", "BestOf", "Score", "Reflect", "Draft", "Retouch"):
        editor.set(f"Step1X{kind}", size=128, steps=2, cfg=1, rubric="builtin")
