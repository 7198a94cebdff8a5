import sqlite3

import pytest

import sqlsq
from tests.exchange.engines import SQLITE_TYPES, definition, sqlite_cell
from tests.support import DATA, execute


@pytest.fixture
def rows_in(db):
    """For DuckDB or SQLite, a function that runs a query over the database's tables."""

    def of(dialect, database=db):
        if dialect == "duckdb":
            return lambda query: execute(database, query)
        sqlite = sqlite3.connect(":memory:")
        for (table,) in execute(
            database,
            "SELECT table_name FROM duckdb_tables WHERE schema_name = 'main' AND NOT temporary",
        ):
            rows = execute(database, f"FROM {table}")
            sqlite.execute(definition(database, table, SQLITE_TYPES))
            insert = f"INSERT INTO {table} VALUES ({', '.join('?' * len(rows[0]))})"
            sqlite.executemany(insert, [[*map(sqlite_cell, row)] for row in rows])
        return lambda query: sqlite.execute(query).fetchall()

    return of


@pytest.fixture(scope="module")
def shop():
    """A quarter of the made-up shop."""
    with sqlsq.connect(threads=1) as db:
        execute(db, (DATA / "shop.sql").read_text().replace("4001", "1001"))
        yield db
