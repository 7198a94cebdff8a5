"""The arguments about a table: those stored in the database, and those in its Orange column."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass

from sqlglot import exp

from sqlsq.columns.choosing import testable
from sqlsq.core.errors import SqlsqError, listing
from sqlsq.files.orange import ARGUMENTS
from sqlsq.learners.classic.abcn2.argued_rows import MOST_ARGUMENTS, ArguedRows, key_of
from sqlsq.learners.classic.abcn2.argument import (
    Argument,
    argument_of,
    check_agreement,
    key_text,
    refused_by_name,
    with_reasons,
)
from sqlsq.learners.classic.abcn2.syntax import parse_claim, parse_orange
from sqlsq.learners.classic.single_rows import fetch_rows
from sqlsq.model.attributes import TEXTS, Attribute, attribute_of, family_of, spell
from sqlsq.model.parsing import value_of
from sqlsq.rows.population import Population

_OF_SOURCE = "lower(source) = lower($source)"


@dataclass(frozen=True)
class Listed:
    """`number` is None for an argument that stands in the table's own column."""

    number: int | None
    key_column: str
    target: str
    text: str


def stored_arguments(population: Population) -> list[Listed]:
    session = population.engine.session
    if not session.has_store:
        return []
    source = {"source": population.table.name}
    query = f"SELECT argument, key_column, target, text FROM sq.arguments WHERE {_OF_SOURCE}"
    rows = session.rows(f"{query} ORDER BY argument", "read the arguments", source)
    return [Listed(*row) for row in rows]


def column_arguments(population: Population) -> list[Argument]:
    """Those of a text column named Arguments that is not an attribute."""
    table = population.table
    column = table.find_column(ARGUMENTS)
    if column is None or family_of(column.type) not in TEXTS:
        return []
    if any(attribute.name == column.name for attribute in population.columns.used):
        return []
    cell = population.engine.predicates.cell(attribute_of(table, column))
    is_filled = exp.NEQ(this=exp.Trim(this=cell), expression=exp.Literal.string(""))
    rows = fetch_rows(population, [is_filled], MOST_ARGUMENTS + 1)
    check_count(len(rows))
    if not rows:
        return []
    key, arguments = key_of(population), []
    for row in sorted(rows, key=lambda row: row[key.name]):
        with refused_by_name(f"{key_text(row[key.name])}: {row[column.name]}"):
            own = [argument_of(population, key, row, c) for c in parse_orange(row[column.name])]
            check_agreement(own)
        arguments += own
    return arguments


def listed(population: Population, arguments: Iterable[Argument]) -> list[Listed]:
    target = population.columns.target.name
    return [Listed(None, each.key.name, target, each.text) for each in arguments]


def all_arguments(population: Population) -> list[Listed]:
    return [*listed(population, column_arguments(population)), *stored_arguments(population)]


def check_count(arguments: int) -> None:
    if arguments > MOST_ARGUMENTS:
        raise SqlsqError(f"A table can have at most {MOST_ARGUMENTS:,} arguments.")


def checked(population: Population, key: Attribute, texts: Sequence[str]) -> list[Argument]:
    """The arguments in these texts. The first bad one is refused by name."""
    check_count(len(texts))
    claims, values = {}, []
    for text in texts:
        with refused_by_name(text):
            claims[text] = parse_claim(text)
            values.append(value_of(key, claims[text].key))
    rows, arguments = ArguedRows.of(with_reasons(population, claims.values()), key, values), []
    for text, claim in claims.items():
        with refused_by_name(text):
            arguments += rows.arguments(claim)
    return list(dict.fromkeys(arguments))


def usual_key(population: Population, name: str | None, known: Sequence[Listed]) -> Attribute:
    """The named column, or the one that the latest argument used, or the table's identifier."""
    used = [each.key_column for each in known if population.table.find_column(each.key_column)]
    return key_of(population, name or (used[-1] if used else None))


def add_arguments(population: Population, texts: Sequence[str], key_name: str | None) -> None:
    """Runs inside `session.writing()`. An argument that is there already is not added again."""
    table, target = population.table, population.columns.target.name
    known = all_arguments(population)
    key = usual_key(population, key_name, known)
    there = [each for each in known if each.target == target]
    seen = {each.text for each in there if each.key_column == key.name}
    new = [each for each in checked(population, key, texts) if each.text not in seen]
    check_count(len(known) + len(new))
    _check_against_earlier(population, key, new, there)
    last = max((each.number or 0 for each in known), default=0)
    records = [
        {
            "source": table.name,
            "argument": number,
            "target": target,
            "key_column": key.name,
            "key": spell(each.key_value),
            "class": spell(each.label),
            "kind": each.kind,
            "reasons": [reason.text for reason in each.reasons],
            "text": each.text,
        }
        for number, each in enumerate(new, start=last + 1)
    ]
    population.engine.session.insert("sq.stored_arguments", records, "store the arguments")


def _check_against_earlier(
    population: Population, key: Attribute, new: list[Argument], earlier: list[Listed]
) -> None:
    """An earlier argument may name the same row by another key, or may no longer be true."""
    claims = [(each.key_column, parse_claim(each.text)) for each in earlier]
    population = with_reasons(population, (claim for _, claim in claims))
    rows = ArguedRows.of(population, key, [each.key_value for each in new]).rows
    for value, [row] in rows.items():
        own = [each for each in new if each.key_value == value]
        for name, claim in claims:
            if name in row and spell(row[name]) == claim.key:
                with suppress(SqlsqError):
                    other_key = testable(population.table, name, "a key")
                    own += [argument_of(population, other_key, row, c) for c in claim.clauses]
        check_agreement(own)


def remove_arguments(population: Population, numbers: Sequence[int]) -> None:
    source = population.table.name
    known = [each.number for each in stored_arguments(population)]
    for number in numbers:
        if number not in known:
            there = f"There are: {listing(map(str, known))}." if known else "It has none."
            raise SqlsqError(f"{source} has no stored argument {number}. {there}")
    delete = (
        f"DELETE FROM sq.stored_arguments WHERE {_OF_SOURCE} AND list_contains($gone, argument)"
    )
    parameters = {"source": source, "gone": list(numbers)}
    population.engine.session.execute(delete, "remove arguments", parameters)
