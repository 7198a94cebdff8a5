"""hct: generalises the prototype in a beam, then revises what that found."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any

from sqlsq.learners.concepts import Concept, Learned, cost
from sqlsq.learners.criteria.exchanging import exchanged
from sqlsq.learners.criteria.tables import (
    LARGEST_POOL,
    Conditions,
    CriteriaTable,
    Pool,
    in_order,
    prototype,
)
from sqlsq.model.conditions import Condition
from sqlsq.model.text import body_text, condition_text

# A pool has room for a table of this length and a rival for each of its conditions.
_LONGEST_TABLE = (LARGEST_POOL - 2) // 2
_TRACED_NEIGHBOURS = 10


@dataclass(frozen=True)
class _Neighbour:
    table: CriteriaTable
    parent: CriteriaTable
    toggled: Condition
    promise: float  # the fewest errors that its conditions make at any m


@dataclass(frozen=True)
class _Phase:
    """`needed` gives the m's to try when a table gains (1) or loses (-1) a condition."""

    name: str
    needed: Callable[[CriteriaTable, int], Iterable[int]]
    rank: Callable[[CriteriaTable], tuple[float, int]]


# The textbook's operators: drop a condition and lower m, or add one at the same m. As the shorter
# of two equal tables ranks first, dropping goes on across a plateau.
_GENERALISE = _Phase(
    "generalise",
    lambda table, change: [table.needed + min(change, 0)],
    lambda table: (table.errors, len(table.conditions)),
)
# Those and their inverses, at any m. Here a condition has to earn its place.
_REVISE = _Phase(
    "revise",
    lambda table, change: range(1, len(table.conditions) + change + 1),
    lambda table: table.cost,
)
_TRIM = _Phase(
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
    strictest = CriteriaTable(len(start), start, errors[len(start)])
    concept.trace(f"start from {body_text(strictest.body)}")
    general = _beam_search(pool, _GENERALISE, [strictest], limit)
    # Generalising passes through conjunctions, and may lose criteria there that a table needs.
    needed = min(errors, key=lambda m: errors[m])
    best = min(
        (
            _beam_search(pool, _REVISE, tables, limit)[0]
            for tables in (general, [CriteriaTable(needed, start, errors[needed])])
        ),
        key=lambda table: table.cost,
    )
    while better := _without_a_pair(pool, best) or exchanged(concept, best, limit):
        spare = [condition for condition in pool.conditions if condition not in better.conditions]
        pool = Pool(concept, [*better.conditions, *spare][:LARGEST_POOL])
        best = _beam_search(pool, _REVISE, [better], limit)[0]
    # Dropping one condition at a time may never reach a very short table that is better still.
    trimmed = (_beam_search(pool, _TRIM, [table], limit)[0] for table in (best, _single(pool)))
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


def _beam_search(
    pool: Pool, phase: _Phase, start: list[CriteriaTable], limit: int
) -> list[CriteriaTable]:
    """The tables that no neighbour improves on, best first. Only improvements go on."""
    width = pool.concept.training.settings.beam or 1
    promises: dict[CriteriaTable, float] = {}

    def order(table: CriteriaTable) -> tuple[Any, ...]:
        return phase.rank(table), promises.get(table, 0), pool.bits(table.conditions), table.needed

    closed: set[CriteriaTable] = set()
    opened = start
    while opened:
        neighbours = _neighbours(pool, phase, opened, limit)
        promises |= {each.table: each.promise for each in neighbours}
        better = [each for each in neighbours if phase.rank(each.table) < phase.rank(each.parent)]
        closed |= set(opened) - {each.parent for each in better}
        kept = sorted(closed | {each.table for each in better}, key=order)[:width]
        if pool.concept.training.session.events.tracing:
            ranked = sorted(neighbours, key=lambda each: order(each.table))
            _trace(pool.concept, phase, opened, ranked, set(kept) - closed)
        opened = [table for table in kept if table not in closed]
        closed &= set(kept)
    return sorted(closed, key=order)


def _neighbours(
    pool: Pool, phase: _Phase, tables: list[CriteriaTable], limit: int
) -> list[_Neighbour]:
    moves: list[tuple[CriteriaTable, Condition, Conditions, list[int]]] = []
    for table in tables:
        for condition in pool.conditions:
            conditions = table.conditions ^ {condition}
            change = len(conditions) - len(table.conditions)
            choices = [needed for needed in phase.needed(table, change) if needed >= 1]
            if choices and len(conditions) <= limit:
                moves.append((table, condition, conditions, choices))
    scored = pool.errors([conditions for _, _, conditions, _ in moves])
    neighbours = []
    for (parent, toggled, conditions, choices), errors in zip(moves, scored, strict=True):
        needed = min(choices, key=errors.__getitem__)
        table = CriteriaTable(needed, conditions, errors[needed])
        neighbours.append(_Neighbour(table, parent, toggled, min(errors.values())))
    return neighbours


def _trace(
    concept: Concept,
    phase: _Phase,
    parents: list[CriteriaTable],
    ranked: Sequence[_Neighbour],
    going_on: set[CriteriaTable],
) -> None:
    firsts = {each.table: each for each in reversed(ranked)}
    distinct = [each for each in ranked if firsts[each.table] is each]
    shown = [e for at, e in enumerate(distinct) if at < _TRACED_NEIGHBOURS or e.table in going_on]
    places = {
        table: at for at, table in enumerate((e.table for e in shown if e.table in going_on), 1)
    }
    rows = [
        (
            parents.index(each.parent) + 1,
            f"{'add' if each.toggled in each.table.conditions else 'drop'}"
            f" {condition_text(each.toggled)}",
            f"{each.table.needed} of {len(each.table.conditions)}",
            concept.score(each.table.errors),
            f"table {places[each.table]}" if each.table in places else "",
        )
        for each in shown
    ]
    concept.trace(
        f"{phase.name}; table 1 of {len(parents)} is {body_text(parents[0].body)},"
        f" with score {concept.score(parents[0].errors)}",
        ("table", "move", "gives", "score", "goes on as"),
        rows,
        f"{len(places) or 'none'} of {len(distinct)} neighbours go on",
    )
