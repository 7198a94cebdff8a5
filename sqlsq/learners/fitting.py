"""Fits a model: prepares the rows, searches them, and counts the rules."""

from dataclasses import dataclass
from typing import Any

from sqlsq.db.scratch import Scratch
from sqlsq.learners.registry import LEARNERS, learner_of
from sqlsq.model.attributes import spell
from sqlsq.model.evaluation import Evaluation
from sqlsq.model.rules import AllOf, Model, Resolution, Rule
from sqlsq.rows.population import Population
from sqlsq.training.options import Settings
from sqlsq.training.target import target_of
from sqlsq.training.workspace import Training, prepare


@dataclass(frozen=True)
class Fit:
    """A counted model that is not stored yet. `population` has its split."""

    population: Population
    model: Model
    evaluations: list[Evaluation]
    fingerprint: str
    details: dict[str, Any]


def fit(population: Population, algorithm: str, settings: Settings) -> Fit:
    """`settings` must have the algorithm's defaults filled in."""
    session, learner = population.engine.session, learner_of(algorithm, settings)
    with Scratch(session) as scratch:
        training = prepare(learner.view_of(population), settings, learner.bins, scratch)
        model = _search(training, algorithm)
    session.events.progress("Counting the rules on all rows")
    model, evaluations = target_of(population).counted(
        training.population, model, training.class_weights, settings.min_coverage
    )
    _advise(training, algorithm, model, evaluations[0])
    details = {
        "attributes": [attribute.name for attribute in training.attributes],
        "searched_rows": training.sample.rows,
        "is_sampled": not training.sample.is_complete,
        "notes": training.notes,
        **training.details,
    }
    return Fit(training.population, model, evaluations, training.profile.fingerprint, details)


def _search(training: Training, algorithm: str) -> Model:
    if len(training.classes) > 1:
        training.session.events.progress("Searching for rules")
        return LEARNERS[algorithm].learn(training)
    training.note(f"Every training row has {training.class_text(0)}, so there is nothing to learn.")
    return training.model([Rule(AllOf(), 0)], Resolution.FIRST_MATCH)


def _advise(training: Training, algorithm: str, model: Model, train: Evaluation) -> None:
    """Says so when the model is no better than a guess, and what might change that."""
    if len(model.classes) == 1:
        return
    unnamed = [score.name for score in train.classes if not score.predicted]
    can_balance = "class_weight" in LEARNERS[algorithm].defaults
    can_balance &= not training.settings.class_weight
    offer = " To find rules for a rare class, add --class-weight balanced." if can_balance else ""
    if not model.rules:
        training.note("No rule was found, so every row stays unclassified.")
    elif len(unnamed) == len(model.classes) - 1 and train.majority_class not in unnamed:
        training.note(
            f"No rule beats always guessing the majority, {spell(model.classes[0])}.{offer}"
        )
