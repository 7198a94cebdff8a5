"""Prints why rows got their class."""

import math
from collections.abc import Sequence
from typing import Any

from sqlsq.applying.explanation import Explanation, PartExplanation, Reason, RuleExplanation
from sqlsq.cli.output import Output
from sqlsq.core.errors import plural
from sqlsq.core.presentation import Figure, amount, cell_text, percent
from sqlsq.model.rules import AtLeast, Model, Resolution, WeightedSum
from sqlsq.model.text import (
    attribute_text,
    conclusion_text,
    name_text,
    number_text,
    resolution_text,
    rule_text,
)
from sqlsq.runs.classifier.wording.base import Wording
from sqlsq.targets.figures import Evaluation

_LEADING_COLUMNS = 8
_CLOSEST_CONCEPTS = 2


def show_explanations(
    out: Output, wording: Wording[Any], train: Evaluation, explanations: Sequence[Explanation]
) -> None:
    if not explanations:
        out.line("No row meets --where.")
        return
    model = wording.model
    out.line(resolution_text(model))
    for explanation in explanations:
        out.line()
        _show_row(out, model, explanation)
        _show_reasons(out, model, explanation.reasons)
        if model.resolution is Resolution.LARGEST_MARGIN:
            _show_contest(out, wording, explanation.rules)
        else:
            for rule in explanation.rules:
                _show_rule(out, wording, rule)
        if not any(rule.voted for rule in explanation.rules):
            out.line("  No rule holds.")
        for line in wording.outcome(train, explanation):
            out.line(f"  {line}")


def _show_row(out: Output, model: Model, explanation: Explanation) -> None:
    """Enough cells to know the row by, and its class if it has one."""
    cells = [
        f"{name_text(name)} = {cell_text(value)}"
        for at, (name, value) in enumerate(explanation.row.items())
        if at < _LEADING_COLUMNS or name.lower() == model.target.name.lower()
    ]
    hidden = len(explanation.row) - len(cells)
    more = f" (and {plural(hidden, 'more column')})" if hidden else ""
    out.line(f"Row: {', '.join(cells)}{more}")


def _show_reasons(out: Output, model: Model, reasons: Sequence[Reason]) -> None:
    names = {attribute.name: attribute_text(attribute) for attribute in model.attributes}
    cells = [f"{names[each.attribute]} = {cell_text(each.value)}" for each in reasons]
    if cells and not model.has_one_score:
        out.line(f"  Reasons: {', '.join(cells)}")
    elif cells:
        out.line("  Reasons, beside the average row:")
    for cell, reason in zip(cells, reasons, strict=True):
        if reason.raises:
            out.line(f"    {cell}: {_raising(model, reason.raises)}")
        for number, cost in reason.missed.items():
            credit = rule_text(model, model.rules[number - 1])
            out.line(f"      {_raising(model, cost)} for missing rule {number}: {credit}")


def _raising(model: Model, size: float) -> str:
    if model.resolution is Resolution.MULTIPLIED_FACTORS:
        return f"× {size:.3g}"
    if model.target.ordered:
        return f"+{amount(size)}"
    sign = "+" if model.base_score is None else "-"
    return f"{sign}{size:.1f} points" if model.has_points else f"+{size:.2f} in log-odds"


def _show_contest(out: Output, wording: Wording[Any], rules: Sequence[RuleExplanation]) -> None:
    """The winner and its closest rival in full, and then every rule's margin."""
    model = wording.model
    ranked = sorted(rules, key=lambda rule: (not rule.voted, -(rule.margin or 0)))
    for rule in ranked[:_CLOSEST_CONCEPTS]:
        _show_rule(out, wording, rule)
    out.line("  Margins; a tie goes to the earlier rule:")
    rows = (
        (r.rule, conclusion_text(model, model.rules[r.rule - 1]), _amount(r.margin or 0))
        for r in ranked
    )
    out.table(("rule", "class", "margin"), rows, indent=4)


def _show_rule(out: Output, wording: Wording[Any], rule: RuleExplanation) -> None:
    model = wording.model
    stored = model.rules[rule.rule - 1]
    # The table below spells out a checklist or a sum, which on one line would be hard to read.
    role = "decides" if rule.voted else "does not decide"
    title = (
        f": {rule.text}"
        if rule.margin is None
        else f", for {conclusion_text(model, stored)}, {role}"
    )
    out.line(f"  Rule {rule.rule}{title} ({wording.record_of(stored)})")
    if rule.argument:
        out.line(f"    From the argument {rule.argument}")
    body, holds = stored.body, "holds" if (rule.margin or 0) >= 0 else "does not hold"
    if isinstance(body, WeightedSum):
        _show_terms(out, rule.parts, rule.total or 0.0)
        bound = "at least" if body.operator == ">=" else "at most"
        out.line(f"    The sum must be {bound} {number_text(body.threshold)}, so the rule {holds}.")
    elif rule.parts:
        rows = ((p.text, cell_text(p.value), "yes" if p.met else "no") for p in rule.parts)
        out.table(("condition", "this row", "met"), rows, indent=4)
    if isinstance(body, AtLeast):
        out.line(
            f"    {rule.total} of {len(body)} met and {body.needed} needed, so the rule {holds}."
        )


def _show_terms(out: Output, terms: Sequence[PartExplanation], total: float) -> None:
    """A share is of the sum of all terms' sizes, as terms may have either sign."""
    adds = [term.adds or 0.0 for term in terms]
    size = sum(map(abs, adds))
    rows = [
        (
            term.text,
            cell_text(term.value),
            _amount(add),
            percent(add / size if 0 < size < math.inf else None),
        )
        for term, add in zip(terms, adds, strict=True)
    ]
    header = ("term", "this row", "adds", "share")
    out.table(header, [*rows, ("sum", "", _amount(total), "")], indent=4)


def _amount(number: float) -> Figure:
    """A large sum keeps its decimals: its threshold may be just as large."""
    digits = 4 + (len(f"{abs(number):.0f}") if abs(number) < 1e11 else 11)
    return Figure(f"{number:.{digits}g}")
