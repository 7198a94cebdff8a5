"""AQ's selectors. Each holds for the seed, and stops just short of a negative's value.

That is the most general one on its attribute, which subsumes all others. In SQL and in a complex it
is one number: five times the negative's cell, plus a `Side`.
"""

from collections.abc import Iterable
from enum import IntEnum
from functools import lru_cache

from sqlsq.model.attributes import Attribute
from sqlsq.model.conditions import Condition, Operator, merged, one_of
from sqlsq.training.codebook import MISSING
from sqlsq.training.workspace import Training

# So many values read better as a list than as the negation of fewer.
_SHORT_LIST = 3


class Side(IntEnum):
    """Where the seed's value lies, as seen from the negative's."""

    MISSING = 0
    ELSEWHERE = 1
    BELOW = 2
    ABOVE = 3
    ANYWHERE = 4  # the selector of the empty complex, which every row passes


def everything(cell: int) -> int:
    return cell * len(Side) + Side.ANYWHERE


def description(training: Training, cells: Iterable[int]) -> tuple[Condition, ...]:
    """The conjunction that says just these cells."""
    return tuple(
        Condition(attribute, Operator.MISSING)
        if code == MISSING
        else Condition(attribute, Operator.EQUAL, training.codebook.level(attribute, code).low)
        for attribute, code in (_decoded(training, cell) for cell in cells)
    )


@lru_cache(maxsize=10_000)
def limits_of(selector: int, stride: int) -> dict[int, tuple[int, int]]:
    """What a selector demands: for each subject a strictness, greater if stricter, and itself."""
    cell, side = divmod(selector, len(Side))
    code = cell % stride
    on_the_attribute = (cell - code) * len(Side)
    if side == Side.MISSING:
        return {on_the_attribute + side: (0, selector)}
    is_known = {on_the_attribute + Side.ELSEWHERE: (0, selector)}
    if side == Side.ELSEWHERE:
        return is_known | {selector: (0, selector)}
    strictness = code if side == Side.ABOVE else stride - code
    return is_known | {on_the_attribute + side: (strictness, selector)}


def conjunction(training: Training, selectors: Iterable[int]) -> tuple[Condition, ...]:
    """Several <> on one attribute become a list of the values left, where that reads better."""
    conditions = merged(condition_of(training, selector) for selector in selectors)
    negated = [each.attribute for each in conditions if each.operator is Operator.NOT_EQUAL]
    lists = []
    for attribute in dict.fromkeys(negated):
        excluded = negated.count(attribute)
        left = training.codebook.varieties[attribute].distinct_values - excluded
        if not training.settings.negation or left <= max(excluded, _SHORT_LIST):
            lists.append(one_of(attribute, (v.low for v in training.codebook.levels(attribute))))
    return merged((*conditions, *lists))


def condition_of(training: Training, selector: int) -> Condition:
    cell, side = divmod(selector, len(Side))
    codebook, (attribute, theirs) = training.codebook, _decoded(training, cell)
    if side == Side.MISSING or theirs == MISSING:
        return Condition(attribute, Operator.MISSING if side == Side.MISSING else Operator.KNOWN)
    if side == Side.ELSEWHERE:
        return Condition(attribute, Operator.NOT_EQUAL, codebook.level(attribute, theirs).low)
    if side == Side.BELOW:
        return Condition(
            attribute, Operator.AT_MOST, codebook.threshold_above(attribute, theirs - 1)
        )
    return Condition(attribute, Operator.ABOVE, codebook.threshold_above(attribute, theirs))


def _decoded(training: Training, cell: int) -> tuple[Attribute, int]:
    slot, code = divmod(cell, training.codebook.stride)
    return training.codebook.attributes[slot], code
