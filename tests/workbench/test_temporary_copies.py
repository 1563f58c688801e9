"""However a command ends, no copy of a photo stays in a temporary folder."""

import os
import signal
import time

import psutil
import pytest

from step1x_edit import Editor
from step1x_edit.workbench.client.launch import ARGUMENTS_VARIABLE, private_server
from support.background import Background
from support.photos import photo
from support.published import own_table

pytestmark = [pytest.mark.sweep, pytest.mark.skipif(os.name == "nt", reason="uses POSIX signals")]
ENDLESS = ["--model", "mini", "--steps", "1000", "--size", "256"]


@pytest.fixture
def edit(tmp_path, monkeypatch):
    """Starts to edit a folder. A private server's files go to `temp`."""
    for name in ("in", "temp"):
        (tmp_path / name).mkdir()
    for name in "ab":
        photo(size=(96, 64)).save(tmp_path / "in" / f"{name}.png")
    monkeypatch.setenv("TMPDIR", str(tmp_path / "temp"))
    monkeypatch.setenv(ARGUMENTS_VARIABLE, "--cpu")
    return lambda *more: Background(["edit", "in", "add fog", "-o", "out", *ENDLESS, *more], tmp_path / "out")


def eventually(condition):
    for _ in range(600):
        if condition():
            return True
        time.sleep(0.1)
    return False


def is_gone(process):
    return not psutil.wait_procs([process], 0)[1] or process.status() == psutil.STATUS_ZOMBIE


def uploading(running, temp):
    running.wait_for(lambda: list(temp.glob("step1x-*/temp/*.png")))
    return running.servers()[0]


@pytest.mark.parametrize("name", ["SIGHUP", "SIGKILL"])
def test_a_private_server_and_its_folder_go(edit, tmp_path, name):
    server = uploading(running := edit(), tmp_path / "temp")
    running.process.send_signal(getattr(signal, name))
    assert running.process.wait() == (-signal.SIGKILL if name == "SIGKILL" else 130)
    assert eventually(lambda: is_gone(server)) and not list((tmp_path / "temp").glob("step1x-*"))


def test_the_next_command_clears_up_after_one_that_died_with_its_server(edit, models, tmp_path, monkeypatch):
    temp = tmp_path / "temp"
    server = uploading(running := edit(), temp)
    (theirs,) = temp.glob("step1x-*")
    (mine := temp / "step1x-notes").mkdir()
    monkeypatch.setattr("tempfile.tempdir", str(temp))

    def start_another():
        with pytest.raises(Exception, match="does not exist"), private_server(models / "missing"):
            pass

    start_another()
    assert list(theirs.glob("temp/*.png"))
    server.kill(), running.process.kill(), running.process.wait()
    assert eventually(lambda: is_gone(server))
    start_another()
    assert list(temp.glob("step1x-*")) == [mine]


@pytest.mark.parametrize("name", ["SIGHUP", "SIGTERM", "SIGKILL", "SIGKILL in a benchmark"])
def test_a_running_comfyui_stops_the_work_and_keeps_no_copy(edit, server, tmp_path, name):
    temp, others = server.log.parent / "temp", server.upload(b"another client's file").removesuffix(" [temp]")
    before = set(temp.glob("*"))
    if "benchmark" in name:
        command = ["bench", "run", "custom", "--data", own_table(tmp_path, 3), "-o", "run", *ENDLESS]
        running = Background([*command, "--server", server.url], tmp_path / "run")
    else:
        running = edit("--server", server.url)

    def jobs():
        return server.request("GET", "/queue").json()["queue_running"]

    running.wait_for(lambda: any("edit" in job[2] for job in jobs()) and set(temp.glob("*")) > before)
    running.process.send_signal(getattr(signal, name.split()[0]))
    running.process.wait()
    try:
        assert eventually(lambda: set(temp.glob("*")) == before and not jobs()) and (temp / others).exists()
    finally:
        server.request("POST", "/interrupt")


def test_a_result_that_was_never_fetched_goes_too(server, step1x, tmp_path, monkeypatch):
    temp = server.log.parent / "temp"
    before = set(temp.glob("*"))
    photo(size=(96, 64)).save(tmp_path / "a.png")

    def interrupted(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(type(server), "fetch", interrupted)
    files = [tmp_path / "a.png", "add fog", "-o", tmp_path / "b.png", "--mask-out", tmp_path / "mask.png"]
    step1x("edit", *files, "--model", "mini", "--size", 64, "--server", server.url, status=130)
    assert eventually(lambda: set(temp.glob("*")) == before)


def test_a_judges_card_leaves_no_thumbnails(server, endpoint, step1x, tmp_path):
    before = set((temp := server.log.parent / "temp").glob("*"))
    photo(size=(96, 64)).save(tmp_path / "a.png")
    files = [tmp_path / "a.png", "add fog", "-o", tmp_path / "b.png", "--model", "mini", "--size", 64, "--steps", 1]
    step1x("edit", *files, "--best-of", 2, "--judge", "loopback", "--rubric", "builtin", "--server", server.url)
    assert eventually(lambda: set(temp.glob("*")) == before)


def test_clearing_up_spares_another_clients_file_of_the_same_name(server):
    temp = server.log.parent / "temp"
    with Editor(model="mini", server=server.url, size=64, steps=1) as editor:
        editor.edit(photo(size=(96, 64)), "add fog")
        (run,) = server.request("GET", "/history", params={"max_items": 1}).json().values()
        (theirs := temp / run["outputs"]["changed"]["images"][0]["filename"]).write_bytes(b"a later preview")
        own = temp / editor._session.server().upload(b"never used", is_temporary=True).removesuffix(" [temp]")
    assert eventually(lambda: not own.exists())
    time.sleep(0.5)
    assert theirs.exists()
    theirs.unlink()
