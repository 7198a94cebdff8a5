"""What `monitor` found: now, and in a report over time."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from operator import itemgetter
from typing import Any

from sqlsq.core.errors import plural
from sqlsq.core.presentation import Figure, amount, figure, fine_percent
from sqlsq.model.rules import Model
from sqlsq.model.text import rule_text
from sqlsq.render.notebook import summary_html
from sqlsq.render.summary import Listing, Section, Series, Summary, words
from sqlsq.render.trends import Reading, Trend, Trends
from sqlsq.store.monitoring import Check

_MOST_LINES, _MOST_TRENDS, _MOST_PERIODS = 30, 48, 120
# A page holds no row of a source, and the mean of very few comes close to one.
_FEWEST_IN_A_MEAN = 5
_OF_SCORE = ("psi", "flagged", "mean", "rate")
_TITLES = {"missing": "missing values", "unknown": "unknown values", "firing": "firing rate"}
_TITLES |= {"rate": "actual rate", "magnitude": "typical size"}
_TITLES |= {"psi": "stability index", "flagged": "flagged share"}


@dataclass(frozen=True, repr=False)
class Monitoring:
    """`periods` has the rows of each, under None without `by`. `causes` explain some alarms."""

    run: str
    source: str
    periods: Mapping[str | None, int]
    checks: Sequence[Check]
    causes: Sequence[str]
    model: Model
    judged_against: str  # the part from which precisions, rates and means are expected

    @property
    def alarms(self) -> list[Check]:
        return [check for check in self.checks if check.alarm]

    def to_dict(self) -> dict[str, Any]:
        return {
            "run": self.run,
            "source": self.source,
            "rows": sum(self.periods.values()),
            "alarm": bool(self.alarms),
            "alarms": [*map(vars, self.alarms)],
            "causes": list(self.causes),
            "checks": [*map(vars, self.checks)],
        }

    def summary(self) -> Summary:
        alarms, is_cut = self.alarms, None not in self.periods
        rows = plural(sum(self.periods.values()), "row")
        periods = f" in {plural(len(self.periods), 'period')}" * is_cut
        verdict = plural(len(alarms), "alarm") if alarms else "no alarm"
        labels = "There are no labels, so a rule that has become wrong would not show."
        if any(
            check.measure in ("precision", "rate", "mean") and check.rule for check in self.checks
        ):
            against = "holdout" if self.judged_against == "holdout" else "training rows"
            labels = f"Labels are checked against the {against}."
        return Summary(
            [
                f"Run {self.run} on {rows} of {self.source}{periods}: {verdict} in"
                f" {plural(len(self.checks), 'check')}.",
                labels,
            ],
            [
                Section("alarms", "Alarms", [_alarm_listing(self.model, alarms), *self.causes]),
                Section(
                    "checks",
                    "Checks",
                    [self._by_period()] if is_cut else [self._of_score(), self._by_rule()],
                ),
            ],
            self.to_dict(),
        )

    def _by_period(self) -> Listing:
        alarms = Counter(check.period for check in self.alarms)
        series = [
            words("period", str),
            Series("rows", self.periods.__getitem__),
            Series("alarms", alarms.__getitem__),
        ]
        periods = list(self.periods)
        return Listing(series, periods[-_MOST_LINES:], footnote=_rest(len(periods), "periods"))

    def _of_score(self) -> Listing:
        series = [
            words("the score's", lambda check: _title(check.measure)),
            Series("observed", partial(_figure, self.model, "observed"), Figure),
            Series("expected", partial(_figure, self.model, "expected"), Figure),
        ]
        return Listing(
            series, [c for c in self.checks if c.subject == "score" and c.measure in _OF_SCORE]
        )

    def _by_rule(self) -> Listing:
        rules: dict[int, dict[str, Check]] = defaultdict(dict)
        for check in self.checks:
            if check.rule:
                rules[check.rule][check.measure] = check

        def pair(measure: str) -> list[Series]:
            def figure_of(title: str, name: str) -> Series:
                return Series(
                    title, lambda at: _figure(self.model, name, rules[at].get(measure)), Figure
                )

            return [figure_of(_title(measure), "observed"), figure_of("expected", "expected")]

        measures = dict.fromkeys(sorted({m for own in rules.values() for m in own}))
        series = [Series("rule", int), *(each for m in measures for each in pair(m))]
        return Listing(series, list(rules)[:_MOST_LINES], footnote=_rest(len(rules), "rules"))

    def __repr__(self) -> str:
        return f"<sqlsq monitoring of {self.run!r}: {plural(len(self.alarms), 'alarm')}>"

    def _repr_html_(self) -> str:
        return summary_html(self.summary())


def history_sections(model: Model, checks: Sequence[Check]) -> list[Section]:
    """Every stored check of a run, as small charts with those that alarmed first."""
    checks = [c for c in checks if not _is_amount(model, c) or c.rows >= _FEWEST_IN_A_MEAN]
    if not checks:
        return []
    has_one_source = len({check.source for check in checks}) == 1

    def when(check: Check) -> str:
        source = None if has_one_source and check.period is not None else check.source
        return " ".join(part for part in (source, check.period) if part is not None)

    periods = list(dict.fromkeys(map(when, checks)))[-_MOST_PERIODS:]
    places = {period: at for at, period in enumerate(periods)}
    shown = [check for check in checks if when(check) in places]
    trends = [
        Trend(
            f"{own[0].subject}: {_title(own[0].measure)}",
            _rule_of(model, own[0]),
            own[-1].expected,
            [
                Reading(places[when(c)], c.observed, _figure(model, "observed", c), c.alarm)
                for c in own
            ],
            _figure(model, "expected", own[-1]),
        )
        for own in _by_gauge(shown)
        if any(check.observed or check.alarm for check in own)
    ]
    trends.sort(key=lambda trend: not trend.has_alarm)
    alarms = sum(check.alarm for check in shown)
    hint = (
        f"{plural(alarms, 'alarm')} in {plural(len(periods), 'period')} that monitor has checked."
        " The dashed line is what the run *expected*, and a red dot is an *alarm*: a change that is"
        " both significant and large."
    )
    if len(trends) > _MOST_TRENDS:
        hint += f" These are {_MOST_TRENDS} of {len(trends):,} charts."
    return [Section("monitoring", "Over time", [Trends(periods, trends[:_MOST_TRENDS])], hint)]


def _by_gauge(checks: Iterable[Check]) -> list[list[Check]]:
    found = defaultdict(list)
    for check in checks:
        found[check.rule or 0, check.subject, check.measure].append(check)
    return [found[key] for key in sorted(found, key=itemgetter(0))]


def _alarm_listing(model: Model, alarms: Sequence[Check]) -> Listing:
    """One line for each thing that alarmed, with its figures in the last period that it did."""

    def periods(own: list[Check]) -> str:
        return f"{own[-1].period}" + f" and {len(own) - 1:,} before" * (len(own) > 1)

    lines = _by_gauge(alarms)
    series = [
        words("alarm on", lambda own: own[-1].subject),
        words("measure", lambda own: _title(own[-1].measure)),
        Series("expected", lambda own: _figure(model, "expected", own[-1]), Figure),
        Series("observed", lambda own: _figure(model, "observed", own[-1]), Figure),
        Series("of rows", lambda own: own[-1].rows),
        *([words("period", periods)] if alarms and alarms[0].period is not None else []),
        words("", lambda own: _rule_of(model, own[-1])),
    ]
    return Listing(series, lines[:_MOST_LINES], footnote=_rest(len(lines), "lines"))


def _rest(lines: int, noun: str) -> str:
    more = lines - _MOST_LINES
    return f"sq.monitoring has {more:,} more {noun}." if more > 0 else ""


def _title(measure: str) -> str:
    return _TITLES.get(measure, measure)


def _rule_of(model: Model, check: Check) -> str:
    is_there = check.rule is not None and check.rule <= len(model.rules)
    return rule_text(model, model.rules[check.rule - 1]) if check.rule and is_there else ""


def _is_amount(model: Model, check: Check) -> bool:
    return check.measure == "magnitude" or (
        model.target.ordered and check.measure in ("mean", "rate")
    )


def _figure(model: Model, name: str, check: Check | None) -> Figure:
    if check is None:
        return Figure("")
    value = getattr(check, name)
    if check.measure == "psi":
        return figure(value, 3)
    return amount(value) if _is_amount(model, check) else fine_percent(value)
