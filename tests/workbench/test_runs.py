"""The runner loses nothing, on this machine or on Ray."""

import errno
import json
import os
import signal
from dataclasses import replace
from pathlib import Path

import numpy as np
import psutil
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from step1x_edit.engine.common.errors import Step1XError
from step1x_edit.engine.common.notices import collected, text_of, texts, warn
from step1x_edit.engine.common.version import VERSION
from step1x_edit.workbench.cli.main import main
from step1x_edit.workbench.client.api import Server
from step1x_edit.workbench.client.launch import ARGUMENTS_VARIABLE
from step1x_edit.workbench.runs.cluster import OnRay
from step1x_edit.workbench.runs.folder import Run, inside, writing_in
from step1x_edit.workbench.runs.journal import Journal, Record
from step1x_edit.workbench.runs.names import is_plain, safe_name
from step1x_edit.workbench.runs.pools import in_groups, in_threads, in_turn
from step1x_edit.workbench.runs.runner import Tally, run_rows
from step1x_edit.workbench.runs.work import Outcome, PlainWorker, RowError, Task
from support.background import Background
from support.published import MINI, own_table, pictures_in


class Squarer(PlainWorker):
    def __init__(self, failing=(), error=Step1XError):
        self.failing, self.error, self.jobs = failing, error, []

    def work(self, job, check):
        self.jobs.append(job)
        if job in self.failing:
            raise self.error(f"not {job}")
        return Outcome({"square": job * job}, {f"out/{job}.txt": b"%d" % job})


def squared(folder, worker, count=12, pool=in_turn, stamp="", **options):
    with writing_in(folder):
        tasks = [Task(f"{n:03}", stamp, {}, lambda n=n: n) for n in range(count)]
        return run_rows(Run(folder), lambda: iter(tasks), worker, pool, **options)


@given(
    st.text(max_size=300) | st.sampled_from(["..", "../x", "/etc", "C:\\x", "a\\b", "NUL.png", "a.", ".lock", "\ud800"])
)
def test_a_key_never_names_a_path(key):
    name = safe_name(key)
    assert is_plain(name) and inside(Path("run"), f"{name}.png").parent == Path("run")
    assert name != safe_name(key + "x")


def test_a_journal_cut_anywhere_keeps_its_whole_lines_and_goes_on(tmp_path):
    journal, records = Journal(file := tmp_path / "rows.jsonl"), [Record(name, fields={"a": "猫\n"}) for name in "ab"]
    for record in records:
        journal.append(record)
    whole = file.read_bytes()
    for length in range(len(whole) + 1):
        file.write_bytes(whole[:length])
        Journal(file).append(Record("c"))
        assert list(Journal(file)) == [*records[: whole[: length + 1].count(b"\n")], Record("c")]
        assert all(map(json.loads, file.read_bytes().splitlines()))


@pytest.mark.parametrize("pool", [in_turn, in_groups, in_threads(3)])
def test_only_failed_missing_and_changed_rows_are_done_again(tmp_path, pool):
    assert squared(tmp_path, Squarer({3, 4}), pool=pool) == Tally(0, 10, 2)
    assert Run(tmp_path).journal.get("003").error == "not 3"
    assert squared(tmp_path, Squarer(), pool=pool, skip_failed=True) == Tally(10, 0, 2)
    (tmp_path / "out" / "7.txt").unlink()
    assert squared(tmp_path, worker := Squarer(), pool=pool) == Tally(9, 3, 0) and sorted(worker.jobs) == [3, 4, 7]
    assert [record.values["square"] for record in Run(tmp_path).journal] == [n * n for n in range(12)]
    assert squared(tmp_path, Squarer(), 2, pool, stamp="new") == Tally(0, 2, 0)


@pytest.mark.parametrize(
    "pool",
    [in_turn, in_threads(3), pytest.param(OnRay(workers=1), marks=pytest.mark.sweep)],
    ids=["in turn", "threads", "Ray"],
)
def test_what_a_worker_says_is_heard_and_so_are_failed_rows(tmp_path, pool):
    class Talker(PlainWorker):  # Ray cannot import this file, but pickles a local class whole
        def work(self, job, check):
            warn(f"about {job}")
            if job:
                raise RowError("no good")
            return Outcome()

    with collected() as said:
        assert squared(tmp_path, Talker(), 2, pool) == Tally(0, 1, 1)
    assert sorted(texts(said, "warning")) == ["about 0", "about 1"] and texts(said, "error") == ["001: no good"]


def test_a_run_names_the_version_that_wrote_it_and_any_version_resumes_it(tmp_path):
    squared(tmp_path, Squarer(), 2)
    (file := tmp_path / "run.json").write_text(file.read_text().replace(f'"{VERSION}"', '"9.9.9"'))
    assert Run(tmp_path).manifest["pack_version"] == "9.9.9"
    assert squared(tmp_path, Squarer(), 3) == Tally(2, 1, 0) and Run(tmp_path).manifest["pack_version"] == VERSION


def test_a_streak_stops_the_run_but_never_blocks_it(tmp_path):
    with pytest.raises(Step1XError, match=r"not 5 Stopped after 5 failures"):
        squared(tmp_path, Squarer(range(1, 8)))
    assert squared(tmp_path, Squarer(range(1, 8))) == Tally(1, 4, 7)
    assert squared(tmp_path / "other", Squarer(range(11), RowError)) == Tally(0, 1, 11)


@pytest.mark.parametrize("writes", [4, 5], ids=["at a file", "at the journal"])
def test_a_full_disk(tmp_path, monkeypatch, writes):
    room = iter(range(writes))

    def sync(_):
        if next(room, None) is None:
            raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patched:
        patched.setattr(os, "fsync", sync)
        with pytest.raises(Step1XError, match="disk is full"):
            squared(tmp_path, Squarer())
    tally = squared(tmp_path, Squarer())
    assert tally.kept >= 1 and tally.kept + tally.done == len(list((tmp_path / "out").iterdir())) == 12


def test_changed_settings_are_refused_by_name_once_a_row_is_done(tmp_path):
    Run(tmp_path).hold_to({"editor": {"steps": 1}})
    Run(tmp_path).hold_to({"editor": {"steps": 2, "cfg": 6.0}})
    squared(tmp_path, Squarer())
    with pytest.raises(Step1XError, match=r"editor\.steps was 2 and is now 3; editor\.cfg was 6\.0 and is now not set"):
        Run(tmp_path).hold_to({"editor": {"steps": 3}})
    with pytest.raises(Step1XError) as raised:  # Train LoRA shows this error
        Run(tmp_path).hold_to({"editor": {"steps": 3}})
    assert "editor.steps 原来是 2，现在是 3；editor.cfg 原来是 6.0，现在是 未设置" in text_of(raised.value, "zh")
    (tmp_path / "run.json").write_text('{"version": 2, "settings": {}}')
    with pytest.raises(Step1XError, match="newer version"):
        Run(tmp_path)


@pytest.fixture(scope="module")
def unbroken(server, tmp_path_factory):
    folder = tmp_path_factory.mktemp("unbroken")
    command = ["bench", "run", "custom", "--data", str(own_table(folder, 24)), "--name", "mini", *MINI]
    assert main([*command, "-o", str(folder / "run"), "--server", server.url]) == 0
    return command, folder / "run"


@pytest.fixture
def on_cpu(monkeypatch):
    """Without this, each command and each Ray worker spends seconds importing torch to look for a GPU."""
    monkeypatch.setenv(ARGUMENTS_VARIABLE, "--cpu")


def assert_equal_runs(folder, wanted):
    def timeless(run):
        return [replace(row, values=row.values | {"seconds": row.values["seconds"] > 0}) for row in Run(run).journal]

    assert timeless(folder) == timeless(wanted)
    assert len((folder / "rows.jsonl").read_bytes().splitlines()) == 24
    assert pictures_in(folder).keys() == pictures_in(wanted).keys()
    for name in pictures_in(wanted):  # a server with another number of threads may round a level differently
        assert np.abs(np.asarray(Image.open(folder / name), int) - np.asarray(Image.open(wanted / name))).max() <= 1


@pytest.mark.sweep
def test_kill_the_server_and_then_the_command(unbroken, on_cpu, server, tmp_path, step1x):
    command = [*unbroken[0], "-o", tmp_path / "run"]
    running = Background(command, tmp_path / "run")
    running.wait_for_rows(2)
    running.process.send_signal(signal.SIGSTOP)
    assert "Another command is working" in step1x(*command, status=1)
    done = len(Journal(tmp_path / "run" / "rows.jsonl"))
    running.servers()[0].kill()
    running.process.send_signal(signal.SIGCONT)
    running.wait_for_rows(done + 3)
    (second,) = running.servers()
    running.process.kill()
    running.process.wait()
    assert psutil.wait_procs([second], 30)[1] == [] or second.status() == "zombie"
    assert "editor.steps was 2 and is now 3" in step1x(*command, "--steps", "3", status=1)
    assert "0 failed" in step1x(*command, "--server", server.url)
    assert_equal_runs(tmp_path / "run", unbroken[1])


@pytest.mark.sweep
def test_a_server_that_dies_between_two_requests_costs_no_row(on_cpu, tmp_path, step1x, monkeypatch):
    """First when a row's result has just been fetched, and then when it has just answered that it is up."""
    moments = ["fetch", "is_up"]

    def fatal(name, method):
        def call(server, *arguments):
            answer = method(server, *arguments)
            if answer and moments[:1] == [name]:
                moments.pop(0)
                (process := psutil.Process(server.process_id)).kill()
                process.wait()
            return answer

        return call

    for name in moments:
        monkeypatch.setattr(Server, name, fatal(name, getattr(Server, name)))
    said = step1x("bench", "run", "custom", "--data", own_table(tmp_path, 2), *MINI, "-o", tmp_path / "run")
    assert not moments and "2 rows done, 0 kept from before, 0 failed" in said


@pytest.mark.sweep
def test_two_ray_workers_of_which_one_is_killed(unbroken, on_cpu, tmp_path):
    running = Background([*unbroken[0], "-o", tmp_path / "run", "--ray", "--workers", "2"], tmp_path / "run")
    running.wait_for_rows(1)
    servers = running.servers()
    actors = {each.parent() for each in servers}
    assert len(actors) == 2 and all("ray::" in " ".join(actor.cmdline()) for actor in actors)
    actors.pop().kill()
    assert running.process.wait(600) == 0, running.log.read_text()
    assert_equal_runs(tmp_path / "run", unbroken[1])
    assert all(each.status() == "zombie" for each in psutil.wait_procs(servers, 30)[1])
