"""Chooses rules and fits their weights together, on the loss's quadratic approximation.

Sweeping a rule into a matrix of curvatures gives, in one step, the best weights with it, and what
each other rule would add or each chosen one take away.
"""

from collections.abc import Sequence
from operator import mul


class Quadratic:
    """The gain of weights w is 2 b·w - w·A w. The first entry is the bias, and is always chosen.

    >>> fit = Quadratic([[4.0, 2.0], [2.0, 2.0]], [6.0, 5.0])
    >>> fit.worth(1)
    4.0
    >>> fit.toggle(1)
    >>> fit.weights
    [0.5, 2.0]
    """

    def __init__(self, curvatures: Sequence[Sequence[float]], targets: Sequence[float]) -> None:
        # The matrix is symmetric, so each row ends at the diagonal. The targets are a last row.
        self._rows = [list(row[: at + 1]) for at, row in enumerate([*curvatures, targets])]
        self.chosen: set[int] = set()
        self.toggle(0)

    @property
    def weights(self) -> list[float]:
        return [weight if at in self.chosen else 0.0 for at, weight in enumerate(self._rows[-1])]

    def worth(self, at: int) -> float:
        """What the entry adds to the gain, or would add."""
        own = abs(self._rows[at][at])
        return self._rows[-1][at] ** 2 / own if own > 1e-12 else 0.0

    def worth_beside(self, at: int, newcomer: int) -> float:
        """What a chosen entry would add if another were chosen too."""
        rows = self._rows
        shared = rows[at][newcomer] if newcomer < at else rows[newcomer][at]
        share = shared / rows[newcomer][newcomer]
        return (rows[-1][at] - share * rows[-1][newcomer]) ** 2 / (share * shared - rows[at][at])

    def choose(self, prices: Sequence[float], least_help: float) -> None:
        """Adds or drops whichever entry helps most. If none does, swaps one for another."""
        for _ in range(4 * len(prices)):
            profits = {at: self.worth(at) - prices[at] for at in range(1, len(prices))}
            helps: dict[tuple[int, ...], float] = {
                (at,): -p if at in self.chosen else p for at, p in profits.items()
            }
            if max(helps.values(), default=0) <= least_help:
                helps = {
                    (new, old): profits[new] + prices[old] - self.worth_beside(old, new)
                    for new in sorted(profits.keys() - self.chosen)
                    for old in sorted(self.chosen - {0})
                }
            if max(helps.values(), default=0) <= least_help:
                return
            for at in max(helps, key=helps.__getitem__):
                self.toggle(at)

    def toggle(self, at: int) -> None:
        """Chooses the entry, or takes it out again."""
        pivot, sign = self._rows[at][at], -1 if at in self.chosen else 1
        column = [*self._rows[at], *(row[at] for row in self._rows[at + 1 :])]
        scaled = [value / pivot for value in column]
        for other, (row, factor) in enumerate(zip(self._rows, column, strict=True)):
            if other != at and factor:
                row[:] = [value - factor * part for value, part in zip(row, scaled, strict=False)]
                if other > at:
                    row[at] = sign * factor / pivot
        self._rows[at] = [*(sign * part for part in scaled[:at]), -1 / pivot]
        self.chosen ^= {at}


def rounded_weights(
    curvatures: Sequence[Sequence[float]], exact: Sequence[float], origin: float = 0.0
) -> tuple[list[int], float]:
    """Whole weights near the exact ones, and what they lose. The bias makes up for what it can.

    `origin` is added to the bias before that is rounded.
    """
    size, first = len(exact), curvatures[0]
    centred = [
        [curvatures[i][j] - first[i] * first[j] / first[0] for j in range(size)]
        for i in range(size)
    ]
    whole = [round(weight) for weight in exact]
    gaps = [w - x for w, x in zip(whole, exact, strict=True)]
    for _ in range(size):
        moved = False
        for at in range(1, size):
            pull = sum(map(mul, centred[at], gaps)) / centred[at][at]
            if abs(pull) > 0.5001:
                whole[at], gaps[at], moved = whole[at] - round(pull), gaps[at] - round(pull), True
        if not moved:
            break
    whole[0] = round(origin + exact[0] - sum(map(mul, first[1:], gaps[1:])) / first[0])
    return whole, sum(
        gap * sum(map(mul, row, gaps)) for gap, row in zip(gaps, centred, strict=True)
    )
