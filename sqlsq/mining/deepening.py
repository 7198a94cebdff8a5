"""The search when no support is given: a low one, and itemsets as long as can be afforded."""

from sqlsq.mining.apriori import Apriori
from sqlsq.mining.baskets import Baskets
from sqlsq.mining.limits import TooLarge

MOST_ITEMSETS = 150_000
_MOST_JOINS = 5_000_000
_MOST_BYTES_COMPARED = 10**10
_LONGEST = 4


def affordable_search(baskets: Baskets, min_count: int, max_length: int | None) -> Apriori:
    """It raises TooLarge if not even the pairs fit, or the length that was asked for."""
    if max_length:
        return Apriori(baskets, min_count, max_length, MOST_ITEMSETS).search()
    return _Deepening(baskets, min_count, 1, MOST_ITEMSETS).search()


class _Deepening(Apriori):
    """Takes each level for the last, so that those before it are a whole result if it fails."""

    def search(self) -> Apriori:
        self._count_items()
        self.max_length = 2
        self._search_on()
        for length in range(3, _LONGEST + 1):
            joins, bytes_each = self.levels[-1].joins, self._bitmaps and self._bitmaps.bytes_each
            if joins > _MOST_JOINS or joins * (bytes_each or 0) > _MOST_BYTES_COMPARED:
                break
            self.max_length = length
            try:
                self._search_on()
            except TooLarge:
                self.max_length = length - 1
                del self.levels[length - 1 :]
                break
        self._replace_bitmaps(None)
        return self
