import random
import re
from collections import Counter
from itertools import chain

import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import hypergeom

from sqlsq import SqlsqError
from sqlsq.columns.batching import column_batches
from sqlsq.mining import fisher, wsare
from sqlsq.render.terminal import summary_lines
from tests.support import execute


def visits(db, seed, extra=(), rows=600):
    """Days 0 to 29 of one population, and `extra` rows on the last day."""
    chance = random.Random(seed)

    def visit(number, day, **fixed):
        drawn = {
            "region": chance.choice(["north", "south", "east", "west"]),
            "symptom": chance.choice(["cough", "fever", "rash", "pain", None]),
            "sex": chance.choice("fm"),
            "age": chance.randint(0, 90),
        }
        return {"id": number, "day": day} | drawn | fixed

    records = [visit(number, number % 30) for number in range(rows)]
    records += [visit(rows + number, 29, **fixed) for number, fixed in enumerate(extra)]
    columns = "id INT, day INT, region TEXT, symptom TEXT, sex TEXT, age INT"
    execute(db, f"CREATE OR REPLACE TABLE visits ({columns})")
    db.session.insert("visits", records, "load the visits")
    return "visits"


def texts(run):
    return [rule["text"] for rule in run.records()]


def test_a_planted_outbreak_is_reported_once(db):
    table = visits(db, 0, [{"region": "north", "symptom": "rash"}] * 30)
    run = db.anomalies(table, time="day", since=25, significance=0.01)
    [rule] = run.records()
    assert rule["text"] == "region = north AND symptom = rash"
    assert rule["p_value"] < 0.001
    share = f"SELECT avg((({rule['predicate']}) IS TRUE)::INT) FROM visits WHERE day"
    assert execute(db, f"{share} >= 25") == [(pytest.approx(rule["recent_share"]),)]
    assert execute(db, f"{share} < 25") == [(pytest.approx(rule["baseline_share"]),)]
    assert "identifier: id" in run.notes[0]


def test_one_condition_missing_values_and_a_second_change(db):
    table = visits(db, 1, [{"symptom": None}] * 90 + [{"age": 88, "region": "east"}] * 30)
    first, second = texts(db.anomalies(table, time="day", since=25, significance=0.01))
    assert first == "symptom IS NULL"
    assert second.startswith("region = east AND age > ")


@pytest.mark.slow
def test_no_change_raises_few_alarms(db):
    runs = (db.anomalies(visits(db, seed, rows=300), time="day", since=24) for seed in range(20))
    assert sum(bool(run.records()) for run in runs) <= 3


def test_a_borderline_p_value_depends_on_the_seed_alone(db):
    table = visits(db, 0, [{"region": "north", "symptom": "rash"}] * 14)
    run = db.anomalies(table, time="day", since=25)
    assert 0.001 <= run.records()[0]["p_value"] <= 0.05
    execute(db, "CREATE OR REPLACE TABLE visits AS FROM visits ORDER BY age; SET threads = 2")
    assert db.reproduce(run.name)
    assert db.anomalies(table, **run.record.parameters | {"seed": 1}).outcome() != run.outcome()


def test_a_baseline_narrows_the_earlier_rows(db):
    run = db.anomalies(visits(db, 0), time="day", since=25, baseline="day >= 20")
    assert (run.record.details["recent_rows"], run.record.details["baseline_rows"]) == (100, 100)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"since": 40}, "No row is from 40 on: day runs from 0 to 29"),
        ({"since": 0}, "No row is before 0"),
        ({"since": "May"}, "not a value of day"),
        ({"since": 5, "baseline": "day > 9"}, "meets --baseline"),
    ],
)
def test_refusals(db, options, message):
    with pytest.raises(SqlsqError, match=message):
        db.anomalies(visits(db, 0, rows=30), time="day", **options)


@given(st.integers(2, 300).flatmap(lambda n: st.tuples(*[st.integers(1, n)] * 3, st.just(n))))
def test_fishers_test_against_scipy(table):
    hits, marked, drawn, total = table
    possible = range(max(0, marked + drawn - total), min(marked, drawn) + 1)
    hits = possible[hits % len(possible)]
    law = hypergeom(total, marked, drawn)
    assert fisher.at_most(hits, marked, drawn, total) == pytest.approx(
        law.cdf(hits), rel=1e-9, abs=0
    )
    assert fisher.at_least(hits, marked, drawn, total) == pytest.approx(
        law.sf(hits - 1), rel=1e-9, abs=0
    )
    low, high = fisher.extremes(0.03, marked, drawn, total)
    extreme = [k for k in possible if fisher.two_sided(k, marked, drawn, total) <= 0.03]
    assert extreme == [k for k in possible if k <= low or k >= high]


def test_keys_and_columns_that_restate_the_time_are_no_conditions(db):
    cells = (
        "'o' || i // 6 AS order_id, 5000 + i // 6 AS invoice, DATE '2025-01-05' + (i //"
        " 60)::INT AS day,"
        " dayname(day) AS weekday, monthname(day) AS month, 'p' || i % 5 AS item"
    )
    execute(db, f"CREATE TABLE t AS SELECT {cells} FROM range(1800) t(i)")
    run = db.anomalies("t", time="day", since="2025-02-01")
    assert texts(run) == []
    assert "order_id, invoice, weekday, month" in run.notes[0]
    assert run.record.details["empty"].startswith("Nothing is strange")
    assert texts(db.anomalies("t", time="day", since="2025-02-01", use="month"))


def test_a_sudden_change_in_every_row_is_no_restatement(db):
    cells = "DATE '2025-01-01' + (i // 60)::INT AS day, if(i < 1740, 'up', 'down') AS state"
    execute(db, f"CREATE TABLE t AS SELECT {cells} FROM range(1800) t(i)")
    assert texts(db.anomalies("t", time="day", since="2025-01-30")) == ["state = down"]


def test_a_surge_is_noticed(db):
    day = "DATE '2025-03-01' + least(i // 100, 29)::INT AS day"
    execute(
        db,
        f"CREATE TABLE t AS SELECT {day}, ['n', 's', 'e'][i % 3 + 1] AS region FROM"
        f" range(6000) t(i)",
    )
    for options in ({}, {"ignore": "region"}):
        run = db.anomalies("t", time="day", since="2025-03-30", **options)
        printed = "\n".join(summary_lines(run.summary_of()))
        assert "31 times the usual rows per day: 3,100 against 100" in printed
        assert "Nothing is strange" not in printed


@pytest.mark.parametrize(
    ("time", "rows", "since", "unit"),
    [
        # The shop opens from nine to five, and the last day has only reached noon.
        (
            "TIMESTAMP '2025-03-01 09:00' + to_days(i // 96) + to_minutes(i % 96 * 5)",
            96 * 20 + 36,
            "2025-03-21",
            "day",
        ),
        ("TIMESTAMP '2025-03-01' + to_minutes(i * 15)", 96 * 3, "2025-03-02 12:00", "day"),
        ("(DATE '2024-01-01' + to_months(i // 96))::DATE", 96 * 14, "2025-02-01", "month"),
        ("202401 + i // 96 // 12 * 100 + i // 96 % 12", 96 * 14, 202501, "time"),
    ],
)
def test_steady_rows_are_no_surge_in_any_unit_of_time(db, time, rows, since, unit):
    execute(db, f"CREATE TABLE t AS SELECT {time} AS time, i % 2 AS kind FROM range({rows}) t(i)")
    volume = db.anomalies("t", time="time", since=since).record.details["volume"]
    assert (volume["unit"], volume["baseline"], volume["recent"]) == (unit, 96, 96)
    assert not volume["is_strange"]


def test_a_later_finding_has_the_figures_that_were_tested(db):
    table = visits(db, 1, [{"symptom": None}] * 90 + [{"age": 88, "region": "east"}] * 30)
    first, second = db.anomalies(table, time="day", since=25, significance=0.01).records()
    share = f"SELECT avg((({second['predicate']}) IS TRUE)::INT) FROM visits WHERE day >= 25"
    assert execute(db, f"{share} AND NOT ({first['predicate']})") == [
        (pytest.approx(second["recent_share"]),)
    ]


def test_too_large_a_search_is_refused_before_a_row_is_coded(db, monkeypatch):
    monkeypatch.setattr(wsare, "_MOST_RULES", 10)
    statements = []
    db.session.events.on_sql = lambda purpose, sql: statements.append(purpose)
    with pytest.raises(SqlsqError, match=r"10 rules.*--ignore"):
        db.anomalies(visits(db, 0), time="day", since=25)
    assert "code the rows" not in statements


def test_with_too_many_pairs_single_conditions_are_searched(db):
    cells = ", ".join(f"'v' || hash(i, {n}) % 900 AS c{n}" for n in range(40))
    sign = "if(i % 10 = 9 AND i < 2000, 'new', 'old') AS sign"
    execute(db, f"CREATE TABLE t AS SELECT i % 10 AS day, {cells}, {sign} FROM range(6000) t(i)")
    run = db.anomalies("t", time="day", since=8, significance=0.001)
    assert texts(run) == ["sign = new"]
    assert re.search(r"only rules of one condition.*--ignore", run.notes[-1])


def test_nothing_strange_is_claimed_only_of_what_was_searched(db, monkeypatch):
    def verdict(**options):
        return db.anomalies("visits", time="day", since=25, **options).record.details["empty"]

    visits(db, 2, rows=300)
    assert verdict(ignore="age").startswith("Nothing is strange in region, symptom, sex:")
    assert "No kind of row was searched" in verdict(
        ignore=["age", "region", "symptom", "sex", "id"]
    )
    monkeypatch.setattr(wsare, "_MOST_PAIRS", 0)
    assert re.fullmatch("No single condition stands out.*Pairs .* not searched.", verdict())


def test_single_conditions_are_corrected_as_by_a_plain_permutation_test(db, monkeypatch):
    monkeypatch.setattr(wsare, "_MOST_PAIRS", 0)
    table = visits(db, 2, [{"region": "north"}] * 10, rows=200)
    run = db.anomalies(table, time="day", since=24, ignore=["age"], significance=0.5)
    rows = execute(db, "SELECT day >= 24, region, symptom, sex FROM visits ORDER BY id")
    met = [list(enumerate(cells)) for _, *cells in rows]
    totals, recent = (
        Counter(chain(*met)),
        [each for each, row in zip(met, rows, strict=True) if row[0]],
    )

    def best(drawn):
        hits = Counter(chain(*drawn))
        return min(fisher.two_sided(hits[c], n, len(drawn), len(met)) for c, n in totals.items())

    chance, found = random.Random(0), best(recent) * (1 + 1e-6)
    expected = sum(best(chance.sample(met, len(recent))) <= found for _ in range(2000)) / 2000
    assert 0.01 < expected < 0.3
    assert run.records()[0]["p_value"] == pytest.approx(expected, rel=0.5)


def test_columns_in_batches_give_the_same_run(db, monkeypatch):
    table = visits(db, 0, [{"region": "north", "age": 88}] * 30)
    options = {"time": "day", "since": 25, "where": "sex = 'f' OR age > 20", "use": ["id"]}
    whole = db.anomalies(table, **options)
    monkeypatch.setattr(column_batches, "__defaults__", (2,))
    labels = []
    db.session.events.on_progress = lambda label, share: labels.append(label)
    batched = db.anomalies(table, **options)
    assert texts(batched) == texts(whole) != []
    assert batched.notes == whole.notes
    assert (labels.count("Finding ranges"), labels.count("Looking for keys")) == (3, 2)


def test_a_metric_over_too_many_cuts_is_refused_before_all_ranges_are_found(db):
    cells = ", ".join(f"hash(i, {n}) % 9973 / 7 AS c{n}" for n in range(100))
    execute(db, f"CREATE TABLE t AS SELECT i % 10 AS day, {cells} FROM range(300) t(i)")
    statements = []
    db.session.events.on_sql = lambda purpose, sql: statements.append(purpose)
    with pytest.raises(SqlsqError, match=r"4,000 conditions met by one row.*--bins"):
        db.anomalies("t", time="day", since=8, metric="count", bins=100)
    assert "find ranges for c99" not in statements
