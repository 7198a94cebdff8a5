"""What a rule must gain to be kept, and how hard its weight is pulled towards 0."""

import math
from dataclasses import dataclass, replace

from sqlsq.learners.additive.gradients import Slope
from sqlsq.search.prices import FIRST_EVIDENCE, Bits, Price
from sqlsq.targets.losses import Loss
from sqlsq.training.workspace import Training

_CHANCE_OF_A_BIT = 2 * math.log(2)

_ROWS_OF_FULL_EVIDENCE = 100 / 3


@dataclass(frozen=True)
class Style:
    most_rules: int
    rounds: int
    price: Price
    ridge: float  # observations that pull each weight towards 0
    offers: int  # new rules of each length in a round


class Pricing:
    def __init__(self, training: Training, loss: Loss, style: Style) -> None:
        self._training, self._loss, self.style, self.bits = training, loss, style, Bits(training)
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
        return self.style.price.evidence if self.has_beaten_chance else FIRST_EVIDENCE

    def _noise(self, label: int) -> float:
        """The gradient's variance for each unit of curvature. It falls as the rules come to fit."""
        slope = self.slopes[label]
        return slope.variance / slope.curvature if slope.curvature else 1.0

    def price(self, label: int) -> float:
        """What a rule must gain for each of its bits."""
        price = self.style.price
        if not self.has_beaten_chance:
            # Less where too few rows have the class to show that much.
            rows = self._loss.rarer_rows(label)
            price = replace(price, evidence=min(FIRST_EVIDENCE, rows / _ROWS_OF_FULL_EVIDENCE))
        readability = 1e-9 + (0 if self._training.settings.size else price.readability)
        chance, whole = _CHANCE_OF_A_BIT * self._noise(label), self._first_curvatures[label]
        return replace(price, readability=readability).of_a_bit(chance, whole)

    def ridge(self, label: int) -> float:
        units, noise = self._training.units, self._noise(label)
        if self._loss.is_quadratic:
            return self.style.ridge * min(units[0], noise)
        # A class of a few rows would be pulled to nothing.
        rows = min(self.style.ridge, 0.2 + self._loss.rarer_rows(label) / 25)
        return rows * max(noise, 0.1 * min(units))
