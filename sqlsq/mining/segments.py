"""Searches for the segments that moved a metric: the clearest, then the clearest of the rows
left.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice

from sqlsq.db.session import Row
from sqlsq.mining import limits
from sqlsq.mining.conditions import FEWER_SEGMENTS, ConditionCodes
from sqlsq.mining.metric import Metric
from sqlsq.mining.moves import Judge, Segment, Sums, steadied
from sqlsq.mining.statements import sql

_LONGEST = 3
_BEAM = 20
_FEWEST_ROWS = 10
_LEAST_SHARE_OF_THE_CHANGE = 0.03
_TRIED_AGAINST_THE_DAYS = 8
# Up to this many, all pairs of conditions are tried, and not only the best conditions' pairs.
_AFFORDABLE_PAIRS = 20_000_000
_MOST_SEGMENTS = 500_000
_MOST_CELLS = 1_000_000_000
# Nodes are counted a few at a time, so that a statement adds up about this many cells at most.
_CELLS_A_STATEMENT = 10_000_000
_JUDGED_AT_ONCE = 10_000
_LEVELS = 2**15  # so that a fourth power fits a BIGINT
_POWERS = range(len(Sums._fields))
_PURPOSE = "search for segments"


@dataclass(frozen=True)
class Candidate:
    conditions: tuple[int, ...]
    sums: Segment
    mix: float
    rate: float
    log_tests: float

    @property
    def log_p(self) -> float:
        """Of both deviations together, by χ² with two degrees, times the segments of its length."""
        return self.log_tests - (self.mix**2 + self.rate**2) / 2

    @property
    def p_value(self) -> float:
        return math.exp(min(self.log_p, 0))

    @property
    def order(self) -> tuple[object, ...]:
        """Of a segment and its opposite, the one that grew comes first."""
        return round(self.log_p, 6), -self.sums.after.rows / self.sums.both.rows, self.conditions


class SegmentSearch:
    def __init__(self, conditions: ConditionCodes, metric: Metric, significance: float) -> None:
        self.work, periods = conditions.work, conditions.periods
        self.significance, self.choices = significance, sum(conditions.by_column)
        self.width = sum(len(column.cuts) or 1 for column in conditions.layout.columns)
        cells = self.width * (periods.baseline + periods.recent)
        limits.check(
            cells, _MOST_CELLS, "conditions met by rows", f"{FEWER_SEGMENTS} Or use --where."
        )
        limits.check(self.choices, _MOST_SEGMENTS, "segments", FEWER_SEGMENTS)
        level, zero = self._levels(metric, periods.rows)
        clock = periods.clock
        self.coded = conditions.coded(
            f"{periods.is_recent} AS recent, {level} AS level, {clock.bucket} AS bucket"
        )
        select = sql("metric_patterns", coded=self.coded, last=self.choices, powers=_powers())
        self.patterns = self.work.create("patterns", select, "gather equal rows")
        self.judge = Judge(metric.function, zero, (clock.baseline, clock.recent), self._all_left())
        self._is_left = "level IS NOT NULL"

    def _levels(self, metric: Metric, rows: str) -> tuple[str, float]:
        """SQL for a value as a small whole number, and the number that stands for 0.

        The wildest values are cut back, as one of them would drown every other row in the tests.
        """
        if metric.column is None:
            return "1::BIGINT", 0
        cell = f"{metric.cell}::DOUBLE"
        ends = f"quantile_disc({cell}, [0.001, 0.999]) FILTER ({cell} <> 0)"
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
            holds = f"list_has_all(items, {list(found.conditions)})"
            self._is_left += f" AND NOT {holds}"
            select = f"FROM {self.patterns} WHERE NOT {holds}"
            self.patterns = self.work.create("patterns", select, "set rows aside")

    def _best(self) -> Candidate | None:
        left = self._all_left()
        found: dict[tuple[int, ...], Candidate] = {}
        nodes: list[tuple[int, ...]] = [()]
        for length in range(1, _LONGEST + 1):
            longer = sorted(self._longer(nodes, left), key=lambda candidate: candidate.order)
            found |= {candidate.conditions: candidate for candidate in longer}
            pairs = max(self.patterns.rows * self.width**2, len(longer) ** 2 * 100)
            tries_all = length == 1 and pairs <= _AFFORDABLE_PAIRS
            nodes = [
                candidate.conditions for candidate in (longer if tries_all else longer[:_BEAM])
            ]
        large = (
            candidate
            for candidate in sorted(found.values(), key=lambda candidate: candidate.order)
            if self.judge.share_of_the_change(candidate.sums, left.without(candidate.sums))
            >= _LEAST_SHARE_OF_THE_CHANGE
        )
        steady = map(self._against_the_days, islice(large, _TRIED_AGAINST_THE_DAYS))
        return next((each for each in steady if each.p_value <= self.significance), None)

    def _longer(self, nodes: Sequence[tuple[int, ...]], left: Segment) -> list[Candidate]:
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
                found[conditions] = Candidate(conditions, own, mix, rate, log_tests)
        return list(found.values())

    def _counted(self, nodes: Sequence[tuple[int, ...]]) -> list[Row]:
        """A node's number from 1, a further condition, and their sums."""
        totals = ", ".join(f"sum(power{n}) AS power{n}" for n in _POWERS)
        slots = {"earlier": _sums("NOT recent"), "later": _sums("recent"), "fewest": _FEWEST_ROWS}
        select = sql(
            "count_segments",
            patterns=self.patterns,
            totals=totals,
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

    def _against_the_days(self, candidate: Candidate) -> Candidate:
        holds = f"list_has_all(items, {list(candidate.conditions)})"
        rows = f"{self.coded} WHERE NOT recent AND {self._is_left}"
        counted = f"SELECT bucket, {holds} AS holds, {_powers()} FROM {rows} GROUP BY 1, 2"
        select = (
            f"SELECT {_sums('holds')}, {_sums('NOT holds')} FROM ({counted}) GROUP BY bucket"
            f" ORDER BY bucket"
        )
        days = [_segment(row) for row in self.work.session.rows(select, "compare the days")]
        mix, rate = steadied(candidate.mix, candidate.rate, days)
        return replace(candidate, mix=mix, rate=rate)


def _powers() -> str:
    return ", ".join(f"sum({' * '.join(['level'] * n) or 1}) AS power{n}" for n in _POWERS)


def _sums(test: str) -> str:
    return ", ".join(f"coalesce(sum(power{n}) FILTER ({test}), 0)" for n in _POWERS)


def _segment(sums: Sequence[int]) -> Segment:
    return Segment(Sums(*sums[: len(_POWERS)]), Sums(*sums[len(_POWERS) :]))
