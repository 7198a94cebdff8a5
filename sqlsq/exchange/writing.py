"""A model as a rule file, in text or JSON, that `import` reads back."""

import json
import math
from collections.abc import Iterator
from decimal import Decimal
from typing import Any

from sqlsq.core.presentation import printable
from sqlsq.model.attributes import Attribute, Value, spell
from sqlsq.model.conditions import Condition, Operator
from sqlsq.model.covers import cover_line, has_covers
from sqlsq.model.rules import (
    ONE,
    AllOf,
    AtLeast,
    Body,
    Combination,
    Model,
    Resolution,
    Rule,
    Term,
)
from sqlsq.model.text import (
    UNPRINTABLE,
    cuts_text,
    definition_lines,
    name_text,
    outcome_of,
    resolution_text,
    rule_text,
    scale_lines,
    value_text,
    votes_text,
)
from sqlsq.store.runs import RunRecord
from sqlsq.targets import target_of

FORMAT, VERSION = "sqlsq rules", 1


def states_votes(model: Model, rule: Rule) -> bool:
    """Whether the votes are written out. Counted on other rows, they would come out otherwise."""
    if target_of(model).has_learned_votes(model):
        return model.resolution.is_cumulative
    is_counted = model.resolution is Resolution.SUMMED_COUNTS and not rule.is_default
    return bool(rule.weights) and (is_counted or rule.weights != {rule.label: ONE})


def model_text(model: Model, record: RunRecord) -> str:
    return "\n".join(_lines(model, record))


def _lines(model: Model, record: RunRecord) -> Iterator[str]:
    yield printable(f"# Run {record.run}: {record.algorithm} on {record.source}")
    yield f"# {resolution_text(model)}"
    if model.resolution is Resolution.SUMMED_COUNTS:
        yield "# If you change a rule, delete its votes: import then counts them afresh."
    if model.resolution is Resolution.COVERED_ROWS:
        yield "# If you change a rule, delete all combinations: import then counts them afresh."
    yield f"target: {name_text(model.target.name)}"
    yield f"resolution: {model.resolution.value}"
    for key, said in target_of(model).header().items():
        values = said if isinstance(said, list) else [said]
        yield f"{key.removeprefix('target_')}: {', '.join(map(value_text, values))}"
    yield from definition_lines(model)
    yield from scale_lines(model)
    yield ""
    as_covers = has_covers(model, record.algorithm)
    for at, rule in enumerate(model.rules):
        text = cover_line(model, at) if as_covers else rule_text(model, rule)
        if states_votes(model, rule) and not model.resolution.is_cumulative:
            text += f" (votes {votes_text(model, rule.weights)})"
        figures = ", ".join(
            f"{name} {value:.10g}"
            for name, value in _figures(model, rule).items()
            if value is not None
        )
        yield f"{text}  # {'; '.join(filter(None, [figures, cuts_text(rule)]))}"
    if combinations := _voting_combinations(model):
        yield ""
        yield "# The training rows on which just these rules hold. Each side of an OR is a rule."
    for each in combinations:
        yield f"combination {', '.join(map(str, each.rules))}: {votes_text(model, each.weights)}"


def _voting_combinations(model: Model) -> list[Combination]:
    return [each for _, each in model.voters if isinstance(each, Combination) and each.weights]


def _figures(model: Model, rule: Rule) -> dict[str, Any]:
    return {"covered": rule.covered, **target_of(model).rule_figures(rule)}


def json_text(document: Any) -> str:
    """Letters of any script stay readable, and no control character stays raw."""
    lines = json.dumps(document, indent=2, ensure_ascii=False, allow_nan=False).split("\n")
    return "\n".join(UNPRINTABLE.sub(lambda m: f"\\u{ord(m[0]):04x}", line) for line in lines)


def model_document(model: Model, record: RunRecord) -> dict[str, Any]:
    about = {"run": record.run, "algorithm": record.algorithm, "source": record.source}
    document = {"format": FORMAT, "version": VERSION, **about, **bare_document(model)}
    for written, rule in zip(document["rules"], model.rules, strict=True):
        written |= _figures(model, rule)
    return document


def bare_document(model: Model) -> dict[str, Any]:
    """Only what decides the predictions."""
    shifts = {spell(model.classes[label]): shift for label, shift in model.shifts.items()}

    is_scaled = model.scale != 1 or shifts
    about = {
        "points": model.has_points if is_scaled or model.has_points else None,
        "base_score": model.base_score,
        "ranks": model.ranks or None,
        "definitions": definition_lines(model) or None,
    }

    def votes(voter: Rule | Combination) -> dict[str, Any]:
        return {spell(model.classes[label]): _plain(v) for label, v in voter.weights.items()}

    def written(number: int, rule: Rule) -> dict[str, Any]:
        return {
            "rule": number,
            **_body(rule.body),
            "class": _plain(outcome_of(model, rule)),
            **({"votes": votes(rule)} if states_votes(model, rule) else {}),
        }

    combinations = [{"rules": [*c.rules], "votes": votes(c)} for c in _voting_combinations(model)]
    return {
        "target": model.target.name,
        "resolution": model.resolution.value,
        **{key: _plain(said) for key, said in target_of(model).header().items()},
        **({"log_odds": {"scale": model.scale, "shifts": shifts}} if is_scaled else {}),
        **{key: said for key, said in about.items() if said is not None},
        "rules": [written(number, rule) for number, rule in enumerate(model.rules, start=1)],
        **({"combinations": combinations} if combinations else {}),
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
        **({} if term.typical is None else {"typical": term.typical}),
    }


def _plain(value: Value) -> Any:
    """A JSON number or truth value where that is exact, and else text."""
    if isinstance(value, list):
        return [*map(_plain, value)]
    if isinstance(value, Decimal):
        if value == value.to_integral_value():
            return int(value)
        return float(value) if Decimal(repr(float(value))) == value else spell(value)
    is_exact = isinstance(value, int) or (isinstance(value, float) and math.isfinite(value))
    return value if is_exact else spell(value)
