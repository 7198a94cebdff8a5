"""export and import from the command line."""

import json
from pathlib import Path

import duckdb
import pytest

from tests.support import DATA

DB = "db.duckdb"
TYPED = {
    "most-rules": "IF temperatura = 'b. wysoka' AND bol_glowy = tak AND oslabienie = tak THEN tak",
    "first-match": "IF at least 1 of bol_glowy = tak, obiekt > 3 THEN tak\nELSE nie",
    "summed-counts": "IF bol_glowy = tak THEN tak\nIF obiekt > 99 THEN nie\nELSE nie",
    "summed-weights": "IF bol_glowy = tak THEN tak +1.5, nie -2\nALWAYS nie +0.25",
    "largest-margin": "IF -0.5 * obiekt + 3 * [nudnosci = tak] - (obiekt + 2)^2 <= 1 THEN tak",
}


@pytest.fixture
def flu(cli):
    cli.ok("induce", DB, DATA / "flu.csv", "--algorithm", "sq", "--name", "flu")
    return cli


@pytest.mark.slow
@pytest.mark.parametrize("resolution", TYPED)
def test_what_is_printed_can_be_imported(cli, monkeypatch, resolution):
    monkeypatch.setenv("COLUMNS", "60")
    Path("typed.txt").write_text(f"resolution: {resolution}\n{TYPED[resolution]}")
    first = cli.json("import", DB, "typed.txt", "--source", DATA / "flu.csv", "--holdout", "1/3")
    for printing in (["rules"], ["rules", "--json"], ["export", "--format", "json", "--json"]):
        Path("printed").write_text(cli.ok(printing[0], DB, first["run"], *printing[1:]).stdout)
        again = cli.json("import", DB, "printed", "--source", "flu")
        assert again["resolution"] == resolution
        assert [r["text"] for r in again["rules"]] == [r["text"] for r in first["rules"]]


@pytest.mark.slow
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows(flu, encoding):
    text = flu.ok("export", DB, "--format", "text").stdout
    Path("rules.txt").write_text(text, encoding=encoding, newline="\r\n")
    imported = flu.json("import", DB, "rules.txt", "--source", "flu")
    assert imported["rules"] == flu.json("rules", DB, "flu")["rules"]


def test_a_file_that_holds_no_rules_is_refused(flu):
    Path("empty").write_text("# nothing\n")
    Path("latin").write_bytes("# one\nELSE é".encode("cp1252"))
    for file, cause in (("empty", "no rule"), ("latin", "line 2"), ("absent", "No such file")):
        assert cause in flu.refused("import", DB, file, "--source", "flu")


@pytest.mark.slow
def test_output_is_written_once(flu):
    flu.ok("export", DB, "--output", "q.sql")
    assert Path("q.sql").read_text() == flu.ok("export", DB).stdout
    assert flu.json("export", DB)["sql"] == Path("q.sql").read_text().rstrip()
    assert "--replace" in flu.refused("export", DB, "--output", "q.sql")
    assert "the database" in flu.refused("export", DB, "--output", DB, "--replace")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--dialect", "postgre"], "Did you mean 'postgres'?"),
        (["--format", "pmml"], "sql, text, json or dbt"),
        (["--format", "text", "--dialect", "sqlite"], "--dialect is for --format sql"),
        (["--view", "v", "--dialect", "sqlite"], "view in DuckDB"),
        (["--view", "v", "--table", "absent"], "no table"),
        (["--table", "sq.runs"], "which the rules test"),
    ],
)
def test_an_option_that_cannot_be_honoured_is_refused(flu, options, cause):
    assert cause in flu.refused("export", DB, *options)


@pytest.mark.slow
def test_no_control_character_reaches_the_terminal(cli):
    Path("t.csv").write_text('c,"d\x1b",y\n"a\x1b\n",1,p\nb,2,n\n')
    cli.ok("induce", DB, "t.csv", "--algorithm", "sq", "--ignore", "d\x1b")
    sql = cli.ok("export", DB).stdout
    assert "\x1b" not in sql
    with duckdb.connect(DB, read_only=True) as client:
        assert [row[-1] for row in client.sql(sql).fetchall()] == ["p", "n"]

    cli.ok("induce", DB, "t", "--algorithm", "sq", "--ignore", "c")
    assert "--output" in cli.refused("export", DB)
    for options in (["--dialect", "postgres"], ["--format", "text"], ["--format", "json"]):
        assert "\x1b" not in cli.ok("export", DB, *options).stdout


@pytest.mark.slow
def test_other_kinds_of_run(flu):
    thresholds = ["--min-count", "2", "--min-confidence", "0.7", "--keep-redundant"]
    flu.ok("associate", DB, DATA / "nine-baskets.csv", "--baskets", *thresholds, "--name", "b")
    text = flu.ok("export", DB, "--format", "text").stdout
    assert "E -> A, B  # count 2, support 0.2222, confidence 1, lift 2.25" in text
    assert len(json.loads(flu.ok("export", DB, "--format", "json").stdout)["rules"]) == 6
    assert "sq_rules" in flu.ok("export", DB, "b").stdout
    assert flu.json("export", DB)["run"] == "flu"
    flu.ok("compare", DB, "flu", "--algorithm", "sq", "--folds", "2", "--name", "c")
    assert "comparison" in flu.refused("export", DB, "c")
