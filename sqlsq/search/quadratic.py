"""Newton steps: chooses and fits weights on a loss's quadratic approximation."""

import numpy as np
from numpy.typing import NDArray

Numbers = NDArray[np.float64]


def bounded_minimum(
    curvature: Numbers, gradient: Numbers, start: Numbers, bounded: NDArray[np.bool_]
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

    def __init__(self, curvatures: Numbers, targets: Numbers) -> None:
        self._swept = np.block([[curvatures, targets[:, None]], [targets, 0]])
        self.chosen = np.zeros(len(targets), dtype=bool)
        self.toggle(0)

    @property
    def weights(self) -> Numbers:
        return np.where(self.chosen, self._swept[-1, :-1], 0)

    @property
    def worths(self) -> Numbers:
        """What each entry adds to the gain, or would add."""
        own = np.abs(self._swept.diagonal()[:-1])
        return np.where(own > 1e-12, self._swept[-1, :-1] ** 2 / np.maximum(own, 1e-12), 0)

    def choose(self, prices: Numbers, least_help: float) -> None:
        """Adds or drops whichever entry helps most. If none does, swaps one for another."""
        for _ in range(4 * len(prices)):
            profits = self.worths - prices
            helps = np.where(self.chosen, -profits, profits)
            helps[0] = -np.inf
            if helps.max() > least_help:
                self.toggle(first_best(helps))
                continue
            new, old = np.flatnonzero(~self.chosen), np.flatnonzero(self.chosen)[1:]
            helps = profits[new, None] + prices[old] - self._worths_beside(new, old)
            if not helps.size or helps.max() <= least_help:
                return
            row, column = divmod(first_best(helps.ravel()), len(old))
            self.toggle(new[row])
            self.toggle(old[column])

    def _worths_beside(self, new: NDArray[np.intp], old: NDArray[np.intp]) -> Numbers:
        """What each chosen entry would add if each new one were chosen too."""
        swept, shared = self._swept, self._swept[np.ix_(new, old)]
        shares = shared / swept[new, new][:, None]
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


def rounded_weights(
    curvatures: Numbers, exact: Numbers, origin: float = 0.0
) -> tuple[list[int], float]:
    """Whole weights near the exact ones, and what they lose. The bias makes up for what it can.

    `origin` is added to the bias before that is rounded.
    """
    first, whole = curvatures[0], np.round(exact)
    centred = curvatures - np.outer(first, first) / first[0]
    for _ in range(len(exact)):
        before = whole.copy()
        for at in range(1, len(exact)):
            pull = centred[at] @ (whole - exact) / centred[at, at]
            whole[at] -= round(pull) if abs(pull) > 0.5001 else 0
        if (whole == before).all():
            break
    gaps = whole - exact
    bias = round(origin + exact[0] - first[1:] @ gaps[1:] / first[0])
    return [bias, *map(int, whole[1:])], float(gaps @ centred @ gaps)
