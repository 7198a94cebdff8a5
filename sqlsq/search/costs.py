"""Description lengths: the bits that it takes to single out a premise among all the others."""

import math
from collections.abc import Iterable
from dataclasses import replace

from sqlsq.model.attributes import Attribute
from sqlsq.model.conditions import Condition, Operator
from sqlsq.search.premises import Heuristic, by_attribute
from sqlsq.training.workspace import Training

# Only a rule that beats chance outright shows that the table is more than noise.
FIRST_EVIDENCE = 1.15
_BITS_OF_A_RULE = 3.0
_ROWS_OF_A_MEAN = 10
_LONGEST_RULE = 30


class Costs:
    """A premise names an attribute, then a value or a side of a cut. A set names more values."""

    def __init__(self, training: Training) -> None:
        naming = math.log2(max(1, len(training.attributes)))
        self._values = {a: self._choices(training, a) for a in training.attributes}
        self._first = {a: round(naming + math.log2(n), 2) for a, n in self._values.items()}
        self._further = {a: round(max(1, math.log2(n) - 1), 2) for a, n in self._values.items()}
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


def longest_rule(training: Training) -> int:
    settings = training.settings
    return min(
        settings.max_conditions or _LONGEST_RULE, settings.size or _LONGEST_RULE, _LONGEST_RULE
    )


def fewest_rows(training: Training) -> float:
    """The least `amount` of a rule for a rate or a mean: a few rows say nothing about either."""
    observations = sum(training.sample.observations.values())
    usual = min(_ROWS_OF_A_MEAN, observations / 10) if training.is_number else 0
    return max(usual, (training.settings.min_coverage or 0) * training.sample.weight_scale)


def with_fewest_rows(training: Training, heuristic: Heuristic) -> Heuristic:
    """It admits only the premises that leave a rule that many rows."""
    if not (fewest := fewest_rows(training)):
        return heuristic
    measures = {**heuristic.measures, "size": "amount"}
    return replace(heuristic, measures=measures, admit=f"{heuristic.admit} AND size >= {fewest}")
