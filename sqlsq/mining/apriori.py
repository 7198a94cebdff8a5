"""Apriori: finds the frequent itemsets level by level.

Candidates come from a prefix join, are pruned, and are counted by intersecting the bitmaps of the
two itemsets that they were joined from. sql/mining/level.sql explains what a level holds.
"""

import math
from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from functools import cached_property

from sqlsq.db.scratch import Temporary
from sqlsq.db.spreading import CELLS_OF_LIGHT_WORK, parts_for
from sqlsq.mining import limits
from sqlsq.mining.baskets import Baskets, batch_items
from sqlsq.mining.bitmaps import (
    Bitmaps,
    check_intersections,
    child_bitmaps,
    intersection_passes,
    item_bitmaps,
    kept_items,
    pair_bitmaps,
)
from sqlsq.mining.statements import sql, subquery
from sqlsq.mining.trace import trace_items, trace_level
from sqlsq.mining.triples import counted_triples, passes_over, suits_columns

# Counting a pair in one basket costs about as much as intersecting this many bits.
BITS_PER_PAIR = 400
# Pairs are counted in passes, each with room for this many batches' worth of counters.
_BATCHES_PER_PASS = 5
# More pairs than this are intersected in passes, and never listed all at once.
PAIRS_A_PASS = 500_000
# A level below both is counted whole, as that is quicker than pruning it.
SMALL_LEVEL_BYTES = 8_000_000
_SMALL_LEVEL_JOINS = 20_000
# A level that intersects fewer bits is brief. Joining a candidate costs as much as some more.
_BITS_OF_LIGHT_WORK, _BITS_OF_A_JOIN = 2_000_000_000, 5000


@dataclass(frozen=True)
class ItemsetLevel:
    table: Temporary
    itemsets: int  # that its families stand for
    families: int
    joins: int  # candidates of the next level, before pruning


@dataclass
class Apriori:
    """With `textbook` it takes no shortcut, tests every subset, and can trace each level."""

    baskets: Baskets
    min_count: int
    max_length: int | None = None
    most_itemsets: int | None = None  # None if the families need not be expanded
    textbook: bool = False
    levels: list[ItemsetLevel] = field(default_factory=list)
    _bitmaps: Bitmaps | None = None  # of the last level but one
    _postponed: Temporary | None = None  # the pairs whose bitmaps only a fourth level needs

    @property
    def itemsets(self) -> int:
        return sum(level.itemsets for level in self.levels)

    @property
    def families(self) -> int:
        return sum(level.families for level in self.levels)

    def search(self) -> "Apriori":
        with self._at_work(joins=0):
            self._count_items()
            self._search_on()
        self._replace_bitmaps(None)
        return self

    def _at_work(self, joins: int) -> AbstractContextManager[None]:
        """For counting a level of so many candidates."""
        baskets = self.baskets
        bits = joins * (baskets.table.rows + _BITS_OF_A_JOIN)
        is_light = bits <= _BITS_OF_LIGHT_WORK and baskets.occurrences <= CELLS_OF_LIGHT_WORK
        return baskets.work.session.light_work(is_light)

    def _search_on(self) -> None:
        work = self.baskets.work
        if len(self.levels) == 1 and self._goes_on() and not self.textbook:
            with self._at_work(self.levels[-1].joins):
                if self._is_sparse():
                    self._count_pairs()
                elif self.levels[0].joins > PAIRS_A_PASS:
                    self._intersect_pairs()
        while self._goes_on():
            work.events.progress(f"Level {len(self.levels) + 1}: {self.itemsets:,} itemsets so far")
            with self._at_work(self.levels[-1].joins):
                if not self._next_level():
                    break

    def _next_level(self) -> bool:
        """Returns whether there was anything to count."""
        if self._postponed:
            self._make_bitmaps(self._postponed)
            self._postponed = None
        level, above, work = self.levels[-1], self._bitmaps, self.baskets.work
        small = above and (level.joins + level.table.rows) * above.bytes_each < SMALL_LEVEL_BYTES
        if above and small and level.joins < _SMALL_LEVEL_JOINS and not self.textbook:
            # Statements cost more than rows here, so nothing is listed or checked beforehand.
            wanted = f"(FROM {level.table} WHERE NOT perfect)"
            bitmaps = child_bitmaps(self.baskets, wanted, level.table.rows, above)
            self._replace_bitmaps(bitmaps)
            inline = f"({self._join(level, self._unrelated(), level.joins)})"
            self._add_level(subquery("count_candidates", candidates=inline, bitmaps=bitmaps.table))
            return True
        joined, candidates = self._candidates(level)
        if self.textbook:
            self._add_by_the_book(level, joined, candidates)
        elif len(self.levels) == 2 and above and suits_columns(self.baskets, above, candidates):
            self._add_triples(candidates, above)
        elif candidates.rows:
            self._add_counted(candidates, self._bitmaps_for(level, candidates))
        work.drop(candidates)
        return candidates.rows > 0

    def _goes_on(self) -> bool:
        return self.levels[-1].joins > 0 and len(self.levels) != self.max_length

    def _count_items(self) -> None:
        items = f"{self.baskets.items} WHERE {self.baskets.named.is_kept}"
        self._add_level(f"(SELECT 0 AS parent, 0 AS partner, id AS item, count FROM {items})")
        if self.textbook and self.baskets.work.events.tracing:
            trace_items(self)

    def _add_level(self, counted: object) -> None:
        baskets, length = self.baskets, len(self.levels) + 1
        purpose = f"find the frequent itemsets of level {length}"
        none = "[]::INTEGER[]"
        root = f"(SELECT 0 AS id, {baskets.transactions} AS count, {none} items, {none} spare)"
        # Spare items combine freely, which ancestors must not; and a consequent must stay first.
        plain = self.textbook or baskets.related or (length == 1 and baskets.consequents)
        parents = self.levels[-1].table if self.levels else root
        select = sql(
            "level",
            counted=counted,
            parents=parents,
            is_last=length == self.max_length,
            most_pairs=limits.ITEMSETS,
            min_count=self.min_count,
            shortcuts=not plain and length != self.max_length,
            limit=self._room() + baskets.items.rows * (length == 1),
        )
        table = baskets.work.create("level", select, purpose)
        select = sql("level_totals", level=table, leading=baskets.leading)
        totals = baskets.work.session.rows(select, purpose)
        if any(spare is None for spare, _, _ in totals):
            self._check_size(limits.ITEMSETS + 1)
        if plain and not (length == 1 and baskets.consequents):
            self._look_ahead(table, parents)
        itemsets = sum(rows * self._family_size(length, spare) for spare, rows, _ in totals)
        families, joins = (sum(row[column] for row in totals) for column in (1, 2))
        self.levels.append(ItemsetLevel(table, itemsets, families, joins))
        self._check_size(0)

    def _look_ahead(self, level: Temporary, parents: object) -> None:
        """Without shortcuts, an explosion would otherwise show only several levels on."""
        related = self.baskets.related
        unrelated = f"item NOT IN (SELECT ancestor FROM {related})" if related else "true"
        select = sql("most_perfect", level=level, parents=parents, unrelated=unrelated)
        [perfect] = self.baskets.work.row(select, "size the search")
        self._check_size(self._family_size(len(self.levels), perfect) - 1)

    def _family_size(self, length: int, spare: int) -> int:
        if self.max_length is None or length + spare <= self.max_length:
            return 1 << spare
        return sum(math.comb(spare, chosen) for chosen in range(self.max_length - length + 1))

    def _room(self) -> int:
        """One more row than may be found, so that a statement stops as soon as it is too many."""
        return (self.most_itemsets or limits.ITEMSETS) - self.families + 1

    def _check_size(self, more: int) -> None:
        found = self.itemsets if self.most_itemsets else self.families
        what = f"itemsets that reach a count of {self.min_count:,}"
        limits.check(found + more, self.most_itemsets or limits.ITEMSETS, what)

    def _is_sparse(self) -> bool:
        """Whether pairs are cheaper to count where they occur than to intersect one by one."""
        joins = self.levels[0].joins
        if joins > limits.COMPARISONS:
            return True
        return self._pair_work * BITS_PER_PAIR < joins * self.baskets.table.rows

    def _frequent_items(self) -> str:
        baskets, wanted = self.baskets, f"(FROM {self.levels[0].table} WHERE NOT perfect)"
        return kept_items(
            baskets, wanted, parts=parts_for(baskets.work.session, baskets.table.rows)
        )

    @cached_property
    def _pair_work(self) -> int:
        """Pairs in all baskets; under --consequent at most so many."""
        baskets = self.baskets
        total = "coalesce(sum(len(items) * (len(items) - 1) // 2), 0)"
        select = f"SELECT {total} FROM {self._frequent_items()}"
        [pairs] = baskets.work.row(select, "size the search")
        return int(min(pairs, baskets.leading * baskets.occurrences))

    def _count_pairs(self) -> None:
        baskets, singles = self.baskets, self.levels[0]
        work, occurring = baskets.work, self._pair_work
        remedy = "Raise --min-support or --min-count, or leave out huge baskets with --where."
        limits.check(occurring, limits.PAIRS, "pairs of items in baskets counted", remedy)
        passes = min(singles.joins, occurring) // int(_BATCHES_PER_PASS * batch_items(work)) + 1
        selects = [
            sql(
                "count_pairs",
                kept=self._frequent_items(),
                singles=singles.table,
                firsts=f"first <= {baskets.leading}"
                + (f" AND first % {passes} = {done}" if passes > 1 else ""),
                pruning=self._unrelated(),
                min_count=self.min_count,
                limit=self._room(),
            )
            for done in range(passes)
        ]
        self._add_in_passes(selects, passes)

    def _intersect_pairs(self) -> None:
        baskets, singles = self.baskets, self.levels[0]
        select = f"SELECT id, item FROM {singles.table} WHERE NOT perfect"
        bitmaps = item_bitmaps(baskets, baskets.work.create("wanted", select, "choose the bitmaps"))
        self._replace_bitmaps(bitmaps)
        joins, pruning = singles.joins, self._unrelated()
        passes = max(joins // PAIRS_A_PASS + 1, intersection_passes(joins, bitmaps))
        parts = [self._join(singles, pruning, joins, f"id % {passes} = {n}") for n in range(passes)]
        self._add_in_passes(self._frequent_among(parts, bitmaps), passes)

    def _frequent_among(self, parts: Sequence[str], bitmaps: Bitmaps) -> Iterable[str]:
        """Each part is listed first: misjudging its size, the planner would copy its bitmaps."""
        work = self.baskets.work
        for part in parts:
            candidates = work.create("candidates", part, "list some candidates")
            counted = subquery("count_candidates", candidates=candidates, bitmaps=bitmaps.table)
            yield f"FROM {counted} WHERE count >= {self.min_count}"
            work.drop(candidates)

    def _add_in_passes(self, selects: Iterable[str], passes: int) -> None:
        """Each selects some of a level's itemsets. Stops as soon as they are too many."""
        work, length, found = self.baskets.work, len(self.levels) + 1, None
        for done, select in enumerate(selects):
            work.events.progress(f"Level {length}: counting", done / passes if passes > 1 else None)
            found = work.append(found, "frequent", select, f"count the itemsets of level {length}")
            self._check_size(found.rows)
        self._add_level(found)
        work.drop(found)

    def _unrelated(self) -> str:
        related = self.baskets.related
        return f"ANTI JOIN {related} ON low = previous AND high = joined.item" if related else ""

    def _candidates(self, level: ItemsetLevel) -> tuple[Temporary, Temporary]:
        """Those that are shown in a trace, and those of them that are to be counted."""
        baskets, length = self.baskets, len(self.levels) + 1
        work, purpose = baskets.work, f"make the candidates of level {length}"
        what = f"candidates of {length} items"
        remedy = limits.FEWER_ITEMSETS + " --textbook and --trace need more." * self.textbook
        pruning = self._unrelated()
        # The two joined itemsets are frequent. Of the other subsets, the pair of their last items
        # rules out most; testing the rest costs more than counting what they would rule out.
        if length > 2 and not (self.textbook or baskets.consequents):
            pairs = f"(SELECT items[1] AS low, item AS high FROM {self.levels[1].table})"
            pruning = f"SEMI JOIN {pairs} ON low = previous AND high = joined.item"
        most = limits.CANDIDATES // (10 if self.textbook else 1)
        limits.check(level.joins, limits.COMPARISONS if pruning else most, what, remedy)
        joined = work.create("candidates", self._join(level, pruning, most + 1), purpose)
        limits.check(joined.rows, most, what, remedy)
        if not self.textbook:
            return joined, joined
        select = sql(
            "missing_subsets", level=level.table, leading=baskets.leading, candidates=joined
        )
        joined = work.create("joined", select, purpose)
        select = f"SELECT parent, partner, item FROM {joined} WHERE missing IS NULL"
        return joined, work.create("candidates", select, purpose)

    def _join(self, level: ItemsetLevel, pruning: str, limit: int, within: str = "true") -> str:
        firsts = f"items[1] <= {self.baskets.leading} AND {within}"
        return sql("candidates", level=level.table, firsts=firsts, pruning=pruning, limit=limit)

    def _bitmaps_for(self, level: ItemsetLevel, candidates: Temporary) -> Bitmaps:
        """For the rows of the level that the candidates are made of."""
        return self._make_bitmaps(self._used_rows(level, candidates))

    def _used_rows(self, level: ItemsetLevel, candidates: Temporary) -> Temporary:
        select = sql("used_rows", level=level.table, candidates=candidates)
        return self.baskets.work.create("wanted", select, "choose the bitmaps")

    def _make_bitmaps(self, wanted: Temporary) -> Bitmaps:
        baskets = self.baskets
        if self._bitmaps:
            bitmaps = child_bitmaps(baskets, wanted, wanted.rows, self._bitmaps)
        elif len(self.levels) == 1:
            bitmaps = item_bitmaps(baskets, wanted)
        else:
            bitmaps = pair_bitmaps(baskets, wanted)
        baskets.work.drop(wanted)
        self._replace_bitmaps(bitmaps)
        return bitmaps

    def _replace_bitmaps(self, bitmaps: Bitmaps | None) -> None:
        if self._bitmaps:
            self.baskets.work.drop(self._bitmaps.table)
        self._bitmaps = bitmaps

    def _add_counted(self, candidates: Temporary, bitmaps: Bitmaps) -> None:
        passes = intersection_passes(candidates.rows, bitmaps)
        if passes == 1:
            slots = {"candidates": candidates, "bitmaps": bitmaps.table}
            self._add_level(subquery("count_candidates", **slots))
        else:
            parts = [f"FROM {candidates} WHERE parent % {passes} = {n}" for n in range(passes)]
            self._add_in_passes(self._frequent_among(parts, bitmaps), passes)

    def _add_triples(self, candidates: Temporary, items: Bitmaps) -> None:
        check_intersections(candidates.rows, items)
        singles, pairs = self.levels
        counted = counted_triples(self.baskets, items, singles.table, pairs.table, candidates)
        frequent = (f"FROM ({select}) WHERE count >= {self.min_count}" for select in counted)
        self._add_in_passes(frequent, len(passes_over(items)))
        self._postponed = self._used_rows(pairs, candidates)

    def _add_by_the_book(
        self, level: ItemsetLevel, joined: Temporary, candidates: Temporary
    ) -> None:
        counted = f"(SELECT *, 0 AS count FROM {candidates})"
        if candidates.rows:
            bitmaps = self._bitmaps_for(level, candidates)
            check_intersections(candidates.rows, bitmaps)
            select = sql("count_candidates", candidates=candidates, bitmaps=bitmaps.table)
            counted = self.baskets.work.create("counted", select, "count the candidates").name
        self._add_level(counted)
        if self.baskets.work.events.tracing:
            trace_level(self, joined, candidates, counted)
