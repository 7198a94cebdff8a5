import pytest

from sqlsq import SqlsqError
from tests.support import DATA, execute
from tests.tables import classes_of, create, predictions


@pytest.fixture
def colours(db):
    rows = [("red", 1, "p"), ("blue", 1, "n"), ("green", 2, "n")] * 8
    run = db.induce(create(db, "c VARCHAR, other INT, y VARCHAR", rows))
    assert classes_of(run) == ["IF c = red THEN p", "ELSE n"]
    return run


@pytest.mark.slow
def test_a_missing_or_new_value_goes_to_the_default_rule(db, colours):
    create(db, "extra INT, C VARCHAR", [(1, "red"), (2, "blue"), (3, None), (4, "new")], "fresh")
    assert colours.classify("fresh").fetchall() == [
        (1, "red", "p", 9 / 10, [1], 9 / 10),
        (2, "blue", "n", 17 / 18, [2], 1 / 18),
        (3, None, "n", 17 / 18, [2], 1 / 18),
        (4, "new", "n", 17 / 18, [2], 1 / 18),
    ]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("column", "cause"), [("d VARCHAR", "no column 'c'"), ("c INT", "'c' is INTEGER in fresh")]
)
def test_a_missing_or_retyped_column_is_refused_by_name(db, colours, column, cause):
    with pytest.raises(SqlsqError, match=cause):
        colours.classify(create(db, column, [(1,)], "fresh"))


@pytest.mark.slow
def test_codes_in_a_later_file_are_still_text(db, tmp_path):
    create(db, "code VARCHAR, y VARCHAR", [("007", "p"), ("A1", "n"), ("7", "n")] * 8)
    (tmp_path / "later.csv").write_text("code\n007\n010\n7\n")
    assert predictions(db.induce("t"), tmp_path / "later.csv") == ["p", "n", "n"]
    assert execute(db, "SHOW TABLES FROM main") == [("t",)]


@pytest.mark.slow
def test_the_default_rule_counts_the_rows_that_reach_it(db):
    rows = [(1, "p")] * 4 + [(0, "p")] + [(0, "n")] * 3
    db.induce(create(db, "a INT, y VARCHAR", rows * 3), only_class="p")
    assert execute(db, "SELECT class, covered, correct FROM sq.rules") == [
        ("p", 12, 12),
        ("n", 12, 9),
    ]


@pytest.mark.slow
@pytest.mark.parametrize("algorithm", ["sq-pruned", "sq", "boost"])
def test_changing_a_stored_vote_changes_the_prediction(db, algorithm):
    create(db, "c VARCHAR, y VARCHAR", [("a", "p"), ("b", "n"), ("b", "n")] * 10)
    run = db.induce("t", algorithm=algorithm, max_rules=2)
    [(*_, prediction, _, fired, _)] = run.classify("t", limit=1).fetchall()
    assert prediction == "p"
    execute(db, f"UPDATE sq.stored_votes SET class = 'n', weight = 50 WHERE rule = {fired[0]}")
    assert predictions(run, "t")[0] == "n"
    assert run.evaluate("t").correct == 20


@pytest.mark.slow
@pytest.mark.parametrize("algorithm", ["sq-pruned", "sq"])
def test_rows_keep_their_order(db, algorithm):
    execute(db, "SET threads = 4")
    execute(db, "CREATE TABLE t AS SELECT i AS id, i % 7 AS a, a > 3 AS y FROM range(300000) r(i)")
    db.induce("t", algorithm=algorithm, where="id < 100").classify("t", into="scored")
    assert execute(db, "SELECT count(*) FROM scored WHERE id = rowid AND y = prediction") == [
        (300000,)
    ]


@pytest.mark.slow
def test_a_table_is_not_overwritten_unasked_and_a_source_never(db, colours):
    execute(db, "CREATE VIEW recent AS FROM t; CREATE TABLE scored AS SELECT 1 AS mine")
    with pytest.raises(SqlsqError, match="--replace"):
        colours.classify("t", into="Scored")
    for source, into in (("t", "T"), ("recent", "t"), ("t", "sq.stored_rules")):
        with pytest.raises(SqlsqError, match="Cannot write"):
            colours.classify(source, into=into, replace=True)
    assert execute(db, "FROM scored") == [(1,)]
    assert colours.classify("recent", into="scored", replace=True) == 24


@pytest.mark.slow
def test_evaluate_agrees_with_scikit_learn(db):
    from sklearn import metrics

    run = db.induce(DATA / "iris.tab", use=[], ignore=["petal_length", "petal_width"])
    actual = [label for (label,) in execute(db, "SELECT species FROM iris")]
    predicted, evaluation = predictions(run, "iris"), run.evaluate("iris")
    expected = metrics.classification_report(actual, predicted, output_dict=True)
    assert evaluation.accuracy == pytest.approx(expected["accuracy"])
    for score in evaluation.classes:
        assert score.precision == pytest.approx(expected[score.name]["precision"])
        assert score.recall == pytest.approx(expected[score.name]["recall"])
        assert score.lift == pytest.approx(3 * score.precision)
    [(balanced,)] = execute(db, "SELECT balanced_accuracy FROM sq.evaluations WHERE part = 'test'")
    assert balanced == pytest.approx(metrics.balanced_accuracy_score(actual, predicted))


@pytest.mark.slow
def test_a_rule_or_class_without_test_rows_has_no_precision(db, colours):
    create(db, "c VARCHAR, y VARCHAR", [("blue", "n"), ("blue", "other"), ("red", None)], "test")
    colours.evaluate("test")
    evaluation = colours.evaluate("test")
    assert [(s.name, s.precision) for s in evaluation.classes] == [
        ("n", 0.5),
        ("p", None),
        ("other", None),
    ]
    stored = execute(db, "SELECT precision FROM sq.rule_evaluations WHERE part = 'test'")
    assert stored == [(None,), (0.5,)]


def test_explain_gives_the_rules_the_votes_and_the_verdict(db):
    [third] = db.induce(DATA / "flu.csv", algorithm="sq").explain("flu", "obiekt = 3")
    assert [rule.rule for rule in third.rules] == [3, 4]
    assert (third.votes, third.prediction) == ({"nie": 2}, "nie")
