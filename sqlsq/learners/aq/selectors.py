"""AQ's selectors, from the cells of a seed and of a negative."""

from collections.abc import Iterable

from sqlsq.model.attributes import Attribute
from sqlsq.model.conditions import Condition, Operator, merged, one_of
from sqlsq.training.codebook import MISSING
from sqlsq.training.workspace import Training

# So many values read better as a list than as the negation of fewer.
_SHORT_LIST = 3


def description(training: Training, cells: Iterable[int]) -> tuple[Condition, ...]:
    """The conjunction that says just these cells."""
    return tuple(
        Condition(attribute, Operator.MISSING)
        if code == MISSING
        else Condition(attribute, Operator.EQUAL, training.codebook.level(attribute, code).low)
        for attribute, code in (_decoded(training, cell) for cell in cells)
    )


def extended(
    training: Training, conditions: tuple[Condition, ...], seed: Iterable[int], negative: int
) -> tuple[Condition, ...]:
    """The complex with the selector that holds for the seed and not for this cell of a negative."""
    attribute, theirs = _decoded(training, negative)
    stride = training.codebook.stride
    ours = next(cell % stride for cell in seed if cell // stride == negative // stride)
    narrower = merged((*conditions, _selector(training, attribute, ours, theirs)))
    excluded = {
        c.value for c in narrower if c.attribute == attribute and c.operator is Operator.NOT_EQUAL
    }
    left = training.codebook.varieties[attribute].distinct_values - len(excluded)
    if not excluded or (training.settings.negation and left > max(len(excluded), _SHORT_LIST)):
        return narrower
    values = (level.low for level in training.codebook.levels(attribute))
    return merged((*narrower, one_of(attribute, values)))


def _selector(training: Training, attribute: Attribute, ours: int, theirs: int) -> Condition:
    """The most general one, which subsumes all others: it stops just short of the negative."""
    if MISSING in (ours, theirs):
        return Condition(attribute, Operator.MISSING if ours == MISSING else Operator.KNOWN)
    codebook = training.codebook
    if not attribute.ordered:
        return Condition(attribute, Operator.NOT_EQUAL, codebook.level(attribute, theirs).low)
    if ours < theirs:
        return Condition(
            attribute, Operator.AT_MOST, codebook.threshold_above(attribute, theirs - 1)
        )
    return Condition(attribute, Operator.ABOVE, codebook.threshold_above(attribute, theirs))


def _decoded(training: Training, cell: int) -> tuple[Attribute, int]:
    slot, code = divmod(cell, training.codebook.stride)
    return training.codebook.attributes[slot], code
