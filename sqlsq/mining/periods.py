"""The recent rows and the baseline, and their times as numbers."""

from collections.abc import Sequence

from sqlsq.core.errors import SqlsqError, plural
from sqlsq.db.catalog import Column, Table
from sqlsq.db.scratch import Scratch
from sqlsq.db.statements import identifier
from sqlsq.db.trees import sql_of
from sqlsq.dialects.predicates import DUCKDB
from sqlsq.mining.layouts import known_cell
from sqlsq.mining.options import AnomalyOptions
from sqlsq.mining.statements import chosen_rows, condition_sql, rows_meeting, sql, where_sql
from sqlsq.mining.timeline import time_column
from sqlsq.model.attributes import NUMBERS, Attribute, Family, family_of

_PURPOSE = "measure the periods"
DAY = 86_400


class Periods:
    def __init__(
        self, work: Scratch, table: Table, options: AnomalyOptions, notes: list[str]
    ) -> None:
        self.work, self.table, self.options = work, table, options
        self.column = column = time_column(table, options.time)
        time, since = known_cell(column), _since(column, options.since)
        self.is_recent, is_baseline = f"{time} >= {since}", f"{time} < {since}"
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
        self.position, self.since = self._position(time), self._position(since)

    def rows_with(self, columns: Sequence[Column]) -> str:
        """Like `rows`, with only the time and these columns."""
        return rows_meeting(self.table, self.is_compared, [self.column, *columns])

    def _position(self, time: str) -> str:
        """SQL for a time as a number: seconds on the clock, for dates and times."""
        family = family_of(self.column.type)
        if family in NUMBERS:
            return f"({time})::DOUBLE"
        return f"epoch({time})" if family is Family.TIME else f"epoch(({time})::TIMESTAMP)"

    def earlier_rows(self, unit: str) -> dict[int, int]:
        """By the number of their unit of time, whether they meet --baseline or not."""
        rows = f"{chosen_rows(self.table, self.options.where)} WHERE NOT {self.is_recent}"
        select = f"SELECT {unit}::BIGINT, count(*) FROM {rows} AND isfinite({unit}) GROUP BY 1"
        return dict(self.work.session.rows(select, _PURPOSE))

    def admitted_days(self, days: Sequence[int]) -> set[int]:
        """Those on which a recent row would still meet --where. The day 0 is 1 January 1970."""
        if not days or self.options.where is None:
            return set(days)
        slots = {
            "rows": self.rows,
            "time": identifier(self.column.name),
            "type": self.column.type,
            "position": self.position,
            "table": identifier(self.table.path[-1]),
            "where": where_sql(self.options.where),
        }
        found = self.work.session.rows(sql("admitted_days", **slots), _PURPOSE, {"days": days})
        return {day for (day,) in found}

    def days_with_any_row(self, days: Sequence[int]) -> list[int]:
        """In the whole table."""
        day = f"floor({self.position} / {DAY})::BIGINT"
        select = f"SELECT DISTINCT {day} FROM {self.table.sql} WHERE {day} IN $days::BIGINT[]"
        return [day for (day,) in self.work.session.rows(select, _PURPOSE, {"days": days})]


def _since(column: Column, text: str) -> str:
    try:
        return sql_of(DUCKDB.literal(Attribute(column.name, column.type).parse(text)))
    except ValueError:
        raise SqlsqError(
            f"--since '{text}' is not a value of {column.name}, a {column.type}."
            " Write dates as in 2025-03-31, and times as in '2025-03-31 14:00'."
        ) from None
