"""Settings of a connection that change for a while."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress

import duckdb


def threads_of(connection: duckdb.DuckDBPyConnection) -> int:
    [(threads,)] = connection.execute("SELECT current_setting('threads')").fetchall()
    return int(threads)


class Tuning:
    def __init__(self, connection: duckdb.DuckDBPyConnection) -> None:
        self._connection = connection
        self._to_restore: dict[str, int | str] = {}
        self._threads: list[int] = []  # the user's, and then those of each `on_threads` within

    @property
    def threads(self) -> int:
        return self._threads[-1] if self._threads else threads_of(self._connection)

    @contextmanager
    def on_threads(self, most: int | None) -> Iterator[None]:
        """On so many of the threads that the user gave us, or else on all."""
        outer = self._threads
        known = outer or [self.threads]
        now, wanted = known[-1], min(known[0], most or known[0])
        self._threads = [*known, wanted]
        try:
            with nullcontext() if wanted == now else self.changed("threads", wanted, usual=now):
                yield
        finally:
            self._threads = outer

    @contextmanager
    def changed(self, setting: str, to: int | str, usual: int | str) -> Iterator[None]:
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
