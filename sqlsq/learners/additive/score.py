"""The rules that vote on one label, with their weights."""

from dataclasses import dataclass, field
from itertools import count

import numpy as np

from sqlsq.model.conditions import Conditions
from sqlsq.search.quadratic import Numbers, rounded_weights

# Weights are multiples of this, so that a row's score is the same in any order.
WEIGHT_GRAIN = 2.0**-20


@dataclass
class Score:
    """The empty conjunction is the bias."""

    label: int
    weights: dict[Conditions, float]
    numbers: dict[Conditions, int] = field(default_factory=dict)
    curvatures: Numbers = field(
        default_factory=lambda: np.ones((1, 1))
    )  # in the order of `weights`
    # The numbers of the rules that hold for most rows. Their other rows are quicker to count.
    broad: set[int] = field(default_factory=set)
    is_spent: bool = False

    def add(self, body: Conditions, weight: float) -> int:
        """Gives the rule the first number that is free, and returns that."""
        taken = set(self.numbers.values())
        self.weights[body] = weight
        self.numbers[body] = next(number for number in count() if number not in taken)
        return self.numbers[body]

    @property
    def gain(self) -> float:
        """What would be lost if all weights were rounded to 0."""
        return self.rounding_loss(1e9)

    def rounded(self, step: float, origin: float = 0.0) -> dict[Conditions, int]:
        """The weights as whole numbers of steps."""
        exact = np.array([*self.weights.values()]) / step
        return dict(
            zip(self.weights, rounded_weights(self.curvatures, exact, origin)[0], strict=True)
        )

    def rounding_loss(self, step: float) -> float:
        return (
            rounded_weights(self.curvatures, np.array([*self.weights.values()]) / step)[1] * step**2
        )
