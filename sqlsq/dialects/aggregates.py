"""The query that adds aggregates of related tables to some rows, in any dialect.

Times are whole microseconds, so that "strictly before" is exact on every engine. Each key's moments
are joined to its related rows. Where a key has many moments that would be quadratic, so they are
put among its rows, and window functions look back.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from sqlglot import exp

from sqlsq.db.trees import verbatim
from sqlsq.dialects.base import Dialect
from sqlsq.dialects.cells import Cells, in_days
from sqlsq.dialects.layout import Lines, indented
from sqlsq.dialects.predicates import Predicates
from sqlsq.model.attributes import Attribute, Family, spell
from sqlsq.model.conditions import one_of
from sqlsq.model.derivations import ONE_DAY, UNITS, Aggregate, Link, Span
from sqlsq.model.derived import LOOKUP

_AT = "sq_at"
_OWN_NAMES = ("sq_key", _AT, "sq_now", "sq_is_moment")
_LONGEST_LABEL = 40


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


_LATEST = _Measure("MAX", _AT, None)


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
        cells, joins, aliases = ["sq_rows.*"], list[str](), dict[Any, str]()
        for (link, ahead), aggregates in groups.items():
            alias = _named(aliases, (link, ahead), f"of {link.name}")
            history = _History(link, self.rows, self.related(link), ahead, alias)
            cells += (f"{history.result(each)} AS {each.column_name}" for each in aggregates)
            joins += history.joins()
        return [*_select(cells), f"FROM {self.rows.sql} AS sq_rows", *joins]


def subquery_of(aggregate: Aggregate, rows: RowSource, related: RowSource) -> str:
    """The aggregate as one expression over a row: slow, but it stands alone."""
    return _History(replace(aggregate.link, crowding=1), rows, related, None, "").alone(aggregate)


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
        self._now += f" + {_micros(ahead)}" if ahead else ""
        self._values: dict[str, str] = {}
        self._measures: dict[_Measure, str] = {}
        self._lasts: dict[str, str] = {}

    def result(self, aggregate: Aggregate) -> str:
        column, cells = aggregate.column, self._related.cells
        if column and aggregate.kind == LOOKUP:
            return f"{self._alias}.{_named(self._values, cells.plain(column), column.name)}"
        if column and aggregate.kind == "last":
            _named(self._measures, _LATEST, "max at")
            name = _named(self._lasts, cells.number(column), column.name)
            return self._dialect.spelled("rounded", f"{self._alias}_last.{name}")

        def measure(own: _Measure) -> str:
            label = f"{own.function} {own.value.removeprefix('sq_')} {own.window or ''}"
            return f"{self._alias}.{_named(self._measures, own, label)}"

        return self._formula(aggregate, measure, f"{self._alias}.sq_now")

    def alone(self, aggregate: Aggregate) -> str:
        column, test = aggregate.column, f"sq_key = {self._own}"
        if column and aggregate.kind == LOOKUP:
            result = _named(self._values, self._related.cells.plain(column), column.name)
        elif column and aggregate.kind == "last":
            result = self._dialect.spelled("rounded", f"AVG({self._number(column)})")
            test += f" AND {_AT} < {self._now} GROUP BY {_AT} ORDER BY {_AT} DESC LIMIT 1"
        else:
            result = self._formula(aggregate, lambda own: _joined(own, self._now), self._now)
            test += f" AND {_AT} < {self._now}"
        rows = " ".join(map(str.strip, self._related_rows(self._values)))
        return f"(SELECT {result} FROM ({rows}) WHERE {test})"

    def _number(self, column: Attribute) -> str:
        return _named(self._values, self._related.cells.number(column), column.name)

    def _formula(self, aggregate: Aggregate, measure: Callable[[_Measure], str], now: str) -> str:
        kind, column, window = aggregate.kind, aggregate.column, aggregate.window
        dialect = self._dialect

        def count(test: str | None = None, label: str = "rows") -> str:
            value = _named(
                self._values, f"CASE WHEN {test} THEN 1 ELSE 0 END" if test else "1", label
            )
            return measure(_Measure("SUM", value, window))

        def ratio(part: str, whole: str) -> str:
            return dialect.spelled("rounded", f"{dialect.as_double(part)} / NULLIF({whole}, 0)")

        def whole(total: str) -> str:
            return dialect.sql(exp.cast(verbatim(f"COALESCE({total}, 0)"), "BIGINT"))

        if column is None and kind == "count":
            return whole(count())
        if column is None:
            time = _LATEST if kind == "days_since_last" else _Measure("MIN", _AT, None)
            return in_days(dialect, f"{now} - {measure(time)}")
        if kind in ("count", "share"):
            test = self._related.predicates.condition(one_of(column, [aggregate.value]))
            hits = count(dialect.sql(test), f"is {spell(aggregate.value)}")
            return whole(hits) if kind == "count" else ratio(hits, count())
        if kind == "distinct":
            return whole(self._distinct(column, window, measure))
        if kind in ("min", "max"):
            return measure(_Measure(kind.upper(), self._number(column), window))
        total = measure(_Measure("SUM", self._number(column), window))
        if kind == "avg":
            is_known = f"{self._related.cells.number(column)} IS NOT NULL"
            return ratio(total, count(is_known, f"has {column.name}"))
        # Rounded, a sum of doubles does not show the order in which it was taken.
        return dialect.spelled("rounded", f"COALESCE({total}, 0)")

    def _distinct(
        self, column: Attribute, window: Span | None, measure: Callable[[_Measure], str]
    ) -> str:
        """Few engines count distinct values in a window. A value's rows form spells, with gaps
        longer than the window between them. It counts from when a spell starts until the spell's
        last row has left the window.
        """
        value, at = self._dialect.sql(self._related.predicates.cell(column)), self._at
        if not self._link.is_crowded:
            return measure(_Measure("DISTINCT", _named(self._values, value, column.name), window))

        def ends(neighbour: str, label: str, within: Span | None) -> str:
            other = f"{neighbour}({at}) OVER (PARTITION BY {self._key}, {value} ORDER BY {at})"
            is_near = (
                f"ABS({other} - {at}) <= {_micros(window)}" if window else f"{other} IS NOT NULL"
            )
            is_end = f"CASE WHEN {value} IS NULL OR {is_near} THEN 0 ELSE 1 END"
            return measure(
                _Measure("SUM", _named(self._values, is_end, f"{label} {column.name}"), within)
            )

        started = ends("LAG", "starts", None)
        if window is None:
            return started
        ended, lately = (ends("LEAD", "ends", within) for within in (None, window))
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
                "LEFT JOIN", self._related_rows(self._values), f"{alias} ON {on_key}"
            )
            return
        on = f"{on_key} AND {alias}.sq_now = {self._now}"
        yield from _enclosed("LEFT JOIN", self._before(self._measures), f"{alias} ON {on}")
        if self._lasts:
            latest = f"{alias}.{self._measures[_LATEST]}"
            on = f"{alias}_last.sq_key = {alias}.sq_key AND {alias}_last.{_AT} = {latest}"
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
        windows = [each.window for each in measures if each.window]
        if len(windows) == len(measures):
            on += f" AND {_AT} >= sq_now - {_micros(max(windows, key=lambda own: own.micros))}"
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
            frame = f"ORDER BY sq_now RANGE BETWEEN {start} PRECEDING AND 1 PRECEDING"
            part = parts[each.function, each.value]
            return f"{each.function}({part}) OVER (PARTITION BY sq_key {frame})"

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


def _named(names: dict[Any, str], thing: object, label: str) -> str:
    """Its name among those, which tells a reader what it is."""
    name = f"sq_{re.sub('[^a-z0-9]+', '_', label.lower())[:_LONGEST_LABEL].strip('_')}"
    is_taken = name in names.values() or name in _OWN_NAMES
    return names.setdefault(thing, f"{name}__{len(names)}" if is_taken else name)


def _micros(span: Span) -> str:
    """Not as a product of two small integers, which could overflow."""
    unit = UNITS[span.unit]
    return f"{span.count} * {unit}" if unit >= 2**31 else str(span.micros)


def _joined(measure: _Measure, now: str) -> str:
    function, value, window = measure
    value = f"CASE WHEN {_AT} >= {now} - {_micros(window)} THEN {value} END" if window else value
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
