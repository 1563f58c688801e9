"""The `step1x` command for a plain clone: `python path/to/this/folder edit ...`."""

import importlib
import importlib.util
import sys
from pathlib import Path

if __name__ == "__main__":
    root = Path(__file__).absolute().parent
    # Python put this folder on the path, where `nodes` and `engine` would hide other packages.
    sys.path[:] = [entry for entry in sys.path if Path(entry).resolve() != root.resolve()]
    spec = importlib.util.spec_from_file_location("step1x_edit", root / "__init__.py")
    assert spec and spec.loader
    sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(sys.modules[spec.name])
    sys.exit(importlib.import_module("step1x_edit.workbench.cli.main").main())
