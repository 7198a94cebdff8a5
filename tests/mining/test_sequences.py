from collections import Counter
from datetime import timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sqlsq import SqlsqError
from tests.mining.oracles import arrows, rules_of
from tests.support import execute

COLUMNS = {"entity": "who", "time": "at", "item": "what"}
# A step of time as each type spells it, and a gap of so many steps.
CLOCKS = {
    "(step - 3)::TINYINT": lambda steps: steps,
    "(step / 10)::DOUBLE": lambda steps: steps / 10,
    "DATE '2024-02-27' + step": lambda steps: steps,
    "TIMESTAMP '2024-01-01' + to_hours(step)": lambda steps: timedelta(hours=steps),
    "TIME '23:00' + to_minutes(7 * step)": lambda steps: f"{7 * steps} minutes",
}


def load(db, events, clock="step"):
    lists = [list(column) for column in zip(*events, strict=True)]
    rows = "SELECT unnest($1) AS who, unnest($2::INTEGER[]) AS step, unnest($3) AS what"
    execute(
        db, f'CREATE OR REPLACE TABLE t AS SELECT who, {clock} AS "at", what FROM ({rows})', lists
    )
    return "t"


@given(
    st.lists(st.tuples(st.integers(1, 4), st.integers(0, 8), st.sampled_from("abc")), min_size=1),
    st.none() | st.integers(1, 3),
    st.sampled_from(list(CLOCKS)),
    st.integers(1, 2),
)
def test_against_brute_force(db, events, gap, clock, count):
    followed = {
        (who, x, y)
        for who, first, x in events
        for same, later, y in events
        if who == same and 0 < later - first <= (gap or 99)
    }
    holders = Counter(what for _, what in {(who, what) for who, _, what in events})
    expected = {
        (frozenset(x), frozenset(y)): (n, holders[x], holders[y])
        for (x, y), n in Counter((x, y) for _, x, y in followed).items()
        if n >= count and 2 * n >= holders[x]
    }
    options = {"max_gap": gap and CLOCKS[clock](gap), "min_count": count, "min_confidence": 0.5}
    run = db.sequences(load(db, events, clock), **COLUMNS, **options)
    assert rules_of(run) == expected
    assert run.record.training_rows == len({who for who, _, _ in events})


def test_defaults_missing_cells_and_repeating(db):
    events = [(who, step, what) for who in (1, 2, 3) for step, what in enumerate("abc")]
    run = db.sequences(load(db, [*events, (4, None, "a")]), **COLUMNS, consequent="c")
    assert arrows(run) == {"a>c", "b>c"}
    assert "Left out 1 row" in run.notes[0]
    assert db.reproduce(run.name)
    assert db.sequences("t", **run.record.parameters).outcome() == run.outcome()


@pytest.mark.parametrize(
    ("clock", "gap", "message"),
    [
        ("step::VARCHAR", None, "--time needs dates"),
        ("step", "2 days", "is a number"),
        ("step", 0, "above 0"),
        ("TIMESTAMP '2024-01-01'", 7, "needs a unit"),
        ("DATE '2024-01-01'", "soon", "length of time"),
    ],
)
def test_refusals(db, clock, gap, message):
    with pytest.raises(SqlsqError, match=message):
        db.sequences(load(db, [(1, 1, "a")], clock), **COLUMNS, max_gap=gap)
