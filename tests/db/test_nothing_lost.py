"""--replace replaces only what it names, never what a run stands on, and only by a whole thing."""

from pathlib import Path

import duckdb
import pytest

import sqlsq
from sqlsq import SqlsqError
from tests.support import execute

TABLES = """
CREATE TABLE train AS SELECT i % 5 AS a, i % 5 > 2 AS y FROM range(40) r(i);
CREATE TABLE fresh AS FROM train LIMIT 10; CREATE TABLE other AS SELECT 7 AS mine;
CREATE VIEW over AS FROM train; CREATE MACRO rows_of() AS TABLE FROM over
"""
RULES = "IF a > 2 THEN true\nELSE false"


@pytest.fixture
def run(db, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    execute(db, TABLES)
    return db.import_rules(RULES, "fresh", name="applied")


def test_a_view_never_replaces_a_table(db, run):
    db.save("fresh", "other.parquet")
    with pytest.raises(SqlsqError, match="a view never replaces"):
        db.export(view="other", replace=True)
    with pytest.raises(SqlsqError, match="a view never replaces"):
        db.load("other.parquet", link=True, replace=True)
    assert execute(db, "FROM other") == [(7,)]


@pytest.mark.slow
@pytest.mark.parametrize(
    "source", ["train", "over", "FROM main.over", "FROM rows_of()", "FROM query_table('train')"]
)
def test_a_table_that_a_run_learned_from_is_kept(db, run, source):
    db.import_rules(RULES, source, name="standing")
    db.save("fresh", "train.csv")
    for overwrite in (
        lambda: run.classify("fresh", into="TRAIN", replace=True),
        lambda: db.load("train.csv", replace=True),
    ):
        with pytest.raises(SqlsqError, match="'standing' learned from it"):
            overwrite()
    db.drop("standing")
    assert run.classify("fresh", into="train", replace=True) == 10


@pytest.mark.slow
def test_a_name_that_only_looks_alike_is_free(db, run):
    execute(db, "CREATE SCHEMA s; CREATE TABLE s.train (b INT)")
    db.import_rules(RULES, "SELECT 'other' AS other, a, y FROM main.train")
    for name in ("other", "s.train"):
        assert run.classify("fresh", into=name, replace=True) == 10


@pytest.mark.slow
@pytest.mark.parametrize("source", ["rows.csv", "FROM 'rows.csv'"])
def test_a_file_that_a_run_learned_from_is_kept(db, run, source):
    db.save("train", "rows.csv")
    Path("link.csv").symlink_to("rows.csv")
    before = Path("rows.csv").read_text()
    db.import_rules(RULES, source, name="standing")
    for overwrite in (
        lambda: run.classify("fresh", output="link.csv", replace=True),
        lambda: db.save("fresh", "rows.csv", replace=True),
        lambda: db.export(output="rows.csv", replace=True),
        lambda: db.report(output="rows.csv", replace=True),
    ):
        with pytest.raises(SqlsqError, match="'standing' learned from it"):
            overwrite()
    assert Path("rows.csv").read_text() == before


@pytest.mark.slow
def test_a_changed_file_can_be_loaded_again(db, run):
    db.save("train", "rows.csv")
    db.import_rules(RULES, "rows.csv")
    Path("rows.csv").write_text("a,y\n1,false\n4,true\n")
    assert db.load("rows.csv", replace=True).rows == 2


@pytest.mark.slow
def test_a_failure_in_the_callers_transaction_leaves_the_old_things():
    connection = duckdb.connect()
    connection.execute(TABLES)
    db = sqlsq.connect(connection)
    old = db.induce("train", name="r").model
    connection.begin()
    with pytest.raises(SqlsqError, match="no rows"):
        db.induce("train", name="r", replace=True, where="a > 99")
    connection.commit()
    assert db.run("r").model == old
    execute(
        db, "CREATE VIEW broken AS SELECT a, CASE WHEN a = 4 THEN error('no') END AS b FROM train"
    )
    connection.begin()
    with pytest.raises(SqlsqError):
        db.run("r").classify("broken", into="other", replace=True)
    connection.commit()
    assert execute(db, "FROM other") == [(7,)]


@pytest.mark.slow
@pytest.mark.parametrize(
    "change",
    ["DROP TABLE train", "ALTER TABLE train DROP a", "ALTER TABLE train ALTER a TYPE TEXT"],
)
@pytest.mark.parametrize("source", ["train", "over", "FROM train"])
def test_a_report_and_an_export_need_only_the_run(db, run, source, change):
    learned = db.import_rules(RULES, source)
    before = learned.to_sql()
    execute(db, change)
    assert db.export().text == before
    assert "a &gt; 2" in db.report().html
