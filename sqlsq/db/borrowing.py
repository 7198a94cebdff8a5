"""A connection that the caller opened. Its settings keep their meaning, and ours do not stay."""

import re
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager

from duckdb import DuckDBPyConnection

from sqlsq.core.errors import SqlsqError
from sqlsq.db.opening import set_limits

_USUAL_ORDER = re.compile(r"ASC(ENDING)? NULLS_LAST")


def sorts_as_usual(connection: DuckDBPyConnection) -> bool:
    """Also refuses a setting under which our own arithmetic would be wrong."""
    order, nulls, divides_whole = _settings(
        connection, "default_order", "default_null_order", "integer_division"
    )
    if divides_whole == "true":
        raise SqlsqError(
            "This connection has integer_division on, under which shares would be rounded to 0."
            " Turn it off, or pass the database's path."
        )
    return _USUAL_ORDER.fullmatch(f"{order} {nulls}") is not None


@contextmanager
def limited(connection: DuckDBPyConnection, limits: Mapping[str, object]) -> Iterator[None]:
    """Limits hold for a whole database, so another cursor can undo them even after a failure."""
    with closing(connection.cursor()) as cursor:
        before = dict(zip(limits, _settings(cursor, *limits), strict=True))
        try:
            set_limits(cursor, limits)
            yield
        finally:
            set_limits(cursor, before)
            for name, shown in before.items():
                # A size is shown rounded down, and would shrink each time that it is put back.
                if _settings(cursor, name) != [shown]:
                    set_limits(cursor, {name: shown.replace(" ", "1 ")})


def _settings(connection: DuckDBPyConnection, *names: str) -> list[str]:
    values = ", ".join(f"current_setting('{name}')::VARCHAR" for name in names)
    return list(connection.execute(f"SELECT {values}").fetchall()[0])
