"""DuckDB's errors, reworded as one line that names the cause."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

import duckdb

from sqlsq.core.errors import SqlsqError

_DAMAGE = re.compile("Corrupt database|stored checksum|Could not read enough bytes")


def first_line(error: Exception) -> str:
    """The message without its class prefix and the echoed statement."""
    message = re.split(r"\n\s*LINE \d+:", str(error))[0]
    return re.sub(r"^[\w ]+ Error: ", "", " ".join(message.split()))


@contextmanager
def failing_to(purpose: str) -> Iterator[None]:
    try:
        yield
    except duckdb.Error as error:
        raise _statement_failure(error, purpose) from error


def _statement_failure(error: duckdb.Error, purpose: str) -> SqlsqError:
    if isinstance(error, duckdb.OutOfMemoryException):
        return SqlsqError(
            f"Not enough memory to {purpose}. Raise --memory-limit or lower --threads."
        )
    damaged = "the database is truncated or damaged. " if _DAMAGE.search(str(error)) else ""
    return SqlsqError(f"Could not {purpose}: {damaged}{first_line(error)}")


def is_lock_conflict(error: duckdb.Error) -> bool:
    return re.search("Could not set lock|used by another process", str(error)) is not None


def opening_failure(error: duckdb.Error, path: str) -> SqlsqError:
    message = first_line(error)
    if is_lock_conflict(error):
        return SqlsqError(f"{path} is in use by another process. Close it there and try again.")
    if "not a valid DuckDB database" in message:
        return SqlsqError(f"{path} is not a DuckDB database. The database comes first: DB SOURCE.")
    if "Permission denied" in message or "Read-only file system" in message:
        return SqlsqError(f"No permission to open {path}: it is read-only or not yours.")
    if _DAMAGE.search(message):
        return SqlsqError(f"{path} is truncated or damaged: {message}")
    return SqlsqError(f"Could not open {path}: {message}")
