"""A condition on one attribute, and the merging of conditions into a conjunction."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from enum import Enum
from itertools import groupby

from sqlsq.model.attributes import Attribute, Value
from sqlsq.model.derivations import folded_case


class Operator(Enum):
    """In the order in which conditions on one attribute print."""

    EQUAL = "="
    IN = "IN"
    ABOVE = ">"
    AT_MOST = "<="
    NOT_EQUAL = "<>"
    CONTAINS = "CONTAINS"
    LACKS = "NOT CONTAINS"
    MISSING = "IS NULL"
    KNOWN = "IS NOT NULL"


_OPERATOR_ORDER = {operator: index for index, operator in enumerate(Operator)}


@dataclass(frozen=True)
class Condition:
    """`value` is a sorted tuple for IN, None for IS NULL, and in lower case for CONTAINS."""

    attribute: Attribute
    operator: Operator
    value: Value = None

    def __hash__(self) -> int:
        # A search looks conditions up all the time, and the operator is slow to hash.
        return hash((self.attribute.name, self.value))

    def holds(self, cell: Value) -> bool:
        """A missing value, NULL or NaN, satisfies only IS NULL."""
        if cell is None or cell != cell:
            return self.operator is Operator.MISSING
        match self.operator:
            case Operator.EQUAL:
                return bool(cell == self.value)
            case Operator.NOT_EQUAL:
                return bool(cell != self.value)
            case Operator.IN:
                return cell in self.value
            case Operator.CONTAINS | Operator.LACKS:
                return (self.value in folded_case(cell)) == (self.operator is Operator.CONTAINS)
            case Operator.AT_MOST:
                return bool(cell <= self.value) and cell not in self.attribute.special
            case Operator.ABOVE:
                return bool(cell > self.value) and cell not in self.attribute.special
        return self.operator is Operator.KNOWN

    @property
    def values(self) -> tuple[Value, ...]:
        if self.operator is Operator.IN:
            return tuple(self.value)
        return () if self.value is None else (self.value,)

    @property
    def is_threshold(self) -> bool:
        return self.operator in (Operator.ABOVE, Operator.AT_MOST)

    @property
    def is_on_a_word(self) -> bool:
        return self.operator in (Operator.CONTAINS, Operator.LACKS)

    @property
    def slope(self) -> int:
        """1 if it comes to hold as its attribute grows, -1 if it ceases to, and else 0."""
        if self.operator is Operator.EQUAL and isinstance(self.value, bool):
            return 1 if self.value else -1
        return {Operator.ABOVE: 1, Operator.AT_MOST: -1}.get(self.operator, 0)

    @property
    def other_side(self) -> "Condition":
        """Of a threshold."""
        return replace(self, operator=Operator.AT_MOST if self.slope > 0 else Operator.ABOVE)

    @property
    def excluded(self) -> tuple[Value, ...]:
        """The special codes that lie on its side of a threshold."""
        special = self.attribute.special if self.is_threshold else ()
        return tuple(code for code in special if (code > self.value) == (self.slope > 0))

    @property
    def sort_key(self) -> tuple[int, str, int, tuple[Value, ...]]:
        attribute = self.attribute
        return attribute.position, attribute.name, _OPERATOR_ORDER[self.operator], self.values


Conditions = tuple[Condition, ...]


def one_of(attribute: Attribute, values: Iterable[Value]) -> Condition:
    """IN, or = where there is only one value."""
    distinct = tuple(sorted(set(values)))
    if len(distinct) == 1:
        return Condition(attribute, Operator.EQUAL, distinct[0])
    return Condition(attribute, Operator.IN, distinct)


def merged(conditions: Iterable[Condition]) -> tuple[Condition, ...]:
    """The same conjunction in column order, without the conditions that others imply.

    >>> age = Attribute("age", "INTEGER")
    >>> [each.value for each in merged(Condition(age, Operator.ABOVE, n) for n in (30, 35))]
    [35]
    """
    given = list(conditions)
    if len({condition.attribute.position for condition in given}) == len(given):
        return tuple(sorted(given, key=lambda condition: condition.attribute.position))
    ordered = sorted(set(given), key=lambda condition: condition.sort_key)
    return tuple(
        condition
        for _, group in groupby(ordered, key=lambda condition: condition.attribute.name)
        for condition in _merged_on_one_attribute(list(group))
    )


def _merged_on_one_attribute(conditions: list[Condition]) -> list[Condition]:
    if len(conditions) == 1:
        return conditions
    first = conditions[0]
    if first.operator in (Operator.EQUAL, Operator.IN):
        left = [value for value in first.values if all(c.holds(value) for c in conditions)]
        # A contradiction is kept as it was written: it selects no row.
        return [one_of(first.attribute, left)] if left else conditions
    if any(condition.operator is Operator.MISSING for condition in conditions):
        return conditions

    def having(operator: Operator) -> list[Condition]:
        return [condition for condition in conditions if condition.operator is operator]

    bounds = having(Operator.ABOVE)[-1:] + having(Operator.AT_MOST)[:1]
    return bounds + having(Operator.NOT_EQUAL) + [each for each in conditions if each.is_on_a_word]
