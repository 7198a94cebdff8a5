"""Finds the columns that cannot help, by their values: empty ones, constants and identifiers."""

import re
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from enum import Enum

from sqlsq.core.errors import listing
from sqlsq.db.catalog import Column, Table
from sqlsq.db.session import Row
from sqlsq.db.statements import identifier
from sqlsq.model.attributes import is_identifier_if_unique, may_count_rows

# A real key has a few repeats: a row that was sent twice, a number that was used again.
_NEARLY_ALL = 0.9
_FEWEST_ROWS_FOR_NEARLY = 50


class Useless(Enum):
    IDENTIFIER = "identifier"
    EMPTY = "always missing"
    CONSTANT = "constant"


@dataclass(frozen=True)
class Variety:
    """How a column's values vary among some rows."""

    distinct_values: int = 0
    known_rows: int = 0

    def can_tell(self, rows: int, is_ordered: bool) -> bool:
        """Whether its values vary, and repeat if they have no order."""
        is_unique = not is_ordered and self.distinct_values >= _NEARLY_ALL * rows
        return bool(self.known_rows) and self != Variety(1, rows) and not is_unique


def useless_columns(
    table: Table,
    rows: int,
    varieties: Mapping[str, Variety],
    insisted: Collection[str],
    fetch: Callable[[str, str], list[Row]],
    has_others: bool = False,
) -> dict[str, Useless]:
    """`fetch` runs a query, with its purpose, in the engine that holds the table.

    `has_others` says that there are derived attributes to learn from.
    """
    useless, varying = {}, []
    for name, variety in varieties.items():
        if not variety.known_rows:
            useless[name] = Useless.EMPTY
        elif variety == Variety(1, rows):
            useless[name] = Useless.CONSTANT
        else:
            varying.append(name)
    enough = rows if rows < _FEWEST_ROWS_FOR_NEARLY else _NEARLY_ALL * rows
    unique = (n for n in varying if varieties[n].distinct_values >= enough and n not in insisted)
    identifiers = [name for name in unique if _is_identifier(table, table.column(name), fetch)]
    # With nothing else to learn from, they are what the user meant.
    if has_others or len(identifiers) < len(varying):
        useless |= dict.fromkeys(identifiers, Useless.IDENTIFIER)
    return useless


def is_pandas_index(name: str) -> bool:
    """It labels the rows, even where it repeats."""
    return re.fullmatch(r"__index_level_\d+__", name) is not None


def left_out_notes(useless: Mapping[str, Useless], in_sample: bool = False) -> list[str]:
    where = " in the sample" if in_sample else ""
    notes = []
    for reason in Useless:
        if names := listing(name for name, why in useless.items() if why is reason):
            notes.append(
                f"Left out as an identifier: {names}. --use brings it back."
                if reason is Useless.IDENTIFIER
                else f"Left out as {reason.value}{where}: {names}."
            )
    return notes


def _is_identifier(table: Table, unique: Column, fetch: Callable[[str, str], list[Row]]) -> bool:
    if is_identifier_if_unique(table, unique):
        return True
    if not may_count_rows(table, unique):
        return False
    # Over the whole table, because --where and the holdout leave gaps in the count.
    name = identifier(unique.name)
    query = f"SELECT min({name}), max({name}), count({name}) FROM {table.sql}"
    [(least, greatest, rows)] = fetch(query, f"see whether {unique.name} counts rows")
    return bool(abs(greatest - least + 1 - rows) <= rows // 100)
