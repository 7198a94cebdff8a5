"""WSARE's search: the rule of one or two conditions whose recent share changed the most."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

from sqlsq.db.scratch import Scratch, Temporary
from sqlsq.mining import fisher, limits
from sqlsq.mining.randomisation import Randomisation
from sqlsq.mining.statements import sql

_MOST_RULES = 2_000_000
_MOST_PAIRS = 5_000_000_000
# A second condition must reach this p-value among the first one's rows, corrected for its choice.
_SECOND_CONDITION = 0.05
_REMEDY = "Leave out columns, above all those with many values, with --ignore."


@dataclass(frozen=True)
class Pattern:
    conditions: tuple[int, ...]
    count: int
    recent: int


def pairs_fit(by_column: Sequence[int], rows: int) -> bool:
    """Whether rules may have two conditions, judged by how many conditions each column has.

    Which rows are recent has no part in it, so the p-values need not allow for this choice.
    """
    limits.check(sum(by_column), _MOST_RULES, "rules", _REMEDY)
    distinct_rows = min(rows, math.prod(count + 1 for count in by_column))
    if distinct_rows * math.comb(len(by_column), 2) > _MOST_PAIRS:
        return False
    # As many as would occur if the columns were unrelated.
    rules = sum(-a * b * math.expm1(-rows / (a * b)) for a, b in combinations(by_column, 2))
    return int(rules) + sum(by_column) <= _MOST_RULES


class Wsare:
    """A search among the rows of `patterns`: for single conditions, and perhaps their `pairs`."""

    def __init__(
        self, work: Scratch, patterns: Temporary, significance: float, seed: int, pairs: bool = True
    ) -> None:
        purpose = "count the rules"
        select = f"SELECT sum(count), sum(recent), max(len(items)) FROM {patterns}"
        self.total, self.recent, width = (int(n or 0) for n in work.row(select, purpose))
        partner, rules_a_row = ("unnest(items)", width**2) if pairs else ("first", width)
        select = sql("count_conditions", patterns=patterns, second=partner, limit=_MOST_RULES + 1)
        rules = work.create("rules", select, purpose)
        limits.check(rules.rows, _MOST_RULES, "rules", _REMEDY)
        self.candidates = [
            Pattern((first,) if first == second else (first, second), count, recent)
            for first, second, count, recent in work.session.rows(f"FROM {rules}", purpose)
        ]
        self.singles = {c.conditions[0]: c for c in self.candidates if len(c.conditions) == 1}
        self.significance = significance
        self._chance = Randomisation(
            work, patterns, rules, self.total, self.recent, seed, rules_a_row, partner
        )

    def p(self, rule: Pattern) -> float:
        return fisher.two_sided(rule.recent, rule.count, self.recent, self.total)

    def best(self, how_many: int) -> list[Pattern]:
        """By p-value; of equals the shorter, and a rise before a fall."""

        def log_point(rule: Pattern) -> float:
            return round(fisher.log_point(rule.recent, rule.count, self.recent, self.total), 5)

        def rank(rule: Pattern) -> tuple[object, ...]:
            falls = rule.recent * self.total < rule.count * self.recent
            p = float(f"{self.p(rule):.5e}")
            return p, log_point(rule), len(rule.conditions), falls, rule.conditions

        # No p-value is below its table's own probability, which is quick to compute.
        likely = sorted(self.candidates, key=log_point)
        worst = max(map(self.p, likely[:how_many]), default=0)
        close = [
            rule
            for index, rule in enumerate(likely)
            if index < how_many
            or fisher.point(rule.recent, rule.count, self.recent, self.total) <= worst
        ]
        return sorted(close, key=rank)[:how_many]

    def judge(self, rule: Pattern) -> tuple[Pattern, float]:
        """The rule's corrected p-value; or one condition's, if the other one adds only noise."""
        corrected = self._chance.corrected(self.p(rule), self.significance)
        if len(rule.conditions) == 1 or corrected > self.significance:
            return rule, corrected
        single = min((self.singles[condition] for condition in rule.conditions), key=self.p)
        added = fisher.two_sided(rule.recent, rule.count, single.recent, single.count)
        if added * len(self.singles) > _SECOND_CONDITION:
            alone = self._chance.corrected(self.p(single), self.significance)
            if alone <= self.significance:
                return single, alone
        return rule, corrected
