"""Counts nearly all triples of a few items, with a column of bits for each item.

A pair's bits then meet every third item's without a join, several times as fast as bitmaps do.
"""

from collections.abc import Iterator

from sqlsq.db.scratch import Temporary
from sqlsq.db.statements import listed
from sqlsq.mining.baskets import Baskets
from sqlsq.mining.bitmaps import Bitmaps, block_bits
from sqlsq.mining.statements import sql

# With fewer baskets, a column of 128-bit words is too short to pay for its operations.
FEWEST_BASKETS = 50_000
_MOST_ITEMS = 300
_MOST_BYTES = 250_000_000
_MOST_COUNTS_A_CANDIDATE = 2
# Pairs are counted with all items after the earliest second item of their pass.
_SECOND_ITEMS_A_PASS = 6
_MOST_PARTS = 8  # of a pass, each for a thread
_PURPOSE = "count the itemsets of level 3"


def suits_columns(baskets: Baskets, items: Bitmaps, candidates: Temporary) -> bool:
    triples = items.number * (items.number - 1) * (items.number - 2) // 6
    return (
        baskets.table.rows >= FEWEST_BASKETS
        and items.number <= _MOST_ITEMS
        and items.number * items.bytes_each <= _MOST_BYTES
        and 0 < triples <= _MOST_COUNTS_A_CANDIDATE * candidates.rows
    )


def passes_over(items: Bitmaps) -> range:
    """The place of each pass's earliest second item."""
    return range(2, items.number, _SECOND_ITEMS_A_PASS)


def counted_triples(
    baskets: Baskets, items: Bitmaps, singles: Temporary, pairs: Temporary, candidates: Temporary
) -> Iterator[str]:
    """For each pass, a query for the parent, partner, item and count of some candidates."""
    work, every = baskets.work, range(1, items.number + 1)
    having_bits = f"{singles} SEMI JOIN {items.table} USING (id)"
    select = f"SELECT id, item, row_number() OVER (ORDER BY item) AS place FROM {having_bits}"
    placed = work.create("placed", select, _PURPOSE)
    select = sql(
        "word_rows",
        bitmaps=items.table,
        bytes=block_bits(baskets.table.rows) // 8,
        placed=placed,
        columns=", ".join(f"words[{place}] AS word_{place}" for place in every),
    )
    words = work.create("words", select, _PURPOSE)
    select = sql("placed_pairs", pairs=pairs, placed=placed, candidates=candidates)
    parents = work.create("parents", select, _PURPOSE)
    parts = min(work.session.threads(), _MOST_PARTS)
    for earliest in passes_over(items):
        thirds = every[earliest:]
        of_pass = f"second BETWEEN {earliest} AND {earliest + _SECOND_ITEMS_A_PASS - 1}"
        counted = " UNION ALL ".join(
            sql(
                "count_triples",
                words=words,
                pairs=f"(FROM {parents} WHERE {of_pass} AND parent % {parts} = {part})",
                places=listed(thirds),
                counts=", ".join(f"sum(bit_count(shared & word_{at}))::BIGINT" for at in thirds),
            )
            for part in range(parts)
        )
        yield (
            f"SELECT parent, partner, item, count FROM ({counted})"
            f" JOIN {placed} USING (place) JOIN {candidates} USING (parent, item)"
        )
    work.drop(placed, words, parents)
