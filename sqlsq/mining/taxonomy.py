"""A hierarchy of items, read from child and parent columns or from a column for each level."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from sqlsq.core.errors import SqlsqError
from sqlsq.db.catalog import Column, Table
from sqlsq.db.scratch import Scratch, Temporary
from sqlsq.mining import limits
from sqlsq.mining.layouts import scalar_column, text_cell
from sqlsq.mining.statements import count_and_checksum, sql
from sqlsq.model.attributes import TEXTS, family_of


@dataclass(frozen=True)
class Taxonomy:
    edges: Temporary  # child, parent
    ancestors: Temporary  # item, ancestor
    checksum: int


def read_taxonomy(work: Scratch, table: Table, notes: list[str]) -> Taxonomy:
    purpose = "read the taxonomy"
    names = _child_and_parent(table) or _levels(work, table, notes)
    cells = [text_cell(scalar_column(table, name, "The taxonomy's")) for name in names]
    if len(cells) == 2:
        links = f"SELECT {cells[0]} AS child, {cells[1]} AS parent FROM {table.sql}"
        select = f"SELECT DISTINCT * FROM ({links}) WHERE child IS NOT NULL AND parent IS NOT NULL"
    else:
        select = sql("taxonomy_levels", table=table.sql, cells=f"[{', '.join(cells)}]")
    edges = work.create("edges", select, purpose)
    select = sql("ancestors", edges=edges, limit=limits.ANCESTORS + 1)
    ancestors = work.create("ancestors", select, purpose)
    [looping] = work.row(f"SELECT min(item) FROM {ancestors} WHERE item = ancestor", purpose)
    if looping is not None:
        raise SqlsqError(f"The taxonomy {table.name} has a cycle: '{looping}' is its own ancestor.")
    what = "pairs of an item and an ancestor"
    limits.check(ancestors.rows, limits.ANCESTORS, what, "Use a shallower taxonomy.")
    _, checksum = count_and_checksum(work, table.sql, ", ".join(cells))
    return Taxonomy(edges, ancestors, checksum)


def _child_and_parent(table: Table) -> Sequence[str]:
    child, parent = table.find_column("child"), table.find_column("parent")
    if child and parent:
        return child.name, parent.name
    if len(table.columns) != 2:
        return ()
    first, second = table.columns
    if first == parent or second == child:
        return second.name, first.name
    return first.name, second.name


def _levels(work: Scratch, table: Table, notes: list[str]) -> Sequence[str]:
    """Columns such as product, category and department, from the finest to the coarsest."""
    purpose = "read the taxonomy"

    def values(*columns: Column) -> int:
        cells = ", ".join(map(text_cell, columns))
        select = f"SELECT count(*) FROM (SELECT DISTINCT {cells} FROM {table.sql})"
        return int(work.row(select, purpose)[0])

    # Past the first column, a number is a price or a size sooner than a category.
    first, *others = table.columns
    named = [first, *(column for column in others if family_of(column.type) in TEXTS)]
    levels = sorted(named, key=values, reverse=True)
    if len(levels) < 2 or any(values(a, b) > 1.5 * values(a) for a, b in pairwise(levels)):
        raise SqlsqError(
            f"The taxonomy {table.name} needs the columns child and parent, or columns such as"
            " product, category and department, each of which groups the one before."
        )
    notes.append(f"Took the taxonomy as {' < '.join(column.name for column in levels)}.")
    return [column.name for column in levels]
