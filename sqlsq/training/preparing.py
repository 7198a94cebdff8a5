"""Makes the work table: profiles, splits, samples and codes a population."""

from sqlsq.applying.ranking import Finish
from sqlsq.columns.screening import left_out_notes, useless_columns
from sqlsq.core.errors import SqlsqError, plural
from sqlsq.core.options import flag_of
from sqlsq.db.scratch import Scratch
from sqlsq.db.statements import statement
from sqlsq.model.attributes import Attribute, Value
from sqlsq.rows.population import Population
from sqlsq.training.codebook import Codebook
from sqlsq.training.options import OPERATING_POINTS, Settings
from sqlsq.training.sampling import Sample, draw_sample
from sqlsq.training.splitting import surveyed, with_split
from sqlsq.training.workspace import Training


def prepare(
    population: Population, settings: Settings, bins: int | None, scratch: Scratch
) -> Training:
    """Profiles, splits, samples and codes. Without `settings.sample`, every row is taken."""
    session = population.engine.session
    session.events.progress(f"Reading {population.table.name}")
    # The different rows are counted only where their number matters.
    distinct = settings.sample is None or population.options.holdout is not None
    population, profile, row_notes = surveyed(population, distinct)
    population = with_split(population, profile)
    sample = draw_sample(population, profile, settings.sample, scratch.name("sample"))

    session.events.progress("Coding the values")
    codebook = Codebook(sample, population.columns.candidates, bins, scratch)
    attributes, notes = _screened(population, sample, codebook)
    classes = _classes(sample)
    class_weights = _class_weights(sample, classes, settings)
    table = scratch.name("work")
    training = Training(
        population,
        profile,
        sample,
        codebook,
        settings,
        table,
        attributes,
        classes,
        class_weights,
        scratch,
        [],
        finish=Finish(class_weights, settings.min_coverage or 0),
    )
    _check_event(training)
    if settings.cost:
        class_weights[training.event or 0] = settings.cost
    create = statement(
        "training/create_work",
        work=table,
        sample=sample.table,
        cells=codebook.cells_query(attributes),
        label=sample.by_class({label: position for position, label in enumerate(classes)}),
        class_weight=sample.by_class(dict(zip(classes, class_weights, strict=True))),
        grain=f"{sample.grain:.17e}",
    )
    session.execute(create, "code the training rows")
    for note in (*notes, *row_notes, *codebook.lumping_notes(attributes)):
        training.note(note)
    return training


def _check_event(training: Training) -> None:
    settings, name = training.settings, training.population.columns.target.name
    for option in (
        ("only_class", "class_weight", *OPERATING_POINTS, "tiers") if training.is_number else ()
    ):
        if getattr(settings, option) is not None and (option, settings.tiers) != ("tiers", True):
            raise SqlsqError(f"{flag_of(settings, option)} is for a class, and {name} is a number.")
    if settings.only_class is not None:
        training.label_of(settings.only_class)
    for option in OPERATING_POINTS if training.event is None else ():
        if getattr(settings, option) is not None:
            classes = plural(len(training.classes), "class", "classes")
            raise SqlsqError(
                f"{flag_of(settings, option)} flags an event, and {name} has {classes}."
                " Name the event with --class."
            )


def _screened(
    population: Population, sample: Sample, codebook: Codebook
) -> tuple[list[Attribute], list[str]]:
    """The attributes to learn from, and notes on the rest."""
    useless = useless_columns(
        population.original or population.table,
        sample.rows,
        {attribute.name: variety for attribute, variety in codebook.varieties.items()},
        population.columns.insisted,
        population.engine.translated,
    )
    attributes = [attribute for attribute in codebook.varieties if attribute.name not in useless]
    attributes.sort(key=lambda attribute: attribute.position)
    return attributes, left_out_notes(useless, in_sample=not sample.is_complete)


def _classes(sample: Sample) -> tuple[Value, ...]:
    present = {*sample.amounts, *sample.rates}
    return tuple(sorted(present, key=lambda label: (-sample.observations.get(label, 0), label)))


def _class_weights(sample: Sample, classes: tuple[Value, ...], settings: Settings) -> list[float]:
    if settings.class_weight is None:
        return [1.0] * len(classes)
    even_share = sum(sample.amounts.values()) / len(sample.amounts)
    return [even_share / sample.amounts.get(label, even_share) for label in classes]
