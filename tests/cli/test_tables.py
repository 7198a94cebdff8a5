import subprocess
import sys
from pathlib import Path

import pytest

import sqlsq
from sqlsq.api.ad_hoc import only_reads


@pytest.fixture
def visits(cli):
    Path("visits.csv").write_text("town,kg,risk\nOslo,71.5,high\n\x1b[31mRed,?,low\n")
    return cli.ok("load", "d.duckdb", "visits.csv")


def test_load_says_what_it_understood(cli, visits):
    assert visits.stdout.splitlines() == [
        "Loaded visits.csv (CSV) as visits: 2 rows, 3 columns.",
        "  VARCHAR  town, risk",
        "  DOUBLE   kg",
        "  missing  1 in kg",
    ]
    assert "sqlsq induce d.duckdb visits" in visits.stderr
    assert "Nothing changed" in cli.ok("load", "d.duckdb", "visits.csv").stdout


def test_load_takes_the_options_of_reading(cli):
    Path("x.txt").write_bytes("Łódź:1,5:x:7\n".encode("cp1250"))
    options = "--encoding cp1250 --delimiter : --no-header --missing x --text column4 --table t"
    report = cli.json("load", "d.duckdb", "x.txt", *options.split())
    assert (report["table"], report["rows"], report["columns"][2]["missing"]) == ("t", 1, 1)
    assert cli.json("sql", "d.duckdb", "FROM t")["rows"] == [["Łódź", 1.5, None, "7"]]


def test_a_refused_load_leaves_no_database(cli):
    Path("x.csv").write_text("a,b\n1\n")
    assert "x.csv, line 2" in cli.refused("load", "d.duckdb", "x.csv")
    assert "Did you mean 'x.csv'" in cli.refused("load", "d.duckdb", "y.csv")
    assert not Path("d.duckdb").exists()


@pytest.mark.slow
def test_load_does_not_import_sqlglot(cli, visits):
    command = [sys.executable, "-X", "importtime", "-m", "sqlsq", "load", "e.duckdb", "visits.csv"]
    imports = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert "sqlglot" not in imports
    assert "openpyxl" not in imports


def test_a_table_is_created_edited_and_saved(cli):
    cli.ok("sql", "d.duckdb", "CREATE TABLE t (n INTEGER); INSERT INTO t VALUES (1), (2)")
    assert cli.ok("sql", "d.duckdb", "UPDATE t SET n = 5 WHERE n = 2").stdout == "1 row changed.\n"
    assert cli.json("save", "d.duckdb", "t", "t.csv")["rows"] == 2
    assert Path("t.csv").read_text() == "n\n1\n5\n"
    assert "--replace" in cli.refused("save", "d.duckdb", "t", "t.csv")


def test_sql_prints_an_aligned_table_without_control_characters(cli, visits):
    assert cli.ok("sql", "d.duckdb", "SELECT town, kg FROM visits").stdout.splitlines() == [
        "town           kg",
        "Oslo         71.5",
        "\\x1b[31mRed  NULL",
    ]


@pytest.mark.slow
def test_sql_says_when_it_shows_only_the_first_rows(cli, visits):
    query = ("sql", "d.duckdb", "FROM range(150)")
    lines = cli.ok(*query).stdout.splitlines()
    assert (len(lines), lines[-1]) == (102, "These are the first 100 rows. Add --all for the rest.")
    assert len(cli.ok(*query, "--all").stdout.splitlines()) == 151
    assert len(cli.json(*query)["rows"]) == 150


def test_a_query_plan_keeps_its_lines(cli, visits):
    plan = cli.ok("sql", "d.duckdb", "EXPLAIN FROM visits").stdout
    assert len(plan.splitlines()) > 2
    assert "\\n" not in plan


def test_several_statements_are_one_transaction(cli, visits):
    assert "nowhere" in cli.refused("sql", "d.duckdb", "DELETE FROM visits; FROM nowhere")
    assert "one transaction" in cli.refused("sql", "d.duckdb", "DELETE FROM visits; COMMIT; FROM x")
    counted = cli.json("sql", "d.duckdb", "BEGIN; SELECT count(*) FROM visits; COMMIT")
    assert counted["rows"] == [[2]]


@pytest.mark.parametrize(
    ("sql", "reads"),
    [
        ("SELECT 1; FROM t", True),
        ("DESCRIBE t", True),
        ("SHOW TABLES", True),
        ("PIVOT t ON c USING count(*)", True),
        ("/* why */ EXPLAIN ANALYZE SELECT 1", True),
        ("EXPLAIN ANALYZE DELETE FROM t", False),
        ("SELECT 1; DROP TABLE t", False),
        ("WITH x AS (SELECT 1) INSERT INTO t FROM x", False),
    ],
)
def test_a_statement_is_known_to_only_read(sql, reads):
    assert only_reads(sql) is reads


@pytest.mark.slow
def test_a_query_runs_beside_another_reader(cli, visits):
    with sqlsq.connect("d.duckdb", read_only=True):
        command = [sys.executable, "-m", "sqlsq", "sql", "d.duckdb", "PIVOT visits ON risk"]
        assert "Oslo" in subprocess.run(command, capture_output=True, text=True, check=True).stdout


def test_sql_installs_no_extension_unasked(cli, visits):
    settings = "SELECT value FROM duckdb_settings() WHERE name LIKE 'auto%_known_extensions'"
    assert cli.json("sql", "d.duckdb", settings)["rows"] == [["false"], ["false"]]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("sql", "cause"), [("SELEC 1", "not valid"), ("/* x */", "no SQL statement")]
)
def test_bad_sql_gets_one_line(cli, visits, sql, cause):
    assert cause in cli.refused("sql", "d.duckdb", sql)
