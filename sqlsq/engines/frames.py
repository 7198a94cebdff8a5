"""Copies a data frame into the database, with every value as it is."""

from collections.abc import Mapping
from typing import Any

from sqlsq.core.errors import SqlsqError
from sqlsq.db.catalog import Table, describe_table
from sqlsq.db.scratch import Scratch
from sqlsq.db.session import Session
from sqlsq.db.statements import identifier
from sqlsq.engines.frame_types import readable
from sqlsq.files.nanoseconds import in_microseconds

_PURPOSE = "read the data frame"


def copy_frame(scratch: Scratch, frame: Any, name: str) -> Table:
    if not hasattr(frame, "__arrow_c_stream__") and not hasattr(frame, "columns"):
        raise SqlsqError(
            "A source is a table's name, a path, or a pandas, Polars or Arrow table,"
            f" not a {type(frame).__name__}."
        )
    session, notes = scratch.session, list[str]()
    path = ("temp", "main", scratch.copy(name, readable(frame, notes), _PURPOSE).name)
    copy = describe_table(session, name, path)
    cells, cut = in_microseconds(session, copy.sql, copy.columns)
    for note in (*notes, *cut):
        session.events.note(note)
    if not cells:
        return copy
    replaced = ", ".join(f"{cell} AS {identifier(column)}" for column, cell in cells.items())
    converted = scratch.create(name, f"SELECT * REPLACE ({replaced}) FROM {copy.sql}", _PURPOSE)
    return describe_table(session, name, ("temp", "main", converted.name))


def with_empty_columns_as(session: Session, copy: Table, types: Mapping[str, str]) -> Table:
    """Gives a frame's copy these types where a column has no value, and so no type of its own."""
    found = ((copy.find_column(name), kind) for name, kind in types.items())
    others = {identifier(c.name): kind for c, kind in found if c and c.type != kind}
    if not others:
        return copy
    counts = (f"count(nullif({column}::VARCHAR, 'nan'))" for column in others)
    [known] = session.rows(f"SELECT {', '.join(counts)} FROM {copy.sql}", _PURPOSE)
    for (column, kind), cells in zip(others.items(), known, strict=True):
        if not cells:
            session.execute(
                f"ALTER TABLE {copy.sql} ALTER {column} TYPE {kind} USING NULL", _PURPOSE
            )
    return describe_table(session, copy.name, copy.path)
