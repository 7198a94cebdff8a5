import shutil

import duckdb
import pytest

import sqlsq
from sqlsq.db import migrations
from sqlsq.db.plans import Parameters
from tests.support import DATA, execute

FLU = DATA / "flu.csv"
VIEWS = {
    "runs": "run algorithm source target parameters seed resolution fingerprint training_rows"
    " seconds created_at version",
    "rules": "run rule class text predicate conditions covered correct precision",
    "conditions": "run rule attribute operator value",
    "votes": "run rule class count weight",
    "rule_evaluations": "run rule source part covered correct precision",
    "evaluations": "run source part rows correct wrong unclassified accuracy balanced_accuracy",
    "confusion": "run source part actual predicted rows",
    "comparisons": "run algorithm fold accuracy balanced_accuracy rules conditions seconds",
}


@pytest.fixture
def learned(tmp_path):
    path = tmp_path / "sq.duckdb"
    with sqlsq.connect(path) as db:
        db.induce(FLU, algorithm="sq")
    return path


@pytest.mark.slow
def test_the_views_answer_in_a_plain_client_under_any_file_name(learned):
    with sqlsq.connect(learned) as db:
        db.compare("flu", "sq", folds=2)
    with duckdb.connect(shutil.copy(learned, learned.with_name("renamed.db"))) as client:
        for view, columns in VIEWS.items():
            assert client.sql(f"SELECT {', '.join(columns.split())} FROM sq.{view}").fetchall()
        objects = "SELECT schema_name, comment FROM duckdb_tables() UNION ALL"
        objects += " SELECT schema_name, comment FROM duckdb_views()"
        assert not client.sql(
            f"FROM ({objects}) WHERE schema_name = 'sq' AND comment IS NULL"
        ).fetchall()
        [(tags,)] = client.sql("SELECT tags FROM duckdb_databases() WHERE NOT internal").fetchall()
        assert tags["storage_version"].startswith("v1.4")


@pytest.mark.slow
def test_a_file_from_a_newer_release_is_refused_untouched(learned, cli):
    with sqlsq.connect(learned) as db:
        execute(db, "INSERT INTO sq.migrations (version, name, release) VALUES (999, 'x', '9.0')")
    before = learned.read_bytes()
    for command in (["runs", learned], ["induce", learned, "flu"]):
        assert "newer sqlsq (9.0" in cli.refused(*command)
    assert learned.read_bytes() == before


@pytest.mark.slow
@pytest.mark.parametrize("ending", ["", "; SELECT error('broken')"])
def test_a_migration_commits_with_its_ledger_row_or_not_at_all(
    learned, tmp_path, monkeypatch, ending
):
    script = tmp_path / "0099_more.sql"
    script.write_text(f"CREATE TABLE sq.more (a INT){ending}")
    scripts = migrations.available() | {99: script}
    with monkeypatch.context() as patch:
        patch.setattr(migrations, "available", lambda: scripts)
        try:
            sqlsq.connect(learned, read_only=True).close()
        except sqlsq.SqlsqError as error:
            assert ending and "broken" in str(error)
    with duckdb.connect(learned) as client:
        made = client.sql("FROM duckdb_tables() WHERE table_name = 'more'").fetchall()
        noted = client.sql("FROM sq.sq.migrations WHERE version = 99").fetchall()
    assert bool(made) == bool(noted) == (not ending)


@pytest.mark.slow
def test_a_run_that_fails_at_its_last_step_leaves_nothing(learned, monkeypatch):
    def fail(*arguments):
        raise sqlsq.SqlsqError("no space")

    monkeypatch.setattr("sqlsq.runs.base.add_run", fail)
    with sqlsq.connect(learned) as db:
        with pytest.raises(sqlsq.SqlsqError, match="no space"):
            db.induce(DATA / "iris.tab")
        assert execute(db, "SELECT DISTINCT run FROM sq.rules") == [("flu-1",)]
        assert execute(db, "SHOW TABLES") == [("flu",)]


@pytest.mark.slow
def test_dropping_a_run_removes_all_of_it_and_nothing_else(learned):
    with sqlsq.connect(learned) as db:
        db.induce("flu", algorithm="sq", name="kept")
        db.drop("flu-1")
        for view in VIEWS.keys() - {"comparisons"}:
            assert execute(db, f"SELECT DISTINCT run FROM sq.{view}") == [("kept",)]


@pytest.mark.slow
def test_a_name_is_taken_over_only_with_replace(db):
    db.induce(FLU, name="mine")
    with pytest.raises(sqlsq.SqlsqError, match="--replace"):
        db.induce(FLU, name="mine")
    db.induce(FLU, name="mine", algorithm="sq", replace=True)
    assert [(run.run, run.algorithm) for run in db.runs()] == [("mine", "sq")]


def test_a_callers_connection_and_transaction_stay_theirs():
    connection = duckdb.connect()
    connection.execute("CREATE SCHEMA shop; BEGIN")
    connection.execute("CREATE TABLE shop.t AS SELECT i % 2 AS a, a AS y FROM range(40) r(i)")
    with sqlsq.connect(connection) as db:
        assert db.induce("shop.t").model.rule_count == 1
        assert connection.sql("FROM duckdb_tables() WHERE temporary").fetchall() == []
        connection.rollback()
        assert db.runs() == []
    assert connection.sql("SELECT 1").fetchall() == [(1,)]


@pytest.mark.parametrize("failing", ["SELECT error('no') FROM range(3)", "SELECT 1 FROM nowhere"])
def test_a_failed_search_leaves_the_settings_as_they_were(failing):
    with sqlsq.connect(threads=2) as db:
        session = db.session
        with pytest.raises(sqlsq.SqlsqError), session.transaction(), session.light_work():
            session.repeated(failing, "fail", Parameters())
        settings = "SELECT current_setting('enable_optimizer'), current_setting('threads')"
        assert session.connection.execute(settings).fetchall() == [(True, 2)]
