"""Rows added up, by some key and by their stratum."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from decimal import Decimal
from itertools import starmap, zip_longest
from operator import add
from typing import Any

from sqlsq.model.attributes import Value
from sqlsq.model.rules import ZERO

# Sums that decide anything are taken in this type, so that they do not depend on their order.
FIXED_POINT = "DECIMAL(38, 12)"
# In a tally by rule, the key of all rows.
EVERY_ROW = -1


@dataclass(frozen=True)
class Size:
    """`sums` are those that were asked for beside the rest, such as a target's."""

    rows: int = 0
    observations: Decimal = ZERO
    weight: Decimal = ZERO
    sums: tuple[Decimal, ...] = ()

    def __add__(self, other: "Size") -> "Size":
        return Size(
            self.rows + other.rows,
            self.observations + other.observations,
            self.weight + other.weight,
            tuple(starmap(add, zip_longest(self.sums, other.sums, fillvalue=ZERO))),
        )


# For each key, the size of each stratum.
Strata = Mapping[Value, Size]
Tally = dict[Any, dict[Value, Size]]


def whole_of(strata: Strata) -> Size:
    return sum(strata.values(), Size())


def tally_of(entries: Iterable[tuple[Any, Value, Size]]) -> Tally:
    """Adds up those with the same key and stratum. A key that none has gives no strata."""
    tally: Tally = defaultdict(dict)
    for key, stratum, size in entries:
        own = tally[key]
        own[stratum] = own[stratum] + size if stratum in own else size
    return tally


def regrouped(tally: Tally, new_keys: Callable[[Any], Iterable[Any]]) -> Tally:
    """A key's rows count under each of its new keys."""
    return tally_of(
        (new, *entry)
        for key, strata in tally.items()
        for new in new_keys(key)
        for entry in strata.items()
    )
