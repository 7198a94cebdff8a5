"""What must hold whichever algorithm learns."""

import itertools
import random
from dataclasses import replace

import pytest

import sqlsq
from sqlsq.learners.effort import Shape
from sqlsq.learners.registry import LEARNERS
from tests.support import execute
from tests.tables import create, predictions, recount, stored_counts, texts

COLUMNS = "x DOUBLE, k INTEGER, c VARCHAR, y VARCHAR"


def noisy_rows(count=60):
    draw = random.Random(1)
    rows = []
    for _ in range(count):
        x, k, c = round(draw.random(), 2), draw.randrange(5), draw.choice(["a", "b", "c", None])
        label = "p" if x > 0.6 else "q" if c == "a" or k == 4 else "n"
        rows.append((x, k, c, draw.choice("pqn") if draw.random() < 0.05 else label))
    return rows


def honouring(setting):
    return [name for name, learner in LEARNERS.items() if setting in learner.defaults]


def quick(algorithm):
    return {"algorithm": algorithm} | ({"max_rules": 6} if algorithm == "boost" else {})


@pytest.mark.slow
@pytest.mark.parametrize("algorithm", LEARNERS)
def test_threads_and_row_order_change_nothing(algorithm):
    outcomes = []
    for threads, rows in ((1, noisy_rows()), (4, noisy_rows()[::-1])):
        with sqlsq.connect(threads=threads) as db:
            run = db.induce(create(db, COLUMNS, rows), holdout="1/4", seed=3, **quick(algorithm))
            outcomes.append((list(run.rules), run.record.fingerprint, run.evaluations))
    assert outcomes[0] == outcomes[1]


@pytest.mark.parametrize("algorithm", LEARNERS)
def test_stored_counts_and_accuracy_equal_plain_counts(db, algorithm):
    rows = noisy_rows()
    run = db.induce(create(db, COLUMNS, rows), **quick(algorithm))
    assert stored_counts(run) == recount(db, run, "t")
    right = sum(row[-1] == guess for row, guess in zip(rows, predictions(run, "t"), strict=True))
    assert execute(db, "SELECT correct, rows FROM sq.evaluations") == [(right, len(rows))]


@pytest.mark.slow
@pytest.mark.parametrize("algorithm", LEARNERS)
def test_counts_give_the_model_of_the_expanded_rows(db, algorithm):
    rows = [(1, "p", 9), (1, "n", 1), (0, "n", 5), (2, "p", 0)]
    create(db, "a INT, y VARCHAR, w INT", rows)
    create(db, "a INT, y VARCHAR", [row[:2] for row in rows for _ in range(row[2])], "expanded")
    weighted = db.induce("t", count="w", **quick(algorithm))
    expanded = db.induce("expanded", **quick(algorithm))
    assert texts(weighted) == texts(expanded)
    assert weighted.classify("expanded").fetchall() == expanded.classify("expanded").fetchall()


@pytest.mark.parametrize("algorithm", honouring("max_conditions"))
def test_no_rule_is_longer_than_max_conditions(db, algorithm):
    rows = [(*bits, all(bits)) for bits in itertools.product([False, True], repeat=3)] * 20
    create(db, "a BOOL, b BOOL, c BOOL, y BOOL", rows)
    run = db.induce("t", max_conditions=2, **quick(algorithm))
    assert max(rule.conditions for rule in run.rules) <= 2


# A prototype has one value for each attribute, so trg and trs cannot name both.
@pytest.mark.parametrize("algorithm", sorted({*honouring("negation")} - {"trg", "trs"}))
def test_no_negation_names_the_values_themselves(db, algorithm):
    create(db, "colour VARCHAR, y VARCHAR", [("r", "n"), ("g", "p"), ("b", "p")] * 20)
    run = db.induce("t", negation=False, only_class="p", **quick(algorithm))
    assert {rule.label for rule in run.rules if rule.conditions} == {"p"}
    assert not execute(db, "FROM sq.conditions WHERE operator = '<>'")
    assert predictions(run, "t")[1:3] == ["p", "p"]
    assert predictions(run, "t")[0] != "p"


@pytest.mark.parametrize("algorithm", honouring("min_coverage"))
def test_no_rule_covers_fewer_rows_than_min_coverage(db, algorithm):
    run = db.induce(create(db, COLUMNS, noisy_rows()), min_coverage=15, **quick(algorithm))
    assert min(rule.covered for rule in run.rules if rule.conditions) >= 15


@pytest.mark.parametrize("algorithm", honouring("max_rules"))
def test_max_rules_is_kept(db, algorithm):
    run = db.induce(create(db, COLUMNS, noisy_rows()), algorithm=algorithm, max_rules=1)
    assert run.model.rule_count == 1


@pytest.mark.parametrize("algorithm", LEARNERS)
def test_a_table_without_a_usable_attribute_still_gives_a_run(db, algorithm):
    create(db, "same INT, y VARCHAR", [(1, "p"), (1, "p"), (1, "n")])
    run = db.induce("t", algorithm=algorithm)
    assert run.model.rule_count == 0
    assert predictions(run, "t", fallback="majority") == ["p"] * 3


@pytest.mark.slow
def test_very_many_classes_are_refused_where_they_would_take_minutes(db, monkeypatch):
    execute(db, "CREATE TABLE t AS SELECT i % 150 AS a, 'c' || i % 150 AS y FROM range(450) r(i)")
    for algorithm in honouring("force"):
        monkeypatch.setitem(LEARNERS, algorithm, replace(LEARNERS[algorithm], largest=100))
        with pytest.raises(sqlsq.SqlsqError, match=r"150 classes\. .*--class, or add --force"):
            db.induce("t", algorithm=algorithm)
    assert db.induce("t", algorithm="sq", only_class="c7").model.rule_count == 1
    assert db.induce("t", algorithm="sq", max_rules=2, force=True).model.rule_count == 2


@pytest.mark.parametrize(
    ("shape", "refused"),
    [
        (Shape(500_000, 200, 100), set()),
        (Shape(100, 300, 2), set()),
        (Shape(1000, 2000, 2), {"sq", "aq", "iwp", "sphere"}),
        (Shape(9000, 12, 300), {*honouring("force")} - {"trg", "trs"}),
    ],
    ids=lambda given: "refused" if isinstance(given, set) else str(given),
)
def test_the_limits_refuse_the_shapes_of_the_benchmarks(shape, refused):
    assert {name for name in honouring("force") if shape.exceeds(LEARNERS[name].largest)} == refused
