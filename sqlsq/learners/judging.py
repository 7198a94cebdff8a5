"""Judges where flagging should end, on rows that did not choose the rules."""

import math
from collections.abc import Sequence
from itertools import accumulate

from sqlsq.core.errors import SqlsqError
from sqlsq.core.presentation import fine_percent
from sqlsq.model.gains import Band
from sqlsq.training.workspace import Training

HELD_BACK = 0.3
# The held-back rows must reach the least precision with this many standard errors to spare.
_CAUTION = 1


def is_judged(training: Training) -> bool:
    return bool(training.settings.min_precision or training.settings.cost)


def too_few_to_judge(training: Training) -> SqlsqError:
    return SqlsqError(
        f"Too few rows have {training.class_text(training.event or 0)}, or lack it, to judge an"
        " operating point on some of them. Use --budget."
    )


def judged_cut(training: Training, bands: Sequence[Band]) -> int:
    """How many of the held-back rows' bands to flag, riskiest first."""
    settings = training.settings
    rows = [0.0, *accumulate(band.rows for band in bands)]
    events = [0.0, *accumulate(band.total for band in bands)]
    cuts = range(len(rows))
    if settings.cost:
        cost = settings.cost
        return max(cuts, key=lambda cut: (cost * events[cut] - (rows[cut] - events[cut]), -cut))
    reached = {
        cut: _sure_precision(training, events[cut], rows[cut]) for cut in cuts if events[cut]
    }
    if enough := [cut for cut, precision in reached.items() if precision >= settings.min_precision]:
        return max(enough, key=lambda cut: (events[cut], -cut))
    best = max(reached, key=reached.__getitem__, default=None)
    reachable = "No rule finds the event on them."
    if best is not None and best < len(bands):
        reachable = (
            f"The most that holds there is {fine_percent(reached[best])}, flagging"
            f" {rows[best] / rows[-1]:.1%} of the rows and catching"
            f" {events[best] / events[-1]:.0%}."
        )
    training.note(
        f"--min-precision {100 * settings.min_precision:g}% is not reached on held-back training"
        f" rows, so nothing is flagged. {reachable}"
    )
    return 0


def precise_share(training: Training, bands: Sequence[Band]) -> float:
    """The largest share of the rows that is precise enough, if bands could be flagged in part."""
    wanted, rows, events = training.settings.min_precision, 0.0, 0.0
    whole = sum(band.rows for band in bands)
    for band in bands:
        if band.rows and events + band.total < wanted * (rows + band.rows):
            return (
                float(rows + (events - wanted * rows) / (wanted - band.total / band.rows)) / whole
            )
        rows, events = rows + band.rows, events + band.total
    return 1.0


def _sure_precision(training: Training, events: float, rows: float) -> float:
    event = training.event or 0
    unit = training.units[event] / training.class_weights[event]
    precision, observed = events / rows, rows / unit
    smoothed = (precision * observed + 1) / (observed + 2)
    return (
        precision - _CAUTION * math.sqrt(smoothed * (1 - smoothed) / observed)
        if precision < 1 or observed < 10
        else 1.0
    )
