import csv
import os
import signal
import subprocess
import time

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import sqlsq
from sqlsq import SqlsqError
from sqlsq.files import atomic_output, write_file
from sqlsq.store.roles import declarations
from tests.support import SQLSQ, execute

TEXT_FORMATS = ["csv", "tsv", "tab", "arff", "jsonl", "csv.gz"]
TRICKY = ["", None, "?", "~", "NA", "007", " padded ", "=1+1", "'=1", "'", "-", "-5", "+a", "@x"]
TRICKY += ['a,"b"\r\n\\c', "%{x}", "o\u0301", "Total", "\t"]


def round_trip(db, path):
    db.save("t", path, replace=True)
    return db.load(path, "back", replace=True)


def rows(db, table):
    return db.sql(f"FROM {table}").rows


@pytest.mark.parametrize("suffix", [*TEXT_FORMATS, "parquet"])
def test_a_saved_table_comes_back(db, tmp_path, suffix):
    execute(
        db,
        """CREATE TABLE t AS SELECT n, n / 8 - 1 AS "=a, b", n % 2 = 0 AS "2nd", s AS "say ""hi""\",
            DATE '2026-01-02' + n::INTEGER AS day, n || '.50' AS c0,
            TIMESTAMP '2026-01-02 03:04:05.25' AS moment, '01/02/2026' AS "D#x"
        FROM unnest($texts) WITH ORDINALITY AS u(s, n)""",
        {"texts": TRICKY},
    )
    db.sql("INSERT INTO t (n) VALUES (NULL)")
    if suffix == "jsonl":
        db.sql('ALTER TABLE t DROP "D#x"')
    report = round_trip(db, tmp_path / f"t.{suffix}")
    assert rows(db, "back") == rows(db, "t")
    assert [(c.name, c.type) for c in report.columns] == [r[:2] for r in rows(db, "(DESCRIBE t)")]


@pytest.mark.slow
@pytest.mark.parametrize("suffix", ["csv", "tab", "arff"])
@settings(max_examples=max(settings().max_examples // 3, 1))
@given(cells=st.lists(st.none() | st.text("a1 .,;'\"=-?\\\n\t%{", max_size=4), min_size=1))
def test_any_text_comes_back(db, tmp_path, suffix, cells):
    execute(
        db,
        "CREATE OR REPLACE TABLE t AS FROM unnest($c::VARCHAR[]) WITH ORDINALITY u(s, n)",
        {"c": cells},
    )
    round_trip(db, tmp_path / f"t.{suffix}")
    assert rows(db, "back") == rows(db, "t")


@pytest.mark.parametrize("suffix", ["csv", "tab", "arff"])
@pytest.mark.parametrize("values", [TRICKY, [], ["Ann Lee", None, "class"]], ids=len)
def test_a_single_column_comes_back(db, tmp_path, suffix, values):
    execute(db, "CREATE TABLE t AS SELECT unnest($v::VARCHAR[]) AS s", {"v": values})
    round_trip(db, tmp_path / f"t.{suffix}")
    assert rows(db, "back") == rows(db, "t")


def test_a_saved_row_of_totals_is_data(db, tmp_path):
    db.sql("CREATE TABLE t AS FROM (VALUES ('a,b', 1, 'x'), ('b', 2, 'y'), ('Total', 3, NULL))")
    assert round_trip(db, tmp_path / "t.csv").rows == 3


def test_parquet_keeps_exact_types(db, tmp_path):
    db.sql("""CREATE TABLE t AS SELECT 1::TINYINT a, 0.1::FLOAT b, 1.50 c, [1, 2] d, uuid() e,
        'x'::BLOB f, 12345678901234567890123::HUGEINT g""")
    report = round_trip(db, tmp_path / "t.parquet")
    types = "TINYINT FLOAT DECIMAL(3,2) INTEGER[] UUID BLOB DECIMAL(38,0)"
    assert [column.type for column in report.columns] == types.split()
    assert rows(db, "back") == rows(db, "t")


@pytest.mark.parametrize("suffix", ["tab", "arff"])
def test_roles_come_back(db, write, tmp_path, suffix):
    content = "id\ty\tlegs\tkg\nc\td\td\tc\nmeta\tclass\t\t\n1\tp\t4\t2.5\n"
    table = db.load(write(content, "t.tab")).table
    back = round_trip(db, tmp_path / f"out.{suffix}").table
    roles = [{n: d.role for n, d in declarations(db.session, t).items()} for t in (table, back)]
    assert roles == [{"id": "ignore", "y": "target", "legs": "nominal"}] * 2


def saved_and_declared(db, path):
    """The notes of `save`, and the allowed values that load back."""
    notes = []
    db.session.events.on_note = notes.append
    db.save("t", path, replace=True)
    db.session.events.on_note = None
    said = declarations(db.session, db.load(path, "back", replace=True).table)
    return notes, {name: each.allowed for name, each in said.items() if each.allowed}


@pytest.mark.parametrize("suffix", ["tab", "arff"])
def test_allowed_values_come_back(db, tmp_path, suffix):
    db.sql("CREATE TABLE t AS SELECT 'red' AS colour, NULL::TEXT AS note, 4 AS legs, 'p' AS y")
    allowed = {"colour": ("red", "dark blue", "a,b"), "note": ("u", "v"), "legs": ("2", "4")}
    allowed["y"] = ("p", "n")
    db.describe("t", roles={"legs": "nominal"}, allowed=allowed)
    assert saved_and_declared(db, tmp_path / f"t.{suffix}") == ([], allowed)


@pytest.mark.parametrize("suffix", ["tab", "arff"])
def test_a_range_and_a_list_that_the_rows_exceed_are_noted(db, tmp_path, suffix):
    db.sql("CREATE TABLE t AS FROM (VALUES (3, 2, 'red'), (5, 4, 'pink')) v(age, legs, colour)")
    allowed = {"age": "0..120", "legs": "0..8", "colour": "red,blue"}
    db.describe("t", roles={"legs": "nominal"}, allowed=allowed)
    (lost, changed), back = saved_and_declared(db, tmp_path / f"t.{suffix}")
    assert "cannot hold the allowed values of age." in lost
    assert "changes the allowed values of legs, colour:" in changed
    assert back == {"legs": ("2", "4"), "colour": ("red", "blue", "pink")}


@pytest.mark.parametrize("suffix", ["csv", "jsonl", "parquet"])
def test_a_format_without_declarations_names_those_that_it_loses(db, tmp_path, suffix):
    db.sql("CREATE TABLE t AS SELECT 1 AS id, 'red' AS colour, 4 AS legs, 'p' AS y")
    db.describe("t", roles={"colour": "nominal", "y": "target"})
    assert saved_and_declared(db, tmp_path / f"t.{suffix}") == ([], {})
    db.describe("t", roles={"id": "ignore", "legs": "nominal"}, allowed={"colour": "red,blue"})
    (roles, values), _ = saved_and_declared(db, tmp_path / f"t.{suffix}")
    assert "cannot hold the role of id, legs." in roles
    assert "cannot hold the allowed values of colour." in values


@pytest.mark.slow
@pytest.mark.parametrize("suffix", ["tab", "arff"])
@settings(max_examples=max(settings().max_examples // 3, 1))
@given(values=st.lists(st.text("ad1 .,;'\"=-?\\\t%{", min_size=1, max_size=3), min_size=1))
def test_any_allowed_values_come_back_or_are_noted(db, tmp_path, suffix, values):
    execute(db, "CREATE OR REPLACE TABLE t AS SELECT $v AS s, 1 AS n", {"v": values[0]})
    allowed = db.describe("t", allowed={"s": values}).column("s").allowed
    notes, back = saved_and_declared(db, tmp_path / f"t.{suffix}")
    assert back == ({} if notes else {"s": allowed})
    assert rows(db, "back") == rows(db, "t")


def test_another_csv_reader_sees_the_values_and_no_formula(db, tmp_path):
    query = """SELECT '=1+1' AS "=h", '@x' b, '-a' c, -5 d, '12' e, [1, 2] f, 'x;=1' g, '+' h"""
    assert write_file(db.session, query, tmp_path / "t.csv", replace=False) == 1
    with (tmp_path / "t.csv").open(newline="") as stream:
        header, row = csv.reader(stream)
    assert header[0] == "'=h"
    assert row == ["'=1+1", "'@x", "'-a", "-5", "12", "[1, 2]", "x;=1", "+"]


def test_rows_keep_their_order_on_several_threads(tmp_path):
    with sqlsq.connect(threads=4) as db:
        db.sql("CREATE TABLE t AS SELECT range AS n FROM range(300000)")
        db.save("t", tmp_path / "t.csv")
    assert (tmp_path / "t.csv").read_text().split() == ["n", *map(str, range(300_000))]


@pytest.fixture
def stored(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with sqlsq.connect("d.duckdb", threads=1) as db:
        db.sql("CREATE TABLE t AS SELECT 1 AS n")
        yield db


def test_a_file_is_overwritten_only_when_asked_and_keeps_its_mode(stored, write):
    path = write("old")
    path.chmod(0o600)
    with pytest.raises(SqlsqError, match="Add --replace"):
        stored.save("t", path)
    assert path.read_text() == "old"
    stored.save("t", path, replace=True)
    assert (path.read_text(), path.stat().st_mode & 0o777) == ("n\n1\n", 0o600)


@pytest.mark.parametrize("alias", [None, os.symlink, os.link])
@pytest.mark.parametrize(
    ("precious", "cause"),
    [
        ("d.duckdb", "the database"),
        ("d.duckdb.wal", "the database"),
        ("source.csv", "the rows come from it"),
        ("linked[1].parquet", "reads it"),
    ],
)
def test_nothing_precious_is_overwritten_under_any_name(stored, write, precious, cause, alias):
    write("n\n5\n", "source.csv")
    stored.save("t", "linked[1].parquet")
    stored.load("linked[1].parquet", link=True)
    if alias:
        alias(precious, "alias.csv")
    before = os.stat(precious)
    with pytest.raises(SqlsqError, match=cause):
        stored.save("source.csv", "alias.csv" if alias else precious, replace=True, format="csv")
    after = os.stat(precious)
    assert (after.st_ino, after.st_mtime_ns) == (before.st_ino, before.st_mtime_ns)


def test_a_failed_write_leaves_the_old_file_and_no_draft(db, write, tmp_path):
    path = write("old")
    with pytest.raises(SqlsqError, match="boom"):
        query = "SELECT if(range = 9000, error('boom'), 1) FROM range(9001)"
        write_file(db.session, query, path, replace=True)
    with pytest.raises(KeyboardInterrupt), atomic_output(db.session, path, replace=True) as draft:
        draft.write_text("half")
        raise KeyboardInterrupt
    assert (path.read_text(), list(tmp_path.iterdir())) == ("old", [path])


@pytest.mark.parametrize(
    ("name", "cause"), [("no/t.csv", "no folder"), (".", "folder"), ("t.doc", "End it in .csv")]
)
def test_an_impossible_destination_is_refused(stored, name, cause):
    with pytest.raises(SqlsqError, match=cause):
        stored.save("t", name, replace=True)


def test_a_killed_save_leaves_the_old_file(stored, write, tmp_path):
    stored.sql("CREATE VIEW endless AS SELECT md5(range::VARCHAR) AS h FROM range(10000000000)")
    stored.close()
    path = write("old")
    with subprocess.Popen([*SQLSQ, "save", "d.duckdb", "endless", path, "--replace"]) as process:
        try:
            while not any(draft.stat().st_size for draft in tmp_path.glob(".*.draft")):
                assert process.poll() is None
                time.sleep(0.01)
        finally:
            process.send_signal(signal.SIGKILL)
    assert path.read_text() == "old"
