import shlex
from dataclasses import replace
from unittest.mock import patch

import pytest

import sqlsq
from sqlsq import SqlsqError
from sqlsq.db.side_by_side import side_by_side
from sqlsq.runs.comparison.standings import Standings
from sqlsq.store.comparisons import FoldResult
from tests.support import DATA, execute
from tests.tables import create_planted


@pytest.mark.slow
def test_folds_are_stratified_and_shared_by_the_algorithms(cli):
    arguments = ("--algorithm", "sq-pruned", "--algorithm", "boost", "--max-rules", 3, "--folds", 5)
    result = cli.json("compare", "db.duckdb", DATA / "iris.tab", *arguments)
    assert [(fold["rows"], fold["baseline"]) for fold in result["folds"]] == [(30, 1 / 3)] * 10
    assert result["summary"][0]["accuracy"]["mean"] > 0.88
    assert "±" in cli.ok("rules", "db.duckdb").stdout


def test_a_fold_is_what_induce_gives_on_the_other_folds_alone(db):
    execute(db, f"CREATE TABLE t AS SELECT *, rowid % 2 AS part FROM {create_planted(db, 2000)}")
    db.compare("t", fold_column="part", sample=600)
    execute(
        db,
        "CREATE TABLE seen AS FROM t WHERE part = 0; CREATE TABLE unseen AS FROM t WHERE part = 1",
    )
    alone = db.induce("seen", ignore="part", sample=600)
    stored = execute(db, "SELECT accuracy, conditions FROM sq.comparisons WHERE fold = 1")
    assert stored == [(alone.evaluate("unseen").accuracy, alone.model.condition_count)]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"folds": 1}, "--folds is from 2 to 7"),
        ({"folds": 2, "fold_column": "nudnosci"}, "not both"),
        ({"algorithms": ["sq-pruned", "sq"], "beam": 2}, "sq cannot honour --beam"),
        ({"sweep": "size"}, "--sweep is OPTION=V1,V2"),
        ({"sweep": "seed=1,2"}, "cannot vary 'seed'"),
        ({"sweep": "size=3,many"}, "--size is a whole number from 1 up, not 'many'"),
        ({"sweep": "size=0"}, "--size is a whole number from 1 up, not 0"),
        ({"sweep": "size=3", "size": 4}, "either --size or a --sweep of it"),
        ({"sweep": "beam=1,2", "algorithms": "sq"}, "sq cannot honour --beam"),
        ({"sweep": {"size": range(1, 30), "beam": range(1, 30)}}, "841 combinations"),
    ],
)
def test_a_comparison_that_cannot_be_made_is_refused(db, options, cause):
    with pytest.raises(SqlsqError, match=cause):
        db.compare(DATA / "flu.csv", **options)


@pytest.mark.slow
def test_a_sweep_tries_every_combination_that_an_algorithm_honours(db):
    sweep = {"beam": [1, None], "negation": [True, False]}
    run = db.compare(DATA / "lenses.csv", ["aq", "sq"], folds=2, sweep=sweep)
    assert list(run.summary) == [
        *("aq --beam 1", "aq --beam 1 --no-negation", "aq", "aq --no-negation"),
        *("sq", "sq --no-negation"),
    ]
    db.compare("lenses", "aq", folds=2, beam=1, negation=False, name="alone")
    folds = "SELECT fold, accuracy, conditions FROM sq.comparisons WHERE "
    swept = "parameters->>'beam' = '1' AND (parameters->>'negation') = 'false'"
    assert execute(db, folds + swept) == execute(db, folds + "run = 'alone'")
    assert db.reproduce(run.name)


@pytest.mark.slow
def test_the_printed_command_learns_the_choice(cli):
    common = ("--ignore", "sepal_width", "--where", "sepal_length > 4.5")
    sweep = ("--sweep", "max-rules=1,2,9", "--folds", 4)
    result = cli.ok("compare", "db.duckdb", DATA / "iris.tab", *common, *sweep)
    assert "sq-pruned --max-rules 2 (" in result.stdout
    command = shlex.split(result.stderr.splitlines()[-1].partition(": sqlsq ")[2])
    parameters = cli.json(*command)["parameters"]
    assert [parameters[name] for name in ("max_rules", "ignore", "where")] == [
        2,
        [common[1]],
        common[3],
    ]


def test_the_choice_is_the_smallest_that_is_not_clearly_worse():
    # The first trails the best by a little in every fold, and the second by more in only some.
    scores = {2: [0.59, 0.79, 0.88], 5: [0.55, 0.83, 0.86], 9: [0.60, 0.80, 0.90]}
    # This one is so erratic that its own spread would excuse it.
    scores[1] = [0.6, 0.8, 0.1]
    results = [
        FoldResult(
            algorithm="a",
            parameters={"size": size},
            fold=fold,
            fold_value="",
            rows=9,
            accuracy=score,
            balanced_accuracy=score,
            baseline=0.5,
            rules=1,
            conditions=size,
            seconds=0,
            digest="",
        )
        for size, own in scores.items()
        for fold, score in enumerate(own)
    ]
    standings = Standings(results, has_budget=False)
    assert (standings.best, standings.choice) == ("a --size 9", "a --size 5")


@pytest.mark.slow
@pytest.mark.parametrize("folding", [{"folds": 3}, {"fold_column": "part"}])
def test_folds_side_by_side_give_what_folds_in_turn_give(folding):
    rows = """
        SELECT i + 1 AS line, i % 3 AS part, (i * 7 % 10 / 10)::FLOAT AS size,
               2::HUGEINT * 2305843009213693952 * 4096 + i % 5 AS huge,
               ['a', 'A', 'b', NULL][i // 3 % 4 + 1] COLLATE nocase AS letter,
               ['x', 'y'][i // 7 % 2 + 1]::ENUM('y', 'x') AS kind,
               TIMESTAMP_NS '2024-01-01 00:00:00.000000001' + INTERVAL (i % 11) DAY AS seen,
               huge % 5 > 2 AND letter = 'a' OR size > 0.7 OR kind = 'x' AND i % 11 > 8 AS y
        FROM range(400) r(i)
    """
    found = []
    for threads in (1, 2):
        with (
            sqlsq.connect(threads=threads) as db,
            patch("sqlsq.rows.over_folds.side_by_side", wraps=side_by_side) as spy,
        ):
            run = db.compare(rows, ["sq-pruned", "scorecard"], **folding)
            found.append(([replace(fold, seconds=0) for fold in run.folds], run.notes))
        assert spy.called == (threads == 2)
    assert found[0] == found[1]
    assert min(fold.conditions for fold in found[0][0]) > 2
