"""Aims a ranked list at an operating point."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import accumulate

from sqlsq.applying.tallies import MOST_RULES_IN_A_PATTERN
from sqlsq.db.statements import constant
from sqlsq.learners.pruned.deciding import sums_by_decider, with_deciders
from sqlsq.model.conditions import Condition
from sqlsq.model.gains import Band
from sqlsq.model.rules import AllOf, Rule, conditions_in
from sqlsq.search.costs import Costs, fewest_rows, longest_rule
from sqlsq.search.covering import MOST_RULES
from sqlsq.search.nodes import Node
from sqlsq.search.premises import Heuristic, score_premises
from sqlsq.training.workspace import Training

_FILLS = 4
_TIERS_TRIED = 3
_BEAM = 4
# A rule that fills up a budget must catch this share of the events for each of its conditions.
_LEAST_CATCH = 0.002
# A sampled share is kept this many standard errors below a budget, which exact counts must meet.
_CAUTION = 2


def flagging(rules: Sequence[Rule], flagged: int, event: int) -> list[Rule]:
    """The first rules conclude the event, and the others the commonest other class."""
    other = 1 if event == 0 else 0
    return [replace(rule, label=event if at < flagged else other) for at, rule in enumerate(rules)]


def filled(training: Training, costs: Costs, rules: list[Rule], budget: float) -> list[Rule]:
    """Flags the top tiers that fit the budget, and then the rows that catch most in the room
    left.
    """
    event, sample = training.event or 0, training.sample
    if not sample.is_complete:
        budget -= _CAUTION * math.sqrt(
            budget * (1 - budget) * max(training.units) / sum(training.totals)
        )
    flagged, most = 0, min(training.settings.max_rules or MOST_RULES, MOST_RULES_IN_A_PATTERN)
    for fill in range(_FILLS + 1):
        bands = bands_by_rule(training, rules)
        room = budget * sum(band.rows for band in bands)
        flagged = sum(so_far <= room for so_far in accumulate(band.rows for band in bands[:-1]))
        room -= sum(band.rows for band in bands[:flagged])
        is_full = len(rules) > most and flagged == len(rules) - 1
        # Without a rule, the table is noise, and so is any choice of rows.
        if fill == _FILLS or is_full or len(rules) == 1:
            break
        best = _best_fill(training, costs, rules, flagged, room, sum(band.total for band in bands))
        if best is None:
            break
        rules = [
            *[*rules[:flagged], Rule(AllOf(best), event), *rules[flagged:-1]][:most],
            rules[-1],
        ]
    return flagging(rules, flagged, event)


def bands_by_rule(training: Training, rules: Sequence[Rule]) -> list[Band]:
    """The observations that each rule decides, and their events."""
    sums = f"sum(amount), sum(if(y = {training.event}, amount, 0))"
    found = {at: own for at, *own in sums_by_decider(training, rules, sums, "count the tiers")}
    return [Band(-at, *found.get(at, (0.0, 0.0))) for at in range(len(rules))]


def _best_fill(
    training: Training, costs: Costs, rules: list[Rule], flagged: int, room: float, events: float
) -> tuple[Condition, ...] | None:
    """A next tier or a part of one. It is worth the events that it has beyond its tier's share of
    the room.
    """
    event, settings = training.event, training.settings
    rows = with_deciders(training, rules)
    # By chance, the best of 2^bits parts has about sqrt(bits * p) events too many.
    luck = f"sqrt(0.5 * {constant(training.units[event or 0])} * p * (bits + {costs.premise_sql}))"
    fits = f"least(1, {constant(room)} / size)"
    heuristic = Heuristic(
        {"p": f"if(y = {event}, w, 0)", "size": "amount"},
        f"(p - {luck}) * {fits}",
        f"p > 0 AND size < all_size AND size >= {fewest_rows(training)} AND size <="
        f" {constant(room)}",
        coverage="p",
        scope=f"decider >= {constant(flagged)}",
        negation=bool(settings.negation),
        set_order="-p_here / size_here",
        centred=True,
    )
    longest = longest_rule(training)
    stems = [tuple(conditions_in(rule.body)) for rule in rules[flagged : flagged + _TIERS_TRIED]]

    def nodes(bodies: Iterable[tuple[Condition, ...]]) -> list[Node]:
        return [
            Node(each, {"bits": costs.of_rule(each) / 2}) for each in bodies if len(each) < longest
        ]

    # A part may need a first condition that does not fit yet.
    loose = replace(heuristic, admit=f"size > {constant(room)} AND size < all_size")
    stems += [
        candidate.conditions
        for candidate in score_premises(rows, nodes(stems[:1]), loose, _BEAM, "attribute")
    ]
    best = next(score_premises(rows, nodes(stems), heuristic, 1), None)
    if best is None or best.score < _LEAST_CATCH * events * len(best.conditions):
        return None
    return best.conditions
