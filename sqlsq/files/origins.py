"""Which file a table was loaded from, and whether either has changed since."""

import hashlib
import os
from pathlib import Path
from typing import NamedTuple

from sqlsq.db.catalog import Table
from sqlsq.db.session import Session
from sqlsq.db.statements import statement
from sqlsq.files import c45
from sqlsq.files.review import summarize


class LoadedFile(NamedTuple):
    """A row of sq.loaded_files, with its columns' names and order."""

    source: str
    file: str
    format: str
    options: str
    linked: bool
    file_hash: str
    table_hash: str
    found: str | None


def origin_of(session: Session, name: str) -> LoadedFile | None:
    found = session.rows(statement("files/origin"), f"look for {name}", {"source": name})
    return LoadedFile(*found[0]) if found else None


def unchanged_origin(session: Session, table: Table) -> Path | None:
    """The file that the table was loaded from, if neither has changed since."""
    origin = origin_of(session, table.name)
    if origin is None or not os.access(origin.file, os.R_OK):
        return None
    path = Path(origin.file)
    hashes = hash_of(path, link=False), summarize(session, table).fingerprint
    return path if hashes == (origin.file_hash, origin.table_hash) else None


def hash_of(path: Path, link: bool) -> str:
    """A link follows its file, so only the path matters to it."""
    if link:
        return f"link to {path.resolve()}"
    hashes = []
    for part in filter(None, (path, c45.companion(path))):
        with part.open("rb") as stream:
            hashes.append(hashlib.file_digest(stream, "sha256").hexdigest())
    return " ".join(sorted(hashes))
