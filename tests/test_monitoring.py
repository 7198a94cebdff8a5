import gzip
import math
from statistics import fmean

import pytest

import sqlsq
from sqlsq import SqlsqError
from tests.cases import CASES, create_case
from tests.support import DATA, ROOT, execute
from tests.tables import added, create_drawn, create_planted, recount

RULES = """IF tenure <= 11 AND plan = basic THEN leaves
ELSE IF tickets > 6 AND rating <= 3.95 THEN leaves
ELSE IF spend > 250 AND payment IS NULL THEN leaves
ELSE IF income <= 30000 AND region = r3 THEN leaves
ELSE stays
"""


@pytest.fixture(scope="module")
def shop():
    with sqlsq.connect(threads=1) as db:
        create_planted(db, 4000, name="old")
        execute(db, "CREATE TABLE new AS SELECT *, age % 3 AS week FROM planted(6000, 2)")
        db.import_rules(RULES, "old", name="churn")
        yield db


def alarms(found):
    """Beside those on the score as a whole."""
    return {(check.subject, check.measure) for check in found.alarms if check.subject != "score"}


def of_the_score(found):
    return {check.measure: check for check in found.checks if check.subject == "score"}


def changed(replacement):
    return f"SELECT * REPLACE ({replacement}) FROM new"


def test_a_renamed_category_is_named(shop):
    found = shop.monitor(changed("replace(plan, 'basic', 'starter') AS plan"), "churn")
    assert alarms(found) == {("plan", "unknown"), ("rule 1", "firing")}
    assert "never saw: 'starter'. Much rarer than in training: 'basic'." in found.causes[0]


@pytest.mark.parametrize(
    "rows",
    [
        changed("NULL::DOUBLE AS rating"),
        changed("rating::VARCHAR AS rating"),
        "SELECT * EXCLUDE (rating) FROM new",
    ],
)
def test_a_column_gone_missing_is_named(shop, rows):
    assert alarms(shop.monitor(rows, "churn")) >= {("rating", "missing"), ("rule 2", "firing")}


def test_a_changed_unit_is_named_without_labels(shop):
    found = shop.monitor(
        "SELECT * EXCLUDE (class) REPLACE (income / 1000 AS income) FROM new", "churn"
    )
    assert alarms(found) == {("income", "magnitude"), ("rule 4", "firing")}
    assert "'income' are about 1,000 times smaller" in found.causes[0]
    assert "precision" not in {check.measure for check in found.checks}


def test_a_decayed_rule_is_named_in_its_period(shop):
    rows = changed(
        "CASE WHEN week = 2 AND tickets > 6 AND x1 < 0.5 THEN 'stays' ELSE class END AS class"
    )
    [alarm] = (a for a in shop.monitor(rows, "churn", by="week").alarms if a.subject != "score")
    assert (alarm.period, alarm.subject, alarm.measure) == ("2", "rule 2", "precision")


def test_a_renamed_class_is_named(shop):
    found = shop.monitor(changed("upper(class) AS class"), "churn")
    assert "'STAYS' (it knows 'stays')" in found.causes[0]


@pytest.mark.slow
@pytest.mark.parametrize("resolution", ["first-match", "summed-counts"])
def test_the_figures_are_those_of_plain_counts(shop, resolution):
    text = (
        RULES
        if resolution == "first-match"
        else f"resolution: {resolution}\n" + RULES.replace("ELSE IF", "IF")
    )
    run = shop.import_rules(text, "old")
    assert run.record.resolution == resolution
    run.monitor("new")
    stored = "SELECT observed FROM sq.monitoring WHERE run = ? AND measure = ? ORDER BY rule"
    firing, precision = (
        [x for (x,) in execute(shop, stored, [run.name, m])] for m in ("firing", "precision")
    )
    counts = recount(shop, run, "new")
    assert firing[:4] == [covered / 6000 for covered, _ in counts[:4]]
    assert precision == [correct / covered for covered, correct in counts]


@pytest.mark.slow
def test_fresh_rows_seldom_raise_an_alarm_even_for_overfitted_rules(db):
    run = db.induce(create_planted(db, 500), algorithm="cn2", max_rules=12)
    create_planted(db, 20_000, seed=3, name="fresh")
    trials = [run.monitor("fresh", where=f"rowid // 1000 = {trial}") for trial in range(20)]
    assert sum(bool(found.alarms) for found in trials) <= 1
    assert not run.monitor("fresh").alarms


def test_a_sure_but_small_change_is_no_alarm_and_counts_are_observations(db):
    def table(name, a_yes, a_no):
        rows = f"('a', 'yes', {a_yes}), ('a', 'no', {a_no}), ('b', 'no', 9000000), ('b', 'yes', 9)"
        execute(db, f"CREATE TABLE {name} AS FROM (VALUES {rows}) t(x, y, n)")
        return name

    rules = "IF x = a THEN yes\nELSE no\n"
    run = db.import_rules(rules, table("t", 900_000, 100_000), target="y", count="n")
    assert not run.monitor(table("slight", 960_000, 140_000)).alarms
    assert alarms(run.monitor(table("large", 600_000, 400_000))) == {("rule 1", "precision")}


def test_rows_of_one_group_are_no_independent_evidence(db):
    rows = (
        "SELECT i // 50 AS who, (hash({} + i // 50) % 10)::INT AS x, x > 6 AS y FROM range(5000)"
        " r(i)"
    )
    execute(db, f"CREATE TABLE t AS {rows.format(0)}")
    run = db.import_rules("IF x > 6 THEN true\nELSE false\n", "t", target="y", group="who")
    skewed = (
        "SELECT * REPLACE (CASE WHEN who < 20 THEN 9 ELSE x END AS x, who < 20 OR y AS y) FROM t"
    )
    assert not run.monitor(skewed).alarms
    alone = db.import_rules(run.to_text(), "SELECT x, y FROM t", keep_copies=True)
    assert alone.monitor(f"SELECT x, y FROM ({skewed})").alarms


@pytest.mark.parametrize("algorithm", ["sq-pruned", "scorecard"])
def test_a_number_is_checked_by_each_rules_mean(db, algorithm):
    execute(
        db,
        "CREATE TABLE t AS SELECT ['a', 'b', 'b'][i % 3 + 1] AS k,"
        " 1e9 + 100 * (k = 'a')::INT + hash(i) % 4999 / 100 AS y FROM range(1800) r(i)",
    )
    run = db.induce("FROM t LIMIT 900", algorithm=algorithm)
    assert not run.monitor("FROM t OFFSET 900").alarms
    found = run.monitor("SELECT k, CASE WHEN k = 'a' THEN y + 40 ELSE y END AS y FROM t")
    assert {measure for _, measure in alarms(found)} == {"mean"}
    [(mean,)] = execute(db, "SELECT avg(y) + 40 FROM t WHERE k = 'a'")
    assert max(check.observed for check in found.alarms) == pytest.approx(mean, abs=1e-3)


def test_periods_build_a_history_and_are_replaced(shop):
    run = shop.import_rules(RULES, "old")

    def periods_after(rows, by):
        execute(shop, f"CREATE OR REPLACE VIEW today AS {rows}")
        run.monitor("today", by=by)
        stored = (
            "SELECT period FROM sq.monitoring WHERE run = ? AND rule = 5 AND measure = 'firing'"
        )
        return [period for (period,) in execute(shop, stored, [run.name])]

    assert periods_after("FROM new WHERE week > 0", "week * 5") == ["5", "10"]
    assert periods_after("FROM new WHERE week < 2", "week * 5") == ["0", "5", "10"]
    assert periods_after("FROM new", "nullif(week > 0, true)") == ["(none)", "false"]
    assert periods_after("FROM new", None) == [None]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"by": "x1 + x2"}, "too many periods"),
        ({"by": "1; DROP TABLE new"}, "--by takes one SQL expression"),
        ({"by": "[week]"}, "a date, a number or a text"),
        ({"where": "week > 9"}, "new has no row that passes --where"),
    ],
)
def test_bad_input_is_refused(shop, options, cause):
    with pytest.raises(SqlsqError, match=cause):
        shop.monitor("new", "churn", **options)


@pytest.mark.slow
def test_a_run_of_the_first_release_is_monitored_and_an_alarm_exits_3(cli, tmp_path):
    old = tmp_path / "old.duckdb"
    old.write_bytes(gzip.decompress((ROOT / "tests/releases/0.1.0.duckdb.gz").read_bytes()))
    for run in ("sq", "cn2-unordered", "boost", "hct", "sphere", "held out"):
        assert not cli.json("monitor", old, DATA / "iris.tab", "--run", run)["alarm"]
    millimetres = "SELECT * REPLACE (petal_length * 10 AS petal_length) FROM iris"
    result = cli("monitor", old, millimetres, "--run", "typed")
    assert result.exit_code == 3
    assert "'petal_length' are about 10 times larger" in result.stdout
    cli.ok("sql", old, "DELETE FROM iris WHERE sepal_length > 7")
    result = cli("monitor", old, millimetres, "--run", "typed")
    assert result.exit_code == 3
    assert "only its rules can raise an alarm" in result.stderr


@pytest.mark.slow
@pytest.mark.parametrize("algorithm", ["sq-pruned", "scorecard"])
def test_a_rate_that_rises_or_falls_everywhere_is_an_alarm(db, algorithm):
    calm, wave = create_case(db, "calm"), create_case(db, "wave")
    for old, new in ((calm, wave), (wave, calm)):
        rate = of_the_score(db.induce(old, algorithm=algorithm).monitor(new))["rate"]
        assert rate.alarm
        assert [(rate.observed,)] == execute(db, f"SELECT avg((y = 'fraud')::INT) FROM {new}")


def test_many_small_shifts_are_an_alarm_on_the_score(db):
    run = db.induce(CASES / "drift.csv", algorithm="scorecard")
    checks = of_the_score(run.monitor(CASES / "drift-new.csv"))
    risks = added(run, CASES / "drift-new.csv", "risk")
    flags = [guess == "bad" for guess in added(run, CASES / "drift-new.csv", "prediction")]
    assert checks["flagged"].alarm
    assert checks["flagged"].observed == pytest.approx(fmean(flags))
    assert checks["mean"].observed == pytest.approx(fmean(risks))
    assert not run.monitor("drift").alarms
    assert of_the_score(run.monitor("drift"))["psi"].observed == pytest.approx(0, abs=1e-9)


@pytest.mark.parametrize("target", ["u(i, 'y') < (x + 1) / 10", "x * 100 + u(i, 'y')"])
def test_the_stability_index_is_the_usual_one(db, target):
    create_drawn(db, f"i % 4 AS x, {target} AS y", 8000)
    run = db.induce("t", algorithm="scorecard")
    psi = of_the_score(run.monitor("FROM t UNION ALL SELECT t.* FROM t, range(2) WHERE x = 3"))[
        "psi"
    ]
    shares = [1 / 6, 1 / 6, 1 / 6, 1 / 2]
    assert psi.observed == pytest.approx(sum((s - 1 / 4) * math.log(4 * s) for s in shares))
    assert psi.alarm


@pytest.mark.parametrize("change", ["y * 100", "y + 12"])
def test_one_slip_in_training_does_not_blind_it(db, change):
    run = db.induce(create_case(db, "one_slip"))
    assert not run.monitor("prices").alarms
    assert run.monitor(f"SELECT a, b, {change} AS y FROM prices").alarms


def test_a_survey_leads_one_to_expect_its_population(db):
    run = db.induce(CASES / "sampled.csv", survey_weight="wt", algorithm="scorecard")
    assert not run.monitor(
        "SELECT * EXCLUDE (wt, k) FROM sampled, range(20) r(k) WHERE k < wt"
    ).alarms
    assert not run.monitor("sampled").alarms
    assert run.monitor("SELECT * EXCLUDE (wt) FROM sampled").alarms
