"""`Training`: the work table that a learner searches, and what is known about it."""

from bisect import bisect_left
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any

from sqlsq.applying.ranking import Finish
from sqlsq.core.errors import SqlsqError, suggestion
from sqlsq.db.scratch import Scratch
from sqlsq.db.session import Row, Session
from sqlsq.db.spreading import in_parts
from sqlsq.db.statements import names_in
from sqlsq.db.trees import sql_of
from sqlsq.model.attributes import Attribute, Value, spell
from sqlsq.model.conditions import Condition
from sqlsq.model.rules import Model, Resolution, Rule
from sqlsq.model.text import name_text, value_text
from sqlsq.rows.population import Population
from sqlsq.training.codebook import Codebook
from sqlsq.training.coded_conditions import Coded, coded
from sqlsq.training.options import Settings
from sqlsq.training.profile import Profile
from sqlsq.training.sampling import WORK, Sample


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
    parts: int = 1  # in which threads read the table
    _layers: tuple[str, ...] = ()
    _sql: dict[Condition, str] = field(default_factory=dict)
    _coded: dict[Condition, Coded | None] = field(default_factory=dict)

    def with_columns(self, *layers: str) -> "Training":
        """The same training with further columns. Each layer may use those before it."""
        return replace(self, _layers=(*self._layers, *layers))

    def rows_for(self, *expressions: str) -> str:
        """The work table with the columns that this SQL names. A kept plan reads all it is
        given.
        """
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
