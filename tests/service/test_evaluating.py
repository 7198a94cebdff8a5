"""The audit of a rule set, and the figures for each segment."""

import re
from statistics import fmean

import pytest
from scipy.stats import binomtest, ks_2samp
from sklearn.metrics import roc_auc_score

import sqlsq
from tests.service.applicants import classified, quick_for
from tests.support import DATA, execute
from tests.tables import create_drawn, notes

FLAGS = ["age <= 27", "age <= 24 AND debts > 0", "debts > 6", "bureau <= 45"]


def test_the_audit_counts_what_each_rule_alone_catches(bank):
    rules = "".join(f"IF {body} THEN bad\n" for body in FLAGS)
    run = bank.import_rules(rules, "applicants", target="status")
    findings = " ".join(run.evaluate("fresh", force=True).findings)
    for source, said in (("applicants", notes(run)), ("fresh", findings)):
        recounts = []
        for body in FLAGS:
            others = " OR ".join(other for other in FLAGS if other != body)
            alone = f"FROM {source} WHERE {body} AND ({others}) IS NOT TRUE"
            recounts += execute(bank, f"SELECT count(*), count(*) FILTER (status = 'bad') {alone}")
        stored = "SELECT only_covered, only_correct FROM sq.rule_evaluations"
        found = execute(
            bank, f"{stored} WHERE run = ? AND source = ? ORDER BY rule", [run.name, source]
        )
        assert found == recounts
        assert "Rules that overlap: 100% of rule 2 lies within rule 1." in said
        assert re.search(r"No better than the base rate, up to chance: rule .*\b3 \(", said)


def test_rows_that_no_flag_reaches_rank_last(bank):
    open_, closed = (
        bank.import_rules(f"IF income <= 50 THEN bad\n{end}", "applicants", target="status")
        for end in ("", "ELSE good")
    )
    assert open_.evaluations[0].auc == closed.evaluations[0].auc > 0.5
    assert "mean risk" not in notes(open_)


def test_an_exception_is_no_overlap(db):
    rules = "IF petal_width <= 0.8 THEN setosa\nIF petal_width <= 1.7 THEN versicolor\n"
    assert "overlap" not in notes(db.import_rules(rules, DATA / "iris.tab"))
    means = rules.replace("setosa", "petal_length = 1.5").replace("versicolor", "petal_length = 4")
    assert "overlap" not in notes(db.import_rules(means, DATA / "iris.tab"))


def test_a_credit_for_risky_rows_is_named(bank):
    card = "event: bad\nIF owns = true THEN -2 points\nIF age <= 27 THEN -1 point\n"
    said = notes(bank.import_rules(card, "applicants", target="status"))
    assert "up to chance: rule 2 (" in said


@pytest.mark.parametrize("kind", quick_for(["credit"], ["credit", "tiers"]))
def test_each_segment_has_the_figures_of_its_rows(bank, learned, kind):
    run = learned(kind)
    whole, rows = run.evaluate("applicants", by="region"), classified(run, "applicants")
    assert [*whole.segments] == ["r0", "r1", "r2", None] and not whole.findings
    wanted = "rows, actual, flagged, recall, precision, auc, ks, predicted"
    for name, own in whole.segments.items():
        part = [row for row in rows if row["region"] == name]
        bad, good = ([row for row in part if row["status"] == s] for s in ("bad", "good"))
        flagged = [row for row in part if row["prediction"] == "bad"]
        caught, risks = sum(row["status"] == "bad" for row in flagged), [r["risk"] for r in part]
        auc = roc_auc_score([row["status"] == "bad" for row in part], risks)
        ks = ks_2samp(*([row["risk"] for row in side] for side in (bad, good)), method="asymp")
        shares = len(bad) / len(part), len(flagged) / len(part), caught / len(bad)
        expected = len(part), *shares, caught / len(flagged), auc, ks.statistic, fmean(risks)
        stored = (
            f"SELECT {wanted} FROM sq.segments WHERE run = ? AND segment IS NOT DISTINCT FROM ?"
        )
        assert execute(bank, stored, [kind, name]) == [pytest.approx(expected)]
        assert own.gini == pytest.approx(2 * auc - 1)
        interval = binomtest(len(bad), len(part)).proportion_ci(method="wilson")
        assert own.estimates()["rate"][1:] == pytest.approx(tuple(interval), abs=1e-4)
    tested = "SELECT rows FROM sq.evaluations WHERE run = ? AND part = 'test' AND source = ?"
    assert execute(bank, tested, [kind, "applicants"]) == [(3000,)]


@pytest.mark.slow
def test_a_numbers_segments_have_their_means(bank, learned):
    found = learned("factors").evaluate("applicants", by="age // 20").segments
    means = execute(bank, "SELECT age // 20, avg(loss) FROM applicants GROUP BY 1 ORDER BY 1")
    assert [(name, own.means[0]) for name, own in found.items()] == [
        (str(name), pytest.approx(mean)) for name, mean in means
    ]


@pytest.mark.slow
def test_a_segment_that_is_flagged_beyond_its_rate_is_pointed_out(cli):
    with sqlsq.connect("t.duckdb") as db:
        columns = """if(i % 10 = 0, 'north', 'south') AS side, u(i, 'x') AS cause,
            cause + 0.5 * (side = 'north')::INT AS x, u(i, 'y') < if(cause > 0.8, 0.7, 0.1) AS y"""
        db.import_rules("IF x > 0.8 THEN true\nELSE false", create_drawn(db, columns, 4000))
    found = cli.json("evaluate", "t.duckdb", "t", "--by", "side")
    assert [each["segment"] for each in found["segments"]] == ["north", "south"]
    unfair, off = (
        finding for finding in found["findings"] if finding.startswith("Where side is north")
    )
    assert "far more than" in unfair and "the mean risk is" in off
    assert not any("is south" in each and "far more" in each for each in found["findings"])
    assert "\nnorth " in cli.ok("evaluate", "t.duckdb", "t", "--by", "side").stdout
    assert "over 500 different values" in cli.refused("evaluate", "t.duckdb", "t", "--by", "x")
    assert "Did you mean 'side'" in cli.refused("evaluate", "t.duckdb", "t", "--by", "sid")


@pytest.mark.slow
def test_an_edit_is_tested_on_the_same_rows_although_some_repeat(db):
    create_drawn(db, "i % 3 = 0 AS test, i % 7 AS x, i AS other, i % 7 > 4 AS y", 300)
    run = db.induce("t", holdout_where="test", ignore=["test"], use=["other"])
    assert "Tested on the held-out rows" in notes(db.import_rules(run.to_text()))


@pytest.mark.slow
def test_the_held_out_rows_of_a_file_do_not_flatter(db):
    run = db.induce(DATA / "iris.tab", holdout_where="sepal_width > 3.2")
    assert not run.evaluate(DATA / "iris.tab", where="sepal_width > 3.2").is_seen
    assert run.evaluate(DATA / "iris.tab", where="sepal_width > 3").is_seen
