"""Reports as Chromium shows them."""

from pathlib import Path

import pytest

from sqlsq.api import reporting
from tests.report.pages import fits_a_phone, learn, shown
from tests.support import DATA, execute

pytestmark = pytest.mark.slow

MARKUP = "</pre></script><img src=//example.invalid/x onerror=alert(1)>&amp;{{ 7*7 }}"


def test_a_classifier(db, visit):
    run = db.induce(DATA / "iris.tab", algorithm="sq", holdout="1/3")
    page, rules, holdout = visit(db, run), run.rules, run.evaluations[1]
    assert shown(page, "#rules td.words") == [rule.text for rule in rules]
    assert shown(page, ".tile strong")[0] == f"{holdout.accuracy:.1%}"
    assert sum(map(int, shown(page, ".matrix .right"))) == holdout.correct
    assert sum(map(int, shown(page, ".matrix .wrong"))) == holdout.rows - holdout.correct
    assert {*shown(page, ".usage th")} == {attribute.name for attribute in run.model.attributes}
    assert page.locator("#plot circle").count() == len(rules)
    assert "1/3" in shown(page, "#parameters dd")

    for descending in (True, False):
        page.get_by_role("button", name="Covered").click()
        covered = [*map(int, shown(page, "[data-title=Covered]"))]
        assert covered == sorted((rule.covered for rule in rules), reverse=descending)
    page.get_by_role("searchbox").fill("VIRGINICA")
    matching = [rule.text for rule in rules if "virginica" in rule.text]
    assert sorted(shown(page, "#rules td.words")) == sorted(matching)
    assert page.locator("#plot circle:not(.dimmed)").count() == len(matching)

    page.get_by_role("button", name="Copy").click()
    page.get_by_role("button", name="Copied").wait_for()
    assert page.evaluate("navigator.clipboard.readText()") == run.to_sql()
    assert fits_a_phone(page)


def test_text_stays_text(db, visit):
    column, values = f"{MARKUP}\r", [MARKUP, "\x1b\u202e"]
    rows = f'SELECT v AS "{column}", v AS "<b>" FROM unnest(?) t(v), range(2)'
    execute(db, f'CREATE TABLE "{MARKUP}" AS {rows}', [values])
    run = db.induce(MARKUP, algorithm="sq", name=MARKUP)
    page = visit(db, run)
    assert shown(page, "#rules td.words") == [rule.text for rule in run.rules]
    assert MARKUP in shown(page, ".legend li")
    assert page.locator("#sql pre").text_content() == run.to_sql()
    assert page.title().endswith(MARKUP)
    assert page.locator("img, h1 b").count() == 0
    assert fits_a_phone(page)

    run.monitor(f'SELECT NULL::TEXT AS "{column}", "<b>" FROM "{MARKUP}"', by='"<b>"')
    page = visit(db, run, title=MARKUP)
    assert shown(page, "h1") == [MARKUP]
    assert page.locator("img, b b, script").count() == 1

    page = visit(db, db.import_rules(run.to_text().replace("most-rules", "first-match"), MARKUP))
    assert MARKUP in page.locator("#scorer option").all_text_contents()
    assert page.locator("img, b b, script").count() == 1

    page = visit(db, db.associate(MARKUP, min_count=2))
    assert any(MARKUP in item for item in shown(page, ".chip"))
    assert page.locator("img").count() == 0


def test_the_sql_has_a_line_for_each_factor(db, visit):
    run = learn(db, "spend", rows=300)
    lines = visit(db, run).locator("#sql pre").text_content().splitlines()
    assert sum("/* rule " in line for line in lines) == len(run.rules) > 2


def test_it_holds_no_source_rows(db):
    db.load(DATA / "credit.csv")
    run = db.induce("credit", algorithm="sq", where="Name <> 'Mrs. Grey'")
    execute(db, "UPDATE sq.stored_rules SET argument = 'Mrs. Brown: yes because Rich = yes'")
    more = '{"arguments": [{"key": "Miss White"}], "engine": "postgresql://me:secret@host"}'
    execute(db, "UPDATE sq.stored_runs SET parameters = json_merge_patch(parameters, ?)", [more])
    run.evaluate(DATA / "credit.csv")
    html = db.report(run.name).html
    assert "argument" in html
    for private in ("Brown", "Grey", "White", "secret", str(DATA)):
        assert private not in html


def test_thousands_of_rules_come_a_page_at_a_time(db, visit):
    execute(db, "CREATE TABLE t AS SELECT i AS a, i % 40 AS y FROM range(2000) r(i)")
    rules = "\n".join(f"IF a = {at} THEN {at % 40}" for at in range(1999))
    page = visit(db, db.import_rules(rules, "t"))
    visible = page.locator("#rules tbody tr:visible")
    assert visible.count() == 50
    page.locator("#rules .more").click()
    assert visible.count() == 200
    page.locator("#rules input").fill("a = 1234")
    assert [text.split()[0] for text in visible.all_inner_texts()] == ["1235"]
    assert shown(page, "#confusion td") == ["39", "(none)", "1"]


def test_a_comparison(db, visit):
    run = db.compare(DATA / "iris.tab", ["sq", "trg"], folds=2)
    page, summary = visit(db, run), run.summary
    places = {
        label.text_content(): [float(label.get_attribute(axis)[:-1]) for axis in "xy"]
        for label in page.locator("#plot .label").all()
    }
    by_size = sorted(summary, key=lambda name: summary[name]["conditions"].mean)
    by_accuracy = sorted(summary, key=lambda name: -summary[name]["accuracy"].mean)
    assert sorted(places, key=lambda name: places[name][0]) == by_size
    assert sorted(places, key=lambda name: places[name][1]) == by_accuracy
    assert fits_a_phone(page)


def test_associations(db, visit, monkeypatch):
    db.load(DATA / "nine-baskets.csv", "b", baskets=True)
    run = db.associate("b", min_count=2, min_confidence=0.7, keep_redundant=True)
    page = visit(db, run)
    assert page.locator("#plot circle").count() == len(shown(page, "#rules td.words")) == 6
    page.get_by_label("Filter by item").select_option(label="D (1)")
    assert shown(page, "#rules td.words") == ["D → B"]
    page.locator("circle:not(.dimmed)").dispatch_event("click")
    assert shown(page, ".picked .words") == ["D → B"]
    assert fits_a_phone(page)

    monkeypatch.setattr(reporting, "MOST_ROWS", 4)
    page = visit(db, db.associate("b", min_count=2, itemsets_only=True))
    assert shown(page, "#rules .hint") == ["These are the 4 commonest. All 13 are in sq.itemsets."]


def test_runs_of_other_kinds_and_empty_ones(db):
    execute(
        db,
        "CREATE TABLE t AS SELECT i % 50 AS who, i AS at,"
        " if(i >= 150 OR i % 7 = 0, 'flu', 'cold') AS what FROM range(200) r(i)",
    )
    execute(
        db,
        "CREATE TABLE kinds AS SELECT unnest(['soy', 'whole']) AS child, 'milk' AS parent;"
        " CREATE TABLE b AS SELECT i, unnest(if(i < 90, ['whole', 'bread'], ['soy'])) AS item"
        " FROM range(120) r(i)",
    )
    baskets = {"transaction": "i", "item": "item", "min_count": 5, "min_confidence": 0.7}
    runs = {
        "but not for": db.associate("b", taxonomy="kinds", differences=True, **baskets),
        "→ later": db.sequences("t", entity="who", time="at", item="what", min_count=5),
        "what = flu": db.anomalies("t", time="at", since="150"),
        "No itemset reaches": db.associate("t", ignore=["at", "who"], min_support=0.99),
        "0</strong><span>rules": db.import_rules("resolution: most-rules\n", "t"),
    }
    for expected, run in runs.items():
        assert expected in db.report(run.name).html


def test_the_command(cli):
    cli.ok("induce", "db.duckdb", DATA / "flu.csv", "--algorithm", "sq")
    assert (
        cli.json("report", "db.duckdb", "--output", "r.html", "--dialect", "mysql")["run"]
        == "flu-1"
    )
    cli.ok("report", "db.duckdb", "--output", "titled.html", "--title", "Flu & us")
    assert "<h1>Flu &amp; us</h1>" in Path("titled.html").read_text(encoding="utf-8")
    assert "FROM `flu`" in Path("r.html").read_text(encoding="utf-8")
    assert "--replace" in cli.refused("report", "db.duckdb", "--output", "r.html")
