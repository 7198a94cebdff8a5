"""PostgreSQL as an engine, through psycopg 3."""

import re
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import psycopg
from sqlglot import exp

from sqlsq.core.errors import SqlsqError, suggestion
from sqlsq.db import trees
from sqlsq.db.catalog import Column, Table, name_parts
from sqlsq.db.scratch import Scratch
from sqlsq.db.session import Row
from sqlsq.db.statements import identifier, literal, statement
from sqlsq.dialects.postgres import Postgres
from sqlsq.engines.remote import RemoteEngine, secrets_in

OLDEST_SERVER = 14
_SECONDS_TO_CONNECT = 10
_LONGEST_NAME = 63
_TYPES = {
    "smallint": "SMALLINT",
    "integer": "INTEGER",
    "bigint": "BIGINT",
    "real": "FLOAT",
    "double precision": "DOUBLE",
    "numeric": "DOUBLE",
    "boolean": "BOOLEAN",
    "date": "DATE",
    "timestamp without time zone": "TIMESTAMP",
    "timestamp with time zone": "TIMESTAMP WITH TIME ZONE",
    "time without time zone": "TIME",
    "uuid": "UUID",
    "integer[]": "INTEGER[]",
} | dict.fromkeys(("text", "character varying", "character", "bpchar", "name", "citext"), "VARCHAR")


def duckdb_type(name: str) -> str | None:
    """A numeric that no DECIMAL can hold is learned from as a DOUBLE."""
    decimal = re.fullmatch(r"numeric\((\d+),(\d+)\)", name)
    if decimal and int(decimal[2]) <= int(decimal[1]) <= 38:
        return f"DECIMAL({decimal[1]},{decimal[2]})"
    return _TYPES.get(re.sub(r"\(.*?\)", "", name))


class _Relation(NamedTuple):
    oid: int
    schema: str
    name: str
    kind: str
    is_visible: bool
    inherits: bool

    @property
    def title(self) -> str:
        return self.name if self.is_visible else f"{self.schema}.{self.name}"


class PostgresEngine(RemoteEngine):
    """All statements of a command see one snapshot, so their counts agree while others write."""

    name, dialect = "PostgreSQL", Postgres()

    def __init__(self, scratch: Scratch, url: str) -> None:
        super().__init__(scratch, secrets_in(url))

        self._connection = self.run(None, "connect", lambda: self._connect(url))

    @staticmethod
    def _connect(url: str) -> psycopg.Connection[Row]:
        try:
            options = psycopg.conninfo.conninfo_to_dict(url)
        except psycopg.Error:
            # The driver's message would quote the URL.
            raise SqlsqError("--engine is no valid URL: postgresql://user@host:port/db.") from None
        defaults: dict[str, Any] = {
            "connect_timeout": _SECONDS_TO_CONNECT,
            "application_name": "sqlsq",
        }
        connection = psycopg.connect(psycopg.conninfo.make_conninfo("", **defaults | options))
        if connection.info.server_version < OLDEST_SERVER * 10_000:
            connection.close()
            raise SqlsqError(f"sqlsq needs PostgreSQL {OLDEST_SERVER} or later.")
        connection.execute(statement("postgres/settings"))
        connection.commit()
        connection.isolation_level = psycopg.IsolationLevel.REPEATABLE_READ
        return connection

    @property
    def version(self) -> str:
        return "postgresql {}.{}".format(*divmod(self._connection.info.server_version, 10_000))

    def cancel(self) -> None:
        with suppress(psycopg.Error, AttributeError):
            self._connection.cancel_safe(timeout=0.5)

    def close(self) -> None:
        self._connection.close()
        super().close()

    def render(self, query: exp.Expr) -> str:
        """OFFSET 0 keeps the planner from computing a subquery's column anew for each use."""
        for subquery in list(query.find_all(exp.Subquery)):
            if isinstance(subquery.parent, exp.From) and subquery.find(exp.Case, exp.Anonymous):
                subquery.this.offset(0, copy=False)
        return super().render(query)

    def fetch(self, query: str, purpose: str) -> list[Row]:
        return self.run(query, purpose, lambda: self._connection.execute(query).fetchall())

    def _relations(self) -> list[_Relation]:
        return [_Relation(*row) for row in self.fetch(statement("postgres/tables"), "list tables")]

    def _find(self, name: str) -> _Relation | None:
        """By its exact name, or else in any letter case."""
        wanted, relations = name_parts(name), self._relations()
        for fold in (str, str.lower):
            for relation in relations:
                names: list[tuple[str, ...]] = [(relation.schema, relation.name)]
                names += [(relation.name,)] if relation.is_visible else []
                if wanted and [*map(fold, wanted)] in ([*map(fold, path)] for path in names):
                    return relation
        return None

    def table(self, name: str) -> Table:
        relation = self._find(name)
        if relation is None:
            hint = suggestion(name, (relation.title for relation in self._relations()))
            raise SqlsqError(f"PostgreSQL has no table '{name}'.{hint}")
        rows = self.fetch(statement("postgres/columns", oid=relation.oid), f"describe {name}")
        columns = tuple(
            Column(column, f"ENUM({', '.join(map(literal, labels))})")
            if labels
            else Column(column, duckdb_type(type_) or type_)
            for column, type_, labels, _ in rows
        )
        key = next((column for column, *_, is_key in rows if is_key), None)
        return Table(relation.title, (relation.schema, relation.name), columns, key)

    def local_query(self, query: str, purpose: str) -> str:
        """The rows go through a file by COPY, so none of them becomes a Python object."""
        copy = self.scratch.name("fetched")
        with tempfile.TemporaryDirectory(prefix="sqlsq-") as folder:
            file = Path(folder, "rows.csv")
            columns = self.run(query, purpose, lambda: self._copy_out(query, file))
            read = statement(
                "postgres/read_copy",
                copy=copy,
                texts=", ".join(f"c{at}: 'VARCHAR'" for at in range(len(columns))),
                columns=", ".join(
                    _from_text(f"c{at}", column) for at, column in enumerate(columns)
                ),
            )
            self.session.execute(read, purpose, {"file": str(file)})

        return f"FROM {copy}"

    def _copy_out(self, query: str, file: Path) -> list[Column]:
        with self._connection.cursor() as cursor, file.open("wb") as out:
            fields = cursor.execute(f"SELECT * FROM ({query}) AS result LIMIT 0").description or []
            columns = []
            for field in fields:
                modifier = f"({field.precision},{field.scale})" if field.scale is not None else ""
                [(type_,)] = cursor.execute("SELECT format_type(%s, NULL)", [field.type_code])
                columns.append(Column(field.name, duckdb_type(type_ + modifier) or "VARCHAR"))
            with cursor.copy(f"COPY ({query}) TO STDOUT (FORMAT csv, HEADER)") as rows:
                out.writelines(rows)
        return columns

    def write_table(self, name: str, query: str, source: Table, replace: bool) -> int:
        """In one transaction. PostgreSQL itself refuses to drop a table that a view reads."""
        existing, path, statements = self._find(name), name_parts(name), []
        if not path or any(len(part.encode()) > _LONGEST_NAME for part in path):
            raise SqlsqError(f"A table's name in PostgreSQL has from 1 to {_LONGEST_NAME} bytes.")
        if existing:
            path = (existing.schema, existing.name)
            if path == source.path or existing.inherits:
                raise SqlsqError(f"Cannot write to {name}: the rows come from it, or may do.")
            if not replace:
                raise SqlsqError(f"The table {name} exists. Add --replace to overwrite it.")
            statements.append(
                f"DROP {'VIEW' if existing.kind == 'v' else 'TABLE'} {identifier(*path)}"
            )
        statements.append(f"CREATE TABLE {identifier(*path)} AS {query}")

        def write() -> int:
            *_, rows = (self._connection.execute(sql).rowcount for sql in statements)
            self._connection.commit()
            return rows

        return self.run(";\n".join(statements), f"write the table {name}", write)

    def row_hash(self, cells: Sequence[exp.Expr]) -> exp.Expr:
        zero = trees.number(0)
        mixed = trees.call("hash_record_extended", trees.call("ROW", *cells), zero)
        return exp.BitwiseAnd(this=mixed, expression=trees.number(2**63 - 1))

    def sortable(self, text: exp.Expr) -> exp.Expr:
        return exp.Collate(this=text, expression=trees.quoted("C"))


def _from_text(text: str, column: Column) -> str:
    if column.type.endswith("[]"):
        text = f"translate({text}, '{{}}', '[]')"
    elif column.type.startswith("DECIMAL"):
        text = f"nullif({text}, 'NaN')"
    return f"{text}::{column.type} AS {identifier(column.name)}"
