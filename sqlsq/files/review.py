"""Looks over a loaded table: its size, its missing values, and values worth a second look."""

import hashlib
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from sqlsq.core.errors import listing
from sqlsq.db.catalog import Table
from sqlsq.db.session import Session
from sqlsq.db.statements import identifier, statement
from sqlsq.files.cells import Field
from sqlsq.files.input_file import quoted_excerpt

# Beyond this a column holds names or free text, where near-duplicates are no news.
_MOST_VALUES = 5_000


@dataclass(frozen=True)
class TableSummary:
    rows: int
    missing: list[int]
    fingerprint: str  # changes with any edit of the table


def summarize(session: Session, table: Table) -> TableSummary:
    names = [identifier(column.name) for column in table.columns]
    query = statement(
        "files/summary",
        table=table.sql,
        columns=", ".join(names),
        counts=", ".join(f"count({name})" for name in names),
    )
    [(rows, hashed, *present)] = session.rows(query, f"count the rows of {table.name}")
    columns = [(column.name, column.type) for column in table.columns]
    fingerprint = hashlib.sha256(repr((columns, rows, hashed)).encode()).hexdigest()
    return TableSummary(rows, [rows - count for count in present], fingerprint)


def value_notes(session: Session, table: Table, fields: Sequence[Field]) -> list[str]:
    """Points out values that nearly repeat another, and values that the file did not declare."""
    ignored = {field.name for field in fields if field.role == "ignore"}
    allowed = {field.name: set(field.allowed) for field in fields if field.allowed is not None}
    names = [c.name for c in table.columns if c.type == "VARCHAR" and c.name not in ignored]
    notes = []
    for name, values in _distinct_values(session, table, names).items():
        if name in allowed:
            if strangers := [
                quoted_excerpt(value) for value in values if value not in allowed[name]
            ]:
                notes.append(
                    f"{name} has values that the file does not declare: {listing(strangers, 3)}."
                )
            continue
        alike = defaultdict(list)
        for value in values:
            alike[_folded(value)].append(value)
        if groups := [group for group in alike.values() if len(group) > 1]:
            by_case = all(len({value.casefold() for value in group}) == 1 for group in groups)
            notes.append(
                f"{name} has values that differ only in letter case"
                f"{'' if by_case else ', width, spacing or a final period'}, and stay apart:"
                f" {listing((' / '.join(map(quoted_excerpt, group[:4])) for group in groups), 3)}."
            )
    return notes


def _folded(value: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", value).casefold().split()).rstrip(".") or value


def _distinct_values(session: Session, table: Table, names: list[str]) -> dict[str, list[str]]:
    """The values of each of these columns that has few enough."""
    if not names:
        return {}
    purpose = "compare the values"
    estimates = ", ".join(f"approx_count_distinct({identifier(name)})" for name in names)
    [counts] = session.rows(f"SELECT {estimates} FROM {table.sql}", purpose)
    names = [name for name, count in zip(names, counts, strict=True) if count <= _MOST_VALUES]
    if not names:
        return {}
    query = statement(
        "files/distinct_values",
        table=table.sql,
        positions=", ".join(map(str, range(len(names)))),
        columns=", ".join(map(identifier, names)),
    )
    return {names[position]: values for position, values in session.rows(query, purpose)}
