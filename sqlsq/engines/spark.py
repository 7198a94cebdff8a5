"""Spark as an engine: through Spark Connect, or a SparkSession that the caller has."""

import logging
import re
import socket
import uuid
import warnings
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any, TypeVar

from sqlglot import exp

from sqlsq.core.errors import SqlsqError
from sqlsq.db import trees
from sqlsq.db.catalog import Column, Table, name_parts
from sqlsq.db.scratch import Scratch, unique_name
from sqlsq.db.session import Row
from sqlsq.dialects.spark import Spark
from sqlsq.engines.remote import RemoteEngine, secrets_in

T = TypeVar("T")

_SECONDS_TO_CONNECT = 10
_TYPES = {
    "tinyint": "TINYINT",
    "smallint": "SMALLINT",
    "int": "INTEGER",
    "bigint": "BIGINT",
    "float": "FLOAT",
    "double": "DOUBLE",
    "boolean": "BOOLEAN",
    "date": "DATE",
    "timestamp": "TIMESTAMP WITH TIME ZONE",
    "timestamp_ntz": "TIMESTAMP",
} | dict.fromkeys(("string", "varchar", "char"), "VARCHAR")
# With other values of these, a user's ${…} or backslash in a literal would not stay itself.
_SETTINGS = {
    "spark.sql.variable.substitute": "false",
    "spark.sql.parser.escapedStringLiterals": "false",
    "spark.sql.groupByOrdinal": "true",
}


def duckdb_type(name: str) -> str:
    if name.startswith("decimal("):
        return name.upper()
    return _TYPES.get(re.sub(r"\(\d+\)$| collate \w+$", "", name), name)


class SparkEngine(RemoteEngine):
    """A session of the caller's is left open, with its settings as they were."""

    name, dialect = "Spark", Spark()

    def __init__(self, scratch: Scratch, spark: Any) -> None:
        self._is_own = isinstance(spark, str)
        super().__init__(scratch, secrets_in(spark) if self._is_own else [])
        self._tag = f"sqlsq-{uuid.uuid4().hex}"
        self._settings_before: dict[str, str] = {}
        self._spark = spark
        # pyspark warns of pandas, which we do not use, and of a deprecated setting that we check.
        with warnings.catch_warnings(action="ignore"):
            self.run(None, "connect", self._connect)

    def _connect(self) -> None:
        if self._is_own:
            self._spark = _new_session(self._spark)
        self._version = f"spark {self._spark.version}"
        # A tag belongs to a thread, and this one runs every statement.
        self._spark.addTag(self._tag)
        for key, value in _SETTINGS.items():
            if (before := self._spark.conf.get(key)) != value:
                self._settings_before[key] = before
                self._spark.conf.set(key, value)

    @property
    def version(self) -> str:
        return self._version

    def cancel(self) -> None:
        with suppress(Exception):
            self._spark.interruptTag(self._tag)

    def close(self) -> None:
        # The connection may be gone, which the failed statement has already reported.
        with suppress(Exception):
            if self._is_own:
                self._spark.stop()
            else:
                for key, value in self._settings_before.items():
                    self._spark.conf.set(key, value)
        super().close()

    def cause_of(self, error: Exception) -> str:
        chain = f"{error} {error.__cause__}"
        if re.search("UNAVAILABLE|RETRIES_EXCEEDED", chain):
            return "the server cannot be reached"
        if re.search("UNAUTHENTICATED|PERMISSION_DENIED", chain):
            return "the server refused the login"
        return super().cause_of(error)

    def _query(self, query: str, purpose: str, read: Callable[[Any], T]) -> T:
        return self.run(query, purpose, lambda: read(self._spark.sql(query)))

    def fetch(self, query: str, purpose: str) -> list[Row]:
        result = self._query(query, purpose, lambda frame: frame.toArrow())
        return list(zip(*(column.to_pylist() for column in result.columns), strict=True))

    def _exists(self, path: Sequence[str]) -> bool:
        return bool(
            self.run(None, "find a table", lambda: self._spark.catalog.tableExists(_sql(path)))
        )

    def table(self, name: str) -> Table:
        path = name_parts(name)
        if not 1 <= len(path) <= 3 or not self._exists(path):
            raise SqlsqError(f"Spark has no table '{name}'.")
        fields = self._query(f"SELECT * FROM {_sql(path)}", f"describe {name}", lambda f: f.dtypes)
        return Table(
            name, path, tuple(Column(column, duckdb_type(type_)) for column, type_ in fields)
        )

    def local_query(self, query: str, purpose: str) -> str:
        rows = self._query(query, purpose, lambda frame: frame.toArrow())
        return f"FROM {self.scratch.copy('fetched', rows, purpose)}"

    def write_table(self, name: str, query: str, source: Table, replace: bool) -> int:
        """Spark has no transactions, so an old table goes only once the new one is written."""
        path, purpose = name_parts(name), f"write the table {name}"
        if not 1 <= len(path) <= 3:
            raise SqlsqError(f"'{name}' is no name for a table.")
        if not self._exists(path):
            self.fetch(f"CREATE TABLE {_sql(path)} AS {query}", purpose)
            return self.count(Table(name, path, ()))
        if self._reads(source, path):
            raise SqlsqError(f"Cannot write to {name}: the rows come from it. Choose another name.")
        if not replace:
            raise SqlsqError(f"The table {name} exists. Add --replace to overwrite it.")
        draft = _sql([*path[:-1], unique_name("draft")])
        self.fetch(f"CREATE TABLE {draft} AS {query}", purpose)
        try:
            self.fetch(f"DROP TABLE {_sql(path)}", purpose)
        except SqlsqError:
            self.fetch(f"DROP TABLE {draft}", purpose)
            raise
        self.fetch(f"ALTER TABLE {draft} RENAME TO {_sql(path)}", purpose)
        return self.count(Table(name, path, ()))

    def _reads(self, source: Table, path: Sequence[str]) -> bool:
        """Whether the source's plan, with its views resolved, names a table of that name."""
        [(plan,)] = self.fetch(
            f"EXPLAIN EXTENDED SELECT 1 FROM {_sql(source.path)}", "read the source's plan"
        )
        table = re.escape(path[-1])
        return re.search(rf"SubqueryAlias (\S+\.)?`?{table}`?$", plan, re.I | re.M) is not None

    def row_hash(self, cells: Sequence[exp.Expr]) -> exp.Expr:
        # Spark's hash skips a NULL, which would make (NULL, 1) equal to (1, NULL).
        nulls = [exp.Is(this=cell.copy(), expression=exp.Null()) for cell in cells]
        mixed = trees.call(
            "xxhash64", *(part for pair in zip(cells, nulls, strict=True) for part in pair)
        )
        return exp.BitwiseAnd(this=mixed, expression=trees.number(2**63 - 1))


def _sql(path: Sequence[str]) -> str:
    return trees.sql_of(trees.table(*path), "spark")


def _new_session(url: str) -> Any:
    from pyspark.sql.connect.client import DefaultChannelBuilder
    from pyspark.sql.connect.client.retries import DefaultPolicy
    from pyspark.sql.connect.session import SparkSession

    try:
        channel = DefaultChannelBuilder(url)
        host, _, port = channel.endpoint.rpartition(":")
    except Exception:
        # The driver's message would quote the URL.
        raise SqlsqError("--engine is no valid URL: sc://host:port/;token=….") from None
    # By itself the client would try an unreachable server for ten minutes.
    socket.create_connection((host.strip("[]"), int(port)), _SECONDS_TO_CONNECT).close()
    # It would also log each failed query as JSON, beside the one line that we print.
    logging.getLogger("SQLQueryContextLogger").disabled = True
    spark = SparkSession(channel)
    spark.client.set_retry_policies([DefaultPolicy(max_retries=3)])
    return spark
