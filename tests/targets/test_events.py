"""Ranking a rare event: tiers, scorecards, operating points and their figures."""

import math
from itertools import pairwise

import pytest
from sklearn.metrics import precision_score, recall_score, roc_auc_score

import sqlsq
from tests.support import execute
from tests.tables import added, create_drawn, create_planted, notes, texts

ALGORITHMS = ["sq-pruned", "scorecard", "boost"]
NUMBERS = ", ".join(f"(u(i, '{name}') * 20)::INT AS {name}" for name in "abc")
CHANCE = "1 / (1 + exp(4 - 2 * (a > 16)::INT - 1.5 * (b > 14)::INT - 1 * (c < 6)::INT))"


@pytest.fixture(scope="module")
def db():
    with sqlsq.connect(threads=1) as db:
        columns = f"i AS id, {NUMBERS}, if(u(i, 'y') < {CHANCE}, 'fraud', 'ok') AS y"
        create_drawn(db, columns, 36000, "every")
        execute(db, "CREATE TABLE t AS FROM every WHERE id < 6000")
        execute(db, "CREATE TABLE later AS FROM every WHERE id >= 6000")
        yield db


def flags_of(run, source="later"):
    return [prediction == "fraud" for prediction in added(run, source, "prediction")]


def test_risk_falls_down_the_list_although_no_row_is_likelier_fraud(db):
    run = db.induce("t", where="NOT (a > 16 AND b > 14)", holdout="1/4")
    rates = [score.rate for score in run.evaluations[0].rules]
    assert len(rates) > 3
    assert all(earlier >= later for earlier, later in pairwise(rates))
    assert not any(flags_of(run))
    assert "--budget" in notes(run)
    assert db.induce("t", where="NOT (a > 16 AND b > 14)", tiers=False).model.rule_count == 0


@pytest.mark.slow
@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_the_figures_are_those_of_scikit_learn_and_risks_are_calibrated(db, algorithm):
    run = db.induce("t", algorithm=algorithm, budget="10%")
    run.evaluate("later")
    actual = [label == "fraud" for label in added(run, "later", "y")]
    risks, flags = added(run, "later", "risk"), flags_of(run)
    stored = "FROM sq.{} WHERE run = ? AND part = 'test'"
    figures = execute(
        db, f"SELECT auc, flagged, precision, recall {stored.format('evaluations')}", [run.name]
    )
    expected = [roc_auc_score(actual, risks), sum(flags) / len(flags)]
    expected += [precision_score(actual, flags), recall_score(actual, flags)]
    assert figures == [pytest.approx(expected, abs=1e-3)]
    gains = execute(
        db, f"SELECT sum(rows), sum(events), max(recall) {stored.format('gains')}", [run.name]
    )
    assert gains == [(len(actual), sum(actual), 1)]
    assert sum(risks) == pytest.approx(sum(actual), rel=0.12)
    assert expected[0] > 0.76

    assert 0.06 < sum(flags) / len(flags) < 0.11
    unflagged = [risk for risk, is_flagged in zip(risks, flags, strict=True) if not is_flagged]
    assert max(unflagged) <= min(risk for risk, flag in zip(risks, flags, strict=True) if flag)
    exported = execute(db, run.to_sql(table="later"))
    assert [row[-1] == "fraud" for row in exported] == flags
    imported = db.import_rules(run.to_text(), "t")
    assert flags_of(imported) == flags


@pytest.mark.slow
@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_a_least_precision_holds_on_new_rows_or_is_said_to_be_out_of_reach(db, algorithm):
    tested = db.induce("t", algorithm=algorithm, min_precision="25%").evaluate("later")
    assert tested.precision > 0.23
    assert tested.recall > 0.25
    run = db.induce("t", algorithm=algorithm, min_precision="95%")
    assert not any(flags_of(run))
    assert "The most that holds there is" in notes(run)


@pytest.mark.slow
@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_a_cost_comes_near_the_least_possible(db, algorithm):
    flags = db.induce("t", algorithm=algorithm, cost=10).evaluate("later").flags
    cost = 10 * (flags.events - flags.caught) + flags.flagged - flags.caught
    best = f"SELECT sum(if({CHANCE} > 1 / 11, (y = 'ok')::INT, 10 * (y = 'fraud')::INT)) FROM later"
    assert cost < 1.1 * execute(db, best)[0][0]


def test_a_scorecards_whole_points_are_the_model(db):
    run = db.induce("t", algorithm="scorecard")
    rules = execute(db, "SELECT predicate, points FROM sq.rules WHERE run = ?", [run.name])
    assert all(points == int(points) for _, points in rules)
    model = run.model
    total = " + ".join(f"if({predicate}, {points}, 0)" for predicate, points in rules)
    expected = [
        1 / (1 + math.exp(-model.scale * float(points) - model.shifts.get(1, 0)))
        for (points,) in execute(db, f"SELECT {total} FROM t")
    ]
    assert added(run, "t", "risk") == pytest.approx(expected)
    assert {"a > 16", "b > 14", "c <= 5"} <= {t.split(" THEN")[0][3:] for t in texts(run)}


def test_a_scorecard_has_no_rule_beside_its_opposite(db):
    create_drawn(db, f"{NUMBERS}, u(i, 'y') < if(a > 14, 0.4, 0.005) AS y", 4000, "steep")
    assert db.induce("steep", algorithm="scorecard").model.condition_count == 1


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_noise_gets_no_rule(db, algorithm):
    create_drawn(db, f"{NUMBERS}, u(i, 'y') < 0.1 AS y", 4000, "noise")
    assert db.induce("noise", algorithm=algorithm).model.rule_count == 0


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_a_size_gets_the_best_conditions(db, algorithm):
    run = db.induce("t", algorithm=algorithm, size=2)
    assert run.model.condition_count <= 2
    assert {attribute.name for attribute in run.model.attributes} == {"a", "b"}


@pytest.mark.slow
def test_a_size_holds_for_many_classes(db):
    create_planted(db, 2000)
    small, large = (db.induce("planted_rows", size=size) for size in (4, 10))
    assert small.model.condition_count <= 4 < large.model.condition_count <= 10
    assert small.evaluations[0].accuracy < large.evaluations[0].accuracy


def test_values_past_the_limit_are_not_lumped_in_silence(db):
    create_drawn(db, "'z' || i % 2000 AS zip, u(i % 2000, 'z') < 0.3 AS y", 20000, "codes")
    assert "rules can name only" in notes(db.induce("codes", max_rules=1, keep_copies=True))
