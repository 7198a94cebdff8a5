"""Applies a run's rules to new baskets."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from sqlsq.core.errors import SqlsqError, listing
from sqlsq.db.catalog import Table
from sqlsq.db.scratch import Scratch, Temporary
from sqlsq.db.statements import identifier, literal
from sqlsq.mining.baskets import batch_items
from sqlsq.mining.layouts import (
    LABEL_PATTERN,
    BasketLayout,
    LongLayout,
    RowLayout,
    is_list,
    known_cell,
    named_layout,
)
from sqlsq.mining.statements import sql, subquery

_PURPOSE = "recommend items"
# A basket's item brings in many rules, so batches are this much smaller than in mining.
_RULES_PER_ITEM = 40


def fitting_layout(
    table: Table, learned: BasketLayout, transaction: Sequence[str], item: Sequence[str]
) -> BasketLayout:
    """The run's layout, as far as the new table has its columns."""
    if isinstance(learned, LongLayout) and transaction:
        item = item or [learned.item]
    elif isinstance(learned, LongLayout) and len(item) == 1 and not is_list(table.column(item[0])):
        transaction = learned.transaction
    if named := named_layout(table, transaction, item):
        return named
    if isinstance(learned, LongLayout):
        if all(map(table.find_column, (*learned.transaction, learned.item))):
            return learned
        names = listing(learned.transaction)
        raise SqlsqError(
            f"{table.name} lacks the run's columns {names} and {learned.item}."
            " Name its own with --transaction and --item, or add --baskets for a basket file."
        )
    present = tuple(column for column in learned.columns if table.find_column(column.name))
    if not present:
        names = listing(column.name for column in learned.columns)
        raise SqlsqError(f"{table.name} has none of the run's columns: {names}.")
    key = learned.key if learned.key and table.find_column(learned.key) else None
    return replace(learned, columns=present, key=key)


@dataclass
class Recommender:
    work: Scratch
    run: str
    uses_rules: bool = True
    has_values: bool = False  # so a row wants values for its empty columns, and no bestsellers

    def offers(self, pairs: str, top: int) -> Temporary:
        """For baskets as (basket, item) rows."""
        work, run = self.work, {"run": self.run}
        held, stock = self._held(pairs), work.create("stock", sql("stock"), _PURPOSE, run)
        order = "confidence DESC, lift DESC, count DESC, len(antecedent), antecedent, place"
        select = (
            f"SELECT *, row_number() OVER (ORDER BY {order}) AS rule"
            f" FROM {subquery('evidence', stock=stock)} WHERE {self.uses_rules}"
        )
        rules = work.create("rules", select, _PURPOSE, run)
        offers = work.create("offers", sql("offers", rules=rules, held=held), _PURPOSE)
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
                rules=rules,
                offers=offers,
                stock=stock,
                fills=not self.has_values,
                open=_column_is_open() if self.has_values else "true",
                top=top,
            )
            found = work.append(found, "recommended", select, _PURPOSE)
        assert found
        return found

    def offers_for(self, table: Table, layout: BasketLayout, top: int) -> Temporary:
        if isinstance(layout, RowLayout):
            return self.offers(_row_pairs(self.work, table, layout), top)
        lines = _lines(self.work, table, layout)
        found = self.offers(f"(SELECT basket, item FROM {lines})", top)
        if not layout.key_outputs:
            return found
        keys = f"(SELECT DISTINCT * EXCLUDE (item) FROM {lines})"
        return self.work.create("recommended", f"FROM {found} JOIN {keys} USING (basket)", _PURPOSE)

    def _held(self, pairs: str) -> Temporary:
        """With the items' ancestors."""
        held = self.work.create("held", f"FROM {pairs}", _PURPOSE)
        ancestors = (
            f"(SELECT item, ancestor FROM sq.stored_ancestors WHERE run = {literal(self.run)})"
        )
        if self.work.session.value(f"SELECT count(*) FROM {ancestors}", _PURPOSE):
            select = sql("with_ancestors", pairs=held, ancestors=ancestors)
            return self.work.create("held", select, _PURPOSE)
        return held


def _row_pairs(work: Scratch, table: Table, layout: RowLayout) -> str:
    """The table as (basket, item) rows. A row with no item is a basket still, of a NULL."""
    items = f"list_append(list_distinct({layout.items(table)}), NULL)"
    numbered = f"SELECT {_row_key(work, table, layout)} AS basket, {items} AS items"
    return f"(SELECT basket, unnest(items) AS item FROM ({numbered} FROM {table.sql}))"


def _lines(work: Scratch, table: Table, layout: LongLayout) -> str:
    """The table as basket, item and the layout's `key_outputs`."""
    names = [*map(identifier, layout.key_outputs or ["basket"])]
    key = (f"{known_cell(c)} AS {name}" for c, name in zip(layout.key(table), names, strict=True))
    lines = f"(SELECT {', '.join(key)}, {layout.item_of(table)} AS item FROM {table.sql})"
    is_known = " AND ".join(f"{name} IS NOT NULL" for name in (*names, "item"))
    select = f"SELECT count(*) FROM {lines} WHERE NOT ({is_known})"
    if left_out := work.session.value(select, _PURPOSE):
        work.events.note(layout.left_out_note(left_out))
    if not layout.key_outputs:
        return f"(FROM {lines} WHERE {is_known})"
    number = f"dense_rank() OVER (ORDER BY {', '.join(names)})"
    select = f"SELECT {number} AS basket, * FROM {lines} WHERE {is_known}"
    return work.create("lines", select, _PURPOSE).name


def _row_key(work: Scratch, table: Table, layout: RowLayout) -> str:
    """The run's identifier if it tells these rows apart too, else the row's number."""
    if layout.key:
        key = identifier(table.column(layout.key).name)
        select = f"SELECT count(DISTINCT {key}) = count(*) FROM {table.sql}"
        if work.session.value(select, _PURPOSE):
            return key
        work.events.note(f"{layout.key} does not tell these rows apart, so they are numbered.")
    return "row_number() OVER ()"


def _column_is_open() -> str:
    """A row with colour=red has no use for colour=blue."""
    label = f"nullif(regexp_extract({{}}, {literal(LABEL_PATTERN)}, 1), '')"
    filled = f"list_transform(items, lambda held: {label.format('held')})"
    return f"list_contains({filled}, {label.format('item')}) IS NOT TRUE"
