import importlib

import pytest

from step1x_edit.workbench.client.install import PACK


def from_tools(name):
    """A module of tools/, such as bench.traced."""
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(PACK / "tools")
        return importlib.import_module(name)
