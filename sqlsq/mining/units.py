"""Chooses the unit of time, such as a day or a month, and counts the rows of each."""

import math
from bisect import bisect_right
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise
from typing import NamedTuple

from sqlsq.core.errors import SqlsqError, listing, plural
from sqlsq.mining.periods import DAY, Periods
from sqlsq.mining.statements import sql
from sqlsq.model.attributes import NUMBERS, Family, family_of

_WIDTHS = {"day": DAY, "hour": 3600, "minute": 60, "second": 1}
_CYCLES = {"day": 7, "hour": 24}
_STEPS = {"year": 365, "quarter": 89, "month": 28, "fortnight": 14, "week": 7}
_LONGEST_STEP = 1.11  # a month may be this many times as long as February
_PURPOSE = "measure the periods"


class Tally(NamedTuple):
    """A unit's rows in one period, the size of what they add up to, and the last one's time."""

    rows: int
    size: float
    last: float


@dataclass(frozen=True)
class Units:
    """Numbered in the order of time. Only those with rows are listed."""

    name: str
    bucket: str  # SQL that is equal for the rows of a unit
    baseline: dict[int, Tally]
    recent: dict[int, Tally]
    since: int  # the unit in which the recent period begins
    label: Callable[[range], str]
    cycle: int = 1  # the units after which closures recur
    # Given the last time: the shares of their units that lie before the first time, before
    # --since, and up to the last.
    shares: Callable[[float], Sequence[float]] = lambda last: (0, 0, 1)

    @property
    def are_days(self) -> bool:
        return self.cycle == _CYCLES["day"]


@dataclass
class UnitChooser:
    periods: Periods
    size: str  # SQL for what a row adds to the figure that is compared
    notes: list[str]

    def units(self) -> Units:
        periods, column = self.periods, self.periods.column
        slots = {"rows": periods.rows, "position": periods.position, "since": periods.since}
        found = periods.work.row(sql("time_steps", **slots), _PURPOSE)
        times, since, first, early, last, least, usual = found
        if times < 2 or since is None or not first < since <= last:
            raise SqlsqError(f"{column.name} needs a finite value in each of the two periods.")
        self._first, self._since = first, since
        # A stray row long before the others does not decide the unit.
        span = since - (early if since - first > 100 * (since - early) else first)
        if (family := family_of(column.type)) in NUMBERS:
            if 3 * times <= periods.baseline + periods.recent or last - first == least * (
                times - 1
            ):
                return self._by_steps(column.name, least)
            width = 10.0 ** math.floor(math.log10(span / 10))
            width = max(width, 1) if family is Family.INTEGER else width
            return self._by_width(f"{width:g} of {column.name}", width)
        for name, days in _STEPS.items():
            if days * DAY <= least <= usual <= _LONGEST_STEP * days * DAY:
                return self._by_steps(name, usual)
        # A baseline from one morning to midnight is a day.
        span = DAY if since % DAY == 0 and span > DAY / 2 else span
        name = next((name for name, width in _WIDTHS.items() if span >= width), "second")
        return self._by_width(name, _WIDTHS[name])

    def _by_steps(self, name: str, step: float) -> Units:
        """Each time that has rows is a unit, and so is each step that is skipped between them."""
        baseline, recent = self._tallies(self.periods.position)
        times, since = [*baseline, *recent], self._since
        steps = [round((later - earlier) / step) for earlier, later in pairwise(times)]
        if self._is_number:
            steps = self._steps_of_numbers(times, steps, len(baseline))
        numbers = [*accumulate(steps, initial=0)]
        unit_of, last = dict(zip(times, numbers, strict=True)), len(baseline) - 1
        ahead = math.ceil((since - times[last]) / step - (_LONGEST_STEP - 1))

        def label(units: range) -> str:
            at = bisect_right(numbers, units.start) - 1
            where = "from" if numbers[at] == units.start else "after"
            noun = "value" if self._is_number else name
            return f"{plural(len(units), noun)} {where} {self._text(times[at], DAY)}"

        return Units(
            name,
            self.periods.position,
            {unit_of[time]: tally for time, tally in baseline.items()},
            {unit_of[time]: tally for time, tally in recent.items()},
            numbers[last] + min(max(ahead, 1), steps[last]),
            label,
        )

    def _steps_of_numbers(self, times: list[float], steps: list[int], earlier: int) -> list[int]:
        """202501 follows 202412, so only a short skip after an unbroken baseline is empty time."""
        usual = max(steps[: earlier - 1], default=1)
        counted, skips = [1] * (earlier - 1), []
        for at, step in enumerate(steps[earlier - 1 :], start=earlier - 1):
            is_empty_time = usual == 1 and step <= earlier / 2
            counted.append(step if is_empty_time else 1)
            if step > usual and not is_empty_time and times[at + 1] > self._since:
                skips.append(f"{times[at]:.15g} to {times[at + 1]:.15g}")
        if skips:
            self.notes.append(
                f"{self.periods.column.name} skips from {listing(skips)}, and numbers without rows"
                " are not counted. If they stand for dates, make them dates in a query."
            )
        return counted

    def _by_width(self, name: str, width: float) -> Units:
        units = f"{self.periods.position} / {width!r}::DOUBLE"
        baseline, recent = (
            {int(unit): tally for unit, tally in tallies.items()}
            for tallies in self._tallies(f"floor({units})")
        )

        def label(units: range) -> str:
            ends = (self._text(unit * width, width) for unit in (units[0], units[-1]))
            return " to ".join(dict.fromkeys(ends))

        def shares(last: float) -> list[float]:
            return self._shares(units, [end / width for end in (self._first, self._since, last)])

        since = math.floor(self._since / width)
        cycle = _CYCLES.get(name, 1)
        return Units(name, f"floor({units})", baseline, recent, since, label, cycle, shares)

    def _shares(self, units: str, ends: Sequence[float]) -> list[float]:
        """A part of a day counts by the share of rows in those hours, on the baseline's days."""
        periods, (first, since, _) = self.periods, ends
        is_whole = f"{units} >= {since - max(math.floor(since - first), 1)!r}::DOUBLE"
        earlier = (
            f"count(*) FILTER ({units} - floor({units}) {test} {end % 1!r}::DOUBLE)"
            for end, test in zip(ends, ("<", "<", "<="), strict=True)
        )
        rows = f"{periods.rows} WHERE NOT {periods.is_recent} AND {is_whole}"
        select = f"SELECT count(*), {', '.join(earlier)} FROM {rows}"
        whole, *before = periods.work.row(select, _PURPOSE)
        return [n / whole if whole else end % 1 for end, n in zip(ends, before, strict=True)]

    def _tallies(self, bucket: str) -> list[dict[float, Tally]]:
        """The baseline's and the recent ones, in the order of time."""
        periods = self.periods
        # The squares of larger sizes would overflow.
        size = f"coalesce(sum(least(abs(coalesce({self.size}, 0)::DOUBLE), 1e100)), 0)"
        select = (
            f"SELECT {periods.is_recent}, {bucket}, count(*), {size}, max({periods.position})"
            f" FROM {periods.rows} WHERE isfinite({periods.position}) GROUP BY 1, 2 ORDER BY 2"
        )
        found = periods.work.session.rows(select, _PURPOSE)
        return [
            {unit: Tally(*rest) for is_recent, unit, *rest in found if is_recent == wanted}
            for wanted in (False, True)
        ]

    @property
    def _is_number(self) -> bool:
        return family_of(self.periods.column.type) in NUMBERS

    def _text(self, position: float, width: float) -> str:
        if self._is_number:
            return f"{position:.15g}"
        is_time = family_of(self.periods.column.type) is Family.TIME
        kind = "TIME" if is_time else "DATE" if width == DAY else "TIMESTAMP"
        select = f"SELECT make_timestamp({int(position) * 10**6})::{kind}::VARCHAR"
        return str(self.periods.work.row(select, _PURPOSE)[0])
