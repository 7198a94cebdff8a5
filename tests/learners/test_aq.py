import math
from collections import Counter, defaultdict

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import sqlsq
from sqlsq.learners.classic import outlook
from tests.support import DATA, execute
from tests.tables import MIXED_COLUMNS, create, create_planted, mixed_rows, predictions, texts


def cells_of(row):
    return tuple(None if isinstance(c, float) and math.isnan(c) else c for c in row[:-1])


def covered_by(rule, row):
    return all(c.holds(row[c.attribute.position]) for c in rule.body.conditions)


def test_it_classifies_all_contact_lenses(db):
    run = db.induce(DATA / "lenses.csv", algorithm="aq")
    assert (run.evaluations[0].correct, run.evaluations[0].rows) == (24, 24)
    assert "IF tear_rate = reduced THEN none" in texts(run)


@pytest.mark.slow
@settings(max_examples=settings().max_examples // 3)
@given(mixed_rows, st.integers(1, 3), st.sampled_from([None, False]))
def test_the_cover_of_a_consistent_table_is_complete_and_consistent(db, rows, beam, negation):
    rows = list({cells_of(row): row for row in rows}.values())
    create(db, MIXED_COLUMNS, rows)
    model = db.induce(
        "t", algorithm="aq", use=["colour", "size"], beam=beam, negation=negation
    ).model
    rules = [rule for rule in model.rules if not rule.is_default] or model.rules
    for row in rows:
        assert {model.classes[r.label] for r in rules if covered_by(r, row)} == {row[-1]}


@pytest.mark.slow
@settings(max_examples=settings().max_examples // 3)
@given(mixed_rows)
def test_on_contradictions_it_ends_and_follows_each_majority(db, rows):
    rows = [*rows, (*rows[0][:-1], "p"), (*rows[0][:-1], "n")]
    run = db.induce(create(db, MIXED_COLUMNS, rows), algorithm="aq")
    classes = defaultdict(Counter)
    for row in rows:
        classes[cells_of(row)][row[-1]] += 1
    for row, guess in zip(rows, predictions(run, "t"), strict=True):
        there = classes[cells_of(row)]
        assert there[guess] == max(there.values())


def test_selectors_have_internal_disjunction_and_intervals(db):
    colours = ["red", "white", "blue", "black", "green"]
    rows = [(c, x, c in colours[:2] and 3 <= x <= 6) for c in colours for x in range(10)]
    create(db, "colour VARCHAR, x INT, y BOOL", rows)
    assert texts(db.induce("t", algorithm="aq", only_class=True)) == [
        "IF colour IN (red, white) AND x > 2 AND x <= 6 THEN true",
        "ELSE false",
    ]


def test_a_selector_on_an_expression_is_a_column_of_a_view(db):
    rows = [(a, b, "big" if a * b > 20 else "small") for a in range(1, 9) for b in range(1, 9)]
    create(db, "length INT, width INT, size VARCHAR", rows)
    execute(db, "CREATE VIEW v AS SELECT length, width, length * width AS area, size FROM t")
    run = db.induce("v", algorithm="aq", beam=10)
    assert run.evaluations[0].accuracy == 1
    assert "IF area > 20 THEN big" in texts(run)
    assert run.model.rule_count < db.induce("t", algorithm="aq").model.rule_count


def test_the_trace_takes_the_nearest_negative_first_and_the_seed_picks_the_seed():
    steps = []
    with sqlsq.connect(threads=1, events=sqlsq.Events(on_step=steps.append)) as db:
        create(db, "x INT, y VARCHAR", [(0, "n"), (10, "p"), (20, "p"), (30, "p"), (40, "n")] * 2)
        seeds = set()
        for seed in range(6):
            steps.clear()
            db.induce("t", algorithm="aq", only_class="p", seed=seed)
            value = steps[0].title.rpartition(" ")[2]
            seeds.add(value)
            assert steps[1].title.endswith("x = 40" if value == "30" else "x = 0")
    assert len(seeds) > 1


def test_on_noise_it_shows_progress_stops_at_max_rules_and_points_to_pruning(monkeypatch):
    monkeypatch.setattr(outlook, "_FEWEST_SEARCHES", 2)
    progress, notes = [], []
    events = sqlsq.Events(
        on_note=notes.append, on_progress=lambda label, share: progress.append((label, share))
    )
    with sqlsq.connect(threads=1, events=events) as db:
        run = db.induce(create_planted(db, 300), algorithm="aq", max_rules=3, beam=2)
        assert run.model.rule_count == 3
    assert sum("of the rows covered" in label for label, _ in progress) == 3
    assert sum("sq-pruned" in note for note in notes) == 2
    assert any("Stopped at --max-rules 3" in note for note in run.notes)
