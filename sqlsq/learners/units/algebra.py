"""Solves the small symmetric systems of a Newton step."""

import math
from collections.abc import Sequence
from operator import mul

SquareMatrix = list[list[float]]


def dot(left: Sequence[float], right: Sequence[float]) -> float:
    """Over the shorter of the two."""
    return float(sum(map(mul, left, right)))


class Cholesky:
    """Factors a positive definite matrix, of which it reads the lower triangle."""

    def __init__(self, matrix: SquareMatrix) -> None:
        self._rows: SquareMatrix = []
        for at, entries in enumerate(matrix):
            row = self._forward(entries)
            # Rounding can leave nothing of a column that repeats others.
            row.append(math.sqrt(max(entries[at] - dot(row, row), 1e-10 * entries[at])))
            self._rows.append(row)
        # The transpose, with rows and columns reversed, is a lower triangle too.
        size = len(matrix)
        self._columns = [[row[at] for row in self._rows[at:][::-1]] for at in reversed(range(size))]

    def _forward(self, values: Sequence[float], rows: SquareMatrix | None = None) -> list[float]:
        solved: list[float] = []
        for value, row in zip(values, rows or self._rows, strict=False):
            solved.append((value - dot(row, solved)) / row[-1])
        return solved

    def solve(self, values: Sequence[float]) -> list[float]:
        return self._forward(self._forward(values)[::-1], self._columns)[::-1]

    def inverse(self) -> SquareMatrix:
        size = len(self._rows)
        return [self.solve([float(i == j) for j in range(size)]) for i in range(size)]
