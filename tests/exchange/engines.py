"""Copies a table to SQLite and PostgreSQL, and runs a run's exported SQL in each."""

import re
import sqlite3
from contextlib import closing
from datetime import date, time
from decimal import Decimal
from uuid import UUID

import pytest

from sqlsq.db.statements import identifier
from tests.support import execute

POSTGRES_TYPES = {"DOUBLE": "DOUBLE PRECISION", "FLOAT": "REAL", "ENUM": "TEXT", "VARCHAR": "TEXT"}
SQLITE_TYPES = {"VARCHAR": "TEXT", "ENUM": "TEXT", "UUID": "TEXT", "TIMESTAMP": "TEXT"}


def sqlite_cell(value):
    """As Python's sqlite3 and pandas store it."""
    if isinstance(value, Decimal):
        return float(value)
    return str(value) if isinstance(value, date | time | UUID) else value


def definition(db, table, types):
    """The statement that creates the table, with `types` for those that the engine lacks."""
    described = execute(db, f"DESCRIBE {identifier(table)}")
    columns = [
        f"{identifier(name)} {types.get(re.match('[A-Z]+', kind)[0], kind)}"
        for name, kind, *_ in described
    ]
    return f"CREATE TABLE {identifier(table)} ({', '.join(columns)})"


class Engines:
    """The table's first column must number its rows."""

    def __init__(self, db, table, postgres):
        self.db, self.table, self.postgres = db, table, postgres
        rows, name = execute(db, f"FROM {identifier(table)}"), identifier(table)
        self.width = len(rows[0])
        self.sqlite = sqlite3.connect(":memory:")
        self.sqlite.execute(definition(db, table, SQLITE_TYPES))
        insert = f"INSERT INTO {name} VALUES ({', '.join('?' * self.width)})"
        self.sqlite.executemany(insert, [[*map(sqlite_cell, row)] for row in rows])
        postgres.execute(f"DROP TABLE IF EXISTS {name}; {definition(db, table, POSTGRES_TYPES)}")
        with closing(postgres.cursor()) as cursor, cursor.copy(f"COPY {name} FROM STDIN") as copy:
            for row in rows:
                copy.write_row(row)

    def added(self, run, dialect, with_=()):
        engines = {
            "duckdb": self.db.session.connection,
            "sqlite": self.sqlite,
            "postgres": self.postgres,
        }
        rows = engines[dialect].execute(run.to_sql(dialect, self.table, with_=with_)).fetchall()
        assert {len(row) for row in rows} == {self.width + 1 + len(with_)}
        return [row[self.width :] for row in sorted(rows, key=lambda row: row[0])]

    def predictions(self, run, dialect):
        return [prediction for (prediction,) in self.added(run, dialect)]

    def agree_on_more(self, run):
        with_, expected = more_by_classify(run, self.table)
        for dialect in ("duckdb", "sqlite", "postgres"):
            assert [row[1:] for row in self.added(run, dialect, with_)] == expected, dialect

    def agreed(self, run):
        """What `classify` predicts, once every engine has been seen to predict the same."""
        expected = classified(run, self.table)
        assert self.predictions(run, "duckdb") == expected
        assert self.predictions(run, "sqlite") == [*map(sqlite_cell, expected)]
        as_text = [str(value) if isinstance(value, UUID) else value for value in expected]
        assert self.predictions(run, "postgres") == as_text
        return expected


def classified(run, table):
    at = -3 if run.model.event is None else -4
    return [row[at] for row in sorted(run.classify(table).fetchall(), key=lambda row: row[0])]


def nearly(share):
    return None if share is None else pytest.approx(share, rel=1e-12, abs=1e-300)


def more_by_classify(run, table):
    """The columns that the run can add to an export, and their values by the first column."""
    relation = run.classify(table)
    with_ = [name for name in ("probability", "risk", "rules") if name in relation.columns]
    places = [*map(relation.columns.index, with_)]
    return with_, [
        (*(nearly(row[at]) for at in places[:-1]), ",".join(map(str, row[places[-1]])))
        for row in sorted(relation.fetchall(), key=lambda row: row[0])
    ]
