"""The rules that vote on one label, with their weights."""

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from itertools import count

import numpy as np

from sqlsq.model.attributes import Attribute
from sqlsq.model.conditions import Conditions
from sqlsq.search.quadratic import Numbers

# Weights are multiples of this, so that a row's score is the same in any order.
WEIGHT_GRAIN = 2.0**-34
STRONG_WEIGHT = 1.5


@dataclass
class Score:
    """The empty conjunction is the bias. `numbers` are the rules' bits in `Firing`."""

    label: int
    weights: dict[Conditions, float]
    numbers: dict[Conditions, int] = field(default_factory=dict)
    # From the last fit, for the rules that it kept: what each is worth, and their curvatures.
    worths: dict[Conditions, float] = field(default_factory=dict)
    curvatures: Numbers = field(default_factory=lambda: np.ones((1, 1)))
    crossed: Counter[Conditions] = field(default_factory=Counter)  # how often each was refined
    is_spent: bool = False
    # The weights of its rules of one condition, and the mean square of all, with none counted as
    # more than strong.
    singles: dict[Attribute, dict[Conditions, float]] = field(default_factory=dict)
    mean_square: float = 1
    # The starting rules as they are now, each with its index among those.
    given: dict[Conditions, int] = field(default_factory=dict)
    kept: frozenset[Conditions] = frozenset()  # those of them that may not change or go

    def take(self, weights: Mapping[Conditions, float]) -> dict[int, Conditions]:
        """In the place of its own. Returns the new rules, by the free numbers that they get."""
        self.weights = {body: round(w / WEIGHT_GRAIN) * WEIGHT_GRAIN for body, w in weights.items()}
        self.singles = defaultdict(dict)
        for body, weight in self.weights.items():
            if len(body) == 1:
                self.singles[body[0].attribute][body] = weight
        sizes = [min(abs(w), STRONG_WEIGHT) for body, w in self.weights.items() if body and w]
        self.mean_square = (sum(size**2 for size in sizes) + 1) / (len(sizes) + 1)
        self.numbers = {body: at for body, at in self.numbers.items() if body in weights}
        taken = set(self.numbers.values())
        free = (number for number in count() if number not in taken)
        new = {next(free): body for body in weights if body not in self.numbers}
        self.numbers |= {body: number for number, body in new.items()}
        return new

    def rounded(self, nearest: Callable[[float], float]) -> tuple[dict[Conditions, float], float]:
        """The weights that are nearest, and what that loses. The bias makes up for what it can."""
        weights, first = np.array([*self.weights.values()]), self.curvatures[0]
        gaps = np.array([0, *(nearest(weight) - weight for weight in weights[1:].tolist())])
        gaps[0] = -first @ gaps / first[0]
        rounded = dict(zip(self.weights, (weights + gaps).tolist(), strict=True))
        return rounded, float(gaps @ self.curvatures @ gaps)
