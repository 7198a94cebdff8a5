import pytest

from sqlsq import SqlsqError
from sqlsq.mining import baskets
from tests.mining.oracles import load_baskets, load_taxonomy, rules_of, subsets
from tests.support import execute


def offered(relation):
    return relation.select("basket, item").fetchall()


def test_an_item_is_recommended_once_and_only_if_lacking(db):
    db.associate(load_baskets(db, ["ac", "ac", "bc", "bc", "b"]), min_count=2, min_confidence=0.6)
    found = db.recommend(load_baskets(db, ["ab", "ac", "z"], "new"))
    assert found.fetchall() == [(1, 1, "c", 1.0, 1.25, ["a"])]


def test_against_brute_force_in_batches(db, monkeypatch):
    nine = ["ABE", "BD", "BC", "ABD", "AC", "BC", "AC", "ABCE", "ABC"]
    run = db.associate(load_baskets(db, nine), min_count=1, min_confidence=0.2)
    monkeypatch.setattr(baskets, "BATCH_ITEMS", 300)
    new = subsets("ABCDE")
    found = run.recommend(load_baskets(db, new, "new"), top=2).fetchall()
    rules = rules_of(run)
    for number, basket in enumerate(new, 1):
        best = {}
        for (antecedent, consequent), (count, antecedent_count, _) in rules.items():
            for item in consequent - basket if antecedent <= basket else ():
                best[item] = max(best.get(item, 0), count / antecedent_count)
        rows = [row for row in found if row[0] == number]
        assert [row[3] for row in rows] == sorted(best.values(), reverse=True)[:2]
        assert all(best[row[2]] == row[3] for row in rows)


def test_new_baskets_gain_their_ancestors(db):
    kinds = load_taxonomy(db, ["aM", "bM", "nM"])
    db.associate(load_baskets(db, ["ax", "bx", "y"]), taxonomy=kinds, min_count=2)
    assert offered(db.recommend(load_baskets(db, ["n", "ax"], "new"))) == [(1, "x")]


def test_a_row_is_offered_only_values_for_its_empty_columns(db):
    rows = "('p', 'red', 'big'), ('q', 'red', 'big'), ('r', 'blue', 'small')"
    execute(db, f"CREATE TABLE t AS FROM (VALUES {rows}) t(id, colour, size)")
    rows = "('red', 'small', 'u'), ('red', NULL, 'v')"
    execute(db, f"CREATE TABLE new AS FROM (VALUES {rows}) t(colour, size, id)")
    db.associate("t", min_count=2)
    assert offered(db.recommend("new")) == [("v", "size=big")]


def test_destinations_are_guarded(db):
    db.associate(load_baskets(db, ["ac", "ac"]), min_count=2)
    new = load_baskets(db, ["a"], "new")
    assert offered(db.recommend(new, into="offers")) == [(1, "c")]
    with pytest.raises(SqlsqError, match="--replace"):
        db.recommend(new, into="offers")
    for source in ("new", "baskets"):
        with pytest.raises(SqlsqError, match=r"come from it|run .baskets-1. learned from it"):
            db.recommend(new, into=source, replace=True)
    db.associate("baskets", itemsets_only=True)
    with pytest.raises(SqlsqError, match="no rules"):
        db.recommend(new)
