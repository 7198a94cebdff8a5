"""A classifier: learned by `induce`, or counted by `import`."""

from dataclasses import dataclass, replace
from typing import Annotated, Any

from sqlsq.core.advice import typed
from sqlsq.core.options import Option, flags_of, parameters_of, picked, takes
from sqlsq.db.session import Session
from sqlsq.engines.locating import located
from sqlsq.engines.sources import EngineOption, Source
from sqlsq.exchange.importing import (
    IMPORT,
    repeat_import,
    stated_model,
    with_attributes_of,
    with_audit,
)
from sqlsq.learners.fitting import Fit, fit
from sqlsq.learners.registry import DEFAULT, LEARNERS, choose_algorithm, honoured, with_defaults
from sqlsq.model.text import is_same_model
from sqlsq.related.source import linked
from sqlsq.render.summary import Summary
from sqlsq.rows.options import DataOptions
from sqlsq.runs.base import SHOWN_ROWS, Naming, NewRun, OnSource, Repetition
from sqlsq.runs.classifier.applying import Applicable
from sqlsq.runs.classifier.exporting import Exportable
from sqlsq.runs.classifier.monitoring import Monitored
from sqlsq.runs.classifier.monitoring_summary import Monitoring
from sqlsq.runs.classifier.new_rows import input_of
from sqlsq.runs.classifier.page import classifier_page
from sqlsq.runs.classifier.plane import plane_details
from sqlsq.runs.classifier.starting import (
    checked_start,
    settings_like,
    starting_rules,
    stored_start,
    with_start_details,
)
from sqlsq.runs.classifier.summary import classifier_summary
from sqlsq.runs.labelled import checked_population, population_again
from sqlsq.store.classifiers import store_model
from sqlsq.store.columns import columns_record
from sqlsq.store.evaluations import load_segments as load_segments
from sqlsq.store.evaluations import store_evaluations
from sqlsq.store.inputs import store_input
from sqlsq.store.runs import find_run
from sqlsq.training.importance import importance_details
from sqlsq.training.options import Settings, Starting

ALGORITHMS = ", ".join(LEARNERS)


@dataclass(kw_only=True)
class Induce(Naming, Starting, Settings, DataOptions, OnSource):
    algorithm: Annotated[
        str | None,
        Option(f"{ALGORITHMS}. Default {DEFAULT}, and scorecard for a number.", "NAME"),
    ] = None
    engine: EngineOption = None


class ClassifierRun(Applicable, Exportable, Monitored):
    """It reads the stored rules each time, so it sees what SQL has changed in them."""

    options = Induce

    def summary_of(self, top: int | None = SHOWN_ROWS) -> Summary:
        return classifier_summary(self)

    def page_summary(self, top: int) -> Summary:
        return classifier_page(self)

    def repeat(self, source: Source, engine: Any) -> Repetition:
        record = self.record
        with population_again(self, source, engine) as population:
            if record.algorithm == IMPORT:
                fitted = repeat_import(population, record.parameters)
            else:
                settings = picked(Settings, record.parameters | {"force": True})
                fitted = fit(
                    population, record.algorithm, settings, start=stored_start(population, record)
                )
            same_rules = is_same_model(fitted.model, self.model)
            return Repetition(fitted.fingerprint, same_rules, population.engine.version)

    def next_step(self) -> tuple[str, ...]:
        return "Classify rows", "classify", self.record.hinted_source, "--run", self.name


RUN = ClassifierRun


@takes(Induce)
def induce(session: Session, options: Induce) -> ClassifierRun:
    """Learns rules from a table, a file or a data frame, and stores them as a run."""
    settings = picked(Settings, options)
    algorithm = choose_algorithm(options.algorithm, settings)
    is_named = options.algorithm is not None or algorithm != DEFAULT
    if is_named:
        # An option that it cannot honour is refused before any work.
        with_defaults(algorithm, settings)
    with (
        session.writing(),
        located(session, options.source, options.engine, options.reading) as (engine, table),
        engine.at_work_on(table),
        NewRun(session, "classifier", table, options) as new,
    ):
        given = options.from_ and starting_rules(
            engine, str(options.from_), table, options, ClassifierRun
        )
        options = given.with_data_options(options) if given else options
        source = given.draft.source if given else linked(engine, table, options)
        population, notes = checked_population(engine, source, options, [algorithm])
        algorithm, start = algorithm if is_named else population.target.usual_algorithm, None
        if given:
            stated = stated_model(population, given.draft)
            population = with_attributes_of(stated.attributes, population)
            algorithm = algorithm if is_named else given.algorithm(stated)
            if promises := given.promises(settings, population):
                notes.append(f"As for the starting rules: {typed(*flags_of(Settings, promises))}.")
            settings = settings_like(stated, algorithm, replace(settings, **promises))
            start = checked_start(stated, algorithm, settings, options)
        settings = with_defaults(algorithm, settings)
        for note in notes:
            session.events.note(note)
        settings = LEARNERS[algorithm].gather(population, settings)
        fitted = fit(population, algorithm, settings, engine.scratch, start)
        if given:
            fitted = with_start_details(with_audit(fitted), given, stated)
        fitted.details["notes"][:0] = notes
        starting = parameters_of(picked(Starting, options)) if given else {}
        return store_fit(new, algorithm, honoured(algorithm, settings) | starting, fitted)


def classifier(session: Session, name: str | None = None) -> ClassifierRun:
    """The classifier of that name, or else the latest."""
    return ClassifierRun(session, find_run(session, name, ["classifier"]))


def monitor(
    session: Session, /, source: Source, run: str | None = None, **options: Any
) -> Monitoring:
    """The `monitor` of the classifier of that name, or else of the latest."""
    return classifier(session, run).monitor(source, **options)


def store_fit(new: NewRun, algorithm: str, settings: dict[str, Any], fitted: Fit) -> ClassifierRun:
    population = fitted.population
    session, target, split = population.engine.session, population.columns.target, population.split
    store_model(session, new.draft, fitted.model)
    store_evaluations(session, new.draft, fitted.evaluations)
    store_input(session, new.draft, input_of(population, fitted.model))
    data = parameters_of(population.options) | {"target": target.name}
    derived = {"columns": columns_record(population.columns), "split": split.to_record()}
    derived |= importance_details(population, fitted.model, fitted.sample)
    record = new.store(
        algorithm,
        {"algorithm": algorithm, **data, **settings},
        fitted.fingerprint,
        fitted.evaluations[0].rows,
        derived | fitted.details | plane_details(population, fitted.model),
        target=target.name,
        resolution=fitted.model.resolution.value,
        engine=population.engine.version,
    )
    return ClassifierRun(session, record)
