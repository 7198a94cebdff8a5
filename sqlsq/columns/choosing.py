"""Decides from options, stored roles and types which columns a run may use, and as what."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from typing import Any

from sqlsq.columns.options import ColumnChoice, Labels, Roles
from sqlsq.columns.scope import Scope
from sqlsq.columns.screening import Useless, is_pandas_index, left_out_notes
from sqlsq.core.errors import SqlsqError, listing
from sqlsq.db.catalog import Column, Table
from sqlsq.db.session import Session
from sqlsq.model.attributes import (
    CALENDAR,
    HELPERS,
    NUMBERS,
    ORDERED,
    WEIGHTS,
    Attribute,
    Columns,
    Family,
    Value,
    attribute_of,
    family_of,
)
from sqlsq.model.binding import bind_attribute
from sqlsq.model.derivations import columns_read, kind_of
from sqlsq.model.parsing import value_of
from sqlsq.model.scanner import Mistake
from sqlsq.store.roles import Role, declarations

MOST_ATTRIBUTES = 2000
_OF_CLASSIFY = re.compile(
    r"(?s)(?:sq_)*(prediction|probability(?:_.*)?|rules|risk|score|reasons|part)"
)


class Choice:
    """The user's word on a table's columns, as options and as stored roles. Options win."""

    def __init__(self, session: Session, table: Table, options: ColumnChoice) -> None:
        self.table = table
        unreadable = {name.lower() for name in table.unreadable}
        self.ignored = {table.column(n).name for n in options.ignore if n.lower() not in unreadable}
        self.insisted = {testable(table, name, "an attribute").name for name in options.use}
        for name in sorted(self.ignored & self.insisted):
            raise SqlsqError(f"The column '{name}' is given to both --ignore and --use.")
        self._declared = declarations(session, table)
        self.nominal = {table.column(name).name for name in options.nominal}
        self.nominal |= self.having("nominal") | self.having("target")
        self.ignored_by_role = self.having("ignore") - self.insisted - self.ignored
        self.predictions = _added_by_classify(table) - self.insisted
        self.row_labels = set(filter(is_pandas_index, (c.name for c in table.columns)))
        self.row_labels -= self.insisted | self._declared.keys()

    @property
    def left_out(self) -> set[str]:
        """Unless --use names them."""
        return self.ignored_by_role | self.predictions | self.row_labels

    def having(self, role: Role) -> set[str]:
        return {name for name, said in self._declared.items() if said.role == role}

    def candidates(self, taken: Collection[str]) -> tuple[list[Column], list[str]]:
        """The columns that rules may test, beside those `taken` for other jobs, and notes."""
        free = [c for c in self.table.columns if c.name not in self.ignored and c.name not in taken]
        wanted = [c for c in free if c.name not in self.left_out]
        labels = (column.name for column in free if column.name in self.row_labels)
        notes = left_out_notes(dict.fromkeys(labels, Useless.IDENTIFIER))
        if earlier := [column.name for column in free if column.name in self.predictions]:
            notes.append(
                f"Left out, as classify added them: {listing(earlier)}. --use brings one back."
            )
        if untestable := [f"{c.name} ({c.type})" for c in wanted if not family_of(c.type)]:
            notes.append(f"Left out, as no rule can test their type: {listing(untestable)}.")
        if by_role := [column.name for column in free if column.name in self.ignored_by_role]:
            notes.append(f"Left out by their role: {listing(by_role)}. --use brings one back.")
        return [column for column in wanted if family_of(column.type)], notes


def choose_columns(session: Session, table: Table, options: Roles) -> tuple[Columns, list[str]]:
    """A classifier's columns, and notes on those that were left out."""
    choice, helpers = Choice(session, table, options), _helpers(table, options)
    taken = {attribute.name for attribute in helpers.values()}
    target = testable(table, options.target or _usual_target(choice, taken), "the target")
    if target.name in choice.ignored | taken:
        raise SqlsqError(
            f"The target '{target.name}' cannot also be ignored or be the weight, count,"
            f" group or time."
        )
    # --use keeps the time as an attribute.
    columns, notes = choice.candidates(taken - choice.insisted | {target.name})
    every = columns
    if options.time is not None:
        columns = without_dates(columns, choice, notes)
    if len(columns) > MOST_ATTRIBUTES:
        raise SqlsqError(
            f"{table.name} has {len(columns):,} attributes, and the limit is"
            f" {MOST_ATTRIBUTES:,}. Learn from a view of fewer columns."
        )
    candidates = tuple(
        attribute_of(table, column, options.numeric == "values" or column.name in choice.nominal)
        for column in columns
    )
    chosen = Columns(
        target,
        candidates,
        insisted=tuple(sorted(choice.insisted)),
        dates=tuple(attribute_of(table, each) for each in every if each not in columns),
        texts=tuple(
            sorted(choice.having("text") - {table.column(n).name for n in options.nominal})
        ),
        symbols=tuple(sorted(choice.nominal)),
        **helpers,
    )
    return chosen, notes


def with_formulas(columns: Columns, scope: Scope, definitions: Iterable[str]) -> Columns:
    """Each is written as for --derive."""
    try:
        return with_derived(columns, scope.table, [*map(scope.define, definitions)])
    except Mistake as mistake:
        raise SqlsqError(f"--derive: {mistake}") from None


def with_derived(columns: Columns, table: Table, given: Iterable[Attribute]) -> Columns:
    """With the user's own derived attributes, which stay whatever a search derives itself."""
    known = {each.name for each in columns.derived}
    new = [each for each in given if kind_of(each) and each.name not in known]
    for each in new:
        if columns.target.name in (column.name for column in columns_read([each])):
            raise SqlsqError(f"{each.name} is made from the target, which would give it away.")
    used = {each.name for each in columns.used}
    return replace(
        columns,
        derived=(*columns.derived, *placed(columns, table, new)),
        inputs=(*columns.inputs, *(each for each in columns_read(new) if each.name not in used)),
        insisted=(*columns.insisted, *(each.name for each in new)),
    )


def placed(columns: Columns, table: Table, new: Iterable[Attribute]) -> list[Attribute]:
    """At positions that no other attribute has."""
    taken = (each.position + 1 for each in (*columns.used, *columns.derived))
    start = max(len(table.columns), *taken)
    return [replace(each, position=at) for at, each in enumerate(new, start)]


def without_dates(columns: list[Column], choice: Choice, notes: list[str]) -> list[Column]:
    """Later rows have later dates, so a rule on one would not last."""
    optional = (column for column in columns if column.name not in choice.insisted)
    dates = [column for column in optional if family_of(column.type) in CALENDAR]
    if dates:
        names = listing(column.name for column in dates)
        notes.append(
            f"Left out as a date, which is bound to change: {names}. --use brings it back."
        )
    return [column for column in columns if column not in dates]


def columns_now(columns: Columns, table: Table) -> Columns:
    """An earlier choice, with the types that the table's columns have now."""

    def current(attribute: Attribute) -> Attribute:
        now = testable(table, attribute.name, "an attribute", not attribute.ordered)
        return replace(attribute, name=now.name, type=now.type, ordered=now.ordered)

    helpers: dict[str, Any] = {role: current(each) for role, each in columns.helpers.items()}
    candidates = tuple(map(current, columns.candidates))
    given = (
        bind_attribute(each, table) for each in columns.derived if each.name in columns.insisted
    )
    return replace(
        columns,
        target=current(columns.target),
        candidates=candidates,
        derived=tuple(given),
        dates=tuple(map(current, columns.dates)),
        inputs=tuple(map(current, columns.inputs)),
        **helpers,
    )


def with_special_codes(columns: Columns, table: Table, given: Iterable[str]) -> Columns:
    """Each is written as for --special."""
    codes: dict[str, set[Value]] = defaultdict(set)
    for text in given:
        name, _, listed = text.rpartition("=")
        if not (name.strip() and listed.strip()):
            raise SqlsqError(
                f"--special is a column and its codes, as in bureau=-9,-8, not {text!r}."
            )
        attribute = ordered_candidate(columns, table, name.strip(), "--special", NUMBERS)
        try:
            codes[attribute.name].update(
                value_of(attribute, each.strip()) for each in listed.split(",")
            )
        except Mistake as mistake:
            raise SqlsqError(f"--special: {mistake}") from None
    return with_codes(columns, codes)


def with_codes(columns: Columns, codes: Mapping[str, Iterable[Value]]) -> Columns:
    def marked(attributes: Iterable[Attribute]) -> tuple[Attribute, ...]:
        return tuple(
            replace(a, special=tuple(sorted(codes.get(a.name, a.special)))) for a in attributes
        )

    return replace(columns, candidates=marked(columns.candidates), derived=marked(columns.derived))


def ordered_candidate(
    columns: Columns, table: Table, name: str, flag: str, families: Collection[Family]
) -> Attribute:
    derived = {each.name.lower(): each.name for each in columns.derived}
    name = derived.get(name.lower()) or table.column(name).name
    found = next((each for each in columns.attributes if each.name == name), None)
    if found is None:
        raise SqlsqError(f"{flag} is for an attribute, and '{name}' is none in this run.")
    if found.family not in families or not (found.ordered or found.family is Family.BOOLEAN):
        kind = "numbers" if families == NUMBERS else "a column with an order"
        raise SqlsqError(f"{flag} is for {kind}, and rules test '{name}' by its values.")
    return found


def testable(table: Table, name: str, use: str, nominal: bool = True) -> Attribute:
    column = table.column(name)
    if family_of(column.type) is None:
        raise SqlsqError(f"The column '{column.name}' is a {column.type} and cannot be {use}.")
    return attribute_of(table, column, nominal)


def _usual_target(choice: Choice, taken: set[str]) -> str:
    """The declared one, or else the last column that is left."""
    aside = choice.ignored | choice.left_out | taken
    left = [column.name for column in choice.table.columns if column.name not in aside]
    left = sorted(choice.having("target") - choice.ignored) or left
    if not left:
        raise SqlsqError(f"{choice.table.name} has no column left to be the target.")
    return left[-1]


def _helpers(table: Table, options: Labels) -> dict[str, Any]:
    named = {role: getattr(options, role) for role in HELPERS}
    helpers = {
        role: testable(table, name, f"the {role.replace('_', ' ')}")
        for role, name in named.items()
        if name is not None
    }
    for role, attribute in helpers.items():
        noun = role.replace("_", " ")
        if role in WEIGHTS and attribute.family not in NUMBERS:
            raise SqlsqError(f"The {noun} '{attribute.name}' is a {attribute.type}, not a number.")
        if role == "time" and attribute.family not in ORDERED:
            raise SqlsqError(
                f"The time '{attribute.name}' is a {attribute.type}, which has no order."
            )
    return helpers


def _added_by_classify(table: Table) -> set[str]:
    """A prediction with its rules beside it gives the target away, as do their companions."""
    matches = {c.name: m[1] for c in table.columns if (m := _OF_CLASSIFY.fullmatch(c.name))}
    return set(matches) if {"prediction", "rules"} <= set(matches.values()) else set()
