"""Reads the cells of a file or a frame as the values that a run knows, however they are spelled.

A table is left alone: its cells must mean to `classify` what they mean to the exported SQL.
"""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal

from sqlsq.applying.census import MOST_VALUES
from sqlsq.core.errors import SqlsqError, listing
from sqlsq.db.catalog import Column, Table, describe_table
from sqlsq.db.scratch import Scratch
from sqlsq.db.session import Session
from sqlsq.db.statements import identifier, literal
from sqlsq.files.escapes import unless_among
from sqlsq.files.input_file import quoted_excerpt
from sqlsq.files.numbers import numbers_among, unless_number
from sqlsq.model.attributes import FLOATS, NUMBERS, TEXTS, Attribute, Family, family_of

_TRUTHS = {
    **dict.fromkeys(("true", "t", "yes", "y", "1"), "true"),
    **dict.fromkeys(("false", "f", "no", "n", "0"), "false"),
}


def folded(value: str) -> str:
    """What the spellings of one value share.

    >>> folded(" New  YORK"), folded("1.0"), folded("010")
    ('new york', '1', '10')
    """
    text = " ".join(unicodedata.normalize("NFKC", value).casefold().split())
    is_number = re.fullmatch(r"[+-]?[0-9]{1,20}(\.[0-9]{1,6})?", text)
    return f"{Decimal(text).normalize():f}" if is_number else text


def _truth(value: str) -> str:
    return _TRUTHS.get(folded(value), value)


def respelled(
    scratch: Scratch,
    table: Table,
    known: Mapping[Attribute, Collection[str]],
    missing: Sequence[str],
) -> Table:
    """`known` has all values of each attribute, or none. `missing` are spellings of no value."""
    session, cells = scratch.session, {}
    for attribute, values in known.items():
        if column := table.find_column(attribute.name):
            cell = _Cells(session, table, column, missing).as_trained(attribute, values)
            if cell != identifier(column.name):
                cells[column.name] = f"{cell} AS {identifier(column.name)}"
    if not cells:
        return table
    view = scratch.name("respelled", "VIEW")
    query = f"SELECT * REPLACE ({', '.join(cells.values())}) FROM {table.sql}"
    session.execute(f"CREATE TEMP VIEW {view} AS {query}", "read the values as in training")
    return describe_table(session, table.name, ("temp", "main", view))


@dataclass(frozen=True)
class _Cells:
    session: Session
    table: Table
    column: Column
    missing: Sequence[str]

    def as_trained(self, attribute: Attribute, known: Collection[str]) -> str:
        """SQL for a cell. A column of the wrong kind stays as it is, to be refused."""
        cell, family = identifier(self.column.name), family_of(self.column.type)
        if family in NUMBERS and (sentinels := numbers_among(self.missing)):
            cell = unless_number(cell, sentinels)
        text = cell if family is Family.TEXT else f"CAST({cell} AS VARCHAR)"
        text = unless_among(text, [*self.missing, *["nan", "-nan"] * (family in FLOATS)])
        if family and attribute.family in TEXTS:
            are_truths = all(folded(value) in _TRUTHS for value in known)
            return self._matched(text, known, _truth if are_truths else folded)
        if family and attribute.family is Family.BOOLEAN and family is not Family.BOOLEAN:
            return self._as_boolean(text)
        return cell

    def _values(self, text: str) -> list[str]:
        query = (
            f"SELECT {text} AS value FROM {self.table.sql} WHERE ({text}) IS NOT NULL"
            f" GROUP BY 1 ORDER BY count(*) DESC, 1 LIMIT {MOST_VALUES}"
        )
        return [value for (value,) in self.session.rows(query, "list the values")]

    def _matched(self, text: str, known: Collection[str], key: Callable[[str], str]) -> str:
        """A spelling that fits several known values is none of them."""
        alike = defaultdict(list)
        for value in known:
            alike[key(value)].append(value)
        others = [value for value in self._values(text) if value not in known] if known else []
        meant = {value: alike[key(value)][0] for value in others if len(alike[key(value)]) == 1}
        if meant:
            pairs = (f"{quoted_excerpt(a)} as {quoted_excerpt(b)}" for a, b in meant.items())
            self.session.events.note(f"In {self.column.name}, read {listing(pairs, 3)}.")
        return _translated(text, meant)

    def _as_boolean(self, text: str) -> str:
        meant = {value: _truth(value) for value in self._values(text)}
        for value in (value for value, truth in meant.items() if truth not in ("true", "false")):
            raise SqlsqError(
                f"The column '{self.column.name}' holds {quoted_excerpt(value)}, but was true or"
                " false in training."
            )
        return f"CAST({_translated(text, meant)} AS BOOLEAN)"


def _translated(text: str, meant: Mapping[str, str]) -> str:
    if not meant:
        return text
    spellings, values = (", ".join(map(literal, each)) for each in (meant, meant.values()))
    return f"coalesce([{values}][list_position([{spellings}], {text})], {text})"
