"""A summary as lines of text."""

import math
import shutil
from collections.abc import Iterator, Sequence
from itertools import zip_longest
from typing import Any

from sqlsq.core.presentation import aligned
from sqlsq.render.summary import Listing, Matrix, Series, Summary, Words, words

_MOST_CLASSES_IN_A_MATRIX = 12
_COMMONEST_MISTAKES = 10
_NARROWEST_RULE = 44
_WIDTH_OF_A_FIGURE = 10
_INDENT = "    "


def summary_lines(summary: Summary) -> Iterator[str]:
    yield from summary.headline
    for block in text_blocks(summary):
        yield ""
        yield from [block] if isinstance(block, str) else listing_lines(block)


def text_blocks(summary: Summary) -> Iterator[str | Listing]:
    """The blocks that need no drawing."""
    for section in summary.sections:
        for block in section.blocks:
            if isinstance(block, Matrix):
                yield _as_listing(block)
            elif isinstance(block, str) or (isinstance(block, Listing) and block.records):
                yield block
            elif isinstance(block, Listing) and block.footnote:
                yield block.footnote


def listing_lines(listing: Listing) -> Iterator[str]:
    """A rule wraps if figures follow it, so that they stay in view."""
    series, width = listing.series, math.inf
    if series[-1].kind != "words":
        figures = sum(each.kind == "figure" for each in series)
        room = shutil.get_terminal_size((140, 24)).columns - _WIDTH_OF_A_FIGURE * figures - 6
        width = max(_NARROWEST_RULE, room)
    rows: list[Sequence[Any]] = []
    for record in listing.records:
        cells = (each.cell(record) for each in series)
        columns = (_wrapped(cell, width) if isinstance(cell, Words) else [cell] for cell in cells)
        rows += zip_longest(*columns, fillvalue="")
    if listing.caption:
        yield listing.caption
    yield from aligned([each.title for each in series], rows)
    if listing.footnote:
        yield from ("", listing.footnote)


def _wrapped(words: Words, width: float) -> Iterator[str]:
    is_stacked = words.stacks == "always" or (words.stacks == "if long" and len(str(words)) > width)
    line, *rest = map(str, words.phrases)
    for phrase, text in zip(words.phrases[1:], rest, strict=True):
        if is_stacked:
            yield line
            line = ("" if phrase.keyword else _INDENT) + text.removesuffix(",")
        elif len(line) + 1 + len(text) > width:
            yield line
            line = _INDENT + text
        else:
            line += f" {text}"
    yield line
    if remark := words.private_remark or words.remark:
        yield f"{_INDENT}({remark})"


def _as_listing(matrix: Matrix) -> Listing:
    if len(matrix.actual) > _MOST_CLASSES_IN_A_MATRIX:
        return matrix.mistakes(_COMMONEST_MISTAKES)

    def column(guess: str | None) -> Series:
        title = "(none)" if guess is None else guess
        return Series(title, lambda actual: matrix.cells.get((actual, guess), 0))

    series = [words("actual \\ predicted", str), *map(column, matrix.predicted)]
    return Listing(series, matrix.actual, f"Confusion ({matrix.part})")
