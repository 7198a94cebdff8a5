"""The parts of a summary that tell how often a run is right about a class."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from operator import attrgetter, itemgetter

from sqlsq.applying.explanation import Explanation
from sqlsq.core.errors import plural
from sqlsq.core.presentation import cell_text, figure, fine_percent, percent
from sqlsq.core.statistics import interval
from sqlsq.model.attributes import spell
from sqlsq.model.rules import Rule
from sqlsq.model.text import rule_text
from sqlsq.render.plots import Plot, Point, amount_axis, category_colour, share_axis
from sqlsq.render.summary import Listing, Matrix, Section, Series, words
from sqlsq.runs.classifier.wording.base import Verdict, Wording, part_name, rows_name, seen_as
from sqlsq.targets.class_figures import ClassEvaluation
from sqlsq.targets.figures import RuleScore

_LONGEST_TITLE = 160
_MUCH_WORSE = 0.75  # of a rule's precision in training


class OfClasses(Wording[ClassEvaluation]):
    def verdict(self, judged: ClassEvaluation) -> Verdict:
        (low, high), rows = (
            judged.interval(judged.accuracy, judged.size, "accuracy"),
            rows_name(judged),
        )
        tiles: list[tuple[str, str]] = [
            (
                percent(judged.accuracy),
                f"right on {judged.rows:,} {rows} ({low:.0%} to {high:.0%})",
            ),
            (percent(judged.baseline), f"right by always guessing {judged.majority_class}"),
        ]
        open_share = judged.share_where(lambda _, guess: guess is None)
        wrong = judged.share_where(lambda actual, guess: guess not in (actual, None))
        rest = f", is wrong on {percent(wrong)} and leaves {percent(open_share)} unclassified"
        sentence = (
            f"Of the {judged.rows:,} {rows}{seen_as(judged)},"
            f" it is right on {percent(judged.accuracy)}"
            f" ({low:.0%} to {high:.0%}){rest if open_share else ''}. Always guessing"
            f" {judged.majority_class} is right on {percent(judged.baseline)}."
        )
        return Verdict([sentence], tiles, [])

    def rule_series(
        self, counted: ClassEvaluation, tested: ClassEvaluation | None
    ) -> tuple[list[Series], str]:
        series = [
            Series("correct", lambda at: counted.rules[at].correct),
            Series("precision", lambda at: counted.rules[at].precision, percent, whole=1),
        ]
        if counted.weights:
            series.append(
                Series(
                    "weighted", lambda at: counted.rules[at].weighted_precision, percent, whole=1
                )
            )
        if tested:
            series.append(
                Series(tested.part, lambda at: tested.rules[at].precision, percent, whole=1)
            )
        return series, "*precision* is the share of them that have its class"

    def decline(self, then: RuleScore, now: RuleScore) -> str | None:
        return declined(then.precision, (now.precision or 0) * now.covered, now.covered)

    def rule_picture(self, train: ClassEvaluation) -> Section:
        model = self.model

        def title(number: int, rule: Rule) -> str:
            text = rule_text(model, rule)
            short = text if len(text) <= _LONGEST_TITLE else f"{text[:_LONGEST_TITLE]}…"
            return (
                f"Rule {number}: {plural(rule.covered, 'row')}, {percent(rule.precision)} right."
                f" {short}"
            )

        points = [
            Point(
                rule.covered,
                rule.precision,
                title(at, rule),
                f"rule-{at}",
                category_colour(rule.label),
            )
            for at, rule in enumerate(model.rules, start=1)
            if rule.precision is not None
        ]
        x = amount_axis("Rows covered", (point.x for point in points))
        y = share_axis("Precision", (point.y for point in points))
        plot = Plot(x, y, points, legend=[*map(spell, model.classes)])
        hint = "Each dot is a rule, and the best are at the top right. Click one to find it above."
        return Section("plot", "Coverage against precision", [plot], hint, is_narrow=True)

    def totals(self, evaluations: Sequence[ClassEvaluation]) -> list[Section]:
        def share_of(title: str, wanted: Callable[[str, str | None], bool]) -> Series:
            return Series(title, lambda line: line[1].share_where(wanted), percent)

        # A name, the figures, and the number of rows behind them.
        lines = [(part_name(each), each, each.rows) for each in evaluations]
        lines += [
            (f"{part_name(e)}, weighted", e.weighted, e.rows)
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
        matrix = Matrix(part_name(evaluation), actual, guesses, evaluation.confusion)
        hint = f"The {rows_name(evaluation)}, by their actual class and their prediction."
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


def declined(expected: float | None, hits: float, rows: float) -> str | None:
    if not expected or interval(hits, rows)[1] >= expected or hits >= _MUCH_WORSE * expected * rows:
        return None
    return f"{fine_percent(hits / rows)} against {fine_percent(expected)}"
