"""Reads a column as dates or times, and settles whether the day or the month comes first."""

import re
from collections.abc import Iterable
from dataclasses import replace
from datetime import date

from sqlsq.core.advice import typed
from sqlsq.db.statements import literal
from sqlsq.files.centuries import first_year_of
from sqlsq.files.conversions import AmbiguityError, Conversion, MisfitError, TextColumn
from sqlsq.files.input_file import quoted_excerpt
from sqlsq.model.attributes import spell
from sqlsq.store.readings import Notation

_TIMES_OF_DAY = {"time", "twelve hours"}
_ISO_SHAPES = {"date", "timestamp", "nanoseconds", "instant", *_TIMES_OF_DAY}
_DAY_FIRST, _MONTH_FIRST = "%d %m", "%m %d"
# Of the days and months in a date that ends with its year.
_SPELLINGS = {"dotted date": ["%d %m"], "named month": ["%d %b", "%d %B", "%b %d", "%B %d"]}
_TIMES = ("", " %H:%M", " %H:%M:%S", " %H:%M:%S.%f", " %I:%M %p", " %I:%M:%S %p")
DATE_SHAPES = _ISO_SHAPES | _SPELLINGS.keys() | {"year first", "year last"}


def fits_date_format(column: TextColumn) -> bool:
    """Whether --date-format reads all the column's cells, but for ISO dates among them."""
    tallies = column.shapes.items()
    return any(tally.formatted for _, tally in tallies) and all(
        tally.formatted == tally.count or shape == "date" for shape, tally in tallies
    )


def as_date(column: TextColumn, others: Iterable[TextColumn]) -> Conversion:
    """`others` may show the order of day and month, where this column does not."""
    found = _as_date(column, others)
    if (example := column.profile.rare_dates.get(column.position)) is None:
        return found
    [read] = column.summed_up(
        f"min({found.sql}) FILTER ({column.profile.text(column.position)} = {literal(example)})"
    )
    note = f"Read {quoted_excerpt(example)} in {column.field.name} as {spell(read)}."
    return replace(found, note=" ".join(filter(None, [note, found.note])))


def takes_order(column: TextColumn) -> bool:
    """Whether --date-format tells the order of its days and months, if not their whole spelling."""
    return "year last" in column.shapes and _given_order(column) is not None


def _given_order(column: TextColumn) -> str | None:
    fields = "".join(re.findall("%-?([dmyY])", column.file.options.date_format or ""))
    return {"dmy": _DAY_FIRST, "mdy": _MONTH_FIRST}.get(fields.lower())


def _as_date(column: TextColumn, others: Iterable[TextColumn]) -> Conversion:
    date_format = column.field.date_format
    is_partly_formatted = any(tally.formatted for tally in column.shapes.values())
    if fits_date_format(column) or (is_partly_formatted and not takes_order(column)):
        date_format = date_format or column.file.options.date_format
    if date_format:
        return _formatted(column, date_format)
    column.require(DATE_SHAPES)
    shapes = column.shapes
    if shapes.keys() <= _ISO_SHAPES:
        return _iso(column)
    column.require(DATE_SHAPES - {"nanoseconds", "instant", *_TIMES_OF_DAY})
    order = _order(column, others) if "year last" in shapes else _DAY_FIRST
    first_year, years_note = _century(column, _by_years(column, order, "%y"))
    parsed = _parsed(column, order, first_year)
    if unread := column.first_unread(parsed):
        raise MisfitError(unread)
    type_ = "TIMESTAMP" if any(tally.timed for tally in shapes.values()) else "DATE"
    day_first, notes = None, [years_note]
    if "year last" in shapes:
        day_first = order == _DAY_FIRST
        first = "day" if day_first else "month"
        notes.insert(0, f"Read the dates in {column.field.name} with the {first} first.")
    note, notation = (
        " ".join(filter(None, notes)),
        Notation(day_first=day_first, first_year=first_year),
    )
    return Conversion(type_, f"CAST({parsed} AS {type_})", note or None, notation)


def _century(column: TextColumn, short: str) -> tuple[int | None, str | None]:
    """The first year that two digits stand for, and a note. `short` is SQL for such dates."""
    [years] = column.summed_up(f"list(DISTINCT year({short}) % 100)")
    years = [year for year in years or () if year is not None]
    if not years:
        return None, None
    said = column.file.options.first_year or column.remembered.first_year or column.field.first_year
    first = said or first_year_of(years, date.today().year)
    whole = sorted(first + (year - first) % 100 for year in years)
    span = " to ".join(map(str, dict.fromkeys([whole[0], whole[-1]])))
    note = f"Read the two-digit years in {column.field.name} as {span}. --first-year moves them."
    return first, note


def _in_century(parsed: str, first_year: int | None) -> str:
    """Moves dates whose years had two digits into the hundred years that those stand for."""
    if first_year is None:
        return parsed
    return f"({parsed} + to_years(100 * ceil(({first_year} - year({parsed})) / 100)::INTEGER))"


def _iso(column: TextColumn) -> Conversion:
    shapes = column.shapes.keys()
    if "twelve hours" in shapes:
        column.require(_TIMES_OF_DAY)
        clock = f"try_strptime(replace({column.value}, ' ', ''), ['%I:%M%p', '%I:%M:%S%p'])::TIME"
        return Conversion("TIME", f"coalesce({clock}, TRY_CAST({column.value} AS TIME))")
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
    first_year = note = None
    if "%y" in date_format:
        first_year, note = _century(column, parsed)
        parsed = _in_century(parsed, first_year)
    elif "%Y" in date_format:
        # strptime would take 24 for the year 24.
        parsed = f"CASE WHEN regexp_matches({column.value}, '\\d{{4}}') THEN {parsed} END"
    if "date" in column.shapes:
        parsed = f"coalesce({parsed}, {_if_iso(column)})"
    if unread := column.first_unread(parsed):
        raise MisfitError(unread)
    return Conversion(type_, f"CAST({parsed} AS {type_})", note, Notation(first_year=first_year))


def _if_iso(column: TextColumn) -> str:
    value = column.value
    return rf"if(regexp_matches({value}, '^\d{{4}}-'), TRY_CAST({value} AS TIMESTAMP), NULL)"


def _parsed(column: TextColumn, order: str, first_year: int | None = None) -> str:
    iso = [_if_iso(column)] if column.shapes.keys() & _ISO_SHAPES else []
    short = _in_century(_by_years(column, order, "%y"), first_year)
    return f"coalesce({', '.join([*iso, short, _by_years(column, order, '%Y')])})"


def _by_years(column: TextColumn, order: str, year: str) -> str:
    """SQL for the dates whose year is spelled so, and NULL for the others."""
    shapes = column.shapes
    spellings = {"year last": [order], **_SPELLINGS}
    days = [f"{day} {year}" for shape in spellings if shape in shapes for day in spellings[shape]]
    if year == "%Y" and "year first" in shapes:
        days.append("%Y %m %d")
    if not days:
        return "NULL::TIMESTAMP"
    times = _TIMES if any(tally.timed for tally in shapes.values()) else _TIMES[:1]
    formats = ", ".join(literal(day + time) for day in days for time in times)
    parts = r"'^(\w+?)(?:st|nd|rd|th)?[./ -]+(\w+?)(?:st|nd|rd|th)?[./, -]+(\d+)[ ,T]*'"
    spaced = rf"rtrim(regexp_replace({column.value}, {parts}, '\1 \2 \3 '))"
    return f"try_strptime({spaced}, [{formats}])"


def _possible_orders(column: TextColumn) -> list[str]:
    orders = (_DAY_FIRST, _MONTH_FIRST)
    return [order for order in orders if column.first_unread(_parsed(column, order)) is None]


def _trained_order(column: TextColumn) -> str | None:
    return {True: _DAY_FIRST, False: _MONTH_FIRST, None: None}[column.remembered.day_first]


def _order(column: TextColumn, others: Iterable[TextColumn]) -> str:
    orders = _possible_orders(column)
    if (given := _given_order(column)) and given in orders:
        return given
    if len(orders) < 2:
        return orders[0] if orders else _DAY_FIRST
    alike = (c for c in others if "year last" in c.shapes and c.shapes.keys() <= DATE_SHAPES)
    showing = [(other, found[0]) for other in alike if len(found := _possible_orders(other)) == 1]
    shown = {order for _, order in showing}
    if column.remembered.day_first is not None:
        # Only a column that contradicts its own past shows that the file is of another make.
        shown = {order for other, order in showing if order != _trained_order(other)}
    if len(shown) == 1:
        return shown.pop()
    if not shown and (trained := _trained_order(column)):
        return trained
    example = column.shapes["year last"].example
    mark = "/" if "/" in example else "-"
    year = "%Y" if re.search(r"\d{4}", example.partition(" ")[0]) else "%y"
    day_first, month_first = (
        typed("--date-format", mark.join([*order.split(), year]))
        for order in (_DAY_FIRST, _MONTH_FIRST)
    )
    raise AmbiguityError(
        f"{column.place(example)}: {quoted_excerpt(example)} may have the day or the month first."
        f" Add {day_first} or {month_first}, or keep it with {typed('--text', column.field.name)}."
    )
