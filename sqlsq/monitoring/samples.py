"""What is measured, in training and in new rows alike."""

import math
from dataclasses import dataclass
from typing import Literal, NamedTuple

from sqlsq.applying.census import STEPS
from sqlsq.store.inputs import Magnitude

# Of a column: the shares of missing and of unknown values, and the logarithm of its numbers.
# Of a rule: the share of the rows that it covers, and in those the share of its class, the share
# of the event, or the mean of a number.
Measure = Literal["missing", "unknown", "magnitude", "firing", "precision", "rate", "mean"]


class Gauge(NamedTuple):
    """`subject` is a column's name or a rule's number."""

    subject: str | int
    measure: Measure


@dataclass(frozen=True)
class Sample:
    """A mean over some rows. A share has no `variance`, as it follows from the mean."""

    rows: float
    mean: float
    variance: float | None = None


def share_of(hits: float, rows: float) -> Sample | None:
    return Sample(float(rows), float(hits) / float(rows)) if rows else None


def logarithms_of(magnitude: Magnitude) -> Sample | None:
    rows, total, squares = magnitude
    if not rows:
        return None
    return Sample(rows, total / rows / STEPS, (squares * rows - total**2) / (rows * STEPS) ** 2)


def as_shown(measure: Measure, sample: Sample) -> float:
    """A magnitude is shown as the geometric mean."""
    return math.exp(sample.mean) if measure == "magnitude" else sample.mean
