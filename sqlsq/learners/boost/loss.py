"""The loss of the rules so far: each row's prediction, and from that its gradient and curvature."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from operator import sub
from typing import NamedTuple

from sqlsq.db.session import Row
from sqlsq.db.statements import constant, listed, names_in, statement
from sqlsq.learners.boost.firing import Firing
from sqlsq.learners.boost.score import Score
from sqlsq.search.nodes import Node, count_nodes, members
from sqlsq.training.workspace import Training

# A row whose gradient for a class is below this share of its weight has nothing to teach about it.
_SETTLED = 0.002
# A row that is far off has next to no curvature, and would pull its score further than this.
_FARTHEST_PULL = 5
_NUMBER_BASE = 2**16  # above any rule's number


class Slope(NamedTuple):
    """One score's sums over all rows. A gradient is positive where the score should rise."""

    gradient: float
    curvature: float
    variance: float


class Products(NamedTuple):
    """For the bias and each rule of a score, in order: the gradient of its rows, and the curvature
    of those that it shares with each other one.
    """

    gradients: list[float]
    curvatures: list[list[float]]


class Loss:
    """There is one score for a number or an event, and else one for each class.

    Its SQL is for a row and a `label`. A column for each label holds the number, the event's risk,
    or the class's odds.
    """

    def __init__(self, training: Training) -> None:
        self._training = training
        self.labels = (
            list(range(len(training.classes))) if training.event is None else [training.event]
        )
        self.tilt = 0.0  # the log of what the event's rows count more, to aim at an operating point
        self._columns = [f"scored{label}" for label in self.labels]
        self.firing = Firing(training, self.labels, [f"0e0 AS {name}" for name in self._columns])
        self._has_classes = len(self.labels) > 1
        self._prediction = "odds[label + 1] / all_odds" if self._has_classes else self._columns[0]
        actual = "v" if training.is_number else "(y = label)::INT"
        self._error = f"({actual} - {self._prediction})"
        self._nodes = [Node((), {"label": label}) for label in self.labels]

    @property
    def rows(self) -> Training:
        """The work table for a search."""
        rows = replace(self._training, table=self.firing.table)
        if not self._has_classes:
            return rows
        return rows.with_columns(
            f"[{', '.join(self._columns)}] AS odds", "list_sum(odds) AS all_odds"
        )

    @property
    def gradient(self) -> str:
        return self.exact(f"{self._weight} * {self._error}")

    @property
    def curvature(self) -> str:
        if self._training.is_number:
            return "w"
        spread = f"{self._prediction} * (1 - {self._prediction})"
        return self.exact(
            f"{self._weight} * greatest({spread}, abs{self._error} / {_FARTHEST_PULL})"
        )

    @property
    def _weight(self) -> str:
        return f"w * if(y = label, {constant(math.exp(self.tilt))}, 1)" if self.tilt else "w"

    @property
    def unsettled(self) -> str:
        """The rows that a search for that label needs."""
        return f"abs{self._error} > {_SETTLED}e0" if self._has_classes else "true"

    def exact(self, part: str) -> str:
        return self._training.sample.in_grains(part)

    def rescore(self, scores: Sequence[Score]) -> dict[int, Slope]:
        """Predicts each row from the rules' weights, and returns each label's sums."""
        sums = (self._linked(self.firing.sum_of(score)) for score in scores)
        settings = ", ".join(
            f"{name} = {sum_}" for name, sum_ in zip(self._columns, sums, strict=True)
        )
        self._training.counts(f"UPDATE {self.firing.table} SET {settings}", "score the rows")
        unit = f"{listed(self._training.units, 'DOUBLE')}[y + 1]"
        measures = {
            "gradient": self.gradient,
            "curvature": self.curvature,
            "variance": self.exact(f"({self._weight} * {self._error}) ** 2 / w * {unit}"),
        }
        found = count_nodes(self.rows, self._nodes, measures)
        return {label: Slope(**each) for label, each in zip(self.labels, found, strict=True)}

    def _linked(self, score: str) -> str:
        if self._training.is_number:
            return score
        if self._has_classes:
            return f"exp(least({score}, 500))"
        return f"1 / (1 + exp(least(-{score}, 500)))"

    def products(self, scores: Sequence[Score], slopes: Mapping[int, Slope]) -> list[Products]:
        rows, words = self.firing.with_words(self.rows, scores)
        names = [f"word{at}" for at in range(len(words))]
        query = statement(
            "boost/products",
            members=members(
                rows, self._nodes, names_in("label", self.gradient, self.curvature, *words)
            ),
            words=", ".join(f"{word} AS {name}" for word, name in zip(words, names, strict=True)),
            names=", ".join(names),
            rules=self.firing.numbers_in(names, scores),
            base=_NUMBER_BASE,
            gradient=self.gradient,
            curvature=self.curvature,
        )
        pairs: dict[int, list[Row]] = defaultdict(list)
        for label, *pair in self._training.counts(query, "fit the rules together"):
            pairs[label].append(tuple(pair))
        return [_products(score, slopes[score.label], pairs[score.label]) for score in scores]

    def boundary(self, budget: float | None, precision: float | None) -> float:
        """The log-odds, without the tilt, at which flagging would end with the rules so far."""
        query = statement(
            "boost/boundary",
            work=self.firing.table,
            event=self.labels[0],
            risk=self._prediction,
            budget=budget or 1,
            precision=precision or 0,
        )
        risk = self._training.session.value(query, "find the operating point")
        risk = min(max(0.5 if risk is None else risk, 0.02), 0.98)
        return math.log(risk / (1 - risk))


def _products(score: Score, slope: Slope, pairs: list[Row]) -> Products:
    places = {number: at for at, number in enumerate(score.numbers.values(), start=1)}
    gradients = [slope.gradient] + [0.0] * len(places)
    matrix = [[0.0] * len(gradients) for _ in gradients]
    matrix[0][0] = slope.curvature
    for first, second, gradient, curvature in pairs:
        one, other = places[first], places[second]
        matrix[one][other] = matrix[other][one] = curvature
        if one == other:
            gradients[one], matrix[0][one], matrix[one][0] = gradient, curvature, curvature
    # A broad rule's sums are those of all rows, less those that were counted for it.
    for at in (places[number] for number in score.broad):
        gradients[at] = gradients[0] - gradients[at]
        matrix[at] = [*map(sub, matrix[0], matrix[at])]
        for row in matrix:
            row[at] = row[0] - row[at]
    return Products(gradients, matrix)
