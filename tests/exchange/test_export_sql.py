"""The exported SQL, executed on DuckDB, SQLite and PostgreSQL, against `classify`."""

import shutil
import sqlite3

import duckdb
import pytest
import sqlglot
from hypothesis import given, settings
from hypothesis import strategies as st
from sqlglot import exp

import sqlsq
from sqlsq.dialects import DIALECTS
from sqlsq.learners.registry import LEARNERS
from sqlsq.model.rules import Resolution
from sqlsq.model.text import UNPRINTABLE
from tests.exchange.engines import Engines, classified, more_by_classify
from tests.exchange.models import CLASSES, OF_CLASSES, create_awkward, models, stored
from tests.support import DATA, execute

pytestmark = pytest.mark.slow

FEW = settings(max_examples=settings().max_examples // 8)


@pytest.fixture(scope="module")
def awkward(postgres):
    with sqlsq.connect(threads=1) as db:
        yield Engines(db, create_awkward(db), postgres)


def engines_of(db, postgres, query):
    execute(db, f"CREATE TABLE t AS SELECT row_number() OVER () AS id, * FROM ({query})")
    return Engines(db, "t", postgres)


def honoured_by(algorithm, **offered):
    return {name: offered[name] for name in offered.keys() & LEARNERS[algorithm].defaults}


def assert_one_select(sql, dialect):
    [tree] = sqlglot.parse(sql, read=dialect)
    # MySQL's may also look up the type of a column.
    assert len([t for t in tree.find_all(exp.Table) if t.db != "information_schema"]) == 1
    assert isinstance(tree.args["from_"].this, exp.Table)
    assert not UNPRINTABLE.search(sql.replace("\n", ""))


@pytest.mark.parametrize("resolution", OF_CLASSES)
@FEW
@given(st.data())
def test_any_model_predicts_alike_everywhere_and_after_a_round_trip(awkward, resolution, data):
    db, table = awkward.db, awkward.table
    run = stored(db, data.draw(models(resolution)), table)
    expected = awkward.agreed(run)
    awkward.agree_on_more(run)
    for dialect in ("spark", "mysql", "snowflake", "bigquery"):
        assert_one_select(run.to_sql(dialect, with_="rules"), dialect)
    again = db.import_rules(run.to_text(), table, where="id % 3 = 0")
    assert classified(again, table) == expected


@pytest.mark.parametrize("algorithm", LEARNERS)
def test_every_algorithm_on_a_real_table(db, postgres, algorithm):
    db.load(DATA / "iris.tab")
    engines = engines_of(db, postgres, "FROM iris")
    limits = honoured_by(algorithm, max_rules=8, max_iterations=2)
    run = db.induce("t", algorithm=algorithm, holdout="1/2", **limits)
    expected = engines.agreed(run)
    assert len(set(expected)) >= 3
    engines.agree_on_more(run)
    for rules in (run.to_text(), run.to_json()):
        assert classified(db.import_rules(rules, "t"), "t") == expected


@pytest.mark.parametrize("algorithm", LEARNERS)
@settings(max_examples=max(1, settings().max_examples // 30))
@given(seed=st.integers(0, 2**32), classes=st.sampled_from([3, 2]))
def test_every_algorithm_on_awkward_tables(postgres, algorithm, seed, classes):
    options = honoured_by(
        algorithm, max_rules=4, max_iterations=1, beam=1, significance=1, class_weight="balanced"
    )
    with sqlsq.connect(threads=1) as db:
        # The modern learners want evidence, and the exact ones are slow on more rows.
        rows = 90 if LEARNERS[algorithm].is_modern else 30
        small = create_awkward(db, "small", rows, CLASSES[:classes], seed)
        # A class that depends on the row, so that every learner has something to find.
        execute(db, """UPDATE small SET "my class" = 'p' WHERE "width (cm)" <= 0.3""")
        execute(db, "ALTER TABLE small ADD w DOUBLE; UPDATE small SET w = 1 + id % 4 / 3")
        run = db.induce(small, algorithm=algorithm, ignore="id", weight="w", **options)
        assert run.model.rule_count
        table = create_awkward(db, "other rows", seed=seed)
        expected = Engines(db, table, postgres).agreed(run)
        assert classified(db.import_rules(run.to_json(), table), table) == expected


@pytest.mark.parametrize(
    "options",
    [
        {"algorithm": "boost", "max_rules": 4, "class_weight": "balanced"},
        {"algorithm": "scorecard", "budget": "10%"},
        {"algorithm": "aq"},
        {"cost": 5},
        {"target": "sepal_length", "max_rules": 4},
    ],
    ids=str,
)
def test_risks_and_the_rules_of_a_number(db, postgres, options):
    db.load(DATA / "iris.tab")
    engines = engines_of(
        db, postgres, "SELECT * REPLACE (species = 'virginica' AS species) FROM iris"
    )
    run = db.induce("t", **options)
    engines.agree_on_more(run)
    for dialect in ("snowflake", "bigquery"):
        assert_one_select(run.to_sql(dialect, with_=more_by_classify(run, "t")[0]), dialect)


def test_more_columns_in_a_view_and_where_there_are_none(cli):
    cli.ok("induce", "a.duckdb", DATA / "iris.tab")
    cli.ok("export", "a.duckdb", "--view", "v", "--with", "rules,probability")
    with duckdb.connect("a.duckdb", read_only=True) as client:
        assert client.sql("FROM v").columns[-3:] == ["prediction", "rules", "probability"]
    assert "have no risk" in cli.refused("export", "a.duckdb", "--with", "risk")
    assert "not 'luck'" in cli.refused("export", "a.duckdb", "--with", "rules,luck")
    assert "has a score" in cli.refused("export", "a.duckdb", "--with", "rules,score")
    assert "not text" in cli.refused("export", "a.duckdb", "--with", "rules", "--format", "text")


def test_a_missing_value_gets_the_default(db, postgres):
    rows = "FROM (VALUES ('red', 'p'), ('blue', 'n'), (NULL, 'n')) v(c, y)"
    engines = engines_of(db, postgres, rows)
    assert engines.agreed(db.import_rules("IF c = red THEN p\nELSE n", "t")) == ["p", "n", "n"]
    assert engines.agreed(db.import_rules("IF c <> red THEN p\nELSE n", "t")) == ["n", "p", "n"]


def test_a_sum_near_its_boundary_rounds_as_python_does(db, postgres):
    pairs = [(1.0, 1.0), (8.0, 0.0), (4.5, 0.5), (-6.0, 2.0), (2.4, 0.8), (1.0, 1.0000000000000002)]
    values = ", ".join(
        f"('{a}'::DOUBLE, '{b}'::DOUBLE, {at % 2})" for at, (a, b) in enumerate(pairs)
    )
    engines = engines_of(db, postgres, f"FROM (VALUES {values}) v(a, b, y)")
    run = db.import_rules("IF 0.1 * a + 0.7 * b >= 0.8 THEN 1\nELSE 0", "t")
    assert engines.agreed(run) == [int(0.1 * a + 0.7 * b >= 0.8) for a, b in pairs]


@pytest.mark.parametrize("resolution", OF_CLASSES)
def test_a_model_of_only_a_default_or_of_nothing(db, postgres, resolution):
    engines = engines_of(db, postgres, "FROM (VALUES (1, 'p'), (2, 'p'), (3, 'n')) v(a, y)")
    is_weighted = resolution is Resolution.SUMMED_WEIGHTS
    heading = f"resolution: {resolution.value}\n"
    run = db.import_rules(heading + "ALWAYS n" + " +1" * is_weighted, "t")
    assert engines.agreed(run) == ["n"] * 3
    engines.agree_on_more(run)
    for dialect in DIALECTS:
        assert_one_select(run.to_sql(dialect), dialect)
    assert engines.agreed(db.import_rules(heading, "t")) == ["p" if is_weighted else None] * 3


@pytest.mark.parametrize(
    "target",
    [
        "i = 0",
        "i::BIGINT - 1",
        "(i / 10)::DOUBLE",
        "(i / 10)::FLOAT",
        "(i / 2)::DECIMAL(5, 2)",
        "DATE '2020-01-01' + i::INT",
        "(i::VARCHAR)::ENUM('0', '1')",
    ],
)
def test_a_prediction_has_the_value_of_the_target(db, postgres, target):
    engines = engines_of(db, postgres, f"SELECT i, {target} AS y FROM range(2) r(i), range(3)")
    run = db.induce("t", algorithm="sq", ignore="id")
    assert engines.agreed(run) == [y for (y,) in execute(db, "SELECT y FROM t ORDER BY id")]
    assert db.import_rules(run.to_text(), "t").rules == run.rules


def many_rules(resolution, count, classes):
    weight = " +0.5" if resolution == "summed-weights" else ""
    rules = [f"IF a = {at} THEN {at % classes}{weight}" for at in range(count)]
    return "\n".join([f"resolution: {resolution}", *rules])


@pytest.mark.parametrize("resolution", [resolution.value for resolution in OF_CLASSES])
def test_ten_times_the_rules_are_ten_times_the_text(db, postgres, resolution):
    engines = engines_of(db, postgres, "SELECT i AS a, i % 3 AS y FROM range(210) r(i)")
    few, many = (db.import_rules(many_rules(resolution, n, 3), "t") for n in (20, 200))
    assert 7 < len(many.to_sql()) / len(few.to_sql()) < 13
    assert engines.agreed(many)[:200] == [at % 3 for at in range(200)]


@pytest.mark.parametrize(
    ("resolution", "rules", "classes"), [("first-match", 5000, 3), ("summed-weights", 1100, 150)]
)
def test_a_model_beyond_the_depth_and_argument_limits(db, postgres, resolution, rules, classes):
    query = f"SELECT i AS a, i % {classes} AS y FROM range({rules - 300}, {rules}) r(i)"
    engines = engines_of(db, postgres, query)
    run = db.import_rules(many_rules(resolution, rules, classes), "t")
    expected = [at % classes for at in range(rules - 300, rules)]
    for dialect in ("duckdb", "sqlite", "postgres"):
        assert engines.predictions(run, dialect) == expected


@pytest.mark.parametrize(
    ("kind", "cells"),
    [
        ("DATE", ["2020-01-10", "2020-01-10 00:00:00.000000", "2020-01-11"]),
        ("TIMESTAMP", ["2020-01-10", "2020-01-10T00:00:00.000", "2020-01-10T00:00:00.000001"]),
        (
            "TIMESTAMPTZ",
            ["2020-01-10T02:00:00+02:00", "2020-01-10 00:00:00+00", "2020-01-10T00:00:00.000001Z"],
        ),
    ],
)
def test_sqlite_reads_moments_as_programs_write_them(db, kind, cells):
    execute(db, f"CREATE TABLE t AS SELECT '2020-01-10'::{kind} AS d, unnest([0, 1]) AS y")
    sql = db.import_rules("IF d = 2020-01-10 THEN 1\nELSE 0", "t").to_sql("sqlite")
    other = sqlite3.connect(":memory:")
    other.execute("CREATE TABLE t (d TEXT)")
    other.executemany("INSERT INTO t VALUES (?)", [[cell] for cell in cells])
    assert [row[-1] for row in other.execute(sql)] == [1, 1, 0]


def test_sqlite_fails_on_a_missing_column_and_does_not_take_it_for_text(db):
    other = sqlite3.connect(":memory:")
    other.execute("CREATE TABLE flu (a)")
    with pytest.raises(sqlite3.OperationalError, match="no such column"):
        other.execute(db.induce(DATA / "flu.csv", algorithm="sq").to_sql("sqlite"))


def test_what_a_dialect_cannot_hold_is_refused(db):
    execute(db, "CREATE TABLE t AS FROM (VALUES ('a' || chr(0), 'p'), ('b', 'n')) v(c, y)")
    run = db.import_rules("IF c = E'a\\x00' THEN p +100000000000000000000\nALWAYS n +1", "t")
    assert [row[-1] for row in execute(db, run.to_sql())] == classified(run, "t") == ["p", "n"]
    with pytest.raises(sqlsq.SqlsqError, match="zero byte"):
        run.to_sql("postgres")
    with pytest.raises(sqlsq.SqlsqError, match="too large for SQLite"):
        run.to_sql("sqlite")


def test_a_taken_name_gets_a_prefix(awkward):
    run = awkward.db.import_rules("ALWAYS p\n", awkward.table)
    assert awkward.db.session.connection.sql(run.to_sql()).columns[-1] == "sq_prediction"
    assert run.to_sql("postgres", 'shop."a.b"').endswith('AS sq_prediction\nFROM "shop"."a.b"')


def test_a_view_works_in_any_client_under_any_name_of_the_file(cli, tmp_path):
    cli.ok("induce", "a.duckdb", DATA / "flu.csv", "--algorithm", "sq")
    cli.ok("sql", "a.duckdb", "CREATE SCHEMA s; CREATE TABLE s.flu AS FROM flu LIMIT 2")
    cli.ok("export", "a.duckdb", "--view", "scored")
    cli.ok("export", "a.duckdb", "--view", "s.scored")
    cli.ok("export", "a.duckdb", "--view", "two", "--table", "s.flu")
    assert "--replace" in cli.refused("export", "a.duckdb", "--view", "scored")
    assert "come from it" in cli.refused("export", "a.duckdb", "--view", "flu", "--replace")
    shutil.move("a.duckdb", "renamed.duckdb")
    with duckdb.connect(tmp_path / "renamed.duckdb", read_only=True) as client:
        for view, rows in (("scored", 7), ("s.scored", 7), ("two", 2)):
            right = client.sql(f"FROM {view} WHERE prediction = grypa").fetchall()
            assert len(right) == rows


def test_names_are_plain_for_snowflake_unless_they_need_quotes(db):
    execute(
        db, 'CREATE TABLE t AS SELECT 1 AS "Score", 2 AS "order", 3 AS "date", unnest([0, 1]) AS y'
    )
    run = db.import_rules("IF Score = 1 AND order = 2 AND date = 3 THEN 1\n", "t")
    assert 'Score = 1 AND "order" = 2 AND date = 3' in run.to_sql("snowflake")
    assert db.export(dialect="snowflake", names="quoted").text.endswith('FROM "t"')


def test_sqlite_compares_text_exactly_whatever_the_columns_collation(db):
    execute(db, "CREATE TABLE t AS FROM (VALUES ('a', 1), ('A', 0)) v(c, y)")
    other = sqlite3.connect(":memory:")
    other.executescript("CREATE TABLE t (c TEXT COLLATE NOCASE); INSERT INTO t VALUES ('a'), ('A')")
    sql = db.import_rules("IF c = a THEN 1\nELSE 0", "t").to_sql("sqlite")
    assert other.execute(sql).fetchall() == [("a", 1), ("A", 0)]


def test_sqlite_reads_a_table_that_holds_only_text(db):
    execute(db, "CREATE TABLE t AS SELECT 1.5::DOUBLE AS a, true AS b, unnest([0, 1, 2, 3]) AS y")
    rules = "IF a > 9 THEN 1\nIF a IS NULL THEN 2\nIF b = true THEN 3\nELSE 0"
    other = sqlite3.connect(":memory:")
    other.execute("CREATE TABLE t (a TEXT, b TEXT)")
    other.executemany(
        "INSERT INTO t VALUES (?, ?)", [("10", ""), ("", ""), ("9.0", "True"), ("-1e3", "false")]
    )
    sql = db.import_rules(rules, "t").to_sql("sqlite")
    assert [row[-1] for row in other.execute(sql)] == [1, 2, 3, 0]


@pytest.mark.parametrize("kind", ["DATE", "TIMESTAMP"])
def test_bigquery_gets_a_moment_as_text_that_fits_any_of_its_types(db, kind):
    rows = f"SELECT (DATE '2024-01-01' + i::INT)::{kind} AS t, i > 4 AS y FROM range(9) r(i)"
    run = db.import_rules("IF t > '2024-01-05' THEN true\nELSE false", rows)
    moment = "2024-01-05" if kind == "DATE" else "2024-01-05 00:00:00"
    assert f"`t` > '{moment}' THEN" in run.to_sql("bigquery", "rows")
