"""Applies migrations/NNNN_name.sql, each together with its row in the ledger sq.migrations."""

import uuid
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any, Protocol

from sqlsq.core.errors import SqlsqError
from sqlsq.db.statements import resource_folder, statement
from sqlsq.version import __version__


class Migrated(Protocol):
    """What a migration needs of a session."""

    schema_version: int

    def rows(self, sql: str, purpose: str) -> list[tuple[Any, ...]]: ...

    def insert(self, table: str, records: Sequence[Mapping[str, Any]], purpose: str) -> None: ...


@cache
def available() -> dict[int, Path]:
    files = sorted(resource_folder("migrations").glob("*.sql"))
    return {int(file.name.partition("_")[0]): file for file in files}


def latest_version() -> int:
    return max(available())


def stored_version(session: Migrated) -> int:
    """The last applied migration, or 0. A store from a newer release is refused."""
    purpose = "read the schema version"
    if session.rows(statement("store/has_ledger"), purpose) != [(True,)]:
        return 0
    [(version, release)] = session.rows(statement("store/last_migration"), purpose)
    if version > latest_version():
        raise SqlsqError(
            f"This database was written by a newer sqlsq ({release}, schema {version});"
            f" this is {__version__}, schema {latest_version()}. Upgrade sqlsq to open it."
        )
    return int(version)


def apply_pending(session: Migrated) -> None:
    """Runs inside the caller's transaction."""
    for version, file in available().items():
        if version > session.schema_version:
            purpose = f"apply migration {file.stem}"
            # By this mark, a file's macros tell themselves from those of another file.
            script = file.read_text(encoding="utf-8").replace("@mark", uuid.uuid4().hex)
            session.rows(script, purpose)
            entry = {"version": version, "name": file.stem, "release": __version__}
            session.insert("sq.migrations", [entry], purpose)
            session.schema_version = version
