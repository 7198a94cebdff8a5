"""Temporary tables, which last as long as the work that needs them."""

import uuid
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from functools import partial
from typing import Any, Self

import duckdb

from sqlsq.core.options import LARGEST_WHOLE
from sqlsq.db.session import BoundValues, Session
from sqlsq.db.tuning import Tuning

_SAMPLE = "pandas_analyze_sample"


@dataclass(frozen=True)
class Temporary:
    """A temporary table. In SQL text it stands for its name."""

    name: str
    rows: int

    def __str__(self) -> str:
        return self.name


class Scratch:
    """Makes temporary tables, and drops them at the end of its `with` block."""

    def __init__(self, session: Session) -> None:
        self.session = session
        self.events = session.events
        self._made: dict[str, str] = {}

    def __enter__(self) -> Self:
        self._turn = ExitStack()
        self._turn.enter_context(self.session.turn())
        return self

    def __exit__(self, *exception: object) -> None:
        with self._turn:
            self._drop(list(reversed(self._made)))

    def name(self, label: str, kind: str = "TABLE") -> str:
        """For a statement that creates the table itself."""
        name = unique_name(label)
        self._made[name] = kind
        return name

    def create(
        self, label: str, select: str, purpose: str, values: BoundValues = None
    ) -> Temporary:
        name = self.name(label)
        rows = self.session.value(f"CREATE TEMP TABLE {name} AS {select}", purpose, values)
        return Temporary(name, rows)

    def append(
        self,
        table: Temporary | None,
        label: str,
        select: str,
        purpose: str,
        values: BoundValues = None,
    ) -> Temporary:
        """Adds a batch of rows to the table. The first batch creates it."""
        if table is None:
            return self.create(label, select, purpose, values)
        added = self.session.value(f"INSERT INTO {table} {select}", purpose, values)
        return Temporary(table.name, table.rows + added)

    def copy(self, label: str, frame: Any, purpose: str) -> Temporary:
        """Of a pandas, Polars or Arrow table."""
        view, connection = unique_name("view"), self.session.connection
        # DuckDB would type a column of Python objects from a sample, and round the other cells.
        usual = self.session.value(f"SELECT current_setting('{_SAMPLE}')", purpose)
        with Tuning(connection).changed(_SAMPLE, to=LARGEST_WHOLE, usual=usual):
            register = partial(connection.register, view, frame)
            self.session.run(f"-- register {view}", purpose, register)
            copy = self.create(label, f"FROM {view}", purpose)
        connection.unregister(view)
        return copy

    def enum(self, select: str, purpose: str) -> str:
        name = self.name("names", "TYPE")
        self.session.execute(f"CREATE TEMP TYPE {name} AS ENUM ({select})", purpose)
        return name

    def row(self, select: str, purpose: str, values: BoundValues = None) -> tuple[Any, ...]:
        return self.session.rows(select, purpose, values)[0]

    def keep(self, *tables: Temporary) -> None:
        """Leaves these tables, or else all so far, to a lazy result that still reads them."""
        for name in [table.name for table in tables] or list(self._made):
            del self._made[name]

    def drop(self, *tables: Temporary | None) -> None:
        """Frees large tables before the work ends."""
        self._drop([table.name for table in tables if table])

    def _drop(self, names: list[str]) -> None:
        drops = [f"DROP {self._made.pop(name)} IF EXISTS temp.{name}" for name in names]
        self.session.forget_plans()
        # After a failed statement the rollback removes them instead.
        with suppress(duckdb.Error):
            self.session.connection.execute(";".join(drops))


def unique_name(label: str) -> str:
    """A name that needs no quoting and hides none of the user's."""
    return f"sqlsq_{label}_{uuid.uuid4().hex[:6]}"
