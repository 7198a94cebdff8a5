"""What a run leads one to expect of new rows."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, cast

from sqlsq.model.attributes import Columns
from sqlsq.model.derivations import leaves
from sqlsq.model.rules import Model, Resolution, Rule
from sqlsq.monitoring.samples import (
    SCORE,
    Gauge,
    Measure,
    Sample,
    dependence_of,
    distribution_of,
    logarithms_of,
    share_of,
)
from sqlsq.store.inputs import RunInput
from sqlsq.targets import target_of
from sqlsq.targets.base import Target
from sqlsq.targets.figures import RuleScore

# A smaller holdout tells less about a rule than the training rows do, flattering as they are.
_LEAST_HOLDOUT = 0.1  # of the training rows
_PREMISES_A_COLUMN = 8
_SCORE_RANGES = 10


Expected = Iterator[tuple[Gauge, Sample | None, float]]


@dataclass(frozen=True)
class Expectation:
    """`flattery` is by how many standard errors the search alone may have moved the mean."""

    sample: Sample
    flattery: float = 0
    dependence: float = 1


@dataclass(frozen=True)
class Baseline:
    model: Model
    columns: Columns
    evaluations: Sequence[Any]
    input: RunInput
    details: Mapping[str, Any]

    @cached_property
    def target(self) -> Target:
        return target_of(self.model).remembering(self.details)

    @property
    def train(self) -> Any:
        return self.evaluations[0]

    @property
    def is_list(self) -> bool:
        return self.model.resolution is Resolution.FIRST_MATCH

    @property
    def judged(self) -> Any:
        """The evaluation whose precisions, rates and means are expected."""
        held = (e for e in self.evaluations if e.part == "holdout" and not self.columns.count)
        return next((e for e in held if e.size >= _LEAST_HOLDOUT * self.train.size), self.train)

    @cached_property
    def score_ranges(self) -> list[tuple[float, float]]:
        """The training rows by their score, in about equal ranges, each with its end and size."""
        fine = self.target.score_ranges(self.train, self.details)
        whole, so_far, ranges = sum(size for _, size in fine), 0.0, dict[int, tuple[float, float]]()
        for end, size in fine if whole else ():
            at = min(int(_SCORE_RANGES * (so_far + size / 2) / whole), _SCORE_RANGES - 1)
            ranges[at], so_far = (end, size + ranges.get(at, (0, 0))[1]), so_far + size
        return list(ranges.values())

    def outcome(self, rule: Rule) -> tuple[Measure, int]:
        """How a rule is judged where there are labels, and the class that counts as a hit."""
        event, is_flagging = self.target.event, self.is_list and rule.label == self.target.event
        if self.model.ranks and event is not None and not is_flagging:
            return "rate", event
        return "precision" if self.train.class_sizes else "mean", rule.label

    def expectations(self) -> dict[Gauge, Expectation]:
        found = [*self._of_columns(), *self._of_rules(), *self._of_the_score()]
        dependence = dependence_of(self.train.size, self.train.evidence)
        return {g: Expectation(s, flattery, dependence) for g, s, flattery in found if s}

    def _of_columns(self) -> Expected:
        for name in (each.name for each in (*leaves(self.model.attributes), self.model.target)):
            if census := self.input.columns.get(name.lower()):
                yield Gauge(name, "missing"), share_of(census.missing, census.rows), 0
                yield Gauge(name, "unknown"), Sample(census.rows, census.unknown_share), 0
            if magnitude := self.input.magnitudes.get(name.lower()):
                yield Gauge(name, "magnitude"), logarithms_of(magnitude), 0
        if sizes := self.train.class_sizes:
            unique = sum(size == 1 for size in sizes.values())
            yield Gauge(self.model.target.name, "unknown"), share_of(unique, self.train.size), 0

    def _of_rules(self) -> Expected:
        judged = self.judged
        for at, rule in enumerate(self.model.rules, start=1):
            flattery, own = self._flattery(rule), self.train.rules[at - 1]
            # A search aims at precision, and at coverage only beside that.
            yield Gauge(at, "firing"), share_of(own.size, self.train.size), flattery / 2
            measure, _ = self.outcome(rule)
            sample = self._outcome(judged.rules[at - 1], rule, measure)
            yield Gauge(at, measure), sample, flattery if judged is self.train else 0

    def _outcome(self, score: RuleScore, rule: Rule, measure: Measure) -> Sample | None:
        if measure == "precision" and self.columns.count:
            return share_of(float(rule.counts.get(rule.label, 0)), float(sum(rule.counts.values())))
        mean = getattr(score, measure)
        # A rule's own spread is not stored, and is seldom wider than that of all rows.
        variance = self.train.baseline_rmse**2 if measure == "mean" else None
        return None if mean is None else Sample(score.size, mean, variance)

    def _of_the_score(self) -> Expected:
        train, longest = (
            self.train,
            max(self.model.rules, key=lambda rule: len(rule.body), default=None),
        )
        if len(self.score_ranges) > 1:
            sizes, every = [size for _, size in self.score_ranges], self.model.condition_count
            yield Gauge(SCORE, "psi"), distribution_of(sizes), self._luck(every) / 2
        flattery = self._luck(len(longest.body) if longest else 0) / 2
        for measure, (mean, variance) in self.target.watched(train, self.details).items():
            sample = Sample(train.size, mean, variance)
            yield Gauge(SCORE, cast(Measure, measure)), sample, 0 if measure == "rate" else flattery

    def _flattery(self, rule: Rule) -> float:
        # A list's default has the rows that all the other rules were chosen to leave.
        is_rest = self.is_list and rule.is_default
        return self._luck(self.model.condition_count if is_rest else len(rule.body))

    def _luck(self, conditions: int) -> float:
        """The best of n chance results lies about √(2 ln n) standard errors above their mean."""
        premises = _PREMISES_A_COLUMN * max(len(self.columns.candidates), 1)
        return math.sqrt(2 * conditions * math.log(premises))
