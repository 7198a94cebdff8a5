"""Each entity's events in the order of time, with the events that each may be followed by."""

from dataclasses import dataclass
from decimal import Decimal, InvalidOperation

from sqlsq.core.errors import SqlsqError, plural
from sqlsq.db.catalog import Column, Table
from sqlsq.db.scratch import Scratch, Temporary
from sqlsq.db.statements import literal
from sqlsq.mining.layouts import known_cell, scalar_column, text_cell
from sqlsq.mining.named import NamedItems, numbered_items
from sqlsq.mining.options import SequenceOptions
from sqlsq.mining.statements import chosen_rows, sql
from sqlsq.model.attributes import FLOATS, NUMBERS, ORDERED, Family, family_of

_PURPOSE = "read the events"


@dataclass(frozen=True)
class Timeline:
    events: Temporary  # as sql/mining/timeline.sql has them
    items: Temporary  # id, item, count (of entities), key
    named: NamedItems
    entities: int
    checksum: int


def read_timeline(
    work: Scratch, table: Table, options: SequenceOptions, notes: list[str]
) -> Timeline:
    work.events.progress("Reading events")
    entity = scalar_column(table, options.entity, "--entity")
    item = scalar_column(table, options.item, "--item")
    time = time_column(table, options.time)
    if len({entity, item, time}) < 3:
        raise SqlsqError("--entity, --time and --item must be three different columns.")
    waits = _waits(work, time, options)
    moment = known_cell(time)
    if family_of(time.type) is Family.TIME:
        # A time of day plus a gap would wrap around at midnight.
        moment = f"DATE '2000-01-01' + {moment}"
    events = (
        f"(SELECT {known_cell(entity)} AS entity, {moment} AS time, {text_cell(item)} AS item"
        f" FROM {chosen_rows(table, options.where)})"
    )
    census = work.create("census", sql("census_of_events", events=events), _PURPOSE)
    totals = f"SELECT sum(rows) FILTER (item IS NULL), sum(checksum) FROM {census}"
    left_out, checksum = work.row(totals, _PURPOSE)
    if left_out:
        lacking = f"{entity.name}, {time.name} or {item.name}"
        notes.append(f"Left out {plural(left_out, 'row')} with no {lacking}.")
    if census.rows == bool(left_out):
        raise SqlsqError(f"{table.name} has no rows with an entity, a time and an item.")
    items, named = numbered_items(work, census, "item", options)
    select = (
        f"SELECT count(DISTINCT entity) FROM {events} WHERE time IS NOT NULL AND item IS NOT NULL"
    )
    [entities] = work.row(select, _PURPOSE)
    select = sql("timeline", events=events, items=items, is_kept=named.is_kept, **waits)
    return Timeline(work.create("timeline", select, _PURPOSE), items, named, entities, checksum)


def time_column(table: Table, name: str) -> Column:
    column = table.column(name)
    if family_of(column.type) not in ORDERED:
        raise SqlsqError(
            f"--time needs dates, times or numbers, and {column.name} is {column.type}."
            " Load it with --date-format, or cast it in a view."
        )
    return column


def _waits(work: Scratch, time: Column, options: SequenceOptions) -> dict[str, str]:
    """The slots of timeline.sql that bound the wait for the next step."""
    family = family_of(time.type)
    # Through their text, floats are compared as they are written: 0.1 + 0.2 is 0.3.
    exact = "try_cast({}.time::VARCHAR AS DECIMAL(38, 18))" if family in FLOATS else "{}.time"
    exact = "{}.time::HUGEINT" if family is Family.INTEGER else exact
    slots, gaps = {"low": "now.upto", "high": "now.last", "joins": ""}, []
    for option, text, end, within in (
        ("--min-gap", options.min_gap, "low", "<"),
        ("--max-gap", options.max_gap, "high", "<="),
    ):
        if text is not None:
            gaps.append(_gap(work, time, str(text), option))
            slots[end] = f"coalesce({end}s.upto, now.upto)"
            slots["joins"] += (
                f" ASOF LEFT JOIN moments AS {end}s ON {end}s.entity = now.entity"
                f" AND {exact.format(end + 's')} {within} {exact.format('now')} + {gaps[-1]}"
            )
    if len(gaps) == 2 and work.row(f"SELECT {gaps[0]} > {gaps[1]}", "read the gaps")[0]:
        raise SqlsqError(f"--min-gap {options.min_gap} is above --max-gap {options.max_gap}.")
    return slots


def _gap(work: Scratch, time: Column, text: str, option: str) -> str:
    """SQL for what is added to a time."""
    family, number = family_of(time.type), _number(text)
    if number is not None and number <= 0:
        raise SqlsqError(f"{option} must be above 0, not {text}.")
    if family in NUMBERS:
        if number is None:
            raise SqlsqError(f"{option} is a number, as {time.name} is one, not '{text}'.")
        return f"{number:f}"
    if number is not None and family is not Family.DATE:
        raise SqlsqError(f"{option} needs a unit, as in '{text} days' or '{text} minutes'.")
    interval = f"try_cast({literal(text if number is None else f'{number:f} days')} AS INTERVAL)"
    [seconds] = work.row(f"SELECT epoch({interval})", f"read {option}")
    if seconds is None or seconds <= 0:
        raise SqlsqError(f"{option} is a length of time such as '7 days', not '{text}'.")
    return interval


def _number(text: str) -> Decimal | None:
    try:
        number = Decimal(text)
    except InvalidOperation:
        return None
    return number if number.is_finite() and abs(number.adjusted()) < 19 else None
