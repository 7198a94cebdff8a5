"""`Training`: the work table that a learner searches, and what is known about it."""

from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any

from sqlsq.db.plans import Parameters, texts_for
from sqlsq.db.scratch import Scratch
from sqlsq.db.session import Row, Session
from sqlsq.db.spreading import CELLS_OF_LIGHT_WORK, in_parts, parts_for
from sqlsq.db.statements import names_in
from sqlsq.db.trees import sql_of
from sqlsq.dialects.predicates import WORK
from sqlsq.model.attributes import Attribute, Value
from sqlsq.model.conditions import Condition
from sqlsq.model.rules import Model, Resolution, Rule
from sqlsq.model.text import name_text, value_text
from sqlsq.rows.evidence import parted
from sqlsq.rows.population import Population
from sqlsq.rows.profile import Profile
from sqlsq.rows.sampling import Sample
from sqlsq.targets.base import Target
from sqlsq.targets.classes import Classes
from sqlsq.training.codebook import Codebook, slot_of
from sqlsq.training.coded_conditions import Coded, coded
from sqlsq.training.deriving import Vocabulary
from sqlsq.training.options import Settings
from sqlsq.training.start import Start

# Finding a row's nodes costs about as much as adding up so many of its cells.
_CELLS_OF_A_LOOKUP = 16


@dataclass
class Training:
    """`table` is a temporary table with one row for each distinct training row. Its columns are

    id         a key; its order is arbitrary, so no result may depend on it
    a0, a1, …  the source's columns by position, with NULL for NaN: see `where` and `WORK`
    copies     how many drawn observations it unites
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
    class_weights: list[float]
    scratch: Scratch  # for a learner's own temporary tables
    notes: list[str]
    details: dict[str, Any] = field(default_factory=dict)  # a learner's own, stored with the run
    # Where rows belong together: the observations that tell as much about an attribute as one.
    design_effects: Mapping[Attribute, float] = field(default_factory=dict)
    words: Mapping[Attribute, Vocabulary] = field(default_factory=dict)  # that each came from
    start: Start = field(default_factory=Start)
    is_whole: bool = True  # or else a part of the sample, which the source does not know
    parts: int = 1  # in which threads read the table
    _layers: tuple[str, ...] = ()
    _parameters: Parameters = field(default_factory=Parameters)  # of those layers
    _sql: dict[Condition, str] = field(default_factory=dict)
    _coded: dict[Condition, Coded | None] = field(default_factory=dict)

    def with_columns(self, layers: Callable[[Parameters], Iterable[str]]) -> "Training":
        """The same training with further columns. Each layer may use those before it."""
        own = Parameters(f"layer{len(self._layers)}_")
        every = (*self._layers, *layers(own))
        return replace(self, _layers=every, _parameters=own.beside(self._parameters))

    def parted(self, share: float, purpose: int = 0) -> list["Training"]:
        """The rows to search, and that share of the rows, held back to judge what is found."""
        content = [*self.attributes, self.target.attribute]
        tables = parted(self.population, self.table, content, share, self.sample.grain, purpose)
        return [*map(self._of_part, tables)]

    def _of_part(self, table: str) -> "Training":
        query = f"SELECT y, sum(w) FROM {table} GROUP BY y ORDER BY y"
        totals = self.session.rows(query, "count the classes")
        amounts = {self.classes[y]: w / self.class_weights[y] for y, w in totals}
        return replace(
            self, table=table, sample=replace(self.sample, amounts=amounts), is_whole=False
        )

    @contextmanager
    def spread_for(self, cells_of_a_row: int) -> Iterator[None]:
        """For statements that take so many cells from each row: on threads, unless that is few."""
        rows, parts = self.sample.distinct_rows, self.parts
        is_light = rows * (cells_of_a_row + _CELLS_OF_A_LOOKUP) <= CELLS_OF_LIGHT_WORK
        with self.session.light_work(is_light):
            self.parts = parts_for(self.session, rows) if self.codebook.is_small else 1
            try:
                yield
            finally:
                self.parts = parts

    def rows_for(self, *expressions: str) -> str:
        """The work table with just the columns that this SQL names, as a kept plan reads all."""
        names = names_in("y", *expressions, *self._layers)
        rows = f"SELECT COLUMNS('^({'|'.join(sorted(names))})$') FROM {self.table}"
        rows = f"({in_parts(rows, 'id - 1', self.parts)})"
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
        pairs = zip(self.classes, self.class_weights, strict=True)
        effect = min(self.design_effects.values(), default=1)
        return [by * self.sample.units[label] * effect for label, by in pairs]

    def dearness(self, attribute: Attribute | None = None) -> float:
        """How many times that weight it takes for evidence about an attribute, or about any."""
        effects = self.design_effects.values() or [1]
        return (self.design_effects.get(attribute, 1) if attribute else max(effects)) / min(effects)

    @property
    def target(self) -> Target:
        return self.population.target

    @property
    def classes(self) -> tuple[Value, ...]:
        return self.target.classes

    @property
    def only_label(self) -> int | None:
        """The position of the class of --class."""
        return None if self.settings.only_class is None else self.target.event

    @property
    def labels(self) -> list[int]:
        """The classes to find rules for."""
        only = self.only_label
        return list(range(len(self.classes))) if only is None else [only]

    def label_of(self, value: Value) -> int:
        return Classes(self.target.attribute, self.classes).label_of(value)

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
            if attribute.special:
                attribute = replace(attribute, ordered=condition.is_threshold)
            at = bisect_left(known, slot_of(attribute), key=slot_of)
            own, has_cells = (
                replace(condition, attribute=attribute),
                known[at : at + 1] == [attribute],
            )
            self._coded[condition] = coded(self.codebook, own, at + 1) if has_cells else None
        return self._coded[condition]

    def where(self, conditions: Iterable[Condition]) -> str:
        return " AND ".join(map(self.test, conditions)) or "true"

    def counts(self, query: str, purpose: str, parameters: Parameters | None = None) -> list[Row]:
        """Runs one of the search's many statements, from a plan where planning is much of it."""
        every = self._parameters.beside(parameters or Parameters())
        if self.codebook.is_small:
            return self.session.repeated(query, purpose, every)
        return self.session.rows(query, purpose, texts_for(query, every))

    def exact(self, part: str) -> str:
        """SQL for a row's part in a sum, rounded so that the sum is exact in any order."""
        return f"round({part} * {1 / self.sample.grain:.17e}) * {self.sample.grain:.17e}"

    def note(self, text: str) -> None:
        """Tells the user now, and is stored with the run."""
        self.notes.append(text)
        self.session.events.note(text)

    def model(self, rules: Iterable[Rule], resolution: Resolution) -> Model:
        target = self.target
        return Model(target.attribute, self.classes, tuple(rules), resolution, event=target.event)
