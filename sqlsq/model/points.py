"""A scorecard for an event: its points, its cut-off, and the risk of a total.

Points are the votes for one class. The cut-off is the default rule's vote for its rival.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import Self

from sqlsq.core.statistics import logistic
from sqlsq.model.rules import ONE, ZERO, Model, Rule

# Votes that are log-odds are multiples of this.
LOG_ODDS_STEP = Decimal("0.01")


@dataclass(frozen=True)
class Scorecard:
    model: Model
    event: int

    @classmethod
    def of(cls, model: Model) -> Self | None:
        """None unless the model's votes are such points."""
        if not model.has_points or model.event is None:
            return None
        card = cls(model, model.event)
        is_plain = all(
            rule.weights.keys() <= {card.label, card.rival if rule.is_default else card.label}
            for rule in model.rules
        )
        return card if is_plain else None

    @property
    def sign(self) -> int:
        """1 if a higher total is riskier, and -1 if it is safer."""
        return 1 if self.model.base_score is None else -1

    @property
    def _other(self) -> int:
        return int(self.event == 0)

    @property
    def label(self) -> int:
        return self.event if self.sign > 0 else self._other

    @property
    def rival(self) -> int:
        return self._other if self.sign > 0 else self.event

    def points(self, rule: Rule) -> Decimal:
        return rule.weights.get(self.label, ZERO)

    def _standing(self, label: int) -> Decimal:
        return sum((r.weights.get(label, ZERO) for r in self.model.rules if r.is_default), ZERO)

    @property
    def base(self) -> Decimal:
        """The total of a row for which no rule holds."""
        return self._standing(self.label)

    @property
    def cut_off(self) -> Decimal:
        return self._standing(self.rival)

    @property
    def flags_a_tie(self) -> bool:
        """Whether a total just at the cut-off is flagged."""
        return self.event < self._other

    def with_cut_off(self, cut_off: Decimal, flags_a_tie: bool) -> Model:
        """Where the classes' order decides a tie otherwise, it moves by the finest step."""
        if flags_a_tie != self.flags_a_tie:
            places = (Decimal(n).as_tuple().exponent for n in map(self.points, self.model.rules))
            step = ONE.scaleb(min(0, int(cut_off.as_tuple().exponent), *map(int, places)))
            cut_off += step * self.sign * (1 if self.flags_a_tie else -1)
        rules, change = list(self.model.rules), cut_off - self.cut_off
        at = max(at for at, rule in enumerate(rules) if rule.is_default)
        votes = {**rules[at].weights, self.rival: rules[at].weights.get(self.rival, ZERO) + change}
        rules[at] = replace(rules[at], weights={c: vote for c, vote in votes.items() if vote})
        return replace(self.model, rules=tuple(rules))

    def log_odds(self, total: float) -> float:
        model = self.model
        lead = model.scale * self.sign * (total - float(self.cut_off))
        shifts = [model.shifts.get(at, 0) for at in range(len(model.classes))]
        own = shifts.pop(self.event)
        return lead + own - math.log(sum(map(math.exp, shifts)))

    def risk(self, total: float) -> float:
        return logistic(self.log_odds(total))

    def with_scale(self, total: float, log_odds: float, doubling: float) -> Model:
        """Of two classes: that total has those log-odds, and so many points double the odds."""
        scale = math.log(2) / doubling
        shift = round(log_odds - scale * self.sign * (total - float(self.cut_off)), 10)
        return replace(self.model, scale=scale, shifts={self.event: shift} if shift else {})

    @property
    def doubling(self) -> float:
        """The points that double the odds."""
        return shortest(math.log(2) / self.model.scale, math.log)


def shortest(number: float, meaning: Callable[[float], float]) -> float:
    """With the fewest digits that leave its meaning as it is.

    >>> shortest(0.30000000000000004, math.log)
    0.3
    """

    def is_same(other: float) -> bool:
        try:
            return abs(meaning(other) - meaning(number)) < 2e-10
        except (ValueError, ZeroDivisionError):
            return False

    return next(filter(is_same, (float(f"{number:.{n}g}") for n in range(1, 17))), number)
