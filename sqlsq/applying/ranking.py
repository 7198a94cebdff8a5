"""Finishes a model that ranks, on exact counts: its order, its calibration and where flagging
ends.
"""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from decimal import ROUND_FLOOR, Decimal
from itertools import accumulate
from typing import Any

from sqlglot import exp

from sqlsq.applying.flat_votes import FlatVotes
from sqlsq.applying.tallies import Counting, Tally, regrouped
from sqlsq.db.trees import column
from sqlsq.model.gains import logistic
from sqlsq.model.rules import ONE, ZERO, AllOf, Model, Rule

_ORDERS_TRIED = 2000
_HARDLY_RISKIER = 1.1
# The rules that hold for some rows, and those rows' events and size.
_Group = tuple[list[int], float, float]


@dataclass(frozen=True)
class Finish:
    """What is left to do when a model is counted on all training rows."""

    class_weights: Sequence[float] = ()
    min_coverage: int = 0
    ranks: bool = False  # the learner leaves the rest of this to the exact counts
    budget: float | None = None
    keeps_flags: bool = False  # the learner has judged where flagging ends
    has_tiers: bool = True
    step: Decimal | None = None  # to which votes, or a list's exact means, are rounded

    def class_weight(self, label: int) -> float:
        return self.class_weights[label] if self.class_weights else 1.0


def falling_order(
    patterns: Mapping[int, tuple[float, float]], rules: Sequence[int], taken: int = 0
) -> list[int]:
    """An order of the rules in which the event's rate falls, or else the riskiest first.

    `patterns` gives the events and the size of the rows on which just those rules hold, as bits.
    The rules of `taken` come before all these. A rule that is left with no rows is left out.

    >>> falling_order({0b01: (1, 10), 0b10: (5, 10), 0b11: (4, 5)}, [0, 1])
    [1, 0]
    """
    tries = 0
    failed: set[tuple[int, float]] = set()

    def order(groups: list[_Group], before: int, ceiling: float | None) -> list[int] | None:
        nonlocal tries
        tries += 1
        rates = _rates(groups)
        for rule in sorted(rates, key=lambda rule: (-rates[rule], rule)):
            state = before | 1 << rule, rates[rule]
            if ceiling is not None and (
                rates[rule] > ceiling or tries > _ORDERS_TRIED or state in failed
            ):
                continue
            rest = [group for group in groups if rule not in group[0]]
            later = order(rest, state[0], None if ceiling is None else rates[rule])
            if later is not None:
                return [rule, *later]
            failed.add(state)
        return None if rates else []

    left = _groups(patterns, rules, taken)
    return order(left, 0, 1.0) or order(left, 0, None) or []


def _groups(
    patterns: Mapping[int, tuple[float, float]], rules: Sequence[int], taken: int
) -> list[_Group]:
    left = ((bits, sums) for bits, sums in patterns.items() if not bits & taken)
    return [([rule for rule in rules if bits >> rule & 1], *sums) for bits, sums in left]


def _rates(groups: list[_Group]) -> dict[int, float]:
    events: dict[int, float] = defaultdict(float)
    sizes: dict[int, float] = defaultdict(float)
    for holding, own_events, size in groups:
        for rule in holding:
            events[rule] += own_events
            sizes[rule] += size
    return {rule: events[rule] / size for rule, size in sizes.items() if size}


def ranked_list(counting: Counting, model: Model, finish: Finish) -> tuple[Model, list[Tally]]:
    """A list for an event, ordered by risk and flagged from the top, with its rules' tallies."""
    *rules, default = model.rules
    event = model.event or 0
    by_pattern = counting.by_pattern(rules)
    patterns = _event_sums(model, by_pattern[0], finish)
    groups = [list(range(len(rules)))]
    if finish.keeps_flags or finish.budget:
        groups = [
            [at for at in groups[0] if (rules[at].label == event) == flags]
            for flags in (True, False)
        ]
    order: list[int] = []
    for group in groups:
        order += falling_order(patterns, group, sum(1 << at for at in order))

    def tallies(order: Sequence[int]) -> list[Tally]:
        def decider(bits: int) -> int:
            return next((place for place, at in enumerate(order) if bits >> at & 1), len(order))

        return [regrouped(tally, decider) for tally in by_pattern]

    by_rule = tallies(order)[0]
    flagged = sum(rules[at].label == event for at in order)
    if finish.budget:
        # The exact counts may leave more room than a sample did, or less.
        searched, flagged = flagged, _within_budget(by_rule, range(len(order)), finish.budget)
        if 0 < searched < flagged and _only_filled_up(patterns, order[: searched + 1]):
            del order[searched - 1]
            flagged -= 1
    elif not finish.keeps_flags:
        sums = _event_sums(model, by_rule, finish)
        likelier = [2 * events > size for events, size in (sums[at] for at in sorted(sums))]
        flagged = likelier.index(False) if False in likelier else len(likelier)
    other = default.label if default.label != event else _commonest_other(model)
    order = order if finish.has_tiers else order[:flagged]
    kept = [*(rules[at] for at in order), default]
    labelled = (
        replace(rule, label=event if at < flagged else other) for at, rule in enumerate(kept)
    )
    return replace(model, rules=tuple(labelled)), tallies(order)


def _only_filled_up(patterns: Mapping[int, tuple[float, float]], order: Sequence[int]) -> bool:
    """Whether the last rule but one is a part of the last, and hardly riskier than all of that."""
    *earlier, part, whole = order
    rates = _rates(_groups(patterns, [part, whole], sum(1 << at for at in earlier)))
    is_part = all(bits >> whole & 1 for bits in patterns if bits >> part & 1)
    return is_part and rates[part] < _HARDLY_RISKIER * rates[whole]


def with_falling_risk(model: Model) -> Model:
    """Where no order gives falling rates, neighbours pool their counts, and so share one risk."""
    pools: list[tuple[Rule, int]] = []
    for rule in model.rules:
        pool, members = rule, 1
        while pools and model.chance(pool, model.event or 0) > model.chance(
            pools[-1][0], model.event or 0
        ):
            earlier, more = pools.pop()
            counts = {
                at: earlier.counts.get(at, ZERO) + pool.counts.get(at, ZERO)
                for at in {*earlier.counts, *pool.counts}
            }
            pool, members = replace(pool, counts=dict(sorted(counts.items()))), members + more
        pools.append((pool, members))
    shared = (pool.counts for pool, members in pools for _ in range(members))
    rules = (replace(rule, counts=counts) for rule, counts in zip(model.rules, shared, strict=True))
    return replace(model, rules=tuple(rules))


def settled_scores(counting: Counting, model: Model, finish: Finish) -> tuple[Model, list[Tally]]:
    """Calibrates summed votes for an event, and sets the default rule's so that it flags.

    The other rules vote only on the event. Returns the tallies by verdict and risk too.
    """
    *rules, default = model.rules
    event, other = model.event or 0, _commonest_other(model)
    votes = FlatVotes(replace(model, rules=tuple(rules)), counting.predicates)
    lead = votes.class_sums()
    cells: dict[str, exp.Expr] = {
        "lead": exp.cast(exp.Sub(this=lead[event], expression=exp.paren(lead[other])), "BIGINT")
    }
    by_lead = counting.by_key(cells, [column("lead")], lambda key: Decimal(key[0]) / votes.scale)
    bias = _fitted_bias(model, by_lead[0])
    leads = sorted({lead for lead, _ in by_lead[0]}, reverse=True)
    step = finish.step or ONE
    is_plain = not (
        finish.keeps_flags
        or finish.budget
        or counting.population.columns.weight
        or set(finish.class_weights) - {1}
    )
    if finish.budget:
        least = leads[min(_within_budget(by_lead[0], leads, finish.budget), len(leads) - 1)] + step
    elif is_plain:
        least = (Decimal(-bias / model.scale) / step).to_integral_value(ROUND_FLOOR) * step + step
    else:
        own = default.weights.get(event, ZERO) - default.weights.get(other, ZERO)
        least = -own + (step if other < event else 0)
    # A tie goes to the earlier class.
    bar = least - step if other < event else least
    default = Rule(AllOf(), event, {event: -bar} if bar else {})
    if bar > 0 and step < 1:
        # Points are all the event's, but a weight reads better as one for the other class.
        default = Rule(AllOf(), other, {other: bar})
    shifts = _shifts(model, by_lead[0], default, bias)
    if is_plain and step < 1 and len(model.classes) == 2:
        # The votes themselves are the log-odds, to their last digit.
        shifts, bias = {}, -float(bar)

    def verdict(lead: Decimal) -> tuple[int, float]:
        return event if lead >= least else other, logistic(model.scale * float(lead) + bias)

    settled = replace(model, rules=(*rules, default), shifts=shifts)
    return settled, [regrouped(tally, verdict) for tally in by_lead]


def _fitted_bias(model: Model, by_lead: Tally) -> float:
    """The log-odds at a lead of 0 that make the mean risk the event's rate, by bisection."""
    sizes: dict[float, float] = defaultdict(float)
    events = 0.0
    for (lead, actual), size in sorted(by_lead.items(), key=lambda entry: entry[0][0]):
        sizes[model.scale * float(lead)] += float(size.observations)
        events += float(size.observations) if actual == model.classes[model.event or 0] else 0
    low, high = -max(sizes) - 30, -min(sizes) + 30
    while high - low > 1e-5:
        middle = (low + high) / 2
        expected = sum(size * logistic(odds + middle) for odds, size in sizes.items())
        low, high = (middle, high) if expected < events else (low, middle)
    return round(low, 4)


def _shifts(model: Model, by_lead: Tally, default: Rule, bias: float) -> dict[int, float]:
    """They take back the default rule's votes, and share the rest among the other classes."""
    sizes = regrouped(by_lead, lambda lead: None)
    others = {
        at: float(sizes[None, value].observations) + 0.5
        for at, value in enumerate(model.classes)
        if at != model.event
    }
    odds = {at: math.log(size / sum(others.values())) for at, size in others.items()} | {
        model.event or 0: bias
    }
    shifts = {at: own - model.scale * float(default.weights.get(at, 0)) for at, own in odds.items()}
    first = shifts[_commonest_other(model)]
    return {
        at: round(shift - first, 10)
        for at, shift in sorted(shifts.items())
        if round(shift - first, 10)
    }


def _event_sums(model: Model, tally: Tally, finish: Finish) -> dict[int, tuple[float, float]]:
    """The weight of the events and of all rows, by the tally's key."""
    sums: dict[int, tuple[float, float]] = defaultdict(lambda: (0.0, 0.0))
    for label, value in enumerate(model.classes):
        for (key, actual), size in sorted(tally.items(), key=lambda entry: entry[0][0]):
            if actual == value:
                weight, (events, every) = float(size.weight) * finish.class_weight(label), sums[key]
                sums[key] = events + (weight if label == model.event else 0), every + weight
    return sums


def _within_budget(tally: Tally, keys: Sequence[Any], budget: float | None) -> int:
    """How many of the first keys together hold at most that share of the observations."""
    sizes: dict[Any, Decimal] = defaultdict(Decimal)
    for (key, _), size in tally.items():
        sizes[key] += size.observations
    room = float(sum(sizes.values())) * (budget or 1) * (1 + 1e-12)
    return sum(so_far <= room for so_far in accumulate(sizes[key] for key in keys))


def _commonest_other(model: Model) -> int:
    return 1 if model.event == 0 else 0
