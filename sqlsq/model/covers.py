"""AQ's way to write a rule set: for each class one cover, a disjunction of its rules' bodies."""

from sqlsq.model.rules import AllOf, Model, Resolution
from sqlsq.model.text import body_text, conclusion_text, rule_text


def has_covers(model: Model, algorithm: str) -> bool:
    return algorithm == "aq" and model.resolution is Resolution.COVERED_ROWS


def continues_a_cover(model: Model, at: int) -> bool:
    """Whether the rule at this index joins the one before it by OR."""
    if not 0 < at < len(model.rules):
        return False
    pair = model.rules[at - 1 : at + 1]
    are_complexes = all(isinstance(rule.body, AllOf) and not rule.is_default for rule in pair)
    return are_complexes and pair[0].label == pair[1].label


def cover_line(model: Model, at: int) -> str:
    rule = model.rules[at]
    if rule.is_default:
        return rule_text(model, rule)
    opening = "  OR" if continues_a_cover(model, at) else "IF"
    ending = "" if continues_a_cover(model, at + 1) else f" THEN {conclusion_text(model, rule)}"
    return f"{opening} ({body_text(rule.body)}){ending}"
