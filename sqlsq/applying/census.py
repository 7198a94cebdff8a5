"""Counts the missing cells and the values of some columns, in one scan on any engine."""

from collections.abc import Sequence

from sqlglot import exp

from sqlsq.db.trees import column, named, number, select
from sqlsq.engines.base import Engine
from sqlsq.model.attributes import Attribute, spell
from sqlsq.store.inputs import Census

# Of all columns together. The rarest are left out.
MOST_VALUES = 10_000
# Spark groups by at most 64 columns in sets.
_COLUMNS_A_STATEMENT = 60


def census_of(
    engine: Engine, rows: exp.Select, attributes: Sequence[Attribute]
) -> dict[str, Census]:
    """By lower-case name, over a query that has these columns."""
    found: dict[str, Census] = {}
    for start in range(0, len(attributes), _COLUMNS_A_STATEMENT):
        found |= _counted(engine, rows, attributes[start : start + _COLUMNS_A_STATEMENT])
    return found


def _counted(
    engine: Engine, rows: exp.Select, attributes: Sequence[Attribute]
) -> dict[str, Census]:
    nominal = [at for at, attribute in enumerate(attributes) if not attribute.ordered]
    groups = engine.rows(_query(engine, rows, attributes, nominal), "count the columns' values")
    # A group has the value of one column. No group is larger than that of all rows, which has none.
    width = len(nominal)
    totals = (group[width:] for group in groups if all(key is None for key in group[:width]))
    total, *known = max(totals, default=(0,) * (1 + len(attributes)))
    values = {
        at: {spell(group[key]): int(group[width]) for group in groups if group[key] is not None}
        for key, at in enumerate(nominal)
    }
    return {
        attribute.name.lower(): Census(int(total), int(total - known[at]), values.get(at))
        for at, attribute in enumerate(attributes)
    }


def _query(
    engine: Engine, rows: exp.Select, attributes: Sequence[Attribute], nominal: Sequence[int]
) -> exp.Expr:
    def cell(at: int) -> exp.Expr:
        return column(f"c{at}")

    cells = (named(engine.predicates.cell(a), f"c{at}") for at, a in enumerate(attributes))
    counts = [exp.Count(this=each) for each in (exp.Star(), *map(cell, range(len(attributes))))]
    query = select(
        [*map(cell, nominal), *(named(count, f"n{at}") for at, count in enumerate(counts))],
        select(cells, rows.copy()),
    )
    if not nominal:
        return query
    sets = [exp.Tuple(), *(exp.Tuple(expressions=[cell(at)]) for at in nominal)]
    query.set("group", exp.Group(expressions=[exp.GroupingSets(expressions=sets)]))
    commonest = exp.Ordered(this=number(len(nominal) + 1), desc=True)
    by_value = [exp.Ordered(this=number(key + 1)) for key in range(len(nominal))]
    query.set("order", exp.Order(expressions=[commonest, *by_value]))
    return query.limit(MOST_VALUES, copy=False)
