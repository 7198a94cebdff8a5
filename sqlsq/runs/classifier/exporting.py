"""A classifier as SQL, as a view, as a dbt model, as text and as JSON."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import date
from pathlib import Path

from sqlsq.columns.options import AsOf
from sqlsq.core.errors import SqlsqError
from sqlsq.db.catalog import (
    Column,
    Table,
    find_table,
    name_parts,
    new_table_path,
    no_such_source,
    table_path,
)
from sqlsq.db.destinations import write_table
from sqlsq.db.queries import is_query
from sqlsq.db.scratch import Scratch
from sqlsq.db.statements import identifier
from sqlsq.dialects import Names, dialect_named
from sqlsq.dialects.base import Dialect
from sqlsq.dialects.duckdb import DuckDB
from sqlsq.dialects.predicates import DUCKDB
from sqlsq.engines.folders import Folder
from sqlsq.engines.sources import reading_table
from sqlsq.exchange.query import History, dbt_model, select_sql, translated
from sqlsq.exchange.writing import json_text, model_document, model_text
from sqlsq.model.binding import bind
from sqlsq.model.derivations import forecast_of, links_in, zone_in
from sqlsq.model.rules import Model
from sqlsq.related.linking import with_newer
from sqlsq.related.moments import moment_given
from sqlsq.related.naming import Related
from sqlsq.related.source import refuse_as_of
from sqlsq.related.widening import bound_link
from sqlsq.runs.base import Exporting, more_columns
from sqlsq.runs.classifier.stored import StoredClassifier


class Exportable(StoredClassifier):
    export_formats = ("sql", "text", "json", "dbt")

    def exported(self, options: Exporting) -> str:
        if options.format in ("text", "json"):
            return self.to_text() if options.format == "text" else self.to_json()
        table, more = options.table, {n: getattr(options, n) for n in ("with_", "related", "as_of")}
        if options.view is not None:
            self.create_view(options.view, table, replace=options.replace, **more)
        write = self.to_sql if options.format == "sql" else self.to_dbt
        return write(options.dialect or "duckdb", table, names=options.names, **more)

    def to_sql(
        self,
        dialect: str = "duckdb",
        table: str | None = None,
        *,
        names: Names | None = None,
        with_: Sequence[str] = (),
        related: Sequence[str] = (),
        as_of: str | date | None = None,
    ) -> str:
        """One `SELECT *, … AS prediction FROM table`, by default over the run's own source.

        `with_` adds any of the columns probability, risk and rules.
        """
        model, source = self._exported_over(table, dialect_named(dialect, names))
        spelling = self._spelling(dialect, names, table, source)
        history = self._history(source, spelling, AsOf(related=related, as_of=as_of))
        return select_sql(model, source, spelling, more_columns(with_), history)

    def to_dbt(
        self,
        dialect: str = "duckdb",
        table: str | None = None,
        *,
        names: Names | None = None,
        with_: Sequence[str] = (),
        related: Sequence[str] = (),
        as_of: str | date | None = None,
    ) -> str:
        """The query of `to_sql` as a dbt model, which selects from `ref(table)`."""
        if table is None and self.record.query:
            raise SqlsqError(
                f"The run '{self.name}' learned from a query. Name the dbt model that has its"
                " columns with --table."
            )
        model, source = self._exported_over(table, dialect_named(dialect, names))
        spelling = self._spelling(dialect, names, table, source)
        history = self._history(source, spelling, AsOf(related=related, as_of=as_of))
        return dbt_model(model, source, spelling, more_columns(with_), history)

    def create_view(
        self,
        name: str,
        table: str | None = None,
        *,
        replace: bool = False,
        with_: Sequence[str] = (),
        related: Sequence[str] = (),
        as_of: str | date | None = None,
    ) -> None:
        """Stores the query of `to_sql` as a view, through which any DuckDB client can classify."""
        session = self.session
        with session.writing():
            schema = new_table_path(session, name)[1]
            if table is None and self.record.query and self._learned_in == "duckdb":
                model, source = self._exported_over(None, DUCKDB)
            else:
                found = self._table_for_view(table)
                model, source = bind(self.model, found), self._as_seen_from(found, schema)
            history = self._history(source, DUCKDB, AsOf(related=related, as_of=as_of), schema)
            query = select_sql(model, source, DUCKDB, more_columns(with_), history)
            write_table(session, name, query, replace=replace, sources=[source], kind="VIEW")

    def to_text(self) -> str:
        """The rules as a person reads and edits them. `import_rules` takes them back."""
        return model_text(self.model, self.record)

    def to_json(self) -> str:
        """The rules as a program reads them. `import_rules` takes them back."""
        return json_text(model_document(self.model, self.record))

    @property
    def _learned_in(self) -> str:
        return dialect_named(self.record.engine.split()[0]).name

    def _spelling(
        self, dialect: str, names: Names | None, table: str | None, source: Table
    ) -> Dialect:
        """On the run's own table the columns' types are known, so numbers need no guard."""
        plain = dialect_named(dialect, names)
        is_own = plain.name == self._learned_in and table in (None, self.record.source)
        return plain if is_own else dialect_named(dialect, names, source.path)

    def _exported_over(self, table: str | None, dialect: Dialect) -> tuple[Model, Table]:
        """The rows that an export selects from, and the model as it fits them."""
        record, model = self.record, self.model
        if table is None and record.query:
            return model, self._own_query(record.query, dialect)
        name = record.source if table is None else table
        try:
            is_here = table is not None or self._learned_in == "duckdb"
            if is_here and (found := find_table(self.session, name)):
                return bind(model, found), self._as_seen_from(found, "main")
        except SqlsqError:
            # In another engine, the table of that name is not this one. And the run's own source
            # may have moved or changed, which takes nothing from its rules.
            if isinstance(dialect, DuckDB) and table is not None:
                raise
        return model, self._table_elsewhere(name)

    def _history(
        self, rows: Table, dialect: Dialect, options: AsOf, schema: str = "main"
    ) -> History:
        model, links = self.model, []
        forecast, needed = forecast_of(model.target), links_in(model.attributes)
        refuse_as_of(options.as_of, forecast)
        is_here = all(column.type for column in rows.columns)
        for link, given in with_newer(self.columns.links, options.related):
            if link.name in (each.name for each in needed):
                table = self._related_table(given, dialect, schema)
                own = replace(link, moment=None) if forecast else link
                own = bound_link(own, rows if is_here else None, table if table.columns else None)
                crowding = 1 if forecast else link.crowding
                links.append(
                    replace(own, moment=own.moment or link.moment, table=table, crowding=crowding)
                )
        zone = zone_in([model.target])
        return History(links, moment_given(options.as_of, zone) if options.as_of else None)

    def _related_table(self, given: Related, dialect: Dialect, schema: str) -> Table:
        """One that is not in this database has no columns that we know of."""
        is_here, source = self._learned_in == "duckdb", given.source
        if is_query(source):
            is_own = dialect.name == self._learned_in
            query = source if is_own else translated(source, self._learned_in, dialect)
            return Table(source, ("source",), (), query=query)
        if is_here and (found := find_table(self.session, source)):
            return self._as_seen_from(found, schema)
        if isinstance(dialect, DuckDB) and Folder.at(Path(source)):
            with Scratch(self.session) as scratch:
                return reading_table(scratch, source)
        is_path = "/" in source or Path(source).exists()
        return Table(source, (Related(source).stem,) if is_path else name_parts(source), ())

    def _own_query(self, query: str, dialect: Dialect) -> Table:
        if dialect.name == self._learned_in:
            return replace(self._table_elsewhere("source"), query=query)
        if self.record.details["folder"]:
            return self._table_elsewhere(identifier(self.record.source.partition("/")[0]))
        query = translated(query, self._learned_in, dialect)
        self.session.events.note(
            f"The run's query was translated from {self._learned_in}. Read it before you rely"
            f" on it."
        )
        return replace(self._table_elsewhere("source"), query=query)

    def _table_for_view(self, table: str | None) -> Table:
        source = self.record.source if table is None else table
        found = find_table(self.session, source)
        if found is None and table is not None:
            raise no_such_source(self.session, table)
        if found is None or found.path[0] != self.session.catalog:
            raise SqlsqError(
                f"A view needs a table of this database, and {source} is not one."
                " Name one with --table."
            )
        return found

    def _table_elsewhere(self, name: str) -> Table:
        """A table that is not in this database is taken to have the columns of training."""
        path = table_path(name)
        names = [a.name for a in self.columns.used]
        names += self.record.parameters.get("ignore", ())
        names += self.record.details.get("outputs", ())
        # A view that no longer works has no columns to tell.
        with suppress(SqlsqError):
            if source := find_table(self.session, self.record.source):
                names += [column.name for column in source.columns]
        return Table(name, path, tuple(Column(column, "") for column in names))

    def _as_seen_from(self, table: Table, schema: str) -> Table:
        """Without this database's catalog, whose name is the file's and changes with it."""
        catalog, own_schema, name = table.path
        if catalog not in (self.session.catalog, "temp"):
            return replace(table, path=(catalog, name) if own_schema == "main" else table.path)
        is_beside = own_schema.lower() == schema.lower()
        return replace(table, path=(name,) if is_beside else (own_schema, name))
