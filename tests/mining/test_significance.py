"""What associate keeps when it is given no threshold, and in what order."""

from collections import Counter
from math import comb

import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import fisher_exact, hypergeom

from sqlsq.mining import defaults
from sqlsq.mining.fisher import with_p_values
from tests.mining import oracles
from tests.mining.oracles import arrows, itemsets_of, load_baskets, random_baskets, rules_of
from tests.support import execute

PLANTED = [(["i9"], "jam", 0.5), (["i0", "i1"], "tea", 0.8), ([], "tea", 0.05)]


@given(
    st.integers(2, 10**6).flatmap(lambda n: st.tuples(*[st.integers(1, n)] * 2, st.just(n))),
    st.floats(0.1, 30),
)
def test_the_tail_in_sql_is_scipys(db, margins, deviations):
    marked, drawn, total = margins
    law = hypergeom(total, marked, drawn)
    hits = min(marked, drawn, int(law.mean() + deviations * law.var() ** 0.5) + 1)
    table = (
        f"{hits}::BIGINT hits, {marked}::BIGINT marked, {drawn}::BIGINT drawn, {total}::BIGINT"
        f" total"
    )
    [(p,)] = execute(db, f"FROM {with_p_values(f'SELECT {table}, 2 AS tests')}")
    assert p == pytest.approx(min(1, 2 * law.sf(hits - 1)), rel=1e-6, abs=1e-300)


def test_the_kept_rules_and_their_p_values_against_brute_force(db):
    baskets = random_baskets(0, count=900, items=10, planted=PLANTED)
    run = db.associate(load_baskets(db, baskets))
    counts = oracles.frequent(baskets, 5, 4) | {frozenset(): len(baskets)}
    items = sum(len(itemset) == 1 for itemset in counts)

    def corrected(x, y, among):
        length = len(x) + 1
        both, left, right, total = (counts[s] for s in (x | y, x, among | y, among))
        table = [[both, left - both], [right - both, total - left - right + both]]
        tests = comb(items, length) * (2 ** (length - 1) - 1) * 2 ** (length - 1)
        return min(1, tests * fisher_exact(table, "greater").pvalue)

    splits = [(s - {item}, frozenset([item])) for s in counts if len(s) > 1 for item in s]
    expected = {
        (x, y): p
        for x, y in splits
        if (p := corrected(x, y, frozenset())) <= 0.05
        and all(corrected(x, y, x - {item}) <= 0.05 for item in x)
    }
    found = {
        (frozenset(r["antecedent"]), frozenset(r["consequent"])): r["p_value"]
        for r in run.records()
    }
    assert found == pytest.approx(expected, rel=1e-8, abs=0)
    assert {"i9>jam", "i0i1>tea"} <= arrows(run)
    assert not any(len(rule["antecedent"]) > 2 for rule in run.records())

    named = {name: run.record.details[name] for name in ("min_count", "significance")}
    assert db.associate("baskets", max_length=4, **named).records() == run.records()


def test_independent_baskets_get_no_rule(db):
    runs = [db.associate(load_baskets(db, random_baskets(seed, items=15))) for seed in range(6)]
    empty = [run for run in runs if not run.records()]
    assert len(empty) >= 5
    assert "No rule is significant" in empty[0].record.details["empty"]


def test_given_thresholds_keep_rules_that_are_not_significant(db):
    baskets = random_baskets(1, items=5)
    run = db.associate(load_baskets(db, baskets), min_count=20, min_confidence=0.3)
    assert rules_of(run) == oracles.rules(oracles.frequent(baskets, 20), len(baskets), 0.3)
    assert min(rule["p_value"] for rule in run.records()) > 0.05


def test_a_chosen_confidence_never_hides_every_significant_rule(db):
    flukes = [[f"a{n}", "common"] for n in range(25) for _ in range(2)]
    real = [["x", "y"]] * 35 + [["x"]] * 65 + [["y"]] * 65 + [["common"]] * 2000
    assert "x>y" in arrows(db.associate(load_baskets(db, flukes + real), min_count=2))


def test_the_first_rules_are_varied(db):
    hub = [["hub", f"spoke{n}"] for n in range(8) for _ in range(20)]
    pairs = [[f"a{n}", f"b{n}"] for n in range(4) for _ in range(30)]
    alone = [[f"{side}{n}"] for n in range(4) for side in "ab" for _ in range(150)]
    run = db.associate(load_baskets(db, hub + pairs + alone + [["bag"]] * 3000))
    first = [frozenset(r["antecedent"] + r["consequent"]) for r in run.records()[:12]]
    assert len(set(first)) == 12
    assert Counter("hub" in itemset for itemset in first[:6]) == {True: 2, False: 4}
    assert len(run.records()) == 24
    assert len(run.summary_of().sections[-1].blocks[0].records) == 12


def test_antecedent_exclude_and_sort(db):
    baskets = random_baskets(2, count=100, items=5)
    limits = {"min_count": 3, "min_confidence": 0.2}
    run = db.associate(
        load_baskets(db, baskets),
        antecedent=["i1", "i2"],
        exclude="i0",
        sort="confidence",
        **limits,
    )
    counts = {s: n for s, n in oracles.frequent(baskets, 3).items() if "i0" not in s}
    every = oracles.rules(counts, len(baskets), 0.2)
    assert itemsets_of(run) == counts
    assert rules_of(run) == {(x, y): n for (x, y), n in every.items() if x & {"i1", "i2"}}
    confidences = [rule["confidence"] for rule in run.records()]
    assert confidences == sorted(confidences, reverse=True)


@pytest.mark.parametrize(("room", "length"), [(100, 2), (30, 4)])
def test_a_search_too_large_gets_shorter_and_then_a_higher_support(db, monkeypatch, room, length):
    monkeypatch.setattr(defaults, "MOST_ITEMSETS", room)
    baskets = random_baskets(3, items=10)
    run = db.associate(load_baskets(db, baskets))
    count = run.record.details["min_count"]
    assert (count > 4) == (length == 4)
    assert f"--max-length {length}" in run.notes[0]
    assert itemsets_of(run) == oracles.frequent(baskets, count, length)
