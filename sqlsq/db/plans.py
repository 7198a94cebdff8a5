"""Statements that run many times with other numbers, and cost more to plan than to run."""

from collections.abc import Iterable
from contextlib import suppress

import duckdb

from sqlsq.db.script import parameters_in, with_numbered_uses
from sqlsq.db.tuning import Tuning

_MOST_PLANS = 32
# Text is far quicker to pass than a typed value, but is read again for each vector of rows.
_LONGEST_TEXT = 600


class Parameters(dict[str, tuple[str, str]]):
    """The numbers of a statement, each as its text and the cast that passes it.

    Sets that meet in one statement need different prefixes.

    >>> parameters = Parameters("least")
    >>> parameters.number(3), parameters
    ('$least0::VARCHAR::BIGINT', {'least0': ('3', '')})
    """

    def __init__(self, prefix: str = "p") -> None:
        self._prefix = prefix

    def beside(self, *others: "Parameters") -> "Parameters":
        """A new set with these and the others."""
        every = Parameters(self._prefix)
        for each in (self, *others):
            every.update(each)
        return every

    def number(self, value: float) -> str:
        """SQL for it. A float reads back exactly."""
        return self._added(str(value), "BIGINT" if isinstance(value, int) else "DOUBLE")

    def numbers(
        self, values: Iterable[object], type_: str = "BIGINT", is_long: bool = False
    ) -> str:
        """SQL for a list of numbers, or of lists or tuples of them.

        Say that one `is_long` if it often is, or its statement takes a plan for either case.
        """
        return f"({self._added(str([*values]).replace(' ', ''), f'{type_}[]', is_long)})"

    def _added(self, text: str, type_: str, is_long: bool = False) -> str:
        name, is_short = f"{self._prefix}{len(self)}", len(text) <= _LONGEST_TEXT and not is_long
        self[name] = text, "" if is_short else f"::{type_}"
        return f"${name}{'::VARCHAR' * is_short}::{type_}"


def texts_for(sql: str, parameters: Parameters) -> dict[str, str]:
    """Those that the statement uses, to run it without a kept plan."""
    return {name: parameters[name][0] for name in parameters_in(sql)} if parameters else {}


class Plans:
    """DuckDB keeps a plan only if it was made without the optimiser, so these statements must be
    written in their best order. It needs the optimiser on again to run a window quickly.
    """

    def __init__(self, connection: duckdb.DuckDBPyConnection, tuning: Tuning) -> None:
        self._connection, self._tuning = connection, tuning
        self._plans: dict[str, tuple[str, list[str]]] = {}

    def call_for(self, sql: str, parameters: Parameters) -> tuple[str, dict[str, str]]:
        """A statement with the same result, which runs a plan, and the texts that it passes."""
        if sql not in self._plans:
            self._prepare(sql)
        plan, names = self._plans[sql]
        arguments = ", ".join("'{}'{}".format(*parameters[name]) for name in names)
        call = f"EXECUTE {plan}({arguments})" if arguments else f"EXECUTE {plan}"
        return call, {name: parameters[name][0] for name in names}

    def _prepare(self, sql: str) -> None:
        if len(self._plans) == _MOST_PLANS:
            self.forget()
        plan = f"sqlsq_plan_{len(self._plans)}"
        with self._tuning.changed("enable_optimizer", to=False, usual=True):
            # With a parameter that is used twice, DuckDB would plan anew at every run.
            self._connection.execute(f"PREPARE {plan} AS {with_numbered_uses(sql)}")
        self._plans[sql] = plan, parameters_in(sql)

    def forget(self) -> None:
        """Once a table is created or dropped, an old plan would be made anew at every run."""
        while self._plans:
            # In a failed transaction nothing can run, and a plan that stays does no harm.
            with suppress(duckdb.Error):
                self._connection.execute(f"DEALLOCATE {self._plans.popitem()[1][0]}")
