import pandas
import pytest

from sqlsq import SqlsqError
from sqlsq.learners.classic.abcn2 import suggesting
from tests.support import DATA, execute
from tests.tables import create

GOOD = "Mrs. Brown: yes because Rich = yes"


@pytest.fixture
def people(db):
    rows = [("ann", 40, "high", "p"), ("bob", 20, None, "n"), ("cy", 30, "low", None)]
    return create(db, "name VARCHAR, age INT, pay VARCHAR, y VARCHAR", rows)


def test_arguments_are_stored_once_listed_and_removed(db, people):
    db.argue(people, ["ann: p because AGE >, pay is high despite age < 50", "bob: n because pay"])
    db.argue(people, "ann: p because pay = 'high' and age is high")
    assert execute(db, "SELECT argument, key, kind, reasons FROM sq.arguments") == [
        (1, "ann", "because", ["age is high", "pay = high"]),
        (2, "ann", "despite", ["age < 50"]),
        (3, "bob", "because", ["pay IS NULL"]),
    ]
    assert [each.number for each in db.argue(people, remove=[1, 3])] == [2]
    with pytest.raises(SqlsqError, match="no stored argument 1"):
        db.argue(people, remove=1)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("ann: p because agee > 3", "no column 'agee'. Did you mean 'age'?"),
        ("ann: p because age < 40", "age < 40 is false there: age is 40"),
        ("bob: n because pay <> low", "pay is missing"),
        ("ann: n because age > 3", "y is p, not n"),
        ("zed: p because age > 3", "no row with name = zed"),
        ("cy: p because age > 3", "that has a class"),
        ("ann: p because y = p", "a reason for itself"),
        ("ann: p because pay > a", "pay has no order"),
        ("ann: p because age > old", "'age' takes a number, not 'old'"),
        ("ann: p because", "Expected a reason"),
        ("ann is p", "Write it as KEY: CLASS because"),
        ("ann: p because age > 35 and pay despite age > 30", "contains"),
    ],
)
def test_a_bad_argument_is_refused_by_name_and_nothing_is_stored(db, people, text, cause):
    with pytest.raises(SqlsqError) as refusal:
        db.argue(people, ["bob: n because age < 25", text])
    assert cause in str(refusal.value)
    assert text[:5] in str(refusal.value)
    assert db.argue(people) == []


def test_a_new_argument_must_agree_with_the_earlier_ones_under_any_key(db, people):
    db.argue(people, "ann: p because pay = high")
    with pytest.raises(SqlsqError, match="contains"):
        db.argue(people, "40: p despite pay = high", key="age")


def test_a_key_must_name_one_row(db):
    with pytest.raises(SqlsqError, match="has no identifier"):
        db.argue(DATA / "lenses.csv", "1: none because age = young")
    with pytest.raises(SqlsqError, match="8 rows with age = young"):
        db.argue(DATA / "lenses.csv", "young: none because astigmatic", key="age")


def test_a_frame_has_no_name_to_store_under(db):
    with pytest.raises(SqlsqError, match="data frame"):
        db.argue(pandas.read_csv(DATA / "credit.csv"), GOOD)


@pytest.fixture
def one_exception(db, monkeypatch):
    """The class follows a, except in the row r0."""
    monkeypatch.setattr(suggesting, "REPEATS", 1)
    rows = [(f"r{i}", "uv"[i % 2], "n" if i == 0 else "pn"[i % 2]) for i in range(40)]
    return create(db, "id VARCHAR, a VARCHAR, y VARCHAR", rows)


def test_the_exception_is_critical_and_a_counter_example(db, one_exception):
    db.argue(one_exception, "r2: p because a = u")
    found = db.suggest(one_exception)
    [critical], [counter] = found.critical, found.counter_examples
    assert (critical.key, critical.actual, critical.mistaken_for) == ("r0", "n", "p")
    assert critical.wrong == critical.tests == 1
    assert (counter.rule, counter.count) == ("IF a = u THEN p", 1)
    assert [row["id"] for row in counter.rows] == ["r0"]


def test_a_large_table_is_validated_on_a_draw_and_argued_rows_are_done(
    db, one_exception, monkeypatch
):
    monkeypatch.setattr(suggesting, "_MOST_ROWS_VALIDATED", 30)
    notes = []
    db.session.events.on_note = notes.append
    db.argue(one_exception, "r0: n because a = u")
    assert "r0" not in [each.key for each in db.suggest(one_exception).critical]
    assert "30 random rows of 40" in notes[0]
