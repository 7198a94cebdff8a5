"""The default hct: the source's search, and then a revision of what that found."""

from dataclasses import replace
from itertools import combinations

from sqlsq.learners.classic.concepts import Concept, Learned, cost
from sqlsq.learners.classic.criteria.beam import GENERALISE, Phase, beam_search, strictest
from sqlsq.learners.classic.criteria.exchanging import exchanged
from sqlsq.learners.classic.criteria.tables import (
    LARGEST_POOL,
    CriteriaTable,
    Pool,
    in_order,
    prototype,
)
from sqlsq.model.text import condition_text

# A pool has room for a table of this length and a rival for each of its conditions.
_LONGEST_TABLE = (LARGEST_POOL - 2) // 2


# As the shorter of two equal tables ranks first, dropping goes on across a plateau.
_ACROSS_PLATEAUS = replace(
    GENERALISE, rank=lambda table: (table.errors, len(table.conditions)), looks_ahead=True
)
# The source's operators and their inverses, at any m. Here a condition has to earn its place.
_REVISE = Phase(
    "revise",
    lambda table, change: range(1, len(table.conditions) + change + 1),
    lambda table: table.cost,
)
_TRIM = Phase(
    "trim",
    _REVISE.needed,
    lambda table: (cost(table.errors, len(table.conditions)), len(table.conditions)),
)


def search(concept: Concept) -> Learned | None:
    limit = min(concept.training.settings.max_conditions or _LONGEST_TABLE, _LONGEST_TABLE)
    start = frozenset(prototype(concept, limit))
    if not start:
        return None
    pool = Pool(concept, start)
    [errors] = pool.errors([start])
    general = beam_search(pool, _ACROSS_PLATEAUS, [strictest(pool)], limit)
    # Generalising passes through conjunctions, and may lose criteria there that a table needs.
    needed = min(errors, key=lambda m: errors[m])
    best = min(
        (
            beam_search(pool, _REVISE, tables, limit)[0]
            for tables in (general, [CriteriaTable(needed, start, errors[needed])])
        ),
        key=lambda table: table.cost,
    )
    while better := _without_a_pair(pool, best) or exchanged(concept, best, limit):
        concept.progress(f"with score {concept.score(better.errors)}")
        spare = [condition for condition in pool.conditions if condition not in better.conditions]
        pool = Pool(concept, [*better.conditions, *spare][:LARGEST_POOL])
        best = beam_search(pool, _REVISE, [better], limit)[0]
    # Dropping one condition at a time may never reach a very short table that is better still.
    trimmed = (beam_search(pool, _TRIM, [table], limit)[0] for table in (best, _single(pool)))
    best = min(trimmed, key=_TRIM.rank)
    return Learned(concept, best.body, best.errors)


def _single(pool: Pool) -> CriteriaTable:
    """The best table of one condition."""
    sets = [frozenset([condition]) for condition in pool.conditions]
    tables = (
        CriteriaTable(1, one, errors[1])
        for one, errors in zip(sets, pool.errors(sets), strict=True)
    )
    return min(tables, key=lambda table: table.errors)


def _without_a_pair(pool: Pool, table: CriteriaTable) -> CriteriaTable | None:
    """Two conditions may cancel out, as x = yes and x = no do, so that neither can go alone."""
    pairs = combinations(table.body.conditions, 2)
    sets = [table.conditions.difference(pair) for pair in pairs if len(table.conditions) > 2]
    shorter = (
        CriteriaTable(needed, conditions, errors[needed])
        for conditions, errors in zip(sets, pool.errors(sets), strict=True)
        for needed in errors
    )
    best = min([table, *shorter], key=lambda each: each.cost)
    if best is table:
        return None
    dropped = " and ".join(map(condition_text, in_order(table.conditions - best.conditions)))
    pool.concept.trace(f"drop both {dropped}, for score {pool.concept.score(best.errors)}")
    return best
