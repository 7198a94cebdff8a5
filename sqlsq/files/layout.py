"""Finds the table among the first records of a text file or a sheet: title, header and units."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from sqlsq.core.errors import plural
from sqlsq.files.cells import BOOLEAN_VALUES, Field
from sqlsq.files.input_file import InputFile, quoted_excerpt
from sqlsq.files.orange import flagged_fields, three_row_header
from sqlsq.files.records import Quoted, Record

NUMBER_OR_DATE = re.compile(r"\s*[+-]?[.,]?\d[\d.,/:-]*([eE][+-]?\d+)?\s*")
_UNIT_IN_BRACKETS = re.compile(r"\s*(\(.*\)|\[.*\])\s*")
_MISSING = re.compile(r"(?i)\s*(\?|n/?a|nan|null|none|-|\.|#.*|-?inf\w*)?\s*")


@dataclass(frozen=True)
class Layout:
    fields: list[Field]
    skip: int  # the records before the first row of data
    is_orange: bool = False


def find_layout(file: InputFile, head: Sequence[Record]) -> Layout:
    filled = [record for record in head if record.filled]
    if head:
        file.check_width(len(head[-1].cells), head[-1].line)
    if not filled:
        raise file.refusal("it is empty, or starts with nothing but empty lines.")
    header = _header(file, filled)
    start = head.index(header)
    body = [record for record in filled if record.line > header.line]
    if file.options.no_header:
        return Layout([Field("")] * len(header.cells), start)
    if declared := three_row_header(file, head[start:]):
        return Layout(declared[0], start + declared[1], is_orange=True)
    if fields := flagged_fields(file, header):
        return Layout(fields, start + 1, is_orange=True)
    if not file.options.header_line and _is_data(header, body):
        raise file.refusal(
            "this looks like data, not like column names. Add --no-header, or"
            f" --header-line {header.line} if they are names.",
            header.line,
        )
    fields = _marked_fields(header, body)
    if not file.options.all_rows and _starts_with_units(fields, body):
        file.notes.append(
            f"Skipped line {body[0].line}, which holds units:"
            f" {quoted_excerpt(' '.join(body[0].filled))}."
            " --all-rows keeps it."
        )
        start = head.index(body[0])
    return Layout(fields, start + 1)


def _header(file: InputFile, filled: list[Record]) -> Record:
    if asked := file.options.header_line:
        header = next((record for record in filled if record.line == asked), None)
        if header is None:
            raise file.refusal("--header-line names an empty line, or none.", asked)
        return header
    if re.fullmatch(r"sep=.?", "".join(filled[0].cells).strip()) and len(filled) > 1:
        filled = filled[1:]
    titles = 0 if file.options.no_header else _count_titles(filled)
    if titles:
        file.notes.append(
            f"Skipped {plural(titles, 'line')} above the header, from"
            f" {quoted_excerpt(filled[0].filled[0])}. The header is line {filled[titles].line};"
            " --header-line names another."
        )
    return filled[titles]


def _count_titles(filled: list[Record]) -> int:
    """How many records stand above the header. In doubt none, and a ragged file is refused."""
    most = max(len(record.filled) for record in filled)
    usual = Counter(len(record.cells) for record in filled[len(filled) // 2 :]).most_common(1)[0][0]
    most = min(most, usual)
    index = next(
        (index for index, record in enumerate(filled) if _names_all(record, most)), len(filled)
    )
    if not 0 < index < len(filled) - 1:
        return 0
    header, above, body = filled[index], filled[:index], filled[index + 1 :]
    set_apart = header.line > above[-1].line + 1
    lone_cells = all(len(record.filled) == 1 for record in above)
    over_numbers = any(_is_word(_cell(header, column)) for column in _number_columns(body))
    if not set_apart and _is_data(header, body):
        return 0
    if over_numbers or (set_apart and not any(map(NUMBER_OR_DATE.fullmatch, header.filled))):
        sparse = all(len(record.filled) <= (most + 1) // 2 for record in above)
        return index if set_apart or sparse else 0
    is_title = len(above[0].cells) > 1 or " " in above[0].cells[0].strip()
    return index if lone_cells and is_title and most > 2 else 0


def _names_all(record: Record, columns: int) -> bool:
    # A data frame's index has no name.
    return len(record.filled) + (not record.cells[0].strip()) >= columns


def _cell(record: Record, column: int) -> str:
    return record.cells[column] if column < len(record.cells) else ""


def _is_word(cell: str) -> bool:
    return not NUMBER_OR_DATE.fullmatch(cell) and not _MISSING.fullmatch(cell)


def _number_columns(body: Sequence[Record]) -> list[int]:
    columns = []
    for column in range(len(body[0].cells) if body else 0):
        cells = (_cell(record, column) for record in body[:20])
        present = [cell for cell in cells if not _MISSING.fullmatch(cell)]
        if present and all(map(NUMBER_OR_DATE.fullmatch, present)):
            columns.append(column)
    return columns


def _is_data(header: Record, body: Sequence[Record]) -> bool:
    """Whether every column of numbers starts with one, other than a run such as 2024, 2025."""
    cells = [_cell(header, column) for column in _number_columns(body)]
    cells = [cell for cell in cells if not _MISSING.fullmatch(cell)]
    if not cells or any(isinstance(c, Quoted) or not NUMBER_OR_DATE.fullmatch(c) for c in cells):
        return False
    run = [int(cell) for cell in cells if re.fullmatch(r"\d{1,4}", cell)]
    counts_up = len(run) == len(cells) > 1 and all(b == a + 1 for a, b in pairwise(run))
    return not (counts_up and (run[0] >= 1900 or (run[0] == 0 and len(run) > 2)))


def _marked_fields(header: Record, body: Sequence[Record]) -> list[Field]:
    """Reads the marks that `save` leaves: quotes around some names, but not around all."""
    fields = [Field(name) for name in header.cells]
    if all(isinstance(name, Quoted) for name in header.filled):
        return fields
    for column, name in enumerate(header.cells):
        if not isinstance(name, Quoted):
            continue
        cells = [cell for record in body if (cell := _cell(record, column)) not in ("", "?")]
        if cells and all(isinstance(cell, Quoted) for cell in cells):
            # Cells with a delimiter in them had to be quoted, whatever they are.
            if not all("," in cell for cell in cells) or not re.search("[,;]", name):
                fields[column] = replace(fields[column], kind="text")
        elif cells and set(cells) <= set(BOOLEAN_VALUES):
            fields[column] = replace(fields[column], kind="boolean")
    return fields


def _starts_with_units(fields: Sequence[Field], body: Sequence[Record]) -> bool:
    """Whether the first row has words above columns of numbers, and nothing like data."""
    if len(body) < 3:
        return False
    first = body[0]
    numbers = [c for c in _number_columns(body[1:]) if c < len(fields) and fields[c].kind == "any"]
    units = [_cell(first, c) for c in numbers if not _MISSING.fullmatch(_cell(first, c))]
    if not units or any(map(NUMBER_OR_DATE.fullmatch, first.filled)):
        return False
    if all(map(_UNIT_IN_BRACKETS.fullmatch, first.filled)):
        return True
    words = [cell for cell in first.filled if not _MISSING.fullmatch(cell)]
    only_units = len(units) == len(words) and len(fields) > 1
    return only_units and not any(re.match(r"\s*[<>~+-]?\d", unit) for unit in units)
