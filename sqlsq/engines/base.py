"""What sqlsq needs from the engine that holds a source table."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from contextlib import AbstractContextManager
from functools import cached_property

from sqlglot import exp, parse_one

from sqlsq.db import trees
from sqlsq.db.catalog import Table
from sqlsq.db.scratch import Scratch
from sqlsq.db.session import Row
from sqlsq.db.spreading import CELLS_OF_LIGHT_WORK
from sqlsq.dialects.base import Dialect
from sqlsq.dialects.predicates import Predicates


class Engine(ABC):
    """A connection, a sqlglot dialect and a type map. `session` is the database of the runs."""

    dialect: Dialect
    reads_columns_apart = False  # whether two scans of half the columns cost no more than one
    holds_votes = True  # whether its queries can join sq.votes
    zone_query = "SELECT current_setting('TimeZone')"

    def __init__(self, scratch: Scratch) -> None:
        self.scratch = scratch  # for copies of its rows, which last as long as the command
        self.session = scratch.session
        self.predicates = Predicates(self.dialect)

    @property
    @abstractmethod
    def version(self) -> str:
        """Its name and release. A run records them, because hashes may change with the release."""

    def stored_rows(self, table: Table) -> int | None:
        """About how many it has, if the database of the runs itself stores them."""
        return None

    def at_work_on(self, table: Table) -> AbstractContextManager[None]:
        """For passes over the table, which are light work if it is small."""
        rows = self.stored_rows(table)
        is_small = rows is not None and rows * len(table.columns) <= CELLS_OF_LIGHT_WORK
        return self.session.light_work(is_small)

    def render(self, query: exp.Expr) -> str:
        return self.dialect.sql(query)

    def rows(self, query: exp.Expr, purpose: str) -> list[Row]:
        """The result of a query that returns counts."""
        return self.fetch(self.render(query), purpose)

    def translated(self, query: str, purpose: str) -> list[Row]:
        """The result of a query that is written for DuckDB."""
        return self.rows(parse_one(query, read="duckdb"), purpose)

    @abstractmethod
    def fetch(self, query: str, purpose: str) -> list[Row]:
        """Runs a query that is in the engine's dialect."""

    @abstractmethod
    def local_query(self, query: str, purpose: str) -> str:
        """A DuckDB query with the same result as a query in the engine's dialect."""

    @abstractmethod
    def write_table(self, name: str, query: str, source: Table, replace: bool) -> int:
        """Stores the result of a query over `source` as a table. Returns its number of rows."""

    @abstractmethod
    def row_hash(self, cells: Sequence[exp.Expr]) -> exp.Expr:
        """A BIGINT, 0 or more, that is equal for equal rows and otherwise looks random."""

    @abstractmethod
    def kept(self, query: str, purpose: str) -> tuple[str, ...]:
        """The path of a table with the result of our own query, which lasts for the command."""

    @cached_property
    def zone(self) -> str:
        """The connection's time zone, or UTC if that has no name which all engines know."""
        [(own,)] = self.fetch(self.zone_query, "read the time zone")
        known = "SELECT count(*) FROM pg_timezone_names() WHERE name = $name"
        is_named = "/" in own and own != "Etc/UTC"
        return (
            own if is_named and self.session.value(known, "find a zone", {"name": own}) else "UTC"
        )

    def sortable(self, text: exp.Expr) -> exp.Expr:
        """Text in a form that sorts bytewise."""
        return text

    def count(self, table: Table) -> int:
        query = trees.select([exp.Count(this=exp.Star())], trees.table(*table.path))
        [(rows,)] = self.rows(query, f"count the rows of {table.name}")
        return int(rows)
