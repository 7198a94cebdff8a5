"""The logistic loss of the rules so far, kept in the work table."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from sqlsq.db.statements import statement
from sqlsq.model.conditions import Condition
from sqlsq.search.premises import constant
from sqlsq.training.workspace import Training


@dataclass(frozen=True)
class Slope:
    """One class's sums over the rows. A gradient is positive where its score should rise."""

    rule_gradient: float
    rule_curvature: float
    gradient: float
    curvature: float
    variance: float
    rule_weight: float


class Loss:
    """Each class's score is its `bias` plus its column, to which the rules add their votes."""

    def __init__(self, training: Training) -> None:
        totals, units = training.totals, training.units
        self.bias = [math.log((t + u) / sum(totals)) for t, u in zip(totals, units, strict=True)]
        self._training, self._table = training, training.scratch.name("scored")
        self._grain = constant(training.sample.grain)
        scores = ", ".join(f"0e0 AS f{label}" for label in range(len(totals)))
        create = f"CREATE TEMP TABLE {self._table} AS SELECT *, {scores} FROM {training.table}"
        training.session.execute(create, "start the scores")

    @property
    def training(self) -> Training:
        """The training rows with their odds, for `measures`."""
        odds = ", ".join(f"exp(f{at} + {constant(bias)})" for at, bias in enumerate(self.bias))
        return self._training.over(statement("boost/odds", work=self._table, odds=odds))

    @property
    def measures(self) -> dict[str, str]:
        """The gradient and the curvature for a node's class `label`, rounded to add up exactly."""
        share, grain = "(odds[label + 1] / all_odds)", self._grain
        return {
            "g": f"round(w * ((y = label)::INT - {share}) / {grain}) * {grain}",
            "h": f"round(w * {share} * (1 - {share}) / {grain}) * {grain}",
        }

    def slopes(self, conditions: Iterable[Condition]) -> list[Slope]:
        query = statement(
            "boost/gradients",
            rows=self.training.table,
            condition=self._training.where(conditions),
            units=f"[{', '.join(map(constant, self._training.units))}]",
            grain=self._grain,
        )
        return [
            Slope(*sums) for _, *sums in self._training.session.rows(query, "sum the gradients")
        ]

    def cast(self, conditions: Iterable[Condition], votes: Mapping[int, float]) -> None:
        added = ", ".join(f"f{at} = f{at} + {constant(vote)}" for at, vote in votes.items())
        update = f"UPDATE {self._table} SET {added} WHERE {self._training.where(conditions)}"
        self._training.session.execute(update, "add a rule's votes")
