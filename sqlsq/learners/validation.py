"""Cross-validation: fits each contestant to all folds but one, and tests it on that one."""

import hashlib
import time
from collections.abc import Generator, Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial
from itertools import product, starmap
from typing import Any, NamedTuple

from sqlsq.db.catalog import Table
from sqlsq.db.scratch import Scratch
from sqlsq.db.session import Session
from sqlsq.db.side_by_side import side_by_side
from sqlsq.engines.local import LocalEngine
from sqlsq.learners.contestants import Contestant
from sqlsq.learners.fitting import Fit, fit
from sqlsq.model.attributes import family_of
from sqlsq.model.evaluation import NumberEvaluation
from sqlsq.model.text import model_digest
from sqlsq.rows.population import Population
from sqlsq.store.comparisons import FoldResult
from sqlsq.training.folds import Fold, dealt_folds, folds_by_column
from sqlsq.training.options import OPERATING_POINTS
from sqlsq.training.splitting import surveyed

# In all the copies together on which folds run side by side.
_MOST_COPIED_CELLS = 100_000_000


def cross_validate(
    population: Population,
    contestants: Sequence[Contestant],
    count: int | None,
    fold_column: str | None,
    notes: list[str],
) -> tuple[list[FoldResult], str]:
    """The results on `count` stratified folds or on a column's, and a fingerprint of the folds.

    The folds' notes are added to `notes`.
    """
    session, (population, profile, on_rows) = population.engine.session, surveyed(population)
    notes += on_rows
    fingerprint, results = hashlib.sha256(), []
    with Scratch(session) as scratch:
        if fold_column is None:
            folds = dealt_folds(population, profile, count or 0, scratch.name("folds"))
        else:
            folds = folds_by_column(population, fold_column)
        rounds = list(product(contestants, folds))
        with closing(_outcomes(rounds, profile.rows)) as outcomes:
            for done, (each, fold) in enumerate(rounds):
                session.events.progress(f"{each.name}, fold {fold.value}", done / len(rounds))
                outcome = next(outcomes)
                results.append(outcome.result)
                fingerprint.update(outcome.fingerprint.encode())
                notes += [note for note in outcome.notes if note not in notes]
    return results, fingerprint.hexdigest()[:16]


class _Outcome(NamedTuple):
    result: FoldResult
    fingerprint: str
    notes: list[str]


def _outcomes(
    rounds: Sequence[tuple[Contestant, Fold]], rows: int
) -> Generator[_Outcome, None, None]:
    """In order, and the same whether the rounds run in turn or side by side."""
    population = rounds[0][1].population
    session, tables = population.engine.session, [population.table]
    tables += [population.original] if population.original else []
    cells = rows * sum(len(table.columns) for table in tables)
    at_once = min(session.threads, len(rounds), _MOST_COPIED_CELLS // cells)
    # A condition of the user's may read anything in their database.
    stands_alone = population.original or population.options.where is None
    is_plain = all(family_of(column.type) for column in population.table.columns)
    if at_once > 1 and session.may_branch and stands_alone and is_plain:
        jobs = [partial(_tested_on_copies, *each) for each in rounds]
        yield from side_by_side(session, tables, jobs, at_once)
    else:
        yield from starmap(_tested, rounds)


def _tested_on_copies(
    contestant: Contestant, fold: Fold, session: Session, tables: list[Table]
) -> _Outcome:
    table, *original = tables
    with Scratch(session) as scratch:
        moved = replace(
            fold.population,
            engine=LocalEngine(scratch),
            table=table,
            original=next(iter(original), None),
        )
        return _tested(contestant, replace(fold, population=moved))


def _tested(contestant: Contestant, fold: Fold) -> _Outcome:
    began, notes = time.perf_counter(), list[str]()
    with fold.population.engine.session.events.collecting(notes):
        fitted = fit(fold.population, contestant.algorithm, contestant.settings)
    result = _result(contestant, fold, fitted, time.perf_counter() - began)
    return _Outcome(result, fitted.fingerprint, notes)


def _result(contestant: Contestant, fold: Fold, fitted: Fit, seconds: float) -> FoldResult:
    model, test = fitted.model, fitted.evaluations[1]
    figures: dict[str, Any]
    if isinstance(test, NumberEvaluation):
        figures = {
            "accuracy": None,
            "balanced_accuracy": None,
            "baseline": test.baseline_mae,
            "r2": test.r2,
            "mae": test.mae,
        }
    else:
        has_point = any(getattr(contestant.settings, option) for option in OPERATING_POINTS)
        caught = test.recall if has_point else test.gains and test.gains.caught()
        figures = {
            name: getattr(test, name) or 0.0
            for name in ("accuracy", "balanced_accuracy", "baseline")
        }
        figures |= {"auc": test.auc, "caught": caught}
    return FoldResult(
        algorithm=contestant.algorithm,
        parameters=contestant.swept,
        fold=fold.number,
        fold_value=fold.value,
        rows=test.rows,
        rules=model.rule_count,
        conditions=model.condition_count,
        seconds=seconds,
        digest=model_digest(model),
        **figures,
    )
