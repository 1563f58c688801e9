"""A command in a process of its own, to be killed."""

import subprocess
import sys
import time

import psutil

from step1x_edit.workbench.runs.journal import Journal


class Background:
    def __init__(self, arguments, folder):
        self.folder, self.log = folder, folder.with_suffix(".log")
        command = [sys.executable, "-c", "from step1x_edit.workbench.cli.main import main; raise SystemExit(main())"]
        with self.log.open("wb") as log:
            self.process = subprocess.Popen([*command, *map(str, arguments)], stderr=log, stdout=log, cwd=folder.parent)

    def wait_for(self, condition):
        deadline = time.monotonic() + 400
        while not (found := condition()):
            assert self.process.poll() is None and time.monotonic() < deadline, self.log.read_text()
            time.sleep(0.02)
        return found

    def wait_for_rows(self, count):
        self.wait_for(lambda: len(Journal(self.folder / "rows.jsonl")) >= count)

    def servers(self):
        children = psutil.Process(self.process.pid).children(recursive=True)
        return [child for child in children if child.status() != "zombie" and "--base-directory" in child.cmdline()]
