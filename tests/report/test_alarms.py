"""Monitoring in a report."""

import pytest

from tests.report.pages import fits_a_phone, shown
from tests.support import execute
from tests.tables import create_drawn

pytestmark = pytest.mark.slow

COLUMNS = "10 + i % 50 AS size, ['a', 'b'][i // 50 % 2 + 1] AS kind, size > 40 AND kind = 'a' AS y"
RULES = "IF size > 40 AND kind = a THEN true\nELSE false\n"


@pytest.fixture
def run(db):
    return db.import_rules(RULES, create_drawn(db, COLUMNS, 1000))


def create_days(db, changes):
    create_drawn(db, f"{COLUMNS}, DATE '2026-01-01' + (i // 100)::INT AS day", 18_000, "plain")
    execute(db, f"CREATE TABLE days AS SELECT * REPLACE ({changes}) FROM plain")


def test_every_alarm_of_180_days_is_at_the_top(db, visit, run):
    create_days(
        db,
        "if(day = '2026-01-05', 100 * size, size) AS size,"
        " CASE day WHEN '2026-01-12' THEN NULL WHEN '2026-01-20' THEN 'Q7' ELSE kind END AS kind",
    )
    alarms = run.monitor("days", by="day").alarms
    page = visit(db, run)
    assert f"raised {len(alarms)} alarms, in 3 of 180 periods" in shown(page, ".warnings li")[0]
    assert page.locator("main > section").nth(1).get_attribute("id") == "alarms"
    assert shown(page, ".log dt") == ["2026-01-20", "2026-01-12", "2026-01-05"]
    assert len(shown(page, ".log li")) == len(alarms)
    assert shown(page, ".log li:first-child") == [
        "kind has a value unknown from training in 100.0% of 100 rows, where 0.0% was expected."
        " Is there a new value, or a new spelling of an old one?",
        "kind is missing in 100.0% of 100 rows, where 0.0% was expected."
        " Has it been renamed, or is it no longer filled in?",
        "size is typically 3,103 in 100 rows, where 31.0 was expected."
        " That is about 100 times larger. Has its unit changed?",
    ]
    assert (
        "Rule 1 covers 50.0% of 100 rows, where 19.0% was expected. The rule tests size > 40 AND"
        " kind = a. The likely cause is the change in size."
    ) in shown(page, ".log li")
    assert "Q7" not in page.content()
    assert fits_a_phone(page)

    chart = page.locator("#monitoring figure", has_text="kind: missing values")
    assert chart.locator(".reading").inner_text() == "2026-06-29: 0.0%"
    page.get_by_label("Read a period").focus()
    for key in ("Home", *["ArrowRight"] * 11):
        page.keyboard.press(key)
    assert chart.locator(".reading").inner_text() == "2026-01-12: 100.0%"


def test_a_long_log_is_folded_but_not_on_paper(db, visit, run):
    create_days(db, "if(day < '2026-02-10', NULL, kind) AS kind")
    run.monitor("days", by="day")
    page = visit(db, run)
    assert len(shown(page, ".log dt")) == 31
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    assert len(shown(page, ".log dt")) == 40
    page.evaluate("dispatchEvent(new Event('afterprint'))")
    page.locator("#alarms summary").tap()
    assert shown(page, ".log dt")[-1] == "2026-01-01"


def periods(page):
    return page.locator(".period").evaluate("label => JSON.parse(label.dataset.periods)")


def test_an_old_month_that_is_checked_again_keeps_its_place(db, visit, run):
    for month in (9, 10, 11, 9):
        create_drawn(db, f"{COLUMNS}, {month} AS month", 100, f"of_{month}")
        run.monitor(f"of_{month}", by="month")
    page = visit(db, run)
    assert periods(page) == ["9", "10", "11"]
    assert {text.split(":")[0] for text in shown(page, ".reading")} == {"11"}
    assert shown(page, "#opening p")[-1].endswith("no alarm in 3 periods of new rows, up to 11.")


@pytest.mark.parametrize(
    ("checked", "in_order"),
    [
        (["march", "april", "may", "march"], ["march", "april", "may"]),
        (["m_2026_02", "m_2025_12", "m_2026_01"], ["m_2025_12", "m_2026_01", "m_2026_02"]),
    ],
)
def test_sources_without_periods_are_in_order_of_time(db, visit, run, checked, in_order):
    for name in checked:
        run.monitor(create_drawn(db, COLUMNS, 100, name))
    assert [period.split(", checked 2")[0] for period in periods(visit(db, run))] == in_order


def test_monitoring_shows_as_rates_over_time(db, visit):
    execute(
        db,
        "CREATE TABLE t AS SELECT i % 3 AS week, ['<b>a', 'b'][i % 2 + 1] AS \"<i>x\", i % 2 AS y"
        " FROM range(600) r(i)",
    )
    run = db.induce("t", ignore="week")
    run.monitor('SELECT week, CASE WHEN week < 2 THEN "<i>x" END AS "<i>x" FROM t', by="week")
    first = visit(db, run).locator("#monitoring figure").first
    assert first.locator("figcaption").inner_text() == "<i>x: missing values"
    assert first.locator("circle").all_text_contents() == [
        "0: 0.0%",
        "1: 0.0%",
        "2: 100.0%, an alarm",
    ]
    assert first.locator("circle.alarm").count() == 1
