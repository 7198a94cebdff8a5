"""Rules and models: a body, a class with its votes, and a way to resolve several rules."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from decimal import Decimal
from enum import Enum
from typing import Literal

from sqlsq.model.attributes import Attribute, Value
from sqlsq.model.conditions import Condition, Conditions, merged

# Counts and votes are kept to this many decimal places, so that their sums are exact.
VOTE_PLACES = 6
AMOUNT_PLACES = 14  # of what a rule adds to a number
ZERO, ONE = Decimal(0), Decimal(1)
# A probability is smoothed by this many imagined rows, spread evenly over the classes.
SMOOTHING_ROWS = 2
Origin = Literal["kept", "tuned", "new"]


@dataclass(frozen=True)
class AllOf:
    """Holds when every condition does. Without any, it is the body of a default rule."""

    conditions: tuple[Condition, ...] = ()

    def __len__(self) -> int:
        return len(self.conditions)


@dataclass(frozen=True)
class AtLeast:
    """Holds when `needed` of the conditions do. Its margin is the number met less `needed`."""

    needed: int
    conditions: tuple[Condition, ...]

    def __len__(self) -> int:
        return len(self.conditions)


@dataclass(frozen=True)
class Term:
    """`weight * x`, or with a centre `weight * (x - centre)^2`.

    x is a number attribute, or 1 where a condition holds and else 0. A missing number counts as
    `typical`, and without that adds nothing.
    """

    weight: float
    subject: Attribute | Condition
    centre: float | None = None
    typical: float | None = None

    def at(self, x: float | None) -> float:
        """What it adds. Python's floats are the engines' doubles."""
        x = self.typical if x is None else x
        if x is None:
            return 0.0
        if self.centre is None:
            return self.weight * float(x) + 0.0  # never -0
        return self.weight * (float(x) - self.centre) * (float(x) - self.centre)

    @property
    def attribute(self) -> Attribute:
        return self.subject if isinstance(self.subject, Attribute) else self.subject.attribute


@dataclass(frozen=True)
class WeightedSum:
    """Compares a sum of terms with a threshold. Its margin is the room that the sum has left."""

    terms: tuple[Term, ...]
    operator: Literal[">=", "<="]
    threshold: float

    def __len__(self) -> int:
        return len(self.terms)


Body = AllOf | AtLeast | WeightedSum


def all_of(conditions: Iterable[Condition]) -> AllOf:
    return AllOf(merged(conditions))


def parts_of(body: Body) -> Sequence[Condition | Term]:
    return body.terms if isinstance(body, WeightedSum) else body.conditions


def conditions_in(body: Body) -> list[Condition]:
    if isinstance(body, WeightedSum):
        return [term.subject for term in body.terms if isinstance(term.subject, Condition)]
    return list(body.conditions)


def with_conditions(body: Body, swap: Callable[[Condition], Condition]) -> Body:
    if not isinstance(body, WeightedSum):
        return replace(body, conditions=tuple(map(swap, body.conditions)))
    terms = (
        replace(term, subject=swap(term.subject)) if isinstance(term.subject, Condition) else term
        for term in body.terms
    )
    return replace(body, terms=tuple(terms))


def with_attributes(body: Body, swap: Callable[[Attribute], Attribute]) -> Body:
    """The same body over other columns."""
    body = with_conditions(body, lambda each: replace(each, attribute=swap(each.attribute)))
    if not isinstance(body, WeightedSum):
        return body
    terms = (
        replace(term, subject=swap(term.subject)) if isinstance(term.subject, Attribute) else term
        for term in body.terms
    )
    return replace(body, terms=tuple(terms))


class Resolution(Enum):
    """Which rules vote on a row. The class with the greatest sum of their weights then wins."""

    # The first rule that holds.
    FIRST_MATCH = "first-match"
    # Every rule that holds, with one vote each. A tie leaves the row unclassified.
    MOST_RULES = "most-rules"
    # Every rule that holds, with its class counts; the default rule only if no other holds.
    SUMMED_COUNTS = "summed-counts"
    # The training rows that any rule that holds covers, each once; else the default rule.
    COVERED_ROWS = "covered-rows"
    # Every rule that holds, the default rule too, with learned weights.
    SUMMED_WEIGHTS = "summed-weights"
    # Every rule that holds, the default rule too, with learned factors of a number.
    MULTIPLIED_FACTORS = "multiplied-factors"
    # The rule with the largest margin, even a negative one; of equal ones, the first.
    LARGEST_MARGIN = "largest-margin"

    @property
    def one_rule_decides(self) -> bool:
        return self in (Resolution.FIRST_MATCH, Resolution.LARGEST_MARGIN)

    @property
    def is_cumulative(self) -> bool:
        """Whether every rule that holds has its learned effect."""
        return self in (Resolution.SUMMED_WEIGHTS, Resolution.MULTIPLIED_FACTORS)

    @property
    def default_waits(self) -> bool:
        """Whether the default rule votes only where no other rule does."""
        return self in (Resolution.SUMMED_COUNTS, Resolution.COVERED_ROWS)


@dataclass(frozen=True)
class Rule:
    """`label` and the keys of `weights` and `counts` are positions in the model's classes.

    A learner gives the body and the label, and under summed weights the weights. The rest is
    filled in when the rule is counted on all training rows.
    """

    body: Body
    label: int
    weights: Mapping[int, Decimal] = field(default_factory=dict)
    counts: Mapping[int, Decimal] = field(default_factory=dict)  # of observations
    covered: int = 0
    correct: int = 0
    argument: str | None = None  # the expert's argument that it was built from
    mean: float | None = None  # of a numeric target, in the covered rows
    precision: float | None = None  # the share of their observations that have its class
    cuts: frozenset[Condition] = frozenset()  # its conditions that only cut it to a budget
    stability: float | None = None  # the share of resampled runs that have a rule like it
    origin: Origin | None = None  # in a run that started from other rules

    def over(self, swap: Callable[[Attribute], Attribute]) -> "Rule":
        cuts = frozenset(replace(each, attribute=swap(each.attribute)) for each in self.cuts)
        return replace(self, body=with_attributes(self.body, swap), cuts=cuts)

    @property
    def conditions(self) -> Conditions:
        return tuple(conditions_in(self.body))

    @property
    def is_default(self) -> bool:
        return len(self.body) == 0

    @property
    def winning_label(self) -> int:
        """The class that wins when this rule votes alone."""
        weights = self.weights
        return max(weights, key=lambda label: (weights[label], -label), default=self.label)


@dataclass(frozen=True)
class Combination:
    """The training rows on which just these rules fire. They vote where any of the rules does."""

    rules: tuple[int, ...]  # numbered from 1, in order
    weights: Mapping[int, Decimal]
    counts: Mapping[int, Decimal] = field(default_factory=dict)


@dataclass(frozen=True)
class Model:
    """`classes` are values of the target, commonest first. A tie goes to the earlier one.

    A number has one class, which is named after it, and the votes for that are amounts.
    """

    target: Attribute
    classes: tuple[Value, ...]
    rules: tuple[Rule, ...]
    resolution: Resolution
    combinations: tuple[Combination, ...] = ()  # under covered-rows
    event: int | None = None  # the class whose chance is a row's risk
    # Under summed weights, a class's log-odds are `scale` times its votes, plus its shift.
    scale: float = 1.0
    shifts: Mapping[int, float] = field(default_factory=dict)
    has_points: bool = False  # whether its votes are points or amounts
    has_bands: bool = False  # whether it is read as a block of bands for each attribute
    ranks: bool = False  # whether it was made to rank the event's risk
    base_score: float | None = None  # on a credit scale, whose points count against the event

    @property
    def has_tiers(self) -> bool:
        return self.ranks and self.resolution is Resolution.FIRST_MATCH

    @property
    def has_one_score(self) -> bool:
        """Whether each rule raises or lowers one risk or number."""
        return self.resolution.is_cumulative and (self.event is not None or self.target.ordered)

    def over(self, swap: Callable[[Attribute], Attribute]) -> "Model":
        """The same rules over other columns."""
        return replace(self, rules=tuple(rule.over(swap) for rule in self.rules))

    def effect(self, rule: Rule) -> float:
        """What a cumulative rule adds to the event or its class, a number or its logarithm."""
        if self.resolution is Resolution.MULTIPLIED_FACTORS:
            return math.log(rule.weights[rule.label])
        label = rule.label if self.event is None else self.event
        others = (vote for at, vote in rule.weights.items() if at != label)
        return float(rule.weights.get(label, ZERO) - sum(others))

    def flags(self, rule: Rule) -> bool:
        """Whether it speaks for the event. Without an event, every rule counts."""
        if self.event is None:
            return True
        return self.effect(rule) > 0 if self.resolution.is_cumulative else rule.label == self.event

    def chance(self, rule: Rule, label: int) -> float:
        """A class's probability where that rule decides alone."""
        own = float(rule.counts.get(label, ZERO)) + SMOOTHING_ROWS / len(self.classes)
        return own / (float(sum(rule.counts.values())) + SMOOTHING_ROWS)

    @property
    def attributes(self) -> list[Attribute]:
        """Those that some rule needs, in column order."""
        used = {part.attribute for rule in self.rules for part in parts_of(rule.body)}
        return sorted(used, key=lambda attribute: (attribute.position, attribute.name))

    @property
    def waiting_default(self) -> int | None:
        """The number of the default rule that votes only where no other rule does."""
        if not self.resolution.default_waits:
            return None
        return next((at for at, rule in enumerate(self.rules, start=1) if rule.is_default), None)

    @property
    def voting_rules(self) -> list[tuple[int, Rule]]:
        """The rules that vote whenever they hold, with their numbers."""
        waiting = self.waiting_default
        return [(at, rule) for at, rule in enumerate(self.rules, start=1) if at != waiting]

    @property
    def voters(self) -> Sequence[tuple[int, Rule | Combination]]:
        """The voting rules, or under covered-rows their combinations, with their numbers."""
        if self.resolution is not Resolution.COVERED_ROWS:
            return self.voting_rules
        waiting, numbered = self.waiting_default, enumerate(self.combinations, start=1)
        return [(at, each) for at, each in numbered if waiting not in each.rules]

    @property
    def rule_count(self) -> int:
        return sum(not rule.is_default for rule in self.rules)

    @property
    def condition_count(self) -> int:
        return sum(len(rule.body) for rule in self.rules)
