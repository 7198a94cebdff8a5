from collections import Counter

import pytest

from sqlsq import SqlsqError
from tests.support import DATA, execute
from tests.tables import predictions

BEFORE = """IF petal_length <= 2.5 THEN setosa
ELSE IF sepal_length > 7 THEN virginica
ELSE IF sepal_length > 6.5 THEN virginica
ELSE IF petal_width > 1.7 THEN virginica
ELSE IF sepal_width <= 2.2 THEN versicolor
ELSE IF petal_width <= 1 THEN versicolor
ELSE versicolor
"""
AFTER = """IF petal_width <= 1 THEN versicolor
ELSE IF petal_length <= 2.5 THEN setosa
ELSE IF sepal_length > 6.4 THEN virginica
ELSE IF petal_width > 1.7 AND sepal_width > 2 THEN virginica
ELSE IF sepal_width <= 2.2 THEN virginica
ELSE IF petal_length > 5 THEN virginica
ELSE versicolor
"""


def test_each_rule_meets_its_former_self(db):
    db.import_rules(BEFORE, DATA / "iris.tab", name="a")
    db.import_rules(AFTER, "iris", name="b", holdout=50)
    found = db.diff("a", "b")
    assert [(rule.change, rule.before, rule.after) for rule in found.rules] == [
        ("reordered", 6, 1),
        ("same", 1, 2),
        ("moved", 3, 3),
        ("changed", 4, 4),
        ("changed", 5, 5),
        ("added", None, 6),
        ("same", 7, 7),
        ("removed", 2, None),
    ]
    assert found.options == {"holdout": (None, 50)}
    assert found.data["training_rows"] == (150, 100)
    assert found.scores["holdout accuracy"] == (None, db.classifier("b").evaluations[1].accuracy)


@pytest.mark.slow
@pytest.mark.parametrize("algorithm", ["sq", "cn2-unordered", "scorecard"])
def test_the_rows_that_change_are_those_of_classify(db, algorithm):
    first = db.import_rules(AFTER, DATA / "iris.tab")
    second = db.induce("iris", algorithm=algorithm, holdout="2/3")
    truth = [species for (species,) in execute(db, "SELECT species FROM iris")]
    rows = zip(predictions(first, "iris"), predictions(second, "iris"), truth, strict=True)
    changed = [row for row in rows if row[0] != row[1]]
    found = db.diff(first.name, second.name, on=DATA / "iris.tab", into="changes").rows
    assert (found.rows, found.changed) == (150, len(changed))
    assert {move[:2]: move.rows for move in found.moves} == Counter(row[:2] for row in changed)
    assert sum(move.right_after for move in found.moves) == sum(b == y for _, b, y in changed)
    assert execute(db, "SELECT before, after, species FROM changes") == changed


def test_numbers_change_by_an_amount(db):
    first = db.induce(DATA / "iris.tab", target="petal_length", size=2)
    second = db.induce("iris", target="petal_length", size=4)
    pairs = zip(predictions(first, "iris"), predictions(second, "iris"), strict=True)
    gaps = [abs(a - b) for a, b in pairs if a != b]
    found = db.diff(first.name, second.name, on="iris").rows
    assert (found.changed, found.mean_change) == (
        len(gaps),
        pytest.approx(sum(gaps) / len(gaps), 1e-5),
    )
    with pytest.raises(SqlsqError, match="a number and the other a class"):
        db.diff(first.name, db.induce("iris").name, on="iris")


def test_the_command_prints_and_mined_runs_differ_too(cli):
    for name, count in (("few", 3), ("many", 2)):
        cli.ok("associate", "db.duckdb", DATA / "flu.csv", "--min-count", count, "--name", name)
    few, many = (
        {str([rule["antecedent"], rule["consequent"]]) for rule in run["rules"]}
        for run in (cli.json("rules", "db.duckdb", name) for name in ("few", "many"))
    )
    found = cli.json("diff", "db.duckdb", "few", "many")
    assert found["options"] == {"min_count": [3, 2]}
    assert found["rule_counts"] == {"added": len(many - few), "removed": len(few - many)}
    assert "--on is for two classifiers" in cli.refused(
        "diff", "db.duckdb", "few", "many", "--on", "flu"
    )
    cli.ok("induce", "db.duckdb", "flu", "--name", "a")
    printed = cli.ok("diff", "db.duckdb", "a", "a", "--on", "flu").stdout
    assert "The options and the data are the same." in printed
    assert "changes in 0 of 7 rows" in printed
