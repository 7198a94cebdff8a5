"""The parts of a summary that tell how often a run is right about a class."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from operator import attrgetter, itemgetter
from typing import Any

from sqlsq.applying.explanation import Explanation
from sqlsq.core.errors import listing
from sqlsq.core.presentation import cell_text, figure, fine_percent, percent
from sqlsq.core.statistics import interval
from sqlsq.model.attributes import spell
from sqlsq.model.rules import Rule
from sqlsq.render.plots import share_axis
from sqlsq.render.summary import Listing, Matrix, Section, Series, words
from sqlsq.runs.classifier.pictures import coverage_plot
from sqlsq.runs.classifier.wording.base import (
    Verdict,
    Wording,
    on,
    part_name,
    rows_name,
    seen_as,
    tested_series,
)
from sqlsq.targets.class_figures import ClassEvaluation
from sqlsq.targets.figures import Evaluation, RuleScore

_MOST_NAMED = 6
_MUCH_WORSE = 0.75  # of a rule's precision in training


class OfClasses(Wording[ClassEvaluation]):
    def headline(self, judged: ClassEvaluation) -> str:
        open_share = judged.share_where(lambda _, guess: guess is None)
        wrong = judged.share_where(lambda actual, guess: guess not in (actual, None))
        rest = f", is wrong on {percent(wrong)} and leaves {percent(open_share)} unclassified"
        return (
            f"Of the {judged.rows:,} {rows_name(judged)}{seen_as(judged)},"
            f" it is right on {percent(judged.accuracy)}"
            f" ({_range(judged)}){rest if open_share else ''}. Always guessing"
            f" {judged.majority_class} is right on {percent(judged.baseline)}."
        )

    def verdict(self, judged: ClassEvaluation) -> Verdict:
        model, rows, size = self.model, rows_name(judged), judged.size
        unclassified = (judged.share_where(lambda _, guess: guess is None) or 0) * size
        rest = f", and leave {unclassified:,.0f} unclassified" * bool(unclassified)
        classes = listing(map(spell, model.classes), _MOST_NAMED)
        return Verdict(
            f"These rules predict {model.target.name}, which is one of: {classes}.",
            f"Of the {judged.rows:,} {rows}{seen_as(judged)}, the rules get"
            f" {(judged.accuracy or 0) * size:,.0f} right ({percent(judged.accuracy)}){rest}."
            f" Always guessing {judged.majority_class} would get"
            f" {(judged.baseline or 0) * size:,.0f}.",
            [
                (
                    percent(judged.accuracy),
                    f"right on {judged.rows:,} {rows}; {_range(judged)}, allowing for chance",
                ),
                (
                    percent(judged.baseline),
                    f"of them right by always guessing {judged.majority_class}",
                ),
            ],
            [],
        )

    def doubts(self, tested: ClassEvaluation) -> Iterator[str]:
        if tested.interval(tested.accuracy, tested.size, "accuracy")[0] <= (tested.baseline or 0):
            yield (
                f"On the {rows_name(tested)}, the rules are not clearly better than always"
                f" guessing {tested.majority_class}."
            )

    def rule_series(
        self, counted: ClassEvaluation, tested: ClassEvaluation | None
    ) -> tuple[list[Series], str]:
        def precision(evaluation: Any, name: str = "precision") -> Callable[[int], float | None]:
            return lambda at: getattr(evaluation.rules[at], name)

        rows = on(counted)
        series = [
            Series("correct", lambda at: counted.rules[at].correct, counted_on=rows),
            Series("precision", precision(counted), percent, whole=1, counted_on=rows),
        ]
        if counted.weights:
            weighted = precision(counted, "weighted_precision")
            series.append(Series("weighted", weighted, percent, whole=1, counted_on=rows))
        series += tested_series(tested, "precision", precision(tested), percent, whole=1)
        return series, "*correct* those of them that have its class. *Precision* is their share"

    def decline(self, then: RuleScore, now: RuleScore) -> str | None:
        return declined(then.precision, (now.precision or 0) * now.covered, now.covered)

    def rule_picture(self, train: ClassEvaluation) -> Section:
        precisions = [score.precision for score in train.rules]
        plot = coverage_plot(self.model, precisions, "right", partial(share_axis, "Precision"))
        hint = (
            "Each dot is a rule, and the best are at the top right. Its *precision* is how often it"
            " is right on the training rows that it covers. Choose one to find it below."
        )
        return Section("plot", "Coverage against precision", [plot], hint)

    def totals(
        self, evaluations: Sequence[ClassEvaluation], name: Callable[[Evaluation], str]
    ) -> list[Section]:
        def share_of(title: str, wanted: Callable[[str, str | None], bool]) -> Series:
            return Series(title, lambda line: line[1].share_where(wanted), percent)

        # A name, the figures, and the number of rows behind them.
        lines = [(name(each), each, each.rows) for each in evaluations]
        lines += [
            (f"{name(e)}, weighted", e.weighted, e.rows)
            for e in evaluations
            if e.weighted and e.weights != e.observations
        ]
        series = [
            words("", itemgetter(0)),
            Series("rows", itemgetter(2)),
            share_of("right", lambda actual, guess: guess == actual),
            share_of("wrong", lambda actual, guess: guess not in (actual, None)),
            share_of("unclassified", lambda actual, guess: guess is None),
            Series("balanced", lambda line: line[1].balanced_accuracy, percent),
            Series(
                f"baseline: always {evaluations[0].majority_class}",
                lambda line: line[1].baseline,
                percent,
            ),
        ]
        hint = "*Balanced* gives every class the same say, however rare."
        return [Section("accuracy", "How often it is right", [Listing(series, lines)], hint)]

    def breakdown(self, evaluation: ClassEvaluation) -> list[Section]:
        by_class = [
            words("class", attrgetter("name")),
            *(Series(name, attrgetter(name)) for name in ("rows", "predicted")),
            *(Series(name, attrgetter(name), percent) for name in ("precision", "recall")),
            Series("lift", attrgetter("lift"), partial(figure, digits=2)),
        ]
        guesses = [*evaluation.known_classes, *([None] if evaluation.unclassified else [])]
        actual = [score.name for score in evaluation.classes]
        recalls = {score.name: score.recall for score in evaluation.classes}
        matrix = Matrix(part_name(evaluation), actual, guesses, evaluation.confusion, recalls)
        hint = (
            f"The {rows_name(evaluation)}, by their actual and their predicted"
            f" {self.model.target.name}. *Found* is the share of a class that is predicted rightly."
        )
        if seen_as(evaluation):
            hint += " The cells count rows, and the shares are of what those stand for."
        return [
            Section("classes", "Class by class", [Listing(by_class, evaluation.classes)]),
            Section("confusion", "What is taken for what", [matrix], hint),
        ]

    def record_of(self, rule: Rule) -> str:
        return f"right on {rule.correct:,} of {rule.covered:,} training rows"

    def outcome(self, train: ClassEvaluation, explanation: Explanation) -> Iterator[str]:
        has_thresholds = any(rule.margin is not None for rule in explanation.rules)
        if (
            explanation.votes
            and not self.model.ranks
            and not (has_thresholds and self.model.resolution.one_rule_decides)
        ):
            votes = (f"{name} {weight.normalize():f}" for name, weight in explanation.votes.items())
            yield f"Votes: {', '.join(votes)}"
        if explanation.prediction is None:
            yield f"Verdict: unclassified{', as the vote is tied' if explanation.votes else ''}"
        else:
            verdict = cell_text(explanation.prediction)
            yield f"Verdict: {verdict}, with probability {explanation.probability:.3f}"


def _range(judged: ClassEvaluation) -> str:
    low, high = judged.interval(judged.accuracy, judged.size, "accuracy")
    return f"{low:.0%} to {high:.0%}"


def declined(expected: float | None, hits: float, rows: float) -> str | None:
    if not expected or interval(hits, rows)[1] >= expected or hits >= _MUCH_WORSE * expected * rows:
        return None
    return f"{fine_percent(hits / rows)} against {fine_percent(expected)}"
