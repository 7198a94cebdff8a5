import subprocess
import sys

import pytest

from tests.support import DATA

IRIS, FLU, DB = DATA / "iris.tab", DATA / "flu.csv", "db.duckdb"


def test_from_a_file_to_classified_rows(cli, tmp_path):
    learned = cli.ok("induce", DB, IRIS, "--holdout", "1/3", "--name", "first")
    for expected in ("Of the 50 held-out rows, it is right", "covered", "precision"):
        assert expected in learned.stdout
    assert "Confusion" not in learned.stdout
    evaluated = cli.ok("evaluate", DB, "iris").stdout
    assert all(expected in evaluated for expected in ("unclassified", "baseline", "Confusion"))
    assert "sqlsq classify db.duckdb iris --run first" in learned.stderr
    assert cli.ok("rules", DB).stdout == learned.stdout
    assert "first" in cli.ok("runs", DB).stdout

    assert "first 50 rows" in cli.ok("classify", DB, "iris").stderr
    assert len(cli.json("classify", DB, "iris")["rows"]) == 150
    cli.ok("classify", DB, IRIS, "--part", "holdout", "--output", "out.csv")
    header, *rows = (tmp_path / "out.csv").read_text(encoding="utf-8-sig").splitlines()
    assert header.endswith("species,prediction,probability,rules")
    assert len(rows) == 50

    assert (
        "Verdict: setosa" in cli.ok("explain", DB, "iris", "--where", "petal_length < 1.1").stdout
    )
    assert "recall" in cli.ok("evaluate", DB, IRIS).stdout
    cli.ok("drop", DB, "first")
    assert cli.json("runs", DB) == {"runs": []}


@pytest.mark.slow
def test_classify_prints_a_date_that_python_cannot_hold_as_it_is(cli):
    days = "if(i = 0, DATE 'infinity', DATE '2020-01-01') AS day"
    cli.ok("sql", DB, f"CREATE TABLE t AS SELECT {days}, i AS x, i > 4 AS y FROM range(9) r(i)")
    cli.ok("induce", DB, "t")
    assert cli.json("classify", DB, "t")["rows"][0]["day"] == "infinity"


@pytest.mark.slow
def test_trace_and_sql_are_shown_and_json_stays_one_document(cli):
    shown = cli.ok("induce", DB, FLU, "--algorithm", "sq", "--trace", "--show-sql").stdout
    assert "removes no negative" in shown
    assert "-- score the premises" in shown
    assert cli.json("induce", DB, FLU, "--algorithm", "sq", "--trace", "--show-sql")["trace"]


def test_parameters_hold_the_defaults_too(cli):
    parameters = cli.json("induce", DB, FLU, "--no-negation", "--class", "tak")["parameters"]
    assert parameters.items() >= {"negation": False, "only_class": "tak", "seed": 0}.items()
    assert parameters["beam"] and parameters["sample"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["induce", DB, "nothing.csv"], "no table or file 'nothing.csv'"),
        (["induce", DB, "flue"], "Did you mean 'flu'"),
        (["induce", DB, IRIS, "--target", "specie"], "Did you mean 'species'"),
        (["induce", DB, "empty"], "empty has no rows"),
        (["induce", DB, "flu", "--memory-limit", "much"], "--memory-limit much"),
        (["induce", DB, "flu", "--engine", "mysql://x"], "postgresql:// or sc://"),
        (["rules", DB, "flu-9"], "no run 'flu-9'"),
        (["drop", DB, "flu-9"], "no run 'flu-9'"),
        (["classify", DB, "flu", "--into", "flu", "--replace"], "the rows come from it"),
        (["classify", DB, "flu", "--output", DB, "--replace"], "database"),
        (["classify", DB, "flu", "--part", "holdout"], "has no holdout"),
        (["classify", DB, IRIS], "no column 'temperatura'"),
        (["explain", DB, "flu", "--where", "(("], "not a valid SQL condition"),
        (["evaluate", DB, "empty"], "no column"),
    ],
)
def test_bad_input_gets_one_line_and_changes_nothing(cli, tmp_path, arguments, cause):
    cli.ok("induce", DB, FLU, "--algorithm", "sq", "--ignore", "obiekt")
    cli.ok("sql", DB, "CREATE TABLE empty (a INT, y INT)")
    before = (tmp_path / DB).read_bytes()
    assert cause in cli.refused(*arguments)
    assert (tmp_path / DB).read_bytes() == before


def test_a_failed_first_command_leaves_no_file(cli, tmp_path):
    cli.refused("induce", DB, IRIS, "--target", "nothing")
    assert "no database file" in cli.refused("evaluate", DB, IRIS)
    assert list(tmp_path.iterdir()) == []


def test_a_file_that_is_no_database_is_left_alone(cli, tmp_path):
    (tmp_path / "data.csv").write_text("a,b\n1,2\n")
    assert "not a DuckDB database" in cli.refused("induce", "data.csv", FLU)
    assert (tmp_path / "data.csv").read_text() == "a,b\n1,2\n"


@pytest.mark.slow
def test_control_characters_and_markup_in_data_stay_text(cli):
    cli.ok(
        "sql",
        DB,
        """CREATE TABLE t AS SELECT if(i % 2 = 0, chr(27) || '[2J', '[red]') AS "c\a",
           if(i % 2 = 0, '<b>' || chr(13), 'ok' || chr(155)) AS y FROM range(30) r(i)""",
    )
    for command, *rest in (
        ["induce", "t", "--algorithm", "sq", "--trace", "--show-sql"],
        ["classify", "t"],
        ["explain", "t", "--where", "true"],
        ["evaluate", "t"],
        ["rules", "--json"],
    ):
        output = cli.ok(command, DB, *rest).output
        assert "[red]" in output
        assert not set(output) & set("\x1b\a\r\x9b")


def test_commands_that_build_no_query_skip_the_heavy_imports():
    check = (
        "import sys, sqlsq.cli.commands; sys.exit(bool({'sqlglot', 'pandas'} & set(sys.modules)))"
    )
    assert subprocess.run([sys.executable, "-c", check]).returncode == 0
