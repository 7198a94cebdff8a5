"""Fits a model: prepares the rows, searches them, and finishes and evaluates what it finds."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from sqlsq.applying.evaluating import evaluations_of
from sqlsq.applying.tallying import HOLDOUT, TRAIN, Tallying
from sqlsq.core.errors import SqlsqError
from sqlsq.core.garbage import rarely_collected
from sqlsq.db.scratch import Scratch
from sqlsq.learners.doubts import doubts
from sqlsq.learners.finishing import finished
from sqlsq.learners.registry import LEARNERS, learner_of
from sqlsq.learners.stability import with_stability
from sqlsq.model.attributes import Attribute
from sqlsq.model.derivations import kind_of, leaves
from sqlsq.model.rules import AllOf, Model, Resolution, Rule
from sqlsq.rows.population import Population
from sqlsq.rows.profile import Profile
from sqlsq.rows.sampling import Sample
from sqlsq.targets.figures import Evaluation, Part
from sqlsq.training.options import Settings
from sqlsq.training.preparing import prepare
from sqlsq.training.start import Start
from sqlsq.training.workspace import Training

# Of the sample. With more, the rules are worse; with fewer, the end of flagging is less sure.
_HELD_BACK = 0.3


@dataclass(frozen=True)
class Fit:
    """A counted model that is not stored yet. `population` has its split."""

    population: Population
    model: Model
    evaluations: Sequence[Evaluation]
    fingerprint: str
    details: dict[str, Any]
    sample: Sample  # its table lasts as long as the scratch space that it was drawn into


def fit(
    population: Population,
    algorithm: str,
    settings: Settings,
    lasting: Scratch | None = None,
    start: Start | None = None,
) -> Fit:
    """`settings` must have the algorithm's defaults filled in. `lasting` keeps the sample."""
    engine, learner = population.engine, learner_of(algorithm, settings)
    with engine.at_work_on(population.table), rarely_collected(), ExitStack() as stack:
        scratch = lasting or stack.enter_context(Scratch(engine.session))
        population = learner.view_of(population, settings)
        population = population.having(population.columns.derived)
        training = prepare(population, settings, learner.bins, scratch)
        if start:
            training.start = start.among(training.classes, training.population.columns.attributes)
        searched, judge = _searched_and_judged(training)
        draft = _search(searched, algorithm)
        training.population = training.population.having(draft.attributes)
        tallying = tallying_of(training.population, training.profile)
        model = finished(draft, training, tallying, learner.is_modern, judge)
        model = training.start.marked(model)
        if settings.stability:
            model = with_stability(model, training, partial(_search, algorithm=algorithm))
        evaluations = evaluated(tallying, model)
        can_balance = "class_weight" in learner.defaults
        training.details["doubts"] = [*doubts(training, model, evaluations[0], can_balance)]
        for note in training.details["doubts"]:
            training.note(note)
    details = {
        "attributes": list(dict.fromkeys(map(_searched_name, training.attributes))),
        "searched_rows": training.sample.rows,
        "is_sampled": not training.sample.is_complete,
        "notes": training.notes,
        "ranks": model.ranks,
        **training.target.details(),
        **training.details,
    }
    fingerprint = training.profile.fingerprint
    columns = training.population.columns
    kept = (a for a in columns.derived if a.name in columns.insisted or a in model.attributes)
    population = replace(training.population, columns=replace(columns, derived=tuple(kept)))
    return Fit(population, model, evaluations, fingerprint, details, training.sample)


def _searched_name(attribute: Attribute) -> str:
    """A word that no rule names stays with its texts."""
    return leaves([attribute])[0].name if kind_of(attribute) == "word" else attribute.name


def tallying_of(population: Population, profile: Profile) -> Tallying:
    population.engine.session.events.progress("Counting the rules on all rows")
    return Tallying(population, (profile.rows + profile.held_rows, profile.checksum))


def evaluated(tallying: Tallying, model: Model) -> list[Evaluation]:
    """On the training rows, and on the held-out ones if there are any."""
    population = tallying.population
    parts: dict[int, Part] = {TRAIN: "train"}
    if population.has_holdout:
        parts[HOLDOUT] = "holdout"
    evaluations = evaluations_of(tallying, model, parts)
    if not evaluations[-1].rows:
        raise SqlsqError(f"--holdout {population.options.holdout} leaves no row to test on here.")
    return evaluations


def _searched_and_judged(training: Training) -> tuple[Training, Training | None]:
    searched, judge = (
        training.parted(_HELD_BACK) if training.settings.is_judged else (training, None)
    )
    event = training.target.event
    if judge and event is not None and searched.totals[event] in (0, sum(searched.totals)):
        raise SqlsqError(
            f"Too few rows have {training.class_text(event)}, or lack it, to judge an operating"
            " point on some of them. Use --budget."
        )
    return searched, judge


def _search(training: Training, algorithm: str) -> Model:
    if training.target.is_constant:
        only = training.class_text(0)
        training.note(f"Every training row has {only}, so there is nothing to learn.")
        return training.model([Rule(AllOf(), 0)], Resolution.FIRST_MATCH)
    training.session.events.progress("Searching for rules")
    learner = LEARNERS[algorithm]
    nodes = max(1, learner.nodes_a_class * len(training.classes))
    with training.spread_for(nodes * len(training.attributes)):
        return learner.learn(training)
