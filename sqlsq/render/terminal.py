"""A summary as lines of text."""

import math
import re
import shutil
import textwrap
from collections.abc import Iterator, Sequence
from itertools import zip_longest
from typing import Any

from rich.cells import cell_len

from sqlsq.core.presentation import aligned
from sqlsq.render.summary import Lines, Listing, Matrix, Series, Summary, Words, words

_MOST_CLASSES_IN_A_MATRIX = 12
_COMMONEST_MISTAKES = 10
_NARROWEST_RULE, _WIDTH = 40, 100
_INDENT = "    "
_UP_TO_A_COMMA = re.compile(r"""(?:'[^']*+'|"[^"]*+"|,(?! )|[^,])++,?""")


def summary_lines(summary: Summary) -> Iterator[str]:
    title, *sentences = summary.headline or [""]
    yield from [title] * bool(summary.headline)
    for sentence in sentences:
        yield from wrapped(sentence)
    for block in text_blocks(summary):
        yield ""
        if isinstance(block, Lines):
            yield from block.lines
        else:
            yield from wrapped(block) if isinstance(block, str) else listing_lines(block)


def wrapped(text: str) -> list[str]:
    """A command in it stays whole, so that it can be pasted."""
    prose, opening, command = text.partition(": sqlsq ")
    joined = (prose + opening[:1]).replace(" = ", "\0=\0")
    lines = textwrap.wrap(joined, _width(), break_long_words=False, break_on_hyphens=False)
    lines = [line.replace("\0=\0", " = ") for line in lines]
    return [*lines, *([f"  sqlsq {command}"] if command else [])] or [""]


def _width() -> int:
    return min(shutil.get_terminal_size((_WIDTH, 24)).columns, _WIDTH)


def text_blocks(summary: Summary) -> Iterator[str | Lines | Listing]:
    """The blocks that need no drawing."""
    for section in summary.sections:
        for block in section.blocks:
            if isinstance(block, Matrix):
                yield _as_listing(block)
            elif isinstance(block, str | Lines) or (isinstance(block, Listing) and block.records):
                yield block
            elif isinstance(block, Listing) and block.footnote:
                yield block.footnote


def listing_lines(listing: Listing) -> Iterator[str]:
    """A rule wraps if figures follow it, so that they stay in view."""
    series, width, titles = listing.series, math.inf, [each.title for each in listing.series]
    cells = [[each.cell(record) for each in series] for record in listing.records]
    margin = "  " if listing.group else ""
    if series[-1].kind != "words":
        figures = aligned(
            titles, ([c if not isinstance(c, Words) else "" for c in row] for row in cells)
        )
        taken = max(map(cell_len, figures)) - sum(
            len(each.title) for each in series if each.kind == "words"
        )
        width = max(_NARROWEST_RULE, _width() - taken - len(margin))
    rows: list[Sequence[Any]] = []
    heading = None
    for record, row in zip(listing.records, cells, strict=True):
        if listing.group and heading != (heading := listing.group(record)):
            rows.append([heading if each.kind == "words" else "" for each in series])
        columns = (
            [margin + line for line in _wrapped(cell, width)] if isinstance(cell, Words) else [cell]
            for cell in row
        )
        rows += zip_longest(*columns, fillvalue="")
    yield from wrapped(listing.caption) if listing.caption else ()
    yield from aligned(titles, rows)
    yield from ("", *wrapped(listing.footnote)) if listing.footnote else ()


def _wrapped(words: Words, width: float) -> Iterator[str]:
    is_stacked = words.stacks == "always" or (words.stacks == "if long" and len(str(words)) > width)
    line, *rest = map(str, words.phrases)
    lines = []
    for phrase, text in zip(words.phrases[1:], rest, strict=True):
        if is_stacked:
            lines.append(line)
            line = ("" if phrase.keyword else _INDENT) + text.removesuffix(",")
        elif len(line) + 1 + len(text) > width:
            lines.append(line)
            line = _INDENT + text
        else:
            line += f" {text}"
    for each in (*lines, line):
        yield from _broken_between_values(each, width)
    if remark := words.private_remark or words.remark:
        yield f"{_INDENT}({remark})"


def _broken_between_values(line: str, width: float) -> Iterator[str]:
    """For a long IN list. A quoted value stays whole."""
    has_a_list = len(line) > width and " IN (" in line
    line, *pieces = _UP_TO_A_COMMA.findall(line) if has_a_list else [line]
    for piece in pieces:
        if len(line + piece) > width:
            yield line
            line, piece = _INDENT, piece.lstrip()
        line += piece
    yield line


def _as_listing(matrix: Matrix) -> Listing:
    if len(matrix.actual) > _MOST_CLASSES_IN_A_MATRIX:
        return matrix.mistakes(_COMMONEST_MISTAKES)

    def column(guess: str | None) -> Series:
        title = "(none)" if guess is None else guess
        return Series(title, lambda actual: matrix.cells.get((actual, guess), 0))

    series = [words("actual \\ predicted", str), *map(column, matrix.predicted)]
    return Listing(series, matrix.actual, f"Confusion ({matrix.part})")
