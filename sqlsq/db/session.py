"""The one place that runs SQL in DuckDB: transactions, tracing and interruption."""

import json
import os
import shutil
import tempfile
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import CancelledError
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext, suppress
from pathlib import Path
from typing import Any, TypeVar

import duckdb

from sqlsq.core.errors import SqlsqError
from sqlsq.core.events import Events
from sqlsq.db import borrowing, migrations, opening
from sqlsq.db.failures import failing_to
from sqlsq.db.fetching import fetch_rows
from sqlsq.db.ordering import with_explicit_order
from sqlsq.db.plans import Parameters, Plans, texts_for
from sqlsq.db.script import with_values
from sqlsq.db.statements import statement
from sqlsq.db.tuning import Tuning, threads_of
from sqlsq.db.worker import Worker

T = TypeVar("T")
Row = tuple[Any, ...]
BoundValues = Mapping[str, Any] | None
Location = str | os.PathLike[str] | duckdb.DuckDBPyConnection | None


class Session:
    """A connection to one database.

    Every statement has a `purpose`, a phrase such as "count the rules". It labels the statement
    under --show-sql and completes "Could not …" in an error.
    """

    def __init__(
        self,
        location: Location = None,
        *,
        read_only: bool = False,
        threads: int | None = None,
        memory_limit: str | None = None,
        events: Events | None = None,
    ) -> None:
        self.events = events or Events()
        self.read_only = read_only
        self.path: Path | None = None
        self.schema_version = 0
        self._in_transaction = False
        self._tuning: Tuning | None = None
        self._plans: Plans | None = None
        self._unused_new_file = False
        self._spill_folder: str | None = None
        self._worker = Worker(lambda: self.connection.interrupt())
        self.is_stopped = threading.Event()  # set by another thread, to end its work
        self._turn = threading.RLock()
        self._has_turn = False
        self._sorts_as_usual = True
        limits = {"threads": threads, "memory_limit": memory_limit}
        self._limits = {name: value for name, value in limits.items() if value is not None}
        try:
            self._connect(location)
            self.catalog: str = self.value("SELECT current_database()", "open the database")
            self._upgrade()
        except BaseException:
            self.close()
            raise

    def _connect(self, location: Location) -> None:
        if isinstance(location, duckdb.DuckDBPyConnection):
            self.connection = location
            return
        self._spill_folder = tempfile.mkdtemp(prefix="sqlsq-")
        self.connection = opening.new_connection(self._spill_folder, self._limits)
        # Never on the caller's connection: in their aborted transaction nothing could be put back.
        self._tuning = Tuning(self.connection)
        self._plans = Plans(self.connection, self._tuning)
        if location is None or location == ":memory:":
            return
        self.path = Path(location).expanduser()
        is_new = not self.read_only and not self.path.exists()
        if is_new:
            opening.create_file(self.connection, self.path)
        opening.attach(self.connection, self.path, self.read_only)
        self._unused_new_file = is_new

    def _upgrade(self) -> None:
        """Brings a store of an earlier release up to date, also for a command that only reads."""
        if self.catalog.lower() == "sq":
            raise SqlsqError("A connection whose database is named sq is ambiguous. Pass its path.")
        self.schema_version = migrations.stored_version(self)
        if not 0 < self.schema_version < migrations.latest_version():
            return
        if self.read_only and self.path:
            opening.attach(self.connection, self.path, read_only=False)
        with self.transaction():
            migrations.apply_pending(self)
        if self.read_only and self.path:
            opening.attach(self.connection, self.path, read_only=True)

    def close(self) -> None:
        """Closes what this session opened. A new file that nothing was written to is removed."""
        self._worker.close()
        if self._spill_folder is None:
            return
        if hasattr(self, "connection"):
            if self._unused_new_file and self.path and not self._holds_anything():
                self.connection.execute(f"USE memory; DETACH {opening.CATALOG}")
                self.path.unlink(missing_ok=True)
            self.connection.close()
        shutil.rmtree(self._spill_folder, ignore_errors=True)
        self._spill_folder = None

    def _holds_anything(self) -> bool:
        with suppress(duckdb.Error):
            query = statement("catalog/count_objects")
            return self.connection.execute(query, {"catalog": opening.CATALOG}).fetchall() != [(0,)]
        return True

    @contextmanager
    def turn(self) -> Iterator[None]:
        """Work during which other threads wait. A caller's connection has our limits for so
        long.
        """
        with self._turn, ExitStack() as stack:
            if self._spill_folder is None and not self._has_turn:
                with failing_to("use the connection"):
                    self._sorts_as_usual = borrowing.sorts_as_usual(self.connection)
                if self._limits:
                    stack.enter_context(borrowing.limited(self.connection, self._limits))
                self._has_turn = True
                stack.callback(setattr, self, "_has_turn", False)
            yield

    def run(self, sql: str, purpose: str, call: Callable[[], T]) -> T:
        """Traces `sql`, and makes the `call` that executes it interruptible."""
        with self.turn(), failing_to(purpose):
            if self.is_stopped.is_set():
                raise CancelledError
            self.events.sql(purpose, sql)
            if sql.startswith(("CREATE", "ALTER")):
                self.forget_plans()
            return self._worker.run(call)

    def _ordered(self, sql: str) -> str:
        """Changing the caller's default order instead would change what their views mean."""
        return sql if self._sorts_as_usual else with_explicit_order(sql)

    def relation(self, query: str, purpose: str) -> duckdb.DuckDBPyRelation:
        """A lazy result."""
        return self.run(query, purpose, lambda: self.connection.sql(self._ordered(query)))

    def threads(self) -> int:
        with self.turn():
            return self._tuning.threads if self._tuning else threads_of(self.connection)

    @property
    def may_branch(self) -> bool:
        """Whether work may go to other databases, which neither trace nor share a memory limit."""
        is_watched = self.events.on_sql or self.events.on_step
        return not (self._tuning is None or is_watched or "memory_limit" in self._limits)

    @contextmanager
    def light_work(self, is_light: bool = True) -> Iterator[None]:
        """Brief statements only lose time by passing work between threads, so they stay on this.

        Within light work, `light_work(False)` is for a heavy statement.
        """
        tuning = self._tuning
        threads = tuning.on_threads(1 if is_light else None) if tuning else nullcontext()
        with self.turn(), self._worker.bypassed(is_light), threads:
            yield

    def briefly_planned(self, is_wanted: bool) -> AbstractContextManager[None]:
        """For long expressions on few rows, where some rewrites take longer than the scan."""
        if not (is_wanted and self._tuning):
            return nullcontext()
        rewrites = "'common_subexpressions,in_clause,partial_aggregate_pushdown'"
        return self._tuning.changed("disabled_optimizers", rewrites, usual="''")

    def forget_plans(self) -> None:
        if self._plans:
            self._plans.forget()

    def fetch(self, relation: duckdb.DuckDBPyRelation, purpose: str) -> list[Row]:
        """The rows of a lazy result, whose statement was traced when it was made."""
        with self.turn(), failing_to(purpose):
            return self._worker.run(lambda: fetch_rows(self.connection, relation.sql_query(), None))

    def rows(self, sql: str, purpose: str, parameters: BoundValues = None) -> list[Row]:
        shown = with_values(sql, parameters) if parameters and self.events.on_sql else sql
        return self.run(
            shown, purpose, lambda: fetch_rows(self.connection, self._ordered(sql), parameters)
        )

    def repeated(self, sql: str, purpose: str, parameters: Parameters) -> list[Row]:
        """For a statement that will come again with other parameters."""
        if self.events.on_sql or not (plans := self._plans):
            return self.rows(sql, purpose, texts_for(sql, parameters))

        def from_its_plan() -> list[Row]:
            call, texts = plans.call_for(sql, parameters)
            return fetch_rows(self.connection, sql, texts, call)

        return self.run(sql, purpose, from_its_plan)

    def execute(self, sql: str, purpose: str, parameters: BoundValues = None) -> None:
        self.rows(sql, purpose, parameters)

    def value(self, sql: str, purpose: str, parameters: BoundValues = None) -> Any:
        """The first cell of the result, or None."""
        rows = self.rows(sql, purpose, parameters)
        return rows[0][0] if rows else None

    def records(
        self, sql: str, purpose: str, parameters: BoundValues = None
    ) -> list[dict[str, Any]]:
        with self.turn():
            rows = self.rows(sql, purpose, parameters)
            names = [column[0] for column in self.connection.description]
        return [dict(zip(names, row, strict=True)) for row in rows]

    def insert(self, table: str, records: Sequence[Mapping[str, Any]], purpose: str) -> None:
        """Adds records with equal keys to a table. They travel as one JSON text, for speed."""
        if not records:
            return
        shape = {
            key: "VARCHAR[]"
            if any(isinstance(r[key], list | tuple) for r in records)
            else "VARCHAR"
            for key in records[0]
        }
        sql = statement("store/insert_records", table=table)
        self.execute(
            sql,
            purpose,
            {"records": json.dumps(records, default=str), "shape": json.dumps([shape])},
        )

    @property
    def has_store(self) -> bool:
        """Whether the schema sq exists. It is made by the first command that stores something."""
        # On the caller's own connection, their rollback may have undone it.
        if not self.schema_version or self._spill_folder is None:
            self.schema_version = migrations.stored_version(self)
        return self.schema_version > 0

    @contextmanager
    def writing(self) -> Iterator[None]:
        """A transaction in which the schema sq exists."""
        if self.read_only:
            raise SqlsqError("The database is open read-only.")
        with self.transaction():
            if not self.has_store:
                migrations.apply_pending(self)
            yield

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """All or nothing. Inside another transaction, the caller's own included, it joins that."""
        with self.turn():
            is_joined = self._in_transaction or self._caller_has_begun()
            with nullcontext() if is_joined else self._own_transaction():
                yield

    @contextmanager
    def _own_transaction(self) -> Iterator[None]:
        version = self.schema_version
        self._in_transaction = True
        try:
            self.execute("BEGIN", "begin a transaction")
            yield
            self.execute("COMMIT", "write to the database")
        except BaseException:
            self.schema_version = version
            # A failed commit has already rolled back.
            with suppress(duckdb.Error):
                self.connection.rollback()
                if self._tuning:
                    self._tuning.restore()
            raise
        finally:
            self._in_transaction = False

    def _caller_has_begun(self) -> bool:
        # A nested BEGIN would abort the caller's transaction, so look before trying.
        # Outside a transaction, each statement gets an id of its own.
        first = self.connection.execute("SELECT txid_current()").fetchall()
        return first == self.connection.execute("SELECT txid_current()").fetchall()
