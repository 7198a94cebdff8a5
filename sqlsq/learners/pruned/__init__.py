"""sq-pruned: an ordered list for noisy and large tables, of classes, risks or means."""

import math
from dataclasses import replace
from decimal import Decimal
from itertools import accumulate
from operator import itemgetter

from sqlsq.applying.tallies import MOST_RULES_IN_A_PATTERN
from sqlsq.core.events import Step
from sqlsq.core.presentation import percent
from sqlsq.db.statements import listed
from sqlsq.learners.judging import HELD_BACK, is_judged, judged_cut, precise_share, too_few_to_judge
from sqlsq.learners.pruned.deciding import sums_by_decider
from sqlsq.learners.pruned.dividing import divided, riskiest_first
from sqlsq.learners.pruned.flagging import bands_by_rule, filled, flagging
from sqlsq.learners.pruned.growing import grow_list
from sqlsq.learners.pruned.ledger import ledger_of
from sqlsq.learners.pruned.pruning import conditions_of_all, prune, pruned
from sqlsq.learners.pruned.revising import of_size, polished
from sqlsq.learners.pruned.settling import settle
from sqlsq.model.rules import AllOf, Model, Resolution, Rule
from sqlsq.search.costs import Costs
from sqlsq.search.objective import Errors, LogLoss, MeanLoss, Squares
from sqlsq.training.holding_back import held_back
from sqlsq.training.values import add_values
from sqlsq.training.workspace import Training

# With fewer observations, held-back rows would choose a size mostly by chance.
_ROWS_TO_CHOOSE_A_SIZE = 1500
_HELD_BACK = 0.2
# The prices that are tried, as multiples of the usual one.
_STRICTNESSES = (0.22, 0.33, 0.5, 0.7, 1.0)
# What pruning leaves undone at one price, it does at the next or in the end.
_ROUNDS_AT_A_PRICE = 2
# Twice the conditions must be right on this much more of the held-back rows.
_WORTH_OF_DOUBLING = 0.004


def learn(training: Training) -> Model:
    costs = Costs(training)
    if training.is_number:
        rules = _segments(training, costs)
    elif training.event is None:
        rules = _decisions(training, costs)
    else:
        rules = _tiers(training, costs, training.event)
    return training.model(rules, Resolution.FIRST_MATCH)


def _decisions(training: Training, costs: Costs) -> list[Rule]:
    """The list that makes the fewest errors for its length: grow, prune, revise, settle."""
    size, objective = training.settings.size, Errors()
    is_large = sum(training.sample.observations.values()) >= _ROWS_TO_CHOOSE_A_SIZE
    if size:
        objective = objective.priced(_STRICTNESSES[0] if is_large else _STRICTNESSES[-3])
    if is_large and not size and training.event is None:
        objective, grown = _grown_to_fit(training, costs)
    else:
        grown = grow_list(training, costs, objective)
    ledger = polished(training, costs, prune(training, costs, objective, grown))
    ledger = of_size(training, costs, ledger, size) if size else ledger
    if is_judged(training):
        return ledger.rules
    training.session.events.progress("Settling the thresholds on all rows")
    with training.population.engine.at_work_on(training.population.table):
        rules = settle(training, objective, ledger.rules)
    # A rule that patched up another's threshold is useless once that has moved.
    return rules if rules == ledger.rules else prune(training, costs, objective, rules).rules


def _grown_to_fit(training: Training, costs: Costs) -> tuple[Errors, list[Rule]]:
    """Grows a long list on most rows, and lets the others choose how hard to prune it."""
    searched, judge = held_back(training, _HELD_BACK)
    objective = Errors().priced(_STRICTNESSES[0])
    ledger = ledger_of(searched, objective, grow_list(searched, costs, objective))
    tried = []
    for strictness in _STRICTNESSES:
        ledger = replace(ledger, objective=Errors().priced(strictness))
        ledger = pruned(searched, costs, ledger, _ROUNDS_AT_A_PRICE)
        rules = ledger.rules
        errors = _error_rate(judge, rules)
        length = _WORTH_OF_DOUBLING * math.log2(1 + conditions_of_all(rules))
        tried.append((errors + length, -strictness, conditions_of_all(rules), errors, rules))
    _, strictness, *_, best = min(tried, key=itemgetter(0, 1))
    rows = [(-price, size, percent(errors)) for _, price, size, errors, _ in tried]
    training.session.events.step(
        Step("Choosing a size on held-back rows", ("price", "conditions", "wrong"), rows)
    )
    objective = Errors().priced(-strictness)
    return objective, best


def _error_rate(training: Training, rules: list[Rule]) -> float:
    wrong = Errors().loss(f"{listed(rule.label for rule in rules)}[decider + 1]")
    sums = sums_by_decider(training, rules, f"sum({wrong})", "test the rules")
    return float(sum(errors for _, errors in sums) / (sum(training.totals) or 1))


def _tiers(training: Training, costs: Costs, event: int) -> list[Rule]:
    """The rules that change the prediction, and then tiers of lower risk."""
    settings = training.settings
    searched, judge = (
        held_back(training, HELD_BACK) if is_judged(training) else (training, training)
    )
    if not searched.totals[event] or searched.totals[event] == sum(searched.totals):
        raise too_few_to_judge(training)
    rules, objective = [Rule(AllOf(), 0)], LogLoss(searched)
    if not (settings.budget or settings.min_precision or settings.size):
        rules = _decisions(searched, costs)
        objective.settled = frozenset(rule.body for rule in rules[:-1])
    if len(rules) > MOST_RULES_IN_A_PATTERN:
        return rules
    rules = _means(searched, costs, objective, rules)
    if settings.budget:
        rules = filled(training, costs, rules, settings.budget)
    elif settings.min_precision:
        rules = filled(searched, costs, rules, precise_share(training, bands_by_rule(judge, rules)))
    if settings.size:
        rules = _first_conditions(rules, settings.size)
    if is_judged(training):
        rules = riskiest_first(searched, objective, rules)
        rules = flagging(rules, judged_cut(training, bands_by_rule(judge, rules)), event)
    training.finish = replace(
        training.finish,
        ranks=True,
        budget=settings.budget,
        keeps_flags=is_judged(training),
        has_tiers=settings.tiers is not False,
    )
    return [replace(rule, mean=None) for rule in rules]


def _first_conditions(rules: list[Rule], size: int) -> list[Rule]:
    """The rules that fill a budget take their room from the last tiers."""
    fitting = sum(so_far <= size for so_far in accumulate(len(rule.body) for rule in rules[:-1]))
    return [*rules[:fitting], rules[-1]]


def _segments(training: Training, costs: Costs) -> list[Rule]:
    values = add_values(training)
    objective = Squares(training)
    rules = _means(training, costs, objective, [Rule(AllOf(), 0)])
    # The means of all rows are more exact than the sample's, unless wild values bend them.
    training.finish = replace(training.finish, step=None if values.has_wild else values.step)
    amounts = (Decimal(values.centre + values.spread * (rule.mean or 0)) for rule in rules)
    return [
        Rule(rule.body, 0, {0: round(amount / values.step) * values.step})
        for rule, amount in zip(rules, amounts, strict=True)
    ]


def _means(training: Training, costs: Costs, objective: MeanLoss, rules: list[Rule]) -> list[Rule]:
    """With a size, any rule that has the evidence competes for a place."""
    size = training.settings.size
    ledger = divided(training, costs, objective.priced(0) if size else objective, rules)
    return (of_size(training, costs, ledger, size) if size else ledger).rules
