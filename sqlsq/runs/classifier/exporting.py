"""A classifier as SQL, as a view, as text and as JSON."""

from dataclasses import replace

from sqlsq.applying.binding import bind
from sqlsq.core.errors import SqlsqError
from sqlsq.db.catalog import Column, Table, find_table, name_parts, new_table_path, no_such_source
from sqlsq.db.destinations import clear_destination
from sqlsq.db.statements import identifier
from sqlsq.dialects import dialect_named
from sqlsq.dialects.duckdb import DuckDB
from sqlsq.dialects.predicates import DUCKDB
from sqlsq.exchange.query import select_sql
from sqlsq.exchange.writing import json_text, model_document, model_text
from sqlsq.runs.base import Exporting
from sqlsq.runs.classifier.stored import StoredClassifier


class Exportable(StoredClassifier):
    export_formats = ("sql", "text", "json")

    def exported(self, options: Exporting) -> str:
        if options.format != "sql":
            return self.to_text() if options.format == "text" else self.to_json()
        if options.view is not None:
            self.create_view(options.view, options.table, replace=options.replace)
        return self.to_sql(options.dialect or "duckdb", options.table)

    def to_sql(self, dialect: str = "duckdb", table: str | None = None) -> str:
        """One `SELECT *, … AS prediction FROM table`, by default over the run's own source."""
        spelled_for, model = dialect_named(dialect), self.model
        name = self.record.source if table is None else table
        if found := find_table(self.session, name):
            try:
                return select_sql(bind(model, found), _as_seen_from(found, "main"), spelled_for)
            except SqlsqError:
                # In another engine, the table of that name is not this one.
                if isinstance(spelled_for, DuckDB):
                    raise
        return select_sql(model, self._table_elsewhere(name), spelled_for)

    def create_view(self, name: str, table: str | None = None, *, replace: bool = False) -> None:
        """Stores the query of `to_sql` as a view, through which any DuckDB client can classify."""
        session, source = self.session, self.record.source if table is None else table
        with session.writing():
            found = find_table(session, source)
            if found is None and table is not None:
                raise no_such_source(session, table)
            if found is None or found.path[0] != session.catalog:
                raise SqlsqError(
                    f"A view needs a table of this database, and {source} is not one."
                    " Name one with --table."
                )
            path = new_table_path(session, name)
            model = bind(self.model, found)
            query = select_sql(model, _as_seen_from(found, path[1]), DUCKDB)
            clear_destination(session, path, replace=replace, sources=[found])
            session.execute(f"CREATE VIEW {identifier(*path)} AS {query}", f"make the view {name}")

    def to_text(self) -> str:
        """The rules as a person reads and edits them. `import_rules` takes them back."""
        return model_text(self.model, self.record)

    def to_json(self) -> str:
        """The rules as a program reads them. `import_rules` takes them back."""
        return json_text(model_document(self.model, self.record))

    def _table_elsewhere(self, name: str) -> Table:
        """A table that is not in this database is taken to have the columns of training."""
        path = name_parts(name)
        if not 1 <= len(path) <= 3:
            raise SqlsqError(f"--table is a name such as orders or shop.orders, not '{name}'.")
        names = [a.name for a in self.columns.used]
        names += self.record.parameters.get("ignore", ())
        if source := find_table(self.session, self.record.source):
            names += [column.name for column in source.columns]
        return Table(name, path, tuple(Column(column, "") for column in names))


def _as_seen_from(table: Table, schema: str) -> Table:
    """Without the catalog, whose name is the file's and changes with it."""
    *_, own_schema, name = table.path
    is_beside = own_schema.lower() == schema.lower()
    return replace(table, path=(name,) if is_beside else (own_schema, name))
