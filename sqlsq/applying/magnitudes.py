"""How large a column's numbers are. Their logarithms show a change of unit, and tame outliers."""

from sqlglot import exp

from sqlsq.db.trees import both, call, case, column, number
from sqlsq.model.attributes import NUMBERS, Attribute

# A logarithm is counted in whole steps, so that sums are exact.
STEPS = 100


def has_magnitude(attribute: Attribute) -> bool:
    return attribute.ordered and attribute.family in NUMBERS


def logarithm(cell: exp.Expr) -> exp.Expr:
    """NULL for 0, for infinities and for NaN, which every engine sorts above them."""
    size = call("ABS", exp.cast(cell, "DOUBLE", copy=False))
    is_finite = exp.LT(this=size.copy(), expression=number("1e300"))
    has_one = both([exp.GT(this=size.copy(), expression=number(0)), is_finite])
    exact = exp.Mul(this=call("LN", size), expression=number(STEPS))
    # Spark's ROUND goes through decimals, and would double the time of the scan.
    steps = call("FLOOR", exp.Add(this=exact, expression=number("5e-1")))
    return case([(has_one, exp.cast(steps, "BIGINT", copy=False))])


def magnitude_sums(name: str) -> list[exp.Expr]:
    """The fields of a `Magnitude`, over a column of logarithms."""
    square = exp.Mul(this=column(name), expression=column(name))
    return [exp.Count(this=column(name)), exp.Sum(this=column(name)), exp.Sum(this=square)]
