"""How well a risk ranks rows."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from sqlsq.core.statistics import interval

RISKIEST_SHARE = 0.1


class Band(NamedTuple):
    """The observations with one score. `total` counts their events, or adds up their numbers."""

    score: float
    rows: float
    total: float


@dataclass(frozen=True)
class Gains:
    """`bands` are riskiest first.

    >>> gains = Gains((Band(0.5, 20, 10), Band(0.1, 80, 10)))
    >>> gains.caught(0.1), gains.auc
    (0.25, 0.6875)
    """

    bands: tuple[Band, ...]

    @property
    def rows(self) -> float:
        return sum(band.rows for band in self.bands)

    @property
    def events(self) -> float:
        return sum(band.total for band in self.bands)

    @property
    def auc(self) -> float | None:
        """The chance that an event is riskier than another row. A tie counts half."""
        riskier = outranked = 0.0
        for _, rows, events in self.bands:
            outranked += (rows - events) * (riskier + events / 2)
            riskier += events
        pairs = self.events * (self.rows - self.events)
        return outranked / pairs if pairs else None

    def auc_interval(
        self, events: float | None = None, others: float | None = None
    ) -> tuple[float, float] | None:
        """Of 95 %, by DeLong's variance, given so many independent events and other rows."""
        if (auc := self.auc) is None:
            return None
        of_events = of_others = 0.0
        for (own_events, own_others), (riskier_events, riskier_others) in self._shares():
            of_events += own_events * (1 - riskier_others - own_others / 2 - auc) ** 2
            of_others += own_others * (riskier_events + own_events / 2 - auc) ** 2
        # One more row of each kind, which could rank anywhere, allows for what was not seen.
        unseen, sizes = (
            1 / 12 + (auc - 0.5) ** 2,
            (events or self.events, others or self.rows - self.events),
        )
        spreads = zip((of_events, of_others), sizes, strict=True)
        variance = sum((spread + unseen / n) / n for spread, n in spreads)
        # As a share of so many rows, it stays between 0 and 1. Those two rows count here too, or
        # a perfect ranking would be worth none.
        smoothed = auc + (0.5 - auc) * min(1, sum(1 / (n + 1) for n in sizes))
        rows = smoothed * (1 - smoothed) / variance
        return interval(auc * rows, rows)

    @property
    def ks(self) -> float | None:
        """The widest gap between the shares of the events and of the others above some risk."""
        return None if self.auc is None else max(abs(a - b) for _, (a, b) in self._shares())

    def _shares(self) -> Iterator[tuple[tuple[float, float], tuple[float, float]]]:
        """Of all events and of all other rows: in each band, and in the riskier ones."""
        riskier, all_events, all_others = (0.0, 0.0), self.events, self.rows - self.events
        for _, rows, events in self.bands:
            own = events / all_events, (rows - events) / all_others
            yield own, riskier
            riskier = riskier[0] + own[0], riskier[1] + own[1]

    def caught(self, share: float = RISKIEST_SHARE) -> float | None:
        """The share of the events in that share of the rows. Equal risks are drawn by lot."""
        room, caught = share * self.rows, 0.0
        for _, rows, events in self.bands:
            if rows:
                caught += events * min(1, room / rows)
                room = max(0, room - rows)
        return caught / self.events if self.events else None


def score_moments(bands: Sequence[Band]) -> tuple[float, float]:
    """The mean and the variance of the scores."""
    rows = sum(band.rows for band in bands)
    mean = sum(band.rows * band.score for band in bands) / rows
    return mean, sum(band.rows * (band.score - mean) ** 2 for band in bands) / rows
