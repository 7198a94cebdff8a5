"""Finds the columns that are bound to differ in recent rows: keys, and the time in other words."""

from collections.abc import Iterator, Sequence

from sqlsq.columns.batching import column_batches
from sqlsq.db.catalog import Column
from sqlsq.mining.clock import Clock
from sqlsq.mining.layouts import known_cell
from sqlsq.mining.periods import Periods
from sqlsq.mining.statements import sql
from sqlsq.model.attributes import CALENDAR, NUMBERS, ORDERED, Family, family_of

_PURPOSE = "look for keys"
_RISING = 0.95


def restating_columns(clock: Clock, columns: Sequence[Column]) -> list[Column]:
    """Judged by the baseline where that can tell, so that a real and sudden change is not one."""
    batches = column_batches(columns, clock.periods.work.events, "Looking for keys")
    return [column for batch in batches for column in _restating(clock, batch)]


def _restating(clock: Clock, columns: Sequence[Column]) -> list[Column]:
    periods = clock.periods
    found = {column for column in columns if family_of(column.type) in CALENDAR}
    if others := [column for column in columns if column not in found]:
        found |= {*_set_by_the_calendar(clock, others), *_rising(periods, others)}
    slots = {"position": periods.position, "is_recent": periods.is_recent}
    for column in columns:
        if column not in found and family_of(column.type) not in ORDERED:
            select = sql(
                "short_lived", rows=periods.rows_with([column]), cell=known_cell(column), **slots
            )
            found |= {column} if periods.work.row(select, _PURPOSE)[0] else set()
    return [column for column in columns if column in found]


def _set_by_the_calendar(clock: Clock, columns: Sequence[Column]) -> Iterator[Column]:
    """Such as a weekday or a month: all rows of a day, an hour or a month have one value."""
    periods = clock.periods
    time, family = known_cell(periods.column), family_of(periods.column.type)
    earlier = f"NOT {periods.is_recent}"
    grains = [(clock.bucket, earlier)]
    if family not in (*NUMBERS, Family.DATE):
        grains.append((f"hour({time})", earlier))
    if family not in (*NUMBERS, Family.TIME):
        # The baseline may lie within one month.
        grains += [(f"dayofweek({time})", earlier), (f"date_trunc('month', {time})", "true")]
    cells = [f"hash({known_cell(column)})" for column in columns]
    ends = ", ".join(f"min({c}) AS low{n}, max({c}) AS high{n}" for n, c in enumerate(cells))
    tests = ", ".join(
        f"sum(rows) >= count(*) + 20 AND bool_and(low{n} = high{n}) AND min(low{n}) < max(low{n})"
        for n in range(len(cells))
    )
    rows = periods.rows_with(columns)
    for grain, chosen in grains:
        groups = f"SELECT count(*) AS rows, {ends} FROM {rows} WHERE {chosen} GROUP BY {grain}"
        verdicts = periods.work.row(f"SELECT {tests} FROM ({groups})", _PURPOSE)
        yield from (column for column, is_set in zip(columns, verdicts, strict=True) if is_set)


def _rising(periods: Periods, columns: Sequence[Column]) -> Iterator[Column]:
    """Such as an order's number."""
    numbers = [column for column in columns if family_of(column.type) in NUMBERS]
    if not numbers or periods.baseline < 20:
        return
    # The squares of larger numbers would overflow.
    cells = (f"{known_cell(column)}::DOUBLE" for column in numbers)
    pairs = (
        f"corr({c}, {periods.position}) FILTER (abs({c}) < 1e100 AND isfinite({periods.position}))"
        for c in cells
    )
    rows = periods.rows_with(numbers)
    select = f"SELECT {', '.join(pairs)} FROM {rows} WHERE NOT {periods.is_recent}"
    for column, correlation in zip(numbers, periods.work.row(select, _PURPOSE), strict=True):
        if round(abs(correlation or 0), 6) >= _RISING:
            yield column
