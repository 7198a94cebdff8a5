"""A query, a folder of Parquet files and a table of an attached database as SOURCE."""

import shlex
from pathlib import Path

import duckdb
import pandas as pd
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


@pytest.mark.slow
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


@pytest.mark.slow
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


@pytest.mark.slow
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


@pytest.mark.slow
def test_unfinished_files_are_left_out_and_new_columns_kept(lake):
    Path("sales[1]/_temporary").mkdir()
    for file in ("_temporary/0.parquet", "year=2022/later.parquet"):
        duckdb.connect().execute(f"COPY (SELECT 1 AS a, 2 AS b, true AS y) TO 'sales[1]/{file}'")
    with sqlsq.connect(threads=1) as db:
        run = db.induce("sales[1]", target="y")
        assert execute(db, f"SELECT count(*), count(b) FROM ({run.to_sql()})") == [(151, 1)]


@pytest.mark.slow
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


def write_parquet(file, rows="SELECT i AS x, i > 4 AS y FROM range(10) r(i)"):
    Path(file).parent.mkdir(parents=True, exist_ok=True)
    duckdb.execute(f"COPY ({rows}) TO '{file}' (FORMAT parquet)")


def described(cli, source):
    return {column["name"]: column for column in cli.json("describe", DB, source)["columns"]}


@pytest.mark.slow
def test_every_parquet_file_is_read_once_and_any_other_is_named(shop):
    for name in ("part-0.parquet", "000000_0", "b.PARQUET", "deep/c.pq", "_draft.parquet"):
        write_parquet(f"all/{name}")
    Path("all/more.csv").write_text("x,y\n1,true\n")
    Path("all/_SUCCESS").touch()
    Path("all/a-link").symlink_to("deep")
    for source in ("all", "all/*"):
        assert shop.json("describe", DB, source)["rows"] == 40
        note = shop.ok("describe", DB, source).stderr
        assert note.endswith(": _draft.parquet, a-link/c.pq, more.csv.\n")
    shop.ok("induce", DB, "all")
    assert len(duckdb.sql(shop.ok("export", DB).stdout).fetchall()) == 40


@pytest.mark.parametrize("source", ["lake/t/d=1", "lake/t/*/*.parquet", "lake/*/d=1", "lake"])
@pytest.mark.parametrize("log", ["_delta_log/0.json", "metadata/v1.metadata.json"])
def test_no_part_of_a_table_with_replaced_files_is_read(shop, source, log):
    for file in ("d=1/a.parquet", log):
        write_parquet(f"lake/t/{file}")
    assert "deleted rows" in shop.refused("describe", DB, source)


def test_only_folders_below_the_source_are_partitions(shop):
    for folder in ("zip=007/day=2024-01-01/k=a+b%2Fc", "zip=12/day=__HIVE_DEFAULT_PARTITION__/k="):
        write_parquet(f"x=1/zip=0/t/{folder}/x=3/a.parquet")
    columns = described(shop, "x=1/zip=0/t")
    assert list(columns) == ["zip", "day", "k", "x", "y"]
    assert (columns["x"]["distinct"], columns["day"]["type"]) == (10, "DATE")
    assert [each["value"] for each in columns["zip"]["values"]] == ["007", "12"]
    assert [each["value"] for each in columns["k"]["values"]] == ["", "a+b/c"]


def test_files_that_disagree_on_a_type_are_pointed_out(shop):
    write_parquet("mixed/a.parquet", "SELECT 16777217 AS x, 1 AS y")
    write_parquet("mixed/b.parquet", "SELECT 0.5::FLOAT AS x, 2::BIGINT AS y")
    note = shop.ok("describe", DB, "mixed").stderr
    assert note == "x is stored as FLOAT, INTEGER, and read as FLOAT.\n"


@pytest.mark.slow
@pytest.mark.parametrize("source", ["ns", "ns/a.parquet"])
def test_zoned_nanoseconds_are_used(shop, source):
    moments = pd.date_range("2024-01-01 23:59:59.999999999", periods=40, tz="UTC", unit="ns")
    Path("ns").mkdir()
    pd.DataFrame({"at": moments, "y": moments.month == 2}).to_parquet("ns/a.parquet")
    learned = shop.ok("induce", DB, source, "--algorithm", "sq")
    assert described(shop, source)["at"]["least"] == "2024-01-01 23:59:59.999999+00:00"
    assert "to the microsecond" in learned.stderr
    assert shop.json("evaluate", DB, source)["correct"] == 40


@pytest.mark.slow
@pytest.mark.parametrize("source", ["p", "p/a.parquet"])
@pytest.mark.parametrize("name", [None, "customer_id"])
def test_the_index_of_pandas_is_an_identifier(shop, source, name):
    index = pd.Index([7, 3, 9, 7 if name is None else 1], name=name)
    Path("p").mkdir()
    pd.DataFrame({"x": [1, 1, 2, 2], "y": [*"ppnn"]}, index).to_parquet("p/a.parquet")
    roles = [(each["role"], each["why"]) for each in described(shop, source).values()]
    assert roles == [("ignore", "identifier"), ("numeric", None), ("target", "last column")]


def test_an_option_for_files_is_not_ignored_on_a_table(shop):
    assert "--missing is for a file" in shop.refused("induce", DB, "orders", "--missing", "0")


@pytest.mark.slow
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
