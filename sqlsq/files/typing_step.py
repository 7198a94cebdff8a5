"""The one step that turns any reader's text cells into typed columns, from all their values."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from sqlsq.core.errors import listing, plural, suggestion
from sqlsq.db.statements import identifier
from sqlsq.files import dates
from sqlsq.files.cells import Cells, Field, FieldKind, UnreadableError
from sqlsq.files.conversions import Conversion, TextColumn
from sqlsq.files.escapes import cleaned_name
from sqlsq.files.input_file import InputFile, quoted_excerpt
from sqlsq.files.shapes import profile_cells
from sqlsq.files.typist import Typist
from sqlsq.model.attributes import CALENDAR, NUMBERS, Family, family_of
from sqlsq.store.readings import Notation


@dataclass(frozen=True)
class TypedRows:
    """A query for a file's table, and what the file declares about each of its columns."""

    format: str
    query: str
    fields: Sequence[Field] = ()
    notations: Sequence[Notation] = ()


def type_cells(file: InputFile, cells: Cells, types: Mapping[str, str]) -> TypedRows:
    """`types` holds the DuckDB types that a trained run expects, by lower-case column name."""
    file.check_width(len(cells.fields))
    notes = len(file.notes)
    try:
        return _type_cells(file, cells, types)
    except UnreadableError:
        if cells.reread is None:
            raise
    del file.notes[notes:]
    return _type_cells(file, cells.reread(), types)


def _type_cells(file: InputFile, cells: Cells, types: Mapping[str, str]) -> TypedRows:
    fields = _with_kinds(file, _named(file, cells.fields), types)
    profile = profile_cells(
        file,
        replace(cells, fields=fields),
        [position for position, field in enumerate(fields) if field.kind != "text"],
        in_full={p for p, f in enumerate(fields) if "DECIMAL" in types.get(f.name.lower(), "")},
    )
    if profile.empty_rows:
        file.notes.append(f"Skipped {plural(profile.empty_rows, 'empty row')}.")
    if profile.headers:
        repeats = plural(profile.headers, "repeat")
        file.notes.append(f"Skipped {repeats} of the header among the rows.")
    columns = [TextColumn(file, profile, *numbered) for numbered in enumerate(fields)]
    columns = _without_strays(file, cells, columns)
    typist = Typist(columns, types)
    conversions = [typist.convert(column) for column in columns]
    file.notes.extend(conversion.note for conversion in conversions if conversion.note)
    _note_absent_words(file, columns, conversions)
    is_used = any(dates.fits_date_format(c) or dates.takes_order(c) for c in columns)
    if file.options.date_format and not types and not is_used:
        raise file.refusal(f"no column's dates all fit --date-format {file.options.date_format}.")
    selected = ", ".join(
        f"{conversion.sql} AS {identifier(column.field.name)}"
        for column, conversion in zip(columns, conversions, strict=True)
    )
    query = f"SELECT {selected} FROM ({profile.query})"
    return TypedRows(
        cells.format,
        query,
        [column.field for column in columns],
        [each.notation for each in conversions],
    )


def _named(file: InputFile, fields: Sequence[Field]) -> list[Field]:
    """Gives every column a name of its own. DuckDB's names do not tell letter cases apart."""
    names = [(f.name if f.exact else cleaned_name(f.name)).replace("\0", "") for f in fields]
    written = {name.lower() for name in names}
    taken: dict[str, int] = {}
    named, renamed = [], []
    for position, (field, name) in enumerate(zip(fields, names, strict=True), 1):
        unique = base = name or f"column{position}"
        while unique.lower() in taken or (unique != name and unique.lower() in written):
            taken[base.lower()] = taken.get(base.lower(), 1) + 1
            unique = f"{base}_{taken[base.lower()]}"
        taken.setdefault(unique.lower(), 1)
        if name and unique != name:
            renamed.append(unique)
        named.append(replace(field, name=unique))
    if renamed:
        file.notes.append(f"Column names repeat. The later ones are now {listing(renamed)}.")
    return named


def _with_kinds(file: InputFile, fields: list[Field], types: Mapping[str, str]) -> list[Field]:
    """--text, --number and a trained run overrule what the file says."""
    names, remembered = {f.name.lower(): f.name for f in fields}, file.trained.reading.options
    asked: dict[FieldKind, Sequence[str]] = {
        "number": file.options.number,
        "text": file.options.text,
    }
    kinds = {name.lower(): kind for kind in asked for name in remembered.get(kind, ())}
    if file.trained.others == "text":
        kinds = {field.name.lower(): "text" for field in fields}
    kinds |= {name: _kind_of(type_) for name, type_ in types.items()}
    for kind, columns in asked.items():
        for name in columns:
            if name.lower() not in names:
                hint = suggestion(name, names.values())
                raise file.refusal(f"--{kind} names no column: '{name}'.{hint}")
            kinds[name.lower()] = kind
    return [replace(field, kind=kinds.get(field.name.lower(), field.kind)) for field in fields]


def _kind_of(type_: str) -> FieldKind:
    family = family_of(type_)
    if family in NUMBERS:
        return "number"
    if family in CALENDAR or family is Family.TIME:
        return "time"
    return "boolean" if family is Family.BOOLEAN else "text"


def _without_strays(file: InputFile, cells: Cells, columns: list[TextColumn]) -> list[TextColumn]:
    """Leaves out columns with neither a name nor a value, which stray delimiters make."""
    kept = [
        column
        for column, field in zip(columns, cells.fields, strict=True)
        if field.name.strip()
        or field.kind == "text"
        or column.profile.shapes.get(column.position, True)
        or (file.options.no_header and column is not columns[-1])
    ]
    if not kept:
        raise file.refusal("it is empty.")
    if len(kept) < len(columns):
        strays = plural(len(columns) - len(kept), "column")
        file.notes.append(f"Skipped {strays} with no name and no values.")
    return kept


def _note_absent_words(
    file: InputFile, columns: Sequence[TextColumn], conversions: Sequence[Conversion]
) -> None:
    found = [
        f"{quoted_excerpt(tally.example)} in {column.field.name}"
        for column, conversion in zip(columns, conversions, strict=True)
        if conversion.type != "VARCHAR"
        and (tally := column.profile.shapes[column.position].get("absent"))
    ]
    if found:
        file.notes.append(f"Read as missing: {listing(found, most=5)}.")
