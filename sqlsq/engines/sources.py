"""Turns a SOURCE into a table: it is one, or a query, a file, a folder or a data frame."""

import os
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

from sqlsq.core.errors import SqlsqError
from sqlsq.core.options import Option, flag_of, given_in
from sqlsq.db.catalog import Table, describe_table, find_table, no_such_source
from sqlsq.db.lineage import files_in
from sqlsq.db.queries import all_rows_of, checked_query, is_query, query_name
from sqlsq.db.scratch import Scratch
from sqlsq.db.session import Session
from sqlsq.engines.folders import Folder
from sqlsq.engines.frames import copy_frame, with_empty_columns_as
from sqlsq.files import ReadOptions, load_file, read_temporary

# A name, a path, a Table or a data frame. Frames have no common type without importing them.
Source = Any

FRAME = "frame"
ENGINE_VARIABLE = "SQLSQ_ENGINE"

SourceArgument = Annotated[
    Source,
    Option("A table, a query, a file, or a folder of Parquet files.", "SOURCE", is_stored=False),
]
Reading = Annotated[ReadOptions | None, Option("How to read a file.", is_stored=False)]
EngineOption = Annotated[
    Any,
    Option(
        "SOURCE is a table or query of this engine: postgresql://… or sc://host:port.",
        "URL",
        envvar=ENGINE_VARIABLE,
        is_stored=False,
    ),
]


def is_frame(source: Source) -> bool:
    return not isinstance(source, str | os.PathLike | Table)


def learning_table(scratch: Scratch, source: Source, reading: ReadOptions | None = None) -> Table:
    """The source of a command that learns: a file is loaded under its stem. Needs `writing()`."""
    found = _table_or_file(scratch, source, reading)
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
    found = _table_or_file(scratch, source, reading)
    if isinstance(found, Path):
        return read_temporary(scratch, found, options=reading or ReadOptions(), types=types or {})
    return with_empty_columns_as(scratch.session, found, types or {}) if is_frame(source) else found


def source_files(session: Session, source: Source) -> list[Path]:
    """The files that the source names."""
    found = None if is_frame(source) else _locate(session, source)
    if isinstance(found, str):
        return [*map(Path, files_in(found))]
    if isinstance(found, Folder):
        return found.files
    return [found] if isinstance(found, Path) else []


def is_file(session: Session, source: Source) -> bool:
    """Whether it is one file, which a command that learns would load."""
    return not is_frame(source) and isinstance(_locate(session, source), Path)


def _locate(session: Session, source: Source) -> Table | Path | Folder | str:
    """Text is a query. A table's name wins over a path, and both over a query or a pattern."""
    if isinstance(source, Table):
        return source
    table = find_table(session, source) if isinstance(source, str) else None
    if table:
        return table
    path = Path(os.path.expanduser(source))
    if not os.path.exists(path) and is_query(source):
        return checked_query(source, "duckdb")
    if source and (folder := Folder.at(path)):
        return folder
    if not source or not os.path.exists(path):
        raise no_such_source(session, os.fspath(source))
    return path


def _table_or_file(scratch: Scratch, source: Source, reading: ReadOptions | None) -> Table | Path:
    found = None if is_frame(source) else _locate(scratch.session, source)
    if isinstance(found, Path):
        return found
    for option in given_in(reading or ReadOptions()):
        flag = flag_of(ReadOptions(), option)
        raise SqlsqError(f"{flag} is for a file, not a table, a query, a folder or a data frame.")
    if found is None:
        return copy_frame(scratch, source, FRAME)
    if isinstance(found, Table):
        return found
    return found.table(scratch) if isinstance(found, Folder) else _copy_result(scratch, found)


def _copy_result(scratch: Scratch, query: str) -> Table:
    """It runs once, so all steps see the same rows even if it samples or adds up doubles."""
    session, copy = scratch.session, scratch.name("query")
    create = f"CREATE TEMP TABLE {copy} AS {all_rows_of(query)}"
    session.run(create, "run the query", lambda: session.connection.execute(create))
    return replace(describe_table(session, query_name(query), ("temp", "main", copy)), query=query)
