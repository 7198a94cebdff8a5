"""Finds a SOURCE: in the database of the runs, or with --engine in another engine."""

from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from importlib.util import find_spec
from typing import Any

from sqlsq.core.errors import SqlsqError
from sqlsq.db.catalog import Table
from sqlsq.db.scratch import Scratch
from sqlsq.db.session import Session
from sqlsq.engines import sources
from sqlsq.engines.base import Engine
from sqlsq.engines.local import LocalEngine
from sqlsq.engines.remote import RemoteEngine
from sqlsq.files import ReadOptions


@contextmanager
def located(
    session: Session,
    source: sources.Source,
    engine: Any = None,
    reading: ReadOptions | None = None,
    *,
    types: Mapping[str, str] | None = None,
) -> Iterator[tuple[Engine, Table]]:
    """`engine` is a URL or a SparkSession. A file is loaded, or with `types` only read."""
    with Scratch(session) as scratch:
        if engine is not None:
            if not isinstance(source, str) or reading not in (None, ReadOptions()):
                raise SqlsqError("With --engine, SOURCE is a table or a query there, not a file.")
            with closing(_connect(scratch, engine)) as remote:
                yield remote, remote.source(source)
        elif types is None:
            yield LocalEngine(scratch), sources.learning_table(scratch, source, reading)
        else:
            yield LocalEngine(scratch), sources.reading_table(scratch, source, reading, types)


def _connect(scratch: Scratch, engine: Any) -> RemoteEngine:
    scheme = engine.partition("://")[0] if isinstance(engine, str) else None
    if scheme in ("postgresql", "postgres"):
        _require("postgres", "psycopg")
        from sqlsq.engines.postgres import PostgresEngine

        return PostgresEngine(scratch, engine)
    if scheme == "sc" or type(engine).__name__ == "SparkSession":
        _require("spark", "pyspark", "pyarrow")
        from sqlsq.engines.spark import SparkEngine

        return SparkEngine(scratch, engine)
    raise SqlsqError("--engine is a URL that starts with postgresql:// or sc://.")


def _require(extra: str, *modules: str) -> None:
    if not all(map(find_spec, modules)):
        raise SqlsqError(f"This engine needs sqlsq's extra '{extra}': pip install \".[{extra}]\".")
