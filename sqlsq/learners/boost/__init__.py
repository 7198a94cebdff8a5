"""boost and scorecard: rules whose votes add up, to log-odds or to a number."""

import math
from dataclasses import replace
from decimal import Decimal

from sqlsq.learners.boost.ensemble import Ensemble
from sqlsq.learners.boost.pricing import Style
from sqlsq.learners.judging import HELD_BACK, is_judged, judged_cut, too_few_to_judge
from sqlsq.model.gains import Band
from sqlsq.model.rules import (
    AMOUNT_PLACES,
    ONE,
    ZERO,
    AllOf,
    Model,
    Resolution,
    Rule,
    conditions_in,
)
from sqlsq.search.covering import MOST_RULES
from sqlsq.training.holding_back import held_back
from sqlsq.training.values import add_values
from sqlsq.training.workspace import Training

_PLACES = 2
_BOOST_RULES_A_CLASS = 60
_SCORECARD_RULES, _SCORECARD_RULES_A_CLASS = 15, 5
_MOST_POINTS = range(5, 21)
# Whole points may lose this share of what the rules gain.
_ROUNDING_LOSS = 0.005


def boost(training: Training) -> Model:
    classes = len(training.classes) if training.event is None else 1
    most = min(training.settings.max_rules or _BOOST_RULES_A_CLASS * classes, MOST_RULES)
    style = Style(most, rounds=14, evidence=0.25, readability=2e-6, ridge=8, offers=6)
    if classes > 1:
        # Only the likeliest class is read off, and that bears more rules than a risk does.
        style = replace(style, evidence=0.1, ridge=3)
    elif not training.is_number:
        style = replace(style, evidence=1 / 3, ridge=14)
    return _learn(training, style, is_scorecard=False)


def scorecard(training: Training) -> Model:
    classes = len(training.classes) if training.event is None else 1
    usual = max(_SCORECARD_RULES, _SCORECARD_RULES_A_CLASS * classes)
    most = training.settings.max_rules or training.settings.size or usual
    style = Style(
        min(most, MOST_RULES), rounds=6, evidence=0.5, readability=3e-5, ridge=4, offers=4
    )
    return _learn(training, style, is_scorecard=True)


def _learn(training: Training, style: Style, is_scorecard: bool) -> Model:
    if training.is_number:
        return _for_a_number(training, style, is_scorecard)
    searched, judge = (
        held_back(training, HELD_BACK) if is_judged(training) else (training, training)
    )
    if training.event is not None and searched.totals[training.event] in (0, sum(searched.totals)):
        raise too_few_to_judge(training)
    ensemble = Ensemble(searched, style)
    ensemble.grow()
    scale = _scale_of_points(ensemble) if is_scorecard else 10.0**-_PLACES
    step = ONE if is_scorecard else ONE.scaleb(-_PLACES)
    votes = [score.rounded(scale) for score in ensemble.scores]
    rules = [
        Rule(AllOf(body), score.label, {score.label: whole * step})
        for score, own in zip(ensemble.scores, votes, strict=True)
        for body, whole in own.items()
        if body and whole
    ]
    biases = {
        score.label: own[()] * step for score, own in zip(ensemble.scores, votes, strict=True)
    }
    model = training.model([], Resolution.SUMMED_WEIGHTS)
    model = replace(model, scale=scale if is_scorecard else 1.0)
    if is_scorecard:
        rules.sort(key=lambda rule: (rule.label, -rule.weights[rule.label]))
    if training.event is None:
        return _for_classes(training, model, rules, biases)
    bias = biases[training.event] - Decimal(ensemble.loss.tilt / model.scale)
    if is_judged(training):
        bias = _judged_bias(training, judge, rules, step)
    training.finish = replace(
        training.finish,
        ranks=True,
        budget=training.settings.budget,
        keeps_flags=is_judged(training),
        step=step,
    )
    if not is_scorecard and training.only_label is None:
        rules = [*map(_for_the_favoured, rules)]
    default = Rule(AllOf(), training.event, {training.event: round(bias / step) * step})
    return replace(model, rules=(*rules, default))


def _for_a_number(training: Training, style: Style, is_scorecard: bool) -> Model:
    values = add_values(training)
    ensemble = Ensemble(training, style)
    ensemble.grow()
    step = values.step if is_scorecard else max(values.step / 10, ONE.scaleb(-AMOUNT_PLACES))
    wholes = ensemble.scores[0].rounded(float(step) / values.spread, values.centre / float(step))
    rules = [
        Rule(AllOf(body), 0, {0: whole * step})
        for body, whole in wholes.items()
        if whole or not body
    ]
    rules.sort(key=lambda rule: (not rule.is_default, -abs(rule.weights[0])))
    return training.model(rules, Resolution.SUMMED_WEIGHTS)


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
    # A scale of 1 marks a model whose votes are log-odds, and not points.
    return 0.999 if scale == 1 else scale


def _judged_bias(training: Training, judge: Training, rules: list[Rule], step: Decimal) -> Decimal:
    """The event's standing vote that flags just the sums which the held-back rows bear out."""
    terms = (
        f"if({judge.where(conditions_in(r.body))}, {int(r.weights[r.label] / step)}, 0)"
        for r in rules
    )
    sums = f"sum(amount), sum(if(y = {training.event}, amount, 0))"
    query = (
        f"SELECT list_sum([0, {', '.join(terms)}]), {sums} FROM {judge.table} GROUP BY 1 ORDER BY"
        f" 1 DESC"
    )
    bands = [Band(*row) for row in training.session.rows(query, "judge the scores")]
    cut = judged_cut(training, bands)
    highest = sum(max(rule.weights[rule.label], ZERO) for rule in rules)
    least = int(bands[cut - 1].score) * step if cut else highest + step
    # A tie goes to the earlier class.
    return -least + (ZERO if training.event == 0 else step)
