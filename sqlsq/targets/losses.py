"""What a row of the work table loses under a prediction, in units of its weight `w`."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence

from sqlsq.db.statements import double
from sqlsq.model.rules import Rule
from sqlsq.targets.values import Values, Work

# A row that is far off has next to no curvature, and would pull its score further than this.
_FARTHEST_PULL = 5
# Below it a row's curvature would round to 0, and the rules that fit it well would look useless.
_LEAST_CURVATURE = 1e-5


class ListLoss(ABC):
    """A rule of a list gives its rows an output. Their loss follows from their weight and total."""

    noun = "loss"  # in a trace
    weight, row_total = "w", "0"  # SQL for a row's weight, and its part in that total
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

    def __init__(self, classes: int) -> None:
        self._classes = classes

    def output(self, rule: Rule) -> float:
        return rule.label

    def of_row(self, output: str) -> str:
        return f"if(y = {output}, 0, w)"

    def of_rows(self, total: float, mass: float, output: float) -> float:
        return mass - total

    def total_under(self, label: str) -> str:
        return f"if(y = {label}, mass, 0)"

    def by_class(self, rule: Rule) -> list[float]:
        """What a unit of `w` of each class loses under the rule, for use outside the work table."""
        return [float(label != rule.label) for label in range(self._classes)]

    def chance(self, loss: float, unit: float) -> float:
        """The more errors are left, the more of them a premise can mend by chance. The curve is
        fitted: a steeper one leaves noisy tables with fewer rules, and clean ones with more.

        >>> [round(Errors(3).chance(errors, 1), 2) for errors in (0, 100, 10_000)]
        [0.09, 0.28, 1.41]
        """
        return float(unit * 0.056 * (loss / unit + 4) ** 0.35)


class Loss(ABC):
    """Of scores that add up, one for each of `labels`. Its SQL is for a row and a `label`."""

    actual = "(y = label)::INT"
    weight = "w"
    observation: str | None = None  # SQL for the `weight` of one observation, if not by class
    offset = 0.0  # to add to a score, for rows that have their own weights
    longest_step = 2.5  # of a score in one Newton step: the approximation holds no further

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
        least = f"{error} / {_FARTHEST_PULL}, {double(_LEAST_CURVATURE)}"
        return f"greatest({prediction} * (1 - {prediction}), {least})"

    @property
    def units(self) -> list[float]:
        """The `weight` of one observation, by class."""
        return self.work.units

    def exact(self, part: str, degree: int) -> str:
        """SQL for a row's part in a sum, in which the error stands to that power."""
        return self.work.exact(part)

    def whole(self, label: int) -> float:
        """The squared errors of all rows without any rule."""
        totals = self.work.totals
        return totals[label] * (1 - totals[label] / sum(totals))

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

    rises_only: bool  # whether a rule of a list lies above the rows that it is taken from

    def output(self, rule: Rule) -> float:
        return rule.mean or 0.0

    def weighed(self, part: str) -> str:
        return self.work.exact(f"{self.weight} * {part}")

    @abstractmethod
    def fit(self, total: str, mass: str) -> str:
        """SQL for what rows gain from their own mean, but for a part that adds up over rows."""

    @abstractmethod
    def mean(self, total: float, mass: float) -> float: ...

    def least(self, total: float, mass: float) -> float:
        """The loss of some rows under their own mean."""
        return self.of_rows(total, mass, self.mean(total, mass))


class LogLoss(MeanLoss):
    """The negative log-likelihood of an event, among the observations as they were drawn.

    Thinning a class or weighing it shifts all log-odds by one `offset`. So the same rules rank
    best, and each observation is its own evidence.
    """

    rises_only = True

    def __init__(self, work: Work, event: int) -> None:
        super().__init__(work, [event])
        totals, units = work.totals, work.units
        others = [pair for at, pair in enumerate(zip(totals, units, strict=True)) if at != event]
        other_unit = sum(w * unit for w, unit in others) / (sum(w for w, _ in others) or 1) or 1
        self.factors = [
            1 / (units[event] if at == event else other_unit) for at in range(len(units))
        ]
        self.offset = math.log(units[event] / other_unit)
        self._events = max(totals[event] / units[event], 0.5)
        self._others = max(sum(w for w, _ in others) / other_unit, 0.5)
        self._is_event, self.weight = f"(y = {event})::INT", "w"
        if set(self.factors) != {1}:
            self.weight = work.exact(
                f"w * if(y = {event}, {double(1 / units[event])}, {double(1 / other_unit)})"
            )
        self.row_total = f"({self.weight} * {self._is_event})"

    @property
    def units(self) -> list[float]:
        return [1.0] * len(self.factors)

    def whole(self, label: int) -> float:
        return self._events * self._others / (self._events + self._others)

    def by_class(self, rule: Rule) -> list[float]:
        risk, [event] = self.output(rule), self.labels
        return [
            -by * math.log(risk if at == event else 1 - risk) for at, by in enumerate(self.factors)
        ]

    def of_row(self, output: str) -> str:
        return self.weighed(f"-ln(if({self._is_event} = 1, {output}, 1 - {output}))")

    def of_rows(self, total: float, mass: float, output: float) -> float:
        return -total * math.log(output) - (mass - total) * math.log(1 - output)

    def fit(self, total: str, mass: str) -> str:
        share = f"({total}) / ({mass} + 1e-99)"
        return f"(({total}) * ln({share} + 1e-99) + ({mass} - ({total})) * ln(1 - {share} + 1e-15))"

    def mean(self, total: float, mass: float) -> float:
        rate = self._events / (self._events + self._others)
        return min(max((total + rate) / (mass + 1), 1e-9), 1 - 1e-9)

    def chance(self, loss: float, unit: float) -> float:
        return math.log(2)

    def start(self, label: int) -> float:
        return math.log(self._events / self._others)

    def linked(self, score: str) -> str:
        return f"1 / (1 + exp(least(-{score}, 500)))"


class Squares(MeanLoss):
    """The squared error of a number."""

    actual, observation, longest_step, rises_only = "v", "w / copies", math.inf, False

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

    def whole(self, label: int) -> float:
        return self.fixed


class Poisson(Loss):
    """The deviance of a number that is never negative, as a multiple of its mean. Scores are the
    logarithms of factors. Its variance is not assumed: a rule is judged by its own scatter.
    """

    observation, longest_step = "w / copies", 1.5

    def __init__(self, work: Work, values: Values) -> None:
        super().__init__(work, [0])
        self.values, self._variation = values, values.spread / values.centre
        self.actual = f"(1 + v * {double(self._variation)})"

    def start(self, label: int) -> float:
        return 0.0

    def linked(self, score: str) -> str:
        return f"exp(least({score}, 30))"

    def exact(self, part: str, degree: int) -> str:
        """The errors of a number that hardly varies need finer grains."""
        scale = double(2.0 ** min(0, degree * round(math.log2(self._variation))))
        return f"({self.work.exact(f'{part} / {scale}')} * {scale})"

    def curvature(self, prediction: str) -> str:
        return f"greatest({prediction}, {self.actual} / {_FARTHEST_PULL})"

    def whole(self, label: int) -> float:
        return self.work.totals[0] * self._variation**2
