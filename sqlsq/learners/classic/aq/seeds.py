"""The seeds that --start picks: one condition for each, with semicolons between them."""

from collections.abc import Iterator
from dataclasses import dataclass

from sqlsq.columns.choosing import testable
from sqlsq.core.errors import SqlsqError
from sqlsq.learners.classic.aq.tracing import complex_text
from sqlsq.learners.classic.single_rows import fetch_rows, is_training_row, work_id
from sqlsq.model.conditions import Condition
from sqlsq.model.parsing import ConditionReader, conditions_of
from sqlsq.model.scanner import Mistake
from sqlsq.training.workspace import Training

_MOST_ROWS = 100


@dataclass(frozen=True)
class GivenSeed:
    text: str
    ids: dict[int, set[int]]  # of the work table's rows that meet it, by class


def given_seeds(training: Training) -> list[GivenSeed]:
    start = training.settings.start
    if start is None:
        return []
    if not isinstance(start, str):
        raise SqlsqError("For aq, --start is a condition such as id = 3, not a list of numbers.")
    try:
        conjunctions = list(_conjunctions(training, start))
    except Mistake as mistake:
        raise SqlsqError(f"In --start, {mistake}") from None
    return [_located(training, conditions) for conditions in conjunctions]


def _conjunctions(training: Training, text: str) -> Iterator[list[Condition]]:
    """They may test any column, such as a key that the run leaves out."""
    table = training.population.table
    reader = ConditionReader(text, lambda name: table.find_column(name) is not None)
    while True:
        yield [
            condition
            for each in reader.conjunction()
            for condition in conditions_of(
                testable(table, each.column, "tested", nominal=False), each.operator, each.texts
            )
        ]
        is_separated = reader.take(";")
        if reader.is_done():
            return
        if not is_separated:
            raise reader.unexpected("AND or a semicolon")


def _located(training: Training, conditions: list[Condition]) -> GivenSeed:
    population, text = training.population, complex_text(conditions)
    tests = map(population.engine.predicates.condition, conditions)
    rows = fetch_rows(population, [*tests, *is_training_row(population)], _MOST_ROWS + 1)
    if len(rows) > _MOST_ROWS:
        raise SqlsqError(f"--start picks a seed, but over {_MOST_ROWS} rows have {text}.")
    ids: dict[int, set[int]] = {}
    for row in rows:
        label = training.label_of(row[training.target.attribute.name])
        if label in training.labels and (found := work_id(training, row)) is not None:
            ids.setdefault(label, set()).add(found)
    if not ids:
        only = training.only_label
        of_class = "" if only is None else f" with {training.class_text(only)}"
        raise SqlsqError(f"--start picks a seed, but no training row{of_class} has {text}.")
    return GivenSeed(text, ids)
