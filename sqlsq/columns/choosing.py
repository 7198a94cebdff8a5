"""Decides from options, stored roles and types which columns a run may use, and as what."""

from collections.abc import Collection
from dataclasses import replace

from sqlsq.columns.options import ColumnChoice, Roles
from sqlsq.core.errors import SqlsqError, listing
from sqlsq.db.catalog import Column, Table
from sqlsq.db.session import Session
from sqlsq.model.attributes import NUMBERS, Attribute, Columns, attribute_of, family_of
from sqlsq.store.roles import Role, declarations

MOST_ATTRIBUTES = 2000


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

    def having(self, role: Role) -> set[str]:
        return {name for name, said in self._declared.items() if said.role == role}

    def candidates(self, taken: Collection[str]) -> tuple[list[Column], list[str]]:
        """The columns that rules may test, beside those `taken` for other jobs, and notes."""
        free = [c for c in self.table.columns if c.name not in self.ignored and c.name not in taken]
        wanted = [column for column in free if column.name not in self.ignored_by_role]
        notes = []
        if untestable := [f"{c.name} ({c.type})" for c in wanted if not family_of(c.type)]:
            notes.append(f"Left out, as no rule can test their type: {listing(untestable)}.")
        if by_role := [column.name for column in free if column.name in self.ignored_by_role]:
            notes.append(f"Left out by their role: {listing(by_role)}. --use brings one back.")
        return [column for column in wanted if family_of(column.type)], notes


def choose_columns(session: Session, table: Table, options: Roles) -> tuple[Columns, list[str]]:
    """A classifier's columns, and notes on those that were left out."""
    choice, weight = Choice(session, table, options), _weight(table, options.weight)
    taken = {weight.name} if weight else set()
    target = testable(table, options.target or _usual_target(choice, taken), "the target")
    if target.name in choice.ignored | taken:
        raise SqlsqError(f"The target '{target.name}' cannot also be ignored or be the weight.")
    columns, notes = choice.candidates(taken | {target.name})
    if len(columns) > MOST_ATTRIBUTES:
        raise SqlsqError(
            f"{table.name} has {len(columns):,} attributes, and the limit is"
            f" {MOST_ATTRIBUTES:,}. Learn from a view of fewer columns."
        )
    candidates = tuple(
        attribute_of(table, column, options.numeric == "values" or column.name in choice.nominal)
        for column in columns
    )
    return Columns(target, candidates, weight, tuple(sorted(choice.insisted))), notes


def columns_now(columns: Columns, table: Table) -> Columns:
    """An earlier choice, with the types that the table's columns have now."""

    def current(attribute: Attribute) -> Attribute:
        now = testable(table, attribute.name, "an attribute", not attribute.ordered)
        return replace(now, position=attribute.position)

    return replace(
        columns,
        target=current(columns.target),
        candidates=tuple(map(current, columns.candidates)),
        weight=current(columns.weight) if columns.weight else None,
    )


def testable(table: Table, name: str, use: str, nominal: bool = True) -> Attribute:
    column = table.column(name)
    if family_of(column.type) is None:
        raise SqlsqError(f"The column '{column.name}' is a {column.type} and cannot be {use}.")
    return attribute_of(table, column, nominal)


def _usual_target(choice: Choice, taken: set[str]) -> str:
    """The declared one, or else the last column that is left."""
    aside = choice.ignored | choice.ignored_by_role | taken
    left = [column.name for column in choice.table.columns if column.name not in aside]
    left = sorted(choice.having("target") - choice.ignored) or left
    if not left:
        raise SqlsqError(f"{choice.table.name} has no column left to be the target.")
    return left[-1]


def _weight(table: Table, name: str | None) -> Attribute | None:
    if name is None:
        return None
    weight = testable(table, name, "the weight")
    if weight.family not in NUMBERS:
        raise SqlsqError(f"The weight '{weight.name}' is a {weight.type}, not a number.")
    return weight
