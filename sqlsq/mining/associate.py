"""One run of associate: from a table to stored itemsets and rules."""

from dataclasses import dataclass, field
from typing import Any

from sqlsq.core.errors import plural
from sqlsq.db.catalog import Table
from sqlsq.db.scratch import Scratch
from sqlsq.mining import defaults, limits
from sqlsq.mining.apriori import Apriori
from sqlsq.mining.baskets import Baskets, Encoder
from sqlsq.mining.defaults import Support, Trial, affordable_search
from sqlsq.mining.differences import find_differences
from sqlsq.mining.findings import (
    Findings,
    no_rule_because,
    store_items,
    store_rules,
    threshold_details,
)
from sqlsq.mining.holdout import hold_out, score_recommendations
from sqlsq.mining.itemsets import Itemsets
from sqlsq.mining.layouts import BasketLayout, LongLayout, layout_data
from sqlsq.mining.options import AssociateOptions
from sqlsq.mining.recognising import Recogniser
from sqlsq.mining.rules import RuleMaker
from sqlsq.mining.statements import chosen_rows
from sqlsq.mining.taxonomy import Taxonomy, read_taxonomy
from sqlsq.mining.trace import trace_rules

_MOST_RULES_COUNTED = 100_000


@dataclass
class Associate:
    work: Scratch
    run: str
    options: AssociateOptions
    notes: list[str] = field(default_factory=list)
    _tried: dict[int, Apriori] = field(default_factory=dict)

    def mine(self, table: Table, hierarchy: Table | None, layout: BasketLayout | None) -> Findings:
        """`layout` is an earlier run's, when that is repeated."""
        work, options = self.work, self.options
        rows = chosen_rows(table, options.where)
        layout = layout or Recogniser(work.session, table, rows, options, self.notes).layout()
        taxonomy = read_taxonomy(work, hierarchy, self.notes) if hierarchy else None
        baskets = Encoder(work, table, rows, self.notes, options, taxonomy).encode(layout)
        held_out = None
        if options.holdout is not None:
            baskets, held_out = hold_out(baskets, layout, options)

        support, length = self._extent(baskets)
        itemsets = Itemsets(self._search(baskets, support.count, length))
        # The rules come first: they may yet be refused, and storing is the slow part.
        maker = None if options.itemsets_only else RuleMaker(itemsets, options.keeps_redundant)
        rules, confidence = self._rules(maker) if maker else (None, None)

        if maker and options.textbook and work.events.tracing:
            trace_rules(maker, confidence or 0)

        stored = self._store(baskets, itemsets.of_kind(options.itemsets), rules, taxonomy)
        if held_out:
            score_recommendations(work, self.run, held_out)
        chosen_length = None if options.max_length else length
        self.notes += defaults.chosen_note(options, support, confidence, chosen_length)
        if maker and stored["rules"] and not (options.level or options.keeps_redundant):
            self.notes += self._redundancy_note(itemsets, confidence, stored["rules"])
        details = {
            "layout": layout_data(layout),
            "items": baskets.items.rows,
            **threshold_details(options, support, confidence, baskets.transactions),
            "tests": maker.tests if maker else [],
            **stored,
            "notes": self.notes,
        }
        if isinstance(layout, LongLayout):
            details["item_type"] = table.column(layout.item).type
        if not stored["itemsets"]:
            details["empty"] = _no_itemset_because(baskets, support.count)
        elif maker and not stored["rules"]:
            details["empty"] = self._no_rule_because(maker, support)
        return Findings(baskets.transactions, baskets.fingerprint, details)

    def _extent(self, baskets: Baskets) -> tuple[Support, int | None]:
        """The least support and the greatest length, given or chosen."""
        options = self.options
        if given := options.count_among(baskets.transactions):
            return Support(given, options.support), options.max_length
        if options.level is None:
            support = defaults.choose_support(baskets.transactions, lambda n: self._try(baskets, n))
            return support, options.max_length
        support, search = defaults.lowest_support(
            baskets.transactions, lambda n: affordable_search(baskets, n, options.max_length)
        )
        self._tried[support.count] = search
        return support, search.max_length

    def _search(self, baskets: Baskets, min_count: int, length: int | None) -> Apriori:
        options = self.options
        textbook = options.textbook or self.work.events.tracing
        if min_count in self._tried and not textbook:
            return self._tried[min_count]
        expands = options.itemsets == "all" or not options.itemsets_only or length
        most = limits.ITEMSETS if expands else None
        return Apriori(baskets, min_count, length, most, textbook).search()

    def _try(self, baskets: Baskets, min_count: int) -> Trial:
        options = self.options
        search = Apriori(baskets, min_count, options.max_length, defaults.TOO_MANY_ITEMSETS)
        self._tried[min_count] = search.search()
        if options.max_length == 1:
            return Trial(search.itemsets > 0, search.itemsets >= defaults.ENOUGH_RULES)
        longer = search.itemsets - search.levels[0].families
        enough = longer >= defaults.ENOUGH_ITEMSETS
        if enough and baskets.consequents:
            # A rare consequent needs room for rules of its own.
            select = f"SELECT min(count) FROM {baskets.items} WHERE id <= {baskets.consequents}"
            enough = 2 * min_count <= self.work.row(select, "choose a support")[0]
        if enough and (options.limits_rules or options.antecedent):
            maker = RuleMaker(Itemsets(search), options.keeps_redundant)
            rules = maker.rules(options.confidence, options.min_lift, single=True)
            [count] = self.work.row(f"SELECT count(*) FROM {rules}", "choose a support")
            enough = count >= defaults.ENOUGH_RULES
        return Trial(longer > 0, enough)

    def _rules(self, maker: RuleMaker) -> tuple[str, float | None]:
        """With the least confidence, given or chosen."""
        options = self.options
        confidence, lift = options.confidence, options.min_lift
        if options.level:
            return maker.significant(confidence, lift, options.level), confidence
        if confidence is None:
            # An exception lowers its parent's confidence, and must not hide it.
            highest = 50 if options.differences else 90
            every = maker.rules(None, lift, single=True)
            confidence = defaults.choose_confidence(self.work, every, highest)
        return maker.rules(confidence, lift), confidence

    def _redundancy_note(
        self, itemsets: Itemsets, confidence: float | None, kept: int
    ) -> list[str]:
        """The search skips most redundant rules, so they are counted only where that is quick."""
        which = "any rule"
        if itemsets.splits <= _MOST_RULES_COUNTED:
            every = RuleMaker(itemsets, keep_redundant=True).rules(
                confidence, self.options.min_lift
            )
            [strong] = self.work.row(f"SELECT count(*) FROM {every}", "count the redundant rules")
            if strong == kept:
                return []
            which = f"the {strong - kept:,} of {strong:,} strong rules"
        return [
            f"Left out {which} that a rule with a smaller antecedent makes redundant."
            " --keep-redundant or --textbook keeps them."
        ]

    def _store(
        self, baskets: Baskets, itemsets: str, rules: str | None, taxonomy: Taxonomy | None
    ) -> dict[str, Any]:
        session, purpose, run = self.work.session, "store the run", {"run": self.run}
        stored = {"itemsets": 0, "rules": 0}
        if taxonomy and rules and self.options.differences:
            found = find_differences(baskets, taxonomy, rules)
            session.insert("sq.stored_differences", [run | row for row in found], purpose)
            stored["differences"] = len(found)
        session.events.progress("Storing the results")
        work, total = self.work, baskets.transactions
        names = "list_sort(list_transform(items, lambda id: names[id]))"
        select = f"SELECT $run, {names}, count, {total} FROM {itemsets}, {baskets.lookup}"
        stored["itemsets"] = session.value(f"INSERT INTO sq.stored_itemsets {select}", purpose, run)
        if rules:
            stored |= store_rules(work, self.run, rules, baskets.lookup, total, self.options)
            offered = f"{baskets.named.is_offered} AND {baskets.for_sale}"
            store_items(work, self.run, f"(FROM {baskets.items} WHERE {offered})", total)
        if taxonomy:
            select = f"SELECT $run, item, ancestor FROM {taxonomy.ancestors}"
            session.execute(f"INSERT INTO sq.stored_ancestors {select}", purpose, run)
        return stored

    def _no_rule_because(self, maker: RuleMaker, support: Support) -> str:
        if self.options.max_length == 1:
            return "No rule: a rule has two items or more, and --max-length is 1."
        rules, longest = maker.rules(None, None, single=True), maker.itemsets.search.max_length
        least = plural(support.count, "transaction")
        return no_rule_because(self.work, rules, self.options, least, longest)


def _no_itemset_because(baskets: Baskets, min_count: int) -> str:
    item, count = baskets.work.row(
        f"SELECT item, count FROM {baskets.items} WHERE {baskets.named.is_offered}"
        " ORDER BY count DESC, item LIMIT 1",
        "explain the empty result",
    )
    return (
        f"No itemset reaches a count of {min_count:,}. The best"
        f" {'consequent' if baskets.consequents else 'item'}, {item}, reaches support"
        f" {count / baskets.transactions:.3g} ({count:,} of {baskets.transactions:,})."
    )
