"""The user's settings keep their meaning and do not change our results, and ours do not stay."""

import os
import subprocess
from concurrent.futures import ThreadPoolExecutor

import duckdb
import pytest

import sqlsq
from sqlsq import SqlsqError
from tests.support import SQLSQ, execute

TABLE = """CREATE TABLE t AS SELECT nullif(i * 7 % 23, 3) AS a, ['x', 'y', NULL][1 + i % 3] AS b,
    i % 4 AS c, (a > 12 AND b = 'x' OR i % 17 = 0 OR a IS NULL)::TEXT AS y FROM range(200) r(i)"""
SETTINGS = "SELECT name, value FROM duckdb_settings() ORDER BY ALL"


def borrowed(setup, **limits):
    connection = duckdb.connect(config={"threads": 1})
    connection.execute(f"{setup}; {TABLE}")
    return sqlsq.connect(connection, **limits)


def findings(db):
    runs = [
        db.induce("t", holdout="1/3"),
        *(db.induce("t", algorithm=name, max_rules=4) for name in ("sq", "cn2", "boost")),
    ]
    mined = db.associate("t", min_support=0.1, min_confidence=0.6).rules.fetchall()
    return [(run.model, run.evaluations) for run in runs], [run.run for run in db.runs()], mined


@pytest.mark.slow
def test_the_default_order_changes_nothing_of_ours_and_stays_the_users(db):
    execute(db, TABLE)
    theirs = borrowed("SET default_order = 'DESC'; SET default_null_order = 'NULLS_FIRST'")
    assert findings(theirs) == findings(db)
    assert theirs.sql("SELECT c FROM t ORDER BY c LIMIT 1").rows == ((3,),)
    assert theirs.describe("FROM (FROM t ORDER BY c LIMIT 60) WHERE c = 3").rows == 50


def test_limits_hold_only_while_we_work():
    seen = []
    db = borrowed("SET memory_limit = '1234MB'", threads=2, memory_limit="500MB")
    connection = db.session.connection
    before = execute(db, SETTINGS)
    seen += db.sql("SELECT current_setting('threads')").rows
    connection.begin()
    with pytest.raises(SqlsqError):
        db.induce("t", where="b::INT > 0")
    connection.rollback()
    assert seen == [(2,)] and execute(db, SETTINGS) == before
    assert ("threads", "1") in before


def test_whole_number_division_is_refused():
    with pytest.raises(SqlsqError, match="integer_division"):
        borrowed("SET integer_division = true")


@pytest.mark.slow
def test_threads_take_turns(db):
    execute(db, TABLE)

    def learn(_):
        run = db.induce("t")
        return run.name, run.model, run.evaluate("t").correct

    with ThreadPoolExecutor(3) as pool:
        names, *results = zip(*pool.map(learn, range(3)), strict=True)
    assert len(set(names)) == 3 and all(each.count(each[0]) == 3 for each in results)


@pytest.mark.slow
@pytest.mark.parametrize("first", ["2024-03-31 00:00+00", "2024-10-27 00:00+00"])
def test_when_the_clocks_change(first):
    db = borrowed("SET TimeZone = 'Europe/Oslo'")
    rows = f"""SELECT TIMESTAMPTZ '{first}' + to_minutes(i % 6 * 20) AS t, i % 6 < 3 AS y
               FROM range(120) r(i)"""
    assert db.induce(rows).evaluations[0].correct == 120


@pytest.mark.slow
@pytest.mark.parametrize("setup", ["SET default_collation = 'nocase'", ""])
def test_a_collation_has_one_meaning(setup):
    db = borrowed(setup)
    execute(
        db, f"CREATE TABLE u (blind TEXT {'' if setup else 'COLLATE nocase'}, keen TEXT, y TEXT)"
    )
    execute(
        db,
        """INSERT INTO u SELECT ['a', 'A', 'b', 'B'][1 + i % 4], ['k', 'K', 'm'][1 + i % 3], ''
           FROM range(240) r(i);
           UPDATE u SET y = (blind = 'a' AND keen = 'k')::TEXT""",
    )
    run = db.induce("u")
    assert run.evaluations[0].correct == 240
    assert execute(db, f"SELECT count(*) FROM ({run.to_sql()}) WHERE prediction = y") == [(240,)]


@pytest.mark.slow
def test_a_command_has_the_machines_time_zone(tmp_path):
    query = "SELECT hour(TIMESTAMPTZ '2024-01-01 12:00+00') AS h"
    command = [*SQLSQ, "sql", tmp_path / "db.duckdb", query]
    duckdb.connect(tmp_path / "db.duckdb").close()
    shown = subprocess.check_output(command, env=os.environ | {"TZ": "America/New_York"}, text=True)
    assert "7" in shown.split()
