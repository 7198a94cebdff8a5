"""How well a risk ranks rows."""

import math
from dataclasses import dataclass
from typing import NamedTuple

from sqlsq.core.statistics import Z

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

    @property
    def auc_margin(self) -> float | None:
        """Half of its 95 % interval, by Hanley and McNeil's standard error."""
        auc, events, others = self.auc, self.events, self.rows - self.events
        if auc is None:
            return None
        of_events = (events - 1) * (auc / (2 - auc) - auc**2)
        of_others = (others - 1) * (2 * auc**2 / (1 + auc) - auc**2)
        return Z * math.sqrt(max(0, auc * (1 - auc) + of_events + of_others) / (events * others))

    def caught(self, share: float = RISKIEST_SHARE) -> float | None:
        """The share of the events in that share of the rows. Equal risks are drawn by lot."""
        room, caught = share * self.rows, 0.0
        for _, rows, events in self.bands:
            if rows:
                caught += events * min(1, room / rows)
                room = max(0, room - rows)
        return caught / self.events if self.events else None
