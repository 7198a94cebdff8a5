"""What a rule must gain to be kept, and how hard its weight is pulled towards 0."""

import math
from dataclasses import dataclass

from sqlsq.learners.boost.loss import Slope
from sqlsq.search.costs import FIRST_EVIDENCE, Costs
from sqlsq.training.workspace import Training

_CHANCE_OF_A_BIT = 2 * math.log(2)


@dataclass(frozen=True)
class Style:
    most_rules: int
    rounds: int
    evidence: float  # the share of what chance gains for each bit that a rule must gain
    readability: float  # and the share of the table's whole curvature
    ridge: float  # observations that pull each weight towards 0
    offers: int  # new rules of each length in a round


class Pricing:
    def __init__(self, training: Training, style: Style) -> None:
        self._training, self.style, self.costs = training, style, Costs(training)
        self.slopes: dict[int, Slope] = {}  # by label, under the rules so far
        self.has_beaten_chance = False
        self._first_curvatures: dict[int, float] = {}

    def start(self) -> None:
        """Measures readability against the present curvatures, if they are the greatest yet."""
        for label, slope in self.slopes.items():
            self._first_curvatures[label] = max(
                slope.curvature, self._first_curvatures.get(label, 0)
            )

    @property
    def evidence(self) -> float:
        return self.style.evidence if self.has_beaten_chance else FIRST_EVIDENCE

    def _noise(self, label: int) -> float:
        """The gradient's variance for each unit of curvature. It falls as the rules come to fit."""
        slope = self.slopes[label]
        return slope.variance / slope.curvature if slope.curvature else 1.0

    def price(self, label: int) -> float:
        """What a rule must gain for each of its bits."""
        style = self.style
        evidence = style.evidence if self.has_beaten_chance else self._first_evidence(label)
        readability = 0 if self._training.settings.size else style.readability
        chance = evidence * _CHANCE_OF_A_BIT * self._noise(label)
        return max(chance, (readability + 1e-9) * self._first_curvatures[label])

    def _first_evidence(self, label: int) -> float:
        """Less where too few rows have the class to show that much."""
        if self._training.is_number:
            return FIRST_EVIDENCE
        return min(FIRST_EVIDENCE, 0.03 * self._rarer_rows(label))

    def _rarer_rows(self, label: int) -> float:
        """The observations with the label, or without it if those are fewer."""
        totals = self._training.totals
        return min(totals[label], sum(totals) - totals[label]) / self._training.units[label]

    def ridge(self, label: int) -> float:
        training = self._training
        if training.is_number:
            return (
                self.style.ridge * training.units[0] * min(1.0, self._noise(0) / training.units[0])
            )
        return min(self.style.ridge, 0.2 + self._rarer_rows(label) / 25) * max(
            self._noise(label), 0.1 * min(training.units)
        )
