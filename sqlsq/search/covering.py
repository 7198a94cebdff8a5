"""The covering loop: find a rule, take away the rows that it covers, and go on."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from sqlsq.core.errors import plural
from sqlsq.db.plans import Parameters
from sqlsq.model.conditions import Condition
from sqlsq.model.rules import AllOf, Model, Resolution, Rule
from sqlsq.search.premises import class_totals
from sqlsq.search.words import words
from sqlsq.training.workspace import Training

MOST_RULES = 5000


@dataclass(frozen=True)
class Found:
    """What a search found. Its rows leave the uncovered ones even if the rule is not kept."""

    conditions: tuple[Condition, ...]
    label: int
    keep: bool = True
    argument: str | None = None


class Covering:
    """`uncovered` is each class's weight among the rows whose column `uncovered` is still true."""

    _ADVICE = ""  # for when it stops at the limit

    def __init__(self, training: Training) -> None:
        self.training = training
        self.rules: list[Rule] = []
        self.uncovered = class_totals(training, "uncovered")
        self.most_rules = min(training.settings.max_rules or MOST_RULES, MOST_RULES)
        self.total = sum(self.uncovered)

    @property
    def is_full(self) -> bool:
        return len(self.rules) >= self.most_rules

    def as_list(self, search: Callable[[], Sequence[Found]]) -> None:
        """Builds an ordered list, some rules at a time. Each takes away every row it covers."""
        while any(self.uncovered) and not self.is_full and (found := search()):
            if not self._advances(found[: self.most_rules - len(self.rules)], only_its_class=False):
                break
        if self.is_full and any(self.uncovered):
            self._report_limit()

    def class_by_class(self, search: Callable[[int], Found | None], labels: Iterable[int]) -> None:
        """Builds a set: a rule takes away only the rows of its own class.

        The classes share --max-rules evenly, and what one does not need goes to the others.
        """
        unfinished = list(labels)
        while unfinished and not self.is_full:
            turns, unfinished = unfinished, []
            for turn, label in enumerate(turns):
                share = math.ceil((self.most_rules - len(self.rules)) / (len(turns) - turn))
                if not self._cover_class(search, label, len(self.rules) + share):
                    unfinished.append(label)
        self.rules.sort(key=lambda rule: rule.label)
        if unfinished:
            self._report_limit()

    def _cover_class(self, search: Callable[[int], Found | None], label: int, until: int) -> bool:
        """Returns whether the class needs no more rules."""
        while self.uncovered[label]:
            if len(self.rules) >= until:
                return False
            found = search(label)
            if found is None or not self._advances([found], only_its_class=True):
                break
        return True

    def _advances(self, found: Sequence[Found], only_its_class: bool) -> bool:
        """A rule that takes away no row is not kept, as each search would find it again."""
        rules, uncovered = len(self.rules), self.uncovered
        self.add(found, only_its_class)
        if self.uncovered != uncovered:
            return True
        del self.rules[rules:]
        self.training.note("Stopped early: the best rule took away no row.")
        return False

    def add(self, found: Sequence[Found], only_its_class: bool) -> None:
        """With `only_its_class`, they must all be for one."""
        kept = (each for each in found if each.keep)
        self.rules += [Rule(AllOf(f.conditions), f.label, argument=f.argument) for f in kept]
        self._take_away(found, only_its_class)

    def _take_away(self, found: Sequence[Found], only_its_class: bool) -> None:
        training, parameters = self.training, Parameters()
        holding = words(training, [each.conditions for each in found], parameters)
        covered = f"({' | '.join(holding)}) <> 0"
        if only_its_class:
            covered = f"y = {parameters.number(found[0].label)} AND {covered}"
        cover = f"UPDATE {training.table} SET uncovered = false WHERE uncovered AND {covered}"
        training.counts(cover, "take away the covered rows", parameters)
        self.uncovered = class_totals(training, "uncovered")
        self._report_progress(len(self.rules), sum(self.uncovered))

    def _report_progress(self, rules: int, uncovered: float) -> None:
        covered = 1 - uncovered / self.total
        label = f"{plural(rules, 'rule')}, {covered:.0%} of the rows covered"
        self.training.session.events.progress(label, covered)

    @property
    def limit_text(self) -> str:
        asked = self.most_rules == self.training.settings.max_rules
        return f"--max-rules {self.most_rules}" if asked else f"the limit of {MOST_RULES:,} rules"

    def _report_limit(self) -> None:
        left = f"{sum(self.uncovered) / self.total:.0%} of the rows uncovered"
        self.training.note(f"Stopped at {self.limit_text}, with {left}.{self._ADVICE}")

    def default_rule(self, among_uncovered: bool) -> Rule:
        """For the commonest class. With --class it is another class: the rules name that one."""
        totals, only = self.training.totals, self.training.only_label
        weights = self.uncovered if among_uncovered else totals
        labels = [label for label in range(len(totals)) if label != only or not self.rules]
        return Rule(AllOf(), max(labels or [0], key=lambda at: (weights[at], totals[at], -at)))

    def as_set(self) -> Model:
        """The rules vote with their rows."""
        is_textbook = self.training.settings.textbook
        resolution = Resolution.COVERED_ROWS if is_textbook else Resolution.SUMMED_COUNTS
        rules = [*self.rules, self.default_rule(among_uncovered=False)]
        return self.training.model(rules, resolution)
