"""Refuses a learner at once where very many columns or classes would take it minutes.

An estimate is in seconds on one core, for noisy rows. It follows from the table's shape alone, so
the same table is refused on every machine.
"""

from collections.abc import Callable

from sqlsq.core.errors import SqlsqError, plural
from sqlsq.training.options import Settings
from sqlsq.training.workspace import Training

Estimate = Callable[[Training], float]

MANY_ATTRIBUTES, MANY_CLASSES = 200, 100
_MOST_SECONDS = 60
# What a counting statement costs: in itself, for each cell of each row, and for each code.
_STATEMENT, _CELL, _CODE = 5e-3, 4e-8, 1e-6
# A rule covers so many new rows: among many classes, and among few.
_ROWS_OF_A_RULE = 3, 20
_MOST_WEIGHTS, _ROWS_OF_A_WEIGHT = 120, 10


def check_effort(training: Training, estimate: Estimate) -> None:
    if takes_minutes(training, estimate):
        has_many = len(training.labels) > MANY_CLASSES
        narrower = "name one class with --class" if has_many else "keep fewer columns"
        raise SqlsqError(
            f"This algorithm would take minutes on {shape_of(training)}."
            f" Use --algorithm sq-pruned, {narrower}, or add --force to wait."
        )


def may_be_refused(settings: Settings, attributes: int, classes: int) -> bool:
    return not settings.force and (attributes > MANY_ATTRIBUTES or classes > MANY_CLASSES)


def takes_minutes(training: Training, estimate: Estimate, searches: int = 1) -> bool:
    """And may be refused for it."""
    return (
        may_be_refused(training.settings, len(training.attributes), len(training.labels))
        and searches * estimate(training) > _MOST_SECONDS
    )


def shape_of(training: Training) -> str:
    return (
        f"{plural(training.sample.rows, 'row')} with {plural(len(training.attributes), 'column')}"
        f" and {len(training.classes):,} classes"
    )


def by_rules(statements: float, nodes: int = 1) -> Estimate:
    """For a covering learner that sends so many statements for a rule, each on so many nodes."""

    def estimate(training: Training) -> float:
        has_few = len(training.classes) <= MANY_CLASSES
        share = len(training.labels) / len(training.classes)
        rules = share * training.sample.distinct_rows / _ROWS_OF_A_RULE[has_few]
        rules = min(rules, training.settings.max_rules or rules)
        return rules * statements * _statement(training, nodes)

    return estimate


def by_tables(statements: float) -> Estimate:
    """For a learner that takes so many statements for each class."""
    return lambda training: len(training.labels) * statements * _statement(training, 1)


def by_weights(per_attribute: int) -> Estimate:
    """For units. Each move of a weight spells all the others, and a Newton step counts their
    pairs.
    """

    def estimate(training: Training) -> float:
        settings, rows = training.settings, training.sample.distinct_rows
        terms = min(len(training.attributes), settings.max_conditions or _MOST_WEIGHTS)
        weights = 1 + min(per_attribute * terms, _MOST_WEIGHTS, rows / _ROWS_OF_A_WEIGHT)
        moves = (settings.max_iterations or 0) * weights * (_STATEMENT + weights * 6e-4)
        return len(training.labels) * (moves + rows * weights**2 * 4e-7)

    return estimate


def _statement(training: Training, nodes: int) -> float:
    codes = sum(map(training.codebook.estimated_codes, training.attributes))
    cells = training.sample.distinct_rows * len(training.attributes)
    return _STATEMENT + cells * _CELL + nodes * codes * _CODE
