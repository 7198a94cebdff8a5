"""The query that adds aggregates of related tables to some rows, in any dialect.

Times are whole microseconds, so that "strictly before" is exact on every engine. Each key's moments
are joined to its related rows. Where a key has many moments that would be quadratic, so they are
put among its rows, and window functions look back.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from sqlglot import exp

from sqlsq.db.trees import verbatim
from sqlsq.dialects.base import Dialect
from sqlsq.dialects.cells import Cells, in_days
from sqlsq.dialects.layout import Lines, indented
from sqlsq.dialects.predicates import Predicates
from sqlsq.model.attributes import Attribute, Family
from sqlsq.model.conditions import Condition, Operator
from sqlsq.model.derivations import ONE_DAY, Aggregate, Link, Span
from sqlsq.model.derived import LOOKUP

_AT = "sq_at"


class RowSource(NamedTuple):
    """What stands after FROM, and how its columns are spelled."""

    sql: str
    predicates: Predicates

    @property
    def cells(self) -> Cells:
        return self.predicates.cells


class _Measure(NamedTuple):
    function: str  # SUM, MIN, MAX or DISTINCT
    value: str  # a column of the related rows
    window: Span | None


@dataclass(frozen=True)
class Widening:
    """`aggregates` are bound to the `rows`, and to what `related` gives for their links."""

    rows: RowSource
    aggregates: Sequence[Aggregate]
    related: Callable[[Link], RowSource]

    def lines(self) -> Lines:
        """One SELECT, with all columns of the rows."""
        groups = defaultdict(list)
        for each in self.aggregates:
            groups[each.link, each.window if each.is_ahead else None].append(each)
        cells, joins = ["sq_rows.*"], list[str]()
        for at, ((link, ahead), aggregates) in enumerate(groups.items(), start=1):
            history = _History(link, self.rows, self.related(link), ahead, f"sq_{at}")
            cells += (f"{history.result(each)} AS {each.column_name}" for each in aggregates)
            joins += history.joins()
        return [*_select(cells), f"FROM {self.rows.sql} AS sq_rows", *joins]


def subquery_of(aggregate: Aggregate, rows: RowSource, related: RowSource) -> str:
    """The aggregate as one expression over a row: slow, but it stands alone."""
    return _History(aggregate.link, rows, related, None, "sq_1").alone(aggregate)


def key_and_time(link: Link, related: RowSource) -> tuple[str, str]:
    """Of a related row."""
    cells = related.cells
    return cells.comparable(link.key), cells.micros(link.time, link.zone) if link.time else "NULL"


def moment_of(link: Link, cells: Cells) -> str:
    """The time before which related rows count."""
    assert link.moment
    now = cells.micros(link.moment, link.zone)
    is_whole = not link.is_daily or link.moment.family is Family.DATE
    return now if is_whole else f"({now} - {time_of_day(cells.dialect, now)})"


def time_of_day(dialect: Dialect, micros: str) -> str:
    """Also before 1970, where a remainder is negative."""
    signed = dialect.sql(dialect.remainder(verbatim(micros), ONE_DAY))
    return dialect.sql(dialect.remainder(verbatim(f"{signed} + {ONE_DAY}"), ONE_DAY))


class _History:
    """One related table's part in the query. Asking for a `result` adds to its `joins`."""

    def __init__(
        self, link: Link, rows: RowSource, related: RowSource, ahead: Span | None, alias: str
    ) -> None:
        self._link, self._rows, self._related, self._alias = link, rows, related, alias
        self._dialect, self._own = rows.predicates.dialect, rows.cells.comparable(link.own)
        self._key, self._at = key_and_time(link, related)
        self._now = moment_of(link, rows.cells) if link.time else ""
        self._now += f" + {ahead.micros}" if ahead else ""
        self._values: dict[str, str] = {}
        self._measures: dict[_Measure, str] = {}
        self._lasts: dict[str, str] = {}
        self._lookups: dict[str, str] = {}

    def result(self, aggregate: Aggregate) -> str:
        name, column = aggregate.column_name, aggregate.column
        if column and aggregate.kind == LOOKUP:
            self._lookups[self._related.cells.plain(column)] = f"sq_{name}"
            return f"{self._alias}.sq_{name}"
        if column and aggregate.kind == "last":
            self._lasts[self._related.cells.number(column)] = name
            self._measures[_Measure("MAX", _AT, None)] = "sq_latest"
            return self._dialect.spelled("rounded", f"{self._alias}_last.{name}")

        def measure(function: str, value: str, window: Span | None) -> str:
            own = _Measure(function, self._value(value), window)
            alias = "sq_latest" if own == ("MAX", _AT, None) else f"sq_{len(self._measures) + 1}"
            return f"{self._alias}.{self._measures.setdefault(own, alias)}"

        return self._formula(aggregate, measure, f"{self._alias}.sq_now")

    def alone(self, aggregate: Aggregate) -> str:
        column, test, of = aggregate.column, f"sq_key = {self._own}", self._related.cells

        def measure(function: str, value: str, window: Span | None) -> str:
            return _joined(_Measure(function, self._value(value), window), self._now)

        if column and aggregate.kind == LOOKUP:
            result = self._value(of.plain(column))
        elif column and aggregate.kind == "last":
            result = self._dialect.spelled("rounded", f"AVG({self._value(of.number(column))})")
            test += f" AND {_AT} < {self._now} GROUP BY {_AT} ORDER BY {_AT} DESC LIMIT 1"
        else:
            result = self._formula(aggregate, measure, self._now, looks_back=False)
            test += f" AND {_AT} < {self._now}"
        rows = " ".join(map(str.strip, self._related_rows(self._values)))
        return f"(SELECT {result} FROM ({rows}) WHERE {test})"

    def _value(self, sql: str) -> str:
        return sql if sql == _AT else self._values.setdefault(sql, f"sq_x{len(self._values) + 1}")

    def _formula(
        self,
        aggregate: Aggregate,
        measure: Callable[[str, str, Span | None], str],
        now: str,
        looks_back: bool = True,
    ) -> str:
        kind, column, window = aggregate.kind, aggregate.column, aggregate.window
        dialect, cells = self._dialect, self._related.cells

        def count(test: str | None = None) -> str:
            return measure("SUM", f"CASE WHEN {test} THEN 1 ELSE 0 END" if test else "1", window)

        def ratio(part: str, whole: str) -> str:
            return dialect.spelled("rounded", f"{dialect.as_double(part)} / NULLIF({whole}, 0)")

        def whole(total: str) -> str:
            return dialect.sql(exp.cast(verbatim(f"COALESCE({total}, 0)"), "BIGINT"))

        if column is None:
            if kind == "count":
                return whole(count())
            time = measure("MAX" if kind == "days_since_last" else "MIN", _AT, None)
            return in_days(dialect, f"{now} - {time}")
        if kind in ("count", "share"):
            condition = Condition(column, Operator.EQUAL, aggregate.value)
            hits = count(dialect.sql(self._related.predicates.condition(condition)))
            return whole(hits) if kind == "count" else ratio(hits, count())
        if kind == "distinct" and looks_back and self._link.is_crowded:
            return whole(self._distinct(column, window, measure))
        if kind == "distinct":
            return whole(measure("DISTINCT", self._cell(column), window))
        value = cells.number(column)
        if kind in ("min", "max"):
            return measure(kind.upper(), value, window)
        total = measure("SUM", value, window)
        if kind == "avg":
            return ratio(total, count(f"{value} IS NOT NULL"))
        # Rounded, a sum of doubles does not show the order in which it was taken.
        return dialect.spelled("rounded", f"COALESCE({total}, 0)")

    def _cell(self, column: Attribute) -> str:
        return self._dialect.sql(self._related.predicates.cell(column))

    def _distinct(
        self,
        column: Attribute,
        window: Span | None,
        measure: Callable[[str, str, Span | None], str],
    ) -> str:
        """Few engines count distinct values in a window. A value's rows form spells, with gaps
        longer than the window between them. It counts from when a spell starts until the spell's
        last row has left the window.
        """
        value, at = self._cell(column), self._at

        def is_end(neighbour: str) -> str:
            other = f"{neighbour}({at}) OVER (PARTITION BY {self._key}, {value} ORDER BY {at})"
            is_near = (
                f"ABS({other} - {at}) <= {window.micros}" if window else f"{other} IS NOT NULL"
            )
            return f"CASE WHEN {value} IS NULL OR {is_near} THEN 0 ELSE 1 END"

        started = measure("SUM", is_end("LAG"), None)
        if window is None:
            return started
        ended, lately = (measure("SUM", is_end("LEAD"), span) for span in (None, window))
        return f"{started} - {ended} + COALESCE({lately}, 0)"

    def _related_rows(self, values: dict[str, str], where: Sequence[str] = ()) -> Lines:
        time = [f"{self._at} AS {_AT}"] * bool(self._link.time)
        own = (f"{sql} AS {name}" for sql, name in values.items())
        tests = [f"WHERE {' AND '.join(where)}"] * bool(where)
        return [
            *_select([f"{self._key} AS sq_key", *time, *own]),
            f"FROM {self._related.sql}",
            *tests,
        ]

    def joins(self) -> Iterator[str]:
        alias, on_key = self._alias, f"{self._alias}.sq_key = {self._own}"
        if not self._link.time:
            yield from _enclosed(
                "LEFT JOIN", self._related_rows(self._lookups), f"{alias} ON {on_key}"
            )
            return
        on = f"{on_key} AND {alias}.sq_now = {self._now}"
        yield from _enclosed("LEFT JOIN", self._before(self._measures), f"{alias} ON {on}")
        if self._lasts:
            on = f"{alias}_last.sq_key = {alias}.sq_key AND {alias}_last.{_AT} = {alias}.sq_latest"
            means = {f"AVG({name})": name for name in self._lasts.values()}
            rows = self._related_rows(self._lasts, [self._is_wanted])
            cells = ["sq_key", _AT, *(f"{mean} AS {name}" for mean, name in means.items())]
            lasts = [
                *_select(cells),
                *_enclosed("FROM", rows, "related"),
                f"GROUP BY sq_key, {_AT}",
            ]
            yield from _enclosed("LEFT JOIN", lasts, f"{alias}_last ON {on}")

    @property
    def _is_wanted(self) -> str:
        return f"{self._key} IN (SELECT {self._own} FROM {self._rows.sql} AS sq_rows)"

    def _before(self, measures: dict[_Measure, str]) -> Lines:
        """The measures for each key and moment."""
        cells = [f"{self._own} AS sq_key", f"{self._now} AS sq_now"]
        moments = [*_select(cells, "SELECT DISTINCT"), f"FROM {self._rows.sql} AS sq_rows"]
        if self._link.is_crowded:
            return self._looking_back(moments, measures)
        own = (f"{_joined(each, 'sq_now')} AS {name}" for each, name in measures.items())
        on = f"related ON related.sq_key = moments.sq_key AND {_AT} < sq_now"
        return [
            *_select(["moments.sq_key", "sq_now", *own]),
            *_enclosed("FROM", moments, "moments"),
            *_enclosed("JOIN", self._related_rows(self._values), on),
            "GROUP BY moments.sq_key, sq_now",
        ]

    def _looking_back(self, moments: Lines, measures: dict[_Measure, str]) -> Lines:
        parts = {(each.function, each.value): "" for each in measures}
        parts = {part: f"sq_part{at}" for at, part in enumerate(parts, start=1)}

        def looking_back(each: _Measure) -> str:
            start = each.window.micros if each.window else "UNBOUNDED"
            frame = f"PARTITION BY sq_key ORDER BY sq_now RANGE BETWEEN {start} PRECEDING AND 1 PRECEDING"
            return f"{each.function}({parts[each.function, each.value]}) OVER ({frame})"

        rows = self._related_rows(self._values, [f"{self._at} IS NOT NULL", self._is_wanted])
        sums = (f"{function}({value}) AS {name}" for (function, value), name in parts.items())
        both = [
            *_select(["sq_key", f"{_AT} AS sq_now", "0 AS sq_is_moment", *sums]),
            *_enclosed("FROM", rows, "related"),
            f"GROUP BY sq_key, {_AT}",
            "UNION ALL",
            f"SELECT sq_key, sq_now, 1{', NULL' * len(parts)}",
            *_enclosed("FROM", moments, "moments"),
        ]
        own = (f"{looking_back(each)} AS {name}" for each, name in measures.items())
        timeline = [
            *_select(["sq_key", "sq_now", "sq_is_moment", *own]),
            *_enclosed("FROM", both, "timeline"),
        ]
        return ["SELECT *", *_enclosed("FROM", timeline, "looked_back"), "WHERE sq_is_moment = 1"]


def _joined(measure: _Measure, now: str) -> str:
    function, value, window = measure
    value = f"CASE WHEN {_AT} >= {now} - {window.micros} THEN {value} END" if window else value
    return f"COUNT(DISTINCT {value})" if function == "DISTINCT" else f"{function}({value})"


def _select(cells: Sequence[str], opening: str = "SELECT") -> Lines:
    line = f"{opening} {', '.join(cells)}"
    return (
        [line]
        if len(line) <= 80
        else [opening, *indented([*(f"{c}," for c in cells[:-1]), cells[-1]])]
    )


def _enclosed(opening: str, lines: Lines, alias: str) -> Lines:
    return [f"{opening} (", *indented(lines), f") AS {alias}"]
