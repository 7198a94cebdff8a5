"""The default engine: the DuckDB database that also holds the runs."""

from collections.abc import Sequence
from functools import cache, partial

from sqlglot import exp

from sqlsq.db.catalog import Table, stored_rows
from sqlsq.db.destinations import write_table
from sqlsq.db.scratch import Scratch
from sqlsq.db.session import Row
from sqlsq.db.trees import call, number
from sqlsq.dialects.predicates import DUCKDB
from sqlsq.engines.base import Engine
from sqlsq.store.runs import DUCKDB_VERSION


class LocalEngine(Engine):
    dialect, reads_columns_apart = DUCKDB, True

    def __init__(self, scratch: Scratch) -> None:
        super().__init__(scratch)
        self._stored_rows = cache(partial(stored_rows, self.session))

    @property
    def version(self) -> str:
        return DUCKDB_VERSION

    def stored_rows(self, table: Table) -> int | None:
        return self._stored_rows(table.path)

    def fetch(self, query: str, purpose: str) -> list[Row]:
        return self.session.rows(query, purpose)

    def local_query(self, query: str, purpose: str) -> str:
        return query

    def kept(self, query: str, purpose: str) -> tuple[str, ...]:
        return "temp", "main", self.scratch.create("rows", query, purpose).name

    def write_table(self, name: str, query: str, source: Table, replace: bool) -> int:
        written = write_table(self.session, name, query, replace=replace, sources=[source.origin])
        return self.count(written)

    def row_hash(self, cells: Sequence[exp.Expr]) -> exp.Expr:
        # Hashed twice, because the last column enters the first hash by a plain XOR.
        mixed = call("hash", call("hash", *cells))
        halved = exp.BitwiseRightShift(this=mixed, expression=number(1))
        return exp.cast(halved, "BIGINT", copy=False)
