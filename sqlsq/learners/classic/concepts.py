"""What the threshold learners share: one class against the rest, and a model of such concepts."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from sqlsq.core.events import Step
from sqlsq.core.presentation import Figure
from sqlsq.db.statements import statement
from sqlsq.db.trees import number, sql_of
from sqlsq.dialects.predicates import WORK
from sqlsq.model.rules import AllOf, Body, Model, Resolution, Rule, conditions_in
from sqlsq.model.text import body_text
from sqlsq.search.premises import class_totals
from sqlsq.training.workspace import Training
from sqlsq.voting.flat import FlatVotes

# More evidence changes no decision, and would drown the ridge in rounding error.
_MOST_ROWS = 100_000


@dataclass(frozen=True)
class Concept:
    """One class against the rest. Its errors are counted in observed rows, whatever they weigh."""

    training: Training
    label: int
    totals: Sequence[float]  # the exact sum of `w` in each class
    # The units that a search went through, each with its name and errors, for a report to draw.
    path: list[tuple[str, Any, float]] = field(default_factory=list)

    @property
    def positives(self) -> float:
        return self.totals[self.label]

    @cached_property
    def total(self) -> float:
        return sum(self.totals)

    @property
    def negatives(self) -> float:
        return self.total - self.positives

    @cached_property
    def row_weight(self) -> float:
        """The `w` of one observed row: the geometric mean of the two sides', which may differ."""
        units = [unit * self.training.dearness() for unit in self.training.units]
        others = sum(t / units[at] for at, t in enumerate(self.totals) if at != self.label)
        return max(math.sqrt(units[self.label] * self.negatives / others), self.total / _MOST_ROWS)

    @property
    def rows(self) -> float:
        return self.total / self.row_weight

    @property
    def name(self) -> str:
        return self.training.class_text(self.label)

    def progress(self, stage: str = "") -> None:
        labels = self.training.labels
        done = labels.index(self.label) / len(labels)
        self.training.session.events.progress(f"Learning {self.name}, {stage}".rstrip(", "), done)

    def statement(self, name: str, **slots: object) -> str:
        return statement(f"concepts/{name}", work=self.training.table, label=self.label, **slots)

    def score(self, errors: float) -> Figure:
        """Accuracy, for --trace."""
        return Figure(f"{max(0.0, 1 - errors / self.rows):.4f}")

    def trace(
        self,
        title: str,
        columns: Sequence[str] = (),
        rows: Sequence[Sequence[object]] = (),
        outcome: str = "",
    ) -> None:
        self.training.session.events.step(Step(f"{self.name}: {title}", columns, rows, outcome))


def chance(errors: float) -> float:
    """The errors that a useless change may well remove."""
    return math.sqrt(errors) / 4


def cost(errors: float, conditions: int) -> float:
    """A condition is picked as the best of many, so it must remove twice what chance would."""
    return errors + conditions * 2 * chance(errors)


@dataclass(frozen=True)
class Learned:
    concept: Concept
    body: Body
    errors: float

    @property
    def rule(self) -> Rule:
        return Rule(self.body, self.concept.label)


def concept_model(
    training: Training,
    find: Callable[[Concept], Learned | None],
    *,
    is_symmetric: bool = False,
    align: Callable[[list[Learned]], list[Rule]] | None = None,
) -> Model:
    """One concept and a default rule, or with more than two classes one concept for each.

    `is_symmetric` says that a concept's complement has its form, so one of two classes will do.
    `align` makes the margins of several concepts comparable, where they are not already.
    """
    totals, labels = class_totals(training, "true"), training.labels
    is_single = len(labels) <= 2
    if is_symmetric and len(labels) == 2:
        labels = [1]
    found = []
    for label in labels:
        concept = Concept(training, label, totals)
        concept.progress()
        learned = find(concept) if concept.positives and concept.negatives else None
        if learned:
            score = concept.score(learned.errors)
            concept.trace(f"the concept is {body_text(learned.body)}, with score {score}")
            found.append(learned)
    model = None
    if found and (is_single or len(found) == 1):
        best = min(found, key=_preference)
        if len(found) > 1:
            best.concept.trace("of the two classes' concepts, this one stays")
        model = _with_default(best)
    elif found:
        rules = align(found) if align else [learned.rule for learned in found]
        model = training.model(rules, Resolution.LARGEST_MARGIN)
        majority_errors = sum(totals) - max(totals)
        if not training.settings.textbook and _wrong_weight(training, model) >= majority_errors:
            model = None
    if found and model is None:
        training.session.events.step(Step("That is no better than the majority, so no rule stays."))
    return model or training.model([Rule(AllOf(), 0)], Resolution.FIRST_MATCH)


def _preference(learned: Learned) -> tuple[float, int, int, int]:
    """Of a concept and its complement, the one that lists what is present: yes, true, 1, above."""
    codebook = learned.concept.training.codebook
    present = sum(
        condition.holds(level.high)
        for condition in conditions_in(learned.body)
        for level in codebook.levels(condition.attribute)[-1:]
    )
    size = len(learned.body)
    is_textbook = learned.concept.training.settings.textbook
    errors = learned.errors if is_textbook else cost(learned.errors, size)
    return errors, size, -present, -learned.concept.label


def _with_default(learned: Learned) -> Model | None:
    """By default, None unless the concept beats always giving the same answer."""
    concept, training = learned.concept, learned.concept.training
    left = class_totals(training, f"NOT ({sql_of(WORK.body(learned.body))})")
    missed = left[concept.label]
    wrong = missed + concept.negatives - (sum(left) - missed)
    if wrong >= min(concept.positives, concept.negatives) and not training.settings.textbook:
        return None
    others = (label for label in range(len(left)) if label != concept.label)
    default = Rule(AllOf(), max(others, key=lambda label: left[label]))
    return training.model([learned.rule, default], Resolution.FIRST_MATCH)


def _wrong_weight(training: Training, model: Model) -> float:
    verdict = FlatVotes(model, WORK).deciding_rule(lambda at: number(model.rules[at - 1].label))
    return sum(class_totals(training, f"({sql_of(verdict)}) IS DISTINCT FROM y"))
