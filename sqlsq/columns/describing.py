"""Describes a table: what each column holds, and what a run would take it for."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from typing import Any

from sqlsq.columns.allowed import strangers
from sqlsq.columns.choosing import choose_columns
from sqlsq.columns.options import Roles
from sqlsq.columns.parts import free_texts, time_parts
from sqlsq.columns.screening import Useless, Variety, is_pandas_index, useless_columns
from sqlsq.columns.statistics import Extent, commonest_values, extents, known_rows
from sqlsq.core.presentation import plain_data
from sqlsq.db import trees
from sqlsq.db.catalog import Table
from sqlsq.db.trees import named, select
from sqlsq.engines.base import Engine
from sqlsq.model.attributes import (
    CALENDAR,
    TEXTS,
    Attribute,
    Columns,
    Value,
    attribute_of,
    family_of,
    work_name,
)
from sqlsq.model.conditions import Condition, Operator
from sqlsq.model.derivations import leaves
from sqlsq.model.derived import part_of
from sqlsq.model.text import name_text
from sqlsq.store.roles import Declaration, Role, declarations

MOST_VALUES = 30
_ROWS_TO_LOOK_AT = 1_000_000


@dataclass(frozen=True)
class ValueCount:
    value: Value
    rows: int


@dataclass(frozen=True)
class ColumnDescription:
    """`why` says where the role comes from, unless from the type. `values` are the commonest."""

    name: str
    type: str
    role: Role
    why: str | None
    missing: int
    distinct: int | None = None
    least: Value = None
    greatest: Value = None
    values: list[ValueCount] = field(default_factory=list)
    allowed: tuple[str, ...] | None = None
    outside: int = 0  # rows whose value is not allowed
    derived: list[str] = field(default_factory=list)  # by the modern learners


@dataclass(frozen=True)
class Description:
    table: Table = field(repr=False)
    rows: int
    target: str
    columns: list[ColumnDescription]
    classes: list[ValueCount]  # the commonest
    notes: list[str]

    def column(self, name: str) -> ColumnDescription:
        return self.columns[self.table.columns.index(self.table.column(name))]

    def to_dict(self) -> dict[str, Any]:
        parts = {f.name: getattr(self, f.name) for f in fields(self) if f.name != "table"}
        return {"source": self.table.name, **plain_data(parts)}


def describe(engine: Engine, table: Table) -> Description:
    chosen, _ = choose_columns(engine.session, table, Roles())
    target, declared = chosen.target, declarations(engine.session, table)
    testable = [attribute_of(table, column) for column in table.columns if family_of(column.type)]
    engine.session.events.progress(f"Reading {table.name}")
    rows, found = extents(engine, table, testable)
    known = known_rows(engine, table, [c.name for c in table.columns if c.name not in found])
    roles = _roles(engine, table, chosen, rows, found)

    texts, parts = _derived(engine, table, chosen)
    roles |= {name: ("text", roles[name][1] if name in chosen.texts else None) for name in texts}

    def is_listed(attribute: Attribute) -> bool:
        if roles[attribute.name][0] == "ignore":
            return not attribute.ordered and found[attribute.name].distinct <= MOST_VALUES
        return roles[attribute.name][0] not in ("numeric", "text")

    counted = commonest_values(engine, table, list(filter(is_listed, testable)), MOST_VALUES)
    values = {name: [ValueCount(*pair) for pair in pairs] for name, pairs in counted.items()}
    outside = strangers(engine, table, declared)
    columns = []
    for column in table.columns:
        name, extent = column.name, found.get(column.name)
        columns.append(
            ColumnDescription(
                name,
                column.type,
                *roles[name],
                rows - (extent.known if extent else known[name]),
                distinct=extent.distinct if extent else None,
                least=extent.least if extent else None,
                greatest=extent.greatest if extent else None,
                values=values.get(name, []),
                allowed=declared.get(name, Declaration()).allowed,
                outside=outside[name].rows if name in outside else 0,
                derived=parts[name],
            )
        )
    notes = [each.note(name) for name, each in outside.items()]
    return Description(table, rows, target.name, columns, values.get(target.name, []), notes)


def _derived(
    engine: Engine, table: Table, columns: Columns
) -> tuple[list[str], dict[str, list[str]]]:
    """The free texts, and what is derived from each column, as some of the rows show it."""
    own, parts = (
        [a for a in columns.candidates if a.family in CALENDAR | TEXTS],
        defaultdict[str, list[str]](list),
    )
    if not own:
        return [], parts
    cells = (named(engine.predicates.cell(each), work_name(each)) for each in own)
    query = engine.render(select(cells, trees.table(*table.path)).limit(_ROWS_TO_LOOK_AT))
    purpose = f"read some rows of {table.name}"
    rows = engine.scratch.create("rows", engine.local_query(query, purpose), purpose).name
    for part in time_parts(engine.session, rows, columns, engine.zone):
        parts[leaves([part])[-1].name].append(part.name)
    texts = free_texts(engine.session, rows, columns)
    for each in texts:
        parts[each.name] += [part_of("length", [each]).name, f"{name_text(each.name)} CONTAINS …"]
    return [each.name for each in texts], parts


def _roles(
    engine: Engine, table: Table, columns: Columns, rows: int, found: Mapping[str, Extent]
) -> dict[str, tuple[Role, str | None]]:
    session = engine.session
    set_by_user, said = (declarations(session, table, origin) for origin in ("user", None))
    useless = _useless(engine, table, columns, rows, found)
    used: dict[str, Role] = {a.name: "numeric" if a.ordered else "nominal" for a in columns.used}
    used[columns.target.name] = "target"
    roles: dict[str, tuple[Role, str | None]] = {}
    for name in (column.name for column in table.columns):
        role = used.get(name, "ignore")
        if name in useless:
            roles[name] = "ignore", useless[name].value
        elif role == set_by_user.get(name, Declaration()).role:
            roles[name] = role, "set"
        elif role == said.get(name, Declaration()).role:
            roles[name] = role, "file"
        elif is_pandas_index(name):
            roles[name] = role, Useless.IDENTIFIER.value
        else:
            roles[name] = role, {"target": "last column", "ignore": "type"}.get(role)
    return roles


def _useless(
    engine: Engine, table: Table, columns: Columns, rows: int, found: Mapping[str, Extent]
) -> dict[str, Useless]:
    """What a run screens out. It sees only the rows that have a class."""
    if columns.candidates and 0 < found[columns.target.name].known < rows:
        has_class = engine.predicates.condition(Condition(columns.target, Operator.KNOWN))
        rows, found = extents(engine, table, columns.candidates, has_class)
    names = [attribute.name for attribute in columns.candidates] if rows else []
    varieties = {name: Variety(found[name].distinct, found[name].known) for name in names}
    return useless_columns(table, rows, varieties, (), engine.translated)
