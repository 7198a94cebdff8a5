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

from sqlsq.core.errors import SqlsqError, listing, suggestion
from sqlsq.files import limits
from sqlsq.files.cells import Cells, Field
from sqlsq.files.delimited import split_head, spooled_cells
from sqlsq.files.input_file import InputFile
from sqlsq.files.layout import find_layout
from sqlsq.files.records import Record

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
# A formula with no stored result. One whose result is the empty text has the type str.
_UNCALCULATED = re.compile(
    rb'<c r="(\w+)"(?![^>]*t="str")[^>]*><f[^>]*?(?:/>|>[^<]*</f>)(?:<v ?/>|<v></v>)?</c>'
)


def read_workbook(file: InputFile) -> Cells:
    import openpyxl

    try:
        with file.content.open("rb") as stream, warnings.catch_warnings():
            warnings.simplefilter("ignore")
            archive = zipfile.ZipFile(stream)
            _check_archive(file, archive)
            with closing(openpyxl.load_workbook(stream, read_only=True, data_only=True)) as book:
                sheet = _choose_sheet(file, book)
                _check_formulas(file, archive, sheet)
                return _read_sheet(file, sheet)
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
    if (asked := file.options.sheet) is not None:
        numbered = {str(number): sheet for number, sheet in enumerate(sheets.values(), 1)}
        named = numbered | {title.lower(): sheet for title, sheet in sheets.items()}
        if asked.lower() not in named:
            raise file.refusal(f"it has no sheet '{asked}'.{suggestion(asked, sheets)}")
        return named[asked.lower()]
    filled = [
        title
        for title, sheet in sheets.items()
        if sheet.sheet_state == "visible"
        and any(value is not None for row in sheet.values for value in row)
    ]
    # A cover sheet has lines of text, but no columns.
    filled.sort(key=lambda title: not _has_columns(sheets[title]))
    if len(filled) > 1:
        file.notes.append(
            f"Read the sheet {filled[0]}. --sheet names another: {listing(filled[1:])}."
        )
    return sheets[filled[0]] if filled else book.worksheets[0]


def _has_columns(sheet: Any) -> bool:
    return any(sum(value is not None for value in row) > 1 for row in islice(sheet.values, 100))


def _check_formulas(file: InputFile, archive: zipfile.ZipFile, sheet: Any) -> None:
    """openpyxl gives None for a formula that was never calculated, as for an empty cell."""
    with archive.open(sheet._worksheet_path) as xml:
        overlap = b""
        while chunk := xml.read(limits.MEGABYTE):
            text = overlap + chunk
            if b"<f" in text and (found := _UNCALCULATED.search(text)):
                raise SqlsqError(
                    f"{file.path}, cell {found[1].decode()}: the formula has no stored result."
                    " Open the workbook in a spreadsheet and save it again."
                )
            overlap = text[-10_000:]


def _read_sheet(file: InputFile, sheet: Any) -> Cells:
    # For each column and type of cell, the last row that has one.
    last_rows: dict[tuple[int, type], int] = {}
    head, rest = split_head(file, _records(file, sheet, last_rows))
    width = max((len(record.cells) for record in head), default=0)
    head = [Record(line, cells + [""] * (width - len(cells))) for line, cells in head]
    layout = find_layout(file, head)
    cells = spooled_cells(file, "Excel", layout, chain(head, rest), ragged=True)
    held: list[set[type]] = [set() for _ in range(width)]
    for (column, type_), row in last_rows.items():
        if row > layout.skip and column < width:
            held[column].add(type_)
    return replace(cells, fields=list(map(partial(_field, file), cells.fields, held)))


def _field(file: InputFile, field: Field, types: set[type]) -> Field:
    if types == {bool} and field.kind == "any":
        return replace(field, kind="boolean")
    return field if str in types or file.options.decimal else replace(field, decimal=".")


def _records(
    file: InputFile, sheet: Any, last_rows: dict[tuple[int, type], int]
) -> Iterator[Record]:
    for number, row in enumerate(sheet.iter_rows(), 1):
        cells = [""] * len(row)
        for column, cell in enumerate(row):
            if cell.value is not None:
                last_rows[column, type(cell.value)] = number
                cells[column] = _text(cell, file.options.decimal)
        while cells and not cells[-1]:
            cells.pop()
        file.check_width(len(cells), number)
        yield Record(number, cells)


def _text(cell: Any, decimal: str | None) -> str:
    value = cell.value
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, datetime) and value.time() == time():
        return value.date().isoformat()
    if isinstance(value, float) and decimal == ",":
        # Spelled like the numbers that were typed as text, which may share its column.
        return f"{Decimal(repr(value)):f}".replace(".", ",")
    if isinstance(value, timedelta):
        minutes, seconds = divmod(round(value.total_seconds()), 60)
        return f"{minutes // 60}:{minutes % 60:02}:{seconds:02}"
    if isinstance(value, int) and re.fullmatch("00+", cell.number_format or ""):
        # A code that the sheet shows with its leading zeros.
        return str(value).zfill(len(cell.number_format))
    return str(value)
