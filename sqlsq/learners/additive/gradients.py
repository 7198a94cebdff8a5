"""Each row's prediction under the rules so far, and from that its gradient and curvature."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from sqlsq.db.plans import Parameters
from sqlsq.db.session import Row
from sqlsq.db.statements import double, listed, names_in, statement
from sqlsq.learners.additive.firing import Firing
from sqlsq.learners.additive.score import Score
from sqlsq.search.nodes import Node, count_nodes, members
from sqlsq.search.quadratic import Numbers
from sqlsq.targets.losses import Loss
from sqlsq.training.workspace import Training

# A row whose gradient for a class is below this share of its weight has nothing to teach about it.
_LEAST_ERROR = 0.002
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

    gradients: Numbers
    curvatures: Numbers


class Gradients:
    """Its SQL is for a row and a `label`, over `rows`."""

    def __init__(self, training: Training, loss: Loss) -> None:
        self._training, self._loss, self.labels = training, loss, loss.labels
        self.is_unbounded = loss.is_quadratic
        self.tilt = 0.0  # the log of what the event's rows count more, to aim at an operating point
        self._columns = [f"scored{label}" for label in self.labels]
        self.firing = Firing(training, self.labels, [f"0e0 AS {name}" for name in self._columns])
        self._layers, self._prediction = loss.prediction(self._columns)
        self._error = f"({loss.actual} - {self._prediction})"
        self._nodes = [Node((), {"label": label}) for label in self.labels]

    @property
    def rows(self) -> Training:
        """The work table for a search."""
        return replace(self._training, table=self.firing.table).with_columns(lambda _: self._layers)

    @property
    def gradient(self) -> str:
        return self._training.exact(f"{self._weight} * {self._error}")

    @property
    def curvature(self) -> str:
        return self._training.exact(f"{self._weight} * {self._loss.curvature(self._prediction)}")

    @property
    def _weight(self) -> str:
        return f"w * if(y = label, {double(math.exp(self.tilt))}, 1)" if self.tilt else "w"

    @property
    def teaching(self) -> str:
        """The rows that a search for that label needs."""
        return f"abs{self._error} > {_LEAST_ERROR}e0" if len(self.labels) > 1 else "true"

    def rescore(self, scores: Sequence[Score]) -> dict[int, Slope]:
        """Predicts each row from the rules' weights, and returns each label's sums."""
        training, parameters = self._training, Parameters()
        sums = (self._loss.linked(self.firing.sum_of(score, parameters)) for score in scores)
        settings = ", ".join(map("{} = {}".format, self._columns, sums))
        training.counts(f"UPDATE {self.firing.table} SET {settings}", "score the rows", parameters)
        unit = f"{listed(training.units, 'DOUBLE')}[y + 1]"
        measures = {
            "gradient": self.gradient,
            "curvature": self.curvature,
            "variance": training.exact(f"({self._weight} * {self._error}) ** 2 / w * {unit}"),
        }
        found = count_nodes(self.rows, self._nodes, measures)
        return {label: Slope(**each) for label, each in zip(self.labels, found, strict=True)}

    def products(self, scores: Sequence[Score], slopes: Mapping[int, Slope]) -> list[Products]:
        parameters = Parameters()
        rows, words = self.firing.with_words(self.rows, scores, parameters)
        names = [f"word{at}" for at in range(len(words))]
        query = statement(
            "additive/products",
            members=members(
                rows,
                self._nodes,
                names_in("label", self.gradient, self.curvature, *words),
                parameters,
            ),
            words=", ".join(f"{word} AS {name}" for word, name in zip(words, names, strict=True)),
            names=", ".join(names),
            rules=self.firing.numbers_in(names, scores, parameters),
            base=_NUMBER_BASE,
            gradient=self.gradient,
            curvature=self.curvature,
        )
        pairs: dict[int, list[Row]] = defaultdict(list)
        for label, *pair in self._training.counts(query, "fit the rules together", parameters):
            pairs[label].append(tuple(pair))
        return [_products(score, slopes[score.label], pairs[score.label]) for score in scores]

    def boundary(self, budget: float | None, precision: float | None) -> float:
        """The log-odds, without the tilt, at which flagging would end with the rules so far."""
        query = statement(
            "additive/boundary",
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
    gradients, matrix = np.zeros(len(places) + 1), np.zeros((len(places) + 1,) * 2)
    gradients[0], matrix[0, 0] = slope.gradient, slope.curvature
    for first, second, gradient, curvature in pairs:
        one, other = places[first], places[second]
        matrix[one, other] = matrix[other, one] = curvature
        if one == other:
            gradients[one], matrix[0, one], matrix[one, 0] = gradient, curvature, curvature
    # A broad rule's sums are those of all rows, less those that were counted for it.
    broad = [places[number] for number in score.broad]
    gradients[broad] = gradients[0] - gradients[broad]
    matrix[broad] = matrix[0] - matrix[broad]
    matrix[:, broad] = matrix[:, [0]] - matrix[:, broad]
    return Products(gradients, matrix)
