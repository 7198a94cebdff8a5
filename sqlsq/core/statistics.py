"""Intervals and tests on counts."""

import math
from collections.abc import Sequence
from functools import cache

# Standard errors on each side of a 95 % interval.
Z = 1.959963984540054


def share(part: float, whole: float) -> float | None:
    return part / whole if whole else None


def interval(hits: float, rows: float, z: float = Z) -> tuple[float, float]:
    """Wilson's interval for a share: of 95 %, or of `z` standard errors.

    >>> [round(end, 2) for end in interval(8, 10)]
    [0.49, 0.94]
    """
    if not rows:
        return 0.0, 1.0
    reach = z * math.sqrt(max(0, hits * (rows - hits) / rows) + z**2 / 4)
    middle, whole = hits + z**2 / 2, rows + z**2
    return max(0.0, (middle - reach) / whole), min(1.0, (middle + reach) / whole)


def logistic(odds: float) -> float:
    return 1 / (1 + math.exp(-max(odds, -700)))


def information(counts: Sequence[float]) -> float:
    """The entropy of a class distribution, in nats, times its rows."""
    total = sum(counts)
    return -sum(count * math.log(count / total) for count in counts if count > 0)


def information_gain(part: Sequence[float], whole: Sequence[float]) -> float:
    """The nats saved by parting some rows from the rest. Twice that is the G-test's statistic."""
    rest = [max(0, every - own) for every, own in zip(whole, part, strict=True)]
    return information(whole) - information(part) - information(rest)


def likelihood_ratio(counts: Sequence[float], shares: Sequence[float]) -> float:
    """2 Σ f ln(f / e), where e is what the shares lead one to expect."""
    total = sum(counts)
    pairs = zip(counts, shares, strict=True)
    return 2 * sum(count * math.log(count / total / share) for count, share in pairs if count > 0)


@cache
def critical_value(level: float, degrees: int) -> float:
    """What χ² exceeds with this probability."""
    low, high = 0.0, 4000.0
    for _ in range(60):
        middle = (low + high) / 2
        low, high = (middle, high) if _tail(middle, degrees) > level else (low, middle)
    return low


def _tail(statistic: float, degrees: int) -> float:
    """For whole degrees of freedom, the incomplete gamma function is a finite sum."""
    half = statistic / 2
    powers = (degrees / 2 - step for step in range(1, degrees // 2 + 1))
    terms = (math.exp(power * math.log(half) - half - math.lgamma(power + 1)) for power in powers)
    return sum(terms) + (math.erfc(math.sqrt(half)) if degrees % 2 else 0)


def log_odds(risk: float) -> float:
    return math.log(risk / (1 - risk))
