"""Makes derived attributes, each with the name by which it is printed and read."""

from collections.abc import Iterable
from dataclasses import replace

from sqlsq.model.attributes import Attribute, Family, Value
from sqlsq.model.derivations import Aggregate, Computed, Link, Span
from sqlsq.model.text import attribute_text, name_text, value_text

TIME_PARTS = ("hour", "weekday", "day", "month")
# What a row's own times and texts give.
OF_A_ROW = (*TIME_PARTS, "days", "length")
OF_NUMBERS = ("sum", "avg", "min", "max")
SINCE = ("days_since_last", "days_since_first")
LOOKUP = "lookup"
_TYPES = {
    **dict.fromkeys(("hour", "day"), "INTEGER"),
    **dict.fromkeys(("length", "count", "distinct"), "BIGINT"),
    **dict.fromkeys(("weekday", "month"), "VARCHAR"),
}


def part_of(kind: str, inputs: Iterable[Attribute], zone: str | None = None) -> Attribute:
    """
    >>> part_of("hour", [Attribute("placed at", "TIMESTAMP")]).name
    'hour("placed at")'
    """
    own, type_ = tuple(inputs), _TYPES.get(kind, "DOUBLE")
    is_zoned = any(each.family is Family.INSTANT for each in own)
    name = f"{kind}({', '.join(map(attribute_text, own))})"
    derivation = Computed(kind, own, zone=zone if is_zoned else None)
    return Attribute(name, type_, ordered=type_ != "VARCHAR", derivation=derivation)


def word_in(text: Attribute, word: str) -> Attribute:
    """For a search, which tests it as true or false."""
    name = f"{attribute_text(text)} CONTAINS {value_text(word)}"
    return Attribute(name, "BOOLEAN", derivation=Computed("word", (text,), word))


def aggregate_of(
    kind: str,
    link: Link,
    column: Attribute | None = None,
    value: Value = None,
    window: Span | None = None,
    is_ahead: bool = False,
) -> Attribute:
    derivation = Aggregate(kind, link, column, value, window, is_ahead)
    name = name_text(link.name) + (f".{name_text(column.name)}" if column else "")
    if kind == LOOKUP and column:
        return replace(column, name=name, derivation=derivation)
    name += "" if value is None else f" = {value_text(value)}"
    name += f", {'next ' * is_ahead}{window}" if window else ""
    type_ = _TYPES.get(kind, "DOUBLE")
    return Attribute(f"{kind}({name})", type_, ordered=True, derivation=derivation)
