"""boost and scorecard: rules whose votes add up, to log-odds or to a number."""

import math
from dataclasses import replace
from decimal import Decimal

from sqlsq.learners.additive.ensemble import Ensemble
from sqlsq.learners.additive.pricing import Style
from sqlsq.model.rules import (
    AMOUNT_PLACES,
    ONE,
    AllOf,
    Model,
    Resolution,
    Rule,
)
from sqlsq.model.rules import ZERO as ZERO
from sqlsq.model.rules import conditions_in as conditions_in
from sqlsq.search.covering import MOST_RULES
from sqlsq.search.prices import Price
from sqlsq.targets.losses import Squares
from sqlsq.targets.values import Values
from sqlsq.training.workspace import Training

_PLACES = 2
_BOOST_RULES_A_CLASS = 60
_SCORECARD_RULES, _SCORECARD_RULES_A_CLASS = 15, 5
_MOST_POINTS = range(5, 21)
# Whole points may lose this share of what the rules gain.
_ROUNDING_LOSS = 0.005


def boost(training: Training) -> Model:
    loss = training.loss
    most = min(training.settings.max_rules or _BOOST_RULES_A_CLASS * len(loss.labels), MOST_RULES)
    style = Style(most, rounds=14, price=Price(0.25, 2e-6), ridge=8, offers=6)
    if len(loss.labels) > 1:
        # Only the likeliest class is read off, and that bears more rules than a risk does.
        style = replace(style, price=Price(0.1, 2e-6), ridge=3)
    elif not loss.is_quadratic:
        style = replace(style, price=Price(1 / 3, 2e-6), ridge=14)
    return _learn(training, style, is_scorecard=False)


def scorecard(training: Training) -> Model:
    usual = max(_SCORECARD_RULES, _SCORECARD_RULES_A_CLASS * len(training.loss.labels))
    most = training.settings.max_rules or training.settings.size or usual
    style = Style(min(most, MOST_RULES), rounds=6, price=Price(0.5, 3e-5), ridge=4, offers=4)
    return _learn(training, style, is_scorecard=True)


def _learn(training: Training, style: Style, is_scorecard: bool) -> Model:
    loss, event = training.loss, training.target.event
    ensemble = Ensemble(training, loss, style)
    ensemble.grow()
    if isinstance(loss, Squares):
        return _for_a_number(training, ensemble, loss.values, is_scorecard)
    scale = _scale_of_points(ensemble) if is_scorecard else 10.0**-_PLACES
    step = ONE if is_scorecard else ONE.scaleb(-_PLACES)
    votes = {score.label: score.rounded(scale) for score in ensemble.scores}
    rules = [
        Rule(AllOf(body), label, {label: whole * step})
        for label, own in votes.items()
        for body, whole in own.items()
        if body and whole
    ]
    biases = {label: own[()] * step for label, own in votes.items()}
    model = training.model([], Resolution.SUMMED_WEIGHTS)
    if is_scorecard:
        model = replace(model, scale=scale, has_points=True)
        rules.sort(key=lambda rule: (rule.label, -rule.weights[rule.label]))
    if event is None:
        return _for_classes(training, model, rules, biases)
    bias = biases[event] - Decimal(ensemble.gradients.tilt / model.scale)
    if not is_scorecard and training.only_label is None:
        rules = [*map(_for_the_favoured, rules)]
    default = Rule(AllOf(), event, {event: round(bias / step) * step})
    return replace(model, rules=(*rules, default))


def _for_a_number(
    training: Training, ensemble: Ensemble, values: Values, is_scorecard: bool
) -> Model:
    step = values.step if is_scorecard else max(values.step / 10, ONE.scaleb(-AMOUNT_PLACES))
    wholes = ensemble.scores[0].rounded(float(step) / values.spread, values.centre / float(step))
    rules = [
        Rule(AllOf(body), 0, {0: whole * step})
        for body, whole in wholes.items()
        if whole or not body
    ]
    rules.sort(key=lambda rule: (not rule.is_default, -abs(rule.weights[0])))
    return replace(training.model(rules, Resolution.SUMMED_WEIGHTS), has_points=True)


def _for_classes(
    training: Training, model: Model, rules: list[Rule], biases: dict[int, Decimal]
) -> Model:
    """Class weights move the prediction, and the shifts take them back out of the probabilities."""
    least = min(biases.values())
    votes = {label: bias - least for label, bias in biases.items() if bias > least}
    default = Rule(AllOf(), max(biases, key=lambda label: (biases[label], -label)), votes)
    observed = [training.sample.observations.get(value, 0) for value in training.classes]
    ratios = [
        seen / weight if weight else 1
        for seen, weight in zip(observed, training.totals, strict=True)
    ]
    shifts = {at: round(math.log(ratio / ratios[0]), 4) for at, ratio in enumerate(ratios)}
    return replace(
        model, rules=(*rules, default), shifts={at: shift for at, shift in shifts.items() if shift}
    )


def _for_the_favoured(rule: Rule) -> Rule:
    """A vote against one of two classes reads better as a vote for the other."""
    vote = rule.weights[rule.label]
    return rule if vote > 0 else Rule(rule.body, 1 - rule.label, {1 - rule.label: -vote})


def _scale_of_points(ensemble: Ensemble) -> float:
    """The log-odds of a point: the coarsest that loses next to nothing."""
    largest = max(
        (abs(w) for score in ensemble.scores for body, w in score.weights.items() if body),
        default=0,
    )
    gain = sum(score.gain for score in ensemble.scores)
    for points in _MOST_POINTS:
        scale = float(f"{largest / points:.3g}") or 1.0
        if sum(score.rounding_loss(scale) for score in ensemble.scores) <= _ROUNDING_LOSS * gain:
            break
    return scale
