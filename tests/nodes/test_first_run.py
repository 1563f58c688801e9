"""From empty folders to a saved edit in the browser, with a hub on loopback."""

import hashlib
import importlib.metadata
import io
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest
import safetensors.torch
import torch
from PIL import Image

from step1x_edit.engine.common.errors import Step1XError
from step1x_edit.engine.common.options import CLIP_MODEL
from step1x_edit.engine.hub import texts
from step1x_edit.engine.hub.catalogue import JUDGES, METRIC_MODELS, SAM3
from step1x_edit.workbench.client.graphs import node
from step1x_edit.workbench.client.install import PACK, home_folder
from support import parity
from support.browser import Editor, chromium, screenshot
from support.hub import DROP, running_hub
from support.installing import User, copy_pack
from support.judges import scoring_graph

pytestmark = pytest.mark.sweep

PREAMBLE = parity.preamble("v1.1")
SOURCE = f"PREFIX = {PREAMBLE!r}".encode()
# The publisher's prompts may not be in this project, so this node pack makes ours expect a stand-in for them.
STAND_IN = f"""
import sys
from server import PromptServer

NODE_CLASS_MAPPINGS = {{}}

def expect_stand_in(request):
    (texts,) = [module for name, module in sys.modules.items() if name.endswith(".engine.hub.texts")]
    for text in (texts.PREAMBLE_V1, texts.TEXT_TO_IMAGE_NEGATIVE):
        object.__setattr__(text, "sha256", {hashlib.sha256(PREAMBLE.encode()).hexdigest()!r})
        object.__setattr__(text.source, "sha256", {hashlib.sha256(SOURCE).hexdigest()!r})
    return request

PromptServer.instance.add_on_prompt_handler(expect_stand_in)
"""


@pytest.fixture(scope="module")
def installed(models, tmp_path_factory):
    with chromium() as browser, running_hub() as hub:
        hub.publish_releases(models)
        for source in (texts.PREAMBLE_V1.source, texts.TEXT_TO_IMAGE_NEGATIVE.source):
            hub.plain[f"/{source.repository}/{source.commit}/{source.path}"] = SOURCE
        user = User(tmp_path_factory.mktemp("user"))
        user.browser, user.hub = browser, hub
        user.environment |= {"HF_ENDPOINT": hub.url, texts.MIRROR_VARIABLE: hub.url, "HF_HUB_OFFLINE": "0"}
        user.environment["STEP1X_HOME"] = str(home_folder())
        copy_pack(user.comfyui / "custom_nodes" / "step1x-edit")
        (user.comfyui / "custom_nodes" / "stand_in.py").write_text(STAND_IN)
        (user.comfyui / "input" / "example.png").unlink()
        with user.serving() as user.server:
            yield user


@pytest.fixture
def user(installed):
    for name in ("models", "output"):
        shutil.rmtree(installed.comfyui / name)
        (installed.comfyui / name).mkdir()
    installed.server.request("POST", "/free", json={"unload_models": True, "free_memory": True})
    installed.hub.sent, installed.hub.stalls_after, installed.hub.cut_after = 0, None, None
    installed.hub.fault = lambda request: None
    installed.hub.released.clear()
    return installed


def opened(user, name, vue_nodes=False, locale="en", **release):
    editor = Editor(user.browser, user.server, vue_nodes, locale)
    editor.open((PACK / "workflows" / f"step1x_{name}.json").read_text(encoding="utf-8"))
    editor.set("Step1XLoadRelease", **release)
    editor.set("Step1XEditImage", size=96, steps=2, restore="whole")  # the small weights draw noise
    return listening(editor)


def listening(editor):
    editor.page.evaluate(
        """() => {
            window.endings = [];
            for (const kind of ["success", "error", "interrupted"])
                app.api.addEventListener(`execution_${kind}`, (e) => endings.push(e.detail.exception_message ?? kind));
        }"""
    )
    return editor


def ending(editor):
    editor.page.wait_for_function("() => endings.length", timeout=120_000)
    return editor.page.evaluate("() => endings.shift()")


def wait_for_the_queue(user, page):
    while user.server.request("GET", "/prompt").json()["exec_info"]["queue_remaining"]:
        page.wait_for_timeout(200)


def agreeing(user, answer="yes"):
    """A listener for a script's run. It keeps the questions in its `asked`."""

    def listen(event, data):
        if event == "step1x.question":
            listen.asked[data["token"]] = data["title"]
            user.server.request("POST", "/step1x_edit/answer", params={"token": data["token"], "answer": answer})

    listen.asked = {}
    return listen


def weights(user):
    return sorted(file.name for file in (user.comfyui / "models").rglob("*.safetensors"))


def assert_saved_without_complaint(editor, user):
    assert ending(editor) == "success"
    (saved,) = (user.comfyui / "output").glob("*.png")
    assert Image.open(saved).size == (600, 400) and editor.complaints() == []


def test_one_run_and_one_agreement_give_a_saved_edit(user):
    editor = opened(user, "edit_v1_1")
    page, question = editor.page, editor.page.locator(".step1x-question")
    assert editor.complaints() == []
    page.get_by_test_id("queue-button").click()
    question.get_by_text(str(user.comfyui / "models" / "diffusion_models")).wait_for()
    screenshot(page, "question")
    assert user.hub.sent == 0 and editor.complaints() == []
    question.get_by_role("button", name="Download").click()
    assert_saved_without_complaint(editor, user)
    assert weights(user) == ["qwen_2.5_vl_7b.safetensors", "step1x-edit-v1p1-official.safetensors", "vae.safetensors"]
    page.close()


def test_in_8_bits_after_a_refusal_and_a_cancel_on_a_stalled_connection(user):
    editor = opened(user, "edit_v1_1", True, "zh", precision="int8")
    page, question, run = (
        editor.page,
        editor.page.locator(".step1x-question"),
        editor.page.get_by_test_id("queue-button"),
    )
    run.click()
    question.get_by_text("边下载边转换").wait_for()
    page.keyboard.press("Enter")
    assert ending(editor) == "success" and user.hub.sent == 0

    user.hub.stalls_after = 2**20
    run.click()
    question.wait_for()
    screenshot(page, "question_zh")
    question.get_by_role("button", name="下载 ").last.click()
    page.locator(".step1x-figures", has_text="B/s · 剩余").wait_for()
    screenshot(page, "downloading_zh")
    page.locator(".step1x-download").get_by_role("button").click()
    assert ending(editor) == "interrupted" and not user.hub.released.is_set() and weights(user) == []

    user.hub.released.set()
    run.click()
    question.get_by_role("button", name="下载 ").last.click()
    assert_saved_without_complaint(editor, user)
    assert weights(user)[:2] == ["qwen_2.5_vl_7b_fp8_scaled.safetensors", "step1x-edit-v1p1-official-int8.safetensors"]
    assert page.locator(".step1x-download").count() == 0
    page.close()


def test_a_first_run_survives_outages_of_the_hub_and_closed_tabs(user):
    hub, editor = user.hub, opened(user, "edit_v1_1")
    hub.fault = lambda request: DROP
    editor.page.get_by_test_id("queue-button").click()
    editor.page.locator(".step1x-download", has_text="There is no connection to 127.0.0.1. Trying again").wait_for()

    editor.reopen(lambda: setattr(hub, "fault", lambda request: None))  # the question comes up while no page is open
    editor.page.locator(".step1x-question").wait_for()
    hub.cut_after, hub.fault = 2**20, lambda request: DROP if hub.sent else None
    editor.page.locator(".step1x-question").get_by_role("button", name="Download").click()
    editor.page.locator(".step1x-download", has_text="no connection").wait_for()

    editor.reopen()
    panel = editor.page.locator(".step1x-download", has_text="The download keeps trying for")
    panel.get_by_text("1.0 MB / ").wait_for()
    screenshot(editor.page, "waiting")
    hub.cut_after, hub.fault = None, lambda request: None
    wait_for_the_queue(user, editor.page)
    editor.page.locator(".step1x-download").wait_for(state="detached")
    (saved,) = (user.comfyui / "output").glob("*.png")
    assert Image.open(saved).size == (600, 400) and len(weights(user)) == 3 and editor.errors == []
    editor.page.wait_for_function("() => document.querySelector('.step1x-after img').naturalWidth === 600")
    editor.page.get_by_role("slider", name="Before and after").press("ArrowLeft")
    assert editor.page.get_by_role("slider", name="Before and after").get_attribute("aria-valuenow") == "45"
    screenshot(editor.page, "first_run_slider")
    editor.page.close()


def test_not_now_is_asked_once_for_a_queue_and_is_no_failure_and_a_new_tab_can_cancel(user):
    editor = opened(user, "edit_v1_1")
    page, question = editor.page, editor.page.locator(".step1x-question")
    page.evaluate("async () => { await app.queuePrompt(0, 3); }")
    question.get_by_role("button", name="Not now").click()
    assert [ending(editor) for _ in range(3)] == ["success"] * 3
    page.locator(".step1x-notes", has_text="Nothing was downloaded.").wait_for()
    screenshot(page, "not_now")
    assert question.count() == 0 and user.hub.sent == 0 and editor.complaints() == []

    user.hub.fault = lambda request: (429, {"Retry-After": "300"}) if "/resolve/" in request.path else None
    page.get_by_test_id("queue-button").click()
    question.get_by_role("button", name="Download").click()
    page.locator(".step1x-download").wait_for()
    page.close()
    page = Editor(user.browser, user.server, False).page
    page.locator(".step1x-download", has_text="HTTP 429. Trying again in").get_by_role("button").click()
    page.locator(".step1x-download").wait_for(state="detached")
    wait_for_the_queue(user, page)
    assert weights(user) == []
    page.close()


@pytest.fixture
def with_chardet(user):
    """The other tests run on a bare clone, which cannot read judges.yaml."""
    packages, files = next(user.bin.parent.glob("[Ll]ib/**/site-packages")), importlib.metadata.files("chardet")
    links = {packages / file.parts[0]: file.dist.locate_file(file.parts[0]) for file in files if file.parts[0] != ".."}
    for link, target in links.items():
        link.symlink_to(target)
    yield
    for link in links:
        link.unlink()


def test_many_calls_to_a_judge_are_asked_about_in_the_editor(user, with_chardet, endpoint):
    editor = listening(Editor(user.browser, user.server, False))
    queue = "(graph) => app.api.queuePrompt(0, { output: graph, workflow: {} })"
    editor.page.evaluate(queue, scoring_graph(user.server, 16, 16))
    question = editor.page.locator(".step1x-question", has_text="at least 64 calls")
    question.wait_for()
    screenshot(editor.page, "calls")
    running = user.server.request("GET", "/queue").json()["queue_running"]
    with ThreadPoolExecutor() as pool:  # a command, which agrees to its own calls, also hears this question
        other = {"image": node("EmptyImage", width=8, height=8, batch_size=1, color=0)}
        command = pool.submit(user.server.run, other | {"out": node("PreviewAny", source=["image", 0])}, None, True)
        editor.page.wait_for_timeout(2500)
        assert len(endpoint.calls) == 32 and user.server.request("GET", "/queue").json()["queue_running"] == running
        question.get_by_role("button", name="Allow up to 100").click()
        command.result()
    assert ending(editor) == "success" and len(endpoint.calls) == 64
    editor.page.close()


def test_a_preamble_that_could_not_be_fetched_at_first_leaves_no_warning_behind(user):
    faults = [(404, {})]
    user.hub.fault = lambda request: faults.pop() if faults and request.path.endswith(".py") else None
    graph = {"release": node("Step1XLoadRelease", release="v1.1", precision="auto")}
    graph["image"] = node("EmptyImage", width=64, height=64, batch_size=1, color=0)
    parts = {"model": ["release", 0], "clip": ["release", 1], "image": ["image", 0]}
    graph["encode"] = node("Step1XEncode", **parts, instruction="a", negative="", size=64)
    graph["output"] = node("PreviewAny", source=["encode", 0])
    for _ in range(2):
        assert "is missing" not in str(user.server.run(graph, agreeing(user)).outputs) and not faults


def test_unconnected_download_nodes_ask_and_one_refusal_covers_both(user):
    graph = {release: node("Step1XDownload", release=release) for release in ("v1.1", "v1.2")}
    graph["judge"] = node("Step1XDownloadJudge", judge_name=(name := "SmolVLM-256M-Instruct"))
    user.hub.repositories[JUDGES[name].model.repository] = {"config.json": b"{}", "model.safetensors": b"weights"}
    notes = user.server.run(graph, refuse := agreeing(user, "no")).notes
    assert len(refuse.asked) == 1 and user.hub.sent == 0 and ["skipped" in note for note in notes] == [True] * 3
    del graph["v1.2"]
    user.server.run(graph, agree := agreeing(user))
    assert sorted(agree.asked.values()) == [name, "v1.1"] and len(weights(user)) == 4


def test_measure_asks_before_it_downloads_clip(user, small_clip):
    files = {file.name: file.read_bytes() for file in small_clip.iterdir()}
    torch.save(safetensors.torch.load(files.pop("model.safetensors")), pickled := io.BytesIO())  # as OpenAI's is
    user.hub.repositories[CLIP_MODEL] = files | {"pytorch_model.bin": pickled.getvalue(), "tf_model.h5": b"unwanted"}
    name = METRIC_MODELS[CLIP_MODEL].name
    graph = {"image": node("EmptyImage", width=64, height=64, batch_size=1, color=0)}
    graph["measure"] = node("Step1XMeasure", source=["image", 0], edited=["image", 0], caption="a", clip_model=name)
    assert user.server.run(graph, agreeing(user, "no")).gathered("step1x_reports") == [] and user.hub.sent == 0
    (report,) = user.server.run(graph, agreeing(user)).gathered("step1x_reports")
    assert report["pictures"][0]["clip_i"] == pytest.approx(1)
    assert not (user.comfyui / "models" / "metrics" / name / "tf_model.h5").exists()


def test_the_app_form_has_its_controls_and_the_question_survives_a_reload(user):
    editor = opened(user, "edit.app", release="v1.0")
    page, form = editor.page, editor.page.get_by_test_id("linear-widgets")
    form.get_by_role("spinbutton").last.wait_for()
    assert form.get_by_role("spinbutton").count() == 2 and editor.complaints() == []
    page.get_by_test_id("linear-run-button").get_by_role("button", name="Run").click()
    page.locator(".step1x-question").wait_for()
    screenshot(page, "app")
    with page.expect_websocket():
        page.on("dialog", lambda dialog: dialog.accept())
        page.reload()
    page.locator(".step1x-question").get_by_role("button", name="Download").click(timeout=120_000)
    page.locator(".step1x-question").wait_for(state="detached")
    wait_for_the_queue(user, page)
    assert len(list((user.comfyui / "output").glob("*.png"))) == 1 and "step1x-edit-i1258.safetensors" in weights(user)
    page.close()


def test_a_workflow_cannot_agree_and_a_script_is_told_what_to_run(user):
    agreed = {"agree": True, "download": True, "token": "0" * 32}
    graph = {
        "release": node("Step1XLoadRelease", release="v1.1", precision="auto", **agreed),
        "output": node("PreviewAny", source=["release", 2]),
    }

    def guess(kind, data):
        if kind == "step1x.question":
            assert not user.server.request("POST", "/step1x_edit/answer?token=0&answer=yes").json()["open"]

    with pytest.raises(Step1XError, match=r"needs a download of .* `step1x download v1\.1 --precision auto`"):
        user.server.run(graph, guess)
    assert user.hub.sent == 0


@pytest.mark.parametrize("kind", ["judge", "sam3"])
def test_a_judge_and_sam3_are_downloaded_after_the_same_question(user, kind):
    name = "SmolVLM-256M-Instruct"
    user.hub.repositories[JUDGES[name].model.repository] = {"config.json": b"{}", "model.safetensors": b"weights"}
    user.hub.repositories[SAM3.repository] = {
        SAM3.path: (PACK / "engine/miniature/mini_codec.safetensors").read_bytes()
    }
    loader = node("Step1XLoadJudge", judge_name=name) if kind == "judge" else node("Step1XLoadSAM3")

    agree = agreeing(user)
    graph = {"loader": loader, "output": node("PreviewAny", source=["loader", 0])}
    if kind == "judge":
        (folder := user.comfyui / "models" / "judges" / name).mkdir(parents=True)
        (folder / "config.json").write_text("{}")  # as a download that failed its checksum leaves it
        user.server.run(graph, agree)
    else:  # the file is a stand-in, so ComfyUI's loader is as far as this can go
        with pytest.raises(Step1XError, match=SAM3.name):
            user.server.run(graph, agree)
    assert weights(user) == ["model.safetensors" if kind == "judge" else SAM3.name]
