"""What a data frame needs on its way into the database."""

from collections.abc import Mapping
from typing import Any

from sqlsq.db.catalog import Table, describe_table
from sqlsq.db.session import Session
from sqlsq.db.statements import identifier


def library_of(frame: Any) -> str:
    """pandas, polars or pyarrow, also for a subclass of their tables. It imports none of them."""
    homes = (kind.__module__.partition(".")[0] for kind in type(frame).__mro__)
    return next((home for home in homes if home in ("pandas", "polars", "pyarrow")), "")


def readable(frame: Any) -> Any:
    """The same frame without what DuckDB cannot read: ranges of `pandas.cut`, sparse columns."""
    if library_of(frame) != "pandas":
        return frame
    frame = frame.copy(deep=False)
    for at, dtype in enumerate(frame.dtypes):
        if dtype.name == "category" and dtype.categories.dtype.name.startswith("interval"):
            frame.isetitem(at, frame.iloc[:, at].cat.rename_categories(str))
        elif dtype.name.startswith("Sparse"):
            frame.isetitem(at, frame.iloc[:, at].sparse.to_dense())
    return frame


def with_empty_columns_as(session: Session, copy: Table, types: Mapping[str, str]) -> Table:
    """Gives a frame's copy these types where a column has no value, and so no type of its own."""
    found = ((copy.find_column(name), kind) for name, kind in types.items())
    others = {identifier(c.name): kind for c, kind in found if c and c.type != kind}
    if not others:
        return copy
    purpose = "read the data frame"
    counts = (f"count(nullif({column}::VARCHAR, 'nan'))" for column in others)
    [known] = session.rows(f"SELECT {', '.join(counts)} FROM {copy.sql}", purpose)
    for (column, kind), cells in zip(others.items(), known, strict=True):
        if not cells:
            session.execute(
                f"ALTER TABLE {copy.sql} ALTER {column} TYPE {kind} USING NULL", purpose
            )
    return describe_table(session, copy.name, copy.path)
