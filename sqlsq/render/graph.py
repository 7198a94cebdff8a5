"""A graph of items. They stand in a ring, where no label can cover another."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from sqlsq.render.plots import Drawing

MOST_LINKS = 40
MOST_NODES = 44
_RADIUS = 220
_LONGEST_LABEL = 26


@dataclass(frozen=True)
class Link:
    """Lines from all `sources` meet, and go on to each of the `targets`."""

    sources: Sequence[str]
    targets: Sequence[str]
    weight: float  # from 0 to 1
    title: str
    colour: str


@dataclass(frozen=True)
class Node:
    name: str
    degrees: float

    @property
    def label(self) -> str:
        is_long = len(self.name) > _LONGEST_LABEL
        return self.name[: _LONGEST_LABEL - 1] + "…" if is_long else self.name

    @property
    def is_on_the_left(self) -> bool:
        return self.degrees > 90

    def place(self, radius: float = _RADIUS) -> complex:
        angle = math.radians(self.degrees)
        return radius * complex(math.cos(angle), math.sin(angle))


@dataclass(frozen=True)
class Graph(Drawing):
    links: Sequence[Link]
    ramp: tuple[str, str]  # what the lightest and the darkest shade stand for

    @cached_property
    def nodes(self) -> dict[str, Node]:
        """Clockwise from the top. Linked items stand together, and a gap parts the groups."""
        places = [name for group in self._groups() for name in (*group, None)]
        step = 360 / len(places)
        named = ((at, name) for at, name in enumerate(places) if name is not None)
        return {name: Node(name, round(at * step - 89, 1)) for at, name in named}

    def _groups(self) -> Iterator[list[str]]:
        neighbours: dict[str, list[str]] = defaultdict(list)
        for link in self.links:
            for name in (*link.sources, *link.targets):
                neighbours[name] += [*link.sources, *link.targets]
        while neighbours:
            group, pending = [], [next(iter(neighbours))]
            while pending:
                if (name := pending.pop()) in neighbours:
                    group.append(name)
                    pending += reversed(neighbours.pop(name))
            yield group

    def strokes(self, link: Link) -> tuple[str, str]:
        """SVG paths of the link's lines, and of its arrowheads."""
        starts = [self.nodes[name].place(_RADIUS - 6) for name in link.sources]
        ends = [self.nodes[name].place(_RADIUS - 18) for name in link.targets]
        # Pulled towards the middle, so that a line between neighbours does not lie on the ring.
        meeting = 0.5 * sum(starts + ends) / len(starts + ends)
        lines = (f"M{_xy(start)}Q{_xy(meeting)} {_xy(end)}" for start in starts for end in ends)
        return "".join(lines), "".join(_head(end, end - meeting) for end in ends)


def _head(base: complex, direction: complex) -> str:
    ahead = direction / abs(direction)
    return f"M{_xy(base + 11 * ahead)}L{_xy(base + 5.5j * ahead)}L{_xy(base - 5.5j * ahead)}Z"


def _xy(point: complex) -> str:
    return f"{point.real:.1f},{point.imag:.1f}"
