"""What each rule does to a row's score, beside what it does to the average row's."""

import math
from collections import defaultdict
from dataclasses import dataclass
from itertools import pairwise

from sqlsq.core.errors import SqlsqError
from sqlsq.model.attributes import Attribute
from sqlsq.model.conditions import Condition
from sqlsq.model.rules import AllOf, Model, Resolution, Rule, parts_of

MOST_REASONS = 3


@dataclass(frozen=True)
class Influence:
    """A rule's effect, towards the risk, times (1 if it holds, else 0, less its share of the rows).

    If it holds, its attributes share that equally, and else those that fail. Parts are in whole
    numbers, which add up alike on every engine.
    """

    number: int
    rule: Rule
    conditions: dict[Attribute, list[Condition]]  # none where the rule is no conjunction
    if_held: int  # for each attribute
    if_missed: list[int]  # for each that fails, if 1, 2, … of them do


@dataclass(frozen=True)
class Reasons:
    influences: list[Influence]
    unit: float  # the effect for which 1 stands

    @property
    def attributes(self) -> list[Attribute]:
        """In the order in which ties are broken."""
        used = {attribute for each in self.influences for attribute in each.conditions}
        return sorted(used, key=lambda attribute: (attribute.position, attribute.name))


def reasons_of(model: Model) -> Reasons:
    if not model.has_one_score:
        raise SqlsqError(
            "Only a list, and a scorecard or boost for an event or a number, give reasons."
            " For several classes, learn with --class."
        )
    rules = [(at, rule) for at, rule in enumerate(model.rules, start=1) if not rule.is_default]
    every = max(_size(rule) for rule in model.rules) or 1
    # Their sums stay within the smallest integer type of any engine.
    unit = 10.0 ** math.ceil(math.log10(sum(abs(model.effect(r)) for _, r in rules) or 1) - 9)

    def influence(number: int, rule: Rule) -> Influence:
        conditions = defaultdict[Attribute, list[Condition]](list)
        for part in parts_of(rule.body):
            is_conjunct = isinstance(rule.body, AllOf) and isinstance(part, Condition)
            conditions[part.attribute] += [part] if is_conjunct else []  # type: ignore[list-item]
        effect, share, sharers = model.effect(rule) / unit, _size(rule) / every, len(conditions)
        missed = [round(-effect * share / failing) for failing in range(1, sharers + 1)]
        held = round(effect * (1 - share) / sharers)
        return Influence(number, rule, dict(conditions), held, missed)

    return Reasons([influence(*each) for each in rules], unit)


def _size(rule: Rule) -> float:
    return float(sum(rule.counts.values()))


def deciding_reasons(model: Model, rule: Rule) -> list[Attribute]:
    """Of a list's rule. For an event or a number, only one above the average has any."""
    assert model.resolution is Resolution.FIRST_MATCH

    def total(own: Rule) -> float:
        if model.event is not None:
            return float(own.counts.get(model.event, 0))
        return _size(own) * float(own.weights.get(own.label, 0))

    # Neighbours that share one risk each have the counts of them all.
    tiers = [model.rules[0]] + [
        own
        for before, own in pairwise(model.rules)
        if before.counts != own.counts or _size(own) == own.covered
    ]
    is_above = total(rule) * sum(map(_size, tiers)) > _size(rule) * sum(map(total, tiers))
    if not is_above and (model.event is not None or model.target.ordered):
        return []
    return [*dict.fromkeys(part.attribute for part in parts_of(rule.body))][:MOST_REASONS]
