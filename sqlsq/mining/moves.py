"""Whether a segment moved: in how many rows it has (mix), or in their mean (rate).

It must differ both from its own past and from how the other rows moved. So a change that is spread
evenly has no segment, and a segment that merely stood still is none either.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from sqlsq.mining import deviations

_FEWEST_FOR_A_MEAN = 3
_STEADIEST = 0.01
_CLEARLY = 3  # standard deviations


class Sums(NamedTuple):
    """Some rows, and the sums of the powers of their values. Those are whole numbers."""

    rows: int = 0
    first: int = 0
    second: int = 0
    third: int = 0
    fourth: int = 0

    def plus(self, other: "Sums", sign: int = 1) -> "Sums":
        return Sums(*(own + sign * more for own, more in zip(self, other, strict=True)))

    @property
    def mean(self) -> float:
        return self.first / self.rows if self.rows else 0

    @property
    def variance(self) -> float:
        """At least what rounding the values may hide."""
        return max((self.rows * self.second - self.first**2) / self.rows**2, 1)

    @property
    def tail(self) -> float:
        """The skewness, or what two long tails amount to."""
        n, a, b, c, d = self
        third = (n * n * c - 3 * n * a * b + 2 * a**3) / n**3
        fourth = (n**3 * d - 4 * n * n * a * c + 6 * n * a * a * b - 3 * a**4) / n**4
        excess = max(fourth / self.variance**2 - 3, 0)
        return max(abs(third) / math.sqrt(self.variance**3), math.sqrt(excess))


class Segment(NamedTuple):
    before: Sums
    after: Sums

    def without(self, other: "Segment") -> "Segment":
        return Segment(self.before.plus(other.before, -1), self.after.plus(other.after, -1))

    @property
    def both(self) -> Sums:
        return self.before.plus(self.after)

    @property
    def shift(self) -> float:
        return self.after.mean - self.before.mean if self.before.rows and self.after.rows else 0

    @property
    def sparseness(self) -> float:
        """The variance of the shift, for rows of variance 1."""
        return 1 / self.before.rows + 1 / self.after.rows


@dataclass(frozen=True)
class Judge:
    function: str  # count, sum or avg
    zero: float  # the value that stands for 0
    lengths: tuple[float, float]  # of the periods
    whole: Segment

    def mix(self, own: Segment, rest: Segment) -> float:
        """In standard deviations."""
        rows, others = own.both, rest.both
        if not (own.after.rows + rest.after.rows and own.before.rows + rest.before.rows):
            return 0
        relative = deviations.of_two_shares(own.after.rows, rows.rows, rest.after.rows, others.rows)
        if self.function == "avg":
            # A share moves an average only if its mean is another.
            error = math.sqrt(rows.variance / rows.rows + others.variance / others.rows)
            return abs(relative) if abs(rows.mean - others.mean) > _CLEARLY * error else 0
        share = self.lengths[1] / sum(self.lengths)
        return _least([relative, deviations.of_share(own.after.rows, rows.rows, share)])

    def rate(self, own: Segment, rest: Segment) -> float:
        """In standard deviations. The other rows may have moved by an amount or by a factor."""
        if self.function == "count" or min(own.before.rows, own.after.rows) < _FEWEST_FOR_A_MEAN:
            return 0
        variance = own.both.variance * own.sparseness
        found = [own.shift / math.sqrt(variance)]
        if rest.before.rows and rest.after.rows:
            level, others = own.before.mean - self.zero, rest.before.mean - self.zero
            for factor in (1, level / others) if level * others > 0 else (1,):
                error = math.sqrt(variance + factor**2 * rest.both.variance * rest.sparseness)
                found.append((own.shift - factor * rest.shift) / error)
        return deviations.with_skew(_least(found), own.both.tail * math.sqrt(own.sparseness))

    def share_of_the_change(self, own: Segment, rest: Segment) -> float:
        """Roughly, and without a sign."""
        if self.function != "avg":
            part, whole = (abs(self._change_of_total(each)) for each in (own, self.whole))
        else:
            before, after = (a.rows / b.rows for a, b in zip(own, self.whole, strict=True))
            mix = (after - before) * (own.both.mean - rest.both.mean)
            part, whole = abs(mix) + abs(own.shift) * (before + after) / 2, abs(self.whole.shift)
        return part / whole if whole else math.inf

    def _change_of_total(self, segment: Segment) -> float:
        before, after = (
            (sums.first - sums.rows * self.zero) / length
            for sums, length in zip(segment, self.lengths, strict=True)
        )
        return after - before


def _least(found: Sequence[float]) -> float:
    """The smallest of some deviations that all point one way."""
    return max(min(found), -max(found), 0)


def steadied(mix: float, rate: float, days: Sequence[tuple[Sums, Sums]]) -> tuple[float, float]:
    """By the baseline's `days`, each with the segment's rows and the others'.

    A move counts for less where days differ of themselves, and for more where they hardly do, as in
    a table with one row for each shop, product and day.
    """
    own, others = _total(day[0] for day in days), _total(day[1] for day in days)
    if not own.rows or not others.rows:
        return mix, rate
    share = own.rows / (own.rows + others.rows)
    sizes = [(a.rows, a.rows + b.rows) for a, b in days]
    counts = [(rows - share * every) ** 2 / (every * share * (1 - share)) for rows, every in sizes]
    means = [
        (a.mean - b.mean - own.mean + others.mean) ** 2
        / (own.variance / a.rows + others.variance / b.rows)
        for a, b in days
        if a.rows and b.rows
    ]
    return _allowing_for(mix, counts), _allowing_for(rate, means)


def _allowing_for(found: float, squares: Sequence[float]) -> float:
    degrees = len(squares) - 1
    if degrees < 1:
        return found
    # Independent rows give a dispersion of 1, give or take `play`.
    dispersion, play = sum(squares) / degrees, 2 * math.sqrt(2 / degrees)
    if dispersion > 1 + play:
        return deviations.with_dispersion(found, dispersion, degrees)
    if dispersion < (1 - play) / 2:
        return max(found, deviations.with_dispersion(found, max(dispersion, _STEADIEST), degrees))
    return found


def _total(parts: Iterable[Sums]) -> Sums:
    return Sums(*map(sum, zip(*parts, strict=True)))
