"""One run of associate: from a table to stored itemsets and rules."""

from dataclasses import dataclass, field
from typing import Any

from sqlsq.core.errors import SqlsqError, listing
from sqlsq.core.options import flag_of, given_in, picked
from sqlsq.db.catalog import Table
from sqlsq.db.scratch import Scratch
from sqlsq.mining import defaults, limits
from sqlsq.mining.apriori import Apriori
from sqlsq.mining.baskets import Baskets, Encoder
from sqlsq.mining.columns import ColumnChooser
from sqlsq.mining.defaults import Support, Trial
from sqlsq.mining.differences import find_differences
from sqlsq.mining.findings import Findings, best_measures, no_rule_because, threshold_details
from sqlsq.mining.itemsets import Itemsets
from sqlsq.mining.layouts import BasketLayout, LongLayout, layout_data, long_layout
from sqlsq.mining.options import AssociateOptions, ItemChoice
from sqlsq.mining.rules import RuleMaker
from sqlsq.mining.statements import chosen_rows, sql
from sqlsq.mining.taxonomy import Taxonomy, read_taxonomy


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
        layout = layout or self._layout(table, rows)
        taxonomy = read_taxonomy(work, hierarchy) if hierarchy else None
        baskets = Encoder(work, table, rows, self.notes, taxonomy, options.consequent).encode(
            layout
        )

        given = options.count_among(baskets.transactions)
        if given:
            support = Support(given, options.min_support)
        else:
            support = defaults.choose_support(baskets.transactions, lambda n: self._try(baskets, n))
        itemsets = Itemsets(self._search(baskets, support.count))
        # The rules come first: they may yet be refused, and storing is the slow part.
        maker = None if options.itemsets_only else RuleMaker(itemsets, options.keep_redundant)
        confidence = self._confidence(maker) if maker else None
        rules = maker.rules(confidence, options.min_lift) if maker else None

        stored = self._store(baskets, itemsets.of_kind(options.itemsets), rules, taxonomy)
        chosen = confidence if options.min_confidence is None else None
        self.notes += defaults.chosen_note(None if given else support, chosen)
        details = {
            "layout": layout_data(layout),
            "items": baskets.items.rows,
            **threshold_details(options, support, confidence, baskets.transactions),
            **stored,
            "notes": self.notes,
        }
        if isinstance(layout, LongLayout):
            details["item_type"] = table.column(layout.item).type
        if not stored["itemsets"]:
            details["empty"] = _no_itemset_because(baskets, support.count)
        elif maker and not stored["rules"]:
            details["empty"] = self._no_rule_because(maker)
        return Findings(baskets.transactions, baskets.fingerprint, details)

    def _layout(self, table: Table, rows: str) -> BasketLayout:
        options = self.options
        layout = long_layout(table, options.transaction, options.item)
        if layout is None:
            return ColumnChooser(self.work.session, table, rows, options, self.notes).layout()
        if unusable := [flag_of(options, name) for name in given_in(picked(ItemChoice, options))]:
            raise SqlsqError(
                f"{listing(unusable)} chooses columns of a table with one transaction a row, and"
                f" {table.name} has one item a row. To leave items out, use --where."
            )
        return layout

    def _search(self, baskets: Baskets, min_count: int) -> Apriori:
        options, tracing = self.options, self.work.events.tracing
        if min_count in self._tried and not tracing:
            return self._tried[min_count]
        expands = options.itemsets == "all" or not options.itemsets_only or options.max_length
        most = limits.ITEMSETS if expands else None
        return Apriori(baskets, min_count, options.max_length, most, tracing).search()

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
        if enough and options.limits_rules:
            maker = RuleMaker(Itemsets(search), options.keep_redundant)
            rules = maker.rules(options.min_confidence, options.min_lift, single=True)
            [count] = self.work.row(f"SELECT count(*) FROM {rules}", "choose a support")
            enough = count >= defaults.ENOUGH_RULES
        return Trial(longer > 0, enough)

    def _confidence(self, maker: RuleMaker) -> float:
        options = self.options
        if options.min_confidence is not None:
            return options.min_confidence
        rules = maker.rules(None, options.min_lift, single=True)
        # An exception lowers its parent's confidence, and must not hide it.
        highest = 50 if options.differences else 90
        return defaults.choose_confidence(self.work, rules, maker.baskets.transactions, highest)

    def _store(
        self, baskets: Baskets, itemsets: str, rules: str | None, taxonomy: Taxonomy | None
    ) -> dict[str, Any]:
        session, purpose, run = self.work.session, "store the run", {"run": self.run}
        slots = {"lookup": baskets.lookup, "transactions": baskets.transactions}
        stored = {"itemsets": 0, "rules": 0}
        if taxonomy and rules and self.options.differences:
            found = find_differences(baskets, taxonomy, rules)
            session.insert("sq.stored_differences", [run | row for row in found], purpose)
            stored["differences"] = len(found)
        session.events.progress("Storing the results")
        insert = sql("store_itemsets", **slots, itemsets=itemsets)
        stored["itemsets"] = session.value(insert, purpose, run)
        if rules:
            stored["rules"] = session.value(sql("store_rules", **slots, rules=rules), purpose, run)
        if taxonomy:
            select = f"SELECT $run, item, ancestor FROM {taxonomy.ancestors}"
            session.execute(f"INSERT INTO sq.stored_ancestors {select}", purpose, run)
        return stored

    def _no_rule_because(self, maker: RuleMaker) -> str:
        select = best_measures(maker.rules(None, None, single=True), maker.baskets.transactions)
        confidence, lift = self.work.row(select, "explain the empty result")
        if confidence is not None:
            return no_rule_because(confidence, lift)
        if self.options.max_length == 1:
            return "No rule: a rule has two items or more, and --max-length is 1."
        return "No rule: no two items are frequent together."


def _no_itemset_because(baskets: Baskets, min_count: int) -> str:
    item, count = baskets.work.row(
        f"SELECT item, count FROM {baskets.items} WHERE id <= {baskets.leading}"
        " ORDER BY count DESC, item LIMIT 1",
        "explain the empty result",
    )
    return (
        f"No itemset reaches a count of {min_count:,}. The best"
        f" {'consequent' if baskets.consequents else 'item'}, {item}, reaches support"
        f" {count / baskets.transactions:.3g} ({count:,} of {baskets.transactions:,})."
    )
