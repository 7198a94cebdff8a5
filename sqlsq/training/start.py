"""The rules that a run starts from."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Self

from sqlsq.model.attributes import Attribute, Value
from sqlsq.model.pairing import rule_changes
from sqlsq.model.rules import Model, Resolution, Rule


@dataclass(frozen=True)
class Start:
    """At most `add` rules may join them. With `tune` they may change, and else they are kept."""

    rules: Sequence[Rule] = ()
    classes: Sequence[Value] = ()  # to which their labels refer
    add: float = math.inf
    tune: bool = False

    @classmethod
    def of(cls, model: Model, add: int | None, tune: bool) -> Self:
        own = (rule for rule in model.rules if not rule.is_default)
        rules = [Rule(r.body, r.label, origin="tuned" if tune else "kept") for r in own]
        return cls(rules, model.classes, math.inf if add is None else add, tune)

    def among(self, classes: Sequence[Value], attributes: Iterable[Attribute]) -> Self:
        """With a run's own classes and attributes."""
        named = {attribute.name: attribute for attribute in attributes}
        labels = {label: classes.index(c) for label, c in enumerate(self.classes) if c in classes}
        rules = [
            replace(rule.over(lambda each: named[each.name]), label=labels.get(rule.label, 0))
            for rule in self.rules
        ]
        return replace(self, rules=rules, classes=classes)

    def room(self, rules: Iterable[Rule]) -> float:
        """For more new rules, beside these."""
        return self.add - sum(not (rule.is_default or rule.origin) for rule in rules)

    def dropped(self, model: Model) -> list[Rule]:
        """Those of which the model has no version."""

        def plain(rules: Iterable[Rule]) -> Model:
            bodies = tuple(Rule(rule.body, 0) for rule in rules)
            return Model(model.target, model.classes, bodies, Resolution.MOST_RULES)

        left = [rule for rule in model.rules if rule.origin in ("kept", "tuned")]
        changes = rule_changes(plain(self.rules), plain(left)) if self.tune else []
        return [self.rules[each.before - 1] for each in changes if each.before and not each.after]

    def marked(self, model: Model) -> Model:
        """With each rule's origin. One that was free to change and did not is kept."""
        given = {rule.body for rule in self.rules}

        def marked(rule: Rule) -> Rule:
            return replace(
                rule, origin="kept" if rule.body in given and rule.origin else rule.origin or "new"
            )

        rules = (rule if rule.is_default else marked(rule) for rule in model.rules)
        return replace(model, rules=tuple(rules)) if self.classes else model
