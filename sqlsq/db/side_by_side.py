"""Runs jobs at the same time, each in a database of its own with copies of some tables.

A search on a sample keeps only one or two threads busy. Further connections to the same database
would not see its temporary tables, nor what its transaction has loaded.
"""

import tempfile
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path
from queue import SimpleQueue
from typing import TypeVar

from sqlsq.db.catalog import Table
from sqlsq.db.scratch import Scratch
from sqlsq.db.session import Session
from sqlsq.db.statements import literal
from sqlsq.db.worker import await_done

T = TypeVar("T")
Job = Callable[[Session, list[Table]], T]

# Parquet changes some other types, so those travel as text.
_KEPT_BY_PARQUET = {"BOOLEAN", "SMALLINT", "INTEGER", "BIGINT", "FLOAT", "DOUBLE", "VARCHAR"}


def side_by_side(
    session: Session, tables: Sequence[Table], jobs: Sequence[Job[T]], at_once: int
) -> Iterator[T]:
    """The jobs' results, in order. Close it to stop those that have not ended."""
    is_stopped, idle = threading.Event(), SimpleQueue[tuple[Session, list[Table]]]()

    def run(job: Job[T]) -> T:
        place = idle.get()
        try:
            return job(*place)
        finally:
            idle.put(place)

    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="sqlsq-")))
        copies = [_Copy(session, table, folder / f"t{at}") for at, table in enumerate(tables)]
        for _ in range(at_once):
            own = Session(threads=session.threads() // at_once)
            own.is_stopped = is_stopped
            stack.enter_context(closing(own))
            idle.put((own, [copy.loaded_into(own) for copy in copies]))
        threads = ThreadPoolExecutor(at_once, thread_name_prefix="sqlsq")
        stack.callback(threads.shutdown, cancel_futures=True)
        stack.callback(is_stopped.set)
        for future in [threads.submit(run, job) for job in jobs]:
            await_done(future)
            yield future.result()


class _Copy:
    """A table's rows in a file, and its definition: only that tells a column's collation."""

    def __init__(self, session: Session, table: Table, file: Path) -> None:
        self._table, self._file, purpose = table, literal(str(file)), f"copy {table.name}"
        with Scratch(session) as scratch:
            self._name = scratch.create("copy", f"FROM {table.sql} LIMIT 0", purpose).name
            self._definition = session.value(
                f"SELECT sql FROM duckdb_tables() WHERE table_name = '{self._name}'", purpose
            )
        cells = ", ".join(
            f"#{at}{'' if each.type in _KEPT_BY_PARQUET else '::VARCHAR'} AS c{at}"
            for at, each in enumerate(table.columns, start=1)
        )
        rows = f"SELECT {cells} FROM {table.sql}"
        session.execute(f"COPY ({rows}) TO {self._file} (FORMAT parquet)", purpose)

    def loaded_into(self, session: Session) -> Table:
        rows = f"read_parquet({self._file}, hive_partitioning = false)"
        fill = f"{self._definition} INSERT INTO {self._name} FROM {rows}"
        session.execute(fill, f"copy {self._table.name}")
        return replace(self._table, path=("temp", "main", self._name))
