"""PostgreSQL as an engine, through psycopg 3."""

import tempfile
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import psycopg
from sqlglot import exp

from sqlsq.core.errors import SqlsqError, listing, suggestion
from sqlsq.db import trees
from sqlsq.db.catalog import Column, Table, name_parts
from sqlsq.db.lineage import run_sources
from sqlsq.db.queries import all_rows_of, query_name
from sqlsq.db.scratch import Scratch, unique_name
from sqlsq.db.session import Row
from sqlsq.db.statements import identifier, statement
from sqlsq.dialects.postgres import Postgres
from sqlsq.engines.postgres.catalog import Relation, duckdb_type, find_relation
from sqlsq.engines.postgres.connecting import connect
from sqlsq.engines.postgres.copying import read_copy
from sqlsq.engines.postgres.writing import refuse_source, replace_table
from sqlsq.engines.remote import RemoteEngine, secrets_in, with_plain_user


class PostgresEngine(RemoteEngine):
    """All statements of a command see one snapshot, so their counts agree while others write."""

    name, dialect = "PostgreSQL", Postgres()

    def __init__(self, scratch: Scratch, url: str) -> None:
        url = with_plain_user(url)
        super().__init__(scratch, secrets_in(url))
        # Defines the source, where that is no table: it takes no right to create one.
        self._with = ""
        self._connection = self.run(None, "connect", lambda: connect(url))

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

    def _whole(self, query: str) -> str:
        if self._with and query.startswith("WITH "):
            return f"{self._with},{query.removeprefix('WITH')}"
        return f"{self._with} {query}".lstrip()

    def fetch(self, query: str, purpose: str) -> list[Row]:
        query = self._whole(query)
        return self.run(query, purpose, lambda: self._connection.execute(query).fetchall())

    def _relations(self) -> list[Relation]:
        return [Relation(*row) for row in self.fetch(statement("postgres/tables"), "list tables")]

    def _columns(self, query: str, purpose: str) -> tuple[Column, ...]:
        """Of a result, in which the server has put each domain's base type in its place."""
        empty = f"{all_rows_of(query)} LIMIT 0"
        result = self.run(empty, purpose, lambda: self._connection.execute(empty).pgresult)
        assert result is not None
        places = range(result.nfields)
        types = statement(
            "postgres/types",
            types=", ".join(str(result.ftype(at)) for at in places),
            modifiers=", ".join(str(result.fmod(at)) for at in places),
        )
        found = self.run(None, purpose, lambda: self._connection.execute(types).fetchall())
        return tuple(
            Column((result.fname(at) or b"").decode(), duckdb_type(*found[at])) for at in places
        )

    def table(self, name: str) -> Table:
        relations, purpose = self._relations(), f"describe {name}"
        relation = find_relation(relations, name, any_case=True)
        if relation is None:
            hint = suggestion(name, (relation.title for relation in relations))
            raise SqlsqError(f"PostgreSQL has no table '{name}'.{hint}")
        rows = self.fetch(statement("postgres/columns", oid=relation.oid), purpose)
        readable = ", ".join(identifier(column) for column, may_read, _ in rows if may_read)
        unreadable = tuple(column for column, may_read, _ in rows if not may_read)
        key = next((column for column, may_read, is_key in rows if may_read and is_key), None)
        query = f"SELECT {readable} FROM {relation.sql}"
        columns, path = self._columns(query, purpose), (relation.schema, relation.name)
        if unreadable:
            self.session.events.note(f"Left out, as you may not read them: {listing(unreadable)}.")
        path_now = self._defined(relation.name, query) if unreadable else path
        return Table(relation.title, path_now, columns, key, unreadable=unreadable)

    def _defined(self, name: str, query: str, is_costly: bool = False) -> tuple[str, ...]:
        start = f"{self._with}," if self._with else "WITH"
        kind = "MATERIALIZED" if is_costly else "NOT MATERIALIZED"
        self._with = f"{start} {identifier(name)} AS {kind} ({query})"
        return (name,)

    def kept(self, query: str, purpose: str) -> tuple[str, ...]:
        copy, whole = unique_name("rows"), self._whole(query)
        is_kept = self.run(whole, purpose, lambda: self._keep_result(whole, copy))
        return ("pg_temp", copy) if is_kept else self._defined(copy, query, is_costly=True)

    def query_table(self, query: str) -> Table:
        name, copy = query_name(query), unique_name("query")
        columns = self._columns(query, "read the query")
        if self.run(all_rows_of(query), "run the query", lambda: self._keep_result(query, copy)):
            return Table(name, ("pg_temp", copy), columns, query=query)
        table = Table(name, self._defined(copy, query), columns, query=query)
        digest = f"SELECT sum(hashtextextended({copy}::text, 0)) FROM {copy}"
        if self.fetch(digest, "run the query") != self.fetch(digest, "run the query again"):
            raise SqlsqError(
                "The query gives other rows each time, and you may not make a temporary table to"
                " keep them in. Leave out what is random, and add up numerics, not floats."
            )
        return table

    def _keep_result(self, query: str, copy: str) -> bool:
        """Whether we may. The query runs read-only, so no function that it calls can write."""
        execute, rows = self._connection.execute, all_rows_of(query)
        try:
            with self._connection.transaction():
                execute(f"CREATE TEMP TABLE {copy} ON COMMIT DROP AS {rows} WITH NO DATA")
        except (psycopg.errors.InsufficientPrivilege, psycopg.errors.ReadOnlySqlTransaction):
            return False
        with self._connection.transaction():
            execute("SET LOCAL transaction_read_only = on")
            execute(f"INSERT INTO pg_temp.{copy} {rows}")
        execute(f"ANALYZE pg_temp.{copy}")
        return True

    def local_query(self, query: str, purpose: str) -> str:
        """The rows go through a file by COPY, so none of them becomes a Python object."""
        query = self._whole(query)
        columns = self._columns(query, f"describe the result, to {purpose}")
        with tempfile.TemporaryDirectory(prefix="sqlsq-") as folder:
            file = Path(folder, "rows.csv")
            longest = self.run(query, purpose, lambda: self._copy_out(query, file))
            return f"FROM {read_copy(self.scratch, file, columns, longest, purpose)}"

    def _copy_out(self, query: str, file: Path) -> int:
        """Returns the length of the longest row."""
        copy = f"COPY ({query}) TO STDOUT (FORMAT csv, HEADER)"
        with file.open("wb") as out, self._connection.cursor().copy(copy) as rows:
            return max(map(out.write, rows))

    def write_table(self, name: str, query: str, source: Table, replace: bool) -> int:
        path, longest, query = name_parts(name), self.dialect.longest_name, self._whole(query)
        if not path or any(len(part.encode()) > longest for part in path):
            raise SqlsqError(f"A table's name in PostgreSQL has from 1 to {longest} bytes.")
        relations, connection = self._relations(), self._connection
        old = find_relation(relations, name, any_case=False)
        readings = self._readings_of_runs(relations) if old else {}

        def write() -> int:
            if old is None:
                rows = connection.execute(f"CREATE TABLE {identifier(*path)} AS {query}").rowcount
            else:
                refuse_source(connection, old, readings)
                if not replace:
                    raise SqlsqError(f"The table {name} exists. Add --replace to overwrite it.")
                rows = replace_table(connection, old, query)
            connection.commit()
            return rows

        return self.run(query, f"write the table {name}", write)

    def _readings_of_runs(self, relations: Sequence[Relation]) -> dict[str, str]:
        tables = {relation.title: f"SELECT FROM {relation.sql}" for relation in relations}
        return {
            source.run: query
            for source in run_sources(self.session, "postgresql")
            if (query := source.query or tables.get(source.name))
        }

    def row_hash(self, cells: Sequence[exp.Expr]) -> exp.Expr:
        zero = trees.number(0)
        mixed = trees.call("hash_record_extended", trees.call("ROW", *cells), zero)
        return exp.BitwiseAnd(this=mixed, expression=trees.number(2**63 - 1))

    def sortable(self, text: exp.Expr) -> exp.Expr:
        return exp.Collate(this=text, expression=trees.quoted("C"))
