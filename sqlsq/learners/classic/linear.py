"""iwp: linear threshold units, by iterative weight perturbation. By default from a smoothed
start.
"""

import math
from dataclasses import replace
from functools import partial

from sqlsq.core.events import Step
from sqlsq.learners.classic.concepts import Concept, Learned, concept_model
from sqlsq.learners.classic.units import learn_unit
from sqlsq.learners.classic.units.features import Unit, features_of
from sqlsq.learners.classic.units.perturbation import as_published
from sqlsq.learners.classic.units.rounding import written
from sqlsq.learners.classic.units.typical import with_typical_values
from sqlsq.model.attributes import Attribute
from sqlsq.model.conditions import Condition
from sqlsq.model.rules import Model, Rule, WeightedSum
from sqlsq.training.workspace import Training

_MOST_STEPS_DRAWN = 40


def learn(training: Training) -> Model:
    steps: list[dict[str, object]] = []
    find = partial(_linear_unit, steps)
    align = _as_distances if training.settings.textbook else None
    model = concept_model(training, find, is_symmetric=True, align=align)
    if len(model.attributes) <= 2:
        training.details["boundary_steps"] = steps
    return model if training.settings.textbook else with_typical_values(training, model)


def _linear_unit(steps: list[dict[str, object]], concept: Concept) -> Learned | None:
    features = features_of(concept, squared=False)
    if concept.training.settings.textbook:
        unit, errors = as_published(concept, features)
        body = written(unit, ">=", 0.0, None)
        learned = Learned(concept, body, errors) if body.terms else None
    else:
        learned = learn_unit(concept, Unit(features, (0.0,) * len(features)), ">=")
    steps += _steps_in_a_plane(concept)
    return learned


def _as_distances(found: list[Learned]) -> list[Rule]:
    """Scaled so that a margin is the distance from the boundary, and so compares with the
    others.
    """

    def scaled(body: WeightedSum) -> WeightedSum:
        length = math.hypot(*(term.weight for term in body.terms))
        terms = (replace(t, weight=float(f"{t.weight / length:.10g}")) for t in body.terms)
        return WeightedSum(tuple(terms), ">=", float(f"{body.threshold / length:.10g}"))

    title = "Each unit is scaled to length 1, and the largest margin decides."
    found[0].concept.training.session.events.step(Step(title))
    units = ((each.body, each.concept.label) for each in found)
    return [Rule(scaled(body), label) for body, label in units if isinstance(body, WeightedSum)]


def _steps_in_a_plane(concept: Concept) -> list[dict[str, object]]:
    """The units on at most two numbers that the search went through. Of many, a few."""
    steps: list[dict[str, object]] = []
    for title, unit, errors in concept.path:
        subjects = [feature.subject for feature in unit.features if feature.subject is not None]
        conditions = [each for each in subjects if isinstance(each, Condition)]
        if len(subjects) - len(conditions) > 2 or any(each.values for each in conditions):
            continue
        body = written(unit, ">=", 0.0, None)
        weights = {t.subject.name: t.weight for t in body.terms if isinstance(t.subject, Attribute)}
        about = {"title": f"{title}: score {concept.score(errors)}", "label": concept.label}
        steps.append(about | {"weights": weights, "threshold": body.threshold})
    return steps[:: 1 + len(steps) // _MOST_STEPS_DRAWN]
