"""Makes the work table: profiles, splits, samples and codes a population."""

from dataclasses import replace

from sqlsq.columns.screening import Useless, left_out_notes, useless_columns
from sqlsq.core.options import flag_of, given_in
from sqlsq.db.scratch import Scratch
from sqlsq.db.statements import statement
from sqlsq.model.attributes import Attribute
from sqlsq.rows.evidence import are_copies, design_effects
from sqlsq.rows.population import Population
from sqlsq.rows.sampling import Sample, draw_sample
from sqlsq.rows.splitting import surveyed, with_split
from sqlsq.targets.base import Target
from sqlsq.training.codebook import Codebook, slot_of, with_twins
from sqlsq.training.options import Settings
from sqlsq.training.workspace import Training

_ROWS_TO_SHOW_COPIES = 20_000


def prepare(
    population: Population, settings: Settings, bins: int | None, scratch: Scratch
) -> Training:
    """Profiles, splits, samples and codes. Without `settings.sample`, every row is taken."""
    session = population.engine.session
    session.events.progress(f"Reading {population.table.name}")
    # The different rows are counted only where their number matters.
    distinct = settings.sample is None or population.options.holdout is not None
    population, profile, row_notes = surveyed(population, distinct)
    while True:
        split = with_split(population, profile)
        sample = draw_sample(split, profile, settings.sample, scratch.name("sample"))
        session.events.progress("Coding the values")
        codebook = Codebook(sample, with_twins(split.columns.candidates), bins, scratch)
        attributes, notes = _screened(split, sample, codebook, settings.textbook)
        if not are_copies(split, sample, attributes):
            break
        # Only a sample shows them, and it must then be drawn from another split.
        copies = tuple(attribute.name for attribute in attributes)
        population = replace(population, split=replace(population.split, copies=copies))
    population = split
    if population.split.copies:
        notes.append(
            "Many rows are copies of others. They stay on one side of a random split, and are no"
            " more evidence than one. If they are separate observations, add --keep-copies."
        )
    population = population.predicting(population.target.among(sample.classes, settings.only_class))
    given = given_in(settings).items()
    population.target.check_options({n: flag_of(settings, n) for n, v in given if v is not True})
    population = population.predicting(population.target.with_effects(settings.effects))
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
    if population.together and attributes:
        effects = design_effects(population, table, codebook.numbers_sql())
        training.design_effects = dict(zip(attributes, effects, strict=True))
    for note in (*notes, *row_notes):
        training.note(note)
    return training


def with_copies_known(population: Population) -> Population:
    """For work that splits the rows before it learns."""
    session = population.engine.session
    with Scratch(session) as scratch, session.events.collecting([]):
        found = prepare(population, Settings(sample=_ROWS_TO_SHOW_COPIES), 2, scratch).population
    return replace(population, split=replace(population.split, copies=found.split.copies))


def _screened(
    population: Population, sample: Sample, codebook: Codebook, keeps_constants: bool
) -> tuple[list[Attribute], list[str]]:
    """The attributes to learn from, and notes on the rest."""
    useless = useless_columns(
        population.original or population.table,
        sample.rows,
        {each.name: codebook.varieties[each] for each in population.columns.candidates},
        population.columns.insisted,
        population.engine.translated,
    )
    if keeps_constants:
        useless = {name: why for name, why in useless.items() if why is not Useless.CONSTANT}
    attributes = [attribute for attribute in codebook.varieties if attribute.name not in useless]
    attributes.sort(key=slot_of)
    return attributes, left_out_notes(useless, in_sample=not sample.is_complete)


def _class_weights(sample: Sample, target: Target, settings: Settings) -> list[float]:
    if settings.class_weight is None:
        cost = settings.cost or 1.0
        return [cost if label == target.event else 1.0 for label in range(len(target.classes))]
    even_share = sum(sample.amounts.values()) / len(sample.amounts)
    return [even_share / sample.amounts.get(label, even_share) for label in target.classes]
