"""Rules for a number."""

import pytest
from sklearn.metrics import mean_absolute_error, r2_score, root_mean_squared_error

import sqlsq
from tests.support import execute
from tests.tables import added, create_drawn, notes, predictions, texts

ALGORITHMS = ["scorecard", "sq-pruned", "boost"]
COLUMNS = "i AS id, (u(i, 'a') * 20)::INT AS a, ['n', 's', 'e', 'w'][1 + i % 4] AS region"
NOISE = "10 * (u(i, 'y') - 0.5)"
PRICE = f"100 + if(a > 12, 40, 0) - if(region = 's', 25, 0) + {NOISE}"


@pytest.fixture
def prices(db):
    return create_drawn(db, f"{COLUMNS}, {PRICE} AS price", 2000)


def effects(run):
    return {
        text.split(" THEN")[0]: float(rule.weights[0])
        for text, rule in zip(texts(run), run.model.rules, strict=True)
        if not rule.is_default
    }


def test_planted_effects_are_recovered_with_their_sizes(db, prices):
    run = db.induce(prices, effects="add")
    assert run.record.algorithm == "scorecard"
    assert "--target-kind" in notes(run)
    found = effects(run)
    assert found.pop("IF a > 12") == pytest.approx(40, abs=1)
    assert found == {"IF region = s": pytest.approx(-25, abs=1)}


@pytest.mark.parametrize("seed", [0, 1])
def test_two_far_rows_are_left_no_segment_of_their_own(db, seed):
    """They would be a rule with one seed, and the default with the other."""
    y = f"if(i < 2, 22, 10 + 5 * (a > 0.5)::INT) + 3 * u(i, 'n{seed}')"
    create_drawn(db, f"u(i, 'a{seed}') AS a, if(i < 2, 2, i % 2) AS items, {y} AS y", 2000)
    assert min(rule.covered for rule in db.induce("t", algorithm="sq-pruned").model.rules) >= 10


def test_a_value_is_in_one_set_of_its_block(db):
    """The rule across columns is on the typical side at first, and leaves its set behind."""
    y = "10 + 2 * (i % 7 < 2)::INT + 3 * (i % 7 IN (1, 2, 3) AND a > 0.48)::INT + u(i, 'n2')"
    create_drawn(db, f"u(i, 'a2') AS a, 'd' || i % 7 AS day, {y} AS y", 3000)
    alone = (rule.conditions[0] for rule in db.induce("t").model.rules if len(rule.body) == 1)
    days = [day for each in alone if each.attribute.name == "day" for day in each.values]
    assert len(days) == len(set(days)) > 1


def test_segments_have_the_means_of_their_rows(db, prices):
    run = db.induce(prices, algorithm="sq-pruned")
    run.classify(prices, into="scored")
    means = "SELECT avg(price), any_value(prediction) FROM scored GROUP BY rules ORDER BY rules"
    actual, predicted = zip(*execute(db, means), strict=True)
    assert sorted(actual) == pytest.approx([75, 100, 115, 140], abs=1)
    assert predicted == pytest.approx(actual, abs=0.5)
    assert [m for (m,) in execute(db, "SELECT mean FROM sq.rules ORDER BY rule")] == pytest.approx(
        actual
    )


@pytest.mark.slow
@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_figures_exports_and_imports_agree_with_classify(db, prices, algorithm):
    run = db.induce(prices, algorithm=algorithm, holdout="1/4")
    pair = [added(run, prices, name, part="holdout") for name in ("price", "prediction")]
    expected = [score(*pair) for score in (r2_score, mean_absolute_error, root_mean_squared_error)]
    stored = execute(db, "SELECT r2, mae, rmse FROM sq.evaluations WHERE part = 'holdout'")
    assert stored == [pytest.approx(expected, rel=1e-4)]
    predicted = predictions(run, prices)
    assert [row[-1] for row in execute(db, run.to_sql())] == predicted
    for rules in (run.to_text(), run.to_json()):
        assert predictions(db.import_rules(rules, prices), prices) == predicted
    assert db.reproduce(run.name)


@pytest.mark.slow
@pytest.mark.parametrize("algorithm", ALGORITHMS)
@pytest.mark.parametrize(
    "target", [NOISE, "exp(6 * u(i, 'y') ** 8)", f"if(i % 700 = 3, 1e7, {NOISE})"]
)
def test_noise_heavy_tails_and_wild_values_get_no_rule(db, algorithm, target):
    create_drawn(db, f"{COLUMNS}, u(i, 'b') AS b, {target} AS price", 2000)
    assert db.induce("t", algorithm=algorithm).model.rule_count == 0


def test_wild_values_do_not_hide_the_effects(db):
    create_drawn(db, f"{COLUMNS}, if(i % 700 = 3, 1e9, {PRICE}) AS price", 2000)
    assert sorted(map(abs, effects(db.induce("t", effects="add")).values())) == pytest.approx(
        [25, 40], abs=3
    )


@pytest.mark.slow
@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_threads_and_row_order_change_nothing(algorithm):
    def learned(threads, order):
        with sqlsq.connect(threads=threads) as db:
            create_drawn(db, f"{COLUMNS}, u(i, 'w') AS w, {PRICE} + a / 3 AS price", 1500, "drawn")
            execute(db, f"CREATE TABLE t AS FROM drawn ORDER BY {order}")
            run = db.induce("t", algorithm=algorithm, weight="w", sample=900)
            return run.model, run.evaluations

    assert learned(1, "id") == learned(4, "price")


def test_the_kind_of_target_is_guessed_and_can_be_overruled(db, prices):
    create_drawn(db, "i % 10 AS a, i % 10 // 2 AS stars", 200, "ratings")
    assert not db.induce("ratings").model.target.ordered
    assert db.induce("ratings", target_kind="number").model.target.ordered
    with pytest.raises(sqlsq.SqlsqError, match="scorecard"):
        db.induce(prices, algorithm="cn2")


@pytest.mark.slow
def test_compare_explain_and_report_serve_a_number(cli, tmp_path):
    with sqlsq.connect(tmp_path / "d.duckdb") as db:
        db.induce(create_drawn(db, f"{COLUMNS}, {PRICE} AS price", 400), name="r")
        db.compare("t", folds=2)
        assert execute(db, "SELECT min(r2) > 0.9 FROM sq.comparisons") == [(True,)]
    assert "a > 12" in cli.ok("explain", "d.duckdb", "t", "--where", "id = 1").stdout.replace(
        "<=", ">"
    )
    cli.ok("report", "d.duckdb", "r", "--output", "r.html")
    assert "Predicted against actual mean" in (tmp_path / "r.html").read_text()
