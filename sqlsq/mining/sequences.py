"""One run of sequences: rules "X, and strictly later Y", counted once an entity."""

from dataclasses import dataclass, field

from sqlsq.core.errors import plural
from sqlsq.core.events import Step
from sqlsq.db.catalog import Table
from sqlsq.db.scratch import Scratch, Temporary
from sqlsq.mining import defaults, limits
from sqlsq.mining.baskets import fingerprint
from sqlsq.mining.chains import Chains
from sqlsq.mining.defaults import Support, Trial
from sqlsq.mining.findings import (
    Findings,
    no_rule_because,
    store_items,
    store_rules,
    threshold_details,
)
from sqlsq.mining.named import item_lookup
from sqlsq.mining.options import SequenceOptions, confident
from sqlsq.mining.timeline import read_timeline
from sqlsq.mining.trace import SHOWN

_MOST_TESTED = 1_000_000


@dataclass
class Sequences:
    work: Scratch
    run: str
    options: SequenceOptions
    notes: list[str] = field(default_factory=list)

    def mine(self, table: Table) -> Findings:
        work, options = self.work, self.options
        self.timeline = timeline = read_timeline(work, table, options, self.notes)
        support, chains = self._search()
        confidence = options.confidence
        if confidence is None and options.level is None:
            confidence = defaults.choose_confidence(work, self._rules(chains, None))
        rules = self._rules(chains, confidence)
        if options.level:
            rules = chains.significant(rules, options.level)

        lookup = item_lookup(work, timeline.items)
        if work.events.tracing:
            self._trace(chains, lookup)
        entities = timeline.entities
        stored = store_rules(work, self.run, rules, lookup, entities, options, is_sequence=True)
        offered = f"(FROM {timeline.items} WHERE {timeline.named.is_offered})"
        store_items(work, self.run, offered, entities)
        self.notes += defaults.chosen_note(options, support, confidence)
        details = {
            "layout": {"transaction": options.entity, "item": options.item},
            "item_type": table.column(options.item).type,
            "items": timeline.items.rows,
            **threshold_details(options, support, confidence, entities),
            "tests": chains.tests,
            **stored,
            "notes": self.notes,
        }
        if not stored["rules"]:
            often = plural(support.count, "entity", "entities")
            wanted = f"(FROM {chains.rules} WHERE {timeline.named.is_wanted})"
            details["empty"] = no_rule_because(work, wanted, options, often, options.max_length)
        return Findings(entities, fingerprint(timeline.checksum), details)

    def _search(self) -> tuple[Support, Chains]:
        options, entities = self.options, self.timeline.entities
        if given := options.count_among(entities):
            return Support(given, options.support), self._chains(given)
        if options.level:
            return defaults.lowest_support(entities, lambda n: self._chains(n, _MOST_TESTED))
        support = defaults.choose_support(entities, self._try)
        return support, self._chains(support.count)

    def _chains(self, min_count: int, most: int = limits.RULES) -> Chains:
        return Chains(self.work, self.timeline, self.options, min_count, most).search()

    def _rules(self, chains: Chains, confidence: float | None) -> str:
        lifted = f"count / expected >= {float(self.options.min_lift or 0)!r}"
        tests = f"{confident(confidence)} AND {lifted} AND {self.timeline.named.is_wanted}"
        return f"(FROM {chains.rules} WHERE {tests})"

    def _try(self, min_count: int) -> Trial:
        chains = self._chains(min_count, defaults.TOO_MANY_ITEMSETS)
        rules, frequent = self._rules(chains, self.options.confidence), chains.rules.rows
        [count] = self.work.row(f"SELECT count(*) FROM {rules}", "choose a support")
        enough = frequent >= defaults.ENOUGH_ITEMSETS and count >= defaults.ENOUGH_RULES
        return Trial(frequent > 0, enough)

    def _trace(self, chains: Chains, lookup: Temporary) -> None:
        session, purpose, items = self.work.session, "trace the search", self.timeline.items
        frequent = chains.levels[0].rows
        verdict = f"CASE WHEN id IN (SELECT id FROM {chains.levels[0]}) THEN '' ELSE 'in' END"
        select = (
            f"SELECT item, count, {verdict} || 'frequent' FROM {items} ORDER BY id LIMIT {SHOWN}"
        )
        header, rows = ("item", "entities", "verdict"), session.rows(select, purpose)
        candidates, pruned, listed = items.rows, 0, items.rows
        for length, level in enumerate(chains.levels, start=1):
            if length > 1:
                first = (
                    "array_to_string(list_transform(steps[:-2], lambda id: names[id]), ', then ')"
                )
                select = f"SELECT {first}, names[id], count FROM {level}, {lookup} ORDER BY ALL"
                header, listed = ("first", "later", "entities"), level.rows
                rows = session.rows(f"{select} LIMIT {SHOWN}", purpose)
                candidates = items.rows**length
                pruned = candidates - chains.levels[length - 2].rows * frequent
            title = f"Level {length}" + (f" (the first {SHOWN})" if listed > SHOWN else "")
            outcome = (
                f"{plural(candidates, 'candidate')}, {pruned:,} pruned, {level.rows:,} frequent"
            )
            self.work.events.step(Step(title, header, rows, outcome))
