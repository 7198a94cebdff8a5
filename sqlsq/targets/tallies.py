"""Rows added up, by some key and by their stratum."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from itertools import zip_longest
from operator import attrgetter
from typing import Any

from sqlsq.model.attributes import Value
from sqlsq.model.rules import ZERO

# Sums that decide anything are taken in this type, so that they do not depend on their order.
FIXED_POINT = "DECIMAL(38, 12)"
# In a tally by rule, the key of all rows.
EVERY_ROW = -1
_FIELDS = attrgetter("rows", "observations", "weight", "sums")


@dataclass(frozen=True)
class Size:
    """`sums` are those that were asked for beside the rest, such as a target's."""

    rows: int = 0
    observations: Decimal = ZERO
    weight: Decimal = ZERO
    sums: tuple[Decimal, ...] = ()

    def __add__(self, other: "Size") -> "Size":
        return _added([self, other])


def _added(sizes: Sequence[Size]) -> Size:
    if len(sizes) == 1:
        return sizes[0]
    rows, observations, weights, sums = zip(*map(_FIELDS, sizes), strict=True)
    further = (sum(each, ZERO) for each in zip_longest(*sums, fillvalue=ZERO))
    return Size(sum(rows), sum(observations, ZERO), sum(weights, ZERO), tuple(further))


# For each key, the size of each stratum.
Strata = Mapping[Value, Size]
Tally = dict[Any, dict[Value, Size]]


def whole_of(strata: Strata) -> Size:
    return sum(strata.values(), Size())


def tally_of(entries: Iterable[tuple[Any, Value, Size]]) -> Tally:
    """Adds up those with the same key and stratum. A key that none has gives no strata."""
    parts, tally = defaultdict(list), defaultdict[Any, dict[Value, Size]](dict)
    for key, stratum, size in entries:
        parts[key, stratum].append(size)
    for (key, stratum), sizes in parts.items():
        tally[key][stratum] = _added(sizes)
    return tally


def regrouped(tally: Tally, new_keys: Callable[[Any], Iterable[Any]]) -> Tally:
    """A key's rows count under each of its new keys."""
    return tally_of(
        (new, *entry)
        for key, strata in tally.items()
        for new in new_keys(key)
        for entry in strata.items()
    )
