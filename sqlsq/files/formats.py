"""Tells a file's format from its content and its name, and reads it as a typed query."""

import os
import re
import shutil
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import replace
from itertools import islice
from pathlib import Path

from sqlsq.core.errors import SqlsqError, suggestion
from sqlsq.core.options import flag_of
from sqlsq.db.session import Session
from sqlsq.files import arff, baskets, c45, delimited, excel, json_lines, parquet, rses
from sqlsq.files.atomic import is_database
from sqlsq.files.input_file import InputFile
from sqlsq.files.options import ReadOptions, given_by_user
from sqlsq.files.typing_step import TypedRows, type_cells

_TYPING = {"missing", "text", "number", "date_format", "first_year"}
_GRID = _TYPING | {"decimal", "no_header", "header_line", "all_rows"}
_DELIMITED = _GRID | {"encoding", "delimiter"}
# The options that each format can honour.
_OPTIONS = {
    "csv": _DELIMITED,
    "tsv": _DELIMITED,
    "orange": _DELIMITED,
    "rses": _TYPING | {"encoding"},
    "arff": _TYPING | {"encoding"},
    "c45": _TYPING | {"encoding"},
    "jsonl": _TYPING | {"encoding"},
    "xlsx": _GRID | {"sheet"},
    "parquet": set[str](),
    "baskets": {"baskets", "encoding", "delimiter", "missing", "no_header", "header_line"},
}
FORMATS = tuple(_OPTIONS)
_ALIASES = {"excel": "xlsx", "c4.5": "c45", "json": "jsonl", "ndjson": "jsonl", "basket": "baskets"}
_READERS = {
    "rses": rses.read_rses,
    "arff": arff.read_arff,
    "c45": c45.read_c45,
    "jsonl": json_lines.read_json_lines,
    "xlsx": excel.read_workbook,
}
_BINARY = {b"PAR1": "parquet", b"PK\x03\x04": "xlsx"}
_UNSUPPORTED = {
    rb"\xd0\xcf\x11\xe0": "an old or password-protected workbook. Save it as a plain .xlsx",
    rb"SQLite format 3": "an SQLite database. Export the table as CSV",
    rb".{8}DUCK": "a DuckDB database. Give it as DB, and one of its tables as the source",
    rb"BZh\d1AY|\xfd7zXZ|\x28\xb5\x2f\xfd|7z\xbc\xaf|\x1f\x8b": "an archive. Unpack it",
    rb"%PDF-|\x89PNG|\xff\xd8\xff": "a document or a picture. Export the table as CSV",
    rb"(?i)\s*<(!doctype html|html|\?xml)": "HTML or XML. Export the table as CSV",
}


def check_readable(session: Session, path: Path) -> None:
    if not os.path.exists(path):
        nearby = [p.name for p in islice(path.parent.glob("*.*"), 2_000)]
        hint = suggestion(path.name, nearby)
        raise SqlsqError(f"There is no file {path}.{hint if 'Did you' in hint else ''}")
    if not path.is_file():
        raise SqlsqError(f"{path} is a {'folder' if path.is_dir() else 'stream'}, not a file.")
    # Closing a second handle on the database would also release this process's lock on it.
    if is_database(session, path):
        raise SqlsqError(f"{path} is the database itself. Name one of its tables, or a data file.")
    if not os.access(path, os.R_OK):
        raise SqlsqError(f"No permission to read {path}.")


@contextmanager
def opened(session: Session, path: Path, options: ReadOptions) -> Iterator[InputFile]:
    """The file, for as long as a query from `read_rows` may run."""
    events, scratch = session.events, Path(tempfile.mkdtemp(prefix="sqlsq-"))
    is_kept = False
    try:
        with (
            closing(session.connection.cursor()) as connection,
            # Its statements are not shown: they only look, and some are meant to fail.
            closing(Session(connection)) as probe,
        ):
            events.progress(f"Reading {path.name}")
            yield InputFile(path, options, scratch, probe)
        is_kept = events.keeps_copies and any(scratch.iterdir())
    finally:
        if is_kept:
            events.note(f"The statements read a copy of {path.name}, which stays in {scratch}.")
        else:
            shutil.rmtree(scratch, ignore_errors=True)


def read_rows(file: InputFile, types: Mapping[str, str]) -> TypedRows:
    name = _find_format(file)
    for option in given_by_user(file.options).keys() - _OPTIONS[name] - {"format"}:
        raise file.refusal(f"{flag_of(file.options, option)} does not apply to the format {name}.")
    if name == "parquet":
        return parquet.read_parquet(file, {name.lower() for name in types})
    if name == "baskets":
        return baskets.read_baskets(file)
    file.options = _with_remembered(file)
    cells = _READERS.get(name, delimited.read_delimited)(file)
    return type_cells(file, cells, {name.lower(): type_ for name, type_ in types.items()})


def _with_remembered(file: InputFile) -> ReadOptions:
    """Adds the options of a run's file that say what cells mean, however a file is laid out."""
    given, remembered = file.options, file.trained.reading.options
    return replace(
        given,
        missing=(*given.missing, *remembered.get("missing", ())),
        date_format=given.date_format or remembered.get("date_format"),
        first_year=given.first_year or remembered.get("first_year"),
        all_rows=given.all_rows or remembered.get("all_rows", False),
    )


def _find_format(file: InputFile) -> str:
    """Also decodes a file of text."""
    asked = (file.options.format or "").lower()
    asked = _ALIASES.get(asked, asked)
    if asked not in ("", "tab", *FORMATS):
        raise SqlsqError(f"--format is one of {', '.join(FORMATS)}, not '{asked}'.")
    start = file.start(4_096)
    if not start:
        raise file.refusal("it is empty.")
    for pattern, what in _UNSUPPORTED.items():
        if re.match(pattern, start, re.DOTALL) and not asked:
            raise file.refusal(f"it is {what}.")
    binary = _BINARY.get(start[:4]) if b"\0" in start else None
    if binary or asked in _BINARY.values():
        return asked or binary or ""
    if not asked and file.suffix == ".parquet":
        raise file.refusal("it is not Parquet. If it is text, say so with --format.")
    file.decode()
    if b"\0" in file.start(8):
        raise file.refusal("it is not text, or is UTF-16 with no mark: add --encoding utf-16-le.")
    if file.options.baskets and asked in ("", "csv", "tsv"):
        return "baskets"
    return asked if asked in FORMATS else _text_format(file)


def _text_format(file: InputFile) -> str:
    if c45.companion(file.path):
        return "c45"
    lines = (line.strip() for _, line in islice(file.lines(), 10_000))
    first, second, *_ = [*islice((t for t in lines if t and t[0] not in "%#$"), 2), "", ""]
    if file.suffix == ".arff" or re.match(r"(?i)@relation\s", first):
        return "arff"
    if re.match(r"(?i)TABLE\b", first) and re.fullmatch(r"(?i)ATTRIBUTES\s+\d+", second):
        return "rses"
    if file.suffix in (".jsonl", ".ndjson", ".json") or re.match(r'\{\s*".*\}$', first):
        return "jsonl"
    if file.suffix == ".basket":
        return "baskets"
    return "c45" if file.suffix == ".names" else "csv"
