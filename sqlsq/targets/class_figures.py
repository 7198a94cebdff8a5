"""How well a model told the classes of some rows, and found an event among them."""

from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from operator import eq
from typing import Any, cast

from sqlsq.core.presentation import figure, fine_percent, percent
from sqlsq.core.statistics import Z, interval, share
from sqlsq.targets.figures import Estimate, Evaluation, StoredEvaluation
from sqlsq.targets.gains import Gains, score_moments

# Beyond chance: of the rate, and in times what that rate would have flagged among all rows.
_NOTABLY_OFF, _FAR_MORE = 0.08, 1.25
_OF_AN_EVENT = ("auc", "auc_low", "auc_high", "ks", "flagged", "precision", "recall")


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
    def sizes(self) -> Mapping[tuple[str, str | None], float]:
        """The cells of which every share is taken."""
        return self.observations or self.confusion

    @property
    def size(self) -> float:
        return sum(self.sizes.values())

    def share_where(self, wanted: Callable[[str, str | None], bool]) -> float | None:
        """Of the observations, by their actual and their predicted class."""
        return share(sum(size for cell, size in self.sizes.items() if wanted(*cell)), self.size)

    def interval(
        self, value: float | None, among: float, evidence: str, z: float = Z
    ) -> tuple[float, float]:
        """Of a share `among` so many observations, which are a part of those behind `evidence`."""
        flags = self.flags
        whole = {"events": flags.events, "others": flags.rows - flags.events}.get(
            evidence, flags.rows
        )
        rows = among * self.evidence.get(evidence, whole) / whole if whole else 0
        return interval((value or 0) * rows, rows, z)

    @property
    def auc_interval(self) -> tuple[float, float] | None:
        return (
            self.gains.auc_interval(*map(self.evidence.get, ("events", "others")))
            if self.gains
            else None
        )

    @property
    def auc_low(self) -> float | None:
        return self.auc_interval[0] if self.auc_interval else None

    @property
    def auc_high(self) -> float | None:
        return self.auc_interval[1] if self.auc_interval else None

    @property
    def ks(self) -> float | None:
        return self.gains.ks if self.gains else None

    @property
    def gini(self) -> float | None:
        return None if self.auc is None else 2 * self.auc - 1

    @property
    def flags(self) -> Flags:
        cells, event = self.sizes.items(), self.event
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
        return self.share_where(eq)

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
        return self.share_where(lambda actual, _: actual == self.majority_class)

    @property
    def classes(self) -> list[ClassScore]:
        (rows, guessed), (actual, predicted) = map(_margins, (self.confusion, self.sizes))
        total = sum(actual.values())

        def score(name: str) -> ClassScore:
            hits, own, said = self.sizes.get((name, name), 0), actual[name], predicted[name]
            shares = share(hits, said), share(hits, own), share(hits * total, said * own)
            return ClassScore(name, rows[name], guessed[name], *shares)

        return [*map(score, (*self.known_classes, *sorted(actual.keys() - self.known_classes)))]

    @property
    def means(self) -> tuple[float | None, float | None]:
        if not self.gains:
            return None, None
        # An unclassified row has no risk.
        risk = None if self.unclassified else score_moments(self.gains.bands)[0]
        return self.gains.events / self.gains.rows, risk

    def estimates(self, z: float = Z) -> dict[str, Estimate]:
        def of(value: float | None, among: float, evidence: str) -> Estimate:
            if value is None:
                return Estimate(None)
            return Estimate(value, *self.interval(value, among, evidence, z))

        if self.event is None:
            return {"right": of(self.accuracy, self.size, "accuracy")}
        flags, (rate, risk) = self.flags, self.means
        return {
            "rate": of(rate, flags.rows, "rate"),
            "flagged": of(self.flagged, flags.rows, "flagged"),
            "caught": of(self.recall, flags.events, "events"),
            "precision": of(self.precision, flags.flagged, "rate"),
            "AUC": Estimate(self.auc, self.auc_low, self.auc_high),
            "mean risk": Estimate(risk),
        }

    def miscalibration(self, z: float) -> str | None:
        rate, risk = self.means
        if rate is None or risk is None:
            return None
        low, high = self.interval(rate, self.size, "rate", z)
        if low <= risk <= high or abs(risk - rate) <= _NOTABLY_OFF * min(rate, 1 - rate):
            return None
        return f"the mean risk is {fine_percent(risk)}, where the rate is {fine_percent(rate)}"

    def unfairness(self, whole: Evaluation, z: float) -> str | None:
        if self.event is None:
            return None
        (rate, flagged), (usual, share) = (
            (own["rate"], own["flagged"]) for own in (self.estimates(z), whole.estimates(z))
        )
        if (flagged.low or 0) * (usual.value or 0) <= _FAR_MORE * (share.value or 0) * (
            rate.high or 1
        ):
            return None
        return (
            f"{fine_percent(flagged.value)} are flagged"
            f" at a rate of {fine_percent(rate.value)}, far"
            f" more than the {fine_percent(share.value)} of all rows at {fine_percent(usual.value)}"
        )

    @property
    def class_sizes(self) -> dict[str, float]:
        actual, _ = _margins(self.sizes)
        return {name: actual[name] for name in self.known_classes}

    @property
    def unknown_rows(self) -> dict[str, int]:
        return {each.name: each.rows for each in self.classes[len(self.known_classes) :]}

    @property
    def score(self) -> tuple[str, float | None]:
        return ("accuracy", self.accuracy) if self.event is None else ("auc", self.auc)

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
        names = ("correct", "wrong", "unclassified", "accuracy", "balanced_accuracy", *_OF_AN_EVENT)
        own = {name: getattr(self, name) for name in names}
        own["weighted_accuracy"] = self.weighted.accuracy if self.weighted else None
        return self._stored(own, self.gains.bands if self.gains else (), cells)

    def to_dict(self) -> dict[str, Any]:
        figures = ("source", "part", "rows", "correct", "wrong", "unclassified", "accuracy")
        more = ("balanced_accuracy", "majority_class", "baseline")
        of_event = ("event", *_OF_AN_EVENT, "gini")
        weighted = self.weighted
        return {name: getattr(self, name) for name in (*figures, *more, *of_event)} | {
            **dict(zip(("rate", "mean_risk"), self.means, strict=True)),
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
            "rules": [vars(score) | {"rate": score.rate} for score in self.rules],
        }


def _margins(cells: Mapping[tuple[str, str | None], Any]) -> tuple[Counter[str], Counter[Any]]:
    """By the actual and by the predicted class."""
    actual, predicted = Counter[str](), Counter[Any]()
    for (truth, guess), size in cells.items():
        actual[truth] += size
        predicted[guess] += size
    return actual, predicted
