"""Runs first in each Python process of `tools/dev.py test`, which puts this folder on PYTHONPATH."""

import gc

# With the usual threshold of 700, ComfyUI spends a second or two of each start collecting garbage.
gc.set_threshold(100_000)
