"""The one step that turns any reader's text cells into typed columns, from all their values."""

import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from sqlsq.core.errors import SqlsqError, listing, plural, suggestion
from sqlsq.db.statements import identifier
from sqlsq.files import dates, numbers
from sqlsq.files.cells import Cells, Field, FieldKind, UnreadableError
from sqlsq.files.conversions import AmbiguityError, Conversion, MisfitError, TextColumn
from sqlsq.files.escapes import cleaned_name
from sqlsq.files.input_file import InputFile, quoted_excerpt
from sqlsq.files.shapes import profile_cells
from sqlsq.model.attributes import CALENDAR, NUMBERS, Family, family_of
from sqlsq.store.readings import Notation

_EXPECTED = {"number": "a number", "boolean": "true or false", "time": "a date or time"}
_EMPTY_TYPES = {"number": "DOUBLE", "boolean": "BOOLEAN", "time": "TIMESTAMP"}
# With this share of other cells at most, a column was probably meant to hold numbers or dates.
_STRAY_SHARE = 0.34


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
    columns = [TextColumn(file, profile, *numbered) for numbered in enumerate(fields)]
    columns = _without_strays(file, cells, columns)
    typist = _Typist(columns, types)
    conversions = [typist.convert(column) for column in columns]
    file.notes.extend(conversion.note for conversion in conversions if conversion.note)
    _note_absent_words(file, columns, conversions)
    if file.options.date_format and not types and not any(map(dates.fits_date_format, columns)):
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


class _Typist:
    def __init__(self, columns: Sequence[TextColumn], types: Mapping[str, str]) -> None:
        self._columns = columns
        self._types = types
        self._marks = numbers.FileMarks.of(columns)

    def convert(self, column: TextColumn) -> Conversion:
        name, trained = column.field.name.lower(), column.file.trained
        if name in self._types or trained.others == "typed":
            return self._typed(column)
        if trained.others == "text":
            return column.as_written()
        found = self._typed(column)
        is_guess = column.field.kind == "any" and not column.field.decimal
        if not is_guess or name in trained.columns or found.type == "VARCHAR":
            return found
        return found if _changes_no_cell(column, found) else column.as_text()

    def _typed(self, column: TextColumn) -> Conversion:
        kind = column.field.kind
        trained = self._types.get(column.field.name.lower())
        if kind == "text":
            return column.as_text()
        if kind in ("any", "string"):
            return self._inferred(column)
        if not column.shapes:
            type_ = trained or _EMPTY_TYPES[kind]
            return Conversion(type_, f"CAST(NULL AS {type_})")
        try:
            if kind == "number":
                return numbers.as_number(column, self._marks, trained)
            return _as_boolean(column) if kind == "boolean" else self._as_time(column, trained)
        except MisfitError as misfit:
            is_asked = column.field.name.lower() in map(str.lower, column.file.options.number)
            reason = "as --number says" if is_asked else "as the file declares"
            reason = "as it was when the run learned" if trained else reason
            raise SqlsqError(
                f"{column.place(misfit.value)}: {quoted_excerpt(misfit.value)} is not"
                f" {_EXPECTED[kind]},"
                f" {reason}. Mend it, or name it with --missing."
            ) from None

    def _as_time(self, column: TextColumn, trained: str | None) -> Conversion:
        found = dates.as_date(column, self._columns)
        if trained is None or found.type == trained:
            return found
        if "TIME" in (found.type, trained):
            raise MisfitError(next(iter(column.shapes.values())).example)
        if found.type == "DATE" or family_of(trained) is Family.INSTANT:
            return replace(found, type=trained, sql=f"CAST({found.sql} AS {trained})")
        return found

    def _inferred(self, column: TextColumn) -> Conversion:
        shapes = column.shapes.keys()
        try:
            if dates.fits_date_format(column) or (shapes and shapes <= dates.DATE_SHAPES):
                return dates.as_date(column, self._columns)
            if shapes and numbers.looks_like_numbers(column, self._marks):
                if column.field.kind == "string" and not column.units:
                    return column.as_text(_kept_with_hint(column, "its numbers are in quotes"))
                return numbers.as_number(column, self._marks, None)
        except MisfitError as misfit:
            return column.as_text(
                _kept_as_text(column, f"{quoted_excerpt(misfit.value)} does not fit")
            )
        except AmbiguityError:
            # A run does not use this column, so it need not be understood.
            if not self._types:
                raise
            return column.as_text()
        return column.as_text(None if self._types else _why_text(column))


def _changes_no_cell(column: TextColumn, conversion: Conversion) -> bool:
    """Whether each typed value prints as its cell is written, but for a whole number's .0."""
    printed, cell = f"CAST({conversion.sql} AS VARCHAR)", column.profile.text(column.position)
    same = f"coalesce({printed} IN ({cell}, {cell} || '.0'), {cell} IS NULL)"
    return column.summed_up(f"bool_and({same})")[0] is not False


def _as_boolean(column: TextColumn) -> Conversion:
    parsed = f"TRY_CAST({column.value} AS BOOLEAN)"
    if unread := column.first_unread(parsed):
        raise MisfitError(unread)
    return Conversion("BOOLEAN", parsed)


def _kept_as_text(column: TextColumn, reason: str) -> str:
    return f"{column.field.name} is kept as text: {reason}."


def _kept_with_hint(column: TextColumn, reason: str) -> str:
    return (
        f"{_kept_as_text(column, reason)} --number {shlex.quote(column.field.name)} reads numbers."
    )


def _why_text(column: TextColumn) -> str | None:
    """A note for a column of text that was probably meant to be something else."""
    shapes = column.shapes
    if "huge" in shapes and shapes.keys() <= numbers.NUMBER_SHAPES:
        return _kept_as_text(
            column, f"{quoted_excerpt(shapes['huge'].example)} is too long for a number"
        )
    if "code" in shapes and shapes.keys() <= {"code", "integer"}:
        return _kept_with_hint(
            column, f"{quoted_excerpt(shapes['code'].example)} looks like a code"
        )
    cells = sum(tally.count for tally in shapes.values())
    for fitting, noun in (
        (numbers.NUMBER_SHAPES | {"amount"}, "number"),
        (dates.DATE_SHAPES, "date"),
    ):
        strays = [tally for shape, tally in shapes.items() if shape not in fitting]
        if "code" not in shapes and 0 < sum(t.count for t in strays) <= _STRAY_SHARE * cells:
            return _kept_as_text(column, f"{quoted_excerpt(strays[0].example)} is not a {noun}") + (
                " If it means a missing value, name it with --missing."
            )
    return None
