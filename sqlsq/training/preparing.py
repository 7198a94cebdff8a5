"""Makes the work table: profiles, splits, samples and codes a population."""

from sqlsq.columns.screening import left_out_notes, useless_columns
from sqlsq.core.options import flag_of, given_in
from sqlsq.db.scratch import Scratch
from sqlsq.db.statements import statement
from sqlsq.model.attributes import Attribute
from sqlsq.rows.population import Population
from sqlsq.rows.sampling import Sample, draw_sample
from sqlsq.rows.splitting import surveyed, with_split
from sqlsq.targets.base import Target
from sqlsq.training.codebook import Codebook
from sqlsq.training.options import Settings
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
    population = population.predicting(population.target.among(sample.classes, settings.only_class))
    given = given_in(settings).items()
    population.target.check_options({n: flag_of(settings, n) for n, v in given if v is not True})
    classes, class_weights = sample.classes, _class_weights(sample, population.target, settings)
    table = scratch.name("work")
    training = Training(
        population,
        profile,
        sample,
        codebook,
        settings,
        table,
        attributes,
        class_weights,
        scratch,
        [],
    )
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


def _class_weights(sample: Sample, target: Target, settings: Settings) -> list[float]:
    if settings.class_weight is None:
        cost = settings.cost or 1.0
        return [cost if label == target.event else 1.0 for label in range(len(target.classes))]
    even_share = sum(sample.amounts.values()) / len(sample.amounts)
    return [even_share / sample.amounts.get(label, even_share) for label in target.classes]
