"""How a comparison's contestants did, and which of them to choose."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean, stdev

from sqlsq.learners.contestants import contestant_name
from sqlsq.store.comparisons import FoldResult

MEASURES = ("caught", "auc", "r2", "mae", "accuracy", "balanced_accuracy")
SIZES = ("rules", "conditions", "seconds")
# A contestant is clearly worse if it trails the best by this many standard errors.
_CLEARLY = 2


@dataclass(frozen=True)
class Spread:
    """Over the folds. `deviation` is the sample standard deviation."""

    mean: float
    deviation: float


def spread_of(values: Sequence[float]) -> Spread:
    return Spread(fmean(values), stdev(values) if len(values) > 1 else 0)


@dataclass(frozen=True)
class Standings:
    results: Sequence[FoldResult]
    has_budget: bool  # the same one for all, so that what they catch can be compared

    @cached_property
    def folds(self) -> dict[str, list[FoldResult]]:
        """By contestant."""
        found = defaultdict(list)
        for each in self.results:
            found[contestant_name(each.algorithm, each.parameters)].append(each)
        return dict(found)

    @cached_property
    def spreads(self) -> dict[str, dict[str, Spread]]:
        return {
            name: {
                measure: spread_of(list(values.values()))
                for measure in (*MEASURES, *SIZES)
                if (values := self._values(name, measure))
            }
            for name in self.folds
        }

    @cached_property
    def score(self) -> str:
        """The measure by which contestants are judged."""
        wanted = (*["caught"] * self.has_budget, "auc", "r2", "accuracy")
        return next((m for m in wanted if all(m in each for each in self.spreads.values())), "mae")

    @cached_property
    def best(self) -> str:
        return max(self.spreads, key=lambda name: (self._merit(name), -self._size(name)))

    @cached_property
    def choice(self) -> str:
        """The smallest that is not clearly worse than the best."""
        close = (name for name in self.spreads if not self._is_clearly_worse(name))
        return min(close, key=lambda name: (self._size(name), -self._merit(name)))

    def _is_clearly_worse(self, name: str) -> bool:
        """Fold by fold, since a fold that is hard for one is hard for all."""
        best, own = self._values(self.best, self.score), self._values(name, self.score)
        gaps = [self._sign * (best[fold] - own[fold]) for fold in best if fold in own]
        gap = spread_of(gaps or [math.inf])
        # Its own erratic scores are no excuse.
        deviation = min(gap.deviation, self.spreads[self.best][self.score].deviation)
        return gap.mean > _CLEARLY * deviation / math.sqrt(len(gaps) or 1)

    def _values(self, name: str, measure: str) -> dict[int, float]:
        values = ((each.fold, getattr(each, measure)) for each in self.folds[name])
        return {fold: value for fold, value in values if value is not None}

    @property
    def _sign(self) -> int:
        return -1 if self.score == "mae" else 1

    def _merit(self, name: str) -> float:
        return self._sign * self.spreads[name][self.score].mean

    def _size(self, name: str) -> float:
        return self.spreads[name]["conditions"].mean
