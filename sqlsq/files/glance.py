"""What a file's first cells look like, before any is typed."""

import re
from collections.abc import Sequence

from sqlsq.files.records import Record

NUMBER_OR_DATE = re.compile(r"\s*[+-]?[$€£¥]?[.,]?\d[\d.,/:-]*([eE][+-]?\d+| ?[%$€£¥])?\s*")
_MEASURE = re.compile(NUMBER_OR_DATE.pattern + r"( [a-z]{1,3})?")
NOTHING = re.compile(r"(?i)\s*(\?|n/?a|nan|null|none|-|\.|#.*|-?inf\w*)?\s*")


def is_word(cell: str) -> bool:
    return not NUMBER_OR_DATE.fullmatch(cell) and not NOTHING.fullmatch(cell)


def number_columns(body: Sequence[Record]) -> list[int]:
    columns = []
    for column in range(len(body[0].cells) if body else 0):
        cells = (record.cell(column) for record in body[:20])
        present = [cell for cell in cells if not NOTHING.fullmatch(cell)]
        if present and all(map(_MEASURE.fullmatch, present)):
            columns.append(column)
    return columns
