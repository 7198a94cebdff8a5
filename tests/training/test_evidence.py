"""A row is not always one observation: counts, groups, copies and survey weights."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.metrics import roc_auc_score

import sqlsq
from sqlsq.sklearn import RuleClassifier
from sqlsq.targets.gains import Band, Gains
from tests.cases import CASES, create_case
from tests.support import execute
from tests.tables import added, create_drawn, notes, texts

SPLITS = [
    {"holdout": "1/3"},
    {"holdout": 6000},
    {"holdout": "1/3", "time": "week"},
    {"holdout": "1/3", "group": "shop"},
    {"holdout_where": "week > 5"},
]
# Two tiers have a precision of 33 %. Far below that, chance says how much of the rest is flagged.
POINTS = [{}, {"budget": "25%"}, {"cost": 5}, {"min_precision": "30%"}]


@pytest.mark.slow
@settings(max_examples=14)
@given(
    st.sampled_from(SPLITS), st.sampled_from(POINTS), st.sampled_from(["sq-pruned", "scorecard"])
)
def test_a_table_and_its_counted_form_give_the_same_figures(split, point, algorithm):
    risk = "if(region = 0, 0.6, if(plan = 0, 0.06, 0.02))"
    columns = "i % 5 AS region, i // 5 % 4 AS plan, i // 20 % 9 AS week, i // 180 % 25 AS shop"
    with sqlsq.connect(threads=1) as db:
        create_drawn(db, f"{columns}, u(i, 'y') < {risk} AS y", 18_000)
        execute(db, "CREATE TABLE counted AS SELECT count(*) AS n, * FROM t GROUP BY ALL")
        options = {**split, **point, "algorithm": algorithm}
        raw, counted = (
            db.induce(table, count=count, **options).evaluations[1]
            for table, count in (("t", None), ("counted", "n"))
        )
    assert counted.size == pytest.approx(raw.size, rel=0.05)
    for figure in ("auc", "flagged", "recall", "precision", "accuracy"):
        assert getattr(counted, figure) == pytest.approx(getattr(raw, figure), abs=0.055), figure
    width = raw.auc_high - raw.auc_low
    assert counted.auc_high - counted.auc_low == pytest.approx(width, rel=0.5)


def test_a_few_counted_rows_are_split_and_folded_as_their_observations(db):
    table = create_case(db, "visits_counted")
    run = db.induce(table, count="n", holdout="1/3", cost=5)
    held = run.evaluations[1]
    assert (held.auc, held.flagged, held.recall) == pytest.approx((0.81, 0.2, 0.65), abs=0.03)
    parts = run.classify(table, part="both").aggregate("part, sum(n)").fetchall()
    assert dict(parts) == {"train": 50_000 - held.size, "holdout": held.size}
    summary = db.compare(table, count="n", folds=3).summary["sq-pruned"]
    assert summary["auc"].mean == pytest.approx(0.81, abs=0.02)


def test_a_counted_row_is_divided_at_random_and_not_evenly(db):
    """An even division would show the held-out rows the noise of the training rows."""
    create_drawn(db, "i % 40 AS a, i // 40 % 10 AS b, u(i, 'y') < 0.4 AS y", 12_000)
    execute(db, "CREATE TABLE counted AS SELECT count(*) AS n, * FROM t GROUP BY ALL")
    run = db.import_rules("ELSE false\n", "counted", count="n", holdout="1/4")
    run.classify("counted", part="holdout", into="held")
    deviations = "(coalesce(held.n, 0) - counted.n / 4) / sqrt(counted.n * 3 / 16)"
    [(mean, variance)] = execute(
        db,
        f"SELECT avg({deviations}), var_pop({deviations})"
        " FROM counted LEFT JOIN held USING (a, b, y)",
    )
    assert (mean, variance) == pytest.approx((0, 1), abs=0.15)


@pytest.mark.slow
@pytest.mark.parametrize("algorithm", ["sq-pruned", "scorecard", "boost", "cn2"])
def test_a_patients_rows_are_the_evidence_of_one(db, algorithm):
    table = create_case(db, "patients")
    run = db.induce(table, group="patient", holdout="1/3", algorithm=algorithm)
    assert "age" in texts(run)[0]
    one_each = f"FROM {table} QUALIFY row_number() OVER (PARTITION BY patient ORDER BY pulse) = 1"
    alike = db.induce(one_each, holdout="1/3", algorithm=algorithm, ignore="patient")
    is_strict = algorithm in ("sq-pruned", "scorecard")
    assert run.model.rule_count <= (2 if is_strict else alike.model.rule_count + 3)
    every, single = run.evaluate(table), run.evaluate(one_each)
    assert every.auc_high - every.auc_low == pytest.approx(
        single.auc_high - single.auc_low, rel=0.2
    )


def test_a_few_large_groups_still_show_what_varies_within_them(db):
    columns = "i % 6 AS hospital, u(i % 6, 'b') AS beds, floor(u(i, 'a') * 90) AS age"
    create_drawn(
        db, f"{columns}, u(i, 'y') < 0.3 * u(i % 6, 'h') + 0.1 * (age > 60)::INT AS y", 12_000
    )
    run = db.induce("t", group="hospital", algorithm="scorecard")
    assert [attribute.name for attribute in run.model.attributes] == ["age"]


def test_time_decides_the_split_and_groups_the_evidence(db):
    table = create_case(db, "snapshots")
    run = db.induce(table, time="month", group="customer", holdout="1/4")
    assert run.evaluations[1].rows == 3000
    trained, held = (added(run, table, "month", part=part) for part in ("train", "holdout"))
    assert max(trained) < min(held)
    assert run.model.rule_count > 1


@pytest.mark.slow
@pytest.mark.parametrize("rows", [2000, 120_000])
def test_a_row_without_a_group_is_a_group_of_its_own(db, rows):
    create_drawn(db, "if(i % 2 = 0, i // 10, NULL) AS who, i AS x, i % 7 = 0 AS y", rows)
    run = db.import_rules("ELSE false\n", "t", group="who", holdout="1/4")
    held = added(run, "t", "who", part="holdout")
    assert len(held) / rows == pytest.approx(0.25, abs=0.005)
    assert held.count(None) / len(held) == pytest.approx(0.5, abs=0.1)
    assert not set(held) & set(added(run, "t", "who", part="train")) - {None}


@pytest.mark.parametrize("flipped", [0, 0.04])
def test_rows_of_one_thing_on_both_sides_are_pointed_out(db, flipped):
    label = f"(u(i % 300, 'y') < 0.1) <> (u(i, 'f') < {flipped}) AS retired"
    create_drawn(db, f"'N' || i % 300 AS plane, i * 7 % 2000 AS distance, {label}", 6000)
    said = notes(db.induce("t", holdout="1/3", max_rules=3))
    assert "both sides" in said
    assert "--group plane" in said
    assert "Join in" not in said


def test_orders_of_the_same_products_are_no_copies(db):
    table = create_case(db, "orders")
    run = db.import_rules("IF category = cat0 THEN 1\nELSE 0", table)
    [(rate,)] = execute(db, "SELECT avg(fraud) FROM orders WHERE category = 'cat0'")
    assert run.evaluations[0].rules[0].rate == pytest.approx(rate)
    assert "copies" not in notes(db.induce(table, budget="10%", holdout="1/3"))


@pytest.mark.slow
@pytest.mark.parametrize("table", ["copies_with_id", "copied_events"])
def test_copies_are_a_group_and_nothing_more(db, table):
    run = db.induce(create_case(db, table), holdout="1/3")
    assert run.evaluations[1].auc == pytest.approx(0.5, abs=0.08)
    assert "--keep-copies" in notes(run)
    events = sum(each.flags.events for each in run.evaluations)
    assert [(events,)] == execute(db, f"SELECT sum(y) FROM {table}")
    assert db.compare(table, folds=2).summary["sq-pruned"]["auc"].mean < 0.58
    apart = db.induce(table, holdout="1/3", keep_copies=True, algorithm="boost", max_rules=10)
    assert apart.evaluations[1].auc > 0.6


def test_rows_that_are_equal_by_nature_are_no_copies(db):
    assert "copies" not in notes(db.induce(create_case(db, "visits_raw")))


@pytest.mark.slow
@pytest.mark.parametrize("algorithm", ["sq-pruned", "scorecard"])
def test_survey_weights_give_the_risks_of_the_population(db, algorithm):
    run = db.induce(CASES / "sampled.csv", survey_weight="wt", algorithm=algorithm)
    assert run.model.rule_count == 1
    assert sorted(set(added(run, "sampled", "risk"))) == pytest.approx([0.01, 0.1], rel=0.12)
    actual, weights = (added(run, "sampled", name) for name in ("status", "wt"))
    expected = roc_auc_score(
        [s == "bad" for s in actual], added(run, "sampled", "risk"), sample_weight=weights
    )
    assert run.evaluations[0].auc == pytest.approx(expected)
    scaled = "SELECT * REPLACE (wt * 1e6 AS wt) FROM sampled"
    assert texts(db.induce(scaled, survey_weight="wt", algorithm=algorithm)) == texts(run)


def test_heavy_rows_that_stray_most_are_worth_less_than_kish_says(db):
    cells = "i % 5 AS x, i % 20 = 0 AS y, if(y, 5, 1) AS wt"
    run = db.induce(create_drawn(db, cells, 1000), survey_weight="wt")
    is_event = np.arange(1000) % 20 == 0
    weights = np.where(is_event, 5, 1) / 1200
    rate = weights @ is_event
    worth = rate * (1 - rate) / np.sum((weights * (is_event - rate)) ** 2)
    assert run.evaluations[0].evidence["rate"] == pytest.approx(worth, rel=0.01)
    assert worth < 0.6 / np.sum(weights**2)


def test_a_budget_is_a_share_of_the_population(db):
    run = db.induce(CASES / "sampled.csv", survey_weight="wt", budget="30%")
    flags = [guess == "bad" for guess in added(run, "sampled", "prediction")]
    assert 0.1 < np.average(flags, weights=added(run, "sampled", "wt")) <= 0.3


def test_a_weight_that_looks_like_a_survey_weight_is_questioned(db):
    assert "--survey-weight" in notes(db.induce(CASES / "sampled.csv", weight="wt"))


def test_the_estimators_sample_weight_is_a_survey_weight(db):
    rows = db.session.connection.sql(f"FROM '{CASES / 'sampled.csv'}'").df()
    weights, labels = rows.pop("wt"), rows.pop("status")
    model = RuleClassifier().fit(rows, labels, sample_weight=weights)
    assert model.predict_proba(rows)[:, 0].max() == pytest.approx(0.1, rel=0.12)


def test_the_interval_of_auc_is_delongs():
    bands = [(0.9, 900, 470), (0.5, 700, 20), (0.1, 8400, 10)]
    events, others = (
        np.repeat([score for score, *_ in bands], [size(rows, hits) for _, rows, hits in bands])
        for size in (lambda rows, hits: hits, lambda rows, hits: rows - hits)
    )
    wins = (events[:, None] > others) + (events[:, None] == others) / 2
    variance = wins.mean(1).var() / len(events) + wins.mean(0).var() / len(others)
    low, high = Gains(tuple(Band(*band) for band in bands)).auc_interval()
    assert (high - low) / 2 == pytest.approx(1.96 * variance**0.5, rel=0.08)
    assert low < wins.mean() < high


@pytest.mark.parametrize("rows", [20, 4000])
def test_a_perfect_ranking_is_as_sure_as_its_rows_make_it(rows):
    """By the rule of three, that many events may still hide three in so many that rank anywhere."""
    low, high = Gains((Band(1, rows, rows), Band(0, rows, 0))).auc_interval()
    assert 1 - 3 / rows < low < 1 - 1 / rows
    assert high == 1


@pytest.mark.parametrize(
    "bands", [[(1, 30, 30), (0, 70, 0)], [(0.3, 100, 30)], [(1, 1, 0), (0, 1, 1)]]
)
def test_that_interval_has_a_width_and_stays_between_0_and_1(bands):
    gains = Gains(tuple(Band(*band) for band in bands))
    low, high = gains.auc_interval()
    assert 0 <= low <= gains.auc <= high <= 1
    assert high - low > 0.01


@pytest.mark.slow
@pytest.mark.parametrize("algorithm", ["sq-pruned", "scorecard"])
@pytest.mark.parametrize(("table", "column"), [("reason_given", "cancel_reason"), ("taxed", "tax")])
def test_a_column_that_gives_the_target_away_is_questioned(db, table, column, algorithm):
    said = notes(db.induce(create_case(db, table), algorithm=algorithm))
    assert "known in advance" in said
    assert f"--ignore {column}" in said


def test_a_count_that_was_taken_for_classes_is_pointed_out(db):
    assert "--target-kind number" in notes(db.induce(CASES / "counts.csv"))
