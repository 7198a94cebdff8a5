"""How a run's figures are worded and drawn, which depends on what it predicts."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Generic, NamedTuple, TypeVar

from sqlsq.applying.explanation import Explanation
from sqlsq.model.rules import Model, Rule
from sqlsq.render.summary import Section, Series
from sqlsq.store.inputs import RunInput
from sqlsq.store.runs import RunRecord
from sqlsq.targets.figures import Evaluation, RuleScore

Figures = TypeVar("Figures", bound=Evaluation)


class Verdict(NamedTuple):
    """How good a run is, as a page tells it."""

    aim: str  # what is predicted
    achievement: str
    tiles: list[tuple[str, str]]
    drawings: list[Section]


@dataclass(frozen=True)
class Wording(ABC, Generic[Figures]):
    record: RunRecord
    model: Model
    input: RunInput

    @abstractmethod
    def headline(self, judged: Figures) -> str:
        """How good it is, for a terminal."""

    @abstractmethod
    def verdict(self, judged: Figures) -> Verdict: ...

    @abstractmethod
    def doubts(self, tested: Figures) -> Iterator[str]:
        """If it does no better than a guess."""

    @abstractmethod
    def rule_series(self, counted: Figures, tested: Figures | None) -> tuple[list[Series], str]:
        """The figures beside a rule, by its index, and what they mean."""

    def rule_remark(self, at: int) -> str:
        return ""

    def decline(self, then: RuleScore, now: RuleScore) -> str | None:
        """For a rule that does clearly and much worse on unseen rows."""
        return None

    def after_the_rules(self, train: Figures, tested: Figures | None) -> list[Section]:
        return []

    @abstractmethod
    def rule_picture(self, train: Figures) -> Section:
        """Of rules that do not all count."""

    @abstractmethod
    def totals(
        self, evaluations: Sequence[Figures], name: Callable[[Evaluation], str]
    ) -> list[Section]:
        """A report shows only the first of them."""

    def breakdown(self, evaluation: Figures) -> list[Section]:
        """The last of them is part of a report too."""
        return []

    @abstractmethod
    def record_of(self, rule: Rule) -> str:
        """How it did in training, for an explanation."""

    @abstractmethod
    def outcome(self, train: Figures, explanation: Explanation) -> Iterator[str]:
        """The last lines of an explanation."""


def part_name(evaluation: Evaluation) -> str:
    return f"test: {evaluation.source}" if evaluation.part == "test" else evaluation.part


def rows_name(evaluation: Evaluation) -> str:
    own = {"train": "training rows", "holdout": "held-out rows"}
    return own.get(evaluation.part, f"rows of {evaluation.source}")


def on(evaluation: Evaluation) -> str:
    """Its rows in one word, for the head of a column."""
    return {"train": "training", "holdout": "held-out"}.get(evaluation.part, "test")


def tested_series(
    tested: Evaluation | None,
    title: str,
    value: Callable[[Any], Any],
    format: Callable[[Any], Any],
    whole: float | None = None,
) -> list[Series]:
    """A figure once more, on unseen rows. A terminal heads it with their name alone."""
    if tested is None:
        return []
    return [Series(tested.part, value, format, whole, counted_on=on(tested), page_title=title)]


def seen_as(evaluation: Evaluation) -> str:
    """Follows a number of rows that are not one observation each."""
    is_plain = math.isclose(evaluation.size, evaluation.rows)
    return "" if is_plain else f", which stand for {evaluation.size:,.0f}"
