"""A cross-validation of several algorithms and settings on the same folds."""

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from statistics import fmean
from typing import Annotated, Any

from sqlsq.columns.options import Roles
from sqlsq.core.options import Option, declared, flags_of, parameters_of, picked, refuse_both, takes
from sqlsq.db.session import Session
from sqlsq.engines.locating import located
from sqlsq.engines.sources import Source
from sqlsq.learners.contestants import (
    ALGORITHM,
    Contestant,
    contestants_of,
    flagged,
    sweep_texts,
    swept_values,
)
from sqlsq.learners.registry import DEFAULT, LEARNERS, honoured
from sqlsq.learners.validation import cross_validate
from sqlsq.model.attributes import NUMBERS
from sqlsq.related.source import linked
from sqlsq.render.summary import Summary
from sqlsq.rows.options import RowChoice
from sqlsq.rows.population import Split
from sqlsq.runs.base import SHOWN_ROWS, Naming, NewRun, OnSource, Repetition, Run
from sqlsq.runs.classifier import Induce
from sqlsq.runs.comparison.standings import Spread, Standings
from sqlsq.runs.comparison.summary import comparison_summary
from sqlsq.runs.labelled import checked_population, population_again
from sqlsq.store.columns import columns_record, stored_columns
from sqlsq.store.comparisons import FoldResult, load_folds, store_folds
from sqlsq.training.options import Settings

_USUAL_FOLDS = 10


@dataclass
class Compare(Naming, Settings, RowChoice, Roles, OnSource):
    algorithms: Annotated[
        Sequence[str] | str,
        Option(f"{', '.join(LEARNERS)}. Default {DEFAULT}.", "NAME", flag="--algorithm"),
    ] = ()
    _: KW_ONLY
    folds: Annotated[int | None, Option(f"Stratified folds; default {_USUAL_FOLDS}.", "N")] = None
    fold_column: Annotated[str | None, Option("Folds of your own.", "COL")] = None

    sweep: Annotated[
        Sequence[str] | Mapping[str, Any] | str,
        Option("Try each of these values, as in size=5,10,20.", "OPTION=V1,V2"),
    ] = ()

    def __post_init__(self) -> None:
        if isinstance(self.sweep, Mapping):
            self.sweep = sweep_texts(self.sweep)
        super().__post_init__()

    def _check(self) -> None:
        super()._check()
        refuse_both(self, "folds", "fold_column")


class ComparisonRun(Run):
    options = Compare

    @property
    def folds(self) -> list[FoldResult]:
        return load_folds(self.session, self.name)

    @property
    def standings(self) -> Standings:
        """Its `best` contestant, and its `choice`: the smallest that is not clearly worse."""
        return Standings(self.folds, bool(self.record.parameters.get("budget")))

    @property
    def summary(self) -> dict[str, dict[str, Spread]]:
        """By contestant, which is an algorithm and its swept flags: the measures that apply.

        They are rules, conditions, seconds, accuracy and balanced_accuracy, for an event also auc
        and caught, and for a number r2 and mae.
        """
        return self.standings.spreads

    @property
    def baseline(self) -> float:
        """The mean accuracy of always guessing the commonest class, or the error of the mean."""
        return fmean(fold.baseline for fold in self.folds)

    @property
    def implied_options(self) -> dict[str, Any]:
        return {"folds": _USUAL_FOLDS}

    def repeat(self, source: Source, engine: Any) -> Repetition:
        parameters, stored = self.record.parameters, self.record.details["settings"]
        contestants = [
            Contestant(own[0].algorithm, own[0].parameters, picked(Settings, stored[name]))
            for name, own in self.standings.folds.items()
        ]
        with population_again(self, source, engine) as population:
            folding = parameters["folds"], parameters["fold_column"]
            results, fingerprint = cross_validate(population, contestants, *folding, notes=[])
        return Repetition(fingerprint, _outcomes(results) == _outcomes(self.folds))

    @property
    def chosen_options(self) -> dict[str, Any]:
        """The keywords with which `induce` learns the choice."""
        standings, target = self.standings, stored_columns(self.record).target
        chosen = standings.folds[standings.choice][0]
        shared = {k: v for k, v in self.given_options.items() if k in declared(Induce)}
        if "force" not in LEARNERS[chosen.algorithm].defaults:
            shared.pop("force", None)
        may_be_guessed = target.family in NUMBERS and not target.ordered
        if may_be_guessed and not all(LEARNERS[e.algorithm].is_modern for e in self.folds):
            # Another contestant may be why the numbers were taken for classes.
            shared["target_kind"] = "class"
        named = {"target": target.name, "algorithm": chosen.algorithm}
        return named | shared | flagged(chosen.parameters)

    def next_step(self) -> tuple[str, ...]:
        flags = flags_of(Induce, self.chosen_options)
        return "Learn the choice", "induce", self.record.hinted_source, *flags

    def to_dict(self) -> dict[str, Any]:
        return super().to_dict() | {"chosen_options": self.chosen_options}

    def summary_of(self, top: int | None = SHOWN_ROWS) -> Summary:
        return comparison_summary(self.record, self.standings)


RUN = ComparisonRun


@takes(Compare)
def compare(session: Session, options: Compare) -> ComparisonRun:
    """Cross-validates the algorithms on the same folds. Each must honour all that is not swept."""
    if options.fold_column is not None:
        options = replace(options, ignore=[*options.ignore, options.fold_column])
    elif options.folds is None:
        options = replace(options, folds=_USUAL_FOLDS)
    sweep = swept_values(options.sweep)
    algorithms = list(dict.fromkeys([*options.algorithms, *sweep.pop(ALGORITHM, [])])) or [DEFAULT]
    asked = contestants_of(algorithms, picked(Settings, options), sweep)
    with (
        session.writing(),
        located(session, options.source, None, options.reading) as (engine, table),
        NewRun(session, "comparison", table, options) as new,
    ):
        population, notes = checked_population(
            engine, linked(engine, table, options, splits=False), options, algorithms
        )
        population = replace(population, split=Split(is_tables=True))
        contestants = [
            replace(each, settings=LEARNERS[each.algorithm].gather(population, each.settings))
            for each in asked
        ]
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
            "settings": {
                each.name: honoured(each.algorithm, each.settings) for each in contestants
            },
        }
        rows = sum(result.rows for result in results) // len(contestants)
        parameters = parameters_of(options) | {"target": target, "algorithms": algorithms}
        record = new.store(
            ", ".join(algorithms),
            parameters,
            fingerprint,
            rows,
            details,
            target=target,
        )
        return ComparisonRun(session, record)


def _outcomes(results: Sequence[FoldResult]) -> list[tuple[Any, ...]]:
    return [(each.algorithm, each.fold, each.rows, each.accuracy, each.digest) for each in results]
