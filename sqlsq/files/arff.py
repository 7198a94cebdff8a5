"""Weka's ARFF, dense and sparse, and KEEL's variant of it."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import date

from sqlsq.core.errors import plural
from sqlsq.files.cells import BOOLEAN_VALUES, Cells, Field, csv_query, nominal_field, spool
from sqlsq.files.input_file import InputFile, Line, quoted_excerpt
from sqlsq.files.records import Quoted

# ARFF cannot say which column is the class or is left out, so `save` says it in comments.
ROLE_COMMENT = "% sqlsq role:"

_TOKEN = re.compile(
    r"""'((?:[^'\\]++|\\.)*+)'|"((?:[^"\\]++|\\.)*+)"|(%.*)|([{}]|[^\s,{}%'"][^\s,{}%]*)|(['"])"""
)
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}
# Java reads a year of two digits as one of the last 80 or the next 20.
_YEARS_BACK = 80
_ISO_DATE = re.compile(r"yyyy-MM-dd(('T'| )HH:mm(:ss(\.S+)?)?(X+|Z)?)?")
_JAVA_DATE_PARTS = {
    "yyyy": "%Y",
    "yy": "%y",
    "MMMM": "%B",
    "MMM": "%b",
    "MM": "%m",
    "M": "%m",
    "dd": "%d",
    "d": "%d",
    "HH": "%H",
    "H": "%H",
    "hh": "%I",
    "h": "%I",
    "mm": "%M",
    "ss": "%S",
    "SSS": "%g",
    "a": "%p",
    "EEE": "%a",
    "EEEE": "%A",
    "Z": "%z",
    "XXX": "%z",
}


def read_arff(file: InputFile) -> Cells:
    lines = file.lines()
    fields, roles = _header(file, lines)
    width = len(fields)
    weights: list[bool] = []
    path = spool(file, _rows(file, lines, fields, weights))
    if "target" not in roles.values() and fields[-1].role == "nominal":
        roles.setdefault(fields[-1].name, "target")
    for position, field in enumerate(fields):
        if roles.get(field.name) == "target":
            fields[position] = replace(field, role="target")
        elif roles.get(field.name) == "ignore":
            fields[position] = replace(field, role="ignore")
    query = csv_query(path, width + 1)
    if weights:
        # Not last, where it would be taken for the class.
        file.notes.append("The rows' weights are in the first column, which --weight can name.")
        moved = ", ".join(f"c{position} AS c{position + 1}" for position in range(width))
        query = f"SELECT c{width} AS c0, {moved} FROM ({query})"
        fields.insert(0, Field("instance_weight", "number", "ignore", decimal="."))
    return Cells("ARFF", fields, query, missing=())


def _tokens(file: InputFile, line: Line) -> list[str]:
    """Commas and spaces both separate, as in Weka."""
    number, text = line
    tokens: list[str] = []
    for match in _TOKEN.finditer(text):
        if match[5]:
            raise file.refusal("a quote opens a value and is never closed.", number)
        if match[4]:
            tokens.append(match[4])
        elif not match[3]:
            quoted = match[1] or match[2] or ""
            tokens.append(Quoted(re.sub(r"\\(.)", lambda m: _ESCAPES.get(m[1], m[1]), quoted)))
    return tokens


def _is(token: str, mark: str) -> bool:
    return token == mark and not isinstance(token, Quoted)


def _header(file: InputFile, lines: Iterator[Line]) -> tuple[list[Field], dict[str, str]]:
    fields: list[Field] = []
    roles = {}
    for number, text in lines:
        if text.startswith(ROLE_COMMENT):
            role, name, *_ = [*_tokens(file, (number, text.removeprefix(ROLE_COMMENT))), "", ""]
            roles[name] = role
        if re.match(r"(?i)\s*@relation\b", text) or not (tokens := _tokens(file, (number, text))):
            continue
        if tokens[0].lower() == "@data" and fields:
            return fields, roles
        if re.fullmatch("@(in|out)puts?", tokens[0].lower()):
            if tokens[0].lower().startswith("@out"):
                roles |= dict.fromkeys(tokens[2:], "ignore") | dict.fromkeys(tokens[1:2], "target")
            continue
        if tokens[0].lower() != "@attribute" or len(tokens) < 3:
            found = quoted_excerpt(text.strip())
            raise file.refusal(f"expected @attribute NAME TYPE or @data, not {found}.", number)
        # A list of values may go on over several lines.
        while _is(tokens[2], "{") and not _is(tokens[-1], "}"):
            more = next(lines, None)
            if more is None or more[1].lstrip().startswith("@"):
                raise file.refusal("a list of values is never closed.", number)
            tokens += _tokens(file, more)
        fields.append(_field(file, number, *tokens[1:]))
        file.check_width(len(fields), number)
    raise file.refusal("it has no @data line, so it is not a whole ARFF file.")


def _field(file: InputFile, line: int, name: str, type_: str, *rest: str) -> Field:
    # KEEL puts a number's range after its type.
    match type_.lower().partition("[")[0]:
        case "{":
            return nominal_field(name, [str(value) for value in rest[:-1]], exact=True)
        case "numeric" | "real" | "integer":
            return Field(name, "number", exact=True, decimal=".")
        case "string":
            return Field(name, "text", "ignore", exact=True)
        case "date":
            date_format = _strptime_format(file, line, " ".join(rest))
            first_year = date.today().year - _YEARS_BACK
            return Field(name, "time", exact=True, date_format=date_format, first_year=first_year)
        case "relational":
            raise file.refusal(f"{name} is relational: a table in a cell is not supported.", line)
    raise file.refusal(
        f"{quoted_excerpt(type_)} is no ARFF type. A name with spaces needs quotes.", line
    )


def _strptime_format(file: InputFile, line: int, java_format: str) -> str | None:
    if not java_format or _ISO_DATE.fullmatch(java_format):
        return None

    def translate(match: re.Match[str]) -> str:
        if not match[2]:
            return (match[1] or match[0]).replace("%", "%%")
        if match[0] not in _JAVA_DATE_PARTS:
            raise file.refusal(f"'{match[0]}' in a date format is not supported.", line)
        return _JAVA_DATE_PARTS[match[0]]

    return re.sub(r"'([^']+)'|([A-Za-z])\2*|%", translate, java_format)


def _rows(
    file: InputFile, lines: Iterator[Line], fields: Sequence[Field], weights: list[bool]
) -> Iterator[list[str | None]]:
    """Each row's values and then its weight. `weights` gets an entry if a row states one."""
    zeros = [_zero(field) for field in fields]
    for line in lines:
        tokens, weight = _tokens(file, line), "1"
        if not tokens:
            continue
        if len(tokens) > 3 and _is(tokens[-3], "{") and _is(tokens[-1], "}"):
            tokens, weight = tokens[:-3], tokens[-2]
            weights[:] = [True]
        if _is(tokens[0], "{"):
            row = _sparse_row(file, line[0], tokens, zeros)
        elif len(tokens) == len(fields):
            row = [None if _is(token, "?") or _is(token, "<null>") else token for token in tokens]
        else:
            raise file.refusal(
                f"the row has {plural(len(tokens), 'value')}, but the header has"
                f" {plural(len(fields), 'attribute')}. A value with spaces needs quotes.",
                line[0],
            )
        yield [*row, weight]


def _zero(field: Field) -> str | None:
    """What a sparse row means by leaving a value out: 0, or the first value of the list."""
    if field.kind == "boolean":
        return BOOLEAN_VALUES[0]
    if field.allowed:
        return field.allowed[0]
    return "0" if field.kind == "number" else None


def _sparse_row(
    file: InputFile, line: int, tokens: list[str], zeros: list[str | None]
) -> list[str | None]:
    if len(tokens) % 2 or not _is(tokens[-1], "}"):
        raise file.refusal("a sparse row must be {INDEX VALUE, …}.", line)
    row = zeros.copy()
    for index, value in zip(tokens[1:-1:2], tokens[2:-1:2], strict=True):
        if not re.fullmatch("[0-9]{1,9}", index) or int(index) >= len(row):
            raise file.refusal(
                f"{quoted_excerpt(index)} is no index from 0 to {len(row) - 1}.", line
            )
        row[int(index)] = None if _is(value, "?") else value
    return row
