"""Opens a database file, creating it where asked."""

import os
import time
import uuid
from collections.abc import Mapping
from pathlib import Path

import duckdb

from sqlsq.core.errors import SqlsqError
from sqlsq.db.failures import first_line, is_lock_conflict, opening_failure
from sqlsq.db.statements import literal

# A fixed alias: under its own name, a file called sq.duckdb would make sq.rules ambiguous.
CATALOG = "sqlsq_db"
_OLDEST_READER = "v1.4.0"
_SECONDS_TO_WAIT_FOR_A_LOCK = 1.5


def new_connection(spill_folder: str, limits: Mapping[str, object]) -> duckdb.DuckDBPyConnection:
    """An in-memory connection that never reaches for the network or for Python variables.

    It has the machine's time zone, as the user's own client has, so views mean the same in both.
    """
    connection = duckdb.connect(
        config={
            "autoinstall_known_extensions": False,
            "autoload_known_extensions": False,
            "temp_directory": spill_folder,
        }
    )
    connection.execute(
        "SET python_enable_replacements = false; SET enable_progress_bar = false;"
        " SET Calendar = 'gregorian'"
    )
    if connection.execute("SELECT current_setting('TimeZone')").fetchall() == [("Etc/Unknown",)]:
        connection.execute("SET TimeZone = 'UTC'")
    set_limits(connection, limits)
    return connection


def set_limits(connection: duckdb.DuckDBPyConnection, limits: Mapping[str, object]) -> None:
    for setting, value in limits.items():
        try:
            connection.execute(f"SET {setting} = {literal(str(value))}")
        except duckdb.Error as error:
            option = "--" + setting.replace("_", "-")
            raise SqlsqError(f"{option} {value} is not usable: {first_line(error)}") from error


def create_file(connection: duckdb.DuckDBPyConnection, path: Path) -> None:
    """Makes an empty database under another name first, so that a kill leaves no torn file."""
    if not path.parent.is_dir():
        raise SqlsqError(f"Cannot create {path}: there is no folder {path.parent}.")
    draft = path.with_name(f".{path.name}.{uuid.uuid4().hex[:8]}")
    try:
        connection.execute(
            f"ATTACH {literal(str(draft.absolute()))} AS draft"
            f" (TYPE duckdb, STORAGE_VERSION '{_OLDEST_READER}'); DETACH draft"
        )
        if not path.exists():
            os.rename(draft, path)
    except duckdb.Error as error:
        raise opening_failure(error, str(path)) from error
    finally:
        draft.unlink(missing_ok=True)


def attach(connection: duckdb.DuckDBPyConnection, path: Path, read_only: bool) -> None:
    if not path.is_file():
        raise SqlsqError(f"There is no database file {path}.")
    mode = ", READ_ONLY" if read_only else ""
    deadline = time.monotonic() + _SECONDS_TO_WAIT_FOR_A_LOCK
    while True:
        try:
            connection.execute(
                f"USE memory; DETACH DATABASE IF EXISTS {CATALOG};"
                f" ATTACH {literal(str(path.absolute()))} AS {CATALOG} (TYPE duckdb{mode});"
                f" USE {CATALOG}"
            )
            return
        except duckdb.Error as error:
            if not is_lock_conflict(error) or time.monotonic() > deadline:
                raise opening_failure(error, str(path)) from error
            time.sleep(0.05)
