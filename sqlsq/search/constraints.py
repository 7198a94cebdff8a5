"""What every rule of a modern learner must keep to."""

from dataclasses import dataclass, replace
from typing import Self

from sqlsq.search.premises import Heuristic
from sqlsq.training.workspace import Training

_LONGEST_RULE = 30


@dataclass(frozen=True)
class Constraints:
    longest: int
    fewest: float  # its least `amount`
    negation: bool

    @classmethod
    def of(cls, training: Training) -> Self:
        settings, sample = training.settings, training.sample
        needed = training.target.fewest_rows(sum(sample.observations.values()))
        return cls(
            min(filter(None, (settings.max_conditions, settings.size, _LONGEST_RULE))),
            max(needed, (settings.min_coverage or 0) * sample.weight_scale),
            bool(settings.negation),
        )

    def upon(self, heuristic: Heuristic) -> Heuristic:
        heuristic = replace(heuristic, negation=self.negation, centred=True)
        if not self.fewest:
            return heuristic
        measures, admit = {**heuristic.measures, "size": "amount"}, heuristic.admit
        return replace(heuristic, measures=measures, admit=f"{admit} AND size >= {self.fewest}")
