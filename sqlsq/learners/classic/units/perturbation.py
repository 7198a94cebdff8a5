"""Iterative weight perturbation: each weight in turn moves to its most accurate value."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from operator import itemgetter
from random import Random

from sqlsq.core.presentation import Figure
from sqlsq.db.session import Row
from sqlsq.db.statements import double
from sqlsq.learners.classic.concepts import Concept, chance
from sqlsq.learners.classic.textbook import MOST_TRACED
from sqlsq.learners.classic.units.features import CLEAR, Feature, Unit
from sqlsq.learners.classic.units.given_weights import given_weights
from sqlsq.search.premises import class_totals

_TRACED_CANDIDATES = 5


@dataclass(frozen=True)
class Move:
    value: float
    errors: float
    candidates: int


def as_published(concept: Concept, features: tuple[Feature, ...]) -> tuple[Unit, float]:
    """The source's procedure iwp. No move lowers the score, so the last unit is its BEST."""
    settings, random = concept.training.settings, _random(concept)
    if settings.start is None:
        # Two decimals are enough to follow by hand.
        origin, weights = "random", tuple(random.randint(-99, 99) / 100 for _ in features)
    else:
        origin, weights = "given", given_weights(settings.start, features)
    unit = Unit(features, weights)
    errors = _errors(concept, unit)
    rows = [(each.name, _shown(weight)) for each, weight in zip(features, weights, strict=True)]
    score = f"score {concept.score(errors)}"
    concept.trace(f"start from {origin} weights", ("weight of", "is"), rows, score)
    concept.path.append((f"{origin.capitalize()} weights", unit, errors))
    end = "COUNT is 0, by --max-iterations"
    for iteration in range(1, (settings.max_iterations or 0) + 1):
        before = unit
        unit, errors = _iteration(concept, unit, f"iteration {iteration}")[-1]
        if not errors or unit == before:
            end = "no weight has moved, so none ever will" if errors else "the score is 1"
            break
    concept.trace(f"{end}. BEST is the last unit, as no move lowers the score")
    return unit, errors


def _errors(concept: Concept, unit: Unit) -> float:
    """As in the source, a row on the boundary is taken for a negative."""
    wrong = f"({unit.sql()} > {double(CLEAR)}) <> (y = {concept.label})"
    return sum(class_totals(concept.training, wrong)) / concept.row_weight


def perturbed(concept: Concept, start: Unit, errors: float) -> tuple[Unit, float]:
    """The best unit seen and its errors. A search that is stuck restarts from seeded weights."""
    random, best, unit, origin = _random(concept), (start, errors), start, " from the smoothed unit"
    for iteration in range(1, (concept.training.settings.max_iterations or 0) + 1):
        if not best[1]:
            break
        before, moves = errors, _iteration(concept, unit, f"iteration {iteration}{origin}")
        best, (unit, errors) = min([best, *moves], key=itemgetter(1)), moves[-1]
        is_stuck = errors > 0 and before - errors <= chance(errors)
        origin = " from seeded weights" if is_stuck else ""
        if is_stuck:
            drawn = (random.uniform(0 if f.is_bounded else -1, 1) for f in unit.features)
            unit, errors = replace(unit, weights=tuple(drawn)), concept.rows
        elif unit.length:
            # Weights drift, and gaps are told apart at a fixed number of places.
            unit = unit.scaled(1 / unit.length)
    return best


def _random(concept: Concept) -> Random:
    return Random(f"{concept.training.seed} {concept.label}")


def _iteration(concept: Concept, unit: Unit, title: str) -> list[tuple[Unit, float]]:
    """Moves each weight once, or until the score is 1. Returns each new unit with its errors."""
    moves, rows = [], []
    concept.progress(title)
    for at, feature in enumerate(unit.features):
        move = best_weight(concept, unit, at)
        weights = map(_shown, (unit.weights[at], move.value))
        rows.append((feature.name, move.candidates, *weights, concept.score(move.errors)))
        unit = unit.with_weight(at, move.value)
        moves.append((unit, move.errors))
        concept.path.append((f"{title.capitalize()}, weight of {feature.name}", *moves[-1]))
        if not move.errors:
            break
    concept.trace(title, ("weight of", "candidates", "was", "best", "score"), rows)
    return moves


def best_weight(concept: Concept, unit: Unit, at: int) -> Move:
    """One statement scores every candidate value of the weight.

    The source leaves ties open. From random weights the farthest candidate is taken, which crosses
    plateaus. From a smoothed unit it is the nearest, which keeps its margin.
    """
    feature, training = unit.features[at], concept.training
    is_textbook, is_traced = training.settings.textbook, training.session.events.tracing
    query = concept.statement(
        "best_weight",
        feature=feature.sql,
        other_terms=unit.sql(without=at),
        current=double(unit.weights[at]),
        least="0e0" if feature.is_bounded else "NULL::DOUBLE",
        clear=double(CLEAR),
        places=feature.places,
        ties="DESC" if is_textbook else "ASC",
        limit="" if is_traced else "LIMIT 1",
    )
    candidates = training.session.rows(query, "move a weight")
    if is_traced:
        _trace_candidates(concept, feature, unit.weights[at], candidates)
    value, wrong, count, *_ = candidates[0]
    # A midpoint has one place more. Further digits are only the error of a double.
    value = round(value, feature.places + 1) if is_textbook else value
    return Move(value, wrong / concept.row_weight, count)


def _trace_candidates(
    concept: Concept, feature: Feature, current: float, candidates: Sequence[Row]
) -> None:
    """As in the source, U descends. Of many candidates, those around the best are shown."""
    best, ordered = candidates[0], sorted(candidates, key=itemgetter(0))
    is_textbook = concept.training.settings.textbook
    most = MOST_TRACED if is_textbook else _TRACED_CANDIDATES
    first = max(0, min(ordered.index(best) - most // 2, len(ordered) - most))
    rows = [
        (
            *map(_shown, (*row[3:], row[0])),
            concept.score(row[1] / concept.row_weight),
            "best" if row is best else "",
        )
        for row in ordered[first : first + most]
    ]
    shown = f", {most} of {len(ordered):,} candidates" if len(ordered) > most else ""
    columns = ("U", "next U", "candidate", "score", "")
    title = f"the sorted U values for the weight of {feature.name}{shown}"
    equals, outcome = sum(row[1] == best[1] for row in candidates), ""
    if equals > 1:
        side = "farthest from" if is_textbook else "nearest to"
        outcome = f"of {equals} equally good candidates, the one {side} {_shown(current)}"
    concept.trace(title, columns, rows, outcome)


def _shown(number: float | None) -> Figure:
    return Figure("" if number is None else f"{number:.6g}")
