"""Dates and times as engines hold them, which is more than Python's own types can."""

import math
import re
from datetime import UTC, date, datetime, time, timedelta
from functools import total_ordering
from typing import Literal

Kind = Literal["date", "timestamp", "instant", "time"]
# Nanoseconds since 1970, or for a time of day since midnight. Only an infinite one is a float.
Ticks = int | float

MICROSECOND = 1000
SECOND = 10**9
DAY = 86_400 * SECOND
EPOCH = datetime(1970, 1, 1)
# The calendar repeats itself after 400 years, so any date has a twin that Python can hold.
_CYCLE_YEARS, _CYCLE = 400, 146_097 * DAY
_FAR_DATE = re.compile(r"(\d{4,7})(-\d\d-\d\d.*)")
_BEFORE_CHRIST = re.compile(r" \(?BC\)?")
_BELOW_A_MICROSECOND = re.compile(r"(?<=\.\d{6})\d{1,3}")


@total_ordering
class OddMoment:
    """Infinity, a year outside 1 to 9999, a fraction of a microsecond, or the time 24:00."""

    def __init__(self, ticks: Ticks, kind: Kind) -> None:
        self.ticks, self.kind = ticks, kind

    @property
    def has_nanoseconds(self) -> bool:
        return math.isfinite(self.ticks) and self.ticks % MICROSECOND != 0

    def __eq__(self, other: object) -> bool:
        return isinstance(other, OddMoment) and self.ticks == other.ticks

    def __lt__(self, other: "Moment") -> bool:
        return self.ticks < ticks_of(other)

    def __hash__(self) -> int:
        return hash(self.ticks)

    def __repr__(self) -> str:
        """As DuckDB spells it."""
        if isinstance(self.ticks, float):
            return "infinity" if self.ticks > 0 else "-infinity"
        if self.kind == "time":
            return "24:00:00"
        cycles, within = divmod(self.ticks, _CYCLE)
        twin = EPOCH + timedelta(seconds=within // SECOND)
        year = twin.year + cycles * _CYCLE_YEARS
        day = f"{year:04}-{twin:%m-%d}" if year > 0 else f"{1 - year:04}-{twin:%m-%d} (BC)"
        if self.kind == "date":
            return day
        fraction = f".{within % SECOND:09}".rstrip("0").rstrip(".")
        return f"{day} {twin:%H:%M:%S}{fraction}{'+00' if self.kind == 'instant' else ''}"


Moment = date | time | OddMoment


def ticks_of(moment: Moment) -> Ticks:
    if isinstance(moment, OddMoment):
        return moment.ticks
    if isinstance(moment, time):
        moment = datetime.combine(EPOCH, moment)
    elif not isinstance(moment, datetime):
        moment = datetime.combine(moment, time())
    since = moment.replace(tzinfo=None) - EPOCH - (moment.utcoffset() or timedelta())
    return since // timedelta(microseconds=1) * MICROSECOND


def moment_at(ticks: Ticks, kind: Kind) -> Moment:
    """Of one of Python's types wherever that can hold it. An instant is in UTC."""
    first, last = (time.min, time.max) if kind == "time" else (datetime.min, datetime.max)
    if not ticks_of(first) <= ticks <= ticks_of(last) or ticks % MICROSECOND:
        return OddMoment(ticks, kind)
    moment = EPOCH + timedelta(microseconds=ticks // MICROSECOND)
    if kind == "instant":
        return moment.replace(tzinfo=UTC)
    if kind == "timestamp":
        return moment
    return moment.date() if kind == "date" else moment.time()


def parse_moment(text: str, kind: Kind, nanoseconds: bool = False) -> Moment:
    """From ISO text, as DuckDB and PostgreSQL extend it. An instant without a zone is in UTC.

    >>> parse_moment("12000-02-29", "date") > parse_moment("0044-03-15 (BC)", "date")
    True
    """
    if kind == "time":
        is_end = re.fullmatch(r"24:00(:00)?", text)
        return OddMoment(DAY, kind) if is_end else time.fromisoformat(text)
    if text.lower() in ("infinity", "-infinity"):
        return OddMoment(float(text), kind)
    text, is_bc = _BEFORE_CHRIST.subn("", text)
    shift = 0
    if (far := _FAR_DATE.fullmatch(text)) and (is_bc or int(far[1]) > date.max.year):
        cycles, year = divmod((1 - int(far[1]) if is_bc else int(far[1])) - 2000, _CYCLE_YEARS)
        text, shift = f"{2000 + year}{far[2]}", cycles * _CYCLE
    if nanoseconds and (digits := _BELOW_A_MICROSECOND.search(text)):
        shift += int(digits[0].ljust(3, "0"))
    twin = date.fromisoformat(text) if kind == "date" else datetime.fromisoformat(text)
    if kind == "timestamp" and getattr(twin, "tzinfo", None):
        raise ValueError(f"{text} has a time zone")
    return moment_at(ticks_of(twin) + shift, kind)
