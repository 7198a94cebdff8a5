"""A hierarchy of items, read from child and parent columns."""

from dataclasses import dataclass

from sqlsq.core.errors import SqlsqError
from sqlsq.db.catalog import Table
from sqlsq.db.scratch import Scratch, Temporary
from sqlsq.mining import limits
from sqlsq.mining.layouts import scalar_column, text_cell
from sqlsq.mining.statements import sql


@dataclass(frozen=True)
class Taxonomy:
    edges: Temporary  # child, parent
    ancestors: Temporary  # item, ancestor
    checksum: int


def read_taxonomy(work: Scratch, table: Table) -> Taxonomy:
    purpose = "read the taxonomy"
    child, parent = (
        text_cell(scalar_column(table, name, "The taxonomy's")) for name in _columns(table)
    )
    select = sql("taxonomy_edges", table=table.sql, child=child, parent=parent)
    edges = work.create("edges", select, purpose)
    select = sql("ancestors", edges=edges, limit=limits.ANCESTORS + 1)
    ancestors = work.create("ancestors", select, purpose)
    [looping] = work.row(f"SELECT min(item) FROM {ancestors} WHERE item = ancestor", purpose)
    if looping is not None:
        raise SqlsqError(f"The taxonomy {table.name} has a cycle: '{looping}' is its own ancestor.")
    what = "pairs of an item and an ancestor"
    limits.check(ancestors.rows, limits.ANCESTORS, what, "Use a shallower taxonomy.")
    _, checksum = work.row(sql("checksum", rows=table.sql, cells=f"{child}, {parent}"), purpose)
    return Taxonomy(edges, ancestors, checksum)


def _columns(table: Table) -> tuple[str, str]:
    child, parent = table.find_column("child"), table.find_column("parent")
    if child and parent:
        return child.name, parent.name
    if len(table.columns) != 2:
        raise SqlsqError(
            f"The taxonomy {table.name} needs the columns child and parent, or only two columns."
        )
    first, second = table.columns
    if first == parent or second == child:
        return second.name, first.name
    return first.name, second.name
