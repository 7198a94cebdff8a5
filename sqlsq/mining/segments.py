"""Searches for the segments that moved a metric: the clearest, then that of the rows left."""

import math
from collections.abc import Iterator, Sequence
from itertools import chain, islice

from sqlsq.db.session import Row
from sqlsq.mining import limits
from sqlsq.mining.clock import Clock
from sqlsq.mining.conditions import FEWER_SEGMENTS, ConditionCodes
from sqlsq.mining.metric import Metric
from sqlsq.mining.moves import Candidate, Judge, Node, Segment, Sums, holds
from sqlsq.mining.scatter import BaselineDays
from sqlsq.mining.statements import sql

_LONGEST = 3
_BEAM = 20
FEWEST_ROWS = 10
CUT_BACK = 0.001  # the share of the values at each end
LEAST_SHARE_OF_THE_CHANGE = 0.03
# Steady days may make a move significant, so a few are tried even if they are not by themselves.
_ALWAYS_TRIED = 8
# Up to this many, all pairs of conditions are tried, and not only the best conditions' pairs.
_AFFORDABLE_PAIRS = 20_000_000
_MOST_SEGMENTS = 500_000
_MOST_CELLS = 1_000_000_000
# Nodes are counted a few at a time, so that a statement adds up about this many cells at most.
_CELLS_A_STATEMENT = 10_000_000
_JUDGED_AT_ONCE = 10_000
_LEVELS = 2**15  # so that a fourth power fits a BIGINT
_POWERS = range(len(Sums._fields))
_TOTALS = ", ".join(f"sum(power{n}) AS power{n}" for n in _POWERS)
_PURPOSE = "search for segments"


class SegmentSearch:
    def __init__(
        self, conditions: ConditionCodes, clock: Clock, metric: Metric, significance: float
    ) -> None:
        self.work, periods = conditions.work, conditions.periods
        self.significance, self.choices = significance, sum(conditions.by_column)
        self.width = sum(len(column.cuts) or 1 for column in conditions.layout.columns)
        cells = self.width * (periods.baseline + periods.recent)
        limits.check(
            cells, _MOST_CELLS, "conditions met by rows", f"{FEWER_SEGMENTS} Or use --where."
        )
        limits.check(self.choices, _MOST_SEGMENTS, "segments", FEWER_SEGMENTS)
        level, zero = self._levels(metric, periods.rows)
        coded = conditions.coded(
            f"{periods.is_recent} AS recent, {level} AS level, {clock.bucket} AS bucket"
        )
        # Every row meets the condition 0, which so counts a whole node.
        items = f"list_prepend(0, list_filter(items, lambda id: id <= {self.choices})) AS items"
        powers = ", ".join(f"sum({' * '.join(['level'] * n) or 1}) AS power{n}" for n in _POWERS)
        select = f"SELECT {items}, recent, bucket, {powers} FROM {coded} WHERE level IS NOT NULL"
        self.days = self.work.create("days", f"{select} GROUP BY ALL", "gather equal rows")
        self.work.drop(coded)
        select = f"SELECT items, recent, {_TOTALS} FROM {self.days} GROUP BY ALL"
        self.patterns = self.work.create("patterns", select, "gather equal rows")
        self.judge = Judge(metric.function, zero, (clock.baseline, clock.recent), self._all_left())
        self.exhausted = 0  # up to this length, the last search counted all segments

    def _levels(self, metric: Metric, rows: str) -> tuple[str, float]:
        """SQL for a value as a small whole number, and the number that stands for 0.

        The wildest values are cut back, as one of them would drown every other row in the tests.
        """
        if metric.column is None:
            return "1::BIGINT", 0
        cell = f"{metric.cell}::DOUBLE"
        ends = f"quantile_disc({cell}, [{CUT_BACK}, {1 - CUT_BACK}]) FILTER ({cell} <> 0)"
        select = f"SELECT {ends}, bool_or({cell} = 0) FROM {rows}"
        found, has_zeros = self.work.row(select, "find the usual values")
        usual = [*(found or ()), *([0.0] if has_zeros else ())]
        low, high = min(usual), max(usual)
        step = (high / _LEVELS - low / _LEVELS) or 1.0
        inside = f"greatest({low!r}::DOUBLE, least({high!r}::DOUBLE, {cell}))"
        level = f"round({inside} / {step!r}::DOUBLE - {low / step!r}::DOUBLE)::BIGINT"
        return f"CASE WHEN {cell} IS NOT NULL THEN {level} END", -low / step

    def segments(self) -> Iterator[Candidate]:
        while found := self._best():
            yield found
            others = f"WHERE NOT {holds(found.conditions)}"
            self.patterns, self.days = (
                self.work.create("patterns", f"FROM {table} {others}", "set rows aside")
                for table in (self.patterns, self.days)
            )

    def _best(self) -> Candidate | None:
        left = self._all_left()
        longest = self._longer([()], left)
        found, days = [*longest], BaselineDays(self.work, self.days, longest)
        self.exhausted = 1
        for length in range(1, _LONGEST):
            pairs = max(self.patterns.rows * self.width**2, len(longest) ** 2 * 100)
            tries_all = len(longest) <= _BEAM or (length == 1 and pairs <= _AFFORDABLE_PAIRS)
            self.exhausted += tries_all and self.exhausted == length
            extended = longest if tries_all else self._beam(longest, days)
            longest = self._longer([each.conditions for each in extended], left)
            found += longest
        large = [
            candidate
            for candidate in sorted(found, key=lambda candidate: candidate.order)
            if self.judge.share_of_the_change(candidate.sums, left.without(candidate.sums))
            >= LEAST_SHARE_OF_THE_CHANGE
        ]
        hopeful = large[: max(sum(map(self._is_significant, large)), _ALWAYS_TRIED)]
        return next(filter(self._is_significant, days.steadied(hopeful)), None)

    def _beam(self, candidates: Sequence[Candidate], days: BaselineDays) -> list[Candidate]:
        """The best, and the next best if those move from day to day anyway, as the weather does."""
        hopeful = [*filter(self._is_significant, candidates)]
        steady = filter(self._is_significant, days.steadied(hopeful))
        others = islice(chain(steady, candidates[len(hopeful) :]), _BEAM)
        return [*{each.conditions: each for each in (*candidates[:_BEAM], *others)}.values()]

    def _is_significant(self, candidate: Candidate) -> bool:
        return candidate.p_value <= self.significance

    def _longer(self, nodes: Sequence[Node], left: Segment) -> list[Candidate]:
        if not nodes or not self.choices:
            return []
        rows = self._counted(nodes)
        length = len(nodes[0]) + 1
        # Each length gets half of the chance of a false alarm that the shorter ones leave.
        log_tests = math.log(max(math.comb(self.choices, length), 1) << length)
        sizes = {node: sum(sums[:: len(_POWERS)]) for node, id, *sums in rows if id == 0}
        found = {}
        for done, (node, id, *sums) in enumerate(rows):
            if done % _JUDGED_AT_ONCE == 0:
                self.work.events.progress("Judging segments", done / len(rows))
            conditions, own = tuple(sorted((*nodes[node - 1], id))), _segment(sums)
            if own.both.rows < sizes[node] and conditions not in found:
                rest = left.without(own)
                mix, rate = self.judge.mix(own, rest), self.judge.rate(own, rest)
                found[conditions] = Candidate(nodes[node - 1], id, own, mix, rate, log_tests)
        return sorted(found.values(), key=lambda candidate: candidate.order)

    def _counted(self, nodes: Sequence[Node]) -> list[Row]:
        """A node's number from 1, a further condition, and their sums."""
        slots = {"earlier": _sums("NOT recent"), "later": _sums("recent"), "fewest": FEWEST_ROWS}
        select = sql(
            "count_segments",
            patterns=self.patterns,
            totals=_TOTALS,
            limit=_MOST_SEGMENTS + 1,
            **slots,
        )
        size = _CELLS_A_STATEMENT // (self.patterns.rows * self.width + 1) + 1
        rows: list[Row] = []
        for start in range(0, len(nodes), size):
            self.work.events.progress("Searching for segments", start / len(nodes))
            values = {"nodes": [list(node) or [0] for node in nodes[start : start + size]]}
            found = self.work.session.rows(select, _PURPOSE, values)
            rows += [(start + node, *rest) for node, *rest in found]
            limits.check(len(rows), _MOST_SEGMENTS, "segments", FEWER_SEGMENTS)
        return rows

    def _all_left(self) -> Segment:
        select = f"SELECT {_sums('NOT recent')}, {_sums('recent')} FROM {self.patterns}"
        return _segment(self.work.row(select, _PURPOSE))


def _sums(test: str) -> str:
    return ", ".join(f"coalesce(sum(power{n}) FILTER ({test}), 0)" for n in _POWERS)


def _segment(sums: Sequence[int]) -> Segment:
    return Segment(Sums(*sums[: len(_POWERS)]), Sums(*sums[len(_POWERS) :]))
