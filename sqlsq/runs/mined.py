"""What the kinds of run that mine a table share. Their results are DuckDB relations."""

from abc import abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Self

from duckdb import DuckDBPyRelation

from sqlsq.core.errors import SqlsqError
from sqlsq.core.options import parameters_of, picked, whole
from sqlsq.core.presentation import plain_data, printable
from sqlsq.db.catalog import Table, find_table
from sqlsq.db.scratch import Scratch, unique_name
from sqlsq.db.session import Session
from sqlsq.db.statements import literal
from sqlsq.engines.sources import FRAME, Source, learning_table
from sqlsq.exchange.writing import json_text
from sqlsq.files.labels import with_items_apart
from sqlsq.mining.baskets import fingerprint
from sqlsq.mining.findings import Findings
from sqlsq.mining.statements import sql
from sqlsq.render.summary import Section
from sqlsq.runs.base import Exporting, NewRun, Repetition, Run
from sqlsq.store.runs import Kind, RunRecord, drop_run

_TOP = whole(0)


@dataclass(frozen=True)
class ResultView:
    """A view of the schema sq that holds a part of a run, and the order that puts the best
    first.
    """

    name: str
    order: str
    derived: tuple[str, ...] = ()  # stored columns that follow from the others


class MinedRun(Run):
    algorithm: ClassVar[str]
    views: ClassVar[dict[str, ResultView]]
    export_formats: ClassVar[tuple[str, ...]] = ("text", "json")
    writes_to_repeat = True  # the rules are compared in the tables that store them

    @classmethod
    def start(
        cls, session: Session, kind: Kind, options: Any, earlier: RunRecord | None = None
    ) -> Self:
        """With an `earlier` run, its choice of columns and ranges holds."""
        with session.writing(), Scratch(session) as scratch:
            table = learning_table(scratch, options.source, options.reading)
            if hasattr(options, "item") and earlier is None:
                table = with_items_apart(session, table, options.item)
            with NewRun(session, kind, table, options) as new:
                parameters = parameters_of(options)
                found = cls.mine(scratch, new.draft, table, options, earlier)
                parameters |= found.parameters
                record = new.store(
                    cls.algorithm, parameters, found.fingerprint, found.rows, found.details
                )
        for note in found.details["notes"]:
            session.events.note(note)
        return cls(session, record)

    @classmethod
    @abstractmethod
    def mine(
        cls, scratch: Scratch, run: str, table: Table, options: Any, earlier: RunRecord | None
    ) -> Findings:
        """Searches the table, and stores what it finds under the name `run`."""

    @abstractmethod
    def text_lines(self) -> Iterator[str]:
        """One finding a line, for `export --format text`."""

    @property
    def rules(self) -> DuckDBPyRelation:
        """The best first."""
        return self._relation(self._query("rules"))

    def records(self, part: str = "rules", limit: int | None = None) -> list[dict[str, Any]]:
        """The best `rules`, `itemsets` or `differences`, or all of them, as plain data."""
        if limit is not None and not _TOP.accepts(limit):
            raise SqlsqError(f"--top is {_TOP.expected}, not {limit!r}.")
        query = self._query(part) + ("" if limit is None else f" LIMIT {limit}")
        return self.session.records(query, f"read the {part}")

    def repeat(self, source: Source, engine: Any) -> Repetition:
        if source is not None or engine is not None:
            raise SqlsqError(f"The run '{self.name}' is repeated only on its own table.")
        session, record = self.session, self.record
        source = record.own_source if record.query else self.kept_table(record.source)
        own = {"source": source, "name": unique_name("repetition")}
        with session.writing():
            again = self.start(
                session, record.kind, picked(self.options, self._settled() | own), record
            )
            same_rules = again.outcome() == self.outcome()
            drop_run(session, again.name)
        return Repetition(again.record.fingerprint, same_rules)

    def _settled(self) -> dict[str, Any]:
        """The options that make the run again."""
        return self.record.parameters

    def outcome(self) -> str:
        """A digest of the stored result: equal for two runs exactly when they found the same."""
        purpose, run = "digest the run", {"run": self.name}
        digests = (
            sql("digest", table=f"stored_{view.name}", derived=list(view.derived))
            for view in self.views.values()
        )
        return fingerprint([self.session.rows(digest, purpose, run) for digest in digests])

    def exported(self, options: Exporting) -> str:
        if options.format not in self.export_formats:
            raise SqlsqError(
                f"The run '{self.name}' holds {self.record.kind}, which have no {options.format}"
                " form. Use --format text or --format json."
            )
        if options.format == "json":
            return json_text(plain_data(self.to_dict()))
        title = printable(f"# Run {self.name}: {self.record.algorithm} on {self.record.source}")
        return "\n".join([title, *self.text_lines()])

    def kept_table(self, name: str) -> Table:
        table = find_table(self.session, name)
        if table is None:
            gone = "a data frame, which is not kept" if name == FRAME else f"{name}, which is gone"
            raise SqlsqError(f"The run {self.name} cannot be repeated: it read {gone}.")
        return table

    def _query(self, part: str) -> str:
        if part not in self.views:
            raise SqlsqError(f"The run {self.name} has {' and '.join(self.views)}, not {part}.")
        view = self.views[part]
        return (
            f"SELECT * EXCLUDE (run) FROM sq.{view.name} WHERE run = {literal(self.name)}"
            f" ORDER BY {self._order(part)}"
        )

    def _order(self, part: str) -> str:
        return self.views[part].order

    def _relation(self, query: str) -> DuckDBPyRelation:
        return self.session.relation(query, "read the run")

    def _footnote(self, part: str, shown: int, which: str) -> str:
        total, view = self.record.details[part], self.views[part].name
        return (
            f"These are the {shown:,} {which}. All {total:,} are in sq.{view}."
            if shown < total
            else ""
        )

    def _empty(self) -> list[Section]:
        """Why nothing was found, if so."""
        why = self.record.details.get("empty")
        return [Section("empty", "What was not found", [why])] if why else []


def with_figures(text: str, record: Mapping[str, Any], names: Sequence[str]) -> str:
    spelled = (record[name] if name == "count" else f"{record[name]:.4g}" for name in names)
    return f"{text}  # " + ", ".join(
        f"{n} {value}" for n, value in zip(names, spelled, strict=True)
    )
