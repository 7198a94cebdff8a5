"""What the kinds of run that learn from labelled rows share."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from sqlsq.columns.allowed import outside_notes
from sqlsq.columns.choosing import columns_now, with_special_codes
from sqlsq.core.errors import SqlsqError
from sqlsq.core.options import picked
from sqlsq.engines.base import Engine
from sqlsq.engines.local import LocalEngine
from sqlsq.engines.locating import located
from sqlsq.engines.sources import FRAME, Source
from sqlsq.files.labels import MOST_CODES, with_spellings_apart
from sqlsq.learners.registry import LEARNERS, MODERN
from sqlsq.related.linking import with_newer
from sqlsq.related.source import LinkedSource, linked_again
from sqlsq.rows.kind import with_target_kind
from sqlsq.rows.options import DataOptions
from sqlsq.rows.population import Population, Split, population_of
from sqlsq.runs.base import Run
from sqlsq.store.columns import stored_columns
from sqlsq.store.roles import declarations
from sqlsq.store.runs import RunRecord
from sqlsq.targets import target_on
from sqlsq.targets.classes import Classes
from sqlsq.training.options import Settings


def checked_population(
    engine: Engine, source: LinkedSource, options: Settings, algorithms: Sequence[str]
) -> tuple[Population, list[str]]:
    """With the kind of its target settled, and notes on that, on its columns and on odd values."""
    table = source.table
    population, notes = population_of(engine, source, picked(DataOptions, options))
    only_classify = [name for name in algorithms if not LEARNERS[name].is_modern]
    if only_classify and population.options.target_kind == "number":
        raise SqlsqError(
            f"{only_classify[0]} predicts only classes."
            f" For a number, use one of: {', '.join(MODERN)}."
        )
    population, on_kind = with_target_kind(
        population, bool(only_classify) or options.only_class is not None
    )
    if isinstance(engine, LocalEngine) and isinstance(population.target, Classes):
        target = population.columns.target.name
        if (apart := with_spellings_apart(engine.session, table, target, MOST_CODES)) != table:
            return checked_population(engine, replace(source, table=apart), options, algorithms)
    columns = with_special_codes(population.columns, table, options.special)
    population = replace(population, columns=columns)
    declared = declarations(engine.session, table, "user")
    return population, notes + on_kind + outside_notes(engine, table, declared)


@contextmanager
def population_again(run: Run, source: Source, engine: Any) -> Iterator[Population]:
    """A run's rows and columns as they are now, before any split."""
    record = run.record
    learned_in = record.engine.split()[0]
    if (engine is None) != (learned_in == "duckdb"):
        advice = "Give its --engine" if engine is None else "Leave out --engine"
        raise SqlsqError(f"The run '{run.name}' learned from a table in {learned_in}. {advice}.")
    if source is None and record.source == FRAME:
        raise SqlsqError(f"The run '{run.name}' learned from a data frame. Pass it as source=.")
    columns = stored_columns(record)
    types = {attribute.name: attribute.type for attribute in columns.used}
    found = located(
        run.session, record.own_source if source is None else source, engine, types=types
    )
    with found as (where, table):
        with run.session.events.collecting([]):
            table, links = linked_again(
                where, table, columns.target, with_newer(columns.links, ()), "own"
            )
        if lost := [name for name in types if not table.find_column(name)]:
            raise SqlsqError(f"The data has changed: {table.name} has no column '{lost[0]}' now.")
        options = picked(DataOptions, record.parameters)
        columns = replace(columns_now(columns, table), links=tuple(links))
        yield Population(
            where,
            table,
            columns,
            target_on(columns.target),
            options,
            replace(stored_split(record), numbering="hash", cut=None, after=None),
        )


def stored_split(record: RunRecord) -> Split:
    return Split.from_record(record.details.get("split", {}))
