"""Finds the frequent chains of events, a step at a time, and tests them as rules."""

from dataclasses import dataclass, field
from functools import cached_property

from sqlsq.db.scratch import Scratch, Temporary
from sqlsq.mining import limits
from sqlsq.mining.fisher import with_p_values
from sqlsq.mining.options import SequenceOptions
from sqlsq.mining.significance import chain_tests, tests_of_rule
from sqlsq.mining.statements import sql, subquery
from sqlsq.mining.timeline import Timeline

_REMEDY = (
    "Raise --min-support or --min-count, or set --consequent, a shorter --max-gap or a lower"
    " --max-length."
)
_MOST_EVENT_PAIRS = 2_000_000_000
_PURPOSE = "count the sequences"


@dataclass
class Chains:
    work: Scratch
    timeline: Timeline
    options: SequenceOptions
    min_count: int
    most: int = limits.RULES
    levels: list[Temporary] = field(default_factory=list)  # chain, id, steps, count, by length

    def search(self) -> "Chains":
        work, timeline = self.work, self.timeline
        frequent = f"{timeline.items} WHERE count >= {self.min_count} AND {timeline.named.is_kept}"
        select = f"SELECT id AS chain, id, [id] AS steps, count FROM {frequent}"
        self.levels = [work.create("chains", select, _PURPOSE)]
        events = f"{timeline.events} SEMI JOIN {self.levels[0]} USING (id)"
        ends = f"(SELECT id AS chain, entity, low, high FROM {events})"
        for length in range(2, self.options.max_length + 1):
            work.events.progress(f"Counting sequences of {length} steps")
            windows = work.create("windows", sql("chain_windows", ends=ends), _PURPOSE)
            reached = self._reached(windows, events, is_last=length == self.options.max_length)
            self._count(windows, reached)
            if not self.levels[-1].rows:
                break
            ends = (
                f"(SELECT longer.chain, entity, low, high FROM {reached} AS reached JOIN"
                f" {self.levels[-1]} AS longer ON parent = reached.chain AND longer.id ="
                f" reached.id)"
            )
        return self

    def _reached(self, windows: Temporary, events: str, is_last: bool) -> str:
        """SQL for the events that follow each chain."""
        work = self.work
        wanted = f"(FROM {events} WHERE {self.timeline.named.is_offered if is_last else 'true'})"
        if self.options.max_gap is not None:
            size = f"SELECT sum(high - low) FROM {windows}"
            reached = subquery("reached_soon", windows=windows, timeline=wanted)
        else:
            latest = (
                f"(SELECT entity, max(low) AS latest, count(*) AS n FROM {windows} GROUP BY ALL)"
            )
            select = f"FROM {wanted} JOIN {latest} USING (entity) WHERE previous <= latest"
            followers = work.create("followers", select, _PURPOSE)
            size = f"SELECT sum(n) FROM {followers}"
            reached = subquery("reached_ever", windows=windows, followers=followers)
        [pairs] = work.row(size, "size the search")
        limits.check(pairs or 0, _MOST_EVENT_PAIRS, "pairs of events compared", _REMEDY)
        return reached

    def _count(self, windows: Temporary, reached: str) -> None:
        work, firsts = self.work, reached
        if self.options.max_gap is not None:
            firsts = (
                f"(SELECT chain, id, max(spared) AS spared FROM {reached} GROUP BY chain, id,"
                f" entity)"
            )
        select = sql("count_chains", firsts=firsts, limit=limits.CANDIDATES + 1)
        counted = work.create("counted", select, _PURPOSE)
        limits.check(counted.rows, limits.CANDIDATES, "candidate sequences", _REMEDY)
        select = f"SELECT chain, sum(high - low)::BIGINT AS exposed FROM {windows} GROUP BY chain"
        exposures = work.create("exposures", select, _PURPOSE)
        if len(self.levels) == 1:
            self._controls = {"pairs": counted, "exposures": exposures}
        slots = {"counted": counted, "exposures": exposures, "min_count": self.min_count}
        select = sql("longer_chains", chains=self.levels[-1], **slots)
        self.levels.append(work.create("chains", select, _PURPOSE))
        limits.check(sum(level.rows for level in self.levels[1:]), self.most, "rules", _REMEDY)

    @property
    def tests(self) -> list[int]:
        """What the p-values of rules of two steps, three steps and so on are multiplied by."""
        items, consequents = self.levels[0].rows, self.timeline.named.consequents
        return [chain_tests(items, consequents, n) for n in range(2, len(self.levels) + 1)]

    @cached_property
    def rules(self) -> Temporary:
        """Every frequent chain that ends in a wanted item, with its expected count and p-value."""
        timeline = self.timeline
        chains = " UNION ALL ".join(f"FROM {level}" for level in self.levels[1:])
        tables = sql(
            "tested_chains",
            chains=f"(FROM ({chains}) WHERE {timeline.named.is_offered})",
            timeline=timeline.events,
            events=timeline.events.rows,
            items=timeline.items,
            tests=tests_of_rule(self.tests),
            **self._controls,
        )
        return self.work.create("rules", f"FROM {with_p_values(tables)}", "test the rules")

    def significant(self, rules: str, level: float) -> str:
        """Those of the `rules` that neither chance nor a shorter chain explains."""
        rules = f"(FROM {rules} WHERE p_value <= {level!r})"
        tables = sql(
            "simpler_chains", rules=rules, every=self.rules, tests=tests_of_rule(self.tests)
        )
        no_better = f"(FROM {with_p_values(tables)} WHERE p_value > {level!r})"
        return f"(FROM {rules} ANTI JOIN {no_better} USING (antecedent, consequent))"
