"""What the learners share under --textbook: the order of ties, and how much a trace lists."""

from collections.abc import Iterable
from typing import Any

from sqlsq.model.conditions import Condition, Operator

# In one table of a trace. That is all of them, for a table that is worked by hand.
MOST_TRACED = 200
_AFTER_THE_VALUES = {Operator.NOT_EQUAL: 1, Operator.MISSING: 2, Operator.KNOWN: 3}


def tie_order(conditions: Iterable[Condition]) -> tuple[int, list[tuple[Any, ...]]]:
    """The shorter is first. Then the first condition that differs decides, by column and value."""
    keys = sorted(
        (
            each.attribute.position,
            _AFTER_THE_VALUES.get(each.operator, 0),
            each.values,
            each.operator is Operator.ABOVE,
        )
        for each in conditions
    )
    return len(keys), keys
