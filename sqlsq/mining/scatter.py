"""Holds a segment's move against how much it differs from day to day in the baseline."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from sqlsq.db.scratch import Scratch, Temporary
from sqlsq.mining import deviations
from sqlsq.mining.moves import Candidate, Node, Segment, holds
from sqlsq.mining.statements import sql

_STEADIEST = 0.01


class Scatter(NamedTuple):
    """How a segment differs among the baseline's days: their squared deviations, added up."""

    days: int = 0
    squares: float = 0

    @property
    def dispersion(self) -> float:
        """Independent rows give 1, give or take `play`."""
        return self.squares / (self.days - 1) if self.days > 1 else 1

    @property
    def play(self) -> float:
        return 2 * math.sqrt(2 / max(self.days - 1, 1))

    @property
    def is_wide(self) -> bool:
        return self.dispersion > 1 + self.play

    def thinned(self, share: float) -> "Scatter":
        """What that share of the segment's rows would show."""
        return Scatter(self.days, (1 + (self.dispersion - 1) * share) * (self.days - 1))

    def steadied(self, found: float) -> float:
        """A move counts for less where days differ of themselves.

        It counts for more where they hardly do, as in a table with one row for each shop and day.
        """
        if self.is_wide:
            return deviations.with_dispersion(found, self.dispersion, self.days - 1)
        if self.dispersion < (1 - self.play) / 2:
            dispersion = max(self.dispersion, _STEADIEST)
            return max(found, deviations.with_dispersion(found, dispersion, self.days - 1))
        return found


def _widest(own: Scatter, inherited: Sequence[Scatter]) -> Scatter:
    """What the baseline seldom saw, such as heat with wind, still comes and goes as heat does."""
    wide = (each for each in (own, *inherited) if each.is_wide)
    return max(wide, key=lambda each: each.dispersion, default=own)


class BaselineDays:
    """`days` has each day's distinct rows, and `singles` are the segments of one condition."""

    def __init__(self, work: Scratch, days: Temporary, singles: Sequence[Candidate]) -> None:
        self.work, self.days = work, days
        self._singles = {each.added: each.sums for each in singles}
        self._of_singles = self._scatters((), [*self._singles])

    def steadied(self, candidates: Sequence[Candidate]) -> Iterator[Candidate]:
        """In their order. All that extend one node are measured when the first of them is due."""
        added: dict[Node, list[int]] = defaultdict(list)
        for each in candidates:
            added[each.node].append(each.added)
        scatters: dict[Node, dict[int, tuple[Scatter, Scatter]]] = {(): self._of_singles}
        for each in candidates:
            if each.node not in scatters:
                self.work.events.progress("Comparing the days", len(scatters) / (len(added) + 1))
                scatters[each.node] = self._scatters(each.node, added[each.node])
            yield self._steadied(each, *scatters[each.node][each.added])

    def _steadied(self, candidate: Candidate, of_mix: Scatter, of_rate: Scatter) -> Candidate:
        ids = [id for id in candidate.conditions if id in self._singles]
        inherited = [self._inherited(candidate.sums, id) for id in ids]
        return replace(
            candidate,
            mix=_widest(of_mix, [mix for mix, _ in inherited]).steadied(candidate.mix),
            rate=_widest(of_rate, [rate for _, rate in inherited]).steadied(candidate.rate),
        )

    def _inherited(self, segment: Segment, wider: int) -> tuple[Scatter, Scatter]:
        """From a condition that all of the segment's rows meet."""
        periods = zip(segment, self._singles[wider], strict=True)
        share = max(own.rows / every.rows for own, every in periods if every.rows)
        mix, rate = self._of_singles[wider]
        return mix.thinned(share), rate.thinned(share)

    def _scatters(self, node: Node, ids: list[int]) -> dict[int, tuple[Scatter, Scatter]]:
        """Of the share and of the mean of the node's rows that meet each further condition."""
        days = f"(FROM {self.days} WHERE NOT recent)"
        select = sql("daily_scatter", days=days, holds=holds(node))
        rows = self.work.session.rows(select, "compare the days", {"ids": ids})
        found = {id: (Scatter(*sums[:2]), Scatter(*sums[2:])) for id, *sums in rows}
        return dict.fromkeys(ids, (Scatter(), Scatter())) | found
