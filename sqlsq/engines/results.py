"""Hands rows back in the form in which they came."""

from typing import Any

from duckdb import DuckDBPyRelation

from sqlsq.db.session import Session
from sqlsq.db.statements import identifier
from sqlsq.engines.frame_types import library_of
from sqlsq.engines.sources import is_frame


def result_like(session: Session, source: Any, query: str, purpose: str) -> Any:
    """A pandas, Polars or Arrow table for a source of that kind, and else a DuckDB relation.

    `query` returns the source's columns and then its own, with the rows in the source's order.
    """
    if not is_frame(source):
        return session.relation(query, purpose)
    library = library_of(source)
    # A caller's own connection may have traded the order of rows for speed.
    keeps_order = session.value("SELECT current_setting('preserve_insertion_order')", purpose)

    def fetch() -> Any:
        result = _fetched(session.connection.sql(query), library)
        is_whole = library and hasattr(source, "shape") and len(result) == source.shape[0]
        return _beside(source, result, library) if is_whole and keeps_order else result

    return session.run(query, purpose, fetch)


def _fetched(relation: DuckDBPyRelation, library: str) -> Any:
    if library == "pandas":
        return relation.df()
    return _for_polars(relation) if library == "polars" else relation.to_arrow_table()


def _for_polars(relation: DuckDBPyRelation) -> Any:
    """Polars cannot read DuckDB's intervals, so durations travel as microseconds."""
    import polars as pl

    types = zip(relation.columns, relation.types, strict=True)
    spans = [name for name, type_ in types if str(type_) == "INTERVAL"]
    if spans:
        counts = ", ".join(f"epoch_us({identifier(name)}) AS {identifier(name)}" for name in spans)
        relation = relation.project(f"* REPLACE ({counts})")
    return relation.pl().cast(dict.fromkeys(spans, pl.Duration("us")))


def _beside(source: Any, result: Any, library: str) -> Any:
    """The source's own columns, whose types and index a trip through SQL would change."""
    width = source.shape[1]
    if library == "pandas":
        return source.assign(**result.iloc[:, width:].set_axis(source.index))
    if library == "polars":
        return source.hstack(result.get_columns()[width:])
    own = type(result).from_arrays(source.columns, schema=source.schema)
    for name in result.column_names[width:]:
        own = own.append_column(name, result[name])
    return own
