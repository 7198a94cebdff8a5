"""A model's rules as one picture."""

import math
from collections.abc import Callable, Sequence
from decimal import Decimal

from sqlsq.core.errors import plural
from sqlsq.core.presentation import Figure, fine_percent
from sqlsq.core.statistics import share
from sqlsq.model.attributes import spell
from sqlsq.model.points import Scorecard
from sqlsq.model.rules import ZERO, Model, Resolution, Rule
from sqlsq.model.text import body_text, effect_of, event_text, value_text
from sqlsq.render.plots import (
    Axis,
    Plot,
    Point,
    Tier,
    Tiers,
    amount_axis,
    category_colour,
    even_marks,
    share_text,
)
from sqlsq.render.summary import Section, Swing, Swings
from sqlsq.targets.figures import Evaluation

_LONGEST_TITLE = 160
_EFFECTS_AT_AN_END = 8
_ROOM_FOR_THE_LAST = 1.4


def rule_colour(model: Model, rule: Rule) -> str:
    if model.has_one_score:
        return "c8" if rule.is_default else "raises" if model.effect(rule) > 0 else "lowers"
    if model.event is not None and model.resolution is Resolution.FIRST_MATCH:
        return "raises" if rule.label == model.event else "lowers"
    return category_colour(rule.label)


def effect_unit(model: Model) -> str:
    if model.resolution is Resolution.MULTIPLIED_FACTORS:
        return "factor"
    return "amount" if model.target.ordered else "points" if model.has_points else "weight"


def effect_figure(model: Model, effect: Decimal) -> Figure:
    is_signed = bool(effect) and model.resolution is not Resolution.MULTIPLIED_FACTORS
    return Figure(f"{effect.normalize() + 0:{'+' * is_signed}f}")


def rule_effect(model: Model, rule: Rule) -> Decimal:
    """Its points, amount or factor, or its weight for the event or else for its own class."""
    if model.target.ordered or Scorecard.of(model):
        return effect_of(model, rule)
    if model.event is None:
        return rule.weights.get(rule.label, ZERO)
    return 2 * rule.weights.get(model.event, ZERO) - sum(rule.weights.values())


def swings_among(model: Model, effects: Sequence[Decimal]) -> Callable[[Decimal], Swing]:
    """On one scale, where halving is as long as doubling."""
    card, multiplies = Scorecard.of(model), model.resolution is Resolution.MULTIPLIED_FACTORS
    length: Callable[[Decimal], float] = math.log if multiplies else float
    longest = max(map(abs, map(length, effects)), default=0) or 1
    sign = card.sign if card else 1
    return lambda effect: Swing(length(effect) / longest, sign * length(effect) > 0)


def swing_key(model: Model) -> tuple[str, str]:
    subject = model.target.name if model.target.ordered else "the risk"
    subject = subject if model.has_one_score else "the chance of the class"
    return f"raises {subject}", f"lowers {subject}"


def effects_section(model: Model) -> Section:
    """Of rules that all count. Of many, it shows those at either end."""
    numbered = enumerate(model.rules, start=1)
    effects = {at: rule_effect(model, rule) for at, rule in numbered if not rule.is_default}
    swing = swings_among(model, [*effects.values()])
    ranked = sorted(effects, key=lambda at: -effects[at])
    del ranked[_EFFECTS_AT_AN_END:-_EFFECTS_AT_AN_END]

    def label(at: int) -> str:
        rule = model.rules[at - 1]
        whose = "" if model.has_one_score else f" → {value_text(model.classes[rule.label])}"
        return f"{at}. {body_text(rule.body)}{whose}"

    bars = [(label(at), effect_figure(model, effects[at]), swing(effects[at])) for at in ranked]
    unit = effect_unit(model)
    meaning = {
        "factor": f"A rule that holds multiplies {model.target.name} by its *factor*.",
        "amount": f"A rule that holds adds its *amount* to {model.target.name}.",
    }.get(unit) or (
        f"A rule that holds adds its *{unit}* to a row's *score*. The higher that is, the likelier"
        f" is {event_text(model) if model.has_one_score else 'the class'}."
    )
    if len(bars) < len(effects):
        meaning += f" These are the {_EFFECTS_AT_AN_END} highest and lowest of {len(effects):,}."
    return Section("effects", "Each rule's effect", [Swings(swing_key(model), bars)], meaning)


def tiers_section(
    model: Model,
    train: Evaluation,
    y: Axis,
    heights: Sequence[tuple[float, str]],
    level: tuple[float, str],
) -> Section:
    """`heights` are each rule's risk or number, with its text."""
    tiers = [
        Tier(
            score.rule,
            score.size / train.size,
            height,
            f"Rule {score.rule}: {text}, for {plural(score.covered, 'training row')}"
            f" ({fine_percent(share(score.size, train.size))}).",
            rule_colour(model, rule),
        )
        for rule, score, (height, text) in zip(model.rules, train.rules, heights, strict=True)
        if score.covered
    ]
    legend = {
        rule_colour(model, rule): "flagged" if rule.label == model.event else "not flagged"
        for rule in model.rules
        if model.event is not None
    }
    # For a rare event the last tier has most rows, and would leave the others no room.
    reach = min(1, _ROOM_FOR_THE_LAST * sum(tier.share for tier in tiers[:-1])) or 1
    x = Axis("Share of the training rows", even_marks(0, reach), share_text)
    hint = (
        "Each column is a *tier*: the training rows that one rule decides, under its number. Its"
        f" width is their share, and its height their {y.title.lower()}."
    ) + " The last is cut short." * (x.marks[-1] < 1)
    return Section("tiers", "The tiers", [Tiers(x, y, tiers, level, [*legend.items()])], hint)


def coverage_plot(
    model: Model,
    shares: Sequence[float | None],
    meaning: str,
    axis: Callable[[Sequence[float]], Axis],
    level: tuple[float, str] | None = None,
) -> Plot:
    """Each rule's training rows, against the share of them that `meaning` names."""

    def title(number: int, rule: Rule, own: float) -> str:
        text = "all other rows" if rule.is_default else body_text(rule.body)
        short = text if len(text) <= _LONGEST_TITLE else f"{text[:_LONGEST_TITLE]}…"
        rows = plural(rule.covered, "training row")
        return f"Rule {number}: {rows}, {fine_percent(own)} {meaning}. {short}"

    points = [
        Point(rule.covered, own, title(at, rule, own), f"rule-{at}", rule_colour(model, rule))
        for at, (rule, own) in enumerate(zip(model.rules, shares, strict=True), start=1)
        if own is not None and rule.covered
    ]
    x = amount_axis("Training rows covered", (point.x for point in points))
    legend = [*map(spell, model.classes)]
    return Plot(x, axis([point.y for point in points]), points, level, legend=legend)
