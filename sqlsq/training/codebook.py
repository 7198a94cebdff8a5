"""Gives each attribute's values small codes, and turns codes back into values."""

import math
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from sqlsq.columns.parts import FEWEST_ROWS_OF_A_NAME
from sqlsq.columns.screening import Variety
from sqlsq.db.scratch import Scratch
from sqlsq.db.statements import statement
from sqlsq.db.trees import sql_of
from sqlsq.dialects.predicates import WORK
from sqlsq.model.attributes import Attribute, Value, work_name
from sqlsq.model.conditions import one_of
from sqlsq.model.thresholds import threshold_between
from sqlsq.rows.sampling import Sample, work_type

MISSING = 0
MOST_VALUES = 254
_CODES_A_CLASS = 2
_MOST_CELLS_READ_AT_ONCE = 100_000
_LEVELS_OF_A_PAGE = 256
_CLASS_MASS = 2**40


@dataclass(frozen=True)
class Level:
    """The values that share a code: one, or for a binned attribute a range."""

    code: int
    low: Value
    high: Value


def with_twins(attributes: Iterable[Attribute]) -> list[Attribute]:
    """A search tests an attribute's special codes, and its missing values, on a nominal twin."""
    return [
        each for a in attributes for each in (a, *[replace(a, ordered=False)] * bool(a.special))
    ]


def slot_of(attribute: Attribute) -> int:
    """An attribute's number in SQL. It holds the column's position, and whether it is nominal."""
    return 2 * attribute.position + (0 if attribute.ordered else 1)


# The same, read back from a column `slot`.
IS_NOMINAL, IS_ORDERED = "slot % 2 = 1", "slot % 2 = 0"


class Codebook:
    """With `bins`, codes may stand for several values. Without, each value has its own.

    A cell is `slot * stride + code`. The last code, `other`, lumps the rare values of a nominal
    attribute that has very many; no condition names it.
    """

    def __init__(
        self,
        sample: Sample,
        attributes: Sequence[Attribute],
        bins: int | None,
        scratch: Scratch,
    ) -> None:
        # One attribute may be all that tells the classes apart, so it needs more codes than them.
        self._bins = bins and max(bins, _CODES_A_CLASS * len(sample.amounts))
        self._usual_bins, self._session, self._sample = bins, scratch.session, sample
        # Binning may add two cuts, and a quantile of 1 one more.
        most_codes = max(MOST_VALUES, self._bins + 3) if self._bins else sample.distinct_rows
        self.stride = most_codes + 2
        self.other = self.stride - 1
        self.attributes = {slot_of(attribute): attribute for attribute in attributes}
        self.slots = max(self.attributes, default=0) + 1
        self.varieties = dict.fromkeys(attributes, Variety())
        self.knows_every_value = True
        self._tables: dict[str, str] = {}
        self._levels: dict[int, dict[int, Level]] = defaultdict(dict)
        self._thresholds: dict[tuple[int, int], Value] = {}
        self._in_order: dict[int, list[Level]] = {}
        mass = sample.by_class(
            {label: math.ceil(_CLASS_MASS / a) for label, a in sample.amounts.items()}
        )
        for type_, group in _by_type(attributes).items():
            self._tables[type_] = scratch.name("levels")
            self._code(self._tables[type_], group, mass)

    def codes(self, attribute: Attribute) -> int:
        """One more than its greatest."""
        levels = self.levels(attribute)
        return 1 + (self.other if self.lumps(attribute) else levels[-1].code if levels else MISSING)

    def estimated_codes(self, attribute: Attribute) -> int:
        """How many it has. Only binned levels, which are few, are read for that."""
        if self._bins and attribute.ordered:
            return len(self.levels(attribute))
        return min(self.varieties[attribute].distinct_values, self.stride)

    @cached_property
    def is_small(self) -> bool:
        """An exact codebook of a large table stays in SQL, and is read a page at a time."""
        cells = self._sample.distinct_rows * len(self.attributes)
        return self._bins is not None or cells <= _MOST_CELLS_READ_AT_ONCE

    def _code(self, table: str, group: list[Attribute], mass: str) -> None:
        purpose, bins = "give the values codes", self._bins or self.stride
        sizes = {"levels": table, "most_values": self.stride - 2, "other": self.other}
        amounts = self._sample.amounts
        bin_mass = max(1, _CLASS_MASS * len(amounts) // bins)
        create = statement(
            "training/create_levels",
            **sizes,
            **self._lists(group),
            bins=bins,
            mass=mass,
            is_nominal=IS_NOMINAL,
            bin_mass=bin_mass,
            rarest=self._sample.by_class({min(amounts, key=lambda c: (amounts[c], c)): 1}),
        )
        self._session.execute(create, purpose)
        if self._usual_bins and bins >= 2 * self._usual_bins:
            merge = statement(
                "training/merge_levels",
                levels=table,
                **self._lists(group),
                stratum=work_name(self._sample.target.attribute),
                is_ordered=IS_ORDERED,
                usual=self._usual_bins,
            )
            self._session.execute(merge, purpose)
        if not self.is_small:
            summary = self._session.rows(
                f"SELECT slot, count(*), sum(copies)::BIGINT FROM {table} GROUP BY slot", purpose
            )
            self.varieties |= {self.attributes[slot]: Variety(*counts) for slot, *counts in summary}
            return
        for slot, distinct_values, rows in self._read(table, "true"):
            so_far = self.varieties[self.attributes[slot]]
            self.varieties[self.attributes[slot]] = Variety(
                so_far.distinct_values + distinct_values, so_far.known_rows + rows
            )
        if any(map(self.lumps, group)):
            name = statement(
                "training/name_common_values", **sizes, fewest_rows=FEWEST_ROWS_OF_A_NAME
            )
            self._session.execute(name, purpose)
            self._read(table, IS_NOMINAL)

    def _lists(self, group: Sequence[Attribute]) -> dict[str, str]:
        return {
            "sample": self._sample.table,
            "slots": ", ".join(str(slot_of(attribute)) for attribute in group),
            "values": ", ".join(map(self._value, group)),
        }

    def _value(self, attribute: Attribute) -> str:
        """To an attribute its special codes are missing. To its twin all other numbers are one."""
        name = work_name(attribute)
        if not attribute.special:
            return name
        is_code = sql_of(WORK.condition(one_of(attribute, attribute.special)))
        if attribute.ordered:
            return f"if({is_code}, NULL, {name})"
        ordinary = f"(SELECT min({name}) FROM {self._sample.table} WHERE NOT {is_code})"
        return f"if(NOT {is_code}, {ordinary}, {name})"

    def _read(self, table: str, condition: str) -> list[tuple[int, int, int]]:
        """Remembers the levels, and returns each one's slot, values and rows."""
        query = statement("training/read_levels", levels=table, condition=condition)
        rows = self._session.rows(query, "read the codes")
        for slot, code, low, high, *_ in rows:
            if code != self.other:
                self._levels[slot][code] = Level(code, low, high)
        return [(slot, values, copies) for slot, *_, values, copies in rows]

    def numbers_sql(self) -> str:
        """Over the work table: a number for each cell, which for symbols tells two halves apart."""
        code, is_nominal = f"cell % {self.stride}", f"cell // {self.stride} % 2"
        return f"list_transform(cells, lambda cell: if({is_nominal} = 1, {code} % 2, {code}))"

    def cells_query(self, attributes: Sequence[Attribute]) -> str:
        """The id of each row of the sample, with each of its cells for these attributes."""
        fits = self.slots * self.stride < 2**31
        parts = [
            statement(
                "training/cells_of_one_type",
                levels=self._tables[type_],
                stride=self.stride,
                cell_type="INTEGER" if fits else "BIGINT",
                **self._lists(group),
            )
            for type_, group in _by_type(attributes).items()
        ]
        return "\nUNION ALL\n".join(parts) or "SELECT 0 AS id, 0 AS cell WHERE false"

    def level(self, attribute: Attribute, code: int) -> Level:
        slot = slot_of(attribute)
        if code not in self._levels[slot]:
            around = f"slot = {slot} AND code // {_LEVELS_OF_A_PAGE} = {code // _LEVELS_OF_A_PAGE}"
            self._read(self._tables[work_type(attribute)], around)
        return self._levels[slot][code]

    def levels(self, attribute: Attribute) -> list[Level]:
        """All of them, in order."""
        if (slot := slot_of(attribute)) not in self._in_order:
            if not self.is_small:
                self._read(self._tables[work_type(attribute)], f"slot = {slot}")
            self._in_order[slot] = [level for _, level in sorted(self._levels[slot].items())]
        return self._in_order[slot]

    def added_cell(self, attribute: Attribute, value: Value) -> int:
        """The cell of a value in a row that is added to the sample."""
        self.knows_every_value, levels = False, self.levels(attribute)
        if value is None:
            code = MISSING
        elif attribute.ordered:
            codes = (level.code for level in levels[:-1])
            below = (code for code in codes if value <= self.threshold_above(attribute, code))
            code = next(below, levels[-1].code)
        else:
            code = next((level.code for level in levels if level.low == value), self.other)
        return slot_of(attribute) * self.stride + code

    def lumps(self, attribute: Attribute) -> bool:
        """Whether some of its values have the code `other`."""
        return not attribute.ordered and self.varieties[attribute].distinct_values > self.stride - 2

    def threshold_above(self, attribute: Attribute, code: int) -> Value:
        """The threshold that parts the codes up to `code` from the greater ones."""
        key = slot_of(attribute), code
        if key not in self._thresholds:
            if self._bins:
                levels = self.levels(attribute)
                above = bisect_left(levels, code + 1, key=lambda level: level.code)
                low, high = levels[above - 1], levels[above]
            else:
                low, high = self.level(attribute, code), self.level(attribute, code + 1)
            self._thresholds[key] = threshold_between(low.high, high.low, attribute.family)
        return self._thresholds[key]


def _by_type(attributes: Iterable[Attribute]) -> dict[str, list[Attribute]]:
    """A list holds one type, so attributes are coded a type at a time."""
    groups = defaultdict(list)
    for attribute in attributes:
        groups[work_type(attribute)].append(attribute)
    return groups
