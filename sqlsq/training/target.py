"""What is predicted: a class or a number."""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import replace

from sqlglot import exp

from sqlsq.columns.choosing import Choice
from sqlsq.core.errors import SqlsqError
from sqlsq.db.trees import case, column, grouped, named, number, select
from sqlsq.dialects.predicates import Predicates
from sqlsq.model.attributes import NUMBERS, Value
from sqlsq.model.conditions import Condition, Operator
from sqlsq.rows.population import Population

MOST_CLASSES = 1000
# A column with more different values than this share of its rows is no class.
_MOST_CLASSES_A_ROW = 0.8
_FEWEST_ROWS_TO_TELL, _FEWEST_NUMBERS_TO_TELL = 30, 10
# A numeric target with more values than this is a number; with fractions, the second limit holds.
_MOST_WHOLE_CLASSES, _MOST_FRACTIONAL_CLASSES = 50, 10
_FIRST_ROWS = 10_000


class Target(ABC):
    """A stratum is a group of rows that the profile counts, and the sample thins, as one."""

    noun: str

    def __init__(self, population: Population) -> None:
        self.population, self.attribute = population, population.columns.target

    @abstractmethod
    def stratum(self, predicates: Predicates) -> exp.Expr:
        """A row's stratum; NULL if it has no target."""

    @abstractmethod
    def by_stratum(self, predicates: Predicates, numbers: Mapping[Value, float]) -> exp.Expr:
        """The number of a row's stratum, or NULL if that has none."""

    @abstractmethod
    def importance(self, predicates: Predicates) -> exp.Expr:
        """How many times likelier than others of its stratum a row is to be sampled."""

    @abstractmethod
    def check(self, strata: int, rows: int) -> None:
        """Refuses a column that cannot be this kind of target."""


class ClassTarget(Target):
    """Each class is a stratum."""

    noun = "class"

    def stratum(self, predicates: Predicates) -> exp.Expr:
        return predicates.cell(self.attribute)

    def by_stratum(self, predicates: Predicates, numbers: Mapping[Value, float]) -> exp.Expr:
        return case(
            (
                predicates.condition(Condition(self.attribute, Operator.EQUAL, label)),
                number(f"{value:.17e}"),
            )
            for label, value in numbers.items()
        )

    def importance(self, predicates: Predicates) -> exp.Expr:
        return number(1)

    def check(self, strata: int, rows: int) -> None:
        is_numeric = self.attribute.family in NUMBERS
        if strata > MOST_CLASSES:
            found = f"over {MOST_CLASSES:,} values"
        elif _are_too_many(strata, rows, is_numeric):
            found = f"{strata:,} different values in {rows:,} rows"
        else:
            return
        advice = " For a number, use scorecard, sq-pruned or boost." if is_numeric else ""
        raise SqlsqError(
            f"The target '{self.attribute.name}' is not a class: it has {found}."
            f" Name the class with --target, or group the values in a view.{advice}"
        )


class NumberTarget(Target):
    """All rows are one stratum, which is named after the column."""

    noun = "value"

    def stratum(self, predicates: Predicates) -> exp.Expr:
        is_known = predicates.condition(Condition(self.attribute, Operator.KNOWN))
        return case([(is_known, predicates.dialect.text(self.attribute.name))])

    def by_stratum(self, predicates: Predicates, numbers: Mapping[Value, float]) -> exp.Expr:
        return next((number(f"{value:.17e}") for value in numbers.values()), exp.Null())

    def importance(self, predicates: Predicates) -> exp.Expr:
        """A value far from the mean moves the mean most, so it must not slip past the sample."""
        distance = exp.Abs(this=self.population.standardised(predicates.cell(self.attribute)))
        return predicates.dialect.greatest([distance, number(1)])

    def check(self, strata: int, rows: int) -> None:
        """Any numeric column can be one."""


def target_of(population: Population) -> Target:
    return (NumberTarget if population.columns.target.ordered else ClassTarget)(population)


def with_target_kind(population: Population, is_class: bool) -> tuple[Population, list[str]]:
    """Settles whether the target is a number. `is_class` says that the command implies a class."""
    target, options = population.columns.target, population.options
    kind, notes = options.target_kind, []
    if kind == "number" and target.family not in NUMBERS:
        raise SqlsqError(f"The target '{target.name}' is a {target.type}, not a number.")
    if kind is None and target.family in NUMBERS and not is_class:
        choice = Choice(population.engine.session, population.table, options)
        if (
            target.name not in choice.nominal
            and options.numeric != "values"
            and _looks_like_a_number(population)
        ):
            kind = "number"
            notes.append(f"Took {target.name} as a number. For classes, add --target-kind class.")
    columns = replace(population.columns, target=replace(target, ordered=kind == "number"))
    return replace(population, columns=columns), notes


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
    return _are_too_many(len(found), total, is_numeric=True)


def _are_too_many(classes: int, rows: int, is_numeric: bool) -> bool:
    fewest_rows = _FEWEST_NUMBERS_TO_TELL if is_numeric else _FEWEST_ROWS_TO_TELL
    return rows >= fewest_rows and classes > _MOST_CLASSES_A_ROW * rows
