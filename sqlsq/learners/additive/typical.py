"""A column's typical value is its median, or its commonest one. No condition of a score holds for
it, so a blank or unknown value, which meets no condition, scores as it does.
"""

import math
from collections.abc import Iterable, Iterator, Mapping
from decimal import Decimal

from sqlsq.applying.tallying import TRAIN, Tallying
from sqlsq.model.attributes import Attribute
from sqlsq.model.conditions import Condition, one_of
from sqlsq.model.derivations import aggregates_in
from sqlsq.model.rules import AllOf
from sqlsq.search.quadratic import Numbers
from sqlsq.targets.tallies import whole_of
from sqlsq.training.workspace import Training

# Within so many standard errors, a sample cannot tell which side has more rows.
_DOUBT = 4


class Typical:
    def __init__(self, training: Training, amounts: Mapping[Attribute, Numbers]) -> None:
        """`amounts` are the observations by each attribute's code."""
        self._training, self._amounts = training, amounts
        self._is_sure = training.sample.is_complete and training.is_whole
        self._rows = training.sample.rows / len(training.classes)
        self.codes = {attribute: self._code(attribute, own) for attribute, own in amounts.items()}
        if not self._is_sure and (rivals := [*self._rival_values()]):
            sizes = self._sizes(rivals)
            for each in sorted(rivals, key=sizes.__getitem__):
                self.codes[each.attribute] = self._code_of(each)

    def _code(self, attribute: Attribute, amounts: Numbers) -> int:
        levels = self._training.codebook.levels(attribute)
        if attribute.special and not attribute.ordered:
            return next((each.code for each in levels if each.low not in attribute.special), -1)
        codes = [level.code for level in levels] or [-1]
        sizes = amounts[codes]
        is_typical = (
            sizes.cumsum() >= sizes.sum() / 2 if attribute.ordered else sizes == sizes.max()
        )
        return codes[int(is_typical.argmax())]

    def _code_of(self, equality: Condition) -> int:
        levels = self._training.codebook.levels(equality.attribute)
        return next(level.code for level in levels if level.low == equality.value)

    def _rival_values(self) -> Iterator[Condition]:
        for attribute, amounts in self._amounts.items():
            if not (attribute.ordered or attribute.special or aggregates_in([attribute])):
                shares = amounts / amounts.sum()
                least = shares.max() - _DOUBT * math.sqrt(2 * shares.max() / self._rows)
                rivals = [
                    e for e in self._training.codebook.levels(attribute) if shares[e.code] >= least
                ]
                yield from (one_of(attribute, [each.low]) for each in rivals if len(rivals) > 1)

    def on_the_typical_side(self, conditions: Iterable[Condition]) -> set[Condition]:
        """The thresholds among them that hold for the median of all training rows."""
        doubtful = {each for each in conditions if each.is_threshold and self._is_doubtful(each)}
        sizes = (
            self._sizes([*doubtful, *(each.other_side for each in doubtful)]) if doubtful else {}
        )
        # Of two halves, the lower holds the median.
        return {c for c in doubtful if (sizes[c], -c.slope) > (sizes[c.other_side], c.slope)}

    def _is_doubtful(self, threshold: Condition) -> bool:
        """Never for an aggregate, which is not worth a pass over all related rows."""
        if aggregates_in([threshold.attribute]):
            return False
        levels, amounts = (
            self._training.codebook.levels(threshold.attribute),
            self._amounts[threshold.attribute],
        )
        most = sum(
            amounts[e.code] for e in levels if threshold.holds(e.low) or threshold.holds(e.high)
        )
        known, doubt = amounts[1:].sum() / amounts.sum(), 0 if self._is_sure else _DOUBT / 2
        return bool(most / amounts[1:].sum() >= 0.5 - doubt / math.sqrt(self._rows * known))

    def _sizes(self, conditions: Iterable[Condition]) -> dict[Condition, Decimal]:
        """Their observations among all training rows."""
        population = self._training.population
        with population.engine.at_work_on(population.table):
            found = Tallying(population).by_test({each: AllOf((each,)) for each in conditions})[
                TRAIN
            ]
        return {each: whole_of(found[each]).observations for each in conditions}
