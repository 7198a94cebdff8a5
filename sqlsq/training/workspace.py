"""`Training`: the work table that a learner searches, and what is known about it."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any

from sqlsq.columns.screening import left_out_notes, useless_columns
from sqlsq.core.errors import SqlsqError, plural, suggestion
from sqlsq.db.scratch import Scratch
from sqlsq.db.session import Row, Session
from sqlsq.db.statements import statement
from sqlsq.db.trees import sql_of
from sqlsq.model.attributes import Attribute, Value, spell
from sqlsq.model.conditions import Condition
from sqlsq.model.rules import Model, Resolution, Rule
from sqlsq.model.text import name_text, value_text
from sqlsq.rows.population import Population
from sqlsq.training.codebook import Codebook
from sqlsq.training.options import Settings
from sqlsq.training.profile import Profile, check_learnable, choose_split, profile_of
from sqlsq.training.sampling import WORK, Sample, draw_sample


@dataclass
class Training:
    """`table` is a temporary table with one row for each distinct training row. Its columns are

    id         a key; its order is arbitrary, so no result may depend on it
    a0, a1, …  the source's columns by position, with NULL for NaN: see `where` and `WORK`
    copies     how many drawn rows it unites
    y          the class, as a position in `classes`
    amount     the weight of the training rows that it stands for: their number, without --weight
    w          `amount` times the class's weight. Sums of either are exact in any order
    uncovered  true until the covering loop takes the row away
    cells      its code for each of `attributes`, in their order: see `Codebook`
    """

    population: Population
    profile: Profile
    sample: Sample
    codebook: Codebook
    settings: Settings
    table: str
    attributes: list[Attribute]
    classes: tuple[Value, ...]  # commonest first
    class_weights: list[float]
    scratch: Scratch  # for a learner's own temporary tables
    notes: list[str]
    details: dict[str, Any] = field(default_factory=dict)  # a learner's own, stored with the run
    is_derived: bool = False  # whether `table` is a query over the work table: see `over`
    _sql: dict[Condition, str] = field(default_factory=dict)

    def over(self, query: str) -> "Training":
        """The same training, searched through a query that adds columns to the work table."""
        return replace(self, table=f"({query})", is_derived=True)

    @property
    def session(self) -> Session:
        return self.population.engine.session

    @property
    def seed(self) -> int:
        return self.population.options.seed

    @property
    def totals(self) -> list[float]:
        """The sum of `w` in each class."""
        amounts = self.sample.amounts
        return [
            amounts.get(c, 0) * by for c, by in zip(self.classes, self.class_weights, strict=True)
        ]

    @property
    def units(self) -> list[float]:
        """The `w` that one observed row of each class has. Evidence is `w` divided by this."""
        rates, scale = self.sample.rates, self.sample.weight_scale
        return [
            by * (scale / rates[label] if label in rates else 1)
            for label, by in zip(self.classes, self.class_weights, strict=True)
        ]

    @property
    def only_label(self) -> int | None:
        """The position of the class of --class."""
        wanted = self.settings.only_class
        return None if wanted is None else self.label_of(wanted)

    @property
    def labels(self) -> list[int]:
        """The classes to find rules for."""
        only = self.only_label
        return list(range(len(self.classes))) if only is None else [only]

    def label_of(self, value: Value) -> int:
        target = self.population.columns.target
        try:
            return self.classes.index(target.parse(spell(value)))
        except ValueError:
            hint = suggestion(spell(value), map(spell, self.classes))
            raise SqlsqError(
                f"No training row has the class '{spell(value)}' in '{target.name}'.{hint}"
            ) from None

    def class_text(self, label: int) -> str:
        return (
            f"{name_text(self.population.columns.target.name)} = {value_text(self.classes[label])}"
        )

    def test(self, condition: Condition) -> str:
        """A condition as SQL over the work table."""
        if condition not in self._sql:
            self._sql[condition] = sql_of(WORK.condition(condition))
        return self._sql[condition]

    def where(self, conditions: Iterable[Condition]) -> str:
        return " AND ".join(map(self.test, conditions)) or "true"

    def counts(self, query: str, purpose: str) -> list[Row]:
        """Runs one of the search's many statements, unoptimised where that would not pay."""
        optimise = self.is_derived or not self.codebook.is_small
        return self.session.rows(query, purpose, optimise=optimise)

    def note(self, text: str) -> None:
        """Tells the user now, and is stored with the run."""
        self.notes.append(text)
        self.session.events.note(text)

    def model(self, rules: Iterable[Rule], resolution: Resolution) -> Model:
        return Model(self.population.columns.target, self.classes, tuple(rules), resolution)


def prepare(
    population: Population, settings: Settings, bins: int | None, scratch: Scratch
) -> Training:
    """Profiles, splits, samples and codes. Without `settings.sample`, every row is taken."""
    session = population.engine.session
    session.events.progress(f"Reading {population.table.name}")
    profile = _profile(population, settings.sample)
    population = replace(population, split=choose_split(population, profile))
    sample = draw_sample(population, profile, settings.sample, scratch.name("sample"))

    session.events.progress("Coding the values")
    codebook = Codebook(sample, population.columns.candidates, bins, scratch)
    attributes, notes = _screened(population, sample, codebook)
    classes = _classes(sample)
    class_weights = _class_weights(sample, classes, settings)
    table = scratch.name("work")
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
    )
    if settings.only_class is not None:
        training.label_of(settings.only_class)
    if profile.unlabelled_rows:
        notes.append(f"Left out {plural(profile.unlabelled_rows, 'row')} without a class.")
    for note in notes:
        training.note(note)
    return training


def _profile(population: Population, sample: int | None) -> Profile:
    """The distinct rows are counted only where their number matters."""
    distinct = sample is None or population.options.holdout_share is not None
    profile = profile_of(population, distinct)
    check_learnable(population, profile)
    if sample and not distinct and profile.has_copies and profile.rows > sample:
        return profile_of(population)
    return profile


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
    return attributes, left_out_notes(useless, in_sample=not sample.is_complete)


def _classes(sample: Sample) -> tuple[Value, ...]:
    present = {*sample.amounts, *sample.rates}
    return tuple(sorted(present, key=lambda label: (-sample.amounts.get(label, 0), label)))


def _class_weights(sample: Sample, classes: tuple[Value, ...], settings: Settings) -> list[float]:
    if settings.class_weight is None:
        return [1.0] * len(classes)
    even_share = sum(sample.amounts.values()) / len(sample.amounts)
    return [even_share / sample.amounts.get(label, even_share) for label in classes]
