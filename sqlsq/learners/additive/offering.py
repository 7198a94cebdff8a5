"""Searches for the rules that best follow what an ensemble still gets wrong."""

from collections.abc import Iterator, Sequence

from sqlsq.db.statements import double
from sqlsq.learners.additive.gradients import Gradients
from sqlsq.learners.additive.pricing import Pricing
from sqlsq.learners.additive.score import Score
from sqlsq.model.conditions import Conditions
from sqlsq.search.beam import Beam
from sqlsq.search.constraints import Constraints
from sqlsq.search.nodes import Node
from sqlsq.search.premises import Candidate, Heuristic
from sqlsq.training.workspace import Training


def offers(
    training: Training, gradients: Gradients, pricing: Pricing, scores: Sequence[Score]
) -> list[tuple[Score, Conditions]]:
    """The best rules of each length for the gradients that are left, for and against."""
    most, offered = pricing.style.offers, list[tuple[Score, Conditions]]()
    width = max(1, (training.settings.beam or 1) // (1 if len(gradients.labels) == 1 else 2))
    heuristic, constraints = _heuristic(training, gradients, pricing), Constraints.of(training)
    beam = Beam(gradients.rows, heuristic, pricing.bits, constraints, "label", offers_a_node=most)

    def promising(found: list[Candidate]) -> Iterator[Candidate]:
        better = [c for c in found if not c.node.parent or c.score > c.node.parent.score]
        for score in scores:
            best = [each for each in better if beam.lane_of(each) == score.label]
            new = (c.conditions for c in best[:most] if c.score > 0)
            offered.extend((score, body) for body in new if body not in score.weights)
            yield from best[:width]

    beam.search((_start(pricing, s.label, side) for s in scores for side in (1, -1)), promising)
    return offered


def _start(pricing: Pricing, label: int, side: int) -> Node:
    slope = pricing.slopes[label]
    constants = {
        "label": label,
        "side": side,
        "bits": pricing.bits.of_rule(()),
        # Other rules can add to its gain, so half the price will do.
        "price": pricing.price(label) * 0.5,
        "evidence": pricing.evidence,
        "ridge": pricing.ridge(label),
        "whole": slope.curvature,
        "drift": slope.gradient / (slope.curvature or 1),
    }
    return Node((), constants)


def _heuristic(training: Training, gradients: Gradients, pricing: Pricing) -> Heuristic:
    """A rule's gain if only it and the bias moved."""
    measures = {"g": gradients.gradient, "h": gradients.curvature}
    bits, pull = f"(bits + {pricing.bits.premise_sql})", "(g - drift * h)"
    admit = f"h > 0 AND h < all_h AND side * {pull} > 0"
    if gradients.is_unbounded:
        # Judged by its own rows' scatter, one far value is no evidence.
        measures["scatter"] = training.exact(f"pow({gradients.gradient}, 2) / amount")
        least = f"evidence * {double(training.units[0])} * {bits} * scatter"
        admit += f" AND {pull} * {pull} / (1 - h / whole + 1e-9) > {least}"
    return Heuristic(
        measures,
        f"{pull} * {pull} / (h * (1 - h / whole) + ridge + 1e-9) - price * {bits}",
        admit,
        coverage="h",
        own=gradients.teaching,
        set_order="-side * g_here / (h_here + ridge / 4 + 1e-9)",
    )
