"""Reads a column as numbers: which decimal mark it has, and which type keeps all its digits."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Self

from sqlsq.core.advice import typed
from sqlsq.core.errors import SqlsqError
from sqlsq.files import amounts
from sqlsq.files.conversions import AmbiguityError, Conversion, MisfitError, TextColumn
from sqlsq.files.input_file import quoted_excerpt
from sqlsq.model.attributes import Family, family_of
from sqlsq.store.readings import Notation

_WHOLE = {"integer", "long", "huge", "code", "spaced"}
_ONLY_WITH_POINT = {"point", "exponent", "commas", "grouped point"}
_ONLY_WITH_COMMA = {"comma", "dots"}
_EITHER = {"d.ddd", "d,ddd"}
_FRACTIONS = {
    ".": {"point", "exponent", "grouped point", "d.ddd", "infinite"},
    ",": {"comma", "d,ddd", "infinite"},
}
_GROUPED = {
    ".": {"spaced", "commas", "grouped point", "d,ddd"},
    ",": {"spaced", "dots", "d.ddd"},
}
NUMBER_SHAPES = _WHOLE | _ONLY_WITH_POINT | _ONLY_WITH_COMMA | _EITHER | {"infinite"}
_MOST_DIGITS = 38


@dataclass(frozen=True)
class FileMarks:
    """What a whole file says about the decimal mark, for a column that does not show its own."""

    shown: str | None
    is_as_trained: bool  # nothing in it contradicts the marks that a run remembers

    @classmethod
    def of(cls, columns: Sequence[TextColumn]) -> Self:
        file = columns[0].file
        shown = [(_shown_mark(c), c) for c in columns if c.shapes.keys() <= NUMBER_SHAPES]
        agrees = all(c.remembered.decimal in (None, mark) for mark, c in shown if mark)
        # Commas between cells go with decimal points, and semicolons with decimal commas.
        same_dialect = file.delimiter not in {",", ";"} - {file.trained.reading.delimiter}
        marks = {mark for mark, c in shown if mark != "," or "comma" in c.shapes}
        return cls(next((mark for mark in ",." if mark in marks), None), agrees and same_dialect)


def looks_like_numbers(column: TextColumn, marks: FileMarks) -> bool:
    """Whether an undeclared column holds amounts, rather than codes, phones or addresses."""
    shapes = column.shapes.keys()
    if not shapes <= NUMBER_SHAPES or "huge" in shapes or shapes == {"infinite"}:
        return False
    if "code" in shapes and not _is_padded(column):
        return False
    if column.file.options.decimal or column.units or column.remembered.unit is not None:
        return True
    return shapes != {"spaced"} and (marks.shown == "," or shapes != {"dots"})


def _is_padded(column: TextColumn) -> bool:
    """Whether it counts 0, 01, 02. Codes of two digits would go on to spell nothing as 00."""
    if column.shapes["code"].whole > 2 or not column.shapes.keys() <= {"code", "integer"}:
        return False
    cell = column.value
    has_zero, has_others = column.summed_up(
        f"bool_or({cell} = '0')", f"bool_or(regexp_full_match({cell}, '00|[1-9]'))"
    )
    return bool(has_zero and not has_others)


def as_number(column: TextColumn, marks: FileMarks, trained: str | None) -> Conversion:
    """`trained` is the type that a run expects. It is widened where it would round a cell."""
    column.require(NUMBER_SHAPES)
    unit = _unit(column, trained)
    mark = _decimal_mark(column, marks, unit)
    shapes, value, notes = column.shapes, column.value, []
    notation = Notation(mark, unit)
    mark = mark or "."
    column.require(_WHOLE | _FRACTIONS[mark] | _GROUPED[mark])
    type_ = _type(column, mark, trained)
    if column.units:
        notes.append(amounts.unit_note(column.field.name, unit, column.units.get(unit, "")))
    elif trained and (assumed := column.remembered.unit) and not column.field.is_share:
        notes.append(
            f"Took the bare numbers in {column.field.name} to be in {quoted_excerpt(assumed)},"
            " as in training."
        )
    if column.position not in column.profile.plain:
        value = f"replace({value}, '−', '-')"
    if respelled := shapes.keys() & (_GROUPED[mark] | _FRACTIONS[mark] & {"comma", "d,ddd"}):
        groups = "," if mark == "." else "."
        value = rf"regexp_replace({value}, '[{groups}''’\p{{Zs}}]', '', 'g')"
        value = f"replace({value}, ',', '.')"
        if mark == "." and not column.file.options.decimal and not column.units:
            example = quoted_excerpt(shapes[min(respelled)].example)
            notes.append(
                f"Read {example} in {column.field.name} as one number, with grouped digits."
            )
    if type_ == "DOUBLE" and not trained and (precise := _too_precise(column)):
        notes.append(
            f"{column.field.name} is rounded to 17 digits, as in {quoted_excerpt(precise)}."
        )
    if column.field.is_share and column.remembered.unit == "%" and not column.units:
        type_, value = "DOUBLE", f"round(100 * CAST({value} AS DOUBLE), 12)"
    value = f"CAST({value} AS {type_})"
    # With --missing -999, so are -999.0 and -999,00.
    if sentinels := numbers_among(column.file.options.missing):
        value = unless_number(value, sentinels)
    return Conversion(type_, value, " ".join(notes) or None, notation)


def numbers_among(spellings: Iterable[str]) -> list[str]:
    return [each for each in spellings if re.fullmatch(r"-?(0|[1-9]\d{0,14})(\.\d{1,2})?", each)]


def unless_number(value: str, numbers: Iterable[str]) -> str:
    return f"CASE WHEN CAST({value} AS DOUBLE) NOT IN ({', '.join(numbers)}) THEN {value} END"


def _unit(column: TextColumn, trained: str | None) -> str:
    """The one unit of the column, or "". Only money, or what a run knows, may also go without."""
    units, remembered = column.units, column.remembered.unit
    unit, *others = [each for each in units if each] or [""]
    if others:
        raise MisfitError(units[others[0]])
    if unit and "" in units and unit != remembered and not amounts.is_currency(unit):
        raise MisfitError(units[list(units)[1]])
    if trained and unit and unit != remembered and (remembered or not amounts.is_currency(unit)):
        had = f"the unit {quoted_excerpt(remembered)}" if remembered else "no unit"
        raise SqlsqError(
            f"{column.file.path}, column {column.field.name}: {quoted_excerpt(units[unit])} has a"
            f" unit, but the numbers that the run learned from had {had}. Convert them."
        )
    return unit


def _shown_mark(column: TextColumn) -> str | None:
    shapes = column.shapes
    point, comma = (
        sum(shapes[shape].count for shape in shapes.keys() & only)
        for only in (_ONLY_WITH_POINT, _ONLY_WITH_COMMA)
    )
    return None if not point + comma else "." if point >= comma else ","


def _decimal_mark(column: TextColumn, marks: FileMarks, unit: str) -> str | None:
    """None for whole numbers in a file that shows no mark."""
    is_as_trained = marks.is_as_trained and not column.field.has_fractions
    remembered = column.remembered.decimal if is_as_trained else None
    said = column.field.decimal or column.file.options.decimal
    if mark := said or _shown_mark(column) or remembered:
        return mark
    either = column.shapes.keys() & _EITHER
    if not either:
        return marks.shown
    if amounts.has_decimal_point(unit) and marks.shown != ",":
        return "."
    may_group = column.file.delimiter == ";" or amounts.is_currency(unit)
    if either == {"d.ddd"} and (marks.shown == "." or not (marks.shown or may_group)):
        return "."
    if either == {"d,ddd"} and marks.shown == ",":
        return ","
    example = column.shapes[min(either)].example
    whole, fraction = re.sub("[.,]", "", example), example.replace(",", ".")
    names = ("point", "comma") if "," in example else ("comma", "point")
    raise AmbiguityError(
        f"{column.place(example)}: {quoted_excerpt(example)} may be {whole} (--decimal {names[0]})"
        f" or the fraction {fraction} (--decimal {names[1]}). Say which, or keep it with"
        f" {typed('--text', column.field.name)}."
    )


def _too_precise(column: TextColumn) -> str | None:
    tallies = column.shapes.items()
    return next((t.example for s, t in tallies if t.precise or s in ("long", "huge")), None)


def _type(column: TextColumn, mark: str, trained: str | None) -> str:
    family = family_of(trained) if trained else None
    if trained and family in (Family.FLOAT, Family.DOUBLE):
        return trained
    shapes = column.shapes
    fractions = [tally for shape, tally in shapes.items() if shape in _FRACTIONS[mark]]
    is_decimal = family is Family.DECIMAL
    too_long = any(tally.whole > 18 for shape, tally in shapes.items() if shape != "long")
    if not fractions and not is_decimal and not too_long:
        return "BIGINT"
    scale = max((tally.scale for tally in fractions), default=0)
    if trained and is_decimal:
        scale = max(scale, int(re.findall(r"\d+", trained)[1]))
    fits = max(tally.whole for tally in shapes.values()) + scale <= _MOST_DIGITS
    positional = not any(re.search("[eEiI]", tally.example) for tally in fractions)
    if fits and positional and (is_decimal or not fractions or _too_precise(column)):
        return f"DECIMAL({_MOST_DIGITS},{scale})"
    return "DOUBLE"
