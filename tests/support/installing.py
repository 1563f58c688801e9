"""A user's ComfyUI: its own folder, and a Python that has ComfyUI's packages and nothing else."""

import importlib.metadata
import os
import shutil
import subprocess
import sysconfig
import time
import venv
from contextlib import contextmanager, suppress
from itertools import islice

import psutil
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from step1x_edit.workbench.client.api import Server
from step1x_edit.workbench.client.install import PACK, find_comfyui
from step1x_edit.workbench.client.launch import free_port


def requirements_in(file):
    lines = (line.partition("#")[0].strip() for line in file.read_text().splitlines())
    return [Requirement(line) for line in lines if line]


def comfyuis_packages():
    """Those of its requirements that are installed here, and all that they need."""
    waiting, seen, found = requirements_in(find_comfyui() / "requirements.txt"), set(), {}
    while waiting:
        wanted = waiting.pop()
        name = canonicalize_name(wanted.name)
        if (key := (name, *sorted(wanted.extras))) in seen:
            continue
        seen.add(key)
        for package in islice(importlib.metadata.distributions(name=name), 1):
            found[name] = package
            for each in map(Requirement, package.requires or ()):
                if not each.marker or any(each.marker.evaluate({"extra": extra}) for extra in ("", *wanted.extras)):
                    waiting.append(each)
    return found


def copy_pack(folder):
    shutil.copytree(PACK, folder, ignore=shutil.ignore_patterns(".*", "tests", "tools", "output"))
    return folder


def stop(process):
    with suppress(psutil.NoSuchProcess):
        for child in psutil.Process(process.pid).children(recursive=True):
            child.kill()
    process.kill()
    process.wait()


class User:
    def __init__(self, root, with_pip=False):
        self.root, self.comfyui, self.bin = root, root / "Comfy UI", root / "python" / "bin"
        self.python = self.bin / "python"
        unwanted = ["custom_nodes", "models", "output", "temp", "user"]
        top = str(find_comfyui())
        shutil.copytree(top, self.comfyui, ignore=lambda folder, _: unwanted if folder == top else [])
        for name in unwanted:
            (self.comfyui / name).mkdir()
        venv.create(self.bin.parent, with_pip=with_pip, symlinks=True)
        if with_pip:
            subprocess.check_output([self.python, "-m", "pip", "uninstall", "--yes", "setuptools"])
        # The packages are linked from outside the environment, where pip sees them and cannot remove them.
        (packages := root / "packages").mkdir()
        for package in comfyuis_packages().values():
            for name in {file.parts[0] for file in package.files} - {"..", "__pycache__", *os.listdir(packages)}:
                (packages / name).symlink_to(package.locate_file(name))
        own = sysconfig.get_path("purelib", "venv", {"base": self.bin.parent})
        with open(os.path.join(own, "comfyui.pth"), "w") as file:
            file.write(f"{packages}\n")
        self.environment = {
            name: value
            for name, value in os.environ.items()
            if name not in ("COMFYUI_PATH", "PYTHONPATH", "STEP1X_HOME")
        }
        self.environment |= {"VIRTUAL_ENV": str(self.bin.parent), "PATH": f"{self.bin}{os.pathsep}{os.environ['PATH']}"}

    def run(self, *command, cwd=None, **variables):
        done = subprocess.run(
            command, cwd=cwd or self.root, env=self.environment | variables, capture_output=True, text=True, timeout=900
        )
        assert done.returncode == 0, done.stdout[-3000:] + done.stderr[-3000:]
        return done.stdout

    def packages(self):
        return set(self.run(self.python, "-m", "pip", "list", "--format", "freeze").split())

    @contextmanager
    def serving(self, *flags):
        port, log = free_port(), self.root / "comfyui.log"
        command = [self.python, "main.py", "--cpu", "--disable-api-nodes", "--port", str(port), *flags]
        with log.open("wb") as output:
            process = subprocess.Popen(command, cwd=self.comfyui, env=self.environment, stdout=output, stderr=output)
        try:
            server, deadline = Server(f"127.0.0.1:{port}", log), time.monotonic() + 300
            while not server.is_up():
                assert process.poll() is None and time.monotonic() < deadline, log.read_text()
                time.sleep(0.2)
            yield server
        finally:
            stop(process)
