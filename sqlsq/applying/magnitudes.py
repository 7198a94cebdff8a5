"""How large a column's numbers are. Their logarithms show a change of unit, and tame outliers."""

from collections.abc import Sequence

from sqlglot import exp

from sqlsq.db.trees import both, call, case, column, named, number, select
from sqlsq.engines.base import Engine
from sqlsq.model.attributes import NUMBERS, Attribute
from sqlsq.store.inputs import Magnitude

# A logarithm is counted in whole steps, so that sums are exact.
STEPS = 100
# Three sums a column stay below PostgreSQL's limit on a result's columns.
_COLUMNS_A_STATEMENT = 500


def has_magnitude(attribute: Attribute) -> bool:
    return attribute.ordered and attribute.family in NUMBERS


def logarithm(cell: exp.Expr) -> exp.Expr:
    """NULL for 0, for infinities and for NaN, which every engine sorts above them."""
    size = call("ABS", exp.cast(cell, "DOUBLE", copy=False))
    is_finite = exp.LT(this=size.copy(), expression=number("1e300"))
    has_one = both([exp.GT(this=size.copy(), expression=number(0)), is_finite])
    steps = call("ROUND", exp.Mul(this=call("LN", size), expression=number(STEPS)))
    return case([(has_one, exp.cast(steps, "BIGINT", copy=False))])


def magnitude_sums(name: str) -> list[exp.Expr]:
    """The fields of a `Magnitude`, over a column of logarithms."""
    square = exp.Mul(this=column(name), expression=column(name))
    return [exp.Count(this=column(name)), exp.Sum(this=column(name)), exp.Sum(this=square)]


def magnitudes_of(
    engine: Engine, rows: exp.Select, attributes: Sequence[Attribute]
) -> dict[str, Magnitude]:
    """By lower-case name, over a query that has these columns."""
    numbers, found = [*filter(has_magnitude, attributes)], {}
    for start in range(0, len(numbers), _COLUMNS_A_STATEMENT):
        batch = list(enumerate(numbers[start : start + _COLUMNS_A_STATEMENT]))
        cells = (named(logarithm(column(each.name)), f"c{at}") for at, each in batch)
        sums = (each for at, _ in batch for each in magnitude_sums(f"c{at}"))
        [row] = engine.rows(select(sums, select(cells, rows.copy())), "size up the numbers")
        for at, each in batch:
            found[each.name.lower()] = Magnitude(*(int(n or 0) for n in row[3 * at : 3 * at + 3]))
    return found
