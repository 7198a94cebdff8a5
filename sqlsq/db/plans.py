"""Plans of statements that run many times with other numbers, and cost more to plan than to run."""

import re
from contextlib import suppress

import duckdb

from sqlsq.db.tuning import Tuning

# Any text in quotes, so that a user's value is never taken for a part of the statement.
_QUOTED = re.compile(r"'[^']*(?:''[^']*)*'(::(?:BIGINT|DOUBLE|STRUCT\([\w, ]*\))(?:\[\])*)?")
_MOST_PLANS = 32
# Text is far quicker to pass than a typed value, but is read again for each vector of rows.
_LONGEST_TEXT = 600


def without_numbers(sql: str) -> tuple[str, list[str]]:
    """The statement with a parameter for each quoted number or list of them, and those.

    >>> without_numbers("SELECT '[1, 2]'::BIGINT[] WHERE a = 'x'")
    ("SELECT $1::VARCHAR::BIGINT[] WHERE a = 'x'", ["'[1, 2]'"])
    """
    numbers: list[str] = []

    def parameter(quoted: re.Match[str]) -> str:
        whole, cast = quoted[0], quoted[1]
        if not cast:
            return whole
        is_short = len(whole) <= _LONGEST_TEXT
        numbers.append(whole.removesuffix(cast) if is_short else whole)
        return f"${len(numbers)}{'::VARCHAR' if is_short else ''}{cast}"

    return _QUOTED.sub(parameter, sql), numbers


class Plans:
    """DuckDB keeps a plan only if it was made without the optimiser, so these statements must be
    written in their best order. It needs the optimiser on again to run a window quickly.
    """

    def __init__(self, connection: duckdb.DuckDBPyConnection, tuning: Tuning) -> None:
        self._connection, self._tuning = connection, tuning
        self._names: dict[str, str] = {}

    def call_for(self, sql: str) -> str:
        """A statement with the same result, which runs a plan."""
        shape, numbers = without_numbers(sql)
        if shape not in self._names:
            self._prepare(shape)
        return f"EXECUTE {self._names[shape]}" + (f"({', '.join(numbers)})" if numbers else "")

    def _prepare(self, shape: str) -> None:
        if len(self._names) == _MOST_PLANS:
            self.forget()
        name = f"sqlsq_plan_{len(self._names)}"
        with self._tuning.changed("enable_optimizer", to=False, usual=True):
            self._connection.execute(f"PREPARE {name} AS {shape}")
        self._names[shape] = name

    def forget(self) -> None:
        """Once a table is created or dropped, an old plan would be made anew at every run."""
        while self._names:
            # In a failed transaction nothing can run, and a plan that stays does no harm.
            with suppress(duckdb.Error):
                self._connection.execute(f"DEALLOCATE {self._names.popitem()[1]}")
