"""Criteria tables, "at least m of these n conditions": trg, trs and hct."""

from collections.abc import Callable
from functools import partial

from sqlsq.learners.classic.concepts import Concept, Learned, concept_model
from sqlsq.learners.classic.criteria.aligning import aligned_tables
from sqlsq.learners.classic.criteria.beam import as_published
from sqlsq.learners.classic.criteria.revising import search
from sqlsq.learners.classic.criteria.tables import CriteriaTable, errors_by_needed, prototype
from sqlsq.model.rules import Model
from sqlsq.training.workspace import Training


def hct(training: Training) -> Model:
    return _tables(training, as_published if training.settings.textbook else search)


def trg(training: Training) -> Model:
    return _tables(training, partial(_revise_threshold, downwards=True))


def trs(training: Training) -> Model:
    return _tables(training, partial(_revise_threshold, downwards=False))


def _tables(training: Training, find: Callable[[Concept], Learned | None]) -> Model:
    return concept_model(
        training, find, align=None if training.settings.textbook else aligned_tables
    )


def _revise_threshold(concept: Concept, downwards: bool) -> Learned | None:
    """Walks all the way, as accuracy may dip before its peak. Of equal m, the first one stays."""
    conditions = prototype(concept, concept.training.settings.max_conditions)
    if not conditions:
        return None
    errors = errors_by_needed(concept, conditions)
    walk = sorted(errors, reverse=downwards)
    best = min(walk, key=lambda needed: errors[needed])
    concept.trace(
        f"m goes {'down' if downwards else 'up'}, and the first of the best stays",
        ("m", "score"),
        [(needed, concept.score(errors[needed])) for needed in walk],
        f"at least {best} of {len(conditions)}",
    )
    return Learned(
        concept, CriteriaTable(best, frozenset(conditions), errors[best]).body, errors[best]
    )
