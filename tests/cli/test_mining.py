from pathlib import Path

import duckdb
import pytest

from tests.support import DATA

NINE = ("associate", "shop.db", DATA / "nine-baskets.csv", "--baskets")


@pytest.mark.slow
def test_associate_prints_stores_and_drops(cli):
    result = cli.ok(*NINE, "--min-count", 2, "--min-confidence", 0.7, "--top", 1, "--trace")
    assert "6 candidates, 4 pruned, 2 frequent" in result.stdout
    assert "E -> A, B" in result.stdout
    assert "All 4 are in sq.associations." in result.stdout
    assert "D -> B" in cli.ok("rules", "shop.db").stdout
    assert "apriori" in cli.ok("runs", "shop.db").stdout
    with duckdb.connect("shop.db", read_only=True) as plain:
        assert plain.sql("SELECT count(*), max(support) FROM sq.itemsets").fetchall()[0] == (
            13,
            7 / 9,
        )
    cli.ok("drop", "shop.db", "nine-baskets-1")
    with duckdb.connect("shop.db", read_only=True) as plain:
        assert plain.sql("FROM sq.itemsets").fetchall() == []
        assert plain.sql("FROM sq.associations").fetchall() == []


def test_json_holds_everything_and_stays_valid(cli):
    document = cli.json(*NINE, "--min-count", 2, "--min-confidence", 0.7, "--trace")
    assert len(document["itemsets"]) == 13
    assert [rule["conviction"] for rule in document["rules"]] == ["Infinity"] * 4
    assert len(document["trace"]) == 4


@pytest.mark.slow
def test_chosen_thresholds_and_empty_results_are_explained(cli):
    assert "Chose --min-count 2 and --min-confidence" in cli.ok(*NINE, "--min-lift", 1).stderr
    assert "No rule is significant at 0.05" in cli.ok(*NINE).stdout
    assert "B, reaches support 0.778" in cli.ok(*NINE, "--min-support", 0.9).stdout
    assert "--min-count" in cli.refused(*NINE, "--min-support", 10)


@pytest.mark.slow
def test_recommend_keeps_codes_and_no_copy(cli):
    Path("old.csv").write_text("007,A1\n007,A1\n7,\x1b[31m\n7,\x1b[31m\n")
    Path("new.csv").write_text("order,sku\n1,007\n")
    assert (
        "\x1b"
        not in cli.ok("associate", "shop.db", "old.csv", "--baskets", "--min-count", 2).stdout
    )
    command = (
        "recommend",
        "shop.db",
        "new.csv",
        "--transaction",
        "order",
        "--item",
        "sku",
        "--top",
        1,
    )
    [offer] = cli.json(*command)["recommendations"]
    assert (offer["basket"], offer["item"], offer["antecedent"]) == (1, "A1", ["007"])
    assert "1 recommendation to out.csv" in cli.ok(*command, "--output", "out.csv").stdout
    assert "A1" in Path("out.csv").read_text()
    assert "--transaction and --item" in cli.refused(*command[:3])
    cli.ok(*command, "--into", "offers")
    with duckdb.connect("shop.db", read_only=True) as plain:
        assert plain.sql("SHOW TABLES").fetchall() == [("offers",), ("old",)]


def test_differences(cli):
    Path("b.csv").write_text("cow,bread\n" * 40 + "soy\n" * 10 + "beer\n" * 20)
    Path("kinds.csv").write_text("child,parent\ncow,milk\nsoy,milk\n")
    options = ("--baskets", "--taxonomy", "kinds.csv", "--differences")
    result = cli.ok("associate", "shop.db", "b.csv", *options)
    assert "milk -> bread, but not for soy" in result.stdout


def test_sequences_and_anomalies(cli):
    lines = [f"{who},2025-01-0{day},{what}" for who in range(20) for day, what in ("1a", "3b")]
    Path("log.csv").write_text("\n".join(["who,day,what", *lines]))
    columns = ("--entity", "who", "--time", "day", "--item", "what")
    result = cli.ok("sequences", "shop.db", "log.csv", *columns, "--max-gap", 2, "--trace")
    assert "a -> later b" in result.stdout
    assert "4 candidates, 0 pruned, 1 frequent" in result.stdout
    assert "No rule" in cli.ok("sequences", "shop.db", "log", *columns, "--max-gap", "1 day").stdout
    result = cli.ok(
        "anomalies", "shop.db", "log", "--time", "day", "--since", "2025-01-02", "--trace"
    )
    assert "Search 1" in result.stdout
    assert [rule["text"] for rule in cli.json("rules", "shop.db")["rules"]] == ["what = b"]
