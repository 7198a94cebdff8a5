"""SQ: exact sequential covering of each class's lower or upper approximation."""

from collections.abc import Sequence
from functools import partial

from sqlsq.learners.classic.exact import ExactCovering, Taken
from sqlsq.learners.classic.objects import (
    Objects,
    best_premise,
    create_premise_set,
    satisfied_set,
    scored_premises,
)
from sqlsq.learners.classic.sq.memory import Growth, Memory
from sqlsq.learners.classic.sq.tracing import Trace
from sqlsq.model.conditions import Conditions
from sqlsq.model.rules import Model, Resolution
from sqlsq.model.text import condition_text
from sqlsq.search.covering import Found
from sqlsq.search.premises import Candidate
from sqlsq.training.workspace import Training


def learn(training: Training) -> Model:
    covering = ExactCovering(training)
    trace = Trace(training) if training.session.events.tracing else None
    memory = Memory(training, covering.uncovered)

    def next_rules(labels: Sequence[int]) -> list[Taken]:
        return memory.grow_together({c: _grow_rule(training, memory, trace, c) for c in labels})

    covering.cover(next_rules, in_lockstep=not trace)
    return training.model(covering.rules, Resolution.MOST_RULES)


def _grow_rule(training: Training, memory: Memory, trace: Trace | None, label: int) -> Growth:
    """The source's inner loop. Its C is `positives`, its NC `negatives` and its φ `formula`.

    It pauses to yield each formula, so that one statement can count for several classes.
    """
    settings = training.settings
    positives = Objects(training, (f"y = {label} AND uncovered",), partial(memory.best, label))
    negatives = Objects(training, (f"y <> {label}",))
    formula: Conditions = ()
    covered_negatives = memory.negatives(label)
    if trace:
        trace.begin(label, positives, negatives)
    while covered_negatives:
        yield formula
        premises = create_premise_set(satisfied_set(positives, formula))
        best = best_premise(formula, premises, positives, negatives)
        obstacle = _obstacle(best, covered_negatives, settings.max_conditions)
        if trace:
            scored = scored_premises(formula, premises, positives, negatives)
            outcome = trace.addition(best, negatives) if best and not obstacle else obstacle
            trace.choice(formula, scored, covered_negatives, outcome)
        if best is None or obstacle:
            break
        formula, covered_negatives = best.conditions, best.counts["n"]

    found = Found(formula, label, keep=not covered_negatives or settings.approximation == "upper")
    if trace:
        trace.end(found, positives, is_pure=not covered_negatives)
    return found


def _obstacle(best: Candidate | None, covered_negatives: float, longest: int | None) -> str:
    """Why the rule ends without the best premise, if it does."""
    if best is None:
        return "no premise removes a negative, so b = false"
    if best.counts["n"] == covered_negatives:
        cause = "removes no negative"
    elif longest and len(best.conditions) > longest:
        cause = "goes beyond --max-conditions"
    else:
        return ""
    return f"the best premise, {condition_text(best.premise)}, {cause}, so b = false"
