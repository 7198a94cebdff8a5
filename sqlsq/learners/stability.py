"""How often each rule comes back when the learner is given a random half of the rows."""

from collections import Counter
from collections.abc import Callable
from dataclasses import replace

from sqlsq.db.statements import statement
from sqlsq.model.rules import Model
from sqlsq.training.workspace import Training

# Two rules are alike if they share this much of the rows that either holds for.
_ALIKE = 2 / 3


def with_stability(model: Model, training: Training, learn: Callable[[Training], Model]) -> Model:
    halves, returns = training.settings.stability or 0, Counter[int]()
    for half in range(halves):
        training.session.events.progress("Learning again on halves", half / halves)
        with training.session.events.collecting([]):
            rows, _ = replace(training, notes=[], details={}).parted(0.5, purpose=half + 1)
            again = learn(rows) if sum(map(bool, rows.totals)) >= min(2, len(rows.totals)) else None
        returns.update(_returning(training, model, again) if again else ())
    rules = (
        rule if rule.is_default else replace(rule, stability=returns[at] / halves)
        for at, rule in enumerate(model.rules, start=1)
    )
    return replace(model, rules=tuple(rules))


def _returning(training: Training, model: Model, again: Model) -> set[int]:
    """The numbers of the model's rules that have their like in the other."""

    def holding(own: Model) -> str:
        marks = (
            f"if({training.where(r.conditions)}, {at}, NULL)"
            for at, r in enumerate(own.rules, start=1)
        )
        return f"list_filter([0, {', '.join(marks)}], lambda rule: rule IS NOT NULL)"

    query = statement(
        "training/shared_rows", work=training.table, first=holding(model), second=holding(again)
    )
    shared = {
        (one, other): size for one, other, size in training.session.rows(query, "compare the rules")
    }
    return {
        one
        for (one, other), size in shared.items()
        if one
        and other
        and _sense(model, one) == _sense(again, other)
        and size >= _ALIKE * (shared[one, 0] + shared[0, other] - size)
    }


def _sense(model: Model, number: int) -> object:
    """What a rule says: its class, and whether it adds or takes away."""
    rule = model.rules[number - 1]
    if rule.is_default or not model.resolution.is_cumulative:
        return rule.is_default, rule.label if model.event is None else None
    # On a credit scale, the same rule is one of the other class.
    return rule.label if model.event is None else None, model.effect(rule) > 0
