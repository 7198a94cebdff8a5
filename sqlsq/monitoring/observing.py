"""Measures new rows as a run's own were measured."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Any, NamedTuple

from sqlglot import exp

from sqlsq.applying.census import has_magnitude, logarithm
from sqlsq.applying.tallying import Mark, Tallying
from sqlsq.core.errors import SqlsqError
from sqlsq.db.trees import column, filled, number, one_if, total
from sqlsq.model.attributes import Value, spell_briefly
from sqlsq.model.conditions import Condition, Operator, one_of
from sqlsq.model.derivations import leaves
from sqlsq.monitoring.expecting import Baseline
from sqlsq.monitoring.matching import Match
from sqlsq.monitoring.samples import (
    SCORE,
    Gauge,
    Sample,
    dependence_of,
    distribution_of,
    logarithms_of,
    share_of,
)
from sqlsq.rows.population import Population
from sqlsq.store.inputs import Magnitude
from sqlsq.targets.tallies import EVERY_ROW, Size, Strata, Tally, tally_of, whole_of
from sqlsq.voting.flat import FlatVotes

MOST_PERIODS = 1000
NO_PERIOD = "(none)"

Found = Iterator[tuple[Gauge, Sample | None]]


class Period(NamedTuple):
    rows: int
    dependence: float  # how many of its observations are worth one
    samples: dict[Gauge, Sample]


@dataclass(frozen=True)
class Observer:
    baseline: Baseline
    match: Match

    def periods(self, population: Population, by: exp.Expr | None) -> dict[str | None, Period]:
        """In order. It takes one scan for hundreds of rules and columns."""
        parts = by or exp.cast(number(0), "INT")
        tallying = Tallying(population, parts=parts, predicates=self.match.predicates)
        votes = FlatVotes(self.match.model, self.match.predicates)
        cells, keys = self._score_cells(votes)
        entries: dict[Any, list[tuple[Any, Value, Size]]] = defaultdict(list)
        for part, stratum, key, mark, size in tallying.scan(self._marks(tallying), keys, cells):
            own = entries[_period(part)]
            own += ((each, stratum, size) for each in self._keys_of(mark, *key))
            if len(entries) > MOST_PERIODS:
                raise SqlsqError(
                    f"--by gives too many periods; the most is {MOST_PERIODS:,}. Round it, as in"
                    " date_trunc('week', day), or pick rows with --where."
                )
        evidence = {_period(part): own for part, own in tallying.evidence().items()}

        def period(part: Any) -> Period:
            tally = tally_of(entries[part])
            every = whole_of(tally[EVERY_ROW])
            found = (*self._of_the_score(tally), *self._of_columns(tally), *self._of_rules(tally))
            dependence = dependence_of(float(every.observations), evidence.get(part, {}))
            return Period(every.rows, dependence, {gauge: each for gauge, each in found if each})

        in_order = sorted(entries, key=lambda part: (part is None, part))
        return {_name(part) if by else None: period(part) for part in in_order}

    def _score_cells(self, votes: FlatVotes) -> tuple[dict[str, exp.Expr], list[exp.Expr]]:
        """The score, and the keys: a list's deciding rule, the score's range, and the flag."""
        target, score = self.match.target, column("sqlsq score")
        ends = (votes.dialect.double(end) for end, _ in self.baseline.score_ranges[:-1])
        above = (one_if(exp.GT(this=score.copy(), expression=end)) for end in ends)
        rule = votes.deciding_rule() if self.baseline.is_list else number(0)
        is_flagged = (
            None
            if target.event is None
            else votes.verdict(lambda at: number(int(at == target.event)))
        )
        keys = (rule, total([*above]), is_flagged or number(0))
        return {"sqlsq score": target.score(votes)}, [exp.cast(each, "INT") for each in keys]

    def _marks(self, tallying: Tallying) -> dict[Any, Mark]:
        match, predicates = self.match, self.match.predicates
        moments = tallying.weighed(_with_squares(match.target.sums(predicates)))
        of_score = tallying.weighed(
            _with_squares([match.target.standardised(column("sqlsq score"), predicates.dialect)]),
            by_count=True,
        )
        marks: dict[Any, Mark] = {EVERY_ROW: Mark(None, [*moments, *of_score])}
        for at, rule in enumerate(() if self.baseline.is_list else match.model.rules, start=1):
            marks[at] = Mark(predicates.body(rule.body), moments)
        labels = {self.baseline.model.target: match.labels} if match.labels else {}
        for trained, attribute in (match.attributes | labels).items():
            marks[trained, "known"] = Mark(
                predicates.condition(Condition(attribute, Operator.KNOWN))
            )
            census = self.baseline.input.columns.get(trained.name.lower())
            if has_magnitude(trained):
                steps = logarithm(predicates.value(attribute))
                has_one = exp.Not(this=exp.Is(this=steps.copy(), expression=exp.Null()))
                marks[trained, "sized"] = Mark(
                    has_one, tallying.weighed(_with_squares([steps]), by_count=True)
                )
            elif census and census.values:
                values = map(trained.parse, census.values)
                marks[trained, "seen"] = Mark(predicates.condition(one_of(attribute, values)))
        return marks

    def _keys_of(
        self, mark: Any, rule: int | None, range_: int, is_flagged: int | None
    ) -> list[Any]:
        if mark != EVERY_ROW:
            return [mark]
        return [mark, ("range", range_), ("flagged", is_flagged), *[rule] * self.baseline.is_list]

    def _of_the_score(self, tally: Tally) -> Found:
        target, every = self.match.target, whole_of(tally[EVERY_ROW])
        watched = target.watched(self.baseline.train, self.baseline.details)
        if len(ranges := self.baseline.score_ranges) > 1:
            sizes = [_size(tally["range", at]) for at in range(len(ranges))]
            yield Gauge(SCORE, "psi"), distribution_of(sizes)
        if "flagged" in watched:
            yield (
                Gauge(SCORE, "flagged"),
                share_of(_size(tally["flagged", 1]), float(every.observations)),
            )
        if "mean" in watched:
            yield (
                Gauge(SCORE, "mean"),
                self._mean(every.observations, every.observations, every.sums[-2:]),
            )
        if "rate" in watched:
            yield Gauge(SCORE, "rate"), self._outcome(tally[EVERY_ROW], target.event)

    def _of_columns(self, tally: Tally) -> Found:
        model, rows = self.baseline.model, _size(tally[EVERY_ROW])
        for attribute in (*leaves(model.attributes), model.target):
            name, known = attribute.name, _size(tally[attribute, "known"])
            census = self.baseline.input.columns.get(name.lower())
            if attribute != model.target:
                yield Gauge(name, "missing"), share_of(rows - known, rows)
            if (sized := whole_of(tally[attribute, "sized"])).observations:
                magnitude = Magnitude(*map(float, (sized.observations, *sized.sums)))
                yield Gauge(name, "magnitude"), logarithms_of(magnitude)
            elif census and census.values:
                yield (
                    Gauge(name, "unknown"),
                    share_of(known - _size(tally[attribute, "seen"]), rows),
                )
        if self.baseline.train.class_sizes:
            labelled = _labelled(tally[EVERY_ROW])
            unknown = {
                value: size for value, size in labelled.items() if value not in model.classes
            }
            yield Gauge(model.target.name, "unknown"), share_of(_size(unknown), _size(labelled))

    def _of_rules(self, tally: Tally) -> Found:
        for at, rule in enumerate(self.baseline.model.rules, start=1):
            if self.baseline.is_list or not rule.is_default:
                yield Gauge(at, "firing"), share_of(_size(tally[at]), _size(tally[EVERY_ROW]))
            measure, hit = self.baseline.outcome(rule)
            yield Gauge(at, measure), self._outcome(tally[at], hit)

    def _outcome(self, strata: Strata, hit: int | None) -> Sample | None:
        """The share of a class among the labelled rows, or their mean."""
        labelled = whole_of(_labelled(strata))
        if hit is None or not self.baseline.train.class_sizes:
            return self._mean(labelled.observations, labelled.weight, labelled.sums[:2])
        hits = strata.get(self.baseline.model.classes[hit], Size())
        return share_of(float(hits.observations), float(labelled.observations))

    def _mean(
        self, observations: Decimal, weight: Decimal, sums: Sequence[Decimal]
    ) -> Sample | None:
        if not weight:
            return None
        mean, square = (float(each / weight) for each in sums)
        centre, spread = self.match.target.scale
        # Weights are scaled to add up to no more than the evidence that they are.
        rows = float(min(observations, weight))
        return Sample(rows, centre + spread * mean, spread**2 * max(0, square - mean**2))


def _with_squares(values: Sequence[exp.Expr]) -> list[exp.Expr]:
    return [each for value in values for each in (value, filled(":x * :x", x=value))]


def _labelled(strata: Strata) -> Strata:
    return {value: size for value, size in strata.items() if value is not None}


def _size(strata: Strata) -> float:
    return float(whole_of(strata).observations)


def _period(value: Any) -> Any:
    if isinstance(value, list | dict | bytes | bytearray):
        raise SqlsqError("--by must give a date, a number or a text.")
    return value if value == value else None


def _name(period: Any) -> str:
    return NO_PERIOD if period is None else spell_briefly(period)
