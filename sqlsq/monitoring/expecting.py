"""What a run leads one to expect of new rows."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from sqlsq.model.attributes import Columns
from sqlsq.model.rules import Model, Resolution, Rule
from sqlsq.monitoring.samples import Gauge, Measure, Sample, logarithms_of, share_of
from sqlsq.store.inputs import RunInput
from sqlsq.targets.number import NumberEvaluation

# A smaller holdout tells less about a rule than the training rows do, flattering as they are.
_LEAST_HOLDOUT = 0.1  # of the training rows
_PREMISES_A_COLUMN = 8


@dataclass(frozen=True)
class Expectation:
    """`flattery` is by how many standard errors the search alone may have moved the mean."""

    sample: Sample
    flattery: float = 0


@dataclass(frozen=True)
class Baseline:
    model: Model
    columns: Columns
    evaluations: Sequence[Any]
    input: RunInput
    is_ranked: bool

    @property
    def train(self) -> Any:
        return self.evaluations[0]

    @property
    def is_list(self) -> bool:
        return self.model.resolution is Resolution.FIRST_MATCH

    @property
    def is_counted(self) -> bool:
        """Whether rates are of observations, which takes knowing how many there were."""
        return bool(self.columns.count and self._observations)

    @property
    def _observations(self) -> float:
        rules = self.model.rules
        if any(rule.is_default for rule in rules):
            covering = rules if self.is_list else [rule for rule in rules if rule.is_default][:1]
            return sum(map(_observations_of, covering))
        return sum((getattr(self.train, "observations", None) or {}).values())

    @property
    def judged(self) -> Any:
        """The evaluation whose precisions, rates and means are expected."""
        held = (each for each in self.evaluations if each.part == "holdout" and not self.is_counted)
        return next((e for e in held if e.rows >= _LEAST_HOLDOUT * self.train.rows), self.train)

    def outcome(self, rule: Rule) -> tuple[Measure, int]:
        """How a rule is judged where there are labels, and the class that counts as a hit."""
        event = self.model.event
        if self.is_ranked and event is not None and rule.label != event:
            return "rate", event
        return "mean" if self.model.target.ordered else "precision", rule.label

    def expectations(self) -> dict[Gauge, Expectation]:
        found = [*self._of_columns(), *self._of_rules()]
        return {g: Expectation(sample, flattery) for g, sample, flattery in found if sample}

    def _of_columns(self) -> Iterator[tuple[Gauge, Sample | None, float]]:
        for attribute in self.model.attributes:
            name = attribute.name
            if census := self.input.columns.get(name.lower()):
                yield Gauge(name, "missing"), share_of(census.missing, census.rows), 0
                yield Gauge(name, "unknown"), Sample(census.rows, census.unknown_share), 0
            if magnitude := self.input.magnitudes.get(name.lower()):
                yield Gauge(name, "magnitude"), logarithms_of(magnitude), 0
        if not self.model.target.ordered:
            unique = sum(score.rows == 1 for score in self.train.classes)
            yield Gauge(self.model.target.name, "unknown"), share_of(unique, self.train.rows), 0

    def _of_rules(self) -> Iterator[tuple[Gauge, Sample | None, float]]:
        rows, judged = self._observations if self.is_counted else self.train.rows, self.judged
        for at, rule in enumerate(self.model.rules, start=1):
            covered = _observations_of(rule) if self.is_counted else rule.covered
            flattery = self._flattery(rule)
            # A search aims at precision, and at coverage only beside that.
            yield Gauge(at, "firing"), share_of(covered, rows), flattery / 2
            yield (
                Gauge(at, self.outcome(rule)[0]),
                self._outcome_in(judged, at, rule),
                flattery if judged is self.train else 0,
            )

    def _outcome_in(self, judged: Any, at: int, rule: Rule) -> Sample | None:
        score, (measure, label) = judged.rules[at - 1], self.outcome(rule)
        if isinstance(judged, NumberEvaluation):
            # A rule's own spread is not stored, and is seldom wider than that of all rows.
            variance = self.train.baseline_rmse**2
            return None if score.mean is None else Sample(score.covered, score.mean, variance)
        if self.is_counted:
            return share_of(float(rule.counts.get(label, 0)), _observations_of(rule))
        if measure == "rate":
            return None if score.rate is None else Sample(score.covered, score.rate)
        return share_of(score.correct, score.covered)

    def _flattery(self, rule: Rule) -> float:
        """The best of n chance results lies about √(2 ln n) standard errors above their mean."""
        # A list's default has the rows that all the other rules were chosen to leave.
        is_rest = self.is_list and rule.is_default
        conditions = self.model.condition_count if is_rest else len(rule.body)
        premises = _PREMISES_A_COLUMN * max(len(self.columns.candidates), 1)
        return math.sqrt(2 * conditions * math.log(premises))


def _observations_of(rule: Rule) -> float:
    return float(sum(rule.counts.values()))
