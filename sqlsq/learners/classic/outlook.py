"""Warns while an exact learner runs, once its progress shows that it will not end well."""

import math
from time import monotonic

from sqlsq.core.errors import plural
from sqlsq.search.covering import Covering, Found

ADVICE = "For large or noisy tables, use --algorithm sq-pruned."
_PATIENCE = 600
# A class's pace is that of its latest searches. Fewer tell little, unless each is slow.
_LATEST_SHARE, _FEWEST_SEARCHES, _SECONDS_OF_SLOW_SEARCHES = 0.25, 20, 30


class Outlook:
    """Later rules take fewer rows than earlier ones, so a forecast at the latest pace is low."""

    def __init__(self, covering: Covering) -> None:
        self._covering = covering
        self.uncovered = [*covering.uncovered]
        # After each search of a class: its rules so far, and its weight that is left.
        self._history = {c: [(0, self.uncovered[c])] for c in covering.training.labels}
        self._times = [monotonic()]  # at the start, and after each search
        self._has_told_of_limit = self._has_told_of_time = False

    def rules_of(self, label: int) -> int:
        return self._history[label][-1][0]

    @property
    def rules(self) -> int:
        return sum(map(self.rules_of, self._history))

    def add(self, found: Found, weight: float) -> None:
        label = found.label
        self.uncovered[label] -= weight
        self._history[label].append((self.rules_of(label) + found.keep, self.uncovered[label]))
        self._times.append(monotonic())

    def warn(self) -> None:
        """Of each trouble once. Nothing is stored with the run, as times differ between runs."""
        covering, room = self._covering, self._covering.most_rules - self.rules
        rules, searches = map(sum, zip(*map(self._still_needed, self._history), strict=True))
        if rules > room > 0 and not self._has_told_of_limit:
            self._has_told_of_limit = True
            self._tell(f"it will stop at {covering.limit_text} before it covers them")
        seconds = self._seconds_after(searches * min(1, room / rules) if rules else searches)
        if seconds > _PATIENCE and searches and room and not self._has_told_of_time:
            self._has_told_of_time = True
            self._tell(f"it will take over {plural(int(seconds // 60), 'minute')}")

    def _still_needed(self, label: int) -> tuple[float, float]:
        """The rules and the searches, or none while that cannot be told."""
        history = self._history[label]
        is_slow = self._times[-1] - self._times[0] > _SECONDS_OF_SLOW_SEARCHES
        if len(history) <= _FEWEST_SEARCHES and not is_slow:
            return 0, 0
        latest = _latest(len(history) - 1)
        (rules_then, left_then), (rules, left) = history[-1 - latest], history[-1]
        stretches = left / (left_then - left) if left < left_then else 0
        return stretches * (rules - rules_then), stretches * latest

    def _seconds_after(self, searches: float) -> float:
        times, latest = self._times, _latest(len(self._times) - 1)
        return times[-1] - times[0] + searches * (times[-1] - times[-1 - latest]) / latest

    def _tell(self, forecast: str) -> None:
        left = sum(self.uncovered) / self._covering.total
        self._covering.training.session.events.note(
            f"After {plural(self.rules, 'rule')}, {left:.0%} of the rows are uncovered. At this"
            f" pace {forecast}. {ADVICE} Or learn from fewer rows, with --where."
        )


def _latest(searches: int) -> int:
    return min(searches, max(_FEWEST_SEARCHES, math.ceil(searches * _LATEST_SHARE)))
