"""Chooses a readable threshold between two neighbouring values."""

import math
import struct
from datetime import date
from decimal import ROUND_HALF_DOWN, Decimal, localcontext

from sqlsq.core.moments import DAY, MICROSECOND, SECOND, Ticks, moment_at, ticks_of
from sqlsq.model.attributes import WIDE, Family, Value, moment_kind

# They part infinity from ordinary dates, and every engine and type can hold them.
_FAR_PAST, _FAR_FUTURE = ticks_of(date(1700, 1, 1)), ticks_of(date(2200, 1, 1))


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
    ticks = _ticks_between(ticks_of(low), ticks_of(high), family)
    return moment_at(ticks, moment_kind(family))


def single_precision(number: float) -> float:
    """The nearest FLOAT, as a Python float."""
    try:
        return float(struct.unpack("f", struct.pack("f", number))[0])
    except OverflowError:
        return math.copysign(math.inf, number)


def _fewest_digits(low: Decimal, high: Decimal) -> Decimal:
    """The shortest decimal in the middle half of the gap; of several, the nearest to its middle."""
    with localcontext(WIDE):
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
        far = min(0.0, max(2 * high - 1, -1e308 if family is Family.DOUBLE else -3.4e38))
        stored = single_precision(far) if family is Family.FLOAT else far
        return far if max(far, stored) < high else low
    short = float(_fewest_digits(Decimal(repr(low)), Decimal(repr(high))))
    stored = single_precision(short) if family is Family.FLOAT else short
    return short if low <= short and max(short, stored) < high else low


def _ticks_between(low: Ticks, high: Ticks, family: Family) -> Ticks:
    """The midpoint, rounded down to the coarsest unit that stays in the middle half of the gap."""
    if math.isinf(high):
        return max(low, _FAR_FUTURE)
    if math.isinf(low):
        return min(_FAR_PAST, (high // DAY - 1) * DAY)
    finest = 1 if low % MICROSECOND or high % MICROSECOND else MICROSECOND
    step = DAY if family is Family.DATE else finest
    steps = (high - low) // step
    middle, earliest = low + steps // 2 * step, low + steps // 4 * step
    rounded = (middle // unit * unit for unit in (DAY, 3600 * SECOND, 60 * SECOND, SECOND))
    return next((ticks for ticks in rounded if ticks >= earliest), middle)


def float_at_most(threshold: float) -> float:
    """The bound for a FLOAT, which stands for its shortest decimal: a FLOAT 0.1 is at most 0.1.

    >>> float_at_most(0.1), float_at_most(0.6999999999999999), float_at_most(0.7)
    (0.10000000149011612, 0.6999999284744263, 0.7)
    """
    stored = single_precision(threshold)
    if stored == threshold or math.isinf(stored):
        return threshold
    if _shortest_decimal(stored) <= threshold:
        return max(stored, threshold)
    return float_below(stored) if stored < threshold else threshold


def float_below(stored: float) -> float:
    """The next lower FLOAT."""
    [bits] = struct.unpack("I", struct.pack("f", stored or -0.0))
    return float(struct.unpack("f", struct.pack("I", bits + (-1 if stored > 0 else 1)))[0])


def _shortest_decimal(stored: float) -> float:
    """The number with the fewest digits that a FLOAT holds as `stored`."""
    shortened = (float(f"{stored:.{digits}g}") for digits in range(1, 10))
    return next(short for short in shortened if single_precision(short) == stored)
