import math
from itertools import pairwise
from random import Random

import pytest
from numpy import dot

from sqlsq.learners.classic import sphere
from sqlsq.learners.classic.units import perturbation
from sqlsq.model.text import number_text
from tests.learners.concept_support import accuracy, mixed_rows, store, texts
from tests.support import execute


def separable(seed, dimensions, count=200, margin=0.03):
    random, rows = Random(seed), []
    normal = [random.gauss(0, 1) for _ in range(dimensions)]
    shift = random.uniform(-0.3, 0.3)
    while len(rows) < count:
        point = [random.uniform(-1, 1) for _ in normal]
        distance = dot(point, normal) / math.hypot(*normal) - shift
        if abs(distance) >= margin:
            rows.append([*point, distance > 0])
    return rows, [*(f"x{at}" for at in range(dimensions)), "y"]


@pytest.mark.parametrize(
    ("dimensions", "scale", "shift"),
    [*((dimensions, 1e6, 0) for dimensions in range(2, 11)), (10, 1, 0), (5, 1, 1e9)],
)
def test_separable_rows_are_fitted_perfectly(db, dimensions, scale, shift):
    rows, columns = separable(dimensions, dimensions)
    store(db, [(first * scale + shift, *rest) for first, *rest in rows], columns)
    run = db.induce("t", algorithm="iwp")
    assert accuracy(run) == 1
    for term in run.model.rules[0].body.terms:
        assert float(f"{term.weight:.3g}") == term.weight


def test_columns_that_only_tell_together_are_found(db):
    random = Random(0)
    prices = [
        (random.uniform(1000, 9000), random.choice((-1, 1)) * random.uniform(1, 3))
        for _ in range(200)
    ]
    store(db, [(price, price + gain, gain > 0) for price, gain in prices], ["bought", "sold", "y"])
    assert accuracy(db.induce("t", algorithm="iwp")) == 1


@pytest.mark.parametrize("algorithm", ["iwp", "sphere"])
def test_each_step_takes_the_best_weight(db, monkeypatch, algorithm):
    best_weight, checked = perturbation.best_weight, []

    def by_brute_force(concept, unit, at):
        move = best_weight(concept, unit, at)
        features = ", ".join(feature.sql for feature in unit.features)
        rows = execute(
            db, f"SELECT [{features}], y = {concept.label}, w FROM {concept.training.table}"
        )

        def errors(value):
            weights = unit.with_weight(at, value).weights
            return sum(w for x, y, w in rows if dot(weights, x) * (1 if y else -1) <= 1e-9)

        others = unit.with_weight(at, 0).weights
        crossings = sorted({-dot(others, x) / x[at] for x, *_ in rows if x[at]})
        least = 0 if unit.features[at].is_bounded else crossings[0] - 1
        ends = [least, *(c for c in crossings if c > least), max(least, crossings[-1]) + 1]
        assert move.errors == errors(move.value) == min(errors(sum(p) / 2) for p in pairwise(ends))
        assert move.value >= 0 or not unit.features[at].is_bounded
        checked.append(move)
        return move

    for module in (perturbation, sphere):
        monkeypatch.setattr(module, "best_weight", by_brute_force)
    rows, columns = mixed_rows(60)
    store(db, rows + [(*row[:-1], "low") for row in rows[:12]], columns)
    db.induce("t", algorithm=algorithm, max_iterations=4, only_class="high")
    assert len(checked) >= 12


def test_far_rows_with_wrong_labels_do_not_drag_the_unit(db):
    rows, columns = separable(3, 2, count=300, margin=0.1)
    far = [(8 * a, 8 * b, not y) for a, b, y in rows[:30]]
    store(db, rows + far, columns)
    assert accuracy(db.induce("t", algorithm="iwp", max_iterations=2)) >= 300 / 330


def test_perturbation_moves_on_from_the_smoothed_unit_where_accuracy_lies_elsewhere(db):
    rows = [(x, x >= 10 and copy < 6) for x in range(40) for copy in range(10)]
    store(db, rows, "xy")
    steps = []
    db.session.events.on_step = steps.append
    assert accuracy(db.induce("t", algorithm="iwp", max_iterations=2)) >= 0.69
    assert "keep it" in [step.outcome for step in steps]


def test_iterations_are_limited_and_restarts_are_seeded(db):
    store(db, *mixed_rows(80))

    def iterations(**options):
        steps = []
        db.session.events.on_step = steps.append
        db.induce("t", algorithm="iwp", **options)
        return [step for step in steps if "iteration" in step.title]

    assert len(iterations(max_iterations=1)) == 1
    steps = iterations(max_iterations=4)
    assert len(steps) == 4
    restart = next(step for step in steps if "seeded" in step.title)
    assert all(-1 < float(row[2]) < 1 for row in restart.rows)
    assert steps == iterations(max_iterations=4) != iterations(max_iterations=4, seed=1)


def test_a_missing_number_gets_a_term_of_its_own(db):
    rows = [(2000 + at % 20, at % 20 >= 15) for at in range(100)]
    for label in (False, True):
        store(db, rows + [(None, label)] * 20, ["year", "y"])
        run = db.induce("t", algorithm="iwp")
        assert accuracy(run) == 1
        assert "[year IS NULL]" in texts(run)[0]


def test_values_get_weights_and_useless_columns_none(db):
    random = Random(0)
    cells = [(random.randrange(10), random.choice("abc"), random.random()) for _ in range(300)]
    store(db, [(x, s, u, x + 4 * (s == "b") > 7) for x, s, u in cells], "xsuy")
    run = db.induce("t", algorithm="iwp")
    assert accuracy(run) == 1
    assert execute(db, "SELECT attribute, operator, value FROM sq.conditions") == [
        ("x", "*", "5.0"),
        ("s", "=", "b"),
    ]


def test_the_printed_inequality_is_the_model(db):
    rows, columns = separable(0, 3)
    store(db, rows, columns)
    run = db.induce("t", algorithm="iwp")
    [(text, covered)] = execute(db, "SELECT text, covered FROM sq.rules WHERE rule = 1")
    inequality = text.removeprefix("IF ").split(" THEN ")[0]
    assert execute(db, f"SELECT count(*) FROM t WHERE {inequality}") == [(covered,)]
    assert len(number_text(run.model.rules[0].body.threshold)) <= 5


def test_explain_shows_each_terms_share(cli, tmp_path):
    rows, columns = separable(0, 2)
    lines = [",".join(map(str, row)) for row in (columns, *rows)]
    (tmp_path / "t.csv").write_text("\n".join(lines))
    cli.ok("induce", "d.duckdb", "t.csv", "--algorithm", "iwp")
    text = cli.ok("explain", "d.duckdb", "t", "--where", "true", "--limit", 1).stdout
    terms = (line for line in text.splitlines() if line.endswith("%") and " * " in line)
    shares = [float(line.split()[-1][:-1]) for line in terms]
    assert sum(map(abs, shares)) == pytest.approx(100, abs=0.11)
    assert "The sum must be at least" in text
