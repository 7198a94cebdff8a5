"""Columns as attributes: which types can be one, and how their values are written as text."""

import math
import re
from dataclasses import dataclass
from datetime import UTC, datetime
from decimal import Context, Decimal, InvalidOperation
from enum import Enum
from functools import cached_property
from typing import TYPE_CHECKING, Any, cast

from sqlsq.core.moments import Kind, parse_moment
from sqlsq.db.catalog import Column, Table

if TYPE_CHECKING:
    from sqlsq.model.derivations import Derivation, Link

# A cell of an attribute: str, bool, int, Decimal, float, date, datetime, time or OddMoment.
Value = Any


class Family(Enum):
    TEXT = "text"
    SYMBOL = "symbol"  # ENUM and UUID, which are compared as their text
    BOOLEAN = "boolean"
    INTEGER = "integer"
    DECIMAL = "decimal"
    FLOAT = "float"
    DOUBLE = "double"
    DATE = "date"
    TIMESTAMP = "timestamp"
    INSTANT = "instant"  # a timestamp with a time zone
    TIME = "time"


NUMBERS = frozenset({Family.INTEGER, Family.DECIMAL, Family.FLOAT, Family.DOUBLE})
FLOATS = frozenset({Family.FLOAT, Family.DOUBLE})
TEXTS = frozenset({Family.TEXT, Family.SYMBOL})
CALENDAR = frozenset({Family.DATE, Family.TIMESTAMP, Family.INSTANT})
ORDERED = NUMBERS | CALENDAR | {Family.TIME}

_TYPE_PATTERNS = {
    Family.TEXT: r"VARCHAR( COLLATE .*)?",
    Family.SYMBOL: r"UUID|ENUM\(.*\)",
    Family.BOOLEAN: r"BOOLEAN",
    Family.INTEGER: r"U?(TINYINT|SMALLINT|INTEGER|BIGINT|HUGEINT)",
    Family.DECIMAL: r"DECIMAL\(\d+, ?\d+\)",
    Family.FLOAT: r"FLOAT",
    Family.DOUBLE: r"DOUBLE",
    Family.DATE: r"DATE",
    Family.TIMESTAMP: r"TIMESTAMP(_S|_MS|_NS)?",
    Family.INSTANT: r"TIMESTAMP WITH TIME ZONE",
    Family.TIME: r"TIME",
}
_NAMED_LIKE_AN_ID = re.compile(r"(?i:(.*[\W_])?(id|uuid|guid|key|rowid)|id[\W_].*)|.*[a-z]I[Dd]")

_NAMED_LIKE_A_NUMBER = re.compile(
    r"(?i:(.*[\W_])?(no|nr|num|number)\.?)|.*[a-z](No|Nr|Num|Number)|.*#"
)


def family_of(type_name: str) -> Family | None:
    """None for a type that no condition can test, such as a LIST or a BLOB."""
    for family, pattern in _TYPE_PATTERNS.items():
        if re.fullmatch(pattern, type_name, re.DOTALL):
            return family
    return None


# Python would round a decimal to 28 digits, and a column may have 38.
WIDE = Context(prec=120)


@dataclass(frozen=True)
class Attribute:
    """A column that conditions may test. An ordered one gets thresholds, a nominal one values."""

    name: str
    type: str
    position: int = 0
    ordered: bool = False
    special: tuple[Value, ...] = ()  # codes among its numbers, which meet no threshold
    derivation: "Derivation | None" = None  # unless it is a column

    def __hash__(self) -> int:
        return hash(self.name)

    @cached_property
    def family(self) -> Family:
        family = family_of(self.type)
        if family is None:
            raise ValueError(f"a {self.type} column is no attribute")
        return family

    def parse(self, text: str) -> Value:
        """The value that `spell` wrote as `text`. Raises ValueError if it is none of this type."""
        match self.family:
            case Family.TEXT | Family.SYMBOL:
                return text
            case Family.BOOLEAN:
                return _truth(text)
            case Family.FLOAT | Family.DOUBLE:
                if math.isnan(float(text)):
                    raise ValueError("NaN is a missing value")
                return float(text)
            case Family.INTEGER | Family.DECIMAL:
                return _exact_number(text, whole=self.family is Family.INTEGER)
        return parse_moment(text, moment_kind(self.family), self.has_nanoseconds)

    @property
    def has_nanoseconds(self) -> bool:
        return self.type == "TIMESTAMP_NS"


def moment_kind(family: Family) -> Kind:
    """Of a family of dates or times."""
    return cast(Kind, family.value)


def _truth(text: str) -> bool:
    if text.lower() not in ("true", "false"):
        raise ValueError(f"{text} is neither true nor false")
    return text.lower() == "true"


def _exact_number(text: str, whole: bool) -> int | Decimal:
    try:
        number = Decimal(text)
    except InvalidOperation:
        raise ValueError(f"{text} is not a number") from None
    if not number.is_finite() or abs(number.adjusted()) > 40:
        raise ValueError(f"{text} is out of range")
    return int(number) if whole and number == number.to_integral_value() else number


def spell_briefly(value: Value) -> str:
    """For a reader: a time at midnight is its day."""
    return spell(value).removesuffix(" 00:00:00") if isinstance(value, datetime) else spell(value)


def spell(value: Value) -> str:
    """A value as text, in DuckDB's spelling."""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, Decimal):
        return f"{value:f}"
    if isinstance(value, datetime) and value.tzinfo:
        return f"{value.astimezone(UTC).replace(tzinfo=None)}+00"
    return str(value)


def attribute_of(table: Table, column: Column, nominal: bool = False) -> Attribute:
    ordered = not nominal and family_of(column.type) in ORDERED
    return Attribute(column.name, column.type, table.columns.index(column), ordered)


def is_named_like_an_id(name: str) -> bool:
    return _NAMED_LIKE_AN_ID.fullmatch(name) is not None


def is_identifier_if_unique(table: Table, column: Column) -> bool:
    """Whether a different value in every row makes this column an identifier."""
    return (
        family_of(column.type) in TEXTS
        or column.name == table.primary_key
        or is_named_like_an_id(column.name)
        or (
            family_of(column.type) is Family.INTEGER
            and _NAMED_LIKE_A_NUMBER.fullmatch(column.name) is not None
        )
    )


def may_count_rows(table: Table, column: Column) -> bool:
    """Whether this is a first column of integers, which is an identifier if it counts up by one."""
    return column == table.columns[0] and family_of(column.type) is Family.INTEGER


def may_be_identifier(table: Table, column: Column) -> bool:
    """By its name, type and place alone."""
    return is_identifier_if_unique(table, column) or may_count_rows(table, column)


# The options that name a column which weighs the rows, and all that give a column another job.
WEIGHTS = ("count", "survey_weight", "weight")
HELPERS = ("count", "weight", "group", "time", "survey_weight")


@dataclass(frozen=True)
class Columns:
    """What each column is in a run.

    `candidates` become attributes unless the data shows them to be constant or identifiers.
    """

    target: Attribute
    candidates: tuple[Attribute, ...]
    weight: Attribute | None = None
    insisted: tuple[str, ...] = ()  # never taken for identifiers
    count: Attribute | None = None
    group: Attribute | None = None
    time: Attribute | None = None
    survey_weight: Attribute | None = None
    derived: tuple[Attribute, ...] = ()
    dates: tuple[Attribute, ...] = ()  # no attributes themselves, but their parts may be
    inputs: tuple[Attribute, ...] = ()  # keys, and what only the user's derived attributes read
    links: "tuple[Link, ...]" = ()
    zone: str = "UTC"  # in which the parts of a zoned time are taken
    texts: tuple[str, ...] = ()  # said to be free text
    symbols: tuple[str, ...] = ()  # said to be values

    @property
    def moment(self) -> Attribute | None:
        """The `time`, if it is one of the calendar."""
        return self.time if self.time and self.time.family in CALENDAR else None

    @property
    def helpers(self) -> dict[str, Attribute]:
        """The columns that weigh or split the rows, by their option."""
        return {role: found for role in HELPERS if (found := getattr(self, role))}

    @property
    def used(self) -> list[Attribute]:
        """The table's own."""
        return [*self.candidates, self.target, *self.helpers.values(), *self.dates, *self.inputs]

    @property
    def attributes(self) -> list[Attribute]:
        return [*self.candidates, *self.derived]


def work_name(attribute: Attribute) -> str:
    """The attribute's column in a sample, where no name of the user's can clash with ours."""
    return f"a{attribute.position}"
