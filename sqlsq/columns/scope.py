"""Finds attributes by their names: columns, formulas, and those that spell out how they derive."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace

from sqlglot import exp

from sqlsq.core.advice import typed
from sqlsq.core.errors import suggestion
from sqlsq.db.catalog import Table
from sqlsq.dialects.formulas import TYPES, Formula, parsed_formula
from sqlsq.dialects.predicates import Predicates
from sqlsq.model.attributes import (
    CALENDAR,
    NUMBERS,
    TEXTS,
    Attribute,
    Family,
    Value,
    attribute_of,
    family_of,
)
from sqlsq.model.derivations import UNITS, Aggregate, Computed, Link, Span
from sqlsq.model.derived import (
    LOOKUP,
    OF_A_ROW,
    OF_NUMBERS,
    SINCE,
    aggregate_of,
    part_of,
)
from sqlsq.model.parsing import NAME, value_of
from sqlsq.model.scanner import Mistake, Scanner, excerpt, keyword
from sqlsq.model.text import UNPRINTABLE, name_text

_OF_RELATED_ROWS = ("count", "share", "distinct", "last", *OF_NUMBERS, *SINCE)
_SPAN = rf"(\d{{1,4}})\s*+({'|'.join(UNITS)})s?\b"
_LONGEST_SPAN = 200 * UNITS["year"]


def span_of(text: str) -> Span:
    """
    >>> str(span_of("1 Weeks"))
    '1 week'
    """
    found = re.fullmatch(_SPAN, text.strip(), re.IGNORECASE)
    span = found and Span(int(found[1]), found[2].lower())
    if not span or not 0 < span.micros <= _LONGEST_SPAN:
        raise Mistake(f"'{excerpt(text)}' is no span of time, such as 6 hours, 90 days or 1 year.")
    return span


def unquoted(name: str) -> str:
    return Scanner(name, 1).quoted() or name.strip()


class Scope:
    """`zone` is that in which the parts of a zoned time are taken."""

    def __init__(self, table: Table, zone: str = "UTC", links: Iterable[Link] = ()) -> None:
        self.table, self.zone = table, zone
        self._links = {link.name.lower(): link for link in links}
        self._known: dict[str, Attribute] = {}
        self._derived: dict[str, Attribute] = {}

    @property
    def derived(self) -> list[Attribute]:
        """Those that were named so far."""
        return [*self._derived.values()]

    def has(self, name: str) -> bool:
        is_known = name in self._known or name.lower() in self._derived
        return is_known or self.table.find_column(name) is not None

    def attribute(self, name: str) -> Attribute:
        if name not in self._known:
            found = self._found(name)
            self._known[name] = self._known.setdefault(found.name, found)
        return self._known[name]

    def change(self, attribute: Attribute) -> None:
        known = self._known.items()
        self._known = {n: attribute if old.name == attribute.name else old for n, old in known}
        if attribute.derivation:
            self._derived[attribute.name.lower()] = attribute

    def define(self, definition: str) -> Attribute:
        """From `NAME = SQL`."""
        given = re.fullmatch(rf"\s*({NAME}|[\w ]+?)\s*=(?!=)(.+)", definition, re.DOTALL)
        if not given:
            raise Mistake(f"write NAME = SQL, as in burden = debt / income, not {definition!r}.")
        name, tree, inputs = unquoted(given[1]), parsed_formula(given[2]), dict[str, Attribute]()

        def find(wanted: str) -> Attribute:
            own = self.attribute(wanted)
            if isinstance(own.derivation, Aggregate):
                raise Mistake(f"a formula takes the row's own columns, and not {own.name}.")
            return inputs.setdefault(own.name, replace(own, special=()))

        try:
            kind = Formula(Predicates().cells, find, self.zone).typed(tree).kind
        except RecursionError:
            raise Mistake("the formula is nested too deeply.") from None
        if self.has(name):
            raise Mistake(f"there is an attribute '{name}' already. Choose another name.")
        if kind not in TYPES or not inputs:
            raise Mistake(f"'{name}' must be a number, a text or true or false, from some column.")
        is_zoned = any(each.family is Family.INSTANT for each in inputs.values())
        text = _as_a_line(given[2], tree)
        formula = Computed("formula", (*inputs.values(),), text, self.zone if is_zoned else None)
        return self._placed(
            Attribute(name, TYPES[kind], ordered=kind == "number", derivation=formula)
        )

    def outcome(self, name: str) -> Attribute:
        """An aggregate that looks ahead."""
        return self._of_related_rows(*self._opened(name), may_look_ahead=True)

    def _placed(self, derived: Attribute) -> Attribute:
        placed = replace(derived, position=len(self.table.columns) + len(self._derived))
        return self._derived.setdefault(derived.name.lower(), placed)

    def _found(self, name: str) -> Attribute:
        if column := self.table.find_column(name):
            if family_of(column.type) is None:
                raise Mistake(f"no rule can test '{column.name}', which is a {column.type}.")
            return attribute_of(self.table, column)
        if name.lower() in self._derived:
            return self._derived[name.lower()]
        kind, reader = self._opened(name)
        if kind in OF_A_ROW:
            return self._placed(self._of_a_row(kind, reader))
        if kind in _OF_RELATED_ROWS:
            return self._placed(self._of_related_rows(kind, reader))
        parts = re.fullmatch(rf"({NAME})\.({NAME})", name)
        if parts and (link := self._links.get(unquoted(parts[1]).lower())):
            if link.time:
                raise Mistake(f"{link.name} has times, so write an aggregate, as in last({name}).")
            return self._placed(aggregate_of(LOOKUP, link, _column_of(link, unquoted(parts[2]))))
        hint = suggestion(excerpt(name), (known.name for known in self.table.columns))
        raise Mistake(f"{self.table.name} has no column '{excerpt(name)}'.{hint}")

    @staticmethod
    def _opened(name: str) -> tuple[str, Scanner]:
        reader = Scanner(name, 1)
        return (reader.take(r"\w++\s*+\(") or "").rstrip("( ").lower(), reader

    def _of_a_row(self, kind: str, reader: Scanner) -> Attribute:
        inputs = [self.attribute(_name(reader))]
        if kind == "days":
            reader.expect(",", "two columns, as in days(ordered, shipped)")
            inputs.append(self.attribute(_name(reader)))
        reader.expect(r"\)\s*\Z", "a closing parenthesis")
        families, noun = (TEXTS, "text") if kind == "length" else (CALENDAR, "date or time")
        for each in (each for each in inputs if each.family not in families):
            raise Mistake(f"{kind} is for a {noun}, and '{each.name}' is a {each.type}.")
        return part_of(kind, inputs, self.zone)

    def _of_related_rows(
        self, kind: str, reader: Scanner, may_look_ahead: bool = False
    ) -> Attribute:
        name = _name(reader, ends=".,)")
        link = self._links.get(name.lower())
        if link is None or link.time is None:
            advice = f"Name it with {typed('--related', f'{name} ON KEY AT TIME')}."
            raise Mistake(f"there is no related table '{excerpt(name)}' with times. {advice}")
        column = _column_of(link, _name(reader, ends="=,)")) if reader.take(r"\.") else None
        value = value_of(column, reader.value()[0]) if column and reader.take("=") else None
        has_window = reader.take(",")
        is_ahead = bool(may_look_ahead and reader.take(keyword("next")))
        window = span_of(reader.expect(r"[^)]++", "a span of time")) if has_window else None
        reader.expect(r"\)\s*\Z", "a closing parenthesis")
        _check(kind, link, column, value, window)
        return aggregate_of(kind, link, column, value, window, is_ahead)


def _as_a_line(text: str, tree: exp.Expr) -> str:
    """As it was typed, unless that would not do for a line of a rule file."""
    text = text.strip()
    text = tree.sql("duckdb", comments=False) if re.search(r"--|/\*|[\n\t;]", text) else text
    if UNPRINTABLE.search(text):
        raise Mistake("a formula cannot hold a control character.")
    return text


def _name(reader: Scanner, ends: str = ",)") -> str:
    return reader.quoted() or reader.expect(f"[^{ends}]++", "a name").strip()


def _column_of(link: Link, name: str) -> Attribute:
    names: Sequence[str] = [each.name for each in link.columns]
    for each in (each for each in link.columns if each.name.lower() == name.lower()):
        return each
    raise Mistake(f"{link.name} has no column '{excerpt(name)}' to use.{suggestion(name, names)}")


def _check(
    kind: str, link: Link, column: Attribute | None, value: Value, window: Span | None
) -> None:
    if kind in ("count", "share"):
        fits, example = value is not None or (kind == "count" and not column), ".status = late"
    elif kind in SINCE:
        fits, example = not column and not window, ""
    else:
        takes = column is not None and (kind == "distinct" or column.family in NUMBERS)
        fits, example = takes and value is None and not (kind == "last" and window), ".amount"
    if not fits:
        numbers = ", for a column of numbers" * (kind in (*OF_NUMBERS, "last"))
        raise Mistake(f"write it as in {kind}({name_text(link.name)}{example}){numbers}.")
