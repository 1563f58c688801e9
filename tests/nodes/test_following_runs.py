"""What the editor shows of a run: in its own tab, while it goes on, after it fails, and in a reopened page."""

import threading
import time

import pytest
from playwright.sync_api import expect

from support.browser import Editor, chromium, open_small, screenshot
from support.judges import Raw, likes_bright

pytestmark = pytest.mark.sweep

expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    with chromium() as running:
        yield running


@pytest.fixture(scope="module")
def editor(server, browser):
    editor = Editor(browser, server, vue_nodes=False)
    yield editor
    editor.page.close()
    assert editor.errors == []


class Held:
    """A judge that answers at once, until `when` is true of a call. Then it waits to be released."""

    def __init__(self, endpoint, when=lambda call: True, answer=likes_bright):
        self.asked, self.released = threading.Event(), threading.Event()
        endpoint.answer = lambda call: (when(call) and (self.asked.set(), self.released.wait(120)), answer(call))[-1]


def until_idle(server):
    while server.request("GET", "/prompt").json()["exec_info"]["queue_remaining"]:
        time.sleep(0.1)


def open_scoring(editor, endpoint):
    open_small(editor, "best_of_four")
    editor.set("Step1XEncode", instruction="make it sepia")
    editor.set("Step1XSampler", seed=endpoint.server_port, tries=2)


def test_two_tabs_with_one_graph_id_keep_their_own_cards(editor, endpoint):
    held, entries = Held(endpoint), editor.page.locator(".step1x-entry")
    open_scoring(editor, endpoint)
    first = editor.tab_name()
    editor.queue()
    assert held.asked.wait(60)
    editor.open(editor.saved())  # with the same graph id, as when an export or a result's PNG is dropped
    second = editor.tab_name()
    assert second != first
    held.released.set()
    editor.set("Step1XSampler", tries=3)
    until_idle(editor.server)
    editor.page.wait_for_timeout(500)
    assert entries.count() == editor.page.locator(".step1x-note, .step1x-stage img:visible").count() == 0
    editor.run()
    expect(entries).to_have_count(3)
    for name, count in ((first, 2), (second, 3)):
        editor.go_to_tab(name)
        expect(entries).to_have_count(count)


def test_a_file_that_comfyui_loads_into_the_same_tab_does_not_inherit_the_card(editor, endpoint):
    drop = "async (text) => { await app.handleFile(new File([text], 'flow.json', { type: 'application/json' })); }"
    open_scoring(editor, endpoint)
    editor.page.evaluate(drop, editor.saved())
    editor.run()
    saved, badge = editor.saved(), editor.page.locator(".step1x-badge")
    expect(badge).to_be_visible()
    editor.page.evaluate(drop, saved.replace("make it sepia", "make it night"))
    expect(editor.page.get_by_role("textbox", name="instruction").first).to_have_value("make it night")
    expect(badge).to_be_hidden()


@pytest.mark.parametrize("ending", ["fails", "cancelled", "refused"])
def test_a_card_is_marked_as_old_when_the_next_run_does_not_replace_it(editor, endpoint, ending):
    page = editor.page
    open_scoring(editor, endpoint)
    editor.run()
    expect(page.locator(".step1x-badge")).to_be_visible()
    held = Held(endpoint, answer=likes_bright if ending == "cancelled" else lambda call: Raw(401))
    editor.set("Step1XEncode", instruction="make it night")
    if ending == "refused":
        editor.set("Step1XLoadJudge", judge_name="gone")
    editor.queue()
    if ending == "cancelled":
        assert held.asked.wait(60)
        editor.server.request("POST", "/interrupt")
    held.released.set()
    until_idle(editor.server)
    expect(page.get_by_text("From an earlier run")).to_have_count(2)  # the card and the slider
    expect(page.locator(".step1x-badge")).to_be_hidden()
    screenshot(page, f"old_card_{ending}")
    editor.reload()  # which closes ComfyUI's error dialogs


@pytest.mark.parametrize("how", ["reloaded", "reopened", "reopened afterwards"])
def test_notes_reasons_and_the_slider_reach_a_page_that_was_away(editor, endpoint, how):
    held = Held(endpoint)
    open_scoring(editor, endpoint)
    editor.queue()
    assert held.asked.wait(60)
    if how == "reloaded":
        editor.page.wait_for_timeout(1000)
        editor.reload()
    else:
        editor.reopen(lambda: "afterwards" in how and (held.released.set(), until_idle(editor.server)))
    expect(editor.page.locator(".step1x-note", has_text="Kept the whole edit").first).to_be_attached()
    if how != "reopened afterwards":
        expect(editor.page.get_by_role("button", name="Cancel current run")).to_be_enabled()
    screenshot(editor.page, how)
    held.released.set()
    expect(editor.page.locator(".step1x-entry")).to_have_count(2)
    expect(editor.page.locator(".step1x-line", has_text="Consistency").first).to_be_attached()
    editor.page.wait_for_function("() => document.querySelector('.step1x-after img').naturalWidth === 192")
    assert editor.page.get_by_text("From an earlier run").count() == 0


def test_reflection_shows_each_round_as_it_ends_and_the_best_in_view(editor, endpoint):
    def answer(call):
        return "<#Think> More. <#Reflection> make it brighter" if call.kind == "decide" else likes_bright(call)

    held = Held(endpoint, lambda call: sum(each.kind == "sc" for each in endpoint.calls) == 2, answer)
    open_small(editor, "think_and_reflect")
    editor.page.evaluate(
        """() => {
            const [node] = app.graph.findNodesByType("Step1XReflect");
            app.graph.add(LiteGraph.createNode("Step1XLoadJudge")).connect(0, node, "judge");
            node.setSize([node.size[0], 0]);
            node.expandToFitContent();
        }"""
    )
    editor.set("Step1XLoadJudge", judge_name="loopback")
    editor.set("Step1XReflect", instruction="make it brighter", think=False, seed=endpoint.server_port)
    editor.queue()
    assert held.asked.wait(60)
    card = editor.page.locator(".step1x-card")
    expect(card.locator(".step1x-title")).to_have_text(["Round 1, from the source: refinebest"])
    expect(card).to_contain_text("Still running")
    screenshot(editor.page, "reflecting")
    held.released.set()
    expect(card.locator(".step1x-title")).to_have_count(3)
    expect(card.locator(".step1x-best .step1x-title")).to_contain_text("Round 3")
    expect(card.locator(".step1x-best .step1x-title")).to_be_in_viewport()
    screenshot(editor.page, "reflected")


def test_a_trainings_notes_reach_a_reopened_page(editor):
    open_small(editor, "train_lora")
    editor.set("Step1XTrainLoRA", name="followed", steps=5000, rank=1, size=64, hold_out=0.5, save_every=5)
    editor.queue()
    try:
        expect(editor.page.locator(".step1x-note", has_text="best step so far")).to_be_attached(timeout=90_000)
        editor.reopen()
        expect(note := editor.page.locator(".step1x-note", has_text="best step so far")).to_be_attached()
        expect(note).not_to_have_text(note.text_content())
        screenshot(editor.page, "training_reopened")
    finally:
        editor.server.request("POST", "/interrupt")
        until_idle(editor.server)
