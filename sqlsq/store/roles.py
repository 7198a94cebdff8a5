"""Column roles and allowed values, as a file declared them or a user set them."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from sqlsq.db.catalog import Table
from sqlsq.db.session import Session
from sqlsq.db.statements import statement

Role = Literal["nominal", "numeric", "text", "target", "ignore"]
Origin = Literal["file", "user"]


@dataclass(frozen=True)
class Declaration:
    role: Role | None = None
    allowed: tuple[str, ...] | None = None


def declarations(
    session: Session, table: Table, origin: Origin | None = None
) -> dict[str, Declaration]:
    """What holds for each declared column that the table still has; the user's word wins."""
    if not session.has_store:
        return {}
    merged: dict[str, Declaration] = {}
    parameters = {"source": table.name, "origin": origin}
    for name, role, allowed in session.rows(statement("store/roles"), "read roles", parameters):
        column = table.find_column(name)
        if column is None:
            continue
        if role == "target":
            merged = {
                other: Declaration(None, known.allowed) if known.role == "target" else known
                for other, known in merged.items()
            }
        earlier = merged.get(column.name, Declaration())
        values = earlier.allowed if allowed is None else tuple(allowed)
        merged[column.name] = Declaration(role or earlier.role, values)
    return merged


def declare(
    session: Session, table: Table, origin: Origin, columns: Mapping[str, Declaration]
) -> None:
    """Replaces all that `origin` has said about the table."""
    purpose = "store roles"
    key = {"source": table.name, "origin": origin}
    session.execute(
        "DELETE FROM sq.column_roles WHERE lower(source) = lower($source) AND origin = $origin",
        purpose,
        key,
    )
    records = [
        key | {"attribute": name, "role": said.role, "allowed": said.allowed}
        for name, said in columns.items()
    ]
    session.insert("sq.column_roles", records, purpose)
