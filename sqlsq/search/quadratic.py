"""Newton steps: chooses and fits weights on a loss's quadratic approximation."""

from copy import copy
from typing import Self

import numpy as np
from numpy.typing import NDArray

Numbers = NDArray[np.float64]
Indices = NDArray[np.intp]
Mask = NDArray[np.bool_]


def bounded_minimum(
    curvature: Numbers, gradient: Numbers, start: Numbers, bounded: Mask
) -> Numbers:
    """Of the parabola around `start`. A `bounded` weight that reaches 0 stays there.

    >>> bounded_minimum(np.eye(2), np.array([3.0, 3]), np.ones(2), np.array([True, False]))
    array([ 0., -2.])
    """
    weights, free = start.astype(float), ~bounded | (start > 0) | (gradient < 0)
    while True:
        way, downhill = np.zeros(len(start)), -gradient - curvature @ (weights - start)
        way[free] = np.linalg.solve(curvature[np.ix_(free, free)], downhill[free])
        falling = bounded & (way < 0)
        room = np.divide(weights, -way, out=np.full(len(start), np.inf), where=falling)
        share = min(1.0, room.min())
        weights = np.where(room <= share, 0, weights + share * way)
        if share == 1:
            return weights
        free &= room > share


class Quadratic:
    """The gain of weights w is 2 b·w - w·A w. The first entry is the bias, and is always chosen.

    Sweeping an entry into the matrix gives, in one step, the best weights with it, and what each
    other entry would add or each chosen one take away.

    >>> fit = Quadratic(np.array([[4.0, 2.0], [2.0, 2.0]]), np.array([6.0, 5.0]))
    >>> print(fit.worths[1])
    4.0
    >>> fit.toggle(1)
    >>> fit.weights
    array([0.5, 2. ])
    """

    def __init__(self, curvatures: Numbers, targets: Numbers, chosen: Mask | bool = False) -> None:
        whole = np.block([[curvatures, targets[:, None]], [targets, 0]])
        self.chosen = (np.arange(len(targets)) == 0) | chosen
        own = np.flatnonzero(self.chosen)
        inverse = np.linalg.inv(whole[np.ix_(own, own)])
        solved = np.linalg.solve(whole[np.ix_(own, own)], whole[own])
        self._swept: Numbers = whole - whole[:, own] @ solved
        self._swept[own], self._swept[:, own] = solved, solved.T
        self._swept[np.ix_(own, own)] = -inverse

    def copy(self) -> Self:
        other = copy(self)
        other._swept, other.chosen = self._swept.copy(), self.chosen.copy()
        return other

    @property
    def gain(self) -> float:
        return float(-self._swept[-1, -1])

    @property
    def weights(self) -> Numbers:
        """Of an entry that is not chosen, the weight that it would have."""
        own = np.maximum(self._swept.diagonal()[:-1], 1e-12)
        return np.where(self.chosen, self._swept[-1, :-1], self._swept[-1, :-1] / own)

    @property
    def worths(self) -> Numbers:
        """What each entry adds to the gain, or would add."""
        own = np.abs(self._swept.diagonal()[:-1])
        return np.where(own > 1e-12, self._swept[-1, :-1] ** 2 / np.maximum(own, 1e-12), 0)

    def worth_of(self, entries: Indices) -> float:
        """What some chosen entries add together."""
        weights = self._swept[-1, entries]
        return float(-weights @ np.linalg.solve(self._swept[np.ix_(entries, entries)], weights))

    def worths_beside(self, new: Indices, old: Indices) -> Numbers:
        """What each chosen entry would add if each new one were chosen too."""
        swept, shared = self._swept, self._swept[np.ix_(new, old)]
        shares = shared / np.maximum(swept[new, new], 1e-12)[:, None]
        left = swept[-1, old] - shares * swept[-1, new][:, None]
        worths: Numbers = left**2 / (shares * shared - swept[old, old])
        return worths

    def toggle(self, at: int) -> None:
        """Chooses the entry, or takes it out again."""
        swept, column = self._swept, self._swept[at].copy()
        swept -= np.outer(column, column / column[at])
        swept[at] = swept[:, at] = (-1 if self.chosen[at] else 1) * column / column[at]
        swept[at, at] = -1 / column[at]
        self.chosen[at] ^= True


def first_best(values: Numbers) -> int:
    """Values that differ only by rounding tie, so that every machine makes the same choice."""
    return int(np.argmax(values >= values.max() - 1e-9 * abs(values.max())))
