"""Turns a SOURCE into a table: it is one, or a file, or a pandas, Polars or Arrow table."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

from sqlsq.core.errors import SqlsqError
from sqlsq.core.options import Option
from sqlsq.db.catalog import Table, describe_table, find_table, no_such_source
from sqlsq.db.scratch import Scratch
from sqlsq.db.session import Session
from sqlsq.engines.frames import readable, with_empty_columns_as
from sqlsq.files import ReadOptions, load_file, read_temporary

# A name, a path, a Table or a data frame. Frames have no common type without importing them.
Source = Any

FRAME = "frame"

SourceArgument = Annotated[
    Source, Option("A table or view in DB, or a file.", "SOURCE", is_stored=False)
]
Reading = Annotated[ReadOptions | None, Option("How to read a file.", is_stored=False)]
EngineOption = Annotated[
    Any,
    Option(
        "SOURCE is a table of this engine: postgresql://… or sc://host:port.",
        "URL",
        envvar="SQLSQ_ENGINE",
        is_stored=False,
    ),
]


def is_frame(source: Source) -> bool:
    return not isinstance(source, str | os.PathLike | Table)


def learning_table(scratch: Scratch, source: Source, reading: ReadOptions | None = None) -> Table:
    """The source of a command that learns: a file is loaded under its stem. Needs `writing()`."""
    found = _copy_frame(scratch, source) if is_frame(source) else _locate(scratch.session, source)
    if isinstance(found, Path):
        options = reading or ReadOptions()
        return load_file(scratch.session, found, options=options, as_source=True).table
    return found


def reading_table(
    scratch: Scratch,
    source: Source,
    reading: ReadOptions | None = None,
    types: Mapping[str, str] | None = None,
) -> Table:
    """The source of a command that only reads: a file is read with `types`, and not kept."""
    if is_frame(source):
        return with_empty_columns_as(scratch.session, _copy_frame(scratch, source), types or {})
    found = _locate(scratch.session, source)
    if isinstance(found, Path):
        return read_temporary(scratch, found, options=reading or ReadOptions(), types=types or {})
    return found


def source_files(session: Session, source: Source) -> list[Path]:
    """The file that the source names, if it names one."""
    found = None if is_frame(source) else _locate(session, source)
    return [found] if isinstance(found, Path) else []


def _locate(session: Session, source: Source) -> Table | Path:
    if isinstance(source, Table):
        return source
    table = find_table(session, source) if isinstance(source, str) else None
    if table:
        return table
    path = Path(source).expanduser()
    if not os.path.exists(path):
        raise no_such_source(session, os.fspath(source))
    return path


def _copy_frame(scratch: Scratch, frame: Any) -> Table:
    if not hasattr(frame, "__arrow_c_stream__") and not hasattr(frame, "columns"):
        raise SqlsqError(
            "A source is a table's name, a path, or a pandas, Polars or Arrow table,"
            f" not a {type(frame).__name__}."
        )
    copy = scratch.copy(FRAME, readable(frame), "read the data frame")
    return describe_table(scratch.session, FRAME, ("temp", "main", copy.name))
