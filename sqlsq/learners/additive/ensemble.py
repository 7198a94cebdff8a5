"""Grows rules whose weights add up. Each round offers some new ones, and refits all together."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping

import numpy as np

from sqlsq.core.errors import plural
from sqlsq.core.events import Step
from sqlsq.db.plans import Parameters
from sqlsq.learners.additive.gradients import Gradients, Products
from sqlsq.learners.additive.offering import offers
from sqlsq.learners.additive.pricing import Pricing, Style
from sqlsq.learners.additive.score import WEIGHT_GRAIN, Score
from sqlsq.model.conditions import Conditions
from sqlsq.model.rules import AllOf
from sqlsq.model.text import body_text, value_text
from sqlsq.search.cuts import settled_on_sample
from sqlsq.search.quadratic import Numbers, Quadratic
from sqlsq.targets.losses import Loss
from sqlsq.training.workspace import Training

# A rule's log-odds move at most this far in a round: the approximation holds no further.
_LONGEST_STEP = 2.5
_STRONG_WEIGHT = 1.5
_LAST_REFITS = 2
_SLACK_OF_A_THRESHOLD = 0.3
_MOST_SCORES_AT_ONCE, _MOST_SIMPLER_RULES = 32, 30


class Ensemble:
    def __init__(self, training: Training, loss: Loss, style: Style) -> None:
        self._training, self._loss, self._pricing = training, loss, Pricing(training, loss, style)
        self.gradients = Gradients(training, loss)
        self.scores = [Score(label, {(): _in_grains(loss.start(label))}) for label in loss.labels]
        self._rescore()
        self._pricing.start()

    def grow(self) -> None:
        settings, events = self._training.settings, self._training.session.events
        rounds = self._pricing.style.rounds * math.ceil(len(self.scores) / _MOST_SCORES_AT_ONCE)
        for done in range(rounds):
            events.progress(
                plural(sum(len(score.numbers) for score in self.scores), "rule"), done / rounds
            )
            waiting = sorted(
                (s for s in self.scores if not s.is_spent),
                key=lambda s: -self._pricing.slopes[s.label].variance,
            )
            if not waiting:
                break
            self._round(waiting[:_MOST_SCORES_AT_ONCE])
            if done == 1 and (settings.budget or settings.min_precision):
                self._aim(settings.budget, settings.min_precision)
        if len(self.scores) == 1:
            self._simplify(self.scores[0])
            self._settle(self.scores[0])
        for _ in range(0 if self._loss.is_quadratic else _LAST_REFITS):
            self._refit(chooses=False)

    def _round(self, scores: list[Score]) -> None:
        before = [dict(score.weights) for score in scores]
        offered = offers(self._training, self.gradients, self._pricing, scores)
        self._enrol((score, body, 0.0) for score, body in offered)
        self._refit(chooses=True)
        self._pricing.has_beaten_chance |= any(score.numbers for score in self.scores)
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
        bodies, g, h = list(score.numbers), self.gradients.gradient, self.gradients.curvature
        gain = self._training.exact(f"(2 * {g} + (2 * is_taken - 1) * {h} * weight) * weight")
        own = {
            at: {"label": score.label, "weight": score.weights[body]}
            for at, body in enumerate(bodies)
        }
        settled = settled_on_sample(
            self.gradients.rows, bodies, gain, own, Parameters(), _SLACK_OF_A_THRESHOLD
        )
        if settled == bodies:
            return
        weights: dict[Conditions, float] = {(): score.weights[()]}
        for old, new in zip(bodies, settled, strict=True):
            weights[new] = weights.get(new, 0) + score.weights[old]
        score.weights, score.numbers, score.broad = {(): weights.pop(())}, {}, set()
        self._enrol((score, body, weight) for body, weight in weights.items())
        self._rescore()
        self._refit(chooses=True)

    def _enrol(self, rules: Iterable[tuple[Score, Conditions, float]]) -> None:
        new: dict[int, dict[int, Conditions]] = defaultdict(dict)
        for score, body, weight in rules:
            new[score.label][score.add(body, weight)] = body
        if new:
            self.gradients.firing.enrol(new)

    def _aim(self, budget: float | None, precision: float | None) -> None:
        """Weighs the event so that the loss is most curved, and cared for, where flagging ends."""
        [score] = self.scores
        self.gradients.tilt = _in_grains(-self.gradients.boundary(budget, precision))
        score.weights[()] += self.gradients.tilt
        self._rescore()
        self._pricing.start()

    def _rescore(self) -> None:
        self._pricing.slopes = self.gradients.rescore(self.scores)

    def _refit(self, chooses: bool) -> None:
        """One Newton step for all weights. If it `chooses`, rules that do not pay lose theirs."""
        products = self.gradients.products(self.scores, self._pricing.slopes)
        fits = [*map(self._quadratic, self.scores, products)]
        for score, fit, sums in zip(self.scores, fits, products, strict=True):
            for at, weight in enumerate(score.weights.values()):
                if at and (weight or not chooses):
                    fit.toggle(at)
            if chooses:
                fit.choose(
                    self._prices(score, sums.curvatures), self._pricing.price(score.label) / 1000
                )
        self._keep_limits(fits)
        for score, fit in zip(self.scores, fits, strict=True):
            score.curvatures = score.curvatures[np.ix_(fit.chosen, fit.chosen)]
            for at, (body, weight) in enumerate(zip([*score.weights], fit.weights, strict=True)):
                if fit.chosen[at]:
                    score.weights[body] = self._stepped(score.weights[body], float(weight))
                else:
                    del score.weights[body], score.numbers[body]
            whole, *own = score.curvatures[0]
            sizes = zip(score.numbers.values(), own, strict=True)
            score.broad = {number for number, size in sizes if size > whole / 2}
        self._rescore()

    def _prices(self, score: Score, shared: Numbers) -> Numbers:
        """The opposite of an earlier rule says nothing new. It would gain by sharing the ridge."""
        price, sizes = self._pricing.price(score.label), shared[0]

        def is_opposite(at: int) -> bool:
            earlier = range(1, at)
            return any(not shared[at][e] and sizes[e] + sizes[at] == sizes[0] for e in earlier)

        return np.array(
            [
                math.inf if is_opposite(at) else price * self._pricing.bits.of_rule(body)
                for at, body in enumerate(score.weights)
            ]
        )

    def _stepped(self, old: float, new: float) -> float:
        if self._loss.is_quadratic:
            return _in_grains(new)
        # The classes' scores pull on each other, so all moving at once would overshoot.
        step = (new - old) * (1 if len(self.scores) == 1 else 0.8)
        return _in_grains(old + max(-_LONGEST_STEP, min(_LONGEST_STEP, step)))

    def _quadratic(self, score: Score, sums: Products) -> Quadratic:
        weights, matrix = np.array([*score.weights.values()]), sums.curvatures.copy()
        matrix[0, 0] += 1e-9
        targets = sums.gradients + matrix @ weights
        # A strong rule is pulled less, or near copies of it would pay, by sharing the pull.
        pulls = self._pricing.ridge(score.label) / (1 + (weights / _STRONG_WEIGHT) ** 2)
        matrix[1:, 1:] += np.diag(pulls + 1e-7 * matrix.diagonal() + 1e-9)[1:, 1:]
        score.curvatures = matrix
        return Quadratic(matrix, targets)

    def _keep_limits(self, fits: list[Quadratic]) -> None:
        """Drops the rules that are worth least for their length."""
        size = self._training.settings.size or math.inf
        bodies = [list(score.weights) for score in self.scores]

        def weakest(of: int) -> tuple[float, int, int]:
            worths = (
                (float(fits[of].worths[at]) / self._pricing.bits.of_rule(bodies[of][at]), of, at)
                for at in np.flatnonzero(fits[of].chosen)[1:].tolist()
            )
            return min(worths, default=(math.inf, of, 0))

        chosen = [
            bodies[of][at] for of, fit in enumerate(fits) for at in np.flatnonzero(fit.chosen)[1:]
        ]
        rules, conditions, candidates = (
            len(chosen),
            sum(map(len, chosen)),
            [*map(weakest, range(len(fits)))],
        )
        while rules > self._pricing.style.most_rules or conditions > size:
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
