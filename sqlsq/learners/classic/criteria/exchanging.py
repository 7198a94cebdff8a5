"""Brings into a criteria table a condition that the prototype lacks."""

from sqlsq.learners.classic.concepts import Concept, chance
from sqlsq.learners.classic.criteria.tables import (
    CriteriaTable,
    Pool,
    class_measures,
    in_order,
    met_sql,
)
from sqlsq.model.text import body_text, condition_text
from sqlsq.search.nodes import Node
from sqlsq.search.premises import Heuristic, score_premises


def exchanged(concept: Concept, table: CriteriaTable, limit: int) -> CriteriaTable | None:
    """The best table with one new condition, beside the others or instead of one, if it is better.

    A new condition decides only the rows that are one short of m without it. Those are a node of
    the counting query, which scores every condition on them.
    """
    training, conditions = concept.training, table.conditions
    frames = [(conditions - {old}, table.needed) for old in in_order(conditions)]
    if len(conditions) < limit:
        frames += [(conditions, table.needed), (conditions, table.needed + 1)]
    nodes = [Node(where=f"{met_sql(training, kept)} = {needed - 1}") for kept, needed in frames]
    heuristic = Heuristic(
        class_measures(concept),
        score="p - n",
        admit="p + n < all_p + all_n",
        negation=bool(training.settings.negation),
        centred=True,
    )
    proposals = {}
    for candidate in score_premises(training, nodes, heuristic, best_of="node"):
        kept, needed = frames[nodes.index(candidate.node)]
        if candidate.premise not in conditions:
            proposals[kept | {candidate.premise}, needed] = candidate.premise
    if not proposals:
        return None
    pool = Pool(concept, {condition for found, _ in proposals for condition in found})
    scored = pool.errors([found for found, _ in proposals])
    tables = [
        CriteriaTable(m, found, errors[m])
        for (found, m), errors in zip(proposals, scored, strict=True)
    ]
    best = min(tables, key=lambda each: each.cost)
    # Picking the best of all conditions invites luck, so a replacement too must earn its place.
    if best.cost >= table.cost or best.errors >= table.errors - chance(table.errors):
        return None
    concept.trace(
        f"bring in {condition_text(proposals[best.conditions, best.needed])}",
        outcome=f"{body_text(best.body)}, with score {concept.score(best.errors)}",
    )
    return best
