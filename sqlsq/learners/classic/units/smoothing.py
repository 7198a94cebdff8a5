"""Fits a unit to a smooth stand-in for accuracy: the logistic loss, with a ridge on the weights.

Accuracy is flat between rows, so it cannot tell a wide margin from a narrow one. This can.
Each Newton step is one statement.
"""

import math
from dataclasses import dataclass

import numpy as np

from sqlsq.db.statements import double
from sqlsq.learners.classic.concepts import Concept
from sqlsq.learners.classic.units.features import CLEAR, Unit
from sqlsq.search.quadratic import Numbers, bounded_minimum

_GRAINS = 2.0**44
_MOST_STATEMENTS = 60
# The threshold is all but free of the ridge.
_THRESHOLD_SHARE = 1e-3


@dataclass(frozen=True)
class SmoothLoss:
    ridge: float
    slips: float = 0.0  # the share of labels taken to be wrong, however far from the threshold

    def __str__(self) -> str:
        slips = f", allowing for {self.slips:.1%} wrong labels" if self.slips else ""
        return f"ridge {self.ridge:g}{slips}"


@dataclass(frozen=True)
class UnitFit:
    """`loss` and its derivatives include the ridge. Like `errors`, it is in observed rows."""

    unit: Unit
    objective: SmoothLoss
    errors: float
    loss: float
    gradient: Numbers
    curvature: Numbers


def loss_slots(concept: Concept) -> dict[str, str]:
    return {"grains": double(_GRAINS / concept.total), "clear": double(CLEAR)}


def from_grains(concept: Concept, grains: float) -> float:
    return grains * concept.rows / _GRAINS


def smoothed(concept: Concept, start: Unit, objective: SmoothLoss) -> UnitFit:
    fit = _measured(concept, start, objective)
    # Far on the wrong side the loss is straight, and gives Newton nothing to go by.
    if fit.loss > 1.01 * concept.rows * math.log(2):
        fit = _measured(concept, start.scaled(0), objective)
    step = _newton_step(fit)
    for _ in range(_MOST_STATEMENTS):
        if -fit.gradient @ step / 2 < 0.005 + 1e-5 * fit.loss:
            break
        trial = _measured(concept, fit.unit.moved(step.tolist()), objective)
        if trial.loss < fit.loss:
            fit, step = trial, _newton_step(trial)
            concept.path.append((f"Smoothing with {objective}", fit.unit, fit.errors))
        else:
            step = step / 4
    return fit


def _measured(concept: Concept, unit: Unit, objective: SmoothLoss) -> UnitFit:
    query = concept.statement(
        "derivatives",
        features=", ".join(feature.sql for feature in unit.features),
        weights=", ".join(map(double, unit.weights)),
        floor=double(objective.slips / (1 - 2 * objective.slips)),
        **loss_slots(concept),
    )
    rows = concept.training.session.rows(query, "measure a unit's loss")
    size, grain = len(unit.features), from_grains(concept, 1)
    sums, weights = np.zeros((size + 1, size + 1)), np.array(unit.weights)
    for i, j, value in rows:
        sums[i, j] = value
    ridges = objective.ridge * np.array([_THRESHOLD_SHARE, *[1] * (size - 1)])
    lower = np.tril(sums[1:, 1:]) * grain
    return UnitFit(
        unit,
        objective,
        errors=float(sums[0, 1]) / concept.row_weight,
        loss=float(sums[0, 0] * grain + ridges @ weights**2 / 2),
        gradient=sums[1:, 0] * grain + ridges * weights,
        curvature=lower + np.tril(lower, -1).T + np.diag(ridges),
    )


def _newton_step(fit: UnitFit) -> Numbers:
    """Towards the minimum of the loss's parabola. A bounded weight that reaches 0 stays there."""
    weights = np.array(fit.unit.weights)
    bounded = np.array([feature.is_bounded for feature in fit.unit.features])
    step: Numbers = bounded_minimum(fit.curvature, fit.gradient, weights, bounded) - weights
    return step
