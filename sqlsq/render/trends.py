"""Figures over time: a log of alarms, and small charts whose places are percentages."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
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

    @cached_property
    def _span(self) -> tuple[float, float]:
        """It takes in 0, so that noise looks as small as it is."""
        values = [0, self.level or 0, *(reading.value for reading in self.readings)]
        return min(values), max(values)

    def depth(self, value: float) -> float:
        """From the top."""
        low, high = self._span
        return round(100 * (high - value) / (high - low or 1), 1)

    @property
    def texts(self) -> dict[int, str]:
        return {reading.period: reading.text for reading in self.readings}


@dataclass(frozen=True)
class Trends(Drawing):
    periods: Sequence[str]
    trends: Sequence[Trend]
    folded: Sequence[Trend]  # shown when the reader asks

    def across(self, period: int) -> float:
        last = len(self.periods) - 1
        return round(100 * period / last, 1) if last else 50


class Alarm(NamedTuple):
    finding: str
    cause: str


@dataclass(frozen=True)
class Log(Drawing):
    """Periods with their alarms."""

    entries: Sequence[tuple[str, Sequence[Alarm]]]
