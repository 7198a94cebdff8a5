import pickle
import sqlite3

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.compose import make_column_transformer
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import (
    check_dataframe_column_names_consistency,
    parametrize_with_checks,
)

from sqlsq.sklearn import RuleClassifier, RuleRegressor


def quick(**parameters):
    return RuleClassifier(**{"algorithm": "sq", "n_jobs": 1} | parameters)


@pytest.fixture
def customers():
    at = np.arange(60)
    X = pd.DataFrame(
        {
            "name": [f"secret {i}" for i in at],
            "class": np.array(["a", "b", None])[at % 3],
            "plan": pd.Categorical(at % 4),
            "band": pd.cut(at % 5, 2),
            "spend": np.where(at % 7, at * 1.5, np.nan),
            "since": pd.Timestamp("2024-01-01") + pd.to_timedelta(at * 7 % 60, "D"),
        },
        index=at[::-1],
    )
    leaves = (X["class"] == "a") & (X["since"] > "2024-01-20") | (X["plan"] == 2)
    return X, leaves.map({True: "leaves", False: "stays"})


NOT_REPETITION = {
    "check_sample_weight_equivalence_on_dense_data": "A weight is no evidence: sample_count is."
}


@pytest.mark.slow
@parametrize_with_checks(
    [RuleClassifier(beam=1, n_jobs=1), RuleRegressor(beam=1, max_conditions=1, n_jobs=1)],
    expected_failed_checks=lambda estimator: NOT_REPETITION,
)
def test_the_checks_of_scikit_learn(estimator, check):
    check(estimator)


def test_column_names_are_checked():
    check_dataframe_column_names_consistency("RuleClassifier", quick(max_rules=1))


@pytest.mark.parametrize("algorithm", ["sq-pruned", "sq", "boost"])
def test_it_predicts_what_classify_does(db, customers, algorithm):
    X, y = customers
    options = {"algorithm": algorithm, "max_rules": 2}
    model = quick(**options).fit(X, y)
    plain = X.assign(band=X["band"].astype(str))
    run = db.induce(plain.assign(sq_class=y), nominal="plan", **options)
    expected = run.classify(plain, fallback="majority", probabilities=True)
    assert model.rules_ == run.rules
    assert [*model.predict(X)] == [*expected["prediction"]]
    shares = expected[["probability_leaves", "probability_stays"]]
    assert model.predict_proba(X).tolist() == shares.to_numpy().tolist()


def test_a_row_alone_may_lack_any_value(customers):
    X, y = customers
    model = quick().fit(X, y)
    assert {"class", "plan", "since"} <= {*model.to_text().split()}
    for missing in (None, np.nan):
        row = pd.DataFrame([dict.fromkeys(X.columns, missing)])
        assert [*model.predict(row)] == ["stays"]


@pytest.mark.parametrize(
    "classes",
    [np.array([10, -2], np.int8), np.array([True, False]), np.array(["7", "007"], object)],
)
def test_labels_keep_their_type(classes):
    X, y = [[1.5, "a"], [2.5, "b"], [3.5, "b"]], classes[[0, 1, 1]]
    predicted = quick().fit(X, y).predict([[0.5, "a"], [10.0, "b"]])
    assert (predicted.dtype, [*predicted]) == (classes.dtype, [*classes])


def test_polars_and_columns_by_position(customers):
    X, y = customers
    frame = pl.from_pandas(X[["class", "since"]].assign(plan=X["plan"].astype(int)))
    model = quick(nominal=[2]).fit(frame, pl.Series([*y]))
    assert "plan = 2" in model.to_text()
    assert [*model.predict(frame)] == [*y]
    with pytest.warns(UserWarning, match="feature names"):
        assert [*model.predict(frame.to_pandas().to_numpy())] == [*y]


def test_a_count_is_a_number_of_rows():
    X, y, weights = np.array([[1], [1], [0]]), np.array(["p", "n", "n"]), [9, 1, 5]
    weighted = quick(algorithm="sq-pruned").fit(X, y, sample_count=weights)
    repeated = quick(algorithm="sq-pruned").fit(X.repeat(weights, 0), y.repeat(weights))
    assert weighted.predict_proba(X).tolist() == repeated.predict_proba(X).tolist()
    with pytest.raises(ValueError, match="negative"):
        quick().fit(X, y, sample_weight=[1, -1, 1])


def test_a_pickle_holds_no_rows_and_exports_sql(customers):
    X, y = customers
    saved = pickle.dumps(quick().fit(X, y))
    assert b"secret" not in saved
    other = sqlite3.connect(":memory:")
    X.drop(columns="band").to_sql("people", other, index=False)
    sql = pickle.loads(saved).to_sql("sqlite", "people")
    assert [row[-1] for row in other.execute(sql)] == [*y]


@pytest.mark.slow
def test_in_a_pipeline_and_a_grid_search(customers):
    X, y = customers
    columns = make_column_transformer(("passthrough", ["class", "plan", "since"]))
    pipeline = make_pipeline(columns.set_output(transform="pandas"), quick())
    grid = {"ruleclassifier__max_rules": np.array([1, 9])}
    search = GridSearchCV(pipeline, grid, cv=2, error_score="raise").fit(X, y)
    assert search.best_params_ == {"ruleclassifier__max_rules": 9}
    assert search.score(X, y) == 1


def test_an_option_that_the_algorithm_lacks_is_refused(customers):
    with pytest.raises(ValueError, match="cannot honour --beam"):
        quick(beam=2).fit(*customers)


def test_feature_importances_are_shares_by_position():
    X = np.random.default_rng(0).random((300, 3))
    importances = RuleClassifier().fit(X, (X[:, 2] > 0.5) & (X[:, 0] > 0.1)).feature_importances_
    assert importances.sum() == pytest.approx(1)
    assert importances[2] > importances[0] > importances[1] == 0
