"""Finds the key column of a table, and the few rows that arguments are about."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass

from sqlglot import exp

from sqlsq.columns.batching import column_batches
from sqlsq.columns.choosing import testable
from sqlsq.core.errors import SqlsqError
from sqlsq.db import trees
from sqlsq.learners.classic.abcn2.argument import Argument, argument_of, key_text
from sqlsq.learners.classic.abcn2.syntax import Claim
from sqlsq.learners.classic.single_rows import Cells, fetch_rows, is_training_row
from sqlsq.model.attributes import (
    Attribute,
    Value,
    attribute_of,
    family_of,
    may_be_identifier,
)
from sqlsq.model.conditions import one_of
from sqlsq.model.parsing import value_of
from sqlsq.model.text import value_text
from sqlsq.rows.population import Population

MOST_ARGUMENTS = 5000


def unique_among(population: Population, attributes: Sequence[Attribute]) -> list[Attribute]:
    """Those that have a different value in every row of the table."""
    engine = population.engine
    distinct = (exp.Distinct(expressions=[engine.predicates.cell(a)]) for a in attributes)
    counts: list[exp.Expr] = [exp.Count(this=each) for each in (exp.Star(), *distinct)]
    query = trees.select(counts, trees.table(*population.table.path))
    [(rows, *values)] = engine.rows(query, "look for a key")
    return [a for a, count in zip(attributes, values, strict=True) if count == rows]


def key_of(population: Population, name: str | None = None) -> Attribute:
    """The named column, or else the table's primary key or first identifier."""
    table = population.table
    if name := name or table.primary_key:
        return testable(table, name, "a key")
    candidates = [
        attribute_of(table, column)
        for column in table.columns
        if family_of(column.type)
        and column.name != population.columns.target.name
        and may_be_identifier(table, column)
    ]
    for batch in column_batches(candidates, population.engine.session.events, "Looking for a key"):
        for key in unique_among(population, batch):
            return key
    raise SqlsqError(
        f"An argument names its row by a key, and {table.name} has no identifier. Give --key, or"
        " number the rows in a new table: SELECT row_number() OVER () AS id, * FROM …"
    )


@dataclass(frozen=True)
class ArguedRows:
    """Rows by their value in one key column."""

    population: Population
    key: Attribute
    rows: dict[Value, list[Cells]]

    @classmethod
    def of(
        cls, population: Population, key: Attribute, values: Sequence[Value], training: bool = False
    ) -> "ArguedRows":
        """With `training`, rows that are held out are not found."""
        rows = defaultdict(list)
        if values:
            wanted = [population.engine.predicates.condition(one_of(key, values))]
            if training:
                wanted += is_training_row(population)
            most = len(values) + MOST_ARGUMENTS
            found = fetch_rows(population, wanted, most)
            if len(found) == most:
                raise SqlsqError(f"{key.name} is no key: its values are in thousands of rows.")
            for row in found:
                rows[row[key.name]].append(row)
        return cls(population, key, dict(rows))

    @classmethod
    def by_text(
        cls, population: Population, key_name: str, texts: Iterable[str], training: bool = False
    ) -> "ArguedRows":
        """A stored key that is no value of the column any more finds no row."""
        key, values = testable(population.table, key_name, "a key"), []
        for text in texts:
            with suppress(SqlsqError):
                values.append(value_of(key, text))
        return cls.of(population, key, values, training)

    def row(self, claim: Claim) -> Cells:
        value = value_of(self.key, claim.key)
        found = self.rows.get(value, [])
        if len(found) == 1:
            return found[0]
        named, source = f"{self.key.name} = {key_text(value)}", self.population.table.name
        if found:
            raise SqlsqError(f"{source} has {len(found)} rows with {named}. Give another --key.")
        raise SqlsqError(f"{source} has no row with {named} that has a class.")

    def arguments(self, claim: Claim) -> list[Argument]:
        """Refuses a claim that is not true of its row."""
        row, target = self.row(claim), self.population.columns.target
        if value_of(target, claim.label) != row[target.name]:
            actual = value_text(row[target.name])
            raise SqlsqError(f"That row's {target.name} is {actual}, not {claim.label}.")
        return [argument_of(self.population, self.key, row, clause) for clause in claim.clauses]
