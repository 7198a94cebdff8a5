"""How a model did on some labelled rows."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Literal, cast

from sqlsq.model.gains import Band, Gains

Part = Literal["train", "holdout", "test"]


def share(part: float, whole: float) -> float | None:
    return part / whole if whole else None


@dataclass(frozen=True)
class RuleScore:
    """`covered` and `correct` are rows. `events` are among the `observations` that those stand
    for.
    """

    rule: int
    covered: int
    correct: int
    observations: float | None = None
    events: float | None = None
    weighted_precision: float | None = None
    mean: float | None = None

    @property
    def precision(self) -> float | None:
        return share(self.correct, self.covered)

    @property
    def rate(self) -> float | None:
        return None if self.events is None else share(self.events, self.observations or 0)


@dataclass(frozen=True)
class Flags:
    """Observations: all, the events, those predicted to be events, and those of them that are."""

    rows: float
    events: float
    flagged: float
    caught: float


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
    is_seen: bool = False  # whether the run learned from these rows
    event: str | None = None
    gains: Gains | None = None
    # The same cells as `confusion`, where rows are counted or weighted.
    observations: Mapping[tuple[str, str | None], float] | None = None
    weights: Mapping[tuple[str, str | None], float] | None = None

    @property
    def weighted(self) -> "Evaluation | None":
        """The same figures with weights in the place of rows."""
        if self.weights is None:
            return None
        return replace(self, confusion=cast(Any, self.weights), observations=None, weights=None)

    @property
    def flags(self) -> Flags:
        cells, event = (self.observations or self.confusion).items(), self.event
        return Flags(
            sum(size for _, size in cells),
            sum(size for (actual, _), size in cells if actual == event),
            sum(size for (_, guess), size in cells if guess == event),
            sum(size for (actual, guess), size in cells if actual == guess == event),
        )

    @property
    def auc(self) -> float | None:
        return self.gains.auc if self.gains else None

    @property
    def flagged(self) -> float | None:
        return None if self.event is None else share(self.flags.flagged, self.flags.rows)

    @property
    def precision(self) -> float | None:
        return None if self.event is None else share(self.flags.caught, self.flags.flagged)

    @property
    def recall(self) -> float | None:
        return None if self.event is None else share(self.flags.caught, self.flags.events)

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
        of_event = ("event", "auc", "flagged", "precision", "recall")
        weighted = self.weighted
        return {name: getattr(self, name) for name in (*figures, *more, *of_event)} | {
            "caught_in_riskiest_tenth": self.gains.caught() if self.gains else None,
            "weighted_accuracy": weighted and weighted.accuracy,
            "weighted_balanced_accuracy": weighted and weighted.balanced_accuracy,
            "classes": [
                {"class" if key == "name" else key: value for key, value in vars(score).items()}
                for score in self.classes
            ],
            "confusion": [
                {"actual": actual, "predicted": guess, "rows": rows}
                for (actual, guess), rows in self.confusion.items()
            ],
            "rules": [
                vars(score) | {"precision": score.precision, "rate": score.rate}
                for score in self.rules
            ],
        }


@dataclass(frozen=True)
class NumberEvaluation:
    """The baseline always predicts the mean of training. `bands` are by prediction, highest first.

    The errors are weighted, if the rows are.
    """

    source: str
    part: Part
    rows: int
    r2: float | None
    mae: float
    rmse: float
    baseline_mae: float
    baseline_rmse: float
    rules: tuple[RuleScore, ...]
    bands: tuple[Band, ...]
    is_seen: bool = False

    def to_dict(self) -> dict[str, Any]:
        figures = ("source", "part", "rows", "r2", "mae", "rmse", "baseline_mae", "baseline_rmse")
        rules = [{"rule": s.rule, "covered": s.covered, "mean": s.mean} for s in self.rules]
        return {name: getattr(self, name) for name in figures} | {"rules": rules}


AnyEvaluation = Evaluation | NumberEvaluation
