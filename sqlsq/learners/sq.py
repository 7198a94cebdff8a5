"""SQ: exact sequential covering of each class's lower or upper approximation."""

from functools import partial

from sqlsq.core.events import Step
from sqlsq.learners.objects import (
    Objects,
    best_premise,
    create_premise_set,
    satisfied_set,
    scored_premises,
)
from sqlsq.model.conditions import Condition
from sqlsq.model.rules import AllOf, Model, Resolution
from sqlsq.model.text import body_text, condition_text
from sqlsq.search.covering import Covering, Found
from sqlsq.search.premises import Candidate
from sqlsq.search.tracing import count_cell, rule_cell
from sqlsq.training.workspace import Training


def learn(training: Training) -> Model:
    covering = Covering(training, exact=True)
    covering.class_by_class(partial(_grow_rule, covering), training.labels)
    return training.model(covering.rules, Resolution.MOST_RULES)


def _grow_rule(covering: Covering, label: int) -> Found:
    training, settings = covering.training, covering.training.settings
    positives = Objects(training, f"y = {label} AND uncovered")
    negatives = Objects(training, f"y <> {label}")
    formula: tuple[Condition, ...] = ()
    covered_negatives = sum(total for at, total in enumerate(training.totals) if at != label)
    while covered_negatives:
        premises = create_premise_set(satisfied_set(positives, formula))
        best = best_premise(formula, premises, positives, negatives)
        if training.session.events.tracing:
            scored = scored_premises(formula, premises, positives, negatives)
            _trace(covering, label, formula, scored, covered_negatives, best)
        if best is None or len(best.conditions) > (settings.max_conditions or len(best.conditions)):
            break
        formula, covered_negatives = best.conditions, best.counts["n"]

    keep = not covered_negatives or settings.approximation == "upper"
    verdict = "Rule" if not covered_negatives else f"Impure rule, {'kept' if keep else 'dropped'}"
    training.session.events.step(Step(f"{verdict}: {rule_cell(training, formula, label)}"))
    return Found(formula, label, keep)


def _trace(
    covering: Covering,
    label: int,
    formula: tuple[Condition, ...],
    scored: list[Candidate],
    covered_negatives: float,
    best: Candidate | None,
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
        if candidate.premise not in formula
    ]
    training = covering.training
    title = (
        f"{training.class_text(label)}, {count_cell(covering.uncovered[label])} uncovered."
        f" Rule so far: {body_text(AllOf(formula))}"
    )
    outcome = f"add {condition_text(best.premise)}" if best else "no premise removes a negative"
    training.session.events.step(Step(title, ("premise", "p", "n", "p/(n+1)", ""), rows, outcome))
