"""The resolution covered-rows, against a count of the covered rows themselves."""

from collections import Counter
from itertools import product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import sqlsq
from sqlsq.voting import flat
from tests.support import DATA, execute
from tests.tables import create, predictions, texts

COLUMNS = "a INTEGER, b INTEGER, c INTEGER, y VARCHAR"
OVERLAPPING = [(1, 1, 0, "X")] * 3 + [(0, 0, 1, "Y")] * 5
RULES = "IF a = 1 THEN X\nIF b = 1 THEN X\nIF c = 1 THEN Y\nELSE Y\n"
SET = "resolution: covered-rows\n"
SLIDES_LIST = """
IF tear_rate = reduced THEN none
IF astigmatic = no THEN soft
IF prescription = myope THEN hard
ELSE none
"""
SLIDES_SET = """
IF tear_rate = reduced
   OR (tear_rate = normal AND astigmatic = yes AND prescription = hypermetrope) THEN none
IF (tear_rate = normal AND astigmatic = no) THEN soft
IF (tear_rate = normal AND astigmatic = yes AND prescription = myope) THEN hard
ELSE none
"""


@pytest.mark.slow
def test_a_row_under_two_rules_counts_once(db):
    create(db, COLUMNS, OVERLAPPING)
    create(db, COLUMNS, [(1, 1, 1, "Y")], "new")
    summed = db.import_rules(f"resolution: summed-counts\n{RULES}", "t")
    run = db.import_rules(SET + RULES, "t")
    assert (predictions(summed, "new"), predictions(run, "new")) == (["X"], ["Y"])
    [explained] = run.explain("new", "true")
    assert explained.votes == {"Y": 5, "X": 3}
    assert explained.probability == (5 + 1) / (8 + 2)
    assert run.evaluate("new").accuracy == 1
    assert execute(db, "SELECT rules, class, weight FROM sq.combinations WHERE weight > 1") == [
        ([1, 2], "X", 3),
        ([3], "Y", 5),
    ]
    assert db.reproduce(run.name).same_rules


bits = st.integers(0, 1)
bodies = st.dictionaries(st.sampled_from("abc"), bits, min_size=1, max_size=2)


@pytest.mark.slow
@settings(max_examples=settings().max_examples // 3)
@given(
    st.lists(st.tuples(bits, bits, bits, st.sampled_from("XYZ")), min_size=3, max_size=12),
    st.lists(bodies, min_size=1, max_size=5),
)
def test_the_verdict_is_the_commonest_class_of_the_covered_rows(rows, rules):
    def holds(body, row):
        return all(row["abc".index(name)] == value for name, value in body.items())

    classes = sorted({row[3] for row in rows})

    def verdict(new):
        fired = [body for body in rules if holds(body, new)]
        votes = Counter(row[3] for row in rows if any(holds(body, row) for body in fired))
        # A rule that covers no row has one vote.
        votes[classes[-1]] += sum(not any(holds(body, row) for row in rows) for body in fired)
        return max(classes, key=votes.__getitem__) if fired else None

    lines = (" AND ".join(f"{name} = {value}" for name, value in body.items()) for body in rules)
    text = "".join(f"IF {line} THEN {classes[-1]}\n" for line in lines)
    every_row = [(*cells, classes[0]) for cells in product((0, 1), repeat=3)]
    expected = [*map(verdict, every_row)]
    with sqlsq.connect(threads=1) as db:
        create(db, COLUMNS, rows), create(db, COLUMNS, every_row, "new")
        run = db.import_rules(f"{SET}classes: {', '.join(classes)}\n{text}", "t")
        assert predictions(run, "new") == expected
        assert [row[-1] for row in execute(db, run.to_sql(table="new"))] == expected
        assert run.evaluations[0].correct == sum(verdict(row) == row[3] for row in rows)


@pytest.mark.slow
def test_the_slides_list_and_set_predict_alike(db):
    db.load(DATA / "lenses.csv")
    as_list, as_set = (db.import_rules(t, "lenses") for t in (SLIDES_LIST, SET + SLIDES_SET))
    assert as_set.model.rule_count == 4
    assert predictions(as_set, "lenses") == predictions(as_list, "lenses")


def test_parentheses_are_multiplied_out(db):
    create(db, COLUMNS, OVERLAPPING)
    run = db.import_rules("IF (a = 1 OR (b = 1)) AND c = 0 or c = 1 && a = 1 THEN X\nELSE Y", "t")
    assert texts(run) == [
        "IF a = 1 AND c = 0 THEN X",
        "ELSE IF b = 1 AND c = 0 THEN X",
        "ELSE IF a = 1 AND c = 1 THEN X",
        "ELSE Y",
    ]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (f"{SET}{RULES}combination 1, 2: X +3\n", "rule 3 is in no combination"),
        (f"{SET}{RULES}combination 1, 5: X +3\n", "line 6: there is no rule 5"),
        (f"{SET}{RULES}combination 1, 2, 3: X -3\n", "cannot be negative"),
        (f"{RULES}combination 1: X +3\n", "only covered-rows"),
        (f"{SET}IF a = 1 THEN X (votes X +3)\n", "the rows vote"),
        ("IF " + " AND ".join(["(a = 1 OR b = 1)"] * 40) + " THEN X\n", "multiplied out"),
        ("IF " + "(" * 500 + "a = 1" + ")" * 500 + " THEN X\n", "nested"),
    ],
)
def test_mistakes_are_refused(db, text, cause):
    with pytest.raises(sqlsq.SqlsqError, match=cause):
        db.import_rules(text, create(db, COLUMNS, OVERLAPPING))


def test_an_export_that_would_be_too_long_is_refused(db, monkeypatch):
    monkeypatch.setattr(flat, "_MOST_SPELLED_CONDITIONS", 2)
    run = db.import_rules(SET + RULES, create(db, COLUMNS, OVERLAPPING))
    assert predictions(run, "t") == [row[3] for row in OVERLAPPING]
    with pytest.raises(sqlsq.SqlsqError, match="too many to spell out covered-rows"):
        run.to_sql()
