"""Gives a frame's columns types that DuckDB reads exactly. It imports only the frame's library."""

from collections.abc import Callable
from decimal import Decimal
from typing import Any

from sqlsq.core.errors import listing
from sqlsq.files.nanoseconds import cut_notes

_EXACT_IN_A_DOUBLE = 2**53


class _NoSuchTypeError(Exception):
    """DuckDB has no type for the column's values."""


def library_of(frame: Any) -> str:
    """pandas, polars or pyarrow, also for a subclass of their tables."""
    homes = (kind.__module__.partition(".")[0] for kind in type(frame).__mro__)
    return next((home for home in homes if home in ("pandas", "polars", "pyarrow")), "")


def readable(frame: Any, notes: list[str]) -> Any:
    """The frame itself stays as it is."""
    convert = _CONVERTERS.get(library_of(frame))
    if convert is None or not hasattr(frame, "shape"):
        return frame
    spelled: list[str] = []
    frame = convert(frame, spelled)
    if spelled:
        notes.append(f"Read as text, for want of a type that holds them: {listing(spelled)}.")
    if library_of(frame) == "pandas":
        notes += cut_notes([str(name) for name, column in frame.items() if _is_too_fine(column)])
    return frame


def _pandas(frame: Any, spelled: list[str]) -> Any:
    frame = frame.copy(deep=False)
    for at, (name, column) in enumerate(frame.items()):
        try:
            converted = _pandas_column(column)
        except _NoSuchTypeError:
            converted = column.astype(object).map(str, na_action="ignore")
            spelled.append(str(name))
        if converted is not column:
            frame.isetitem(at, converted)
    return frame


def _pandas_column(column: Any) -> Any:
    dtype, name = column.dtype, column.dtype.name
    if name.startswith("Sparse"):
        return _pandas_column(column.sparse.to_dense())
    if name == "category":
        if dtype.categories.dtype.name.startswith("interval"):
            return column.cat.rename_categories(str)
        is_text = dtype.categories.inferred_type == "string"
        return column if is_text else _objects(column.astype(object))
    if name.startswith("period"):
        return column.dt.start_time
    if name.startswith("halffloat"):
        return column.astype("float32[pyarrow]")
    if name.startswith(("interval", "complex", "float128", "decimal256")):
        raise _NoSuchTypeError
    if not getattr(dtype, "isnative", True):
        return column.astype(dtype.newbyteorder())
    return _objects(column) if name == "object" else column


def _objects(column: Any) -> Any:
    """DuckDB takes NumPy's numbers for text, and would round a mix of numbers to floats."""
    import numpy as np
    import pandas as pd

    if pd.api.types.infer_dtype(column) in ("string", "empty"):
        return column
    numpy_numbers = (np.integer, np.floating, np.bool_)
    cells = [
        None if is_missing else cell.item() if isinstance(cell, numpy_numbers) else cell
        for cell, is_missing in zip(column, column.isna(), strict=True)
    ]
    kinds = set(map(type, cells)) - {type(None)}
    if kinds in ({pd.Period}, {pd.Timestamp}) and (typed := column.infer_objects()).dtype != object:
        return _pandas_column(typed)
    if len(kinds) > 1 and kinds <= {bool, int, float, Decimal}:
        is_exact = Decimal in kinds or any(
            type(cell) is int and abs(cell) > _EXACT_IN_A_DOUBLE for cell in cells
        )
        cells = [cell if cell is None else _number(cell, is_exact) for cell in cells]
    return pd.Series(cells, index=column.index, dtype=object)


def _number(cell: float | Decimal, is_exact: bool) -> float | Decimal:
    number = int(cell) if isinstance(cell, bool) else cell
    return Decimal(str(number)) if is_exact else number


def _is_too_fine(column: Any) -> bool:
    """DuckDB reads the zoned times of pandas in microseconds."""
    return getattr(column.dtype, "tz", None) is not None and bool(column.dt.nanosecond.any())


def _polars(frame: Any, spelled: list[str]) -> Any:
    import polars as pl

    converted = []
    for column in frame.get_columns():
        kind = str(column.dtype)
        if kind == "Float16":
            converted.append(column.cast(pl.Float32))
        elif kind in ("Object", "Int128", "UInt128"):
            converted.append(pl.Series(column.name, _texts(column.to_list()), pl.String))
            spelled.append(column.name)
    return frame.with_columns(converted)


def _arrow(frame: Any, spelled: list[str]) -> Any:
    import pyarrow as pa

    for at, field in enumerate(frame.schema):
        column = frame.column(at)
        if pa.types.is_float16(field.type):
            column = column.cast(pa.float32())
        elif pa.types.is_decimal256(field.type) and field.type.precision <= 38:
            column = column.cast(pa.decimal128(field.type.precision, field.type.scale))
        elif pa.types.is_decimal256(field.type):
            column = column.cast(pa.string())
            spelled.append(field.name)
        else:
            continue
        frame = frame.set_column(at, field.name, column)
    return frame


def _texts(cells: list[Any]) -> list[str | None]:
    return [None if cell is None else str(cell) for cell in cells]


_CONVERTERS: dict[str, Callable[[Any, list[str]], Any]] = {
    "pandas": _pandas,
    "polars": _polars,
    "pyarrow": _arrow,
}
