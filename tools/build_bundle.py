"""Pack all that the GPU tests and the benchmark need into one archive, for a Linux machine without a network.

That machine needs only Python with pip, torch, torchvision and torchaudio. There: unpack it, and run its run.py.
"""

import argparse
import importlib.metadata
import re
import subprocess
import sys
import tarfile
import tempfile
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from step1x_edit.engine.common import atomic
from step1x_edit.workbench.client.install import PACK, find_comfyui

_TOP = "step1x-bundle"
_RUNNER = Path(__file__).with_name("run_bundle.py")
_FOR_TESTS = ("pytest", "hypothesis", "diffusers", "scikit-image", "pyarrow")
_ON_THE_MACHINE = ("torch", "torchvision", "torchaudio")
# The editor, and what only stock nodes that we do not use import.
_NOT_NEEDED = re.compile(r"comfyui-|comfy-angle|pyopengl|kornia|spandrel")
_NOT_SOURCE = {"models", "input", "output", "temp", "user", "custom_nodes", "tests", "tests-unit", "blueprints", "venv"}
_OTHER_MODELS_TOKENIZERS = re.compile(r"text_encoders/(?!qwen25_)\w+_tokenizer/")
_GLIBC = (5, 12, 17, 24, 26, 27, 28)


def needed_packages(have: Collection[str]) -> dict[str, str]:
    """Each with the version that is installed here. Those in `have` are left out, with all that only they need."""
    lines = (line.partition("#")[0].strip() for line in (find_comfyui() / "requirements.txt").read_text().splitlines())
    waiting, found = [Requirement(line) for line in (*lines, *_FOR_TESTS) if line], dict[str, str]()
    while waiting:
        wanted = waiting.pop()
        name = canonicalize_name(wanted.name)
        if name in found or name in have or _NOT_NEEDED.match(name):
            continue
        package = importlib.metadata.distribution(name)
        found[name] = package.version
        for each in map(Requirement, package.requires or ()):
            if not each.marker or any(each.marker.evaluate({"extra": extra}) for extra in ("", *wanted.extras)):
                waiting.append(each)
    return found


def _download(pins: Iterable[str], folder: Path, python: str, platforms: Iterable[str]) -> None:
    command = [sys.executable, "-m", "pip", "download", "--quiet", "--no-deps", "--only-binary=:all:"]
    command += ["--dest", str(folder), "--python-version", python, *(f"--platform={each}" for each in platforms)]
    if (pins := list(pins)) and subprocess.run([*command, *pins]).returncode:
        sys.exit(f"pip could not download the wheels for Python {python}. See its message above.")


def _pack_files() -> Iterator[tuple[Path, str]]:
    """Each with its place in the archive."""
    listing = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
    for name in subprocess.run(listing, cwd=PACK, capture_output=True, check=True).stdout.decode().split("\0"):
        if (PACK / name).is_file():
            yield PACK / name, f"step1x_edit/{name}"


def _comfyui_files() -> Iterator[tuple[Path, str]]:
    comfyui = find_comfyui()
    for entry in sorted(comfyui.iterdir()):
        if entry.name not in _NOT_SOURCE and not entry.name.startswith("."):
            files = (file for file in (entry, *sorted(entry.rglob("*"))) if file.is_file() and file.suffix != ".pyc")
            places = ((file, f"ComfyUI/{file.relative_to(comfyui).as_posix()}") for file in files)
            yield from ((file, place) for file, place in places if not _OTHER_MODELS_TOKENIZERS.search(place))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("-o", "--output", type=Path, default=PACK / "output" / f"{_TOP}.tar.xz", metavar="FILE")
    parser.add_argument("--python", default="{}.{}".format(*sys.version_info), help="that machine's; default: this one")
    parser.add_argument("--arch", default="x86_64", help="that machine's; default: %(default)s")
    parser.add_argument("--have", type=Path, metavar="FILE", help="its `pip freeze`; those packages are left out")
    parser.add_argument("--no-kernels", action="store_true", help="comfy-kitchen without its 45 MB of GPU kernels")
    parser.add_argument("--no-pack", action="store_true", help="that machine has this checkout; start run.py in it")
    args = parser.parse_args()
    have = re.findall(r"^[\w.-]+", args.have.read_text(encoding="utf-8-sig"), re.M) if args.have else []
    needed = needed_packages({canonicalize_name(name) for name in (*have, *_ON_THE_MACHINE)})
    pins = {name: f"{name}=={version}" for name, version in needed.items()}
    with tempfile.TemporaryDirectory() as name:
        wheels = Path(name)
        if args.no_kernels and "comfy-kitchen" in pins:
            _download([pins.pop("comfy-kitchen")], wheels, args.python, ["any"])
        linux = [f"manylinux2014_{args.arch}", *(f"manylinux_2_{minor}_{args.arch}" for minor in _GLIBC)]
        _download(pins.values(), wheels, args.python, linux)
        files = [*([] if args.no_pack else _pack_files()), *_comfyui_files()]
        files += [(_RUNNER, "run.py"), *((file, f"wheels/{file.name}") for file in sorted(wheels.iterdir()))]
        with atomic.replacing(args.output) as scratch, tarfile.open(scratch, "w:xz") as archive:
            for file, place in files:
                archive.add(file, f"{_TOP}/{place}")
    print(f"{args.output} ({args.output.stat().st_size / 2**20:.0f} MB)")
    print(f"On the other machine: tar -xf {args.output.name} && python3 {_TOP}/run.py test")


if __name__ == "__main__":
    main()
