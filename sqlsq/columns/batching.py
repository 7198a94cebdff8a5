"""Takes a wide table a few columns at a time.

The time and memory of a statement grow with the square of its aggregates, so many small
statements are far quicker than one large one.
"""

from collections.abc import Iterator, Sequence
from typing import TypeVar

from sqlsq.core.events import Events

T = TypeVar("T")

COLUMNS_A_BATCH = 40


def column_batches(
    columns: Sequence[T], events: Events, label: str, size: int = COLUMNS_A_BATCH
) -> Iterator[Sequence[T]]:
    """Reports progress under `label`, if there are several batches."""
    for start in range(0, len(columns), size):
        if len(columns) > size:
            events.progress(label, start / len(columns))
        yield columns[start : start + size]
