"""A comparison's contestants, by score and by size."""

from collections.abc import Callable
from functools import partial
from statistics import fmean

from sqlsq.core.errors import plural
from sqlsq.core.presentation import Figure, amount, figure, percent, plain_data
from sqlsq.render.plots import (
    Plot,
    Point,
    amount_axis,
    amount_text,
    category_colour,
    share_axis,
    share_text,
    span_axis,
)
from sqlsq.render.summary import Listing, Section, Series, Summary, words
from sqlsq.runs.comparison.standings import Spread, Standings
from sqlsq.store.runs import RunRecord
from sqlsq.targets.classes import OPERATING_POINTS

# Each with its title, its digits and its factor.
_COLUMNS = {
    "caught": ("caught %", 1, 100),
    "auc": ("AUC", 3, 1),
    "r2": ("R²", 3, 1),
    "mae": ("MAE", 2, 1),
    "accuracy": ("accuracy %", 1, 100),
    "balanced_accuracy": ("balanced %", 1, 100),
    "rules": ("rules", 1, 1),
    "conditions": ("conditions", 1, 1),
    "seconds": ("seconds", 2, 1),
}
_SCORES = {
    "caught": "Events caught",
    "auc": "AUC",
    "r2": "R²",
    "accuracy": "Accuracy",
    "mae": "MAE",
}
_MEANINGS = {
    "caught": "the share of the events that are flagged",
    "auc": "the chance that an event gets a higher risk than another row",
    "r2": "the share of the variance that is explained",
    "accuracy": "the share of the rows that are predicted rightly",
    "mae": "how far a prediction is off, on average",
}


def comparison_summary(record: RunRecord, standings: Standings) -> Summary:
    spreads, best, choice = standings.spreads, standings.best, standings.choice
    baseline = fmean(each.baseline for each in standings.results)
    folds, rows = len(standings.folds[best]), plural(record.training_rows, "row")
    score, title = standings.score, _SCORES[standings.score]
    text = _score_text(score)
    measure = title if title.isupper() else title.lower()
    verdict = f"By {measure}, the best is {best}, and each smaller model is clearly worse."
    if choice != best:
        verdict = (
            f"By {measure}, the best is {best}. The smallest that is not clearly worse is {choice}."
        )
    contestants = [
        {"algorithm": own[0].algorithm, "name": name, "parameters": own[0].parameters}
        | spreads[name]
        for name, own in standings.folds.items()
    ]
    listing = _listing(standings, _footnote(record, standings, baseline))
    return Summary(
        headline=[
            f"Run {record.run}: {plural(folds, 'fold')} of {rows} of {record.source},"
            f" for {record.target}. Mean ± standard deviation."
        ],
        title=f"Ways to predict {record.target}, compared",
        lead=f"The {rows} of {record.source} were cut into {folds} parts. Each algorithm was"
        " tested on every part in turn, after learning from the others.",
        opening=[verdict] * (len(spreads) > 1),
        tiles=[
            (text(spreads[best][score].mean), f"{title} with {best}, the best"),
            (
                figure(spreads[choice]["conditions"].mean, 1),
                f"conditions with {choice}, the smallest that is not clearly worse",
            ),
        ],
        sections=[
            Section(
                "plot",
                f"{title} against size",
                [_plot(standings, baseline)],
                f"*{title}* is {_MEANINGS[score]}."
                f" {'Lower' if score == 'mae' else 'Higher'} is better, and further left is quicker"
                " to read. A line shows how much the score varies from part to part (one standard"
                " deviation).",
            ),
            Section(
                "algorithms",
                "The algorithms",
                [listing, *[verdict] * (len(spreads) > 1)],
                "Means over the parts. *Balanced* gives every class the same say, however rare.",
            ),
        ],
        data=plain_data(
            {
                "baseline": baseline,
                "score": score,
                "best": best,
                "choice": choice,
                "summary": contestants,
                "folds": standings.results,
            }
        ),
    )


def _footnote(record: RunRecord, standings: Standings, baseline: float) -> str:
    measures = standings.spreads[standings.best]
    if "mae" in measures:
        return f"Always guessing the mean is off by {amount(baseline)} on average."
    plain = f"Always guessing the majority class is {percent(baseline)} right."
    asked = [record.parameters, *(each.parameters for each in standings.results)]
    if "caught" in measures and not any(each.get(o) for each in asked for o in OPERATING_POINTS):
        return f"Caught is the share of the events in the riskiest tenth. {plain}"
    return plain


def _score_text(score: str) -> Callable[[float], str]:
    return percent if score in ("accuracy", "caught") else partial(figure, digits=3)


def _colour(standings: Standings, name: str) -> str:
    """That of its algorithm."""
    algorithms = list(dict.fromkeys(each.algorithm for each in standings.results))
    return category_colour(algorithms.index(standings.folds[name][0].algorithm))


def _listing(standings: Standings, footnote: str) -> Listing:
    spreads = standings.spreads

    def series(measure: str, title: str, digits: int, factor: int) -> Series:
        def text(each: Spread) -> Figure:
            return Figure(
                f"{each.mean * factor:,.{digits}f} ± {each.deviation * factor:,.{digits}f}"
            )

        return Series(title, lambda name: spreads[name][measure], text, 1 if factor > 1 else None)

    def marked(name: str) -> str:
        marks = [mark for mark in ("best", "choice") if getattr(standings, mark) == name]
        return f"{name} ({', '.join(marks)})" if marks and len(spreads) > 1 else name

    shared = (measure for measure in _COLUMNS if all(measure in each for each in spreads.values()))
    return Listing(
        [words("algorithm", marked), *(series(each, *_COLUMNS[each]) for each in shared)],
        list(spreads),
        footnote=footnote,
        noun="algorithms",
        anchor="algorithm",
        colour=partial(_colour, standings),
    )


def _plot(standings: Standings, baseline: float) -> Plot:
    score, is_swept = standings.score, any(each.parameters for each in standings.results)
    points = [
        Point(
            own["conditions"].mean,
            own[score].mean,
            f"{name}: {_score_text(score)(own[score].mean)},"
            f" {own['conditions'].mean:,.1f} conditions",
            f"algorithm-{at + 1}",
            _colour(standings, name),
            # A sweep's points lie too close for each to have a label.
            label=name if not is_swept or name == standings.choice else "",
            spread=own[score].deviation,
        )
        for at, (name, own) in enumerate(standings.spreads.items())
    ]
    legend = list(dict.fromkeys(each.algorithm for each in standings.results if is_swept))
    x = amount_axis("Conditions in the model", (point.x for point in points))
    if score != "accuracy":
        ends = (point.y + side * point.spread for point in points for side in (-1, 1))
        y = span_axis(_SCORES[score], ends, share_text if score == "caught" else amount_text)
        return Plot(x, y, points, legend=legend)
    y = share_axis("Accuracy", (point.y - point.spread for point in points))
    level = (baseline, "always the commonest class") if baseline >= y.marks[0] else None
    return Plot(x, y, points, level, legend=legend)
