"""What each rule of any rule set adds: what it alone catches, and whom it repeats."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import islice, permutations
from typing import Any

from sqlglot import exp

from sqlsq.applying.tallying import Tallying
from sqlsq.core.advice import typed
from sqlsq.core.errors import listing
from sqlsq.core.presentation import fine_percent
from sqlsq.db.session import Session
from sqlsq.db.trees import both, column, number, one_if, total
from sqlsq.model.bands import banded_attribute
from sqlsq.model.rules import Model, Rule
from sqlsq.model.text import outcome_of
from sqlsq.targets.class_figures import ClassEvaluation
from sqlsq.targets.figures import Evaluation
from sqlsq.targets.tallies import Tally, whole_of

MOST_RULES = 500
_MOST_PAIRS = 700
# A rule repeats another if this share of its rows are the other's too.
_MOSTLY = 0.8
CLEARLY = 3  # standard errors
_FLAGS = "sqlsq flags"


def audited(
    tallying: Tallying, model: Model, evaluations: Mapping[Any, Evaluation]
) -> list[Evaluation]:
    """By their parts of the tally. The findings are those of the first."""
    rules = {at: rule for at, rule in enumerate(model.rules) if not rule.is_default}
    if not 0 < len(rules) <= MOST_RULES:
        return list(evaluations.values())
    flagging = {at: rule for at, rule in rules.items() if model.flags(rule)}
    tallies, target = _alone(tallying, rules, flagging), tallying.population.target

    def with_rules_alone(part: Any, evaluation: Evaluation) -> Evaluation:
        scores = list(evaluation.rules)
        for at, rule in rules.items():
            own = target.rule_score(at + 1, rule, tallies[part][at, "alone"], is_weighted=False)
            scores[at] = replace(scores[at], only_covered=own.covered, only_correct=own.correct)
        return replace(evaluation, rules=tuple(scores))

    first, *others = (with_rules_alone(*each) for each in evaluations.items())
    part = next(iter(evaluations))
    findings = (
        *_useless(model, first, rules if model.has_one_score else flagging),
        *_overlapping(tallying, model, flagging, tallies[part], part),
    )
    return [replace(first, findings=(*findings, *first.findings)), *others]


def refit_advice(session: Session, run: str, source: str, where: str | None) -> str:
    rows = (source, "--where", where) if where else (source,)
    words = "induce", session.path or ":memory:", *rows, "--from", run, "--add", 0
    return f"To refit the rules: {typed('sqlsq', *words)}"


def _alone(
    tallying: Tallying, rules: Mapping[int, Rule], flagging: Mapping[int, Rule]
) -> Mapping[Any, Tally]:
    body, tests = tallying.predicates.body, dict[Any, exp.Expr]()
    for at, rule in rules.items():
        no_other = exp.EQ(this=column(_FLAGS), expression=number(int(at in flagging)))
        tests |= {at: body(rule.body), (at, "alone"): both([body(rule.body), no_other])}
    flags = total([one_if(body(rule.body)) for rule in flagging.values()])
    return tallying.by_sql(tests, {_FLAGS: flags})


def _useless(model: Model, evaluation: Evaluation, rules: Mapping[int, Rule]) -> Iterator[str]:
    """In a list, a rule is judged on the rows that reach it. A credit's rows should be safer."""
    if not isinstance(evaluation, ClassEvaluation):
        return
    found, sizes = [], list(evaluation.class_sizes.values())
    for at, rule in rules.items():
        score, label = evaluation.rules[at], rule.label if model.event is None else model.event
        rate = score.precision if model.event is None else score.rate
        base = sizes[label] / evaluation.size
        low, high = evaluation.interval(rate, score.size, "rate")
        if score.covered and (low <= base if model.flags(rule) else high >= base):
            found.append(f"{at + 1} ({fine_percent(rate)} against {fine_percent(base)})")
    if found:
        yield f"No better than the base rate, up to chance: rule {listing(found)}."


def _overlapping(
    tallying: Tallying, model: Model, flagging: Mapping[int, Rule], alone: Tally, part: Any
) -> Iterator[str]:
    sizes = {at: whole_of(alone[at]).rows for at in flagging}

    def may_repeat(at: int, other: int) -> bool:
        # A scorecard's steps lie within each other by design.
        own = model.resolution.is_cumulative and banded_attribute(flagging[at])
        is_step = own and own in {each.attribute for each in flagging[other].conditions}
        # In a list, a rule within one of another class or mean is its exception.
        outcomes = {outcome_of(model, flagging[each]) for each in (at, other)}
        is_akin = model.event is not None or len(outcomes) == 1
        is_shared = whole_of(alone[at, "alone"]).rows <= (1 - _MOSTLY) * sizes[at]
        return is_akin and is_shared and 0 < _MOSTLY * sizes[at] <= sizes[other] and not is_step

    pairs: Sequence[tuple[int, int]] = [
        *islice(
            (pair for pair in permutations([*flagging][::-1], 2) if may_repeat(*pair)), _MOST_PAIRS
        )
    ]
    if not pairs:
        return
    body = tallying.predicates.body
    shared = tallying.by_sql({pair: both(body(flagging[at].body) for at in pair) for pair in pairs})
    closest: dict[int, tuple[float, int]] = {}
    for at, other in pairs:
        own = whole_of(shared[part][at, other]).rows / sizes[at], -other
        # A sum of points loses nothing by a rule within a much broader one.
        is_alike = not model.resolution.is_cumulative or sizes[at] >= _MOSTLY * sizes[other]
        is_said = closest.get(other, (0, 1))[1] == -at
        if own[0] >= _MOSTLY and is_alike and not is_said:
            closest[at] = max(own, closest.get(at, own))
    found = [
        f"{own:.0%} of rule {at + 1} lies within rule {1 - n}"
        for at, (own, n) in sorted(closest.items())
    ]
    if found:
        yield f"Rules that overlap: {listing(found)}."
