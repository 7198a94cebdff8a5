import subprocess
import sys

import pytest

import sqlsq
from sqlsq.learners.registry import LEARNERS
from tests.learners.test_every_learner import COLUMNS, noisy_rows, quick
from tests.support import DATA, execute
from tests.tables import create

# One new process runs the command for every run, and prints each exit code.
REPRODUCE_ALL = """
import sys
from sqlsq.cli.commands import app
for run in sys.argv[2:]:
    try:
        app(["reproduce", sys.argv[1], run, "--threads", "4"])
    except SystemExit as ending:
        print("exit", ending.code)
"""


@pytest.mark.slow
def test_every_kind_of_run_repeats_in_a_new_process_until_a_cell_changes(tmp_path):
    path, typed = tmp_path / "db.duckdb", tmp_path / "typed.txt"
    typed.write_text("IF x > 0.5 THEN p\nELSE n\n")
    with sqlsq.connect(path, threads=1) as db:
        rows = [(at, *row) for at, row in enumerate(noisy_rows(40))]
        create(db, f"id INT, {COLUMNS}", rows)
        db.argue("t", add=[f"0: {rows[0][-1]} because k = {rows[0][2]}"])
        for algorithm, learner in LEARNERS.items():
            sample = {"sample": 24} if "sample" in learner.defaults else {}
            db.induce("t", holdout="1/4", seed=2, **quick(algorithm), **sample)
        db.import_rules(typed, source="t")
        db.compare("t", ["sq-pruned", "abcn2"], folds=2)
        db.associate("t")
        db.sequences("t", entity="c", time="x", item="y")
        db.anomalies("t", time="k", since=3)
        names = [run.run for run in db.runs()]
        # Neither of these may reach a run that is already stored.
        execute(db, "DELETE FROM sq.stored_arguments")
        db.describe("t", roles={"x": "ignore"})

    def reproduced():
        command = [sys.executable, "-c", REPRODUCE_ALL, path, *names]
        return subprocess.run(command, capture_output=True, text=True).stdout

    assert reproduced().count("exit 0") == len(names)
    with sqlsq.connect(path) as db:
        assert [run.run for run in db.runs()] == names
        execute(db, "UPDATE t SET x = x + 100 WHERE id = (SELECT min(id) FROM t WHERE c = 'a')")
    output = reproduced()
    assert output.count("exit 1") == output.count("The data in t has changed") == len(names)


def test_edited_rules_are_told_from_changed_data(db):
    db.induce(DATA / "flu.csv", algorithm="sq")
    execute(db, "UPDATE sq.stored_conditions SET operands = ['nie'] WHERE rule = 1")
    result = db.reproduce()
    assert (result.same_data, result.same_rules, bool(result)) == (True, False, False)
    assert "The rules differ" in str(result)


def test_a_run_on_a_data_frame_needs_the_frame_again(db):
    frame = db.session.connection.sql("SELECT i % 2 AS a, a AS y FROM range(30) r(i)").df()
    db.induce(frame)
    with pytest.raises(sqlsq.SqlsqError, match="source="):
        db.reproduce()
    assert db.reproduce(source=frame)
