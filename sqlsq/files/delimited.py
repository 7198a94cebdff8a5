"""CSV, TSV and Orange's .tab, and any other source of records, such as a sheet."""

import csv
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path

from sqlsq.core.errors import plural
from sqlsq.db.statements import literal, statement
from sqlsq.files import orange
from sqlsq.files.cells import Cells, UnreadableError, csv_query, probe_rows, spool
from sqlsq.files.escapes import TOTAL_LABEL
from sqlsq.files.footnotes import footnote_start, without_footnotes
from sqlsq.files.glance import NUMBER_OR_DATE, is_word
from sqlsq.files.input_file import InputFile, quoted_excerpt
from sqlsq.files.layout import Layout, find_layout, ragged
from sqlsq.files.records import Record, find_delimiter, head_of, records

_TAIL_BYTES, _TAIL_LINES = 65_536, 100
_NAMES = {",": "CSV", "\t": "TSV", ";": "CSV with semicolons", " ": "text split at spaces"}


def read_delimited(file: InputFile) -> Cells:
    delimiter = "\t" if file.options.format == "tsv" else None
    delimiter = file.options.delimiter or delimiter or find_delimiter(file)
    file.delimiter = delimiter
    head, rest = split_head(file, records(file, delimiter))
    layout = find_layout(file, head)
    name = "Orange" if layout.is_orange else _NAMES.get(delimiter, f"text split at {delimiter}")

    def line_by_line() -> Cells:
        return spooled_cells(file, name, layout, chain(head, rest))

    line_end = _regular_line_end(file, head, layout)
    has_notes = footnote_start(_ending(file.content, delimiter), len(layout.fields)) is not None
    if delimiter == " " or not delimiter.isascii() or line_end is None or has_notes:
        return line_by_line()
    query = csv_query(file.content, len(layout.fields), delimiter, layout.skip, line_end=line_end)
    try:
        cells = _cells(file, name, layout, query, _last_row(file, file.content, delimiter))
    except UnreadableError:
        return line_by_line()
    seen = sum(bool(record.filled) for record in head[layout.skip :])
    return replace(
        cells,
        reread=line_by_line,
        fewest_rows=seen - (cells.query != query),
        is_doubtful=_may_be_title(layout),
    )


def _may_be_title(layout: Layout) -> str:
    """SQL that holds at least for the rows that `_is_title` takes for one."""
    if len(layout.fields) < 2:
        return "false"
    others = (f"WHEN c{at} <> '' THEN false" for at in range(1, len(layout.fields)))
    words = r"\pL" if 0 in layout.numbers else r"\pL \S"
    return f"CASE {' '.join(others)} ELSE regexp_matches(c0, '{words}') END"


def _is_title(layout: Layout, record: Record, is_set_apart: bool) -> bool:
    """Words in the first cell alone. In a row of full width, that may also be a name."""
    first, width = record.cell(0).strip(), len(layout.fields)
    if width < 2 or len(record.filled) > 1 or not is_word(first) or layout.is_orange:
        return False
    is_phrase = re.search(r"[^\W\d] \S", first) is not None
    is_odd = 0 in layout.numbers and any(map(str.isalpha, first))
    if len(record.cells) == 1:
        return is_odd or is_phrase or is_set_apart
    return is_odd or (is_phrase and is_set_apart and width > 2)


def split_head(file: InputFile, rest: Iterator[Record]) -> tuple[list[Record], Iterator[Record]]:
    above = list(islice(rest, (file.options.header_line or 1) - 1))
    return above + head_of(rest), rest


def _regular_line_end(file: InputFile, head: list[Record], layout: Layout) -> str | None:
    """None unless DuckDB would skip the same lines and see the same quotes as `records`."""
    lines = [line for _, line in islice(file.lines(), head[-1].line)]
    # Only the ends of records count: inside a quoted cell any line end may stand.
    last_lines = (lines[record.line - 2] for record in head[1:])
    line_ends = {line[len(line.rstrip("\r\n")) :] for line in last_lines}
    above = (cell for record in head[: layout.skip] for cell in record.cells)
    if any(re.search('["\r\n]', cell) for cell in above) or any('  "' in line for line in lines):
        return None
    return line_ends.pop() if len(line_ends) == 1 else None


def spooled_cells(
    file: InputFile, name: str, layout: Layout, every: Iterable[Record], may_be_short: bool = False
) -> Cells:
    """Passes the records through a file of our own."""
    body = without_footnotes(file, islice(every, layout.skip, None), len(layout.fields))
    path = spool(file, _even_rows(file, layout, body, may_be_short))
    query = csv_query(path, len(layout.fields))
    return _cells(file, name, layout, query, _last_row(file, path, ",", quoted_too=True))


def _even_rows(
    file: InputFile, layout: Layout, body: Iterable[Record], may_be_short: bool
) -> Iterator[list[str | None]]:
    width = len(layout.fields)
    needed = width
    if not file.options.no_header:
        # Unnamed columns at the end are stray delimiters. Orange drops trailing tabs.
        while needed > 1 and not layout.fields[needed - 1].name.strip():
            needed -= 1
    short, is_set_apart = 0, False
    for record in body:
        line, cells = record
        is_whole = may_be_short or len(cells) == width
        if not (is_whole and file.options.all_rows) and _is_title(layout, record, is_set_apart):
            raise file.refusal(
                f"{quoted_excerpt(cells[0].strip())} looks like a title among the rows. Delete the"
                " line, or make a column of such titles."
                + " If it is a row, add --all-rows."
                * is_whole,
                line,
            )
        is_set_apart = not record.filled
        if len(cells) != width:
            if not "".join(cells).strip():
                if len(cells) > 1:
                    yield [None] * width
                continue
            if "".join(cells[width:]).strip() or (
                len(cells) < needed and not (may_be_short or layout.is_orange)
            ):
                model = "first row" if file.options.no_header else "header"
                raise file.refusal(ragged(len(cells), model, width), line)
            short += any(f.role != "ignore" for f in layout.fields[len(cells) : needed])
            cells = cells[:width] + [""] * (width - len(cells))
        yield [cell or None for cell in cells]
    if short and not may_be_short:
        file.notes.append(f"{plural(short, 'row')} ended early; the absent cells are missing.")


def _tail(path: Path) -> str:
    with path.open("rb") as stream:
        stream.seek(max(0, path.stat().st_size - _TAIL_BYTES))
        return stream.read().decode(errors="replace")


def _ending(path: Path, delimiter: str) -> list[Record]:
    """The last lines, split without a thought for quotes around line ends."""
    lines = _tail(path).replace("\0", "").splitlines()[-_TAIL_LINES:]
    return [Record(0, next(csv.reader([line], delimiter=delimiter))) for line in lines]


def _last_row(file: InputFile, path: Path, delimiter: str, quoted_too: bool = False) -> list[str]:
    """The last row, if its label says that it is a total. `save` quotes a label that is data."""
    line = re.split("[\r\n]", _tail(path).rstrip(f"\r\n {delimiter}"))[-1]
    cells = next(csv.reader([line.replace("\0", "")], delimiter=delimiter), [])
    label, *sums = [cell.strip() for cell in cells if cell.strip()] or [""]
    is_total = re.fullmatch(TOTAL_LABEL, label) and all(map(NUMBER_OR_DATE.fullmatch, sums))
    is_data = line.count('"') == 2 and f'"{label}"' in line and not quoted_too
    return cells if is_total and sums and not is_data and not file.options.all_rows else []


def _cells(file: InputFile, name: str, layout: Layout, query: str, last: list[str]) -> Cells:
    if last and len(last) <= len(layout.fields) and not layout.is_orange:
        query = _without_totals(file, query, last)
    missing = orange.MISSING if layout.is_orange else ("?",)
    cells = Cells(name, layout.fields, query, missing, skips_empty_rows=True)
    return cells if file.options.all_rows else replace(cells, is_header=_is_header(layout))


def _is_header(layout: Layout) -> str:
    """SQL for a row of the names, as in files that were joined. No column of numbers holds one."""
    names = [field.name for field in layout.fields]
    if len(names) < 2 or not any(
        is_word(name) for at, name in enumerate(names) if at in layout.numbers
    ):
        return "false"
    others = (
        f"WHEN coalesce(c{at}, '') <> {literal(name)} THEN false"
        for at, name in enumerate(names[1:], 1)
    )
    # A later file may have brought its own byte-order mark.
    first = f"contains(coalesce(c0, ''), {literal(names[0])})"
    return f"CASE {' '.join(others)} ELSE {first} END"


def _without_totals(file: InputFile, query: str, last: list[str]) -> str:
    """Leaves out the last row if one of its numbers is the sum of the column above it."""
    filled = {f"c{index}": cell.strip() for index, cell in enumerate(last) if cell.strip()}
    label, *numbers = filled
    is_last = f"trim({label}) IS NOT DISTINCT FROM {literal(filled[label])}"
    columns = ", ".join(numbers)
    check = statement("files/is_total", cells=query, is_last=is_last, columns=columns)
    if not probe_rows(file, check, "check a row of totals")[0][0]:
        return query
    file.notes.append(
        f"Skipped the last row, {quoted_excerpt(filled[label])}: it sums the others."
        f" --all-rows keeps it."
    )
    return f"SELECT * FROM ({query}) WHERE NOT ({is_last})"
