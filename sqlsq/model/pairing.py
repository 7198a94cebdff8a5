"""Pairs the rules of two models, so that a rule whose threshold moved meets its former self."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from difflib import SequenceMatcher
from typing import Any, Literal

from sqlsq.model.attributes import Value, spell
from sqlsq.model.conditions import Condition
from sqlsq.model.rules import Model, Resolution, Rule, Term, parts_of
from sqlsq.model.text import body_text, conclusion_text, value_text

Change = Literal["same", "reordered", "moved", "changed", "removed", "added"]
# Two rules are versions of one if they share this much of all that either tests, or all of one's.
_LEAST_SHARED = 0.5


@dataclass(frozen=True)
class RuleChange:
    """`before` and `after` are the rule's numbers. In one that `moved`, only thresholds differ."""

    change: Change
    before: int | None
    after: int | None
    before_text: str | None
    after_text: str | None


@dataclass(frozen=True)
class _Traits:
    number: int
    body: str
    conclusion: str
    label: str
    tests: frozenset[tuple[Any, ...]]  # its conditions without their thresholds
    thresholds: dict[tuple[Any, ...], Value]

    @property
    def text(self) -> str:
        return f"IF {self.body} THEN {self.conclusion}" if self.tests else f"ELSE {self.conclusion}"


def rule_changes(before: Model, after: Model) -> list[RuleChange]:
    """In the order of `after`, and then the rules that it lacks."""
    old, new = (
        [_traits(model, at, rule) for at, rule in enumerate(model.rules, start=1)]
        for model in (before, after)
    )
    former: dict[int, _Traits] = {}
    taken: set[int] = set()
    for _, then, now in sorted(_candidates(old, new), key=lambda candidate: candidate[0]):
        if then.number not in taken and now.number not in former:
            former[now.number] = then
            taken.add(then.number)
    is_list = before.resolution is after.resolution is Resolution.FIRST_MATCH
    in_place = _in_order([former[at].number for at in sorted(former)]) if is_list else taken
    changes = [_change(former.get(now.number), now, in_place) for now in new]
    lost = (then for then in old if then.number not in taken)
    return [*changes, *(RuleChange("removed", t.number, None, t.text, None) for t in lost)]


def _traits(model: Model, number: int, rule: Rule) -> _Traits:
    tests, thresholds = set(), {}
    for part in parts_of(rule.body):
        subject = part.subject if isinstance(part, Term) else part
        test: tuple[Any, ...] = (part.attribute.name.lower(),)
        if isinstance(subject, Condition) and subject.is_threshold:
            test += (subject.operator,)
            thresholds[test] = subject.value
        elif isinstance(subject, Condition):
            test += (subject.operator, *map(spell, subject.values))
        tests.add(test)
    # Its stored votes decide, and may have been edited.
    winner = replace(rule, label=rule.winning_label)
    label = value_text(model.classes[winner.label])
    # A tier whose risk has moved a little is the same rule.
    model = replace(model, ranks=False)
    conclusion = conclusion_text(model, winner if model.resolution.one_rule_decides else rule)
    return _Traits(number, body_text(rule.body), conclusion, label, frozenset(tests), thresholds)


def _candidates(
    old: list[_Traits], new: list[_Traits]
) -> Iterator[tuple[tuple[Any, ...], _Traits, _Traits]]:
    """The pairs that may be one rule, each with a key that puts the likeliest first."""
    having = defaultdict(list)
    for then in old:
        for test in then.tests or [()]:
            having[test].append(then)
    for now in new:
        for then in {t.number: t for test in now.tests or [()] for t in having[test]}.values():
            shared = len(then.tests & now.tests) / len(then.tests | now.tests) if now.tests else 1
            is_akin = shared >= _LEAST_SHARED or then.tests < now.tests or now.tests < then.tests
            if then.body == now.body or (is_akin and then.label == now.label):
                likeness = then.text != now.text, then.body != now.body, -shared
                yield (*likeness, _distance(then, now), abs(then.number - now.number)), then, now


def _distance(then: _Traits, now: _Traits) -> float:
    """How far their thresholds are apart, each relative to its size. Other than numbers count 1."""

    def gap(first: Value, second: Value) -> float:
        if first == second:
            return 0
        try:
            return min(
                1, abs(float(first) - float(second)) / (abs(float(first)) + abs(float(second)))
            )
        except (TypeError, ZeroDivisionError):
            return 1

    shared = (test for test in then.thresholds if test in now.thresholds)
    return sum(gap(then.thresholds[test], now.thresholds[test]) for test in shared)


def _in_order(numbers: list[int]) -> set[int]:
    """Those that kept their order. A rule that merely shifts because of another has not moved."""
    blocks = SequenceMatcher(None, numbers, sorted(numbers), autojunk=False).get_matching_blocks()
    return {number for block in blocks for number in numbers[block.a : block.a + block.size]}


def _change(then: _Traits | None, now: _Traits, in_place: set[int]) -> RuleChange:
    if then is None:
        return RuleChange("added", None, now.number, None, now.text)
    change: Change = "changed"
    if then.text == now.text:
        change = "same" if then.number in in_place else "reordered"
    elif then.tests == now.tests and then.thresholds != now.thresholds:
        change = "moved"
    return RuleChange(change, then.number, now.number, then.text, now.text)
