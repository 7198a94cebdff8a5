"""The number that --metric names, and its exact division among segments."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from sqlsq.core.errors import SqlsqError, plural
from sqlsq.db.catalog import Column, Table
from sqlsq.db.statements import identifier
from sqlsq.mining.clock import Clock
from sqlsq.mining.options import METRIC
from sqlsq.mining.periods import Periods
from sqlsq.model.attributes import FLOATS, NUMBERS, Family, family_of

_PURPOSE = "add up the metric"
_FIXED_POINT_BITS = 90


@dataclass(frozen=True)
class Metric:
    function: str  # count, sum or avg
    column: Column | None = None

    def __str__(self) -> str:
        return f"{self.function}({self.column.name})" if self.column else self.function

    @property
    def cell(self) -> str:
        """SQL for a row's value, or NULL."""
        if self.column is None:
            return "1"
        name, family = identifier(self.column.name), family_of(self.column.type)
        if family in FLOATS:
            return f"CASE WHEN isfinite({name}) THEN {name}::DOUBLE END"
        return f"{name}::INTEGER" if family is Family.BOOLEAN else name


def metric_of(table: Table, text: str) -> Metric:
    match = METRIC.fullmatch(text)
    assert match
    function, name = match.groups()
    if function is None:
        return Metric("count")
    if not table.find_column(name) and name[0] == name[-1] == '"':
        name = name[1:-1].replace('""', '"')
    column = table.column(name)
    if family_of(column.type) not in (*NUMBERS, Family.BOOLEAN):
        raise SqlsqError(f"--metric needs a column of numbers, and {column.name} is {column.type}.")
    return Metric(function.lower(), column)


@dataclass(frozen=True)
class Part:
    """A segment's rows and the sum of their values: in the baseline, and then recently."""

    rows: tuple[int, int]
    sums: tuple[Fraction, Fraction]

    @property
    def means(self) -> tuple[Fraction, Fraction]:
        """A period without rows has the other's mean."""
        known = [total / rows for total, rows in zip(self.sums, self.rows, strict=True) if rows]
        return (known[0], known[-1]) if known else (Fraction(0), Fraction(0))


def parts_of(periods: Periods, metric: Metric, predicates: Sequence[str]) -> list[Part]:
    """One for each of the predicates, which share no row, and one for the other rows."""
    cell, unit = metric.cell, Fraction(1)
    if metric.column and family_of(metric.column.type) in FLOATS:
        # Whole numbers add up to the same in any order.
        [largest] = periods.work.row(f"SELECT max(abs({cell})) FROM {periods.rows}", _PURPOSE)
        unit = Fraction(2) ** max(math.frexp(largest or 1)[1] - _FIXED_POINT_BITS, -1000)
        cell = f"({cell} / {float(unit)!r}::DOUBLE)::HUGEINT"
    branches = "".join(f"WHEN {test} THEN {at} " for at, test in enumerate([*predicates, "true"]))
    select = (
        f"SELECT CASE {branches}END, {periods.is_recent}, count({cell}), coalesce(sum({cell}), 0)"
        f" FROM {periods.rows} GROUP BY 1, 2"
    )
    found = {
        (at, is_recent): (rows, Fraction(total) * unit)
        for at, is_recent, rows, total in periods.work.session.rows(select, _PURPOSE)
    }
    parts = []
    for at in range(len(predicates) + 1):
        before, after = (found.get((at, each), (0, Fraction(0))) for each in (False, True))
        parts.append(Part((before[0], after[0]), (before[1], after[1])))
    return parts


def check_values(periods: Periods, metric: Metric, whole: Part, notes: list[str]) -> None:
    if metric.column is None:
        return
    if not whole.rows[0] or not whole.rows[1]:
        period = "recent" if whole.rows[0] else "earlier"
        raise SqlsqError(f"No {period} row has a {metric.column.name}.")
    if missing := periods.baseline + periods.recent - sum(whole.rows):
        notes.append(f"Left out {plural(missing, 'row')} with no {metric.column.name}.")


def contributions(clock: Clock, metric: Metric, parts: Sequence[Part]) -> list[dict[str, Any]]:
    """Each part's figures for sq.changes. The last part is the remainder.

    A part is its weight times its mean: its rows a unit of time, or for an average its share of the
    rows. Mix is the change of the weight at the middle of the two means, and rate the other way
    round.
    """
    if metric.function == "avg":
        bases = [Fraction(sum(part.rows[period] for part in parts)) for period in (0, 1)]
        # Shares add up to 1, so one that grows counts by how it differs from what it displaces.
        displaced = sum(parts[-1].means) / 2
    else:
        bases, displaced = [Fraction(clock.baseline), Fraction(clock.recent)], Fraction(0)
    records = []
    for part in parts:
        old_weight, new_weight = (rows / base for rows, base in zip(part.rows, bases, strict=True))
        old, new = part.means
        mix = (new_weight - old_weight) * ((old + new) / 2 - displaced)
        rate = (new - old) * (old_weight + new_weight) / 2
        levels: list[float | None] = [float(old_weight * old), float(new_weight * new)]
        if metric.function == "avg":
            levels = [
                float(m) if rows else None for m, rows in zip(part.means, part.rows, strict=True)
            ]
        records.append(
            {
                "baseline": levels[0],
                "recent": levels[1],
                "contribution": float(mix + rate),
                "mix": float(mix) if metric.column else None,
                "rate": float(rate) if metric.column else None,
                "baseline_count": part.rows[0],
                "recent_count": part.rows[1],
            }
        )
    return records
