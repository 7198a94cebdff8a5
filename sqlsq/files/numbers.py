"""Reads a column as numbers: which decimal mark it has, and which type keeps all its digits."""

import re
from collections.abc import Iterable

from sqlsq.files.conversions import AmbiguityError, Conversion, TextColumn
from sqlsq.files.input_file import quoted_excerpt
from sqlsq.model.attributes import Family, family_of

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


def file_has_decimal_comma(columns: Iterable[TextColumn]) -> bool:
    return any("comma" in c.shapes and c.shapes.keys() <= NUMBER_SHAPES for c in columns)


def looks_like_numbers(column: TextColumn, decimal_comma: bool) -> bool:
    """Whether an undeclared column holds amounts, rather than codes, phones or addresses."""
    shapes = column.shapes.keys()
    if not shapes <= NUMBER_SHAPES or shapes & {"code", "huge"} or shapes == {"infinite"}:
        return False
    if column.file.options.decimal:
        return True
    return shapes != {"spaced"} and (decimal_comma or shapes != {"dots"})


def as_number(column: TextColumn, decimal_comma: bool, trained: str | None) -> Conversion:
    """`trained` is the type that a run expects. It is widened where it would round a cell."""
    column.require(NUMBER_SHAPES)
    mark = _decimal_mark(column, decimal_comma)
    column.require(_WHOLE | _FRACTIONS[mark] | _GROUPED[mark])
    shapes, value, note = column.shapes, column.value, None
    type_ = _type(column, mark, trained)
    if column.position not in column.profile.plain:
        value = f"replace({value}, '−', '-')"
    if respelled := shapes.keys() & (_GROUPED[mark] | _FRACTIONS[mark] & {"comma", "d,ddd"}):
        groups = "," if mark == "." else "."
        value = rf"regexp_replace({value}, '[{groups}''’\p{{Zs}}]', '', 'g')"
        value = f"replace({value}, ',', '.')"
        if mark == "." and not column.file.options.decimal:
            example = quoted_excerpt(shapes[min(respelled)].example)
            note = f"Read {example} in {column.field.name} as one number, with grouped digits."
    if type_ == "DOUBLE" and not trained and (precise := _too_precise(column)):
        note = f"{column.field.name} is rounded to 17 digits, as in {quoted_excerpt(precise)}."
    return Conversion(type_, f"CAST({value} AS {type_})", note)


def _decimal_mark(column: TextColumn, decimal_comma: bool) -> str:
    if mark := column.field.decimal or column.file.options.decimal:
        return mark
    shapes = column.shapes
    point, comma = (
        sum(shapes[shape].count for shape in shapes.keys() & only)
        for only in (_ONLY_WITH_POINT, _ONLY_WITH_COMMA)
    )
    if point or comma:
        return "." if point >= comma else ","
    either = shapes.keys() & _EITHER
    if not either or (either == {"d.ddd"} and not decimal_comma):
        return "."
    if either == {"d,ddd"} and decimal_comma:
        return ","
    example = shapes[min(either)].example
    whole, fraction = re.sub("[.,]", "", example), example.replace(",", ".")
    marks = ("point", "comma") if "," in example else ("comma", "point")
    raise AmbiguityError(
        f"{column.place(example)}: {quoted_excerpt(example)} may be {whole} (--decimal"
        f" {marks[0]}) or"
        f" the fraction {fraction} (--decimal {marks[1]}). Say which, or keep it with --text."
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
