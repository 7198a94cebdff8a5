"""The default engine: the DuckDB database that also holds the runs."""

from collections.abc import Sequence

from sqlglot import exp

from sqlsq.db.catalog import Table
from sqlsq.db.destinations import write_table
from sqlsq.db.session import Row
from sqlsq.db.trees import call, number
from sqlsq.dialects.predicates import DUCKDB
from sqlsq.engines.base import Engine
from sqlsq.store.runs import DUCKDB_VERSION


class LocalEngine(Engine):
    dialect, reads_columns_apart = DUCKDB, True

    @property
    def version(self) -> str:
        return DUCKDB_VERSION

    def fetch(self, query: str, purpose: str) -> list[Row]:
        return self.session.rows(query, purpose)

    def local_query(self, query: str, purpose: str) -> str:
        return query

    def write_table(self, name: str, query: str, source: Table, replace: bool) -> int:
        written = write_table(self.session, name, query, replace=replace, sources=[source])
        return self.count(written)

    def row_hash(self, cells: Sequence[exp.Expr]) -> exp.Expr:
        # Hashed twice, because the last column enters the first hash by a plain XOR.
        mixed = call("hash", call("hash", *cells))
        halved = exp.BitwiseRightShift(this=mixed, expression=number(1))
        return exp.cast(halved, "BIGINT", copy=False)
