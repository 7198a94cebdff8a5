"""Whether a segment moved: in how many rows it has (mix), or in their mean (rate).

It must differ both from its own past and from how the other rows moved. So a change that is spread
evenly has no segment, and a segment that merely stood still is none either.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from sqlsq.mining import deviations

_FEWEST_FOR_A_MEAN = 3
_CLEARLY = 3  # standard deviations

Node = tuple[int, ...]  # the ids of some conditions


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


@dataclass(frozen=True)
class Candidate:
    """A segment: a node and one more condition. `mix` and `rate` are in standard deviations."""

    node: Node
    added: int
    sums: Segment
    mix: float
    rate: float
    log_tests: float

    @property
    def conditions(self) -> Node:
        return tuple(sorted((*self.node, self.added)))

    @property
    def log_p(self) -> float:
        """Of both deviations together, by χ² with two degrees, times the segments of its length."""
        return self.log_tests - (self.mix**2 + self.rate**2) / 2

    @property
    def p_value(self) -> float:
        return math.exp(min(self.log_p, 0))

    @property
    def order(self) -> tuple[object, ...]:
        """Of a segment and its opposite, the one that grew comes first."""
        return round(self.log_p, 6), -self.sums.after.rows / self.sums.both.rows, self.conditions


def holds(conditions: Node) -> str:
    """SQL for whether a row's items meet them."""
    return f"({' AND '.join(f'list_contains(items, {id})' for id in conditions) or 'true'})"
