"""HCT's beam search over criteria tables, with its open and its closed set."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from sqlsq.core.errors import SqlsqError, plural
from sqlsq.learners.classic.concepts import Concept, Learned
from sqlsq.learners.classic.criteria.tables import (
    LARGEST_POOL,
    Conditions,
    CriteriaTable,
    Pool,
    prototype,
)
from sqlsq.learners.classic.textbook import MOST_TRACED
from sqlsq.model.conditions import Condition
from sqlsq.model.text import body_text, condition_text

_TRACED_NEIGHBOURS = 10


@dataclass(frozen=True)
class Phase:
    """`needed` gives the m's to try when a table gains (1) or loses (-1) a condition.

    A neighbour goes on if its `rank` is less than its parent's.
    """

    name: str
    needed: Callable[[CriteriaTable, int], Iterable[int]]
    rank: Callable[[CriteriaTable], tuple[float, ...]]
    looks_ahead: bool = True  # whether a tie goes to the conditions that score best at any m


# The source's two operators: drop a condition and lower m, or add one at the same m.
GENERALISE = Phase(
    "generalise",
    lambda table, change: [table.needed + min(change, 0)],
    lambda table: (table.errors,),
    looks_ahead=False,
)


@dataclass(frozen=True)
class _Neighbour:
    table: CriteriaTable
    parent: CriteriaTable
    toggled: Condition
    promise: float  # the fewest errors that its conditions make at any m

    def improves(self, phase: Phase) -> bool:
        return phase.rank(self.table) < phase.rank(self.parent)


def as_published(concept: Concept) -> Learned | None:
    """The source's procedure hct: generalises n-of-n over the prototype."""
    conditions = prototype(concept, concept.training.settings.max_conditions)
    if len(conditions) > LARGEST_POOL:
        raise SqlsqError(
            f"With --textbook, hct takes at most {LARGEST_POOL} attributes, and there are"
            f" {len(conditions):,}. --max-conditions {LARGEST_POOL} keeps the most telling."
        )
    if not conditions:
        return None
    pool = Pool(concept, conditions)
    best, *_ = beam_search(pool, GENERALISE, [strictest(pool)], len(conditions))
    return Learned(concept, best.body, best.errors)


def strictest(pool: Pool) -> CriteriaTable:
    """All n of the prototype's n conditions."""
    conditions, concept = frozenset(pool.conditions), pool.concept
    [errors] = pool.errors([conditions])
    size = len(conditions)
    concept.trace(f"start from {size} of {size}, with score {concept.score(errors[size])}")
    return CriteriaTable(size, conditions, errors[size])


def beam_search(
    pool: Pool, phase: Phase, start: list[CriteriaTable], limit: int
) -> list[CriteriaTable]:
    """The source's hct-aux. Returns the tables that no neighbour improves on, best first."""
    width = pool.concept.training.settings.beam or 1
    promises: dict[CriteriaTable, float] = {}

    def order(table: CriteriaTable) -> tuple[Any, ...]:
        promise, conditions = promises.get(table, 0), table.conditions
        return phase.rank(table), promise, len(conditions), pool.bits(conditions), table.needed

    closed: set[CriteriaTable] = set()
    opened = start
    while opened:
        parents, neighbours = opened, _neighbours(pool, phase, opened, limit)
        promises |= {each.table: each.promise for each in neighbours if phase.looks_ahead}
        better = [each for each in neighbours if each.improves(phase)]
        closed |= set(opened) - {each.parent for each in better}
        union = sorted(closed | {each.table for each in better}, key=order)
        best_set = union[:width]
        opened = [table for table in best_set if table not in closed]
        closed &= set(best_set)
        if pool.concept.training.session.events.tracing:
            ranked = sorted(neighbours, key=lambda each: order(each.table))
            _trace_moves(pool.concept, phase, parents, ranked, opened)
            _trace_sets(pool.concept, union, width, opened)
    return sorted(closed, key=order)


def _neighbours(
    pool: Pool, phase: Phase, tables: list[CriteriaTable], limit: int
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


def _trace_moves(
    concept: Concept,
    phase: Phase,
    parents: list[CriteriaTable],
    ranked: Sequence[_Neighbour],
    opened: list[CriteriaTable],
) -> None:
    def move(each: _Neighbour) -> str:
        is_added = each.toggled in each.table.conditions
        operator = f" (operator {1 + is_added})" if phase.needed is GENERALISE.needed else ""
        return f"{'add' if is_added else 'drop'} {condition_text(each.toggled)}{operator}"

    def place(each: _Neighbour) -> str:
        """Two parents may have one neighbour, and only one of them gain by it."""
        goes_on = each.improves(phase) and each.table in opened
        return f"table {opened.index(each.table) + 1}" if goes_on else ""

    most = MOST_TRACED if concept.training.settings.textbook else _TRACED_NEIGHBOURS
    shown = [each for at, each in enumerate(ranked) if at < most or place(each)]
    rows = [
        (
            parents.index(each.parent) + 1,
            move(each),
            f"{each.table.needed} of {len(each.table.conditions)}",
            concept.score(each.parent.errors),
            concept.score(each.table.errors),
            place(each),
        )
        for each in sorted(shown, key=lambda each: parents.index(each.parent))
    ]
    improved = {each.parent for each in ranked if each.improves(phase)}
    remarks = [
        f"No move improves table {number}, so it is closed."
        for number, table in enumerate(parents, start=1)
        if table not in improved
    ]
    if hidden := len(ranked) - len(shown):
        remarks.append(f"Not shown: {plural(hidden, 'worse move')}.")
    concept.trace(
        f"{phase.name}; table 1 of {len(parents)} is {body_text(parents[0].body)}",
        ("table", "move", "gives", "from", "to score", "goes on as"),
        rows,
        " ".join(remarks),
    )


def _trace_sets(
    concept: Concept, union: list[CriteriaTable], width: int, opened: list[CriteriaTable]
) -> None:
    def fate(at: int, table: CriteriaTable) -> str:
        if at >= width:
            return f"not among the best {width}"
        return f"open, table {opened.index(table) + 1}" if table in opened else "closed"

    most = max(width, MOST_TRACED * concept.training.settings.textbook)
    rows = [
        (fate(at, table), body_text(table.body), concept.score(table.errors))
        for at, table in enumerate(union[:most])
    ]
    outcome = "" if opened else "OPEN-SET is empty, so the best of CLOSED-SET is the result"
    concept.trace("OPEN-SET and CLOSED-SET", ("set", "concept", "score"), rows, outcome)
