"""The resolution covered-rows: the commonest class among the training rows that the firing rules
cover together.

A row under two rules counts once, so this is no sum of each rule's votes. The training rows are
grouped by the combination of rules that fired on them, and the combinations vote.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from decimal import Decimal

from sqlsq.model.rules import VOTE_PLACES, Combination, Model
from sqlsq.targets.tallies import Strata, Tally


def with_combinations(
    model: Model, by_fired: Tally, votes: Callable[[Strata], dict[int, Decimal]]
) -> Model:
    """The model, whose rules are counted already, with the combinations of its training rows."""
    labels, combinations = {value: label for label, value in enumerate(model.classes)}, []
    for fired, strata in by_fired.items():
        if fired and model.waiting_default not in fired and (weights := votes(strata)):
            own = ((labels.get(value), size.observations) for value, size in strata.items())
            counts = {
                at: round(n, VOTE_PLACES) for at, n in own if at is not None and at in weights
            }
            combinations.append(Combination(fired, weights, counts))
    return replace(model, combinations=_completed(model, combinations))


def with_stated_votes(fresh: Model, stated: Sequence[Combination]) -> Model:
    """The votes of a rule file replace the counted ones, so that predictions stay the same."""
    counted = {c.rules: c for c in fresh.combinations if fresh.waiting_default not in c.rules}
    if stated:
        counted = {
            rules: replace(each, weights={}) for rules, each in counted.items() if each.counts
        }
    for each in stated:
        counted[each.rules] = replace(counted.get(each.rules, each), weights=each.weights)
    return replace(fresh, combinations=_completed(fresh, counted.values()))


def _completed(model: Model, combinations: Iterable[Combination]) -> tuple[Combination, ...]:
    """The default rule, and a rule that covers no row, vote alone and for their own class."""
    found = {each.rules: each for each in combinations}
    voting = {number for each in found.values() if each.weights for number in each.rules}
    for number, rule in enumerate(model.rules, start=1):
        if number not in voting:
            counts = rule.counts if rule.is_default else {}
            alone = found.get((number,), Combination((number,), {}, counts))
            found[number,] = replace(alone, weights=rule.weights)
    return tuple(found[rules] for rules in sorted(found))
