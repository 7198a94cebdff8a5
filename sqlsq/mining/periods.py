"""The recent rows and the baseline: which they are, how long each lasts, and how busy each is."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from sqlsq.core.errors import SqlsqError, plural
from sqlsq.db.catalog import Column, Table
from sqlsq.db.scratch import Scratch
from sqlsq.db.trees import sql_of
from sqlsq.dialects.predicates import DUCKDB
from sqlsq.mining import deviations
from sqlsq.mining.layouts import known_cell
from sqlsq.mining.options import AnomalyOptions
from sqlsq.mining.statements import condition_sql, rows_meeting, sql, where_sql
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
        self.work, self.table, self.options = work, table, options
        self.column = column = time_column(table, options.time)
        time, self._since = known_cell(column), _since(column, options.since)
        self.is_recent, is_baseline = f"{time} >= {self._since}", f"{time} < {self._since}"
        if options.baseline is not None:
            is_baseline += f" AND {condition_sql(options.baseline, '--baseline')}"
        where = where_sql(options.where)
        rows = rows_meeting(table, where)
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
        self.is_compared = f"({where or 'true'}) AND ({self.is_recent} OR {is_baseline})"
        self.rows = rows_meeting(table, self.is_compared)
        self.position = self._position(time)

    def rows_with(self, columns: Sequence[Column]) -> str:
        """Like `rows`, with only the time and these columns."""
        return rows_meeting(self.table, self.is_compared, [self.column, *columns])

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
        [since] = self.work.row(f"SELECT {self._position(self._since)}", _PURPOSE)
        if times < 2 or since is None or not first < since <= last:
            raise SqlsqError(f"{name} needs a finite value in each of the two periods.")
        if family in NUMBERS:
            if 3 * times <= self.baseline + self.recent or least == most:
                return self._by_values(name)
            width = 10.0 ** math.floor(math.log10((since - first) / 10))
            width = max(width, 1) if family is Family.INTEGER else width
            return self._by_width(f"{width:g} of {name}", width, (first, since, last))
        for unit, days in _REGULAR_STEPS.items():
            if days * _DAY <= least <= most <= 1.11 * days * _DAY:
                return self._by_values(unit)
        # A baseline from one morning to midnight is a day.
        span = _DAY if since % _DAY == 0 and since - first > _DAY / 2 else since - first
        unit = next((unit for unit, width in _UNITS.items() if span >= width), "second")
        return self._by_width(unit, _UNITS[unit], (first, since, last))

    def _by_values(self, unit: str) -> Clock:
        """Each time that has rows is a unit."""
        times = f"count(DISTINCT {self.position})"
        select = f"SELECT {times} FILTER (NOT {self.is_recent}), {times} FILTER ({self.is_recent})"
        return Clock(unit, self.position, *self.work.row(f"{select} FROM {self.rows}", _PURPOSE))

    def _by_width(self, unit: str, width: float, positions: Sequence[float]) -> Clock:
        """A part of a day counts by the share of rows in those hours, on the baseline's whole
        days.
        """
        ends = first, since, _ = [position / width for position in positions]
        units = f"{self.position} / {width!r}::DOUBLE"
        bucket = f"floor({units})"
        is_whole = f"{units} >= {since - max(math.floor(since - first), 1)!r}::DOUBLE"
        earlier = (
            f"count(*) FILTER ({is_whole} AND {units} - {bucket} {test} {end % 1!r}::DOUBLE)"
            for end, test in zip(ends, ("<", "<", "<="), strict=True)
        )
        counts = ", ".join([f"count(DISTINCT {bucket})", f"count(*) FILTER ({is_whole})", *earlier])
        select = f"SELECT {counts} FROM {self.rows} WHERE NOT {self.is_recent}"
        seen, whole, *before = self.work.row(select, _PURPOSE)
        start, middle, end = (
            math.floor(end) + (rows / whole if whole else end % 1)
            for end, rows in zip(ends, before, strict=True)
        )
        # The first and the last row of a whole day come a little after and before its ends.
        one_row = seen / self.baseline
        slack = min(0.25, max(0.02, 3 * one_row))
        baseline, recent = (
            round(length) if length > 0.5 and abs(length - round(length)) <= slack else length
            for length in (middle - start, end - middle)
        )
        if self.options.baseline is not None:
            baseline = min(baseline, seen)
        return Clock(unit, bucket, baseline or one_row, recent or one_row)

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
