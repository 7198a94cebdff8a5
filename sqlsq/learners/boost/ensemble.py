"""Grows rules whose weights add up. Each round offers some new ones, and refits all together."""

import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from operator import mul

from sqlsq.core.errors import plural
from sqlsq.core.events import Step
from sqlsq.learners.boost.loss import WEIGHT_GRAIN, Loss
from sqlsq.learners.boost.stepwise import Quadratic, rounded_weights
from sqlsq.model.rules import AllOf
from sqlsq.model.text import body_text, value_text
from sqlsq.search.costs import Costs, fewest_rows, longest_rule
from sqlsq.search.cuts import Conditions, settled_on_sample
from sqlsq.search.premises import Heuristic, Node, constant, score_premises
from sqlsq.training.workspace import Training

# A rule's log-odds move at most this far in a round: the approximation holds no further.
_LONGEST_STEP = 2.5
_STRONG_WEIGHT = 1.5
_LAST_REFITS = 2
# Only a rule that beats chance outright shows that the table is more than noise.
_FIRST_EVIDENCE = 1.15
_MOST_SCORES_AT_ONCE, _MOST_SIMPLER_RULES = 32, 30
_CHANCE_OF_A_BIT = 2 * math.log(2)


@dataclass(frozen=True)
class Style:
    most_rules: int
    rounds: int
    evidence: float  # the share of what chance gains for each bit that a rule must gain
    readability: float  # and the share of the table's whole curvature
    ridge: float  # observations that pull each weight towards 0
    offers: int  # new rules of each length in a round


@dataclass
class Score:
    """The rules that vote on one label. The empty conjunction is the bias."""

    label: int
    weights: dict[Conditions, float]
    numbers: dict[Conditions, int] = field(default_factory=dict)
    curvatures: list[list[float]] = field(default_factory=list)  # in the order of `weights`
    is_spent: bool = False

    @property
    def gain(self) -> float:
        """What would be lost if all weights were rounded to 0."""
        return self.rounding_loss(1e9)

    def rounded(self, step: float, origin: float = 0.0) -> dict[Conditions, int]:
        """The weights as whole numbers of steps."""
        exact = [weight / step for weight in self.weights.values()]
        return dict(
            zip(self.weights, rounded_weights(self.curvatures, exact, origin)[0], strict=True)
        )

    def rounding_loss(self, step: float) -> float:
        return (
            rounded_weights(self.curvatures, [w / step for w in self.weights.values()])[1] * step**2
        )


class Ensemble:
    def __init__(self, training: Training, style: Style) -> None:
        self._training, self._style, self._costs = training, style, Costs(training)
        self.loss = Loss(training)
        self.scores = [Score(label, {(): self._prior(label)}) for label in self.loss.labels]
        self._next_number, self._has_beaten_chance = 0, False
        self._rescore()
        self._first_curvatures = {label: slope.curvature for label, slope in self._slopes.items()}

    def _prior(self, label: int) -> float:
        if self._training.is_number:
            return 0.0
        totals = self._training.totals
        own = totals[label] or self._training.units[label] / 2
        return _in_grains(
            math.log(own / (sum(totals) - (totals[label] if len(self.loss.labels) == 1 else 0)))
        )

    def grow(self) -> None:
        settings, events = self._training.settings, self._training.session.events
        rounds = self._style.rounds * math.ceil(len(self.scores) / _MOST_SCORES_AT_ONCE)
        for done in range(rounds):
            events.progress(
                plural(sum(len(score.numbers) for score in self.scores), "rule"), done / rounds
            )
            waiting = sorted(
                (s for s in self.scores if not s.is_spent),
                key=lambda s: -self._slopes[s.label].variance,
            )
            if not waiting:
                break
            self._round(waiting[:_MOST_SCORES_AT_ONCE])
            if done == 1 and (settings.budget or settings.min_precision):
                self._aim(settings.budget, settings.min_precision)
        if len(self.scores) == 1:
            self._simplify(self.scores[0])
            self._settle(self.scores[0])
        for _ in range(0 if self._training.is_number else _LAST_REFITS):
            self._refit(chooses=False)

    def _round(self, scores: list[Score]) -> None:
        before = [dict(score.weights) for score in scores]
        self._enrol((score, body, 0.0) for score, body in self._offers(scores))
        self._refit(chooses=True)
        self._has_beaten_chance |= any(score.numbers for score in self.scores)
        for score, earlier in zip(scores, before, strict=True):
            moves = (
                abs(weight - earlier.get(body, math.inf)) for body, weight in score.weights.items()
            )
            score.is_spent = max(moves) < 0.25 and score.weights.keys() == earlier.keys()
            self._trace(score, earlier)

    def _simplify(self, score: Score) -> None:
        """Offers the rules' own conditions. The gradients no longer point to an effect that longer
        rules have shared out among them.
        """
        strongest = sorted(score.numbers, key=lambda body: -abs(score.weights[body]))
        singles = {(c,): None for body in strongest for c in body if (c,) not in score.weights}
        if singles:
            self._enrol((score, body, 0.0) for body in [*singles][:_MOST_SIMPLER_RULES])
            self._refit(chooses=True)

    def _settle(self, score: Score) -> None:
        """Moves the thresholds. Two rules that stood on either side of one edge then become one."""
        bodies, g, h = list(score.numbers), self.loss.gradient, self.loss.curvature

        def gain(at: int, is_taken: str) -> str:
            weight = constant(score.weights[bodies[at]])
            return self.loss.exact(f"(2 * {g} + if({is_taken}, 1, -1) * {h} * {weight}) * {weight}")

        settled = settled_on_sample(self.loss.rows, bodies, gain)
        if settled == bodies:
            return
        weights: dict[Conditions, float] = {(): score.weights[()]}
        for old, new in zip(bodies, settled, strict=True):
            weights[new] = weights.get(new, 0) + score.weights[old]
        self.loss.dismiss(list(score.numbers.values()))
        score.weights, score.numbers = {(): weights.pop(())}, {}
        self._enrol((score, body, weight) for body, weight in weights.items())
        self._rescore()
        self._refit(chooses=True)

    def _enrol(self, rules: Iterable[tuple[Score, Conditions, float]]) -> None:
        new = {}
        for score, body, weight in rules:
            score.weights[body], score.numbers[body] = weight, self._next_number
            new[self._next_number] = score.label, body
            self._next_number += 1
        if new:
            self.loss.enrol(new)

    def _aim(self, budget: float | None, precision: float | None) -> None:
        """Weighs the event so that the loss is most curved, and so most cared for, where flagging
        ends.
        """
        [score] = self.scores
        self.loss.tilt = _in_grains(-self.loss.boundary(budget, precision))
        score.weights[()] += self.loss.tilt
        self._rescore()
        self._first_curvatures = {
            score.label: max(
                self._first_curvatures[score.label], self._slopes[score.label].curvature
            )
        }

    def _rescore(self) -> None:
        biases = {score.label: score.weights[()] for score in self.scores}
        weights = {
            at: score.weights[body] for score in self.scores for body, at in score.numbers.items()
        }
        self._slopes = self.loss.score(biases, weights)

    def _noise(self, label: int) -> float:
        """The variance of the gradient for each unit of curvature. It falls as the rules come to
        fit.
        """
        slope = self._slopes[label]
        return slope.variance / slope.curvature if slope.curvature else 1.0

    def _price(self, label: int) -> float:
        """What a rule must gain for each of its bits."""
        style = self._style
        evidence = style.evidence if self._has_beaten_chance else self._first_evidence(label)
        readability = 0 if self._training.settings.size else style.readability
        chance = evidence * _CHANCE_OF_A_BIT * self._noise(label)
        return max(chance, (readability + 1e-9) * self._first_curvatures[label])

    def _first_evidence(self, label: int) -> float:
        """Less where too few rows have the class to show that much."""
        totals, units = self._training.totals, self._training.units
        rows = min(totals[label], sum(totals) - totals[label]) / units[label]
        return _FIRST_EVIDENCE if self._training.is_number else min(_FIRST_EVIDENCE, 0.03 * rows)

    def _ridge(self, label: int) -> float:
        training = self._training
        if training.is_number:
            return (
                self._style.ridge * training.units[0] * min(1.0, self._noise(0) / training.units[0])
            )
        rows = (
            min(training.totals[label], sum(training.totals) - training.totals[label])
            / training.units[label]
        )
        return min(self._style.ridge, 0.2 + rows / 25) * max(
            self._noise(label), 0.1 * min(training.units)
        )

    def _offers(self, scores: list[Score]) -> Iterator[tuple[Score, Conditions]]:
        """The best rules of each length for the gradients that are left, for and against."""
        training, by_label = self._training, {score.label: score for score in scores}
        heuristic, offers = self._heuristic(), self._style.offers
        width = training.settings.beam or 1
        if len(self.scores) > 1:
            width = max(1, width // 2)
        beam = [self._node(score.label, (), side) for score in scores for side in (1, -1)]
        for _ in range(longest_rule(training)):
            found = score_premises(self.loss.rows, beam, heuristic, None, "attribute", offers)
            found = [
                c for c in found if not c.node.conditions or c.score > c.node.constants["parent"]
            ]
            beam = []
            for label, score in by_label.items():
                own = {
                    tuple(c.counts.values()): c
                    for c in reversed(found)
                    if c.node.constants["label"] == label
                }
                best = sorted(own.values(), key=lambda candidate: -candidate.score)
                for candidate in best[:offers]:
                    if candidate.score > 0 and candidate.conditions not in score.weights:
                        yield score, candidate.conditions
                beam += [
                    self._node(label, c.conditions, c.node.constants["side"], c.score)
                    for c in best[:width]
                ]

    def _node(self, label: int, conditions: Conditions, side: float, parent: float = 0.0) -> Node:
        slope = self._slopes[label]
        constants = {
            "label": label,
            "side": side,
            "parent": parent,
            "bits": self._costs.of_rule(conditions),
            "price": self._price(label) * 0.5,
            "ridge": self._ridge(label),
            "whole": slope.curvature,
            "drift": slope.gradient / (slope.curvature or 1),
        }
        return Node(conditions, constants, self.loss.unsettled(label))

    def _heuristic(self) -> Heuristic:
        """A rule's gain if only it and the bias moved. Other rules can add to that, so half the
        price will do.
        """
        training, loss = self._training, self.loss
        measures = {"g": loss.gradient, "h": loss.curvature}
        bits, pull = f"(bits + {self._costs.premise_sql})", "(g - drift * h)"
        admit = f"h > 0 AND h < all_h AND side * {pull} > 0"
        if fewest := fewest_rows(training):
            measures["size"], admit = "amount", f"{admit} AND size >= {fewest}"
        if training.is_number:
            # Judged by its own rows' scatter, one far value is no evidence.
            measures["scatter"] = loss.exact("g0 * g0 / amount")
            evidence = self._style.evidence if self._has_beaten_chance else _FIRST_EVIDENCE
            admit += (
                f" AND {pull} * {pull} / (1 - h / whole + 1e-9) >"
                f" {constant(evidence * training.units[0])} * {bits} * scatter"
            )
        return Heuristic(
            measures,
            f"{pull} * {pull} / (h * (1 - h / whole) + ridge + 1e-9) - price * {bits}",
            admit,
            coverage="h",
            negation=bool(training.settings.negation),
            set_order="-side * g_here / (h_here + ridge / 4 + 1e-9)",
            centred=True,
        )

    def _refit(self, chooses: bool) -> None:
        """One Newton step for all weights. If it `chooses`, rules that do not pay lose theirs."""
        sums = {(first, second): (g, h) for first, second, g, h in self.loss.products()}
        fits = [self._quadratic(score, sums) for score in self.scores]
        for score, fit in zip(self.scores, fits, strict=True):
            for at, weight in enumerate(score.weights.values()):
                if at and (weight or not chooses):
                    fit.toggle(at)
            if chooses:
                price = self._price(score.label)
                fit.choose([price * self._costs.of_rule(b) for b in score.weights], price / 1000)
        self._keep_limits(fits)
        dismissed = []
        for score, fit in zip(self.scores, fits, strict=True):
            kept = sorted(fit.chosen)
            score.curvatures = [[score.curvatures[i][j] for j in kept] for i in kept]
            for at, (body, weight) in enumerate(zip([*score.weights], fit.weights, strict=True)):
                if at in fit.chosen:
                    score.weights[body] = self._stepped(score.weights[body], weight)
                else:
                    del score.weights[body]
                    dismissed.append(score.numbers.pop(body))
        self.loss.dismiss(dismissed)
        self._rescore()

    def _stepped(self, old: float, new: float) -> float:
        if self._training.is_number:
            return _in_grains(new)
        # The classes' scores pull on each other, so all moving at once would overshoot.
        step = (new - old) * (1 if len(self.scores) == 1 else 0.8)
        return _in_grains(old + max(-_LONGEST_STEP, min(_LONGEST_STEP, step)))

    def _quadratic(
        self, score: Score, sums: Mapping[tuple[int, int], tuple[float, float]]
    ) -> Quadratic:
        numbers, slope, nothing = (
            list(score.numbers.values()),
            self._slopes[score.label],
            (0.0, 0.0),
        )
        gradients = [slope.gradient, *(sums.get((at, at), nothing)[0] for at in numbers)]
        alone = [sums.get((at, at), nothing)[1] for at in numbers]
        matrix = [[slope.curvature + 1e-9, *alone]]
        matrix += [
            [own, *(sums.get((min(at, other), max(at, other)), nothing)[1] for other in numbers)]
            for at, own in zip(numbers, alone, strict=True)
        ]
        targets = [
            g + sum(map(mul, row, score.weights.values()))
            for g, row in zip(gradients, matrix, strict=True)
        ]
        ridge = self._ridge(score.label)
        for at, body in enumerate(score.numbers, start=1):
            # A strong rule is pulled less. Otherwise near copies of it would pay, by sharing the
            # pull.
            pull = ridge / (1 + (score.weights[body] / _STRONG_WEIGHT) ** 2)
            matrix[at][at] += pull + 1e-7 * matrix[at][at] + 1e-9
        score.curvatures = matrix
        return Quadratic(matrix, targets, ridge)

    def _keep_limits(self, fits: list[Quadratic]) -> None:
        """Drops the rules that are worth least for their length."""
        size = self._training.settings.size or math.inf
        bodies = [list(score.weights) for score in self.scores]

        def weakest(of: int) -> tuple[float, int, int]:
            worths = (
                (fits[of].worth(at) / self._costs.of_rule(bodies[of][at]), of, at)
                for at in fits[of].chosen - {0}
            )
            return min(worths, default=(math.inf, of, 0))

        chosen = [bodies[of][at] for of, fit in enumerate(fits) for at in fit.chosen - {0}]
        rules, conditions, candidates = (
            len(chosen),
            sum(map(len, chosen)),
            [*map(weakest, range(len(fits)))],
        )
        while rules > self._style.most_rules or conditions > size:
            _, of, at = min(candidates)
            fits[of].toggle(at)
            rules, conditions, candidates[of] = (
                rules - 1,
                conditions - len(bodies[of][at]),
                weakest(of),
            )

    def _trace(self, score: Score, earlier: Mapping[Conditions, float]) -> None:
        training = self._training
        if training.session.events.tracing and score.weights.keys() != earlier.keys():
            rows = [
                (body_text(AllOf(b)), "added", round(w, 3))
                for b, w in score.weights.items()
                if b not in earlier
            ]
            rows += [(body_text(AllOf(b)), "dropped", 0) for b in earlier if b not in score.weights]
            title = f"Refitting the rules for {value_text(training.classes[score.label])}"
            training.session.events.step(Step(title, ("rule", "is", "weight"), rows))


def _in_grains(weight: float) -> float:
    return round(weight / WEIGHT_GRAIN) * WEIGHT_GRAIN
