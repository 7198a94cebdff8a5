"""Grows rules whose weights add up. Each round offers some new ones, and refits all together."""

import math
from collections import defaultdict, deque
from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import compress

import numpy as np

from sqlsq.core.errors import plural
from sqlsq.core.events import Step
from sqlsq.db.plans import Parameters
from sqlsq.learners.additive.bands import Bands, Scale, band_offers
from sqlsq.learners.additive.choosing import chosen, within_limits
from sqlsq.learners.additive.crossings import crossing_offers
from sqlsq.learners.additive.gradients import Gradients, Sums
from sqlsq.learners.additive.pricing import Pricing, Style, Tariff
from sqlsq.learners.additive.score import STRONG_WEIGHT, Score
from sqlsq.learners.additive.typical import Typical
from sqlsq.model.conditions import Condition, Conditions, merged
from sqlsq.model.rules import AllOf
from sqlsq.model.text import body_text, value_text
from sqlsq.search.constraints import Constraints
from sqlsq.search.cuts import TUNING_ROUNDS, settled_on_sample
from sqlsq.search.quadratic import Numbers, Quadratic
from sqlsq.targets.losses import Loss
from sqlsq.training.workspace import Training

_MOST_SCORES_AT_ONCE = 32
# Rules across attributes are offered once the bands have had so many rounds to say it.
_ROUNDS_OF_BANDS = 2


class Ensemble:
    def __init__(self, training: Training, loss: Loss, style: Style) -> None:
        self._training, self._loss, self._gradients = training, loss, Gradients(training, loss)
        self.scores = [Score(label, {}) for label in loss.labels]
        self._is_real = False  # whether any rule has beaten chance outright
        self._start()
        [first, *_] = self._gradients.histograms(self.scores[:1])
        self._typical = Typical(training, {a: own[-1] for a, own in first.items()})
        self._scales = {a: Scale(training.codebook, a, self._typical.codes[a]) for a in first}
        self._pricing = Pricing(
            training, loss, style, Constraints.of(training, self._typical.codes)
        )

    def _start(self) -> None:
        self._take({score.label: {(): self._loss.start(score.label)} for score in self.scores})
        for score in self.scores:
            score.curvatures = np.ones((1, 1))

    def _take_in_the_start(self) -> None:
        """Fits the starting rules, and tunes them if they may change."""
        start = self._training.start
        for score in self.scores:
            own = (
                each
                for each in enumerate(start.rules)
                if len(self.scores) == 1 or each[1].label == score.label
            )
            score.given = {rule.conditions: at for at, rule in reversed([*own])}
            score.kept = frozenset(score.given)
        self._is_real = True
        for done in range(TUNING_ROUNDS * (1 + start.tune)):
            if done >= TUNING_ROUNDS:
                self._take({s.label: self._settled(s, anywhere=True) for s in self.scores})
            self._take(
                {s.label: dict.fromkeys([(), *s.given], 0.0) | s.weights for s in self.scores}
            )
            self._refit(may_add=True)
        for score in self.scores if start.tune else ():
            score.kept = frozenset()
            self._shorten_the_start(score)

    def _shorten_the_start(self, score: Score) -> None:
        """A starting rule's shorter form may take its place."""
        for body in [body for body in score.given if len(body) > 1]:
            before = dict(score.weights)
            forms = [form for form in _shorter([body]) if form not in before]
            score.given |= dict.fromkeys(forms, score.given[body])
            self._take({score.label: before | dict.fromkeys(forms, 0.0)})
            self._refit(may_add=True)
            left = [form for form in (body, *forms) if form in score.weights]
            if len(left) > 1:
                self._take({score.label: before})
            gone = forms if len(left) != 1 else {body, *forms} - {*left}
            score.given = {own: at for own, at in score.given.items() if own not in gone}

    def grow(self) -> None:
        if self._training.start.rules:
            self._take_in_the_start()
        events, turns = (
            self._training.session.events,
            math.ceil(len(self.scores) / _MOST_SCORES_AT_ONCE),
        )
        rounds = (
            self._pricing.style.rounds * turns
            if self._training.attributes and self._training.start.add
            else 0
        )
        for done in range(rounds):
            events.progress(
                plural(sum(len(s.weights) - 1 for s in self.scores), "rule"), done / rounds
            )
            may_cross = done // turns >= _ROUNDS_OF_BANDS
            waiting = [score for score in self.scores[done % turns :: turns] if not score.is_spent]
            if waiting:
                self._round(waiting, may_cross)
        if self._is_real:
            self._finish()
        else:
            self._start()

    def _round(self, scores: list[Score], may_cross: bool) -> None:
        before, bands = [dict(score.weights) for score in scores], self._bands(scores)
        weights = {s.label: self._regrouped(s, bands[s.label]) for s in scores}
        offers = {label: band_offers(own) for label, own in bands.items()}
        if may_cross and self._pricing.constraints.longest > 1:
            stems = {s.label: self._stems(s, offers[s.label]) for s in scores}
            noises = {
                s.label: (n := bands[s.label][0].noise, self._pricing.ridge(s, n)) for s in scores
            }
            for label, own in crossing_offers(
                self._gradients, self._pricing, noises, stems
            ).items():
                offers[label] += own
        self._take(
            {
                label: own | dict.fromkeys((b for b in offers[label] if b not in own), 0.0)
                for label, own in weights.items()
            }
        )
        self._refit(may_add=True)
        for score, earlier in zip(scores, before, strict=True):
            is_same = score.weights.keys() == earlier.keys()
            is_still = is_same and all(
                abs(w - earlier[body]) < 0.1 for body, w in score.weights.items()
            )
            score.is_spent = (
                may_cross and is_still and all(score.crossed[body] for body in earlier if body)
            )
            self._trace(score, earlier)

    def _bands(self, scores: Sequence[Score]) -> dict[int, list[Bands]]:
        histograms = zip(scores, self._gradients.histograms(scores), strict=True)
        return {
            score.label: [
                Bands(self._scales[attribute], self._pricing, score, sums)
                for attribute, sums in own.items()
            ]
            for score, own in histograms
        }

    @staticmethod
    def _regrouped(score: Score, bands: Iterable[Bands]) -> dict[Conditions, float]:
        weights = dict(score.weights)
        for each in bands:
            if each.rules and not each.attribute.ordered:
                weights = {
                    b: w for b, w in weights.items() if b not in each.rules
                } | each.regrouped()
        return weights

    def _stems(self, score: Score, offers: Sequence[Conditions]) -> list[Conditions]:
        """The rules to refine in this round: those that have waited longest, and are worth most."""
        longest = self._pricing.constraints.longest
        bodies = [
            body for body in dict.fromkeys([*score.weights, *offers]) if 0 < len(body) < longest
        ]
        bodies.sort(
            key=lambda body: (
                body not in score.weights,
                score.crossed[body],
                -score.worths.get(body, 0),
            )
        )
        score.crossed.update(stems := bodies[: self._pricing.style.crossings])
        score.crossed.update(body for body in score.weights if len(body) >= longest)
        return stems

    def _finish(self) -> None:
        """Settles the thresholds and the sets. Then each rule competes with its shorter forms."""
        weights = {score.label: self._settled(score) for score in self.scores}
        wrong = self._typical.on_the_typical_side(
            c for own in weights.values() for b in own for c in b
        )
        self._take({s.label: _turned_away(weights[s.label], wrong, s.given) for s in self.scores})
        # Only now, as turning a rule away leaves its set of values behind as a rule of its own.
        bands = self._bands(self.scores)
        weights = {s.label: self._regrouped(s, bands[s.label]) for s in self.scores}
        self._take({label: _with_shorter(own) for label, own in weights.items()})
        self._refit(may_add=True)
        self._refit(may_add=False)

    def _settled(self, score: Score, anywhere: bool = False) -> dict[Conditions, float]:
        """With the thresholds in their best places. Two rules around one edge become one."""
        if len(self.scores) > 1 and not anywhere:
            return dict(score.weights)
        bodies, (g, h, _) = list(score.weights), self._gradients.measures.values()
        gain = self._loss.exact(f"(2 * {g} + (2 * is_taken - 1) * {h} * weight) * weight", 2)
        own = {
            at: {"label": score.label, "weight": score.weights[b]}
            for at, b in enumerate(bodies)
            if anywhere or b not in score.kept
        }
        rows = self._gradients.rows
        settled = settled_on_sample(rows, bodies, gain, own, Parameters(), anywhere)
        weights: dict[Conditions, float] = defaultdict(float)
        for old, new in zip(bodies, settled, strict=True):
            weights[new] += score.weights[old]
        moves = dict(zip(bodies, settled, strict=True))
        score.given = {moves.get(body, body): at for body, at in score.given.items()}
        score.kept = frozenset(moves.get(body, body) for body in score.kept)
        return dict(weights)

    def _take(self, weights: Mapping[int, Mapping[Conditions, float]]) -> None:
        """Gives some scores other rules and weights, by label."""

        def counting(own: Mapping[Conditions, float]) -> dict[Conditions, float]:
            return {body: weight for body, weight in own.items() if weight}

        changed = [score for score in self.scores if score.label in weights]
        moves = any(
            not s.weights or counting(s.weights) != counting(weights[s.label]) for s in changed
        )
        if any((new := {s.label: s.take(weights[s.label]) for s in changed}).values()):
            self._gradients.firing.enrol(new)
        if moves:
            self._gradients.rescore(self.scores)

    def _refit(self, may_add: bool) -> None:
        """One Newton step for all weights. Rules that do not pay lose theirs."""
        products, style = self._gradients.products(self.scores), self._pricing.style
        self._is_real = self._is_real or any(map(self._pricing.beats_chance, self.scores, products))
        tariffs = [Tariff(self._pricing, *each) for each in zip(self.scores, products, strict=True)]
        fits = [
            chosen(self._quadratic(score, sums), tariff, may_add)
            for score, sums, tariff in zip(self.scores, products, tariffs, strict=True)
        ]
        size = self._training.settings.size or math.inf
        within_limits(fits, tariffs, (self._training.start.add, style.most_rules, size))
        # The classes' scores pull on each other, so all moving at once would overshoot.
        share, weights = 1 if len(fits) == 1 else 0.8, {}
        for score, fit in zip(self.scores, fits, strict=True):
            new, bodies = self._stepped(score, fit, share), [*compress(score.weights, fit.chosen)]
            weights[score.label] = dict(zip(bodies, new[fit.chosen].tolist(), strict=True))
            score.worths = dict(zip(bodies, fit.worths[fit.chosen].tolist(), strict=True))
            score.curvatures = score.curvatures[np.ix_(fit.chosen, fit.chosen)]
        self._take(weights)

    def _stepped(self, score: Score, fit: Quadratic, share: float) -> Numbers:
        """The weights after that share of the way. The bias makes up for those that fall short."""
        old = np.array([*score.weights.values()])
        steps = (np.where(fit.chosen, fit.weights, 0) - old) * share
        # A rule may take the place of a dropped one at once.
        reach = np.abs(old[~fit.chosen]).max(initial=self._loss.longest_step)
        new: Numbers = np.where(fit.chosen, old + np.clip(steps, -reach, reach), 0)
        new[0] -= score.curvatures[0] @ (new - old - steps) / score.curvatures[0, 0]
        return new

    def _quadratic(self, score: Score, sums: Sums) -> Quadratic:
        weights, matrix = np.array([*score.weights.values()]), sums.curvatures.copy()
        matrix[0, 0] += 1e-9
        targets = sums.gradients + matrix @ weights
        # A strong rule is pulled less, or near copies of it would pay, by sharing the pull.
        ridge = self._pricing.ridge(score, sums.variances[0] / matrix[0, 0])
        pulls = ridge / (1 + (weights / STRONG_WEIGHT) ** 2) + 1e-7 * matrix.diagonal() + 1e-9
        matrix[1:, 1:] += np.diag(pulls[1:])
        score.curvatures = matrix
        return Quadratic(matrix, targets, weights != 0)

    def _trace(self, score: Score, earlier: Mapping[Conditions, float]) -> None:
        training, weights = self._training, score.weights
        if training.session.events.tracing and weights.keys() != earlier.keys():
            rows = [
                (body_text(AllOf(b)), "added", round(weights[b], 3))
                for b in weights
                if b not in earlier
            ]
            rows += [(body_text(AllOf(b)), "dropped", 0) for b in earlier if b not in weights]
            title = f"Refitting the rules for {value_text(training.classes[score.label])}"
            training.session.events.step(Step(title, ("rule", "is", "weight"), rows))


def _turned_away(
    weights: Mapping[Conditions, float], wrong: Collection[Condition], given: Collection[Conditions]
) -> dict[Conditions, float]:
    """The same scores without the `wrong` thresholds: A and B is A, less A and not B."""
    turned: dict[Conditions, float] = defaultdict(float)
    waiting = deque(weights.items())
    while waiting:
        body, weight = waiting.popleft()
        if own := next((each for each in body if each in wrong and body not in given), None):
            rest = tuple(each for each in body if each != own)
            waiting += [(rest, weight), (merged((*rest, own.other_side)), -weight)]
        else:
            turned[body] += weight
    return dict(turned)


def _shorter(bodies: Iterable[Conditions]) -> list[Conditions]:
    return [body[:at] + body[at + 1 :] for body in bodies for at in range(len(body))]


def _with_shorter(weights: Mapping[Conditions, float]) -> dict[Conditions, float]:
    """A set that overlaps another would not be a band."""
    every = dict(weights)
    for body in _shorter(weights):
        if not _overlaps(body, every):
            every.setdefault(body, 0.0)
    return every


def _overlaps(body: Conditions, others: Iterable[Conditions]) -> bool:
    if len(body) != 1 or body[0].is_threshold:
        return False
    sets = (
        other[0] for other in others if len(other) == 1 and other[0].attribute == body[0].attribute
    )
    return any({*each.values} & {*body[0].values} for each in sets)
