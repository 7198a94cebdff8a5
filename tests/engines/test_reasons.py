"""Scores, reasons and segments on PostgreSQL, Spark and MariaDB, against DuckDB's."""

import pytest

import sqlsq
from tests.engines.test_mysql import literal
from tests.servers import mysql_server
from tests.service.applicants import KINDS, SCORES, classified, create_applicants, learn, nearly
from tests.support import execute


@pytest.fixture(scope="module")
def bank():
    with sqlsq.connect(threads=1) as db:
        create_applicants(db)
        for kind in ("credit", "factors", "tiers"):
            learn(db, **KINDS[kind], name=kind)
        yield db


def cases(bank):
    """Each run, the columns to ask for, and their values by `classify`."""
    for kind in ("credit", "factors", "tiers"):
        run, with_ = bank.run(kind), [*["score"] * (kind in SCORES), "reasons"]
        rows = classified(run, "fresh", with_=with_)
        yield run, with_, [nearly(row[name] for name in with_) for row in rows]


def test_exports_and_classify_give_the_same_scores_and_reasons(bank, backend):
    backend.copy(bank.session.connection, "fresh")
    for run, with_, expected in cases(bank):
        query = run.to_sql(backend.dialect, "fresh", with_=with_)
        assert backend.rows(f"SELECT {', '.join(with_)} FROM ({query}) t ORDER BY id") == expected
        remote = classified(run, "fresh", with_=with_, engine=backend.url)
        assert [tuple(row[name] for name in with_) for row in remote] == expected


def test_segments_and_the_audit_are_the_same(bank, backend):
    backend.copy(bank.session.connection, "fresh")
    run, engines = bank.run("tiers"), (None, backend.url)
    for by in ("region", "age > 40", None):
        local, remote = (run.evaluate("fresh", by=by, force=True, engine=e) for e in engines)
        assert remote.with_segments() == local.with_segments()
        assert len(local.segments) == {"region": 4, "age > 40": 3, None: 0}[by]


def test_mariadb_gives_the_same_scores_and_reasons(bank):
    described = execute(bank, "DESCRIBE fresh")
    columns = ", ".join(f"{name} {kind.replace('VARCHAR', 'TEXT')}" for name, kind, *_ in described)
    rows = ", ".join(f"({', '.join(map(literal, row))})" for row in execute(bank, "FROM fresh"))
    with mysql_server() as mysql:
        mysql(f"CREATE TABLE fresh ({columns}); INSERT INTO fresh VALUES {rows}")
        for run, with_, expected in cases(bank):
            query = run.to_sql("mysql", "fresh", with_=with_)
            found = mysql(f"SELECT {', '.join(with_)}, id FROM ({query}) t ORDER BY id")
            assert [(*map(float, row[:-2]), row[-2]) for row in found] == expected
