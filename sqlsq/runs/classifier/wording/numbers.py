"""The parts of a summary that tell how well a run predicts a number."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from operator import attrgetter
from typing import Any

from sqlsq.applying.explanation import Explanation
from sqlsq.core.presentation import amount, figure, fine_percent
from sqlsq.model.rules import Rule
from sqlsq.model.text import effect_of, number_text
from sqlsq.render.plots import amount_text, span_axis
from sqlsq.render.summary import Listing, Section, Series, words
from sqlsq.runs.classifier.curves import Scale, calibration_section
from sqlsq.runs.classifier.pictures import tiers_section
from sqlsq.runs.classifier.wording.base import (
    Verdict,
    Wording,
    on,
    rows_name,
    seen_as,
    tested_series,
)
from sqlsq.targets.figures import Evaluation
from sqlsq.targets.number import NumberEvaluation


class OfNumber(Wording[NumberEvaluation]):
    def headline(self, judged: NumberEvaluation) -> str:
        return (
            f"On the {judged.rows:,} {rows_name(judged)}{seen_as(judged)}, R² is"
            f" {figure(judged.r2, 3)}. A prediction is off by {amount(judged.mae)} on average, and"
            f" the mean by {amount(judged.baseline_mae)}."
        )

    def verdict(self, judged: NumberEvaluation) -> Verdict:
        rows, name, text = rows_name(judged), self.model.target.name, _error_text(judged)
        scale = Scale("Predicted", "Actual mean", amount_text, amount)
        return Verdict(
            f"These rules predict {name}. In the {judged.rows:,} {rows}{seen_as(judged)}, its mean"
            f" is {amount(judged.mean, judged.baseline_mae)}.",
            f"On the {rows}, a prediction is off by {text(judged.mae)} on average. Always guessing"
            f" the mean of the training rows would be off by {text(judged.baseline_mae)}.",
            [
                (
                    text(judged.mae),
                    f"off on average on the {rows}",
                ),
                (
                    figure(judged.r2, 3),
                    f"R² on the {rows}: the share of the variance that is explained, 1 at best",
                ),
            ],
            [calibration_section(judged.bands, scale, rows)],
        )

    def doubts(self, tested: NumberEvaluation) -> Iterator[str]:
        if tested.rmse >= tested.baseline_rmse:
            yield f"On the {rows_name(tested)}, the rules do no better than guessing the mean."

    def rule_series(
        self, counted: NumberEvaluation, tested: NumberEvaluation | None
    ) -> tuple[list[Series], str]:
        return mean_series(counted, tested), f"*mean* is their mean {self.model.target.name}"

    def rule_picture(self, train: NumberEvaluation) -> Section:
        model = self.model
        numbers = [float(effect_of(model, rule)) for rule in model.rules]
        heights = [(each, f"{model.target.name} = {number_text(each)}") for each in numbers]
        y = span_axis("Prediction", [0, train.mean, *numbers])
        level = train.mean, f"all training rows: {amount(train.mean, train.baseline_mae)}"
        return tiers_section(model, train, y, heights, level)

    def totals(
        self, evaluations: Sequence[NumberEvaluation], name: Callable[[Evaluation], str]
    ) -> list[Section]:
        return [number_totals(evaluations, name)]

    def record_of(self, rule: Rule) -> str:
        return f"mean {amount(rule.mean)} in {rule.covered:,} training rows"

    def outcome(self, train: NumberEvaluation, explanation: Explanation) -> Iterator[str]:
        number = explanation.prediction
        yield f"Prediction: {'none' if number is None else number_text(number)}"


def _error_text(evaluation: NumberEvaluation) -> Callable[[float], str]:
    return partial(amount, scale=evaluation.mae or evaluation.baseline_mae)


def mean_series(counted: NumberEvaluation, tested: NumberEvaluation | None) -> list[Series]:
    """A record is a rule's index."""
    text, scores, rows = partial(amount, scale=counted.baseline_mae), counted.rules, on(counted)
    return [
        Series(
            "share", lambda at: scores[at].size / counted.size, fine_percent, 1, counted_on=rows
        ),
        Series("mean", lambda at: scores[at].mean, text, counted_on=rows),
        *tested_series(tested, "mean", lambda at: tested and tested.rules[at].mean, text),
    ]


def number_totals(evaluations: Sequence[NumberEvaluation], name: Callable[[Any], str]) -> Section:
    text = _error_text(evaluations[0])
    series = [
        words("", name),
        Series("rows", attrgetter("rows")),
        Series("R²", attrgetter("r2"), partial(figure, digits=3)),
        Series("MAE", attrgetter("mae"), text),
        Series("RMSE", attrgetter("rmse"), text),
        Series("baseline: the mean's MAE", attrgetter("baseline_mae"), text),
        Series("its RMSE", attrgetter("baseline_rmse"), text),
    ]
    hint = (
        "*MAE* is how far a prediction is off on average, and *RMSE* gives large errors more"
        " weight. The *baseline* always guesses the mean of the training rows."
    )
    return Section("accuracy", "How far off it is", [Listing(series, evaluations)], hint)
