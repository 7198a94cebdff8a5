"""Orange's headers: three rows of names, types and flags, or one row of names such as cD#class."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import zip_longest

from sqlsq.files.cells import Field, FieldKind, nominal_field
from sqlsq.files.escapes import cleaned_name
from sqlsq.files.input_file import InputFile
from sqlsq.files.records import Quoted, Record

MISSING = ("?", "~", ".", "NA", "nan")
ARGUMENTS = "arguments"

_KINDS: dict[str, FieldKind] = {
    **dict.fromkeys(("c", "continuous", "n", "numeric"), "number"),
    **dict.fromkeys(("d", "discrete", "categorical", "s", "string", "text"), "text"),
    **dict.fromkeys(("t", "time"), "time"),
    "": "any",
}
_DISCRETE = ("d", "discrete", "categorical")
_TARGET = {"c", "class"}
_LEFT_OUT = {"i", "ignore", "m", "meta", "w", "weight"}
_FLAGGED_NAME = re.compile(r"(?:([cmiw]{0,2})([CDNST]?)([cmiw]{0,2}))(?<=.)#(.+)", re.DOTALL)


def three_row_header(file: InputFile, head: Sequence[Record]) -> tuple[list[Field], int] | None:
    """The fields and the number of records that they take, if types and flags follow the names."""
    filled = [index for index, record in enumerate(head) if record.filled][:3]
    if len(filled) < 2:
        return None
    # The row of flags may be empty, so empty lines are passed over only to reach one that is not.
    for last in (*filled[2:], filled[1] + 1):
        rows = [head[0], head[filled[1]], *head[last : last + 1]]
        if fields := _three_row_fields(file, rows, surely_third=last == filled[1] + 1):
            return fields, last + 1
    return None


def _three_row_fields(
    file: InputFile, rows: Sequence[Record], surely_third: bool
) -> list[Field] | None:
    expected = file.suffix == ".tab" or file.options.format == "orange"
    if len(rows) < 3:
        return None
    names, types = rows[0].cells, [cleaned_name(cell) for cell in rows[1].cells]
    flags = [_words(cell) for cell in rows[2].cells]
    every_flag = {flag for cell in flags for flag in cell if not re.fullmatch(r".+=.*", flag)}
    if every_flag - _TARGET - _LEFT_OUT or any(t not in _KINDS and " " not in t for t in types):
        return None
    if not surely_third and not any(len(flag) > 1 for flag in every_flag):
        return None
    # A row of letters or phrases above an empty one may be data, unless something spells it out.
    spelled_out = any(len(word) > 1 for word in every_flag | (set(types) & set(_KINDS)))
    if not (expected or (spelled_out and len(names) > 1)):
        return None
    columns = list(zip_longest(names, types, flags))[: len(names)]
    return _one_target(file, [_field(name, kind or "", f or []) for name, kind, f in columns])


def flagged_fields(file: InputFile, header: Record) -> list[Field] | None:
    """None unless names carry flags. Outside a .tab file, one such name may be an accident."""
    matches = [
        None if isinstance(name, Quoted) else _FLAGGED_NAME.fullmatch(name.strip())
        for name in header.cells
    ]
    flagged = [match for match in matches if match and not match[4].startswith(" ")]
    expected = file.suffix == ".tab" or file.options.format == "orange"
    if not flagged or not (expected or len(flagged) > 1 or flagged[0][1] + flagged[0][3]):
        return None
    fields = [
        _field(match[4], match[2].lower(), list(match[1] + match[3])) if match else Field(name)
        for name, match in zip(header.cells, matches, strict=True)
    ]
    return _one_target(file, fields)


def _words(cell: str) -> list[str]:
    """Splits at spaces, except after a backslash."""
    return [word.replace("\\ ", " ") for word in re.split(r"(?<!\\) +", cell.strip()) if word]


def _field(name: str, type_: str, flags: list[str]) -> Field:
    if name.strip().lower() == ARGUMENTS:
        return Field(name, "text", "ignore")
    if type_ in _DISCRETE or type_ not in _KINDS:
        field = nominal_field(name, None if type_ in _DISCRETE else _words(type_))
    else:
        field = Field(name, _KINDS[type_], "ignore" if _KINDS[type_] == "text" else None)
    if _LEFT_OUT.intersection(flags):
        return replace(field, role="ignore")
    return replace(field, role="target") if _TARGET.intersection(flags) else field


def _one_target(file: InputFile, fields: list[Field]) -> list[Field]:
    """Further classes must not become attributes: they would give the first one away."""
    targets = [field for field in fields if field.role == "target"]
    if len(targets) > 1:
        file.notes.append(
            f"The file has {len(targets)} class columns. {targets[0].name} is the target, and the"
            " others are ignored."
        )
    return [replace(field, role="ignore") if field in targets[1:] else field for field in fields]
