import math
from collections import defaultdict

import pytest
from hypothesis import given
from hypothesis import strategies as st

import sqlsq
from sqlsq import best_premise, create_premise_set, satisfied, satisfied_set
from sqlsq.model.text import condition_text
from tests.support import DATA, execute
from tests.tables import MIXED_COLUMNS, create, create_planted, mixed_rows, predictions, texts

FLU = DATA / "flu.csv"


def test_flu_gives_the_four_rules_of_the_source(db):
    run = db.induce(FLU, algorithm="sq")
    assert texts(run) == [
        "IF bol_glowy = tak THEN tak",
        "IF temperatura = wysoka AND oslabienie = tak THEN tak",
        "IF temperatura = normalna AND bol_glowy = nie THEN nie",
        "IF bol_glowy = nie AND oslabienie = nie THEN nie",
    ]
    objects = [
        execute(db, f"SELECT list(obiekt ORDER BY obiekt) FROM flu WHERE {rule.predicate}")[0][0]
        for rule in run.rules
    ]
    assert objects == [[1, 2, 4], [5], [3, 7], [3, 6]]


def test_the_trace_has_the_scores_of_the_source():
    steps = []
    with sqlsq.connect(events=sqlsq.Events(on_step=steps.append)) as db:
        db.induce(FLU, algorithm="sq")
    first, second, third = [step for step in steps if step.rows][:3]

    def scores(step):
        return {premise: score for premise, _, _, score, _ in step.rows}

    assert scores(first) == {
        "temperatura = 'b. wysoka'": 1,
        "temperatura = wysoka": 1,
        "temperatura = normalna": 0.33,
        "bol_glowy = tak": 3,
        "bol_glowy = nie": 0.25,
        "oslabienie = tak": 1.5,
        "oslabienie = nie": 0.33,
        "nudnosci = tak": 2,
        "nudnosci = nie": 0.5,
    }
    assert scores(second) == {
        "temperatura = wysoka": 0.5,
        "bol_glowy = nie": 0.25,
        "oslabienie = tak": 0.5,
        "nudnosci = nie": 0.25,
    }
    assert scores(third) == {"bol_glowy = nie": 0.5, "oslabienie = tak": 1, "nudnosci = nie": 0.5}
    assert [row[0] for row in third.rows if row[-1]] == ["bol_glowy = nie", "nudnosci = nie"]


@pytest.mark.slow
@given(mixed_rows, st.sampled_from(["lower", "upper"]), st.sampled_from(["thresholds", "values"]))
def test_rules_cover_exactly_the_approximation(rows, approximation, numeric):
    def description(row):
        return tuple(None if isinstance(v, float) and math.isnan(v) else v for v in row[:-1])

    classes_of = defaultdict(set)
    for row in rows:
        classes_of[description(row)].add(row[-1])
    with sqlsq.connect(threads=1) as db:
        create(db, MIXED_COLUMNS, rows)
        run = db.induce("t", approximation=approximation, numeric=numeric, use=["colour", "size"])
        for label in {row[-1] for row in rows}:
            covers = " OR ".join(f"({r.predicate})" for r in run.rules if r.label == label)
            covered = {
                at for (at,) in execute(db, f"SELECT rowid FROM t WHERE {covers or 'false'}")
            }
            assert covered == {
                at
                for at, row in enumerate(rows)
                if label in (classes := classes_of[description(row)])
                and (approximation == "upper" or len(classes) == 1)
            }


def test_a_best_premise_that_removes_no_negative_does_not_end_the_rule(db):
    create(db, "a INT, b INT, y VARCHAR", [(0, 0, "+"), (0, 1, "+"), (0, 2, "-")])
    run = db.induce("t", algorithm="sq", numeric="values")
    assert predictions(run, "t") == ["+", "+", "-"]


def test_a_tie_and_a_row_without_a_rule_stay_unclassified(db):
    create(db, "c VARCHAR, y VARCHAR", [("a", "p"), ("a", "n"), ("b", "p"), ("b", "p"), ("c", "n")])
    create(db, "c VARCHAR", [("a",), ("b",), ("new",)], "fresh")
    run = db.induce("t", approximation="upper")
    assert predictions(run, "fresh") == [None, "p", None]
    assert predictions(run, "fresh", fallback="majority") == ["p", "p", "p"]


def test_the_assignment_learns_on_100_rows_and_tests_on_50(cli):
    arguments = (
        "induce",
        "iris.duckdb",
        DATA / "iris.tab",
        "--algorithm",
        "sq",
        "--holdout",
        "1/3",
    )
    train, holdout = cli.json(*arguments)["evaluations"]
    assert (train["rows"], train["correct"], holdout["rows"]) == (100, 100, 50)
    assert holdout["accuracy"] >= 0.8


def test_an_exact_learner_stops_at_max_rules_and_points_to_the_pruned_one(db):
    run = db.induce(create_planted(db, 6000), algorithm="sq", max_rules=2)
    assert sorted(rule.label for rule in run.rules) == ["leaves", "stays"]
    assert any("--max-rules 2" in note and "sq-pruned" in note for note in run.notes)


def test_what_one_class_leaves_of_max_rules_goes_to_another(db):
    rows = [(c, "p") for c in "abc"] * 2 + [("d", "n")]
    run = db.induce(create(db, "c VARCHAR, y VARCHAR", rows), algorithm="sq", max_rules=4)
    assert [rule.label for rule in run.rules] == ["p", "p", "p", "n"]


class TestTheFourFunctions:
    def test_satisfied_takes_any_formula(self):
        row = {"colour": "red", "size": 3, "age": None}
        assert satisfied(row, {})
        assert satisfied(row, {"colour": "red", "size": 3, "age": None})
        assert satisfied(row, [("size", "<=", 3), ("colour", "IN", ("red", "blue"))])
        assert not satisfied(row, [("colour", "red"), ("size", ">", 3)])
        assert not satisfied(row, [("age", "<>", 5)])

    def test_satisfied_set_agrees_with_satisfied(self, db):
        flowers = db.objects(DATA / "iris.tab")
        formula = [("petal_length", ">", 4.77), ("sepal_width", "<=", 3)]
        expected = [flower for flower in flowers if satisfied(flower, formula)]
        assert 0 < len(expected) < 150
        assert list(satisfied_set(flowers, formula)) == expected
        assert len(satisfied_set(flowers, formula)) == len(expected)

    def test_premises_come_from_the_objects(self, db):
        fifth = satisfied_set(db.objects(FLU), {"obiekt": 5})
        assert [condition_text(premise) for premise in create_premise_set(fifth)] == [
            "temperatura = wysoka",
            "bol_glowy = nie",
            "oslabienie = tak",
            "nudnosci = nie",
        ]

    def test_best_premise_scores_a_made_set_and_a_written_one_alike(self, db):
        patients = db.objects(FLU)
        ill, well = patients.of_class("tak"), patients.outside_class("tak")
        premises = create_premise_set(ill)
        for given_premises in (premises, list(premises)):
            best = best_premise({}, given_premises, ill, well)
            assert (condition_text(best.premise), best.score) == ("bol_glowy = tak", 3)
        assert best_premise({}, {"nudnosci": "nie"}, ill, well) is None

    def test_an_unknown_attribute_is_named(self, db):
        with pytest.raises(sqlsq.SqlsqError, match="Did you mean 'nudnosci'"):
            satisfied_set(db.objects(FLU), {"nudnosc": "tak"})
