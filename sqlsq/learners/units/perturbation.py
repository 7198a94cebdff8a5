"""Iterative weight perturbation: each weight in turn moves to its most accurate value."""

from dataclasses import dataclass, replace
from random import Random

from sqlsq.core.presentation import Figure
from sqlsq.learners.concepts import Concept, chance
from sqlsq.learners.units.features import CLEAR, Unit
from sqlsq.search.premises import constant


@dataclass(frozen=True)
class Move:
    value: float
    errors: float
    candidates: int


def best_weight(concept: Concept, unit: Unit, at: int) -> Move:
    """The textbook step. One statement scores every candidate value of the weight."""
    feature = unit.features[at]
    query = concept.statement(
        "best_weight",
        feature=feature.sql,
        other_terms=unit.sql(without=at),
        current=constant(unit.weights[at]),
        least="0e0" if feature.is_bounded else "NULL::DOUBLE",
        clear=constant(CLEAR),
    )
    [(value, wrong, candidates)] = concept.training.session.rows(query, "move a weight")
    return Move(value, wrong / concept.row_weight, candidates)


def perturbed(concept: Concept, start: Unit, errors: float) -> tuple[Unit, float]:
    """The best unit seen and its errors. A search that is stuck restarts from seeded weights."""
    training = concept.training
    random = Random(f"{training.seed} {concept.label}")
    best, fewest, unit, origin = start, errors, start, " from the smoothed unit"
    for iteration in range(1, (training.settings.max_iterations or 0) + 1):
        if not fewest:
            break
        before, rows = errors, []
        for at, feature in enumerate(unit.features):
            move = best_weight(concept, unit, at)
            weights = (Figure(f"{weight:.6g}") for weight in (unit.weights[at], move.value))
            rows.append((feature.name, move.candidates, *weights, concept.score(move.errors)))
            unit, errors = unit.with_weight(at, move.value), move.errors
            if errors < fewest:
                best, fewest = unit, errors
            if not errors:
                break
        is_stuck = errors > 0 and before - errors <= chance(errors)
        columns = ("weight of", "candidates", "was", "best", "score")
        concept.trace(f"iteration {iteration}{origin}", columns, rows, "stuck" if is_stuck else "")
        origin = " from seeded weights" if is_stuck else ""
        if is_stuck:
            drawn = (random.uniform(0 if f.is_bounded else -1, 1) for f in unit.features)
            unit, errors = replace(unit, weights=tuple(drawn)), concept.rows
        elif unit.length:
            # Weights drift, and gaps are told apart at a fixed number of places.
            unit = unit.scaled(1 / unit.length)
    return best, fewest
