"""A model as a rule file, in text or JSON, that `import` reads back."""

import json
import math
from collections.abc import Iterator
from decimal import Decimal
from typing import Any

from sqlsq.core.presentation import printable
from sqlsq.model.attributes import Attribute, Value, spell
from sqlsq.model.conditions import Condition, Operator
from sqlsq.model.rules import ONE, AllOf, AtLeast, Body, Model, Resolution, Rule, Term
from sqlsq.model.text import (
    RESOLUTION_TEXT,
    UNPRINTABLE,
    name_text,
    rule_text,
    value_text,
    votes_text,
)
from sqlsq.store.runs import RunRecord

FORMAT, VERSION = "sqlsq rules", 1


def states_votes(model: Model, rule: Rule) -> bool:
    """Whether the votes are written out. Counted on other rows, they would come out otherwise."""
    if model.resolution is Resolution.SUMMED_WEIGHTS:
        return True
    is_counted = model.resolution is Resolution.SUMMED_COUNTS and not rule.is_default
    return bool(rule.weights) and (is_counted or rule.weights != {rule.label: ONE})


def model_text(model: Model, record: RunRecord) -> str:
    return "\n".join(_lines(model, record))


def _lines(model: Model, record: RunRecord) -> Iterator[str]:
    yield printable(f"# Run {record.run}: {record.algorithm} on {record.source}")
    yield f"# {RESOLUTION_TEXT[model.resolution]}"
    if model.resolution is Resolution.SUMMED_COUNTS:
        yield "# If you change a rule, delete its votes: import then counts them afresh."
    yield f"target: {name_text(model.target.name)}"
    yield f"resolution: {model.resolution.value}"
    yield f"classes: {', '.join(map(value_text, model.classes))}"
    yield ""
    for rule in model.rules:
        text = rule_text(model, rule)
        if states_votes(model, rule) and model.resolution is not Resolution.SUMMED_WEIGHTS:
            text += f" (votes {votes_text(model, rule)})"
        yield f"{text}  # covered {rule.covered}, correct {rule.correct}"


def json_text(document: Any) -> str:
    """Letters of any script stay readable, and no control character stays raw."""
    lines = json.dumps(document, indent=2, ensure_ascii=False, allow_nan=False).split("\n")
    return "\n".join(UNPRINTABLE.sub(lambda m: f"\\u{ord(m[0]):04x}", line) for line in lines)


def model_document(model: Model, record: RunRecord) -> dict[str, Any]:
    about = {"run": record.run, "algorithm": record.algorithm, "source": record.source}
    document = {"format": FORMAT, "version": VERSION, **about, **bare_document(model)}
    for written, rule in zip(document["rules"], model.rules, strict=True):
        written |= {"covered": rule.covered, "correct": rule.correct}
    return document


def bare_document(model: Model) -> dict[str, Any]:
    """Only what decides the predictions."""

    def written(number: int, rule: Rule) -> dict[str, Any]:
        votes = {spell(model.classes[label]): _plain(vote) for label, vote in rule.weights.items()}
        return {
            "rule": number,
            **_body(rule.body),
            "class": _plain(model.classes[rule.label]),
            **({"votes": votes} if states_votes(model, rule) else {}),
        }

    return {
        "target": model.target.name,
        "resolution": model.resolution.value,
        "classes": [_plain(value) for value in model.classes],
        "rules": [written(number, rule) for number, rule in enumerate(model.rules, start=1)],
    }


def _body(body: Body) -> dict[str, Any]:
    if isinstance(body, AllOf):
        return {"conditions": [*map(_condition, body.conditions)]}
    if isinstance(body, AtLeast):
        return {"at_least": body.needed, "conditions": [*map(_condition, body.conditions)]}
    terms = [*map(_term, body.terms)]
    return {"terms": terms, "operator": body.operator, "threshold": body.threshold}


def _condition(condition: Condition) -> dict[str, Any]:
    values = [_plain(value) for value in condition.values]
    written: dict[str, Any] = {
        "attribute": condition.attribute.name,
        "operator": condition.operator.value,
    }
    if values:
        written["value"] = values if condition.operator is Operator.IN else values[0]
    return written


def _term(term: Term) -> dict[str, Any]:
    subject = term.subject
    return {
        "weight": term.weight,
        **({"attribute": subject.name} if isinstance(subject, Attribute) else _condition(subject)),
        **({} if term.centre is None else {"centre": term.centre}),
    }


def _plain(value: Value) -> Any:
    """A JSON number or truth value where that is exact, and else text."""
    if isinstance(value, Decimal):
        if value == value.to_integral_value():
            return int(value)
        return float(value) if Decimal(repr(float(value))) == value else spell(value)
    is_exact = isinstance(value, int) or (isinstance(value, float) and math.isfinite(value))
    return value if is_exact else spell(value)
