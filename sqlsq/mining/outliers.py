"""Finds the few rows that moved a metric by themselves, as one huge order does.

They are too few for a segment, and the search for segments cuts their values back.
"""

import math
from fractions import Fraction
from typing import Any, NamedTuple

from sqlsq.mining.clock import Clock
from sqlsq.mining.metric import Metric, Part, contributions
from sqlsq.mining.segments import CUT_BACK, FEWEST_ROWS
from sqlsq.mining.statements import sql

_CLEARLY = 3  # standard errors of the change
_LEAST_SHARE_OF_THE_CHANGE = 0.25


class _Row(NamedTuple):
    is_recent: bool
    value: Any
    distance: float  # from the median
    nearer: float  # the sum of the squared distances of the rows after it


def find_outliers(clock: Clock, metric: Metric, whole: Part) -> dict[str, Any] | None:
    """How many there are, and the metric without them. A run quotes no row."""
    rows = _far_rows(clock, metric, whole) if metric.column else []
    counts, sums = list(whole.rows), list(whole.sums)
    for row in rows:
        counts[row.is_recent] -= 1
        sums[row.is_recent] -= Fraction(row.value)
    if not rows or not all(counts):
        return None
    others = Part((counts[0], counts[1]), (sums[0], sums[1]))
    [total], [rest] = (contributions(clock, metric, [part]) for part in (whole, others))
    own = total["contribution"] - rest["contribution"]
    if abs(own) < _LEAST_SHARE_OF_THE_CHANGE * abs(total["contribution"]):
        return None
    return {
        "rows": len(rows),
        "contribution": own,
        "recent_rows": sum(row.is_recent for row in rows),
        "without": {name: rest[name] for name in ("baseline", "recent", "contribution")},
    }


def _far_rows(clock: Clock, metric: Metric, whole: Part) -> list[_Row]:
    """Up to the last that alone moves the metric clearly more than chance moves all nearer ones."""
    periods, total = clock.periods, sum(whole.rows)
    select = sql(
        "far_rows",
        rows=periods.rows,
        cell=metric.cell,
        is_recent=periods.is_recent,
        limit=min(max(FEWEST_ROWS - 1, int(CUT_BACK * total)), total // FEWEST_ROWS),
    )
    rows = [_Row(*row) for row in periods.work.session.rows(select, "look for huge values")]
    sparseness = sum(1 / n for n in whole.rows)
    while rows:
        error = math.sqrt(max(rows[-1].nearer, 0) / (total - len(rows)) * sparseness)
        if rows[-1].distance / whole.rows[rows[-1].is_recent] > _CLEARLY * error:
            break
        rows.pop()
    return rows
