"""Starts a private ComfyUI server on 127.0.0.1, and stops it at the end of a `with` block."""

import json
import os
import shlex
import shutil
import socket
import subprocess
import sys
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from ...engine.common.comfyui_support import check_version
from ...engine.common.errors import Step1XError
from .api import Server
from .install import PACK, find_comfyui, python_for
from .scratch import server_folder

ARGUMENTS_VARIABLE = "STEP1X_COMFYUI_ARGS"
FLAT_CACHE = "--cache-classic"
"""Keeps only the last run's outputs. By default, ComfyUI caches every node's output until the RAM is nearly full."""
_START_SECONDS = 600
# On Windows, closing the terminal ends every process that shares it. The server has to outlive that, to clear up.
_OWN_CONSOLE = getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0) | getattr(subprocess, "CREATE_NO_WINDOW", 0)


@contextmanager
def private_server(
    models: Path,
    paths: Mapping[str, Path] | None = None,
    loras: Sequence[Path] | Mapping[str, Path] = (),
    arguments: Sequence[str] = (),
    environment: Mapping[str, str] | None = None,
) -> Iterator[Server]:
    """`paths` are entries for the server's model-paths file.

    The server lists `loras` under their keys if they are a mapping, and otherwise under their file names.
    """
    comfyui = find_comfyui()
    check_version(comfyui)
    named = loras if isinstance(loras, Mapping) else {lora.name: lora for lora in loras}
    with server_folder() as base:
        port = free_port()
        python = [python_for(comfyui), *["-s"] * sys.flags.no_user_site]  # as ComfyUI Portable runs it
        command = [*python, str(comfyui / "main.py"), "--listen", "127.0.0.1", "--port", str(port)]
        command += ["--base-directory", str(base), "--database-url", "sqlite:///:memory:", "--max-upload-size", "2000"]
        command += ["--disable-api-nodes", "--disable-auto-launch", *_prepare(base, models, paths or {}, named)]
        users = _users_arguments()
        has_cache = any(word.startswith(("--cache-", "--high-ram")) for word in users)  # ComfyUI allows only one
        command += [*(word for word in arguments if not (has_cache and word == FLAT_CACHE)), *users]
        if "--cpu" not in command and not _has_accelerator(python):
            command.append("--cpu")
        ours = {"STEP1X_PACK": str(PACK), "STEP1X_PARENT": str(os.getpid()), "PYTHONUTF8": "1"}
        ours["STEP1X_SCRATCH"] = str(base)
        environment = {**os.environ, **(environment or {}), **ours}
        log = base / "comfyui.log"
        with log.open("wb") as output:
            process = subprocess.Popen(
                command,
                cwd=base,
                env=environment,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=subprocess.STDOUT,
                # Ctrl+C must reach only the caller, who cancels the run and may want to keep the models loaded.
                start_new_session=True,
                creationflags=_OWN_CONSOLE,
            )
        try:
            server = Server(f"http://127.0.0.1:{port}", log, process.pid)
            _wait_until_ready(server, process, python[0])
            yield server
        finally:
            process.kill()  # safe, because it only wrote in the temporary folder, which is deleted next
            process.wait()


def _prepare(base: Path, models: Path, paths: Mapping[str, Path], loras: Mapping[str, Path]) -> list[str]:
    shim = base / "custom_nodes" / "step1x_edit"
    shim.mkdir(parents=True)
    shutil.copyfile(Path(__file__).with_name("shim.py"), shim / "__init__.py")
    # LoRAs are linked into a new folder, because ComfyUI would search all subfolders of the folder that they are in.
    (base / "loras").mkdir()
    for name, lora in loras.items():
        (place := base / "loras" / name).parent.mkdir(exist_ok=True)
        try:
            os.link(lora.resolve(), place)
        except OSError:
            shutil.copyfile(lora, place)
    entries = {key: os.path.abspath(path) for key, path in {**paths, "loras": base / "loras"}.items()}
    config = base / "model_paths.yaml"
    config.write_text(json.dumps({"step1x": {"is_default": True, **entries}}, ensure_ascii=False), encoding="utf-8")
    if not models.is_dir():
        raise Step1XError(f"The models folder {models} does not exist. Create it, or name another with --models-dir.")
    configs = [path for path in (models.parent / "extra_model_paths.yaml", config) if path.is_file()]
    return ["--models-directory", str(models), "--extra-model-paths-config", *map(str, configs)]


def _users_arguments() -> list[str]:
    words = shlex.shlex(os.environ.get(ARGUMENTS_VARIABLE, ""), posix=True)
    words.whitespace_split, words.escape, words.commenters = True, "", ""  # a backslash is part of a Windows path
    try:
        return list(words)
    except ValueError as error:
        raise Step1XError(f"{ARGUMENTS_VARIABLE} cannot be read: {error}. Correct that variable.") from None


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])


def _has_accelerator(python: Sequence[str]) -> bool:
    """Asks in another process, so that the caller's own does not import torch, unless it already has."""
    if python[0] == sys.executable and (torch := sys.modules.get("torch")):
        return any(each.is_available() for each in (torch.cuda, torch.backends.mps, torch.xpu))
    probe = "import torch; print(any(each.is_available() for each in (torch.cuda, torch.backends.mps, torch.xpu)))"
    return b"True" in subprocess.run([*python, "-c", probe], capture_output=True, stdin=subprocess.DEVNULL).stdout


def _wait_until_ready(server: Server, process: subprocess.Popen[bytes], python: str) -> None:
    deadline = time.monotonic() + _START_SECONDS
    while not server.is_up():
        if process.poll() is not None or time.monotonic() > deadline:
            raise Step1XError(
                f"ComfyUI did not start under {python}. Run this command with ComfyUI's own Python. "
                f"Its log ends: {server.log_tail()}"
            )
        time.sleep(0.2)
