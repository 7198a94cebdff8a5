"""Makes the work table: profiles, splits, samples and codes a population."""

from dataclasses import replace

from sqlsq.columns.screening import Useless, left_out_notes, useless_columns
from sqlsq.core.options import flag_of, given_in
from sqlsq.db.scratch import Scratch
from sqlsq.db.statements import statement
from sqlsq.model.attributes import Attribute
from sqlsq.model.derivations import YES, forecast_of, kind_of
from sqlsq.rows.evidence import are_copies, design_effects
from sqlsq.rows.population import Population
from sqlsq.rows.sampling import Sample, draw_sample
from sqlsq.rows.splitting import surveyed, with_split
from sqlsq.targets.base import Target
from sqlsq.training.codebook import Codebook, slot_of, with_twins
from sqlsq.training.deriving import derived_in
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
        sample = draw_sample(
            split, profile, settings.sample, scratch.name("sample"), to_search=True
        )
        derived = derived_in(split, sample, bool(settings.derived), scratch)
        sample, columns = derived.sample, split.columns
        columns = replace(columns, derived=(*columns.derived, *derived.attributes))
        session.events.progress("Coding the values")
        coded = (each for each in columns.attributes if each.name not in derived.worded)
        codebook = Codebook(sample, with_twins(coded), bins, scratch)
        attributes, notes = _screened(split, sample, codebook, settings.textbook)
        names = {*derived.worded, *(each.name for each in attributes)}
        own = [each for each in columns.candidates if each.name in names]
        # Rows that are alike but for what they derive from are no copies.
        if columns.links or columns.inputs or not are_copies(split, sample, own):
            break
        # Only a sample shows them, and it must then be drawn from another split.
        copies = tuple(attribute.name for attribute in own)
        population = replace(population, split=replace(population.split, copies=copies))
    population = replace(split, columns=columns)
    if population.split.copies:
        notes.append(
            "Many rows are copies of others. They stay on one side of a random split, and are no"
            " more evidence than one. If they are separate observations, add --keep-copies."
        )
    is_made = forecast_of(columns.target) and YES in sample.classes and len(sample.classes) == 2
    event = YES if is_made and settings.only_class is None else settings.only_class
    population = population.predicting(population.target.among(sample.classes, event))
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
        words=derived.words,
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
    if population.columns.links:
        return population
    with Scratch(session) as scratch, session.events.collecting([]):
        found = prepare(population, Settings(sample=_ROWS_TO_SHOW_COPIES), 2, scratch).population
    return replace(population, split=replace(population.split, copies=found.split.copies))


def _screened(
    population: Population, sample: Sample, codebook: Codebook, keeps_constants: bool
) -> tuple[list[Attribute], list[str]]:
    """The attributes to learn from, and notes on the rest."""
    columns, varieties = population.columns, codebook.varieties
    useless = useless_columns(
        population.original or population.table,
        sample.rows,
        {a.name: varieties[a] for a in columns.attributes if a in varieties},
        columns.insisted,
        population.engine.translated,
        has_others=any(each not in columns.candidates and kind_of(each) for each in varieties),
    )
    if keeps_constants:
        useless = {name: why for name, why in useless.items() if why is not Useless.CONSTANT}
    ours = {a: own for a, own in varieties.items() if kind_of(a) and a.name not in columns.insisted}
    unsaid = {a.name for a, own in ours.items() if not own.can_tell(sample.rows, a.ordered)}
    attributes = [each for each in varieties if each.name not in {*useless, *unsaid}]
    attributes.sort(key=slot_of)
    return attributes, left_out_notes(useless, in_sample=not sample.is_complete)


def _class_weights(sample: Sample, target: Target, settings: Settings) -> list[float]:
    if settings.class_weight is None:
        cost = settings.cost or 1.0
        return [cost if label == target.event else 1.0 for label in range(len(target.classes))]
    even_share = sum(sample.amounts.values()) / len(sample.amounts)
    return [even_share / sample.amounts.get(label, even_share) for label in target.classes]
