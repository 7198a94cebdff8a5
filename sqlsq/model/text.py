"""Rules as a person reads them. Names and values are quoted only where they could be misread."""

import hashlib
import math
import re
from collections.abc import Iterator, Mapping, Sequence
from decimal import Decimal
from typing import Any

from sqlsq.core.presentation import fine_percent, printable
from sqlsq.core.statistics import log_odds
from sqlsq.model.attributes import WIDE, Attribute, Value, spell
from sqlsq.model.conditions import Condition, Operator
from sqlsq.model.derivations import (
    MONTHS,
    WEEKDAYS,
    Computed,
    Forecast,
    forecast_of,
    kind_of,
    links_in,
    with_inputs,
    zone_in,
)
from sqlsq.model.points import Scorecard, shortest
from sqlsq.model.rules import ZERO, AllOf, AtLeast, Body, Model, Resolution, Rule, Term

KEYWORDS = frozenset(
    {"and", "or", "not", "if", "then", "else", "in", "is", "null", "true", "false", "at", "of"}
)
PLAIN_NAME = re.compile(r"[^\W\d]\w*(?:-\w+)*")
PLAIN_VALUE = re.compile(r"\w+([-./]\w+)*")
# Controls, line separators, and the marks that reorder text on screen.
UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")
# By the sign of a scorecard's points, and by whether the cut-off itself is flagged.
CUT_OFF_WORDS = {(1, False): "above", (1, True): "from", (-1, False): "below", (-1, True): "up to"}


def _quoted(text: str, quote: str) -> str:
    """As in SQL. An E before the quote says that backslashes start escapes, as in E'a\\nb'."""
    inner = text.replace(quote, quote * 2)
    if not UNPRINTABLE.search(text):
        return quote + inner + quote
    return "E" + quote + printable(inner.replace("\\", "\\\\")) + quote


def name_text(name: str) -> str:
    if PLAIN_NAME.fullmatch(name) and name.lower() not in KEYWORDS:
        return name
    return _quoted(name, '"')


def attribute_text(attribute: Attribute) -> str:
    is_named = kind_of(attribute) in (None, "formula")
    return name_text(attribute.name) if is_named else attribute.name


def number_text(number: float) -> str:
    """The shortest spelling that reads back as the same float."""
    return repr(float(number)).removesuffix(".0")


def value_text(value: Value) -> str:
    if isinstance(value, float):
        return number_text(value)
    text = spell(value)
    if isinstance(value, int | Decimal):
        return text
    if PLAIN_VALUE.fullmatch(text) and text.lower() not in KEYWORDS:
        return text
    return _quoted(text, "'")


def in_order(attribute: Attribute, values: Sequence[Value]) -> Sequence[Value]:
    """Weekdays and months as in a calendar."""
    calendar = {"weekday": WEEKDAYS, "month": MONTHS}.get(kind_of(attribute) or "", ())
    return sorted(values, key=calendar.index) if {*values} <= {*calendar} else values


def operand_text(condition: Condition) -> str:
    if condition.is_on_a_word:
        return _quoted(condition.value, "'")
    values = ", ".join(map(value_text, in_order(condition.attribute, condition.values)))
    return f"({values})" if condition.operator is Operator.IN else values


def condition_text(condition: Condition) -> str:
    words = attribute_text(condition.attribute), condition.operator.value, operand_text(condition)
    return " ".join(word for word in words if word)


def term_text(term: Term) -> str:
    """With its sign, as in `+ 0.5 * age`, `- 2 * [smoker = yes]` or `+ 3 * (x - 1.5)^2`."""
    subject = term.subject
    factor = (
        attribute_text(subject)
        if isinstance(subject, Attribute)
        else f"[{condition_text(subject)}]"
    )
    if term.typical is not None:
        factor = f"coalesce({factor}, {number_text(term.typical)})"
    if term.centre is not None:
        factor = f"({factor} {'+' if term.centre < 0 else '-'} {number_text(abs(term.centre))})^2"
    return f"{'-' if term.weight < 0 else '+'} {number_text(abs(term.weight))} * {factor}"


def body_parts(body: Body) -> list[str]:
    """The pieces between which a long body may break across lines."""
    if isinstance(body, AllOf):
        texts = [condition_text(condition) for condition in body.conditions] or ["TRUE"]
        return [texts[0], *(f"AND {text}" for text in texts[1:])]
    if isinstance(body, AtLeast):
        *texts, last = map(condition_text, body.conditions)
        return [f"at least {body.needed} of", *(f"{text}," for text in texts), last]
    first, *rest = map(term_text, body.terms)
    first = first.removeprefix("+ ") if first.startswith("+") else "-" + first.removeprefix("- ")
    return [first, *rest, f"{body.operator} {number_text(body.threshold)}"]


def body_text(body: Body) -> str:
    return " ".join(body_parts(body))


def outcome_of(model: Model, rule: Rule) -> Value:
    """The rule's class, or in a list for a number its amount."""
    is_segment = model.target.ordered and model.resolution is Resolution.FIRST_MATCH
    return (
        rule.weights.get(rule.label, ZERO).normalize(WIDE)
        if is_segment
        else model.classes[rule.label]
    )


def effect_of(model: Model, rule: Rule) -> Decimal:
    """A rule's points, amount or factor."""
    card = Scorecard.of(model)
    return card.points(rule) if card else sum(rule.weights.values(), ZERO)


def points_text(points: Decimal | float, signed: bool = False) -> str:
    """
    >>> points_text(Decimal("4.00"), signed=True), points_text(-1)
    ('+4 points', '-1 point')
    """
    exact = Decimal(str(points)).normalize(WIDE) + 0
    return f"{exact:{'+' * signed}f} point{'s' * (abs(exact) != 1)}"


def event_text(model: Model) -> str:
    """The event with its column, or else the target."""
    name = name_text(model.target.name)
    return name if model.event is None else f"{name} = {value_text(model.classes[model.event])}"


def conclusion_text(model: Model, rule: Rule) -> str:
    """That, a tier's risk, or what a rule adds or multiplies by."""
    if model.has_tiers and model.event is not None:
        risk = f"risk {fine_percent(model.chance(rule, model.event))}"
        return f"{event_text(model)}, {risk}" if rule.label == model.event else risk
    if card := Scorecard.of(model):
        return points_text(card.points(rule), signed=not rule.is_default)
    if model.resolution is Resolution.SUMMED_WEIGHTS:
        return votes_text(model, rule.weights or {rule.label: ZERO})
    if model.resolution is Resolution.MULTIPLIED_FACTORS:
        sign, factor = "=" if rule.is_default else "×", rule.weights.get(rule.label, ZERO)
        return f"{name_text(model.target.name)} {sign} {factor.normalize(WIDE):f}"
    subject = f"{name_text(model.target.name)} = " if model.target.ordered else ""
    return subject + value_text(outcome_of(model, rule))


def votes_text(model: Model, weights: Mapping[int, Decimal]) -> str:
    votes = sorted(weights.items(), key=lambda vote: (-vote[1], vote[0]))
    return ", ".join(
        f"{value_text(model.classes[label])} {weight.normalize(WIDE):+f}" for label, weight in votes
    )


def definition_lines(model: Model) -> list[str]:
    """What a reader must know before the rules."""
    attributes = [*dict.fromkeys(with_inputs([*model.attributes, model.target]))]
    return [*_definitions(attributes, forecast_of(model.target))]


def _definitions(attributes: Sequence[Attribute], forecast: Forecast | None) -> Iterator[str]:
    links = sorted(links_in(attributes), key=lambda link: link.name)
    if zone := zone_in(attributes):
        yield f"zone: {value_text(zone)}"
    for link in links:
        own = f" = {name_text(link.own.name)}" * (link.own.name != link.key.name)
        time = f" AT {name_text(link.time.name)}" if link.time else ""
        yield f"related: {name_text(link.name)} ON {name_text(link.key.name)}{own}{time}"
    if forecast:
        sign, bound = forecast.comparison or ("", 0)
        yield f"predict: {forecast.outcome.name}{sign and f' {sign} {number_text(bound)}'}"
        yield from [f"every: {forecast.every}"] * (forecast.every != forecast.horizon)
    else:
        yield from {f"time: {name_text(link.moment.name)}" for link in links if link.moment}
    for each in attributes:
        if isinstance(each.derivation, Computed) and each.derivation.kind == "formula":
            yield f"derive: {name_text(each.name)} = {each.derivation.text}"
        if each.special:
            yield f"special: {attribute_text(each)} = {', '.join(map(value_text, each.special))}"


def scale_lines(model: Model) -> list[str]:
    """How a sum becomes a risk and a flag. Nothing where the weights are the log-odds."""
    card = Scorecard.of(model)
    if card and len(model.classes) == 2:
        return [_scale_text(card), _cut_off_text(card)]
    shifts = "".join(
        f", {value_text(model.classes[at])} {Decimal(repr(shift)):+f}"
        for at, shift in model.shifts.items()
    )
    unit = "points" if model.has_points else "weights"
    odds = [f"log-odds: {number_text(model.scale)} * {unit}{shifts}"]
    return [*odds * bool(model.scale != 1 or shifts), *([_cut_off_text(card)] if card else [])]


def _scale_text(card: Scorecard) -> str:
    doubling, score = number_text(card.doubling), card.model.base_score
    if score is not None:
        odds = number_text(shortest(math.exp(-card.log_odds(score)), math.log))
        at_odds = f"{points_text(score)} = odds of {odds} to 1 against"
        return f"scale: {at_odds}, and {doubling} more double them"
    risk = shortest(100 * card.risk(float(card.base)), lambda percent: log_odds(percent / 100))
    at_risk = f"{points_text(card.base)} = a risk of {number_text(risk)}%"
    return f"scale: {at_risk}, and {doubling} more double the odds"


def _cut_off_text(card: Scorecard) -> str:
    side = CUT_OFF_WORDS[card.sign, card.flags_a_tie]
    return f"cut-off: flagged {side} {points_text(card.cut_off)}"


def resolution_text(model: Model) -> str:
    unit = "amounts" if model.target.ordered else "points" if model.has_points else "weights"
    return RESOLUTION_TEXT[model.resolution].replace("weights", unit)


def cuts_text(rule: Rule) -> str:
    cuts = " AND ".join(condition_text(each) for each in rule.conditions if each in rule.cuts)
    return cuts and f"only to fit the budget: {cuts}"


def opening_word(model: Model, rule: Rule) -> str:
    """IF, ELSE IF, ELSE, or ALWAYS for a default rule that votes beside the others."""
    is_first = rule is model.rules[0]
    if not rule.is_default:
        return "ELSE IF" if model.resolution is Resolution.FIRST_MATCH and not is_first else "IF"
    votes_beside_others = (
        model.resolution.is_cumulative or model.resolution is Resolution.MOST_RULES
    )
    return "ALWAYS" if votes_beside_others or is_first else "ELSE"


def rule_text(model: Model, rule: Rule) -> str:
    opening, conclusion = opening_word(model, rule), conclusion_text(model, rule)
    if rule.is_default:
        return f"{opening} {conclusion}"
    return f"{opening} {body_text(rule.body)} THEN {conclusion}"


def is_same_model(first: Model, second: Model) -> bool:
    """In its rules, their counts and all that they cast."""

    def cast(model: Model) -> list[Any]:
        voters: list[Any] = [*model.rules, *model.combinations]
        sums = (sums for voter in voters for sums in (voter.weights, voter.counts))
        return [
            *({at: v for at, v in each.items() if v} for each in sums),
            model.scale,
            dict(model.shifts),
        ]

    return model_digest(first) == model_digest(second) and cast(first) == cast(second)


def model_digest(model: Model) -> str:
    """Equal for models with the same rules and counts."""
    rules = [(rule_text(model, rule), rule.covered, rule.correct) for rule in model.rules]
    return hashlib.sha256(repr(rules).encode()).hexdigest()[:16]


RESOLUTION_TEXT = {
    Resolution.FIRST_MATCH: "The first rule that holds decides.",
    Resolution.MOST_RULES: "The class with the most rules that hold wins; a tie is unclassified.",
    Resolution.SUMMED_COUNTS: "The class counts of the rules that hold are added up.",
    Resolution.COVERED_ROWS: "The training rows under the rules that hold vote, once each.",
    Resolution.SUMMED_WEIGHTS: "The weights of the rules that hold are added up.",
    Resolution.MULTIPLIED_FACTORS: "The base is multiplied by the factors of the rules that hold.",
    Resolution.LARGEST_MARGIN: "The rule with the largest margin decides.",
}
