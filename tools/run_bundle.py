"""The run.py of an archive from `tools/dev.py bundle`. It uses no network, and installs only inside its own folder."""

import argparse
import importlib.metadata
import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).absolute().parent
PACK, SITE = ROOT / "step1x_edit", ROOT / "site"


def _is_needed(wheel: Path) -> bool:
    """The machine's own packages are kept, except those of which ComfyUI needs one exact version."""
    name = wheel.name.partition("-")[0]
    return name.startswith("comfy_") or not any(importlib.metadata.distributions(name=name))


def _install() -> None:
    if SITE.is_dir():
        return
    unfinished = ROOT / "site.unfinished"
    unfinished.mkdir(exist_ok=True)
    if wheels := [str(wheel) for wheel in ROOT.glob("wheels/*.whl") if _is_needed(wheel)]:
        pip = [
            sys.executable,
            "-m",
            "pip",
            "install",
            "--quiet",
            "--no-index",
            "--no-deps",
            "--no-compile",
            "--upgrade",
        ]
        if subprocess.run([*pip, "--target", str(unfinished), *wheels]).returncode:
            sys.exit(
                "pip could not install the wheels. Make the archive again, with this machine's --python and --arch."
            )
    unfinished.rename(SITE)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("command", choices=("test", "bench", "trial"), help="further arguments are passed on to it")
    parser.add_argument("--on-cpu", action="store_true", help="rehearse the GPU tests on a machine without a GPU")
    args, rest = parser.parse_known_args()
    if not PACK.exists():
        if not Path("tools", "run_bundle.py").is_file():
            sys.exit("This archive was made with --no-pack. Start run.py from the folder of a checkout.")
        PACK.symlink_to(Path.cwd())
    _install()
    for folder in ("models", "custom_nodes", "no_editor"):
        (ROOT / "ComfyUI" / folder).mkdir(exist_ok=True)
    environment = os.environ | {
        "PYTHONPATH": os.pathsep.join(filter(None, [str(ROOT), str(SITE), os.environ.get("PYTHONPATH")])),
        "PYTHONUNBUFFERED": "1",
        "HF_HUB_OFFLINE": "1",
        "COMFYUI_PATH": str(ROOT / "ComfyUI"),
        "STEP1X_COMFYUI_ARGS": f'--front-end-root "{ROOT / "ComfyUI" / "no_editor"}" '
        + os.environ.get("STEP1X_COMFYUI_ARGS", ""),
        "STEP1X_GPU_TESTS_ON_CPU": "1" * args.on_cpu,
    }
    commands = {
        "test": ["-m", "pytest", str(PACK / "tests" / "nodes" / "test_gpu.py")],
        "bench": [str(PACK / "tools" / "run_bench.py")],
        "trial": [str(PACK), "doctor", "--trial"],
    }
    sys.exit(subprocess.run([sys.executable, *commands[args.command], *rest], env=environment).returncode)


if __name__ == "__main__":
    main()
