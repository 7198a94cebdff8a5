"""The .tab of RSES and Rseslib: TABLE, ATTRIBUTES, OBJECTS. The last attribute is the decision."""

import re
from collections.abc import Iterator
from dataclasses import replace

from sqlsq.core.errors import plural
from sqlsq.files.cells import Cells, Field, csv_query, nominal_field, spool
from sqlsq.files.input_file import InputFile, quoted_excerpt
from sqlsq.files.records import Quoted, Record

_TOKEN = re.compile(r""""([^"]*)"|'([^']*)'|([^\s,"'][^\s,]*)|(["'])""")
_MISSING = ("MISSING", "NULL", "?")


def read_rses(file: InputFile) -> Cells:
    records = _records(file)
    first = next(records, Record(1, [""]))
    if first.cells[0].upper() != "TABLE":
        raise file.refusal("an RSES table starts with TABLE and its name.", first.line)
    width = _count(file, records, "ATTRIBUTES")
    file.check_width(width)
    if not width:
        raise file.refusal("it has no attributes.")
    fields = [_field(file, next(records, None)) for _ in range(width)]
    fields[-1] = replace(fields[-1], role="target")
    path = spool(file, _rows(file, records, width, _count(file, records, "OBJECTS")))
    return Cells("RSES", fields, csv_query(path, width), missing=())


def _records(file: InputFile) -> Iterator[Record]:
    for number, line in file.lines():
        if line.lstrip()[:1] in ("", "#", "$", "%"):
            continue
        matches = list(_TOKEN.finditer(line))
        if any(match[4] for match in matches):
            raise file.refusal("a quote opens a value and is never closed.", number)
        if matches:
            yield Record(number, [m[3] or Quoted(m[1] or m[2] or "") for m in matches])


def _count(file: InputFile, records: Iterator[Record], keyword: str) -> int:
    line, cells = next(records, (None, []))
    if not re.fullmatch(rf"(?i){keyword} [0-9]{{1,15}}", " ".join(cells)):
        raise file.refusal(f"expected {keyword} and a count.", line)
    return int(cells[1])


def _field(file: InputFile, record: Record | None) -> Field:
    line, cells = record or (None, [])
    match [cell.lower() for cell in cells[1:2]]:
        case ["symbolic"]:
            return nominal_field(cells[0], None, exact=True)
        case ["numeric"]:
            return Field(cells[0], "number", exact=True, decimal=".")
    found = quoted_excerpt(" ".join(cells))
    raise file.refusal(f"expected a name and symbolic or numeric, not {found}.", line)


def _rows(
    file: InputFile, records: Iterator[Record], width: int, declared: int
) -> Iterator[list[str | None]]:
    rows = 0
    for line, cells in records:
        if len(cells) != width:
            found = plural(len(cells), "value")
            raise file.refusal(f"the row has {found}, but ATTRIBUTES says {width}.", line)
        rows += 1
        yield [None if c in _MISSING and not isinstance(c, Quoted) else c for c in cells]
    if rows != declared:
        raise file.refusal(f"it has {plural(rows, 'row')}, but OBJECTS says {declared:,}.")
