import sqlite3
from collections import Counter

import pytest
import sqlglot

from sqlsq import SqlsqError
from sqlsq.dialects import DIALECTS
from sqlsq.mining import baskets
from tests.mining.oracles import load_baskets, load_taxonomy, random_baskets, rules_of, subsets
from tests.support import execute

NINE = ["ABE", "BD", "BC", "ABD", "AC", "BC", "AC", "ABCE", "ABC"]


def offered(relation):
    return relation.select("basket, item").fetchall()


def test_an_item_is_offered_once_if_lacking_and_bestsellers_fill_up(db):
    db.associate(load_baskets(db, ["ac", "ac", "bc", "bc", "b"]), min_count=2, min_confidence=0.6)
    found = db.recommend(load_baskets(db, ["ab", "z"], "new"), top=2)
    assert found.select("* EXCLUDE (score)").fetchall() == [
        (1, 1, "c", 1.0, 1.25, ["a"], "rules"),
        (2, 1, "c", 0.8, 1.0, [], "bestsellers"),
        (2, 2, "b", 0.6, 1.0, [], "bestsellers"),
    ]


def test_evidence_adds_up_as_by_brute_force_in_batches(db, monkeypatch):
    limits = {"min_count": 1, "min_confidence": 0.2, "max_length": 3, "keep_redundant": True}
    run = db.associate(load_baskets(db, NINE), **limits)
    monkeypatch.setattr(baskets, "BATCH_ITEMS", 1000)
    new = subsets("ABCDE")
    found = (
        run.recommend(load_baskets(db, new, "new"), top=2).select("basket, item, score").fetchall()
    )
    rules = rules_of(run)
    for number, basket in enumerate(new, 1):
        scores = {item: n / 9 for item, n in Counter("".join(NINE)).items() if item not in basket}
        for (left, (item, *more)), (count, lefts, rights) in rules.items():
            if left <= basket and item in scores and not more:
                gain = max(count / lefts - rights / 9, 0) * lefts / (lefts + 2)
                scores[item] += gain * max(count / lefts, 1 / 3)
        rows = [row for row in found if row[0] == number]
        best = sorted(scores.values(), reverse=True)[:2]
        assert [score for *_, score in rows] == pytest.approx(best, abs=1e-5)
        assert [scores[item] for _, item, _ in rows] == pytest.approx(best, abs=1e-5)


def test_categories_fire_rules_and_are_never_offered(db):
    kinds = load_taxonomy(db, ["aM", "bM", "nM"])
    db.associate(load_baskets(db, ["ax", "bx", "y"]), taxonomy=kinds, min_count=2)
    found = db.recommend(load_baskets(db, ["n", "x"], "new"))
    assert offered(found.filter("method = 'rules'")) == [(1, "x")]
    assert {item for _, item in offered(found)} == set("abxy")


def test_a_row_is_offered_only_values_for_its_empty_columns(db):
    rows = "('p', 'red', 'big'), ('q', 'red', 'big'), ('r', 'blue', 'small')"
    execute(db, f"CREATE TABLE t AS FROM (VALUES {rows}) t(id, colour, size)")
    rows = "('red', 'small', 'u'), ('red', NULL, 'v')"
    execute(db, f"CREATE TABLE new AS FROM (VALUES {rows}) t(colour, size, id)")
    run = db.associate("t", min_count=2)
    assert offered(db.recommend("new")) == [("v", "size=big")]
    with pytest.raises(SqlsqError, match="--format text"):
        db.export(run.name)
    with pytest.raises(SqlsqError, match="use induce"):
        db.associate("t", holdout="1/3")


def test_destinations_are_guarded(db):
    db.associate(load_baskets(db, ["ac", "ac"]), min_count=2)
    new = load_baskets(db, ["a"], "new")
    assert offered(db.recommend(new, into="offers")) == [(1, "c")]
    with pytest.raises(SqlsqError, match="--replace"):
        db.recommend(new, into="offers")
    for source, cause in (("new", "come from it"), ("baskets", "learned from it")):
        with pytest.raises(SqlsqError, match=cause):
            db.recommend(new, into=source, replace=True)
    db.associate("baskets", itemsets_only=True)
    with pytest.raises(SqlsqError, match="no rules"):
        db.recommend(new)


def test_a_holdout_is_not_mined_and_is_scored(db):
    pairs = [[f"a{n}", f"b{n}"] for n in range(20) for _ in range(20)]
    run = db.associate(load_baskets(db, pairs), holdout="1/5")
    assert run.record.training_rows == 320
    assert execute(db, "SELECT sum(count) FROM sq.itemsets WHERE len(items) = 2") == [(320,)]
    rates = {
        (m, top): rate for m, top, rate in run.hit_rates.select("method, top, hit_rate").fetchall()
    }
    assert rates["rules", 1] == 1
    assert rates["bestsellers", 1] <= rates["bestsellers", 5] < 0.2
    assert {rate["baskets"] for rate in run.records("hit_rates")} == {80}

    execute(
        db, "CREATE OR REPLACE TABLE baskets AS FROM baskets ORDER BY item DESC; SET threads = 2"
    )
    assert db.reproduce(run.name)
    assert db.associate("baskets", holdout=80, seed=1).outcome() != run.outcome()


def test_a_category_is_never_the_hidden_item(db):

    pairs = [[f"a{n}", f"b{n}"] for n in range(10) for _ in range(20)]
    kinds = load_taxonomy(
        db, [(f"{side}{n}", f"kind {side}{n}") for side in "ab" for n in range(10)]
    )
    run = db.associate(load_baskets(db, pairs), taxonomy=kinds, holdout=0.2)
    assert run.hit_rates.filter("method = 'rules'").min("hit_rate").fetchall() == [(1,)]


def in_sqlite(db, table, query):
    columns = [name for name, *_ in execute(db, f"DESCRIBE {table}")]
    with sqlite3.connect(":memory:") as sqlite:
        sqlite.execute(f"CREATE TABLE {table} ({', '.join(columns)})")
        marks = ", ".join("?" * len(columns))
        sqlite.executemany(f"INSERT INTO {table} VALUES ({marks})", execute(db, f"FROM {table}"))
        return sqlite.execute(query).fetchall()


@pytest.mark.slow
@pytest.mark.parametrize("layout", ["lines", "visits", "counts", "cells", "lists"])
def test_the_exported_query_recommends_the_same(db, layout):
    planted = [(["i0", "i1"], "it's", 0.9), (["i4"], "i5", 0.7)]
    load_baskets(db, random_baskets(0, count=120, items=6, planted=planted))
    counts = ", ".join(f"2 * count(*) FILTER (item = 'i{n}') AS i{n}" for n in range(6))
    select, options = {
        "lines": (
            "FROM baskets",
            {"taxonomy": load_taxonomy(db, [("i2", "kind"), ("i3", "kind")])},
        ),
        "visits": (
            "SELECT basket % 7 AS basket, 'd' || basket // 7 AS day, item FROM baskets",
            {"transaction": ["basket", "day"], "item": "item"},
        ),
        "counts": (f"SELECT basket AS id, {counts} FROM baskets GROUP BY 1", {}),
        "cells": (
            "SELECT basket AS id, min(item) AS x, max(item) AS y FROM baskets GROUP BY basket",
            {"item": ["x", "y"]},
        ),
        "lists": ("SELECT basket AS id, list(item) AS goods FROM baskets GROUP BY 1", {}),
    }[layout]
    execute(db, f"CREATE TABLE t AS {select}")
    run = db.associate("t", min_count=3, min_confidence=0.2, **options)
    expected = run.recommend("t").select("* EXCLUDE (confidence, lift, antecedent)").fetchall()
    assert {row[4] for row in expected} == {"rules", "bestsellers"}
    db.export(run.name, view="offers")
    assert sorted(execute(db, "FROM offers")) == expected
    if layout == "lists":
        with pytest.raises(SqlsqError, match="LIST column"):
            run.to_sql("sqlite")
        return
    assert sorted(in_sqlite(db, "t", db.export(run.name, dialect="sqlite").text)) == expected
    for dialect in DIALECTS if layout in ("lines", "visits") else ():
        assert sqlglot.parse_one(run.to_sql(dialect), read=dialect).named_selects[:3] == [
            "basket",
            "rank",
            "item",
        ]
