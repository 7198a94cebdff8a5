"""What a rule of a list is worth: the loss that it saves, against the price of its length."""

import math
from abc import ABC, abstractmethod
from copy import copy
from typing import Self

from sqlsq.model.rules import Body, Rule
from sqlsq.training.workspace import Training


class Objective(ABC):
    """A rule gives its rows an `output`, and each row then has a loss, in units of weight."""

    noun: str  # for the loss, in a trace
    fixed_loss = 0.0  # what all rows lose besides, whatever their outputs
    strictness = 1.0  # multiplies the price of a bit
    settled: frozenset[Body] = frozenset()  # rules that another objective chose, and that stay

    def priced(self, strictness: float) -> Self:
        other = copy(self)
        other.strictness = strictness
        return other

    @abstractmethod
    def output(self, rule: Rule) -> float: ...

    @abstractmethod
    def loss(self, output: str) -> str:
        """SQL for the loss of a row of the work table. Its sums must be exact in any order."""

    @abstractmethod
    def loss_of(self, total: float, mass: float, output: float) -> float:
        """The same for many rows, given their weight and their total."""

    @property
    def row_total(self) -> str:
        """SQL for a row's part in that total."""
        return "0"

    def total_under(self, label: str) -> str:
        """SQL for the total of rows of one class `y`, under a rule with that label."""
        return "total"

    @abstractmethod
    def price_of_a_bit(self, loss: float, unit: float) -> float:
        """What a bit of a rule must save, in a list with that loss, where a row weighs `unit`."""


class Errors(Objective):
    """A wrong class costs the row's weight."""

    noun = "errors"
    # A bit must save _PRICE * (errors + _ERRORS_AT_LEAST)^_GROWTH errors. The more errors are left,
    # the more of them a premise can mend by chance, so a noisy table gets few rules.
    _PRICE = 0.056
    _GROWTH = 0.35
    _ERRORS_AT_LEAST = 4

    def output(self, rule: Rule) -> float:
        return rule.label

    def loss(self, output: str) -> str:
        return f"if(y = {output}, 0, w)"

    def loss_of(self, total: float, mass: float, output: float) -> float:
        return mass - total

    def total_under(self, label: str) -> str:
        return f"if(y = {label}, mass, 0)"

    def class_loss(self, label: int, rule: Rule) -> float:
        """The same for a row of that class and of weight 1, for use outside the work table."""
        return 0 if label == rule.label else 1

    def price_of_a_bit(self, loss: float, unit: float) -> float:
        """
        >>> [round(Errors().price_of_a_bit(errors, 1), 2) for errors in (0, 100, 10_000)]
        [0.09, 0.28, 1.41]
        """
        return float(
            self.strictness
            * unit
            * self._PRICE
            * (loss / unit + self._ERRORS_AT_LEAST) ** self._GROWTH
        )


class MeanLoss(Objective):
    """A rule's output is the mean of its rows' `value`, which it keeps in `Rule.mean`."""

    noun = "loss"
    value: str  # SQL
    rises_only: bool  # whether a rule must lie above the rows that it is taken from
    # A bit must save this share of the whole loss, or a list would grow with the table.
    readability: float
    # And this share of what the best of the premises that it tells apart would save by chance.
    evidence = 1.0
    # A list is done when a round adds less than this share to what all rounds have saved.
    least_progress: float

    def __init__(self, training: Training) -> None:
        self._sample = training.sample

    def output(self, rule: Rule) -> float:
        return rule.mean or 0.0

    @property
    def row_total(self) -> str:
        return self.exact(self.value)

    def exact(self, part: str) -> str:
        return self._sample.in_grains(f"w * {part}")

    @abstractmethod
    def fit(self, total: str, mass: str) -> str:
        """SQL for what rows gain from a mean of their own, but for a part that adds up over
        rows.
        """

    @abstractmethod
    def mean(self, total: float, mass: float) -> float: ...

    @abstractmethod
    def noise(self, loss: float) -> float:
        """The loss that chance saves for each bit, in a list with that loss."""

    def price_of_a_bit(self, loss: float, unit: float) -> float:
        return max(self.evidence * self.noise(loss), self.strictness * self.readability * loss)


class LogLoss(MeanLoss):
    """For the risk of an event. The loss is the negative log-likelihood."""

    rises_only, readability, least_progress = True, 1.2e-4, 0.08

    def __init__(self, training: Training) -> None:
        super().__init__(training)
        event, totals, units = training.event or 0, training.totals, training.units
        self.value, self._rate = f"(y = {event})::INT", totals[event] / sum(totals)
        others = [
            (w, unit) for at, (w, unit) in enumerate(zip(totals, units, strict=True)) if at != event
        ]
        other_unit = sum(w * unit for w, unit in others) / (sum(w for w, _ in others) or 1)
        # A rate varies by chance as if each row had this weight.
        self.unit = (1 - self._rate) * units[event] + self._rate * other_unit

    def loss(self, output: str) -> str:
        return self.exact(f"-ln(if({self.value} = 1, {output}, 1 - {output}))")

    def loss_of(self, total: float, mass: float, output: float) -> float:
        return -total * math.log(output) - (mass - total) * math.log(1 - output)

    def fit(self, total: str, mass: str) -> str:
        share = f"({total}) / ({mass} + 1e-99)"
        return f"(({total}) * ln({share} + 1e-99) + ({mass} - ({total})) * ln(1 - {share} + 1e-15))"

    def mean(self, total: float, mass: float) -> float:
        return min(max((total + self.unit * self._rate) / (mass + self.unit), 1e-9), 1 - 1e-9)

    def noise(self, loss: float) -> float:
        return math.log(2) * self.unit


class Squares(MeanLoss):
    """For a number. The loss is the squared error."""

    value, rises_only, readability, least_progress = "v", False, 4.5e-4, 0.003

    def __init__(self, training: Training) -> None:
        super().__init__(training)
        self._observations = training.totals[0] / training.units[0]
        squares = f"SELECT sum({self.loss('0')}) FROM {training.table}"
        self.fixed_loss = training.session.value(squares, "weigh the rules")

    def loss(self, output: str) -> str:
        return self.exact(f"(v - {output}) * (v - {output})")

    def loss_of(self, total: float, mass: float, output: float) -> float:
        return output * (output * mass - 2 * total)

    def fit(self, total: str, mass: str) -> str:
        return f"(({total}) * ({total}) / ({mass} + 1e-99))"

    def mean(self, total: float, mass: float) -> float:
        return total / mass if mass else 0.0

    def noise(self, loss: float) -> float:
        # A perfect fit leaves only rounding, which is no reason for a rule.
        return 2 * math.log(2) * max(loss, 0) / self._observations + 1e-6
