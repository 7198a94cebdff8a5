"""A statement that runs from a kept plan gives what it gives when it is sent whole."""

import json
import signal
import threading

import duckdb
import pytest
from hypothesis import given
from hypothesis.strategies import floats, integers, lists, sampled_from

import sqlsq
from sqlsq.db.plans import Parameters
from sqlsq.db.statements import literal, resource_folder
from sqlsq.model.attributes import spell

TRICKY = ["'", "''", "'1'::BIGINT", "'[2]'::DOUBLE[]", "::BIGINT", "$1", "$p0", "$q", "(", "x"]


@pytest.mark.slow
@given(
    lists(sampled_from(TRICKY), max_size=4).map("".join),
    floats(allow_nan=False),
    lists(integers(-(2**62), 2**62), max_size=3),
)
def test_numbers_arrive_exactly_and_a_text_stays_a_text(text, number, numbers):
    given = Parameters()
    given.number(0)
    query = f"SELECT {literal(text)}, {given.number(number)}, {given.numbers(numbers)}"
    for location in (None, duckdb.connect()):
        with sqlsq.connect(location, threads=1) as db:
            assert db.session.repeated(query, "test", given) == [(text, number, numbers)]


def test_one_plan_serves_all_numbers_and_sees_new_rows(db):
    session = db.session
    session.execute("CREATE TEMP TABLE t AS FROM range(5) r(i)", "test")

    def above(least):
        given = Parameters()
        query = f"SELECT count(*) FROM t WHERE i > {given.number(least)}"
        return session.repeated(query, "test", given)

    assert [above(1), above(3)] == [[(3,)], [(1,)]]
    session.execute("INSERT INTO t VALUES (9)", "test")
    assert above(7) == [(1,)]
    assert session.value("SELECT count(*) FROM duckdb_prepared_statements()", "test") == 1


def test_ctrl_c_stops_light_work_and_gives_the_threads_back():
    endless = "SELECT count(*) FROM range(1000000000000) r(i) WHERE i % 7 = 3"
    with sqlsq.connect(threads=3) as db:
        session = db.session
        with pytest.raises(KeyboardInterrupt), session.transaction(), session.light_work():
            with session.light_work(False):
                assert session.threads() == 3
            assert session.threads() == 1
            threading.Timer(0.2, signal.raise_signal, [signal.SIGINT]).start()
            session.repeated(endless, "test", Parameters())
        assert session.threads() == 3


def test_moments_come_from_a_plan_as_exactly_as_from_a_statement(db):
    query = "SELECT TIMESTAMP_NS '2024-01-01 00:00:00.000000001', DATE 'infinity'"
    [(moment, day)] = db.session.repeated(query, "test", Parameters())
    assert (spell(moment), spell(day)) == ("2024-01-01 00:00:00.000000001", "infinity")


def test_no_window_is_ordered_over_its_whole_partition():
    """DuckDB takes longer at each run of such a plan: a second after a thousand."""
    for path in resource_folder("sql").glob("search/*.sql"):
        assert "UNBOUNDED FOLLOWING" not in path.read_text(), path.name


def test_a_number_that_is_used_twice_does_not_have_its_statement_planned_again(db, tmp_path):
    given, profile = Parameters(), tmp_path / "profile.json"
    half = given.number(0.5)
    query = f"SELECT sum((i + {half}) / (i + 2 * {half})) FROM range(2) r(i)"
    db.session.repeated(query, "test", given)
    db.session.connection.execute(
        f"SET enable_profiling = 'json'; SET profiling_output = {literal(str(profile))}"
    )
    assert db.session.repeated(query, "test", given) == [(1.25,)]
    assert not json.loads(profile.read_text()).get("optimizer", {}).get("join_order")
