"""Makes a table of a file: for good, remembering where it came from, or for one command."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from sqlsq.core.advice import typed
from sqlsq.core.errors import SqlsqError
from sqlsq.core.options import flags_of, given_in
from sqlsq.db.catalog import Table, describe_table, kind_at, new_table_path
from sqlsq.db.destinations import clear_for_load
from sqlsq.db.scratch import Scratch
from sqlsq.db.session import Session
from sqlsq.db.statements import identifier
from sqlsq.files import orange
from sqlsq.files.formats import check_readable, opened, read_rows
from sqlsq.files.input_file import InputFile, unpacked_name
from sqlsq.files.options import ReadOptions
from sqlsq.files.origins import LoadedFile, hash_of, origin_of
from sqlsq.files.parquet import PARQUET
from sqlsq.files.review import TableSummary, summarize, value_notes
from sqlsq.files.typing_step import TypedRows
from sqlsq.model.attributes import may_be_identifier
from sqlsq.store.readings import FileReading
from sqlsq.store.roles import Declaration, Role, declarations, declare


@dataclass(frozen=True)
class LoadedColumn:
    name: str
    type: str
    missing: int
    role: Role | None


@dataclass(frozen=True)
class LoadReport:
    """What `load` understood. `changed` is false if the table was there already."""

    table: Table
    file: Path
    format: str
    rows: int
    columns: tuple[LoadedColumn, ...]
    linked: bool
    changed: bool
    notes: tuple[str, ...]

    def to_dict(self) -> dict[str, Any]:
        return asdict(self) | {"table": self.table.name, "file": str(self.file)}


def load_file(
    session: Session,
    path: Path,
    *,
    options: ReadOptions,
    table: str | None = None,
    replace: bool = False,
    link: bool = False,
    as_source: bool = False,
    types: Mapping[str, str] | None = None,
) -> LoadReport:
    """Runs inside `session.writing()`. `as_source`: the caller goes on to learn from the table."""
    check_readable(session, path)
    name = identifier(unpacked_name(path).stem) if table is None else table
    place = new_table_path(session, name)
    name = ".".join(place[1:]).removeprefix("main.")
    file_hash = hash_of(path, link)
    given = json.dumps(given_in(options), sort_keys=True)
    taken = kind_at(session, place)
    if taken and not replace:
        existing = describe_table(session, name, place)
        origin = origin_of(session, name)
        if origin and origin.linked and not link and origin.file_hash == hash_of(path, True):
            file_hash = origin.file_hash
        if origin and origin.file_hash == file_hash and given in ("{}", origin.options):
            return _loaded_before(session, path, existing, origin, as_source)
        if taken == "VIEW" or link:
            raise _taken(session, path, options, name, as_source)
        return _if_same_rows(session, path, options, existing, as_source)
    with opened(session, path, options) as file:
        rows = read_rows(file, types or {})
        if link and (rows.format != PARQUET or file.content != path):
            raise file.refusal("--link needs a Parquet file that is not gzipped.")
        clear_for_load(session, place, rows.query, replace=replace, link=link)
        loaded = _create(session, file, rows, name, place, "VIEW" if link else "TABLE")
    summary = summarize(session, loaded)
    notes = file.notes + ([] if link else value_notes(session, loaded, rows.fields))
    said = {f.name: Declaration(f.role, f.allowed) for f in rows.fields if f.role or f.allowed}
    if rows.fields and loaded.columns[0].name != rows.fields[0].name:
        said[loaded.columns[0].name] = Declaration("ignore")
    declare(session, loaded, "file", said)
    notations = {f.name.lower(): s for f, s in zip(rows.fields, rows.notations, strict=True)}
    how = json.dumps(FileReading({}, file.delimiter, file.units_row, notations).found())
    origin = LoadedFile(
        name, str(path.absolute()), rows.format, given, link, file_hash, summary.fingerprint, how
    )
    session.execute(
        "DELETE FROM sq.loaded_files WHERE lower(source) = lower($source)",
        "record the file",
        {"source": name},
    )
    session.insert("sq.loaded_files", [origin._asdict()], "record the file")
    return _report(session, path, loaded, summary, rows.format, notes, linked=link, changed=True)


def read_temporary(
    scratch: Scratch, path: Path, *, options: ReadOptions, types: Mapping[str, str]
) -> Table:
    """A TEMP table of the file's rows, in their order. `types` are a trained run's, by column."""
    session = scratch.session
    check_readable(session, path)
    with opened(session, path, options) as file:
        rows = read_rows(file, types)
        place = ("temp", "main", scratch.name("file"))
        table = _create(session, file, rows, unpacked_name(path).stem, place, "TEMP TABLE")
    for note in file.notes:
        session.events.note(note)
    return table


def _create(
    session: Session, file: InputFile, rows: TypedRows, name: str, place: tuple[str, ...], kind: str
) -> Table:
    purpose = f"load {file.path}"
    target = identifier(*place)
    session.execute(f"CREATE {kind} {target} AS {rows.query}", purpose)
    table = describe_table(session, name, place)
    argued = any(f.name.lower() == orange.ARGUMENTS and f.role == "ignore" for f in rows.fields)
    if not argued or _has_key(session, table, rows):
        return table
    key = "row"
    while table.find_column(key):
        key = f"sq_{key}"
    numbered = f"SELECT row_number() OVER () AS {identifier(key)}, * FROM ({rows.query})"
    session.execute(f"CREATE OR REPLACE {kind} {target} AS {numbered}", purpose)
    file.notes.append(f"No column tells the rows apart, so the column {key} numbers them.")
    return describe_table(session, name, place)


def _has_key(session: Session, table: Table, rows: TypedRows) -> bool:
    targets = {field.name for field in rows.fields if field.role == "target"}
    candidates = [
        f"count(DISTINCT {identifier(column.name)}) = count(*)"
        for column in table.columns
        if column.name.lower() != orange.ARGUMENTS
        and column.name not in targets
        and may_be_identifier(table, column)
    ]
    query = f"SELECT {', '.join(['false', *candidates])} FROM {table.sql}"
    return any(session.rows(query, "look for a key")[0]) if candidates else False


def _loaded_before(
    session: Session, path: Path, table: Table, origin: LoadedFile, as_source: bool
) -> LoadReport:
    summary = summarize(session, table)
    notes = []
    if not origin.linked and summary.fingerprint != origin.table_hash:
        edited = f"The table {table.name} was edited after it was loaded from {path}"
        if as_source:
            raise SqlsqError(
                f"{edited}. Name the table to use the edits, or discard them with:"
                f" {reload_command(session, path, ReadOptions(**json.loads(origin.options)))}"
            )
        notes.append(f"{edited}. The edits are kept; --replace discards them.")
    return _report(session, path, table, summary, origin.format, notes, linked=origin.linked)


def _if_same_rows(
    session: Session, path: Path, options: ReadOptions, table: Table, as_source: bool
) -> LoadReport:
    """Other bytes may still hold the same table, as when a file was only saved again."""
    with opened(session, path, options) as file, Scratch(session) as scratch:
        rows = read_rows(file, {})
        copy = _create(
            session, file, rows, table.name, ("temp", "main", scratch.name("file")), "TEMP TABLE"
        )
        summary = summarize(session, table)
        known = declarations(session, table, "file")
        same_roles = all(
            known.get(f.name, Declaration()).role == f.role for f in rows.fields if f.role
        )
        if not same_roles or summarize(session, copy) != summary:
            raise _taken(session, path, options, table.name, as_source)
    return _report(session, path, table, summary, rows.format, file.notes)


def reload_command(session: Session, path: Path, options: ReadOptions, *more: str) -> str:
    flags = flags_of(ReadOptions, given_in(options))
    return typed("sqlsq", "load", session.path or "DB", path, "--replace", *flags, *more)


def _taken(
    session: Session, path: Path, options: ReadOptions, name: str, as_source: bool
) -> SqlsqError:
    cause = f"The table {name} exists, with other content than {path}."
    if as_source:
        return SqlsqError(f"{cause} Overwrite it with: {reload_command(session, path, options)}")
    return SqlsqError(f"{cause} Add --replace to overwrite it, or --table for another name.")


def _report(
    session: Session,
    path: Path,
    table: Table,
    summary: TableSummary,
    format_: str,
    notes: list[str],
    *,
    linked: bool = False,
    changed: bool = False,
) -> LoadReport:
    for note in notes:
        session.events.note(note)
    said = declarations(session, table, "file")
    columns = tuple(
        LoadedColumn(column.name, column.type, missing, said.get(column.name, Declaration()).role)
        for column, missing in zip(table.columns, summary.missing, strict=True)
    )
    return LoadReport(table, path, format_, summary.rows, columns, linked, changed, tuple(notes))
