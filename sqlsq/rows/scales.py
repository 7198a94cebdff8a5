"""The scale of a source's weights and of a numeric target, which later passes divide out."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

from sqlglot import exp

from sqlsq.core.errors import SqlsqError
from sqlsq.db.trees import case, column, filled, named, number, select
from sqlsq.model.attributes import Attribute
from sqlsq.rows.population import Population
from sqlsq.targets.base import Moments
from sqlsq.targets.number import LARGEST_NUMBER

LARGEST_COUNT = 10**15
# Rounded this far, a sum of doubles does not show the order in which it was taken.
_DIGITS = 6
_LIKE_A_COUNT = re.compile(r"(?i)n|w|(.*[\W_])?(count|cnt|freq|frequency|times|p?weight|p?wg?t)s?")
_RARE_FREQUENCY = 3


def with_scales(population: Population) -> tuple[Population, list[str]]:
    """Also refuses bad counts, weights and numbers. Returns notes too.

    Weights are scaled to add up to Kish's effective number of rows, (Σw)² / Σw². So their own
    scale changes nothing, and uneven ones are less evidence than as many equal ones.
    """
    columns, notes = population.columns, list[str]()
    if columns.count:
        _check_range(
            population, "count", columns.count, _extent(population, columns.count), LARGEST_COUNT
        )
    if columns.survey_weight:
        population = _with_survey_unit(population, columns.survey_weight)
    if columns.weight:
        population, notes = _with_weight_unit(population, columns.weight)
    if population.is_labelled_only:
        population = population.predicting(population.target.scaled(partial(_moments, population)))
    return population, notes


class _Extent(NamedTuple):
    missing: int
    least: float
    greatest: float
    more: Sequence[Any]


def _value(population: Population, attribute: Attribute) -> exp.Expr:
    return exp.cast(population.engine.predicates.cell(attribute), "DOUBLE", copy=False)


def _extent(population: Population, attribute: Attribute, *more: exp.Expr) -> _Extent:
    """`more` are aggregates of the columns `value` and `times`, which is 0 in a given holdout."""
    times = case([(population.in_part("train"), population.observations())], number(0))
    cells = [
        named(_value(population, attribute), "value"),
        named(exp.cast(times, "DOUBLE"), "times"),
    ]
    missing = exp.Sub(this=exp.Count(this=exp.Star()), expression=exp.Count(this=column("value")))
    ends = (kind(this=column("value")) for kind in (exp.Min, exp.Max))
    query = select([missing, *ends, *more], population.select(cells))
    [(absent, least, greatest, *rest)] = population.engine.rows(query, f"read {attribute.name}")
    return _Extent(absent, least or 0, greatest or 0, rest)


def _check_range(
    population: Population, role: str, attribute: Attribute, extent: _Extent, most: float
) -> None:
    if extent.missing or extent.least < 0 or extent.greatest > most:
        raise SqlsqError(
            f"The {role} '{attribute.name}' is negative, missing or above {most:.0e} in some rows."
            " Mend them, or leave them out with --where."
        )


def _with_survey_unit(population: Population, weight: Attribute) -> Population:
    sums = ('SUM("times" * LEAST("value", 1e100))', 'SUM("times")')
    extent = _extent(
        replace(population, columns=replace(population.columns, survey_weight=None)),
        weight,
        *map(filled, sums),
    )
    _check_range(population, "survey weight", weight, extent, 1e100)
    total, seen = extent.more
    return replace(population, survey_unit=_rounded(total / seen, _DIGITS)) if total else population


def _with_weight_unit(population: Population, weight: Attribute) -> tuple[Population, list[str]]:
    sums = (
        'SUM("times" * LEAST("value", 1e100))',
        'SUM("times" * LEAST("value", 1e100) * LEAST("value", 1e100))',
        'MAX(CASE WHEN "value" = FLOOR("value") THEN 0 ELSE 1 END)',
    )
    extent = _extent(population, weight, *map(filled, sums))
    _check_range(population, "weight", weight, extent, 1e100)
    total, squares, has_fractions = extent.more
    if not total or not squares:
        return population, []
    unit = extent.greatest, _rounded(squares / total / extent.greatest, _DIGITS)
    notes = []
    is_rare = (
        not has_fractions and extent.least <= _RARE_FREQUENCY and extent.least < extent.greatest
    )
    if not population.is_counted and (is_rare or _LIKE_A_COUNT.fullmatch(weight.name)):
        notes.append(
            f"--weight says how much a row matters, and leaves risks as they are. If {weight.name}"
            " undoes a sampling, give it as --survey-weight. If it counts rows, give it as --count."
        )
    return replace(population, weight_unit=unit), notes


def _moments(population: Population, attribute: Attribute) -> Moments:
    bounded = f'CASE WHEN "times" > 0 AND ABS("value") <= {LARGEST_NUMBER} THEN "value" END'
    moments = (filled(f"{name}({bounded})") for name in ("AVG", "STDDEV_POP"))
    extent = _extent(population, attribute, *moments)
    return Moments(extent.least, extent.greatest, *(each or 0.0 for each in extent.more))


def _rounded(value: float, digits: int) -> float:
    return float(f"{value:.{digits}g}")
