"""Applies a run's rules to new baskets."""

from dataclasses import replace

from sqlsq.core.errors import SqlsqError, listing, plural
from sqlsq.db.catalog import Table
from sqlsq.db.scratch import Scratch, Temporary
from sqlsq.db.statements import identifier, literal
from sqlsq.mining.baskets import batch_items
from sqlsq.mining.layouts import LABEL_PATTERN, BasketLayout, LongLayout, RowLayout, long_layout
from sqlsq.mining.statements import sql, subquery

_PURPOSE = "recommend items"
# A basket's item brings in many rules, so batches are this much smaller than in mining.
_RULES_PER_ITEM = 10


def fitting_layout(
    table: Table, learned: BasketLayout, transaction: str | None, item: str | None
) -> BasketLayout:
    """The run's layout, as far as the new table has its columns."""
    if isinstance(learned, LongLayout) and (transaction is None) != (item is None):
        transaction, item = transaction or learned.transaction, item or learned.item
    if named := long_layout(table, transaction, item):
        return named
    if isinstance(learned, LongLayout):
        if table.find_column(learned.transaction) and table.find_column(learned.item):
            return learned
        raise SqlsqError(
            f"{table.name} lacks the run's columns {learned.transaction} and {learned.item}."
            " Name its own with --transaction and --item, or add --baskets for a basket file."
        )
    present = tuple(column for column in learned.columns if table.find_column(column.name))
    if not present:
        names = listing(column.name for column in learned.columns)
        raise SqlsqError(f"{table.name} has none of the run's columns: {names}.")
    key = learned.key if learned.key and table.find_column(learned.key) else None
    return replace(learned, columns=present, key=key)


def recommendations(
    work: Scratch, run: str, table: Table, layout: BasketLayout, top: int
) -> Temporary:
    held = _held(work, run, table, layout)
    offers = work.create("offers", sql("offers", held=held), _PURPOSE, {"run": run})
    parts = held.rows * _RULES_PER_ITEM // batch_items(work) + 1
    if parts > 1:
        # Sorted, so that each batch reads only its own rows.
        select = f"SELECT *, hash(basket) % {parts} AS part FROM {held} ORDER BY part"
        held = work.create("held", select, _PURPOSE)
    found = None
    for part in range(parts):
        work.events.progress("Recommending", part / parts)
        select = sql(
            "recommend",
            held=held,
            part=f"part = {part}" if parts > 1 else "true",
            offers=offers,
            open=_column_is_open() if isinstance(layout, RowLayout) else "true",
            top=top,
        )
        found = work.append(found, "recommended", select, _PURPOSE)
    assert found
    return found


def _held(work: Scratch, run: str, table: Table, layout: BasketLayout) -> Temporary:
    """The baskets as (basket, item) rows, with the items' ancestors."""
    if isinstance(layout, LongLayout):
        pairs = layout.pairs(table, table.sql, native_key=True)
        select = f"SELECT count(*) FROM {pairs} WHERE basket IS NULL OR item IS NULL"
        if left_out := work.session.value(select, _PURPOSE):
            lacking = f"{layout.transaction} or {layout.item}"
            work.events.note(f"Left out {plural(left_out, 'row')} with no {lacking}.")
    else:
        numbered = (
            f"SELECT {_row_key(work, table, layout)} AS basket, {layout.items(table)} AS items"
        )
        pairs = f"(SELECT basket, unnest(items) AS item FROM ({numbered} FROM {table.sql}))"
    select = f"FROM {pairs} WHERE basket IS NOT NULL AND item IS NOT NULL"
    held = work.create("held", select, _PURPOSE)
    ancestors = f"(SELECT item, ancestor FROM sq.stored_ancestors WHERE run = {literal(run)})"
    if work.session.value(f"SELECT count(*) FROM {ancestors}", _PURPOSE):
        select = f"FROM {subquery('with_ancestors', pairs=held, ancestors=ancestors)}"
        return work.create("held", select, _PURPOSE)
    return held


def _row_key(work: Scratch, table: Table, layout: RowLayout) -> str:
    """The run's identifier if it tells these rows apart too, else the row's number."""
    if layout.key:
        key = identifier(table.column(layout.key).name)
        select = f"SELECT count(DISTINCT {key}) = count(*) FROM {table.sql}"
        if work.session.value(select, _PURPOSE):
            return key
    return "row_number() OVER ()"


def _column_is_open() -> str:
    """A row with colour=red has no use for colour=blue."""
    label = f"nullif(regexp_extract({{}}, {literal(LABEL_PATTERN)}, 1), '')"
    filled = f"list_transform(items, lambda held: {label.format('held')})"
    return f"list_contains({filled}, {label.format('item')}) IS NOT TRUE"
