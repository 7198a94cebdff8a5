import random
import statistics
from collections import Counter
from datetime import timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sqlsq import SqlsqError
from sqlsq.render.terminal import summary_lines
from tests.mining.oracles import arrows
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


@pytest.mark.slow
@given(
    st.lists(st.tuples(st.integers(1, 3), st.integers(0, 8), st.sampled_from("abc")), min_size=4),
    st.sampled_from([(None, None), (None, 1), (None, 3), (2, None), (2, 3)]),
    st.sampled_from(list(CLOCKS)),
    st.integers(1, 2),
    st.integers(2, 4),
)
def test_against_brute_force(db, events, gaps, clock, count, length):
    least, most = gaps
    ends = {(who, what, step) for who, step, what in events}
    held = {(who, chain) for who, chain, _ in ends}
    for _ in range(length - 1):
        ends = {
            (who, chain + what, later)
            for who, chain, step in ends
            for same, later, what in events
            if who == same and (least or 1) <= later - step <= (most or 99)
        }
        held |= {(who, chain) for who, chain, _ in ends}
    counts = Counter(chain for _, chain in held)
    expected = {
        chain: (n, counts[chain[:-1]], counts[chain[-1]])
        for chain, n in counts.items()
        if len(chain) > 1 and n >= count and 2 * n >= counts[chain[:-1]]
    }
    options = {"min_gap": least and CLOCKS[clock](least), "max_gap": most and CLOCKS[clock](most)}
    options |= {"min_count": count, "min_confidence": 0.5, "max_length": length}
    run = db.sequences(load(db, events, clock), **COLUMNS, **options)
    assert {
        "".join(r["antecedent"] + r["consequent"]): (
            r["count"],
            r["antecedent_count"],
            r["consequent_count"],
        )
        for r in run.records()
    } == expected
    assert run.record.training_rows == len({who for who, _, _ in events})


def histories(make, entities=1200):
    chance = random.Random(1)
    return [(who, step, what) for who in range(entities) for step, what in enumerate(make(chance))]


def with_effect(trigger, share):
    """Ten events, in which b comes with that chance straight after the trigger."""

    def make(chance):
        history = ""
        for _ in range(10):
            odds = 9 * share / (1 - share) if history.endswith(trigger) else 1
            history += chance.choices("abcdefghij", [1, odds, *[1] * 8])[0]
        return history

    return make


UNRELATED = {
    "alike": lambda chance: chance.choices("abcdefghij", k=10),
    "of unequal popularity and activity": lambda chance: chance.choices(
        "abcde", [9, 5, 3, 2, 1], k=chance.choice([1, 3, 20])
    ),
    "each once": lambda chance: chance.sample("abcde", 5),
}


@pytest.mark.parametrize("gap", [None, 2])
@pytest.mark.parametrize("kind", UNRELATED)
def test_unrelated_events_have_a_lift_of_one_and_get_no_rule(db, kind, gap):
    table = load(db, histories(UNRELATED[kind]))
    run = db.sequences(table, **COLUMNS, max_gap=gap, min_count=50, min_confidence=0)
    lifts = [rule["lift"] for rule in run.records()]
    assert statistics.mean(lifts) == pytest.approx(1, abs=0.05)
    assert all(abs(r["lift"] - 1) < 4.5 / r["count"] ** 0.5 for r in run.records())
    assert min(rule["p_value"] for rule in run.records()) > 0.05


def test_a_threefold_effect_is_found_at_its_size_although_its_confidence_is_low(db):
    table = load(db, histories(with_effect("a", 0.3)))
    [rule] = db.sequences(table, **COLUMNS, max_gap=1, max_length=3).records()
    assert (rule["antecedent"], rule["consequent"]) == (["a"], ["b"])
    assert rule["lift"] == pytest.approx(3, rel=0.2)
    assert rule["confidence"] < 0.5
    assert "a>b" in arrows(db.sequences(table, **COLUMNS, max_gap=1, min_count=10))


def test_a_chain_keeps_its_order(db):
    run = db.sequences(
        load(db, histories(with_effect("ca", 0.9))), **COLUMNS, max_gap=1, max_length=3
    )
    assert "ca>b" in arrows(run)
    assert "c -> later a -> later b" in "\n".join(summary_lines(run.summary_of()))


def test_defaults_missing_cells_and_repeating(db):
    events = [(who, step, what) for who in (1, 2, 3) for step, what in enumerate("abc")]
    run = db.sequences(load(db, [*events, (4, None, "a")]), **COLUMNS, consequent="c", min_count=3)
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
