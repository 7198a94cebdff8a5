"""An alarm takes a change that is both significant and large enough to matter."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import replace
from operator import add

from sqlsq.core.statistics import critical_value, information_gain, interval
from sqlsq.mining.fisher import two_sided
from sqlsq.monitoring.expecting import Expectation
from sqlsq.monitoring.observing import Period
from sqlsq.monitoring.samples import SCORE, Gauge, Sample, as_shown, stability_index
from sqlsq.store.monitoring import Check

# The chance of any false alarm, shared among all the checks of one call.
LEVEL = 0.01
# A share must change its odds by this factor, and itself by this much.
_LEAST_ODDS = 1.5
_LEAST_SHARE = {"missing": 0.01, "unknown": 0.005, "firing": 0.001}
# The score is watched more closely than any one rule. Its index has its usual limit.
_LEAST_ODDS_OF_THE_SCORE, _LEAST_INDEX = 1.25, 0.1
# A precision or a rate must move by this much, or if it is small by this part of itself.
_LEAST_OUTCOME, _LEAST_PART = 0.05, 1 / 3
# A mean must move by this many standard deviations, and a magnitude also by this factor.
_LEAST_DEVIATIONS, _LEAST_FACTOR = 0.25, 1.25
# The mean of fewer rows is too far from normal to be tested.
_FEWEST_ROWS = 30


def checks_of(
    source: str, periods: Mapping[str | None, Period], expectations: Mapping[Gauge, Expectation]
) -> Iterator[Check]:
    level = LEVEL / max(1, sum(len(period.samples) for period in periods.values()))
    for name, period in periods.items():
        for gauge, now in period.samples.items():
            (subject, measure), expected = gauge, expectations.get(gauge)
            rule, then = (
                subject if isinstance(subject, int) else None,
                expected.sample if expected else None,
            )
            yield Check(
                source,
                name,
                "score" if rule == SCORE else f"rule {rule}" if rule else str(subject),
                rule or None,
                measure,
                as_shown(measure, then, then) if then else None,
                as_shown(measure, now, then),
                now.rows,
                expected is not None and _is_alarm(gauge, expected, now, level, period.dependence),
            )


def _is_alarm(
    gauge: Gauge, expected: Expectation, now: Sample, level: float, dependence: float
) -> bool:
    then = replace(expected.sample, rows=expected.sample.rows / expected.dependence)
    now = replace(now, rows=now.rows / dependence)
    if not then.rows or not now.rows:
        return False
    if now.shares:
        return _has_shifted(then, now, expected.flattery, level)
    then = _nearest(then, expected.flattery, now.mean)
    if now.variance is None:
        return _share_matters(gauge, then.mean, now.mean) and _p_of_shares(then, now) <= level
    return _mean_matters(gauge, then, now) and _p_of_means(then, now) <= level


def _has_shifted(then: Sample, now: Sample, flattery: float, level: float) -> bool:
    """By the G-test. Between two samples of one distribution, the index is χ² × `by_chance`."""
    old, new = ([own * each.rows for own in each.shares] for each in (then, now))
    statistic, degrees = 2 * information_gain(new, [*map(add, old, new)]), len(new) - 1
    by_chance, luck = 1 / then.rows + 1 / now.rows, flattery**2 * now.rows / (now.rows + then.rows)
    is_large = stability_index(then, now) - degrees * by_chance > _LEAST_INDEX
    return (
        is_large and now.rows >= _FEWEST_ROWS and statistic - luck > critical_value(level, degrees)
    )


def _nearest(then: Sample, flattery: float, observed: float) -> Sample:
    """Moved towards what was observed, as far as the search may have misled."""
    if then.variance is None:
        low, high = interval(then.mean * then.rows, then.rows, flattery)
    else:
        reach = flattery * math.sqrt(then.variance / then.rows)
        low, high = then.mean - reach, then.mean + reach
    return replace(then, mean=min(max(observed, low), high))


def _share_matters(gauge: Gauge, then: float, now: float) -> bool:
    measure, is_of_score = gauge.measure, gauge.subject == SCORE
    if (measure == "precision" and now > then) or (measure == "unknown" and now < then):
        return False
    low, high = sorted((then, now))
    of_outcome = max(min(_LEAST_OUTCOME, _LEAST_PART * then), _LEAST_SHARE["firing"])
    is_wide = is_of_score or high - low >= _LEAST_SHARE.get(measure, of_outcome)
    odds = _LEAST_ODDS_OF_THE_SCORE if is_of_score else _LEAST_ODDS
    return is_wide and high * (1 - low) >= odds * low * (1 - high)


def _mean_matters(gauge: Gauge, then: Sample, now: Sample) -> bool:
    least = _LEAST_DEVIATIONS * math.sqrt(then.variance or 0)
    if gauge.measure == "magnitude":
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
