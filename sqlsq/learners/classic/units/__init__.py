"""Learns a weighted sum for `iwp` and `sphere`: smooth, shorten, perturb, round."""

import math
from typing import Literal

from sqlsq.learners.classic.concepts import Concept, Learned
from sqlsq.learners.classic.units.features import Unit
from sqlsq.learners.classic.units.perturbation import perturbed
from sqlsq.learners.classic.units.rounding import rounded
from sqlsq.learners.classic.units.shortening import shortened
from sqlsq.learners.classic.units.smoothing import SmoothLoss, UnitFit, smoothed

_USUAL, _SHARP = SmoothLoss(1.0), (SmoothLoss(1e-4), SmoothLoss(1e-8))
_FORGIVING_RIDGE = 0.01
# Many terms can part any few rows. A perfect unit is believed if it has at most this many.
_FEW_TERMS = 10
# A refit cannot choose its terms, so it gains only this share of what a new unit gains by luck.
_LUCK_OF_A_REFIT = 0.6


def learn_unit(concept: Concept, start: Unit, operator: Literal[">=", "<="]) -> Learned | None:
    """None if no attribute tells anything about the class."""
    fit = _smooth_fit(concept, start)
    if not fit.unit.terms:
        return None
    fit = _forgiving_fit(concept, fit)
    unit, errors = perturbed(concept, fit.unit, fit.errors)
    is_kept = _is_clear_gain(fit, errors) or fit.errors > errors == 0
    if errors < fit.errors:
        concept.trace(
            f"perturbation raised the score from {concept.score(fit.errors)}"
            f" to {concept.score(errors)}",
            outcome="keep it" if is_kept else "chance explains that, so keep the smoothed unit",
        )
    # Accuracy does not fix a unit's scale. That of the smoothed one makes margins log-odds.
    scale = fit.unit.length / unit.length if unit.length else 1.0
    return rounded(concept, unit.scaled(scale) if is_kept else fit.unit, operator)


def _smooth_fit(concept: Concept, start: Unit) -> UnitFit:
    """The ridge guards against noise. Where the classes part cleanly it is only in the way."""
    whole = smoothed(concept, start, _USUAL)
    usual = shortened(concept, whole)
    sharp = whole if usual.errors else usual
    for objective in _SHARP:
        before, sharp = sharp, smoothed(concept, sharp.unit, objective)
        if not sharp.errors or sharp.loss > 0.99 * before.loss:
            break
    if sharp.errors and usual.errors - sharp.errors <= _luck(usual.errors, usual.unit):
        return usual
    sharp = shortened(concept, sharp)
    is_short = sharp.unit.terms <= max(_FEW_TERMS, usual.unit.terms + 2)
    gain = usual.errors - sharp.errors
    is_better = (is_short and not sharp.errors) or gain > _luck(usual.errors, sharp.unit)
    concept.trace(f"go on with the unit of {(sharp if is_better else usual).objective}")
    return sharp if is_better else usual


def _forgiving_fit(concept: Concept, fit: UnitFit) -> UnitFit:
    """Wrong labels far from the threshold drag it, unless the loss allows for them."""
    if not fit.errors:
        return fit
    slips = min(fit.errors / concept.rows, 0.5) / 2
    forgiving = smoothed(concept, fit.unit, SmoothLoss(_FORGIVING_RIDGE, slips))
    if not _is_clear_gain(fit, forgiving.errors):
        return fit
    forgiving = shortened(concept, forgiving)
    return forgiving if forgiving.errors < fit.errors else fit


def _is_clear_gain(fit: UnitFit, errors: float) -> bool:
    """Whether other weights for the same terms save more errors than luck would."""
    return fit.errors - errors > _LUCK_OF_A_REFIT * _luck(fit.errors, fit.unit)


def _luck(errors: float, unit: Unit) -> float:
    """About how many of these errors go away when so many weights are fitted to the very rows."""
    return math.sqrt(errors * (unit.terms + 1))
