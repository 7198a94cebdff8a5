"""Help in writing a search's steps for --trace."""

from collections.abc import Iterable

from sqlsq.model.conditions import Condition
from sqlsq.model.rules import AllOf, Rule
from sqlsq.model.text import body_text
from sqlsq.training.workspace import Training


def count_cell(weight: float) -> int | float:
    """A sum of weights: whole where rows are simply counted."""
    return int(weight) if weight == int(weight) else round(weight, 2)


def rule_cell(training: Training, conditions: Iterable[Condition], label: int) -> str:
    return f"IF {body_text(AllOf(tuple(conditions)))} THEN {training.class_text(label)}"


def list_rule_cell(training: Training, rule: Rule) -> str:
    """One for a risk or a mean has no class."""
    if rule.mean is None:
        return rule_cell(training, rule.conditions, rule.label)
    return f"IF {body_text(rule.body)}"
