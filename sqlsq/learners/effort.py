"""Refuses a learner at once where very many columns or classes would take it minutes."""

from dataclasses import dataclass

from sqlsq.core.errors import SqlsqError, plural
from sqlsq.training.workspace import Training

MANY_COLUMNS, MANY_CLASSES = 200, 100


@dataclass(frozen=True)
class Shape:
    rows: int
    columns: int
    classes: int

    def exceeds(self, limit: float) -> bool:
        """Many rows alone exceed no limit."""
        is_unusual = self.columns > MANY_COLUMNS or self.classes > MANY_CLASSES
        return is_unusual and self.rows * self.columns * self.classes > limit

    def __str__(self) -> str:
        classes = plural(self.classes, "class", "classes")
        return f"{plural(self.rows, 'row')} with {plural(self.columns, 'column')} and {classes}"


def check_shape(training: Training, limit: float) -> None:
    """Only the distinct rows that are searched count, and the classes that get rules."""
    shape = Shape(training.sample.distinct_rows, len(training.attributes), len(training.labels))
    if shape.exceeds(limit) and not training.settings.force:
        has_many = shape.classes > MANY_CLASSES
        narrower = "name one class with --class" if has_many else "keep fewer columns"
        raise SqlsqError(
            f"This algorithm would take minutes on {shape}."
            f" Use --algorithm sq-pruned, {narrower}, or add --force to wait."
        )
