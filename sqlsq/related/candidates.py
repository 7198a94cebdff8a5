"""The aggregates that a search chooses from. They are chosen on, and made for, the sample."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product

from sqlglot import exp

from sqlsq.columns.choosing import placed
from sqlsq.columns.parts import FEWEST_ROWS_OF_A_NAME
from sqlsq.core.errors import SqlsqError
from sqlsq.db import trees
from sqlsq.db.catalog import Table
from sqlsq.db.statements import statement
from sqlsq.db.trees import column, named
from sqlsq.dialects.aggregates import RowSource, key_and_time, moment_of
from sqlsq.dialects.predicates import Predicates
from sqlsq.engines.base import Engine
from sqlsq.model.attributes import (
    NUMBERS,
    Attribute,
    Columns,
    Family,
    Value,
    is_named_like_an_id,
    work_name,
)
from sqlsq.model.derivations import ONE_DAY, Aggregate, Link, Span, aggregates_in
from sqlsq.model.derived import LOOKUP, OF_NUMBERS, SINCE, aggregate_of
from sqlsq.related.widening import relation_of, widening_sql

_PACES = (
    *(Span(count, "hour") for count in (1, 6)),
    *(Span(count, "day") for count in (1, 7, 30, 90)),
    *(Span(count, "year") for count in (1, 3)),
)
_WINDOWS, _VALUES = 3, 8
# PostgreSQL's limit on a result's columns is 1,664. Beyond the first, fewer windows are tried.
_MANY_CANDIDATES, MOST_CANDIDATES = 600, 1200


def with_candidates(
    engine: Engine, table: Table, drawn: exp.Select, columns: Columns, share: float
) -> tuple[str, list[Attribute]]:
    """The engine's query for the drawn rows with their candidates, all under their work names.

    They are about that `share` of all rows.
    """
    engine.session.events.progress("Aggregating the related rows")
    names = drawn.named_selects
    path = engine.kept(engine.render(drawn), "draw the training rows")
    used = {each.name: work_name(each) for each in columns.used}
    on_drawn = Predicates(engine.dialect, lambda attribute: column(used[attribute.name]))
    rows = RowSource(engine.render(trees.table(*path)), on_drawn)
    links = [replace(link, crowding=link.crowding * share) for link in columns.links]
    found = [each for link in links for each in _candidates(engine, rows, link)]
    if len(found) > _MANY_CANDIDATES:
        found = _with_one_window(found)
    if len(found) > MOST_CANDIDATES:
        raise SqlsqError(
            f"The related tables give {len(found):,} attributes, and the limit is"
            f" {MOST_CANDIDATES:,}. Name views of fewer columns."
        )
    known = {each.name for each in columns.derived}
    new = placed(columns, table, (each for each in found if each.name not in known))
    cells = [*map(column, names), *(named(engine.predicates.cell(a), work_name(a)) for a in new)]
    source = widening_sql(engine, rows, aggregates_in(new))
    return f"SELECT {', '.join(map(engine.render, cells))} FROM ({source}) AS sq_drawn", new


def _candidates(engine: Engine, rows: RowSource, link: Link) -> Iterator[Attribute]:
    """The plainer ones come first, and so win a tie."""
    if not link.time:
        usable = (each for each in link.columns if not is_named_like_an_id(each.name))
        yield from (aggregate_of(LOOKUP, link, each) for each in usable)
        return
    windows = [None, *_windows(engine, rows, link)]
    labels = [c for c in link.columns if c.family not in NUMBERS or is_named_like_an_id(c.name)]
    numbers = [each for each in link.columns if each not in labels]
    values = {each: _common_values(engine, rows, link, each) for each in labels}
    yield from (aggregate_of(kind, link) for kind in SINCE)
    yield from (aggregate_of("count", link, window=window) for window in windows)
    yield from (aggregate_of("last", link, each) for each in numbers)
    for window in windows:
        for each, kind in product(numbers, OF_NUMBERS):
            yield aggregate_of(kind, link, each, window=window)
        for each, common in values.items():
            for value, kind in product(common, ("count", "share")):
                yield aggregate_of(kind, link, each, value, window)
            if each.family is not Family.BOOLEAN:
                yield aggregate_of("distinct", link, each, window=window)


def _windows(engine: Engine, rows: RowSource, link: Link) -> Sequence[Span]:
    """The shortest that holds the latest related row for half of the rows, and the next ones."""
    [latest] = aggregates_in([aggregate_of("days_since_last", link)])
    days = latest.column_name
    within = (f"COUNT(CASE WHEN {days} <= {each.micros / ONE_DAY!r} THEN 1 END)" for each in _PACES)
    source = widening_sql(engine, rows, [latest])
    query = f"SELECT COUNT({days}), {', '.join(within)} FROM ({source}) AS sq_drawn"
    [(known, *sizes)] = engine.fetch(query, f"find the pace of {link.name}")
    first = next((at for at, size in enumerate(sizes) if 2 * size >= known), len(_PACES))
    return _PACES[first:][:_WINDOWS]


def _common_values(engine: Engine, rows: RowSource, link: Link, own: Attribute) -> list[Value]:
    """Among the related rows that some training row can see."""
    if is_named_like_an_id(own.name):
        return []
    related = relation_of(engine, link.table)
    key, at = key_and_time(link, related)
    query = statement(
        "related/common_values",
        rows=rows.sql,
        own=rows.cells.comparable(link.own),
        now=moment_of(link, rows.cells),
        related=related.sql,
        key=key,
        at=at,
        value=engine.render(engine.predicates.cell(own)),
        fewest=FEWEST_ROWS_OF_A_NAME,
        most=_VALUES,
    )
    return [value for value, _ in engine.fetch(query, f"list the values of {link.name}")]


def _with_one_window(found: Sequence[Attribute]) -> list[Attribute]:
    """All time, and each table's shortest."""
    windows: dict[str, Span | None] = {}

    def is_kept(own: Aggregate) -> bool:
        return own.window is None or windows.setdefault(own.link.name, own.window) == own.window

    return [each for each, own in zip(found, aggregates_in(found), strict=True) if is_kept(own)]
