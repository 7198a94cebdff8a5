"""boost: rules that cast weighted votes, each fitted by a Newton step on the logistic loss."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from decimal import Decimal

from sqlsq.core.errors import plural
from sqlsq.core.events import Step
from sqlsq.learners.boost.loss import Loss
from sqlsq.model.conditions import Condition
from sqlsq.model.rules import AllOf, Model, Resolution, Rule
from sqlsq.model.text import body_text, value_text
from sqlsq.search.costs import Costs
from sqlsq.search.covering import MOST_RULES
from sqlsq.search.premises import Candidate, Heuristic, Node, constant, score_premises
from sqlsq.training.workspace import Training

Conditions = tuple[Condition, ...]

_STEP = 0.7
_LONGEST_STEP = 2.0
_RIDGE = 4.0
# Times the noise in the gradients: what a bit costs in the search, and what it must gain at least.
_PENALTY = 0.1
_LEAST_GAIN = 0.15
# A rule votes on the classes that gain at least this share of what its best class gains.
_MINOR_VOTE = 0.1
_MOST_CLASSES_AT_ONCE = 8
_PLACES = 2


def learn(training: Training) -> Model:
    booster = _Booster(training)
    most = min(training.settings.max_rules or MOST_RULES, MOST_RULES)
    # A rule that is found again only changes its votes, so there may be more rounds than rules.
    for _ in range(2 * most):
        if len(booster.votes) >= most or not booster.add_rule():
            break
        training.session.events.progress(
            plural(len(booster.votes), "rule"), len(booster.votes) / most
        )
    return training.model(booster.rules(), Resolution.SUMMED_WEIGHTS)


class _Booster:
    def __init__(self, training: Training) -> None:
        self._training, self._loss, self._costs = training, Loss(training), Costs(training)
        self._ridges = [_RIDGE * unit for unit in training.units]
        # With two classes, one score is enough.
        self._labels = training.labels[-1:] if len(training.classes) == 2 else training.labels
        self._slopes = self._loss.slopes(())
        self.votes: dict[Conditions, dict[int, float]] = {}
        self._class_weights_in: dict[Conditions, list[float]] = {}

    def add_rule(self) -> bool:
        noise = self._noise()
        best = self._search(noise)
        if best is None or _gain(best) <= _LEAST_GAIN * noise * self._costs.of_rule(
            best.conditions
        ):
            return False
        conditions = best.conditions
        self._slopes = self._loss.slopes(conditions)
        votes = self._newton_step()
        if not votes:
            return False
        self._loss.cast(conditions, votes)
        self._move_bias(votes)
        so_far = self.votes.setdefault(conditions, defaultdict(float))
        for label, vote in votes.items():
            so_far[label] += vote
        self._class_weights_in[conditions] = [slope.rule_weight for slope in self._slopes]
        cast = ", ".join(f"{value_text(self._training.classes[c])} {v:+}" for c, v in votes.items())
        self._training.session.events.step(
            Step(f"Rule: IF {body_text(AllOf(conditions))} THEN {cast}")
        )
        return True

    def _noise(self) -> float:
        """What a premise gains by chance. It falls as the rules come to fit the rows."""
        curvature = sum(slope.curvature for slope in self._slopes) or 1.0
        doubt = 2 * curvature / sum(self._training.totals)
        return sum(slope.variance for slope in self._slopes) / curvature * math.sqrt(doubt)

    def _search(self, noise: float) -> Candidate | None:
        training, settings, rows = self._training, self._training.settings, self._loss.training
        measures, admit = self._loss.measures, "h > 0 AND h < all_h"
        if training.only_label is not None:
            admit += " AND g > 0"
        if settings.min_coverage:
            measures["size"] = "amount"
            admit += f" AND size >= {settings.min_coverage * training.sample.weight_scale}"
        penalty = f"{constant(_PENALTY * noise)} * (bits + {self._costs.premise_sql})"
        heuristic = Heuristic(
            measures,
            f"g * g / (h + ridge) - {penalty}",
            admit,
            coverage="h",
            negation=bool(settings.negation),
            set_order="-side * g_here / (h_here + ridge / 4)",
            centred=True,
        )
        labels = sorted(self._labels, key=lambda label: -self._slopes[label].variance)
        beam, best = [self._node((), label, 1) for label in labels[:_MOST_CLASSES_AT_ONCE]], None
        for _ in range(settings.max_conditions or 1):
            found = score_premises(rows, beam, heuristic, settings.beam, "attribute")
            self._trace(found)
            if not found or (best and found[0].score <= best.score):
                break
            best = found[0]
            beam = [
                self._node(c.conditions, int(c.node.constants["label"]), c.counts["g"])
                for c in found
            ]
        return best

    def _node(self, conditions: Conditions, label: int, gradient: float) -> Node:
        bits, side = self._costs.of_rule(conditions), 1 if gradient > 0 else -1
        return Node(
            conditions, {"label": label, "ridge": self._ridges[label], "bits": bits, "side": side}
        )

    def _newton_step(self) -> dict[int, float]:
        """Rounded here, so that the printed weights are the ones that later rules build on."""
        steps, gains = {}, {}
        for label in self._labels:
            slope = self._slopes[label]
            step = slope.rule_gradient / (slope.rule_curvature + self._ridges[label])
            steps[label] = round(max(-_LONGEST_STEP, min(_LONGEST_STEP, _STEP * step)), _PLACES)
            gains[label] = step * slope.rule_gradient
        enough = _MINOR_VOTE * max(gains.values())
        return {label: step for label, step in steps.items() if step and gains[label] >= enough}

    def _move_bias(self, votes: Mapping[int, float]) -> None:
        """A Newton step on the gradient that the new rule is expected to leave."""
        for label in self._labels:
            slope = self._slopes[label]
            left = slope.gradient - slope.rule_curvature * votes.get(label, 0)
            step = _STEP * left / (slope.curvature + self._ridges[label])
            self._loss.bias[label] += max(-_LONGEST_STEP, min(_LONGEST_STEP, step))

    def rules(self) -> list[Rule]:
        least = min(self._loss.bias)
        bias = {label: value - least for label, value in enumerate(self._loss.bias)}
        rules = [
            _rule(body, votes, self._class_weights_in[body]) for body, votes in self.votes.items()
        ]
        return [*(rule for rule in rules if rule.weights), _rule((), bias, self._training.totals)]

    def _trace(self, found: Sequence[Candidate]) -> None:
        events = self._training.session.events
        if events.tracing:
            rows = [
                (
                    body_text(AllOf(c.conditions)),
                    value_text(self._training.classes[int(c.node.constants["label"])]),
                    *(round(number, 3) for number in (c.counts["g"], c.counts["h"], c.score)),
                )
                for c in found
            ]
            columns = ("candidate", "class", "gradient", "curvature", "score")
            events.step(Step(f"Refinements for rule {len(self.votes) + 1}", columns, rows))


def _gain(candidate: Candidate) -> float:
    return candidate.counts["g"] ** 2 / (candidate.counts["h"] + candidate.node.constants["ridge"])


def _rule(conditions: Conditions, votes: Mapping[int, float], weights: Sequence[float]) -> Rule:
    """Its class is the one that it favours, and of several the commonest among its rows."""
    if len(weights) == 2:
        # A vote against one of two classes reads better as a vote for the other.
        lead = votes.get(1, 0) - votes.get(0, 0)
        votes = {int(lead > 0): abs(lead)}
    cast = {label: round(Decimal(vote), _PLACES) for label, vote in votes.items()}
    label = max(range(len(weights)), key=lambda at: (cast.get(at, 0), weights[at], -at))
    return Rule(AllOf(conditions), label, {at: vote for at, vote in sorted(cast.items()) if vote})
