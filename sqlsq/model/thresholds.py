"""Chooses a readable threshold between two neighbouring values."""

import math
import struct
from datetime import date, datetime, time, timedelta
from decimal import ROUND_HALF_DOWN, Context, Decimal, localcontext

from sqlsq.model.attributes import Family, Value

_WIDE = Context(prec=80)


def threshold_between(low: Value, high: Value, family: Family) -> Value:
    """A `t` with low <= t < high, so that `<= t` and `> t` part the two.

    >>> threshold_between(1.9, 3.0, Family.DOUBLE), threshold_between(10, 15, Family.INTEGER)
    (2.4, 12)
    """
    match family:
        case Family.INTEGER:
            return (low + high) // 2
        case Family.DECIMAL:
            short = _fewest_digits(low, high)
            return short if len(short.as_tuple().digits) <= 38 else low
        case Family.FLOAT | Family.DOUBLE:
            return _float_between(low, high, family)
        case Family.DATE:
            return low + timedelta(days=(high - low).days // 2)
        case Family.TIME:
            day = date(2000, 1, 1)
            return _moment_between(datetime.combine(day, low), datetime.combine(day, high)).time()
    return _moment_between(low, high)


def single_precision(number: float) -> float:
    """The nearest FLOAT, as a Python float."""
    try:
        return float(struct.unpack("f", struct.pack("f", number))[0])
    except OverflowError:
        return math.copysign(math.inf, number)


def _fewest_digits(low: Decimal, high: Decimal) -> Decimal:
    """The shortest decimal in the middle half of the gap; of several, the nearest to its middle."""
    with localcontext(_WIDE):
        middle, reach = (low + high) / 2, (high - low) / 4
        exponent = max(abs(low), abs(high)).adjusted() + 2
        while True:
            rounded = middle.quantize(Decimal(1).scaleb(exponent), ROUND_HALF_DOWN)
            if abs(rounded - middle) <= reach:
                return Decimal(int(rounded)) if exponent >= 0 else rounded
            exponent -= 1


def _float_between(low: float, high: float, family: Family) -> float:
    if math.isinf(high):
        return 0.0 if math.isinf(low) else low
    if math.isinf(low):
        return min(0.0, max(2 * high - 1, -1e308 if family is Family.DOUBLE else -3.4e38))
    short = float(_fewest_digits(Decimal(repr(low)), Decimal(repr(high))))
    stored = single_precision(short) if family is Family.FLOAT else short
    return short if low <= short and max(short, stored) < high else low


def _moment_between(low: datetime, high: datetime) -> datetime:
    """The midpoint, rounded down to the coarsest unit that stays in the middle half of the gap."""
    middle, earliest = low + (high - low) // 2, low + (high - low) // 4
    fields = ("hour", "minute", "second", "microsecond")
    midnight = datetime.combine(middle.date(), time(), middle.tzinfo)
    for kept in range(len(fields)):
        rounded = midnight.replace(**{name: getattr(middle, name) for name in fields[:kept]})
        if rounded >= earliest:
            return rounded
    return middle
