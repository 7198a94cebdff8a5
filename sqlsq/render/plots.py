"""Scales for a scatter plot. Places are percentages, so a plot fits any width."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

Format = Callable[[float], str]
# Values that span a greater ratio than this get a logarithmic axis.
_WIDEST_LINEAR_RATIO = 20
_MOST_STEPS = 5


class Drawing:
    """A block that only a page shows, by the template in blocks/ that is named after its class."""


@dataclass(frozen=True)
class Axis:
    title: str
    marks: tuple[float, ...]
    format: Format
    is_logarithmic: bool = False

    def place(self, value: float) -> float:
        low, high = self.marks[0], self.marks[-1]
        scale = math.log10 if self.is_logarithmic else float
        inside = min(max(value, low), high)
        return round(100 * (scale(inside) - scale(low)) / (scale(high) - scale(low)), 2)

    @property
    def ticks(self) -> list[tuple[float, str]]:
        return [(self.place(mark), self.format(mark)) for mark in self.marks]


@dataclass(frozen=True)
class Point:
    """`row` is the id of its table row, and `spread` the reach of a bar above and below it."""

    x: float
    y: float
    title: str
    row: str
    colour: str
    label: str = ""
    spread: float = 0


@dataclass(frozen=True)
class Plot(Drawing):
    """`level` is a labelled horizontal line."""

    x: Axis
    y: Axis
    points: list[Point]
    level: tuple[float, str] | None = None
    has_diagonal: bool = False  # for two axes with the same marks
    legend: Sequence[str] = ()  # what the colours of `category_colour` stand for
    ramp: tuple[str, str] | None = None  # what the lightest and the darkest shade stand for


def amount_text(value: float) -> str:
    for size, letter in ((1e9, "B"), (1e6, "M"), (1e4, "k")):
        if abs(value) >= size:
            return f"{value / (1e3 if letter == 'k' else size):g}{letter}"
    return f"{value:,g}"


def share_text(value: float) -> str:
    return f"{value * 100:g}%"


def amount_axis(title: str, values: Iterable[float], format: Format = amount_text) -> Axis:
    """From zero, or in powers of ten where small values would otherwise run together."""
    known = list(values) or [1]
    low, high = min(known), max(known)
    if low <= 0 or high / low <= _WIDEST_LINEAR_RATIO:
        least_step = 1 if format is amount_text else 0
        return Axis(title, even_marks(0, high or 1, least_step), format)
    first, last = math.floor(math.log10(low)), math.ceil(math.log10(high))
    step = math.ceil((last - first) / _MOST_STEPS)
    marks = tuple(10.0**power for power in range(first, last + step, step))
    return Axis(f"{title} (logarithmic)", marks, format, is_logarithmic=True)


def share_axis(title: str, values: Iterable[float]) -> Axis:
    """Up to 100 %, from a round share below the values."""
    low = max(0, min(min(values, default=0) - 0.005, 0.95))
    return Axis(title, even_marks(low, 1), share_text)


def span_axis(title: str, values: Iterable[float], format: Format = amount_text) -> Axis:
    """Just wide enough for the values."""
    known = list(values)
    low, high = min(known), max(known)
    return Axis(title, even_marks(low, high if high > low else low + (abs(low) or 1)), format)


def even_marks(low: float, high: float, least_step: float = 0) -> tuple[float, ...]:
    rough = max((high - low) / _MOST_STEPS, least_step)
    power = 10.0 ** math.floor(math.log10(rough))
    step = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= rough * 0.999)
    first, last = math.floor(low / step), math.ceil(round(high / step, 9))
    return tuple(round(step * count, 12) for count in range(first, last + 1))


def category_colour(position: int) -> str:
    """The page has eight colours, and a grey for all that come after them."""
    return f"c{min(position, 8)}"


def shade(share: float) -> str:
    """One of the page's five shades, from the lightest at 0 to the darkest at 1."""
    return f"s{min(int(share * 5), 4)}"


@dataclass(frozen=True)
class GainsCurve(Drawing):
    """With a slider for the share to flag. A point is the rows flagged and the events caught.

    The last point has all of both. The slider opens at `start`, which need not lie on the curve.
    """

    points: Sequence[tuple[float, float]]
    start: tuple[float, float]
    is_own: bool  # whether `start` is what the run itself flags
    rows_name: str
    event: str


@dataclass(frozen=True)
class Tier:
    number: int
    share: float  # of the rows
    height: float
    title: str
    colour: str


@dataclass(frozen=True)
class Tiers(Drawing):
    """A list's rules as columns, each as wide as its share of the rows."""

    x: Axis
    y: Axis
    tiers: Sequence[Tier]
    level: tuple[float, str]
    legend: Sequence[tuple[str, str]]  # colours, and what they stand for
