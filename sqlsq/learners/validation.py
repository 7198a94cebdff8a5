"""Cross-validation: fits each contestant to all folds but one, and tests it on that one."""

import hashlib
import time
from collections.abc import Sequence
from contextlib import closing
from functools import partial
from itertools import product
from typing import NamedTuple

from sqlsq.db.scratch import Scratch
from sqlsq.learners.contestants import Contestant
from sqlsq.learners.fitting import Fit, fit
from sqlsq.model.text import model_digest
from sqlsq.rows.folds import Fold, dealt_folds, folds_by_column
from sqlsq.rows.over_folds import over_folds
from sqlsq.rows.population import Population
from sqlsq.rows.splitting import surveyed
from sqlsq.store.comparisons import FoldResult
from sqlsq.targets.classes import OPERATING_POINTS
from sqlsq.training.preparing import with_copies_known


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
    session, (population, profile, on_rows) = (
        population.engine.session,
        surveyed(with_copies_known(population)),
    )
    notes += on_rows
    fingerprint, results = hashlib.sha256(), []
    with Scratch(session) as scratch:
        if fold_column is None:
            folds = dealt_folds(population, profile, count or 0, scratch.name("folds"))
        else:
            folds = folds_by_column(population, fold_column)
        rounds = list(product(contestants, folds))
        jobs = [(partial(_tested, each), fold) for each, fold in rounds]
        with closing(over_folds(jobs)) as outcomes:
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


def _tested(contestant: Contestant, fold: Fold) -> _Outcome:
    began, notes = time.perf_counter(), list[str]()
    with fold.population.engine.session.events.collecting(notes):
        fitted = fit(fold.population, contestant.algorithm, contestant.settings)
    result = _result(contestant, fold, fitted, time.perf_counter() - began)
    return _Outcome(result, fitted.fingerprint, notes)


def _result(contestant: Contestant, fold: Fold, fitted: Fit, seconds: float) -> FoldResult:
    model, test = fitted.model, fitted.evaluations[1]
    has_point = any(getattr(contestant.settings, option) for option in OPERATING_POINTS)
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
        **test.fold_figures(has_point),
    )
