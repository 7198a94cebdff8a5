"""sq-pruned: an ordered list for noisy and large tables. Grow, prune, revise, settle."""

from sqlsq.learners.pruned.growing import grow_list
from sqlsq.learners.pruned.pruning import prune
from sqlsq.learners.pruned.revising import revise
from sqlsq.learners.pruned.settling import settle
from sqlsq.model.rules import Model, Resolution
from sqlsq.search.costs import Costs
from sqlsq.search.objective import Errors
from sqlsq.training.workspace import Training

_REVISIONS = 2


def learn(training: Training) -> Model:
    costs, objective, events = Costs(training), Errors(), training.session.events
    grown = grow_list(training, costs, objective)
    events.progress("Pruning the rules")
    ledger = prune(training, costs, objective, grown)
    for _ in range(_REVISIONS):
        revised = revise(training, costs, ledger)
        if revised == ledger.rules:
            break
        ledger = prune(training, costs, objective, revised)
    events.progress("Settling the thresholds on all rows")
    rules = settle(training, objective, ledger.rules)
    if rules != ledger.rules:
        # A rule that patched up another's threshold is useless once that has moved.
        rules = prune(training, costs, objective, rules).rules
    return training.model(rules, Resolution.FIRST_MATCH)
