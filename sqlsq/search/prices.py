"""The price of a condition: the bits that single it out among all others, and what a bit costs."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cache

from sqlsq.model.attributes import Attribute
from sqlsq.model.conditions import Condition
from sqlsq.model.derivations import kind_of
from sqlsq.search.premises import by_attribute
from sqlsq.training.deriving import Vocabulary
from sqlsq.training.workspace import Training

# Beyond its own bits, what first shows a table to be more than noise must pay so many.
SURE_BITS = 4
# However few the attributes, a condition of a risk or a number pays as if among so many.
FEWEST_ATTRIBUTES = 12
# A least or greatest value rests on one related row, which all later rows of its key share. So it
# fits by chance more often than a mean, and pays so many times its bits.
_EXTREMES, _OF_AN_EXTREME = ("min", "max", "days_since_first"), 2


@dataclass(frozen=True)
class Price:
    """What a rule must save of the loss for each of its bits: the greater of two shares."""

    evidence: float  # of what the best of the premises that a bit tells apart saves by chance
    readability: float = 0.0  # of the whole loss, or a model would grow with the table

    def of_a_bit(self, chance: float, whole: float) -> float:
        return max(self.evidence * chance, self.readability * whole)


class Bits:
    """A premise names an attribute, and then a value or a side of a cut. A set names each value.

    Where rows belong together, a bit counts as many times as chance gains more on its attribute.
    """

    def __init__(
        self,
        training: Training,
        shares: Mapping[Attribute, float] = {},
        a_rule: float = 0,
        among: int = FEWEST_ATTRIBUTES,
        by_discoveries: bool = False,
    ) -> None:
        """Some attributes may pay only `shares` of their bits. `a_rule` is for being one more.

        `by_discoveries`, a word is one among those that were tried for each that tells something,
        as in a test that limits the false discovery rate.
        """
        self._a_rule, self.of_condition = float(a_rule), cache(self._of_condition)
        others = sum(kind_of(each) != "word" for each in training.attributes)

        def naming(attribute: Attribute) -> float:
            words = training.words.get(attribute, Vocabulary())
            rivals = words.tried / max(1, words.telling) if by_discoveries else words.tried
            return math.log2(max(among, others + rivals))

        def dear(attribute: Attribute) -> float:
            extreme = _OF_AN_EXTREME if kind_of(attribute) in _EXTREMES else 1
            return training.dearness(attribute) * shares.get(attribute, 1) * extreme

        choices = {a: math.log2(self._choices(training, a)) for a in training.attributes}
        self.first = {a: round((naming(a) + bits) * dear(a), 2) for a, bits in choices.items()}
        self.further = {a: round(max(1, bits) * dear(a), 2) for a, bits in choices.items()}
        self.cheapest_premise = min(self.first.values(), default=0.0)
        # The bits of a premise in the counting query.
        self.premise_sql = by_attribute(training, self.first)
        if not all(attribute.ordered for attribute in training.attributes):
            self.premise_sql += f" + (named - 1) * {by_attribute(training, self.further)}"

    @staticmethod
    def _choices(training: Training, attribute: Attribute) -> int:
        if attribute.ordered:
            return 2 * max(1, len(training.codebook.levels(attribute)) - 1)
        return training.codebook.varieties[attribute].distinct_values

    def _of_condition(self, condition: Condition) -> float:
        """A starting rule may test an attribute that is not searched."""
        attribute, more = condition.attribute, max(0, len(condition.values) - 1)
        return self.first.get(attribute, self.cheapest_premise) + more * self.further.get(
            attribute, 1
        )

    def of_rule(self, conditions: Iterable[Condition]) -> float:
        return self._a_rule + sum(map(self.of_condition, conditions))
