"""Aims a ranked list at an operating point."""

import math
from collections.abc import Collection, Sequence
from dataclasses import replace
from itertools import accumulate

from sqlsq.applying.tallying import MOST_RULES_IN_A_PATTERN
from sqlsq.core.statistics import share
from sqlsq.db.plans import Parameters
from sqlsq.learners.finishing import with_flags
from sqlsq.learners.lists.deciding import sums_by_decider, with_deciders
from sqlsq.learners.lists.ledger import Objective
from sqlsq.model.conditions import Conditions
from sqlsq.model.rules import AllOf, Rule
from sqlsq.search.beam import Beam
from sqlsq.search.constraints import directions_of
from sqlsq.search.covering import MOST_RULES
from sqlsq.search.nodes import Node
from sqlsq.search.premises import Heuristic
from sqlsq.targets.classes import Event
from sqlsq.targets.gains import Band
from sqlsq.training.workspace import Training

_FILLS = 4
_TIERS_TRIED = 3
_BEAM = 4
# A rule that fills up a budget must catch this share of the events for each of its conditions.
_LEAST_CATCH = 0.002
# A sampled share is kept this many standard errors below a budget, which exact counts must meet.
_CAUTION = 2


def filled(
    training: Training, objective: Objective, event: Event, rules: list[Rule], budget: float
) -> list[Rule]:
    """Flags the top tiers that fit the budget, and then the rows that catch most in the room
    left.
    """
    sample = training.sample
    if not sample.is_complete:
        budget -= _CAUTION * math.sqrt(
            budget * (1 - budget) * max(training.units) / sum(training.totals)
        )
    most = min(training.settings.max_rules or MOST_RULES, MOST_RULES_IN_A_PATTERN)
    chosen = list[Rule]()
    for fill in range(_FILLS + 1):
        bands = ranked_bands(training, rules, chosen)
        room = budget * sum(band.rows for band in bands.values())
        sizes = [band.rows for band in bands.values()]
        fitting = sum(so_far <= room for so_far in accumulate(sizes[:-1]))
        flagged, others = [*bands][:fitting], [*bands][fitting:]
        is_last_needed = len(rules) == 1 or len(rules) - 2 in flagged or rules[-2].origin == "kept"
        is_full = (len(rules) > most and is_last_needed) or training.start.room(rules) < 1
        # Without a rule, the table is noise, and so is any choice of rows.
        if fill == _FILLS or is_full or len(rules) == 1:
            break
        best = _best_fill(
            training,
            objective,
            event.label,
            rules,
            others,
            room - sum(sizes[:fitting]),
            sum(band.total for band in bands.values()),
        )
        if best is None:
            break
        chosen, place = [*(rules[at] for at in flagged), best], min(others)
        rules = [*[*rules[:place], best, *rules[place:-1]][:most], rules[-1]]
    return with_flags(event, rules, flagged)


def ranked_bands(
    training: Training, rules: Sequence[Rule], chosen: Sequence[Rule] = ()
) -> dict[int, Band]:
    """By index, the observations that each rule decides and their events, in the order of flagging.

    That is the list's, except among starting rules: there the `chosen` lead, and then the riskiest.
    """
    sums = f"sum(amount), sum(if(y = {training.target.event}, amount, 0))"
    found = {at: own for at, *own in sums_by_decider(training, rules, sums, "count the tiers")}
    bands = {at: Band(-at, *found.get(at, (0.0, 0.0))) for at in range(len(rules))}

    def rank(at: int) -> tuple[bool, bool, float]:
        rate = share(bands[at].total, bands[at].rows) or 0
        return rules[at].is_default, rules[at] not in chosen, -rate

    is_free = training.start.rules and not directions_of(training)
    return {at: bands[at] for at in sorted(bands, key=rank)} if is_free else bands


def _best_fill(
    training: Training,
    objective: Objective,
    event: int,
    rules: list[Rule],
    unflagged: Sequence[int],
    room: float,
    events: float,
) -> Rule | None:
    """A next tier or a part of one. It is worth the events that it has beyond its tier's share of
    the room.
    """
    parameters, bits = Parameters(), objective.bits
    unit, left = (parameters.number(each) for each in (training.units[event], room))
    # By chance, the best of 2^bits parts has about sqrt(bits * p) events too many.
    luck = f"sqrt(0.5 * {unit} * p * (bits + {bits.premise_sql}))"
    heuristic = Heuristic(
        {"p": f"if(y = {event}, w, 0)", "size": "amount"},
        f"(p - {luck}) * least(1, {left} / size)",
        f"p > 0 AND size < all_size AND size <= {left}",
        coverage="p",
        scope=f"list_contains({parameters.numbers(unflagged)}, decider)",
        set_order="-p_here / size_here",
        parameters=parameters,
    )
    beam = Beam(with_deciders(training, rules), heuristic, bits, objective.constraints, "fill", 1)

    def start(conditions: Conditions) -> Node:
        return Node(conditions, {"bits": bits.of_rule(conditions) / 2, "fill": 0})

    stems = [start(rules[at].conditions) for at in unflagged[:_TIERS_TRIED]]
    # A part may need a first condition that does not fit yet.
    loose = replace(heuristic, admit=f"size > {left} AND size < all_size")
    first = replace(beam, heuristic=loose, offers=_BEAM).refinements(stems[:1])
    best = next(iter(beam.refinements([*stems, *(start(each.conditions) for each in first)])), None)
    if best is None or best.score < _LEAST_CATCH * events * len(best.conditions):
        return None
    tiers = ({*stem.conditions} for stem in stems)
    whole = max((own for own in tiers if own <= {*best.conditions}), key=len, default=set())
    return Rule(AllOf(best.conditions), event, cuts=frozenset(best.conditions) - whole)


def precise_share(training: Training, bands: Collection[Band]) -> float:
    """The largest share of the rows that is precise enough, if bands could be flagged in part."""
    wanted, rows, events = training.settings.min_precision, 0.0, 0.0
    whole = sum(band.rows for band in bands)
    for band in bands:
        if band.rows and events + band.total < wanted * (rows + band.rows):
            return (
                float(rows + (events - wanted * rows) / (wanted - band.total / band.rows)) / whole
            )
        rows, events = rows + band.rows, events + band.total
    return 1.0
