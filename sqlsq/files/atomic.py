"""Writes a file whole or not at all, and never over the database or what the rows come from."""

import os
import shutil
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from sqlsq.core.errors import SqlsqError
from sqlsq.db.catalog import find_table
from sqlsq.db.destinations import learned_from, read_now
from sqlsq.db.lineage import files_in, lineages_of_runs
from sqlsq.db.session import Session
from sqlsq.db.statements import statement


@contextmanager
def atomic_output(
    session: Session, path: str | os.PathLike[str], *, replace: bool, protect: Iterable[Path] = ()
) -> Iterator[Path]:
    """Yields the path of a draft, which takes the place of `path` if the block ends well."""
    path = Path(path).expanduser()
    # Through a symbolic link, so that the link stays one.
    target = Path(os.path.realpath(path))
    _check_destination(session, path, target, replace, protect)
    draft = target.with_name(f".{target.name[:50]}.{uuid.uuid4().hex[:8]}.draft")
    try:
        draft.touch(exist_ok=False)
        if target.exists():
            shutil.copymode(target, draft)
        yield draft
        with draft.open("rb+") as written:
            os.fsync(written.fileno())
        if not replace and target.exists():
            raise _exists(path)
        os.replace(draft, target)
    except OSError as error:
        raise SqlsqError(f"Could not write {path}: {error.strerror or error}.") from error
    except SqlsqError as error:
        raise SqlsqError(str(error).replace(str(draft), str(path))) from error
    finally:
        if os.path.exists(draft):
            draft.unlink()


def is_database(session: Session, path: Path) -> bool:
    """Whether this is an attached database or its write-ahead log, under any name."""
    files = [file for (file,) in session.rows(statement("files/databases"), "list the databases")]
    files += [os.path.realpath(file) for file in files]
    return any(_same(path, file + suffix) for file in files for suffix in ("", ".wal"))


def _check_destination(
    session: Session, path: Path, target: Path, replace: bool, protect: Iterable[Path]
) -> None:
    if is_database(session, path):
        raise SqlsqError(f"Cannot write to {path}: it is the database. Choose another name.")
    if any(_same(path, source) for source in protect):
        raise read_now(path)
    if not os.path.isdir(target.parent):
        raise SqlsqError(f"Cannot write to {path}: there is no folder {path.parent}.")
    if not os.path.exists(path):
        return
    if not path.is_file():
        raise SqlsqError(f"Cannot write to {path}: it is a folder or a device, not a file.")
    if run := _run_reading(session, path):
        raise learned_from(path, run)
    if view := _view_reading(session, path):
        raise SqlsqError(f"Cannot write to {path}: the view {view} reads it. Choose another name.")
    if not replace:
        raise _exists(path)
    if not os.access(path, os.W_OK):
        raise SqlsqError(f"Cannot write to {path}: it is read-only.")


def _exists(path: Path) -> SqlsqError:
    return SqlsqError(f"The file {path} exists. Add --replace to overwrite it.")


def _same(one: Path, other: str | Path) -> bool:
    if os.path.exists(one) and os.path.exists(other):
        return os.path.samefile(one, other)
    return os.path.realpath(one) == os.path.realpath(other)


def _run_reading(session: Session, path: Path) -> str | None:
    """A run whose source reads the file, or was loaded from it."""
    if not session.has_store:
        return None
    loaded = session.rows("SELECT source, file FROM sq.loaded_files", "list the loaded files")
    copies = [find_table(session, table) for table, file in loaded if _same(path, file)]
    for run, read in lineages_of_runs(session):
        if any(copy and read.has(*copy.path[1:]) for copy in copies):
            return run
        if any(_names(sql, path) for sql in read.statements):
            return run
    return None


def _view_reading(session: Session, path: Path) -> str | None:
    """A view that names the file, be it one of --link or the user's own."""
    views = session.rows(statement("catalog/views"), "read the views")
    return next((view for view, definition in views if _names(definition, path)), None)


def _names(sql: str, path: Path) -> bool:
    return any(_same(path, file) for file in files_in(sql))
