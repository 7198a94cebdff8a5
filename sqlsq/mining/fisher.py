"""Fisher's exact test on a 2 × 2 table: `hits` of the `drawn` rows are among the `marked` ones.

One table is tested here. A search's rules may be millions, so `with_p_values` has DuckDB sum the
same series for them.
"""

from bisect import bisect_left
from math import exp, lgamma

from sqlsq.mining.statements import subquery

_NEGLIGIBLE = 1e-17


def with_p_values(tables: str) -> str:
    """`tables` selects hits, marked, drawn, total and tests, for which p_value then stands."""
    return subquery("fisher_tail", tables=f"({tables})")


def point(hits: int, marked: int, drawn: int, total: int) -> float:
    """The probability of exactly this table, which no tail is smaller than."""
    return exp(log_point(hits, marked, drawn, total))


def log_point(hits: int, marked: int, drawn: int, total: int) -> float:
    return (
        _log_choose(marked, hits)
        + _log_choose(total - marked, drawn - hits)
        - _log_choose(total, drawn)
    )


def at_most(hits: int, marked: int, drawn: int, total: int) -> float:
    """The probability of so few hits."""
    fewest = max(0, marked + drawn - total)
    if hits < fewest:
        return 0.0
    if hits * total > marked * drawn:
        return 1 - at_least(hits + 1, marked, drawn, total)
    # Terms shrink away from the mean, so the sum may stop early.
    term = tail = point(hits, marked, drawn, total)
    for k in range(hits, fewest, -1):
        term *= k * (total - marked - drawn + k) / ((marked - k + 1) * (drawn - k + 1))
        tail += term
        if term <= tail * _NEGLIGIBLE:
            break
    return min(1.0, tail)


def at_least(hits: int, marked: int, drawn: int, total: int) -> float:
    return at_most(drawn - hits, total - marked, drawn, total)


def two_sided(hits: int, marked: int, drawn: int, total: int) -> float:
    """Twice the tail on the side of the mean where the hits are."""
    tail = at_least if hits * total > marked * drawn else at_most
    return min(1.0, 2 * tail(hits, marked, drawn, total))


def extremes(p: float, marked: int, drawn: int, total: int) -> tuple[int, int]:
    """The hits up to which, and those from which on, `two_sided` is at most `p`."""

    def is_extreme(hits: int) -> bool:
        # Equal probabilities must tie, however they were rounded.
        return two_sided(hits, marked, drawn, total) <= p * (1 + 1e-6)

    middle = marked * drawn // total
    below = range(middle, max(0, marked + drawn - total) - 1, -1)
    above = range(middle + 1, min(marked, drawn) + 1)
    return (
        middle - bisect_left(below, True, key=is_extreme),
        middle + 1 + bisect_left(above, True, key=is_extreme),
    )


def _log_choose(n: int, k: int) -> float:
    return lgamma(n + 1) - lgamma(k + 1) - lgamma(n - k + 1)
