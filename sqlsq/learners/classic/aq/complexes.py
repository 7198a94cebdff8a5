"""A complex of a star: a conjunction of selectors, with its counts."""

from collections.abc import Sequence
from functools import cached_property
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

    # Once it is counted: the nearest negative that it covers, and its ways to exclude that one.
    nearest: Negative | None = None
    offers: tuple[list[int], list[float], list[float]] = ([], [], [])
    # In a finished star: the ids of those that it covers, and that were uncovered then.
    positives: Sequence[int] = ()

    def __init__(
        self, training: Training, parent: "StarComplex | None", selector: int, p: float, n: float
    ) -> None:
        self.training, self.parent, self.selector, self.p, self.n = training, parent, selector, p, n

    @cached_property
    def limits(self) -> dict[int, tuple[int, int]]:
        """See `limits_of`. A selector excludes a row of its parent, so it is the strictest."""
        if self.parent is None:
            return {}
        return self.parent.limits | limits_of(self.selector, self.training.codebook.stride)

    @property
    def selectors(self) -> set[int]:
        return {selector for _, selector in self.limits.values()}

    @cached_property
    def conditions(self) -> tuple[Condition, ...]:
        return conjunction(self.training, self.selectors)

    def subsumes(self, other: "StarComplex") -> bool:
        """Whether the other's selectors imply all of these."""
        if self.p < other.p or self.n < other.n:
            return False
        theirs = other.limits
        return self.limits.keys() <= theirs.keys() and all(
            theirs[subject][0] >= level for subject, (level, _) in self.limits.items()
        )
