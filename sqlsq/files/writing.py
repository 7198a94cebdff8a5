"""Writes the rows of a query to a file, in their order, in the format that its name says."""

import os
from collections.abc import Collection, Iterable, Iterator, Mapping
from pathlib import Path

from sqlsq.core.errors import SqlsqError, listing
from sqlsq.db.catalog import Column
from sqlsq.db.session import Session
from sqlsq.db.statements import identifier, literal
from sqlsq.files import text_writers
from sqlsq.files.atomic import atomic_output
from sqlsq.files.input_file import unpacked_name
from sqlsq.files.text_writers import Outgoing, Text
from sqlsq.model.attributes import ORDERED, family_of
from sqlsq.store.roles import Declaration

_SUFFIXES = {
    ".csv": "csv",
    ".tsv": "tsv",
    ".parquet": "parquet",
    ".tab": "orange",
    ".arff": "arff",
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
}
WRITTEN_FORMATS = tuple(dict.fromkeys(_SUFFIXES.values()))
_TEXT_WRITERS = {
    "csv": text_writers.csv_text,
    "tsv": text_writers.tsv_text,
    "orange": text_writers.orange_text,
    "arff": text_writers.arff_text,
}


def write_file(
    session: Session,
    query: str,
    path: str | os.PathLike[str],
    *,
    replace: bool,
    protect: Iterable[Path] = (),
    format: str | None = None,
    roles: Mapping[str, Declaration] | None = None,
    verbatim: Collection[str] = (),
    notes_losses: bool = False,
) -> int:
    """Returns how many rows it wrote. Orange and ARFF files also declare the columns' `roles`.

    With `notes_losses`, a note names what the file cannot say of them.
    """
    path, text = Path(path), None
    purpose = f"write {path}"
    with atomic_output(session, path, replace=replace, protect=protect) as draft:
        format = _format(path, format)
        described = session.rows(f"DESCRIBE SELECT * FROM ({query})", purpose)
        columns = [Column(name, type_) for name, type_, *_ in described]
        session.events.progress(f"Writing {path.name}")
        compression = f"COMPRESSION {'gzip' if path.suffix.lower() == '.gz' else 'none'}"
        if format == "parquet":
            rows, settings = _for_parquet(query, columns), "FORMAT parquet"
        elif format == "jsonl":
            rows, settings = query, f"FORMAT json, {compression}"
        else:
            outgoing = Outgoing(
                session, query, unpacked_name(path).stem, columns, roles or {}, verbatim
            )
            text = _TEXT_WRITERS[format](outgoing)
            rows = f"SELECT {', '.join(text.cells)} FROM ({outgoing.numbered})"
            settings = (
                f"FORMAT csv, HEADER false, QUOTE '', ESCAPE '', {compression},"
                f" DELIMITER {literal(text.delimiter)}, NULLSTR {literal(text.missing)},"
                f" PREFIX {literal(text.header)}, SUFFIX {literal(chr(10))}"
            )
        copy = f"COPY ({rows}) TO {literal(str(draft))} ({settings}, USE_TMP_FILE false)"
        written = int(session.value(copy, purpose))
    for note in _losses(path.name, columns, roles or {}, text) if notes_losses else ():
        session.events.note(note)
    return written


def _losses(
    file: str, columns: list[Column], roles: Mapping[str, Declaration], text: Text | None
) -> Iterator[str]:
    lost_roles, lost_values, widened = [], [], []
    for position, column in enumerate(columns):
        said, listed = roles.get(column.name, Declaration()), text and text.values.get(position)
        if not (text and text.has_roles) and not _goes_without_saying(said, column, columns):
            lost_roles.append(column.name)
        if said.allowed and not listed:
            lost_values.append(column.name)
        elif said.allowed and listed and set(listed) != set(said.allowed):
            widened.append(column.name)
    if lost_roles:
        yield f"{file} cannot hold the role of {listing(lost_roles)}. A .tab or .arff file can."
    if lost_values:
        yield (
            f"{file} cannot hold the allowed values of {listing(lost_values)}. Set them again with"
            " describe --allow after loading it."
        )
    if widened:
        yield (
            f"{file} changes the allowed values of {listing(widened)}: it must list every value"
            " that the rows have, and can hold no range."
        )


def _goes_without_saying(said: Declaration, column: Column, columns: list[Column]) -> bool:
    """Whether the column would have its role anyway."""
    if said.role == "target":
        return column is columns[-1]
    if said.role == "nominal":
        return family_of(column.type) not in ORDERED
    return said.role != "ignore"


def is_delimited(path: str | os.PathLike[str]) -> bool:
    """Whether a file of this name is written as text that has no types."""
    return unpacked_name(Path(path)).suffix.lower() in (".csv", ".tsv")


def _format(path: Path, asked: str | None) -> str:
    found = _SUFFIXES.get(f".{asked}", asked) or _SUFFIXES.get(unpacked_name(path).suffix.lower())
    if found not in WRITTEN_FORMATS:
        if asked:
            raise SqlsqError(f"--format is one of {', '.join(WRITTEN_FORMATS)}, not '{asked}'.")
        raise SqlsqError(f"Cannot tell a format from {path.name}. End it in {listing(_SUFFIXES)}.")
    if found == "parquet" and path.suffix.lower() == ".gz":
        raise SqlsqError("Parquet is compressed already. Leave out the .gz.")
    return found


def _for_parquet(query: str, columns: list[Column]) -> str:
    """DuckDB would write a 128-bit integer, such as any sum, as a DOUBLE."""
    wide = [identifier(c.name) for c in columns if c.type in ("HUGEINT", "UHUGEINT")]
    exact = ", ".join(f"CAST({name} AS DECIMAL(38, 0)) AS {name}" for name in wide)
    return f"SELECT * REPLACE ({exact}) FROM ({query})" if wide else query
