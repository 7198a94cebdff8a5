"""What a rule of a list is worth: the loss that it saves, against the price of its length."""

from abc import ABC, abstractmethod

from sqlsq.model.rules import Rule


class Objective(ABC):
    """A rule gives its rows an `output`, and each row then has a loss, in units of weight."""

    noun: str  # for the loss, in a trace

    @abstractmethod
    def output(self, rule: Rule) -> float: ...

    @abstractmethod
    def loss(self, output: str) -> str:
        """SQL for the loss of a row of the work table. Its sums must be exact in any order."""

    @abstractmethod
    def class_loss(self, label: int, rule: Rule) -> float:
        """The same for a row of that class and of weight 1, for use outside the work table."""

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

    def class_loss(self, label: int, rule: Rule) -> float:
        return 0 if label == rule.label else 1

    def price_of_a_bit(self, loss: float, unit: float) -> float:
        """
        >>> [round(Errors().price_of_a_bit(errors, 1), 2) for errors in (0, 100, 10_000)]
        [0.09, 0.28, 1.41]
        """
        return float(unit * self._PRICE * (loss / unit + self._ERRORS_AT_LEAST) ** self._GROWTH)
