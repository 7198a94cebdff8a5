"""A killed command leaves all of its work or none of it."""

import shutil
import signal

import pytest

import sqlsq
from sqlsq.db import migrations
from tests.faults.contents import contents
from tests.faults.doomed import run_until
from tests.support import DATA

COMMIT = "write to the database"
AROUND_THE_COMMIT = [(COMMIT, delay) for delay in (0, 0.001, 0.004, 0.015, 0.05)]

pytestmark = pytest.mark.slow


def assert_all_or_nothing(store, command, arguments, moments):
    before = contents(store)
    finished = shutil.copy(store, store.with_name("finished.duckdb"))
    assert run_until([command, finished, *arguments], "never") == 0
    after = contents(finished)
    assert after != before
    for at, (purpose, delay) in enumerate([*moments, *AROUND_THE_COMMIT]):
        victim = shutil.copy(store, store.with_name(f"victim{at}.duckdb"))
        status = run_until([command, victim, *arguments], purpose, delay)
        assert status == -signal.SIGKILL or delay
        assert contents(victim) in ([before, after] if delay else [before])


def test_induce(store):
    moments = [("score the premises", 0), ("store the run", 0), ("store the run", 0.004)]
    assert_all_or_nothing(store, "induce", [DATA / "flu.csv", "--algorithm", "sq"], moments)


def test_load_over_a_table(store):
    arguments = [DATA / "iris.tab", "--table", "scored", "--replace"]
    assert_all_or_nothing(store, "load", arguments, [("store roles", 0)])


def test_classify_into_a_table(store):
    moments = [("write the table", 0), ("write the table", 0.02)]
    assert_all_or_nothing(store, "classify", ["many", "--into", "scored", "--replace"], moments)


def test_a_migration(tmp_path, monkeypatch):
    store, first = tmp_path / "old.duckdb", dict([*migrations.available().items()][:2])
    with monkeypatch.context() as patch:
        patch.setattr(migrations, "available", lambda: first)
        with sqlsq.connect(store) as db, db.session.writing():
            db.sql("CREATE TABLE mine AS SELECT 1 AS one")
    assert_all_or_nothing(store, "runs", [], [("apply migration 0004", 0)])


@pytest.mark.parametrize("delay", [0, 0.05])
def test_classify_to_a_file(store, tmp_path, delay):
    old = tmp_path / "out.csv"
    old.write_text("old")
    arguments = ["classify", store, "endless", "--output", old, "--replace"]
    assert run_until(arguments, "out.csv", delay) == -signal.SIGKILL
    assert old.read_text() == "old"
