"""Derived attributes on PostgreSQL, Spark and MariaDB, against brute force and against DuckDB."""

import pytest

from tests.derived.awkward import create_awkward_parts, exported_predictions, with_awkward_rules
from tests.derived.histories import (
    create_histories,
    expected_aggregates,
    exported_aggregates,
    with_every_aggregate,
)
from tests.derived.test_parts import ORDERS, conditions
from tests.derived.test_related import AS_OF, LEAVES, assert_alike
from tests.engines.test_mysql import literal
from tests.servers import mysql_server
from tests.support import DATA, execute


class MariaDB:
    dialect = "mysql"

    def __init__(self, rows):
        self.rows = lambda sql: rows(f"SET time_zone = '+05:30'; {sql}")

    def copy(self, duck, table):
        columns = (
            f"`{name}` {'DATETIME(6)' if 'TIMESTAMP' in kind else kind.replace('VARCHAR', 'TEXT')}"
            for name, kind, *_ in duck.execute(f"DESCRIBE {table}").fetchall()
        )
        rows = (f"({', '.join(map(literal, r))})" for r in duck.execute(f"FROM {table}").fetchall())
        self.rows(
            f"CREATE OR REPLACE TABLE {table} ({', '.join(columns)});"
            f" INSERT INTO {table} VALUES {', '.join(rows)}"
        )


@pytest.fixture(scope="module")
def mariadb():
    with mysql_server() as rows:
        yield MariaDB(rows)


@pytest.fixture(params=["postgres", "mariadb", "spark"])
def engine(request):
    return request.getfixturevalue(request.param)


def copy(db, engine, *tables):
    for table in tables:
        engine.copy(db.session.connection, table)


def create_shop(db, engine):
    execute(db, (DATA / "shop.sql").read_text().replace("4001", "301"))
    copy(db, engine, "customers", "orders", "tickets")


def test_exports_agree_on_awkward_texts_times_and_formulas(db, engine):
    create_awkward_parts(db)
    copy(db, engine, "t")
    run, expected = with_awkward_rules(db, "UTC" if engine.dialect == "mysql" else "Europe/Paris")
    assert exported_predictions(run, engine.dialect, engine.rows) == expected


@pytest.mark.parametrize(("is_daily", "is_crowded"), [(True, False), (False, True)])
def test_exported_aggregates_are_those_of_a_subquery(db, engine, is_daily, is_crowded):
    create_histories(db, 1, is_daily, is_crowded)
    copy(db, engine, "t", "events")
    found = exported_aggregates(with_every_aggregate(db), engine.dialect, engine.rows)
    assert_alike(found, expected_aggregates(db, is_daily))


def test_an_exported_forecast_is_that_of_classify(db, engine):
    create_shop(db, engine)
    run = db.induce("customers", **LEAVES, algorithm="scorecard")
    expected = run.classify("customers", as_of=AS_OF).order("customer").select("risk").fetchall()
    export = run.to_sql(engine.dialect, as_of=AS_OF, with_=["risk"])
    found = engine.rows(f"SELECT risk FROM ({export}) AS scored ORDER BY customer")
    assert [float(risk) for (risk,) in found] == pytest.approx([risk for (risk,) in expected])
    assert len(engine.rows(run.to_sql(engine.dialect))) == len(expected)


def test_words_and_hours_are_learned_in_an_engine(db, backend):
    execute(db, ORDERS)
    copy(db, backend, "orders")
    run = db.induce("orders", engine=backend.url)
    assert conditions(run) == {"note CONTAINS 'refund'", "hour(placed) <= 7"}
    assert run.evaluate("orders", engine=backend.url).accuracy == 1


def test_an_engine_aggregates_as_duckdb_does(db, backend):
    create_shop(db, backend)
    here, there = (db.induce("customers", **LEAVES, engine=url) for url in (None, backend.url))
    assert there.to_text().partition("\n")[2] == here.to_text().partition("\n")[2]
    rows = (
        run.classify("customers", engine=url).order("customer").select("as_of, rules").fetchall()
        for run, url in ((here, None), (there, backend.url))
    )
    assert next(rows) == next(rows)
    assert (
        there.monitor("customers", engine=backend.url).periods == here.monitor("customers").periods
    )


def test_a_reader_who_may_make_no_table_learns_from_related_ones(db, postgres):
    create_shop(db, postgres)
    read_only = "options=-cdefault_transaction_read_only%3Don"
    url = f"{postgres.url}{'&' if '?' in postgres.url else '?'}{read_only}"
    here, there = (db.induce("customers", **LEAVES, engine=own) for own in (None, url))
    assert there.to_text().partition("\n")[2] == here.to_text().partition("\n")[2]
    assert there.classify("customers", engine=url).shape[0] == 300
