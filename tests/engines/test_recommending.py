"""The query that recommends, executed on real servers, against `recommend`."""

import pytest

import sqlsq
from sqlsq.db.statements import literal
from tests.mining.oracles import load_baskets, load_taxonomy, random_baskets
from tests.servers import mysql_server
from tests.support import execute


@pytest.fixture(scope="module")
def shop():
    """Order lines with a taxonomy and with items that differ only in case, and a table of flags."""
    with sqlsq.connect(threads=1) as db:
        planted = [(["i0", "i1"], "it's", 0.9), (["i4"], "I5", 0.7)]
        load_baskets(db, random_baskets(0, count=120, items=6, planted=planted))
        flags = ", ".join(f"bool_or(item = 'i{n}') AS i{n}" for n in range(6))
        execute(db, f"CREATE TABLE flags AS SELECT basket AS id, {flags} FROM baskets GROUP BY 1")
        limits = {"min_count": 3, "min_confidence": 0.2}
        kinds = load_taxonomy(db, [("i2", "kind"), ("i3", "kind")])
        db.associate("baskets", taxonomy=kinds, name="baskets", **limits)
        visits = "SELECT basket % 7 AS member, basket // 7 AS trip, item FROM baskets"
        execute(db, f"CREATE TABLE visits AS {visits}")
        db.associate("visits", transaction=["member", "trip"], item="item", name="visits", **limits)
        db.associate("flags", name="flags", **limits)
        yield db


def agrees(db, table, dialect, rows):
    def plain(found):
        return sorted(
            (int(basket), int(rank), item, float(score), how)
            for basket, rank, item, score, how, *_ in found
        )

    expected = db.recommend(table, run=table).select("basket, rank, item, score, method").fetchall()
    return plain(rows(db.export(table, dialect=dialect).text)) == plain(expected)


@pytest.mark.parametrize("table", ["baskets", "flags", "visits"])
def test_on_an_engine(shop, backend, table):
    backend.copy(shop.session.connection, table)
    assert agrees(shop, table, backend.dialect, backend.rows)


def test_on_mariadb(shop):
    with mysql_server() as rows:
        lines = (f"({basket}, {literal(item)})" for basket, item in execute(shop, "FROM baskets"))
        rows(
            f"CREATE TABLE baskets (basket INT, item TEXT); INSERT INTO baskets VALUES"
            f" {', '.join(lines)}"
        )
        assert agrees(shop, "baskets", "mysql", rows)
