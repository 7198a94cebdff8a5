"""An expert's arguments about a table's rows."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Annotated, cast

from sqlsq.api.describing import annotated_table
from sqlsq.columns.options import Roles, TargetOption
from sqlsq.core.options import Option, Options, picked, takes, whole
from sqlsq.db.session import Session
from sqlsq.learners.classic.abcn2.stored import (
    Listed,
    add_arguments,
    all_arguments,
    remove_arguments,
    usual_key,
)
from sqlsq.learners.classic.abcn2.suggesting import ALGORITHM, Suggestions, suggest
from sqlsq.learners.registry import LEARNERS, with_defaults
from sqlsq.rows.options import DataOptions, RowChoice
from sqlsq.rows.population import population_of
from sqlsq.runs.base import OnSource
from sqlsq.training.options import Settings


@dataclass(kw_only=True)
class Keyed(Options):
    key: Annotated[str | None, Option("Names the rows; default the table's identifier.", "COL")] = (
        None
    )


@dataclass
class Argue(Keyed, OnSource):
    add: Annotated[
        Sequence[str] | str,
        Option('"KEY: CLASS because REASON and …", or despite.', "TEXT", flag="--add"),
    ] = ()
    _: KW_ONLY
    remove: Annotated[Sequence[int] | int, Option("Remove this argument.", "N")] = ()
    target: TargetOption = None


@dataclass(kw_only=True)
class Suggest(Keyed, Settings, RowChoice, Roles, OnSource):
    top: Annotated[int, Option("Rows to suggest.", "N", whole(1))] = 5


@takes(Argue)
def argue(session: Session, options: Argue) -> list[Listed]:
    """Removes and adds arguments, all or none, and returns those that the table then has.

    One reads "KEY: CLASS because REASON and REASON", or has `despite` for `because`.
    """
    stores = bool(options.add or options.remove)
    with annotated_table(session, options.source, options.reading, stores) as (engine, table):
        population, _ = population_of(engine, table, DataOptions(target=options.target))
        if options.key is not None:
            table.column(options.key)
        if options.remove:
            remove_arguments(population, cast(Sequence[int], options.remove))
        if options.add:
            add_arguments(population, options.add, options.key)
        return all_arguments(population)


@takes(Suggest)
def suggest_rows(session: Session, options: Suggest) -> Suggestions:
    """The `top` rows that abcn2 gets wrong most often, and each argument's counter-examples."""
    with annotated_table(session, options.source, options.reading, False) as (engine, table):
        population, _ = population_of(engine, table, picked(DataOptions, options))
        settings = with_defaults(ALGORITHM, picked(Settings, options))
        settings = LEARNERS[ALGORITHM].gather(population, settings)
        key = usual_key(population, options.key, all_arguments(population))
        return suggest(population, settings, key, options.top)
