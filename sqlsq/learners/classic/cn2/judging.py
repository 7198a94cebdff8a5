"""How CN2 judges a complex by its class counts: the heuristic, and what makes it acceptable."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from sqlsq.core.statistics import critical_value, information, likelihood_ratio
from sqlsq.learners.classic.cn2.bars import bars_for
from sqlsq.learners.classic.textbook import tie_order
from sqlsq.model.conditions import Condition
from sqlsq.search.tracing import count_cell, rule_cell
from sqlsq.training.workspace import Training

# Equal scores must tie, however they were rounded on the way.
PLACES = 10


@dataclass(frozen=True)
class Complex:
    """`counts` are by the judge's groups, and `p` is that of the class `label`."""

    conditions: tuple[Condition, ...]
    counts: tuple[float, ...]
    label: int
    p: float
    score: float

    @property
    def size(self) -> float:
        return sum(self.counts)

    @property
    def rank(self) -> tuple[float, float]:
        return self.score, self.size

    @property
    def order(self) -> tuple[Any, ...]:
        """The best is first, and no two tie."""
        return -self.score, -self.size, tie_order(self.conditions)


class Judge:
    """With a `label`, a complex is for that class and against all others, which are one group.

    Without, each class is a group and a complex is for its majority. `totals` are the classes'
    weights among the rows that count.
    """

    def __init__(self, training: Training, totals: Sequence[float], label: int | None) -> None:
        self._training, self.label, settings = training, label, training.settings
        self.classes = len(training.classes)
        self.heuristic, self.m = settings.heuristic, settings.m or 0.0
        if label is None:
            self.labels = [at for at, weight in enumerate(totals) if weight]
            self.measures = {f"c{at}": f"if(y = {at}, w, 0)" for at in self.labels}
            groups, whole = [totals[at] for at in self.labels], training.totals
            expected = [whole[at] for at in self.labels]
        else:
            self.labels = [label]
            self.measures = {"p": f"if(y = {label}, w, 0)", "n": f"if(y = {label}, 0, w)"}
            groups, whole = (_against_rest(each, label) for each in (totals, training.totals))
            expected = whole
        self.groups = groups
        self.units = [training.units[at] * training.dearness() for at in self.labels]

        # The source compares with the whole training set, and the default with the rows left.
        if settings.textbook:
            self.shares, degrees = [weight / sum(whole) for weight in expected], len(whole) - 1
        else:
            self.shares, degrees = [weight / sum(groups) for weight in groups], len(groups) - 1
        level = settings.significance or 1
        self.critical = critical_value(level, degrees) if level < 1 else None
        left = groups[0] if label is not None else 2 * sum(groups) / len(groups)
        self.bars = bars_for(settings, whole, left)

    def complex(self, conditions: tuple[Condition, ...], sums: Mapping[str, float]) -> Complex:
        counts = tuple(sums.get(name, 0.0) for name in self.measures)
        group = 0 if self.label is not None else counts.index(max(counts))
        score = self._score(counts, group)
        return Complex(conditions, counts, self.labels[group], counts[group], score)

    def _score(self, counts: Sequence[float], group: int) -> float:
        p, size, unit = counts[group], sum(counts), self.units[group]
        if self.heuristic == "laplace":
            score = (p + unit) / (size + self.classes * unit)
        elif self.heuristic == "m-estimate":
            score = (p + self.m * unit * self.shares[group]) / (size + self.m * unit)
        else:
            score = -information(counts) / size / math.log(2)
            if self.label is not None and 2 * p < size:
                score = -2 - score  # Pure in the other classes is worst.
        return round(score, PLACES)

    @property
    def columns(self) -> tuple[str, ...]:
        return "complex", "p", "n", self.heuristic or ""

    def cells(self, found: Complex) -> tuple[object, ...]:
        """For those columns of a trace."""
        rule = rule_cell(self._training, found.conditions, found.label)
        # Not the score itself: that ranks a complex of mostly other classes last.
        entropy = information(found.counts) / found.size / math.log(2)
        shown = abs(entropy if self.heuristic == "entropy" else found.score)
        return rule, count_cell(found.p), count_cell(found.size - found.p), round(shown, 3)

    def statistic(self, found: Complex) -> float:
        """The likelihood ratio, in rows that were really observed."""
        unit = self.units[self.labels.index(found.label)]
        return likelihood_ratio(found.counts, self.shares) / unit

    def objection(self, found: Complex) -> str | None:
        """Why the complex cannot be a rule, if it cannot."""
        if self.label is not None and found.p <= found.size * max(0.5, self.shares[0]):
            return "too many of other classes"
        if self.critical is not None and self.statistic(found) < self.critical:
            return "not significant"
        if self.bars.explains_too_little(self.groups, found.counts, len(found.conditions)):
            return "explains too little"
        return None

    def could_beat(self, found: Complex, best: Complex | None) -> bool:
        """Whether it would, were it specialised to just its rows of one class."""
        if found.p == found.size:
            return False
        return best is None or any(
            (self._score([count * (at == group) for at in range(len(found.counts))], group), count)
            > best.rank
            for group, count in enumerate(found.counts[: len(self.labels)])
            if count
        )

    def waive_the_test(self) -> None:
        """For a rule that an expert vouches for: it may be as small as their one example."""
        self.critical = None


def standing(
    found: Complex, star: Sequence[Complex], best: Complex | None, objection: str | None
) -> str:
    """For a trace: what became of a complex."""
    remarks = "best so far" * (found is best), "in the star" * (found in star), objection
    return ", ".join(filter(None, remarks))


def _against_rest(totals: Sequence[float], label: int) -> list[float]:
    return [totals[label], sum(totals) - totals[label]]
