"""Values at the ends of their types, and beyond what Python's own dates can hold."""

import duckdb
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sqlsq import SqlsqError
from sqlsq.core.moments import MICROSECOND, moment_at, parse_moment, ticks_of
from sqlsq.model.attributes import spell
from tests.support import execute


@pytest.mark.slow
@pytest.mark.parametrize(
    ("type_", "values"),
    [
        ("TIMESTAMPTZ", ["-infinity", "2024-01-01", "9999-12-31 23:30+00", "infinity"]),
        ("TIMESTAMP", ["0044-03-15 (BC)", "9999-12-31 23:59:59.999999", "infinity"]),
        (
            "DATE",
            ["-infinity", "0001-01-01", "9999-12-31", "12000-01-01", "12000-01-02", "infinity"],
        ),
        ("TIME", ["00:00", "23:59:59.999999", "24:00"]),
        ("TIMESTAMP_NS", [f"2023-11-14 22:13:20.00000000{n}" for n in range(4)] + ["infinity"]),
        ("DOUBLE", ["-inf", "-1e308", "1e308", "inf"]),
        ("DOUBLE", ["-inf", "-1.7976931348623157e308"]),
        ("FLOAT", ["-inf", "-3.4e38", "0.1", "0.7"]),
    ],
)
@pytest.mark.parametrize("nominal", [[], ["x"]])
def test_rules_part_neighbouring_values(db, type_, values, nominal):
    execute(
        db,
        f"""CREATE TABLE t AS SELECT {values}[1 + i]::{type_} AS x, i % 2 = 0 AS y
            FROM range({len(values)}) r(i), range(30)""",
    )
    run = db.induce("t", nominal=nominal, algorithm="sq")
    assert run.evaluations[0].correct == 30 * len(values)
    assert execute(db, f"FROM ({run.to_sql()}) WHERE prediction IS DISTINCT FROM y") == []
    assert db.import_rules(run.to_text(), "t").rules == run.rules


@given(st.integers(-(2**60), 2**62))
def test_any_timestamp_is_spelled_and_read_as_duckdb_does(microseconds):
    [(text,)] = duckdb.execute("SELECT make_timestamp(?)::TEXT", [microseconds]).fetchall()
    assert ticks_of(parse_moment(text, "timestamp")) == microseconds * MICROSECOND
    spelled = spell(moment_at(microseconds * MICROSECOND, "timestamp"))
    assert duckdb.execute("SELECT epoch_us(?::TIMESTAMP)", [spelled]).fetchall() == [
        (microseconds,)
    ]


def test_a_dialect_gets_only_what_it_can_hold(db):
    execute(db, "CREATE TABLE t AS SELECT TIMESTAMP_NS '2024-01-01' AS x, unnest([0, 1]) AS y")
    before = db.import_rules("IF x < 2024-01-02 THEN 1\n", "t")
    assert "59.999999999'" in before.to_sql() and "59.999999'" in before.to_sql("postgres")
    with pytest.raises(SqlsqError, match="cannot hold"):
        db.import_rules("IF x = infinity THEN 1\n", "t").to_sql("mysql")
