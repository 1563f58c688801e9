"""Public data that is not ours to ship."""

import os
from pathlib import Path

import pytest

from step1x_edit.workbench.client.install import PACK

SHARED = Path(os.environ.get("STEP1X_SHARED", PACK.parent / "shared"))
EVAL_DATA = SHARED / "eval_data"
needs_eval_data = pytest.mark.skipif(not EVAL_DATA.is_dir(), reason="STEP1X_SHARED names no folder with eval_data")
needs_real_texts = pytest.mark.skipif(
    "STEP1X_REAL_TEXTS" not in os.environ, reason="STEP1X_REAL_TEXTS names no folder of real texts"
)
