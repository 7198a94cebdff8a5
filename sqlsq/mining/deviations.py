"""How many standard deviations a difference is from what chance gives, also for few or skewed
rows.
"""

import math


def of_share(hits: float, total: float, share: float) -> float:
    """By the likelihood ratio, where `share` of the `total` were expected to be hits."""
    cells = ((hits, total * share), (total - hits, total * (1 - share)))
    deviance = 2 * sum(found * math.log(found / expected) for found, expected in cells if found)
    return math.copysign(math.sqrt(max(deviance, 0)), hits - total * share)


def of_two_shares(hits: int, total: int, other_hits: int, other_total: int) -> float:
    share = (hits + other_hits) / (total + other_total)
    own, other = of_share(hits, total, share), of_share(other_hits, other_total, share)
    return math.copysign(math.hypot(own, other), own)


def with_skew(deviations: float, skew: float) -> float:
    """What a sum with a long tail is worth, by Wilson and Hilferty's cube root."""
    size = abs(deviations)
    return 6 / skew * ((1 + skew * size / 2) ** (1 / 3) - 1) if skew > 1e-6 else size


def with_dispersion(deviations: float, dispersion: float, degrees: int) -> float:
    """Where days differ `dispersion` times as much as independent rows would make them.

    That is measured on few days, so Student's t applies, which Wallace's formula makes normal.
    """
    return math.sqrt((degrees - 0.5) * math.log1p(deviations**2 / dispersion / degrees))


def p_value_of(deviations: float) -> float:
    return math.erfc(abs(deviations) / math.sqrt(2))
