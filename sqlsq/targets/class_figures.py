"""How well a model told the classes of some rows, and found an event among them."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, cast

from sqlsq.core.presentation import figure, percent
from sqlsq.core.statistics import share
from sqlsq.targets.figures import Evaluation, StoredEvaluation
from sqlsq.targets.gains import Gains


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


@dataclass(frozen=True, kw_only=True)
class ClassEvaluation(Evaluation):
    """`confusion` counts rows by (actual, predicted); None is predicted for an unclassified row."""

    confusion: Mapping[tuple[str, str | None], int]
    known_classes: tuple[str, ...]  # of training, commonest first
    event: str | None = None
    gains: Gains | None = None
    # The same cells as `confusion`, where rows are counted or weighted.
    observations: Mapping[tuple[str, str | None], float] | None = None
    weights: Mapping[tuple[str, str | None], float] | None = None

    @property
    def weighted(self) -> "ClassEvaluation | None":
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

    @property
    def class_rows(self) -> dict[str, int]:
        return {each.name: each.rows for each in self.classes[: len(self.known_classes)]}

    @property
    def unknown_rows(self) -> dict[str, int]:
        return {each.name: each.rows for each in self.classes[len(self.known_classes) :]}

    @property
    def score(self) -> tuple[str, float | None]:
        return (
            ("accuracy", (self.weighted or self).accuracy)
            if self.event is None
            else ("auc", self.auc)
        )

    @property
    def in_brief(self) -> str:
        auc = "" if self.auc is None else f" and an AUC of {figure(self.auc, 3)}"
        return f"{percent(self.accuracy)} right{auc}"

    def fold_figures(self, has_point: bool) -> dict[str, Any]:
        shares = {n: getattr(self, n) or 0.0 for n in ("accuracy", "balanced_accuracy", "baseline")}
        caught = self.recall if has_point else self.gains.caught() if self.gains else None
        return shares | {"auc": self.auc, "caught": caught}

    def stored(self) -> StoredEvaluation:
        cells = [
            {
                "actual": cell[0],
                "predicted": cell[1],
                "rows": rows,
                "observations": (self.observations or {}).get(cell),
                "weight": (self.weights or {}).get(cell),
            }
            for cell, rows in self.confusion.items()
        ]
        return self._stored({}, self.gains.bands if self.gains else (), cells)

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
