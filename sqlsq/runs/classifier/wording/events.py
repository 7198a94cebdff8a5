"""The parts of a summary that tell how well a run finds an event."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from itertools import accumulate
from operator import attrgetter
from typing import Any, cast

from sqlsq.applying.explanation import Explanation
from sqlsq.core.presentation import figure, fine_percent, percent
from sqlsq.core.statistics import share
from sqlsq.model.attributes import spell
from sqlsq.model.points import Scorecard
from sqlsq.model.rules import Model, Resolution, Rule
from sqlsq.model.text import event_text, points_text
from sqlsq.render.plots import Axis, share_text, span_axis
from sqlsq.render.summary import Listing, Phrase, Section, Series, Swings, Words, words
from sqlsq.runs.classifier.curves import Scale, calibration_section, gains_section, riskiest
from sqlsq.runs.classifier.pictures import coverage_plot, tiers_section
from sqlsq.runs.classifier.wording.base import Verdict, on, rows_name, seen_as, tested_series
from sqlsq.runs.classifier.wording.classes import OfClasses, declined
from sqlsq.targets.class_figures import ClassEvaluation
from sqlsq.targets.classes import OPERATING_POINTS
from sqlsq.targets.figures import Evaluation, RuleScore
from sqlsq.targets.gains import RISKIEST_SHARE, Band, Gains

_MOST_TOTALS = 16


class OfEvent(OfClasses):
    def headline(self, judged: ClassEvaluation) -> str:
        if not (gains := judged.gains) or gains.auc is None:
            return super().headline(judged)
        has_point = any(self.record.parameters.get(option) for option in OPERATING_POINTS)
        return event_sentence(judged, gains, has_point, rows_name(judged), event_text(self.model))

    def verdict(self, judged: ClassEvaluation) -> Verdict:
        if not (gains := judged.gains) or gains.auc is None:
            return super().verdict(judged)
        rows, event, own = rows_name(judged), event_text(self.model), judged.flags
        flags = own if own.flagged else riskiest(gains)
        if flags.flagged < 1:
            return super().verdict(judged)
        part, caught = flags.flagged / flags.rows, flags.caught / flags.events
        opening = "The rules flag" if own.flagged else "The rules flag none. The riskiest tenth is"
        scale = Scale("Risk", "Actual rate", share_text, fine_percent)
        return Verdict(
            f"These rules estimate the risk of {event}. Of the {judged.rows:,}"
            f" {rows}{seen_as(judged)}, {own.events:,.0f} have it"
            f" ({fine_percent(own.events / own.rows)}).",
            f"{opening} {flags.flagged:,.0f} of the {rows} ({fine_percent(part)}), and"
            f" {flags.caught:,.0f} of those have {event}. That catches {fine_percent(caught)} of"
            f" the {flags.events:,.0f}, where flagging as many at random would catch"
            f" {part * flags.events:,.0f}.",
            [
                (
                    fine_percent(caught),
                    f"of {event} caught by flagging {fine_percent(part)} of the {rows}",
                ),
                (
                    f"{figure(flags.caught * flags.rows / (flags.events * flags.flagged), 1)}×",
                    f"lift on the {rows}: so many times what flagging at random would catch",
                ),
                (
                    figure(gains.auc, 3),
                    f"AUC on the {rows} ({auc_range(judged)}): 1 ranks them perfectly, and 0.5 by"
                    " chance",
                ),
            ],
            [gains_section(gains, own, rows, event), calibration_section(gains.bands, scale, rows)],
        )

    def doubts(self, tested: ClassEvaluation) -> Iterator[str]:
        if tested.auc_low is None:
            yield f"The {rows_name(tested)} are all of one kind, so they cannot test the risks."
        elif tested.auc_low <= 0.5:
            yield f"On the {rows_name(tested)}, the risks are not clearly better than chance."

    def rule_picture(self, train: ClassEvaluation) -> Section:
        model, base = self.model, train.flags.events / train.flags.rows
        level = base, f"all training rows: {fine_percent(base)}"

        def axis(title: str, shares: Sequence[float]) -> Axis:
            return span_axis(title, [0, base, *shares], share_text)

        if model.resolution is Resolution.FIRST_MATCH:
            name = "risk" if model.has_tiers else "rate"
            shares = [self._stated(score) or 0 for score in train.rules]
            heights = [(own, f"{name} {fine_percent(own)}") for own in shares]
            return tiers_section(model, train, axis(name.capitalize(), shares), heights, level)
        event, rates = event_text(model), [score.rate for score in train.rules]
        plot = coverage_plot(model, rates, f"with {event}", partial(axis, "Rate"), level)
        hint = (
            f"Each dot is a rule. Its *rate* is the share of its training rows that have {event}:"
            " above the dashed line it marks risky rows, and below it safe ones. Choose one to"
            " find it below."
        )
        return Section("plot", "Coverage against rate", [plot], hint)

    def _stated(self, trained: RuleScore) -> float | None:
        """A tier's risk, which is printed in the place of its rate."""
        model = self.model
        if not model.has_tiers or model.event is None:
            return trained.rate
        return model.chance(model.rules[trained.rule - 1], model.event)

    def rule_series(
        self, counted: ClassEvaluation, tested: ClassEvaluation | None
    ) -> tuple[list[Series], str]:
        if not self.model.ranks:
            return super().rule_series(counted, tested)
        meaning = f"*rate* is the share of them that have {event_text(self.model)}"
        if not self.model.has_tiers or self.model.event is None:
            return rate_series(counted, tested), meaning
        running = (
            "Its *risk* is the chance of that for a new row. *Rows so far* and *caught so far* are"
            " what flagging down to that risk would flag and catch"
        )
        return tier_series(self.model, self.model.event, counted, tested), f"{meaning}. {running}"

    def rule_remark(self, at: int) -> str:
        own, *later = map(self.model.flags, self.model.rules[at:])
        if not self.model.has_tiers or own == any(later):
            return ""
        return "flagging ends here" if own else "not flagged"

    def decline(self, then: RuleScore, now: RuleScore) -> str | None:
        if not self.model.ranks:
            return super().decline(then, now)
        return declined(self._stated(then), now.events or 0, now.observations or 0)

    def after_the_rules(
        self, train: ClassEvaluation, tested: ClassEvaluation | None
    ) -> list[Section]:
        return [points_section(self.model, train, tested)] if Scorecard.of(self.model) else []

    def totals(
        self, evaluations: Sequence[ClassEvaluation], name: Callable[[Evaluation], str]
    ) -> list[Section]:
        own = [event_totals(evaluations, name)] if evaluations[0].gains else []
        return [*own, *super().totals(evaluations, name)]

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


def tier_series(
    model: Model, event: int, counted: ClassEvaluation, tested: ClassEvaluation | None
) -> list[Series]:
    """They add up from the riskiest tier, which starting rules may put anywhere. A record is a
    rule's index.
    """
    scores, flags = counted.rules, counted.flags
    places = [(not model.flags(r), -model.chance(r, event)) for r in model.rules]
    order = sorted(range(len(scores)), key=places.__getitem__)
    flagged = list(accumulate(scores[at].observations or 0 for at in order))
    caught = list(accumulate(scores[at].events or 0 for at in order))

    def so_far(title: str, page_title: str, sums: Sequence[float], whole: float) -> Series:
        return Series(
            title,
            lambda at: share(sums[order.index(at)], whole),
            percent,
            counted_on=on(counted),
            page_title=page_title,
        )

    return [
        # In training, the rate is the risk.
        *rate_series(None if counted.part == "train" else counted, None),
        so_far("flagged", "rows so far", flagged, flags.rows),
        so_far("caught", "caught so far", caught, flags.events),
        *rate_series(None, tested),
    ]


def rate_series(counted: ClassEvaluation | None, tested: ClassEvaluation | None) -> list[Series]:
    def rate(evaluation: Any) -> Callable[[int], float | None]:
        return lambda at: evaluation.rules[at].rate

    own = (
        [Series("rate", rate(counted), fine_percent, 1, counted_on=on(counted))] if counted else []
    )
    return own + tested_series(tested, "rate", rate(tested), fine_percent, whole=1)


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
        "*Caught* is the share of the events that are flagged, and *riskiest tenth* the share that"
        " lies in that tenth of the rows. *AUC* is the chance that an event gets a higher risk"
        " than another row, and *Gini* is twice that, less 1. *KS* is the widest gap between the"
        " shares of the events and of the other rows that lie above some risk."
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

    def text(start: int) -> Words:
        ends = start, start + width - 1
        totals = " to ".join(dict.fromkeys(map(str, ends)))
        risk = "risk " + " to ".join(dict.fromkeys(fine_percent(card.risk(end)) for end in ends))
        return Words([Phrase("", totals), Phrase("", risk, [risk])])

    def sums(bands: Mapping[int, Band], start: int) -> tuple[float, float]:
        own = [bands[total] for total in range(start, start + width) if total in bands]
        return sum(band.total for band in own), sum(band.rows for band in own)

    def figures(bands: Mapping[int, Band], rows: str) -> list[Series]:
        return [
            Series("rows", lambda start: sums(bands, start)[1], counted_on=rows),
            Series("rate", lambda at: share(*sums(bands, at)), fine_percent, 1, counted_on=rows),
        ]

    def is_flagged(start: int) -> bool:
        return (start >= edge) == (card.sign > 0)

    series = [words("score, in points", text)]
    for evaluation in filter(None, (train, tested)):
        series += figures(by_total(evaluation), on(evaluation))
    hint = (
        f"The *risk* is the chance of {event_text(model)} that a score stands for. The *rate* of"
        " the rows with that score should be close to it."
    )
    table = Listing(series, starts, colour=lambda at: "raises" if is_flagged(at) else "lowers")
    return Section(
        "points", "From score to risk", [Swings(("flagged", "not flagged")), table], hint
    )
