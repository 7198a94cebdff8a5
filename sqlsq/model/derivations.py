"""Attributes that are no columns: parts of a row's own cells, and aggregates of related rows."""

import hashlib
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from datetime import datetime

from sqlsq.db.catalog import Table
from sqlsq.model.attributes import Attribute, Value, spell

WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
MONTHS = (
    *("January", "February", "March", "April", "May", "June", "July"),
    *("August", "September", "October", "November", "December"),
)
ONE_SECOND = 1_000_000
ONE_DAY = 86_400 * ONE_SECOND
# In microseconds. A month and a year have one length, so that every engine counts them alike.
UNITS = {
    "minute": 60 * ONE_SECOND,
    "hour": 3600 * ONE_SECOND,
    "day": ONE_DAY,
    "week": 7 * ONE_DAY,
    "month": 30 * ONE_DAY,
    "year": 365 * ONE_DAY,
}
_PLAIN_PART = re.compile(r"[a-z0-9]+(_[a-z0-9]+)*")
_LONGEST_COLUMN = 52
_MOST_PAIRS_A_ROW = 48


@dataclass(frozen=True)
class Computed:
    """From a row's own cells: an hour, weekday, day, month, days, length, word or formula."""

    kind: str
    inputs: tuple[Attribute, ...]
    text: str = ""  # the word, or the formula
    zone: str | None = None  # in which a zoned time is read


@dataclass(frozen=True)
class Span:
    count: int
    unit: str

    @property
    def micros(self) -> int:
        return self.count * UNITS[self.unit]

    def __str__(self) -> str:
        return f"{self.count} {self.unit}{'s' * (self.count != 1)}"


@dataclass(frozen=True)
class Link:
    """A related table, whose `key` and `time` answer to a run's `own` column and its `moment`.

    Without a time it is a lookup, which has one row for each key.
    """

    name: str
    key: Attribute
    own: Attribute
    time: Attribute | None = None
    moment: Attribute | None = None
    is_daily: bool = False  # whether a row is known only once its day is over
    zone: str | None = None  # in which zoned times are read, to compare them with days or clocks
    source: str = field(default="", compare=False)  # by which it is found again
    columns: tuple[Attribute, ...] = field(default=(), compare=False)  # that a search may use
    # The pairs of a moment and a related row of its key, for each moment and related row.
    crowding: float = field(default=1, compare=False)
    table: Table | None = field(default=None, compare=False)  # where it is during a command

    @property
    def is_crowded(self) -> bool:
        """Whether to join each moment to its key's rows would take longer than window functions."""
        return self.crowding > _MOST_PAIRS_A_ROW


@dataclass(frozen=True)
class Aggregate:
    """Of the related rows in the `window` before a row's moment, or else of all before it."""

    kind: str
    link: Link
    column: Attribute | None = None
    value: Value = None  # that the column must have, for a count or a share
    window: Span | None = None
    is_ahead: bool = False  # then the window begins at the moment

    @property
    def column_name(self) -> str:
        """In a table that has it. Every engine takes it without quotes."""
        window = self.window and f"{'next ' * self.is_ahead}{self.window}".replace(" ", "_")
        given = [self.kind, self.link.name, self.column and self.column.name, self.value, window]
        parts = [spell(part) for part in given if part is not None]
        name = "__".join(re.sub("[^a-z0-9]+", "_", part.lower()) for part in parts)
        if len(name) <= _LONGEST_COLUMN and all(map(_PLAIN_PART.fullmatch, parts)):
            return name
        return (
            f"{name[: _LONGEST_COLUMN - 7]}_{hashlib.sha256(repr(parts).encode()).hexdigest()[:6]}"
        )


@dataclass(frozen=True)
class Forecast:
    """A target that is made for each entity at each of some moments, from its later rows."""

    outcome: Attribute  # an aggregate that looks ahead
    comparison: tuple[str, float] | None  # that makes it an event
    every: Span
    history: tuple[Link, ...]  # an entity has moments once one of these has a row for it
    moments: tuple[datetime, ...] = field(default=(), compare=False)
    trained: int = field(default=0, compare=False)  # how many of them are not held out

    @property
    def aggregate(self) -> Aggregate:
        assert isinstance(self.outcome.derivation, Aggregate)
        return self.outcome.derivation

    @property
    def horizon(self) -> Span:
        assert self.aggregate.window
        return self.aggregate.window


Derivation = Computed | Aggregate | Forecast
YES, NO = "yes", "no"


def kind_of(attribute: Attribute) -> str | None:
    """None for a column."""
    derivation = attribute.derivation
    return derivation.kind if isinstance(derivation, Computed | Aggregate) else None


def forecast_of(target: Attribute) -> Forecast | None:
    return target.derivation if isinstance(target.derivation, Forecast) else None


def aggregates_in(attributes: Iterable[Attribute]) -> list[Aggregate]:
    found = (each.derivation for each in attributes)
    return [*dict.fromkeys(each for each in found if isinstance(each, Aggregate))]


def links_in(attributes: Iterable[Attribute]) -> list[Link]:
    """Those that the attributes need, a made target among them."""
    links: dict[str, Link] = {}
    for derivation in (each.derivation for each in attributes):
        if isinstance(derivation, Forecast):
            links |= {link.name: link for link in derivation.history}
        elif isinstance(derivation, Aggregate):
            links.setdefault(derivation.link.name, derivation.link)
    return [*links.values()]


def with_inputs(attributes: Iterable[Attribute]) -> Iterator[Attribute]:
    """Each after all that it is computed from."""
    for each in attributes:
        if isinstance(each.derivation, Computed):
            yield from with_inputs(each.derivation.inputs)
        yield each


def leaves(attributes: Iterable[Attribute]) -> list[Attribute]:
    """The columns and aggregates that they are, or are computed from."""
    found = (each for each in with_inputs(attributes) if not isinstance(each.derivation, Computed))
    return [*{each.name: each for each in found}.values()]


def columns_read(attributes: Iterable[Attribute]) -> list[Attribute]:
    """Those of their own table."""
    found: list[Attribute | None] = []
    for each in leaves(attributes):
        own = each.derivation
        found += [own.link.own, own.link.moment] if isinstance(own, Aggregate) else [each]
    return [*{each.name: each for each in found if each}.values()]


def over_leaves(attribute: Attribute, swap: Callable[[Attribute], Attribute]) -> Attribute:
    """The same attribute, from other columns."""
    if not isinstance(own := attribute.derivation, Computed):
        return swap(attribute)
    inputs = tuple(over_leaves(each, swap) for each in own.inputs)
    return replace(attribute, derivation=replace(own, inputs=inputs))


def zone_in(attributes: Iterable[Attribute]) -> str | None:
    every = [*with_inputs(attributes)]
    computed = (each.derivation for each in every if isinstance(each.derivation, Computed))
    zones = (*(each.zone for each in computed), *(link.zone for link in links_in(every)))
    return next(filter(None, zones), None)


def folded_case(text: str) -> str:
    """In lower case letter by letter, as DuckDB has it.

    >>> folded_case("İZMİR, ΟΔΟΣ")
    'izmir, οδοσ'
    """
    return "".join(letter.lower()[0] for letter in text)
