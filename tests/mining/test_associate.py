"""The worked example, awkward inputs, and what a run stores."""

import math
from fractions import Fraction

import pytest

import sqlsq
from sqlsq import SqlsqError
from sqlsq.db.catalog import find_table
from sqlsq.files import ReadOptions
from sqlsq.mining import associate, limits
from sqlsq.store.roles import Declaration, declare
from tests.mining import oracles
from tests.mining.oracles import arrows, itemsets_of, load_baskets, load_taxonomy
from tests.support import DATA, execute

NINE = ["ABE", "BD", "BC", "ABD", "AC", "BC", "AC", "ABCE", "ABC"]
BASKETS = ReadOptions(baskets=True)


def named(run):
    return {"".join(sorted(itemset)): count for itemset, count in itemsets_of(run).items()}


def items(db, table, **options):
    return named(db.associate(table, min_count=1, max_length=1, itemsets_only=True, **options))


def test_the_sources_nine_baskets(db):
    options = {"min_count": 2, "min_confidence": 0.7, "keep_redundant": True}
    run = db.associate(DATA / "nine-baskets.csv", reading=BASKETS, **options)
    listed = " ".join(f"{itemset}{count}" for itemset, count in sorted(named(run).items()))
    assert listed == "A6 AB4 ABC2 ABE2 AC4 AE2 B7 BC4 BD2 BE2 C6 D2 E2"
    assert arrows(run) == {"E>A", "E>B", "D>B", "E>AB", "AE>B", "BE>A"}
    assert {rule["conviction"] for rule in run.records()} == {math.inf}

    run = db.associate("nine-baskets", min_count=2, min_confidence=0.5)
    measures = run.rules.filter("antecedent = ['A'] AND consequent = ['B']")
    found = measures.select("support, confidence, lift, leverage, conviction").fetchall()[0]
    assert found == pytest.approx((4 / 9, 2 / 3, 6 / 7, -2 / 27, 2 / 3))


def test_the_trace_shows_the_sources_join_and_pruning(db):
    steps = []
    db.session.events.on_step = steps.append
    db.associate(load_baskets(db, ["ABC", "ABD", "ACD", "ACE", "BCD"]), min_count=1)
    assert [(row[0], row[2]) for row in steps[3].rows] == [
        ("{A, B, C, D}", "infrequent"),
        ("{A, C, D, E}", "pruned: {A, D, E} is not frequent"),
    ]
    assert steps[3].outcome == "2 candidates, 1 pruned, 0 frequent"


def test_a_note_counts_the_strong_rules_that_are_left_out(db, monkeypatch):
    table, least = load_baskets(db, NINE), {"min_support": "2/9", "min_confidence": 0.7}
    run = db.associate(table, **least)
    assert (len(run.records()), run.record.details["min_count"]) == (4, 2)
    assert "2 of 6 strong rules" in run.notes[0]
    assert db.reproduce(run.name)
    assert db.associate(table, min_count=4, min_confidence="2/3").notes == []
    monkeypatch.setattr(associate, "_MOST_RULES_COUNTED", 0)
    assert "Left out any rule" in db.associate(table, **least).notes[0]


def test_the_textbook_gives_every_strong_rule_and_traces_each_test(db):
    table, steps = load_baskets(db, NINE), []
    options = {"min_support": "2/9", "min_confidence": 0.7, "textbook": True}
    run = db.associate(table, **options)
    assert arrows(run) == {"E>A", "E>B", "D>B", "E>AB", "AE>B", "BE>A"}
    assert run.notes == []
    db.session.events.on_step = steps.append
    assert db.associate(table, **options).outcome() == run.outcome()

    def braces(items):
        return "{" + ", ".join(sorted(items)) + "}"

    counts = oracles.frequent(NINE, 2)
    sides = counts | {frozenset(): 9}
    assert {rule: (shown, verdict != "weak") for _, rule, shown, _, verdict in steps[-1].rows} == {
        f"{braces(x - y)} -> {braces(y)}": (
            f"{count}/{sides[x - y]}",
            Fraction(count, sides[x - y]) >= Fraction(7, 10),
        )
        for x, count in counts.items()
        for y in oracles.subsets(x)
    }
    assert [row[-1] for row in steps[-1].rows].count("strong") == 6
    assert db.associate(table, textbook=True).records()


def test_seven_of_a_hundred_meets_seven_hundredths(db):
    table = load_baskets(db, ["a"] * 7 + ["b"] * 93)
    assert named(db.associate(table, min_support=0.07)) == {"a": 7, "b": 93}
    assert named(db.associate(table, min_support=0.0700000001)) == {"b": 93}


def test_many_items_of_their_own_fit_in_little_memory():
    with sqlsq.connect(memory_limit="256MB", threads=2) as db:
        pairs = "SELECT i AS basket, unnest(['bag', 'own' || i]) AS item FROM range(200000) t(i)"
        execute(db, f"CREATE TABLE t AS {pairs}")
        assert named(db.associate("t", min_count=2)) == {"bag": 200_000}


def test_two_equal_baskets_of_forty_items(db):
    table = load_baskets(db, [[f"i{n}" for n in range(40)]] * 2)
    assert len(itemsets_of(db.associate(table, min_count=2, max_length=2))) == 820
    statements = []
    db.session.events.on_sql = lambda purpose, sql: statements.append(purpose)
    with pytest.raises(SqlsqError, match=r"10,000,000 itemsets.*--min-count.*--max-length"):
        db.associate(table, min_count=2)
    assert not any("level 2" in purpose for purpose in statements)
    assert len(db.runs()) == 1
    for kind in ("closed", "maximal"):
        run = db.associate(table, min_count=2, itemsets=kind, itemsets_only=True)
        assert [len(itemset) for itemset in itemsets_of(run)] == [40]


def test_explosions_are_seen_at_level_one_with_huge_baskets_or_a_taxonomy(db):
    statements = []
    db.session.events.on_sql = lambda purpose, sql: statements.append(purpose)
    execute(
        db, "CREATE TABLE t AS SELECT i % 2 AS basket, 'i' || i // 2 AS item FROM range(40000) t(i)"
    )
    for options in ({}, {"max_length": 2}, {"taxonomy": load_taxonomy(db, [("i1", "kind")])}):
        with pytest.raises(SqlsqError, match="would explode"):
            db.associate("t", min_count=2, **options)
    assert not any("level 2" in purpose for purpose in statements)


@pytest.mark.parametrize(
    ("limit", "cause"),
    [("RULES", "rules"), ("CANDIDATES", "candidates"), ("BITMAP_BYTES", "bytes")],
)
def test_a_limit_refuses_and_never_cuts(db, monkeypatch, limit, cause):
    monkeypatch.setattr(limits, limit, 0)
    with pytest.raises(SqlsqError, match=f"more than 0 {cause}.*--min-support"):
        db.associate(load_baskets(db, NINE), min_count=1, min_confidence=0)
    assert not db.runs()
    assert execute(db, "SELECT count(*) FROM duckdb_tables() WHERE temporary") == [(0,)]


def test_a_consequent(db):
    table = load_baskets(db, ["ae", "ae", "ab", "b"])
    run = db.associate(table, consequent="e", min_count=2)
    assert arrows(run) == {"a>e"}
    measures = run.rules.select("support, confidence, lift").fetchall()[0]
    assert measures == pytest.approx((1 / 2, 2 / 3, 4 / 3))
    with pytest.raises(SqlsqError, match=r"'E' is not an item\. Did you mean 'e'"):
        db.associate(table, consequent="E")


def test_a_consequent_prunes_the_candidates(db):
    steps = []
    db.session.events.on_step = steps.append
    db.associate(load_baskets(db, NINE), consequent="E", min_count=2)
    assert [len(step.rows) for step in steps] == [5, 4, 1]


def test_untidy_lines_and_missing_cells(db, tmp_path):
    (tmp_path / "lines.csv").write_text("a,b,,\na, b\n")
    run = db.associate(tmp_path / "lines.csv", reading=BASKETS, min_count=1)
    assert named(run) == {"a": 2, "b": 2, "ab": 2}
    rows = "(1, 'a'), (1, 'a'), (NULL, 'a'), (2, NULL), (3, 'b')"
    execute(db, f'CREATE TABLE t AS FROM (VALUES {rows}) t("order", "say ""hi""")')
    run = db.associate("t", transaction="order", item='say "hi"', min_count=1)
    assert named(run) == {"a": 1, "b": 1}
    assert run.record.training_rows == 2
    assert "Left out 2 rows" in run.notes[0]


def test_redundant_rules(db):
    table = load_baskets(db, ["abc", "abc", "ac", "b"])
    kept = arrows(db.associate(table, min_confidence=1))
    assert "a>c" in kept
    assert "ab>c" in arrows(db.associate(table, min_confidence=1, keep_redundant=True)) - kept


def test_an_empty_result_says_what_is_within_reach(db):
    table = load_baskets(db, ["a", "b", "c", "a"])
    run = db.associate(table, min_support=0.6)
    assert named(run) == {}
    assert "best item, a, reaches support 0.5" in run.record.details["empty"]
    run = db.associate(load_baskets(db, ["ab", "ab", "a", "b"]), min_confidence=0.9)
    assert "best confidence is 0.667" in run.record.details["empty"]


def test_no_rule_is_claimed_only_of_what_was_searched(db):
    table = load_baskets(db, ["ab"] * 2 + ["cd", "c", "d", "e"] * 200)
    why = db.associate(table, exclude="c", max_length=3).record.details["empty"]
    assert "of up to 3 items that hold in 5 transactions or more, under --exclude" in why


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"min_support": 10}, "use --min-count"),
        ({"min_support": math.nan}, "--min-support is a share"),
        ({"min_support": "2/0"}, "--min-support is a share"),
        ({"textbook": True, "significance": 0.1}, "takes no --significance"),
        ({"min_support": 0.5, "min_count": 2}, "not both"),
        ({"min_count": 0}, "--min-count is a whole number"),
        ({"min_count": "2"}, "--min-count is a whole number"),
        ({"min_confidence": 80}, "from 0 to 1"),
        ({"itemsets_only": True, "min_lift": 1}, "makes none"),
        ({"differences": True}, "needs --taxonomy"),
        ({"item": "item"}, "go together"),
        ({"transaction": "basket", "item": "itme"}, "Did you mean 'item'"),
        ({"ignore": "item"}, "use --where"),
        ({"exclude": "Z"}, "--exclude 'Z' is not an item"),
        ({"exclude": "A", "antecedent": "A"}, "both asked for"),
        ({"exclude": list("ABCDE")}, "leaves no item"),
        ({"sort": "size"}, "--sort is lift, confidence"),
        ({"holdout": "1.5"}, "a share such as 1/5"),
        ({"holdout": 9}, "leaves none to mine"),
        ({"where": "basket > 99"}, "no rows"),
        ({"where": "true; DROP TABLE baskets"}, "one SQL condition"),
    ],
)
def test_refusals(db, options, message):
    with pytest.raises(SqlsqError, match=message):
        db.associate(load_baskets(db, NINE), **options)


def test_items_of_an_ordinary_table(db):
    rows = (
        "(1, 'Oslo', 'Oslo', 'c', 'b=c', true, [1.5]), (2, 'Oslo', NULL, 'c', 'b=c', false, [2.5])"
    )
    execute(db, f'CREATE TABLE t AS FROM (VALUES {rows}) t(n, "from", "to", "a=b", a, late, l)')
    assert items(db, "t") == {"to=Oslo": 1, "late=true": 1, "late=false": 1}
    assert "Left out as constant: from, a=b, a." in db.run().notes
    constants = ["from", "a=b", "a"]
    expected = {"from=Oslo": 2, "to=Oslo": 1, '"a=b"=c': 2, "a=b=c": 2}
    assert items(db, "t", use=constants) == expected | {"late=true": 1, "late=false": 1}
    assert items(db, "t", use=["n", *constants], ignore="late") == expected | {"n=1": 1, "n=2": 1}


def test_only_the_ones_of_flags_are_items(db):
    rows = "('x', 1, true, 'TRUE', 0.0), ('y', 0, true, 'false', 1.0), ('z', 0, false, NULL, 0.0)"
    execute(db, f"CREATE TABLE t AS FROM (VALUES {rows}) t(id, a, b, c, d)")
    assert items(db, "t") == {"a": 1, "b": 2, "c": 1, "d": 1}
    assert items(db, "t", nominal="a") == {"a=1": 1, "a=0": 2, "b": 2, "c": 1, "d": 1}
    assert db.run().record.training_rows == 3


def test_numbers_and_dates_become_readable_ranges(db):
    cells = "CASE WHEN i = 8 THEN 'nan' ELSE i / 10 END AS x, DATE '2025-01-01' + i::INT AS d"
    execute(db, f"CREATE TABLE t AS SELECT {cells} FROM range(9) t(i)")
    ranges = {"x<=0.15": 2, "x in (0.15, 0.35]": 2, "x in (0.35, 0.55]": 2, "x>0.55": 2}
    assert items(db, "t", ignore="d") == ranges
    assert items(db, "t", ignore="x", bins=2) == {"d<=2025-01-04": 4, "d>2025-01-04": 5}
    run = db.associate("t", min_count=2, consequent="x", min_confidence=1)
    assert arrows(run) >= {"d<=2025-01-02>x<=0.15"}


def test_thresholds_are_chosen_and_named(db):
    cells = ", ".join(f"hash(i, {n}) % 3 + (i % 2) * 2 AS c{n}" for n in range(6))
    execute(db, f"CREATE TABLE t AS SELECT {cells} FROM range(1000) t(i)")
    run = db.associate("t", min_lift=1)
    details = run.record.details
    assert 200 <= details["itemsets"] <= 20_000
    assert details["rules"] >= 20
    chosen = {name: details[name] for name in ("min_support", "min_confidence")}
    assert (
        "--min-support {min_support} and --min-confidence {min_confidence}".format(**chosen)
        in run.notes[0]
    )
    assert db.associate("t", min_lift=1, **chosen).outcome() == run.outcome()


def test_a_run_repeats_from_its_record_in_any_row_order(db):
    cells = "'k' || i % 3 AS a, i % 7 * 1.5 AS b, 'v' || i % 2 AS c"
    execute(db, f"CREATE TABLE t AS SELECT {cells} FROM range(40) t(i)")
    kinds = load_taxonomy(db, [("a=k0", "low"), ("a=k1", "low")])
    run = db.associate("t", min_count=3, taxonomy=kinds, where="t.b < 9", min_confidence=0.4)
    assert named(run)["low"] > 0
    execute(db, "CREATE OR REPLACE TABLE t AS FROM t ORDER BY b DESC; SET threads = 2")
    assert db.associate("t", **db.run().record.parameters).outcome() == run.outcome()

    declare(db.session, find_table(db.session, "t"), "user", {"c": Declaration("ignore")})
    assert db.reproduce(run.name)
    assert db.associate("t", **run.record.parameters).outcome() != run.outcome()

    prints = {run.record.fingerprint}
    for change in ("UPDATE t SET c = 'v9' WHERE rowid = 39", "DELETE FROM kinds WHERE rowid = 1"):
        execute(db, change)
        prints.add(run.repeat(None, None).fingerprint)
    assert len(prints) == 3


def test_moving_an_item_to_another_basket_changes_the_fingerprint(db):
    first = db.associate(load_baskets(db, ["ab", "cd"]), min_count=1)
    second = db.associate(load_baskets(db, ["ad", "cb"]), min_count=1)
    assert first.record.fingerprint != second.record.fingerprint


def test_a_data_frame_is_mined_and_not_kept(db):
    import pandas

    run = db.associate(pandas.DataFrame({"a": [True, True], "b": [True, False]}), min_count=1)
    assert named(run) == {"a": 2, "b": 1, "ab": 1}
    assert execute(db, "SELECT count(*) FROM duckdb_tables() WHERE schema_name = 'main'") == [(0,)]
    with pytest.raises(SqlsqError, match="data frame"):
        db.reproduce(run.name)
