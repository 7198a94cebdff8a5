"""Association rules from frequent itemsets."""

from functools import cached_property

from sqlsq.db.scratch import Temporary
from sqlsq.mining import limits
from sqlsq.mining.bitmaps import count_itemsets
from sqlsq.mining.fisher import with_p_values
from sqlsq.mining.itemsets import Itemsets
from sqlsq.mining.options import confident, lifted
from sqlsq.mining.significance import itemset_tests, tests_of_rule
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
        grown = [self._single(self._antecedents, confidence)]
        while grown[-1].rows and not (single or self.baskets.consequents):
            found = sum(rules.rows for rules in grown)
            self.work.events.progress(f"Making rules: {found:,} so far")
            grown.append(self._longer(grown[-1], confidence, limits.RULES - found + 1))
            limits.check(found + grown[-1].rows, limits.RULES, "rules", limits.FEWER_RULES)
        kept = " UNION ALL ".join(f"FROM {self._not_redundant(rules)}" for rules in grown)
        return self._measured(f"({kept})", lift)

    def significant(self, confidence: float | None, lift: float | None, level: float) -> str:
        """Like `rules`, with one consequent item, and with no item that chance may have added."""
        found = self._measured(self._single(self.counted, confidence).name, lift)
        select = f"FROM {found} WHERE p_value <= {level!r}"
        rules = self.work.create("rules", select, "test the rules")
        if self.keep_redundant:
            return rules.name
        tables = sql(
            "simpler_rules",
            rules=rules,
            subsets=self.itemsets.subsets(self.counted),
            antecedents=self.counted,
            itemsets=self.itemsets.keyed,
            tests=tests_of_rule(self.tests),
        )
        no_better = f"(FROM {with_p_values(tables)} WHERE p_value > {level!r})"
        select = f"FROM {rules} ANTI JOIN {no_better} USING (antecedent_key, consequent_key)"
        return self.work.create("rules", select, "drop redundant rules").name

    @cached_property
    def tests(self) -> list[int]:
        """What the p-values of rules of two items, three items and so on are multiplied by."""
        select = f"SELECT coalesce(max(len(items)), 0) FROM {self.itemsets.keyed}"
        [longest] = self.work.row(select, _PURPOSE)
        items, consequents = self.itemsets.search.levels[0].families, self.baskets.consequents
        return [itemset_tests(items, consequents, length) for length in range(2, longest + 1)]

    def _single(self, antecedents: Temporary, confidence: float | None) -> Temporary:
        self.work.events.progress("Making rules")
        select = sql(
            "single_rules",
            subsets=self.itemsets.subsets(self.itemsets.keyed),
            antecedents=antecedents,
            leading=self.baskets.leading,
            confident=confident(confidence),
            limit=limits.RULES + 1,
        )
        rules = self.work.create("rules", select, _PURPOSE)
        limits.check(rules.rows, limits.RULES, "rules", limits.FEWER_RULES)
        return rules

    def _measured(self, rules: str, lift: float | None) -> str:
        transactions = self.baskets.transactions
        measured = subquery(
            "measured_rules",
            rules=rules,
            antecedents=self.counted,
            itemsets=self.itemsets.keyed,
            transactions=transactions,
        )
        return with_p_values(
            "SELECT *, count AS hits, consequent_count AS marked, antecedent_count AS drawn,"
            f" {transactions} AS total, {tests_of_rule(self.tests)} AS tests FROM {measured}"
            f" WHERE {lifted(lift, transactions)} AND {self.baskets.named.is_wanted}"
        )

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
    def counted(self) -> Temporary:
        """Every itemset that may be an antecedent."""
        if not self.baskets.consequents:
            return self.itemsets.keyed
        # The search looked only at itemsets that hold a consequent.
        subsets = self.itemsets.subsets(self.itemsets.keyed)
        select = sql("antecedents", subsets=subsets, leading=self.baskets.leading)
        uncounted = self.work.create("antecedents", select, _PURPOSE)
        return count_itemsets(self.baskets, uncounted, limits.FEWER_RULES)

    @cached_property
    def _antecedents(self) -> Temporary:
        counted = self.counted
        if self.keep_redundant:
            return counted
        select = sql("generators", itemsets=counted, subsets=self.itemsets.subsets(counted))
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
