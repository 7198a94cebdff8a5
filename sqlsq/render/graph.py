"""Rules as lines from their left sides to their right sides. Places are percentages.

The sides are ordinary text in two columns, so they wrap and stay readable at any width.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from sqlsq.render.plots import Drawing

MOST_LINKS = 20

Side = tuple[str, ...]


@dataclass(frozen=True)
class Link:
    source: Side
    target: Side
    weight: float  # from 0 to 1
    colour: str


@dataclass(frozen=True)
class Graph(Drawing):
    links: Sequence[Link]
    ramp: tuple[str, str]  # what the lightest and the darkest shade stand for

    @cached_property
    def targets(self) -> list[Side]:
        return [side for side, _ in Counter(link.target for link in self.links).most_common()]

    @cached_property
    def sources(self) -> list[Side]:
        """In the order of their targets, so that few lines cross."""
        in_order = sorted(self.links, key=lambda link: self.targets.index(link.target))
        return list(dict.fromkeys(link.source for link in in_order))

    def path(self, link: Link) -> str:
        """For an SVG of 100 by 100."""
        start, end = _depth(link.source, self.sources), _depth(link.target, self.targets)
        return f"M0 {start}C50 {start} 50 {end} 100 {end}"


def _depth(side: Side, column: Sequence[Side]) -> float:
    return round(100 * (column.index(side) + 0.5) / len(column), 2)
