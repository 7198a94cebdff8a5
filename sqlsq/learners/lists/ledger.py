"""What each rule and each condition of a list saves, from one statement."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from operator import add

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
    # The rules whose rows would change if this were dropped.
    partners: dict[tuple[int, int], set[int]] = field(default_factory=lambda: defaultdict(set))

    def price_of_a_bit(self, unit: float) -> float:
        loss, whole = self.objective.loss, self.loss
        if isinstance(loss, MeanLoss):
            first = loss.fixed + loss.least(*map(sum, zip(*self.sums.values(), strict=True)))
            whole = min(self.loss, _SAVINGS_AT_STAKE * (first - self.loss))
        return self.objective.price.of_a_bit(loss.chance(self.loss, unit), whole)


def ledger_of(training: Training, objective: Objective, rules: list[Rule]) -> Ledger:
    """Rules for a mean get that of their rows, and one that decides none is dropped."""
    of = objective.loss
    groups, sums = _groups(training, of, rules), dict[int, tuple[float, float]]()
    for rule, place, _, mass, total, _ in groups:
        if place == WHOLE_RULE:
            before = sums.get(rule, (0.0, 0.0))
            sums[rule] = before[0] + total, before[1] + mass
    if isinstance(of, MeanLoss):
        deciding = [
            r for at, r in enumerate(rules) if at in sums or r.is_default or r.origin == "kept"
        ]
        if len(deciding) < len(rules):
            return ledger_of(training, objective, deciding)
        means = (of.mean(*sums.get(at, (0, 0))) for at in range(len(rules)))
        rules = [replace(rule, mean=mean) for rule, mean in zip(rules, means, strict=True)]

    ledger, default = Ledger(rules, objective, sums, of.fixed), len(rules) - 1
    outputs = [*map(of.output, rules)]
    moved: dict[tuple[int, int], dict[int, tuple[float, float]]] = defaultdict(dict)
    for rule, place, other, mass, total, other_total in groups:
        loss = of.of_rows(total, mass, outputs[rule])
        ledger.loss += loss if place == WHOLE_RULE else 0
        if rule == default:
            continue
        if not isinstance(of, MeanLoss):
            saved = of.of_rows(other_total, mass, outputs[other]) - loss
            ledger.worth[rule, place] += saved if place == WHOLE_RULE else -saved
        moved[rule, place][other] = total, mass
        if other != default:
            ledger.partners[rule, place].add(other)
    if isinstance(of, MeanLoss):
        ledger.worth |= {key: _worth(of, sums, *key, own) for key, own in moved.items()}
    return ledger


def _worth(loss: MeanLoss, sums: Sums, rule: int, place: int, moved: Sums) -> float:
    """Once the means have followed the rows that a drop moves to or from each other rule."""
    sign = -1 if place == WHOLE_RULE else 1
    totals, masses = zip(*moved.values(), strict=True)
    changes = {other: (-sign * total, -sign * mass) for other, (total, mass) in moved.items()}
    changes[rule] = sign * sum(totals), sign * sum(masses)
    before = {at: sums.get(at, (0.0, 0.0)) for at in changes}
    return sum(
        loss.least(*map(add, before[at], changes[at])) - loss.least(*before[at]) for at in changes
    )


def _groups(training: Training, loss: ListLoss, rules: Sequence[Rule]) -> list[Row]:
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
    query = statement(
        "search/list_ledger",
        work=training.rows_for(*words, loss.weight, loss.row_total),
        words=", ".join(f"{each} AS word{at}" for at, each in enumerate(words)),
        names=", ".join(f"word{at}" for at in range(len(words))),
        weight=loss.weight,
        row_total=loss.row_total,
        spans=parameters.numbers(spans, "STRUCT(word BIGINT, first BIGINT, bits BIGINT)"),
        labels=parameters.numbers(rule.label for rule in rules),
        own_total=loss.total_under("labels[rule]"),
        other_total=loss.total_under("labels[other]"),
    )
    return training.counts(query, "weigh the rules", parameters)
