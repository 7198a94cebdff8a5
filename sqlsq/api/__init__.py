"""The Python API. Each command of the command line is a thin call of it."""

from typing import TYPE_CHECKING

from sqlsq.core.lazy import lazy_modules

if not TYPE_CHECKING:
    __getattr__ = lazy_modules(__name__)
