"""Spells a draft's conditions as a reader should see them."""

from dataclasses import replace

from sqlsq.db.statements import statement
from sqlsq.model.attributes import NUMBERS, work_name
from sqlsq.model.conditions import Condition, Operator
from sqlsq.model.derivations import Computed, kind_of
from sqlsq.model.rules import AllOf, Model, Rule, all_of, with_conditions
from sqlsq.search.constraints import directions_of
from sqlsq.training.workspace import Training

# A lone value is far if the gap is so many of the others' usual gaps, and this share of their span.
_GAPS, _SHARE_OF_THE_SPAN, _FEWEST_OTHERS = 8, 0.2, 5


def as_it_reads(draft: Model, training: Training, is_modern: bool) -> Model:
    """Over the run's own columns, and not their twins. For a modern learner, a threshold that
    parts one far value from the rest names that value.
    """
    columns = {each.name: each for each in training.population.columns.attributes}
    model = draft.over(lambda each: columns[each.name] if each.special else each)
    model = replace(model, rules=tuple(map(_with_words, model.rules)))
    if not is_modern:
        return model

    def free_thresholds(rule: Rule) -> list[Condition]:
        is_free = isinstance(rule.body, AllOf) and not rule.origin
        return [each for each in rule.conditions if is_free and each.is_threshold]

    thresholds = {each for rule in model.rules for each in free_thresholds(rule)}
    named = {each: _naming(training, each) for each in thresholds if _may_be_far(training, each)}

    def renamed(rule: Rule) -> Rule:
        if named.keys().isdisjoint(free_thresholds(rule)):
            return rule
        cuts = frozenset(named.get(each, each) for each in rule.cuts)
        return replace(rule, body=all_of(named.get(c, c) for c in rule.conditions), cuts=cuts)

    return replace(model, rules=tuple(map(renamed, model.rules)))


def _with_words(rule: Rule) -> Rule:
    def worded(condition: Condition) -> Condition:
        own = condition.attribute.derivation
        if not (isinstance(own, Computed) and own.kind == "word"):
            return condition
        [text], sides = own.inputs, [*filter(condition.holds, (True, False))]
        if len(sides) != 1:
            return Condition(text, Operator.KNOWN if sides else Operator.MISSING)
        return Condition(text, Operator.CONTAINS if sides[0] else Operator.LACKS, own.text)

    if not any(kind_of(each.attribute) == "word" for each in rule.conditions):
        return rule
    body = with_conditions(rule.body, worded)
    body = all_of(body.conditions) if isinstance(body, AllOf) else body
    return replace(rule, body=body, cuts=frozenset(map(worded, rule.cuts)))


def _may_be_far(training: Training, threshold: Condition) -> bool:
    attribute, levels = threshold.attribute, training.codebook.levels(threshold.attribute)
    if attribute.family not in NUMBERS or attribute.special or len(levels) < _FEWEST_OTHERS:
        return False
    is_outer = threshold.value < levels[1].low or threshold.value >= levels[-2].high
    return is_outer and attribute.name not in directions_of(training)


def _naming(training: Training, threshold: Condition) -> Condition:
    query = statement(
        "training/sides",
        work=training.table,
        value=work_name(threshold.attribute),
        test=training.test(threshold),
    )
    match training.session.rows(query, "look for a far value"):
        case [(holds, 1, lone, _), (_, values, low, high)] if values >= _FEWEST_OTHERS:
            gap, span = float(max(low - lone, lone - high)), float(high - low)
            if gap >= span * max(_GAPS / (values - 1), _SHARE_OF_THE_SPAN):
                operator = Operator.EQUAL if holds else Operator.NOT_EQUAL
                return Condition(threshold.attribute, operator, lone)
    return threshold
