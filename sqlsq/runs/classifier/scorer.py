"""A model in the form in which a page's script, scorer.js, applies it to one case."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from sqlsq.core.presentation import printable
from sqlsq.model.attributes import NUMBERS, ORDERED, Attribute, Family, Value, spell
from sqlsq.model.conditions import Condition
from sqlsq.model.points import Scorecard
from sqlsq.model.reasons import MOST_REASONS, deciding_reasons, reasons_of
from sqlsq.model.rules import (
    AMOUNT_PLACES,
    AtLeast,
    Body,
    Model,
    Resolution,
    Rule,
    Term,
    WeightedSum,
    parts_of,
)
from sqlsq.model.text import body_text, event_text, in_order, number_text
from sqlsq.model.thresholds import float_at_most, single_precision
from sqlsq.render.scorer import Field, FieldKind, Scorer
from sqlsq.render.summary import Section
from sqlsq.runs.classifier.blocks import ROWS_TO_BE_NAMED
from sqlsq.store.inputs import Census, RunInput

_MOST_COMMON_CHOICES = 30
_KINDS: dict[Family, FieldKind] = {
    Family.INTEGER: "exact",
    Family.DECIMAL: "exact",
    Family.FLOAT: "single",
    Family.DOUBLE: "double",
    Family.DATE: "date",
    Family.TIME: "time",
    Family.TIMESTAMP: "timestamp",
    Family.INSTANT: "timestamp",
}


def scorer_sections(model: Model, trained: RunInput) -> list[Section]:
    """For a list, and for rules that all count."""
    is_list = model.resolution is Resolution.FIRST_MATCH
    if not (model.attributes and (is_list or model.resolution.is_cumulative)):
        return []
    parts = defaultdict(list)
    for part in (part for rule in model.rules for part in parts_of(rule.body)):
        parts[part.attribute].append(part.subject if isinstance(part, Term) else part)
    fields = [
        _field(each, parts[each], trained.columns.get(each.name.lower()))
        for each in model.attributes
    ]
    script = _ForScript(model)
    data = script.classes() | (script.first_match() if is_list else script.sums())
    results = _results(model, is_list)
    hint = "Fill in a case, in place of this made-up one. An empty field is a missing value."
    if "reasons" in results and is_list:
        above = ", if that is above the average" * (model.event is not None or model.target.ordered)
        hint += f" Its *reasons* are what its rule tests{above}."
    elif "reasons" in results:
        subject = model.target.name if model.target.ordered else "its risk"
        hint += f" Its *reasons* are what raises {subject} most, against the average training row."
    return [Section("scorer", "Try a case", [Scorer(fields, results, data)], hint)]


def _results(model: Model, is_list: bool) -> dict[str, str]:
    results: dict[str, str] = {}
    if model.event is not None:
        results |= {} if is_list else {"score": "Score"}
        results |= {"risk": f"Risk of {event_text(model)}", "prediction": "Verdict"}
    else:
        results |= {"prediction": f"Predicted {model.target.name}"}
        results |= {} if model.target.ordered else {"probability": "Probability"}
    results |= {"reasons": "Reasons"} if is_list or model.has_one_score else {}
    return results | ({"rule": "Decided by"} if is_list else {})


def _field(
    attribute: Attribute, uses: Sequence[Attribute | Condition], census: Census | None
) -> Field:
    name, conditions = attribute.name, [use for use in uses if isinstance(use, Condition)]
    if any(each.is_on_a_word for each in conditions):
        return Field(name, "text", "")
    bounds = sorted(each.value for each in conditions if each.is_threshold)
    named = {value for each in conditions for value in each.values}
    is_measured = attribute.ordered or bounds or attribute in uses
    if not (is_measured and attribute.family in ORDERED):
        return _choice(attribute, named, census)
    codes, values = [*map(_text, attribute.special)], bounds or sorted(named)
    start = _text(values[len(values) // 2]) if values else "0" * (attribute.family in NUMBERS)
    if attribute.family not in NUMBERS:
        start = start[: len("2000-01-01 00:00:00")]
    ends = " to ".join(dict.fromkeys(map(_text, bounds[:1] + bounds[-1:])))
    remarks = [
        f"Threshold{'s' * (len({*bounds}) > 1)}: {ends}" * bool(bounds),
        f"Special codes: {', '.join(codes)}" * bool(codes),
        "In UTC" * (attribute.family is Family.INSTANT),
    ]
    remark = ". ".join(filter(None, remarks))
    special = [_operand(attribute, code) for code in attribute.special]
    return Field(name, _KINDS[attribute.family], start, special=special, remark=remark)


def _choice(attribute: Attribute, named: set[Value], census: Census | None) -> Field:
    """Beside the values that rules name, it offers only those of many rows."""
    counts = (census and census.values) or {}
    commonest = sorted(counts, key=lambda text: (-counts[text], text))[:_MOST_COMMON_CHOICES]
    common = [attribute.parse(text) for text in commonest if counts[text] >= ROWS_TO_BE_NAMED]
    is_boolean = attribute.family is Family.BOOLEAN
    values = sorted(named | {*common} | ({False, True} if is_boolean else set()))
    start = _operand(attribute, next(iter(common or values), ""))
    choices = [_operand(attribute, value) for value in in_order(attribute, values)]
    return Field(attribute.name, "choice", start, choices, has_others=not is_boolean)


def _text(value: Value) -> str:
    """As JavaScript reads it."""
    if not isinstance(value, float):
        return spell(value)
    return number_text(value) if math.isfinite(value) else "-" * (value < 0) + "Infinity"


def _operand(attribute: Attribute, value: Value, is_threshold: bool = False) -> str:
    """A FLOAT is compared as in `Predicates`."""
    if attribute.family is Family.FLOAT and isinstance(value, float):
        value = float_at_most(value) if is_threshold else single_precision(value)
    return _text(value)


@dataclass(frozen=True)
class _ForScript:
    """Attributes are named by the positions of their fields."""

    model: Model

    @cached_property
    def _places(self) -> dict[Attribute, int]:
        return {attribute: at for at, attribute in enumerate(self.model.attributes)}

    def classes(self) -> dict[str, Any]:
        model = self.model
        if model.target.ordered:
            return {}
        names = [*map(spell, model.classes)]
        verdicts = [*map(printable, names)]
        if model.event is not None and model.ranks:
            verdicts = [
                "flagged" if at == model.event else "not flagged" for at in range(len(names))
            ]
        return {"classes": names, "verdicts": verdicts, "event": model.event}

    def first_match(self) -> dict[str, Any]:
        rules = [
            {
                "body": self._body(rule.body),
                "outcome": self._outcome(rule),
                "text": printable(
                    f"Rule {at}: {'no other holds' if rule.is_default else body_text(rule.body)}"
                ),
            }
            for at, rule in enumerate(self.model.rules, start=1)
        ]
        return {"isList": True, "rules": rules}

    def _outcome(self, rule: Rule) -> dict[str, Any]:
        model, label = self.model, rule.winning_label
        reasons = [self._places[each] for each in deciding_reasons(model, rule)]
        if model.target.ordered:
            return {"reasons": reasons, "number": float(rule.weights.get(rule.label, 0))}
        risk = None if model.event is None else model.chance(rule, model.event)
        chance = model.chance(rule, label)
        return {"reasons": reasons, "label": label, "probability": chance, "risk": risk}

    def sums(self) -> dict[str, Any]:
        model, labels = self.model, range(len(self.model.classes))
        multiplies = model.resolution is Resolution.MULTIPLIED_FACTORS

        def effect(rule: Rule) -> dict[str, Any]:
            if multiplies:
                return {"factor": float(rule.weights[rule.label])}
            votes = rule.weights.items()
            return {"votes": {at: f"{vote.scaleb(AMOUNT_PLACES):.0f}" for at, vote in votes}}

        data = {
            "rules": [{"body": self._body(rule.body), **effect(rule)} for rule in model.rules],
            "multiplies": multiplies,
            "unit": 10**AMOUNT_PLACES,
            "scale": model.scale,
            "shifts": [model.shifts.get(at, 0) for at in labels],
        }
        if card := Scorecard.of(model):
            data["signs"] = [int(at == card.label) for at in labels]
        elif model.event is not None:
            data["signs"] = [1 if at == model.event else -1 for at in labels]
        return data | (self._reasons() if model.has_one_score else {})

    def _reasons(self) -> dict[str, Any]:
        influences = [
            {
                "rule": each.number - 1,
                "fields": [
                    [self._places[attribute], [*map(self._condition, conditions)]]
                    for attribute, conditions in each.conditions.items()
                ],
                "ifHeld": each.if_held,
                "ifMissed": each.if_missed,
            }
            for each in reasons_of(self.model).influences
        ]
        return {"influences": influences, "mostReasons": MOST_REASONS}

    def _body(self, body: Body) -> dict[str, Any]:
        if isinstance(body, WeightedSum):
            terms = [*map(self._term, body.terms)]
            return {"terms": terms, "operator": body.operator, "threshold": body.threshold}
        needed = body.needed if isinstance(body, AtLeast) else len(body)
        return {"conditions": [*map(self._condition, body.conditions)], "needed": needed}

    def _term(self, term: Term) -> dict[str, Any]:
        subject = term.subject
        return {
            "field": self._places[term.attribute],
            "condition": self._condition(subject) if isinstance(subject, Condition) else None,
            **{name: getattr(term, name) for name in ("weight", "centre", "typical")},
        }

    def _condition(self, condition: Condition) -> list[Any]:
        attribute = condition.attribute
        values = [_operand(attribute, each, condition.is_threshold) for each in condition.values]
        return [self._places[attribute], condition.operator.value, values]
