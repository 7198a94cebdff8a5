"""Which units of time usually have rows: what tells a closed weekend or a gap from an outage.

Units are numbered, and a unit's phase is its place in a cycle, such as its weekday.
"""

import math
from bisect import bisect_right
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import pairwise

# A unit with less than this share of the usual rows has only stray ones.
_STRAY_SHARE = 0.05
# So has one that lies this many units from all others, as 1970-01-01 does.
_FAR = 60
# Empty units are put down to chance unless that is less likely than this.
_UNLIKELY = 0.001
# What befalls more than this share of the units is no exception: those rows just come in bursts.
_SELDOM = 0.25
# Phases differ if they explain this many times the variance that is left within them.
_CLEARLY = 5


class Schedule:
    """Judged by the baseline's `rows` in each unit that has some, up to the unit `stop`."""

    def __init__(self, rows: Mapping[int, int], stop: int, cycle: int) -> None:
        self.cycle, self.span = cycle, range(min(rows, default=stop), stop)
        self._usual = sorted(rows.values())[3 * len(rows) // 4] if rows else 0
        self._busy = _without_lone({unit: n for unit, n in rows.items() if self.is_busy(n)})
        self._empty = stretches_without(self._busy, self.span)
        self.closed: set[int] = set()
        # A phase may lack rows only because it fell in long gaps, so those are found first.
        self.gaps = [gap for gap in self._gaps() if len(gap) >= cycle]
        self.closed = self._closed()
        if levels := self.levels(self._busy):
            # That weekends are quiet does not make an empty weekday any likelier.
            mean = sum(levels.values()) / len(levels)
            self._busy = {
                unit: n * mean / (levels.get(unit % cycle) or mean)
                for unit, n in self._busy.items()
            }
        self.gaps = self._gaps()
        self._spread = self._busy_rows(self.closed), sum(self.counted)

    def is_busy(self, rows: int) -> bool:
        return rows > 0 and rows >= _STRAY_SHARE * self._usual

    def is_open(self, unit: int) -> bool:
        return unit % self.cycle not in self.closed and not self.gap_at(unit)

    def gap_at(self, unit: int) -> range:
        """It is empty if the unit lies in none."""
        at = bisect_right(self.gaps, unit, key=lambda gap: gap.start)
        return self.gaps[at - 1] if at and unit in self.gaps[at - 1] else range(0)

    def open_units(self, units: range) -> list[int]:
        """How many each phase has among them, gaps included."""
        phases = range(self.cycle)
        firsts = ((phase - units.start) % self.cycle for phase in phases)
        counts = ((units.stop - units.start - first - 1) // self.cycle + 1 for first in firsts)
        return [n * (phase not in self.closed) for phase, n in enumerate(counts)]

    @property
    def counted(self) -> list[int]:
        """How many open units each phase has in the baseline."""
        gaps = [*map(self.open_units, self.gaps)]
        return [n - sum(gap[at] for gap in gaps) for at, n in enumerate(self.open_units(self.span))]

    def is_outage(self, empty: int) -> bool:
        """Whether chance would hardly leave so many open units without rows."""
        return _is_unlikely(empty, *self._spread, chances=1)

    def end_of(self, recent: Mapping[int, int]) -> int:
        """The last of the recent units, but for stray ones far after the others."""
        units = sorted(recent)
        end, beyond = units[-1], 0
        for earlier, later in reversed([*pairwise(units)]):
            beyond += recent[later] * (later <= end)
            is_little = later == end or beyond < self._usual
            if later - earlier > _FAR and is_little and self.is_outage(later - earlier):
                end, beyond = earlier, 0
        return end

    def close_unseen(self, recent: Collection[int], units: range) -> None:
        """Of a phase that the baseline never reached, only the `recent` units can tell."""
        seen = {unit % self.cycle for unit in (*self._busy, *recent)}
        recurring = (phase for phase, n in enumerate(self.open_units(units)) if n > 1)
        unseen = {phase for phase in recurring if phase not in seen and not self.counted[phase]}
        if self.is_outage(2 * len(unseen)):
            self.closed |= unseen

    def levels(self, sizes: Mapping[int, float], skipped: Collection[int] = ()) -> dict[int, float]:
        """Each phase's mean size, if they clearly differ. `sizes` lacks the empty units."""
        counts, sums, squares = self.counted, [0.0] * self.cycle, 0.0
        for unit in filter(self.is_open, sizes):
            if unit in skipped:
                counts[unit % self.cycle] -= 1
            else:
                sums[unit % self.cycle] += sizes[unit]
                squares += sizes[unit] ** 2
        means = {phase: sums[phase] / n for phase, n in enumerate(counts) if n}
        if len(means) < 2 or sum(counts) < 2 * len(means) - 1:
            return {}
        explained = sum(sums[phase] * mean for phase, mean in means.items())
        between = (explained - sum(sums) ** 2 / sum(counts)) / (len(means) - 1)
        within = (squares - explained) / (sum(counts) - len(means))
        return means if between > _CLEARLY * within else {}

    def _gaps(self) -> list[range]:
        """The empty stretches from the shortest length on that the other units make unlikely."""
        lengths = {stretch: sum(self.open_units(stretch)) for stretch in self._empty}
        units, rows = sum(self.open_units(self.span)), self._busy_rows(self.closed)
        for shortest in sorted({*lengths.values()} - {0}):
            gaps = [stretch for stretch, length in lengths.items() if length >= shortest]
            left = units - sum(lengths[gap] for gap in gaps)
            is_rare = len(gaps) <= math.ceil(_SELDOM * len(self._busy))
            if is_rare and _is_unlikely(shortest, rows, left, chances=left):
                return gaps
        return []

    def _closed(self) -> set[int]:
        """Phases that never have rows or, where the others nearly always do, seldom."""
        counts, busy = self.counted, Counter(unit % self.cycle for unit in self._busy)
        for most in (_SELDOM, 0):
            closed = {phase for phase, n in enumerate(counts) if n and busy[phase] <= most * n}
            units = sum(n for phase, n in enumerate(counts) if phase not in closed)
            rows = self._busy_rows(closed)
            empty = sum(counts[phase] - busy[phase] for phase in closed)
            is_steady = not most or len(rows) >= (1 - _SELDOM) * units
            if is_steady and _is_unlikely(empty, rows, units, chances=self.cycle**2):
                return closed
        return set()

    def _busy_rows(self, closed: Collection[int]) -> list[float]:
        return [n for unit, n in self._busy.items() if unit % self.cycle not in closed]


def _is_unlikely(empty: int, rows: Sequence[float], units: int, chances: int) -> bool:
    """Whether so many `empty` units are, where other `units` have these `rows`, or else none.

    Rows may come in bursts, as an order's lines do. A unit then has mean² / variance of those.
    """
    if not rows:
        return False
    mean = sum(rows) / units
    # A few equal units do not prove that all are equal.
    doubt = (mean + (mean / 2) ** 2 / units) / units
    bursts = units * mean**2 / (sum(n * n for n in rows) / units - mean**2 + doubt)
    # The chance that every burst misses the empty units.
    return bursts * math.log1p(empty / units) > math.log(chances / _UNLIKELY)


def stretches_without(units: Iterable[int], span: range) -> list[range]:
    """
    >>> stretches_without([2, 3, 6], range(1, 7))
    [range(1, 2), range(4, 6)]
    """
    edges = [span.start - 1, *sorted(unit for unit in units if unit in span), span.stop]
    return [range(low + 1, high) for low, high in pairwise(edges) if high - low > 1]


def _without_lone(rows: Mapping[int, float]) -> dict[int, float]:
    edges: Sequence[float] = [-math.inf, *sorted(rows), math.inf]
    lone = {
        b for a, b, c in zip(edges, edges[1:], edges[2:], strict=False) if min(b - a, c - b) > _FAR
    }
    is_rare = len(lone) <= _SELDOM * len(rows)
    return {unit: n for unit, n in rows.items() if not (is_rare and unit in lone)}
