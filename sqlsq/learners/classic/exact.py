"""The covering loop of the exact learners, whose classes do not depend on each other."""

from collections import deque
from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

from sqlsq.learners.classic.outlook import ADVICE, Outlook
from sqlsq.search.covering import Covering, Found
from sqlsq.training.workspace import Training


class Taken(NamedTuple):
    found: Found
    weight: float  # of the uncovered rows that went with it


# Finds the next rule of each of these classes, and takes away its rows.
Search = Callable[[Sequence[int]], list[Taken]]


class ExactCovering(Covering):
    """Searches the classes in lockstep, and gives the rules that it would give one by one.

    A class goes ahead of its turn only within its even share of the rules, which it is sure to get.
    """

    _ADVICE = f" {ADVICE}"

    def __init__(self, training: Training) -> None:
        super().__init__(training)
        self.outlook = Outlook(self)
        self._waiting: dict[int, deque[Taken]] = {label: deque() for label in training.labels}

    def cover(self, search: Search, in_lockstep: bool) -> None:
        share = self.most_rules // len(self._waiting) if in_lockstep else 0
        self.class_by_class(partial(self._next_of, search, share), self.training.labels)

    def _next_of(self, search: Search, share: int, label: int) -> Found:
        outlook = self.outlook
        if not self._waiting[label]:
            ahead = (
                c for c in self._waiting if outlook.uncovered[c] and outlook.rules_of(c) < share
            )
            for taken in search(sorted({label, *ahead})):
                self._waiting[taken.found.label].append(taken)
                outlook.add(taken.found, taken.weight)
            self._report_progress(outlook.rules, sum(outlook.uncovered))
            outlook.warn()
        return self._waiting[label][0].found

    def _take_away(self, found: Sequence[Found], only_its_class: bool) -> None:
        """The search has, so only the totals are left to lower."""
        self.uncovered = [*self.uncovered]
        for each in found:
            self.uncovered[each.label] -= self._waiting[each.label].popleft().weight
