"""A waterfall: from one level to another, in steps. Places are percentages of the width."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise
from typing import Literal

from sqlsq.render.plots import Drawing


@dataclass(frozen=True)
class Fall:
    label: str
    figure: str
    kind: Literal["level", "rise", "fall"]
    left: float
    width: float


@dataclass(frozen=True)
class Waterfall(Drawing):
    start: tuple[str, float]
    steps: Sequence[tuple[str, float]]
    end: tuple[str, float]
    format: Callable[[float], str]

    @property
    def levels(self) -> list[float]:
        return list(accumulate((step for _, step in self.steps), initial=self.start[1]))

    @property
    def origin(self) -> float:
        """Where the bars of the levels begin: at zero, unless the steps would be too thin to
        see.
        """
        low, high = min(self.levels), max(self.levels)
        margin = (high - low) / 2
        return max(low - margin, 0) if low > 0 else min(high + margin, 0) if high < 0 else 0

    @property
    def falls(self) -> list[Fall]:
        levels, origin = self.levels, self.origin
        low = min(origin, *levels)
        scale = 100 / (max(origin, *levels) - low or 1)

        def bar(one: float, other: float) -> tuple[float, float]:
            return round((min(one, other) - low) * scale, 2), round(abs(other - one) * scale, 2)

        def level(label: str, value: float) -> Fall:
            return Fall(label, self.format(value), "level", *bar(origin, value))

        steps = (
            Fall(
                label,
                "+" * (step > 0) + self.format(step),
                "rise" if step > 0 else "fall",
                *bar(*ends),
            )
            for (label, step), ends in zip(self.steps, pairwise(levels), strict=True)
        )
        return [level(*self.start), *steps, level(*self.end)]
