"""How long each period lasts, in the units of time that usually have rows."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import date
from typing import Any

from sqlsq.core.errors import listing, plural
from sqlsq.mining import deviations
from sqlsq.mining.periods import Periods
from sqlsq.mining.schedule import Schedule, stretches_without
from sqlsq.mining.units import Tally, UnitChooser

# The day 0 is 1 January 1970.
_DAY_ZERO = date(1970, 1, 1).toordinal()
_WEEKDAYS = ("Thursday", "Friday", "Saturday", "Sunday", "Monday", "Tuesday", "Wednesday")
_LONGEST_HOLIDAY = 31
# A mix of weekdays that changes the baseline by less than this is not worth a figure of its own.
_NEGLIGIBLE = 0.02


class Clock:
    """`baseline` and `recent` are the lengths. `size` is SQL for what a row adds to the figure.

    No row is dropped: one in time that does not count brings as much time as a row usually takes.
    """

    def __init__(self, periods: Periods, size: str = "1") -> None:
        self.periods, self.notes = periods, list[str]()
        self._units = units = UnitChooser(periods, size, self.notes).units()
        self.unit, self.bucket = units.name, units.bucket
        self._whole = {unit: each for unit, each in units.baseline.items() if unit < units.since}
        self._schedule = schedule = Schedule(_rows(self._whole), units.since, units.cycle)
        # What --baseline leaves out was not closed, so the recent units are judged without it.
        self._usual = schedule
        if periods.options.baseline is not None and units.cycle > 1:
            every = periods.earlier_rows(units.bucket)
            rows = {unit: n for unit, n in every.items() if unit in schedule.span}
            self._usual = Schedule(rows, units.since, units.cycle)
        self._span = range(units.since, self._usual.end_of(_rows(units.recent)) + 1)
        self._usual.close_unseen(units.recent, self._span)
        self._shares = units.shares(units.recent[self._span[-1]].last)
        self._name_closures()

        earlier, self._open_rows = self._baseline_units()
        later, recent_rows = self._recent_units()
        self._open_length = self._rounded(sum(earlier)) or self._one_row
        length = self._rounded(sum(later))
        if self._units.are_days and length % 1:
            self.notes.append(
                f"The recent period counts as {length:.2f} days: a part of a day counts by the"
                " share of the rows that usually come in those hours."
            )
        self.baseline = self._open_length * periods.baseline / sum(self._open_rows)
        if length and recent_rows:
            self.recent = length * periods.recent / recent_rows
        else:
            self.recent = length + periods.recent * self.baseline / periods.baseline
        if strays := periods.baseline + periods.recent - sum(self._open_rows) - recent_rows:
            self.notes.append(
                f"Counted the {plural(strays, 'row')} in time that is left out, each with the"
                " time that a row usually takes."
            )
        self.baseline /= self._weekday_factor(earlier, later)

    def volume(self) -> dict[str, Any]:
        """The rows a unit of time in each period, and the p-value of their difference."""
        periods, rows = self.periods, sum(self._open_rows)
        squares, degrees = sum(n * n for n in self._open_rows), round(self._open_length) - 1
        dispersion = (squares * self._open_length / rows - rows) / max(degrees, 1)
        share = self.recent / (self.baseline + self.recent)
        found = deviations.of_share(periods.recent, periods.baseline + periods.recent, share)
        if degrees > 0 and dispersion > 1:
            found = deviations.with_dispersion(found, dispersion, degrees)
        return {
            "unit": self.unit,
            "baseline": periods.baseline / self.baseline,
            "recent": periods.recent / self.recent,
            "p_value": deviations.p_value_of(found),
        }

    def _baseline_units(self) -> tuple[list[float], list[int]]:
        """The time that counts, by phase, and the rows of each unit of it."""
        units, schedule, (before_first, before_since, _) = self._units, self._schedule, self._shares
        lengths = [*map(float, schedule.counted)]
        if schedule.is_open(first := min(units.baseline)):
            lengths[first % units.cycle] -= before_first
        goes_on = units.since in units.baseline or schedule.is_open(units.since - 1)
        if goes_on and schedule.is_open(units.since):
            lengths[units.since % units.cycle] += before_since
        return lengths, [each.rows for n, each in units.baseline.items() if schedule.is_open(n)]

    def _recent_units(self) -> tuple[list[float], int]:
        """The time that counts, by phase, and its rows. An empty unit counts if it is open."""
        units, schedule, span = self._units, self._usual, self._span
        _, before_since, before_end = self._shares
        rows = {
            unit: each.rows
            for unit, each in units.recent.items()
            if unit in span and (schedule.is_open(unit) or schedule.is_busy(each.rows))
        }
        empty = stretches_without(units.recent, span)
        days_off = self._days_off(empty) if self._units.are_days else set()
        lengths = [*map(float, schedule.open_units(span))]
        for unit in rows:
            lengths[unit % units.cycle] += not schedule.is_open(unit)
        for unit in days_off:
            lengths[unit % units.cycle] -= 1
        for unit, outside in ((span[0], before_since), (span[-1], 1 - before_end)):
            if unit in rows or (schedule.is_open(unit) and unit not in days_off):
                lengths[unit % units.cycle] -= outside
        # The unit of --since may be all but over by then.
        named = span[1:] if before_since > 0.5 else span
        self._name_outages(stretches_without({*units.recent, *days_off}, named))
        return lengths, sum(rows.values())

    def _days_off(self, empty: Sequence[range]) -> set[int]:
        """The empty days that --where excludes, or that were closed in the years before."""
        days = [day for stretch in empty for day in stretch if self._usual.is_open(day)]
        wanted = self.periods.admitted_days(days)
        if holidays := sorted(filter(self._is_holiday, wanted)):
            names = self._labels(range(day, day + 1) for day in holidays)
            self.notes.append(f"Left out as closed in earlier years too: {names}.")
        return {*days} - wanted | {*holidays}

    def _is_holiday(self, day: int) -> bool:
        schedule, verdicts = self._usual, []
        for earlier in _anniversaries(day, schedule.span):
            gap = schedule.gap_at(earlier)
            if earlier % schedule.cycle not in schedule.closed and len(gap) <= _LONGEST_HOLIDAY:
                verdicts.append(bool(gap))
        return bool(verdicts) and all(verdicts)

    def _weekday_factor(self, earlier: Sequence[float], later: Sequence[float]) -> float:
        """How much more the baseline has on the recent period's mix of weekdays than on its own."""
        sizes = {unit: each.size for unit, each in self._whole.items()}
        partial = [min(self._units.baseline)] * (self._shares[0] > _NEGLIGIBLE)
        levels = self._schedule.levels(sizes, partial)
        if not any(levels.values()) or not any(later[phase] > 0 for phase in levels):
            return 1
        own, recent = (
            sum(mix[phase] * level for phase, level in levels.items())
            / sum(mix[phase] for phase in levels)
            for mix in (earlier, later)
        )
        # Rounded, as sums of fractions differ in their last digits from run to run.
        factor = round(recent / own, 4)
        if abs(factor - 1) < _NEGLIGIBLE or not factor:
            return 1
        self.notes.append(
            "Weekdays differ, so the baseline is that of the recent period's weekdays:"
            f" {factor:.2f} times its mean over all days."
        )
        return factor

    @property
    def _one_row(self) -> float:
        return len(self._open_rows) / sum(self._open_rows)

    def _rounded(self, length: float) -> float:
        """The first and the last row of a whole day come a little after and before its ends."""
        slack = min(0.25, max(0.02, 3 * self._one_row))
        return round(length) if length > 0.5 and abs(length - round(length)) <= slack else length

    def _name_closures(self) -> None:
        schedule, last = self._usual, max(self._units.recent)
        if schedule.closed and self._units.are_days:
            days = sorted(
                schedule.closed, key=lambda phase: (phase - _WEEKDAYS.index("Monday")) % 7
            )
            self.notes.append(f"Left out as closed: {listing(f'{_WEEKDAYS[n]}s' for n in days)}.")
        elif schedule.closed:
            hours = stretches_without({*range(24)} - schedule.closed, range(24))
            names = listing(f"{each.start}:00 to {each.stop}:00" for each in hours)
            self.notes.append(f"Left out as closed: {names}.")
        if gaps := self._schedule.gaps:
            self.notes.append(f"Left out as gaps in the baseline: {self._labels(gaps)}.")
        if last not in self._span:
            after = self._labels([range(self._span.stop, last + 1)])
            self.notes.append(f"Left out as far beyond the other recent rows: {after}.")

    def _name_outages(self, empty: Sequence[range]) -> None:
        schedule = self._usual
        if outages := [
            each for each in empty if schedule.is_outage(sum(schedule.open_units(each)))
        ]:
            self.notes.append(
                f"Counted as zero, as there usually are rows: {self._labels(outages)}."
                + " To leave out a holiday, exclude its date with --where." * (self._units.are_days)
            )
        if self._units.are_days and self.periods.options.where:
            week = [*filter(schedule.is_open, range(self._span.stop, self._span.stop + 7))]
            silent = self.periods.admitted_days(self.periods.days_with_any_row(week))
            if schedule.is_outage(len(silent)):
                self.notes.append(
                    f"No row meets --where after {self._labels([self._span[-1:]])}, though the"
                    " table goes on. The recent period ends there."
                )

    def _labels(self, stretches: Iterable[range]) -> str:
        return listing(map(self._units.label, stretches))


def _rows(tallies: Mapping[int, Tally]) -> dict[int, int]:
    return {unit: tally.rows for unit, tally in tallies.items()}


def _anniversaries(day: int, span: range) -> Iterable[int]:
    """The same date in each earlier year of the span."""
    if not 1 <= day + _DAY_ZERO <= date.max.toordinal():
        return
    then = date.fromordinal(day + _DAY_ZERO)
    for year in range(then.year - 1, 0, -1) if (then.month, then.day) != (2, 29) else ():
        if (earlier := then.replace(year=year).toordinal() - _DAY_ZERO) < span.start:
            return
        if earlier in span:
            yield earlier
