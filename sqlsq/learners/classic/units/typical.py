"""Says what a missing number counts as, where a finished sum has no term for that case."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from itertools import accumulate

from sqlsq.db.statements import statement
from sqlsq.learners.classic.units.features import shortest
from sqlsq.model.attributes import Attribute
from sqlsq.model.conditions import Condition, Operator
from sqlsq.model.rules import Model, Rule, Term, WeightedSum, conditions_in
from sqlsq.training.codebook import MISSING, slot_of
from sqlsq.training.workspace import Training


def with_typical_values(training: Training, model: Model) -> Model:
    """A missing number counts as the median, unless training has shown what it is worth."""
    weights: dict[int, dict[int, float]] = defaultdict(dict)
    query = statement("concepts/cell_counts", work=training.table, label=0)
    for cell, p, n in training.session.rows(query, "find the typical values"):
        slot, code = divmod(cell, training.codebook.stride)
        weights[slot][code] = p + n

    def completed(term: Term, body: WeightedSum) -> Term:
        number = term.subject
        if isinstance(number, Condition):
            return term
        own = weights[slot_of(number)]
        # Without a limit on their number, a term is left out only because it adds nothing.
        is_unlimited = training.settings.max_conditions is None
        has_term = Condition(number, Operator.MISSING) in conditions_in(body)
        if has_term or (MISSING in own and is_unlimited):
            return term
        return replace(term, typical=_median(training, number, own))

    def completed_rule(rule: Rule) -> Rule:
        if not isinstance(body := rule.body, WeightedSum):
            return rule
        terms = tuple(completed(term, body) for term in body.terms)
        return replace(rule, body=replace(body, terms=terms))

    return replace(model, rules=tuple(map(completed_rule, model.rules)))


def _median(training: Training, number: Attribute, weights: Mapping[int, float]) -> float:
    """The shortest decimal in the middle bin."""
    levels = training.codebook.levels(number)
    running = list(accumulate(weights.get(level.code, 0) for level in levels))
    middle = next(lv for lv, up in zip(levels, running, strict=True) if 2 * up >= running[-1])
    low, high = float(middle.low), float(middle.high)
    return shortest((low + high) / 2, (high - low) / 2)
