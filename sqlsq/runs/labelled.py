"""What the kinds of run that learn from labelled rows share."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from sqlsq.columns.allowed import outside_notes
from sqlsq.columns.choosing import columns_now
from sqlsq.core.errors import SqlsqError
from sqlsq.core.options import Options, picked
from sqlsq.db.catalog import Table
from sqlsq.engines.base import Engine
from sqlsq.engines.local import LocalEngine
from sqlsq.engines.locating import located
from sqlsq.engines.sources import FRAME, Source
from sqlsq.files.labels import MOST_CODES, with_spellings_apart
from sqlsq.rows.options import DataOptions
from sqlsq.rows.population import Population, population_of
from sqlsq.runs.base import Run
from sqlsq.store.columns import stored_columns
from sqlsq.store.roles import declarations


def checked_population(
    engine: Engine, table: Table, options: Options
) -> tuple[Population, list[str]]:
    """With notes on the columns left out, and on rows outside the values that a user allowed."""
    population, notes = population_of(engine, table, picked(DataOptions, options))
    if isinstance(engine, LocalEngine):
        target = population.columns.target.name
        if (apart := with_spellings_apart(engine.session, table, target, MOST_CODES)) != table:
            return checked_population(engine, apart, options)
    declared = declarations(engine.session, table, "user")
    return population, notes + outside_notes(engine, table, declared)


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
        if lost := [name for name in types if not table.find_column(name)]:
            raise SqlsqError(f"The data has changed: {table.name} has no column '{lost[0]}' now.")
        options = picked(DataOptions, record.parameters)
        yield Population(where, table, columns_now(columns, table), options)
