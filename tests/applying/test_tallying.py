"""A large rule set on few rows is tallied in one pass, with the same figures."""

import gc

import pytest

import sqlsq
from sqlsq.applying import tallying
from sqlsq.learners import fitting
from tests.support import execute
from tests.tables import create_drawn

COLUMNS = "u(i, 'a') AS a, u(i, 'b') AS b, 1 + i % 3 AS times, u(i, 'y') < 0.4 AS y"


@pytest.mark.parametrize("algorithm", ["sq", "aq"])
def test_one_pass_gives_the_figures_of_two(monkeypatch, algorithm):
    def figures(many_rules):
        monkeypatch.setattr(tallying, "_MANY_RULES", many_rules)
        purposes = []
        events = sqlsq.Events(on_sql=lambda purpose, _: purposes.append(purpose))
        with sqlsq.connect(threads=1, events=events) as db:
            table = create_drawn(db, COLUMNS, 60)
            run = db.induce(table, algorithm=algorithm, weight="times", holdout=0.25)
            assert execute(db, "SELECT current_setting('disabled_optimizers')") == [("",)]
            found = run.model, run.evaluations, run.record.details["importance"]
            return purposes.count("count the rules"), found

    (few_passes, found), (passes, expected) = figures(1), figures(1000)
    assert found == expected
    assert (few_passes, passes) == (2, 4)


def test_garbage_is_collected_rarely_during_a_fit_and_as_usual_after_it(db, monkeypatch):
    usual, during, finished = gc.get_threshold(), [], fitting.finished

    def watched(*arguments):
        during.append(gc.get_threshold()[0])
        return finished(*arguments)

    monkeypatch.setattr(fitting, "finished", watched)
    db.induce(create_drawn(db, COLUMNS, 10), algorithm="sq")
    assert min(during) > 10 * usual[0]
    assert gc.get_threshold() == usual
