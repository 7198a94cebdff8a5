"""Brute force on Python sets, and ways to get baskets in and results out."""

import random
from collections import Counter
from fractions import Fraction
from itertools import combinations

from hypothesis import strategies as st

from tests.support import execute

some_baskets = st.lists(
    st.lists(st.sampled_from("abcdefg"), min_size=1, max_size=8), min_size=1, max_size=14
)


def load_baskets(db, baskets, name="baskets"):
    pairs = [(number, item) for number, basket in enumerate(baskets, 1) for item in basket]
    execute(
        db,
        f"CREATE OR REPLACE TABLE {name} AS"
        " SELECT unnest($1::BIGINT[]) AS basket, unnest($2::VARCHAR[]) AS item",
        [[number for number, _ in pairs], [item for _, item in pairs]],
    )
    return name


def load_taxonomy(db, edges):
    execute(db, "CREATE OR REPLACE TABLE kinds (child VARCHAR, parent VARCHAR)")
    db.session.insert("kinds", [{"child": c, "parent": p} for c, p in edges], "load the taxonomy")
    return "kinds"


def itemsets_of(run):
    rows = run.records("itemsets")
    assert all(row["items"] == sorted(set(row["items"])) for row in rows)
    found = {frozenset(row["items"]): row["count"] for row in rows}
    assert len(found) == len(rows)
    return found


def rules_of(run):
    rows = run.records()
    found = {
        (frozenset(row["antecedent"]), frozenset(row["consequent"])): (
            row["count"],
            row["antecedent_count"],
            row["consequent_count"],
        )
        for row in rows
    }
    assert len(found) == len(rows)
    return found


def arrows(run):
    return {f"{''.join(r['antecedent'])}>{''.join(r['consequent'])}" for r in run.records()}


def subsets(items):
    return [frozenset(c) for size in range(1, len(items) + 1) for c in combinations(items, size)]


def frequent(baskets, min_count, max_length=None):
    counts = Counter(subset for basket in baskets for subset in subsets(set(basket)))
    return {s: n for s, n in counts.items() if n >= min_count and len(s) <= (max_length or len(s))}


def condensed(counts, kind):
    def is_kept(itemset, count):
        larger = [n for other, n in counts.items() if itemset < other]
        return {"all": True, "closed": count not in larger, "maximal": not larger}[kind]

    return {itemset: count for itemset, count in counts.items() if is_kept(itemset, count)}


def rules(counts, transactions, confidence, lift=0, keep_redundant=False):
    def sure(x, y):
        return Fraction(counts[x | y], counts[x])

    return {
        (x, y): (count, counts[x], counts[y])
        for whole, count in counts.items()
        for x in subsets(whole)
        if (y := whole - x)
        and sure(x, y) >= confidence
        and sure(x, y) * transactions / counts[y] >= lift
        and (keep_redundant or all(sure(s, y) < sure(x, y) for s in subsets(x) if s != x))
    }


def random_baskets(seed, count=400, items=30, planted=()):
    """Independent items of unequal popularity. `planted` are (left, right, chance)."""
    chance, baskets = random.Random(seed), []
    for _ in range(count):
        basket = {f"i{n}" for n in range(items) if chance.random() < 0.6 / (2 + n) ** 0.5}
        for left, right, follows in planted:
            if set(left) <= basket and chance.random() < follows:
                basket.add(right)
        baskets.append(sorted(basket) or ["bag"])
    return baskets
