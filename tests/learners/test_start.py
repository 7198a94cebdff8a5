"""--start: the weights that iwp begins from, and the seeds of aq."""

import pytest

from sqlsq import SqlsqError
from tests.learners import transcriptions as source
from tests.support import DATA
from tests.tables import create, create_drawn, notes, texts

FLU = DATA / "flu.csv"
POINTS = [(1, 1, "n"), (2, 1, "n"), (1, 3, "n"), (3, 2, "n"), (4, 4, "p"), (5, 2, "p"), (3, 5, "p")]


def unit_from(db, start, **options):
    create(db, "x INT, z INT, y VARCHAR", POINTS)
    return db.induce("t", algorithm="iwp", textbook=True, start=start, **options)


def seeds_of(db, start, **options):
    steps = []
    db.session.events.on_step = steps.append
    run = db.induce(FLU, algorithm="aq", start=start, **options)
    return run, [step.title for step in steps if step.title.startswith("Seed")]


@pytest.mark.parametrize(
    "start", [[-0.5, 0.25, -1], "-0.5,0.25,-1", "(−1/2; 1/4; -1)", "z=-1, threshold=-.5, x = 1/4"]
)
def test_iwp_starts_from_the_given_weights_under_any_seed(db, start):
    run = unit_from(db, start, max_iterations=1, seed=len(start))
    expected = [weight for _, weight, _ in source.iwp(POINTS, "p", [-0.5, 0.25, -1], 1)]
    body = run.model.rules[0].body
    assert [body.threshold, *(term.weight for term in body.terms)] == pytest.approx(expected)
    assert db.reproduce(run.name).same_rules


def test_a_row_on_the_first_boundary_is_taken_for_a_negative(db):
    steps = []
    db.session.events.on_step = steps.append
    unit_from(db, "5, 1, 1")
    assert steps[0].outcome == "score 1.0000"


@pytest.mark.parametrize(
    ("start", "cause"),
    [
        ("1, 2", "2 weights, and the unit takes 3: threshold, x, z"),
        ("1, 2, nan", "not 'nan'"),
        ("1, 2, 1/0", "not '1/0'"),
        ("x=1", "lacks the weight of threshold, z"),
        ("x=1, x=2", "x twice"),
        ("treshold=1", "Did you mean 'threshold'"),
        ("x = high", "weights such as x=0.5"),
        ({"x": 1}, "text or a list of numbers"),
    ],
)
def test_bad_weights_are_refused(db, start, cause):
    with pytest.raises(SqlsqError, match=cause):
        unit_from(db, start)


@pytest.mark.slow
@pytest.mark.parametrize("options", [{}, {"textbook": True}, {"ignore": "obiekt"}], ids=str)
def test_conditions_pick_the_seeds_of_aq_in_their_order(db, options):
    run, seeds = seeds_of(db, "obiekt = 5; obiekt = 6; temperatura = normalna", **options)
    assert "tak, picked by obiekt = 5: {5} temperatura = wysoka AND bol_glowy = nie" in seeds[0]
    assert "tak, picked by temperatura = normalna: {4}" in seeds[1]
    assert "nie, picked by obiekt = 6: {6}" in seeds[2]
    assert texts(run)[0].endswith("AND oslabienie = tak THEN tak")
    db.session.events.on_step = None
    assert db.reproduce(run.name).same_rules


def test_a_seed_that_is_covered_before_its_turn_is_named(db):
    run, seeds = seeds_of(db, "obiekt = 2; obiekt = 4", textbook=True, only_class="tak")
    assert "drawn by --seed: {5}" in seeds[1]
    assert "no seed by obiekt = 4" in notes(run)


@pytest.mark.parametrize(
    ("start", "options", "cause"),
    [
        ("obiekt = 9", {}, "no training row has obiekt = 9"),
        ("obiekt = 3", {"only_class": "tak"}, "no training row with grypa = tak"),
        ("obiekt = 3", {"holdout_where": "obiekt = 3"}, "no training row"),
        ("obekt = 3", {}, "Did you mean 'obiekt'"),
        ("obiekt = 1 OR obiekt = 2", {}, "expected AND or a semicolon"),
        ([1, 2], {}, "a condition such as"),
    ],
)
def test_a_condition_that_picks_no_seed_is_refused(db, start, options, cause):
    with pytest.raises(SqlsqError, match=cause):
        seeds_of(db, start, **options)


def test_so_is_one_that_very_many_rows_meet(db):
    create_drawn(db, "i % 7 AS a, i % 2 AS y", 300)
    with pytest.raises(SqlsqError, match="over 100 rows have a > 0"):
        db.induce("t", algorithm="aq", start="a > 0")


def test_other_learners_refuse_it(db):
    with pytest.raises(SqlsqError, match=r"cn2 cannot honour --start\. .* aq, iwp --textbook"):
        db.induce(FLU, algorithm="cn2", start="obiekt = 1")
    with pytest.raises(SqlsqError, match="iwp takes --start only with --textbook"):
        db.induce(FLU, algorithm="iwp", start="1, 2")
