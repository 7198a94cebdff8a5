"""What is predicted: how its rows are grouped for sampling, and how a model of it is counted."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

from sqlglot import exp

from sqlsq.applying.counting import counted
from sqlsq.core.errors import SqlsqError
from sqlsq.dialects.predicates import Predicates
from sqlsq.model.attributes import NUMBERS, Attribute
from sqlsq.model.evaluation import Evaluation
from sqlsq.model.rules import Model
from sqlsq.rows.population import Population

MOST_CLASSES = 1000
# A column with more different values than this share of its rows is no class.
_MOST_CLASSES_A_ROW = 0.8


class Target(ABC):
    """A stratum is a group of rows that the profile counts, and the sample thins, as one."""

    def __init__(self, attribute: Attribute) -> None:
        self.attribute = attribute

    @abstractmethod
    def stratum(self, predicates: Predicates) -> exp.Expr:
        """A row's stratum; NULL if it has no target."""

    @abstractmethod
    def check(self, strata: int, rows: int) -> None:
        """Refuses a column that cannot be this kind of target."""

    @abstractmethod
    def counted(
        self,
        population: Population,
        model: Model,
        class_weights: Sequence[float],
        min_coverage: int | None,
    ) -> tuple[Model, list[Evaluation]]:
        """The model with its counts and votes, and how it does on the training and held-out
        rows.
        """


class ClassTarget(Target):
    """Each class is a stratum."""

    def stratum(self, predicates: Predicates) -> exp.Expr:
        return predicates.cell(self.attribute)

    def check(self, strata: int, rows: int) -> None:
        fewest_rows_to_tell = 10 if self.attribute.family in NUMBERS else 30
        if strata > MOST_CLASSES:
            found = f"over {MOST_CLASSES:,} values"
        elif rows >= fewest_rows_to_tell and strata > _MOST_CLASSES_A_ROW * rows:
            found = f"{strata:,} different values in {rows:,} rows"
        else:
            return
        raise SqlsqError(
            f"The target '{self.attribute.name}' is not a class: it has {found}."
            " Name the class with --target, or group the values in a view."
        )

    def counted(
        self,
        population: Population,
        model: Model,
        class_weights: Sequence[float],
        min_coverage: int | None,
    ) -> tuple[Model, list[Evaluation]]:
        return counted(population, model, class_weights, min_coverage)


def target_of(population: Population) -> Target:
    return ClassTarget(population.columns.target)
