"""What a row of the work table loses under a prediction, in units of its weight `w`."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence

from sqlsq.model.rules import Rule
from sqlsq.targets.values import Values, Work

# A row that is far off has next to no curvature, and would pull its score further than this.
_FARTHEST_PULL = 5


class ListLoss(ABC):
    """A rule of a list gives its rows an output. Their loss follows from their weight and total."""

    noun = "loss"  # in a trace
    row_total = "0"  # SQL for a row's part in that total
    fixed = 0.0  # what all rows lose besides, whatever their outputs

    @abstractmethod
    def output(self, rule: Rule) -> float: ...

    @abstractmethod
    def of_row(self, output: str) -> str:
        """SQL whose sums are exact in any order."""

    @abstractmethod
    def of_rows(self, total: float, mass: float, output: float) -> float: ...

    def total_under(self, label: str) -> str:
        """SQL for the total of rows of one class `y`, under a rule with that label."""
        return "total"

    @abstractmethod
    def chance(self, loss: float, unit: float) -> float:
        """What a bit of a rule saves by chance, given the loss and the weight of a row."""


class Errors(ListLoss):
    """A wrong class costs the row's weight."""

    noun = "errors"

    def output(self, rule: Rule) -> float:
        return rule.label

    def of_row(self, output: str) -> str:
        return f"if(y = {output}, 0, w)"

    def of_rows(self, total: float, mass: float, output: float) -> float:
        return mass - total

    def total_under(self, label: str) -> str:
        return f"if(y = {label}, mass, 0)"

    def chance(self, loss: float, unit: float) -> float:
        """The more errors are left, the more of them a premise can mend by chance. The curve is
        fitted: a steeper one leaves noisy tables with fewer rules, and clean ones with more.

        >>> [round(Errors().chance(errors, 1), 2) for errors in (0, 100, 10_000)]
        [0.09, 0.28, 1.41]
        """
        return float(unit * 0.056 * (loss / unit + 4) ** 0.35)


class Loss(ABC):
    """Of scores that add up, one for each of `labels`. Its SQL is for a row and a `label`."""

    actual = "(y = label)::INT"
    is_quadratic = False  # whether one Newton step reaches its minimum

    def __init__(self, work: Work, labels: Iterable[int]) -> None:
        self.work, self.labels = work, list(labels)

    @abstractmethod
    def start(self, label: int) -> float:
        """The best score without any rule."""

    @abstractmethod
    def linked(self, score: str) -> str:
        """What a row keeps of a score."""

    def prediction(self, kept: Sequence[str]) -> tuple[list[str], str]:
        """From what it keeps of each: further layers of columns, and then the prediction."""
        return [], kept[0]

    def curvature(self, prediction: str) -> str:
        """For each unit of weight."""
        error = f"abs({self.actual} - {prediction})"
        return f"greatest({prediction} * (1 - {prediction}), {error} / {_FARTHEST_PULL})"

    def rarer_rows(self, label: int) -> float:
        """The observations with the label, or without it if those are fewer."""
        totals = self.work.totals
        return min(totals[label], sum(totals) - totals[label]) / self.work.units[label]

    def _weight_of(self, label: int) -> float:
        return self.work.totals[label] or self.work.units[label] / 2


class Softmax(Loss):
    """The negative log-likelihood of several classes."""

    def start(self, label: int) -> float:
        return math.log(self._weight_of(label) / sum(self.work.totals))

    def linked(self, score: str) -> str:
        return f"exp(least({score}, 500))"

    def prediction(self, kept: Sequence[str]) -> tuple[list[str], str]:
        layers = [f"[{', '.join(kept)}] AS odds", "list_sum(odds) AS all_odds"]
        return layers, "odds[label + 1] / all_odds"


class MeanLoss(Loss, ListLoss):
    """Of one rate or mean. In a list that is a rule's output, which it keeps in `Rule.mean`."""

    rises_only: bool  # whether a rule of a list must lie above the rows that it is taken from

    def output(self, rule: Rule) -> float:
        return rule.mean or 0.0

    def weighed(self, part: str) -> str:
        return self.work.exact(f"w * {part}")

    @abstractmethod
    def fit(self, total: str, mass: str) -> str:
        """SQL for what rows gain from their own mean, but for a part that adds up over rows."""

    @abstractmethod
    def mean(self, total: float, mass: float) -> float: ...


class LogLoss(MeanLoss):
    """The negative log-likelihood of an event."""

    rises_only = True

    def __init__(self, work: Work, event: int) -> None:
        super().__init__(work, [event])
        totals, units = work.totals, work.units
        self._is_event, self._rate = f"(y = {event})::INT", totals[event] / sum(totals)
        self.row_total = self.weighed(self._is_event)
        others = [pair for at, pair in enumerate(zip(totals, units, strict=True)) if at != event]
        other_unit = sum(w * unit for w, unit in others) / (sum(w for w, _ in others) or 1)
        # A rate varies by chance as if each row had this weight.
        self._unit = (1 - self._rate) * units[event] + self._rate * other_unit

    def of_row(self, output: str) -> str:
        return self.weighed(f"-ln(if({self._is_event} = 1, {output}, 1 - {output}))")

    def of_rows(self, total: float, mass: float, output: float) -> float:
        return -total * math.log(output) - (mass - total) * math.log(1 - output)

    def fit(self, total: str, mass: str) -> str:
        share = f"({total}) / ({mass} + 1e-99)"
        return f"(({total}) * ln({share} + 1e-99) + ({mass} - ({total})) * ln(1 - {share} + 1e-15))"

    def mean(self, total: float, mass: float) -> float:
        return min(max((total + self._unit * self._rate) / (mass + self._unit), 1e-9), 1 - 1e-9)

    def chance(self, loss: float, unit: float) -> float:
        return math.log(2) * self._unit

    def start(self, label: int) -> float:
        totals = self.work.totals
        return math.log(self._weight_of(label) / (sum(totals) - totals[label]))

    def linked(self, score: str) -> str:
        return f"1 / (1 + exp(least(-{score}, 500)))"


class Squares(MeanLoss):
    """The squared error of a number."""

    actual, is_quadratic, rises_only = "v", True, False

    def __init__(self, work: Work, values: Values) -> None:
        super().__init__(work, [0])
        self.values, self.row_total = values, self.weighed("v")
        squares = f"SELECT sum({self.of_row('0')}) FROM {work.table}"
        self.fixed = work.session.value(squares, "weigh the rules")

    def of_row(self, output: str) -> str:
        return self.weighed(f"(v - {output}) * (v - {output})")

    def of_rows(self, total: float, mass: float, output: float) -> float:
        return output * (output * mass - 2 * total)

    def fit(self, total: str, mass: str) -> str:
        return f"(({total}) * ({total}) / ({mass} + 1e-99))"

    def mean(self, total: float, mass: float) -> float:
        return total / mass if mass else 0.0

    def chance(self, loss: float, unit: float) -> float:
        # A perfect fit leaves only rounding, which is no reason for a rule.
        return 2 * math.log(2) * max(loss, 0) * unit / self.work.totals[0] + 1e-6

    def start(self, label: int) -> float:
        return 0.0

    def linked(self, score: str) -> str:
        return score

    def curvature(self, prediction: str) -> str:
        return "1"

    def rarer_rows(self, label: int) -> float:
        return math.inf
