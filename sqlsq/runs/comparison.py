"""A cross-validation of several algorithms on the same folds."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from functools import partial
from operator import itemgetter
from statistics import fmean, stdev
from typing import Annotated, Any

from sqlsq.columns.options import Roles
from sqlsq.core.errors import SqlsqError, plural
from sqlsq.core.options import Option, parameters_of, picked, refuse_both, takes
from sqlsq.core.presentation import Figure, amount, figure, percent, plain_data
from sqlsq.db.session import Session
from sqlsq.engines.locating import located
from sqlsq.engines.sources import Source
from sqlsq.learners.registry import DEFAULT, LEARNERS, choose_algorithm, honoured, with_defaults
from sqlsq.learners.validation import cross_validate
from sqlsq.render.plots import Plot, Point, amount_axis, category_colour, share_axis, span_axis
from sqlsq.render.summary import Listing, Section, Series, Summary, words
from sqlsq.rows.options import RowChoice
from sqlsq.rows.population import Split
from sqlsq.runs.base import SHOWN_ROWS, Naming, NewRun, OnSource, Repetition, Run
from sqlsq.runs.labelled import checked_population, population_again
from sqlsq.store.columns import columns_record
from sqlsq.store.comparisons import FoldResult, load_folds, store_folds
from sqlsq.training.options import OPERATING_POINTS, Settings

# Each with its title, its digits and its factor. A contestant is judged by the first of the _SCORES
# that it has.
_MEASURES = {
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
_SCORES = {"auc": "AUC", "r2": "R²", "accuracy": "Accuracy"}
_USUAL_FOLDS = 10


@dataclass
class Compare(Naming, Settings, RowChoice, Roles, OnSource):
    algorithms: Annotated[
        Sequence[str] | str, Option(f"{', '.join(LEARNERS)}.", "NAME", flag="--algorithm")
    ] = (DEFAULT,)
    _: KW_ONLY
    folds: Annotated[int | None, Option(f"Stratified folds; default {_USUAL_FOLDS}.", "N")] = None
    fold_column: Annotated[str | None, Option("Folds of your own.", "COL")] = None

    def _check(self) -> None:
        super()._check()
        refuse_both(self, "folds", "fold_column")
        if not self.algorithms:
            raise SqlsqError("Name at least one --algorithm.")


@dataclass(frozen=True)
class Spread:
    """Over the folds. `deviation` is the sample standard deviation."""

    mean: float
    deviation: float


class ComparisonRun(Run):
    options = Compare

    @property
    def folds(self) -> list[FoldResult]:
        return load_folds(self.session, self.name)

    @property
    def summary(self) -> dict[str, dict[str, Spread]]:
        """By algorithm: rules, conditions, seconds, and those of the other measures that apply.

        They are accuracy and balanced_accuracy, for an event also auc and caught, and for a number
        r2 and mae.
        """
        folds = self.folds

        def spreads(algorithm: str) -> Iterator[tuple[str, Spread]]:
            for measure in _MEASURES:
                own = (getattr(fold, measure) for fold in folds if fold.algorithm == algorithm)
                if values := [value for value in own if value is not None]:
                    yield measure, Spread(fmean(values), stdev(values) if len(values) > 1 else 0)

        return {
            name: dict(spreads(name)) for name in dict.fromkeys(fold.algorithm for fold in folds)
        }

    @property
    def score(self) -> str:
        """The measure by which contestants are judged."""
        summary = self.summary.values()
        return next((name for name in _SCORES if all(name in each for each in summary)), "mae")

    @property
    def baseline(self) -> float:
        """The mean accuracy of always guessing the commonest training class, or the mean's
        error.
        """
        return fmean(fold.baseline for fold in self.folds)

    def repeat(self, source: Source, engine: Any) -> Repetition:
        parameters, stored = self.record.parameters, self.record.details["settings"]
        contestants = {name: picked(Settings, settings) for name, settings in stored.items()}
        with population_again(self, source, engine) as population:
            folding = parameters["folds"], parameters["fold_column"]
            results, fingerprint = cross_validate(population, contestants, *folding, notes=[])
        return Repetition(fingerprint, _outcomes(results) == _outcomes(self.folds))

    def next_step(self) -> tuple[str, ...]:
        summary, score = self.summary, self.score
        best = max(summary, key=lambda algorithm: summary[algorithm][score].mean)
        return "Learn with the best", "induce", self.record.hinted_source, "--algorithm", best

    def summary_of(self, top: int | None = SHOWN_ROWS) -> Summary:
        record, baseline, results = self.record, self.baseline, self.folds
        contestants = [{"algorithm": name, **spreads} for name, spreads in self.summary.items()]
        folds, rows = len(results) // len(contestants), plural(record.training_rows, "row")
        score = self.score
        plot, text = _plot(contestants, score, baseline), _score_text(score)
        plain = f"Always guessing the majority class is {percent(baseline)} right."
        if "mae" in contestants[0]:
            plain = f"Always guessing the mean is off by {amount(baseline)} on average."
        elif "caught" in contestants[0] and not any(
            record.parameters.get(each) for each in OPERATING_POINTS
        ):
            plain = f"Caught is the share of the events in the riskiest tenth. {plain}"
        best, smallest = max(plot.points, key=lambda p: p.y), min(plot.points, key=lambda p: p.x)
        return Summary(
            headline=[
                f"Run {self.name}: {plural(folds, 'fold')} of {rows} of {record.source},"
                f" for {record.target}. Mean ± standard deviation."
            ],
            title=f"Ways to predict {record.target}, compared",
            lead=f"The {rows} of {record.source} were cut into {folds} parts. Each algorithm was"
            " tested on every part in turn, after learning from the others.",
            tiles=[
                (text(best.y), f"{plot.y.title} with {best.label}, the best"),
                (figure(smallest.x, 1), f"conditions with {smallest.label}, the smallest"),
            ],
            sections=[
                Section(
                    "plot",
                    f"{plot.y.title} against size",
                    [plot],
                    "Higher is better, and further left is quicker to read. A line shows how"
                    " much the score varies from part to part (one standard deviation).",
                ),
                Section(
                    "algorithms",
                    "The algorithms",
                    [_listing(contestants, plain)],
                    "Means over the parts. *Balanced* gives every class the same say,"
                    " however rare.",
                ),
            ],
            data=plain_data({"baseline": baseline, "summary": contestants, "folds": results}),
        )


RUN = ComparisonRun


@takes(Compare)
def compare(session: Session, options: Compare) -> ComparisonRun:
    """Cross-validates the algorithms on the same folds. Each must honour all the options."""
    if options.fold_column is not None:
        options = replace(options, ignore=[*options.ignore, options.fold_column])
    elif options.folds is None:
        options = replace(options, folds=_USUAL_FOLDS)
    given = picked(Settings, options)
    asked = {
        name: with_defaults(choose_algorithm(name, given), given) for name in options.algorithms
    }
    with (
        session.writing(),
        located(session, options.source, None, options.reading) as (engine, table),
        NewRun(session, "comparison", table, options) as new,
    ):
        population, notes = checked_population(engine, table, options, options.algorithms)
        population = replace(population, split=Split(is_tables=True))
        contestants = {name: LEARNERS[name].gather(population, s) for name, s in asked.items()}
        results, fingerprint = cross_validate(
            population, contestants, options.folds, options.fold_column, notes
        )
        for note in notes:
            session.events.note(note)
        store_folds(session, new.draft, results)
        target = population.columns.target.name
        details = {
            "columns": columns_record(population.columns),
            "split": population.split.to_record(),
            "notes": notes,
            "settings": {name: honoured(name, settings) for name, settings in contestants.items()},
        }
        rows = sum(result.rows for result in results) // len(contestants)
        parameters = parameters_of(options) | {"target": target}
        record = new.store(
            ", ".join(contestants), parameters, fingerprint, rows, details, target=target
        )
        return ComparisonRun(session, record)


def _outcomes(results: Sequence[FoldResult]) -> list[tuple[Any, ...]]:
    return [(each.algorithm, each.fold, each.rows, each.accuracy, each.digest) for each in results]


def _score_text(score: str) -> Callable[[float], str]:
    return percent if score == "accuracy" else partial(figure, digits=3)


def _listing(contestants: list[dict[str, Any]], footnote: str) -> Listing:
    def spread(measure: str, title: str, digits: int, factor: int) -> Series:
        def text(each: Spread) -> Figure:
            return Figure(
                f"{each.mean * factor:,.{digits}f} ± {each.deviation * factor:,.{digits}f}"
            )

        return Series(title, itemgetter(measure), text, whole=1 if factor > 1 else None)

    shared = (name for name in _MEASURES if all(name in each for each in contestants))
    series = [
        words("algorithm", itemgetter("algorithm")),
        *(spread(name, *_MEASURES[name]) for name in shared),
    ]
    return Listing(
        series,
        contestants,
        footnote=footnote,
        noun="algorithms",
        anchor="algorithm",
        colour=lambda each: category_colour(contestants.index(each)),
    )


def _plot(contestants: list[dict[str, Any]], score: str, baseline: float) -> Plot:
    points = [
        Point(
            each["conditions"].mean,
            each[score].mean,
            f"{each['algorithm']}: {_score_text(score)(each[score].mean)},"
            f" {each['conditions'].mean:,.1f} conditions",
            f"algorithm-{at + 1}",
            category_colour(at),
            label=each["algorithm"],
            spread=each[score].deviation,
        )
        for at, each in enumerate(contestants)
    ]
    x = amount_axis("Conditions in the model", (point.x for point in points))
    if score != "accuracy":
        ends = (point.y + side * point.spread for point in points for side in (-1, 1))
        return Plot(x, span_axis(_SCORES.get(score, "MAE"), ends), points)
    y = share_axis("Accuracy", (point.y - point.spread for point in points))
    level = (baseline, "always the commonest class") if baseline >= y.marks[0] else None
    return Plot(x, y, points, level)
