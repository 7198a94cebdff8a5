"""A cross-validation of several algorithms on the same folds."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, replace
from operator import itemgetter
from statistics import fmean, stdev
from typing import Annotated, Any

from sqlsq.columns.options import Roles
from sqlsq.core.errors import SqlsqError, plural
from sqlsq.core.options import Option, parameters_of, picked, refuse_both, takes
from sqlsq.core.presentation import Figure, figure, percent, plain_data
from sqlsq.db.session import Session
from sqlsq.engines.locating import located
from sqlsq.engines.sources import Source
from sqlsq.learners.registry import DEFAULT, LEARNERS, choose_algorithm, honoured, with_defaults
from sqlsq.learners.validation import cross_validate
from sqlsq.render.plots import Plot, Point, amount_axis, category_colour, share_axis
from sqlsq.render.summary import Listing, Section, Series, Summary, words
from sqlsq.rows.options import RowChoice
from sqlsq.runs.base import SHOWN_ROWS, Naming, NewRun, OnSource, Repetition, Run
from sqlsq.runs.labelled import checked_population, population_again
from sqlsq.store.columns import columns_record
from sqlsq.store.comparisons import FoldResult, load_folds, store_folds
from sqlsq.training.options import Settings

_MEASURES = ("accuracy", "balanced_accuracy", "rules", "conditions", "seconds")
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
        """By algorithm: accuracy, balanced_accuracy, rules, conditions and seconds."""
        folds = self.folds

        def spread(algorithm: str, measure: str) -> Spread:
            values = [getattr(fold, measure) for fold in folds if fold.algorithm == algorithm]
            return Spread(fmean(values), stdev(values))

        return {
            algorithm: {measure: spread(algorithm, measure) for measure in _MEASURES}
            for algorithm in dict.fromkeys(fold.algorithm for fold in folds)
        }

    @property
    def baseline(self) -> float:
        """The mean accuracy of always guessing the commonest training class."""
        return fmean(fold.baseline for fold in self.folds)

    def repeat(self, source: Source, engine: Any) -> Repetition:
        parameters, stored = self.record.parameters, self.record.details["settings"]
        contestants = {name: picked(Settings, settings) for name, settings in stored.items()}
        with population_again(self, source, engine) as population:
            folding = parameters["folds"], parameters["fold_column"]
            results, fingerprint = cross_validate(population, contestants, *folding, notes=[])
        return Repetition(fingerprint, _untimed(results) == _untimed(self.folds))

    def next_step(self) -> tuple[str, ...]:
        summary = self.summary
        best = max(summary, key=lambda algorithm: summary[algorithm]["accuracy"].mean)
        return "Learn with the best", "induce", self.record.hinted_source, "--algorithm", best

    def summary_of(self, top: int | None = SHOWN_ROWS) -> Summary:
        record, baseline, results = self.record, self.baseline, self.folds
        contestants = [{"algorithm": name, **spreads} for name, spreads in self.summary.items()]
        folds, rows = len(results) // len(contestants), plural(record.training_rows, "row")
        plot = _plot(contestants, baseline)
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
                (percent(best.y), f"right with {best.label}, the most accurate"),
                (percent(baseline), "right by always guessing the commonest class"),
                (figure(smallest.x, 1), f"conditions with {smallest.label}, the smallest"),
            ],
            sections=[
                Section(
                    "plot",
                    "Accuracy against size",
                    [plot],
                    "Higher is more accurate, and further left is quicker to read. A line shows how"
                    " much the accuracy varies from part to part (one standard deviation).",
                ),
                Section(
                    "algorithms",
                    "The algorithms",
                    [_listing(contestants, baseline)],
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
        population, notes = checked_population(engine, table, options)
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
            "notes": notes,
            "settings": {name: honoured(name, settings) for name, settings in contestants.items()},
        }
        rows = sum(result.rows for result in results) // len(contestants)
        parameters = parameters_of(options) | {"target": target}
        record = new.store(
            ", ".join(contestants), parameters, fingerprint, rows, details, target=target
        )
        return ComparisonRun(session, record)


def _untimed(results: Sequence[FoldResult]) -> list[FoldResult]:
    return [replace(result, seconds=0) for result in results]


def _listing(contestants: list[dict[str, Any]], baseline: float) -> Listing:
    def spread(title: str, measure: str, digits: int, factor: int = 1) -> Series:
        def text(each: Spread) -> Figure:
            return Figure(
                f"{each.mean * factor:,.{digits}f} ± {each.deviation * factor:,.{digits}f}"
            )

        return Series(title, itemgetter(measure), text, whole=1 if factor > 1 else None)

    series = [
        words("algorithm", itemgetter("algorithm")),
        spread("accuracy %", "accuracy", 1, 100),
        spread("balanced %", "balanced_accuracy", 1, 100),
        spread("rules", "rules", 1),
        spread("conditions", "conditions", 1),
        spread("seconds", "seconds", 2),
    ]
    return Listing(
        series,
        contestants,
        footnote=f"Always guessing the majority class is {percent(baseline)} right.",
        noun="algorithms",
        anchor="algorithm",
        colour=lambda each: category_colour(contestants.index(each)),
    )


def _plot(contestants: list[dict[str, Any]], baseline: float) -> Plot:
    points = [
        Point(
            each["conditions"].mean,
            each["accuracy"].mean,
            f"{each['algorithm']}: {percent(each['accuracy'].mean)} right,"
            f" {each['conditions'].mean:,.1f} conditions",
            f"algorithm-{at + 1}",
            category_colour(at),
            label=each["algorithm"],
            spread=each["accuracy"].deviation,
        )
        for at, each in enumerate(contestants)
    ]
    x = amount_axis("Conditions in the model", (point.x for point in points))
    y = share_axis("Accuracy", (point.y - point.spread for point in points))
    level = (baseline, "always the commonest class") if baseline >= y.marks[0] else None
    return Plot(x, y, points, level)
