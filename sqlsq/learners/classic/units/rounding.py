"""Writes a unit in the user's units, with the fewest digits that keep it as good."""

from collections import defaultdict
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import Literal

from sqlsq.db.statements import double
from sqlsq.db.trees import sql_of
from sqlsq.dialects.predicates import WORK
from sqlsq.learners.classic.concepts import Concept, Learned, chance
from sqlsq.learners.classic.units.features import REACH, Feature, Unit, shortest
from sqlsq.learners.classic.units.smoothing import from_grains, loss_slots
from sqlsq.model.attributes import Attribute
from sqlsq.model.conditions import Condition, Operator
from sqlsq.model.rules import Term, WeightedSum
from sqlsq.model.text import number_text

Comparison = Literal[">=", "<="]
# How far a term may move for a typical row, as a share of the largest weight.
_TOLERANCES = (0.1, 0.04, 0.015, 0.005, 1e-3, 1e-4, 1e-6, 1e-9, 0.0)


@dataclass(frozen=True)
class _Trial:
    threshold: float
    errors: float
    loss: float


def rounded(concept: Concept, unit: Unit, operator: Comparison) -> Learned | None:
    """Each rounding is scored as the very SQL that will classify. None if no term is left."""
    [exact] = _trials(concept, unit.sql(), ">=", [0.0])
    most_errors, most_loss = exact.errors + chance(exact.errors), 1.002 * exact.loss + 0.1
    largest = max(map(abs, unit.weights[1:]))
    tried = []
    for tolerance in (share * largest for share in _TOLERANCES):
        body = written(unit, operator, tolerance, concept.training.settings.max_conditions)
        if not body.terms:
            continue
        thresholds = {
            shortest(body.threshold + steps * tolerance / 2, tolerance / fineness)
            for steps in range(-4, 5)
            for fineness in (1, 10)
        }
        trials = _trials(concept, sql_of(WORK.weighted_sum(body)), operator, sorted(thresholds))
        good = [t for t in trials if t.errors <= most_errors and t.loss <= most_loss]
        best = min(good, key=_plainness) if good else min(trials, key=lambda t: (t.errors, t.loss))
        tried.append(Learned(concept, replace(body, threshold=best.threshold), best.errors))
        if good:
            return tried[-1]
    fewest = min((learned.errors for learned in tried), default=0.0)
    return next((each for each in tried if each.errors <= fewest + chance(fewest)), None)


def _plainness(trial: _Trial) -> tuple[int, float]:
    digits = Decimal(number_text(trial.threshold)).normalize().as_tuple().digits
    return max(2, len(digits)), trial.loss


def _trials(
    concept: Concept, total: str, operator: Comparison, thresholds: list[float]
) -> list[_Trial]:
    query = concept.statement(
        "try_thresholds",
        total=total,
        direction=1 if operator == ">=" else -1,
        thresholds=", ".join(map(double, thresholds)),
        **loss_slots(concept),
    )
    return [
        _Trial(threshold, wrong / concept.row_weight, from_grains(concept, loss))
        for threshold, wrong, loss in concept.training.session.rows(query, "check a rounded unit")
    ]


def written(unit: Unit, operator: Comparison, tolerance: float, limit: int | None) -> WeightedSum:
    """The terms are rounded. The threshold is not yet, but it has made up for their rounding."""
    sign = 1 if operator == ">=" else -1
    threshold = sign * unit.weights[0]
    numbers: dict[Attribute, list[tuple[Feature, float]]] = defaultdict(list)
    conditions: dict[Condition, float] = defaultdict(float)
    for feature, weight in zip(unit.features, unit.weights, strict=True):
        if isinstance(feature.subject, Attribute):
            numbers[feature.subject].append((feature, weight))
        elif feature.subject is not None:
            conditions[feature.subject] += sign * weight

    terms = []
    for attribute, weighted in numbers.items():
        feature = weighted[0][0]
        term = _number_term(attribute, weighted, tolerance)
        # Inside, a number adds nothing at its mean, and a missing one counts as the mean.
        x = feature.mean if term.centre is None else (feature.mean - term.centre) ** 2
        threshold += term.weight * x
        if feature.has_missing and (limit is None or unit.terms <= limit):
            conditions[Condition(attribute, Operator.MISSING)] += term.weight * x
        terms.append(term)
    for condition, exact in conditions.items():
        weight = shortest(exact, tolerance)
        if operator == "<=" and weight < 0:
            # A distance is never negative: here it is failing the condition that adds to it.
            terms.append(Term(-weight, condition, centre=1.0))
            threshold -= weight
        else:
            terms.append(Term(weight, condition))
    terms.sort(key=lambda term: term.attribute.position)
    return WeightedSum(tuple(term for term in terms if term.weight), operator, threshold)


def _number_term(
    attribute: Attribute, weighted: list[tuple[Feature, float]], tolerance: float
) -> Term:
    feature, total = weighted[0][0], sum(weight for _, weight in weighted)
    mean, spread = feature.mean, feature.spread
    if not feature.anchor or not total:
        return Term(shortest(total / spread, tolerance / spread), attribute)
    steepness = total / (2 * REACH)
    offset = REACH * sum(each.anchor * weight for each, weight in weighted) / total
    weight = shortest(steepness / spread**2, tolerance / (2 + 2 * abs(offset)) / spread**2)
    centre = shortest(mean + offset * spread, spread * min(1.0, tolerance / (2 * steepness)))
    return Term(weight, attribute, centre)
