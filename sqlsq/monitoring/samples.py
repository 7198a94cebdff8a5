"""What is measured, in training and in new rows alike."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from sqlsq.applying.census import STEPS
from sqlsq.store.inputs import Magnitude
from sqlsq.targets.figures import EVERY_UNIT

# Of a column: the shares of missing and of unknown values, and the logarithm of its numbers.
# Of a rule: the share of the rows that it covers, and in those the share of its class, the share
# of the event, or the mean of a number.
# Of the score: its distribution, the flagged share, its mean, and the actual rate or mean.
Measure = Literal[
    "missing", "unknown", "magnitude", "firing", "precision", "rate", "mean", "psi", "flagged"
]
# Rule numbers start at 1.
SCORE = 0
# However few the groups, rows are worth this many independent ones, or nothing could alarm.
_FEWEST_INDEPENDENT = 100


class Gauge(NamedTuple):
    """`subject` is a column's name, a rule's number or SCORE."""

    subject: str | int
    measure: Measure


@dataclass(frozen=True)
class Sample:
    """A mean over some rows. A share has no `variance`, as it follows from the mean."""

    rows: float
    mean: float
    variance: float | None = None
    shares: tuple[float, ...] = ()  # of a distribution's ranges, in the place of a mean


def share_of(hits: float, rows: float) -> Sample | None:
    return Sample(float(rows), float(hits) / float(rows)) if rows else None


def logarithms_of(magnitude: Magnitude) -> Sample | None:
    rows, total, squares = magnitude
    if not rows:
        return None
    return Sample(
        rows, total / rows / STEPS, max(0, squares * rows - total**2) / (rows * STEPS) ** 2
    )


def distribution_of(sizes: Sequence[float]) -> Sample | None:
    whole = sum(sizes)
    return Sample(whole, 0, shares=tuple(size / whole for size in sizes)) if whole else None


def dependence_of(observations: float, evidence: Mapping[str, float]) -> float:
    """How many observations are worth one, if those that belong together all say the same."""
    worth = max(evidence.get(EVERY_UNIT, observations), min(observations, _FEWEST_INDEPENDENT))
    return observations / worth if worth else 1


def as_shown(measure: Measure, sample: Sample, then: Sample | None) -> float:
    """A magnitude is shown as the geometric mean, and a distribution by how far it has moved."""
    if sample.shares and then:
        return stability_index(then, sample)
    return math.exp(sample.mean) if measure == "magnitude" else sample.mean


def stability_index(then: Sample, now: Sample) -> float:
    """The population stability index. An empty range counts as half a row."""
    old, new = ([own or 0.5 / each.rows for own in each.shares] for each in (then, now))
    return sum((b - a) * math.log(b / a) for a, b in zip(old, new, strict=True))
