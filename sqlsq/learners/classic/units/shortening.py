"""Drops the features that a smoothed unit can do without."""

from collections.abc import Collection, Mapping
from itertools import compress

import numpy as np

from sqlsq.learners.classic.concepts import Concept
from sqlsq.learners.classic.units.features import Feature, Unit
from sqlsq.learners.classic.units.smoothing import UnitFit, smoothed
from sqlsq.model.conditions import Condition
from sqlsq.search.quadratic import Quadratic

# A number must lower the loss by 1/2, which is one standard error. A condition is one of many that
# its attribute offers, so it must do twice as much. Either must also lower it by this share.
_NUMBER_GAIN, _CONDITION_GAIN, _LEAST_SHARE = 0.5, 1.0, 0.002


def shortened(concept: Concept, fit: UnitFit) -> UnitFit:
    """The loss's parabola proposes what to drop, and a new fit confirms it."""
    prices = {
        feature: max(
            _CONDITION_GAIN if isinstance(feature.subject, Condition) else _NUMBER_GAIN,
            _LEAST_SHARE * fit.loss,
        )
        for feature in fit.unit.features
    }
    limit = concept.training.settings.max_conditions
    needed: set[Feature] = set()
    most, rows = len(fit.unit.features) // 2, [_trace_row(concept, fit, [])]
    while True:
        unit, dropped = _proposal(fit, prices, limit, needed, most)
        if not dropped:
            break
        concept.progress(f"with {fit.unit.terms} terms")
        trial = smoothed(concept, unit, fit.objective)
        is_cheap = trial.loss - fit.loss <= 2 * sum(prices[feature] for feature in dropped)
        if _is_too_long(fit.unit, limit) or (is_cheap and (fit.errors or not trial.errors)):
            fit, most = trial, len(unit.features) // 2
            rows.append(_trace_row(concept, fit, dropped))
        elif len(dropped) > 1:
            most = len(dropped) // 2
        else:
            needed.update(dropped)
    columns = ("terms", "loss", "score", "after dropping")
    concept.trace(f"smoothed units with {fit.objective}", columns, rows)
    return fit


def _is_too_long(unit: Unit, limit: int | None) -> bool:
    """A last number stays, if need be without its term for missing values."""
    subjects = {feature.subject for feature in unit.features[1:]}
    return limit is not None and unit.terms > limit and len(subjects) > 1


def _proposal(
    fit: UnitFit,
    prices: Mapping[Feature, float],
    limit: int | None,
    needed: Collection[Feature],
    most: int,
) -> tuple[Unit, list[Feature]]:
    """Takes the cheapest feature away again and again, while the others make up for it."""
    unit, features = fit.unit, fit.unit.features
    parabola = Quadratic(fit.curvature, fit.curvature @ np.array(unit.weights))
    for at in range(1, len(features)):
        parabola.toggle(at)
    is_forced = _is_too_long(unit, limit)
    dropped: list[Feature] = []
    while len(dropped) < most:
        losses = parabola.worths / 2
        costs = [
            (losses[at] / prices[feature], -at)
            for at, feature in enumerate(features)
            if at and parabola.chosen[at] and feature not in needed
        ]
        if not costs or not (_is_too_long(unit, limit) if is_forced else min(costs)[0] <= 1):
            break
        at = -min(costs)[1]
        dropped.append(features[at])
        parabola.toggle(at)
        kept = tuple(compress(features, parabola.chosen))
        unit = Unit(kept, (0.0,) * len(kept)).moved(parabola.weights[parabola.chosen].tolist())
    return unit, dropped


def _trace_row(concept: Concept, fit: UnitFit, dropped: list[Feature]) -> tuple[object, ...]:
    names = [feature.name for feature in dropped]
    listed = ", ".join(names[:3]) + (f" and {len(names) - 3} more" if names[3:] else "")
    return fit.unit.terms, round(fit.loss, 2), concept.score(fit.errors), listed
