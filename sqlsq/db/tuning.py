"""Settings of our own connection that change for a while, for speed alone."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

import duckdb


class Tuning:
    def __init__(self, connection: duckdb.DuckDBPyConnection) -> None:
        self._connection = connection
        self._to_restore: dict[str, int] = {}

    @contextmanager
    def changed(self, setting: str, to: int, usual: int) -> Iterator[None]:
        self._connection.execute(f"SET {setting} = {to}")
        try:
            yield
        finally:
            self._to_restore[setting] = usual
            self.restore()

    def restore(self) -> None:
        """In a failed transaction nothing can be set, so call it again after the rollback."""
        with suppress(duckdb.Error):
            for setting, usual in list(self._to_restore.items()):
                self._connection.execute(f"SET {setting} = {usual}")
                del self._to_restore[setting]
