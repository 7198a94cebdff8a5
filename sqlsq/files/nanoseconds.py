"""Zoned times and times of day in nanoseconds, which rules can test only in microseconds."""

from collections.abc import Iterable

from sqlsq.core.errors import listing
from sqlsq.db.catalog import Column
from sqlsq.db.session import Session
from sqlsq.db.statements import identifier

# A plain cast would round the last moment of a day into the next.
_CUT = {
    "TIMESTAMPTZ_NS": "make_timestamptz(epoch_ns({0}) // 1000)",
    "TIME_NS": "CAST(CAST({0} AS VARCHAR) AS TIME)",
}


def in_microseconds(
    session: Session, rows: str, columns: Iterable[Column]
) -> tuple[dict[str, str], list[str]]:
    """SQL for each such column of the `rows`, by its name, and a note if any loses digits."""
    fine = [column for column in columns if column.type in _CUT]
    if not fine:
        return {}, []
    cells = {column.name: _CUT[column.type].format(identifier(column.name)) for column in fine}
    tests = (f"bool_or({identifier(c.name)} <> CAST({cells[c.name]} AS {c.type}))" for c in fine)
    [are_cut] = session.rows(f"SELECT {', '.join(tests)} FROM {rows}", "look for nanoseconds")
    return cells, cut_notes([name for name, is_cut in zip(cells, are_cut, strict=True) if is_cut])


def cut_notes(names: list[str]) -> list[str]:
    return [f"Read to the microsecond, without finer digits: {listing(names)}."] if names else []
