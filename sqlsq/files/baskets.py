"""Basket files: one basket a line, read as one row for each of its items."""

import re
from itertools import islice

from sqlsq.db.statements import literal, statement
from sqlsq.files.cells import UnreadableError, csv_query, probe_rows
from sqlsq.files.escapes import cleaned
from sqlsq.files.input_file import InputFile
from sqlsq.files.typing_step import TypedRows

_HEAD_LINES = 1_000
# DuckDB has no reader of whole lines, so they are cells split at a character that text lacks.
_NO_DELIMITER = "\x1f"


def read_baskets(file: InputFile) -> TypedRows:
    file.copy_as_utf8()
    delimiter = file.options.delimiter or _find_delimiter(file)
    separator = r" \t" if delimiter == " " else rf"\x{{{ord(delimiter):x}}}"
    skipped = file.options.header_line or 0
    if file.options.header_line is None and _has_numbered_header(file, delimiter):
        file.notes.append("Skipped the first line, which numbers the columns.")
        skipped = 1
    lines = csv_query(file.content, 1, _NO_DELIMITER, skipped, quote="")
    closed = rf'( *"([^"]|"")*" *|[^"{separator}]*| *[^" {separator}][^{separator}]*)'
    check = statement(
        "files/unclosed_basket", lines=lines, line=literal(f"{closed}([{separator}]{closed})*")
    )
    try:
        unclosed = probe_rows(file, check, "read the baskets")[0][0]
    except UnreadableError:
        line = next((number for number, text in file.lines() if _NO_DELIMITER in text), None)
        raise file.refusal("it holds a control character, not items.", line) from None
    if unclosed:
        line = unclosed + skipped
        raise file.refusal("a quote opens an item and is not closed at its end.", line)
    query = statement(
        "files/baskets",
        lines=lines,
        delimiter=literal(delimiter),
        tab=literal(" " if delimiter == " " else "\t"),
        item=literal(rf' *"(?:[^"]|"")*" *|[^{separator}]+'),
        filled=literal(rf"[^\s{separator}]"),
        cleaned=cleaned("raw", ("?", *file.options.missing)),
    )
    return TypedRows("baskets", query)


def _has_numbered_header(file: InputFile, delimiter: str) -> bool:
    """0,1,2 or Item1,Item2,Item3 over the whole width, unless the items look like that too."""
    lines = (line.rstrip("\r\n") for _, line in islice(file.lines(), _HEAD_LINES))
    rows = [[cell.strip(' "') for cell in line.split(delimiter)] for line in lines]
    if len(rows) < 2 or len(rows[0]) < 2:
        return False
    header, *baskets = rows
    stem = header[0][:-1]
    counts_up = any(
        header == [f"{stem}{first + n}" for n in range(len(header))] for first in (0, 1)
    )
    if not counts_up:
        return False
    is_padded = {len(row) for row in rows} == {len(header)} and any(not row[-1] for row in baskets)
    items = [item for row in baskets for item in row if item]
    alike = sum(item.startswith(stem) and item[len(stem) :].isdecimal() for item in items)
    return is_padded or 2 * alike < len(items)


def _find_delimiter(file: InputFile) -> str:
    lines = [re.sub(r'"[^"]*"', "x", line) for _, line in islice(file.lines(), _HEAD_LINES)]
    if all(re.fullmatch(r"[\d\s]*", line) for line in lines):
        return " "
    counts = {mark: sum(mark in line.strip() for line in lines) for mark in "\t;,|"}
    best = max(counts, key=counts.__getitem__)
    if counts[best]:
        return best
    # In a .csv without commas, "whole milk" is one item.
    return "," if file.suffix in (".csv", ".tsv") else " "
