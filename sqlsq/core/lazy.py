"""Imports on first use, so that a command pays only for the modules that it needs."""

from collections.abc import Callable
from importlib import import_module
from importlib.util import find_spec
from types import ModuleType
from typing import Any


def imported(path: str) -> Any:
    """What `module:name` names, within sqlsq."""
    module, _, name = path.partition(":")
    return getattr(import_module(f"sqlsq.{module}"), name)


def lazy_modules(package: str) -> Callable[[str], ModuleType]:
    """A `__getattr__` for a package, which imports a module when it is first named."""

    def module(name: str) -> ModuleType:
        if find_spec(f"{package}.{name}") is None:
            raise AttributeError(f"module '{package}' has no attribute '{name}'")
        return import_module(f"{package}.{name}")

    return module
