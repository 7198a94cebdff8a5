"""The recent rows and the baseline: which they are, how long each lasts, and how busy each is."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from sqlsq.core.errors import SqlsqError, plural
from sqlsq.db.catalog import Column, Table
from sqlsq.db.scratch import Scratch
from sqlsq.db.statements import identifier
from sqlsq.db.trees import sql_of
from sqlsq.dialects.predicates import DUCKDB
from sqlsq.mining import deviations
from sqlsq.mining.layouts import known_cell
from sqlsq.mining.options import AnomalyOptions
from sqlsq.mining.statements import chosen_rows, condition_sql, sql
from sqlsq.mining.timeline import time_column
from sqlsq.model.attributes import NUMBERS, Attribute, Family, family_of

_DAY = 86_400
_UNITS = {"day": _DAY, "hour": 3600, "minute": 60, "second": 1}
_REGULAR_STEPS = {"year": 365, "quarter": 89, "month": 28, "week": 7}
_PURPOSE = "measure the periods"


@dataclass(frozen=True)
class Clock:
    """Time in units such as days. `bucket` is SQL for the unit that a row falls in."""

    unit: str
    bucket: str
    baseline: float
    recent: float


class Periods:
    def __init__(
        self, work: Scratch, table: Table, options: AnomalyOptions, notes: list[str]
    ) -> None:
        self.work, self.options = work, options
        self.column = column = time_column(table, options.time)
        time, self._since = known_cell(column), _since(column, options.since)
        self.is_recent, is_baseline = f"{time} >= {self._since}", f"{time} < {self._since}"
        if options.baseline is not None:
            is_baseline += f" AND {condition_sql(options.baseline, '--baseline')}"
        rows = chosen_rows(table, options.where)
        tests = (self.is_recent, is_baseline, f"{time} IS NULL")
        counts = ", ".join(f"count(*) FILTER ({test})" for test in tests)
        self.recent, self.baseline, timeless, first, last = work.row(
            f"SELECT {counts}, min({time})::VARCHAR, max({time})::VARCHAR FROM {rows}",
            "split the rows by time",
        )
        if first is None:
            raise SqlsqError(f"{table.name} has no rows with a {column.name}.")
        span = f"{column.name} runs from {first} to {last}."
        if not self.recent:
            raise SqlsqError(f"No row is from {options.since} on: {span}")
        if not self.baseline:
            meeting = " and meets --baseline" if options.baseline else ""
            raise SqlsqError(f"No row is before {options.since}{meeting}: {span}")
        if timeless:
            notes.append(f"Left out {plural(timeless, 'row')} with no {column.name}.")
        alias = identifier(table.path[-1])
        self.rows = f"(FROM {rows} WHERE {self.is_recent} OR {is_baseline}) AS {alias}"
        self.position = self._position(time)

    def _position(self, time: str) -> str:
        """SQL for a time as a number: seconds on the clock, for dates and times."""
        family = family_of(self.column.type)
        if family in NUMBERS:
            return f"({time})::DOUBLE"
        return f"epoch({time})" if family is Family.TIME else f"epoch(({time})::TIMESTAMP)"

    @cached_property
    def clock(self) -> Clock:
        family, name = family_of(self.column.type), self.column.name
        select = sql("time_steps", rows=self.rows, position=self.position)
        times, first, last, least, most = self.work.row(select, _PURPOSE)
        if times < 2:
            raise SqlsqError(f"{name} needs a finite value in each of the two periods.")
        if family in NUMBERS:
            if 3 * times <= self.baseline + self.recent or least == most:
                return self._by_values(name)
            width = 10.0 ** math.floor(math.log10((last - first) / 10))
            width = max(width, 1) if family is Family.INTEGER else width
            return self._by_width(f"{width:g} of {name}", width, first, last)
        for unit, days in _REGULAR_STEPS.items():
            if days * _DAY <= least <= most <= 1.11 * days * _DAY:
                return self._by_values(unit)
        fitting = (unit for unit, width in _UNITS.items() if last - first >= min(2 * width, _DAY))
        unit = next(fitting, "second")
        return self._by_width(unit, _UNITS[unit], first, last)

    def _by_values(self, unit: str) -> Clock:
        """Each time that has rows is a unit."""
        times = f"count(DISTINCT {self.position})"
        select = f"SELECT {times} FILTER (NOT {self.is_recent}), {times} FILTER ({self.is_recent})"
        return Clock(unit, self.position, *self.work.row(f"{select} FROM {self.rows}", _PURPOSE))

    def _by_width(self, unit: str, width: float, first: float, last: float) -> Clock:
        """A part of a day counts by the share of the baseline's rows that come in those hours."""
        [since] = self.work.row(f"SELECT {self._position(self._since)}", _PURPOSE)
        units = f"{self.position} / {width!r}::DOUBLE"
        bucket, ends = f"floor({units})", [end / width for end in (first, since, last)]
        earlier = (
            f"count(*) FILTER ({units} - {bucket} {test} {end - math.floor(end)!r}::DOUBLE)"
            for end, test in zip(ends, ("<", "<", "<="), strict=True)
        )
        select = f"SELECT count(DISTINCT {bucket}), {', '.join(earlier)} FROM {self.rows}"
        seen, *counts = self.work.row(f"{select} WHERE NOT {self.is_recent}", _PURPOSE)
        start, middle, end = (
            math.floor(end) + count / self.baseline for end, count in zip(ends, counts, strict=True)
        )
        # The first and the last row of a whole day come a little after and before its ends.
        slack = min(0.25, max(0.02, 3 * seen / self.baseline))
        baseline, recent = (
            round(length) if length > 0.5 and abs(length - round(length)) <= slack else length
            for length in (middle - start, end - middle)
        )
        if self.options.baseline is not None:
            baseline = min(baseline, seen)
        least = seen / self.baseline
        return Clock(unit, bucket, baseline or least, recent or least)

    def volume(self) -> dict[str, Any]:
        """The rows a unit of time in each period, and the p-value of their difference."""
        clock = self.clock
        counts = (
            f"SELECT count(*) AS n FROM {self.rows} WHERE NOT {self.is_recent} GROUP BY"
            f" {clock.bucket}"
        )
        [squares] = self.work.row(f"SELECT sum(n * n) FROM ({counts})", _PURPOSE)
        usual, degrees = self.baseline / clock.baseline, round(clock.baseline) - 1
        dispersion = (squares / usual - self.baseline) / max(degrees, 1)
        share = clock.recent / (clock.baseline + clock.recent)
        found = deviations.of_share(self.recent, self.baseline + self.recent, share)
        if degrees > 0 and dispersion > 1:
            found = deviations.with_dispersion(found, dispersion, degrees)
        p = deviations.p_value_of(found)
        return {
            "unit": clock.unit,
            "baseline": usual,
            "recent": self.recent / clock.recent,
            "p_value": p,
        }


def _since(column: Column, text: str) -> str:
    try:
        return sql_of(DUCKDB.literal(Attribute(column.name, column.type).parse(text)))
    except ValueError:
        raise SqlsqError(
            f"--since '{text}' is not a value of {column.name}, a {column.type}."
            " Write dates as in 2025-03-31, and times as in '2025-03-31 14:00'."
        ) from None
