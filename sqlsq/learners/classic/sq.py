"""SQ: exact sequential covering of each class's lower or upper approximation."""

from functools import partial

from sqlsq.core.events import Step
from sqlsq.learners.classic.objects import (
    Objects,
    best_premise,
    create_premise_set,
    satisfied_set,
    scored_premises,
)
from sqlsq.learners.classic.single_rows import ObjectSets
from sqlsq.model.conditions import Condition
from sqlsq.model.rules import AllOf, Model, Resolution
from sqlsq.model.text import body_text, condition_text
from sqlsq.search.covering import Covering, Found
from sqlsq.search.premises import Candidate
from sqlsq.search.tracing import count_cell, rule_cell
from sqlsq.training.workspace import Training

Conjunction = tuple[Condition, ...]


def learn(training: Training) -> Model:
    covering = Covering(training, exact=True)
    trace = _Trace(training) if training.session.events.tracing else None
    covering.class_by_class(partial(_grow_rule, training, trace), training.labels)
    return training.model(covering.rules, Resolution.MOST_RULES)


def _grow_rule(training: Training, trace: "_Trace | None", label: int) -> Found:
    """The source's inner loop. Its C is `positives`, its NC `negatives` and its φ `formula`."""
    settings = training.settings
    positives = Objects(training, f"y = {label} AND uncovered")
    negatives = Objects(training, f"y <> {label}")
    formula: Conjunction = ()
    covered_negatives = sum(total for at, total in enumerate(training.totals) if at != label)
    if trace:
        trace.begin(label, positives, negatives)
    while covered_negatives:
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


class _Trace:
    """In the notation of the source, where ||φ||S is the objects of S that satisfy φ."""

    def __init__(self, training: Training) -> None:
        self._training, self._step = training, training.session.events.step
        self._set = ObjectSets(training).text

    def begin(self, label: int, positives: Objects, negatives: Objects) -> None:
        sets = f"C = {self._set(positives.where)}, NC = {self._set(negatives.where)}"
        self._step(Step(f"A rule for {self._training.class_text(label)}: {sets}"))

    def addition(self, best: Candidate, negatives: Objects) -> str:
        left = self._set(satisfied_set(negatives, best.conditions).where)
        return f"add {condition_text(best.premise)}, so ||φ||NC = {left}"

    def choice(
        self, formula: Conjunction, scored: list[Candidate], covered_negatives: float, outcome: str
    ) -> None:
        rows = [
            (
                condition_text(candidate.premise),
                count_cell(candidate.counts["p"]),
                count_cell(candidate.counts["n"]),
                round(candidate.score, 2),
                "removes no negative" if candidate.counts["n"] == covered_negatives else "",
            )
            for candidate in sorted(scored, key=lambda candidate: candidate.premise.sort_key)
        ]
        title = f"The premises P for φ = {body_text(AllOf(formula))}"
        self._step(Step(title, ("premise", "p", "n", "p/(n+1)", ""), rows, outcome))

    def end(self, found: Found, positives: Objects, is_pure: bool) -> None:
        training = self._training
        verdict = "Rule" if is_pure else f"Impure rule, {'kept' if found.keep else 'dropped'}"
        holds = training.where(found.conditions)
        covered = self._set(f"y = {found.label} AND {holds}")
        left = self._set(f"{positives.where} AND ({holds}) IS NOT TRUE")
        rule = rule_cell(training, found.conditions, found.label)
        self._step(Step(f"{verdict}: {rule}, for {covered}", outcome=f"C = {left}"))
