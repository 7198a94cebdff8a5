"""An alarm takes a change that is both significant and large enough to matter."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import replace

from sqlsq.core.statistics import interval
from sqlsq.mining.fisher import two_sided
from sqlsq.monitoring.expecting import Expectation
from sqlsq.monitoring.samples import Gauge, Measure, Sample, as_shown
from sqlsq.store.monitoring import Check

# The chance of any false alarm, shared among all the checks of one call.
LEVEL = 0.01
# A share must change its odds by this factor, and itself by this much.
_LEAST_ODDS = 1.5
_LEAST_SHARE = {"missing": 0.01, "unknown": 0.005, "firing": 0.001}
# A precision or a rate must move by this much, or if it is small by this part of itself.
_LEAST_OUTCOME, _LEAST_PART = 0.05, 1 / 3
# A mean must move by this many standard deviations, and a magnitude also by this factor.
_LEAST_DEVIATIONS, _LEAST_FACTOR = 0.25, 1.25
# The mean of fewer rows is too far from normal to be tested.
_FEWEST_ROWS = 30


def checks_of(
    source: str,
    periods: Mapping[str | None, Mapping[Gauge, Sample]],
    expectations: Mapping[Gauge, Expectation],
    dependence: float = 1,
) -> Iterator[Check]:
    """`dependence` is how many rows it takes to be worth one independent row."""
    level = LEVEL / max(1, sum(map(len, periods.values())))
    for period, samples in periods.items():
        for (subject, measure), now in samples.items():
            expected = expectations.get(Gauge(subject, measure))
            rule = subject if isinstance(subject, int) else None
            yield Check(
                source,
                period,
                f"rule {rule}" if rule else str(subject),
                rule,
                measure,
                as_shown(measure, expected.sample) if expected else None,
                as_shown(measure, now),
                now.rows,
                expected is not None and _is_alarm(measure, expected, now, level, dependence),
            )


def _is_alarm(
    measure: Measure, expected: Expectation, now: Sample, level: float, dependence: float
) -> bool:
    then, now = (replace(each, rows=each.rows / dependence) for each in (expected.sample, now))
    if not then.rows or not now.rows:
        return False
    then = _nearest(then, expected.flattery, now.mean)
    if now.variance is None:
        return _share_matters(measure, then.mean, now.mean) and _p_of_shares(then, now) <= level
    return _mean_matters(measure, then, now) and _p_of_means(then, now) <= level


def _nearest(then: Sample, flattery: float, observed: float) -> Sample:
    """Moved towards what was observed, as far as the search may have misled."""
    if then.variance is None:
        low, high = interval(then.mean * then.rows, then.rows, flattery)
    else:
        reach = flattery * math.sqrt(then.variance / then.rows)
        low, high = then.mean - reach, then.mean + reach
    return replace(then, mean=min(max(observed, low), high))


def _share_matters(measure: Measure, then: float, now: float) -> bool:
    if (measure == "precision" and now > then) or (measure == "unknown" and now < then):
        return False
    low, high = sorted((then, now))
    of_outcome = max(min(_LEAST_OUTCOME, _LEAST_PART * then), _LEAST_SHARE["firing"])
    is_wide = high - low >= _LEAST_SHARE.get(measure, of_outcome)
    return is_wide and high * (1 - low) >= _LEAST_ODDS * low * (1 - high)


def _mean_matters(measure: Measure, then: Sample, now: Sample) -> bool:
    least = _LEAST_DEVIATIONS * math.sqrt(then.variance or 0)
    if measure == "magnitude":
        least = max(least, math.log(_LEAST_FACTOR))
    return abs(now.mean - then.mean) > least and min(then.rows, now.rows) >= _FEWEST_ROWS


def _p_of_shares(then: Sample, now: Sample) -> float:
    rows, earlier_rows = math.ceil(now.rows), math.ceil(then.rows)
    hits, earlier_hits = round(now.mean * rows), round(then.mean * earlier_rows)
    return two_sided(hits, hits + earlier_hits, rows, rows + earlier_rows)


def _p_of_means(then: Sample, now: Sample) -> float:
    """By the wider spread, since a skewed sample that lacks its rare values looks narrow."""
    variance = max(then.variance or 0, now.variance or 0) * (1 / then.rows + 1 / now.rows)
    return math.erfc(abs(now.mean - then.mean) / math.sqrt(2 * variance)) if variance else 0
