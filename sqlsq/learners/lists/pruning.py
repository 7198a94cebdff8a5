"""Drops the rules and conditions that do not earn their length in loss saved."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import replace

from sqlsq.core.errors import plural
from sqlsq.core.events import Step
from sqlsq.learners.lists.ledger import WHOLE_RULE, Ledger, Objective, ledger_of
from sqlsq.model.rules import AllOf, Rule, conditions_in
from sqlsq.model.text import condition_text
from sqlsq.search.tracing import count_cell, list_rule_cell
from sqlsq.targets.losses import Errors
from sqlsq.training.workspace import Training


def prune(
    training: Training, objective: Objective, rules: list[Rule], left_over: float = 0
) -> Ledger:
    return prune_on(training, ledger_of(training, objective, rules), left_over)


def prune_on(training: Training, ledger: Ledger, left_over: float = 0) -> Ledger:
    """Each round drops all that it can without one drop bearing on another.

    It ends once a round would drop at most the share `left_over` of the conditions.
    """
    while True:
        training.session.events.progress(f"Pruning {plural(len(ledger.rules) - 1, 'rule')}")
        savings = sorted(_savings(training, ledger), reverse=True)
        drops = _independent(ledger, [(at, place) for saving, at, place in savings if saving > 0])
        if drops and len(drops) <= left_over * conditions_of_all(ledger.rules):
            return ledger
        if (rules := _without(training, ledger, drops)) == ledger.rules:
            return ledger
        ledger = ledger_of(training, ledger.objective, rules)


def cut_to_size(training: Training, ledger: Ledger, size: int) -> Ledger:
    """Drops what saves the least for each of its conditions, until the list is that small."""
    while (excess := conditions_of_all(ledger.rules) - size) > 0:
        options = sorted(
            (
                ledger.worth[at, place]
                / (len(ledger.rules[at].body) if place == WHOLE_RULE else 1),
                at,
                place,
            )
            for _, at, place in _savings(training, ledger)
        )
        # A few at a time, as each drop changes what the others are worth.
        drops = _independent(ledger, [(at, place) for _, at, place in options[: 1 + excess // 8]])
        ledger = ledger_of(training, ledger.objective, _without(training, ledger, drops))
    return ledger


def cut_to_number(training: Training, ledger: Ledger) -> Ledger:
    """Drops the rules that save least. Only starting rules can be more than --max-rules."""
    while len(ledger.rules) - 1 > (training.settings.max_rules or math.inf):
        _, at = min((ledger.worth[at, WHOLE_RULE], at) for at in range(len(ledger.rules) - 1))
        ledger = ledger_of(training, ledger.objective, _without(training, ledger, {at: WHOLE_RULE}))
    return ledger


def conditions_of_all(rules: Iterable[Rule]) -> int:
    return sum(len(rule.body) for rule in rules)


def _savings(training: Training, ledger: Ledger) -> Iterator[tuple[float, int, int]]:
    """For each possible drop: what it saves, the rule, and the condition or WHOLE_RULE."""
    units, bits = training.units, ledger.objective.bits
    prices = {unit: ledger.price_of_a_bit(unit) for unit in {*units}}
    # A condition may stand on a few rows of a thinly sampled class, so the largest unit applies.
    dearest, slight = prices[max(units)], _slight_rules(training, ledger)
    for at, rule in enumerate(ledger.rules[:-1]):
        if rule.origin == "kept":
            continue
        conditions = conditions_in(rule.body)
        cost = prices[units[rule.label]] * bits.of_rule(conditions)
        yield cost - (0 if at in slight else ledger.worth[at, WHOLE_RULE]), at, WHOLE_RULE
        for place, condition in enumerate(conditions if len(conditions) > 1 else ()):
            yield dearest * bits.of_condition(condition) - ledger.worth[at, place], at, place


def _slight_rules(training: Training, ledger: Ledger) -> set[int]:
    """Those that others have left too few rows for a mean, however much that saves. The last rule
    stands in for such a default, which then gets its rows.
    """
    observations = sum(training.sample.observations.values())
    least = training.target.fewest_rows(observations) * sum(training.totals) / observations
    last = len(ledger.rules) - 2
    return {min(at, last) for at, (_, mass) in ledger.sums.items() if mass < least}


def _independent(ledger: Ledger, wanted: list[tuple[int, int]]) -> dict[int, int]:
    drops: dict[int, int] = {}
    affected, swamped = set[int](), set[int]()
    for at, place in wanted:
        partners, own = ledger.partners[at, place], ledger.swamped[at, place]
        if at not in affected and not partners & drops.keys() and not own & swamped:
            drops[at] = place
            affected |= partners | {at}
            swamped |= own
    return drops


def _without(training: Training, ledger: Ledger, drops: dict[int, int]) -> list[Rule]:
    _trace(training, ledger, drops)

    def shortened(rule: Rule, place: int | None) -> Rule:
        kept = (c for at, c in enumerate(conditions_in(rule.body)) if at != place)
        return replace(rule, body=AllOf(tuple(kept)))

    remaining = [
        (r, drops.get(at)) for at, r in enumerate(ledger.rules) if drops.get(at) != WHOLE_RULE
    ]
    if len(remaining) == 1 and isinstance(ledger.objective.loss, Errors):
        totals = training.totals
        return [Rule(AllOf(), max(range(len(totals)), key=lambda label: round(totals[label], 6)))]
    return [shortened(rule, place) for rule, place in remaining]


def _trace(training: Training, ledger: Ledger, drops: dict[int, int]) -> None:
    rows = []
    for at, place in sorted(drops.items()):
        rule, conditions = ledger.rules[at], conditions_in(ledger.rules[at].body)
        dropped = "the rule" if place == WHOLE_RULE else condition_text(conditions[place])
        saved = count_cell(ledger.worth[at, place])
        rows.append((list_rule_cell(training, rule), dropped, saved))
    if rows:
        title = f"Pruning a list with {count_cell(ledger.loss)} {ledger.objective.loss.noun}"
        training.session.events.step(
            Step(title, ("rule", "drop", f"{ledger.objective.loss.noun} it saved"), rows)
        )
