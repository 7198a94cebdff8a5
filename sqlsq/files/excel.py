"""Excel workbooks (.xlsx): one sheet, with the values that its formulas last had."""

import re
import warnings
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from datetime import datetime, time, timedelta
from decimal import Decimal
from functools import partial
from itertools import chain, islice
from typing import Any

from sqlsq.core.advice import typed
from sqlsq.core.errors import listing, suggestion
from sqlsq.files import limits
from sqlsq.files.cells import Cells, Field
from sqlsq.files.delimited import split_head, spooled_cells
from sqlsq.files.input_file import InputFile
from sqlsq.files.layout import find_layout
from sqlsq.files.records import Record
from sqlsq.files.sheet_xml import Range, scan_sheet, with_ranges_filled

# What openpyxl lets through from a file that is not what it claims to be.
_DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    EOFError,
    LookupError,
    SyntaxError,
    TypeError,
    ValueError,
)

# Sorts of cell: openpyxl's types, a number that is shown as a percentage, and another fraction.
_TEXT, _BOOLEAN, _ERROR, _SHARE, _FRACTION = "s", "b", "e", "%", "."


def read_workbook(file: InputFile) -> Cells:
    import openpyxl

    try:
        with file.content.open("rb") as stream, warnings.catch_warnings():
            warnings.simplefilter("ignore")
            archive = zipfile.ZipFile(stream)
            _check_archive(file, archive)
            with closing(openpyxl.load_workbook(stream, read_only=True, data_only=True)) as book:
                sheet = _choose_sheet(file, book)
                return _read_sheet(file, sheet, scan_sheet(file, archive, sheet._worksheet_path))
    except _DAMAGE as error:
        raise file.refusal("it is not an .xlsx workbook, or is truncated or damaged.") from error


def _check_archive(file: InputFile, archive: zipfile.ZipFile) -> None:
    if "[Content_Types].xml" not in archive.namelist():
        raise file.refusal("it is a zip archive, not an .xlsx workbook. Unpack or convert it.")
    # zipfile never gives more than the size that a member declares.
    if sum(member.file_size for member in archive.infolist()) > limits.LARGEST_WORKBOOK:
        limit = limits.megabytes(limits.LARGEST_WORKBOOK)
        raise file.refusal(f"it unpacks to more than {limit}, the limit. Save the sheet as CSV.")


def _choose_sheet(file: InputFile, book: Any) -> Any:
    sheets = {sheet.title: sheet for sheet in book.worksheets}
    for sheet in sheets.values():
        # Some programs write a wrong size, and openpyxl would cut the sheet to it.
        sheet.reset_dimensions()
    numbered = {str(number): sheet for number, sheet in enumerate(sheets.values(), 1)}
    named = numbered | {title.lower(): sheet for title, sheet in sheets.items()}
    if (asked := file.options.sheet) is not None:
        if asked.lower() not in named:
            raise file.refusal(f"it has no sheet '{asked}'.{suggestion(asked, sheets)}")
        return named[asked.lower()]
    if (remembered := str(file.trained.reading.options.get("sheet", "")).lower()) in named:
        file.notes.append(f"Read the sheet {named[remembered].title}, as in training.")
        return named[remembered]
    filled = [
        title
        for title, sheet in sheets.items()
        if any(value is not None for row in sheet.values for value in row)
    ]
    # A cover sheet has lines of text, but no columns.
    filled.sort(
        key=lambda title: (sheets[title].sheet_state != "visible", not _has_columns(sheets[title]))
    )
    if len(filled) > 1:
        others = listing(map(typed, filled[1:]))
        file.notes.append(f"Read the sheet {filled[0]}. --sheet names another: {others}.")
    return sheets[filled[0]] if filled else book.worksheets[0]


def _has_columns(sheet: Any) -> bool:
    return any(sum(value is not None for value in row) > 1 for row in islice(sheet.values, 100))


def _read_sheet(file: InputFile, sheet: Any, merged: list[Range]) -> Cells:
    # For each column and sort of cell, the last row that has one.
    last_rows: dict[tuple[int, str], int] = {}
    head, rest = split_head(file, _records(file, sheet, last_rows))
    width = max((len(record.cells) for record in head), default=0)
    head = [Record(line, cells + [""] * (width - len(cells))) for line, cells in head]
    layout = find_layout(file, head)
    body = with_ranges_filled(chain(head[layout.skip :], rest), merged, width)
    cells = spooled_cells(file, "Excel", layout, chain(head[: layout.skip], body), True)
    held: list[set[str]] = [set() for _ in range(width)]
    for (column, sort), row in last_rows.items():
        if row > layout.skip and column < width:
            held[column].add(sort)
    if failed := [f.name for f, sorts in zip(cells.fields, held, strict=True) if _ERROR in sorts]:
        file.notes.append(f"Read as missing: errors such as #N/A in {listing(failed)}.")
    return replace(cells, fields=list(map(partial(_field, file), cells.fields, held)))


def _field(file: InputFile, field: Field, sorts: set[str]) -> Field:
    sorts = sorts - {_ERROR}
    if sorts == {_BOOLEAN} and field.kind == "any":
        return replace(field, kind="boolean")
    field = replace(
        field, is_share=sorts - {_TEXT} == {_SHARE}, has_fractions=bool(sorts & {_SHARE, _FRACTION})
    )
    return field if _TEXT in sorts or file.options.decimal else replace(field, decimal=".")


def _records(
    file: InputFile, sheet: Any, last_rows: dict[tuple[int, str], int]
) -> Iterator[Record]:
    for number, row in enumerate(sheet.iter_rows(), 1):
        cells = [""] * len(row)
        for column, cell in enumerate(row):
            if cell.value is not None:
                last_rows[column, _sort(cell)] = number
                cells[column] = _text(cell, file.options.decimal)
        while cells and not cells[-1]:
            cells.pop()
        file.check_width(len(cells), number)
        yield Record(number, cells)


def _sort(cell: Any) -> str:
    if cell.data_type == "n" and (cell.number_format or "").endswith("%"):
        return _SHARE
    return _FRACTION if isinstance(cell.value, float) else str(cell.data_type)


def _text(cell: Any, decimal: str | None) -> str:
    value = cell.value
    if cell.data_type == _ERROR:
        return "?"
    if isinstance(value, str):
        # How a workbook spells what XML cannot hold, such as a carriage return.
        return re.sub("_x(00[01][0-9A-Fa-f])_", lambda code: chr(int(code[1], 16)), value)
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, datetime) and value.time() == time():
        return value.date().isoformat()
    if isinstance(value, float) and decimal == ",":
        # Spelled like the numbers that were typed as text, which may share its column.
        return f"{Decimal(repr(value)):f}".replace(".", ",")
    if isinstance(value, timedelta):
        hours, rest = divmod(abs(value), timedelta(hours=1))
        return f"{'-' * (value < timedelta())}{hours}:{str(rest).partition(':')[2]}"
    if isinstance(value, int) and re.fullmatch("00+", cell.number_format or ""):
        # A code that the sheet shows with its leading zeros.
        return str(value).zfill(len(cell.number_format))
    return str(value)
