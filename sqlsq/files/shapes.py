"""Counts how each column's cells are spelled. sql/files/shapes.sql defines the shapes.

Sorting every cell into its shape is slow, so only the first rows get that. One pass over the rest
checks that they go on as plainly as they began, and only a column that does not is sorted in full.
"""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial

from sqlsq.db.statements import literal, statement
from sqlsq.files.amounts import AMOUNT, bare
from sqlsq.files.cells import Cells, Field, UnreadableError, probe_rows
from sqlsq.files.date_spellings import RARE_DATE, needed_rewrites, rewritten
from sqlsq.files.escapes import cleaned, is_blank, is_tidy, unless_among
from sqlsq.files.input_file import InputFile

# What stands for a missing value among numbers and dates, though not among words.
ABSENT = r"(?i)n/?a|n\.a\.|nan|nat|null|none|nil|\\N|[-–—.]|--|#(n/a|[a-z/0]+[!?])"

_FULL_WIDTH = "＋，－．／０１２３４５６７８９："
_HEAD_CELLS = 50_000
_HEAD_ROWS = (20, 2_000)
_INTEGER = r"0|-?[1-9]\d{0,17}"
# At most 17 digits, which is how a DOUBLE prints, and at most 13 before the point.
_DOUBLE = "-?({})".format(
    "|".join(
        [r"0(\.0*\d{1,17})?", r"[1-9](\.\d+)?[eE][+-]?\d\d?"]
        + [rf"[1-9]\d{{{more}}}(\.\d{{1,{16 - more}}})?" for more in range(13)]
    )
)
_DAY = r"\d{4}-\d\d-\d\d"
# The shapes of a column's first cells, and the pattern and cast that the others must then pass.
_PLAIN = (
    ({"integer", "long"}, _INTEGER, None),
    ({"integer", "d.ddd", "point", "exponent"}, _DOUBLE, None),
    ({"date"}, _DAY, "DATE"),
    ({"timestamp"}, _DAY + r"[ T]\d\d:\d\d:\d\d(\.\d{1,6})?", "TIMESTAMP"),
)


@dataclass(frozen=True)
class ShapeCount:
    """The cells of one shape in one column."""

    count: int
    example: str
    whole: int  # the most characters before a decimal mark
    scale: int  # the most after it
    precise: bool  # one has more digits than a DOUBLE keeps
    timed: bool  # one holds a time of day
    formatted: int  # how many fit --date-format


Shapes = dict[str, ShapeCount]


@dataclass
class ColumnShapes:
    query: str  # the cells, without the empty rows and repeated headers
    missing: tuple[str, ...]
    empty_rows: int = 0
    headers: int = 0
    shapes: dict[int, Shapes] = field(default_factory=dict)
    plain: set[int] = field(default_factory=set)  # columns that a bare CAST reads rightly
    tidy: set[int] = field(default_factory=set)  # columns of text that needs no cleaning

    # For a column of amounts, a cell for each unit in it. Its shapes are those of the bare numbers.
    units: dict[int, dict[str, str]] = field(default_factory=dict)
    rare_dates: dict[int, str] = field(default_factory=dict)  # a cell of a column that has such
    # What makes SQL for a column's cell into SQL for it in a usual spelling.
    respellings: dict[int, Callable[[str], str]] = field(default_factory=dict)

    def text(self, column: int) -> str:
        return cleaned(f"c{column}", self.missing)

    def cell(self, column: int) -> str:
        return self.respellings.get(column, str)(self.text(column))


def profile_cells(
    file: InputFile, cells: Cells, columns: Sequence[int], in_full: Collection[int]
) -> ColumnShapes:
    """Finds the shapes of `columns`, with no short cut for those `in_full`."""
    width = len(cells.fields)
    profile = ColumnShapes(cells.query, (*cells.missing, *file.options.missing))
    head_rows = min(max(_HEAD_CELLS // width, _HEAD_ROWS[0]), _HEAD_ROWS[1])
    head = f"FROM ({cells.query}) WHERE NOT ({cells.is_header}) LIMIT {head_rows}"
    profile.shapes = _shapes(file, profile, head, columns)
    # Where decimals may have a comma, 1.234 may be a thousand.
    marks = {file.options.decimal, *(s.decimal for s in file.trained.reading.columns.values())}
    may_group = "," in marks or file.delimiter == ";"
    may_group |= any("comma" in shapes for shapes in profile.shapes.values())
    checks = {
        column: check
        for column in columns
        if column not in in_full
        and (check := _plain_check(profile, column))
        and not (may_group and "d.ddd" in profile.shapes[column])
    }
    texts = {
        column
        for column, declared in enumerate(cells.fields)
        if _is_text(declared, profile.shapes.get(column, {}))
    }
    checks |= {column: f"bool_and({is_tidy(f'c{column}')})" for column in texts}
    # CASE, because it looks no further than the first cell that holds something.
    filled = " ".join(f"WHEN NOT {is_blank(f'c{column}')} THEN false" for column in range(width))
    is_empty = f"CASE {filled} ELSE true END" if cells.skips_empty_rows else "false"
    query = statement(
        "files/check_plain",
        cells=cells.query,
        is_empty=is_empty,
        is_header=cells.is_header,
        is_doubtful=cells.is_doubtful,
        checks=", ".join(checks.get(column, f"count(c{column}) < 0") for column in range(width)),
    )
    [counted] = probe_rows(file, query, "read the file")
    rows, profile.empty_rows, profile.headers, doubtful, *passed = counted
    if rows < cells.fewest_rows or doubtful:
        raise UnreadableError(f"{file.path}: it must be read line by line.")
    profile.plain = {column for column in checks.keys() - texts if passed[column]}
    profile.tidy = {column for column in texts if passed[column]}
    if profile.empty_rows or profile.headers:
        profile.query = f"SELECT * FROM ({cells.query}) WHERE NOT ({is_empty} OR {cells.is_header})"
    if rows > head_rows:
        unsettled = sorted(set(columns) - profile.plain - texts)
        profile.shapes |= _shapes(file, profile, profile.query, unsettled)
    _respell(file, profile, {c: cells.fields[c] for c in columns if c not in texts})
    return profile


def _respell(file: InputFile, profile: ColumnShapes, fields: Mapping[int, Field]) -> None:
    """Amounts, rare dates and full-width digits get the shapes of their usual spellings."""
    alike = defaultdict(list)
    for column, declared in fields.items():
        shapes, text = profile.shapes[column], profile.text(column)
        if "amount" in shapes and "word" not in shapes:
            profile.units[column], profile.respellings[column] = _units(file, profile, column), bare
        elif "full width" in shapes:
            profile.respellings[column] = _narrowed
        elif "rare date" in shapes and not shapes["rare date"].formatted:
            patterns = needed_rewrites(file, profile.query, text, declared.kind != "time")
            profile.rare_dates[column] = shapes["rare date"].example
            profile.respellings[column] = partial(rewritten, patterns)
    for column, respelled in profile.respellings.items():
        alike[respelled].append(column)
    for respelled, columns in alike.items():
        profile.shapes |= _shapes(file, profile, profile.query, columns, respelled)


def _narrowed(cell: str) -> str:
    narrow = unicodedata.normalize("NFKC", _FULL_WIDTH)
    return f"translate({cell}, '{_FULL_WIDTH}', '{narrow}')"


def _units(file: InputFile, profile: ColumnShapes, column: int) -> dict[str, str]:
    cell = profile.text(column)
    query = statement("files/units", cells=profile.query, cell=cell, absent=literal(ABSENT))
    return dict(probe_rows(file, query, "find the units"))


def _is_text(field: Field, shapes: Shapes) -> bool:
    """Whether these shapes settle it, whatever other cells follow."""
    # Two digits may be a padded number.
    has_codes = field.kind == "any" and "code" in shapes and shapes["code"].whole > 2
    telling = ("word", "code") if has_codes else ("word",)
    return field.kind == "text" or any(s in shapes and not shapes[s].formatted for s in telling)


def _plain_check(profile: ColumnShapes, column: int) -> str | None:
    """SQL for whether all the column's cells are as plain as its first ones."""
    shapes = profile.shapes[column]
    if not shapes or any(tally.precise or tally.formatted for tally in shapes.values()):
        return None
    cell = unless_among(f"c{column}", ["", *profile.missing])
    missing = "".join("|" + re.escape(word) for word in ("", *profile.missing) if word.isascii())
    for allowed, pattern, cast in _PLAIN:
        if shapes.keys() <= allowed:
            test = f"regexp_full_match(c{column}, {literal(pattern + missing)})"
            if cast:
                test += f" AND ({cell} IS NULL OR TRY_CAST(c{column} AS {cast}) IS NOT NULL)"
            return f"bool_and({test})"
    return None


def _shapes(
    file: InputFile,
    profile: ColumnShapes,
    rows: str,
    columns: Sequence[int],
    respelled: Callable[[str], str] = str,
) -> dict[int, Shapes]:
    shapes: dict[int, Shapes] = {column: {} for column in columns}
    if not columns:
        return shapes
    date_format, cell = file.options.date_format, cleaned("raw", profile.missing)
    query = statement(
        "files/shapes",
        cells=rows,
        positions=", ".join(map(str, columns)),
        columns=", ".join(f"c{column}" for column in columns),
        cleaned=respelled(cell),
        amount=literal(AMOUNT),
        rare_date=literal(RARE_DATE),
        absent=literal(ABSENT),
        formatted=f"try_strptime(cell, {literal(date_format)})" if date_format else "NULL",
    )
    for column, shape, *tally in probe_rows(file, query, "find the columns' types"):
        shapes[column][shape] = ShapeCount(*tally)
    return shapes
