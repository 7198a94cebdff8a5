"""Settles whether a target is a class or a number."""

import math
from dataclasses import replace

from sqlglot import exp

from sqlsq.columns.choosing import Choice
from sqlsq.columns.options import ColumnChoice
from sqlsq.core.errors import SqlsqError
from sqlsq.db.trees import column, grouped, named, select
from sqlsq.model.attributes import NUMBERS
from sqlsq.rows.population import Population
from sqlsq.targets import target_on
from sqlsq.targets.classes import are_too_many

# A numeric target with more values than this is a number; with fractions, the second limit holds.
_MOST_WHOLE_CLASSES, _MOST_FRACTIONAL_CLASSES = 50, 10
_FIRST_ROWS = 10_000


def with_target_kind(population: Population, is_class: bool) -> tuple[Population, list[str]]:
    """Settles whether the target is a number. `is_class` says that the command implies a class."""
    target, options = population.columns.target, population.options
    kind, notes = options.target_kind, []
    if kind == "number" and target.family not in NUMBERS:
        raise SqlsqError(f"The target '{target.name}' is a {target.type}, not a number.")
    if kind is None and target.family in NUMBERS and not is_class:
        choice = Choice(
            population.engine.session, population.table, ColumnChoice(nominal=options.nominal)
        )
        if (
            target.name not in choice.nominal
            and options.numeric != "values"
            and _looks_like_a_number(population)
        ):
            kind = "number"
            notes.append(f"Took {target.name} as a number. For classes, add --target-kind class.")
    return population.predicting(target_on(replace(target, ordered=kind == "number"))), notes


def _looks_like_a_number(population: Population) -> bool:
    """The first rows settle it for most numbers, which saves grouping all their values."""
    for first_rows in (_FIRST_ROWS, None):
        rows = population.select(
            [named(population.engine.predicates.cell(population.columns.target), "value")]
        )
        rows = rows.limit(first_rows) if first_rows else rows
        counts = grouped(select([column("value"), exp.Count(this=exp.Star())], rows), 1)
        found = population.engine.rows(
            counts.limit(_MOST_WHOLE_CLASSES + 1), "count the target's values"
        )
        has_fractions = any(not math.isfinite(value) or value != int(value) for value, _ in found)
        if len(found) > (_MOST_FRACTIONAL_CLASSES if has_fractions else _MOST_WHOLE_CLASSES):
            return True
        if (total := sum(size for _, size in found)) < _FIRST_ROWS:
            break
    return are_too_many(len(found), total, is_numeric=True)
