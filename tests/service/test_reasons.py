"""The score and its reasons, from classify, explain, the exports and the macro."""

import math
import sqlite3
from contextlib import closing
from functools import partial

import pytest

import sqlsq
from tests.exchange.engines import SQLITE_TYPES, definition
from tests.service.applicants import (
    KINDS,
    SCORES,
    classified,
    nearly,
    quick_for,
    reckoned_parts,
    reckoned_reasons,
    reckoned_score,
    rows_of,
)
from tests.support import DATA, execute

CARD = """event: bad
IF age <= 25 THEN +4 points
IF owns = true AND income > 50 THEN -10 points
ALWAYS -1 point
"""


@pytest.mark.slow
def test_the_models_have_what_the_other_tests_are_about(learned):
    for kind in SCORES:
        rules = learned(kind).model.rules
        tested = [each for rule in rules for each in rule.conditions]
        assert any(each.excluded for each in tested), kind
        assert any(len({each.attribute for each in rule.conditions}) > 1 for rule in rules), kind


@pytest.mark.parametrize("kind", quick_for(["credit", "factors", "tiers"], KINDS))
def test_classify_agrees_with_a_reckoning(bank, learned, kind):
    run, rows = learned(kind), rows_of(bank, "fresh")
    found = classified(run, "fresh", with_=["score", "reasons"] if kind in SCORES else "reasons")
    expected = reckoned_reasons(run.model, rows_of(bank, "applicants"), rows)
    assert [row["reasons"] for row in found] == expected
    assert "" in expected and any("," in reasons for reasons in expected)
    if kind in SCORES:
        scores = map(partial(reckoned_score, run.model), rows)
        assert [row["score"] for row in found] == pytest.approx([*scores], rel=1e-12, abs=1e-12)


@pytest.mark.parametrize("kind", quick_for(["credit", "factors", "tiers"], KINDS))
def test_the_exports_and_the_macro_agree_with_classify(bank, learned, kind):
    run = learned(kind)
    risk = ["risk"] * (run.model.event is not None)
    with_ = [*risk, *["score"] * (kind in SCORES), "reasons"]
    expected = [
        nearly(row[name] for name in ("prediction", *with_))
        for row in classified(run, "fresh", with_=with_[len(risk) :])
    ]
    rows = execute(bank, "FROM fresh")
    with closing(sqlite3.connect(":memory:")) as lite:
        lite.execute(definition(bank, "fresh", SQLITE_TYPES))
        lite.executemany(f"INSERT INTO fresh VALUES ({', '.join('?' * len(rows[0]))})", rows)
        for dialect, engine in (("duckdb", bank.session.connection), ("sqlite", lite)):
            found = sorted(engine.execute(run.to_sql(dialect, "fresh", with_=with_)).fetchall())
            assert [row[len(rows[0]) :] for row in found] == expected, dialect
    names = ["prediction", *risk]
    by_macro = f"SELECT {', '.join(names)} FROM sq.classify('{kind}', 'fresh') ORDER BY id"
    assert [
        (first if risk else float(first), *rest) for first, *rest in execute(bank, by_macro)
    ] == [nearly(row[name] for name in names) for row in classified(run, "fresh")]


@pytest.mark.parametrize("kind", quick_for(["credit"], ["credit", "factors"]))
def test_explain_gives_each_reason_its_size(bank, learned, kind):
    run, rows = learned(kind), rows_of(bank, "fresh")[:30]
    parts = reckoned_parts(run.model, rows_of(bank, "applicants"), rows)
    size = math.exp if kind == "factors" else float
    for told, own in zip(run.explain("fresh", "id < 3030", limit=30), parts, strict=True):
        largest = [
            (name, pytest.approx(size(n), abs=1e-4)) for name, n in own.most_common(3) if n > 0
        ]
        assert [(each.attribute, each.raises) for each in told.reasons] == largest


def test_explain_leads_with_what_a_missed_credit_cost(cli):
    with sqlsq.connect("bank.duckdb") as db:
        execute(
            db,
            """CREATE TABLE t AS FROM (VALUES (20, false, 60, 'bad'), (40, true, 60, 'good'),
               (41, true, 70, 'good'), (42, true, 10, 'good')) v(age, owns, income, status)""",
        )
        db.import_rules(CARD, "t")
    lines = cli.ok("explain", "bank.duckdb", "t", "--where", "age = 20").stdout.splitlines()
    assert lines[3:7] == [
        "  Reasons, beside the average row:",
        "    owns = false: +5.0 points",
        "      +5.0 points for missing rule 2: IF owns = true AND income > 50 THEN -10 points",
        "    age = 20: +3.0 points",
    ]
    assert "  Score: 3 points" in lines
    shown = cli.ok("classify", "bank.duckdb", "t", "--with", "score,reasons").stdout.splitlines()
    assert [line.split()[-2:] for line in shown[:2]] == [["score", "reasons"], ["3", "owns,age"]]


def test_what_has_no_score_or_no_reasons_is_refused(bank, learned):
    with pytest.raises(sqlsq.SqlsqError, match="A list ranks by its risk"):
        learned("tiers").classify("fresh", with_="score")
    with pytest.raises(sqlsq.SqlsqError, match="has a score"):
        learned("means").to_sql(with_="score")
    votes = bank.import_rules("IF petal_width <= 0.8 THEN setosa +2\n", DATA / "iris.tab")
    with pytest.raises(sqlsq.SqlsqError, match="learn with --class"):
        votes.to_sql(with_="reasons")
