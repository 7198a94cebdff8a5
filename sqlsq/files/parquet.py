"""Parquet, which brings its own types."""

from collections.abc import Collection, Sequence

from sqlsq.core.errors import SqlsqError, listing
from sqlsq.db.catalog import Column
from sqlsq.db.session import Session
from sqlsq.db.statements import identifier, statement
from sqlsq.files.input_file import InputFile, path_literal
from sqlsq.files.nanoseconds import in_microseconds
from sqlsq.files.typing_step import TypedRows

PARQUET = "Parquet"
_PURPOSE = "read the Parquet columns"


def read_parquet(file: InputFile, tested: Collection[str]) -> TypedRows:
    """`tested` are the columns that a run needs, in lower case."""
    path = path_literal(file.content)
    rows = f"read_parquet({path}, hive_partitioning = false)"
    try:
        columns = columns_of(file.probe, rows)
    except SqlsqError as error:
        raise file.refusal("it is not Parquet, or is truncated or damaged.") from error
    file.check_width(len(columns))
    carried = [
        c for c in columns if file.trained.others != "typed" and c.name.lower() not in tested
    ]
    cells, notes = parquet_cells(file.probe, path, rows, columns, carried)
    file.notes.extend(notes)
    return TypedRows(PARQUET, f"SELECT {selected(cells, columns)} FROM {rows}")


def columns_of(session: Session, rows: str) -> list[Column]:
    return [Column(*described[:2]) for described in session.rows(f"DESCRIBE FROM {rows}", _PURPOSE)]


def parquet_cells(
    session: Session,
    paths: str,
    rows: str,
    columns: Sequence[Column],
    carried: Collection[Column] = (),
) -> tuple[dict[str, str], list[str]]:
    """SQL for each column of the `rows` in these `paths`, and notes on what is not exact."""
    index = session.value(statement("files/pandas_index", paths=paths), _PURPOSE) or []
    converted, notes = in_microseconds(session, rows, (c for c in columns if c not in carried))
    inexact = statement("files/inexact_columns", paths=paths)
    types = {column.name.lower(): column.type for column in columns}
    for name, found in session.rows(inexact, _PURPOSE):
        if type_ := types.get(name.lower()):
            notes.append(f"{name} is stored as {listing(found)}, and read as {type_}.")
    # pandas stores its index last, where it would be taken for the target.
    ordered = sorted(columns, key=lambda column: column.name not in index)
    return {c.name: converted.get(c.name, identifier(c.name)) for c in ordered}, notes


def selected(cells: dict[str, str], columns: Sequence[Column]) -> str:
    """A star where that will do, so that a view follows a file that gains a column."""
    if list(cells.values()) == [identifier(column.name) for column in columns]:
        return "*"
    return ", ".join(f"{cell} AS {identifier(name)}" for name, cell in cells.items())
