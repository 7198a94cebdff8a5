"""The parts of a summary that tell how often a run is right about a class."""

from collections.abc import Sequence
from operator import itemgetter
from typing import Any

from sqlsq.core.errors import plural
from sqlsq.core.presentation import percent
from sqlsq.model.attributes import spell
from sqlsq.model.evaluation import Evaluation, NumberEvaluation, share
from sqlsq.model.rules import Model, Rule
from sqlsq.model.text import rule_text
from sqlsq.render.plots import Plot, Point, amount_axis, category_colour, share_axis
from sqlsq.render.summary import Listing, Matrix, Section, Series, words
from sqlsq.runs.classifier.of_events import event_totals
from sqlsq.runs.classifier.of_numbers import number_totals
from sqlsq.runs.classifier.parts import part_name, rows_name

_LONGEST_TITLE = 160


def precision_plot(model: Model) -> Section:
    def title(number: int, rule: Rule) -> str:
        text = rule_text(model, rule)
        short = text if len(text) <= _LONGEST_TITLE else f"{text[:_LONGEST_TITLE]}…"
        return (
            f"Rule {number}: {plural(rule.covered, 'row')}, {percent(rule.precision)} right."
            f" {short}"
        )

    points = [
        Point(
            rule.covered, rule.precision, title(at, rule), f"rule-{at}", category_colour(rule.label)
        )
        for at, rule in enumerate(model.rules, start=1)
        if rule.precision is not None
    ]
    x = amount_axis("Rows covered", (point.x for point in points))
    y = share_axis("Precision", (point.y for point in points))
    plot = Plot(x, y, points, legend=[*map(spell, model.classes)])
    hint = "Each dot is a rule, and the best are at the top right. Click one to find it above."
    return Section("plot", "Coverage against precision", [plot], hint, is_narrow=True)


def totals(evaluations: Sequence[Any]) -> list[Section]:
    if isinstance(evaluations[0], NumberEvaluation):
        return [number_totals(evaluations, part_name)]

    def share_of(title: str, rows: str) -> Series:
        return Series(title, lambda line: share(getattr(line[1], rows), line[1].rows), percent)

    # A name, the figures, and the number of rows behind them.
    lines = [(part_name(each), each, each.rows) for each in evaluations]
    lines += [(f"{part_name(e)}, weighted", e.weighted, e.rows) for e in evaluations if e.weighted]
    series = [
        words("", itemgetter(0)),
        Series("rows", itemgetter(2)),
        share_of("right", "correct"),
        share_of("wrong", "wrong"),
        share_of("unclassified", "unclassified"),
        Series("balanced", lambda line: line[1].balanced_accuracy, percent),
        Series(
            f"baseline: always {evaluations[0].majority_class}",
            lambda line: line[1].baseline,
            percent,
        ),
    ]
    hint = "*Balanced* gives every class the same say, however rare."
    accuracy = Section("accuracy", "How often it is right", [Listing(series, lines)], hint)
    return [event_totals(evaluations, part_name), accuracy] if evaluations[0].gains else [accuracy]


def confusion_section(evaluation: Evaluation) -> Section:
    guesses = [*evaluation.known_classes, *([None] if evaluation.unclassified else [])]
    actual = [score.name for score in evaluation.classes]
    matrix = Matrix(part_name(evaluation), actual, guesses, evaluation.confusion)
    hint = f"The {rows_name(evaluation)}, by their actual class and their prediction."
    return Section("confusion", "What is taken for what", [matrix], hint)
