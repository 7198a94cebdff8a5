"""Checks and stores the roles and allowed values that a user sets."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import cast, get_args

from sqlsq.columns.allowed import checked_values, split_values
from sqlsq.core.errors import SqlsqError
from sqlsq.db.catalog import Table
from sqlsq.db.scratch import Scratch
from sqlsq.db.session import Session
from sqlsq.db.statements import identifier
from sqlsq.engines import sources
from sqlsq.model.attributes import ORDERED, TEXTS, Family, Value, attribute_of, family_of
from sqlsq.store.roles import Declaration, Role, declarations, declare

AUTO = "auto"
ROLES = (*get_args(Role), AUTO)
# Text with commas, or a list. Empty or None, it lifts the limit.
Allowed = str | Iterable[Value] | None
_MOST_LINES = 10_000


def checked_role(table: Table, name: str, role: str) -> Role | None:
    column, role = table.column(name), role.strip().lower()
    if role not in ROLES:
        raise SqlsqError(f"The role of {column.name} is one of {', '.join(ROLES)}, not '{role}'.")
    family = family_of(column.type)
    families = {"numeric": ORDERED, "text": TEXTS}.get(role, frozenset(Family))
    if role not in ("ignore", AUTO) and family not in families:
        raise SqlsqError(f"The column '{column.name}' is a {column.type} and cannot be {role}.")
    return None if role == AUTO else cast(Role, role)


def checked_allowed(table: Table, name: str, allowed: Allowed) -> tuple[str, ...] | None:
    column = table.column(name)
    values = split_values(allowed) if isinstance(allowed, str) else list(allowed or ())
    if values and family_of(column.type) is None:
        raise SqlsqError(
            f"The column '{column.name}' is a {column.type}: it has no list of values."
        )
    return checked_values(attribute_of(table, column), values) or None


def set_columns(
    session: Session, table: Table, roles: Mapping[str, str], allowed: Mapping[str, Allowed]
) -> None:
    """Adds to what the user has said before. Runs inside `session.writing()`."""
    said = declarations(session, table, "user")
    new = {table.column(name).name: checked_role(table, name, role) for name, role in roles.items()}
    targets = [name for name, role in new.items() if role == "target"]
    if len(targets) > 1:
        raise SqlsqError(f"A table has one target, not {' and '.join(targets)}.")
    if targets:
        new = {name: None for name, known in said.items() if known.role == "target"} | new
    for name, role in new.items():
        said[name] = replace(said.get(name, Declaration()), role=role)
    for given, values in allowed.items():
        name = table.column(given).name
        checked = checked_allowed(table, name, values)
        said[name] = replace(said.get(name, Declaration()), allowed=checked)
    declare(session, table, "user", {n: each for n, each in said.items() if each != Declaration()})


def read_descriptions(scratch: Scratch, path: Path) -> tuple[dict[str, str], dict[str, Allowed]]:
    """The roles and allowed values in a file with the columns column, and role or allowed."""
    if not path.exists():
        raise SqlsqError(f"There is no file '{path}'.")
    names = ("column", "role", "allowed")
    table = sources.reading_table(scratch, path, types=dict.fromkeys(names, "VARCHAR"))
    found = [table.find_column(name) for name in names]
    if not found[0] or not any(found[1:]):
        raise SqlsqError(f"{path} needs a header with the names column, and role or allowed.")
    cells = ", ".join(f"{identifier(each.name)}::VARCHAR" if each else "NULL" for each in found)
    rows = scratch.session.rows(
        f"SELECT {cells} FROM {table.sql} LIMIT {_MOST_LINES + 1}", f"read {path}"
    )

    if len(rows) > _MOST_LINES:
        raise SqlsqError(f"{path} describes more than {_MOST_LINES:,} columns.")
    seen = set()
    for name, *_ in rows:
        if name is None or name.lower() in seen:
            raise SqlsqError(
                f"{path} has {f'two lines for {name}' if name else 'a line without a column'}."
            )
        seen.add(name.lower())
    roles = {name: role for name, role, _ in rows if role}
    return roles, {name: values for name, _, values in rows if values}
