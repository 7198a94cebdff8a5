"""One module for each kind of run, named after the kind: its options, how it runs and repeats,
and its summary. Its `RUN` is the class of its stored runs.
"""

from typing import TYPE_CHECKING

from sqlsq.core.lazy import lazy_modules

if not TYPE_CHECKING:
    __getattr__ = lazy_modules(__name__)
