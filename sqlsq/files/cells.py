"""What every reader hands to the typing step: text cells in SQL, and what the file says of them."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import duckdb

from sqlsq.core.errors import SqlsqError
from sqlsq.db.failures import first_line
from sqlsq.db.session import Row
from sqlsq.db.statements import literal, statement
from sqlsq.files import limits
from sqlsq.files.input_file import InputFile, path_literal
from sqlsq.store.roles import Role

# "string" is text that may turn out to hold dates, but never numbers.
FieldKind = Literal["any", "text", "string", "number", "boolean", "time"]
BOOLEAN_VALUES = ("false", "true")


@dataclass(frozen=True)
class Field:
    """A column as its file describes it."""

    name: str
    kind: FieldKind = "any"
    role: Role | None = None
    allowed: tuple[str, ...] | None = None
    exact: bool = False  # the format has told text from padding and from missing values already
    decimal: str | None = None
    date_format: str | None = None
    first_year: int | None = None
    has_fractions: bool = False  # that the format stores as numbers, and so spells with a point
    is_share: bool = False  # it holds 0.25 and shows 25%


def nominal_field(name: str, values: Sequence[str] | None, exact: bool = False) -> Field:
    if values is not None and tuple(values) == BOOLEAN_VALUES:
        return Field(name, "boolean", "nominal")
    allowed = None if values is None else tuple(dict.fromkeys(values))
    return Field(name, "text", "nominal", allowed, exact)


@dataclass(frozen=True)
class Cells:
    """`query` gives the VARCHAR columns c0, c1, …, one for each field, in the file's order."""

    format: str
    fields: Sequence[Field]
    query: str
    missing: tuple[str, ...] = ("?",)
    skips_empty_rows: bool = False
    # Reads the file again line by line, if DuckDB's strict reader should give up on it.
    reread: Callable[[], "Cells"] | None = None
    fewest_rows: int = 0  # it has also given up if it finds fewer
    # SQL for a row that repeats the header, and for one that only `reread` can judge.
    is_header: str = "false"
    is_doubtful: str = "false"


def csv_query(
    path: Path,
    width: int,
    delimiter: str = ",",
    skip: int = 0,
    quote: str = '"',
    line_end: str = "\n",
) -> str:
    longest = min(limits.LONGEST_ROW, path.stat().st_size + 1024)
    return statement(
        "files/read_csv",
        path=path_literal(path),
        columns=", ".join(f"c{index}: 'VARCHAR'" for index in range(width)),
        delimiter=literal(delimiter),
        quote=literal(quote),
        line_end=literal(line_end.encode("unicode_escape").decode()),
        skip=skip,
        longest=longest,
        buffer=2 * longest,
    )


def spool(file: InputFile, rows: Iterable[Sequence[str | None]]) -> Path:
    """Writes rows as a CSV that DuckDB reads back exactly: None as NULL, and "" as itself."""
    path = file.new_file()
    with path.open("wb") as stream:
        for row in rows:
            cells = ("" if cell is None else '"' + cell.replace('"', '""') + '"' for cell in row)
            line = (",".join(cells) + "\n").encode(errors="replace")
            if len(line) > limits.LONGEST_ROW:
                raise file.row_too_long(None)
            stream.write(line)
    return path


class UnreadableError(SqlsqError):
    """DuckDB's reader gave up on the text."""


def probe_rows(file: InputFile, query: str, purpose: str) -> list[Row]:
    try:
        return file.probe.rows(query, purpose)
    except SqlsqError as error:
        cause = error.__cause__
        if isinstance(cause, duckdb.InvalidInputException | duckdb.NotImplementedException):
            raise UnreadableError(f"{file.path}: {first_line(cause)[:200]}") from cause
        raise
