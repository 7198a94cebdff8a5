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
from sqlsq.db.destinations import learned_from, read_now
from sqlsq.db.lineage import run_sources
from sqlsq.db.queries import all_rows_of, query_name
from sqlsq.db.scratch import Scratch, unique_name
from sqlsq.db.session import Row
from sqlsq.dialects.spark import Spark
from sqlsq.engines.remote import RemoteEngine, secrets_in
from sqlsq.engines.spark.replacing import Replacement, spark_name
from sqlsq.engines.spark.settings import Settings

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


def duckdb_type(name: str) -> str:
    if name.startswith("decimal("):
        return name.upper()
    plain, _, collation = name.partition(" collate ")
    found = _TYPES.get(re.sub(r"\(\d+\)$", "", plain), name)
    return f"{found} COLLATE {collation}" if collation and found == "VARCHAR" else found


class SparkEngine(RemoteEngine):
    """A session of the caller's is left open, with its settings as they were."""

    name, dialect = "Spark", Spark()
    zone_query = "SELECT current_timezone()"

    def __init__(self, scratch: Scratch, spark: Any) -> None:
        self._is_own = isinstance(spark, str)
        super().__init__(scratch, secrets_in(spark) if self._is_own else [])
        self._tag = f"sqlsq-{uuid.uuid4().hex}"
        self._views: list[str] = []
        self._spark = spark
        # pyspark warns of pandas, which we do not use, and of a deprecated setting that we check.
        with warnings.catch_warnings(action="ignore"):
            self.run(None, "connect", self._connect)

    def _connect(self) -> None:
        if self._is_own:
            self._spark = _new_session(self._spark)
        self._version = f"spark {self._spark.version}"
        # A tag belongs to a thread, and this one runs every statement.
        with suppress(Exception):
            self._spark.addTag(self._tag)
        self._settings = Settings(self._spark)

    @property
    def version(self) -> str:
        return self._version

    def cancel(self) -> None:
        with suppress(Exception):
            self._spark.interruptTag(self._tag)

    def close(self) -> None:
        # The connection may be gone, which the failed statement has already reported.
        with suppress(Exception):
            for view in self._views:
                self._spark.catalog.dropTempView(view)
        with suppress(Exception):
            if self._is_own:
                self._spark.stop()
            else:
                self._settings.restore()
        super().close()

    def cause_of(self, error: Exception) -> str:
        chain = f"{error} {error.__cause__}"
        if re.search("UNAVAILABLE|RETRIES_EXCEEDED", chain):
            return "the server cannot be reached"
        if re.search("UNAUTHENTICATED|PERMISSION_DENIED", chain):
            return "the server refused the login"
        return super().cause_of(error)

    def _query(self, query: str, purpose: str, read: Callable[[Any], T]) -> T:
        self._settings.check(query)
        return self.run(query, purpose, lambda: read(self._spark.sql(query)))

    def fetch(self, query: str, purpose: str) -> list[Row]:
        result = self._query(query, purpose, lambda frame: frame.toArrow())
        return list(zip(*(column.to_pylist() for column in result.columns), strict=True))

    def _exists(self, path: Sequence[str]) -> bool:
        return bool(
            self.run(
                None, "find a table", lambda: self._spark.catalog.tableExists(spark_name(path))
            )
        )

    def table(self, name: str) -> Table:
        path = name_parts(name)
        if not 1 <= len(path) <= 3 or not self._exists(path):
            raise SqlsqError(f"Spark has no table '{name}'.")
        return Table(name, path, self._columns(name, path))

    def query_table(self, query: str) -> Table:
        name, path = query_name(query), self.kept(all_rows_of(query), "run the query")
        return Table(name, path, self._columns(name, path), query=query)

    def kept(self, query: str, purpose: str) -> tuple[str, ...]:
        """Spark has no snapshots, so the result is cached on its executors."""
        view = unique_name("query")
        self._query(query, "read the query", lambda frame: frame.createTempView(view))
        self._views.append(view)
        self.fetch(f"CACHE TABLE {view}", purpose)
        return (view,)

    def _columns(self, name: str, path: Sequence[str]) -> tuple[Column, ...]:
        query = f"SELECT * FROM {spark_name(path)}"
        fields = self._query(query, f"describe {name}", lambda frame: frame.dtypes)
        return tuple(Column(column, duckdb_type(type_)) for column, type_ in fields)

    def local_query(self, query: str, purpose: str) -> str:
        rows = self._query(query, purpose, lambda frame: frame.toArrow())
        return f"FROM {self.scratch.copy('fetched', rows, purpose)}"

    def write_table(self, name: str, query: str, source: Table, replace: bool) -> int:
        path, purpose = name_parts(name), f"write the table {name}"
        if not 1 <= len(path) <= 3:
            raise SqlsqError(f"'{name}' is no name for a table.")
        if self._exists(path):
            self._check_replaceable(name, path, source.origin, replace)
            Replacement(path, lambda sql: self.fetch(sql, purpose), self._exists).write(query)
        else:
            self.fetch(f"CREATE TABLE {spark_name(path)} AS {query}", purpose)
        return self.count(Table(name, path, ()))

    def _check_replaceable(
        self, name: str, path: Sequence[str], source: Table, replace: bool
    ) -> None:
        if self._reads(source.query or f"SELECT 1 FROM {spark_name(source.path)}", path):
            raise read_now(name)
        for run, table, query in run_sources(self.session, "spark"):
            if self._reads(query or f"SELECT 1 FROM {spark_name(name_parts(table))}", path):
                raise learned_from(name, run)
        if not replace:
            raise SqlsqError(f"The table {name} exists. Add --replace to overwrite it.")
        old = self.run(None, "find a table", lambda: self._spark.catalog.getTable(spark_name(path)))
        if old.isTemporary or old.tableType == "VIEW":
            raise SqlsqError(f"{name} is a view. Drop it yourself, or choose another name.")

    def _reads(self, query: str, path: Sequence[str]) -> bool:
        """Whether the query's plan, with its views resolved, names that table."""
        try:
            [(plan,)] = self.fetch(f"EXPLAIN EXTENDED {all_rows_of(query)}", "read a source's plan")
        except SqlsqError:
            # A run's source may be gone. Then any word of it may be the table.
            return path[-1].lower() in re.findall(r"\w+", query.lower())
        table = r"\.".join(f"`?{re.escape(part)}`?" for part in path[-2:])
        return re.search(rf"SubqueryAlias (\S+\.)?{table}$", plan, re.I | re.M) is not None

    def row_hash(self, cells: Sequence[exp.Expr]) -> exp.Expr:
        # Spark's hash skips a NULL, which would make (NULL, 1) equal to (1, NULL).
        nulls = [exp.Is(this=cell.copy(), expression=exp.Null()) for cell in cells]
        mixed = trees.call(
            "xxhash64", *(part for pair in zip(cells, nulls, strict=True) for part in pair)
        )
        return exp.BitwiseAnd(this=mixed, expression=trees.number(2**63 - 1))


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
