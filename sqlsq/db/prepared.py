"""Statements that run many times, and cost more to plan than to run."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Self

import duckdb

from sqlsq.db.scratch import unique_name
from sqlsq.db.session import Row, Session


class Prepared:
    """Plans each text once, unoptimised, and forgets the plans at the end of its `with` block.

    DuckDB plans again at every run once a table is created or dropped, so do that before.
    """

    def __init__(self, session: Session) -> None:
        self._session = session
        self._names: dict[str, str] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        # In a failed transaction nothing can run, and a plan that stays does no harm.
        with suppress(duckdb.Error):
            for name in self._names.values():
                self._session.connection.execute(f"DEALLOCATE {name}")

    def rows(self, sql: str, purpose: str, values: Sequence[object] = ()) -> list[Row]:
        """The values are numbers or lists of them, and arrive as text: `$1::VARCHAR::INTEGER[]`."""
        if sql not in self._names:
            self._names[sql] = unique_name("plan")
            prepare = f"PREPARE {self._names[sql]} AS {sql}"
            self._session.rows(prepare, f"prepare to {purpose}", optimise=False)
        texts = ", ".join(f"'{value}'" for value in values)
        execute = f"EXECUTE {self._names[sql]}" + (f"({texts})" if texts else "")
        return self._session.rows(execute, purpose, optimise=False)
