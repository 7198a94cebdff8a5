"""What the text and the JSON readers share: rules as stated, and the checks on their parts."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from decimal import Decimal, InvalidOperation
from functools import cached_property
from typing import Literal, NamedTuple

from sqlsq.columns.scope import Scope
from sqlsq.core.errors import SqlsqError, suggestion
from sqlsq.db.catalog import Table
from sqlsq.model.attributes import (
    NUMBERS,
    WIDE,
    Attribute,
)
from sqlsq.model.conditions import Condition
from sqlsq.model.parsing import check_size, conditions_of, value_of
from sqlsq.model.rules import AMOUNT_PLACES, AtLeast, Body, Resolution, parts_of
from sqlsq.model.scanner import Mistake, excerpt
from sqlsq.model.text import attribute_text, condition_text, name_text, value_text
from sqlsq.related.source import LinkedSource

MOST_RULES = 100_000
_LARGEST_VOTE = 10**24
_LARGEST_SCALE = 100
# What a rule may end in without naming a class.
Effect = Literal["risk", "points", "factor"]


@dataclass
class DraftRule:
    """Classes are still text, since the target may be named later. `line` is where it starts."""

    line: int
    body: Body
    conclusion: str | None  # None where the votes alone say it
    votes: list[tuple[str, Decimal]] | None = None
    effect: tuple[Effect, Decimal] | None = None


class DraftScale(NamedTuple):
    """So many points have these log-odds, and so many more double the odds."""

    points: float
    log_odds: float
    doubling: float


@dataclass
class DraftCombination:
    """Under covered-rows: the votes of the rows on which just these rules fired."""

    line: int
    rules: list[str]  # their numbers
    votes: list[tuple[str, Decimal]]


@dataclass
class Draft:
    """The content of the rule file `origin`, whose conditions are on the attributes of `source`."""

    origin: str
    source: LinkedSource
    rules: list[DraftRule] = field(default_factory=list)
    combinations: list[DraftCombination] = field(default_factory=list)
    target: str | None = None
    target_line: int = 1
    resolution: Resolution | None = None
    classes: list[str] = field(default_factory=list)
    classes_line: int = 1
    states_a_number: bool = False
    event: str | None = None
    scale: float = 1.0
    has_points: bool = False
    ranks: bool = False
    base_score: float | None = None
    points_scale: DraftScale | None = None
    cut_off: tuple[str, Decimal] | None = None  # with the word before it
    shifts: list[tuple[str, float]] = field(default_factory=list)
    # Values typed without the quotes that they need. Each is a mistake unless the source has it.
    guesses: list[tuple[int, Attribute, str]] = field(default_factory=list)
    rewritten: list[str] = field(default_factory=list)

    @property
    def table(self) -> Table:
        return self.source.table

    @cached_property
    def scope(self) -> Scope:
        return self.source.scope

    @property
    def attributes(self) -> list[Attribute]:
        """Those that its rules test."""
        return [*{p.attribute: None for rule in self.rules for p in parts_of(rule.body)}]

    def refusal(self, line: int, cause: object) -> SqlsqError:
        return SqlsqError(f"{self.origin}, line {line}: {cause}")

    def add(self, rule: DraftRule) -> None:
        if len(self.rules) == MOST_RULES:
            raise Mistake(f"there are more than {MOST_RULES:,} rules, the limit.")
        check_size(len(rule.body))
        self.rules.append(rule)

    def set_resolution(self, name: str) -> None:
        known = [resolution.value for resolution in Resolution]
        spelled = "-".join(name.lower().split())
        if spelled not in known:
            raise Mistake(f"there is no resolution '{excerpt(name)}'.{suggestion(name, known)}")
        self.resolution = Resolution(spelled)

    def has_column(self, name: str) -> bool:
        return self.scope.has(name)

    def attribute(self, name: str) -> Attribute:
        return self.scope.attribute(name)

    def set_special(self, name: str, texts: Sequence[str]) -> None:
        attribute = self.attribute(name)
        if attribute.family not in NUMBERS:
            raise Mistake(f"only numbers have special codes, and '{attribute.name}' is none.")
        if self.rules:
            raise Mistake("special codes are named before the rules.")
        codes = tuple(sorted({value_of(attribute, text) for text in texts}))
        self.scope.change(replace(attribute, special=codes))

    def number_attribute(self, name: str) -> Attribute:
        attribute = self.attribute(name)
        if attribute.family not in NUMBERS:
            raise Mistake(
                f"'{attribute.name}' is not a number. In a sum, write a condition in brackets,"
                f" as in [{name_text(attribute.name)} = x]."
            )
        return attribute

    def conditions(
        self, attribute: Attribute, operator: str, texts: Sequence[str]
    ) -> list[Condition]:
        """As `conditions_of`, with a record of those that are stored otherwise than typed."""
        conditions = conditions_of(attribute, operator, texts)
        if operator in ("<", ">="):
            bound = value_text(value_of(attribute, texts[0]))
            typed = f"{attribute_text(attribute)} {operator} {bound}"
            self.rewritten.append(f"{typed} is {condition_text(conditions[0])}")
        return conditions


def single(conditions: Sequence[Condition]) -> Condition:
    if len(conditions) != 1:
        raise Mistake(
            "NOT IN and BETWEEN are several conditions, so a count or sum cannot hold them."
        )
    return conditions[0]


def at_least(needed: str, conditions: Sequence[Condition]) -> AtLeast:
    if not (needed.isdecimal() and len(needed) < 9 and conditions) or int(needed) > len(conditions):
        raise Mistake(f"at least {excerpt(needed)} of {len(conditions)} conditions cannot be met.")
    return AtLeast(int(needed), tuple(conditions))


def finite_number(text: str) -> float:
    try:
        if math.isfinite(float(text)):
            return float(text)
    except ValueError:
        pass
    raise Mistake(f"'{excerpt(text)}' is not a finite number.")


def vote_of(text: str) -> Decimal:
    try:
        vote = Decimal(text)
        stored = vote.quantize(Decimal(1).scaleb(-AMOUNT_PLACES), context=WIDE)
        if stored == vote and vote.copy_abs() < _LARGEST_VOTE:
            return stored.normalize(WIDE)
    except InvalidOperation:
        pass
    raise Mistake(
        f"a vote is a number below {_LARGEST_VOTE:.0e} with at most {AMOUNT_PLACES} decimal places,"
        f" not '{excerpt(text)}'."
    )


def scale_of(text: str) -> float:
    if not 0 < (scale := finite_number(text)) <= _LARGEST_SCALE:
        raise Mistake(
            f"a vote is worth log-odds above 0 and at most {_LARGEST_SCALE}, not {excerpt(text)}."
        )
    return scale


def factor_of(text: str) -> Decimal:
    if (factor := vote_of(text)) <= 0:
        raise Mistake(f"a factor is above 0, not {excerpt(text)}.")
    return factor
