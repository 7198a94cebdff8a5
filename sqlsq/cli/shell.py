"""The options of every command, and through them its database and its output."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import KW_ONLY, dataclass, replace
from functools import cached_property
from typing import Annotated

from sqlsq.api.database import Database, connect
from sqlsq.cli.output import Output
from sqlsq.core.events import Events
from sqlsq.core.options import Option, Options, whole


@dataclass
class Shell(Options):
    db: Annotated[str, Option("A DuckDB file.", "DB")]
    _: KW_ONLY
    json: Annotated[bool, Option("Print one JSON document.")] = False
    threads: Annotated[int | None, Option("Threads for DuckDB.", "N", whole(1))] = None
    memory_limit: Annotated[str | None, Option("Memory for DuckDB, as in 2GB.", "SIZE")] = None

    @cached_property
    def out(self) -> Output:
        return Output(self.json)

    def events(self) -> Events:
        return Events(on_note=self.out.note, on_progress=self.out.progress)

    @contextmanager
    def open(self, *, write: bool = False) -> Iterator[Database]:
        """Read-only unless `write`, so that several readers can work at once."""
        try:
            with connect(
                self.db,
                read_only=not write,
                threads=self.threads,
                memory_limit=self.memory_limit,
                events=self.events(),
            ) as database:
                yield database
        finally:
            self.out.end_progress()

    def hint(self, purpose: str, command: str, *arguments: str) -> None:
        self.out.hint(purpose, command, self.db, *arguments)


@dataclass(kw_only=True)
class SqlShell(Shell):
    show_sql: Annotated[bool, Option("Show the statements that ran.")] = False

    @cached_property
    def out(self) -> Output:
        return Output(self.json, self.show_sql)

    def events(self) -> Events:
        events = super().events()
        return replace(events, on_sql=self.out.sql, keeps_copies=True) if self.show_sql else events


@dataclass(kw_only=True)
class TracingShell(SqlShell):
    trace: Annotated[bool, Option("Show each step's candidates and choice.")] = False

    def events(self) -> Events:
        return replace(super().events(), on_step=self.out.step if self.trace else None)
