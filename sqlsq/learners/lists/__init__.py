"""sq-pruned: an ordered list for noisy and large tables, of classes, risks or means."""

import math
from dataclasses import replace
from itertools import accumulate
from operator import itemgetter

from sqlsq.applying.tallying import MOST_RULES_IN_A_PATTERN
from sqlsq.core.events import Step
from sqlsq.core.presentation import percent
from sqlsq.db.statements import listed
from sqlsq.learners.lists.deciding import sums_by_decider
from sqlsq.learners.lists.dividing import divided
from sqlsq.learners.lists.dividing import riskiest_first as riskiest_first
from sqlsq.learners.lists.flagging import bands_by_rule, filled, precise_share
from sqlsq.learners.lists.growing import grow_list
from sqlsq.learners.lists.ledger import Objective, ledger_of
from sqlsq.learners.lists.pruning import conditions_of_all, prune, pruned
from sqlsq.learners.lists.revising import of_size, polished
from sqlsq.learners.lists.settling import settle
from sqlsq.model.rules import AllOf, Model, Resolution, Rule
from sqlsq.search.prices import FIRST_EVIDENCE, Bits, Price
from sqlsq.targets.classes import Event
from sqlsq.targets.losses import Errors, MeanLoss, Squares
from sqlsq.training.workspace import Training

# With fewer observations, held-back rows would choose a size mostly by chance.
_ROWS_TO_CHOOSE_A_SIZE = 1500
_HELD_BACK = 0.2
# The prices that are tried, as multiples of the usual one.
_STRICTNESSES = (0.22, 0.33, 0.5, 0.7, 1.0)
# With --size, more rules are grown than will stay.
_LENIENT, _LENIENT_ON_FEW_ROWS = Price(0.22), Price(0.5)
# Of a risk and of a mean: the share of the whole loss that a bit must save, and the share of all
# progress that a round must add. Lower ones give a longer list that fits a little better.
_FOR_RISKS, _FOR_MEANS = (1.2e-4, 0.08), (4.5e-4, 0.003)
# What pruning leaves undone at one price, it does at the next or in the end.
_ROUNDS_AT_A_PRICE = 2
# Twice the conditions must be right on this much more of the held-back rows.
_WORTH_OF_DOUBLING = 0.004


def learn(training: Training) -> Model:
    target, bits = training.target, Bits(training)
    if isinstance(target, Event):
        rules = _tiers(training, bits, target)
    elif isinstance(loss := training.loss, Squares):
        rules = _segments(training, bits, loss)
    else:
        rules = _decisions(training, bits)
    return training.model(rules, Resolution.FIRST_MATCH)


def _decisions(training: Training, bits: Bits) -> list[Rule]:
    """The list that makes the fewest errors for its length: grow, prune, revise, settle."""
    size, objective = training.settings.size, Objective(Errors(), Price(1), bits)
    is_large = sum(training.sample.observations.values()) >= _ROWS_TO_CHOOSE_A_SIZE
    if size:
        objective = replace(objective, price=_LENIENT if is_large else _LENIENT_ON_FEW_ROWS)
    if is_large and not size and training.target.event is None:
        objective, grown = _grown_to_fit(training, objective)
    else:
        grown = grow_list(training, objective)
    ledger = polished(training, prune(training, objective, grown))
    ledger = of_size(training, ledger, size) if size else ledger
    if training.settings.is_judged:
        return ledger.rules
    training.session.events.progress("Settling the thresholds on all rows")
    with training.population.engine.at_work_on(training.population.table):
        rules = settle(training, ledger.rules)
    # A rule that patched up another's threshold is useless once that has moved.
    return rules if rules == ledger.rules else prune(training, objective, rules).rules


def _grown_to_fit(training: Training, objective: Objective) -> tuple[Objective, list[Rule]]:
    """Grows a long list on most rows, and lets the others choose how hard to prune it."""
    searched, judge = training.parted(_HELD_BACK)
    objective = replace(objective, price=_LENIENT)
    ledger = ledger_of(searched, objective, grow_list(searched, objective))
    tried = []
    for strictness in _STRICTNESSES:
        ledger = replace(ledger, objective=replace(objective, price=Price(strictness)))
        ledger = pruned(searched, ledger, _ROUNDS_AT_A_PRICE)
        rules = ledger.rules
        errors = _error_rate(judge, rules)
        length = _WORTH_OF_DOUBLING * math.log2(1 + conditions_of_all(rules))
        tried.append((errors + length, -strictness, conditions_of_all(rules), errors, rules))
    _, strictness, *_, best = min(tried, key=itemgetter(0, 1))
    rows = [(-price, size, percent(errors)) for _, price, size, errors, _ in tried]
    training.session.events.step(
        Step("Choosing a size on held-back rows", ("price", "conditions", "wrong"), rows)
    )
    objective = replace(objective, price=Price(-strictness))
    return objective, best


def _error_rate(training: Training, rules: list[Rule]) -> float:
    wrong = Errors().of_row(f"{listed(rule.label for rule in rules)}[decider + 1]")
    sums = sums_by_decider(training, rules, f"sum({wrong})", "test the rules")
    return float(sum(errors for _, errors in sums) / (sum(training.totals) or 1))


def _tiers(training: Training, bits: Bits, event: Event) -> list[Rule]:
    """The rules that change the prediction, and then tiers of lower risk."""
    settings, rules = training.settings, [Rule(AllOf(), 0)]
    if not (settings.budget or settings.min_precision or settings.size):
        rules = _decisions(training, bits)
    if len(rules) > MOST_RULES_IN_A_PATTERN:
        return rules
    rules = _means(training, bits, event.loss(training), rules, *_FOR_RISKS)
    if settings.budget or settings.min_precision:
        share = settings.budget or precise_share(training, bands_by_rule(training, rules))
        rules = filled(training, bits, event, rules, share)
    if settings.size:
        rules = _first_conditions(rules, settings.size)
    return [replace(rule, mean=None) for rule in rules]


def _first_conditions(rules: list[Rule], size: int) -> list[Rule]:
    """The rules that fill a budget take their room from the last tiers."""
    fitting = sum(so_far <= size for so_far in accumulate(len(rule.body) for rule in rules[:-1]))
    return [*rules[:fitting], rules[-1]]


def _segments(training: Training, bits: Bits, loss: Squares) -> list[Rule]:
    rules, values = _means(training, bits, loss, [Rule(AllOf(), 0)], *_FOR_MEANS), loss.values
    means = (values.centre + values.spread * loss.output(rule) for rule in rules)
    return [Rule(r.body, 0, {0: values.amount(mean)}) for r, mean in zip(rules, means, strict=True)]


def _means(
    training: Training,
    bits: Bits,
    loss: MeanLoss,
    rules: list[Rule],
    readability: float,
    progress: float,
) -> list[Rule]:
    """With a size, any rule that has the evidence competes for a place."""
    size, protected = training.settings.size, frozenset(rule.body for rule in rules[:-1])
    objective = Objective(loss, Price(FIRST_EVIDENCE, 0 if size else readability), bits, protected)
    ledger = divided(training, objective, rules, 0 if size else progress)
    return (of_size(training, ledger, size) if size else ledger).rules
