"""The score lost without a column, against what follows from the table by arithmetic."""

import pytest

import sqlsq
from tests.support import DATA, execute

GRID = "FROM range(10) r(a), range(10) s(b), range(10) t(c)"


def test_accuracy_falls_as_often_as_another_rows_cell_changes_the_class(db):
    label = "CASE WHEN a = 0 THEN 'p' WHEN b < 5 THEN 'q' ELSE 'r' END"
    execute(db, f"CREATE TABLE t AS SELECT *, {label} AS y {GRID}")
    rules = "IF a = 0 AND c >= 0 THEN p\nIF b < 5 THEN q\nELSE r"
    run = db.import_rules(rules, "t")
    assert [*run.importances] == ["b", "a", "c"]
    assert run.importances == pytest.approx({"b": 0.9 / 2, "a": 2 * 0.1 * 0.9, "c": 0}, abs=0.025)
    stored = execute(db, "SELECT attribute, lost FROM sq.importances WHERE score = 'accuracy'")
    assert stored == [*run.importances.items()]


@pytest.mark.slow
@pytest.mark.parametrize("algorithm", ["sq-pruned", "boost", "aq", "hct"])
def test_a_rare_event_is_judged_by_auc(db, algorithm):
    execute(db, f"CREATE TABLE t AS SELECT *, a = 0 AND b < 2 AS y {GRID}")
    run = db.induce("t", algorithm=algorithm)
    assert run.evaluations[0].auc == 1
    assert run.importances["a"] > run.importances["b"] > 0
    if algorithm == "sq-pruned":
        # With another row's a, 10% of the events are flagged, and 18 in 980 of the others.
        assert run.importances["a"] == pytest.approx(1 - (1 + 0.1 - 18 / 980) / 2, abs=0.02)


def test_a_number_loses_twice_a_columns_share_of_the_variance(db):
    execute(db, f"CREATE TABLE t AS SELECT *, 3 * (a < 5)::INT + (b < 5)::INT AS y {GRID}")
    run = db.induce("t", target_kind="number")
    assert run.importances == pytest.approx({"a": 1.8, "b": 0.2}, rel=0.07)


@pytest.mark.slow
def test_it_depends_on_neither_threads_nor_order_and_is_printed(cli):
    found = []
    for threads, order in ((1, "ASC"), (2, "DESC")):
        with sqlsq.connect(f"{threads}.duckdb", threads=threads) as db:
            db.load(DATA / "iris.tab")
            found.append(db.induce(f"FROM iris ORDER BY sepal_width {order}").importances)
    assert found[0] == found[1] == cli.json("rules", "1.duckdb")["importances"]
    printed = " ".join(cli.ok("rules", "1.duckdb").stdout.split())
    assert "accuracy falls on the training rows when a column is shuffled: petal_" in printed
