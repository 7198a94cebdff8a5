from dataclasses import replace

import pytest

from sqlsq.learners import effort
from sqlsq.learners.classic.abcn2 import suggesting
from sqlsq.learners.registry import LEARNERS
from tests.support import DATA

BROWN = "Mrs. Brown: yes because Rich = yes"


def roles(cli, source):
    return {
        c["name"]: (c["role"], c["allowed"])
        for c in cli.json("describe", "d.duckdb", source)["columns"]
    }


def test_describe_shows_sets_and_reports(cli):
    changes = ("--set", "age=ignore", "--allow", "lenses=none,soft")
    result = cli.ok("describe", "d.duckdb", DATA / "lenses.csv", *changes)
    assert "ignore (set)" in result.stdout
    assert "62.5%" in result.stdout
    assert "lenses is outside its allowed values in 4 rows, such as hard." in result.stderr
    assert roles(cli, "lenses")["lenses"] == ("target", ["none", "soft"])
    assert "COL=ROLE" in cli.refused("describe", "d.duckdb", "lenses", "--set", "age")


def test_describe_asks_and_asks_again(cli):
    answers = "numeric\nignore\n\nmyope\ntarget\n"
    result = cli.ok("describe", "d.duckdb", DATA / "lenses.csv", "--interactive", input=answers)
    assert "cannot be numeric" in result.stderr
    assert list(roles(cli, "lenses").values()) == [
        ("ignore", None),
        ("nominal", ["myope"]),
        ("target", None),
        ("nominal", None),
        ("nominal", None),
    ]


def test_argue_learn_and_explain(cli):
    assert BROWN in cli.ok("argue", "d.duckdb", DATA / "credit.csv", "--add", BROWN).stdout
    bad = "Mrs. Grey: no because Rich = yes"
    assert bad in cli.refused("argue", "d.duckdb", "credit", "--remove", 1, "--add", bad)
    assert [each["text"] for each in cli.json("argue", "d.duckdb", "credit")["arguments"]] == [
        BROWN
    ]
    assert BROWN in cli.ok("induce", "d.duckdb", "credit", "--algorithm", "abcn2").stdout
    assert BROWN in cli.ok("explain", "d.duckdb", "credit", "--where", "Rich = 'yes'").stdout
    assert "no arguments" in cli.ok("argue", "d.duckdb", "credit", "--remove", 1).stdout
    cli.ok("reproduce", "d.duckdb", "credit-1")
    assert "--top is for --suggest" in cli.refused("argue", "d.duckdb", "credit", "--top", 3)


@pytest.mark.slow
def test_suggest_is_refused_where_its_fits_together_would_take_minutes(cli, monkeypatch):
    monkeypatch.setattr(suggesting, "REPEATS", 1)
    monkeypatch.setattr(effort, "MANY_COLUMNS", 0)
    monkeypatch.setitem(LEARNERS, "abcn2", replace(LEARNERS["abcn2"], largest=200))
    rows = "SELECT i AS id, i % 2 AS a, if(i = 4, 1, i % 2) AS y FROM range(40) r(i)"
    cli.ok("sql", "d.duckdb", f"CREATE TABLE t AS {rows}")
    cli.ok("induce", "d.duckdb", "t", "--algorithm", "abcn2")
    assert "learns 4 times" in cli.refused("argue", "d.duckdb", "t", "--suggest")
    forced = cli.json("argue", "d.duckdb", "t", "--suggest", "--force")
    assert [each["key"] for each in forced["critical"]] == [4]


@pytest.mark.slow
def test_suggest_on_a_database_that_it_only_reads(cli, monkeypatch):
    monkeypatch.setattr(suggesting, "REPEATS", 1)
    rows = "SELECT i AS id, i % 2 AS a, if(i = 4, 1, i % 2) AS y FROM range(40) r(i)"
    cli.ok("sql", "d.duckdb", f"CREATE TABLE t AS {rows}")
    cli.ok("argue", "d.duckdb", "t", "--add", "2: 0 because a is low")
    result = cli.ok("argue", "d.duckdb", "t", "--suggest")
    assert "IF a <= 0 THEN 0 has 1 counter-example" in result.stdout
    assert "--add '4: 1 because" in result.stderr
    assert [
        each["key"] for each in cli.json("argue", "d.duckdb", "t", "--suggest")["critical"]
    ] == [4]
