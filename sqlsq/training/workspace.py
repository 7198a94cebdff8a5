"""`Training`: the work table that a learner searches, and what is known about it."""

from bisect import bisect_left
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any

from sqlsq.applying.ranking import Finish
from sqlsq.columns.screening import left_out_notes, useless_columns
from sqlsq.core.errors import SqlsqError, plural, suggestion
from sqlsq.core.options import flag_of
from sqlsq.db.scratch import Scratch
from sqlsq.db.session import Row, Session
from sqlsq.db.statements import names_in, statement
from sqlsq.db.trees import sql_of
from sqlsq.model.attributes import Attribute, Value, spell
from sqlsq.model.conditions import Condition
from sqlsq.model.rules import Model, Resolution, Rule
from sqlsq.model.text import name_text, value_text
from sqlsq.rows.population import Population
from sqlsq.training.codebook import Codebook
from sqlsq.training.coded_conditions import Coded, coded
from sqlsq.training.options import OPERATING_POINTS, Settings
from sqlsq.training.profile import Profile
from sqlsq.training.sampling import WORK, Sample, draw_sample
from sqlsq.training.splitting import surveyed, with_split

_ROWS_OF_A_THREAD, _MOST_THREADS = 2048, 4


@dataclass
class Training:
    """`table` is a temporary table with one row for each distinct training row. Its columns are

    id         a key; its order is arbitrary, so no result may depend on it
    a0, a1, …  the source's columns by position, with NULL for NaN: see `where` and `WORK`
    copies     how many drawn rows it unites
    y          the class, as a position in `classes`
    amount     the observations that it stands for
    w          their weight, times the class's. Sums of either are exact in any order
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
    finish: Finish = field(default_factory=Finish)  # a learner may leave more to it
    _layers: tuple[str, ...] = ()
    _sql: dict[Condition, str] = field(default_factory=dict)
    _coded: dict[Condition, Coded | None] = field(default_factory=dict)

    def with_columns(self, *layers: str) -> "Training":
        """The same training with further columns. Each layer may use those before it."""
        return replace(self, _layers=(*self._layers, *layers))

    @property
    def parts(self) -> int:
        """How many threads a search can keep busy."""
        most = max(1, self.sample.distinct_rows // _ROWS_OF_A_THREAD)
        return min(most, self.session.threads, _MOST_THREADS)

    def rows_for(self, *expressions: str) -> str:
        """The work table for some SQL. A plan that is kept would read every column it is given."""
        names = names_in("y", *expressions, *self._layers)
        rows = f"SELECT COLUMNS('^({'|'.join(sorted(names))})$') FROM {self.table}"
        # DuckDB gives a table of this size one thread, but each part of a union its own.
        if (parts := self.parts) > 1 and self.codebook.is_small:
            tests = (f"(id - 1) // {_ROWS_OF_A_THREAD} % {parts} = {at}" for at in range(parts))
            rows = " UNION ALL ".join(f"{rows} WHERE {test}" for test in tests)
        rows = f"({rows})"
        for layer in self._layers:
            rows = f"(SELECT *, {layer} FROM {rows})"
        return rows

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
        rates, scale, sizes = self.sample.rates, self.sample.weight_scale, self.profile.classes
        return [
            by * max(sizes[label].unit, scale / rates[label] if label in rates else 0)
            for label, by in zip(self.classes, self.class_weights, strict=True)
        ]

    @property
    def is_number(self) -> bool:
        return self.population.columns.target.ordered

    @property
    def event(self) -> int | None:
        """The class that is asked for, or else the rarer of two."""
        if len(self.classes) > 1 and self.only_label is not None:
            return self.only_label
        return 1 if len(self.classes) == 2 else None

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

    def coded(self, condition: Condition) -> Coded | None:
        """A condition as a test of a row's `cells`, if they can tell."""
        if not self.codebook.knows_every_value:
            return None
        if condition not in self._coded:
            attribute, known = condition.attribute, self.attributes
            at = bisect_left(known, attribute.position, key=lambda each: each.position)
            has_cells = known[at : at + 1] == [attribute]
            self._coded[condition] = coded(self.codebook, condition, at + 1) if has_cells else None
        return self._coded[condition]

    def where(self, conditions: Iterable[Condition]) -> str:
        return " AND ".join(map(self.test, conditions)) or "true"

    def counts(self, query: str, purpose: str) -> list[Row]:
        """Runs one of the search's many statements, from a plan where planning is much of it."""
        run = self.session.repeated if self.codebook.is_small else self.session.rows
        return run(query, purpose)

    def note(self, text: str) -> None:
        """Tells the user now, and is stored with the run."""
        self.notes.append(text)
        self.session.events.note(text)

    def model(self, rules: Iterable[Rule], resolution: Resolution) -> Model:
        return Model(
            self.population.columns.target, self.classes, tuple(rules), resolution, event=self.event
        )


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
