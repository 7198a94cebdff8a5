"""What every kind of run has: a name, a record, a summary and a way to be repeated."""

import os
import time
from abc import ABC, abstractmethod
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import KW_ONLY, dataclass
from typing import Annotated, Any, ClassVar, Literal, Self

from sqlsq.columns.options import AsOf
from sqlsq.core.errors import SqlsqError
from sqlsq.core.lazy import imported
from sqlsq.core.options import Option, Options, Replace, declared, flag_of, given_in, refuse_both
from sqlsq.db.catalog import Table
from sqlsq.db.scratch import unique_name
from sqlsq.db.session import Session
from sqlsq.dialects import DIALECTS, Names
from sqlsq.engines.sources import Reading, Source, SourceArgument
from sqlsq.render.notebook import summary_html
from sqlsq.render.summary import Summary
from sqlsq.store.runs import (
    DUCKDB_VERSION,
    Kind,
    RunRecord,
    add_run,
    claim_name,
    drop_run,
    find_run,
    rename_run,
)

SHOWN_ROWS = 20
_MORE_COLUMNS = ("probability", "risk", "rules", "score", "reasons")
With = Annotated[
    Sequence[str],
    Option(f"Add these columns: {','.join(_MORE_COLUMNS)}.", "COLUMNS", flag="--with"),
]
RunArgument = Annotated[str | None, Option("A run; default the latest.", "RUN")]
RunOption = Annotated[str | None, Option("The run to use; default the latest.", "RUN")]
DialectOption = Annotated[str | None, Option(f"{', '.join(DIALECTS)}. Default duckdb.", "NAME")]


@dataclass
class OnSource(Options):
    source: SourceArgument
    _: KW_ONLY
    reading: Reading = None


@dataclass(kw_only=True)
class Naming(Options):
    name: Annotated[str | None, Option("A name for the new run.", "RUN", is_stored=False)] = None
    note: Annotated[str | None, Option("A remark to keep with it.", "TEXT", is_stored=False)] = None
    replace: Replace = False


@dataclass
class Exporting(AsOf):
    run: RunArgument = None
    _: KW_ONLY
    format: Annotated[Literal["sql", "text", "json", "dbt"], Option("What to write.")] = "sql"
    dialect: DialectOption = None
    table: Annotated[
        str | None, Option("The table to classify; default the run's source.", "T")
    ] = None
    names: Annotated[
        Names | None, Option("plain leaves simple names unquoted, as is usual for snowflake.")
    ] = None
    with_: With = ()
    view: Annotated[str | None, Option("Store the query in DB, as a view.", "NAME")] = None
    output: Annotated[str | os.PathLike[str] | None, Option("Write to this file.", "FILE")] = None
    replace: Replace = False

    def _check(self) -> None:
        super()._check()
        refuse_both(self, "view", "output")
        self.with_ = more_columns(self.with_)
        of_a_query = (
            ()
            if self.format == "dbt"
            else ("dialect", "table", "names", "with_", "related", "as_of")
        )
        for name in (*of_a_query, "view") if self.format != "sql" else ():
            if name in given_in(self):
                raise SqlsqError(f"{flag_of(self, name)} is for --format sql, not {self.format}.")
        if self.view is not None and (self.dialect or "duckdb").lower() != "duckdb":
            raise SqlsqError(
                f"--view makes a view in DuckDB, so it cannot be in the dialect {self.dialect}."
            )


def more_columns(given: str | Sequence[str]) -> tuple[str, ...]:
    """
    >>> more_columns("risk, rules"), more_columns(["risk", "rules,risk"])
    (('risk', 'rules'), ('risk', 'rules'))
    """
    listed = given if isinstance(given, str) else ",".join(given)
    names = tuple(dict.fromkeys(listed.lower().replace(",", " ").split()))
    for name in (name for name in names if name not in _MORE_COLUMNS):
        raise SqlsqError(f"--with takes {', '.join(_MORE_COLUMNS)}, not {name!r}.")
    return names


@dataclass(frozen=True)
class Repetition:
    fingerprint: str
    same_rules: bool
    engine: str = DUCKDB_VERSION


class Run(ABC):
    """A stored run of any kind."""

    options: ClassVar[type[Options]]  # of the command that makes it
    export_formats: ClassVar[tuple[str, ...]] = ()
    writes_to_repeat: ClassVar[bool] = False

    def __init__(self, session: Session, record: RunRecord) -> None:
        self.session = session
        self.record = record

    @property
    def name(self) -> str:
        return self.record.run

    @property
    def notes(self) -> list[str]:
        """What the run left out, chose or found worth a warning."""
        return list(self.record.details.get("notes", []))

    @property
    def implied_options(self) -> dict[str, Any]:
        """What its options are if they are not given, where their declarations do not say."""
        return {}

    @property
    def given_options(self) -> dict[str, Any]:
        """Its parameters that differ from the defaults, but for the algorithm and the target."""
        implied, stored = self.implied_options, self.record.parameters
        return {
            name: stored[name]
            for name, each in declared(self.options).items()
            if name in stored
            and name not in ("algorithm", "algorithms", "target")
            and not each.option.python_only
            and not each.is_default(stored[name])
            and stored[name] not in ([], implied.get(name))
        }

    def page_summary(self, top: int) -> Summary:
        """What its report shows."""
        return self.summary_of(top)

    @abstractmethod
    def summary_of(self, top: int | None = SHOWN_ROWS) -> Summary:
        """What the terminal, the notebook and --json show, with `top` rules of many."""

    @abstractmethod
    def repeat(self, source: Source, engine: Any) -> Repetition:
        """Runs it again, from its stored parameters and its stored choice of columns."""

    def exported(self, options: Exporting) -> str:
        """Its rules, in one of its `export_formats`."""
        raise SqlsqError(
            f"The run '{self.name}' is a {self.record.kind}, which keeps no rules to export."
        )

    @property
    def has_sql_to_show(self) -> bool:
        """Whether its report includes the exported query."""
        return "sql" in self.export_formats

    def next_step(self) -> tuple[str, ...]:
        """What a person may want now, then the command that does it and its arguments after DB."""
        return ()

    def to_dict(self) -> dict[str, Any]:
        """The run as plain data: what --json prints."""
        return self.record.to_dict() | self.summary_of(top=None).data

    def __repr__(self) -> str:
        return f"<sqlsq run {self.name!r}: {self.record.algorithm} on {self.record.source}>"

    def _repr_html_(self) -> str:
        return summary_html(self.summary_of())


def run_class(kind: Kind) -> type[Run]:
    found: type[Run] = imported(f"runs.{kind}:RUN")
    return found


def open_run(session: Session, name: str | None = None, kinds: Collection[Kind] = ()) -> Run:
    """The run of that name, or else the latest one of the given kinds."""
    record = find_run(session, name, kinds)
    return run_class(record.kind)(session, record)


class NewRun:
    """Names and times a run while it is made. Use it inside `session.writing()`.

    Its rows go under `draft` until `store`. So a run that it replaces outlives any failure, even in
    a transaction of the caller's, which is not ours to roll back.
    """

    def __init__(self, session: Session, kind: Kind, table: Table, naming: Naming) -> None:
        self._session, self._kind, self._table = session, kind, table
        self.name = claim_name(session, naming.name, table.stem, naming.replace)
        self.draft = unique_name("draft") if naming.replace else self.name
        self._note = naming.note or None
        self._began = time.perf_counter()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failure: type[BaseException] | None, *details: object) -> None:
        if failure:
            with suppress(SqlsqError):
                drop_run(self._session, self.draft)

    def store(
        self,
        algorithm: str,
        parameters: dict[str, Any],
        fingerprint: str,
        rows: int,
        details: dict[str, Any],
        **more: Any,
    ) -> RunRecord:
        """`more` are the record's other fields, where the kind has them."""
        table = self._table
        if table.query:
            outputs = [column.name for column in table.columns]
            details = details | {"query": table.query, "folder": table.folder, "outputs": outputs}
        record = RunRecord(
            run=self.name,
            kind=self._kind,
            algorithm=algorithm,
            source=table.name,
            parameters=parameters,
            seed=parameters.get("seed"),
            fingerprint=fingerprint,
            training_rows=rows,
            seconds=time.perf_counter() - self._began,
            details=details,
            note=self._note,
            **more,
        )
        if self.draft != self.name:
            drop_run(self._session, self.name)
            rename_run(self._session, self.draft, self.name)
        add_run(self._session, record)
        return record
