"""PostgreSQL's sessions, rights and types, and what --replace may do there."""

import re
import shlex
import time

import pytest

from sqlsq import SqlsqError
from sqlsq.engines.postgres import PostgresEngine
from tests.support import execute

SIMPLE = "SELECT i % 5 AS a, i % 5 > 2 AS y FROM generate_series(1, 100) i"


@pytest.fixture
def pg(postgres):
    """With an empty schema, and a role `guest` that may use it."""
    postgres.rows(
        """DROP SCHEMA public CASCADE; CREATE SCHEMA public; DROP ROLE IF EXISTS guest;
           CREATE ROLE guest LOGIN PASSWORD 'hunter2'; GRANT USAGE ON SCHEMA public TO PUBLIC"""
    )
    postgres.guest = re.sub("//.*@", "//guest:hunter2@", postgres.url)
    return postgres


def is_perfect(run, pg):
    """By the run's own counts, and by its export on the server."""
    wrong = f"SELECT count(*) FROM ({run.to_sql('postgres')}) t WHERE prediction IS DISTINCT FROM y"
    return all(e.correct == e.rows for e in run.evaluations) and pg.rows(wrong) == [(0,)]


@pytest.fixture
def run(db, pg):
    pg.rows(f"CREATE TABLE train AS {SIMPLE}; CREATE TABLE fresh AS TABLE train LIMIT 10")
    return db.induce("train", engine=pg.url, name="r")


def test_views_and_filters_keep_the_roles_time_zone(db, pg):
    pg.rows(
        """CREATE TABLE events AS
           SELECT timestamptz '2024-01-01 00:00-05' + i * interval '1 hour' AS ts,
               i % 24 > 11 AS y FROM generate_series(0, 239) i;
           CREATE VIEW hours AS SELECT extract(hour FROM ts) AS h, y FROM events;
           GRANT SELECT ON events, hours TO guest;
           ALTER ROLE guest SET TimeZone = 'America/New_York';
           ALTER ROLE guest SET DateStyle = 'SQL, DMY'"""
    )
    assert re.search("h (>|<=) 11.5", db.induce("hours", engine=pg.guest).rules[0].text)
    for day in ("2024-01-02", "02/01/2024"):
        first_day = db.induce("events", engine=pg.guest, where=f"ts < '{day}'", algorithm="sq")
        assert (first_day.evaluations[0].rows, first_day.evaluations[0].correct) == (24, 24)


@pytest.mark.parametrize(
    ("setup", "type_", "values"),
    [
        ("CREATE EXTENSION citext", "citext", ["red", "Red"]),
        (
            "CREATE COLLATION blind (provider = icu, locale = 'und-u-ks-level2',"
            " deterministic = false)",
            "text COLLATE blind",
            ["red", "Red"],
        ),
        ("CREATE DOMAIN a AS numeric(4, 1); CREATE DOMAIN b AS a", "b", ["1.5", "2.5"]),
        ("CREATE TYPE e AS ENUM ('a', 'b'); CREATE DOMAIN d AS e", "d", ["a", "b"]),
        ("", "real", ["0.1", "0.7"]),
        ("", "numeric", ["0.66666666666666666667", "0.10000000000000000001"]),
        ("", "timestamptz", ["infinity", "2024-06-01"]),
        ("", "timestamp", ["-infinity", "0044-03-15 10:00 BC"]),
        ("", "date", ["12000-01-01", "15000-01-01"]),
        ("", "time", ["24:00", "23:59:59"]),
    ],
)
@pytest.mark.parametrize("nominal", [[], ["x"]])
def test_search_counts_and_export_agree_on_a_type(db, pg, setup, type_, values, nominal):
    pg.rows(f"{setup}; CREATE TABLE t (x {type_}, y bool)")
    pg.rows(
        "INSERT INTO t VALUES " + ", ".join(["('{}', true), ('{}', false)".format(*values)] * 30)
    )
    run = db.induce("t", engine=pg.url, nominal=nominal, holdout="1/4")
    assert is_perfect(run, pg)
    assert run.classify("t", engine=pg.url).filter("prediction = y").shape[0] == 60
    assert db.describe("t", engine=pg.url).rows == 60


@pytest.mark.parametrize("type_", ["real", "float8", "numeric"])
@pytest.mark.parametrize("condition", ["x <= 0.1", "x = 0.1", "x < 0.7", "x IN (0.1, 0.3)"])
def test_an_export_fits_any_type_of_number(db, pg, type_, condition):
    rows = "SELECT x::{} AS x, x < 0.5 AS y FROM (VALUES (0.1), (0.7)) v(x)"
    execute(db, f"CREATE TABLE t AS {rows.format('DOUBLE')}")
    pg.rows(f"CREATE TABLE t AS {rows.format(type_)}")
    run = db.import_rules(f"IF {condition} THEN true\nELSE false", "t")
    assert is_perfect(run, pg)
    assert run.evaluate("t", engine=pg.url).correct == 2


def test_an_export_to_the_runs_own_table_has_plain_numbers(db, pg):
    pg.rows("CREATE TABLE t AS SELECT x::float8, x < 0.5 AS y FROM (VALUES (0.1), (0.7)) v(x)")
    run = db.import_rules("IF x <= 0.1 THEN true\nELSE false", "t", engine=pg.url)
    assert '"x" <= 0.1 THEN' in run.to_sql("postgres")
    assert is_perfect(run, pg)
    assert "COALESCE(0.1" in run.to_sql("postgres", "other")


def test_plain_names_find_a_table_that_was_made_without_quotes(db, pg):
    execute(db, 'CREATE TABLE Marks AS SELECT 1 AS "Score", 2 AS "user", 3 AS "a b", true AS y')
    pg.rows('CREATE TABLE Marks AS SELECT 1 AS Score, 2 AS "user", 3 AS "a b"')
    run = db.import_rules('IF Score = 1 AND user = 2 AND "a b" = 3 THEN true\n', "Marks")
    assert pg.rows(run.to_sql("postgres", names="plain")) == [(1, 2, 3, True)]
    reserved = pg.rows("SELECT upper(word) FROM pg_get_keywords() WHERE catcode IN ('R', 'T')")
    assert {word for (word,) in reserved} <= PostgresEngine.dialect.reserved_words


def test_rights_on_some_columns_are_enough(db, pg):
    pg.rows(
        f"CREATE TABLE t AS SELECT 1 AS pay, * FROM ({SIMPLE}) s; GRANT SELECT (a, y) ON t TO guest"
    )
    run = db.induce("t", engine=pg.guest, ignore="pay", holdout="1/4", where="t.a >= 0")
    assert run.classify("t", engine=pg.guest, part="holdout").shape[0] == 25
    assert db.reproduce(engine=pg.guest)
    with pytest.raises(SqlsqError, match="no right to read the column 'pay'"):
        db.induce("t", engine=pg.guest, target="pay")


def test_long_texts_deep_arrays_and_long_class_names(db, pg):
    pg.rows(
        """CREATE TABLE t AS SELECT i % 2 AS a, CASE i WHEN 1 THEN repeat('x', 3000000) END AS note,
               ARRAY[[i], [2]] AS grid, ARRAY[i] AS line, repeat('é', 40) || i % 2 AS y
           FROM generate_series(1, 60) i"""
    )
    run = db.induce("t", engine=pg.url)
    found = run.classify("t", engine=pg.url, probabilities=True)
    assert found.filter("note IS NOT NULL").select("length(note), grid, line").fetchall() == [
        (3_000_000, "{{1},{2}}", [1])
    ]
    assert run.classify("t", engine=pg.url, probabilities=True, into="scored") == 60
    assert len(pg.rows("TABLE scored")[0]) == len(found.columns)


def test_nothing_stays_in_a_connection_that_a_pooler_would_hand_on(db, pg, run, monkeypatch):
    left, close = [], PostgresEngine.close
    leftovers = """SELECT name FROM pg_settings
        WHERE source = 'session' AND name !~ '^transaction'
        UNION ALL SELECT name FROM pg_prepared_statements
        UNION ALL SELECT relname FROM pg_class WHERE relnamespace = pg_my_temp_schema()"""

    def look_then_close(engine):
        engine._connection.commit()
        left.append(engine._connection.execute(leftovers).fetchall())
        close(engine)

    monkeypatch.setattr(PostgresEngine, "close", look_then_close)
    db.induce("FROM train", engine=pg.url)
    run.classify("fresh", engine=pg.url, into="scored")
    assert left == [[], []]


def test_a_search_may_outlast_the_limit_on_idle_transactions(db, pg, run, monkeypatch):
    pg.rows(
        "GRANT SELECT ON train TO guest; ALTER ROLE guest SET"
        " idle_in_transaction_session_timeout = 300"
    )
    local_query = PostgresEngine.local_query

    def then_wait(*arguments):
        result = local_query(*arguments)
        time.sleep(0.6)
        return result

    monkeypatch.setattr(PostgresEngine, "local_query", then_wait)
    assert db.induce("train", engine=pg.guest).model == run.model


def test_a_user_name_may_hold_an_at_sign(cli, pg, run):
    pg.rows("""CREATE ROLE "me@corp" LOGIN SUPERUSER PASSWORD 'hunter2'""")
    url = re.sub("//.*@", "//me@corp:hunter2@", pg.url)
    cli.ok("induce", "runs.duckdb", "train", "--engine", url)
    refusal = cli.refused("induce", "runs.duckdb", "train", "--engine", url.replace("r2", "r3"))
    assert "authentication failed" in refusal and "hunter" not in refusal


def test_a_query_needs_only_select_and_cannot_write(db, pg, run):
    pg.rows(
        """GRANT SELECT ON train TO guest; ALTER ROLE guest SET default_transaction_read_only = on;
           CREATE FUNCTION wipe() RETURNS int LANGUAGE sql AS 'DELETE FROM fresh RETURNING 1'"""
    )
    query = "WITH t AS (TABLE train) SELECT a * 2 AS b, y FROM t WHERE 'x%' LIKE 'x%'"
    assert is_perfect(db.induce(query, engine=pg.guest, holdout="1/4"), pg)
    with pytest.raises(SqlsqError, match="other rows each time"):
        db.induce("SELECT random() AS r, y FROM train", engine=pg.guest)
    with pytest.raises(SqlsqError, match="read-only"):
        run.classify("SELECT a, wipe() FROM train", engine=pg.url, into="scored")
    assert len(pg.rows("TABLE fresh")) == 10


class TestReplace:
    def test_what_belongs_to_the_table_stays(self, pg, run):
        run.classify("train", engine=pg.url, into="scored")
        pg.rows(
            """CREATE INDEX ON scored (a); GRANT SELECT ON scored TO guest;
               ALTER TABLE scored ENABLE ROW LEVEL SECURITY;
               CREATE POLICY low ON scored USING (a < 2);
               CREATE VIEW over AS TABLE scored"""
        )
        belongings = """SELECT relacl::text, relrowsecurity, (SELECT count(*) FROM pg_policy),
            (SELECT count(*) FROM pg_index WHERE indrelid = c.oid)
            FROM pg_class c WHERE relname = 'scored'"""
        before = pg.rows(belongings)
        assert run.classify("fresh", engine=pg.url, into="scored", replace=True) == 10
        with pytest.raises(SqlsqError, match="would be lost"):
            run.classify("train", engine=pg.url, into="scored", replace=True, probabilities=True)
        assert pg.rows(belongings) == before and len(pg.rows("TABLE over")) == 10
        assert pg.rows("SELECT FROM pg_class WHERE relname LIKE 'sqlsq%'") == []

    def test_a_bare_table_may_change_its_columns(self, pg, run):
        pg.rows("CREATE TABLE scored (other text)")
        assert run.classify("fresh", engine=pg.url, into="scored", replace=True) == 10
        assert pg.rows("SELECT count(prediction) FROM scored") == [(10,)]

    @pytest.mark.parametrize("name", ['"keep"', "keep"])
    def test_a_name_in_another_letter_case_is_another_table(self, pg, run, name):
        pg.rows('CREATE TABLE "Keep" AS SELECT 7 AS mine')
        run.classify("fresh", engine=pg.url, into=name, replace=True)
        assert pg.rows('TABLE "Keep"') == [(7,)] and len(pg.rows("TABLE keep")) == 10

    @pytest.mark.parametrize("source", ["base", "over", "SELECT a, y FROM over"])
    def test_what_a_run_learned_from_is_kept(self, db, pg, run, source):
        pg.rows("CREATE TABLE base AS TABLE train; CREATE VIEW over AS TABLE base")
        db.induce(source, engine=pg.url, name="standing")
        pg.rows("DROP TABLE train")
        with pytest.raises(SqlsqError, match="'standing' learned from it"):
            run.classify("fresh", engine=pg.url, into="base", replace=True)
        assert len(pg.rows("TABLE base")) == 100


def test_the_next_command_names_the_engine_but_no_password(cli, pg, monkeypatch):
    def hint(url):
        return cli.ok("induce", "runs.duckdb", SIMPLE, "--engine", url).stderr.splitlines()[-1]

    assert "hunter2" not in hint(pg.guest)
    monkeypatch.setenv("PGPASSWORD", "hunter2")
    words = shlex.split(hint(pg.guest.replace(":hunter2", "")).partition("sqlsq ")[2])
    assert len(cli.json(*words)["rows"]) == 100
