"""Counts the missing cells and the values of some columns, in one scan on any engine."""

import math
from collections.abc import Sequence

from sqlglot import exp

from sqlsq.db.trees import both, call, case, column, named, number, product, select
from sqlsq.engines.base import Engine
from sqlsq.model.attributes import NUMBERS, Attribute, spell
from sqlsq.model.derivations import kind_of
from sqlsq.store.inputs import Census, Magnitude

# Of all columns together. The rarest are left out.
MOST_VALUES = 10_000
# Spark groups by at most 64 columns in sets.
_COLUMNS_A_STATEMENT = 60
# A logarithm is counted in whole steps, so that sums are exact.
STEPS = 100
# The observations that a row stands for.
TIMES = "sqlsq times"


def census_of(
    engine: Engine, rows: exp.Select, attributes: Sequence[Attribute]
) -> dict[str, Census]:
    """By lower-case name, over a query that has these columns, and perhaps one named TIMES."""
    return census_and_magnitudes(engine, rows, attributes, sized=False)[0]


def census_and_magnitudes(
    engine: Engine, rows: exp.Select, attributes: Sequence[Attribute], sized: bool = True
) -> tuple[dict[str, Census], dict[str, Magnitude]]:
    """If `sized`, the same scan finds how large the numbers are."""
    census: dict[str, Census] = {}
    magnitudes: dict[str, Magnitude] = {}
    for start in range(0, len(attributes), _COLUMNS_A_STATEMENT):
        batch = attributes[start : start + _COLUMNS_A_STATEMENT]
        numbers = [each for each in batch if sized and has_magnitude(each)]
        counted, sums = _counted(engine, rows, batch, numbers)
        census |= counted
        for at, each in enumerate(numbers):
            own = sums[3 * at : 3 * at + 3]
            magnitudes[each.name.lower()] = Magnitude(*own)
    return census, magnitudes


def _counted(
    engine: Engine, rows: exp.Select, attributes: Sequence[Attribute], numbers: Sequence[Attribute]
) -> tuple[dict[str, Census], Sequence[int]]:
    """The census, and the sums for the magnitudes of the `numbers`."""
    nominal = [at for at, attribute in enumerate(attributes) if not attribute.ordered]
    width, purpose = len(nominal), "count the columns' values"
    cells = [named(engine.predicates.cell(a), f"c{at}") for at, a in enumerate(attributes)]
    cells += [
        named(logarithm(engine.predicates.value(a)), f"m{at}") for at, a in enumerate(numbers)
    ]
    is_counted = TIMES in rows.named_selects
    source = select([*cells, *[column(TIMES)] * is_counted], rows.copy())

    def total(*factors: exp.Expr) -> exp.Expr:
        return exp.Sum(this=product([*factors, *[column(TIMES)] * is_counted]))

    def count(cell: exp.Expr) -> exp.Expr:
        if not is_counted:
            return exp.Count(this=cell)
        return total(case([(exp.Not(this=exp.Is(this=cell, expression=exp.Null())), number(1))]))

    every = count(number(1))
    sums = [count(column(f"c{at}")) for at in range(len(attributes))]
    sums += [
        e
        for n in (f"m{at}" for at in range(len(numbers)))
        for e in (count(column(n)), total(column(n)), total(column(n), column(n)))
    ]
    if engine.reads_columns_apart:
        # One statement would take all the sums again for each nominal column.
        groups = engine.rows(_query(source.copy(), nominal, [every]), purpose) if nominal else []
        totals = engine.rows(_query(source, [], [every, *sums]), purpose)
    else:
        groups = engine.rows(_query(source, nominal, [every, *sums]), purpose)
        # A group has the value of one column. None is larger than that of all rows, which has none.
        totals = [group[width:] for group in groups if all(key is None for key in group[:width])]
    whole = max(totals, key=lambda own: own[0] or 0, default=(0,) * (1 + len(sums)))
    size, *known = (round(each or 0) for each in whole)
    values = {
        at: {
            spell(group[key]): math.ceil(group[width] or 0)
            for group in groups
            if group[key] is not None
        }
        for key, at in enumerate(nominal)
    }
    census = {
        attribute.name.lower(): Census(size, size - known[at], values.get(at))
        for at, attribute in enumerate(attributes)
    }
    return census, known[len(attributes) :]


def _query(source: exp.Select, nominal: Sequence[int], sums: Sequence[exp.Expr]) -> exp.Expr:
    def cell(at: int) -> exp.Expr:
        return column(f"c{at}")

    counts = (named(each, f"n{at}") for at, each in enumerate(sums))
    query = select([*map(cell, nominal), *counts], source)
    if not nominal:
        return query
    sets = [exp.Tuple(), *(exp.Tuple(expressions=[cell(at)]) for at in nominal)]
    query.set("group", exp.Group(expressions=[exp.GroupingSets(expressions=sets)]))
    commonest = exp.Ordered(this=number(len(nominal) + 1), desc=True)
    by_value = [exp.Ordered(this=number(key + 1)) for key in range(len(nominal))]
    query.set("order", exp.Order(expressions=[commonest, *by_value]))
    return query.limit(MOST_VALUES, copy=False)


def has_magnitude(attribute: Attribute) -> bool:
    """An aggregate has none to keep to: it grows with its history."""
    return attribute.ordered and attribute.family in NUMBERS and not kind_of(attribute)


def logarithm(cell: exp.Expr) -> exp.Expr:
    """NULL for 0, for infinities and for NaN, which every engine sorts above them."""
    size = call("ABS", exp.cast(cell, "DOUBLE", copy=False))
    is_finite = exp.LT(this=size.copy(), expression=number("1e300"))
    has_one = both([exp.GT(this=size.copy(), expression=number(0)), is_finite])
    exact = exp.Mul(this=call("LN", size), expression=number(STEPS))
    # Spark's ROUND goes through decimals, and would double the time of the scan.
    steps = call("FLOOR", exp.Add(this=exact, expression=number("5e-1")))
    return case([(has_one, exp.cast(steps, "BIGINT", copy=False))])
