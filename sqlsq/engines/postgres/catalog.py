"""PostgreSQL's tables by name, and its types as DuckDB spells them."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from sqlsq.db.catalog import name_parts
from sqlsq.db.statements import identifier, literal

_TYPES = {
    "smallint": "SMALLINT",
    "integer": "INTEGER",
    "bigint": "BIGINT",
    "real": "FLOAT",
    "double precision": "DOUBLE",
    "numeric": "DOUBLE",
    "boolean": "BOOLEAN",
    "date": "DATE",
    "timestamp without time zone": "TIMESTAMP",
    "timestamp with time zone": "TIMESTAMP WITH TIME ZONE",
    "time without time zone": "TIME",
    "uuid": "UUID",
    "integer[]": "INTEGER[]",
} | dict.fromkeys(("text", "character varying", "character", "bpchar", "name", "citext"), "VARCHAR")


def duckdb_type(name: str, labels: Sequence[str] | None) -> str:
    """A numeric that no DECIMAL can hold is a DOUBLE. A type that DuckDB lacks keeps its name."""
    if labels:
        return f"ENUM({', '.join(map(literal, labels))})"
    decimal = re.fullmatch(r"numeric\((\d+),(\d+)\)", name)
    if decimal and int(decimal[2]) <= int(decimal[1]) <= 38:
        return f"DECIMAL({decimal[1]},{decimal[2]})"
    # An extension's type has its schema before it, if that is not on the search path.
    return _TYPES.get(re.sub(r"\(.*?\)|^.*\.(?=citext$)", "", name), name)


class Relation(NamedTuple):
    oid: int
    schema: str
    name: str
    kind: str
    is_visible: bool
    inherits: bool

    @property
    def title(self) -> str:
        return self.name if self.is_visible else f"{self.schema}.{self.name}"

    @property
    def sql(self) -> str:
        return identifier(self.schema, self.name)


def find_relation(relations: Sequence[Relation], name: str, any_case: bool) -> Relation | None:
    """A part in quotes is exact. Another is tried as written, then as PostgreSQL would fold it."""
    parts = name_parts(name)
    folded = [part if identifier(part) in name else part.lower() for part in parts]

    def tail(relation: Relation) -> list[str]:
        is_bare = len(parts) == 1 and relation.is_visible
        return [relation.name] if is_bare else [relation.schema, relation.name]

    found = [r for wanted in (list(parts), folded) for r in relations if tail(r) == wanted]
    if any_case and not found:
        found = [
            r
            for r in relations
            if len(tail(r)) == len(parts)
            and all(
                own == part or (identifier(part) not in name and own.lower() == part.lower())
                for own, part in zip(tail(r), parts, strict=True)
            )
        ]
    return next(iter(found), None)
