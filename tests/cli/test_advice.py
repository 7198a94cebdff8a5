"""Advice is pasted into a shell as it was printed, and must then do what it promised."""

import re
import subprocess
from pathlib import Path

import pytest

from sqlsq.core.advice import typed
from tests.support import program

DB = "my runs.duckdb"
NAMES = ["Order ID", "it's $HOME", "two\nlines", "-x"]


def pasted(pattern, result):
    """The words that a shell makes of the advice."""
    advice = re.search(pattern, result.output)[1]
    command = [program("bash"), "-c", f"printf '%s\\0' {advice}"]
    return subprocess.run(command, capture_output=True, text=True).stdout.split("\0")[:-1]


@pytest.mark.slow
@pytest.mark.parametrize("name", NAMES)
def test_a_column_that_gives_the_class_away(cli, name):
    rows = (
        f"""SELECT i % 3 AS x, i % 2 AS "{name}", ['p', 'n'][1 + i % 2] AS y FROM range(900) r(i)"""
    )
    advice = pasted(r"add (--ignore .*)\.", cli.ok("induce", DB, rows))
    assert cli.json("induce", DB, rows, *advice)["parameters"]["ignore"] == [name]


def test_order_lines(cli):
    rows = """SELECT i // 2 AS "Order ID", 'p' || i % 7 AS "Product Name" FROM range(90) r(i)"""
    found = cli.ok("associate", DB, rows)
    for pattern in (r"order lines: (.*?)\. If", r"add (--use .*)\."):
        cli.ok("associate", DB, rows, *pasted(pattern, found))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("cells", "pattern", "type_"),
    [
        ("007", r"(--number .*) reads", "BIGINT"),
        ("1,234", r"with (--text .*)\.", "VARCHAR"),
        ("1/2/2024 3:04:05.5", r"Add (.*?) or", "TIMESTAMP"),
    ],
)
def test_an_option_for_reading(cli, cells, pattern, type_):
    Path("t.csv").write_text(f"Order ID;y\n{cells};p\n")
    advice = pasted(pattern, cli("load", DB, "t.csv"))
    assert cli.json("load", DB, "t.csv", "--replace", *advice)["columns"][0]["type"] == type_


@pytest.mark.slow
def test_whole_commands(cli):
    file, reading = Path("last year.csv"), ("--encoding", "cp1252", "--no-header")
    file.write_bytes("é,p\nè,n\n".encode("cp1252"))
    result = cli.ok("load", DB, file, *reading)
    for _ in ("induce", "classify"):
        result = cli.ok(*pasted(r": sqlsq (.*)", result))
    file.write_bytes("é,n\nè,p\nè,p\n".encode("cp1252"))
    advice = pasted(r": sqlsq (.*)", cli("induce", DB, file, *reading))
    assert cli.json(*advice)["rows"] == 3


def test_a_small_share_is_repeated_as_it_was_given(cli):
    rows = "SELECT i % 2 AS x, i % 301 = 0 AS y FROM range(30000) r(i)"
    assert "--min-precision 0.9% is" in cli.ok("induce", DB, rows, "--min-precision", "0.9%").output


def test_windows_gets_double_quotes(monkeypatch):
    monkeypatch.setattr("sys.platform", "win32")
    assert typed("--use", 'a "b"') == '--use "a ""b"""'
