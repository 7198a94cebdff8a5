"""Corrects a rule's p-value for the search, by asking how often chance finds one as good."""

import math
import random
from dataclasses import dataclass

from sqlsq.db.scratch import Scratch, Temporary
from sqlsq.mining import fisher
from sqlsq.mining.statements import sql

DRAWS = 999
# Besag and Clifford's rule: after this many draws as extreme, the p-value is known well enough.
_ENOUGH_EXTREME = 20
_FIRST_ROUND = 64
_MOST_PAIRS_DRAWN = 5_000_000_000
_ROWS_PER_ROUND = 2_000_000
_PURPOSE = "correct for the search"


@dataclass
class Randomisation:
    """Deals "recent" out at random among the rows of `patterns`, and searches `rules` again."""

    work: Scratch
    patterns: Temporary
    rules: Temporary
    total: int
    recent: int
    seed: int
    rules_a_row: int  # the most that the search lists for one row
    second: str  # SQL for a rule's second condition

    def corrected(self, p: float, significance: float) -> float:
        """The chance that some rule reaches `p` where nothing changed, or a bound on it."""
        bonferroni = p * self.rules.rows
        # The two groups mirror each other, so only the smaller is drawn.
        drawn = min(self.recent, self.total - self.recent)
        is_affordable = DRAWS * drawn * self.rules_a_row <= _MOST_PAIRS_DRAWN
        if min(bonferroni, significance) <= 1 / (DRAWS + 1) or not is_affordable:
            # The bound needs no draws, and says more than they do beyond what they can resolve.
            return min(1.0, bonferroni)
        select = sql("shuffled_rows", patterns=self.patterns, seed=self.seed)
        shuffled = self.work.create("shuffled", select, _PURPOSE)
        bounds = self._bounds(p, drawn)
        slots = {"total": self.total, "drawn": drawn, "second": self.second}
        select = sql("extreme_draws", shuffled=shuffled, bounds=bounds, **slots)
        strides, starts = self._draws()
        extreme: list[int] = []
        done = 0
        while done < DRAWS and len(extreme) < _ENOUGH_EXTREME:
            self.work.events.progress("Correcting for the search", done / DRAWS)
            room = max(1, _ROWS_PER_ROUND // max(drawn, self.rules.rows))
            end = done + min(max(done, _FIRST_ROUND), room)
            values = {"strides": strides[done:end], "starts": starts[done:end]}
            extreme += [done + draw for (draw,) in self.work.session.rows(select, _PURPOSE, values)]
            done = end
        self.work.drop(shuffled, bounds)
        if len(extreme) >= _ENOUGH_EXTREME:
            return _ENOUGH_EXTREME / extreme[_ENOUGH_EXTREME - 1]
        return (len(extreme) + 1) / (DRAWS + 1)

    def _bounds(self, p: float, drawn: int) -> Temporary:
        """A rule's rows in all stay the same in every draw, and so do the counts that reach `p`."""
        select = f"SELECT DISTINCT count FROM {self.rules}"
        counts = [count for (count,) in self.work.session.rows(select, _PURPOSE)]
        lows, highs = zip(*(fisher.extremes(p, n, drawn, self.total) for n in counts), strict=True)
        values = {"counts": counts, "lows": list(lows), "highs": list(highs)}
        return self.work.create("bounds", sql("rule_bounds", rules=self.rules), _PURPOSE, values)

    def _draws(self) -> tuple[list[int], list[int]]:
        """Through shuffled rows, a stride with no factor of their number picks a fair sample."""
        chance = random.Random(self.seed)
        strides: list[int] = []
        while len(strides) < DRAWS:
            stride = int(chance.random() * self.total)
            if math.gcd(stride, self.total) == 1:
                strides.append(stride)
        return strides, [int(chance.random() * self.total) for _ in strides]
