"""A header of two rows, in which a group's name stands above those of its columns."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from sqlsq.files.glance import is_word, number_columns
from sqlsq.files.records import Record

_MOST_FURTHER_ROWS, _FEWEST_ROWS, _ROWS_TO_REPEAT = 2, 3, 30


@dataclass(frozen=True)
class JoinedNames:
    cells: list[str]
    example: str
    takes_next_row: bool


def two_row_names(
    above: Record | None, header: Record, body: Sequence[Record]
) -> JoinedNames | None:
    """None if the header names each column by itself."""
    if _completes(body[0], header, body[1:]):
        return _joined(header, body[0], takes_next_row=True)
    repeats = len(set(header.filled)) < len(header.filled)
    if repeats and above and len(above.filled) > 1:
        return _joined(above, header, takes_next_row=False)
    return None


def further_names(body: Sequence[Record]) -> int:
    """How many of the first rows under a header are words that their columns never hold again."""
    for count in range(_MOST_FURTHER_ROWS, 0, -1):
        rest = body[count:]
        if len(rest) >= _FEWEST_ROWS and all(_are_names(row, rest) for row in body[:count]):
            return count
    return 0


def _are_names(row: Record, rest: Sequence[Record]) -> bool:
    numbers, telling = number_columns(rest), 0
    for column, name in enumerate(row.cells):
        if not name.strip():
            continue
        counts = Counter(record.cell(column) for record in rest)
        if not is_word(name) or name in counts:
            return False
        # Among values that all repeat, a new one is as odd as a word among numbers.
        telling += column in numbers or (len(rest) >= _ROWS_TO_REPEAT and min(counts.values()) > 1)
    return telling > 1


def _completes(lower: Record, upper: Record, body: Sequence[Record]) -> bool:
    """Whether this row names the columns that the upper one leaves to a group's name."""
    if not body or not all(is_word(c) or re.fullmatch(r"(19|20)\d\d", c) for c in lower.filled):
        return False
    grouped = [
        column
        for column in range(1, len(upper.cells))
        if not upper.cells[column].strip() and lower.cell(column).strip()
    ]
    recurs = any(
        cell.strip() and cell == record.cell(column)
        for record in body
        for column, cell in enumerate(lower.cells)
    )
    over_numbers = any(is_word(lower.cell(column)) for column in number_columns(body))
    return bool(grouped) and not recurs and (over_numbers or not lower.cells[0].strip())


def _joined(upper: Record, lower: Record, takes_next_row: bool) -> JoinedNames:
    names, group = [], ""
    for column in range(max(len(upper.cells), len(lower.cells))):
        own = lower.cell(column).strip()
        # A group's name reaches to the right, up to the next name or to a column without one.
        top = upper.cell(column).strip() or (group if own else "")
        group = top if own else ""
        names.append(f"{top} {own}".strip())
    return JoinedNames(names, max(names, key=len), takes_next_row)
