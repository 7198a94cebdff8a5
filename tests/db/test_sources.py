"""A query, a folder of Parquet files and a table of an attached database as SOURCE."""

import shlex
from pathlib import Path

import duckdb
import pytest

import sqlsq
from tests.support import execute

DB = "db.duckdb"
TABLES = """
CREATE TABLE orders AS SELECT i AS id, i % 6 AS shop, i % 7 AS amount FROM range(210) r(i);
CREATE TABLE shops AS SELECT i AS shop, ['north', 'south'][1 + i % 2] AS region FROM range(6) r(i)
"""
JOIN = (
    "SELECT amount * 2 AS twice, region, amount > 3 AND region = 'north' AS big"
    " FROM orders JOIN shops USING (shop) WHERE region <> 'a secret'"
)


@pytest.fixture
def shop(cli):
    cli.ok("sql", DB, TABLES)
    return cli


def test_a_query_serves_every_command(shop):
    learned = shop.ok(
        "induce", DB, JOIN.replace(" FROM", " -- why\nFROM") + "; -- done", "--holdout", "1/3"
    )
    assert "Run query-1:" in learned.stdout
    hint = shlex.split(learned.output[learned.output.index("sqlsq classify") :])
    assert len(shop.json(*hint[1:], "--part", "holdout")["rows"]) == 70
    assert shop.json("evaluate", DB, f"FROM ({JOIN}) WHERE big")["correct"] == 45
    assert shop.json("explain", DB, JOIN, "--where", "big", "--limit", "1")["rows"]
    assert "twice" in shop.ok("describe", DB, JOIN).stdout
    shop.ok("compare", DB, JOIN, "--algorithm", "sq", "--folds", "2")
    shop.ok("associate", DB, JOIN, "--name", "mined")
    for run in ("query-1", "query-2", "mined"):
        shop.ok("reproduce", DB, run)
        shop.ok("report", DB, run, "--output", f"{run}.html")
        assert "a secret" not in Path(f"{run}.html").read_text()
    shop.ok("sql", DB, "DELETE FROM shops WHERE shop = 0")
    assert "has changed" in shop("reproduce", DB, "query-1").stdout


def test_an_export_carries_the_query_along(db):
    execute(db, TABLES)
    run = db.induce(JOIN)
    run.create_view("scored")
    execute(db, f"CREATE TABLE few AS {JOIN} LIMIT 5")
    for rows, sql in ((210, "FROM scored"), (210, run.to_sql()), (5, run.to_sql(table="few"))):
        assert execute(db, f"SELECT count(*) FROM ({sql}) WHERE prediction = big") == [(rows,)]
    assert 'JOIN "shops" USING ("shop")' in run.to_sql("postgres")


def test_a_query_runs_once(db):
    execute(db, "CREATE TEMP SEQUENCE turns")
    db.induce("SELECT i % 2 AS a, nextval('turns') % 2 AS y FROM range(60) r(i)", holdout="1/3")
    assert execute(db, "SELECT currval('turns')") == [(60,)]


@pytest.mark.parametrize(
    ("query", "cause"),
    [
        ("FROM orders; DROP TABLE orders", "one statement"),
        ("DELETE FROM orders RETURNING *", "only reads"),
        ("WITH a AS (SELECT 1) DELETE FROM orders RETURNING *", "run the query"),
        ("FROM orders) AS a, (FROM shops", "parentheses"),
        ("SELECT 'open", "not closed"),
        ("SELECT nothing FROM orders", "nothing"),
    ],
)
def test_only_one_reading_statement_is_a_source(shop, query, cause):
    assert cause in shop.refused("induce", DB, query)
    assert shop.json("sql", DB, "SELECT count(*) AS n FROM orders")["rows"] == [[210]]


@pytest.fixture
def lake(cli):
    rows = (
        "SELECT i % 5 AS a, 2020 + i % 3 AS year, i % 3 = 1 AND i % 5 > 1 AS y FROM range(150) r(i)"
    )
    duckdb.connect().execute(f"COPY ({rows}) TO 'sales[1]' (FORMAT parquet, PARTITION_BY year)")
    Path("sales[1]/_SUCCESS").touch()
    return cli


def test_a_folder_is_read_with_its_partitions(lake, monkeypatch, tmp_path):
    run = lake.json("induce", DB, "sales[1]")
    assert (run["run"], run["training_rows"]) == ("sales[1]-1", 150)
    assert run["evaluations"][0]["wrong"] == 0
    for pattern, rows in (("sales[1]/year=202[01]/*.parquet", 100), ("sales[1]/year=*", 150)):
        assert lake.json("evaluate", DB, pattern)["correct"] == rows
    part = "sales[1]/year=2020/data_0.parquet"
    assert "sales[1]-1" in lake.refused("export", DB, "--output", part, "--replace")
    monkeypatch.chdir("sales[1]")
    lake.ok("reproduce", tmp_path / DB)
    exported = lake.ok("export", tmp_path / DB).stdout
    assert (
        len(duckdb.connect().execute(f"FROM ({exported}) WHERE prediction = y").fetchall()) == 150
    )


def test_unfinished_files_are_left_out_and_new_columns_kept(lake):
    Path("sales[1]/_temporary").mkdir()
    for file in ("_temporary/0.parquet", "year=2022/later.parquet"):
        duckdb.connect().execute(f"COPY (SELECT 1 AS a, 2 AS b, true AS y) TO 'sales[1]/{file}'")
    with sqlsq.connect(threads=1) as db:
        run = db.induce("sales[1]", target="y")
        assert execute(db, f"SELECT count(*), count(b) FROM ({run.to_sql()})") == [(151, 1)]


def test_what_is_no_folder_of_parquet_files_is_refused(lake):
    Path("empty").mkdir()
    Path("a.csv").write_text("a,y\n1,p\n")
    assert "no Parquet file" in lake.refused("induce", DB, "empty")
    assert "a.csv is not one" in lake.refused("induce", DB, "*.csv")
    assert "no table or file" in lake.refused("induce", DB, "*.parquet")
    assert "--missing" in lake.refused("induce", DB, "sales[1]", "--missing", "0")
    duckdb.connect().execute("COPY (SELECT 1 AS a, true AS y) TO 'sales[1]/stray.parquet'")
    assert "stray.parquet" in lake.refused("induce", DB, "sales[1]")
    Path("sales[1]/_delta_log").mkdir()
    assert "Delta" in lake.refused("induce", DB, "sales[1]")


def test_a_table_of_an_attached_database(tmp_path):
    connection = duckdb.connect()
    connection.execute(
        f"""ATTACH '{tmp_path}/lake.duckdb' AS lake; CREATE SCHEMA lake.s; CREATE TABLE t (b INT);
            CREATE TABLE lake.t AS SELECT i % 5 AS a, i % 5 > 2 AS y FROM range(60) r(i);
            CREATE TABLE lake.s.t AS FROM lake.t LIMIT 30"""
    )
    db = sqlsq.connect(connection)
    for name, rows in (("lake.t", 60), ("LAKE.main.T", 60), ("lake.s.t", 30)):
        run = db.induce(name)
        assert db.reproduce(run.name)
        assert len(execute(db, f"FROM ({run.to_sql()}) WHERE prediction = y")) == rows
    assert run.classify("lake.t", into="t", replace=True) == 60
    with pytest.raises(sqlsq.SqlsqError, match="of this database"):
        run.classify("lake.s.t", into="lake.t", replace=True)
