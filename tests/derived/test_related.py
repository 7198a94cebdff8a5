"""--related and --predict."""

from datetime import timedelta

import pytest
import sqlglot
from hypothesis import given, settings
from hypothesis import strategies as st

import sqlsq
from sqlsq.model.text import condition_text
from tests.derived.histories import (
    create_histories,
    expected_aggregates,
    exported_aggregates,
    with_every_aggregate,
)
from tests.support import execute

LEAVES = {"related": ["orders", "tickets"], "predict": "count(orders, next 90 days) = 0"}
AS_OF = "2024-06-30 12:00:00"


def assert_alike(found, expected):
    assert len(found) == len(expected)
    for own, wanted in zip(found, expected, strict=True):
        assert own == pytest.approx(wanted, abs=2e-6)


@pytest.mark.slow
@pytest.mark.parametrize("is_crowded", [False, True])
@pytest.mark.parametrize("is_daily", [False, True])
@settings(max_examples=max(1, settings().max_examples // 15))
@given(seed=st.integers(0, 10**6))
def test_aggregates_are_those_of_a_correlated_subquery(db, rows_in, seed, is_daily, is_crowded):
    create_histories(db, seed, is_daily, is_crowded)
    run, expected = with_every_aggregate(db), expected_aggregates(db, is_daily)
    assert ("OVER (" in run.to_sql()) == is_crowded
    assert_alike(
        [
            each.derived
            for each in sorted(run.explain("t", "true", limit=None), key=lambda e: e.row["id"])
        ],
        expected,
    )
    for dialect in ("duckdb", "sqlite"):
        assert_alike(exported_aggregates(run, dialect, rows_in(dialect)), expected)
    stored = dict(
        execute(db, f"SELECT attribute, expression FROM sq.attributes WHERE run = '{run.name}'")
    )
    rows = execute(db, f"SELECT {', '.join(stored.values())} FROM t ORDER BY id")
    assert_alike([dict(zip(stored, row, strict=True)) for row in rows], expected)
    for dialect in ("snowflake", "bigquery"):
        sqlglot.parse_one(run.to_sql(dialect), dialect)


@pytest.mark.slow
@settings(max_examples=max(1, settings().max_examples // 8))
@given(seed=st.integers(0, 10**6), is_daily=st.booleans(), is_crowded=st.booleans())
def test_rows_from_a_moment_on_change_nothing_before_it(db, rows_in, seed, is_daily, is_crowded):
    create_histories(db, seed, is_daily, is_crowded)
    run = with_every_aggregate(db)
    moments = [moment for (moment,) in execute(db, "SELECT moment FROM t ORDER BY id")]
    cut, before = (
        sorted(moments)[len(moments) // 2],
        exported_aggregates(run, "duckdb", rows_in("duckdb")),
    )
    execute(db, """UPDATE events SET size = 999, kind = 'A' WHERE "at" >= ?""", [cut])
    execute(db, "INSERT INTO events SELECT DISTINCT who, ?, 'new', -999 FROM t", [cut])
    after = exported_aggregates(run, "duckdb", rows_in("duckdb"))
    changed = {moment for moment, a, b in zip(moments, before, after, strict=True) if a != b}
    assert changed and min(changed) > cut


@pytest.fixture(scope="module")
def leaves(shop):
    return shop.induce("customers", **LEAVES, sample=3000)


@pytest.mark.slow
def test_predict_makes_the_rows_and_the_target(shop, leaves):
    found = (
        leaves.classify("customers", part="both")
        .select("customer, as_of, outcome, part")
        .fetchall()
    )
    trained, held = ({row[1] for row in found if row[3] == part} for part in ("train", "holdout"))
    [(end,)] = execute(shop, "SELECT max(placed) FROM orders")
    assert max(trained) + timedelta(90) <= min(held) and max(held) + timedelta(90) <= end
    expected = execute(
        shop,
        """SELECT customer, moment, if(EXISTS (FROM orders AS o WHERE o.customer = c.customer
                   AND placed >= moment AND placed < moment + INTERVAL 90 DAY), 'no', 'yes')
        FROM customers AS c, unnest(?) AS moments(moment)
        WHERE customer IN (SELECT customer FROM orders WHERE placed < moment
                           UNION SELECT customer FROM tickets WHERE opened < moment)""",
        [sorted(trained | held)],
    )
    assert sorted(row[:3] for row in found) == sorted(expected)
    assert leaves.evaluations[1].auc > 0.85


def test_a_rule_says_that_there_were_no_rows_by_their_count(leaves):
    assert not [
        c for rule in leaves.model.rules for c in rule.conditions if "NULL" in condition_text(c)
    ]


@pytest.mark.slow
def test_overlapping_horizons_do_not_reach_the_held_out_moments(shop):
    run = shop.induce("customers", **LEAVES, every="20 days", sample=500, where="customer < 200")
    last, first = (
        run.classify("customers", part="both")
        .aggregate("max(as_of) FILTER (part = 'train'), min(as_of) FILTER (part = 'holdout')")
        .fetchall()[0]
    )
    assert first - last == timedelta(100)


def test_a_status_that_is_overwritten_stays_out_unless_it_is_asked_for(shop, leaves):
    assert "account" not in leaves.record.details["attributes"]
    assert any("today's values: region, account" in note for note in leaves.notes)
    assert (
        "account"
        in shop.induce("customers", **LEAVES, use="account", sample=500).record.details[
            "attributes"
        ]
    )


@pytest.mark.slow
@pytest.mark.parametrize("dialect", ["duckdb", "sqlite"])
def test_an_export_predicts_as_classify_does(shop, leaves, rows_in, dialect):
    expected = (
        leaves.classify("customers", as_of=AS_OF).select("customer, prediction, risk").fetchall()
    )
    export = leaves.to_sql(dialect, as_of=AS_OF, with_=["risk"])
    found = rows_in(dialect, shop)(f"SELECT customer, prediction, risk FROM ({export})")
    assert sorted(found) == [(*row[:2], pytest.approx(row[2])) for row in sorted(expected)]
    assert "ref('orders')" in leaves.to_dbt(dialect)


def test_classify_is_as_of_the_latest_row_but_for_a_stray_one(shop, leaves):
    execute(
        shop,
        "CREATE TABLE newer_orders AS FROM orders UNION ALL SELECT 1, TIMESTAMP '2099-01-01', 1,"
        " 'late'",
    )
    rows = leaves.classify("customers", related="newer_orders").aggregate("count(*), max(as_of)")
    [(latest,)] = execute(
        shop, "SELECT greatest(max(placed), (SELECT max(opened) FROM tickets)) FROM orders"
    )
    assert rows.fetchall() == [(1000, latest + timedelta(seconds=1))]


@pytest.mark.slow
def test_a_forecast_is_monitored_reproduced_imported_and_built_on(shop, leaves):
    assert [*leaves.monitor("customers").periods] == ["2024-04-05", "2024-07-04", "2024-10-02"]
    assert leaves.evaluate("customers").auc == leaves.evaluations[1].auc
    assert shop.reproduce(leaves.name).same_rules
    for text in (leaves.to_text().partition("\n")[2], leaves.to_json()):
        assert shop.import_rules(text, "customers").evaluations[1].auc == leaves.evaluations[1].auc
    refitted = shop.induce("customers", from_=leaves.name, add=0, sample=500)
    assert [r.body for r in refitted.model.rules] and shop.diff(
        leaves.name, refitted.name, on="customers"
    ).rows.changed == 0


def test_a_sum_ahead_is_a_number_and_compare_takes_it(shop):
    options = {"related": "orders", "predict": "sum(orders.dollars, next 180 days)", "sample": 500}
    assert shop.induce("customers", **options).evaluations[1].r2 > 0.3
    assert shop.compare("customers", folds=2, **options).summary["sq-pruned"]["r2"].mean > 0.2


VISITS = """
CREATE TABLE t AS SELECT i AS who, i % 9 AS product,
    TIMESTAMP '2024-01-01 09:00' + to_days(i % 200) AS moment,
    if(hash(hash(i)) % 3 = 0, 'yes', 'no') AS y FROM range(1500) AS r(i);
CREATE TABLE products AS SELECT i AS product, if(i < 3, 'acme', 'other') AS brand
    FROM range(9) AS r(i);
CREATE TABLE visits AS SELECT who, moment - to_hours(1 + (hash(hash(who, n)) % 900)::INT) AS seen,
    (hash(hash(who, n, 1)) % 100)::INT AS size FROM t, range(6) AS r(n)
        WHERE hash(hash(who, n, 2)) % 3 > 0;
"""
BY_A_LARGE_VISIT = f"""{VISITS}
UPDATE t SET y = if(who IN (SELECT who FROM visits WHERE size > 80), 'yes', 'no')"""


@pytest.mark.parametrize(
    "telling",
    [
        "SELECT who, moment, 1000 FROM t WHERE y = 'yes'",
        "SELECT who, moment + INTERVAL 1 DAY, 1000 FROM t WHERE y = 'yes'",
    ],
)
@pytest.mark.parametrize("time", ["seen", "seen::DATE", "date_trunc('day', seen)"])
def test_noise_and_what_comes_later_tell_nothing(db, telling, time):
    execute(db, f"{VISITS} INSERT INTO visits {telling}")
    related = f"SELECT * REPLACE ({time} AS seen) FROM visits AS log ON who AT seen"
    assert db.induce("t", time="moment", related=related).model.rule_count == 0


def test_a_sources_own_past_goes_without_its_target(db):
    execute(db, f"{VISITS} UPDATE t SET who = who % 30, y = if(who % 30 < 9, 'yes', 'no')")
    searched = db.induce("t", time="moment", related="t ON who").record.details["attributes"]
    assert "count(t)" in searched and not any(".y" in name or name == "who" for name in searched)


def test_a_lookup_gives_its_columns(db, rows_in):
    execute(db, f"{VISITS} UPDATE t SET y = if(product < 3, 'yes', 'no')")
    run = db.induce("t", related="products", derived=False)
    assert [each.name for each in run.model.attributes] == ["products.brand"]
    assert rows_in("sqlite")(
        f"SELECT count(*) FROM ({run.to_sql('sqlite')}) WHERE y = prediction"
    ) == [(1500,)]
    assert db.import_rules(run.to_text()).evaluations[0].accuracy == 1


def test_an_extreme_is_named_only_where_it_is_clearly_better(db):
    execute(db, VISITS)
    of_visits = (
        "UPDATE t SET y = if(coalesce((SELECT {} FROM visits"
        " WHERE visits.who = t.who), false), 'yes', 'no')"
    )
    execute(db, of_visits.format("max(size) > 90"))
    run = db.induce("t", time="moment", related="visits")
    assert [each.name for each in run.model.attributes] == ["max(visits.size)"]


def test_an_extreme_does_not_stand_in_for_a_mean(db):
    """Rows of one key share their luck, and an extreme is the likeliest to pick out that key."""
    execute(
        db,
        """CREATE TABLE visits AS SELECT i % 60 AS who,
            DATE '2020-01-01' + (i // 60 * 7)::INT AS seen,
            who % 20 + list_sum([hash(hash(i, k + 18)) % 5 FOR k IN range(6)])::INT AS size
                FROM range(2400) AS r(i);
        CREATE TABLE t AS SELECT who, seen + 1 AS moment,
            who % 20 + (hash(hash(who, 1)) % 3)::INT + hash(hash(who, seen)) % 1000 / 50 AS y
                FROM visits""",
    )
    names = [each.name for each in db.induce("t", time="moment", related="visits").model.attributes]
    assert names and not [name for name in names if name.startswith(("min", "max"))]


def test_a_newer_table_never_stands_in_for_another_one(db):
    execute(db, BY_A_LARGE_VISIT)
    execute(
        db,
        (
            "CREATE TABLE calls AS SELECT * REPLACE (0 AS size, TIMESTAMP '2020-01-01' AS"
            " seen) FROM visits;"
            " CREATE TABLE calls_2 AS FROM calls"
        ),
    )
    run = db.induce("t", time="moment", related=["visits", "calls"], max_rules=1)
    assert "calls" not in run.to_text()
    assert run.evaluate("t", related="calls_2").accuracy == run.evaluations[0].accuracy


def test_an_empty_newer_table_is_refused_unless_forced(db):
    execute(db, f"{BY_A_LARGE_VISIT}; CREATE TABLE nothing AS FROM visits LIMIT 0")
    run = db.induce("t", time="moment", related="visits", sample=200)
    with pytest.raises(sqlsq.SqlsqError, match=r"Only 0 of 1,500.*--force"):
        run.classify("t", related="nothing")
    assert len(run.classify("t", related="nothing", force=True).fetchall()) == 1500


def test_zoned_times_are_forecast_on_the_clocks_of_training(db):
    execute(
        db,
        (f"SET TimeZone = 'Asia/Tokyo'; {VISITS} ALTER TABLE visits ALTER seen TYPE TIMESTAMPTZ"),
    )
    run = db.induce("t", related="visits", predict="count(visits, next 20 days) > 0", sample=500)
    execute(db, "SET TimeZone = 'America/Lima'")
    found = [
        sorted(
            execute(db, (f"SELECT who, prediction FROM ({run.to_sql(as_of='2024-03-01 09:00')})"))
        ),
        sorted(
            run.classify("t", as_of="2024-03-01 00:00+00:00").select("who, prediction").fetchall()
        ),
    ]
    assert "zone: Asia/Tokyo" in run.to_text() and found[0] == found[1]
    assert (
        len({prediction for _, prediction in found[0]}) == 2 and db.reproduce(run.name).same_rules
    )
    assert len(execute(db, run.to_sql())) == 1500


@pytest.mark.slow
def test_files_are_loaded_and_newer_ones_stand_in(cli, db):
    execute(db, BY_A_LARGE_VISIT)
    execute(
        db,
        "COPY t TO 't.csv'; COPY visits TO 'visits.csv'; COPY (SELECT * REPLACE (0 AS size)"
        " FROM visits) TO 'june.csv'",
    )
    cli.ok(
        "induce", "a.duckdb", "t.csv", "--time", "moment", "--related", "visits.csv ON who AT seen"
    )

    def flagged(*more):
        return sum(
            r["prediction"] == "yes"
            for r in cli.json("classify", "a.duckdb", "t.csv", *more)["rows"]
        )

    assert flagged() == execute(db, "SELECT count(*) FROM t WHERE y = 'yes'")[0][0]
    assert flagged("--related", "june.csv") == 0


@pytest.mark.slow
@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"related": "visits"}, "has times.*--time, or use --predict"),
        ({"related": "visits ON size = y", "time": "moment"}, "is a INTEGER, but .* VARCHAR"),
        (
            {"related": "SELECT -who - 1 AS who, seen FROM visits AS v", "time": "moment"},
            "Only 0 of 1,500",
        ),
        ({"related": "SELECT who, size FROM visits AS v"}, "looked up, but one who has"),
        ({"related": "visits AT size", "time": "moment"}, "not a date or time"),
        (
            {"related": "SELECT who, seen, seen AS b FROM visits AS v", "time": "moment"},
            "has the times",
        ),
        ({"related": "SELECT 1 AS one AS v"}, "share no column"),
        ({"related": "nowhere"}, "no table or file 'nowhere'"),
        ({"related": ["products", "products ON product"]}, "Two related tables"),
        ({"predict": "count(visits, next 9 days) = 0"}, "no related table 'visits'"),
        ({"related": "visits", "predict": "count(visits, 9 days) = 0"}, "time to come"),
        ({"related": "visits", "predict": "count(visits, next 9 parsecs)"}, "no span of time"),
        ({"related": "visits", "predict": "count(visits, next 1 year)"}, "too short"),
        (
            {"related": "visits", "predict": "count(visits, next 9 days)", "target": "y"},
            "leave out --target",
        ),
        (
            {"related": "visits ON who = product", "predict": "count(visits, next 9 days)"},
            "one row for each",
        ),
        ({"every": "9 days"}, "needs --predict"),
    ],
)
def test_bad_input_is_refused_with_its_cause(db, options, cause):
    execute(db, VISITS)
    with pytest.raises(sqlsq.SqlsqError, match=cause):
        db.induce("t", **options)


def test_related_rows_without_a_time_are_counted_in_a_note(db):
    execute(db, f"{VISITS} INSERT INTO visits SELECT who, NULL, 1 FROM t WHERE who < 7")
    assert (
        "Left out 7 rows of visits without a time."
        in db.induce("t", time="moment", related="visits").notes
    )


def test_a_rule_file_names_no_file_and_no_query(db, tmp_path):
    execute(db, f"{VISITS} COPY products TO '{tmp_path}/products.csv'")
    for source in (f"{tmp_path}/products.csv AS products", "SELECT * FROM products AS products"):
        with pytest.raises(sqlsq.SqlsqError, match="The rules need the table"):
            db.import_rules(
                f"related: {source} ON product\nIF products.brand = acme THEN yes\n", "t"
            )
