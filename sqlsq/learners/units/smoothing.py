"""Fits a unit to a smooth stand-in for accuracy: the logistic loss, with a ridge on the weights.

Accuracy is flat between rows, so it cannot tell a wide margin from a narrow one. This can.
Each Newton step is one statement.
"""

import math
from dataclasses import dataclass

from sqlsq.db.statements import constant
from sqlsq.learners.concepts import Concept
from sqlsq.learners.units.algebra import Cholesky, SquareMatrix, dot
from sqlsq.learners.units.features import CLEAR, Unit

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
    gradient: list[float]
    curvature: SquareMatrix


def loss_slots(concept: Concept) -> dict[str, str]:
    return {"grains": constant(_GRAINS / concept.total), "clear": constant(CLEAR)}


def from_grains(concept: Concept, grains: float) -> float:
    return grains * concept.rows / _GRAINS


def smoothed(concept: Concept, start: Unit, objective: SmoothLoss) -> UnitFit:
    fit = _measured(concept, start, objective)
    # Far on the wrong side the loss is straight, and gives Newton nothing to go by.
    if fit.loss > 1.01 * concept.rows * math.log(2):
        fit = _measured(concept, start.scaled(0), objective)
    step = _newton_step(fit)
    for _ in range(_MOST_STATEMENTS):
        if -dot(fit.gradient, step) / 2 < 0.005 + 1e-5 * fit.loss:
            break
        trial = _measured(concept, fit.unit.moved(step), objective)
        if trial.loss < fit.loss:
            fit, step = trial, _newton_step(trial)
            concept.path.append((f"Smoothing with {objective}", fit.unit, fit.errors))
        else:
            step = [change / 4 for change in step]
    return fit


def _measured(concept: Concept, unit: Unit, objective: SmoothLoss) -> UnitFit:
    query = concept.statement(
        "derivatives",
        features=", ".join(feature.sql for feature in unit.features),
        weights=", ".join(map(constant, unit.weights)),
        floor=constant(objective.slips / (1 - 2 * objective.slips)),
        **loss_slots(concept),
    )
    rows = concept.training.session.rows(query, "measure a unit's loss")
    size, grain = len(unit.features), from_grains(concept, 1)
    sums = [[0.0] * (size + 1) for _ in range(size + 1)]
    for i, j, value in rows:
        sums[i][j] = value
    ridges = [objective.ridge * _THRESHOLD_SHARE, *[objective.ridge] * (size - 1)]
    pulls = [own * weight for own, weight in zip(ridges, unit.weights, strict=True)]
    curvature = [[value * grain for value in row[1:]] for row in sums[1:]]
    for at, own in enumerate(ridges):
        curvature[at][at] += own
        for other in range(at):
            curvature[other][at] = curvature[at][other]
    return UnitFit(
        unit,
        objective,
        errors=sums[0][1] / concept.row_weight,
        loss=sums[0][0] * grain + dot(pulls, unit.weights) / 2,
        gradient=[row[0] * grain + pull for row, pull in zip(sums[1:], pulls, strict=True)],
        curvature=curvature,
    )


def _newton_step(fit: UnitFit) -> list[float]:
    """Towards the minimum of the loss's parabola. A bounded weight that reaches 0 stays there."""
    weights, curvature = fit.unit.weights, fit.curvature
    bounded = [feature.is_bounded for feature in fit.unit.features]
    free = [i for i, g in enumerate(fit.gradient) if not bounded[i] or weights[i] > 0 or g < 0]
    step = [0.0] * len(weights)
    while True:
        downhill = [-fit.gradient[i] - dot(curvature[i], step) for i in free]
        way = Cholesky([[curvature[i][j] for j in free] for i in free]).solve(downhill)
        room = {
            i: (weights[i] + step[i]) / -change
            for i, change in zip(free, way, strict=True)
            if bounded[i] and change < 0
        }
        share = min([1.0, *room.values()])
        for i, change in zip(free, way, strict=True):
            step[i] = -weights[i] if room.get(i, 2) <= share else step[i] + share * change
        if share == 1:
            return step
        free = [i for i in free if room.get(i, 2) > share]
