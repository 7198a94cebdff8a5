"""How a model did on some labelled rows."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

Part = Literal["train", "holdout", "test"]


def share(part: int, whole: int) -> float | None:
    return part / whole if whole else None


@dataclass(frozen=True)
class RuleScore:
    rule: int
    covered: int
    correct: int

    @property
    def precision(self) -> float | None:
        return share(self.correct, self.covered)


@dataclass(frozen=True)
class ClassScore:
    name: str
    rows: int
    predicted: int
    precision: float | None
    recall: float | None
    lift: float | None


@dataclass(frozen=True)
class Evaluation:
    """`confusion` counts rows by (actual, predicted); None is predicted for an unclassified row."""

    source: str
    part: Part
    confusion: Mapping[tuple[str, str | None], int]
    rules: tuple[RuleScore, ...]
    known_classes: tuple[str, ...]  # of training, commonest first

    @property
    def rows(self) -> int:
        return sum(self.confusion.values())

    @property
    def correct(self) -> int:
        return sum(rows for (actual, guess), rows in self.confusion.items() if actual == guess)

    @property
    def unclassified(self) -> int:
        return sum(rows for (_, guess), rows in self.confusion.items() if guess is None)

    @property
    def wrong(self) -> int:
        return self.rows - self.correct - self.unclassified

    @property
    def accuracy(self) -> float | None:
        return share(self.correct, self.rows)

    @property
    def balanced_accuracy(self) -> float | None:
        """The mean recall of the classes that are present."""
        recalls = [score.recall for score in self.classes if score.recall is not None]
        return sum(recalls) / len(recalls) if recalls else None

    @property
    def majority_class(self) -> str:
        return self.known_classes[0]

    @property
    def baseline(self) -> float | None:
        """The accuracy of always guessing the commonest training class."""
        hits = (n for (actual, _), n in self.confusion.items() if actual == self.majority_class)
        return share(sum(hits), self.rows)

    @property
    def classes(self) -> list[ClassScore]:
        actual: Counter[str] = Counter()
        predicted: Counter[str | None] = Counter()
        for (truth, guess), rows in self.confusion.items():
            actual[truth] += rows
            predicted[guess] += rows
        total = actual.total()

        def score(name: str) -> ClassScore:
            hits, rows, guessed = self.confusion.get((name, name), 0), actual[name], predicted[name]
            lift = share(hits * total, guessed * rows)
            return ClassScore(name, rows, guessed, share(hits, guessed), share(hits, rows), lift)

        return [*map(score, (*self.known_classes, *sorted(actual.keys() - self.known_classes)))]

    def to_dict(self) -> dict[str, Any]:
        figures = ("source", "part", "rows", "correct", "wrong", "unclassified", "accuracy")
        more = ("balanced_accuracy", "majority_class", "baseline")
        return {name: getattr(self, name) for name in (*figures, *more)} | {
            "classes": [
                {"class" if key == "name" else key: value for key, value in vars(score).items()}
                for score in self.classes
            ],
            "confusion": [
                {"actual": actual, "predicted": guess, "rows": rows}
                for (actual, guess), rows in self.confusion.items()
            ],
            "rules": [vars(score) | {"precision": score.precision} for score in self.rules],
        }
