"""The list for several classes: the one that makes the fewest errors for its length."""

from sqlsq.learners.lists.growing import grow_list
from sqlsq.learners.lists.ledger import Objective
from sqlsq.learners.lists.pruning import conditions_of_all, cut_to_size, prune, prune_on
from sqlsq.learners.lists.revising import revise, tuned
from sqlsq.learners.lists.settling import settle
from sqlsq.model.rules import AllOf, Rule
from sqlsq.search.constraints import Constraints
from sqlsq.search.prices import Bits, Price
from sqlsq.targets.losses import Errors
from sqlsq.training.workspace import Training

# For being one more rule. With more, a list has fewer and longer rules.
_BITS_OF_A_RULE = 3
# From so many observations on, the search's own tests keep chance out, and the price can be lower.
_MANY_ROWS, _PRICE_ON_MANY_ROWS = 1500, 0.3
# With --size, more rules are grown than will stay.
_PRICE_WITH_A_SIZE = 0.6
_REVISIONS = 2
# The last rounds of pruning a long list drop next to nothing, and a later pruning can do that.
_LEFT_TO_LATER = 0.005


def has_many_rows(training: Training) -> bool:
    return sum(training.sample.observations.values()) >= _MANY_ROWS


def decisions(training: Training, first: list[Rule]) -> list[Rule]:
    """Grows on from the `first` rules, prunes, revises and settles."""
    size, errors = training.settings.size, Errors(len(training.classes))
    is_large = training.target.event is None and has_many_rows(training)
    price = Price((_PRICE_ON_MANY_ROWS if is_large else 1) * (_PRICE_WITH_A_SIZE if size else 1))
    bits = Bits(training, a_rule=_BITS_OF_A_RULE, among=1)
    objective = Objective(errors, price, bits, Constraints.of(training))
    first = tuned(training, objective, [*first, Rule(AllOf(), 0)])[:-1] if first else first
    rules = grow_list(training, objective, first)
    with training.spread_for(max(conditions_of_all(rules), len(training.attributes))):
        return _improved(training, objective, errors, rules)


def _improved(
    training: Training, objective: Objective, errors: Errors, rules: list[Rule]
) -> list[Rule]:
    size = training.settings.size
    ledger = prune(training, objective, rules, _LEFT_TO_LATER)
    for _ in range(_REVISIONS):
        before, ledger = ledger, revise(training, ledger, _LEFT_TO_LATER)
        if ledger is before:
            break
    ledger = prune_on(training, ledger)
    ledger = cut_to_size(training, ledger, size) if size else ledger
    rules = settle(training, errors, ledger.rules) if training.is_whole else ledger.rules
    # A rule that patched up another's threshold is useless once that has moved.
    return rules if rules == ledger.rules and not size else prune(training, objective, rules).rules
