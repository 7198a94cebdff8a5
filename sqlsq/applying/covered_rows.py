"""The resolution covered-rows: the commonest class among the training rows that the firing rules
cover together.

A row under two rules counts once, so this is no sum of each rule's votes. The training rows are
grouped by the combination of rules that fired on them, and the combinations vote.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from decimal import Decimal

from sqlglot import exp

from sqlsq.applying.flat_votes import FlatVotes
from sqlsq.applying.stored_votes import combination_verdicts
from sqlsq.db.scratch import Scratch
from sqlsq.db.session import Session
from sqlsq.db.trees import column, grouped, named, select
from sqlsq.model.attributes import spell
from sqlsq.model.rules import VOTE_PLACES, Combination, Model
from sqlsq.rows.population import Population

Fired = tuple[int, ...]


def with_combinations(
    population: Population, model: Model, class_weights: Sequence[float]
) -> Model:
    """The model, whose rules are counted already, with the combinations of its training rows."""
    predicates = population.engine.predicates
    cells = {
        "fired": FlatVotes(model, predicates).fired_rules(),
        "actual": predicates.cell(population.columns.target),
        "weight": population.weight(),
    }
    rows = population.select(map(named, cells.values(), cells), [population.in_part("train")])
    query = select([column("fired"), column("actual"), exp.Sum(this=column("weight"))], rows)
    labels = {value: label for label, value in enumerate(model.classes)}
    counts: dict[Fired, dict[int, Decimal]] = defaultdict(dict)
    for fired, actual, weight in population.engine.rows(grouped(query, 2), "count the rules"):
        count = round(Decimal(weight or 0), VOTE_PLACES)
        if count and actual in labels and fired and model.waiting_default not in fired:
            counts[tuple(fired)][labels[actual]] = count

    combinations = [
        Combination(
            fired,
            {at: round(n * Decimal(class_weights[at]), VOTE_PLACES) for at, n in own.items()},
            own,
        )
        for fired, own in counts.items()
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


def labels_of(session: Session, model: Model, patterns: Iterable[Fired]) -> dict[Fired, int | None]:
    """The winning class for each list of fired rules. The model need not be stored."""
    purpose = "add up the votes"
    votes = [
        {"rules": each.rules, "position": label, "count": "0", "weight": spell(weight)}
        for each in model.combinations
        for label, weight in each.weights.items()
    ]
    with Scratch(session) as scratch:
        voters, asked = scratch.name("combinations"), scratch.name("patterns")
        session.execute(
            f"CREATE TEMP TABLE {voters} (rules INTEGER[], position INTEGER, count INTEGER,"
            f" weight DECIMAL(30, 6)); CREATE TEMP TABLE {asked} (fired INTEGER[])",
            purpose,
        )
        session.insert(voters, votes, purpose)
        session.insert(asked, [{"fired": fired} for fired in set(patterns)], purpose)
        verdicts = combination_verdicts(model, f"FROM {asked}", voters)
        rows = session.rows(f"SELECT fired, label FROM ({verdicts})", purpose)
    return {tuple(fired): label for fired, label in rows}
