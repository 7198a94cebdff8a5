"""Association rules from frequent itemsets."""

from functools import cached_property

from sqlsq.db.scratch import Temporary
from sqlsq.mining import limits
from sqlsq.mining.bitmaps import count_itemsets
from sqlsq.mining.itemsets import Itemsets
from sqlsq.mining.options import confident, lifted
from sqlsq.mining.statements import sql, subquery

_PURPOSE = "make the rules"


class RuleMaker:
    def __init__(self, itemsets: Itemsets, keep_redundant: bool) -> None:
        self.itemsets = itemsets
        self.baskets = itemsets.baskets
        self.work = itemsets.work
        self.keep_redundant = keep_redundant

    def rules(self, confidence: float | None, lift: float | None, single: bool = False) -> str:
        """SQL for the rules' items, keys and counts. With `single`, of one-item consequents."""
        self.work.events.progress("Making rules")
        keyed = self.itemsets.keyed
        select = sql(
            "single_rules",
            subsets=self.itemsets.subsets(keyed),
            antecedents=self._antecedents,
            leading=self.baskets.leading,
            confident=confident(confidence),
            limit=limits.RULES + 1,
        )
        grown = [self.work.create("rules", select, _PURPOSE)]
        while grown[-1].rows:
            found = sum(rules.rows for rules in grown)
            limits.check(found, limits.RULES, "rules", limits.FEWER_RULES)
            if single or self.baskets.consequents:
                break
            self.work.events.progress(f"Making rules: {found:,} so far")
            grown.append(self._longer(grown[-1], confidence, limits.RULES - found + 1))
        kept = " UNION ALL ".join(f"FROM {self._not_redundant(rules)}" for rules in grown)
        measured = subquery(
            "measured_rules", rules=f"({kept})", antecedents=self._antecedents, itemsets=keyed
        )
        return f"(FROM {measured} WHERE {lifted(lift, self.baskets.transactions)})"

    def _longer(self, rules: Temporary, confidence: float | None, limit: int) -> Temporary:
        siblings = f"SELECT count(*) AS n FROM {rules} GROUP BY antecedent, stem"
        [joins] = self.work.row(f"SELECT sum(n * n) FROM ({siblings})", _PURPOSE)
        limits.check(joins, limits.COMPARISONS, "candidate rules", limits.FEWER_RULES)
        select = sql(
            "longer_rules",
            rules=rules,
            itemsets=self.itemsets.keyed,
            confident=confident(confidence),
            limit=limit,
        )
        return self.work.create("rules", select, _PURPOSE)

    @cached_property
    def _antecedents(self) -> Temporary:
        antecedents = self.itemsets.keyed
        if self.baskets.consequents:
            # The search looked only at itemsets that hold a consequent.
            subsets = self.itemsets.subsets(antecedents)
            select = sql("antecedents", subsets=subsets, leading=self.baskets.leading)
            uncounted = self.work.create("antecedents", select, _PURPOSE)
            antecedents = count_itemsets(self.baskets, uncounted, limits.FEWER_RULES)
        if self.keep_redundant:
            return antecedents
        select = sql("generators", itemsets=antecedents, subsets=self.itemsets.subsets(antecedents))
        return self.work.create("antecedents", select, _PURPOSE)

    def _not_redundant(self, rules: Temporary) -> Temporary:
        """Antecedents one item shorter rule out most rules, and cheaply; the rest meet all."""
        if self.keep_redundant or not rules.rows:
            return rules
        purpose = "drop redundant rules"
        slots = {"antecedents": self._antecedents, "items": self.baskets.items}
        rules = self.work.create(
            "rules", sql("not_redundant", **slots, rules=rules, depth=1), purpose
        )
        select = (
            "SELECT max(len(items)), sum(2 ** len(items))"
            f" FROM {rules} JOIN {self._antecedents} ON key = antecedent"
        )
        longest, subsets = self.work.row(select, purpose)
        if longest <= 2:
            return rules
        what = "comparisons to find the redundant rules"
        limits.check(subsets, limits.COMPARISONS // 10, what, limits.FEWER_RULES)
        select = sql("not_redundant", **slots, rules=rules, depth=longest)
        return self.work.create("rules", select, purpose)
