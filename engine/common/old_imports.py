"""Keeps the module paths of earlier versions importable, for programs that were written against them."""

import sys
from importlib import import_module
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

from .moved_modules import MOVED, RENAMED

_OLD_PACKAGES = {old.rsplit(".", levels)[0] for old in MOVED for levels in range(1, old.count(".") + 1)}


class _OldPaths(MetaPathFinder, Loader):
    def __init__(self, pack: str) -> None:
        self.prefix = f"{pack}."

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        old = name.removeprefix(self.prefix)
        if name.startswith(self.prefix) and (old in MOVED or old in _OLD_PACKAGES):
            return ModuleSpec(name, self, is_package=old not in MOVED)
        return None

    def exec_module(self, module: ModuleType) -> None:
        old = module.__name__.removeprefix(self.prefix)
        places, renamed = MOVED.get(old, ()), RENAMED.get(old, {})
        if isinstance(places, str) and not renamed:
            # The very same module, so that a value that is set on it takes effect.
            sys.modules[module.__name__] = import_module(self.prefix + places)
            return
        for place in reversed([places] if isinstance(places, str) else places):
            members = vars(import_module(self.prefix + place))
            vars(module).update({name: value for name, value in members.items() if not name.startswith("__")})
        vars(module).update({old_name: getattr(module, new_name) for old_name, new_name in renamed.items()})


def install(pack: str) -> None:
    """`pack` is the name under which this package was imported. Python asks us last, so existing modules always win."""
    sys.meta_path.append(_OldPaths(pack))
