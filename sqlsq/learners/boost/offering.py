"""Searches for the rules that best follow what an ensemble still gets wrong."""

from collections.abc import Iterator

from sqlsq.db.statements import constant
from sqlsq.learners.boost.loss import Loss
from sqlsq.learners.boost.pricing import Pricing
from sqlsq.learners.boost.score import Score
from sqlsq.search.costs import longest_rule, with_fewest_rows
from sqlsq.search.cuts import Conditions
from sqlsq.search.nodes import Node
from sqlsq.search.premises import Heuristic, score_premises
from sqlsq.training.workspace import Training


class Offering:
    def __init__(self, training: Training, loss: Loss, pricing: Pricing) -> None:
        self._training, self._loss, self._pricing = training, loss, pricing

    def offers(self, scores: list[Score]) -> Iterator[tuple[Score, Conditions]]:
        """The best rules of each length for the gradients that are left, for and against."""
        training, by_label = self._training, {score.label: score for score in scores}
        heuristic, offers = (
            with_fewest_rows(training, self._heuristic()),
            self._pricing.style.offers,
        )
        width = training.settings.beam or 1
        if len(self._loss.labels) > 1:
            width = max(1, width // 2)
        beam = [self._node(score.label, (), side) for score in scores for side in (1, -1)]
        for _ in range(longest_rule(training)):
            scored = score_premises(self._loss.rows, beam, heuristic, None, "attribute", offers)
            found = [
                c for c in scored if not c.node.conditions or c.score > c.node.constants["parent"]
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
        slope = self._pricing.slopes[label]
        constants = {
            "label": label,
            "side": side,
            "parent": parent,
            "bits": self._pricing.costs.of_rule(conditions),
            # Other rules can add to its gain, so half the price will do.
            "price": self._pricing.price(label) * 0.5,
            "ridge": self._pricing.ridge(label),
            "whole": slope.curvature,
            "drift": slope.gradient / (slope.curvature or 1),
        }
        return Node(conditions, constants)

    def _heuristic(self) -> Heuristic:
        """A rule's gain if only it and the bias moved."""
        training, loss = self._training, self._loss
        measures = {"g": loss.gradient, "h": loss.curvature}
        bits, pull = f"(bits + {self._pricing.costs.premise_sql})", "(g - drift * h)"
        admit = f"h > 0 AND h < all_h AND side * {pull} > 0"

        if training.is_number:
            # Judged by its own rows' scatter, one far value is no evidence.
            measures["scatter"] = loss.exact(f"{loss.gradient} * {loss.gradient} / amount")
            evidence = self._pricing.evidence
            admit += (
                f" AND {pull} * {pull} / (1 - h / whole + 1e-9) >"
                f" {constant(evidence * training.units[0])} * {bits} * scatter"
            )
        return Heuristic(
            measures,
            f"{pull} * {pull} / (h * (1 - h / whole) + ridge + 1e-9) - price * {bits}",
            admit,
            coverage="h",
            own=loss.unsettled,
            negation=bool(training.settings.negation),
            set_order="-side * g_here / (h_here + ridge / 4 + 1e-9)",
            centred=True,
        )
