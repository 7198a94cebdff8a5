"""A complex of a star: a conjunction of selectors, with its counts."""

from collections.abc import Sequence
from typing import NamedTuple

from sqlsq.learners.classic.aq.selectors import conjunction, limits_of
from sqlsq.model.conditions import Condition
from sqlsq.training.workspace import Training


class Negative(NamedTuple):
    rank: int  # by its distance from the seed
    id: int


class StarComplex:
    """Its `parent` and one more `selector`. It covers `p` positives and `n` negatives.

    Most are dropped on their counts alone, so all else is worked out only when asked for.
    """

    __slots__ = (
        *("training", "parent", "selector", "p", "n"),
        *("nearest", "offers", "positives", "_limits", "_conditions"),
    )

    def __init__(
        self, training: Training, parent: "StarComplex | None", selector: int, p: float, n: float
    ) -> None:
        self.training, self.parent, self.selector, self.p, self.n = training, parent, selector, p, n
        # Once it is counted: the nearest negative that it covers, and its ways to exclude that one.
        self.nearest: Negative | None = None
        self.offers: tuple[Sequence[int], Sequence[float], Sequence[float]] = ((), (), ())
        # In a finished star: the ids of those that it covers, and that were uncovered then.
        self.positives: Sequence[int] = ()
        self._limits: dict[int, tuple[int, int]] | None = None
        self._conditions: tuple[Condition, ...] | None = None

    @property
    def limits(self) -> dict[int, tuple[int, int]]:
        """See `limits_of`. A selector excludes a row of its parent, so it is the strictest."""
        if self._limits is None:
            parent, stride = self.parent, self.training.codebook.stride
            self._limits = parent.limits | limits_of(self.selector, stride) if parent else {}
        return self._limits

    @property
    def selectors(self) -> set[int]:
        return {selector for _, selector in self.limits.values()}

    @property
    def conditions(self) -> tuple[Condition, ...]:
        if self._conditions is None:
            self._conditions = conjunction(self.training, self.selectors)
        return self._conditions

    def subsumes(self, other: "StarComplex") -> bool:
        """Whether the other's selectors imply all of these."""
        if self.p < other.p or self.n < other.n:
            return False
        theirs = other.limits
        # Complexes of a star share their early selectors, so the latest tell soonest.
        for subject, (level, _) in reversed(self.limits.items()):
            if subject not in theirs or theirs[subject][0] < level:
                return False
        return True

    def subsumers(self, others: Sequence["StarComplex"]) -> list["StarComplex"]:
        p, n = self.p, self.n
        return [each for each in others if each.p >= p and each.n >= n and each.subsumes(self)]
