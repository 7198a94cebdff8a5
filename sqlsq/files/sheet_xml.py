"""What openpyxl's fast reader leaves out of a sheet: its formulas and its merged cells."""

import re
import zipfile
from collections.abc import Iterable, Iterator
from typing import cast

from sqlsq.core.errors import SqlsqError
from sqlsq.files import limits
from sqlsq.files.input_file import InputFile
from sqlsq.files.records import Record

# The first column, the first row, the last column and the last row, each counted from 1.
Range = tuple[int, int, int, int]

# A formula's cell and its stored result. One whose result is the empty text has the type str.
_FORMULA = re.compile(
    rb'<c r="(\w+)"([^>]*)><f[^>]*?(?:/>|>[^<]*</f>)(?:<v ?/>|<v>([^<]*)</v>)?</c>'
)
_MERGED = re.compile(rb'<mergeCell ref="([A-Z]+\d+:[A-Z]+\d+)"')


def scan_sheet(file: InputFile, archive: zipfile.ZipFile, member: str) -> list[Range]:
    """Refuses formulas that were never calculated, and returns the merged ranges."""
    from openpyxl.utils import range_boundaries

    merged: set[bytes] = set()
    first_formula, has_result = None, False
    for text in _pieces(archive, member):
        for cell, attributes, result in _FORMULA.findall(text) if b"<f" in text else ():
            if not result and b't="str"' not in attributes:
                raise _uncalculated(file, cell)
            first_formula, has_result = first_formula or cell, has_result or result != b"0"
        merged.update(_MERGED.findall(text))
    # XlsxWriter stores 0 for every result, and asks the next reader to calculate them.
    if first_formula and not has_result and _awaits_calculation(archive):
        raise _uncalculated(file, first_formula)
    return [cast(Range, range_boundaries(reference.decode())) for reference in merged]


def _pieces(archive: zipfile.ZipFile, member: str) -> Iterator[bytes]:
    """They overlap, so that each element is whole in one of them."""
    with archive.open(member) as xml:
        text = b""
        while chunk := xml.read(limits.MEGABYTE):
            text = text[-10_000:] + chunk
            yield text


def _awaits_calculation(archive: zipfile.ZipFile) -> bool:
    books = (name for name in archive.namelist() if name.endswith("/workbook.xml"))
    return any(b'fullCalcOnLoad="1"' in text for book in books for text in _pieces(archive, book))


def _uncalculated(file: InputFile, cell: bytes) -> SqlsqError:
    return SqlsqError(
        f"{file.path}, cell {cell.decode()}: the formula has no stored result."
        " Open the workbook in a spreadsheet, calculate it, and save it again."
    )


def with_ranges_filled(
    rows: Iterable[Record], ranges: Iterable[Range], width: int
) -> Iterator[Record]:
    """Gives each cell of a merged range the value of its first one."""
    waiting = sorted(ranges, key=lambda each: -each[1])
    open_ranges: list[tuple[Range, str]] = []
    for row in rows:
        while waiting and waiting[-1][1] <= row.line:
            found = waiting.pop()
            # A line of text across the table is a remark, and no value of its columns.
            is_remark = found[2] > found[0] == 1 and len(row.filled) == 1
            if found[1] == row.line and not is_remark:
                open_ranges.append((found, row.cell(found[0] - 1)))
        open_ranges = [each for each in open_ranges if each[0][3] >= row.line]
        cells = row.cells + [""] * (width - len(row.cells))
        for (first, _, last, _), value in open_ranges:
            for column in range(first - 1, min(last, width)):
                cells[column] = value
        yield Record(row.line, cells)
