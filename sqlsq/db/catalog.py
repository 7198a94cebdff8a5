"""Finds the user's tables, views and columns by name."""

import re
from dataclasses import dataclass

from sqlsq.core.errors import SqlsqError, suggestion
from sqlsq.db.session import Session
from sqlsq.db.statements import identifier, statement


@dataclass(frozen=True)
class Column:
    name: str
    type: str  # as DuckDB spells it


@dataclass(frozen=True)
class Table:
    """A table or a view. `name` is what people call it, and `path` is where SQL finds it."""

    name: str
    path: tuple[str, ...]
    columns: tuple[Column, ...]
    primary_key: str | None = None
    query: str | None = None  # what gave its rows, where `path` lasts only for one command
    folder: str | None = None  # the folder or pattern that the query reads
    unreadable: tuple[str, ...] = ()  # further columns, to which the user has no right
    added: tuple[str, ...] = ()  # further columns, which hold aggregates of related rows
    behind: "Table | None" = None  # the user's own, where this is a copy with further columns

    @property
    def origin(self) -> "Table":
        return self.behind or self

    @property
    def stem(self) -> str:
        """What its runs are named after."""
        if self.folder:
            return self.name.partition("/")[0]
        return "query" if self.query else self.name

    @property
    def sql(self) -> str:
        return identifier(*self.path)

    def find_column(self, name: str) -> Column | None:
        """The column of that name, in any letter case if none has it exactly."""
        matches = [column for column in self.columns if column.name.lower() == name.lower()]
        return min(matches, key=lambda column: column.name != name, default=None)

    def column(self, name: str) -> Column:
        column = self.find_column(name)
        if column is None and name in self.unreadable:
            raise SqlsqError(f"You have no right to read the column '{name}' of {self.name}.")
        if column is None:
            hint = suggestion(name, (column.name for column in self.columns))
            raise SqlsqError(f"{self.name} has no column '{name}'.{hint}")
        return column


def describe_table(session: Session, name: str, path: tuple[str, ...]) -> Table:
    rows = session.rows(f"DESCRIBE {identifier(*path)}", f"read the columns of {name}")
    keys = [column for column, _, _, key, *_ in rows if key == "PRI"]
    columns = tuple(Column(column, type_) for column, type_, *_ in rows)
    return Table(name, path, columns, keys[0] if len(keys) == 1 else None)


def _tables(session: Session) -> dict[str, tuple[str, ...]]:
    """Each table's and view's path by its name: `table` in the main schema, else `schema.table`."""
    rows = session.rows(statement("catalog/tables"), "list the tables")
    return {
        name if schema == "main" else f"{schema}.{name}": (catalog, schema, name)
        for catalog, schema, name in rows
    }


def find_table(session: Session, name: str) -> Table | None:
    spellings = [name.lower(), ".".join(name_parts(name)).lower().removeprefix("main.")]
    tables = {known.lower(): (known, path) for known, path in _tables(session).items()}
    for spelling in spellings:
        if spelling in tables:
            return describe_table(session, *tables[spelling])
    return _attached_table(session, name_parts(name))


def _attached_table(session: Session, parts: tuple[str, ...]) -> Table | None:
    """`lake.orders` or `lake.schema.orders`, where lake is an attached database."""
    if len(parts) not in (2, 3):
        return None
    wanted = [part.lower() for part in ("main", *parts[1:])[-2:]]
    listed = statement("catalog/attached_tables")
    for catalog, schema, name in session.rows(listed, "list the tables", {"database": parts[0]}):
        if [schema.lower(), name.lower()] == wanted:
            title = name if schema == "main" else f"{schema}.{name}"
            title = title if catalog == session.catalog else f"{catalog}.{title}"
            return describe_table(session, title, (catalog, schema, name))
    return None


def no_such_source(session: Session, name: str) -> SqlsqError:
    known = [table for table in _tables(session) if not table.startswith("sq.")]
    return SqlsqError(f"There is no table or file '{name}'.{suggestion(name, known)}")


def name_parts(name: str) -> tuple[str, ...]:
    """Splits `schema.table` at its dots. A part in double quotes may hold dots itself."""
    parts = re.findall(r'"((?:[^"]|"")+)"(?=\.|$)|([^.]+)', name)
    return tuple(quoted.replace('""', '"') or plain for quoted, plain in parts)


def new_table_path(session: Session, name: str) -> tuple[str, ...]:
    """Where a table that the user names is to be made: in a schema if the name starts with one."""
    parts = name_parts(name)
    if not parts:
        raise SqlsqError("A table needs a name.")
    if len(parts) == 2 and parts[0].lower() == "sq":
        raise SqlsqError(f"Cannot write {name}: the schema sq is sqlsq's own.")
    schemas = {schema for (schema,) in session.rows(statement("catalog/schemas"), "list schemas")}
    if len(parts) == 2 and parts[0].lower() in schemas:
        return (session.catalog, *parts)
    attached = statement("catalog/attached_tables")
    if len(parts) > 1 and session.rows(attached, "list the tables", {"database": parts[0]}):
        raise SqlsqError(f"Cannot write {name}: name a table of this database, without {parts[0]}.")
    return (session.catalog, "main", ".".join(parts))


def kind_at(session: Session, path: tuple[str, ...]) -> str | None:
    """TABLE or VIEW, or None if this database has nothing there."""
    place = {"schema": path[1], "name": path[2]}
    kind: str | None = session.value(statement("catalog/kind"), f"look for {path[2]}", place)
    return kind


def stored_rows(session: Session, path: tuple[str, ...]) -> int | None:
    """Without reading them. None for a view, and for a table of another database."""
    place = dict(zip(("catalog", "schema", "name"), path, strict=True))
    rows: int | None = session.value(statement("catalog/stored_rows"), f"size {path[2]}", place)
    return rows


def table_path(name: str) -> tuple[str, ...]:
    """Of the --table of an export, which need not exist here."""
    if not 1 <= len(path := name_parts(name)) <= 3:
        raise SqlsqError(f"--table is a name such as orders or shop.orders, not '{name}'.")
    return path
