"""Counts of each column's values, in statements that run on any engine."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from sqlglot import exp

from sqlsq.columns.batching import column_batches
from sqlsq.db import trees
from sqlsq.db.catalog import Table
from sqlsq.db.trees import column, named, number, select
from sqlsq.engines.base import Engine
from sqlsq.model.attributes import TEXTS, Attribute, Value

# Spark limits the columns of a grouping.
_COLUMNS_A_GROUPING = 30


@dataclass(frozen=True)
class Extent:
    """Only an ordered attribute has a least and a greatest value."""

    known: int
    distinct: int
    least: Value = None
    greatest: Value = None


def extents(
    engine: Engine, table: Table, attributes: Sequence[Attribute], where: exp.Expr | None = None
) -> tuple[int, dict[str, Extent]]:
    """The number of rows, and each attribute's extent. There must be an attribute."""
    rows, found = 0, {}
    for batch in column_batches(attributes, engine.session.events, f"Reading {table.name}"):
        totals: list[exp.Expr] = [exp.Count(this=exp.Star())]
        for attribute in batch:
            cell = engine.predicates.cell(attribute)
            totals.append(exp.Count(this=cell))
            totals.append(exp.Count(this=exp.Distinct(expressions=[cell.copy()])))
            if attribute.ordered:
                totals += [exp.Min(this=cell.copy()), exp.Max(this=cell.copy())]
        query = select(totals, trees.table(*table.path), where and where.copy())
        [(rows, *figures)] = engine.rows(query, f"describe {table.name}")
        for attribute in batch:
            own = 4 if attribute.ordered else 2
            found[attribute.name], figures = Extent(*figures[:own]), figures[own:]
    return rows, found


def known_rows(engine: Engine, table: Table, names: Sequence[str]) -> dict[str, int]:
    """For columns of any type."""
    if not names:
        return {}
    query = select([exp.Count(this=column(name)) for name in names], trees.table(*table.path))
    return dict(zip(names, engine.rows(query, f"describe {table.name}")[0], strict=True))


def commonest_values(
    engine: Engine, table: Table, attributes: Sequence[Attribute], most: int
) -> dict[str, list[tuple[Value, int]]]:
    """Each attribute's commonest values with their rows: one scan for many attributes."""
    found = defaultdict(list)
    events = engine.session.events
    for batch in column_batches(attributes, events, "Counting values", _COLUMNS_A_GROUPING):
        query = _commonest_query(engine, table, batch, most)
        for at, _, rows, *values in sorted(
            engine.rows(query, f"count the values of {table.name}"), key=lambda row: row[:2]
        ):
            found[batch[at].name].append((values[at], rows))
    return found


def _commonest_query(
    engine: Engine, table: Table, batch: Sequence[Attribute], most: int
) -> exp.Expr:
    names = [f"c{at}" for at in range(len(batch))]
    cells = map(named, map(engine.predicates.cell, batch), names)
    # In the groups of one column all others are NULL. So is it, in the group of its missing values.
    which = trees.case(
        (exp.Not(this=exp.Is(this=column(name), expression=exp.Null())), number(at))
        for at, name in enumerate(names)
    )
    groups = select(
        [named(exp.Count(this=exp.Star()), "rows"), *map(column, names)],
        select(cells, trees.table(*table.path)),
    )
    sets = [exp.Tuple(expressions=[column(name)]) for name in names]
    groups.set("group", exp.Group(expressions=[exp.GroupingSets(expressions=sets)]))
    by_value = (
        engine.sortable(column(name)) if attribute.family in TEXTS else column(name)
        for attribute, name in zip(batch, names, strict=True)
    )
    order = [exp.Ordered(this=column("rows"), desc=True), *(exp.Ordered(this=v) for v in by_value)]
    place = exp.Window(
        this=exp.RowNumber(), partition_by=[which.copy()], order=exp.Order(expressions=order)
    )
    ranked = select([named(which, "which"), named(place, "place"), exp.Star()], groups)
    wanted = [
        exp.GTE(this=column("which"), expression=number(0)),
        exp.LTE(this=column("place"), expression=number(most)),
    ]
    return select([exp.Star()], ranked, trees.both(wanted))
