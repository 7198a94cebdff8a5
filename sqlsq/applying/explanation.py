"""Why a row got its class: the rules that fired, their votes and the verdict."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from decimal import Decimal
from itertools import compress
from typing import Any

from sqlglot import exp

from sqlsq.applying.classification import Classification
from sqlsq.db.catalog import Column
from sqlsq.db.trees import sql_of
from sqlsq.model.attributes import Attribute, Value, spell
from sqlsq.model.conditions import Condition
from sqlsq.model.derivations import kind_of
from sqlsq.model.reasons import MOST_REASONS, Reasons, deciding_reasons, reasons_of
from sqlsq.model.rules import AllOf, AtLeast, Model, Resolution, Term, WeightedSum, conditions_in
from sqlsq.model.text import condition_text, rule_text, term_text
from sqlsq.voting.joined import verdicts
from sqlsq.voting.reasons import reason_parts


@dataclass(frozen=True)
class PartExplanation:
    """A condition, with whether it was met, or a term, with what it added to the sum."""

    text: str
    value: Value
    met: bool | None = None
    adds: float | None = None


@dataclass(frozen=True)
class RuleExplanation:
    rule: int
    text: str
    voted: bool
    covered: int
    correct: int
    argument: str | None
    parts: list[PartExplanation]
    # Where the rule has a threshold: the conditions met or the sum, what that must reach or stay
    # within, and the room that is left, which is negative if the rule does not hold.
    total: float | None = None
    threshold: float | None = None
    margin: float | None = None


@dataclass(frozen=True)
class Reason:
    """An attribute that raises the risk or the number, by so much over the average row's.

    That is in points, weights or amounts, or it is a factor. `missed` are the credits that the
    row fails on it: each rule's number, with what missing it cost.
    """

    attribute: str
    value: Value
    raises: float | None = None
    missed: dict[int, float] = field(default_factory=dict)


@dataclass(frozen=True)
class Explanation:
    row: dict[str, Any]
    prediction: Value
    probability: float | None
    votes: dict[str, Decimal]
    rules: list[RuleExplanation]
    risk: float | None = None
    score: float | None = None
    reasons: list[Reason] = field(default_factory=list)  # largest first
    derived: dict[str, Value] = field(default_factory=dict)  # that the rules test


@dataclass(frozen=True)
class _Facts:
    """A row's cells, the model's conditions that it meets, and its sums."""

    row: dict[str, Any]
    met: set[Condition]
    sums: dict[WeightedSum, float]
    derived: dict[str, Value]

    def cell(self, attribute: Attribute) -> Value:
        value = (self.derived if kind_of(attribute) else self.row)[attribute.name]
        return None if value != value else value

    def adds(self, term: Term) -> float:
        subject = term.subject
        return term.at(
            subject in self.met if isinstance(subject, Condition) else self.cell(subject)
        )


def explain_rows(classification: Classification) -> list[Explanation]:
    """The verdicts come from the query of `classify`, which here tests each condition too.

    It also adds up each sum, so that a row on a threshold is explained as it is classified.
    """
    model, engine = classification.model, classification.engine
    names = [column.name for column in classification.table.columns]
    conditions = list({c: None for rule in model.rules for c in conditions_in(rule.body)})
    tests = sql_of(exp.Array(expressions=[*map(engine.predicates.condition, conditions)]))
    bodies = [rule.body for rule in model.rules if isinstance(rule.body, WeightedSum)]
    totals = sql_of(exp.Array(expressions=[*map(engine.predicates.weighted_sum, bodies)]))
    reasons = reasons_of(model) if model.has_one_score else None
    parts = reason_parts(reasons, engine.predicates).values() if reasons else ()
    shares = sql_of(exp.Array(expressions=[*parts]))
    derived, table = [*filter(kind_of, model.attributes)], classification.table
    values = "".join(f"{sql_of(engine.predicates.cell(each))}, " for each in derived)
    shown = replace(table, columns=(*table.columns, *(Column(name, "") for name in table.added)))
    classification = replace(classification, table=shown, more=["score"] * model.has_one_score)
    rows = engine.session.rows(
        f"SELECT *, {values}{shares}, {tests}, {totals} FROM ({classification.sql()})",
        "classify the rows",
    )
    added = [
        dict(zip(classification.added, row[len(shown.columns) :], strict=False)) for row in rows
    ]
    found = verdicts(engine.session, classification.run, model, [each["rules"] for each in added])
    explanations = []
    for row, own, verdict in zip(rows, added, found, strict=True):
        cells, fired, (met, sums) = row[: len(names)], own["rules"], row[-2:]
        facts = _Facts(
            dict(zip(names, cells, strict=True)),
            set(compress(conditions, met)),
            dict(zip(bodies, sums, strict=True)),
            {a.name: cell for a, cell in zip(derived, row[-3 - len(derived) :], strict=False)},
        )
        # A threshold concept that a row fails tells as much as one that it meets.
        rules = [
            _explain_rule(model, number, facts, number in fired)
            for number, rule in enumerate(model.rules, start=1)
            if number in fired or not isinstance(rule.body, AllOf)
        ]
        weights = zip(model.classes, verdict.weights or (), strict=False)
        votes = {spell(value): weight for value, weight in weights if weight}
        why = (
            _reasons(model, reasons, row[-3], facts, fired)
            if reasons
            else _deciding(model, facts, fired)
        )
        verdict_columns = own["prediction"], own.get("probability"), votes, rules
        explanations.append(
            Explanation(
                facts.row, *verdict_columns, own.get("risk"), own.get("score"), why, facts.derived
            )
        )
    return explanations


def _deciding(model: Model, facts: _Facts, fired: Sequence[int]) -> list[Reason]:
    if model.resolution is not Resolution.FIRST_MATCH or not fired:
        return []
    return [
        Reason(a.name, facts.cell(a)) for a in deciding_reasons(model, model.rules[fired[0] - 1])
    ]


def _reasons(
    model: Model, reasons: Reasons, parts: Sequence[int], facts: _Facts, fired: Sequence[int]
) -> list[Reason]:
    def size(part: int) -> float:
        multiplies = model.resolution is Resolution.MULTIPLIED_FACTORS
        return math.exp(part * reasons.unit) if multiplies else part * reasons.unit

    def missed(attribute: Attribute) -> Iterator[tuple[int, float]]:
        for each in reasons.influences:
            failing = [a for a, own in each.conditions.items() if not facts.met.issuperset(own)]
            if each.number not in fired and attribute in failing and each.if_missed[0] > 0:
                yield each.number, size(each.if_missed[len(failing) - 1])

    ranked = sorted(zip(reasons.attributes, parts, strict=True), key=lambda each: -each[1])
    return [
        Reason(attribute.name, facts.cell(attribute), size(part), dict(missed(attribute)))
        for attribute, part in ranked[:MOST_REASONS]
        if part > 0
    ]


def _explain_rule(model: Model, number: int, facts: _Facts, voted: bool) -> RuleExplanation:
    rule = model.rules[number - 1]
    body, text = rule.body, rule_text(model, rule)
    standing: tuple[float, ...] = ()
    if isinstance(body, WeightedSum):
        parts = [
            PartExplanation(term_text(term), facts.cell(term.attribute), adds=facts.adds(term))
            for term in body.terms
        ]
        total, limit = facts.sums[body], body.threshold
        standing = total, limit, total - limit if body.operator == ">=" else limit - total
    else:
        parts = [
            PartExplanation(condition_text(c), facts.cell(c.attribute), met=c in facts.met)
            for c in body.conditions
        ]
        if isinstance(body, AtLeast):
            met = sum(condition in facts.met for condition in body.conditions)
            standing = met, body.needed, met - body.needed
    return RuleExplanation(
        number, text, voted, rule.covered, rule.correct, rule.argument, parts, *standing
    )
