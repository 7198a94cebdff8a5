"""The folds of a cross-validation, as rows of sq.stored_comparisons."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from typing import Any

from sqlsq.db.session import Session
from sqlsq.store.runs import insert_rows, rows_of_run


@dataclass(frozen=True)
class FoldResult:
    """A row of sq.comparisons."""

    algorithm: str
    fold: int
    fold_value: str
    rows: int
    baseline: float  # the majority's accuracy, or the mean's error
    rules: int
    conditions: int
    seconds: float
    digest: str
    accuracy: float | None = None
    balanced_accuracy: float | None = None
    auc: float | None = None
    # By the flagged rows, or without an operating point by the riskiest tenth.
    caught: float | None = None
    r2: float | None = None
    mae: float | None = None
    parameters: dict[str, Any] = field(default_factory=dict)  # the swept values


def store_folds(session: Session, run: str, results: Sequence[FoldResult]) -> None:
    rows = (
        vars(result) | {"position": at, "parameters": json.dumps(result.parameters)}
        for at, result in enumerate(results)
    )
    insert_rows(session, "stored_comparisons", run, rows)


def load_folds(session: Session, run: str) -> list[FoldResult]:
    rows = rows_of_run(session, "stored_comparisons", run, "position")
    parsed = (row | {"parameters": json.loads(row["parameters"])} for row in rows)
    return [FoldResult(*(row[each.name] for each in fields(FoldResult))) for row in parsed]
