"""Each way to hold baskets is recognised, and an ordinary table is left as it is."""

import random
from pathlib import Path

import pandas
import pytest

from sqlsq import ReadOptions, SqlsqError
from tests.mining.oracles import arrows, itemsets_of, load_baskets
from tests.support import execute

CASES = Path(__file__).parent / "cases"
BASKETS = [["tea", "scone"], ["tea", "scone", "jam"], ["soup"], ["soup", "roll"]]
COUNTS = {"tea": 2, "scone": 2, "jam": 1, "soup": 2, "roll": 1}


def item_counts(db, source, **options):
    run = db.associate(source, min_count=1, max_length=1, **options)
    return {item: count for (item,), count in itemsets_of(run).items()}


def test_order_lines_need_no_options(db):
    run = db.associate(CASES / "order-lines.csv")
    assert run.record.training_rows == 60
    assert "tea>scone" in arrows(run)
    assert "--transaction Transaction --item Item" in run.notes[0]
    assert "Item=tea" in item_counts(db, "order-lines", use="Item")


def test_order_lines_under_other_names_and_with_several_candidates(db):
    rows = "i // 3 AS paragon, 'p' || (i // 3 + i % 3 * 2) % 9 AS towar FROM range(150) t(i)"
    execute(db, f"CREATE TABLE t AS SELECT {rows}")
    assert db.associate("t").record.training_rows == 50
    named = "paragon AS InvoiceNo, paragon % 7 AS CustomerID, towar AS StockCode"
    execute(db, f"CREATE TABLE u AS SELECT {named}, upper(towar) AS Description FROM t")
    with pytest.raises(SqlsqError, match="in InvoiceNo and the item in StockCode or Description"):
        db.associate("u")
    assert db.associate("u", ignore="StockCode").record.training_rows == 50


def test_a_members_visits_are_the_baskets(cli):
    result = cli.ok("associate", "shop.db", CASES / "visits.csv")
    assert "from 480 transactions" in result.stdout
    assert "tea -> scone" in cli.ok("export", "shop.db", "--format", "text").stdout
    named = ("--transaction", "Member_number", "--transaction", "Date", "--item", "item")
    assert " ".join(named) in result.stderr
    assert (
        cli.json("associate", "shop.db", "visits", *named)["rules"]
        == (cli.json("rules", "shop.db", "visits-1")["rules"])
    )
    cli.ok("reproduce", "shop.db", "visits-1")
    Path("new.csv").write_text("who,on,item\n7,2025-04-01,tea\n7,2025-04-02,scone\n7,,jam\n")
    key = ("--transaction", "who", "--transaction", "on")
    offers = cli.json("recommend", "shop.db", "new.csv", *key, "--top", 1)["recommendations"]
    assert [(o["basket"], o["basket_who"], o["basket_on"], o["item"]) for o in offers] == [
        (1, 7, "2025-04-01", "scone"),
        (2, 7, "2025-04-02", "tea"),
    ]
    assert "Member_number, Date and item" in cli.refused("recommend", "shop.db", "new.csv")


def load_visits(db, columns):
    """300 visits: 20 people, in three shops, on 15 days each."""
    chance = random.Random(0)
    lines = [
        {"visit": visit, "line": line, "what": f"p{what}"}
        for visit in range(300)
        for line, what in enumerate(chance.sample(range(30), chance.randint(2, 5)))
    ]
    execute(db, "CREATE TABLE lines (visit INT, line INT, what TEXT)")
    db.session.insert("lines", lines, "load the lines")
    parts = "*, visit % 20 AS who, visit // 20 AS nth, DATE '2025-01-20' + nth AS day_of"
    execute(db, f"CREATE TABLE t AS SELECT {columns} FROM (SELECT {parts} FROM lines)")
    return "t"


@pytest.mark.parametrize(
    "columns",
    [
        "who AS customer, day_of + to_minutes(who) AS seen, what AS product",
        "who AS customer_id, nth AS visit_no, what AS sku",
        "who AS user_id, nth AS week, what AS item, line AS quantity, 2.5 AS price",
        "who AS member, month(day_of) AS month, day(day_of) AS day, what AS item",
        "who AS klient, day_of AS data, what AS towar",
        "visit % 3 AS store, visit // 3 AS receipt_no, what AS item",
        "day_of, who % 4 AS till, who // 4 AS receipt, what AS item",
        "who % 3 AS store_id, who AS customer_id, day_of, what AS item",
        "who AS customer, day_of + line % 2 * nth AS shipped, day_of, what AS item",
        # An order stays whole, whatever else its lines hold.
        "visit AS order_id, day_of + line % 2 AS ship_date, what AS item",
        "visit AS order_id, day_of + to_seconds(line) AS scanned, what AS item",
        "visit AS order_id, hash(what) % 2 AS store_id, what AS item",
        "visit AS invoice, if(who < 9, who, NULL) AS customer_id, day_of, what AS item",
    ],
)
def test_a_basket_is_named_by_as_many_columns_as_it_needs(db, columns):
    counts = item_counts(db, load_visits(db, columns))
    assert db.run().record.training_rows == 300
    assert counts == dict(execute(db, "SELECT what, count(*) FROM lines GROUP BY what"))


def test_an_order_stays_whole_although_an_item_is_sent_again(db):
    load_visits(db, "visit AS order_id, day_of AS shipped, what AS item")
    execute(db, "INSERT INTO t SELECT order_id, shipped + 9, item FROM t WHERE order_id < 40")
    run = db.associate("t", max_length=1)
    assert run.record.training_rows == 300
    assert "differ in shipped" in run.notes[1]


def test_a_key_in_doubt_is_named_and_one_that_would_lose_rows_is_asked_for(db):
    load_visits(db, "who AS member, day_of + to_seconds(line) AS scanned, what AS item")
    assert "differ in scanned" in db.associate("t", max_length=1).notes[1]
    lacking = "SELECT member, if(member < 5, NULL, scanned::DATE) AS day, item FROM t"
    with pytest.raises(SqlsqError, match="member with day, which many rows lack"):
        db.associate(lacking)


def test_keys_that_read_alike_when_joined_stay_apart(db):
    rows = "('1', '11', 'x'), ('11', '1', 'x'), ('1', NULL, 'x')"
    execute(db, f"CREATE TABLE t AS FROM (VALUES {rows}) t(a, b, c)")
    assert item_counts(db, "t", transaction=["a", "b"], item="c") == {"x": 2}
    assert "Left out 1 row with no a, b or c." in db.run().notes


def test_a_grid_of_shops_days_and_departments_is_no_order_lines(db):
    cells = (
        "'s' || i % 6 AS shop, 'd' || i // 6 % 5 AS kind, DATE '2025-01-01' + i::INT // 30 AS day"
    )
    execute(db, f"CREATE TABLE t AS SELECT {cells} FROM range(600) t(i)")
    assert item_counts(db, "t")["shop=s0"] == 100


def test_a_table_with_one_row_an_order_is_no_order_lines(db):
    cells = "i AS order_id, i % 20 AS sales, 'p' || i % 3 AS product"
    execute(db, f"CREATE TABLE t AS SELECT {cells} FROM range(300) t(i)")
    assert item_counts(db, "t")["product=p0"] == 100


def test_counts_that_are_mostly_zero_are_items(db):
    run = db.associate(CASES / "quantities.csv")
    [rule] = [r for r in run.records() if r["antecedent"] + r["consequent"] == ["tea", "scone"]]
    assert rule["count"] == 12
    assert not any("=" in item for itemset in itemsets_of(run) for item in itemset)


def test_padded_baskets(db, tmp_path):
    with pytest.raises(SqlsqError, match="--baskets"):
        db.associate(CASES / "padded-baskets.csv")
    assert (
        item_counts(db, CASES / "numbered-header.csv", reading=ReadOptions(baskets=True)) == COUNTS
    )
    assert db.run().record.training_rows == 4
    (tmp_path / "wide.csv").write_text("a,b,c\ntea,jam,\njam,tea,pie\npie,,\ntea,,\n")
    assert item_counts(db, tmp_path / "wide.csv") == {"tea": 3, "jam": 2, "pie": 2}
    (tmp_path / "numbers.dat").write_text("1 2 3\n2 3\n")
    assert item_counts(db, tmp_path / "numbers.dat", reading=ReadOptions(baskets=True))["1"] == 1


def test_a_list_column_and_a_sparse_frame(db):
    frame = pandas.DataFrame({"id": list("wxyz"), "goods": [[*b, b[0]] for b in BASKETS]})
    assert item_counts(db, frame) == COUNTS
    assert item_counts(db, frame, transaction="id", item="goods") == COUNTS
    db.associate(frame, min_count=2)
    new = pandas.DataFrame({"id": ["n"], "goods": [["tea"]]})
    assert db.recommend(new, top=1).select("basket, item").fetchall() == [("n", "scone")]
    notes = []
    db.session.events.on_note = notes.append
    assert db.recommend(pandas.concat([new, new]), top=1).select("basket").fetchall() == [
        (1,),
        (2,),
    ]
    assert "id does not tell these rows apart" in notes[-1]
    flags = pandas.DataFrame([{item: item in basket for item in COUNTS} for basket in BASKETS])
    assert item_counts(db, flags.astype(pandas.SparseDtype(bool, False))) == COUNTS


def test_several_item_columns_show_who_is_in_contact(db):
    calls = "('ann', 'bob', 5), ('bob', 'ann', 9), ('bob', 'cy', 1), ('cy', 'cy', 2)"
    execute(db, f"CREATE TABLE calls AS FROM (VALUES {calls}) t(caller, callee, minutes)")
    run = db.associate("calls", item=["caller", "callee"], min_count=2)
    found = {"+".join(sorted(itemset)): count for itemset, count in itemsets_of(run).items()}
    assert found == {"ann": 2, "bob": 3, "cy": 2, "ann+bob": 2}
    assert db.reproduce(run.name)


def test_a_taxonomy_of_levels(db):
    levels = [
        ("food", "hot", "tea"),
        ("food", "hot", "soup"),
        ("food", "other", "jam"),
        ("home", "other", "roll"),
        ("food", None, "scone"),
    ]
    kinds = pandas.DataFrame(levels, columns=["department", "category", "product"])
    counts = item_counts(
        db, load_baskets(db, BASKETS), taxonomy=kinds.iloc[:, ::-1].assign(price=1.5)
    )
    assert counts == COUNTS | {"hot": 4, "other": 2, "food": 4, "home": 1}
    assert "product < category < department" in db.run().notes[0]
