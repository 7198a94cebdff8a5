"""Finds the table among the first records of a text file or a sheet: title, header and units."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from sqlsq.core.errors import plural
from sqlsq.files.cells import BOOLEAN_VALUES, Field
from sqlsq.files.glance import NOTHING, NUMBER_OR_DATE, is_word, number_columns
from sqlsq.files.headers import further_names, two_row_names
from sqlsq.files.input_file import InputFile, quoted_excerpt
from sqlsq.files.orange import flagged_fields, three_row_header
from sqlsq.files.records import Quoted, Record, trained_names

_UNIT_IN_BRACKETS = re.compile(r"\s*(\(.*\)|\[.*\])\s*")

# A row of data may hold a value that is too rare to occur again among the first rows.
_RECURRING_A_STRANGER = 4


@dataclass(frozen=True)
class Layout:
    fields: list[Field]
    skip: int  # the records before the first row of data
    is_orange: bool = False
    numbers: Sequence[int] = ()  # the columns that start with nothing but numbers or dates


def find_layout(file: InputFile, head: Sequence[Record]) -> Layout:
    filled = [record for record in head if record.filled]
    if head:
        file.check_width(len(head[-1].cells), head[-1].line)
    if not filled:
        raise file.refusal("it is empty, or starts with nothing but empty lines.")
    if file.trained.reading.options.get("no_header"):
        _as_headless_as_trained(file, filled[0])
    header = _header(file, filled)
    start = head.index(header)
    body = [record for record in filled if record.line > header.line]
    if file.options.no_header:
        return Layout([Field("")] * len(header.cells), start)
    if declared := three_row_header(file, head[start:]):
        return Layout(declared[0], start + declared[1], is_orange=True)
    if fields := flagged_fields(file, header):
        return Layout(fields, start + 1, is_orange=True)
    if not file.options.header_line and not trained_names(file, header):
        _refuse_data(file, header, body)
    if body and (names := two_row_names(head[start - 1] if start else None, header, body)):
        file.notes.append(f"Joined two rows of names, as in {quoted_excerpt(names.example)}.")
        if names.takes_next_row:
            start, body = head.index(body[0]), body[1:]
        header = Record(header.line, names.cells)
    fields = _marked_fields(header, body)
    if body and not file.options.all_rows and (skipped := _below_names(file, header, fields, body)):
        file.units_row = tuple(skipped[0].filled)
        lines = " and ".join(f"line {record.line}" for record in skipped)
        file.notes.append(
            f"Skipped {lines}, as units or further names:"
            f" {quoted_excerpt(' '.join(file.units_row))}. --all-rows keeps such rows."
        )
        start = head.index(skipped[-1])
    rows = [r for r in head[start + 1 :] if len(r.filled) > 1 and r.cells[1:] != header.cells[1:]]
    return Layout(fields, start + 1, numbers=number_columns(rows))


def _below_names(
    file: InputFile, header: Record, fields: Sequence[Field], body: Sequence[Record]
) -> Sequence[Record]:
    """The rows between the header and the data."""
    first, further = body[0], body[: further_names(body)]
    if tuple(first.filled) == file.trained.reading.units_row or _starts_with_units(fields, body):
        return further or [first]
    if not further or trained_names(file, header):
        return []
    if file.options.header_line:
        return further
    raise file.refusal(
        f"{quoted_excerpt(' '.join(first.filled))} looks like a second row of names. Add"
        f" --header-line {first.line} to take these, --header-line {header.line} to skip them, or"
        " --all-rows if they are data.",
        first.line,
    )


def _as_headless_as_trained(file: InputFile, first: Record) -> None:
    """Without names, columns count by position. Only a class at the end may be left out."""
    if file.options.header_line or trained_names(file, first):
        return
    file.options = replace(file.options, no_header=True)
    names = list(file.trained.reading.columns)
    if len(first.cells) < len(names) - (names[-1:] == [file.trained.target]):
        raise file.refusal(
            f"the row has {plural(len(first.cells), 'cell')}, but the run's file had {len(names)}"
            " and no header, so they cannot be matched. Put ? where the class was.",
            first.line,
        )


def _refuse_data(file: InputFile, header: Record, body: Sequence[Record]) -> None:
    if not _is_data(header, body) and not _recurs(header, body):
        return
    for line, cells in body:
        if len(cells) != len(header.cells):
            raise file.refusal(ragged(len(cells), "first row", len(header.cells)), line)
    raise file.refusal(
        "this looks like data, not like column names. Add --no-header, or --baskets if each line"
        f" lists items, or --header-line {header.line} if they are names.",
        header.line,
    )


def ragged(cells: int, model: str, width: int) -> str:
    return (
        f"the row has {plural(cells, 'cell')}, but the {model} has {width}, so the file is ragged."
        " Mend the row, or see --header-line, --delimiter and --baskets."
    )


def _recurs(header: Record, body: Sequence[Record]) -> bool:
    """Whether its cells are values of the columns below them, wherever values repeat."""
    rows = [record for record in body if record.cells != header.cells]
    if any(is_word(header.cell(column)) for column in number_columns(rows)):
        return False
    recurring = strangers = 0
    for column, name in enumerate(map(str.strip, header.cells)):
        cells = [cell for record in rows if (cell := record.cell(column).strip()) not in ("", "?")]
        values = set(cells)
        # A column that holds nothing but its own name marks an item.
        recurring += name in values and len(values) > 1
        strangers += name not in {*values, "?"} and 2 * len(values) <= len(cells)
    return recurring > 1 and strangers <= recurring // _RECURRING_A_STRANGER


def _header(file: InputFile, filled: list[Record]) -> Record:
    if asked := file.options.header_line:
        header = next((record for record in filled if record.line == asked), None)
        if header is None:
            raise file.refusal("--header-line names an empty line, or none.", asked)
        return header
    if re.fullmatch(r"sep=.?", "".join(filled[0].cells).strip()) and len(filled) > 1:
        filled = filled[1:]
    titles = 0
    if not file.options.no_header:
        titles = _count_titles(filled)
        # A few new rows do not show the layout, but a run knows the names.
        known = [trained_names(file, record) for record in filled]
        titles = titles if known[titles] == max(known) else known.index(max(known))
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
    over_numbers = any(is_word(header.cell(column)) for column in number_columns(body))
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


def _is_data(header: Record, body: Sequence[Record]) -> bool:
    """Whether every column of numbers starts with one, other than a run such as 2024, 2025."""
    cells = [header.cell(column) for column in number_columns(body)]
    cells = [cell for cell in cells if not NOTHING.fullmatch(cell)]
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
        cells = [cell for record in body if (cell := record.cell(column)) not in ("", "?")]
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
    numbers = [c for c in number_columns(body[1:]) if c < len(fields) and fields[c].kind == "any"]
    units = [first.cell(c) for c in numbers if not NOTHING.fullmatch(first.cell(c))]
    if not units or any(map(NUMBER_OR_DATE.fullmatch, first.filled)):
        return False
    if all(map(_UNIT_IN_BRACKETS.fullmatch, first.filled)):
        return True
    words = [cell for cell in first.filled if not NOTHING.fullmatch(cell)]
    only_units = len(units) == len(words) and len(fields) > 1
    return only_units and not any(re.match(r"\s*[<>~+-]?\d", unit) for unit in units)
