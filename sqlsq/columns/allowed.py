"""Allowed values: their spelling, and the rows that are outside them."""

import csv
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass

from sqlglot import exp

from sqlsq.core.errors import SqlsqError, plural
from sqlsq.db import trees
from sqlsq.db.catalog import Table
from sqlsq.dialects.predicates import Predicates
from sqlsq.engines.base import Engine
from sqlsq.model.attributes import Attribute, Value, attribute_of, family_of, spell
from sqlsq.model.conditions import Condition, Operator, one_of
from sqlsq.model.text import value_text
from sqlsq.store.roles import Declaration

RANGE = ".."
_COLUMNS_A_STATEMENT = 400


@dataclass(frozen=True)
class Strangers:
    """How many rows of a column are outside its allowed values, and the least and greatest."""

    rows: int
    examples: tuple[Value, ...]

    def note(self, column: str) -> str:
        examples = " and ".join(map(value_text, self.examples))
        rows = plural(self.rows, "row")
        return f"{column} is outside its allowed values in {rows}, such as {examples}."


def split_values(text: str) -> list[str]:
    """Values with commas between them. One that holds a comma is in double quotes."""
    try:
        cells = next(csv.reader([text], skipinitialspace=True, strict=True), [])
    except csv.Error as error:
        raise SqlsqError(f"Cannot read the values {text}: {error}.") from None
    return [cell.strip() for cell in cells if cell.strip()]


def checked_values(attribute: Attribute, values: Iterable[Value]) -> tuple[str, ...]:
    """In the column's own spelling. An ordered column also takes LOW..HIGH, with an end or both."""
    spelled = []
    for text in map(spell, values):
        try:
            ends = _ends(attribute, text)
            if len(ends) == 2 and None not in ends and ends[0] > ends[1]:
                raise SqlsqError(f"The range {text} of {attribute.name} is empty.")
        except (ValueError, TypeError, OverflowError):
            raise SqlsqError(
                f"'{text}' is no value of {attribute.name}, a {attribute.type}."
            ) from None
        spelled.append(RANGE.join("" if end is None else _short(end) for end in ends))
    return tuple(dict.fromkeys(spelled))


def _short(value: Value) -> str:
    return value_text(value) if isinstance(value, float) else spell(value)


def _ends(attribute: Attribute, text: str) -> list[Value]:
    """One value, or the two ends of a range, with None for an open one."""
    if not attribute.ordered or RANGE not in text or text.strip() == RANGE:
        return [attribute.parse(text)]
    return [attribute.parse(end.strip()) if end.strip() else None for end in text.split(RANGE, 1)]


def _is_allowed(predicates: Predicates, attribute: Attribute, allowed: Sequence[str]) -> exp.Expr:
    def test(operator: Operator, value: Value = None) -> exp.Expr:
        return predicates.condition(Condition(attribute, operator, value))

    values, tests = [], [test(Operator.MISSING)]
    for text in allowed:
        # The column may have changed its type since, and then the entry allows nothing.
        with suppress(ValueError):
            low, *high = _ends(attribute, text)
            if not high:
                values.append(low)
                continue
            sides = [] if high[0] is None else [test(Operator.AT_MOST, high[0])]
            if low is not None:
                sides.append(trees.either([test(Operator.ABOVE, low), test(Operator.EQUAL, low)]))
            tests.append(trees.both(sides))
    if values:
        tests.append(predicates.condition(one_of(attribute, values)))
    return trees.either(tests)


def strangers(
    engine: Engine, table: Table, declared: Mapping[str, Declaration]
) -> dict[str, Strangers]:
    """For the columns that have any. Without allowed values, no statement runs."""
    limited = [
        (attribute_of(table, column), said.allowed)
        for column in table.columns
        if (said := declared.get(column.name)) and said.allowed and family_of(column.type)
    ]
    found = {}
    for start in range(0, len(limited), _COLUMNS_A_STATEMENT):
        batch = limited[start : start + _COLUMNS_A_STATEMENT]
        cells, totals = [], list[exp.Expr]()
        for at, (attribute, allowed) in enumerate(batch):
            is_allowed = _is_allowed(engine.predicates, attribute, allowed)
            cell = orderable(engine, attribute)
            cells.append(trees.named(trees.case([(is_allowed, exp.Null())], cell), f"c{at}"))
            totals += [kind(this=trees.column(f"c{at}")) for kind in (exp.Count, exp.Min, exp.Max)]
        query = trees.select(totals, trees.select(cells, trees.table(*table.path)))
        [row] = engine.rows(query, "look for values that are not allowed")
        for at, (attribute, _) in enumerate(batch):
            rows, *ends = row[3 * at : 3 * at + 3]
            if rows:
                found[attribute.name] = Strangers(rows, tuple(dict.fromkeys(ends)))
    return found


def orderable(engine: Engine, attribute: Attribute) -> exp.Expr:
    """The cell in a form that has a least and a greatest, the same on every engine."""
    cell = engine.predicates.cell(attribute)
    return cell if attribute.ordered else engine.sortable(exp.cast(cell, "TEXT", copy=False))


def outside_notes(engine: Engine, table: Table, declared: Mapping[str, Declaration]) -> list[str]:
    """One note for each column with rows outside its allowed values."""
    return [each.note(name) for name, each in strangers(engine, table, declared).items()]
