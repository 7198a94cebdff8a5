"""The rows that no rule has taken yet, in the order in which they would become seeds."""

from collections.abc import Collection, Iterable, Iterator
from itertools import groupby, islice, zip_longest

from sqlsq.db.session import Row
from sqlsq.db.statements import listed
from sqlsq.training.workspace import Training


class Uncovered:
    """Only their ids and weights are here, so that choosing a rule takes no statement."""

    def __init__(self, training: Training, rows: Iterable[Row]) -> None:
        """`rows` have an id, a class, a draw and a weight, and are in the order of their draws."""
        self._training = training
        self._rows: dict[int, dict[int, tuple[int, float]]] = {c: {} for c in training.labels}
        for row, label, draw, weight in rows:
            self._rows[label][row] = draw, weight
        self._unrecorded: list[int] = []

    def next_seed(self, label: int, among: Collection[int] | None = None) -> int | None:
        return next((row for row in self._rows[label] if among is None or row in among), None)

    def next_seeds(self, depth: int) -> Iterator[int]:
        """First each class's first, then each one's second. Of equal rows, only one."""
        firsts = (islice(self._distinct(label), depth) for label in self._rows)
        return (row for turn in zip_longest(*firsts) for row in turn if row is not None)

    def _distinct(self, label: int) -> Iterator[int]:
        rows = self._rows[label]
        return (next(equal) for _, equal in groupby(rows, lambda row: rows[row][0]))

    def has(self, row: int, label: int) -> bool:
        return row in self._rows[label]

    def of(self, label: int) -> list[int]:
        return [*self._rows[label]]

    def equal_to(self, seed: int, label: int) -> list[int]:
        rows = self._rows[label]
        return [row for row, (draw, _) in rows.items() if draw == rows[seed][0]]

    def weight_of(self, ids: Iterable[int], label: int) -> float:
        rows = self._rows[label]
        return sum((rows[row][1] for row in rows.keys() & ids), 0.0)

    def take_away(self, ids: Iterable[int], label: int) -> float:
        """Returns their weight."""
        rows = self._rows[label]
        taken = rows.keys() & ids
        self._unrecorded += taken
        return sum(rows.pop(row)[1] for row in taken)

    def record(self) -> None:
        """Brings the work table's column `uncovered` up to date."""
        if self._unrecorded:
            taken = f"id IN (SELECT unnest({listed(self._unrecorded)}))"
            update = f"UPDATE {self._training.table} SET uncovered = false WHERE {taken}"
            self._training.session.execute(update, "take away the covered rows")
            self._unrecorded = []
