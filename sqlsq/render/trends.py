"""Small charts of figures over the same periods. Places are percentages."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from sqlsq.render.plots import Drawing


class Reading(NamedTuple):
    period: int  # its position
    value: float
    text: str
    alarm: bool


@dataclass(frozen=True)
class Trend:
    title: str
    subtitle: str
    level: float | None  # what was expected
    readings: Sequence[Reading]
    level_text: str

    @property
    def has_alarm(self) -> bool:
        return any(reading.alarm for reading in self.readings)

    def depth(self, value: float) -> float:
        """From the top. The scale takes in 0, so that noise looks as small as it is."""
        values = [0, self.level or 0, *(reading.value for reading in self.readings)]
        low, high = min(values), max(values)
        return round(100 * (high - value) / (high - low or 1), 1)


@dataclass(frozen=True)
class Trends(Drawing):
    periods: Sequence[str]
    trends: Sequence[Trend]

    def across(self, period: int) -> float:
        last = len(self.periods) - 1
        return round(100 * period / last, 1) if last else 50
