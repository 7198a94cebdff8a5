"""All that `monitor` has found for a run, in a report: a log of the alarms, and charts."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import Any

from sqlsq.core.errors import listing, plural
from sqlsq.model.rules import Model, Resolution, parts_of
from sqlsq.model.text import body_text, event_text
from sqlsq.monitoring.observing import NO_PERIOD
from sqlsq.render.summary import Section
from sqlsq.render.trends import Alarm, Log, Reading, Trend, Trends
from sqlsq.runs.classifier.monitoring_summary import (
    by_gauge,
    check_figure,
    is_amount,
    measure_title,
    times_the_size,
)
from sqlsq.store.monitoring import Check

_MOST_QUIET_CHARTS = 48
# A page holds no row of a source, and the mean of very few comes close to one.
_FEWEST_IN_A_MEAN = 5
_NUMBER = re.compile(r"-?\d+(\.\d+)?(e[-+]?\d+)?")
_MONTH_IN_A_NAME = re.compile(r"\d{4}[-_]\d\d([-_]\d\d)?")
_OF_A_COLUMN = ("missing", "unknown", "magnitude")


@dataclass(frozen=True)
class History:
    model: Model
    stored: Sequence[tuple[Check, datetime]]

    @cached_property
    def _periods(self) -> dict[str, list[Check]]:
        """By their names, in order of time."""
        found, made = defaultdict(list), {}
        for check, moment in self.stored:
            if not is_amount(self.model, check) or check.rows >= _FEWEST_IN_A_MEAN:
                found[check.source, check.period].append(check)
                made[check.source] = moment
        sources = Counter(period for _, period in found)

        def name(source: str, period: str | None) -> str:
            if period is None:
                return f"{source}, checked {made[source]:%Y-%m-%d}"
            return period if sources[period] == 1 else f"{period}, in {source}"

        return {name(*key): found[key] for key in sorted(found, key=lambda key: _time_of(*key))}

    @cached_property
    def _alarms(self) -> dict[str, list[Check]]:
        """Those on columns come first, as they may explain the others."""
        alarms = {
            period: sorted((check for check in checks if check.alarm), key=_depth)
            for period, checks in self._periods.items()
        }
        return {period: own for period, own in alarms.items() if own}

    def all_clear(self) -> Iterator[str]:
        if self._periods and not self._alarms:
            checked, latest = plural(len(self._periods), "period"), [*self._periods][-1]
            yield f"Monitoring has raised no alarm in {checked} of new rows, up to {latest}."

    def warnings(self) -> Iterator[str]:
        if not self._alarms:
            return
        (*_, latest), (*_, last) = self._periods, self._alarms
        alarms = plural(sum(map(len, self._alarms.values())), "alarm")
        since = "" if last == latest else f" There has been none since, up to {latest}."
        yield (
            f"Monitoring has raised {alarms}, in {len(self._alarms):,} of"
            f" {plural(len(self._periods), 'period')} of new rows. The latest is of {last}:"
            f" {self._finding(self._alarms[last][0])}{since}"
        )

    def log_sections(self) -> list[Section]:
        entries = [
            (period, [Alarm(self._finding(check), self._cause(check, own)) for check in own])
            for period, own in reversed(self._alarms.items())
        ]
        hint = (
            "The latest first. An *alarm* is a change in new rows that is large, and too clear to"
            " be chance. What is *expected* comes from the training rows, and for how a rule turns"
            " out from the held-out rows, if there are enough."
        )
        return [Section("alarms", "Alarms", [Log(entries)], hint)] if entries else []

    def chart_sections(self) -> list[Section]:
        periods = self._periods
        places = {(own[0].source, own[0].period): at for at, own in enumerate(periods.values())}

        def reading(check: Check) -> Reading:
            text = check_figure(self.model, "observed", check)
            return Reading(places[check.source, check.period], check.observed, text, check.alarm)

        shown, quiet = list[Trend](), list[Trend]()
        gauges = by_gauge(check for checks in periods.values() for check in checks)
        for own in sorted(gauges, key=lambda own: _depth(own[0])):
            if any(check.observed or check.alarm for check in own):
                last = own[-1]
                trend = Trend(
                    f"{last.subject}: {measure_title(last.measure)}",
                    self._conditions(last),
                    last.expected,
                    [*map(reading, own)],
                    check_figure(self.model, "expected", last),
                )
                (shown if trend.has_alarm or _is_of_the_score(last) else quiet).append(trend)
        shown.sort(key=lambda trend: not trend.has_alarm)
        hint = (
            f"New rows, in {plural(len(periods), 'period')}. The dashed line is what was expected,"
            " and a red dot is an alarm. The *score* is a row's risk or prediction, and its"
            " *stability index* is 0 while scores are spread as in training. A rule's *firing"
            " rate* is the share of the rows that it covers."
        )
        if len(quiet) > _MOST_QUIET_CHARTS:
            hint += f" {len(quiet) - _MOST_QUIET_CHARTS:,} charts without an alarm are left out."
        charts = Trends([*periods], shown, quiet[:_MOST_QUIET_CHARTS])
        return [Section("monitoring", "Over time", [charts], hint)] if periods else []

    def _finding(self, check: Check) -> str:
        model, name, rows = self.model, check.subject, plural(round(check.rows), "row")
        seen, expected = (check_figure(model, each, check) for each in ("observed", "expected"))
        outcome, score = event_text(model), "prediction" if model.target.ordered else "risk"
        if check.measure == "psi":
            return f"The scores of {rows} are spread unlike in training: stability index {seen}."
        findings = {
            "missing": f"{name} is missing in {seen} of {rows}",
            "unknown": f"{name} has a value unknown from training in {seen} of {rows}",
            "magnitude": f"{name} is typically {seen} in {rows}",
            "flagged": f"{seen} of {rows} are flagged",
            "mean": f"The mean {score} of {rows} is {seen}",
            "rate": f"The mean {outcome} of {rows} is {seen}"
            if model.target.ordered
            else f"{seen} of {rows} have {outcome}",
        }
        if check.rule:
            findings = {
                "firing": f"Rule {check.rule} covers {seen} of {rows}",
                "precision": f"Rule {check.rule} is right on {seen} of its {rows}",
                "rate": f"Under rule {check.rule}, {seen} of {rows} have {outcome}",
                "mean": f"Under rule {check.rule}, the mean {outcome} of {rows} is {seen}",
            }
        against = "" if check.expected is None else f", where {expected} was expected"
        return f"{findings[check.measure]}{against}."

    def _cause(self, check: Check, of_its_period: Sequence[Check]) -> str:
        has_risen = check.observed > (check.expected or 0)
        if check.measure == "missing":
            how = "Has it been renamed, or is it no longer filled in?"
            return how if has_risen else "Are its gaps now filled in with something?"
        if check.measure == "unknown":
            return "Is there a new value, or a new spelling of an old one?"
        if check.measure == "magnitude":
            return f"That is {times_the_size(check)}. Has its unit changed?"
        odd = dict.fromkeys(each.subject for each in of_its_period if each.measure in _OF_A_COLUMN)
        tested = self._columns_behind(check)
        if changed := [name for name in odd if name in tested]:
            cause = f"The likely cause is the change in {listing(changed)}."
        elif check.measure in ("rate", "precision") or (check.rule and check.measure == "mean"):
            cause = "These rows turn out otherwise than before, so the rules may need refitting."
        else:
            cause = "The mix of rows has changed."
        conditions = self._conditions(check)
        return f"The rule tests {conditions}. {cause}" if conditions else cause

    def _columns_behind(self, check: Check) -> set[str]:
        """In a list, the earlier rules decide which rows reach one."""
        is_list, number = self.model.resolution is Resolution.FIRST_MATCH, check.rule
        rules = self.model.rules[number - 1 if number and not is_list else 0 : number]
        target = {self.model.target.name}
        if check.measure == "rate" and not number:
            return target
        tested = {part.attribute.name for rule in rules for part in parts_of(rule.body)}
        return tested | (target if number and check.measure != "firing" else set())

    def _conditions(self, check: Check) -> str:
        rules = self.model.rules[check.rule - 1 : check.rule] if check.rule else ()
        return "".join(body_text(rule.body) for rule in rules if not rule.is_default)


def _time_of(source: str, period: str | None) -> tuple[int, Any]:
    """Sources that tell no time come last, and keep the order of their first checks."""
    if period is None:
        named = _MONTH_IN_A_NAME.search(source)
        return (2, named[0].replace("_", "-")) if named else (3, "")
    if period == NO_PERIOD:
        return 0, ""
    return (1, float(period)) if _NUMBER.fullmatch(period) else (2, period)


def _is_of_the_score(check: Check) -> bool:
    return not check.rule and check.measure not in _OF_A_COLUMN


def _depth(check: Check) -> int:
    return 2 if check.rule else int(_is_of_the_score(check))
