"""A node's best premises, which stay of use while its positives are taken away."""

from collections.abc import Collection, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from sqlsq.learners.classic.objects import score
from sqlsq.search.premises import PremiseKind, unpacked
from sqlsq.training.codebook import MISSING, Codebook

# The columns of a premise, as the counting query returns it.
_SCORE, _NUMBER, _P, _N, _COLUMNS = 0, 2, 4, 5, 6
_AT_MOST, _ABOVE, _KNOWN = map(int, (PremiseKind.AT_MOST, PremiseKind.ABOVE, PremiseKind.KNOWN))


def cell_range(codebook: Codebook, number: Any) -> tuple[Any, Any]:
    """The least and the greatest cell for which a premise holds, or each of an array of them."""
    _, slot, code, kind = unpacked(codebook, number)
    cell = slot * codebook.stride + code
    from_first, to_last = (kind == _AT_MOST) | (kind == _KNOWN), (kind == _ABOVE) | (kind == _KNOWN)
    low = cell + (kind == _ABOVE) + from_first * (MISSING + 1 - code)
    return low, cell + to_last * (codebook.other - code)


class Shortlist:
    """A node's negatives never change and its positives only shrink, so no score can rise.

    While the best of the list beats the score that the best of all other premises once had, it is
    the best of all. Premises are in the order in which equal ones are preferred.
    """

    def __init__(self, codebook: Codebook, scored: Sequence[float], length: int) -> None:
        """`scored` has the best premises one after another, and one beyond `length` if any."""
        premises = np.array(scored).reshape(-1, _COLUMNS)
        self._codebook = codebook
        self._bar = tuple(premises[length, [_SCORE, _NUMBER]]) if len(premises) > length else None
        premises = premises[np.argsort(-premises[:length, _NUMBER])]
        self._scores, self._p, self._n = premises[:, _SCORE], premises[:, _P], premises[:, _N]
        self._numbers = -premises[:, _NUMBER].astype(np.int64)

    @property
    def best(self) -> int | None:
        """Its place in the list."""
        return int(self._scores.argmax()) if self._scores.any() else None

    @property
    def is_sure(self) -> bool:
        if self._bar is None:
            return True
        at = self._scores.argmax()
        return bool((self._scores[at], -self._numbers[at]) > self._bar)

    def leaders(self, most: int) -> list[int]:
        return [*np.argsort(-self._scores, kind="stable")[:most].tolist()]

    def number(self, at: int) -> int:
        return self._numbers.item(at)

    def counts(self, at: int) -> tuple[float, float]:
        return self._p.item(at), self._n.item(at)

    def strike(self, lows: Collection[int]) -> None:
        """Out with the premises whose cells begin at these."""
        self._p = np.where(np.isin(self._edges[0], [*lows]), 0, self._p)
        self._scores = score(self._p, self._n)

    def lose(self, cells: Sequence[int], weights: Sequence[float]) -> None:
        """Takes away positives, which had so much weight in each of these cells."""
        unsorted = np.array(cells)
        order, up_to = unsorted.argsort(), np.zeros(len(cells) + 1)
        np.array(weights)[order].cumsum(out=up_to[1:])
        before, through = up_to[unsorted[order].searchsorted(self._edges)]
        self._p = np.maximum(self._p - (through - before), 0)
        self._scores = score(self._p, self._n)

    @cached_property
    def _edges(self) -> np.ndarray:
        low, high = cell_range(self._codebook, self._numbers)
        return np.array([low, high + 1])
