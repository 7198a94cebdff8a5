"""Cross-validation: fits each algorithm to all folds but one, and tests it on that one."""

import hashlib
import time
from collections.abc import Mapping
from itertools import product

from sqlsq.db.scratch import Scratch
from sqlsq.learners.fitting import Fit, fit
from sqlsq.model.text import model_digest
from sqlsq.rows.population import Population
from sqlsq.store.comparisons import FoldResult
from sqlsq.training.folds import Fold, folds_by_column, stratified_folds
from sqlsq.training.options import Settings
from sqlsq.training.profile import check_learnable, profile_of


def cross_validate(
    population: Population,
    contestants: Mapping[str, Settings],
    count: int | None,
    fold_column: str | None,
    notes: list[str],
) -> tuple[list[FoldResult], str]:
    """The results on `count` stratified folds or on a column's, and a fingerprint of the folds.

    The folds' notes are added to `notes`.
    """
    session, profile = population.engine.session, profile_of(population)
    check_learnable(population, profile)
    fingerprint, results = hashlib.sha256(), []
    with Scratch(session) as scratch:
        if fold_column is None:
            folds = stratified_folds(population, profile, count or 0, scratch.name("folds"))
        else:
            folds = folds_by_column(population, fold_column)
        rounds = list(product(contestants, folds))
        for done, (algorithm, fold) in enumerate(rounds):
            session.events.progress(f"{algorithm}, fold {fold.value}", done / len(rounds))
            began = time.perf_counter()
            with session.events.collecting(notes):
                fitted = fit(fold.population, algorithm, contestants[algorithm])
            results.append(_result(algorithm, fold, fitted, time.perf_counter() - began))
            fingerprint.update(fitted.fingerprint.encode())
    return results, fingerprint.hexdigest()[:16]


def _result(algorithm: str, fold: Fold, fitted: Fit, seconds: float) -> FoldResult:
    model, test = fitted.model, fitted.evaluations[1]
    return FoldResult(
        algorithm=algorithm,
        fold=fold.number,
        fold_value=fold.value,
        rows=test.rows,
        accuracy=test.accuracy or 0.0,
        balanced_accuracy=test.balanced_accuracy or 0.0,
        baseline=test.baseline or 0.0,
        rules=model.rule_count,
        conditions=model.condition_count,
        seconds=seconds,
        digest=model_digest(model),
    )
