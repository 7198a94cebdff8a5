"""sq-pruned: an ordered list for noisy and large tables, of classes, risks or means."""

from dataclasses import replace
from itertools import accumulate

from sqlsq.learners.lists.classes import decisions, has_many_rows
from sqlsq.learners.lists.dividing import divided, room_in, telling, without_a_chance_tail
from sqlsq.learners.lists.flagging import filled, precise_share, ranked_bands
from sqlsq.learners.lists.ledger import Ledger, Objective
from sqlsq.learners.lists.pruning import cut_to_size, prune
from sqlsq.learners.lists.revising import revise, settled_on_its_sample, tuned
from sqlsq.learners.lists.settling import settle
from sqlsq.model.rules import AllOf, Model, Resolution, Rule
from sqlsq.search.constraints import Constraints
from sqlsq.search.prices import SURE_BITS, Bits, Price
from sqlsq.targets.classes import Event
from sqlsq.targets.losses import LogLoss, MeanLoss, Squares
from sqlsq.training.workspace import Training

# The share of what chance gains that a condition of a risk or a mean must gain.
_EVIDENCE = 1.2
# The share of its bits that a condition pays on an attribute that tells something by itself.
_TELLING = 0.45
# Of a risk and of a mean: the share of the loss that a bit must save, and the share of all
# progress that a round must add. Lower ones give a longer list that fits a little better.
_FOR_RISKS, _FOR_MEANS = (7.8e-4, 0.02), (1e-3, 0.01)


def learn(training: Training) -> Model:
    target, loss = training.target, training.target.loss(training, is_list=True)
    if isinstance(target, Event) and isinstance(loss, LogLoss):
        rules = _tiers(training, target, loss)
    elif isinstance(loss, Squares):
        rules = _segments(training, loss)
    else:
        rules = decisions(training, list(training.start.rules))
    return training.model(rules, Resolution.FIRST_MATCH)


def _tiers(training: Training, event: Event, loss: LogLoss) -> list[Rule]:
    settings, ledger = training.settings, _means(training, loss, *_FOR_RISKS)
    rules = ledger.rules
    if settings.budget or settings.min_precision:
        share = settings.budget or precise_share(training, ranked_bands(training, rules).values())
        rules = filled(training, ledger.objective, event, rules, share)
    if settings.size:
        # The rules that fill a budget take their room from the last tiers.
        room = settings.size - sum(len(rule.body) for rule in rules if rule.origin == "kept")
        sizes = accumulate(len(rule.body) * (rule.origin != "kept") for rule in rules)
        fitting = zip(rules, sizes, strict=True)
        rules = [r for r, so_far in fitting if so_far <= room or r.is_default or r.origin == "kept"]
    return [replace(rule, mean=None) for rule in rules]


def _segments(training: Training, loss: Squares) -> list[Rule]:
    rules, values = _means(training, loss, *_FOR_MEANS).rules, loss.values
    means = (values.centre + values.spread * loss.output(rule) for rule in rules)
    pairs = zip(rules, means, strict=True)
    return [Rule(r.body, 0, {0: values.amount(mean)}, origin=r.origin) for r, mean in pairs]


def _means(training: Training, loss: MeanLoss, readability: float, progress: float) -> Ledger:
    """Divides and polishes. With a size, any rule with the evidence competes."""
    size = training.settings.size
    price = Price(_EVIDENCE, 0 if size else readability)
    shares = dict.fromkeys(telling(training, loss), _TELLING)
    bits = Bits(training, shares, a_rule=0 if shares else SURE_BITS)
    objective = Objective(loss, price, bits, Constraints.of(training))
    # On few rows, only a search for whole rules finds what no single condition shows.
    if isinstance(loss, LogLoss) and not (has_many_rows(training) or training.start.rules):
        start = decisions(training, [])
    else:
        start = tuned(training, objective, [*training.start.rules, Rule(AllOf(), 0)])
    grown = divided(training, objective, loss, 0 if size else progress, start)
    ledger = _polished(training, grown, loss)
    if not size and not room_in(training, grown) and room_in(training, ledger):
        # The limit ended the growth, and some of its rules only patched up others.
        grown = divided(training, objective, loss, progress, ledger.rules)
        ledger = _polished(training, grown, loss)
    return without_a_chance_tail(training, ledger, loss)


def _polished(training: Training, ledger: Ledger, loss: MeanLoss) -> Ledger:
    ledger, size = revise(training, ledger), training.settings.size
    ledger = cut_to_size(training, ledger, size) if size else ledger
    if isinstance(loss, LogLoss) and training.is_whole and not training.sample.is_complete:
        rules = settle(training, loss, ledger.rules)
    else:
        rules = settled_on_its_sample(training, ledger)
    # A rule that patched up another's threshold is useless once that has moved.
    is_done = rules == ledger.rules and not size
    return ledger if is_done else prune(training, ledger.objective, rules)
