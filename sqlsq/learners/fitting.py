"""Fits a model: prepares the rows, searches them, and counts the rules."""

from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from typing import Any

from sqlsq.applying.counting import counted
from sqlsq.applying.numbers import counted_number
from sqlsq.applying.ranking import Finish
from sqlsq.applying.tallies import Counting
from sqlsq.core.advice import typed
from sqlsq.core.errors import SqlsqError
from sqlsq.db.scratch import Scratch
from sqlsq.db.spreading import CELLS_OF_LIGHT_WORK, parts_for
from sqlsq.learners.registry import LEARNERS, learner_of
from sqlsq.model.attributes import spell
from sqlsq.model.evaluation import AnyEvaluation, NumberEvaluation
from sqlsq.model.rules import AllOf, Model, Resolution, Rule
from sqlsq.rows.population import Population
from sqlsq.training.options import Settings
from sqlsq.training.preparing import prepare
from sqlsq.training.profile import Profile
from sqlsq.training.sampling import Sample
from sqlsq.training.workspace import Training

# A column that alone gives the class of this many rows, this surely, may be a result of it.
_ROWS_OF_A_LEAK, _SURENESS_OF_A_LEAK = 500, 0.995


@dataclass(frozen=True)
class Fit:
    """A counted model that is not stored yet. `population` has its split."""

    population: Population
    model: Model
    evaluations: Sequence[Any]  # all of one kind of AnyEvaluation
    fingerprint: str
    details: dict[str, Any]
    sample: Sample  # its table lasts as long as the scratch space that it was drawn into


def fit(
    population: Population, algorithm: str, settings: Settings, lasting: Scratch | None = None
) -> Fit:
    """`settings` must have the algorithm's defaults filled in. `lasting` keeps the sample."""
    engine, learner = population.engine, learner_of(algorithm, settings)
    with engine.at_work_on(population.table):
        with nullcontext(lasting) if lasting else Scratch(engine.session) as scratch:
            training = prepare(learner.view_of(population), settings, learner.bins, scratch)
            model = _search(training, algorithm)
        model, evaluations = count_model(
            training.population, training.profile, model, training.finish
        )
    _advise(training, algorithm, model, evaluations[0])
    details = {
        "attributes": [attribute.name for attribute in training.attributes],
        "searched_rows": training.sample.rows,
        "is_sampled": not training.sample.is_complete,
        "notes": training.notes,
        "ranks": training.finish.ranks,
        **training.details,
    }
    fingerprint = training.profile.fingerprint
    return Fit(training.population, model, evaluations, fingerprint, details, training.sample)


def count_model(
    population: Population, profile: Profile, model: Model, finish: Finish
) -> tuple[Model, Sequence[AnyEvaluation]]:
    """The model with its counts and votes, and how it does on the training and held-out rows."""
    population.engine.session.events.progress("Counting the rules on all rows")
    counting = Counting(population, (profile.rows + profile.held_rows, profile.checksum))
    model, evaluations = (counted_number if model.is_number else counted)(counting, model, finish)
    if not evaluations[-1].rows:
        raise SqlsqError(f"--holdout {population.options.holdout} leaves no row to test on here.")
    return model, evaluations


def _search(training: Training, algorithm: str) -> Model:
    if len(training.classes) == 1 and not training.is_number:
        only = training.class_text(0)
        training.note(f"Every training row has {only}, so there is nothing to learn.")
        return training.model([Rule(AllOf(), 0)], Resolution.FIRST_MATCH)
    session, learner, rows = training.session, LEARNERS[algorithm], training.sample.distinct_rows
    session.events.progress("Searching for rules")
    cells = rows * len(training.attributes) * max(1, learner.nodes_a_class * len(training.classes))
    with session.light_work(cells <= CELLS_OF_LIGHT_WORK):
        training.parts = parts_for(session, rows) if training.codebook.is_small else 1
        return learner.learn(training)


def _advise(training: Training, algorithm: str, model: Model, train: AnyEvaluation) -> None:
    """Says so when the model is no better than a guess or too good, and what to do about it."""
    if isinstance(train, NumberEvaluation):
        if not model.rule_count:
            training.note(f"No rule tells more about {model.target.name} than chance would.")
        return
    if len(model.classes) == 1:
        return
    unnamed = [score.name for score in train.classes if not score.predicted]
    only_majority = len(unnamed) == len(model.classes) - 1 and train.majority_class not in unnamed
    is_judged = training.finish.keeps_flags or training.finish.budget
    if not model.rules:
        training.note("No rule was found, so every row stays unclassified.")
    elif only_majority and training.finish.ranks and model.rule_count and not is_judged:
        training.note(
            f"No row is likelier {train.event} than not, so none is flagged. To flag the riskiest,"
            " add --budget 10%, --min-precision or --cost."
        )
    elif only_majority and not (is_judged and model.rule_count):
        can_balance = "class_weight" in LEARNERS[algorithm].defaults and not training.finish.ranks
        offer = " To find rules for a rare class, add --class-weight balanced."
        training.note(
            f"No rule beats always guessing the majority, {spell(model.classes[0])}."
            f"{offer if can_balance and not training.settings.class_weight else ''}"
        )
    is_sure = (train.balanced_accuracy or 0) >= _SURENESS_OF_A_LEAK
    if is_sure and len(model.attributes) == 1 and train.rows >= _ROWS_OF_A_LEAK:
        name = model.attributes[0].name
        training.note(
            f"{name} alone gives the class. Is it known in advance, when you need the prediction?"
            f" If not, add {typed('--ignore', name)}."
        )
