"""The parts of a summary that tell how well a run predicts a number."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from operator import attrgetter
from typing import Any

from sqlsq.applying.explanation import Explanation
from sqlsq.core.presentation import amount, figure, fine_percent
from sqlsq.model.rules import Model, Resolution, Rule
from sqlsq.model.text import body_text, number_text
from sqlsq.render.plots import amount_text
from sqlsq.render.summary import Bars, Listing, Section, Series, words
from sqlsq.runs.classifier.wording.base import Verdict, Wording, part_name, rows_name, seen_as
from sqlsq.runs.classifier.wording.events import calibration
from sqlsq.targets.number import NumberEvaluation


class OfNumber(Wording[NumberEvaluation]):
    def verdict(self, judged: NumberEvaluation) -> Verdict:
        name = rows_name(judged)
        plot = calibration(judged.bands, "Predicted", "Actual mean", amount_text, f"On the {name},")
        return Verdict([number_sentence(judged, name)], number_tiles(judged, name), [plot])

    def rule_series(
        self, counted: NumberEvaluation, tested: NumberEvaluation | None
    ) -> tuple[list[Series], str]:
        return mean_series(counted, tested), "*mean* is that of the target in them"

    def rule_picture(self, train: NumberEvaluation) -> Section:
        return effects_section(self.model, train)

    def totals(self, evaluations: Sequence[NumberEvaluation]) -> list[Section]:
        return [number_totals(evaluations, part_name)]

    def record_of(self, rule: Rule) -> str:
        return f"mean {amount(rule.mean)} in {rule.covered:,} training rows"

    def outcome(self, train: NumberEvaluation, explanation: Explanation) -> Iterator[str]:
        number = explanation.prediction
        yield f"Prediction: {'none' if number is None else number_text(number)}"


def number_sentence(evaluation: NumberEvaluation, rows_name: str) -> str:
    return (
        f"On the {evaluation.rows:,} {rows_name}{seen_as(evaluation)},"
        f" R² is {figure(evaluation.r2, 3)}. A"
        f" prediction is off by"
        f" {amount(evaluation.mae)} on average, and the mean by {amount(evaluation.baseline_mae)}."
    )


def number_tiles(evaluation: NumberEvaluation, rows_name: str) -> list[tuple[str, str]]:
    return [
        (figure(evaluation.r2, 3), f"R² on {evaluation.rows:,} {rows_name}"),
        (
            amount(evaluation.mae),
            f"off on average, against {amount(evaluation.baseline_mae)} for the mean",
        ),
    ]


def mean_series(counted: NumberEvaluation, tested: NumberEvaluation | None) -> list[Series]:
    """A record is a rule's index."""
    text = partial(amount, scale=counted.baseline_mae)
    series = [
        Series("share", lambda at: counted.rules[at].covered / counted.rows, fine_percent, whole=1),
        Series("mean", lambda at: counted.rules[at].mean, text),
    ]
    if tested:
        series.append(Series(tested.part, lambda at: tested.rules[at].mean, text))
    return series


def number_totals(evaluations: Sequence[NumberEvaluation], name: Callable[[Any], str]) -> Section:
    text = partial(amount, scale=evaluations[0].mae or evaluations[0].baseline_mae)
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
        "*MAE* is the mean error, and *RMSE* gives large errors more weight. *R²* is the"
        " share of the"
        " variance that the rules account for."
    )
    return Section("accuracy", "How far off it is", [Listing(series, evaluations)], hint)


def effects_section(model: Model, trained: NumberEvaluation) -> Section:
    """What a rule adds, or how far a segment lies from the mean of all rows."""
    is_list = model.resolution is Resolution.FIRST_MATCH
    multiplies = model.resolution is Resolution.MULTIPLIED_FACTORS
    neutral = trained.mean if is_list else float(multiplies)
    effects = [
        (
            f"{number}. {body_text(rule.body)}",
            float(rule.weights.get(0, 0)) - neutral,
        )
        for number, rule in enumerate(model.rules, start=1)
        if not rule.is_default
    ]
    bars = Bars(
        sorted(effects, key=lambda effect: -effect[1]),
        (lambda gap: f"× {1 + gap:.3g}")
        if multiplies
        else partial(amount, scale=trained.baseline_mae),
    )
    hint = (
        "How far each segment lies from the mean."
        if is_list
        else "What each rule does to the number."
    )
    return Section("effects", "Each rule's effect", [bars], hint, is_narrow=True)
