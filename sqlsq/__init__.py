"""Learn readable if-then rules from data where it already is: in a database."""

from typing import TYPE_CHECKING, Any

from sqlsq.core.errors import SqlsqError
from sqlsq.core.events import Events, Step
from sqlsq.core.lazy import imported
from sqlsq.version import __version__

if TYPE_CHECKING:
    from sqlsq.api.database import Database, connect
    from sqlsq.files import ReadOptions
    from sqlsq.learners.classic.objects import (
        best_premise,
        create_premise_set,
        satisfied,
        satisfied_set,
    )

# Imported on first use, so that the command line starts quickly.
_HOMES = {
    "Database": "api.database",
    "connect": "api.database",
    "ReadOptions": "files",
    "best_premise": "learners.classic.objects",
    "create_premise_set": "learners.classic.objects",
    "satisfied": "learners.classic.objects",
    "satisfied_set": "learners.classic.objects",
}

__all__ = [
    "Database",
    "Events",
    "ReadOptions",
    "SqlsqError",
    "Step",
    "__version__",
    "best_premise",
    "connect",
    "create_premise_set",
    "satisfied",
    "satisfied_set",
]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'sqlsq' has no attribute '{name}'")
    return imported(f"{_HOMES[name]}:{name}")
