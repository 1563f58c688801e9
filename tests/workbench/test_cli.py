"""`step1x edit`, as a user runs it."""

import os
import re
import signal
import subprocess
import sys
import time

import psutil
import pytest
import safetensors.torch
from comfy.latent_formats import Flux
from PIL import Image, ImageOps

from step1x_edit.engine.common.text_files import read_text
from step1x_edit.workbench.api.options import edit_options
from step1x_edit.workbench.cli.main import build_parser, main
from step1x_edit.workbench.client.install import PACK
from support import layouts, parity
from support.photos import photo, psnr


@pytest.fixture
def source(tmp_path):
    photo("chelsea").save(tmp_path / "猫 photo.png")
    return tmp_path / "猫 photo.png"


@pytest.mark.sweep
def test_paths_on_its_own_server_from_a_plain_clone(models, tmp_path):
    case = parity.CASES["v1p2_quoted"]
    (tmp_path / "preamble.txt").write_text(parity.preamble("v1.2") + "\n", encoding="utf-8-sig", newline="\r\n")
    (tmp_path / "empty").mkdir()
    no_change = {
        f"lora_unet_img_in.lora_{part}.weight": 0 * parity.draw(part, shape)
        for part, shape in (("up", (256, 2)), ("down", (2, 64)))
    }
    layouts.save(no_change, tmp_path / "zero lora.safetensors")
    command = [sys.executable, PACK, "edit", parity.PARITY / case["source"], case["instruction"], "-o", "新/out.png"]
    command += ["--model", models / "diffusers" / "pipeline-v1p2", "--models-dir", "empty", "--precision", "fp32"]
    command += ["--preamble-file", "preamble.txt", "--save-latent", "out.latent", "--lora", "zero lora.safetensors"]
    command += ["--seed", "8", "--steps", "8", "--size", "128", "--negative", case["negative"], "--raw"]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, encoding="utf-8")
    said = ["The encoder pipeline-v1p2 is stored in fp32.", "pipeline-v1p2 runs in fp32."]
    assert (run.returncode, sorted(run.stderr.splitlines())) == (0, said)
    latent = Flux().process_in(safetensors.torch.load_file(tmp_path / "out.latent")["latent_tensor"])
    assert parity.error(latent, parity.expected(case)["latent"]) <= parity.TOLERANCE
    assert Image.open(tmp_path / "新" / "out.png").size == Image.open(parity.PARITY / case["source"]).size


def test_the_miniature_on_a_running_server(server, source, tmp_path, capsys):
    output = tmp_path / "out.jpg"
    assert main(["edit", str(source), "反转颜色", "-o", str(output), "--model", "mini", "--server", server.url]) == 0
    printed = capsys.readouterr()
    assert printed.out == f"{output}\n" and "Kept the whole edit" in printed.err
    assert psnr(Image.open(output), ImageOps.invert(photo("chelsea"))) >= 24


def test_warnings_are_printed(server, source, tmp_path, capsys):
    options = ["-o", str(tmp_path / "o.png"), "--model", "mini", "--size", "64", "--server", server.url]
    for _ in range(2):  # the second run is served from ComfyUI's cache
        assert main(["edit", str(source), "add a hat", *options]) == 0
        assert "warning: The miniature was not trained on" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["missing.png", "x", "-o", "o.png"], "No such file"),
        (["{source}", " ", "-o", "o.png"], "instruction is empty"),
        (["{source}", "x", "-o", "o.gif"], "End its name"),
        (["{source}", "x", "-o", "{source}"], "never overwritten"),
        (["{source}", "x", "-o", "{source}/o.png"], "not a writable folder"),
        (["{source}", "x", "-o", "o.png", "--model", "{source}"], "not a safetensors file"),
        (["{source}", "x", "-o", "o.png", "--model", "{source}.gone"], "does not exist"),
        (["{source}", "x", "-o", "o.png", "--preamble-file", "{source}"], "not UTF-8"),
        (["{source}", "x", "-o", "o.png", "--server", "{server}"], "No encoder was found.*--encoder"),
        (["{source}", "x", "-o", "o.png", "--server", "{server}", "--model", "{source}"], "It knows: .*mini"),
        (["{source}", "x " * 99, "-o", "o.png", "--server", "{server}", "--model", "mini"], "tokens too long"),
        (["{source}", "x", "-o", "o.png", "--server", "{closed}"], "Cannot reach ComfyUI"),
    ],
)
def test_a_failure_is_one_message_and_no_output(server, source, tmp_path, monkeypatch, capsys, arguments, message):
    monkeypatch.chdir(tmp_path)
    values = {"source": source, "server": server.url, "closed": os.environ["STEP1X_TEXTS_MIRROR"]}
    before = source.read_bytes()
    assert main(["edit", *(argument.format(**values) for argument in arguments)]) == 1
    output, error = capsys.readouterr()
    assert output == "" and re.fullmatch(f"step1x: .*{message}.*\n", error)
    assert list(tmp_path.iterdir()) == [source] and source.read_bytes() == before


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_a_preamble_file_reads_the_same_however_it_was_saved(tmp_path, encoding, newline):
    (tmp_path / "p.txt").write_text("一 \n\nUser Prompt:\n\n", encoding=encoding, newline=newline)
    assert read_text(tmp_path / "p.txt") == "一 \n\nUser Prompt:"


@pytest.mark.sweep
@pytest.mark.skipif(os.name == "nt", reason="uses SIGKILL")
def test_a_killed_command_leaves_no_server(source, tmp_path):
    command = [sys.executable, PACK, "edit", source, "add fog", "-o", "o.png", "--model", "mini", "--steps", "1000"]
    # With --cpu, the command does not spend seconds importing torch to look for a GPU.
    environment = os.environ | {"TMPDIR": str(tmp_path), "STEP1X_COMFYUI_ARGS": "--cpu"}
    with subprocess.Popen(command, cwd=tmp_path, env=environment) as process:
        while not list(tmp_path.glob("step1x-*/temp/*.png")):
            assert process.poll() is None
            time.sleep(0.2)
        (server,) = psutil.Process(process.pid).children()
        process.send_signal(signal.SIGKILL)
    for _ in range(300):
        if not server.is_running() or server.status() == psutil.STATUS_ZOMBIE:
            return
        time.sleep(0.2)
    server.kill()
    pytest.fail("the server outlived its command")


def test_an_apostrophe_is_a_letter_except_in_a_benchmark():
    def is_letter(*words):
        return build_parser().parse_args(words).apostrophe_as_letter

    edit, bench = ("edit", "a", "b", "-o", "c"), ("bench", "run", "custom", "-o", "c")
    assert is_letter(*edit) and not is_letter(*edit, "--no-apostrophe-as-letter")
    assert not is_letter(*bench) and is_letter(*bench, "--apostrophe-as-letter")
    assert [edit_options(given).apostrophe_as_letter for given in ({}, {"apostrophe_as_letter": False})] == [
        True,
        False,
    ]
