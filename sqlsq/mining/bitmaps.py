"""Which baskets hold an itemset, as blocks of bits. A count is the size of an intersection."""

from dataclasses import dataclass

from sqlsq.db.scratch import Temporary
from sqlsq.db.spreading import in_parts
from sqlsq.mining import limits
from sqlsq.mining.baskets import Baskets
from sqlsq.mining.statements import sql, subquery

_LARGEST_BLOCK = 8192
# So many bytes of bitmap count as one item of a batch.
_BYTES_PER_ITEM = 16
_BYTES_A_PASS = 500_000_000
_COMPARISONS_A_READING = 5
_PURPOSE = "make bitmaps of the baskets"


@dataclass(frozen=True)
class Bitmaps:
    table: Temporary  # id, block, bits
    number: int
    bytes_each: int


def block_bits(baskets: int) -> int:
    """The size of equal blocks, of whole words, that hold so many baskets."""
    blocks = baskets // _LARGEST_BLOCK + 1
    return min(_LARGEST_BLOCK, (baskets // blocks // 64 + 1) * 64)


def kept_items(baskets: Baskets, wanted: object, within: str = "true", parts: int = 1) -> str:
    """`within` is a condition on baskets.rowid."""
    rows = f"FROM (SELECT rowid AS basket, items FROM {baskets.table} AS baskets WHERE {within})"
    spread = in_parts(rows, "basket", parts)
    return subquery("kept_items", baskets=spread, wanted=wanted, items=baskets.items.rows)


def item_bitmaps(baskets: Baskets, wanted: Temporary) -> Bitmaps:
    """One bit for every basket. `wanted` has the columns id and item."""
    bits = block_bits(baskets.table.rows)
    size = min(wanted.rows * baskets.table.rows, baskets.occurrences * bits) // 8
    _check_size(size)
    table = None
    for within in baskets.batches(size // _BYTES_PER_ITEM, multiple=bits):
        select = sql(
            "item_bitmaps",
            baskets=baskets.table,
            range=within,
            first=baskets.first_row,
            wanted=wanted,
            bits=bits,
        )
        table = baskets.work.append(table, "bitmaps", select, _PURPOSE)
    assert table
    return Bitmaps(table, wanted.rows, table.rows * bits // 8 // max(wanted.rows, 1))


def pair_bitmaps(baskets: Baskets, wanted: Temporary) -> Bitmaps:
    """One bit for each basket of the pair's first item."""
    work = baskets.work
    firsts = f"{wanted} JOIN {baskets.items} AS items ON items.id = first"
    [all_bits] = work.row(f"SELECT sum(count) FROM {firsts}", _PURPOSE)
    _check_size(all_bits // 8)
    batches = list(baskets.batches(max(baskets.occurrences, all_bits // 8 // _BYTES_PER_ITEM)))
    bits = block_bits(all_bits // wanted.rows // len(batches))
    items = f"(SELECT unnest([first, second]) AS item FROM {wanted})"
    blocks_per_batch = baskets.table.rows // max(len(batches) - 1, 1) // bits + 1
    table = None
    for done, within in enumerate(batches):
        work.events.progress("Level 3: making bitmaps", done / len(batches))
        select = sql(
            "pair_bitmaps",
            kept=kept_items(baskets, items, within),
            wanted=wanted,
            bits=bits,
            first_block=done * blocks_per_batch,
        )
        table = work.append(table, "bitmaps", select, _PURPOSE)
    assert table
    return Bitmaps(table, wanted.rows, table.rows * bits // 8 // wanted.rows)


def child_bitmaps(baskets: Baskets, wanted: object, rows: int, parents: Bitmaps) -> Bitmaps:
    _check_size(rows * parents.bytes_each)
    select = sql("child_bitmaps", wanted=wanted, bitmaps=parents.table)
    return Bitmaps(baskets.work.create("bitmaps", select, _PURPOSE), rows, parents.bytes_each)


def count_itemsets(baskets: Baskets, itemsets: Temporary, remedy: str) -> Temporary:
    """Adds a count to any itemsets (key, items), frequent or not."""
    work, purpose = baskets.work, "count itemsets"
    select = f"SELECT DISTINCT unnest(items) AS item FROM {itemsets}"
    bitmaps = item_bitmaps(
        baskets, work.create("wanted", f"SELECT item AS id, item FROM ({select})", purpose)
    )
    select = f"SELECT len(items), count(*) FROM {itemsets} GROUP BY ALL"
    lengths = work.session.rows(select, purpose)
    check_intersections(sum(length * sets for length, sets in lengths), bitmaps, remedy)
    counts = work.create("counts", "SELECT 0::UHUGEINT AS key, 0::BIGINT AS count LIMIT 0", purpose)
    for length, _ in lengths:
        joins = (
            f"JOIN {bitmaps.table} AS b{i} ON b{i}.id = items[{i}] AND b{i}.block = b1.block"
            for i in range(2, length + 1)
        )
        select = sql(
            "count_itemsets",
            itemsets=itemsets,
            length=length,
            bitmaps=bitmaps.table,
            joins="\n".join(joins),
            bits=" & ".join(f"b{i}.bits" for i in range(1, length + 1)),
        )
        counts = work.append(counts, "counts", select, purpose)
    work.drop(bitmaps.table)
    columns = "key, items, coalesce(count, 0) AS count"
    select = f"SELECT {columns} FROM {itemsets} LEFT JOIN {counts} USING (key)"
    return work.create("counted", select, purpose)


def intersection_passes(number: int, bitmaps: Bitmaps) -> int:
    """Short enough to show progress, and long enough to pay for reading the bitmaps again."""
    check_intersections(number, bitmaps)
    a_pass = max(_BYTES_A_PASS, _COMPARISONS_A_READING * bitmaps.number * bitmaps.bytes_each)
    return number * bitmaps.bytes_each // a_pass + 1


def check_intersections(number: int, bitmaps: Bitmaps, remedy: str = limits.FEWER_ITEMSETS) -> None:
    size = number * bitmaps.bytes_each
    limits.check(size, limits.INTERSECTED_BYTES, "bytes of bitmaps compared", remedy)


def _check_size(size: int) -> None:
    limits.check(size, limits.BITMAP_BYTES, "bytes of bitmaps")
