"""A table's columns: what they hold, and the roles that an expert gives them."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Any

from sqlsq.columns.declaring import Allowed, read_descriptions, set_columns
from sqlsq.columns.describing import Description, describe
from sqlsq.core.errors import SqlsqError
from sqlsq.db.catalog import Table
from sqlsq.db.session import Session
from sqlsq.engines.base import Engine
from sqlsq.engines.locating import located
from sqlsq.engines.sources import Source, is_file, is_frame
from sqlsq.files.options import ReadOptions


def describe_source(
    session: Session,
    source: Source,
    *,
    roles: Mapping[str, str] | None = None,
    allowed: Mapping[str, Allowed] | None = None,
    from_file: str | os.PathLike[str] | None = None,
    reading: ReadOptions | None = None,
    engine: Any = None,
) -> Description:
    """Each column's role, values and missing count, and the class balance.

    `roles` (nominal, numeric, target, ignore, or auto to unset one) and `allowed` values are
    stored first, for later runs too. They override those of `from_file`.
    """
    stores = bool(roles or allowed or from_file)
    with annotated_table(session, source, reading, stores, engine) as (where, table):
        if from_file:
            listed = read_descriptions(where.scratch, Path(from_file).expanduser())
            set_columns(session, table, *listed)
        if roles or allowed:
            set_columns(session, table, roles or {}, allowed or {})
        description = describe(where, table)
    for note in description.notes:
        session.events.note(note)
    return description


@contextmanager
def annotated_table(
    session: Session, source: Source, reading: ReadOptions | None, stores: bool, engine: Any = None
) -> Iterator[tuple[Engine, Table]]:
    """A table about which something may be stored. A file is loaded under its stem."""
    if stores and is_frame(source):
        raise SqlsqError("A data frame has no name to store this under. Make it a table first.")
    writes = stores or (engine is None and is_file(session, source))
    transaction = session.writing() if writes else nullcontext()
    with transaction, located(session, source, engine, reading) as found:
        yield found
