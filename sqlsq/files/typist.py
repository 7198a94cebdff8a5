"""Chooses each column's type: as it is declared, as a run knows it, or from its cells."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

from sqlsq.core.advice import typed
from sqlsq.core.errors import SqlsqError
from sqlsq.files import dates, numbers
from sqlsq.files.conversions import AmbiguityError, Conversion, MisfitError, TextColumn
from sqlsq.files.input_file import quoted_excerpt
from sqlsq.model.attributes import NUMBERS, Family, family_of

_EXPECTED = {"number": "a number", "boolean": "true or false", "time": "a date or time"}
_EMPTY_TYPES = {"number": "DOUBLE", "boolean": "BOOLEAN", "time": "TIMESTAMP"}
# With this share of other cells at most, a column was probably meant to hold numbers or dates.
_STRAY_SHARE = 0.34
# Such as Nov-22, 15-01-26, 2024-W05 or Mon Jan 15 10:00:00 2024.
_LIKE_A_DATE = re.compile(
    r"(?i)(\w{3,9},? )?(\d\d?[ -]?)?(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}"
    r"[ ,./'-]*\d\d?\b.{0,24}|\d\d?([/-]\d\d?){2}( .*)?|(19|20)\d\d-?W\d\d.{0,2}"
    r"|(\d\d?[./-]){2}\d{4}[ T].*|\d{4}([./-]\d\d?){2}[ T].*"
)


class Typist:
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
        was_text = name in trained.reading.columns and column.remembered.unit is None
        is_known = name in trained.columns and not (was_text and family_of(found.type) in NUMBERS)
        if not is_guess or is_known or found.type == "VARCHAR":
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
        if (family_of(found.type) is Family.INSTANT) != (family_of(trained) is Family.INSTANT):
            column.file.notes.append(
                f"The times in {column.field.name} have a zone either here or in training, but not"
                " in both. Those without one are taken to be in your own."
            )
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
    return f"{_kept_as_text(column, reason)} {typed('--number', column.field.name)} reads numbers."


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
    if shapes and all(_LIKE_A_DATE.fullmatch(tally.example) for tally in shapes.values()):
        example = quoted_excerpt(next(iter(shapes.values())).example)
        return _kept_as_text(column, f"if {example} is a date, spell it out with --date-format")
    return None
