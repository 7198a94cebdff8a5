"""A statement that runs from a kept plan gives what it gives when it is sent whole."""

from hypothesis import given
from hypothesis.strategies import floats, integers, lists, sampled_from

import sqlsq
from sqlsq.db.statements import constant, listed, literal
from sqlsq.model.attributes import spell

TRICKY = ["'", "''", "'1'::BIGINT", "'[2]'::DOUBLE[]", "::BIGINT", "$1", "(", "x"]


@given(
    lists(sampled_from(TRICKY), max_size=4).map("".join),
    floats(allow_nan=False),
    lists(integers(-(2**62), 2**62), max_size=3),
)
def test_numbers_arrive_exactly_and_a_text_stays_a_text(text, number, numbers):
    query = f"SELECT {literal(text)}, {constant(number)}, {listed(numbers)}, {literal(text)}"
    with sqlsq.connect(threads=1) as db:
        assert db.session.repeated(query, "test") == [(text, number, numbers, text)]


def test_one_plan_serves_all_numbers_and_sees_new_rows(db):
    session = db.session
    session.execute("CREATE TEMP TABLE t AS FROM range(5) r(i)", "test")

    def above(least):
        return session.repeated(f"SELECT count(*) FROM t WHERE i > {constant(least)}", "test")

    assert [above(1), above(3)] == [[(3,)], [(1,)]]
    session.execute("INSERT INTO t VALUES (9)", "test")
    assert above(7) == [(1,)]
    assert session.value("SELECT count(*) FROM duckdb_prepared_statements()", "test") == 1


def test_moments_come_from_a_plan_as_exactly_as_from_a_statement(db):
    query = "SELECT TIMESTAMP_NS '2024-01-01 00:00:00.000000001', DATE 'infinity'"
    [(moment, day)] = db.session.repeated(query, "test")
    assert (spell(moment), spell(day)) == ("2024-01-01 00:00:00.000000001", "infinity")
