"""A condition as the codes for which it holds."""

from bisect import bisect_right
from typing import NamedTuple

from sqlsq.model.attributes import Family
from sqlsq.model.conditions import Condition, Operator
from sqlsq.model.thresholds import single_precision
from sqlsq.training.codebook import MISSING, Codebook, slot_of

# With more, a list of them all would take longer to read than the condition's own SQL.
_MOST_CODES = 1000


class Coded(NamedTuple):
    place: int  # of its attribute in a row's `cells`, from 1
    first_cell: int
    codes: int  # how many its attribute has
    failing: int  # a bit for each code for which it does not hold


def coded(codebook: Codebook, condition: Condition, place: int) -> Coded | None:
    """None where the codes cannot tell, as for a threshold inside a bin."""
    attribute = condition.attribute
    if not codebook.is_small or not codebook.levels(attribute):
        return None
    codes = codebook.codes(attribute)
    holding = holding_codes(codebook, condition, (1 << codes) - 1) if codes <= _MOST_CODES else None
    if holding is None:
        return None
    return Coded(place, slot_of(attribute) * codebook.stride, codes, (1 << codes) - 1 & ~holding)


def holding_codes(codebook: Codebook, condition: Condition, every: int) -> int | None:
    levels, known = codebook.levels(condition.attribute), every & ~(1 << MISSING)
    if condition.is_threshold:
        # SQL takes the number in the column's own precision.
        is_single = condition.attribute.family is Family.FLOAT
        threshold = single_precision(condition.value) if is_single else condition.value
        above = bisect_right(levels, threshold, key=lambda level: level.high)
        if not condition.attribute.ordered or above == len(levels):
            return None
        if levels[above].low <= threshold:
            return None
        lower = (1 << levels[above].code) - 1
        return known & (lower if condition.operator is Operator.AT_MOST else ~lower)
    values = set(condition.values)
    named = sum(1 << e.code for e in levels if e.low in values and e.low == e.high)
    if named.bit_count() < len(values):
        return None
    if condition.operator is Operator.MISSING:
        return 1 << MISSING
    return named if condition.operator in (Operator.EQUAL, Operator.IN) else known & ~named
