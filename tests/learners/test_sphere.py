from random import Random

import pytest

from tests.learners.concept_support import accuracy, store, texts
from tests.support import execute


def ellipse(seed, count, flipped=0.0, scale=1.0, shift=0.0):
    random, rows = Random(seed), []
    for _ in range(count):
        a, b, other = (random.uniform(0, 10) for _ in range(3))
        is_inside = ((a - 6.5) / 3) ** 2 + ((b - 3) / 1.8) ** 2 <= 1
        label = "inside" if is_inside != (random.random() < flipped) else "outside"
        rows.append((a * scale + shift, b, other, label))
    return rows, ["a", "b", "other", "y"]


@pytest.mark.slow
@pytest.mark.parametrize(("flipped", "scale", "shift"), [(0, 1, 0), (0, 1e6, 1e14), (0.05, 1, 0)])
def test_an_off_centre_ellipse_is_found(db, flipped, scale, shift):
    store(db, *ellipse(0, 1000, flipped, scale, shift))
    store(db, *ellipse(1, 3000, 0, scale, shift), name="fresh")
    run = db.induce("t", algorithm="sphere", max_iterations=2)
    assert run.evaluate("fresh").accuracy >= 0.98
    assert texts(run)[0].endswith("THEN inside")
    axes = execute(db, "SELECT attribute, centre, weight FROM sq.conditions")
    assert [axis[:2] for axis in axes] == [
        ("a", pytest.approx(6.5 * scale + shift, abs=0.2 * scale)),
        ("b", pytest.approx(3, abs=0.2)),
    ]
    assert axes[1][2] / axes[0][2] / scale**2 == pytest.approx((3 / 1.8) ** 2, rel=0.2)


def test_the_inside_may_be_the_commoner_class(db):
    rows = [(x, "ok" if 10 <= x < 90 else "bad") for x in range(100)]
    store(db, rows * 2, "xy")
    run = db.induce("t", algorithm="sphere", max_iterations=1)
    assert accuracy(run) == 1
    assert texts(run)[1] == "ELSE bad"


def test_no_weight_is_negative_even_for_a_saddle(db):
    rows = [(a, b, a * a - b * b > 3) for a in range(-7, 8) for b in range(-7, 8)]
    store(db, rows, "aby")
    run = db.induce("t", algorithm="sphere", max_iterations=1)
    assert all(term.weight > 0 for term in run.model.rules[0].body.terms)


def test_a_value_and_a_missing_number_add_to_the_distance(db):
    rows = [(x, s, abs(x - 10) < 4 and s == "a") for x in range(21) for s in "abc"]
    store(db, [*rows, (None, "a", False)] * 3, "xsy")
    run = db.induce("t", algorithm="sphere", max_iterations=1)
    assert accuracy(run) == 1
    for part in ("(x - 10)^2", "[x IS NULL]", "([s = a] - 1)^2"):
        assert part in texts(run)[0]


@pytest.mark.slow
def test_each_of_several_classes_gets_its_own_sphere(db):
    random, centres = Random(0), {"p": (0, 0), "q": (10, 0), "r": (5, 0), "s": (5, 6)}
    rows = [
        (random.gauss(a, 1), random.gauss(b, 1), name)
        for name, (a, b) in centres.items()
        for _ in range(80)
    ]
    store(db, rows, "aby")
    run = db.induce("t", algorithm="sphere", max_iterations=2, holdout=0.25)
    assert run.model.rule_count == 4
    assert run.evaluations[1].accuracy >= 0.95
