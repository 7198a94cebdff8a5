"""What each rule and each condition of a list saves, from one statement."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from operator import add
from typing import NamedTuple

from sqlsq.db.plans import Parameters
from sqlsq.db.session import Row
from sqlsq.db.statements import statement
from sqlsq.model.conditions import Condition
from sqlsq.model.rules import Rule, conditions_in
from sqlsq.search.constraints import Constraints
from sqlsq.search.prices import Bits, Price
from sqlsq.search.words import BITS_OF_A_WORD, word
from sqlsq.targets.losses import ListLoss, MeanLoss
from sqlsq.training.workspace import Training

WHOLE_RULE = -1
# Where little can be explained, a rule is measured against so many times what the list saves.
_SAVINGS_AT_STAKE = 2
# By rule, the total and the weight of some rows.
Sums = Mapping[int, tuple[float, float]]


@dataclass(frozen=True)
class Objective:
    """What a list's rules are worth: the loss that they save, against the price of their length."""

    loss: ListLoss
    price: Price
    bits: Bits
    constraints: Constraints


class Move(NamedTuple):
    """The rows that change rules if a rule or a condition is dropped, by their other rule."""

    others: list[int]
    totals: list[float]
    masses: list[float]
    other_total: float  # of them all, under their other rules


@dataclass
class Ledger:
    """What the rules of a list are worth, in weight of rows. The last rule is the default.

    A key is a rule's index with the index of a condition in it, or with WHOLE_RULE.
    """

    rules: list[Rule]
    objective: Objective
    # For each rule, the total and the weight of the rows that it decides.
    sums: dict[int, tuple[float, float]]
    loss: float = 0.0
    worth: dict[tuple[int, int], float] = field(default_factory=lambda: defaultdict(float))
    # The worth of each whole rule if the other rules kept their outputs.
    saved: dict[int, float] = field(default_factory=lambda: defaultdict(float))
    # The rules whose rows would change if this were dropped.
    partners: dict[tuple[int, int], set[int]] = field(default_factory=lambda: defaultdict(set))
    # The rules that would get more rows than they have, and so another mean, if this were dropped.
    swamped: dict[tuple[int, int], set[int]] = field(default_factory=lambda: defaultdict(set))

    def price_of_a_bit(self, unit: float) -> float:
        loss, whole = self.objective.loss, self.loss
        if isinstance(loss, MeanLoss):
            first = loss.fixed + loss.least(*map(sum, zip(*self.sums.values(), strict=True)))
            whole = min(self.loss, _SAVINGS_AT_STAKE * (first - self.loss))
        return self.objective.price.of_a_bit(loss.chance(self.loss, unit), whole)


def ledger_of(training: Training, objective: Objective, rules: list[Rule]) -> Ledger:
    """Rules for a mean get that of their rows, and one that decides none is dropped."""
    of = objective.loss
    moves = {(rule, place): Move(*own) for rule, place, *own in _moves(training, of, rules)}
    sums = {
        rule: (sum(move.totals), sum(move.masses))
        for (rule, place), move in moves.items()
        if place == WHOLE_RULE
    }
    if isinstance(of, MeanLoss):
        deciding = [
            r for at, r in enumerate(rules) if at in sums or r.is_default or r.origin == "kept"
        ]
        if len(deciding) < len(rules):
            return ledger_of(training, objective, deciding)
        means = (of.mean(*sums.get(at, (0, 0))) for at in range(len(rules)))
        rules = [replace(rule, mean=mean) for rule, mean in zip(rules, means, strict=True)]

    loss = of.fixed + sum(of.of_rows(*own, of.output(rules[at])) for at, own in sums.items())
    ledger, default = Ledger(rules, objective, sums, loss), len(rules) - 1
    for (rule, place), move in moves.items():
        if rule != default:
            ledger.worth[rule, place] = _worth(
                of, sums, rule, -1 if place == WHOLE_RULE else 1, move
            )
            ledger.partners[rule, place] = {*move.others} - {default}
            if place == WHOLE_RULE and isinstance(of, MeanLoss):
                ledger.saved[rule] = _saved(of, rules, rule, move)
                ledger.swamped[rule, place] = _swamped(sums, move)
            elif place == WHOLE_RULE:
                # A class does not follow its rows, as a mean does.
                ledger.saved[rule] = ledger.worth[rule, place]
    return ledger


def _saved(loss: MeanLoss, rules: Sequence[Rule], rule: int, move: Move) -> float:
    own = loss.output(rules[rule])
    return sum(
        loss.of_rows(total, mass, loss.output(rules[other])) - loss.of_rows(total, mass, own)
        for other, total, mass in sorted(zip(*move[:3], strict=True))
    )


def _swamped(sums: Sums, move: Move) -> set[int]:
    received = zip(move.others, move.masses, strict=True)
    return {other for other, mass in received if mass > sums.get(other, (0, 0))[1]}


def _worth(loss: ListLoss, sums: Sums, rule: int, sign: int, move: Move) -> float:
    """The loss that a drop adds. `sign` is 1 if it moves rows to the rule, and -1 if away."""
    total, mass = sum(move.totals), sum(move.masses)
    if not isinstance(loss, MeanLoss):
        return sign * (move.other_total - total)
    # The means follow the rows.
    changes = {at: (-sign * t, -sign * m) for at, t, m in sorted(zip(*move[:3], strict=True))}
    changes[rule] = sign * total, sign * mass
    before = {at: sums.get(at, (0.0, 0.0)) for at in changes}
    return sum(
        loss.least(*map(add, before[at], changes[at])) - loss.least(*before[at]) for at in changes
    )


def _moves(training: Training, loss: ListLoss, rules: Sequence[Rule]) -> list[Row]:
    """Each condition is a bit, and those of one rule are neighbours in one word."""
    packed: list[list[tuple[Condition]]] = [[]]
    spans = []
    for rule in rules:
        conditions = conditions_in(rule.body)
        if len(packed[-1]) + len(conditions) > BITS_OF_A_WORD:
            packed.append([])
        spans.append((len(packed), len(packed[-1]), (1 << len(conditions)) - 1))
        packed[-1] += [(condition,) for condition in conditions]
    parameters = Parameters()
    words = [word(training, conditions, parameters) for conditions in packed]
    labels = parameters.numbers((rule.label for rule in rules), is_long=True)
    query = statement(
        "search/list_ledger",
        work=training.rows_for(*words, loss.weight, loss.row_total),
        words=", ".join(f"{each} AS word{at}" for at, each in enumerate(words)),
        names=", ".join(f"word{at}" for at in range(len(words))),
        weight=loss.weight,
        row_total=loss.row_total,
        spans=parameters.numbers(spans, "STRUCT(word BIGINT, first BIGINT, bits BIGINT)"),
        own_total=loss.total_under(f"{labels}[rule]"),
        other_total=loss.total_under(f"{labels}[other]"),
    )
    return training.counts(query, "weigh the rules", parameters)
