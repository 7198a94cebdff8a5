"""boost and scorecard: rules whose votes add up to log-odds or to a number, or multiply it."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from decimal import Decimal
from functools import cache
from typing import Any

import numpy as np
from threadpoolctl import ThreadpoolController

from sqlsq.core.errors import SqlsqError
from sqlsq.learners.additive.ensemble import Ensemble
from sqlsq.learners.additive.pricing import Style
from sqlsq.learners.additive.score import Score
from sqlsq.model.points import LOG_ODDS_STEP
from sqlsq.model.rules import AMOUNT_PLACES, ONE, AllOf, Model, Resolution, Rule
from sqlsq.search.covering import MOST_RULES
from sqlsq.targets.losses import Loss, Poisson, Squares
from sqlsq.targets.values import Values
from sqlsq.training.start import Start
from sqlsq.training.workspace import Training

_thread_pools = cache(ThreadpoolController)

_MOST_POINTS = (10, 15, 20, 30, 50)
# Whole points may lose this share of what the rules gain.
_ROUNDING_LOSS = 0.005

_SCORECARD = Style(
    40, rounds=6, evidence=1.0, step=2, turn=14, readability=6e-4, ridge=5, crossings=12
)
_BOOST = Style(
    150, rounds=10, evidence=0.4, step=1, turn=6, readability=2e-5, ridge=2, crossings=20
)
# Only the likeliest class is read off, and that bears more rules than a risk does.
_SCORECARD_OF_CLASSES = Style(
    8, rounds=6, evidence=0.4, step=1, turn=4, readability=1e-3, ridge=1, crossings=4
)
_BOOST_OF_CLASSES = Style(
    100, rounds=12, evidence=0.1, step=0.3, turn=0.5, readability=2e-5, ridge=1.5, crossings=6
)


def boost(training: Training) -> Model:
    return _learn(training, _BOOST, _BOOST_OF_CLASSES, is_scorecard=False)


def scorecard(training: Training) -> Model:
    return _learn(training, _SCORECARD, _SCORECARD_OF_CLASSES, is_scorecard=True)


def _learn(training: Training, of_one: Style, of_classes: Style, is_scorecard: bool) -> Model:
    settings, loss = training.settings, training.target.loss(training, is_list=False)
    style = of_one if len(loss.labels) == 1 else of_classes
    usual = style.most_rules * len(loss.labels) + len(training.start.rules)
    most = settings.max_rules or max(usual, settings.size or 0)
    ensemble = Ensemble(training, loss, replace(style, most_rules=min(most, MOST_RULES)))
    # NumPy's idle threads would spin beside DuckDB's.
    with _thread_pools().limit(limits=1, user_api="blas"):
        ensemble.grow()
    if isinstance(loss, Poisson):
        model = _with_factors(training, ensemble.scores[0], loss.values, is_scorecard)
    elif isinstance(loss, Squares):
        model = _with_amounts(training, ensemble.scores[0], loss.values, is_scorecard)
    else:
        model = _with_log_odds(training, ensemble.scores, loss, is_scorecard)
    rules = in_blocks(model.rules, ensemble.scores)
    return replace(
        model, rules=tuple(_after_the_start(training.start, model, rules, ensemble.scores))
    )


def _after_the_start(
    start: Start, model: Model, rules: Sequence[Rule], scores: Sequence[Score]
) -> list[Rule]:
    """The starting rules come first. One that is kept stays even if it does nothing."""
    given, first = {(s.label, body): at for s in scores for body, at in s.given.items()}, {}
    for rule in rules:
        key = scores[0].label if len(scores) == 1 else rule.label, rule.conditions
        if key in given:
            first[given[key]] = rule
    nothing = {0: ONE} if model.resolution is Resolution.MULTIPLIED_FACTORS else {}
    idle = {
        at: Rule(AllOf(body), label, nothing)
        for (label, body), at in given.items()
        if not start.tune
    }
    own = [replace(r, origin=start.rules[at].origin) for at, r in sorted((idle | first).items())]
    return [*own, *(rule for rule in rules if rule not in first.values())]


def in_blocks(rules: Sequence[Rule], scores: Sequence[Score]) -> list[Rule]:
    """Each attribute's rules in the order of its values, the strongest attribute first. Rules
    across attributes follow, and the default rule is last.
    """
    spreads: dict[tuple[int, str], float] = defaultdict(float)
    for score in scores:
        bodies, shared = list(score.weights), score.curvatures
        weights, centred = (
            np.array([*score.weights.values()]),
            shared - np.outer(shared[0], shared[0]) / shared[0, 0],
        )
        for name in {body[0].attribute.name for body in bodies if len(body) == 1}:
            own = weights * [len(body) == 1 and body[0].attribute.name == name for body in bodies]
            spreads[score.label, name] = float(f"{own @ centred @ own:.6g}")

    def place(rule: Rule) -> tuple[Any, ...]:
        label = scores[0].label if len(scores) == 1 else rule.label
        if len(rule.body) != 1:
            return (
                rule.is_default,
                label,
                1,
                len(rule.body),
                [each.sort_key for each in rule.conditions],
            )
        [own] = rule.conditions
        order = (0, own.value) if own.is_threshold else (1 + (not own.values), own.values)
        return False, label, 0, -spreads[label, own.attribute.name], own.attribute.position, order

    return sorted(rules, key=place)


def _with_amounts(training: Training, score: Score, values: Values, is_scorecard: bool) -> Model:
    step = values.step if is_scorecard else max(values.step / 10, ONE.scaleb(-AMOUNT_PLACES))
    unit = float(step) / values.spread
    weights, _ = score.rounded(lambda weight: round(weight / unit) * unit)
    weights[()] += values.centre / values.spread
    wholes = {body: round(weight / unit) for body, weight in weights.items()}
    rules = [
        Rule(AllOf(body), 0, {0: whole * step})
        for body, whole in wholes.items()
        if whole or not body
    ]
    return replace(
        training.model(rules, Resolution.SUMMED_WEIGHTS), has_points=True, has_bands=is_scorecard
    )


def _with_factors(training: Training, score: Score, values: Values, is_scorecard: bool) -> Model:
    """The default rule's factor is the base. `finished` makes it exact."""
    places = values.factor_places + (not is_scorecard)

    def factor(weight: float) -> Decimal:
        exact = Decimal(math.exp(weight))
        return round(exact, min(max(places - (exact >= 3), 1 - exact.adjusted()), AMOUNT_PLACES))

    factors = {body: factor(weight) for body, weight in score.weights.items()}
    factors[()] = round(Decimal(values.centre * math.exp(score.weights[()])), AMOUNT_PLACES) or ONE
    rules = [
        Rule(AllOf(body), 0, {0: own}) for body, own in factors.items() if own != 1 or not body
    ]
    return replace(training.model(rules, Resolution.MULTIPLIED_FACTORS), has_bands=is_scorecard)


def _with_log_odds(
    training: Training, scores: Sequence[Score], loss: Loss, is_scorecard: bool
) -> Model:
    step = ONE if is_scorecard else LOG_ODDS_STEP
    credit = training.settings.credit_scale
    if credit and len(training.classes) != 2:
        raise SqlsqError("A credit scale is for a target with two classes.")
    doubling = credit[0] if credit else _doubling_points(scores) if is_scorecard else None
    scale = math.log(2) / doubling if doubling else float(step)
    rules, biases = [], {}
    for score in scores:
        weights, _ = score.rounded(lambda weight: round(weight / scale) * scale)
        biases[score.label] = round((weights.pop(()) + loss.offset) / scale) * step
        wholes = ((body, round(weight / scale)) for body, weight in weights.items())
        rules += [
            Rule(AllOf(body), score.label, {score.label: n * step}) for body, n in wholes if n
        ]
    model = training.model([], Resolution.SUMMED_WEIGHTS)
    if is_scorecard:
        model = replace(
            model,
            scale=scale if len(training.classes) == 2 else round(scale, 6),
            has_points=True,
            has_bands=len(scores) == 1,
        )
    if len(scores) > 1:
        return _for_classes(training, model, rules, biases)
    if not is_scorecard and training.only_label is None:
        rules = [*map(_for_the_favoured, rules)]
    return replace(model, rules=(*rules, Rule(AllOf(), scores[0].label, biases)))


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


def _doubling_points(scores: Sequence[Score]) -> float:
    """The points that double the odds: the fewest that lose next to nothing."""
    largest = max((abs(w) for s in scores for body, w in s.weights.items() if body), default=0)

    def lost(doubling: float) -> float:
        scale = math.log(2) / doubling
        return sum(s.rounded(lambda weight: round(weight / scale) * scale)[1] for s in scores)

    tried = [float(f"{math.log(2) * points / (largest or 1):.2g}") for points in _MOST_POINTS]
    return next((each for each in tried if lost(each) <= _ROUNDING_LOSS * lost(1e-9)), tried[-1])
