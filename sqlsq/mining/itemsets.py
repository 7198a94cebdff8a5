"""The itemsets that a search found: all of them, or only the closed or maximal ones."""

from functools import cached_property

from sqlsq.db.scratch import Temporary
from sqlsq.mining import limits
from sqlsq.mining.apriori import Apriori
from sqlsq.mining.statements import sql, subquery

# Above this many itemsets a family, it pays to condense the families without expanding them.
LARGE_FAMILY = 10


class Itemsets:
    def __init__(self, search: Apriori) -> None:
        self.search = search
        self.baskets = search.baskets
        self.work = search.baskets.work

    def every(self) -> str:
        """SQL for the columns items and count."""
        search = self.search
        what = f"itemsets that reach a count of {search.min_count:,}"
        limits.check(search.itemsets, limits.ITEMSETS, what)
        if search.itemsets == search.families:
            return self._families()
        longest = min(search.max_length or self.baskets.items.rows, self.baskets.items.rows)
        return subquery("expand", families=self._families(), max_length=longest)

    @cached_property
    def keyed(self) -> Temporary:
        key = "list_aggregate(list_transform(items, lambda id: keys[id]), 'bit_xor')"
        select = f"SELECT {key} AS key, items, count FROM {self.every()}, {self.baskets.lookup}"
        return self.work.create("itemsets", select, "list the itemsets")

    @property
    def splits(self) -> int:
        """The ways to divide the itemsets into the two sides of a rule."""
        select = f"SELECT coalesce(sum(2 ** len(items) - 2), 0) FROM {self.keyed}"
        return int(self.work.row(select, "size the search")[0])

    def subsets(self, itemsets: Temporary) -> str:
        return subquery("subsets", itemsets=itemsets, items=self.baskets.items)

    def of_kind(self, kind: str) -> str:
        if kind == "all":
            return self.every()
        maximal = kind == "maximal"
        return self._condensed_families(maximal) or subquery(
            "condensed", itemsets=self.keyed, subsets=self.subsets(self.keyed), maximal=maximal
        )

    def _families(self, childless: bool = False) -> str:
        tables = [level.table for level in self.search.levels]
        selects = []
        for table, below in zip(tables, [*tables[1:], None], strict=True):
            test = f"items[1] <= {self.baskets.leading}"
            if childless and below:
                test += f" AND id NOT IN (SELECT parent FROM {below})"
            selects.append(f"SELECT items, spare, count FROM {table} WHERE {test}")
        return f"({' UNION ALL '.join(selects)})"

    def _condensed_families(self, maximal: bool) -> str | None:
        """Only a family's largest itemset can be closed, unless --max-length cuts it off."""
        search, purpose = self.search, "condense the itemsets"
        if search.max_length or search.itemsets <= LARGE_FAMILY * search.families:
            return None
        found = self._families(childless=maximal)
        # The closed ones are found first, as they are quick to find and hold the maximal ones.
        for kind in ("closed", "maximal") if maximal else ("closed",):
            select = sql("fullest", families=found, maximal=kind == "maximal")
            fullest = self.work.create("fullest", select, purpose)
            pairs = self.work.create("pairs", sql("fullest_pairs", fullest=fullest), purpose)
            [work] = self.work.row(sql("fullest_work", fullest=fullest, pairs=pairs), purpose)
            if work > limits.COMPARISONS:
                return None
            found = subquery("fullest_condensed", fullest=fullest, pairs=pairs)
        return found
