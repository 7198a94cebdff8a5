"""Rows that a classifier is applied to: read as its input was, and checked against that."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import date
from typing import Any

from sqlglot import exp

from sqlsq.applying.census import TIMES, census_and_magnitudes, census_of, has_magnitude
from sqlsq.applying.fitness import Misfit, column_misfit, sentinel_misfits
from sqlsq.applying.respelling import respelled
from sqlsq.core.errors import SqlsqError
from sqlsq.db import trees
from sqlsq.db.catalog import Table
from sqlsq.db.lineage import lineages, reading_of
from sqlsq.db.session import Session
from sqlsq.engines.base import Engine
from sqlsq.engines.local import LocalEngine
from sqlsq.engines.locating import located
from sqlsq.engines.sources import Source, is_file, is_frame, source_files
from sqlsq.files.garbling import garbling
from sqlsq.files.options import OtherColumns, ReadOptions, Trained, TrainedOptions, given_by_user
from sqlsq.model.attributes import NUMBERS, TEXTS, Attribute, Columns, family_of, spell
from sqlsq.model.binding import bind
from sqlsq.model.derivations import columns_read, kind_of, leaves, links_in
from sqlsq.model.rules import Model
from sqlsq.related.linking import with_newer
from sqlsq.related.source import WhichMoments, linked_again
from sqlsq.related.widening import widened
from sqlsq.rows.population import Population, Split
from sqlsq.store.inputs import RunInput
from sqlsq.store.readings import FileReading, combined, file_readings


def input_of(population: Population, model: Model) -> RunInput:
    """What a new run remembers. It scans the columns that its rules test."""
    engine, table = population.engine, population.original or population.table
    times = replace(population, split=Split()).observations()
    cells = [exp.Star(), *[trees.named(times, TIMES)] * population.is_counted]
    rows = trees.select(cells, trees.table(*table.path), trees.both(population.filters()))
    # The size of a numeric target shows a change of its unit too.
    sized = [*_counted_columns(model), *filter(has_magnitude, [model.target])]
    reading = _reading_behind(engine, table.origin) if isinstance(engine, LocalEngine) else None
    return RunInput(reading, *census_and_magnitudes(engine, rows, sized))


def _counted_columns(model: Model) -> list[Attribute]:
    """The run remembers no values of a text or a time of which its rules test only parts."""
    tests = [each for rule in model.rules for each in rule.conditions]
    whole = {each.attribute.name for each in tests if each.values and not each.is_on_a_word}
    in_parts = {each.attribute.name for each in tests if each.is_on_a_word}
    in_parts |= {a.name for a in leaves(filter(kind_of, model.attributes))}
    return [
        replace(each, ordered=True) if each.name in in_parts - whole else each
        for each in leaves(model.attributes)
    ]


def _reading_behind(engine: LocalEngine, table: Table) -> FileReading | None:
    """Of the table's own file, or else of the loaded files that it reads as a view or a query."""
    session = engine.session
    readings = file_readings(session)
    own = readings.get(table.name.lower()) if table.path[0] != "temp" else None
    if own or not readings:
        return own
    if table.path[0] == session.catalog and engine.stored_rows(table) is not None:
        return None
    [lineage] = lineages(session, [reading_of(table)])
    read = {f"{schema or 'main'}.{name}".removeprefix("main.") for schema, name in lineage.names}
    found = [reading for name, reading in readings.items() if name in read]
    return combined(found) if found else None


@dataclass(frozen=True)
class NewRows:
    session: Session
    model: Model
    columns: Columns
    input: RunInput
    related: Sequence[str] = ()  # newer tables
    as_of: str | date | None = None
    is_strict: bool = False  # whether keys that match almost nothing are refused

    @contextmanager
    def located(
        self,
        source: Source,
        reading: ReadOptions | None,
        engine: Any = None,
        *,
        labelled: bool = False,
        others: OtherColumns = "typed",
        moments: WhichMoments = "now",
    ) -> Iterator[tuple[Engine, Table]]:
        """The table has the aggregates that the rules need.

        In a file, only the columns that the rules need, and labels, must be as in training.
        """
        model = self.model
        used = {link.name: link for link in links_in([*model.attributes, model.target])}
        every = {link.name: link for link in self.columns.links} | used
        links = [
            each for each in with_newer([*every.values()], self.related) if each[0].name in used
        ]
        needed = [*columns_read(model.attributes), *[model.target] * labelled]
        texts = [a for a in self.columns.used if a.family in TEXTS and others != "text"]
        types = {attribute.name: attribute.type for attribute in (*texts, *needed)}
        if engine is None and is_file(self.session, source):
            given = given_by_user(reading or ReadOptions())
            reading = TrainedOptions(**given, trained=self._trained(others))
        with located(self.session, source, engine, reading, types=types) as (where, table):
            is_copy = is_frame(source) or (not engine and source_files(self.session, source))
            if is_copy and not table.query and self.input != RunInput():
                known = {attribute: self._known(attribute) for attribute in needed}
                table = respelled(where.scratch, table, known, self._missing)
            table, found = linked_again(
                where, table, model.target, links, moments, self.as_of, self.is_strict
            )
            yield where, widened(where, table, model.attributes, found)

    @property
    def _missing(self) -> Sequence[str]:
        return list(self.input.reading.options.get("missing", ())) if self.input.reading else ()

    def _trained(self, others: OtherColumns) -> Trained:
        reading = self.input.reading or FileReading()
        names = {*reading.columns, *(attribute.name.lower() for attribute in self.columns.used)}
        return Trained(reading, frozenset(names), self.model.target.name.lower(), others)

    def _known(self, attribute: Attribute) -> Collection[str]:
        if attribute == self.model.target and not attribute.ordered:
            return [*map(spell, self.model.classes)]
        census = self.input.columns.get(attribute.name.lower())
        # A value that is not listed may be one of its own.
        return census.values if census and census.values and not census.unlisted else ()

    def misfits(self, engine: Engine, table: Table, rows: exp.Select) -> list[Misfit]:
        """Of the columns that the rules test, in these rows of the table. It takes one scan."""
        trained, found = self.input.columns, list[Misfit | None]()
        attributes = [
            replace(attribute, ordered=trained[attribute.name.lower()].values is None)
            for attribute in leaves(bind(self.model, table).attributes)
            if attribute.name.lower() in trained
        ]
        count = self.columns.count and table.find_column(self.columns.count.name)
        if count and family_of(count.type) in NUMBERS:
            times = exp.cast(trees.column(count.name), "DOUBLE")
            rows = trees.select([exp.Star(), trees.named(times, TIMES)], rows.copy())
        new = census_of(engine, rows, attributes)
        for attribute in attributes:
            name = attribute.name.lower()
            found += self.garbled(
                attribute.name, new[name].values or (), trained[name].values or ()
            )
            found.append(column_misfit(attribute, trained[name], new[name]))
        own = [each for each in attributes if not kind_of(each)]
        return [*filter(None, found), *sentinel_misfits(engine, rows, own, self._missing)]

    def garbled(self, name: str, found: Collection[str], known: Collection[str]) -> list[Misfit]:
        options = self.input.reading.options if self.input.reading else {}
        text = garbling(name, found, known, options.get("encoding", "cp1252"))
        return [Misfit(text, is_broken=True)] if text else []

    def report(self, misfits: Iterable[Misfit], force: bool) -> None:
        for misfit in sorted(misfits, key=lambda misfit: not misfit.is_broken):
            if misfit.is_broken and not force:
                raise SqlsqError(f"{misfit.text} Mend the rows, or add --force to go on.")
            self.session.events.note(misfit.text)
