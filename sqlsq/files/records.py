"""Splits delimited text into records, forgiving what DuckDB's strict reader does not."""

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from sqlsq.core.errors import SqlsqError
from sqlsq.files import limits
from sqlsq.files.escapes import cleaned_name
from sqlsq.files.input_file import InputFile, Line

_HEAD_RECORDS = 200
_HEAD_LINES = 100_000  # empty ones included
_HEAD_CHARACTERS = 2 * limits.MEGABYTE
# In order of preference: a comma is the likeliest to be inside values.
_DELIMITERS = "\t;|,"
_OPENING_QUOTE = re.compile(r' *"')
_UP_TO_CLOSING_QUOTE = re.compile(r'((?:[^"]++|"")*+)"')


class Quoted(str):
    """A cell that stood in quotes."""


class Record(NamedTuple):
    line: int
    cells: list[str]

    @property
    def filled(self) -> list[str]:
        return [cell for cell in self.cells if cell.strip()]

    def cell(self, column: int) -> str:
        return self.cells[column] if column < len(self.cells) else ""


def records(file: InputFile, delimiter: str) -> Iterator[Record]:
    """Every record, the empty ones too. The delimiter " " stands for any run of spaces."""
    lines = file.lines()
    for number, line in lines:
        if '"' in line:
            yield Record(number, _split_quoted(file, (number, line), lines, delimiter))
        else:
            yield Record(number, line.rstrip("\r\n").split(None if delimiter == " " else delimiter))


def _split_quoted(file: InputFile, first: Line, lines: Iterator[Line], delimiter: str) -> list[str]:
    number, line = first
    separator = r"[ \t]+(?=\S)" if delimiter == " " else re.escape(delimiter)
    cell_end = re.compile(rf"({separator})|[\r\n]|\Z")
    cells: list[str] = []
    position = len(line) - len(line.lstrip(" \t")) if delimiter == " " else 0
    while True:
        start, parts, size = position, [], 0
        if opening := _OPENING_QUOTE.match(line, position):
            position = opening.end()
            while not (closing := _UP_TO_CLOSING_QUOTE.match(line, position)):
                parts.append(line[position:])
                size += len(line)
                line, position = next(lines, (0, ""))[1], 0
                if not line or size > limits.LONGEST_ROW:
                    raise file.refusal("a quote opens a value and is never closed.", number)
            parts.append(closing[1])
            position = closing.end()
        end = cell_end.search(line, position)
        assert end is not None
        if parts and not line[position : end.start()].strip():
            cells.append(Quoted("".join(parts).replace('""', '"')))
        elif len(parts) > 1 or (parts and delimiter in parts[0] and delimiter != "\t"):
            raise file.refusal("a quote opens a value and is not closed at its end.", number)
        else:
            cells.append(line[start : end.start()])
        if not end[1]:
            return cells
        position = end.end()


def head_of(rest: Iterator[Record]) -> list[Record]:
    """Takes the first records: enough to see how the table is laid out."""
    head, size, filled = [], 0, 0
    for record in rest:
        head.append(record)
        size += sum(map(len, record.cells)) + len(record.cells)
        filled += bool(record.filled)
        enough = filled >= _HEAD_RECORDS or (size > _HEAD_CHARACTERS and filled > 3)
        if enough or len(head) >= _HEAD_LINES or len(record.cells) > limits.MOST_COLUMNS:
            break
    return head


def find_delimiter(file: InputFile) -> str:
    """The delimiter that splits the most of the first records into equally many cells."""
    if file.options.delimiter:
        return file.options.delimiter
    first = "".join(line for _, line in islice(file.lines(), 1))
    if declared := re.fullmatch(r'"?sep=(.)"?\s*', first):
        return declared[1]
    if (remembered := file.trained.reading.delimiter) and _is_as_trained(file, remembered):
        return remembered
    scores = {delimiter: _regularity(file, delimiter) for delimiter in _DELIMITERS}
    best = max(scores, key=scores.__getitem__)
    if scores[best] > 0:
        return best
    if file.suffix in (".tsv", ".tab"):
        return "\t"
    # Under a name of one word, spaces are a part of the values.
    may_be_spaced = file.suffix != ".csv" and len(first.split()) != 1
    return " " if may_be_spaced and _regularity(file, " ") > 0 else ","


def trained_names(file: InputFile, record: Record) -> int:
    """How many of a run's columns the record names."""
    return len(file.trained.columns & {cleaned_name(cell).lower() for cell in record.cells})


def _is_as_trained(file: InputFile, delimiter: str) -> bool:
    if file.trained.reading.options.get("no_header"):
        return _regularity(file, delimiter) > 0
    with suppress(SqlsqError):
        head = islice(records(file, delimiter), _HEAD_RECORDS)
        return any(trained_names(file, record) for record in head)
    return False


def _regularity(file: InputFile, delimiter: str) -> float:
    """The share of records with the commonest width above one; 0 if that is an accident."""
    widths, broken = [], True
    with suppress(SqlsqError):
        skipped = (file.options.header_line or 1) - 1
        for record in islice(records(file, delimiter), skipped, skipped + _HEAD_RECORDS // 4):
            if record.filled:
                widths.append(len(record.cells))
            if len(record.cells) > limits.MOST_COLUMNS:
                break
        broken = False
    counts = Counter(width for width in widths if width > 1)
    if not counts or (widths[0] == 1 and 2 * counts.total() < len(widths)):
        return 0
    return max(counts.values()) / (len(widths) + broken)
