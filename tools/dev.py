"""Development commands. Each first sets up `.venv/` and ComfyUI, and never touches another environment."""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from environment import PYTHON, ROOT, VENV, prepare

SCRIPTS = {
    "demo": ("demo.py", "edit a photo with the miniature, and write a before-and-after picture"),
    "bench": ("run_bench.py", "measure speed and memory; see its --help"),
    "removals": ("run_removals.py", "measure how well restoring hides removals, on a folder of your photos"),
    "waiting": ("run_waiting.py", "measure the time and RAM that a large photo takes beside the model"),
    "bundle": ("build_bundle.py", "pack the GPU tests and the benchmark for a machine without a network"),
    "scaling": ("run_scaling.py", "measure how a benchmark run's time and memory grow with its rows"),
    "miniature": ("train_miniature.py", "train the miniature again, into engine/miniature/"),
    "enlarger": ("train_enlarger.py", "train the network that enlarges outlines again, into engine/imaging/texture/"),
    "workflows": ("build_workflows.py", "write the workflows, help pages and translations from the schemas"),
}

QUICK_TESTS = (
    *(f"tests/engine/test_parity.py::test_every_tensor[{case}]" for case in ("v1p0_plain", "v1p2_quoted")),
    *(f"tests/engine/test_{name}.py" for name in ("prompt", "atomic", "picture_files", "text_files")),
    *(f"tests/model_loaders/test_{name}.py" for name in ("loaders", "precision")),
    *(f"tests/project/test_{name}.py" for name in ("layout", "manual")),
    "tests/scoring/test_replies.py",
)
IN_PARALLEL = ("--numprocesses", "3", "--dist", "loadfile", "--no-loadscope-reorder")
BROWSER_TESTS = ("interface", "browser", "first_run", "slider", "following_runs", "retouch_panel")
SCRIPT_CHECKS = (
    "oxlint@1.100.0 oxlint --deny-warnings --allow no-unused-expressions js",
    "typescript@7.1.2 tsc --project tools/tsconfig.json",
)


def run(*arguments: str | Path, cwd: Path = ROOT) -> None:
    if status := subprocess.run([PYTHON, *arguments], cwd=cwd).returncode:
        sys.exit(status)


def ruff() -> None:
    run("-m", "ruff", "check", ".")
    run("-m", "ruff", "format", "--check", ".")


def mypy() -> None:
    # mypy needs the package under its installed name, which the checkout's folder need not have.
    with tempfile.TemporaryDirectory() as name:
        skipped = shutil.ignore_patterns(".*", "tests", "tools", "build", "output", "*.egg-info", "__pycache__")
        shutil.copytree(ROOT, Path(name, "step1x_edit"), ignore=skipped)
        shutil.copytree(ROOT / "tools", Path(name, "tools"), ignore=skipped)
        options = ["--config-file", str(ROOT / "pyproject.toml"), "--cache-dir", str(ROOT / ".mypy_cache")]
        run("-m", "mypy", *options, "step1x_edit", "tools", cwd=Path(name))


def check_scripts() -> None:
    if not (npx := shutil.which("npx")):
        sys.exit("Checking the scripts needs npx. Install Node.js and npm.")
    for command in SCRIPT_CHECKS:
        if status := subprocess.run([npx, "--yes", "--package", *command.split()], cwd=ROOT).returncode:
            sys.exit(status)


def speed_up_tests() -> None:
    """For the tests and every process that they start. The benchmarks do without this, as users do."""
    paths = [str(ROOT / "tests" / "support" / "start_up"), os.environ.get("PYTHONPATH")]
    os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, paths))
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # or each of some 30 processes compiles the pack again


def use_newest_editor() -> None:
    """ComfyUI serves the first editor on Python's path, so the pinned one stays installed."""
    folder = VENV / "newest_editor"
    shutil.rmtree(folder, ignore_errors=True)
    run("-m", "pip", "install", "--no-deps", "--target", folder, "comfyui-frontend-package")
    os.environ["PYTHONPATH"] += os.pathsep + str(folder)


def main() -> None:
    if sys.version_info < (3, 11):
        sys.exit(f"This needs Python 3.11 or newer, and this is {sys.version.split()[0]}.")
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(dest="command", required=True)
    commands.add_parser("test", help="ruff, mypy and pytest without the sweeps; further arguments go to pytest")
    commands.add_parser("sweeps", help="the slow tests that `test` leaves out")
    commands.add_parser("quick", help="ruff and the central tests, in under a minute")
    commands.add_parser("installs", help="try every way of installing what is committed; needs git and PyPI")
    commands.add_parser("editor", help="the browser tests on the newest release of ComfyUI's editor; needs PyPI")
    commands.add_parser("lint", help="ruff and mypy alone")
    commands.add_parser("scripts", help="lint the JavaScript, and check the types in its comments; needs npm")
    for name, (_, summary) in SCRIPTS.items():
        commands.add_parser(name, help=summary, add_help=False)
    args, rest = parser.parse_known_args()

    if args.command == "scripts":
        check_scripts()
        return
    os.environ["COMFYUI_PATH"] = os.environ["MYPYPATH"] = str(prepare())
    if args.command in SCRIPTS:
        run(ROOT / "tools" / SCRIPTS[args.command][0], *rest, cwd=Path.cwd())
        return
    if args.command == "installs":
        run("-m", "pytest", "tests/project/installs.py", *rest)
        return
    speed_up_tests()
    if args.command == "editor":
        use_newest_editor()
        run("-m", "pytest", *(f"tests/nodes/test_{name}.py" for name in BROWSER_TESTS), *rest)
        return
    if args.command == "quick":
        ruff()
        run("-m", "pytest", "--quiet", *QUICK_TESTS, *rest)
        return
    if not rest:  # tests wait for servers and browsers, so three processes keep even two cores busier than two do
        rest = [*IN_PARALLEL, *["-m", "not sweep"] * (args.command == "test")]
        os.environ.setdefault("OMP_NUM_THREADS", str(max(1, (os.cpu_count() or 3) // 3)))
    if args.command == "sweeps":
        run("-m", "pytest", "-m", "sweep", *rest)
        return
    ruff()
    if args.command == "lint":
        mypy()
        return
    with ThreadPoolExecutor() as pool:  # mypy uses one core, for over a minute the first time
        typed = pool.submit(mypy)
        run("-m", "pytest", *rest)
    if typed.exception():
        sys.exit("The tests passed, but mypy did not. Run `python3 tools/dev.py lint` to see why.")


if __name__ == "__main__":
    main()
