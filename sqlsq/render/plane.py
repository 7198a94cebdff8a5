"""The plane of two attributes: a grid of class counts, and the boundaries of weighted sums."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise, product

from sqlsq.render.plots import Axis, Drawing

# A boundary is followed through this many squares along each axis.
_SQUARES = 50

Margin = Callable[[float, float], float]


@dataclass(frozen=True)
class Boundary:
    """The points at which the margin is 0."""

    title: str
    colour: str
    margin: Margin


@dataclass(frozen=True)
class Plane(Drawing):
    """`cells` has the rows of each class, most first, by a cell's column and row from the bottom
    left.

    `steps` are the boundaries that a search went through on its way to the `boundaries`.
    """

    x: Axis
    y: Axis
    size: tuple[int, int]
    cells: Mapping[tuple[int, int], Sequence[tuple[int, int]]]
    legend: Sequence[str]
    boundaries: Sequence[Boundary]
    steps: Sequence[Boundary]

    def path(self, boundary: Boundary) -> str:
        """For an SVG of 100 by 100."""
        return _contour(boundary.margin, self.x, self.y)


def _contour(margin: Margin, x: Axis, y: Axis) -> str:
    """By marching squares. That is exact for a straight line."""

    def value(axis: Axis, step: int) -> float:
        return axis.marks[0] + (axis.marks[-1] - axis.marks[0]) * step / _SQUARES

    corners = product(range(_SQUARES + 1), repeat=2)
    margins = {(i, j): margin(value(x, i), value(y, j)) for i, j in corners}

    def crossings(i: int, j: int) -> Iterator[str]:
        for a, b in pairwise([(i, j), (i + 1, j), (i + 1, j + 1), (i, j + 1), (i, j)]):
            if (margins[a] >= 0) != (margins[b] >= 0):
                share = margins[a] / (margins[a] - margins[b])
                across, up = (100 * (a[k] + share * (b[k] - a[k])) / _SQUARES for k in (0, 1))
                yield f"{across:.2f} {100 - up:.2f}"

    points = [
        point for square in product(range(_SQUARES), repeat=2) for point in crossings(*square)
    ]
    return "".join(f"M{a}L{b}" for a, b in zip(points[::2], points[1::2], strict=True))
