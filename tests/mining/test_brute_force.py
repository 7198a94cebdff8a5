"""Every path of the search against brute force."""

import random
from fractions import Fraction

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import sqlsq
from sqlsq.mining import apriori, baskets, bitmaps, itemsets, triples
from tests.mining import oracles
from tests.mining.oracles import itemsets_of, load_baskets, load_taxonomy, rules_of, some_baskets

kinds = st.sampled_from(["all", "closed", "maximal"])
paths = st.sampled_from(["dense", "passes", "columns", "sparse", "textbook"])
confidences = st.sampled_from([Fraction(0), Fraction(1, 2), Fraction(2, 3), Fraction(1)])
# An example with rules costs twice the statements.
fewer = settings(max_examples=settings().max_examples // 2)


def mine(db, path, transactions, **options):
    """Small data would always take one path, so the choice is forced."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(apriori, "BITS_PER_PAIR", 0 if path == "sparse" else 10**9)
        patch.setattr(itemsets, "LARGE_FAMILY", 0)
        if path == "passes":
            patch.setattr(apriori, "PAIRS_A_PASS", 4)
            patch.setattr(apriori, "intersection_passes", lambda number, bitmaps: 2)
        if path == "columns":
            patch.setattr(triples, "FEWEST_BASKETS", 0)
            patch.setattr(triples, "_MOST_COUNTS_A_CANDIDATE", 10**9)
            patch.setattr(triples, "_SECOND_ITEMS_A_PASS", 2)
        if len(transactions) % 2 or path == "columns":
            patch.setattr(apriori, "SMALL_LEVEL_BYTES", 0)
        if path == "textbook":
            patch.setattr(db.session.events, "on_step", lambda step: None)
        return db.associate(load_baskets(db, transactions), **options)


@pytest.mark.slow
@given(some_baskets, st.integers(1, 3), st.none() | st.integers(1, 4), kinds, paths)
def test_itemsets(db, transactions, count, length, kind, path):
    options = {"min_count": count, "max_length": length, "itemsets": kind}
    run = mine(db, path, transactions, **options, itemsets_only=True)
    assert itemsets_of(run) == oracles.condensed(
        oracles.frequent(transactions, count, length), kind
    )


@given(
    some_baskets, confidences, st.sampled_from([0, 1, 1.5]), st.booleans(), st.integers(0, 2), paths
)
@fewer
def test_rules(db, transactions, confidence, lift, keep, consequents, path):
    wanted = sorted(set(transactions[-1]))[:consequents]
    options = {"min_confidence": float(confidence), "min_lift": lift, "keep_redundant": keep}
    run = mine(db, path, transactions, min_count=2, consequent=wanted, **options)
    counts = oracles.frequent(transactions, 2)
    expected = oracles.rules(counts, len(transactions), confidence, lift, keep)
    if wanted:
        expected = {k: v for k, v in expected.items() if len(k[1]) == 1 and k[1] <= set(wanted)}
        counts = {itemset: count for itemset, count in counts.items() if itemset & set(wanted)}
    assert rules_of(run) == expected
    assert itemsets_of(run) == counts


@given(
    st.lists(st.lists(st.sampled_from("abcdX"), min_size=1, max_size=4), min_size=1, max_size=10),
    st.sets(st.sampled_from(["aX", "bX", "bY", "cY", "dZ", "XZ", "YZ", "ab"])),
    kinds,
    paths,
)
@fewer
def test_taxonomies(db, transactions, edges, kind, path):
    edges = edges | {transactions[0][0] + "Z"}

    def ancestors(item):
        return {a for child, parent in edges if child == item for a in {parent} | ancestors(parent)}

    extended = [set(basket).union(*map(ancestors, basket)) for basket in transactions]
    counts = {
        itemset: count
        for itemset, count in oracles.frequent(extended, 2).items()
        if not any(ancestors(item) & itemset for item in itemset)
    }
    options = {"min_count": 2, "min_confidence": 0.5, "itemsets": kind}
    run = mine(db, path, transactions, taxonomy=load_taxonomy(db, edges), **options)
    assert itemsets_of(run) == oracles.condensed(counts, kind)
    assert rules_of(run) == oracles.rules(counts, len(transactions), 0.5)


@pytest.mark.parametrize(
    ("path", "kind"), [("dense", "all"), ("sparse", "all"), ("sparse", "maximal")]
)
def test_many_blocks_batches_and_passes(db, monkeypatch, path, kind):
    monkeypatch.setattr(baskets, "BATCH_ITEMS", 600)
    monkeypatch.setattr(bitmaps, "_LARGEST_BLOCK", 64)
    monkeypatch.setattr(apriori, "_BATCHES_PER_PASS", 0.03)
    chance = random.Random(1)
    transactions = [[*chance.choices("abcdefgh", k=chance.randint(1, 6)), "z"] for _ in range(400)]
    transactions = [basket + ["y"] * ("a" in basket) for basket in transactions]
    run = mine(db, path, transactions, min_count=8, itemsets=kind, itemsets_only=True)
    assert itemsets_of(run) == oracles.condensed(oracles.frequent(transactions, 8), kind)


def test_a_rule_is_redundant_to_one_that_is_two_items_shorter(db):
    transactions = ["abcy"] * 3 + ["abc", "ab", "ac", "bc", "b", "c"] + ["ay"] * 9
    run = mine(db, "dense", transactions, min_count=2, min_confidence=0.5)
    assert (frozenset("abc"), frozenset("y")) not in rules_of(run)
    assert rules_of(run) == oracles.rules(oracles.frequent(transactions, 2), len(transactions), 0.5)


@pytest.mark.parametrize("threads", [1, 2])
def test_dense_triples_in_many_baskets_are_counted_on_columns(monkeypatch, threads):
    """The bitmaps have several blocks, which end within a word, and one item misses some."""
    cells = ", ".join(f"'v' || hash(hash(i) + {at}::UHUGEINT) % 3 AS c{at}" for at in range(4))
    rows = f"SELECT {cells}, if(i < 9000, 'early', 'late') AS c4 FROM range(51000) r(i)"
    monkeypatch.setattr(apriori, "SMALL_LEVEL_BYTES", 0)

    def mined():
        counting = []

        def watch(purpose, statement):
            if purpose.endswith("itemsets of level 3"):
                counting.append(statement)

        with sqlsq.connect(threads=threads, events=sqlsq.Events(on_sql=watch)) as db:
            db.sql(f"CREATE TABLE t AS {rows}")
            run = db.associate("t", min_count=300, max_length=4, itemsets_only=True)
            return itemsets_of(run), any(".bits &" in statement for statement in counting)

    found, joins_bitmaps = mined()
    assert not joins_bitmaps
    assert max(map(len, found)) == 4
    monkeypatch.setattr(triples, "FEWEST_BASKETS", 10**9)
    assert mined() == (found, True)
