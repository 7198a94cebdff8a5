"""Stores a model as rows, and reads it back."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from decimal import Decimal
from functools import partial
from typing import Any

from sqlsq.core.errors import SqlsqError
from sqlsq.db.session import Session
from sqlsq.db.trees import sql_of
from sqlsq.dialects.predicates import Predicates
from sqlsq.model.attributes import Attribute, spell
from sqlsq.model.conditions import Condition, Operator
from sqlsq.model.points import Scorecard
from sqlsq.model.rules import (
    ZERO,
    AllOf,
    AtLeast,
    Body,
    Combination,
    Model,
    Resolution,
    Rule,
    Term,
    WeightedSum,
    parts_of,
)
from sqlsq.model.text import rule_text
from sqlsq.store.columns import stored_columns
from sqlsq.store.runs import RunRecord, insert_rows, rows_of_run
from sqlsq.targets import target_of

Record = dict[str, Any]
_NUMBER_TERM = "*"


def rule_records(model: Model) -> list[Record]:
    target = target_of(model)
    return [
        {
            "rule": number,
            "class": spell(model.classes[rule.label]),
            "text": rule_text(model, rule),
            "predicate": sql_of(Predicates().body(rule.body)),
            **_form(rule.body),
            "conditions": len(rule.body),
            "covered": rule.covered,
            **dict.fromkeys(("correct", "mean")) | target.rule_figures(rule),
            "precision": rule.precision,
            "argument": rule.argument,
            "stability": rule.stability,
            "origin": rule.origin,
        }
        for number, rule in enumerate(model.rules, start=1)
    ]


def _form(body: Body) -> Record:
    if isinstance(body, AllOf):
        return {"form": "all", "threshold": None}
    if isinstance(body, AtLeast):
        return {"form": "at least", "threshold": body.needed}
    return {"form": f"sum {body.operator}", "threshold": body.threshold}


def _condition_records(model: Model) -> Iterator[Record]:
    for number, rule in enumerate(model.rules, start=1):
        for position, part in enumerate(parts_of(rule.body), start=1):
            subject = part.subject if isinstance(part, Term) else part
            test = subject if isinstance(subject, Condition) else None
            typical = [part.typical] if isinstance(part, Term) and part.typical is not None else []
            yield {
                "rule": number,
                "position": position,
                "attribute": part.attribute.name,
                "operator": test.operator.value if test else _NUMBER_TERM,
                "operands": [spell(value) for value in (test.values if test else typical)],
                "weight": part.weight if isinstance(part, Term) else None,
                "centre": part.centre if isinstance(part, Term) else None,
                "cuts_to_budget": test in rule.cuts,
            }


def _vote_records(model: Model) -> Iterator[Record]:
    for number, rule in enumerate(model.rules, start=1):
        for label in sorted({*rule.weights, *rule.counts}):
            yield {
                "rule": number,
                "class": spell(model.classes[label]),
                "count": spell(rule.counts.get(label, ZERO)),
                "weight": spell(rule.weights.get(label, ZERO)),
            }


def store_model(session: Session, run: str, model: Model) -> None:
    card = Scorecard.of(model)
    classes = (
        {
            "position": at,
            "class": spell(value),
            "is_event": at == model.event,
            "scale": model.scale,
            "has_points": at == card.label if card else model.has_points,
            "has_bands": model.has_bands,
            "base_score": model.base_score,
            "shift": model.shifts.get(at, 0),
        }
        for at, value in enumerate(model.classes)
    )
    insert_rows(session, "stored_classes", run, classes)
    insert_rows(session, "stored_rules", run, rule_records(model))
    insert_rows(session, "stored_conditions", run, _condition_records(model))
    insert_rows(session, "stored_votes", run, _vote_records(model))
    _store_combinations(session, run, model)


def load_model(session: Session, record: RunRecord) -> Model:
    try:
        return _load_model(session, record)
    except (KeyError, ValueError, IndexError) as error:
        raise SqlsqError(
            f"The stored rules of '{record.run}' were edited and no longer fit together: {error}"
        ) from error


def _load_model(session: Session, record: RunRecord) -> Model:
    run, columns = record.run, stored_columns(record)
    attributes = {attribute.name: attribute for attribute in columns.attributes}
    stored = rows_of_run(session, "stored_classes", run, "position")
    names = [row["class"] for row in stored]
    labels = {name: label for label, name in enumerate(names)}
    parts, votes = defaultdict(list), defaultdict(list)
    for row in rows_of_run(session, "stored_conditions", run, "rule, position"):
        parts[row["rule"]].append(row)
    for row in rows_of_run(session, "stored_votes", run, "rule, class"):
        votes[row["rule"]].append(row)

    def summed(rule: int, key: str) -> dict[int, Any]:
        sums: dict[int, Any] = defaultdict(int)
        for vote in votes[rule]:
            sums[labels[vote["class"]]] += vote[key]
        return {label: total for label, total in sums.items() if total}

    rules = tuple(
        Rule(
            _body(row, parts[row["rule"]], attributes),
            labels[row["class"]],
            summed(row["rule"], "weight"),
            summed(row["rule"], "count"),
            row["covered"],
            row["correct"] or 0,
            row["argument"],
            row["mean"],
            row["precision"],
            frozenset(_condition(p, attributes) for p in parts[row["rule"]] if p["cuts_to_budget"]),
            row["stability"],
            row["origin"],
        )
        for row in rows_of_run(session, "stored_rules", run, "rule")
    )
    return Model(
        columns.target,
        tuple(names if columns.target.ordered else map(columns.target.parse, names)),
        rules,
        Resolution(record.resolution),
        _load_combinations(session, run, labels),
        next((at for at, row in enumerate(stored) if row["is_event"]), None),
        stored[0]["scale"],
        {at: row["shift"] for at, row in enumerate(stored) if row["shift"]},
        any(row["has_points"] for row in stored),
        stored[0]["has_bands"],
        bool(record.details.get("ranks")),
        stored[0]["base_score"],
    )


def _condition(part: Record, attributes: dict[str, Attribute]) -> Condition:
    attribute, operator = attributes[part["attribute"]], Operator(part["operator"])
    values = tuple(map(attribute.parse, part["operands"]))
    value = values if operator is Operator.IN else next(iter(values), None)
    return Condition(attribute, operator, value)


def _body(rule: Record, parts: list[Record], attributes: dict[str, Attribute]) -> Body:
    condition = partial(_condition, attributes=attributes)

    def term(part: Record) -> Term:
        if part["operator"] != _NUMBER_TERM:
            return Term(part["weight"], condition(part), part["centre"])
        typical = next(map(float, part["operands"]), None)
        return Term(part["weight"], attributes[part["attribute"]], part["centre"], typical)

    if rule["form"] == "all":
        return AllOf(tuple(map(condition, parts)))
    if rule["form"] == "at least":
        return AtLeast(int(rule["threshold"]), tuple(map(condition, parts)))
    return WeightedSum(
        tuple(map(term, parts)), rule["form"].removeprefix("sum "), rule["threshold"]
    )


def _store_combinations(session: Session, run: str, model: Model) -> None:
    records = (
        {
            "rules": each.rules,
            "class": spell(model.classes[label]),
            "count": spell(each.counts.get(label, ZERO)),
            "weight": spell(each.weights.get(label, ZERO)),
        }
        for each in model.combinations
        for label in sorted({*each.weights, *each.counts})
    )
    insert_rows(session, "stored_combinations", run, records)


def _load_combinations(
    session: Session, run: str, labels: Mapping[str, int]
) -> tuple[Combination, ...]:
    """`labels` are the classes' positions, by their stored names."""
    found: dict[tuple[int, ...], dict[str, dict[int, Decimal]]]
    found = defaultdict(lambda: {"weight": {}, "count": {}})
    for row in rows_of_run(session, "stored_combinations", run, "rules, class"):
        for kind, by_class in found[tuple(row["rules"])].items():
            if row[kind]:
                by_class[labels[row["class"]]] = row[kind]
    return tuple(Combination(rules, own["weight"], own["count"]) for rules, own in found.items())
