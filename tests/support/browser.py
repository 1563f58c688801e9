"""ComfyUI's editor in headless Chromium."""

import json
import os
import shutil
from contextlib import contextmanager
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright

from step1x_edit.engine.imaging.files import to_png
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
        }
        server.request("POST", "/api/settings", json=settings)
        self.page, self.errors = browser.new_page(viewport={"width": 1800, "height": 1200}), []
        self.page.add_init_script(_NO_BLUR)
        self.page.on("pageerror", lambda error: self.errors.append(str(error)))
        self.server, self.url = server, server.url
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
        self.set("LoadImage", image=self.server.upload(to_png(SMALL_PHOTO)))

    def press(self, kind, label):
        """Clicks a node's button, which on the canvas is only drawn."""
        if self.page.evaluate("() => LiteGraph.vueNodesMode"):
            return self.page.get_by_role("button", name=label).click()
        self.page.wait_for_timeout(500)
        point = self.page.evaluate(
            """([kind, label]) => {
                const node = app.graph._nodes.find((node) => node.type === kind);
                const { y } = node.widgets.find((widget) => widget.name === label);
                return app.canvasPosToClientPos([node.pos[0] + node.size[0] / 2, node.pos[1] + y + 10]);
            }""",
            [kind, label],
        )
        return self.page.mouse.click(*point)

    def complaints(self):
        """Whatever shows that something is wrong: ComfyUI's error overlay, red nodes, toasts and script errors."""
        shown = self.page.locator("[data-testid=error-overlay], .p-toast-message-warn, .p-toast-message-error")
        red = self.page.evaluate("() => app.graph._nodes.filter((node) => node.has_errors).map((node) => node.type)")
        return [*shown.all_text_contents(), *red, *self.errors]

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
