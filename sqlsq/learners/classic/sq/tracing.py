"""SQ's steps for --trace: the sets, every premise with its score, and the rule."""

from sqlsq.core.events import Step
from sqlsq.learners.classic.objects import Objects, satisfied_set
from sqlsq.learners.classic.single_rows import ObjectSets
from sqlsq.model.conditions import Conditions
from sqlsq.model.rules import AllOf
from sqlsq.model.text import body_text, condition_text
from sqlsq.search.covering import Found
from sqlsq.search.premises import Candidate
from sqlsq.search.tracing import count_cell, rule_cell
from sqlsq.training.workspace import Training


class Trace:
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
        self, formula: Conditions, scored: list[Candidate], covered_negatives: float, outcome: str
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
