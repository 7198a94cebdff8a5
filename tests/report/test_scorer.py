"""The form for one case, against `classify`."""

from datetime import date, datetime, time
from decimal import Decimal
from itertools import product

import pytest

from sqlsq.model.attributes import spell
from tests.report.pages import CUSTOMERS, learn, shown
from tests.tables import create, create_drawn

pytestmark = pytest.mark.slow

FILL_IN = """(scorer, cases) => cases.map((cells) => {
  for (const control of scorer.querySelectorAll("input, select")) {
    const cell = cells[control.labels[0].textContent];
    const choices = [...(control.options ?? [])].map((option) => option.text);
    const choice = cell === null ? "(missing)" : choices.includes(cell) ? cell : "(any other)";
    control.value = control.options ? choice : (cell ?? "");
    control.dispatchEvent(new Event("input", { bubbles: true }));
  }
  const results = [...scorer.querySelectorAll("[data-result]")];
  return Object.fromEntries(results.map(({ dataset }) => [dataset.result, dataset.value]));
})"""


def assert_as_classify(page, run, source, results):
    """On every row. It returns the page's answers."""
    added = [name for name in ("score", "reasons") if name in results]
    classified = run.classify(source, with_=added, force=True)
    rows = [dict(zip(classified.columns, row, strict=True)) for row in classified.fetchall()]
    cases = [{name: None if c is None else spell(c) for name, c in row.items()} for row in rows]
    answers = page.locator(".scorer").evaluate(FILL_IN, cases)
    for row, answer in zip(rows, answers, strict=True):
        assert answer.keys() - {"rule"} == {*results}
        for name in results:
            if isinstance(row[name], float | Decimal):
                assert float(answer[name]) == pytest.approx(float(row[name]), rel=1e-9), row
            else:
                assert answer[name] == ("" if row[name] is None else spell(row[name])), row
        if "rule" in answer:
            assert answer["rule"].startswith(f"Rule {row['rules'][0]}:" if row["rules"] else "None")
    return answers


OF_A_SCORE = ["score", "risk", "prediction", "reasons"]
OF_A_NUMBER = ["prediction", "reasons"]
MODELS = {
    "list": ("leaves", {"budget": "20%"}, ["risk", "prediction", "reasons"]),
    "scorecard": ("leaves", {"algorithm": "scorecard", "special": "record=-9"}, OF_A_SCORE),
    "credit scale": ("leaves", {"algorithm": "scorecard", "pdo": 20, "budget": "10%"}, OF_A_SCORE),
    "boost": ("leaves", {"algorithm": "boost", "special": "record=-9"}, OF_A_SCORE),
    "list of numbers": ("spend", {"algorithm": "sq-pruned"}, OF_A_NUMBER),
    "factors": ("spend", {"algorithm": "scorecard"}, OF_A_NUMBER),
    "amounts": ("spend", {"algorithm": "boost", "effects": "add"}, OF_A_NUMBER),
    "list of classes": ("grade", {}, ["prediction", "probability", "reasons"]),
    "points for classes": ("grade", {"algorithm": "scorecard"}, ["prediction", "probability"]),
    "boost for classes": ("grade", {"algorithm": "boost"}, ["prediction", "probability"]),
}


@pytest.mark.parametrize("model", MODELS)
def test_it_equals_classify_on_200_rows(db, visit, model):
    target, options, results = MODELS[model]
    run = learn(db, target, **options)
    create_drawn(db, CUSTOMERS, 1700, "more")
    new = "SELECT * REPLACE (if(id % 25 = 0, 'z', plan) AS plan) FROM more WHERE id >= 1500"
    answers = assert_as_classify(visit(db, run), run, new, results)
    assert len(answers) == 200
    assert all(len({answer[name] for answer in answers}) > 1 for name in results)


def test_a_missed_credit_is_shared_among_the_attributes_that_fail(db, visit):
    create_drawn(db, CUSTOMERS, 200)
    rules = """
        IF months > 20 AND plan = a AND paper = true THEN yes -3
        IF fee > 40 AND fee <= 70 AND record <= 5 THEN yes +2
        IF at least 2 of paper = true, months > 40, fee IS NULL THEN yes -1.5
        IF plan <> b THEN yes +0.1
        ALWAYS no +0.1
    """
    run = db.import_rules(f"event: yes\n{rules}", "t", target="leaves")
    assert_as_classify(visit(db, run), run, "t", OF_A_SCORE)


@pytest.mark.parametrize(
    ("type_", "cells", "bodies"),
    [
        ("BIGINT", [2**53, 2**53 + 1, -3], ["x <= -3", f"x > {2**53}"]),
        ("DECIMAL(30, 20)", ["0.1", "0.10000000000000000001", "-0.5"], ["x = -0.5", "x > 0.1"]),
        ("FLOAT", [0.1, 0.7, 0.8], ["x <= 0.1", "x = 0.7"]),
        ("DOUBLE", [1e-7, 2.5, 1e22], ["2 * coalesce(x, 9) >= 17", "3 * (x - 2)^2 <= 1"]),
        ("DATE", [date(2024, 1, 31), date(2024, 2, 1)], ["x > '2024-01-31'", "x IS NULL"]),
        ("TIME", [time(9, 30), time(9, 30, 1)], ["x <= '09:30'", "x IS NOT NULL"]),
        (
            "TIMESTAMP",
            [datetime(2024, 5, 1), datetime(2024, 5, 1, 0, 0, 1)],
            ["x = '2024-05-01 00:00:00'", "x > '2024-05-01 00:00:00'"],
        ),
        ("TEXT", ["A REFUND, now", "İZMİR", "hello"], ["x CONTAINS 'refund'", "x CONTAINS 'izm'"]),
        ("TEXT", ["Refunded", "hello", "no"], ["x = no", "x NOT CONTAINS 'refund'"]),
    ],
)
def test_every_type_and_operator(db, visit, type_, cells, bodies):
    create(db, f"x {type_}, y TEXT", [*product([*cells, None], "pq")])
    run = db.import_rules("IF {} THEN p\nELSE IF {} THEN q\n".format(*bodies), "t")
    answers = assert_as_classify(visit(db, run), run, "t", ["risk", "prediction", "reasons"])
    assert {"p", "q"} <= {answer["prediction"] for answer in answers}


def test_a_reader_types_a_case(db, visit):
    create_drawn(db, CUSTOMERS, 200)
    rules = """
        event: yes
        IF months <= 12 THEN +4 points
        IF plan = c THEN +3 points
        ALWAYS 0 points
        scale: 0 points = a risk of 20%, and 2 more double the odds
        cut-off: flagged above 5 points
    """
    page = visit(db, db.import_rules(rules, "t", target="leaves"))
    form = page.locator("#scorer")
    form.get_by_label("months").fill("30")
    form.get_by_label("plan").select_option("(any other)")
    assert shown(page, "#scorer dd") == ["0", "20.0%", "not flagged", "none"]
    form.get_by_label("months").fill("3")
    page.keyboard.press("Tab")
    page.keyboard.type("c")
    # The odds are 1 to 4, times 2 to the power 3.5.
    assert shown(page, "#scorer dd") == ["7", "73.9%", "flagged", "months: 3\nplan: c"]
    form.get_by_label("months").press_sequentially("e")
    assert {*shown(page, "#scorer dd")} == {"?"}


def test_it_offers_no_rare_value(db, visit):
    create(db, "name TEXT, y TEXT", [("Ann", "p"), ("Mrs. Grey", "q"), *[("Bob", "q")] * 10])
    page = visit(db, db.import_rules("IF name = Ann THEN p\nELSE q\n", "t"))
    choices = page.locator("#scorer option").all_text_contents()
    assert choices == ["Ann", "Bob", "(any other)", "(missing)"]
    assert "Grey" not in page.content()
