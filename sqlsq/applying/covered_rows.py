"""The resolution covered-rows: the commonest class among the training rows that the firing rules
cover together.

A row under two rules counts once, so this is no sum of each rule's votes. The training rows are
grouped by the combination of rules that fired on them, and the combinations vote.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from decimal import Decimal

from sqlsq.applying.ranking import Finish
from sqlsq.applying.stored_votes import combination_verdicts
from sqlsq.applying.tallies import Size, Tally
from sqlsq.db.scratch import Scratch
from sqlsq.db.session import Session
from sqlsq.model.attributes import spell
from sqlsq.model.rules import VOTE_PLACES, Combination, Model

Fired = tuple[int, ...]


def with_combinations(model: Model, by_fired: Tally, finish: Finish) -> Model:
    """The model, whose rules are counted already, with the combinations of its training rows."""
    labels = {value: label for label, value in enumerate(model.classes)}
    sizes: dict[Fired, dict[int, Size]] = defaultdict(dict)
    for (fired, actual), size in by_fired.items():
        if size.weight and actual in labels and fired and model.waiting_default not in fired:
            sizes[fired][labels[actual]] = size
    combinations = [
        Combination(
            fired,
            {
                at: round(s.weight * Decimal(finish.class_weight(at)), VOTE_PLACES)
                for at, s in own.items()
            },
            {at: round(size.observations, VOTE_PLACES) for at, size in own.items()},
        )
        for fired, own in sizes.items()
    ]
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


def verdicts_of(
    session: Session, model: Model, patterns: Iterable[Fired]
) -> dict[Fired, tuple[int | None, float | None]]:
    """The winning class and the risk for each list of fired rules. The model need not be stored."""
    purpose = "add up the votes"
    # Under another resolution, each rule votes as a combination of its own.
    combinations = model.combinations or [
        Combination((number,), rule.weights, rule.counts)
        for number, rule in enumerate(model.rules, start=1)
    ]
    votes = [
        {
            "rules": each.rules,
            "position": label,
            "count": spell(each.counts.get(label, 0)),
            "weight": spell(each.weights.get(label, 0)),
        }
        for each in combinations
        for label in {*each.weights, *each.counts}
    ]
    with Scratch(session) as scratch:
        voters, asked = scratch.name("combinations"), scratch.name("patterns")
        session.execute(
            f"CREATE TEMP TABLE {voters} (rules INTEGER[], position INTEGER, count DECIMAL(30, 6),"
            f" weight DECIMAL(30, 6)); CREATE TEMP TABLE {asked} (fired INTEGER[])",
            purpose,
        )
        session.insert(voters, votes, purpose)
        session.insert(asked, [{"fired": fired} for fired in set(patterns)], purpose)
        verdicts = combination_verdicts(model, f"FROM {asked}", voters)
        risk = (
            "NULL"
            if model.event is None
            else f"coalesce(shares[{model.event + 1}], {1 / len(model.classes)})"
        )
        rows = session.rows(f"SELECT fired, label, {risk} FROM ({verdicts})", purpose)
    return {tuple(fired): (label, risk) for fired, label, risk in rows}
