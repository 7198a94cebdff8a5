"""How long the periods last: closures and gaps are left out, and an outage is not."""

import random

import pytest

from sqlsq.mining.schedule import Schedule
from tests.support import execute

# Five weeks from Saturday 1 March, and two years. Each day has the same 100 or 10 orders.
TABLES = """
CREATE TABLE flat AS
SELECT DATE '2025-03-01' + (i // 100)::INT AS day, i % 100 AS n, 40 + n % 10 AS revenue
FROM range(3500) t(i);
CREATE VIEW weekdays AS FROM flat WHERE isodow(day) <= 5;
CREATE VIEW down AS FROM flat WHERE day NOT BETWEEN '2025-03-30' AND '2025-04-03';
CREATE VIEW hours AS SELECT day + to_seconds(9 * 3600 + 288 * n) AS day, n, revenue FROM flat;
CREATE VIEW years AS
SELECT DATE '2024-01-01' + (i // 10)::INT AS day, i % 10 AS n, 40 + n AS revenue
FROM range(7400) t(i);
CREATE MACRO nth(day) AS (day - DATE '2025-03-01')::INT
"""
MONTHLY = "SELECT (DATE '2022-01-01' + to_months(nth(day)))::DATE AS day, n, revenue FROM"
SATURDAY, MONDAY = "2025-03-29", "2025-03-31"


def compared(db, source, since, **options):
    """The recent sum a unit of time over the baseline's, and the notes."""
    execute(db, f"{TABLES}; CREATE TABLE t AS SELECT day, revenue FROM ({source})")
    run = db.anomalies("t", time="day", since=since, metric="sum(revenue)", **options)
    metric = run.record.details["metric"]
    return metric["recent"] / metric["baseline"], " ".join(run.notes)


def volume(db, since, **options):
    return db.anomalies("t", time="day", since=since, **options).record.details["volume"]


@pytest.mark.parametrize(
    ("source", "since", "named"),
    [
        ("FROM weekdays", MONDAY, "closed: Saturdays, Sundays."),
        ("FROM weekdays", "2025-03-10", "closed: Saturdays, Sundays."),
        ("FROM flat WHERE isodow(day) <= 5 OR n = 5", MONDAY, "closed: Saturdays, Sundays."),
        ("FROM flat WHERE isodow(day) < 7 OR day = '2025-03-16'", SATURDAY, "closed: Sundays."),
        ("FROM flat WHERE isodow(day) <= 5 OR day = '2025-03-29'", SATURDAY, "closed: Saturdays"),
        ("FROM flat WHERE isodow(day) <= 5 OR n < 30", MONDAY, "Weekdays differ"),
        ("FROM flat WHERE (isodow(day) <= 5 OR n < 20) AND day <> '2025-03-12'", MONDAY, "03-12."),
        ("FROM weekdays WHERE day <> '2025-03-12'", SATURDAY, "baseline: 2025-03-12."),
        ("FROM flat WHERE nth(day) NOT BETWEEN 4 AND 24", SATURDAY, "2025-03-05 to 2025-03-25."),
        (
            "FROM flat UNION ALL SELECT DATE '1970-01-01', 0, 50",
            SATURDAY,
            "1970-01-01 to 2025-02-28.",
        ),
        (
            "FROM flat UNION ALL SELECT DATE '1970-01-01', 0, 44.5 FROM range(500)",
            SATURDAY,
            "500 rows",
        ),
        ("FROM flat UNION ALL SELECT DATE '9999-12-31', 0, 50", SATURDAY, "to 9999-12-31."),
        ("FROM flat UNION ALL SELECT day - 365, n, revenue FROM flat", "2025-03-01", "2024-04-05"),
        ("FROM years WHERE strftime(day, '%m%d') <> '1225'", "2025-12-22", "too: 2025-12-25."),
        ("FROM hours WHERE isodow(day) <= 5", f"{MONDAY} 13:00", "counts as 4.50 days"),
        ("FROM hours", "2025-03-01 13:00", "closed: 0:00 to 9:00, 17:00 to 24:00."),
        (
            "FROM hours WHERE day < '2025-03-02' UNION ALL SELECT DATE '1970-01-01', 0, 44.5",
            "2025-03-01 13:00",
            "1970-01-01 00:00:00 to 2025-03-01 08:00:00.",
        ),
        ("SELECT day, sum(revenue) AS revenue FROM weekdays GROUP BY day", MONDAY, "Sundays."),
        (
            "SELECT day, sum(revenue * (isodow(day) < 7)::INT) AS revenue FROM flat GROUP BY day",
            MONDAY,
            "Weekdays differ",
        ),
        (
            f"{MONTHLY} flat WHERE nth(day) NOT IN (9, 10)",
            "2024-05-01",
            "2 months after 2022-09-01",
        ),
    ],
)
def test_steady_business_is_no_change(db, source, since, named):
    ratio, notes = compared(db, source, since)
    assert ratio == pytest.approx(1, abs=0.002)
    assert named in notes
    assert "Counted as zero" not in notes
    rows = volume(db, since)
    assert rows["recent"] == pytest.approx(rows["baseline"], rel=0.002)
    assert not rows["is_strange"]


@pytest.mark.parametrize(
    ("source", "since", "left", "named"),
    [
        ("FROM down", SATURDAY, 2 / 7, "2025-03-30 to 2025-04-03."),
        ("FROM flat WHERE nth(day) NOT BETWEEN 28 AND 32", SATURDAY, 2 / 7, "2025-03-29 to"),
        ("FROM weekdays WHERE day <> '2025-04-02'", SATURDAY, 4 / 5, "2025-04-02."),
        ("FROM flat WHERE nth(day) NOT IN (10, 31)", SATURDAY, 6 / 7, "2025-04-01."),
        (f"{MONTHLY} down", "2024-05-01", 2 / 7, "5 months after 2024-05-01."),
        ("SELECT nth(day) AS day, revenue FROM down", 28, 2 / 7, "5 values after 28."),
        # A long gap a year before was no holiday.
        (
            "FROM years WHERE day NOT BETWEEN '2024-10-01' AND '2025-02-01'"
            " AND day <> '2025-12-30'",
            "2025-12-22",
            18 / 19,
            "2025-12-30.",
        ),
    ],
)
def test_an_outage_counts_as_zero(db, source, since, left, named):
    ratio, notes = compared(db, source, since)
    assert ratio == pytest.approx(left)
    assert f"Counted as zero, as there usually are rows: {named}" in notes
    assert volume(db, since)["is_strange"] or left > 0.9


@pytest.mark.parametrize(
    ("source", "options", "expected"),
    [
        ("FROM flat", {"where": "day <> '2025-04-01' AND revenue > 0"}, 1),
        ("FROM flat", {"baseline": "day = '2025-03-08'"}, 1),
        ("FROM weekdays", {"baseline": "isodow(day) = 1"}, 1),
        ("FROM down", {"baseline": "isodow(day) = 1"}, 2 / 7),
    ],
)
def test_days_that_an_option_excludes_are_neither_closed_nor_down(db, source, options, expected):
    assert compared(db, source, SATURDAY, **options)[0] == pytest.approx(expected)


def test_what_the_rows_cannot_tell_is_said(db):
    _, notes = compared(
        db, "FROM flat WHERE n % 10 > 0 OR nth(day) < 31", SATURDAY, where="revenue = 40"
    )
    assert "No row meets --where after 2025-03-31" in notes
    coded = "SELECT strftime(day, '%Y%m%d')::INT AS day FROM flat"
    run = db.anomalies(coded, time="day", since=20250329)
    assert run.record.details["volume"]["recent"] == 100
    assert "skips from 20250331 to 20250401" in run.notes[-1]


def test_a_slight_difference_of_weekdays_leaves_the_plain_figure(db):
    source = "SELECT day, revenue + (isodow(day) = 7)::INT AS revenue FROM flat"
    ratio, notes = compared(db, source, MONDAY)
    assert (ratio, notes) == (pytest.approx(44.5 / (44.5 + 5 / 30)), "")


@pytest.mark.parametrize(
    ("chance_of_an_order", "lines"), [(0.03, 1), (0.1, 1), (0.1, 20), (0.02, 20)]
)
def test_days_that_are_empty_by_chance_still_count(chance_of_an_order, lines):
    chance, mistaken = random.Random(0), 0
    for _ in range(100):
        orders = (sum(chance.random() < chance_of_an_order for _ in range(10)) for _ in range(90))
        schedule = Schedule({day: lines * n for day, n in enumerate(orders) if n}, 90, 7)
        mistaken += bool(schedule.closed or schedule.gaps)
    assert mistaken <= 3


def test_two_orders_of_one_size_are_no_schedule():
    assert Schedule({0: 20, 2: 20}, 3, 7).closed == set()


def test_weekdays_that_differ_by_chance_are_alike():
    chance = random.Random(0)
    months = [{day: chance.randint(50, 150) for day in range(28)} for _ in range(50)]
    assert sum(bool(Schedule(rows, 28, 7).levels(rows)) for rows in months) <= 1
