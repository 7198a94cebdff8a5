"""Where a search is refused rather than left to fill memory or disk."""

from sqlsq.core.errors import SqlsqError

ITEMSETS = 10_000_000
RULES = 10_000_000
CANDIDATES = 50_000_000  # of one level, after pruning
COMPARISONS = 5_000_000_000  # rows that one join may look at
PAIRS = 50_000_000_000  # pairs of items in all baskets; they stream, and are never held
BITMAP_BYTES = 16_000_000_000  # of one level
INTERSECTED_BYTES = 1_000_000_000_000
ANCESTORS = 20_000_000

FEWER_ITEMSETS = (
    "Raise --min-support or --min-count, set --max-length or --consequent,"
    " or ask for --itemsets closed with --itemsets-only."
)
FEWER_RULES = (
    "Raise --min-confidence or --min-support, set --max-length or --consequent,"
    " or ask for --itemsets-only."
)


class TooLarge(SqlsqError):
    """A search that would explode. No statement has failed, so the transaction can go on."""


def check(size: int, limit: int, what: str, remedy: str = FEWER_ITEMSETS) -> None:
    if size > limit:
        raise TooLarge(f"The search would explode: it needs more than {limit:,} {what}. {remedy}")
