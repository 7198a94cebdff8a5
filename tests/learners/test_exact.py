"""The shortcuts of sq and aq change no rule, and both say when they will not end well."""

import itertools
import random
from collections import Counter

import pytest

import sqlsq
from sqlsq import best_premise, create_premise_set, satisfied_set
from sqlsq.learners.classic import aq, outlook
from sqlsq.learners.classic.aq import planes
from sqlsq.learners.classic.sq import counting
from sqlsq.search import covering
from tests.tables import create, create_drawn, texts

COLUMNS = "colour VARCHAR, size INTEGER, load DOUBLE, times DOUBLE, y VARCHAR"
NOISE = "(u(i, 'a') * 50)::INT AS a, (u(i, 'b') * 50)::INT AS b, (u(i, 'c') * 9)::INT AS c"


def drawn_rows(seed, rows=70):
    """With missing values, copies, contradictions and weights."""
    pick = random.Random(seed).choice
    cells = (["red", "blue", "grey", None], [*range(12), None], [0.5, 1.5, 2.5, None])
    return [(*map(pick, cells), pick([1, 1, 2.5, 7]), pick("ppnnq")) for _ in range(rows)]


def noise(db, rows, classes=2):
    return create_drawn(db, f"{NOISE}, 'k' || floor(u(i, 'y') * {classes}) AS y", rows)


def statements(algorithm, rows, classes=2):
    """How many ran for each purpose, and the rules."""
    purposes = Counter()
    events = sqlsq.Events(on_sql=lambda purpose, _: purposes.update([purpose]))
    with sqlsq.connect(threads=1, events=events) as db:
        rules = len(db.induce(noise(db, rows, classes), algorithm=algorithm).rules)
    return purposes, rules


def plain_sq(objects):
    """The source's loops, which score every premise anew at every step."""
    training = objects.training
    for label, value in enumerate(training.classes):
        positives, negatives = objects.of_class(value), objects.outside_class(value)
        while len(positives):
            formula, is_pure = (), False
            while not is_pure:
                premises = create_premise_set(satisfied_set(positives, formula))
                if not (best := best_premise(formula, premises, positives, negatives)):
                    break
                formula, is_pure = best.conditions, not best.counts["n"]
            yield label, formula
            positives = positives.narrowed(f"({training.where(formula)}) IS NOT TRUE")


@pytest.mark.parametrize(("seed", "shortlisted"), [(1, 0), (2, 0), (3, 64)])
def test_sq_finds_the_rules_of_the_plain_loops(db, monkeypatch, seed, shortlisted):
    monkeypatch.setattr(counting, "SHORTLISTED", shortlisted)
    monkeypatch.setattr(counting, "_MOST_NODES", 2)
    create(db, COLUMNS, drawn_rows(seed, rows=40))
    options = {"weight": "times"}
    rules = db.induce("t", algorithm="sq", approximation="upper", **options).model.rules
    expected = [*plain_sq(db.objects("t", **options))]
    assert [(rule.label, rule.body.conditions) for rule in rules] == expected


@pytest.mark.parametrize(
    ("algorithm", "options"),
    [
        ("sq", {"max_rules": 7}),
        ("sq", {"max_conditions": 2, "approximation": "upper"}),
        ("aq", {"weight": "times"}),
        ("aq", {"max_rules": 7}),
    ],
)
def test_searching_ahead_gives_the_rules_of_a_trace_which_does_not(algorithm, options):
    found = []
    for threads, on_step in ((2, None), (1, lambda step: None)):
        with sqlsq.connect(threads=threads, events=sqlsq.Events(on_step=on_step)) as db:
            create(db, COLUMNS, drawn_rows(4, rows=40))
            found.append(texts(db.induce("t", algorithm=algorithm, **options)))
    assert found[0] == found[1]
    assert len(found[0]) >= 7


def test_sq_scores_fewer_nodes_than_it_visits_and_all_classes_at_once(monkeypatch):
    scored, score = [], counting.RegionCounter.score

    def recorded(counter, regions):
        scored.extend(regions)
        score(counter, regions)

    monkeypatch.setattr(counting.RegionCounter, "score", recorded)
    purposes, rules = statements("sq", 120, classes=4)
    assert sum(not region.ranges for region in scored) < rules / 3
    assert purposes["take away the covered rows"] < rules / 2
    assert purposes["score the premises"] < len(scored) / 1.5


def test_aq_needs_no_statement_for_each_rule(monkeypatch):
    together, rules = statements("aq", 120)
    assert together["draw the seeds"] == 1
    assert together["find the covered rows"] + together["take away the covered rows"] < rules / 3
    monkeypatch.setattr(aq, "_MOST_STARS_TOGETHER", 1)
    alone, _ = statements("aq", 120)
    assert together["specialise the star"] < alone["specialise the star"] / 3


def test_aq_finds_the_same_rules_with_more_digits_to_a_code(db, monkeypatch):
    create(db, COLUMNS, drawn_rows(5))
    expected = texts(db.induce("t", algorithm="aq"))
    monkeypatch.setattr(planes, "_GREATEST_BASE", 2)
    assert planes.digits_for([12, 3]) == (4, [2, 2])
    assert texts(db.induce("t", algorithm="aq")) == expected


def warnings_of(algorithm, rows):
    """Each warning, with the number of rules so far."""
    notes = []
    with sqlsq.connect(threads=1, events=sqlsq.Events(on_note=notes.append)) as db:
        run = db.induce(noise(db, rows), algorithm=algorithm)
        assert not any("At this pace" in note for note in run.notes)
    return [(int(note.split()[1]), note) for note in notes if "At this pace" in note]


@pytest.mark.parametrize("algorithm", ["sq", "aq"])
class TestTheOutlook:
    def test_it_tells_of_the_limit_long_before_it_is_reached(self, monkeypatch, algorithm):
        monkeypatch.setattr(covering, "MOST_RULES", 60)
        [(rules, note)] = warnings_of(algorithm, 1000)
        assert rules <= 42
        assert "it will stop at the limit of 60 rules" in note
        assert "--algorithm sq-pruned" in note

    def test_it_tells_of_a_long_wait_within_the_first_minute(self, monkeypatch, algorithm):
        monkeypatch.setattr(outlook, "monotonic", itertools.count(step=20).__next__)
        monkeypatch.setattr(covering, "MOST_RULES", 70)
        [rules] = [n for n, note in warnings_of(algorithm, 600) if "it will take over" in note]
        assert rules <= 4

    def test_it_is_silent_when_the_run_ends_in_time(self, monkeypatch, algorithm):
        monkeypatch.setattr(outlook, "monotonic", itertools.count(step=2).__next__)
        assert warnings_of(algorithm, 150) == []
