"""`RuleClassifier` and `RuleRegressor`, scikit-learn estimators. They need the extra `sklearn`."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import KW_ONLY, dataclass
from numbers import Integral
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils import check_array, check_consistent_length, check_random_state, column_or_1d
from sklearn.utils.class_weight import compute_sample_weight
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import _check_sample_weight, check_is_fitted, validate_data

from sqlsq.api.database import Database, connect
from sqlsq.api.detached import Detached
from sqlsq.applying.classification import free_names
from sqlsq.core.errors import SqlsqError
from sqlsq.db.catalog import Table, describe_table
from sqlsq.db.scratch import Scratch
from sqlsq.engines.frame_types import library_of
from sqlsq.engines.sources import reading_table
from sqlsq.model.attributes import family_of
from sqlsq.model.derivations import columns_read
from sqlsq.training.options import Search, Starting

_TARGET_NAMES = {"class": "class", "number": "value"}
_PREDICTION = slice(1)
_OWN_PARAMETERS = ("nominal", "random_state", "n_jobs")


@dataclass(eq=False, repr=False)
class _RuleEstimator(BaseEstimator, Starting, Search):  # type: ignore[misc]
    """Learns if-then rules from an array, a pandas frame or a Polars frame.

    Columns may hold numbers, text, categories, dates and missing values. The parameters are the
    options of `Database.induce`, with None for the algorithm's default. `nominal` takes names or
    positions, `random_state` is the seed, and `n_jobs` is the number of threads, by default all.

    After `fit`, `rules_` holds the rules and `notes_` says what was left out.
    `feature_importances_` are the columns' shares of the score that shuffling each one loses.
    The estimator keeps no rows and no connection: it works in a database of its own.
    """

    algorithm: str | None = None
    _: KW_ONLY
    class_weight: Any = None
    numeric: str = "thresholds"
    nominal: Sequence[str | int] | None = None
    use: Sequence[str] | None = None
    derive: Sequence[str] | None = None
    random_state: Any = 0
    n_jobs: int | None = None

    # An estimator is itself, whatever its parameters.
    __eq__, __hash__ = object.__eq__, object.__hash__

    def __post_init__(self) -> None:
        """scikit-learn wants parameters stored as given, and checked by `fit`."""

    def _checked(self, X: Any, y: Any) -> tuple[Any, Any]:
        if y is None:
            raise ValueError(
                f"{type(self).__name__} requires y to be passed, but the target y is None."
            )
        self._is_fitted = False
        frame, targets = self._frame(X, reset=True), column_or_1d(y, warn=True)
        check_consistent_length(frame, targets)
        if pd.isna(targets).any():
            raise ValueError("Input y contains NaN or None. Leave out the rows without a target.")
        return frame, targets

    def _fit(self, X: Any, frame: Any, kind: str, columns: dict[str, Any]) -> None:
        """`columns` are the target, and the weight and the count if they are given."""
        given = {role: values for role, values in columns.items() if values is not None}
        for role in given.keys() - {"target"}:
            given[role] = _check_sample_weight(given[role], columns["target"], dtype=np.float64)
        with _as_value_error(), connect(threads=self._threads) as db:
            features = reading_table(Scratch(db.session), frame)
            self._names = [column.name for column in features.columns]
            names = free_names(features, [_TARGET_NAMES[kind], *list(given)[1:]])
            table = _side_by_side(db, features, dict(zip(names, given.values(), strict=True)))
            roles: dict[str, Any] = dict(zip(given, names, strict=True)) | {"target_kind": kind}
            run = db.induce(table, **roles, **self._options(X, features))
            self._fitted = Detached(
                run.record, run.model, run.evaluations, self._names, self._threads
            )
            self.rules_, self.notes_ = run.rules, run.notes
            lost = np.zeros(len(self._names))
            for each in run.model.attributes:
                places = [self._names.index(column.name) for column in columns_read([each])]
                lost[places] += max(run.importances.get(each.name, 0.0), 0.0) / len(places)
            self.feature_importances_ = lost / (lost.sum() or 1)
        self._is_fitted = True

    def to_sql(self, dialect: str = "duckdb", table: str = "data") -> str:
        """One SELECT that predicts the rows of `table`. It gives NULL where the rules abstain."""
        with self._applied() as fitted:
            return fitted.run.to_sql(dialect, table)

    def to_text(self) -> str:
        """The rules in the form that `Database.import_rules` reads."""
        with self._applied() as fitted:
            return fitted.run.to_text()

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return getattr(self, "_is_fitted", False)

    def _frame(self, X: Any, reset: bool) -> Any:
        if library_of(X) in ("pandas", "polars") and len(X.shape) == 2 and all(X.shape):
            validate_data(self, X, reset=reset, skip_check_array=True)
            if library_of(X) == "polars":
                return X
            is_named = all(isinstance(name, str) for name in X.columns)
            return X if is_named else X.set_axis(_plain_names(X.shape[1]), axis=1)
        # Rows of mixed kinds would otherwise all become text.
        cells = np.array(X, dtype=object) if isinstance(X, list | tuple) else X
        array = validate_data(self, cells, reset=reset, dtype=None, ensure_all_finite=False)
        return pd.DataFrame(array, columns=_plain_names(array.shape[1])).infer_objects()

    def _options(self, X: Any, features: Table) -> dict[str, Any]:
        given = {k: v for k, v in self.get_params().items() if k not in _OWN_PARAMETERS}
        # A parameter grid is often made of NumPy's numbers.
        options = {k: v.item() if isinstance(v, np.generic) else v for k, v in given.items()}
        if isinstance(self.class_weight, dict):
            del options["class_weight"]
        names, seed = self._names, self.random_state
        if not isinstance(seed, Integral):
            seed = check_random_state(seed).randint(2**31 - 1)
        asked: Any = () if self.nominal is None else self.nominal
        nominal = [
            names[c] if isinstance(c, Integral) else c for c in np.array(asked, object, ndmin=1)
        ]
        if library_of(X) == "pandas":
            nominal += [n for n, kind in zip(names, X.dtypes, strict=True) if kind == "category"]
        if not hasattr(self, "feature_names_in_"):
            # A column without a name is a feature, however much it looks like an identifier.
            options["use"] = [c.name for c in features.columns if family_of(c.type)]
        return options | {"seed": int(seed), "nominal": nominal}

    def _predicted(self, X: Any, wanted: slice = _PREDICTION) -> list[Any]:
        with self._applied() as fitted:
            return fitted.classified(self._frame(X, reset=False), wanted)

    @property
    def _threads(self) -> int | None:
        return self.n_jobs if self.n_jobs is not None and self.n_jobs > 0 else None

    @contextmanager
    def _applied(self) -> Iterator[Detached]:
        check_is_fitted(self)
        with _as_value_error():
            yield self._fitted


class RuleClassifier(ClassifierMixin, _RuleEstimator):  # type: ignore[misc]
    __doc__ = _RuleEstimator.__doc__

    def fit(self, X: Any, y: Any, sample_weight: Any = None, sample_count: Any = None) -> Self:
        """A weight is a survey weight, and a count says how many observations a row stands for."""
        frame, labels = self._checked(X, y)
        check_classification_targets(labels)
        self.classes_, codes = np.unique(labels, return_inverse=True)
        stored = self.classes_ if labels.dtype.kind in "biuf" else self.classes_.astype(str)
        weight = None
        if isinstance(self.class_weight, dict):
            weight = compute_sample_weight(self.class_weight, labels)
        self._fit(
            X,
            frame,
            "class",
            {
                "target": stored[codes],
                "weight": weight,
                "survey_weight": sample_weight,
                "count": sample_count,
            },
        )
        positions = {label: at for at, label in enumerate(stored.tolist())}
        self._positions = np.array([positions[label] for label in self._fitted.model.classes])
        return self

    def predict(self, X: Any) -> Any:
        """As `classify` does. Where the rules abstain, it is the commonest training class."""
        [labels] = self._predicted(X)
        return self.classes_[
            self._positions[pd.Index(self._fitted.model.classes).get_indexer(labels)]
        ]

    def predict_proba(self, X: Any) -> Any:
        """The probabilities of `classify`, in the order of `classes_`."""
        check_is_fitted(self)
        # They follow the prediction, its probability and its rules.
        by_class = self._predicted(X, slice(3, 3 + len(self._positions)))
        probabilities = np.zeros((len(by_class[0]), len(self.classes_)))
        probabilities[:, self._positions] = np.column_stack(by_class)
        return probabilities


class RuleRegressor(RegressorMixin, _RuleEstimator):  # type: ignore[misc]
    __doc__ = _RuleEstimator.__doc__

    def fit(self, X: Any, y: Any, sample_weight: Any = None, sample_count: Any = None) -> Self:
        """A weight is a survey weight, and a count says how many observations a row stands for."""
        frame, values = self._checked(X, y)
        numbers = check_array(values, ensure_2d=False, dtype=np.float64, input_name="y")
        self._fit(
            X,
            frame,
            "number",
            {"target": numbers, "survey_weight": sample_weight, "count": sample_count},
        )
        return self

    def predict(self, X: Any) -> Any:
        return np.asarray(self._predicted(X)[0], dtype=np.float64)


@contextmanager
def _as_value_error() -> Iterator[None]:
    """scikit-learn and its users expect one for bad input."""
    try:
        yield
    except SqlsqError as error:
        raise ValueError(str(error)) from error


def _plain_names(count: int) -> list[str]:
    return [f"x{at}" for at in range(count)]


def _side_by_side(db: Database, features: Table, added: dict[str, Any]) -> Table:
    labels = reading_table(Scratch(db.session), pd.DataFrame(added))
    join = f"CREATE TEMP TABLE data AS FROM {features.sql} POSITIONAL JOIN {labels.sql}"
    db.session.execute(join, "put the classes beside the rows")
    return describe_table(db.session, "data", ("temp", "main", "data"))
