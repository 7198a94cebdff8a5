"""induce --from, --add and --tune."""

import shlex
from statistics import fmean

import pytest

import sqlsq
from sqlsq.model.text import body_text
from sqlsq.sklearn import RuleClassifier, RuleRegressor
from tests.service.applicants import ATTRIBUTES, classified, learn, printed, quick_for
from tests.support import DATA, execute
from tests.tables import create_planted, notes

PLANTED = [
    "tenure <= 11 AND plan = basic",
    "tickets > 6 AND rating <= 3.9",
    "spend > 250 AND payment IS NULL",
    "age <= 29 AND usage <= 0.4 AND channel = web",
    "income <= 30000 AND region = r3",
    "spend > 100 AND plan <> team AND campaign = c7",
]
OFF = [
    "tenure <= 14 AND plan = basic",
    "tickets > 5 AND rating <= 4.8",
    "spend > 200 AND payment IS NULL",
    "age <= 35 AND usage <= 0.32 AND channel = web",
    "income <= 24000 AND region = r3",
    "spend > 120 AND plan <> team AND campaign = c7",
]
USELESS = "x1 > 0.9 AND device = d2"


def listed(bodies):
    return "".join(f"IF {body} THEN leaves\n" for body in bodies) + "ELSE stays\n"


def bodies(run, origin):
    return [body_text(rule.body) for rule in run.model.rules if rule.origin == origin]


def columns(body):
    return [condition.split()[0] for condition in body.split(" AND ")]


@pytest.fixture(scope="module")
def shop():
    with sqlsq.connect(threads=1) as db:
        create_planted(db, 9000, name="t")
        db.import_rules(listed(PLANTED), "t", holdout="1/3", name="best")
        db.import_rules(listed([*OFF[:3], USELESS, *OFF[3:]]), "t", holdout="1/3", name="off")
        yield db


def is_near_the_best(db, run):
    return run.evaluations[-1].accuracy >= db.run("best").evaluations[-1].accuracy - 0.005


def test_three_planted_rules_are_kept_and_the_others_added(shop):
    run = shop.induce("t", from_=listed(PLANTED[:3]), holdout="1/3")
    assert bodies(run, "kept") == PLANTED[:3]
    assert sorted(map(columns, bodies(run, "new"))) == sorted(map(columns, PLANTED[3:]))
    assert is_near_the_best(shop, run)
    origins = execute(shop, "SELECT origin FROM sq.rules WHERE run = ? ORDER BY 1", [run.name])
    assert origins == [("kept",)] * 3 + [("new",)] * 3 + [(None,)]
    assert shop.reproduce(run.name)


@pytest.mark.parametrize("algorithm", quick_for(["sq-pruned"], ["sq-pruned", "scorecard", "boost"]))
def test_tuning_moves_thresholds_and_drops_the_rule_that_the_audit_names(shop, algorithm):
    assert "No better than the base rate, up to chance: rule 4 (" in notes(shop.run("off"))
    run = shop.induce("t", from_="off", tune=True, add=0, algorithm=algorithm)
    assert [*map(columns, bodies(run, "tuned"))] == [*map(columns, PLANTED)]
    assert is_near_the_best(shop, run)
    assert f"Dropped 1 starting rule for not earning a place: IF {USELESS}." in notes(run)


@pytest.mark.parametrize("algorithm", ["sq-pruned", "scorecard"])
@pytest.mark.slow
def test_tuning_keeps_to_a_limit_below_the_starting_rules(shop, algorithm):
    run = shop.induce("t", from_="best", tune=True, add=0, max_rules=2, algorithm=algorithm)
    assert run.model.rule_count == 2
    assert "tickets" in {each.name for each in run.model.attributes}


@pytest.mark.slow
def test_the_result_stands_beside_the_starting_rules_on_the_same_rows(shop):
    run = shop.induce("t", from_="off", add=1)
    assert len(bodies(run, "new")) == 1 and len(bodies(run, "kept")) == 7
    lines = {line[:14].strip(): line for line in printed(run).splitlines()}
    for name, own in (("starting rules", shop.run("off")), ("this run", run)):
        assert f" {own.evaluations[-1].precision:.1%} " in lines[name]
        assert "3,000" in lines[name]


@pytest.mark.slow
def test_a_budget_is_for_all_rules_and_goes_to_the_riskiest(shop):
    run = shop.induce("t", from_="off", budget="5%", add=0)
    assert "which exceeds the budget of 5%" in notes(run)
    assert [body_text(r.body) for r in run.model.rules if run.model.flags(r)] == OFF[4:]
    assert run.evaluations[0].flagged <= 0.05
    assert printed(run).count("(not flagged)") == 5
    assert shop.import_rules(printed(run)).evaluations[0].flagged == run.evaluations[0].flagged


@pytest.mark.slow
def test_a_budget_is_filled_around_kept_rules(bank):
    start = "IF owns = true THEN good\nIF age <= 22 AND income <= 30 THEN bad\nELSE good\n"
    started, fresh = (learn(bank, "status", budget="15%", from_=own) for own in (start, None))
    assert 0.135 < started.evaluations[0].flagged <= 0.15
    assert started.evaluations[0].recall >= 0.95 * fresh.evaluations[0].recall
    assert bodies(started, "kept") == ["owns = true", "age <= 22 AND income <= 30"]


@pytest.mark.parametrize("kind", quick_for(["credit"], ["points", "credit", "weights", "factors"]))
def test_a_struck_rule_is_noticed_and_the_refit_has_the_right_mean(bank, learned, kind):
    run = learned(kind)
    left = [line for line in run.to_text().splitlines() if not line.startswith("IF age")]
    struck = bank.import_rules("\n".join(left))
    assert f"--from {struck.name} --add 0" in notes(struck)
    refitted = bank.induce("applicants", from_=struck.name, add=0)
    assert refitted.record.algorithm == run.record.algorithm
    assert bodies(refitted, "kept") == [body_text(rule.body) for rule in struck.model.rules[:-1]]
    assert refitted.model.base_score == run.model.base_score
    rows = classified(refitted, "applicants")
    pairs = [
        (row["prediction"], row["loss"])
        if kind == "factors"
        else (row["risk"], row["status"] == "bad")
        for row in rows
    ]
    predicted, actual = map(fmean, zip(*pairs, strict=True))
    assert predicted == pytest.approx(actual, rel=0.02)


@pytest.mark.slow
def test_an_edit_keeps_the_promises_of_its_run(bank):
    first = learn(bank, "status", budget="10%", increasing=["age"], max_rules=2)
    edited = bank.import_rules(first.to_text())
    run = bank.induce("applicants", from_=edited.name)
    assert "As for the starting rules: --budget 0.1 --increasing age" in notes(run)
    assert bodies(run, "new") and {each.name for each in run.model.attributes} <= {*ATTRIBUTES}
    other = bank.induce("applicants", from_=edited.name, add=0, cost=3).record.parameters
    assert (other["budget"], other["cost"]) == (None, 3)


@pytest.mark.slow
def test_rules_that_saw_the_held_out_rows_are_pointed_out(bank, learned):
    flatter = "were learned from some of these held-out rows"
    split = bank.induce("applicants", from_=learned("tiers").name, add=0, holdout="1/3")
    assert flatter in notes(split)
    fair = learn(bank, "status", holdout="1/3", max_rules=2)
    assert flatter not in notes(bank.induce("applicants", from_=fair.name, add=0))
    assert flatter in notes(bank.induce("applicants", from_=fair.name, add=0, seed=5))


@pytest.mark.slow
def test_a_kept_rule_that_no_row_meets_still_flags(bank):
    run = learn(bank, "status", from_="IF job = pilot THEN bad\nELSE good\n", add=1)
    assert "no training row" in notes(run)
    assert {row["prediction"] for row in classified(run, "fresh") if row["job"] == "pilot"} == {
        "bad"
    }


@pytest.mark.slow
def test_the_advised_command_refits(cli):
    with sqlsq.connect("iris.duckdb") as db:
        card = "event: setosa\nIF petal_width <= 1.5 THEN +9 points\nALWAYS -1 point\n"
        told = notes(db.import_rules(card, DATA / "iris.tab", where="sepal_length > 4.5"))
    advised = shlex.split(told.partition("To refit the rules: sqlsq ")[2])
    assert advised[3:5] == ["--where", "sepal_length > 4.5"]
    [figures] = cli.json(*advised)["evaluations"]
    assert figures["mean_risk"] == pytest.approx(figures["rate"], rel=0.02)


@pytest.mark.slow
def test_a_list_of_classes_gains_the_missing_class(db):
    run = db.induce(DATA / "iris.tab", from_="IF petal_width <= 0.7 THEN setosa\nELSE virginica\n")
    assert bodies(run, "kept") == ["petal_width <= 0.7"]
    assert run.evaluations[0].accuracy > 0.95


@pytest.mark.slow
def test_the_estimators_take_these_options(bank):
    rows = bank.session.connection.sql("FROM applicants LIMIT 800").df()
    start, both = "IF age <= 30 THEN bad\nELSE good\n", {"add": 1, "special": ["bureau=-9"]}
    card = RuleClassifier(from_=start, pdo=40, **both).fit(rows[ATTRIBUTES], rows.status)
    assert "40 more double them" in card.to_text() and len(card.rules_) == 3
    again = RuleClassifier(from_=card.to_text(), add=0).fit(rows[ATTRIBUTES], rows.status)
    assert again.predict_proba(rows[ATTRIBUTES]) == pytest.approx(
        card.predict_proba(rows[ATTRIBUTES]), abs=0.01
    )
    number = RuleRegressor(effects="add", increasing=["age"], max_rules=4)
    older = number.fit(rows[ATTRIBUTES], rows.loss).predict(
        rows[ATTRIBUTES].assign(age=rows.age + 9)
    )
    assert (older >= number.predict(rows[ATTRIBUTES])).all() and "×" not in number.to_text()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"add": 1}, "--add needs --from"),
        ({"from_": "of"}, "There is no run 'of'"),
        ({"from_": "rules.txt"}, "Could not read rules.txt"),
        ({"from_": "off", "algorithm": "cn2"}, "cn2 cannot honour --from"),
        ({"from_": "off", "size": 3}, "more than the 3 conditions"),
        ({"from_": "off", "ignore": ["age"]}, "test 'age', so it cannot be ignored"),
        ({"from_": "off", "increasing": ["age"]}, "test age <= 35, against --increasing"),
    ],
)
def test_a_start_that_cannot_be_kept_is_refused(shop, options, message):
    with pytest.raises(sqlsq.SqlsqError, match=message):
        shop.induce("t", **options)
