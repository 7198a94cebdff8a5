"""The parts of a summary that tell how well a run finds an event."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import accumulate
from operator import attrgetter
from typing import Any, cast

from sqlsq.applying.explanation import Explanation
from sqlsq.core.presentation import Figure, figure, fine_percent, percent
from sqlsq.core.statistics import share
from sqlsq.model.attributes import spell
from sqlsq.model.points import Scorecard
from sqlsq.model.rules import Model, Rule
from sqlsq.model.text import event_text, points_text
from sqlsq.render.plots import Format, GainsCurve, Plot, Point, share_text, span_axis
from sqlsq.render.summary import Listing, Section, Series, words
from sqlsq.runs.classifier.wording.base import Verdict, part_name, rows_name, seen_as
from sqlsq.runs.classifier.wording.classes import OfClasses, declined
from sqlsq.targets.class_figures import ClassEvaluation
from sqlsq.targets.classes import OPERATING_POINTS
from sqlsq.targets.figures import RuleScore
from sqlsq.targets.gains import RISKIEST_SHARE, Band, Gains

_MOST_TOTALS = 30
_MOST_POINTS_OF_A_CURVE = 400
_CALIBRATION_BANDS = 10


class OfEvent(OfClasses):
    def verdict(self, judged: ClassEvaluation) -> Verdict:
        if not (gains := judged.gains) or gains.auc is None:
            return super().verdict(judged)
        has_point = any(self.record.parameters.get(option) for option in OPERATING_POINTS)
        about = judged, gains, has_point, rows_name(judged)
        drawings = [gains_section(*about), calibration_section(gains, rows_name(judged))]
        return Verdict(
            [event_sentence(*about, event_text(self.model))], event_tiles(*about), drawings
        )

    def rule_series(
        self, counted: ClassEvaluation, tested: ClassEvaluation | None
    ) -> tuple[list[Series], str]:
        if not self.model.ranks:
            return super().rule_series(counted, tested)
        meaning = f"*rate* is the share of them that have {event_text(self.model)}"
        if not self.model.has_tiers:
            return rate_series(counted, tested), meaning
        running = (
            "*Flagged* and *caught* are the shares of all rows and all events down to a rule's risk"
        )
        return tier_series(self.model, counted, tested), f"{meaning}. {running}"

    def rule_remark(self, at: int) -> str:
        own, *later = map(self.model.flags, self.model.rules[at:])
        if not self.model.has_tiers or own == any(later):
            return ""
        return "flagging ends here" if own else "not flagged"

    def decline(self, then: RuleScore, now: RuleScore) -> str | None:
        if not self.model.ranks:
            return super().decline(then, now)
        return declined(then.rate, now.events or 0, now.observations or 0)

    def after_the_rules(
        self, train: ClassEvaluation, tested: ClassEvaluation | None
    ) -> list[Section]:
        return [points_section(self.model, train, tested)] if Scorecard.of(self.model) else []

    def totals(self, evaluations: Sequence[ClassEvaluation]) -> list[Section]:
        own = [event_totals(evaluations, part_name)] if evaluations[0].gains else []
        return [*own, *super().totals(evaluations)]

    def outcome(self, train: ClassEvaluation, explanation: Explanation) -> Iterator[str]:
        risk, rate = explanation.risk, train.flags.events / train.flags.rows
        if explanation.score is not None:
            is_points = self.model.has_points
            score = explanation.score
            yield f"Score: {points_text(score) if is_points else f'{score:g}'}"
        if risk is not None and rate:
            times = f"{risk / rate:.2g} times the base rate of {fine_percent(rate)}"
            yield f"Risk: {fine_percent(risk)}, {times}"
        if self.model.ranks and explanation.prediction is not None:
            is_flagged = spell(explanation.prediction) == train.event
            verdict = f"flagged as {event_text(self.model)}" if is_flagged else "not flagged"
            yield f"Verdict: {verdict}"
        else:
            yield from super().outcome(train, explanation)

    def record_of(self, rule: Rule) -> str:
        if not self.model.ranks or self.model.event is None:
            return super().record_of(rule)
        rate = share(float(rule.counts.get(self.model.event, 0)), float(sum(rule.counts.values())))
        return f"a rate of {fine_percent(rate)} in {rule.covered:,} training rows"


def event_sentence(
    evaluation: ClassEvaluation, gains: Gains, has_point: bool, rows_name: str, event: str
) -> str:
    flags, rows = evaluation.flags, f"the {evaluation.rows:,} {rows_name}{seen_as(evaluation)}"
    if has_point:
        flagged, caught = flags.flagged / flags.rows, flags.caught
        opening = f"Of {rows}, it flags {fine_percent(flagged)} and catches"
    else:
        flagged, caught = RISKIEST_SHARE, (gains.caught() or 0) * flags.events
        opening = f"Of {rows}, the riskiest tenth holds"
    low, high = evaluation.interval(share(caught, flags.events), flags.events, "events")
    lift = share(caught, flags.events * flagged)
    return (
        f"{opening} {percent(share(caught, flags.events))} ({low:.0%} to {high:.0%}) of the"
        f" {flags.events:,.0f} with {event}: lift {figure(lift, 1)}, AUC {figure(gains.auc, 3)}"
        f" ({auc_range(evaluation)})."
    )


def auc_range(evaluation: ClassEvaluation) -> str:
    return f"{figure(evaluation.auc_low, 3)} to {figure(evaluation.auc_high, 3)}"


def event_tiles(
    evaluation: ClassEvaluation, gains: Gains, has_point: bool, rows_name: str
) -> list[tuple[str, str]]:
    flagged, caught = (
        (evaluation.flagged, evaluation.recall) if has_point else (RISKIEST_SHARE, gains.caught())
    )
    where = f"by flagging {fine_percent(flagged)}" if has_point else "in the riskiest tenth"
    return [
        (
            percent(caught),
            f"of {evaluation.event} caught {where} of {evaluation.rows:,} {rows_name}",
        ),
        (
            f"{figure(share(caught or 0, flagged or 0), 1)}×",
            f"the base rate of {fine_percent(share(gains.events, gains.rows))}",
        ),
        (figure(gains.auc, 3), f"AUC, {auc_range(evaluation)}"),
    ]


def tier_series(
    model: Model, counted: ClassEvaluation, tested: ClassEvaluation | None
) -> list[Series]:
    """They add up from the riskiest tier, which starting rules may put anywhere. A record is a
    rule's index.
    """
    scores, flags = counted.rules, counted.flags
    places = [(not model.flags(r), -model.chance(r, model.event or 0)) for r in model.rules]
    order = sorted(range(len(scores)), key=places.__getitem__)
    flagged = dict(
        zip(order, accumulate(scores[at].observations or 0 for at in order), strict=True)
    )
    caught = dict(zip(order, accumulate(scores[at].events or 0 for at in order), strict=True))
    return [
        # In training, the rate is the risk.
        *rate_series(None if counted.part == "train" else counted, None),
        Series("flagged", lambda at: share(flagged[at], flags.rows), percent),
        Series("caught", lambda at: share(caught[at], flags.events), percent),
        *rate_series(None, tested),
    ]


def rate_series(counted: ClassEvaluation | None, tested: ClassEvaluation | None) -> list[Series]:
    series = []
    if counted:
        series.append(Series("rate", lambda at: counted.rules[at].rate, fine_percent, whole=1))
    if tested:
        series.append(Series(tested.part, lambda at: tested.rules[at].rate, fine_percent, whole=1))
    return series


def event_totals(evaluations: Sequence[ClassEvaluation], name: Callable[[Any], str]) -> Section:
    series = [
        words("", name),
        Series("rows", attrgetter("rows")),
        Series("events", lambda each: each.flags.events),
        Series("flagged", attrgetter("flagged"), fine_percent),
        Series("caught", attrgetter("recall"), percent),
        Series("precision", attrgetter("precision"), percent),
        Series("riskiest tenth", lambda each: each.gains and each.gains.caught(), percent),
        *(
            Series(name, attrgetter(name.lower()), partial(figure, digits=3))
            for name in ("AUC", "Gini", "KS")
        ),
    ]
    hint = (
        "*Flagged* rows are predicted to be the event. *Caught* is the share of the events"
        " among them,"
        " and *precision* the share of them that are events. *AUC* is the chance that an"
        " event gets a"
        " higher risk than another row."
    )
    return Section("events", "How well it finds the event", [Listing(series, evaluations)], hint)


def points_section(model: Model, train: ClassEvaluation, tested: ClassEvaluation | None) -> Section:
    """From a scorecard's total to its risk, with what the rows of each total were."""
    card = cast(Scorecard, Scorecard.of(model))

    def by_total(evaluation: ClassEvaluation) -> dict[int, Band]:
        bands = evaluation.gains.bands if evaluation.gains else ()
        odds = (math.log(band.score / max(1 - band.score, 1e-13)) for band in bands)
        totals = (card.sign * (each - card.log_odds(0)) / model.scale for each in odds)
        return dict(zip(map(round, totals), bands, strict=True))

    trained = by_total(train)
    width = math.ceil((max(trained) - min(trained) + 1) / _MOST_TOTALS)
    # No range straddles the cut-off.
    edge = int(card.cut_off) + (card.flags_a_tie == (card.sign < 0))
    starts = sorted({(n - edge) // width * width + edge for n in trained}, reverse=card.sign > 0)

    def text(start: int, format: Callable[[int], str]) -> Figure:
        return Figure(" to ".join(dict.fromkeys(map(format, (start, start + width - 1)))))

    def sums(bands: Mapping[int, Band], start: int) -> tuple[float, float]:
        own = [bands[total] for total in range(start, start + width) if total in bands]
        return sum(band.total for band in own), sum(band.rows for band in own)

    series = [
        Series("score", int, lambda start: text(start, str)),
        Series(
            "risk", int, lambda start: text(start, lambda total: fine_percent(card.risk(total)))
        ),
        Series("rows", lambda start: sums(trained, start)[1]),
        Series("rate", lambda start: share(*sums(trained, start)), fine_percent, whole=1),
    ]
    if tested:
        held = by_total(tested)
        series.append(Series(f"{tested.part} rows", lambda start: sums(held, start)[1]))
        series.append(
            Series(tested.part, lambda start: share(*sums(held, start)), fine_percent, whole=1)
        )
    return Section("points", "From points to risk", [Listing(series, starts)])


def gains_section(
    evaluation: ClassEvaluation, gains: Gains, has_point: bool, rows_name: str
) -> Section:
    rows, events = accumulate(b.rows for b in gains.bands), accumulate(b.total for b in gains.bands)
    points = {
        # One point for each small step, so that the page stays small.
        math.ceil(flagged / gains.rows * _MOST_POINTS_OF_A_CURVE): (
            round(flagged / gains.rows, 6),
            round(caught / gains.events, 6),
            round(band.score, 6),
        )
        for band, flagged, caught in zip(gains.bands, rows, events, strict=True)
        if flagged
    }
    start = (evaluation.flagged or 0) if has_point else RISKIEST_SHARE
    curve = GainsCurve(list(points.values()), gains.events / gains.rows, start)
    hint = f"On the {rows_name}. Flagging at random would follow the dashed line."
    return Section("gains", "What flagging more would catch", [curve], hint, is_narrow=True)


def calibration_section(gains: Gains, rows_name: str) -> Section:
    return calibration(
        gains.bands, "Risk", "Actual rate", share_text, f"Is the risk right? On the {rows_name},"
    )


def calibration(
    bands: Sequence[Band], predicted: str, actual: str, format: Format, opening: str
) -> Section:
    """Rows of about the same score, in groups. Those of a rare event's few risky rows are
    smaller.
    """
    bands = [band for band in bands if band.rows]
    whole = sum(band.rows for band in bands)
    least = min((band.score for band in bands), default=0)
    excess = sum(band.rows * (band.score - least) for band in bands) or 1
    groups: dict[int, list[Band]] = defaultdict(list)
    so_far = 0.0
    for band in bands:
        share = band.rows * (1 / whole + (band.score - least) / excess) / 2
        groups[int(_CALIBRATION_BANDS * (so_far + share / 2))].append(band)
        so_far += share
    points = []
    for group in groups.values():
        rows = sum(band.rows for band in group)
        x, y = (
            sum(band.score * band.rows for band in group) / rows,
            sum(band.total for band in group) / rows,
        )
        title = f"{rows:,.0f} rows: {format(float(f'{x:.3g}'))} against {format(float(f'{y:.3g}'))}"
        points.append(Point(x, y, title, "", "c0"))
    axis = span_axis(predicted, (value for point in points for value in (point.x, point.y)), format)
    plot = Plot(axis, replace(axis, title=actual), points, has_diagonal=True)
    hint = (
        f"{opening} each dot is rows with about the same prediction. It should lie on the dashed"
        f" line."
    )
    return Section(
        "calibration", f"{predicted} against {actual.lower()}", [plot], hint, is_narrow=True
    )
