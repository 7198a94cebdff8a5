"""Measures new rows as a run's own were measured."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from sqlglot import exp, parse_one

from sqlsq.applying.census import has_magnitude, logarithm, magnitude_sums
from sqlsq.db.trees import case, column, number
from sqlsq.model.attributes import Attribute
from sqlsq.model.conditions import Condition, Operator, one_of
from sqlsq.model.rules import Rule
from sqlsq.monitoring.expecting import Baseline
from sqlsq.monitoring.matching import Match
from sqlsq.monitoring.samples import Gauge, Sample, logarithms_of, share_of
from sqlsq.monitoring.scanning import Group, Sums, Total, scan
from sqlsq.store.inputs import Magnitude
from sqlsq.targets.tallies import FIXED_POINT
from sqlsq.voting.flat import FlatVotes

_ALL, _ROWS = "all", "rows"
# Keeps a wild value's square finite.
_FARTHEST = 1e30
# Rounded this far, a sum of doubles does not show the order in which it was taken.
_DIGITS = 7

Found = Iterator[tuple[Gauge, Sample | None]]


@dataclass(frozen=True)
class Observer:
    baseline: Baseline
    match: Match

    def samples(
        self, rows: exp.Select, by: exp.Expr | None
    ) -> tuple[dict[str | None, dict[Gauge, Sample]], dict[str | None, int]]:
        """For each period: what it shows, and its number of rows."""
        model, is_list = self.baseline.model, self.baseline.is_list
        totals: dict[Any, Total] = {
            _ROWS: Total({}, [exp.Count(this=exp.Star())]),
            _ALL: Total({"r0": number(1)}, self._rule_sums("r0")),
            **{each: self._column_total(at, each) for at, each in enumerate(model.attributes)},
        }
        for at, rule in enumerate(() if is_list else self.match.model.rules, start=1):
            mark = case([(self.match.predicates.body(rule.body), number(1))])
            totals[at] = Total({f"r{at}": mark}, self._rule_sums(f"r{at}"))
        cells = self._common_cells() | ({"period": by} if by else {})
        groups = (len(model.classes) + 2) * (len(model.rules) + 1 if is_list else 1)
        periods = scan(self.match.engine, rows, cells, totals, groups)
        samples = {
            period: {g: s for g, s in (*self._of_columns(sums), *self._of_rules(sums)) if s}
            for period, sums in periods.items()
        }
        return samples, {
            period: _added(sums[_ROWS].values())[0] for period, sums in periods.items()
        }

    def _common_cells(self) -> dict[str, exp.Expr]:
        match, model = self.match, self.baseline.model
        predicates, target = match.predicates, match.target
        label: exp.Expr = exp.Null()
        rule: exp.Expr = exp.Null()
        cells: dict[str, exp.Expr] = {}
        if self.baseline.is_list:
            rule = FlatVotes(match.model, predicates).deciding_rule()
        if match.count:
            cells["times"] = exp.cast(predicates.cell(match.count), FIXED_POINT, copy=False)
        if target and model.target.ordered:
            value = exp.cast(predicates.cell(target), "DOUBLE", copy=False)
            is_tame = exp.LT(this=exp.Abs(this=value.copy()), expression=number(_FARTHEST))
            label, centre = case([(is_tame, number(0))]), predicates.dialect.double(self._centre)
            gap = exp.Sub(this=value, expression=exp.paren(centre))
            cells["value"] = case([(is_tame.copy(), gap)])
            cells["weight"] = predicates.dialect.double(1)
            for each in filter(None, (match.count, match.weight)):
                factor = exp.cast(predicates.cell(each), "DOUBLE", copy=False)
                cells["weight"] = exp.Mul(this=cells["weight"], expression=factor)
        elif target:
            label = predicates.position_of(target, model.classes)
        return cells | {"label": exp.cast(label, "INT"), "rule": exp.cast(rule, "INT")}

    @cached_property
    def _centre(self) -> float:
        """Taken off a numeric target, so that its squares keep their digits."""
        return next((rule.mean for rule in self.baseline.model.rules if rule.mean), 0.0)

    def _rule_sums(self, mark: str) -> list[exp.Expr]:
        """The observations where the mark is 1 and not NULL, and the moments of a number."""
        sums = [f"SUM({mark} * times)" if self.match.count else f"COUNT({mark})"]
        if self.match.target and self.baseline.model.target.ordered:
            factors = ("1", '"value"', '"value" * "value"', '"weight"')
            sums += [f'SUM({mark} * "weight" * {factor})' for factor in factors]
        return [parse_one(each, read="duckdb") for each in sums]

    def _column_total(self, at: int, trained: Attribute) -> Total:
        """Its known cells, then either its magnitude or the cells with a value of training."""
        predicates, attribute = self.match.predicates, self.match.attributes[trained]
        is_known = predicates.condition(Condition(attribute, Operator.KNOWN))
        cells = {f"k{at}": case([(is_known, number(1))])}
        sums: list[exp.Expr] = [exp.Count(this=column(f"k{at}"))]
        if has_magnitude(trained):
            cells[f"c{at}"] = logarithm(predicates.column_of(attribute))
            sums += magnitude_sums(f"c{at}")
        elif values := self._values_of(trained):
            is_seen = predicates.condition(one_of(attribute, map(trained.parse, values)))
            cells[f"c{at}"] = case([(is_seen, number(1))])
            sums.append(exp.Count(this=column(f"c{at}")))
        return Total(cells, sums)

    def _values_of(self, attribute: Attribute) -> list[str]:
        census = self.baseline.input.columns.get(attribute.name.lower())
        return list(census.values or ()) if census else []

    def _of_columns(self, sums: Sums) -> Found:
        model, [rows] = self.baseline.model, _added(sums[_ROWS].values())
        for attribute in model.attributes:
            name, (known, *more) = attribute.name, _added(sums[attribute].values())
            yield Gauge(name, "missing"), share_of(rows - known, rows)
            if has_magnitude(attribute):
                yield Gauge(name, "magnitude"), logarithms_of(Magnitude(*map(int, more)))
            elif more:
                yield Gauge(name, "unknown"), share_of(known - more[0], rows)
        if not model.target.ordered:
            unknown = _size(sums[_ROWS], lambda label: label == -1)
            labelled = _size(sums[_ROWS], lambda label: label is not None)
            yield Gauge(model.target.name, "unknown"), share_of(unknown, labelled)

    def _of_rules(self, sums: Sums) -> Found:
        is_list, everyone = self.baseline.is_list, _size(sums[_ALL])
        decided: dict[int | None, dict[Group, Sequence[Any]]] = {}
        for group, figures in sums[_ALL].items():
            decided.setdefault(group.rule, {})[group] = figures
        for at, rule in enumerate(self.baseline.model.rules, start=1):
            own = decided.get(at, {}) if is_list else sums[at]
            if is_list or not rule.is_default:
                yield Gauge(at, "firing"), share_of(_size(own), everyone)
            yield Gauge(at, self.baseline.outcome(rule)[0]), self._outcome(rule, own)

    def _outcome(self, rule: Rule, own: dict[Group, Sequence[Any]]) -> Sample | None:
        labelled = {group: figures for group, figures in own.items() if group.label is not None}
        if not self.baseline.model.target.ordered:
            hit = self.baseline.outcome(rule)[1]
            return share_of(_size(own, lambda label: label == hit), _size(labelled))
        _, weight, total, squares, weight_squares = _added(labelled.values()) or [0] * 5
        if not weight or not math.isfinite(weight_squares + squares):
            return None
        gap = total / weight
        # Uneven weights are less evidence than as many equal ones.
        moments = (weight**2 / weight_squares, gap, max(0, squares / weight - gap**2))
        sample = Sample(*(float(f"{moment:.{_DIGITS}g}") for moment in moments))
        return replace(sample, mean=self._centre + sample.mean)


def _added(sums: Iterable[Sequence[Any]]) -> list[Any]:
    return [sum(each) for each in zip(*sums, strict=True)]


def _size(
    groups: dict[Group, Sequence[Any]], wanted: Callable[[int | None], bool] = lambda label: True
) -> float:
    return float(sum(figures[0] for group, figures in groups.items() if wanted(group.label)))
