"""What one call of `monitor` found."""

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
from sqlsq.store.monitoring import Check

_MOST_LINES = 30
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
            words("the score's", lambda check: measure_title(check.measure)),
            Series("observed", partial(check_figure, self.model, "observed"), Figure),
            Series("expected", partial(check_figure, self.model, "expected"), Figure),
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
                    title, lambda at: check_figure(self.model, name, rules[at].get(measure)), Figure
                )

            return [
                figure_of(measure_title(measure), "observed"),
                figure_of("expected", "expected"),
            ]

        measures = dict.fromkeys(sorted({m for own in rules.values() for m in own}))
        series = [Series("rule", int), *(each for m in measures for each in pair(m))]
        return Listing(series, list(rules)[:_MOST_LINES], footnote=_rest(len(rules), "rules"))

    def __repr__(self) -> str:
        return f"<sqlsq monitoring of {self.run!r}: {plural(len(self.alarms), 'alarm')}>"

    def _repr_html_(self) -> str:
        return summary_html(self.summary())


def by_gauge(checks: Iterable[Check]) -> list[list[Check]]:
    found = defaultdict(list)
    for check in checks:
        found[check.rule or 0, check.subject, check.measure].append(check)
    return [found[key] for key in sorted(found, key=itemgetter(0))]


def _alarm_listing(model: Model, alarms: Sequence[Check]) -> Listing:
    """One line for each thing that alarmed, with its figures in the last period that it did."""

    def periods(own: list[Check]) -> str:
        return f"{own[-1].period}" + f" and {len(own) - 1:,} before" * (len(own) > 1)

    lines = by_gauge(alarms)
    series = [
        words("alarm on", lambda own: own[-1].subject),
        words("measure", lambda own: measure_title(own[-1].measure)),
        Series("expected", lambda own: check_figure(model, "expected", own[-1]), Figure),
        Series("observed", lambda own: check_figure(model, "observed", own[-1]), Figure),
        Series("of rows", lambda own: own[-1].rows),
        *([words("period", periods)] if alarms and alarms[0].period is not None else []),
        words("", lambda own: _rule_of(model, own[-1])),
    ]
    return Listing(series, lines[:_MOST_LINES], footnote=_rest(len(lines), "lines"))


def times_the_size(check: Check) -> str:
    """Of a column whose typical size has changed."""
    factor = check.observed / (check.expected or 1)
    times = float(f"{max(factor, 1 / factor):.2g}")
    return f"about {times:,g} times {'larger' if factor > 1 else 'smaller'}"


def _rest(lines: int, noun: str) -> str:
    more = lines - _MOST_LINES
    return f"sq.monitoring has {more:,} more {noun}." if more > 0 else ""


def measure_title(measure: str) -> str:
    return _TITLES.get(measure, measure)


def _rule_of(model: Model, check: Check) -> str:
    is_there = check.rule is not None and check.rule <= len(model.rules)
    return rule_text(model, model.rules[check.rule - 1]) if check.rule and is_there else ""


def is_amount(model: Model, check: Check) -> bool:
    return check.measure == "magnitude" or (
        model.target.ordered and check.measure in ("mean", "rate")
    )


def check_figure(model: Model, name: str, check: Check | None) -> Figure:
    if check is None:
        return Figure("")
    value = getattr(check, name)
    if check.measure == "psi":
        return figure(value, 3)
    return amount(value) if is_amount(model, check) else fine_percent(value)
