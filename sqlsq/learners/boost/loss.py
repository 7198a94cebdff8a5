"""The loss of the rules so far: each row's gradient and curvature, kept in a copy of the work
table.
"""

import math
from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import NamedTuple

from sqlsq.db.session import Row
from sqlsq.db.statements import constant, statement
from sqlsq.search.cuts import Conditions
from sqlsq.training.workspace import Training

# Weights are multiples of this, so that a row's score is the same in any order.
WEIGHT_GRAIN = 2.0**-20
# A row whose gradient for a class is below this share of its weight has nothing to teach about it.
_SETTLED = 0.002
# A row that is far off has next to no curvature, and would pull its score further than this.
_FARTHEST_PULL = 5


class Slope(NamedTuple):
    """One score's sums over all rows. A gradient is positive where the score should rise."""

    gradient: float
    curvature: float
    variance: float


class Loss:
    """There is one score for a number or an event, and else one for each class.

    `members` lists the rows of each rule, so no later statement has to repeat its conditions.
    """

    def __init__(self, training: Training) -> None:
        self._training, self._grain = training, constant(training.sample.grain)
        self.labels = (
            list(range(len(training.classes))) if training.event is None else [training.event]
        )
        self.tilt = 0.0  # the log of what the event's rows count more, to aim at an operating point
        zeros = ", ".join(f"0e0 AS g{at}, 0e0 AS h{at}" for at in self.labels)
        create = training.scratch.create
        self._table = create(
            "scored", f"SELECT *, {zeros} FROM {training.table}", "start the scores"
        )
        self.size = self._table.rows
        self._members = create(
            "members",
            "SELECT 0::BIGINT AS id, 0 AS rule, 0 AS label WHERE false",
            "start the scores",
        )

    @property
    def rows(self) -> Training:
        """The work table for a search, in which `gradient` and `curvature` mean a node's own."""
        if len(self.labels) == 1:
            return replace(self._training, table=str(self._table))
        rows = replace(self._training, table=str(self._table))
        return rows.with_columns(f"{self._listed('g')} AS gs, {self._listed('h')} AS hs")

    @property
    def gradient(self) -> str:
        return f"g{self.labels[0]}" if len(self.labels) == 1 else "gs[label + 1]"

    @property
    def curvature(self) -> str:
        return f"h{self.labels[0]}" if len(self.labels) == 1 else "hs[label + 1]"

    def unsettled(self, label: int) -> str | None:
        """SQL for the rows that a search for that class needs."""
        return None if len(self.labels) == 1 else f"abs(g{label}) > {_SETTLED}e0 * w"

    def exact(self, part: str) -> str:
        return f"round({part} / {self._grain}) * {self._grain}"

    def enrol(self, rules: Mapping[int, tuple[int, Conditions]]) -> None:
        """Lists the rows of new rules, each with its number, label and conditions."""
        marks = ", ".join(
            f"CASE WHEN {self._training.where(body)} THEN {at} END"
            for at, (_, body) in rules.items()
        )
        labels = [rules[at][0] if at in rules else 0 for at in range(min(rules), max(rules) + 1)]
        insert = statement(
            "boost/enrol",
            members=self._members,
            work=self._table,
            marks=marks,
            labels=labels,
            first=min(rules),
        )
        self._training.session.execute(insert, "list the rules' rows")

    def dismiss(self, numbers: Collection[int]) -> None:
        if numbers:
            delete = f"DELETE FROM {self._members} WHERE rule IN ({', '.join(map(str, numbers))})"
            self._training.session.execute(delete, "drop rules")

    def score(self, biases: Mapping[int, float], weights: Mapping[int, float]) -> dict[int, Slope]:
        """Sets each row's gradients from the rules' weights, by number, and returns their sums."""
        listed = [weights.get(at, 0.0) for at in range(max(weights, default=0) + 1)]
        only = len(self.labels) == 1
        update = statement(
            "boost/set_gradients",
            work=self._table,
            members=self._members,
            weights=f"'{listed}'::DOUBLE[]",
            sums=", ".join(
                f"sum(weight){'' if only else f' FILTER (label = {at})'} AS sum{at}"
                for at in self.labels
            ),
            scores=", ".join(
                f"coalesce(sum{at}, 0) + {constant(biases[at])} AS f{at}" for at in self.labels
            ),
            shares=self._shares(),
            slopes=", ".join(map(self._slopes, self.labels)),
        )
        self._training.session.execute(update, "score the rows")
        unit = f"{self._listed_units()}[y + 1]"
        sums = (
            f"[sum(g{at}), sum(h{at}), sum({self.exact(f'g{at} * g{at} / w * {unit}')})]"
            for at in self.labels
        )
        [found] = self._training.counts(
            f"SELECT {', '.join(sums)} FROM {self._table}", "sum the gradients"
        )
        return {label: Slope(*each) for label, each in zip(self.labels, found, strict=True)}

    def products(self) -> list[Row]:
        """For each two rules of one score: their numbers, and their shared rows, gradient,
        curvature.
        """
        g, h = (
            ("gs[label + 1]", "hs[label + 1]")
            if len(self.labels) > 1
            else (self.gradient, self.curvature)
        )
        query = statement(
            "boost/products",
            members=self._members,
            rows=self.rows.rows_for("id", g, h),
            gradient=g,
            curvature=h,
        )
        return self._training.session.rows(query, "fit the rules together")

    def boundary(self, budget: float | None, precision: float | None) -> float:
        """The log-odds, without the tilt, at which flagging would end with the rules so far."""
        label = self.labels[0]
        query = statement(
            "boost/boundary",
            work=self._table,
            event=label,
            gradient=f"g{label}",
            budget=budget or 1,
            precision=precision or 0,
        )
        risk = self._training.session.value(query, "find the operating point")
        risk = min(max(0.5 if risk is None else risk, 0.02), 0.98)
        return math.log(risk / (1 - risk))

    def _shares(self) -> str:
        """SQL for each score's prediction."""
        if self._training.is_number:
            return "f0 AS p0"
        if len(self.labels) == 1:
            return f"1 / (1 + exp(least(-f{self.labels[0]}, 500))) AS p{self.labels[0]}"
        odds = ", ".join(f"exp(least(f{at}, 500)) AS e{at}" for at in self.labels)
        shares = ", ".join(f"e{at} / odds AS p{at}" for at in self.labels)
        return f"{odds}, list_sum({self._listed('e')}) AS odds, {shares}"

    def _slopes(self, at: int) -> str:
        if self._training.is_number:
            return f"g0 = {self.exact('w * (v - p0)')}, h0 = w"
        weight = f"w * if(y = {at}, {constant(math.exp(self.tilt))}, 1)" if self.tilt else "w"
        gradient, curvature = (
            f"{weight} * ((y = {at})::INT - p{at})",
            f"{weight} * greatest(p{at} * (1 - p{at}), abs((y = {at})::INT - p{at}) /"
            f" {_FARTHEST_PULL})",
        )
        return f"g{at} = {self.exact(gradient)}, h{at} = {self.exact(curvature)}"

    def _listed(self, prefix: str) -> str:
        return f"[{', '.join(f'{prefix}{at}' for at in self.labels)}]"

    def _listed_units(self) -> str:
        return f"('{self._training.units}'::DOUBLE[])"
