"""From empty folders to a saved edit in the browser, with a hub on loopback."""

import hashlib
import shutil

import pytest
from PIL import Image

from step1x_edit.engine.common.errors import Step1XError
from step1x_edit.engine.hub import texts
from step1x_edit.engine.hub.catalogue import JUDGES, SAM3
from step1x_edit.workbench.client.graphs import node
from step1x_edit.workbench.client.install import PACK
from support import parity
from support.browser import Editor, chromium, screenshot
from support.hub import running_hub
from support.installing import User, copy_pack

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
    installed.hub.sent, installed.hub.stalls_after = 0, None
    installed.hub.released.clear()
    return installed


def opened(user, name, vue_nodes=False, locale="en", **release):
    editor = Editor(user.browser, user.server, vue_nodes, locale)
    editor.open((PACK / "workflows" / f"step1x_{name}.json").read_text(encoding="utf-8"))
    editor.set("Step1XLoadRelease", **release)
    editor.set("Step1XEditImage", size=96, steps=2, restore="whole")  # the small weights draw noise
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
    assert ending(editor) == "interrupted" and user.hub.sent == 0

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


def test_the_app_form_has_its_controls_and_the_question_survives_a_reload(user):
    editor = opened(user, "edit.app", release="v1.0")
    page, form = editor.page, editor.page.get_by_test_id("linear-widgets")
    assert form.get_by_role("spinbutton").count() == 2 and editor.complaints() == []
    page.get_by_test_id("linear-run-button").get_by_role("button", name="Run").click()
    page.locator(".step1x-question").wait_for()
    screenshot(page, "app")
    with page.expect_websocket():
        page.on("dialog", lambda dialog: dialog.accept())
        page.reload()
    page.locator(".step1x-question").get_by_role("button", name="Download").click(timeout=120_000)
    page.locator(".step1x-question").wait_for(state="detached")
    while user.server.request("GET", "/prompt").json()["exec_info"]["queue_remaining"]:
        page.wait_for_timeout(200)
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

    def agree(event, data):
        if event == "step1x.question":
            user.server.request("POST", "/step1x_edit/answer", params={"token": data["token"], "answer": "yes"})

    graph = {"loader": loader, "output": node("PreviewAny", source=["loader", 0])}
    if kind == "judge":
        (folder := user.comfyui / "models" / "judges" / name).mkdir(parents=True)
        (folder / "config.json").write_text("{}")  # as a download that failed its checksum leaves it
        user.server.run(graph, agree)
    else:  # the file is a stand-in, so ComfyUI's loader is as far as this can go
        with pytest.raises(Step1XError, match=SAM3.name):
            user.server.run(graph, agree)
    assert weights(user) == ["model.safetensors" if kind == "judge" else SAM3.name]
