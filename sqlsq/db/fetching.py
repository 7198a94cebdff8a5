"""Fetches rows with their dates and times exact, and the same in every time zone."""

from datetime import date, datetime
from typing import Any

from duckdb import DuckDBPyConnection

from sqlsq.core.moments import Kind, moment_at, parse_moment, ticks_of
from sqlsq.db.statements import identifier

_KINDS: dict[str, Kind] = {
    "DATE": "date",
    "TIME": "time",
    "TIMESTAMP WITH TIME ZONE": "instant",
    **dict.fromkeys(("TIMESTAMP", "TIMESTAMP_S", "TIMESTAMP_MS", "TIMESTAMP_NS"), "timestamp"),
}
# The driver gives these for infinity, and text for a moment that Python cannot hold.
_ENDS = (date.min, date.max, datetime.min, datetime.max)


def fetch_rows(
    connection: DuckDBPyConnection, sql: str, parameters: Any, planned: str | None = None
) -> list[tuple[Any, ...]]:
    """Where the driver may have changed a moment, the query runs again to give it as text.

    `planned` is a quicker statement with the same result.
    """
    rows = connection.execute(planned or sql, None if planned else parameters).fetchall()
    columns = connection.description or []
    kinds = {at: _KINDS[str(c[1])] for at, c in enumerate(columns) if str(c[1]) in _KINDS}
    if not kinds:
        return rows
    cells = (row[at] for row in rows for at in kinds)
    has_nanoseconds = any(str(columns[at][1]) == "TIMESTAMP_NS" for at in kinds)
    if has_nanoseconds or any(isinstance(cell, str) or cell in _ENDS for cell in cells):
        casts = ", ".join(
            f"#{at + 1}{'::VARCHAR' if at in kinds else ''} AS {identifier(column[0])}"
            for at, column in enumerate(columns)
        )
        rows = connection.execute(f"SELECT {casts} FROM ({sql})", parameters).fetchall()
    return [tuple(_exact(cell, kinds.get(at)) for at, cell in enumerate(row)) for row in rows]


def _exact(cell: Any, kind: Kind | None) -> Any:
    if kind is None or cell is None:
        return cell
    if isinstance(cell, str):
        return parse_moment(cell, kind, nanoseconds=True)
    # Within one zone, Python compares and subtracts wall clocks, which jump twice a year.
    return moment_at(ticks_of(cell), kind) if kind == "instant" else cell
