import itertools
import math
import random
from collections import Counter

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import sqlsq
from sqlsq import SqlsqError
from sqlsq.core.statistics import critical_value
from sqlsq.training import coded_conditions
from tests.support import DATA, execute
from tests.tables import create, create_planted, texts

COLUMNS = "a VARCHAR, b VARCHAR, x INT, y VARCHAR"
tiny_rows = st.lists(
    st.tuples(
        st.sampled_from(["r", "g", "b", None]),
        st.sampled_from("uv"),
        st.sampled_from([0, 2, 5, None]),
        st.sampled_from("pnq"),
    ),
    min_size=4,
    max_size=12,
)


def reachable_subsets(rows):
    """The rows of every conjunction of conditions, by brute force."""
    tests = []
    for at in range(3):
        tests += [{i for i, r in enumerate(rows) if (r[at] is None) == m} for m in (True, False)]
        known = [(i, row[at]) for i, row in enumerate(rows) if row[at] is not None]
        for _, value in known:
            left = {i for i, v in known if (v <= value if at == 2 else v == value)}
            tests += [left, {i for i, _ in known} - left]
    everything = frozenset(range(len(rows)))
    found = {everything}
    while more := {subset & test for subset in found for test in tests} - found:
        found |= more
    return [[rows[i][-1] for i in subset] for subset in found - {everything} if subset]


def score(heuristic, labels, label, rows):
    counts, everyone = Counter(labels), Counter(row[-1] for row in rows)
    if heuristic == "entropy":
        return sum(c / len(labels) * math.log2(c / len(labels)) for c in counts.values())
    if heuristic == "laplace":
        return (counts[label] + 1) / (len(labels) + len(everyone))
    return (counts[label] + 2 * everyone[label] / len(rows)) / (len(labels) + 2)


def first_rule(db, rows, algorithm, heuristic, **options):
    create(db, COLUMNS, rows)
    exhaustive = {"beam": 10**6, "significance": 1, "max_conditions": 8, "use": ["a", "b"]}
    model = db.induce(
        "t", algorithm=algorithm, heuristic=heuristic, max_rules=1, **exhaustive, **options
    ).model
    rule = model.rules[0]
    covered = [
        r[-1] for r in rows if all(c.holds(r[c.attribute.position]) for c in rule.body.conditions)
    ]
    return model, rule, covered


@settings(max_examples=settings().max_examples // 3)
@given(tiny_rows, st.sampled_from(["entropy", "laplace", "m-estimate"]))
def test_with_an_unbounded_beam_the_first_rule_is_the_best_of_all(db, rows, heuristic):
    subsets = reachable_subsets(rows)
    assume(subsets and len({row[-1] for row in rows}) > 1)
    model, rule, covered = first_rule(db, rows, "cn2", heuristic)
    best = max(score(heuristic, s, max(model.classes, key=s.count), rows) for s in subsets)
    assert score(heuristic, covered, model.classes[rule.label], rows) == pytest.approx(best)


@pytest.mark.slow
@settings(max_examples=settings().max_examples // 3)
@given(tiny_rows)
def test_so_is_the_first_rule_of_a_class(db, rows):
    share = max(0.5, sum(row[-1] == "p" for row in rows) / len(rows))
    subsets = [s for s in reachable_subsets(rows) if s.count("p") > share * len(s)]
    assume(subsets)
    _, _, covered = first_rule(db, rows, "cn2-unordered", "laplace", only_class="p")
    best = max(score("laplace", subset, "p", rows) for subset in subsets)
    assert score("laplace", covered, "p", rows) == pytest.approx(best)


@pytest.mark.parametrize("algorithm", ["cn2", "cn2-unordered"])
def test_without_the_test_it_classifies_all_contact_lenses(db, algorithm):
    run = db.induce(DATA / "lenses.csv", algorithm=algorithm, significance=1)
    assert (run.evaluations[0].correct, run.evaluations[0].rows) == (24, 24)


def test_a_list_reads_if_else_if_else(db):
    first, *middle, last = texts(db.induce(DATA / "lenses.csv", algorithm="cn2"))
    assert first == "IF tear_rate = reduced THEN none"
    assert middle and all(text.startswith("ELSE IF ") for text in middle)
    assert last.startswith("ELSE ") and " IF " not in last


@pytest.mark.parametrize(
    ("level", "degrees", "printed"),
    [(0.05, 1, 3.841), (0.05, 2, 5.991), (0.01, 5, 15.086), (0.001, 18, 42.312), (0.5, 23, 22.337)],
)
def test_critical_values_are_those_of_the_printed_tables(level, degrees, printed):
    assert critical_value(level, degrees) == pytest.approx(printed, abs=1e-3)


@pytest.mark.parametrize(("level", "rules"), [(0.042, 1), (0.041, 0)])
def test_the_significance_level_decides(db, level, rules):
    # Three of three, where half are expected: 6 ln 2 = 4.159, which χ² exceeds with p = 0.0414.
    create(db, "a INT, y VARCHAR", [(0, "n"), (1, "p")] * 3)
    assert db.induce("t", algorithm="cn2", significance=level).model.rule_count == rules


def test_m_is_only_for_the_m_estimate(db):
    with pytest.raises(SqlsqError, match="--m is for --heuristic m-estimate"):
        db.induce(DATA / "lenses.csv", algorithm="cn2", m=3)
    run = db.induce(DATA / "lenses.csv", algorithm="cn2", heuristic="m-estimate")
    assert run.record.parameters["m"] == 2


def test_a_large_m_prefers_the_broader_rule(db):
    rows = [("few", "p")] * 8 + [("many", "p")] * 36 + [("many", "n")] * 4 + [("rest", "n")] * 50
    create(db, "a VARCHAR, y VARCHAR", rows)
    options = {"algorithm": "cn2-unordered", "heuristic": "m-estimate", "negation": False}
    firsts = [texts(db.induce("t", m=m, only_class="p", **options))[0] for m in (0, 20)]
    assert firsts == ["IF a = few THEN p", "IF a = many THEN p"]


@pytest.mark.parametrize("algorithm", ["cn2", "cn2-unordered"])
def test_conditions_may_be_relevant_only_together(db, algorithm):
    rows = [(*bits, bits[0] != bits[1]) for bits in itertools.product([0, 1], repeat=3)] * 50
    create(db, "a INT, b INT, c INT, y BOOL", rows)
    assert db.induce("t", algorithm=algorithm).evaluations[0].accuracy == 1


def test_more_classes_than_the_query_keeps_apart(db):
    execute(
        db, "CREATE TABLE t AS SELECT 'v' || i % 27 AS a, 'c' || i % 27 AS y FROM range(540) r(i)"
    )
    assert db.induce("t", algorithm="cn2", beam=1).evaluations[0].accuracy == 1


def test_a_level_of_the_beam_is_one_statement():
    purposes, steps = [], []
    events = sqlsq.Events(on_sql=lambda purpose, _: purposes.append(purpose), on_step=steps.append)
    with sqlsq.connect(threads=1, events=events) as db:
        db.induce(create_planted(db, 150), algorithm="cn2", max_rules=1, max_conditions=3)
    assert purposes.count("score the premises") == sum(bool(step.rows) for step in steps) <= 3
    assert steps[0].columns[3:5] == ("entropy", "likelihood ratio")


@pytest.mark.slow
@pytest.mark.parametrize("algorithm", ["cn2", "cn2-unordered"])
@pytest.mark.parametrize("options", [{}, {"significance": 1, "min_coverage": 3, "beam": 2}])
def test_codes_find_the_rows_that_written_conditions_find(db, monkeypatch, algorithm, options):
    draw = random.Random(2)

    def row():
        x, k = (draw.choice([None, *range(count)]) for count in (70, 6))
        colour = draw.choice(["red", "blue", "green", "grey", None])
        follows = "p" if (x or 0) > 40 else "q" if colour in ("red", None) or k == 2 else "n"
        return x, k, colour, draw.choice("pqn") if draw.random() < 0.15 else follows

    create(db, "x INT, k INT, colour VARCHAR, y VARCHAR", [row() for _ in range(220)])
    by_codes = texts(db.induce("t", algorithm=algorithm, max_rules=9, **options))
    monkeypatch.setattr(coded_conditions, "_MOST_CODES", 0)
    assert texts(db.induce("t", algorithm=algorithm, max_rules=9, **options)) == by_codes
