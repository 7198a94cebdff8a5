"""Turns a source into numbered items and one list of item numbers for each transaction."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from sqlsq.core.errors import SqlsqError
from sqlsq.db.catalog import Table
from sqlsq.db.scratch import Scratch, Temporary
from sqlsq.mining.layouts import BasketLayout, LongLayout, RowLayout
from sqlsq.mining.named import NamedItems, item_lookup, numbered_items
from sqlsq.mining.options import Thresholds
from sqlsq.mining.statements import count_and_checksum, sql, subquery
from sqlsq.mining.taxonomy import Taxonomy

# Lists and bitmaps cannot spill while they are built, so they are built this many items at a time.
BATCH_ITEMS = 4_000_000
_BYTES_PER_BATCH_ITEM = 200
_SAMPLED_ROWS_PER_BATCH = 2_000


@dataclass(frozen=True)
class Baskets:
    work: Scratch
    table: Temporary  # items: a list of ids
    items: Temporary  # id, item, count, key
    transactions: int
    occurrences: int  # items in all baskets
    first_row: int
    named: NamedItems
    related: Temporary | None  # low, high: an item and an ancestor
    fingerprint: str
    for_sale: str  # a condition on an item's id, which a taxonomy's categories fail

    @property
    def consequents(self) -> int:
        return self.named.consequents

    @property
    def leading(self) -> int:
        """The last item that a wanted itemset may start with."""
        return self.consequents or self.items.rows

    @cached_property
    def lookup(self) -> Temporary:
        return item_lookup(self.work, self.items)

    def batches(self, cost: int, multiple: int = 1) -> Iterator[str]:
        """Conditions on baskets.rowid that split work on `cost` items into batches."""
        size = self.table.rows * batch_items(self.work) // max(cost, 1)
        size = (size // multiple + 1) * multiple
        if size >= self.table.rows:
            yield "true"
            return
        for start in range(self.first_row, self.first_row + self.table.rows, size):
            yield f"baskets.rowid BETWEEN {start} AND {start + size - 1}"


def batch_items(work: Scratch) -> int:
    query = "SELECT try(parse_formatted_bytes(current_setting('memory_limit')))"
    [limit] = work.row(query, "read the memory limit")
    return min(BATCH_ITEMS, int(limit) // _BYTES_PER_BATCH_ITEM) if limit else BATCH_ITEMS


def basket_totals(work: Scratch, baskets: Temporary) -> tuple[int, int]:
    """Their first rowid, and their items in all."""
    select = f"SELECT coalesce(min(rowid), 0), coalesce(sum(len(items)), 0) FROM {baskets}"
    return work.row(select, "count the items")


def fingerprint(*checksums: object) -> str:
    return hashlib.sha256(repr(checksums).encode()).hexdigest()[:32]


@dataclass
class Encoder:
    work: Scratch
    table: Table
    rows: str
    notes: list[str]
    options: Thresholds
    taxonomy: Taxonomy | None = None

    def encode(self, layout: BasketLayout) -> Baskets:
        work, purpose = self.work, "count the items"
        work.events.progress("Counting items")
        transactions, checksum = self._row_totals(layout)
        pairs = bought = self._pairs(layout)
        if self.taxonomy:
            pairs = subquery("with_ancestors", pairs=bought, ancestors=self.taxonomy.ancestors)
        if pairs:
            census = work.create("census", sql("census_of_pairs", pairs=pairs), purpose)
        else:
            assert isinstance(layout, RowLayout)
            select = sql("census_of_rows", rows=self.rows, items=layout.items(self.table))
            census = work.create("census", select, purpose)
        counted, left_out, pair_checksum = work.row(sql("census_totals", census=census), purpose)
        if isinstance(layout, LongLayout):
            checksum = pair_checksum
            if left_out:
                self.notes.append(layout.left_out_note(left_out))
        if not counted:
            raise SqlsqError(f"{self.table.name} has no rows with an item to mine.")

        # Rarest first keeps the search small. A trace follows the textbook's order instead.
        order = "item" if work.events.tracing else "count, item"
        by_column = isinstance(layout, RowLayout)
        items, named = numbered_items(work, census, order, self.options, by_column)
        if pairs:
            baskets = self._grouped(pairs, items, counted)
        else:
            assert isinstance(layout, RowLayout)
            baskets = coded_rows(work, self.rows, layout.items(self.table), items)
        first_row, occurrences = basket_totals(work, baskets)
        if occurrences != counted:
            select = sql("recount_items", items=items, baskets=baskets)
            items = work.create("items", select, purpose)
        for_sale = "true"
        if self.taxonomy:
            select = f"SELECT id FROM {items} SEMI JOIN {bought} USING (item)"
            for_sale = f"id IN (FROM {work.create('bought', select, purpose)})"
        return Baskets(
            work,
            baskets,
            items,
            transactions or baskets.rows,
            occurrences,
            first_row,
            named,
            self._related(items),
            fingerprint(checksum, self.taxonomy and self.taxonomy.checksum),
            for_sale,
        )

    def _row_totals(self, layout: BasketLayout) -> tuple[Any, ...]:
        if isinstance(layout, LongLayout):
            return None, None
        return count_and_checksum(self.work, self.rows, layout.cells(self.table))

    def _pairs(self, layout: BasketLayout) -> str | None:
        """The source as (basket, item) rows, unless its rows can be coded as they stand."""
        if isinstance(layout, LongLayout):
            return layout.pairs(self.table, self.rows)
        if not self.taxonomy:
            return None
        numbered = f"SELECT row_number() OVER () AS basket, {layout.items(self.table)} AS items"
        select = f"SELECT basket, unnest(items) AS item FROM ({numbered} FROM {self.rows})"
        return self.work.create("pairs", select, "list the items").name

    def _grouped(self, pairs: str, items: Temporary, rows: int) -> Temporary:
        """By ranges of the key, which a table in the order of its baskets reads only once."""
        work, purpose = self.work, "gather the baskets"
        batch = batch_items(work)
        bounds = []
        if batches := (rows - 1) // batch:
            one_in = max(1, batch // _SAMPLED_ROWS_PER_BATCH // 10)
            shares = {"shares": [(step + 1) / (batches + 1) for step in range(batches)]}
            select = sql("basket_ranges", pairs=pairs, one_in=one_in)
            bounds = [bound for (bound,) in work.session.rows(select, purpose, shares)]
        baskets = None
        for done, (low, high) in enumerate(zip([None, *bounds], [*bounds, None], strict=True)):
            work.events.progress("Gathering baskets", done / (len(bounds) + 1))
            ends = {name: end for name, end in (("low", low), ("high", high)) if end is not None}
            tests = [{"low": "basket > $low", "high": "basket <= $high"}[name] for name in ends]
            within = " AND ".join(tests) or "true"
            select = sql("baskets_of_pairs", pairs=pairs, items=items, range=within)
            baskets = work.append(baskets, "baskets", select, purpose, ends)
        assert baskets
        return baskets

    def _related(self, items: Temporary) -> Temporary | None:
        if self.taxonomy is None:
            return None
        select = sql("related_items", ancestors=self.taxonomy.ancestors, items=items)
        related = self.work.create("related", select, "read the taxonomy")
        if not related.rows:
            raise SqlsqError(
                f"No item of {self.table.name} is a child in the taxonomy. Its first column"
                " must hold items as they are printed, and its second their parents."
            )
        return related


def coded_rows(
    work: Scratch, rows: str, row_items: str, items: Temporary, more: str = ""
) -> Temporary:
    """Each row's item ids. An ENUM looks them up as the rows stream by."""
    purpose = "code the rows"
    names = work.enum(f"SELECT item FROM {items} ORDER BY id", purpose)
    select = sql("baskets_of_rows", rows=rows, items=row_items, names=names, more=more)
    return work.create("baskets", select, purpose)
