"""Adds aggregates to a table's rows, in the engine that holds them."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from sqlsq.db import trees
from sqlsq.db.catalog import Table
from sqlsq.dialects.aggregates import RowSource, Widening
from sqlsq.engines.base import Engine
from sqlsq.model.attributes import Attribute, Family
from sqlsq.model.binding import bind_attribute
from sqlsq.model.derivations import Aggregate, Link, aggregates_in


def relation_of(engine: Engine, table: Table | None) -> RowSource:
    assert table
    return RowSource(engine.render(trees.table(*table.path)), engine.predicates)


def bound_link(link: Link, rows: Table | None, related: Table | None) -> Link:
    """Over the columns as those tables have them. None is a table that we cannot see."""

    def bound(attribute: Attribute, table: Table | None, job: str) -> Attribute:
        need = f"is the {job} for {link.name}"
        return bind_attribute(attribute, table, need) if table else attribute

    time = link.time and bound(link.time, related, "time")
    return replace(
        link,
        key=bound(link.key, related, "key"),
        own=bound(link.own, rows, "key"),
        time=time,
        moment=link.moment and bound(link.moment, rows, "moment"),
        is_daily=link.is_daily or bool(time and time.family is Family.DATE),
    )


def bound_aggregate(aggregate: Aggregate, link: Link) -> Aggregate:
    column = aggregate.column
    if column and link.table and link.table.columns:
        column = replace(column, type=bind_attribute(column, link.table).type)
    return replace(aggregate, link=link, column=column)


def widening_sql(engine: Engine, rows: RowSource, aggregates: Sequence[Aggregate]) -> str:
    """Their links must know their tables."""
    widening = Widening(rows, aggregates, lambda link: relation_of(engine, link.table))
    return "\n".join(widening.lines())


def widened(
    engine: Engine, table: Table, attributes: Iterable[Attribute], links: Iterable[Link]
) -> Table:
    """A copy that has the aggregates among the attributes too. `links` know their tables."""
    known = {link.name: link for link in links}
    wanted = {
        each.column_name: bound_aggregate(each, known[each.link.name])
        for each in aggregates_in(attributes)
        if each.column_name not in table.added
    }
    if not wanted:
        return table
    engine.session.events.progress("Aggregating the related rows")
    rows = relation_of(engine, table)
    if any(map(table.find_column, wanted)):
        # As an export's result has them. They may be stale.
        names = (*(c.name for c in table.columns if c.name.lower() not in wanted), *table.added)
        table = replace(table, columns=tuple(c for c in table.columns if c.name in names))
        rows = rows._replace(
            sql=f"(SELECT {', '.join(map(engine.dialect.quoted, names))} FROM {rows.sql})"
        )
    path = engine.kept(widening_sql(engine, rows, [*wanted.values()]), "aggregate the related rows")
    return replace(table, path=path, added=(*table.added, *wanted), behind=table.origin)
