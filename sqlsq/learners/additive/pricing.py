"""What a rule must gain to be kept. A column's entry is dear, and its finer bands are cheap.

Prices are values of χ², and are multiplied by the noise in the rule's own rows.
"""

import math
from dataclasses import dataclass

import numpy as np

from sqlsq.learners.additive.gradients import Sums
from sqlsq.learners.additive.score import Score
from sqlsq.model.attributes import Attribute
from sqlsq.model.conditions import Conditions
from sqlsq.search.constraints import Constraints
from sqlsq.search.prices import SURE_BITS, Bits
from sqlsq.search.quadratic import Mask, Numbers, Quadratic
from sqlsq.targets.losses import Loss
from sqlsq.training.workspace import Training

# What the best of the premises that a bit tells apart gains by chance.
_CHANCE_OF_A_BIT = 2 * math.log(2)
# Two rules with opposite signs cancel each other if they share this much of the rows of either.
_MUCH_THE_SAME = 0.9
# Twins on different columns would share one effect, since the ridge pulls two halves less.
_TWINS = 0.97


@dataclass(frozen=True)
class Style:
    most_rules: int
    rounds: int
    evidence: float  # the share of what chance gains that a column or a crossing must gain
    step: float  # of a further band of a column
    turn: float  # of a change in the direction of a column's points
    readability: float  # the share of the table's squared errors that any condition must save
    ridge: float  # observations that pull each weight towards 0, where weights are about 1
    crossings: int  # the rules that a round tries to refine


class Pricing:
    def __init__(
        self, training: Training, loss: Loss, style: Style, constraints: Constraints
    ) -> None:
        self.style, self.constraints = style, constraints
        self.bits = Bits(training, by_discoveries=True)
        self._training, self._loss = training, loss
        self.of_a_bit = style.evidence * _CHANCE_OF_A_BIT

    def entry(self, attribute: Attribute) -> float:
        return self.of_a_bit * self.bits.first.get(attribute, 0)

    def value(self, attribute: Attribute) -> float:
        """Of each value that a rule names."""
        return max(self.style.step, self.of_a_bit * self.bits.further.get(attribute, 0))

    def own(self, body: Conditions) -> float:
        """Beside its column's entry and its turns."""
        if len(body) != 1:
            return self.of_a_bit * sum(map(self.bits.of_condition, body))
        [condition] = body
        if condition.is_threshold:
            return self.step(condition.attribute)
        return self.value(condition.attribute) * max(1, len(condition.values))

    def step(self, attribute: Attribute) -> float:
        return self.style.step * self._training.dearness(attribute)

    def turn(self, attribute: Attribute) -> float:
        return self.style.turn * self._training.dearness(attribute)

    def least(self, label: int) -> float:
        """What any condition must gain, whatever the noise."""
        share = 1e-9 + (0 if self._training.settings.size else self.style.readability)
        return share * self._loss.whole(label)

    def beats_chance(self, score: Score, sums: Sums) -> bool:
        """Whether any of its rules would, if it were the only one."""
        sizes = sums.curvatures.diagonal()
        pulls = sums.gradients + sums.curvatures @ [*score.weights.values()]
        alone = Quadratic(sums.curvatures + 1e-9 * np.eye(len(sizes)), pulls).worths
        noise = noise_of(sums.variances, sizes, sums.variances[0] / sizes[0])
        bits = np.array([*map(self.bits.of_rule, score.weights)])
        return bool((alone > _CHANCE_OF_A_BIT * (SURE_BITS + bits) * noise)[1:].any())

    def trust(self, score: Score) -> Numbers:
        """The share of each rule's worth that its curvature shows, which fades with a good fit."""
        beyond = np.abs([*score.weights.values()]) - self._loss.longest_step
        shares: Numbers = np.exp(-np.maximum(beyond, 0))
        return shares

    def ridge(self, score: Score, noise: float) -> float:
        """The pull towards 0 is as strong as the weights so far are small."""
        return noise * self.style.ridge / score.mean_square


def noise_of(variances: Numbers, curvatures: Numbers, usual: float) -> Numbers:
    """The gradient's variance for each unit of curvature. Judged by its own rows' scatter, one far
    value is no evidence.
    """
    return np.maximum(variances / np.maximum(curvatures, 1e-12), usual)


class Tariff:
    """The prices of the rules of one score, which depend on the others that are chosen."""

    def __init__(self, pricing: Pricing, score: Score, sums: Sums) -> None:
        bodies, sizes = list(score.weights), sums.curvatures.diagonal()
        noise = noise_of(sums.variances, sizes, sums.variances[0] / sizes[0])
        self.lengths, trust = np.array([*map(len, bodies)]), pricing.trust(score)
        least = pricing.least(score.label) * self.lengths
        self._own = trust * np.maximum(noise * [*map(pricing.own, bodies)], least)
        noise *= trust
        self.is_kept = np.array([body in score.kept for body in bodies])
        self.is_new = np.array([bool(body) and body not in score.given for body in bodies])
        singles = {at: body[0] for at, body in enumerate(bodies) if len(body) == 1}
        self.columns = np.full(len(bodies), -1)
        self._entries, self._turns, self._slopes = np.zeros((3, len(bodies)))
        for at, condition in singles.items():
            attribute, self.columns[at] = condition.attribute, condition.attribute.position
            self._entries[at] = noise[at] * max(
                0,
                pricing.entry(attribute)
                - pricing.own((condition,)) / max(1, len(condition.values)),
            )
            self._turns[at], self._slopes[at] = noise[at] * pricing.turn(attribute), condition.slope
        steps = {
            at: (each.attribute.position, each.value)
            for at, each in singles.items()
            if each.is_threshold
        }
        self._steps = np.array(sorted(steps, key=steps.__getitem__), dtype=int)
        signs = [*map(pricing.constraints.signs, bodies)]
        self._rises, self._falls = (np.array([sign in own for own in signs]) for sign in (1, -1))
        shared = sums.curvatures / np.maximum(np.maximum.outer(sizes, sizes), 1e-300)
        is_one_block = (self.columns[:, None] == self.columns) & (self.columns >= 0)
        alike = shared >= _MUCH_THE_SAME
        alike[0] = alike[:, 0] = alike[self.is_kept] = False
        np.fill_diagonal(alike, False)
        self._alike = np.nonzero(alike)
        self._are_twins = ((shared >= _TWINS) & ~is_one_block)[self._alike]
        for prices in (self._own, self._entries, self._turns):
            prices[self.is_kept] = 0

    def barred(self, fit: Quadratic) -> Mask:
        """The rules that go against a constraint, or that cancel or repeat a chosen one."""
        signs, (own, other) = np.sign(fit.weights), self._alike
        barred: Mask = (self._rises & (signs <= 0)) | (self._falls & (signs >= 0))
        clashes = self._are_twins | (signs[own] * signs[other] < 0)
        barred[own[clashes & fit.chosen[other]]] = True
        return barred

    def total(self, fit: Quadratic) -> float:
        chosen, entries = fit.chosen, np.full(self.columns.max() + 2, np.inf)
        np.minimum.at(entries, self.columns[chosen], self._entries[chosen])
        steps = self._steps[chosen[self._steps]]
        ways, columns = self._ways(fit)[steps], self.columns[steps]
        turns = (columns[1:] == columns[:-1]) & (ways[1:] != ways[:-1])
        dearer = np.maximum(self._turns[steps[1:]], self._turns[steps[:-1]])
        return float(
            self._own[chosen].sum() + entries[entries < np.inf].sum() + dearer[turns].sum()
        )

    def each(self, fit: Quadratic) -> Numbers:
        """About what each rule adds to that, or would add."""
        others = (
            np.bincount(self.columns[fit.chosen] + 1, minlength=self.columns.max() + 2)[
                self.columns + 1
            ]
            - fit.chosen
        )
        prices: Numbers = self._own + self._entries * (others == 0)
        steps, places = self._steps, np.arange(len(self._steps))
        ways, columns, chosen = (
            self._ways(fit)[steps],
            self.columns[steps],
            np.flatnonzero(fit.chosen[steps]),
        )
        if len(chosen):
            before, after = (
                np.where((near * sign > places * sign) & (columns[near] == columns), ways[near], 0)
                for sign, side in (
                    (-1, np.searchsorted(chosen, places) - 1),
                    (1, np.searchsorted(chosen, places, "right")),
                )
                for near in [chosen[np.clip(side, 0, len(chosen) - 1)]]
            )
            turns = (before * ways < 0).astype(int) + (after * ways < 0) - (before * after < 0)
            prices[steps] += turns * self._turns[steps]
        return prices

    def _ways(self, fit: Quadratic) -> Numbers:
        """For a step: 1 if the score rises there as the attribute grows, and -1 if it falls."""
        ways: Numbers = np.sign(fit.weights) * self._slopes
        return ways
