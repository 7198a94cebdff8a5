"""The price of a condition: the bits that single it out among all others, and what a bit costs."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

from sqlsq.model.attributes import Attribute
from sqlsq.model.conditions import Condition, Operator
from sqlsq.search.premises import by_attribute
from sqlsq.training.workspace import Training

# Only a rule that beats chance outright shows that the table is more than noise.
FIRST_EVIDENCE = 1.15
# For being one more rule. With more, a model has fewer and longer rules.
_BITS_OF_A_RULE = 3.0


@dataclass(frozen=True)
class Price:
    """What a rule must save of the loss for each of its bits: the greater of two shares."""

    evidence: float  # of what the best of the premises that a bit tells apart saves by chance
    readability: float = 0.0  # of the whole loss, or a model would grow with the table

    def of_a_bit(self, chance: float, whole: float) -> float:
        return max(self.evidence * chance, self.readability * whole)


class Bits:
    """A premise names an attribute, then a value or a side of a cut. A set names more values.

    Where rows belong together, a bit counts as many times as chance gains more on its attribute.
    """

    def __init__(self, training: Training) -> None:
        naming, dear = math.log2(max(1, len(training.attributes))), training.dearness
        self._values = {a: self._choices(training, a) for a in training.attributes}
        self._first = {
            a: round((naming + math.log2(n)) * dear(a), 2) for a, n in self._values.items()
        }
        self._further = {
            a: round(max(1, math.log2(n) - 1) * dear(a), 2) for a, n in self._values.items()
        }
        self.cheapest_premise = min(self._first.values(), default=0.0)
        # The bits of a premise in the counting query.
        self.premise_sql = by_attribute(training, self._first)
        if not all(attribute.ordered for attribute in training.attributes):
            self.premise_sql += f" + (named - 1) * {by_attribute(training, self._further)}"

    @staticmethod
    def _choices(training: Training, attribute: Attribute) -> int:
        if attribute.ordered:
            return 2 * max(1, len(training.codebook.levels(attribute)) - 1)
        return training.codebook.varieties[attribute].distinct_values

    def of_condition(self, condition: Condition) -> float:
        attribute = condition.attribute
        if condition.operator is not Operator.IN:
            return self._first[attribute]
        listed = len(condition.values)
        named = max(1, min(listed, self._values[attribute] - listed))
        return self._first[attribute] + (named - 1) * self._further[attribute]

    def of_rule(self, conditions: Iterable[Condition]) -> float:
        return _BITS_OF_A_RULE + sum(map(self.of_condition, conditions))
