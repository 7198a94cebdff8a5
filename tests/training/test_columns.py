"""Which columns and rows a run learns from."""

from datetime import UTC, date, datetime, time
from decimal import Decimal
from uuid import UUID

import pytest

from sqlsq import SqlsqError
from tests.support import execute
from tests.tables import classes_of, create, predictions, recount, stored_counts, texts

ODD_NAMES = ["order", "width (cm)", "a=b", "2nd", 'say "hi"', "rowid", "prediction", "y", "w", "@x"]
ODD_VALUES = [
    "c:d",
    "c.d",
    "O'Neil",
    "007",
    "7",
    "'); DROP TABLE t; --",
    "[red]",
    "<b>",
    "\\",
    "$x",
]


@pytest.mark.parametrize("name", ODD_NAMES)
def test_any_column_name_works(db, name):
    quoted = '"' + name.replace('"', '""') + '"'
    create(db, f"{quoted} VARCHAR, label VARCHAR", [("a", "p"), ("b", "n"), ("c", "n")] * 10)
    classified = db.induce("t").classify("t")
    added = "sq_prediction" if name == "prediction" else "prediction"
    assert classified.columns == [name, "label", added, "probability", "rules", "risk"]
    assert all(row[1] == row[2] for row in classified.fetchall())


@pytest.mark.parametrize("algorithm", ["sq", "sq-pruned"])
def test_any_value_stays_itself(db, algorithm):
    rows = list(zip(ODD_VALUES, reversed(ODD_VALUES), strict=True)) * 8
    run = db.induce(create(db, "c VARCHAR, y VARCHAR", rows), algorithm=algorithm)
    assert predictions(run, "t") == [label for _, label in rows]


TYPED = [
    ("BOOLEAN", False, True),
    ("DATE", date(2026, 1, 1), date(2026, 1, 2)),
    ("TIME", time(9), time(9, 0, 1)),
    ("TIMESTAMP", datetime(2026, 1, 1, 8), datetime(2026, 1, 1, 8, 0, 0, 1)),
    ("TIMESTAMPTZ", datetime(2026, 1, 1, tzinfo=UTC), datetime(2026, 1, 1, 1, tzinfo=UTC)),
    ("DECIMAL(9, 2)", Decimal("0.10"), Decimal("0.11")),
    ("DECIMAL(38, 0)", Decimal(10**37), Decimal(10**37 + 1)),
    ("FLOAT", 0.10000000149011612, 0.10000000894069672),
    ("BIGINT", 2**62, 2**62 + 1),
    ("HUGEINT", -(10**30), 10**30),
    ("ENUM('z', 'it''s')", "z", "it's"),
    ("UUID", UUID(int=1), UUID(int=2)),
]


@pytest.mark.slow
@pytest.mark.parametrize(("type_", "first", "second"), TYPED)
def test_a_type_serves_as_attribute_and_as_target(db, type_, first, second):
    create(db, f"x {type_}, y {type_}", [(first, second), (second, first)] * 12)
    for algorithm in ("sq-pruned", "sq"):
        run = db.induce("t", algorithm=algorithm, holdout="1/4")
        classified = run.classify("t")
        assert classified.types[2] == classified.types[1]
        assert all(row[1] == row[2] for row in classified.fetchall())
        assert run.evaluations[1].accuracy == 1


def test_columns_that_cannot_help_are_left_out_by_name(db):
    execute(
        db,
        """CREATE TABLE t AS SELECT i AS nr, 'n' || i AS name, 7 * i AS customer_id, [i] AS tags,
           'x'::BLOB AS photo, NULL::INT AS empty, 1 AS same, i * i AS square, i > 9 AS y
           FROM range(30) r(i)""",
    )
    run = db.induce("t", where="nr <> 4", holdout=0.2)
    assert run.record.details["attributes"] == ["square"]
    said = " ".join(run.notes)
    assert all(name in said for name in ("nr, name, customer_id", "tags", "photo", "empty", "same"))
    assert db.induce("t", use="nr").record.details["attributes"] == ["nr", "square"]


def test_the_only_candidate_is_no_identifier(db):
    execute(db, "CREATE TABLE t AS SELECT i AS id, i > 19 AS y FROM range(30) r(i)")
    assert classes_of(db.induce("t")) == ["IF id > 19 THEN true", "ELSE false"]


def test_rows_without_a_class_are_left_out_and_counted(db):
    rows = [(1, 1.0), (0, 2.0)] * 10 + [(1, None), (1, float("nan"))]
    run = db.induce(create(db, "a INT, y DOUBLE", rows))
    assert run.record.training_rows == 20
    assert "Left out 2 rows without a class." in run.notes


def test_300_classes_work(db):
    execute(db, "CREATE TABLE t AS SELECT 'v' || i % 300 AS c, i % 300 AS y FROM range(900) r(i)")
    run = db.induce("t", algorithm="sq", max_rules=30)
    assert stored_counts(run) == recount(db, run, "t") == [(3, 3)] * 30
    assert len(run.classify("t", probabilities=True).columns) == 305


def test_one_class_gives_a_default_rule_and_a_note(db):
    run = db.induce(create(db, "a INT, y VARCHAR", [(1, "p"), (5, "p")]))
    assert texts(run) == ["ALWAYS p"]
    assert "nothing to learn" in run.notes[-1]


def test_small_weights_count_as_their_ratios(db):
    rows = [(1, "p", 0.001), (0, "n", 0.001), (0, "n", 0.002)] * 10
    run = db.induce(create(db, "a INT, y VARCHAR, w DOUBLE", rows), weight="w")
    assert classes_of(run) == ["IF a > 0 THEN p", "ELSE n"]


@pytest.mark.parametrize(
    ("select", "options", "cause"),
    [
        ("i AS a, i % 2 AS income", {"target": "incom"}, "Did you mean 'income'"),
        ("i AS a, i * 1.5 AS y", {"algorithm": "cn2"}, "'y' is not a class.*use scorecard"),
        ("i AS a, 'v' || i AS y", {}, "'y' is not a class"),
        ("i AS a, [i] AS y", {}, "cannot be the target"),
        ("i AS a, NULL::INT AS y", {}, "always missing"),
        ("i AS a, i % 2 AS y", {"where": "a < 0"}, "no rows that pass --where"),
        ("i AS a, i % 2 AS y", {"where": "true; DROP TABLE t"}, "one SQL condition"),
        ("i AS a, i % 2 AS y", {"where": "b > 1"}, '"b" not found'),
        ("i AS a, i % 2 AS y", {"holdout": "1.5"}, "between 0 and 1"),
        ("i AS a, i % 2 AS y", {"holdout": "0.001"}, "no row to test on"),
        ("i AS a, i % 2 AS y", {"holdout_where": "a >= 0"}, "holds out every row"),
        ("i AS a, i % 2 AS y", {"only_class": "7"}, "No training row has the class '7'"),
        ("i AS a, i % 2 AS y", {"algorithm": "sq", "sample": 5}, "sq cannot honour --sample"),
        ("i AS a, i % 2 AS y", {"algorithm": "ripper"}, "no algorithm 'ripper'"),
        ("i AS a, i % 2 AS y", {"max_rules": 0}, "--max-rules is a whole number"),
        ("i - 1 AS w, i % 2 AS y", {"weight": "w"}, "negative, missing"),
        ("nullif(i, 3) AS w, i % 2 AS y", {"weight": "w"}, "negative, missing"),
        ("'NaN'::DOUBLE AS w, i % 2 AS y", {"weight": "w"}, "negative, missing"),
    ],
)
def test_what_cannot_be_learned_is_refused_by_its_cause(db, select, options, cause):
    execute(db, f"CREATE TABLE t AS SELECT {select} FROM range(40) r(i)")
    with pytest.raises(SqlsqError, match=cause):
        db.induce("t", **options)
    assert db.runs() == []
