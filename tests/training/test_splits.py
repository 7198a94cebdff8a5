import pytest

import sqlsq
from sqlsq.rows import splitting
from tests.support import DATA, execute
from tests.tables import create_planted, recount, stored_counts

IRIS = DATA / "iris.tab"


@pytest.fixture(params=["rank", "hash"])
def numbering(request, monkeypatch):
    if request.param == "hash":
        monkeypatch.setattr(splitting, "MOST_ROWS_RANKED", 0)


@pytest.mark.slow
def test_the_parts_are_the_rows_that_were_counted(db, numbering):
    run = db.induce(create_planted(db, 3000), holdout="1/3", sample=800)
    run.classify("planted_rows", part="train", into="train")
    held = run.classify("planted_rows", part="holdout", into="held")
    assert held == run.evaluations[1].rows == pytest.approx(1000, abs=80)
    assert stored_counts(run) == recount(db, run, "train")
    both = (
        "SELECT * EXCLUDE (prediction, probability, rules, risk) FROM (FROM train UNION ALL FROM"
        " held)"
    )
    assert execute(db, f"{both} ORDER BY ALL") == execute(db, "FROM planted_rows ORDER BY ALL")


@pytest.mark.slow
def test_equal_rows_fall_on_both_sides(db, numbering):
    execute(db, "CREATE TABLE t AS SELECT i % 2 AS a, i % 2 AS y FROM range(600) r(i)")
    holdout = db.induce("t", holdout="1/3").evaluations[1]
    assert [score.rows for score in holdout.classes] == pytest.approx([100, 100], abs=30)


@pytest.mark.slow
def test_a_sample_depends_on_the_seed_but_not_on_threads_or_row_order(numbering):
    def searched(threads, order, seed):
        with sqlsq.connect(threads=threads) as db:
            execute(db, f"CREATE TABLE t AS FROM {create_planted(db, 4000)} ORDER BY {order}")
            run = db.induce("t", sample=500, holdout=0.25, seed=seed, max_rules=2)
            return list(run.rules), run.record.details["searched_rows"], run.record.fingerprint

    assert searched(1, "class", 5) == searched(4, "x1", 5) != searched(1, "class", 6)


@pytest.mark.slow
def test_the_holdout_has_no_say_in_the_rules(db):
    create_planted(db, 3000)
    before = db.induce("planted_rows", holdout_where="age > 60", sample=700)
    execute(db, "UPDATE planted_rows SET class = 'new', spend = -spend, plan = 'x' WHERE age > 60")
    assert db.induce("planted_rows", holdout_where="age > 60", sample=700).rules == before.rules


def test_the_parts_of_changed_data_are_refused(db):
    run = db.induce(IRIS, holdout="1/3")
    execute(db, "UPDATE iris SET sepal_width = 9 WHERE rowid = 7")
    with pytest.raises(sqlsq.SqlsqError, match="does not hold the rows"):
        run.classify("iris", part="holdout")
