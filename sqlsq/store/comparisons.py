"""The folds of a cross-validation, as rows of sq.stored_comparisons."""

from collections.abc import Sequence
from dataclasses import astuple, dataclass

from sqlsq.db.session import Session
from sqlsq.store.runs import insert_rows, rows_of_run

# In the order of the fields of FoldResult.
_COLUMNS = (
    "algorithm",
    "fold",
    "fold_value",
    "rows",
    "accuracy",
    "balanced_accuracy",
    "baseline",
    "rules",
    "conditions",
    "seconds",
    "digest",
    "auc",
    "caught",
    "r2",
    "mae",
)


@dataclass(frozen=True)
class FoldResult:
    """A row of sq.comparisons."""

    algorithm: str
    fold: int
    fold_value: str
    rows: int
    accuracy: float | None
    balanced_accuracy: float | None
    baseline: float  # the majority's accuracy, or the mean's error
    rules: int
    conditions: int
    seconds: float
    digest: str
    auc: float | None = None
    caught: float | None = (
        None  # by the flagged rows, or without an operating point by the riskiest tenth
    )
    r2: float | None = None
    mae: float | None = None


def store_folds(session: Session, run: str, results: Sequence[FoldResult]) -> None:
    rows = (
        {"position": at} | dict(zip(_COLUMNS, astuple(result), strict=True))
        for at, result in enumerate(results)
    )
    insert_rows(session, "stored_comparisons", run, rows)


def load_folds(session: Session, run: str) -> list[FoldResult]:
    rows = rows_of_run(session, "stored_comparisons", run, "position")
    return [FoldResult(*(row[name] for name in _COLUMNS)) for row in rows]
