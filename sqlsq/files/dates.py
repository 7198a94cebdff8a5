"""Reads a column as dates or times, and settles whether the day or the month comes first."""

import re
from collections.abc import Iterable

from sqlsq.db.statements import literal
from sqlsq.files.conversions import AmbiguityError, Conversion, MisfitError, TextColumn
from sqlsq.files.input_file import quoted_excerpt

_ISO_SHAPES = {"date", "timestamp", "nanoseconds", "instant", "time"}
_DAY_FIRST, _MONTH_FIRST = "%d %m", "%m %d"
_SPELLINGS = {
    "dotted date": ["%d %m %y", "%d %m %Y"],
    "named month": [
        f"{day} {year}" for day in ("%d %b", "%d %B", "%b %d", "%B %d") for year in ("%y", "%Y")
    ],
    "year first": ["%Y %m %d"],
}
_TIMES = ("", " %H:%M", " %H:%M:%S", " %H:%M:%S.%f", " %I:%M %p", " %I:%M:%S %p")
DATE_SHAPES = _ISO_SHAPES | _SPELLINGS.keys() | {"year last"}


def fits_date_format(column: TextColumn) -> bool:
    """Whether --date-format reads all the column's cells, but for ISO dates among them."""
    tallies = column.shapes.items()
    return any(tally.formatted for _, tally in tallies) and all(
        tally.formatted == tally.count or shape == "date" for shape, tally in tallies
    )


def as_date(column: TextColumn, others: Iterable[TextColumn]) -> Conversion:
    """`others` may show the order of day and month, where this column does not."""
    date_format = column.field.date_format
    if not date_format and any(tally.formatted for tally in column.shapes.values()):
        date_format = column.file.options.date_format
    if date_format:
        return _formatted(column, date_format)
    column.require(DATE_SHAPES)
    shapes = column.shapes
    if shapes.keys() <= _ISO_SHAPES:
        return _iso(column)
    column.require(DATE_SHAPES - {"nanoseconds", "instant", "time"})
    order = _order(column, others) if "year last" in shapes else _DAY_FIRST
    parsed = _parsed(column, order)
    if unread := column.first_unread(parsed):
        raise MisfitError(unread)
    type_ = "TIMESTAMP" if any(tally.timed for tally in shapes.values()) else "DATE"
    note = None
    if "year last" in shapes:
        first = "day" if order == _DAY_FIRST else "month"
        note = f"Read the dates in {column.field.name} with the {first} first."
    return Conversion(type_, f"CAST({parsed} AS {type_})", note)


def _iso(column: TextColumn) -> Conversion:
    shapes = column.shapes.keys()
    # A time with a zone and one without are not on one clock.
    for shape, type_, allowed in (
        ("time", "TIME", {"time"}),
        ("instant", "TIMESTAMP WITH TIME ZONE", {"instant"}),
        ("nanoseconds", "TIMESTAMP_NS", {"date", "timestamp", "nanoseconds"}),
        ("timestamp", "TIMESTAMP", {"date", "timestamp"}),
    ):
        if shape in shapes:
            column.require(allowed)
            return Conversion(type_, f"CAST({column.value} AS {type_})")
    return Conversion("DATE", f"CAST({column.value} AS DATE)")


def _formatted(column: TextColumn, date_format: str) -> Conversion:
    if re.search("%[zZ]", date_format):
        type_ = "TIMESTAMP WITH TIME ZONE"
    elif not re.search("%-?[HIMSTXc]", date_format):
        type_ = "DATE"
    else:
        type_ = "TIMESTAMP" if re.search("%-?[dmbByYjc]", date_format) else "TIME"
    parsed = f"try_strptime({column.value}, {literal(date_format)})"
    if "date" in column.shapes:
        parsed = f"coalesce({parsed}, {_if_iso(column)})"
    if unread := column.first_unread(parsed):
        raise MisfitError(unread)
    return Conversion(type_, f"CAST({parsed} AS {type_})")


def _if_iso(column: TextColumn) -> str:
    value = column.value
    return rf"if(regexp_matches({value}, '^\d{{4}}-'), TRY_CAST({value} AS TIMESTAMP), NULL)"


def _parsed(column: TextColumn, order: str) -> str:
    shapes = column.shapes
    spellings = {"year last": [f"{order} %y", f"{order} %Y"], **_SPELLINGS}
    times = _TIMES if any(tally.timed for tally in shapes.values()) else _TIMES[:1]
    days = [day for shape in spellings if shape in shapes for day in spellings[shape]]
    formats = ", ".join(literal(day + time) for day in days for time in times)
    parts = r"'^(\w+?)(?:st|nd|rd|th)?[./ -]+(\w+?)(?:st|nd|rd|th)?[./, -]+(\d+)[ ,T]*'"
    spaced = rf"rtrim(regexp_replace({column.value}, {parts}, '\1 \2 \3 '))"
    parsed = f"try_strptime({spaced}, [{formats}])"
    return f"coalesce({_if_iso(column)}, {parsed})" if shapes.keys() & _ISO_SHAPES else parsed


def _possible_orders(column: TextColumn) -> list[str]:
    orders = (_DAY_FIRST, _MONTH_FIRST)
    return [order for order in orders if column.first_unread(_parsed(column, order)) is None]


def _order(column: TextColumn, others: Iterable[TextColumn]) -> str:
    orders = _possible_orders(column)
    if len(orders) < 2:
        return orders[0] if orders else _DAY_FIRST
    alike = (c for c in others if "year last" in c.shapes and c.shapes.keys() <= DATE_SHAPES)
    shown = {found[0] for other in alike if len(found := _possible_orders(other)) == 1}
    if len(shown) == 1:
        return shown.pop()
    example = column.shapes["year last"].example
    day, _, time = example.partition(" ")
    mark = "/" if "/" in day else "-"
    rest = mark + ("%Y" if re.search(r"\d{4}", day) else "%y")
    if time:
        twelve_hours = time[-1] in "mM"
        rest += (" %I:%M" if twelve_hours else " %H:%M") + ":%S" * (time.count(":") - 1)
        rest += " %p" * twelve_hours
    raise AmbiguityError(
        f"{column.place(example)}: {quoted_excerpt(example)} may have the day or the month"
        f" first. Add"
        f" --date-format '%d{mark}%m{rest}' or '%m{mark}%d{rest}', or keep it with --text."
    )
