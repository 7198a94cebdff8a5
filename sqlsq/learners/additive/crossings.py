"""Offers rules across attributes: parts of the rules so far that differ from the rest of them."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from sqlsq.db.statements import double
from sqlsq.learners.additive.gradients import Gradients
from sqlsq.learners.additive.pricing import Pricing
from sqlsq.model.conditions import Conditions
from sqlsq.search.beam import Beam
from sqlsq.search.nodes import Node
from sqlsq.search.premises import Candidate, Heuristic

_OFFERS_A_SCORE = 12


def crossing_offers(
    gradients: Gradients,
    pricing: Pricing,
    noises: Mapping[int, tuple[float, float]],
    stems: Mapping[int, Sequence[Conditions]],
) -> dict[int, list[Conditions]]:
    """All by label. A noise comes with its ridge. An offer follows the rule it is a part of."""
    constraints, offered = pricing.constraints, defaultdict[int, list[Conditions]](list)
    beam = Beam(
        gradients.rows,
        _heuristic(gradients, pricing),
        pricing.bits,
        constraints,
        "label",
        best_of="node",
    )
    width = constraints.training.settings.beam or 1

    def start(label: int, body: Conditions, side: int) -> Node:
        noise, ridge = noises[label]
        own = {
            "label": label,
            "noise": noise,
            "ridge": ridge,
            "least": pricing.least(label),
        }
        return Node(body, own | {"side": side, "bits": 0.0})

    def promising(found: list[Candidate]) -> Iterator[Candidate]:
        crossing = [
            each
            for each in found
            if each.premise.attribute.name not in {c.attribute.name for c in each.node.conditions}
        ]
        for label in stems:
            best = [each for each in crossing if beam.lane_of(each) == label]
            offered[label] += [
                body
                for each in best[:_OFFERS_A_SCORE]
                for body in (each.node.conditions, each.conditions)
            ]
            yield from (
                each for each in best[: width // 2] if each.score > 1 and not each.node.parent
            )

    beam.search(
        (start(label, b, side) for label, own in stems.items() for b in own for side in (1, -1)),
        promising,
    )
    return offered


def _heuristic(gradients: Gradients, pricing: Pricing) -> Heuristic:
    """What a premise gains by parting its node, as a share of its price."""
    pull = "(g - all_g * h / all_h)"
    gain = f"pow({pull}, 2) / (h * (1 - h / all_h) + ridge + 1e-12)"
    price = f"{double(pricing.of_a_bit)} * ({pricing.bits.premise_sql}) * greatest(noise, s / h)"
    share = f"{gain} / greatest({price}, least)"
    usual_price = double(pricing.of_a_bit * 10)
    # The best set is the one whose every value pays.
    return Heuristic(
        gradients.measures,
        f"round(1 + ({gain} - {price}) / greatest({usual_price} * noise, least), 6)",
        f"h > 0 AND h < all_h AND side * {pull} > 0 AND {share} > 1",
        coverage="h",
        own=gradients.teaching,
        set_order="-side * g_here / sqrt((h_here + ridge / 4 + 1e-12) * noise) / 10",
    )
