"""What every kind of target answers, so that no other code need know which it is."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple, Self

from sqlglot import exp

from sqlsq.core.errors import SqlsqError
from sqlsq.db.trees import number
from sqlsq.dialects.base import Dialect
from sqlsq.dialects.predicates import Predicates
from sqlsq.model.attributes import Attribute, Value
from sqlsq.model.rules import Model, Rule
from sqlsq.targets.figures import Counted, Evaluation, RuleScore, StoredEvaluation
from sqlsq.targets.losses import Loss
from sqlsq.targets.tallies import Strata
from sqlsq.targets.values import Work
from sqlsq.voting.classifying import Classifying
from sqlsq.voting.columns import rules_text, score
from sqlsq.voting.flat import FlatVotes
from sqlsq.voting.reasons import reasons_text


class Moments(NamedTuple):
    least: float
    greatest: float
    mean: float
    deviation: float


class Mean(NamedTuple):
    """Of a value, among some rows or in all."""

    value: exp.Expr
    among: exp.Expr | None = None


class Outputs(NamedTuple):
    """The columns that `classify` adds, by name, over these rows."""

    rows: exp.Expr
    columns: dict[str, exp.Expr]


@dataclass(frozen=True)
class VerdictKey:
    """How a tally tells rows apart by their verdict. Keys and sums may use the named cells."""

    cells: Mapping[str, exp.Expr]
    keys: Sequence[exp.Expr]
    sums: Sequence[exp.Expr] = ()


@dataclass(frozen=True)
class Target(ABC):
    """A stratum is a group of rows that are counted and sampled as one, such as a class.

    `classes` are the strata, commonest first. They are known once the rows have been sampled.
    """

    attribute: Attribute
    classes: tuple[Value, ...] = ()

    noun: ClassVar[str]  # for what a row has of it
    usual_algorithm: ClassVar[str]

    # Reading the rows

    @abstractmethod
    def stratum(self, predicates: Predicates) -> exp.Expr:
        """A row's stratum; NULL if it has no target."""

    @abstractmethod
    def by_stratum(self, predicates: Predicates, numbers: Mapping[Value, float]) -> exp.Expr:
        """The number of a row's stratum, or NULL if that has none."""

    def importance(self, predicates: Predicates) -> exp.Expr:
        """How many times likelier than others of its stratum a row is to be sampled."""
        return number(1)

    def scaled(self, moments: Callable[[Attribute], Moments]) -> Self:
        """With whatever it needs to know of the size of its values."""
        return self

    @property
    def scale(self) -> tuple[float, float]:
        """The centre and the spread in which its values and scores are added up."""
        return 0.0, 1.0

    def standardised(self, value: exp.Expr, dialect: Dialect) -> exp.Expr:
        return value

    def details(self) -> dict[str, Any]:
        """What a run stores of that."""
        return {}

    def remembering(self, details: Mapping[str, Any]) -> Self:
        return self

    @abstractmethod
    def check(self, strata: int, rows: int) -> None:
        """Refuses a column that cannot be this kind of target."""

    @abstractmethod
    def among(self, classes: tuple[Value, ...], wanted: Value) -> "Target":
        """With its strata known. `wanted` is the class that was asked for, if any."""

    @abstractmethod
    def of(self, model: Model) -> "Target":
        """With the strata of a model."""

    # Learning

    @property
    def event(self) -> int | None:
        """The class whose chance is a row's risk."""
        return None

    @property
    def is_constant(self) -> bool:
        """Whether its strata alone show that there is nothing to learn."""
        return False

    @abstractmethod
    def check_options(self, flags: Mapping[str, str]) -> None:
        """Refuses those of the given options that make no sense for it. They map to their flags."""

    def with_effects(self, effects: str | None) -> Self:
        return self

    @abstractmethod
    def outcome(self, predicates: Predicates) -> exp.Expr:
        """A number that tells rows with unlike targets apart, to see how alike some rows are."""

    @abstractmethod
    def loss(self, work: Work, is_list: bool) -> Loss:
        """Of a list's rates or means, or else of scores that add up."""

    @abstractmethod
    def fewest_rows(self, observations: float) -> float:
        """That a rule of a modern learner needs, in a table of so many."""

    # Counting

    def sums(self, predicates: Predicates) -> list[exp.Expr]:
        """A row's parts in the sums of a rule, beside its size."""
        return []

    def has_learned_votes(self, model: Model) -> bool:
        """Or else a rule's votes follow from its class and its rows."""
        return model.resolution.is_cumulative

    @abstractmethod
    def counted(self, rule: Rule, strata: Strata) -> Rule:
        """The rule with the figures of the training rows that it covers."""

    @abstractmethod
    def verdict_key(self, votes: FlatVotes, trained: Evaluation | Strata) -> VerdictKey:
        """`trained` tells what a guess without rules would be: from a run, or from its rows."""

    @abstractmethod
    def uncertain(self, votes: FlatVotes) -> dict[str, Mean]:
        """The means on which the intervals of its figures rest, by their names in `evidence`."""

    @abstractmethod
    def evaluation(
        self, model: Model, rows: Counted, trained: Evaluation | Strata
    ) -> Evaluation: ...

    @abstractmethod
    def rule_score(
        self, number: int, rule: Rule, strata: Strata, is_weighted: bool
    ) -> RuleScore: ...

    def rule_scores(self, model: Model, rows: Counted) -> tuple[RuleScore, ...]:
        return tuple(
            self.rule_score(at + 1, rule, rows.by_rule[at], rows.is_weighted)
            for at, rule in enumerate(model.rules)
        )

    @abstractmethod
    def restored(self, stored: StoredEvaluation) -> Evaluation: ...

    # Predicting

    @abstractmethod
    def prediction(self, votes: FlatVotes) -> exp.Expr:
        """As one plain expression over a row."""

    @abstractmethod
    def score(self, votes: FlatVotes) -> exp.Expr:
        """The number by whose distribution a model is watched."""

    @abstractmethod
    def score_ranges(
        self, trained: Evaluation, details: Mapping[str, Any]
    ) -> list[tuple[float, float]]:
        """Its distribution in those rows, lowest first: each range's upper end and its size."""

    def watched(
        self, trained: Evaluation, details: Mapping[str, Any]
    ) -> dict[str, tuple[float, float | None]]:
        """What new rows should show, by measure: a mean, and unless it is a share its variance."""
        return {}

    @abstractmethod
    def outputs(self, classifying: Classifying, by_class: bool) -> Outputs: ...

    def exported(self, name: str, votes: FlatVotes) -> exp.Expr:
        """Another of those columns, as one plain expression."""
        if of_any := {"rules": rules_text, "score": score, "reasons": reasons_text}.get(name):
            return of_any(votes)
        raise SqlsqError(
            f"These rules predict a {self.noun} and have no {name}. A risk is that of an event:"
            " the rarer of two classes, or the one that --class names."
        )

    # In rule files and tables

    @abstractmethod
    def header(self) -> dict[str, Any]:
        """What a rule file says about it, by the key in JSON."""

    @abstractmethod
    def rule_figures(self, rule: Rule) -> dict[str, Any]:
        """What stands beside a rule and its covered rows."""
